"""Simulating, learning online, and planning."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import odeint
from scipy.signal import lfilter

import pata
from families import CONFIGS, UNSEEN, fit, log_of, rmse, swing
from pata.envs import CONTROL_TASKS
from pata.experiments import trial_on

FORCES = np.random.default_rng(1).uniform(-1, 1, (600, 1))
CART = SimpleNamespace(simulate=lambda start, controls: start + np.cumsum(controls, axis=1))


@pytest.fixture(scope="module")
def model():
    return fit(lambda config: swing(config, FORCES[:30]))


def hold(states, controls):
    return ((states[..., 0] - 0.3) ** 2).sum(axis=1) + 1e-3 * (controls**2).sum(axis=(1, 2))


def drive(controller, steps=25):
    states = [np.zeros(2)]
    for _ in range(steps):
        states.append(swing(UNSEEN, [controller.act(states[-1])], states[-1]).states[1])
    return np.array(states)


def test_simulate_is_the_mean_of_steps_for_each_start(model):
    task, plans = model.task(UNSEEN), FORCES[:185].reshape(37, 5, 1)
    states = starts = 0.3 * FORCES[200:274].reshape(37, 2)
    for controls, found in zip(
        plans.swapaxes(0, 1), task.simulate(starts, plans).swapaxes(0, 1), strict=True
    ):
        states = task.step(states, controls).mean
        assert_allclose(found, states, atol=0.005)


def test_update_learns_step_by_step_and_leaves_the_old_task_alone(model):
    first = task = model.task()
    run, test = swing(UNSEEN, FORCES[:12]), swing(UNSEEN, FORCES[40:60])

    def error(own):
        return rmse(own.step(test.states[:-1], test.controls).mean, test.states[1:])

    before = error(first)
    for t in range(len(run)):
        task = task.update(pata.Trajectory(run.states[t : t + 2], run.controls[[t]], angles=[0]))
    assert error(task) < 0.2 * before
    assert error(first) == before


def test_update_follows_a_system_outside_the_family_past_its_window(model):
    task, state, errors = model.task(UNSEEN), np.zeros(2), []
    for forces in FORCES.reshape(60, 10, 1):
        run = pata.Trajectory(swing(UNSEEN, forces**3 * 1.5, state).states, forces, angles=[0])
        errors.append(rmse(task.step(run.states[:-1], forces).mean, run.states[1:]))
        task, state = task.update(run), run.states[-1]
    assert np.mean(errors[-10:]) < 0.3 * errors[0]


def test_the_first_control_is_that_of_the_linear_quadratic_regulator():
    def cost(states, controls):
        return (states**2 + 2 * controls**2).sum(axis=(1, 2))

    value = 0.0
    for _ in range(6):  # Riccati's recursion
        gain = (1 + value) / (3 + value)
        value = 2 * gain
    control = pata.Controller(CART, cost, (-5, 5), horizon=6).act([1.5])
    assert control == pytest.approx([-1.5 * gain], abs=1e-4)


def test_an_unknown_system_is_held_and_the_seed_decides(model):
    runs = [drive(pata.Controller(model.task(), hold, (-1, 1), seed=4)) for _ in range(2)]
    assert_array_equal(*runs)
    assert np.abs(runs[0][-8:, 0] - 0.3).max() < 0.02


def test_limits_are_kept(model):
    controller = pata.Controller(model.task(), hold, (-1, 1), limits=(None, [0.2, None]))
    angles = drive(controller)[:, 0]
    assert 0.15 < angles[-1] <= angles.max() <= 0.2


def test_tracking_applied_controls_and_the_run_so_far():
    def cost(states, controls, step):
        return ((states[..., 0] - 0.1 * (step + 1 + np.arange(3))) ** 2).sum(axis=1)

    controller = pata.Controller(CART, cost, (-1, 1), horizon=3)
    assert controller.act([0]) == pytest.approx([0.1], abs=1e-4)
    assert controller.act([0.5], applied=[0.5]) == pytest.approx([-0.3], abs=1e-4)
    assert_array_equal(controller.data.controls, [[0.5]])
    controller.reset()
    assert controller.act([0]) == pytest.approx([0.1], abs=1e-4)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.floats(-1e3, 1e3), st.floats(0, 10), st.floats(-1e4, 1e4), st.integers(1, 40))
def test_no_control_leaves_its_bounds(low, width, goal, horizon):
    def cost(states, controls):
        return np.abs(states - goal).sum(axis=(1, 2))

    (control,) = pata.Controller(CART, cost, (low, low + width), horizon).act([0.0])
    assert low <= control <= low + width


def test_a_model_of_recordings_controls_from_a_noisy_angle_with_gaps():
    controller = pata.Controller(fit(log_of).task(), hold, (-1, 1))
    state, rng, angles = np.zeros(2), np.random.default_rng(0), []
    for t in range(90):
        (u,) = controller.act([np.nan if t % 7 == 3 else rng.normal(state[0], 0.01)], time=0.15 * t)
        rates = lambda s, _, u=u: (s[1], 2 * u - 4.8 * np.sin(s[0]) - 0.75 * s[1])  # noqa: E731
        angles.append((state := odeint(rates, state, [0, 0.15])[1])[0])
    assert np.abs(np.array(angles[30:]) - 0.3).max() < 0.04
    study = pata.Study(pata.Pool(CONFIGS))
    study.tell(UNSEEN, controller.data)
    assert len(study.tasks[0].data) == 90


def test_a_pole_is_swung_up_on_the_first_trial():
    task = CONTROL_TASKS["cartpole"]()
    configs = [{"mass": m, "length": size} for m in (0.4, 0.8) for size in (0.6, 0.8)]
    runs = [trial_on(task, None, config, [index]).data for index, config in enumerate(configs)]
    system, new = pata.MetaGP().fit(runs, configs).task(), task.tests[2]
    assert task.succeeded(new, trial_on(task, system, new, [0]))


@pytest.mark.parametrize(
    ("cost", "options", "message"),
    [
        (lambda s, c: s[..., 0], {}, r"the cost has shape \(96, 10\)"),
        (lambda s, c: np.where(c[:, 0, 0] > 0, np.nan, 0), {}, "the cost is NaN"),
        (lambda s: 0, {}, "function of .states, controls."),
        (hold, {"bounds": (1, -1)}, "no low may be above"),
        (hold, {"bounds": (-np.inf, 1)}, "finite low and high"),
        (hold, {"bounds": ([0, 0], [1, 1])}, "a list of 1"),
        (hold, {"limits": ([0, 0, 0], None)}, "a list of 2"),
    ],
)
def test_bad_input_is_named(model, cost, options, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Controller(model.task(), cost, **{"bounds": (-1, 1)} | options).act([0, 0])


def test_a_limit_that_cannot_be_kept_gives_a_warning():
    with pytest.warns(pata.PataWarning, match="within the limits"):
        assert pata.Controller(CART, hold, (-1, 1), limits=(None, 0)).act([5]) < -0.999


def test_the_terms_steer_where_a_state_space_model_is_only_a_little_ahead(tmp_path):
    generator, poles = np.random.default_rng(1), [0.8, 0.7 * np.exp(0.5j), 0.7 * np.exp(-0.5j)]
    controls, plant = generator.normal(size=60).repeat(5), ([0, 0.02, 0.03], np.poly(poles).real)
    readings = lfilter(*plant, controls) + lfilter([0.02], [1, -0.98], generator.normal(size=300))
    log = pata.Recording(np.arange(300.0), readings + 0.02 * generator.normal(size=300), controls)
    pata.MetaGP().fit([log]).save(tmp_path / "m.npz")
    model = pata.MetaGP.load(tmp_path / "m.npz")
    assert "leading candidate is linear state space" in model.describe()
    assert "A controller uses the equations" in model.describe()
    controller, applied = pata.Controller(model.task(), hold, (-2, 2)), []
    for _ in range(40):
        applied.append(controller.act([reading := lfilter(*plant, [*applied, 0.0])[-1]])[0])
    assert abs(reading - 0.3) < 0.03


def test_the_default_horizon_outlasts_an_inverse_response():
    def plant(u):
        return 2 * lfilter([0, 0.1], [1, -0.9], u) - lfilter([0, 0.5], [1, -0.5], u)

    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 40).repeat(10)
    model = pata.MetaGP().fit([pata.Recording(np.arange(400), rng.normal(plant(u), 0.01), u)])

    def cost(y, u):
        return ((y - 0.5) ** 2).sum((1, 2)) + 30 * (np.diff(u, axis=1) ** 2).sum((1, 2))

    controller, applied = pata.Controller(model.task(), cost, (-1, 1)), []
    for _ in range(100):
        reading = plant([*applied, 0])[-1]
        applied.append(controller.act([reading])[0])
    assert reading == pytest.approx(0.5, abs=0.05)
