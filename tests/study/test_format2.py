"""Files of version 2 still open. Never make these fixtures anew: add a folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pata
from families import CONFIGS, PREDICTIONS, UNSEEN, X, log_of, truth
from pata.cli._main import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format2"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(pata.MetaGP, "fit", lambda *_, **__: pytest.fail("the fit is stored"))
    return shutil.copytree(FIXTURES, tmp_path / "copy")


def expected(name):
    return json.loads((FIXTURES / "expected.json").read_text())[name]


@pytest.fixture
def refitted(tmp_path):
    with pytest.warns(pata.StorageWarning, match="fitted again"):
        yield shutil.copytree(FIXTURES, tmp_path / "copy")


@pytest.mark.parametrize("name", ["curves", "outcomes"])
def test_a_saved_model_that_is_gone_is_fitted_again_from_its_own_data(refitted, name):
    model, old = pata.MetaGP.load(refitted / f"{name}.npz"), dict(np.load(refitted / f"{name}.npz"))
    (mean, variance), (was, spread) = PREDICTIONS[name](model.task(UNSEEN)), expected(name)
    assert (np.abs(mean - was) < np.sqrt(spread)).all()
    assert 1 / 9 < np.mean(variance) / np.mean(spread) < 9
    model.save(refitted / "again.npz")
    new = np.load(refitted / "again.npz")
    if name == "curves":
        np.testing.assert_allclose(new["data.y"], old["curves.y"])
        np.testing.assert_allclose(np.sort(new["output.0.known"]), np.sort(old["curves.0.known"]))
    for column, (offset, scale) in enumerate(old.get("outcomes.scaling", np.empty((2, 0))).T):
        y = np.sort(offset + scale * old[f"outcomes.{column}.scores"][:, 0])
        np.testing.assert_allclose(np.sort(new["data.y"][:, column])[: len(y)], y)


@pytest.mark.parametrize("name", ["recordings", "latent"])
def test_any_other_saved_model_predicts_as_it_did(folder, name):
    model = pata.MetaGP.load(folder / f"{name}.npz")
    np.testing.assert_allclose(PREDICTIONS[name](model.task(UNSEEN)), expected(name), rtol=1e-4)


def test_a_study_with_goals_constraints_and_second_thoughts(refitted):
    study = pata.Study.open(refitted / "goals.pata")
    assert [task.config["a"] for task in study.tasks] == [0, 20, 60, 80, 100]
    assert study.tasks[1].data.y.tolist() == [[-4.0, 2.0]]
    assert (study.pending, study.failed) == (expected("pending"), [{"a": 10, "b": 90, "n": 8}])
    assert study.best().iloc[0]["a"] == expected("best")
    picks = study.ask_batch(3)
    assert all(pick["a"] % 5 == 0 and pick["a"] + pick["b"] == 100 for pick in picks)


def test_a_study_of_curves_with_gaps_and_error_bars(folder):
    data = pata.Study.open(folder / "curves.pata").tasks[0].data
    np.testing.assert_allclose(data.y[:, 0], np.where(X == 1, np.nan, truth(CONFIGS[0])))
    assert (data.sd == 0.05).all()


def test_a_study_of_recordings(folder):
    study, log = pata.Study.open(folder / "recordings.pata"), log_of(CONFIGS[1])
    found = study.tasks[1].data
    for name in ("times", "readings", "controls", "angles"):
        np.testing.assert_allclose(getattr(found, name), getattr(log, name), atol=1e-6)
    assert study.model.findings["hidden_states"] == 1


def test_the_results_of_learning_for_control(folder, capsys):
    words = ["control", "--trials=2", "--episode-length=12", "--horizon=3", "--json", "--out"]
    assert main([*words, str(folder / "control")]) == 0
    stored = json.loads((FIXTURES / "control" / "control.json").read_text())
    assert json.loads(capsys.readouterr().out)["rounds"] == stored["rounds"]


def test_a_study_whose_names_went_by_place_and_whose_rules_quote_them(tmp_path):
    study = pata.Study.open(shutil.copy(FIXTURES / "by_place.pata", tmp_path))
    assert [task.data.y.tolist() for task in study.tasks] == [[[99, 40]], [[95, 44]], [[91, 48]]]
    found = study.model.task(study.tasks[1].config).predict().mean
    np.testing.assert_allclose(found, [[95, 44]], atol=1)
    assert all(sum(pick.values()) <= 1 + 1e-6 for pick in study.ask_batch(3))


def test_a_study_on_log_scales_knows_its_sheet(refitted, capsys):
    folder = refitted
    rows = "".join(f"{a},{f},{a * f}\n" for a in (1, 2, 3, 4) for f in (1, 10, 100))
    (folder / "runs.csv").write_text("a,f,y\n" + rows)
    path = str(folder / "log_scales.pata")
    assert main(["tell", path, str(folder / "runs.csv")]) == 0
    assert capsys.readouterr().out.startswith("Added 0,")
    task = pata.Study.open(path).model.task({"a": 2.5})
    assert task.predict([30]).mean.item() == pytest.approx(75, rel=0.05)
