"""A sweep's folder as format 1 wrote it. Never make the fixture again: users hold such folders."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import pata
from pata.cli._main import main
from pata.experiments._workers import execute

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format1" / "sweep"
SETTINGS = json.loads((FIXTURE / "sweep.json").read_text())["settings"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "sweep")


def rows_of(folder):
    with (folder / "table.csv").open() as file:
        return list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))


def test_it_opens_whole(folder):
    ran = []
    result = pata.experiments.sweep(
        "cartpole", ["rdn", "gscs"], [0, 1], out=folder, on_run=lambda *_: ran.append(1), **SETTINGS
    )
    assert (ran, len(result.results)) == ([], 4)
    for key, run in result.results.items():
        stored = json.loads(
            (FIXTURE / "runs" / f"cartpole_{key.tactic}_{key.seed}.json").read_text()
        )
        assert run.to_dict() == stored["result"]
    for found, expected in zip(rows_of(folder), rows_of(FIXTURE), strict=True):
        assert found == pytest.approx(expected)


def test_it_resumes_with_what_is_missing(folder, monkeypatch):
    monkeypatch.setattr(
        "pata.experiments._sweep.run_locally", lambda jobs, *_: enumerate(map(execute, jobs))
    )
    ran = []
    result = pata.experiments.sweep(
        "cartpole", "rdn", range(3), out=folder, on_run=lambda *step: ran.append(step), **SETTINGS
    )
    assert ran == [(3, 3, "cartpole rdn seed 2")]
    assert result.table()[0]["runs"] == 3


def test_its_report_holds_every_tactics_error(folder):
    assert main(["report", str(folder)]) == 0
    page, (header, *rows) = (folder / "report.html").read_text(encoding="utf-8"), rows_of(FIXTURE)
    for row in rows:
        assert row[header.index("tactic")] in page
        assert f"{row[header.index('nrmse')]:.3g}" in page
