"""What a system's own data shows: its parameters, a wrong configuration, an incomplete state."""

import numpy as np
import pytest

import pata
from families import CONFIGS, UNSEEN, curve, fit, logged, rmse, swing

LONG = np.random.default_rng(1).uniform(-1, 1, (200, 1))


def longer_swing(config):
    return swing(config, LONG[:30])


@pytest.fixture(scope="module")
def model():
    return fit(longer_swing)


def scored(task, run):
    mean, variance = task.step(run.states[:-1], run.controls)
    return rmse(mean, run.states[1:]), np.mean((mean - run.states[1:]) ** 2 < 3.84 * variance)


@pytest.mark.parametrize("family", [curve, longer_swing])
def test_identify_takes_any_kind_of_data(family):
    config, sd = fit(family).identify(family(UNSEEN))
    for name, value in UNSEEN.items():
        assert abs(config[name] - value) < 3 * sd[name] + 1e-3 < 0.6


def test_data_wins_over_a_wrong_configuration(model):
    with pytest.warns(pata.PataWarning, match="contradicts the configuration"):
        task = model.task(UNSEEN | {"gain": 1.3}, longer_swing(UNSEEN))
    assert scored(task, swing(UNSEEN, LONG[30:60]))[1] > 0.85


def test_a_system_unlike_the_rest_is_learned_from_its_own_data(model):
    def worn(controls):
        states = [np.array([0.5, 0.0])]
        for force in controls:
            state = swing(UNSEEN, [force], states[-1]).states[1]
            states.append(state - [0, 0.08 * np.tanh(3 * states[-1][1])])
        return pata.Trajectory(states, controls, angles=[0])

    error, coverage = scored(model.task(data=worn(LONG)), test := worn(-LONG[::-1][:60]))
    assert error < 0.3 * scored(model.task(UNSEEN), test)[0]
    assert coverage > 0.85


def test_several_runs_are_one_task():
    runs = [[swing(c), swing(c, LONG[:10], (-0.5, 0.3))] for c in CONFIGS]
    model = pata.MetaGP().fit(runs, CONFIGS)
    assert len(model.embeddings.mean) == len(CONFIGS)
    assert scored(model.task(data=[swing(UNSEEN)] * 2), swing(UNSEEN, LONG[:10]))[0] < 0.02


def test_positions_alone_point_to_recordings():
    logs = [logged(config, seed, noise=0, rows=40)[0] for seed, config in enumerate(CONFIGS)]
    with pytest.warns(pata.PataWarning, match="pata.Recording"):
        pata.MetaGP().fit(
            [pata.Trajectory(log.readings, log.controls[:-1]) for log in logs], CONFIGS
        )


@pytest.mark.parametrize("family", [lambda c: c["gain"] + 5 * c["shift"], curve, longer_swing])
def test_a_parameter_that_is_left_out_may_lie_anywhere_in_its_range(family):
    def predicted(task):
        if family is longer_swing:
            return np.array(task.step([[0.5, 0]], [[0]]))[:, 0, 1]
        return np.ravel(task.predict([2] if family is curve else None))

    model = fit(family)
    each = [predicted(model.task({"gain": 2, "shift": s}))[0] for s in np.linspace(-1, 1, 41)]
    mean, variance = predicted(model.task({"gain": 2}))
    assert mean == pytest.approx(np.mean(each), abs=0.15 * np.std(each))
    assert variance**0.5 == pytest.approx(np.std(each), rel=0.15)


def test_a_linear_system_that_swings_wide_is_neither_odd_nor_contradicted(model):
    wide, test = swing(UNSEEN, 4 * LONG[:40]), swing(UNSEEN, 4 * LONG[40:80])
    for task in (model.task(UNSEEN, wide), model.task(UNSEEN).update(wide)):
        assert scored(task, test)[0] < 1e-4
    assert task.step(np.empty((0, 2)), np.empty((0, 1))).mean.shape == (0, 2)
