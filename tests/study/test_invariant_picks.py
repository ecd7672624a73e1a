"""What each tactic picks, and how it scores, on study files of the first release.

The files hold their fits, so neither the CPU's rounding nor a better way to fit moves a pick.
"""

import json
import shutil
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas
import pytest

import pata
from families import CONFIGS, UNSEEN, unit

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1" / "picks"
NAMES = "auto gsls gscs gmm var emc emoc mi imse rdn uniform lhs sobol".split()  # noqa: SIM905


class Distance:
    """A model of one's own, whose variance is the distance to the nearest configuration seen."""

    def fit(self, tasks, configs, *, space):
        self.known = unit(configs)

    def task(self, config=None, data=None):
        gap = np.linalg.norm(self.known - unit([config]), axis=1).min()
        return SimpleNamespace(
            predict=lambda x: (np.zeros((len(x), 1)), np.full((len(x), 1), gap)),
            rollout=lambda _, u: (np.zeros((len(u), 2)), np.full((len(u), 2), gap)),
        )


class AwayFromPending:
    def scores(self, configs, study):
        known = unit([task.config for task in study.tasks] + study.pending)
        return np.linalg.norm(unit(configs)[:, None] - known, axis=2).min(axis=1)


def fence(config):
    return config["gain"] + config["shift"] < 3.2


CASES = {f"{file} {name}": {"tactic": name} for name in NAMES for file in ("swings", "curves")} | {
    "swings auto fenced": {"feasible": fence},
    "swings lhs fenced": {"feasible": fence, "tactic": pata.Tactic("lhs", size=4)},
    "swings emoc moments": {"tactic": pata.Tactic("emoc", p=1, horizon=3, propagation="moments")},
    "swings gsls minkowski": {"tactic": pata.Tactic("gsls", metric="minkowski", p=3)},
    "swings own tactic": {"tactic": AwayFromPending()},
    "swings own model": {"model": Distance()},
    "curves own model": {"model": Distance()},
    "secs gmm": {"tactic": "gmm"},
}


def outcome(name, folder):
    path = shutil.copy(FIXTURES / f"{name.split()[0]}.pata", folder)
    study = pata.Study.open(path, **CASES[name])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the embeddings have collapsed")
        study.fail(failed := study.ask())
        picks = [failed, *study.ask_batch(2)]
    return {"picks": picks, "scores": study.scores([UNSEEN, *CONFIGS[2:5]]).tolist()}


@pytest.mark.parametrize("name", CASES)
def test_a_study_picks_and_scores_as_it_did(name, tmp_path):
    found, pinned = outcome(name, tmp_path), json.loads((FIXTURES / "picks.json").read_text())[name]
    if name == "swings var":  # Its third pick was a near copy of its first.
        assert np.linalg.norm(np.diff(unit(found["picks"][::2]), axis=0)) > 0.3
        del found["picks"][2], pinned["picks"][2]
        found["scores"] = pinned["scores"] = []  # They depend on what is pending.
    pandas.testing.assert_frame_equal(*(pandas.DataFrame(o["picks"]) for o in (found, pinned)))
    np.testing.assert_allclose(found["scores"], pinned["scores"], rtol=1e-4)
