"""Study files of version 3 still open. Never make this fixture anew: add a folder."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pata
from pata.cli._main import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format3"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "copy"))


def results():
    return np.vstack([task.data.y for task in pata.Study.open("sheets.pata").tasks]).tolist()


def test_it_has_its_corrections_its_limit_and_its_rule():
    assert results() == [[41, 0.9], [66, 0.4], [77, 0.05], [58, 0.5]]
    study = pata.Study.open("sheets.pata")
    assert study.pending == [{"solvent": "ethanol", "hours": 10}]
    with pytest.warns(pata.StorageWarning, match="fitted again"):
        assert "water" not in {pick["solvent"] for pick in study.ask_batch(4)}


def test_it_knows_its_sheet_and_what_was_removed(capsys):
    assert main(["tell", "sheets.pata", "runs.csv"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Added 0,")
    assert "stays out: row 6 ('B5')" in err


def test_it_knows_which_rows_its_sheet_held():
    sheet = Path("runs.csv")
    sheet.write_text(sheet.read_text().replace("B1,water,2,10,41,0.9\n", ""))
    assert main(["tell", "sheets.pata", "runs.csv", "--replace"]) == 0
    assert results() == [[66, 0.4], [77, 0.05], [58, 0.5]]
