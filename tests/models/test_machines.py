"""Single machines that the terms cannot express, and their linear models."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import pata
from machines import RESONANT, forecast, lag, logged, rms, steps


@pytest.fixture(scope="module")
def resonant():
    u = np.random.default_rng(1).normal(size=500)
    return pata.MetaGP(hidden_states=3).fit([logged(signal.lfilter(*RESONANT, u), u)])


def test_two_resonances_are_forecast_to_within_the_noise(resonant):
    u = np.random.default_rng(2).normal(size=400)
    y = logged(signal.lfilter(*RESONANT, u), u, seed=3).readings[:, 0]
    errors, sds = forecast(resonant.task(), y[100:], u[100:], 20)
    assert rms(errors) < 0.013
    assert np.mean(np.abs(errors) < 1.96 * sds) > 0.9
    assert np.median(sds) < 0.015
    assert resonant.findings["noise"] == pytest.approx([0.01], rel=0.3)
    assert "state space" in resonant.describe()
    assert f"{0.406 / (2 * np.pi):.3f}"[:-1] in resonant.describe()  # the lower resonance


def test_the_description_has_the_true_gain_and_time_constant():
    u = steps(0, 300)
    text = pata.MetaGP().fit([logged(20 + 3 * lag(u, 10), u)]).describe()
    assert float(re.search(r"steady gain of (\S+) from", text)[1]) == pytest.approx(3, rel=0.02)
    assert float(re.search(r"Time constants: (\S+)\.", text)[1]) == pytest.approx(10, rel=0.02)


def test_the_linear_model_has_the_true_frequency_response(resonant):
    system, angles = resonant.task().linearize(0), np.linspace(0.05, 3, 40)
    assert isinstance(system, signal.StateSpace)
    assert system.dt == 1
    inverses = np.linalg.inv(np.exp(1j * angles)[:, None, None] * np.eye(len(system.A)) - system.A)
    found = (system.C @ inverses @ system.B + system.D).ravel()
    assert_allclose(found, signal.freqz(*RESONANT, angles)[1], atol=0.03)


def test_a_state_space_model_is_saved_simulates_and_controls(resonant, tmp_path):
    resonant.save(tmp_path / "model")
    task, u = pata.MetaGP.load(tmp_path / "model").task(), steps(0, 120, low=-1)
    y = signal.lfilter(*RESONANT, u)
    assert_allclose(forecast(task, y, u, 10), forecast(resonant.task(), y, u, 10))
    assert rms(task.simulate([0.0], u[None, :-1, None])[0, :, 0] - y[1:]) < 0.03
    controller = pata.Controller(
        task,
        lambda y, u: ((y - 0.5) ** 2 + 0.01 * np.diff(u, axis=1, prepend=u[:, :1]) ** 2).sum(
            (1, 2)
        ),
        (-2, 2),
    )
    applied = []
    for _ in range(70):  # with a load on the control that no log had
        reading = signal.lfilter(*RESONANT, np.append(applied, 0) + 0.3)[-1]
        applied.append(controller.act([reading])[0])
    assert reading == pytest.approx(0.5, abs=0.01)


def test_a_saturation_between_two_filters_is_learned():
    def machine(u):
        return signal.lfilter(*RESONANT, np.tanh(2 * lag(u, 1)))

    u, other = np.random.default_rng(0).normal(size=(2, 900))
    task = pata.MetaGP().fit([logged(machine(u), u, noise=0.003)]).task()
    assert rms(forecast(task, machine(other), other, 30)[0]) < 0.02 * machine(u).std()


def test_a_drifting_sensor_does_not_bend_the_gain():
    u = steps(0, 900, hold=15)
    drift = np.random.default_rng(5).normal(0, 0.02, 900).cumsum()
    system = pata.MetaGP().fit([logged(2 * lag(u, 4) + drift, u)]).task().linearize(0.5)
    assert system.step(n=25)[1][0][-1, 0] == pytest.approx(2, rel=0.05)


def test_the_linear_model_keeps_units_delays_and_the_operating_point():
    u = np.column_stack([steps(0, 300, low=1, high=3), steps(1, 300, 11, high=50)])
    y = 100 + 3 * lag(u[:, 0] ** 2, 5, delay=1) + 0.2 * lag(u[:, 1], 5, delay=9)
    log = pata.Recording(0.5 * np.arange(300), np.random.default_rng(0).normal(y, 0.03), u)
    model = pata.MetaGP().fit([log])
    assert model.findings["delay"] == pytest.approx([0.5, 4.5], abs=0.51)
    assert pata.MetaGP(delay=[0.5, 4.5]).fit([log]).findings["delay"] == [0.5, 4.5]
    first, second = model.task().linearize([2.5, 20]).step(n=40)[1]
    assert_allclose(first[:, 0], 15 * lag(np.ones(40), 5, delay=1), atol=0.5)
    assert_allclose(second[:, 0], 0.2 * lag(np.ones(40), 5, delay=9), atol=0.01)


def test_a_model_on_even_steps_answers_at_other_times(resonant):
    u = steps(3, 60, low=-1)
    y, times = signal.lfilter(*RESONANT, u), np.arange(0, 59.5, 0.5)
    known = np.where((times < 10) & (times % 1 == 0), y[times.astype(int)], np.nan)
    mean = resonant.task().predict(pata.Recording(times, known, u[times.astype(int)])).mean[:, 0]
    assert rms(mean - np.interp(times, np.arange(60), y)) < 0.02


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda _: pata.MetaGP().fit([logged(np.ones(200), np.ones(200))]), "no excitation"),
        (lambda _: pata.MetaGP(delay=[1, 2]).fit([logged(steps(0, 30), steps(1, 30))]), "for 1 c"),
        (lambda _: pata.MetaGP(delay={"a": 1, "b": 2}), "cannot go by name"),
        (lambda task: task.linearize([1, 2]), "2 values, for 1 controls"),
    ],
)
def test_bad_input_is_named(resonant, make, message):
    with pytest.raises(pata.PataError, match=message):
        make(resonant.task())


def test_a_start_that_is_hard_to_follow_does_not_spoil_the_forecast():
    def titration(seed, rows):
        u = np.column_stack([steps(seed + k, rows, hold) for k, hold in enumerate((13, 17))])
        return 7 + np.arcsinh(30 * lag(u[:, 0] - u[:, 1], 6, delay=1)), u

    task = pata.MetaGP().fit([logged(*titration(0, 500), noise=0.05)]).task()
    errors = [rms(forecast(task, *titration(seed, 200), 50)[0]) for seed in range(2, 18, 2)]
    assert max(errors) < 0.1


def test_a_sensor_that_does_not_show_the_sign_is_learned():
    def speed(u):
        return np.abs(signal.lfilter([0, 0.25], [1, -1.3, 0.55], u))

    u, other = (steps(seed, 400, hold=4, low=-1) for seed in (0, 1))
    task = pata.MetaGP().fit([logged(speed(u), u, seed=2)]).task()
    assert rms(forecast(task, speed(other), other, 30)[0]) < 0.15 * speed(other).std()


def test_tanh_units_do_not_mimic_a_wandering_sensor():
    u = np.random.default_rng(1).normal(size=900)
    wander = np.random.default_rng(2).normal(0, 0.004, 900).cumsum()
    model = pata.MetaGP().fit([logged(signal.lfilter(*RESONANT, u) + wander, u)])
    assert "tanh" not in model.describe()
