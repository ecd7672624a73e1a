"""Order, names, units and offsets change no pick and no prediction."""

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
TIMES = 0.1 * np.arange(40)


def response(rng, a, b, c):
    return (
        6 + 2 * np.sin(2 * a / 3) + b / 40 + {"p": 0, "q": 0.7, "r": -0.4}[c] + rng.normal(0, 0.05)
    )


def result(rng, **config):
    return pandas.DataFrame({"y": [response(rng, **config)]})


def curve(rng, **config):
    x = np.linspace(0, 3, 7)
    return pandas.DataFrame({"x": x, "y": rng.normal(response(rng, **config) * np.tanh(x), 0.05)})


def log(rng, **config):
    u, y, gain = rng.uniform(-1, 1, 8).repeat(5), [0.0], response(rng, **config)
    for control in u[:-1]:
        y.append(y[-1] + 0.3 * (gain * control - y[-1]))
    return pandas.DataFrame({"t": TIMES, "u": u, "y": rng.normal(y, 0.05)})


KINDS = {
    result: {"outputs": "y"},
    curve: {"inputs": "x", "outputs": "y"},
    log: {"time": "t", "controls": "u", "readings": "y"},
}


def sheet(make, count, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform([1, 10], [5, 80], (count, 2)).round(1)
    configs = [{"a": a, "b": b, "c": "pqr"[i % 3]} for i, (a, b) in enumerate(values)]
    return pandas.concat([make(rng, **c).assign(**c) for c in configs], ignore_index=True)


def restated(frame, sign=1):
    """In other units and names; or with a sign of -1, back again."""
    names = {"p": "z", "q": "m", "r": "b"}
    frame = frame.assign(c=frame.c.map(names if sign > 0 else {v: k for k, v in names.items()}))
    frame["b"] += sign * 273
    return frame.assign(u=frame.u + sign * 273) if "u" in frame else frame


@pytest.mark.parametrize("goal", [None, pata.Maximize("y")], ids=["learning", "seeking"])
@pytest.mark.parametrize("make", KINDS)
def test_order_names_units_and_offsets_change_no_answer(make, goal):
    data, at = sheet(make, 9, seed=0), sheet(make, 2, seed=1)
    at = at.assign(y=at.y.where(at.t < 1)) if make is log else at.drop(columns="y")
    other = restated(data).assign(y=1000 * data.y - 5).sort_values("a", kind="stable")
    first = pata.Table(data, config="a,b,c", **KINDS[make])
    second = pata.Table(other, config="c,b,a", **KINDS[make])
    expected = first.predict(at)
    found = second.predict(restated(at).assign(y=1000 * at.y - 5) if make is log else restated(at))
    gaps = ((found.y_mean + 5) / 1000 - expected.y_mean) / expected.y_sd
    assert gaps.abs().max() < 1e-3
    np.testing.assert_allclose(found.y_sd / 1000, expected.y_sd, rtol=1e-3)
    picks = first.suggest(2, goal=goal), restated(second.suggest(2, goal=goal), -1)
    assert picks[0].c.tolist() == picks[1].c.tolist()
    np.testing.assert_allclose(*(own[["a", "b"]] for own in picks), atol=0.02)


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


@pytest.mark.parametrize("name", CASES)
def test_a_study_of_the_first_release_goes_on_whether_or_not_it_is_reopened(name, tmp_path):
    found = []
    for reopens in (False, True):
        path = shutil.copy(FIXTURES / f"{name.split()[0]}.pata", tmp_path / f"{reopens}.pata")
        study = pata.Study.open(path, **CASES[name])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the embeddings have collapsed")
            study.fail(failed := study.ask())
            study = pata.Study.open(path, **CASES[name]) if reopens else study
            picks = [failed, *study.ask_batch(2)]
        assert len(np.unique(unit(picks), axis=0)) == 3
        found.append((picks, study.scores([UNSEEN, *CONFIGS[2:5]]).tolist()))
    assert found[0] == found[1]
