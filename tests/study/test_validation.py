"""Leaving tasks out, beside the baselines."""

from types import SimpleNamespace

import numpy as np
import pandas
import pytest

import pata
from families import CONFIGS, SPACE, X, curve, started, swing, truth

pytestmark = pytest.mark.filterwarnings("ignore::pata.ValidationWarning")
CURVES = np.array([truth(config) for config in CONFIGS])
REST = [1, 2, 3, 5, 6, 7]  # all but the first, middle and last point


class Level:
    """The mean of what it is given, or else of what it was fitted to."""

    def __init__(self, spoil=lambda mean, variance: (mean, variance)):
        self.spoil = spoil

    def fit(self, tasks, configs=None, *, space=None):
        self.level, self.seen = np.mean([task.y for task in tasks]), configs
        return self

    def task(self, config=None, data=None):
        assert config not in self.seen
        level = self.level if data is None else data.y.mean()
        return SimpleNamespace(
            predict=lambda x: self.spoil(np.full((len(x), 1), level), np.full((len(x), 1), 0.25))
        )


def others(index):
    return np.delete(CURVES, index, axis=0)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def level():
    return started(told=7, model=Level()).validate()


def test_scores_equal_a_direct_computation(level):
    few = CURVES[:, [0, 4, 8]].mean(axis=1, keepdims=True)
    cases = {
        "zero_shot": np.array([others(i).mean() - CURVES[i] for i in range(7)]),
        "few_shot": few - CURVES[:, REST],
    }
    assert level.folds == 7
    for mode, errors in cases.items():
        llh = -0.5 * np.mean(np.log(2 * np.pi * 0.25 / CURVES.var()) + errors**2 / 0.25)
        expected = {
            "rmse": rms(errors),
            "nrmse": rms(errors) / CURVES.std(),
            "llh": llh,
            "coverage": np.mean(np.abs(errors) < 0.98),
        }
        found = level.scores["model"][mode]
        assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_baselines(level):
    errors = np.array([others(i).mean(axis=0) - CURVES[i] for i in range(7)])
    shifted = errors[:, REST] - errors[:, [0, 4, 8]].mean(axis=1, keepdims=True)
    average, pooled = level.scores["average_curve"], level.scores["pooled_gp"]
    assert average["zero_shot"]["rmse"] == pytest.approx(rms(errors))
    assert average["few_shot"]["rmse"] == pytest.approx(rms(shifted))
    assert pooled["few_shot"]["rmse"] < pooled["zero_shot"]["rmse"] < rms(errors) / 2


def test_a_bad_model_is_called_out():
    with pytest.warns(pata.PataWarning) as caught:
        found = started(told=7, model=Level()).validate(folds=2)
    assert [str(warning.message) for warning in caught] == found.warnings
    for text in ("loses to the average curve", "loses to a pooled GP", "is overconfident"):
        assert text in str(found)


def test_replicates_leave_together():
    study = started(told=3, model=Level())  # It refuses a configuration that it has seen.
    study.tell(CONFIGS[0], curve(CONFIGS[0]))
    assert study.validate().folds == 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda mean, variance: (mean[:, 0], variance), "shape"),
        (lambda mean, variance: (mean * np.nan, variance), "not finite"),
        (lambda mean, variance: (mean, -variance), "negative variance"),
    ],
)
def test_unusable_predictions_are_not_scored(spoil, message):
    with pytest.raises(pata.PataError, match=message):
        started(model=Level(spoil)).validate()


def test_a_model_that_claims_certainty_gets_finite_scores():
    found = started(model=Level(lambda mean, variance: (mean, 0 * variance))).validate()
    assert found.scores["model"]["zero_shot"]["coverage"] == 0
    assert np.isfinite(found.scores["model"]["zero_shot"]["llh"])


@pytest.mark.parametrize(("told", "folds", "message"), [(2, None, "at least 3"), (3, 4, "folds")])
def test_too_few_tasks_are_refused(told, folds, message):
    with pytest.raises(pata.PataError, match=message):
        started(told=told).validate(folds=folds)


def test_importance_finds_the_parameter_that_matters():
    study = pata.Study(SPACE, seed=0)
    for config in CONFIGS:
        study.tell(config, curve(config | {"gain": 2}))
    found = study.validate(folds=2)
    assert list(found.importance) == ["shift", "gain"]
    assert found.importance["shift"] > 0.95
    assert sum(found.importance.values()) == pytest.approx(1)


def test_trajectories_are_scored_by_step():
    scores = started(family=swing, told=7).validate(folds=2).scores
    assert scores["model"]["few_shot"]["nrmse"] < scores["average_curve"]["zero_shot"]["nrmse"]


def test_no_configuration_is_needed():
    data = {"id": np.repeat(range(7), len(X)), "x": np.tile(X, 7), "y": CURVES.ravel()}
    found = pata.Table(pandas.DataFrame(data), task="id", inputs="x", outputs="y").validate(folds=3)
    assert found.importance == {}
    assert found.scores["model"]["few_shot"]["rmse"] < found.scores["model"]["zero_shot"]["rmse"]
    assert not any("loses" in text and "zero-shot" in text for text in found.warnings)
