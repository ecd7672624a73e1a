"""Users' own tactics and models."""

from types import SimpleNamespace

import numpy as np
import pytest

import pata
from families import CONFIGS, CONTROLS, SPACE, X, curve, drive, pool, started, swing, unit
from pata.models.core._task import Gaussian
from pata.models.latent._task import LatentTask


class Nearest:
    """Its variance is the distance to the nearest configuration seen."""

    def __init__(self):
        self.known = []

    def fit(self, tasks, configs=None, *, space=None):
        self.known[:] = configs
        return self

    def task(self, config=None, data=None):
        gap = np.linalg.norm(unit(self.known) - unit([config]), axis=1).min()
        return SimpleNamespace(
            predict=lambda x: pata.Prediction(np.zeros((len(x), 1)), np.full((len(x), 1), gap))
        )


def test_an_own_tactic_chooses_from_the_first_ask():
    tactic = SimpleNamespace(scores=lambda configs, _: [c["gain"] - c["shift"] for c in configs])
    study = pata.Study(SPACE, tactic=tactic, seed=0)
    assert study.scores(CONFIGS[:2]).tolist() == [2, 2]
    assert study.ask() == {"gain": 3, "shift": -1}


def test_an_own_tactic_can_use_the_model():
    def highest(configs, study):
        return [study.model.task(config=c).predict([0.5]).mean[0, 0] for c in configs]

    study = started(SimpleNamespace(scores=highest), space=pool(3), told=4)
    assert study.ask() == {"gain": 3, "shift": 0}


@pytest.mark.parametrize("family", [curve, swing])
def test_an_own_tactic_gets_the_predictions_of_all_candidates_at_once(family, monkeypatch):
    # A tactic is spared the costly allowance for errors that persist.
    monkeypatch.setattr("pata.models.latent._task.with_persistent_errors", lambda *own: own[-1])
    seen, model = [], pata.MetaGP(latent_dim=3 if family is swing else None)

    def scores(configs, study):
        seen.append(study.predict(CONFIGS[5:]))
        return [-abs(c["gain"] - 1.5) - abs(c["shift"] - 0.6) for c in configs]

    study = started(SimpleNamespace(scores=scores), family=family, told=5, model=model)
    study.ask_batch(2)
    for (mean, variance), config in zip(zip(*seen[0], strict=True), CONFIGS[5:], strict=True):
        task = study.model.task(config=config)
        if family is swing:
            centre, spread = task.embedding
            task = LatentTask(study.model._fitted.fitted, Gaussian(centre, 0 * spread), None)
        alone = task.predict(X) if family is curve else task.rollout([0.5, 0], CONTROLS)
        np.testing.assert_allclose([mean, variance], alone, rtol=1e-4, atol=1e-8)
    # The first pick lies beside the first of the two, and counts as measured for the second.
    assert seen[1].variance[0].sum() < 0.95 * seen[0].variance[0].sum()


def test_an_own_tactic_may_ask_for_refinement():
    def scores(configs, _):
        return [-abs(c["gain"] - 2.06) - abs(c["shift"]) for c in configs]

    assert pata.Study(SPACE, tactic=SimpleNamespace(scores=scores)).ask()["gain"] == 2
    refined = pata.Study(SPACE, tactic=SimpleNamespace(scores=scores, refine=True)).ask()
    assert refined == pytest.approx({"gain": 2.06, "shift": 0})


@pytest.mark.parametrize(
    "scores",
    [lambda configs, _: [1.0], lambda configs, _: [np.nan] * len(configs), lambda *_: None],
    ids=["short", "nan", "none"],
)
def test_bad_scores_are_refused(scores):
    study = pata.Study(SPACE, tactic=SimpleNamespace(scores=scores))
    with pytest.raises(pata.PataError, match="tactic's scores"):
        study.ask()
    assert study.pending == []


@pytest.mark.parametrize("tactic", ["auto", "var"])
def test_an_own_model_steers_the_choice(tactic):
    model = Nearest()
    study = started(tactic, space=pool(3), model=model)
    assert drive(study, 2) == [{"gain": 3, "shift": -1}, {"gain": 2, "shift": 0}]
    assert len(study.model.known) == 5
    assert model.known == []


def test_refitting_a_copy_of_an_own_model_does_not_reach_the_study():
    study = started("var", space=pool(3), model=Nearest())
    study.model.fit([pata.Samples(X, X)], [{"gain": 3, "shift": -1}])
    assert study.ask() == {"gain": 3, "shift": -1}


def test_a_tactic_that_needs_the_meta_model_is_refused_before_any_task_is_run():
    with pytest.raises(pata.PataError, match=r"'emoc'.*MetaGP"):
        pata.Study(SPACE, tactic="emoc", model=Nearest()).ask()
