"""Goals from a spreadsheet, and `pata tell`."""

import json
from pathlib import Path

import pandas
import pytest

import pata
from families import SPACE, UNSEEN, X, pool, started, truth
from pata.cli._main import main

TABLE = "runs.csv --config gain,shift --outputs yield,waste"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = pandas.DataFrame(pool().configs)
    frame["yield"] = 10 - (frame["gain"] - 2) ** 2 - frame["shift"] ** 2
    frame.assign(waste=frame["gain"], hours=30 ** frame["shift"]).to_csv("runs.csv", index=False)

    def run(line, *more):
        status = main([*line.split(), *more, "--json"])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run


def test_suggestions_keep_to_steps_and_constraints_and_come_with_predictions(run):
    line = f"suggest {TABLE} --maximize yield --step gain=0.25,shift=0.1 -n 2"
    for pick in run(line, "--constraint", "gain + shift <= 1.8")["suggestions"]:
        assert pick["gain"] % 0.25 == 0
        assert 1.5 < pick["gain"] + pick["shift"] < 1.8001
        expected = 10 - (pick["gain"] - 2) ** 2 - pick["shift"] ** 2
        assert abs(pick["yield_mean"] - expected) < 3 * pick["yield_sd"] < 1.2


def test_a_target_a_spec_and_a_column_of_costs(run):
    (pick,) = run(f"suggest {TABLE} --target waste=2.1 --within yield=9.5: --log waste")[
        "suggestions"
    ]
    assert pick["gain"] == pytest.approx(2.1, abs=0.1)
    assert pick["chance_within"] > 0.5
    assert run(f"suggest {TABLE} --cost hours")["suggestions"][0]["shift"] < -0.5
    assert "did you mean 'yield'" in run(f"suggest {TABLE} --maximize yeild")
    assert "no parameter" in run(f"suggest {TABLE} --cost euros")


def test_plain_results_are_predicted_and_validated(run):
    (row,) = run(f"predict {TABLE} --at gain=2,shift=0")["predictions"]
    assert row["yield_mean"] == pytest.approx(10, abs=0.2)
    assert run(f"validate {TABLE}")["scores"]["model"]["zero_shot"]["nrmse"] < 0.3


def test_tell_settles_what_was_suggested_and_adds_nothing_twice(run):
    pata.Study(SPACE, goal=pata.Maximize(lambda y: y[0, 0]), path="s.pata")
    assert "name them" in run("tell s.pata runs.csv")
    assert run("tell s.pata runs.csv --outputs yield,waste")["tasks"] == 16
    (pick,) = run("suggest s.pata --maximize yield")["suggestions"]
    with Path("runs.csv").open("a") as file:
        file.write(f"{pick['gain']:.10g},{pick['shift']:.10g},9.9,2,1\n")
    assert run("tell s.pata runs.csv") | {"told": 0} == {"told": 0, "tasks": 17, "pending": []}


def test_tell_takes_curves_and_adds_all_or_none(run):
    study = started(path="s.pata")
    frame = pandas.DataFrame(UNSEEN | {"x": X, "y": truth(UNSEEN)})
    frame.to_csv("good.csv", index=False)
    frame.assign(gain=1.1, x="soon").to_csv("bad.csv", index=False)
    assert "bad.csv, row 2" in run("tell s.pata good.csv bad.csv")
    assert len(study.tasks) == 3
    assert run("tell s.pata good.csv")["told"] == [UNSEEN]
