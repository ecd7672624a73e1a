"""MetaGP on a family of pendulums."""

import numpy as np
import pytest

import pata
from families import CONFIGS, CONTROLS, UNSEEN, fit, rmse, swing

STATES = swing(UNSEEN).states
FEW = swing(UNSEEN, CONTROLS[:4])


@pytest.fixture(scope="module", params=[{}, {"latent_dim": 3}], ids=["with ARX", "the GP alone"])
def model(request):
    return fit(swing, **request.param)


@pytest.mark.parametrize(
    "known", [{"config": UNSEEN}, {"data": FEW}, {"config": UNSEEN, "data": FEW}], ids="+".join
)
def test_predicts_a_system_never_run(model, known):
    task = model.task(**known)
    for (mean, variance), limit in (
        (task.step(STATES[:-1], CONTROLS), 0.02),
        (task.rollout(STATES[0], CONTROLS), 0.06),
    ):
        assert mean.shape == variance.shape == STATES[1:].shape
        assert rmse(mean, STATES[1:]) < limit
        assert (np.abs(mean - STATES[1:]) < 4 * np.sqrt(variance)).all()


@pytest.mark.parametrize("known", [{}, {"config": UNSEEN}, {"data": FEW}], ids=str)
def test_a_rollout_begins_with_a_step(model, known):
    task = model.task(**known)
    first = np.array(task.rollout(STATES[0], CONTROLS))[:, :1]
    np.testing.assert_allclose(first, task.step(STATES[:1], CONTROLS[:1]), rtol=1e-4)


def test_a_confident_rollout_follows_its_own_steps_and_spreads(model):
    task = model.task(config=UNSEEN)
    mean, variance = task.rollout(STATES[0], CONTROLS)
    stepped = task.step(np.vstack([STATES[0], mean[:-1]]), CONTROLS)
    np.testing.assert_allclose(mean, stepped.mean, atol=2e-3)
    assert (variance[-1] > 2 * stepped.variance[-1]).all()


def test_angles_go_out_unwrapped(model):
    task, turns = model.task(config=UNSEEN), np.array([6 * np.pi, 0])
    for method, states in ((task.step, STATES[:-1]), (task.rollout, STATES[0])):
        turned, plain = method(states + turns, CONTROLS), method(states, CONTROLS)
        np.testing.assert_allclose(turned.mean - turns, plain.mean, atol=1e-7)
        np.testing.assert_allclose(turned.variance, plain.variance, rtol=1e-4)


def test_uneven_lengths_without_configurations():
    lengths = (10, 8, 10, 9, 1, 4, 6)
    tasks = [swing(c, CONTROLS[:steps]) for c, steps in zip(CONFIGS, lengths, strict=True)]
    task = pata.MetaGP().fit(tasks).task(data=swing(UNSEEN))
    assert rmse(task.step(STATES[:-1], CONTROLS).mean, STATES[1:]) < 0.03


def test_a_system_without_controls():
    none = np.zeros((10, 0))
    task = fit(lambda config: swing(config, none)).task(config=UNSEEN)
    assert rmse(task.rollout(STATES[0], none).mean, swing(UNSEEN, none).states[1:]) < 0.06


def test_no_controls_give_no_states(model):
    assert model.task().rollout(STATES[0], CONTROLS[:0]).mean.shape == (0, 2)


BAD = {
    "all states": (lambda m: m.task().step(STATES, CONTROLS), "states has 11.*controls has 10"),
    "flat state": (lambda m: m.task().step(STATES[0], CONTROLS[:1]), "states"),
    "long state": (lambda m: m.task().rollout([0, 0, 0], CONTROLS), "state"),
    "nan state": (lambda m: m.task().rollout([0, np.nan], CONTROLS), r"state\[1\]"),
    "controls": (lambda m: m.task().rollout(STATES[0], np.ones((3, 2))), "controls"),
    "predict": (lambda m: m.task().predict(STATES), "step"),
    "angles": (lambda m: m.task(data=pata.Trajectory(STATES, CONTROLS)), "data.*angles"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_named(model, case):
    misuse, message = BAD[case]
    with pytest.raises(pata.PataError, match=message):
        misuse(model)


@pytest.mark.parametrize("low", [-np.pi, 0])
def test_an_angle_that_is_wrapped_into_one_turn_is_unwrapped(low):
    angle = 0.5 + np.cumsum([0, 1.5, 1.5, 1.5, 1.5, 1, -1.5, -1.5, -1.5, -1.5, -1.5])
    run = pata.Trajectory((angle - low) % (2 * np.pi) + low, CONTROLS, angles=[0])
    np.testing.assert_allclose(run.states[:, 0], angle)
