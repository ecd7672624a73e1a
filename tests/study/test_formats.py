"""Files of each released format still open. Never make these fixtures anew: add a folder."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, started, swing, truth
from pata.experiments._folder import read_result

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(pata.MetaGP, "fit", lambda *_, **__: pytest.fail("the fit is stored"))
    return shutil.copytree(FIXTURES, tmp_path / "copy")


def test_a_study_of_every_kind_of_parameter(folder):
    study, expected = pata.Study.open(folder / "space.pata"), EXPECTED["space"]
    assert [task.config["kind"] for task in study.tasks] == ["a", "é", None]
    assert study.tasks[1].config == {"gain": 3, "shift": 1, "rate": 1, "kind": "é"}
    np.testing.assert_allclose(study.tasks[1].data.y[:, 0], truth(CONFIGS[1]))
    assert (study.pending, study.failed) == (expected["pending"], expected["failed"])
    task = study.model.task(config={"gain": 2.4, "shift": 0, "rate": 2, "kind": "é"})
    np.testing.assert_allclose(task.predict(X[::4]), expected["prediction"], rtol=1e-6)
    assert study.ask() == pytest.approx(expected["next"])


def test_a_study_of_a_pool_and_trajectories(folder):
    study, expected = pata.Study.open(folder / "pool.pata"), EXPECTED["pool"]
    assert [task.config for task in study.tasks] == CONFIGS[:3]
    np.testing.assert_allclose(study.tasks[2].data.states, swing(CONFIGS[2]).states)
    assert (study.tasks[2].data.angles, study.pending) == ((0,), expected["pending"])
    found = study.model.task(config=UNSEEN).rollout([0.5, 0], CONTROLS[:2])
    np.testing.assert_allclose(found.mean, expected["prediction"][0], rtol=1e-6)
    np.testing.assert_allclose(found.variance[0], expected["prediction"][1][0], rtol=1e-4)
    assert study.ask() == expected["next"]


@pytest.mark.parametrize("name", ["exact", "sparse"])
def test_a_saved_model(folder, name):
    task = pata.MetaGP.load(folder / f"{name}.npz").task(config=UNSEEN)
    np.testing.assert_allclose(task.predict(X[::4]), EXPECTED[name], rtol=1e-6)


def test_a_saved_model_with_gains(folder):
    expected = json.loads((folder / "gains.json").read_text())
    task, controls = pata.MetaGP.load(folder / "gains.npz").task(expected["config"]), CONTROLS[:3]
    for name, start in [("step", expected["states"]), ("rollout", expected["states"][0])]:
        mean, variance = getattr(task, name)(start, controls)
        np.testing.assert_allclose(mean, expected[name][0], rtol=1e-4)
        # Later steps of a rollout also allow for errors that persist, which that release did not.
        np.testing.assert_allclose(variance[0], expected[name][1][0], rtol=1e-2)


def test_the_results_of_a_run(folder):
    result = read_result(folder)
    assert (result.settings["tactic"], result.stopped) == ("gscs", "budget")
    assert [entry.nrmse for entry in result.rounds] == EXPECTED["results"]["nrmse"]
    assert result.rounds[1].configs == EXPECTED["results"]["picked"]


@pytest.mark.parametrize("name", ["exact", "sparse", "gains"])
def test_saving_again_writes_every_field_of_the_format(folder, name):
    pata.MetaGP.load(folder / f"{name}.npz").save(folder / "again.npz")
    old, new = (dict(np.load(folder / f"{file}.npz")) for file in (name, "again"))
    headers = [json.loads(arrays.pop("header").tobytes()) for arrays in (old, new)]
    assert headers[0].pop("format") == 1
    assert headers[0].pop("settings").items() <= headers[1]["settings"].items()
    was_trajectory = headers[0]["layout"].pop("is_trajectory")
    assert headers[1]["layout"].pop("kind") == ("trajectory" if was_trajectory else "samples")
    assert {name: headers[1][name] for name in headers[0]} == headers[0]
    np.testing.assert_equal(new, old)


def test_a_study_from_before_a_setting_existed_still_keeps_its_fits(tmp_path, monkeypatch):
    started(path=(path := tmp_path / "old.pata"))
    with closing(sqlite3.connect(path)) as db, db:
        setup = json.loads(db.execute("SELECT record FROM setup").fetchone()[0])
        del setup["model"]["shared_kernel"], setup["tactic"]["rank"]
        record = json.dumps(setup)
        db.execute(
            "UPDATE setup SET record = ?, checksum = ?", (record, zlib.crc32(record.encode()))
        )
    fitted = pata.Study.open(path).model
    monkeypatch.setattr(pata.MetaGP, "fit", lambda *_, **__: pytest.fail("the fit is stored"))
    np.testing.assert_equal(pata.Study.open(path).model.embeddings, fitted.embeddings)
