"""`pata suggest`, `predict` and `validate`."""

import csv
import json
from pathlib import Path

import pytest

import pata
from families import CONFIGS, UNSEEN, X, started, truth
from pata.cli._main import main

TABLE = "runs.csv --config gain,shift --inputs x --outputs y"
BARE = "bare.dat --config 1-2 --inputs 3 --outputs 4"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "".join(
        f"{c['gain']},{c['shift']},{x},{truth(c, x)}\n" for c in CONFIGS for x in X.tolist()
    )
    Path("runs.csv").write_text("gain,shift,x,y\n" + body)
    Path("bare.dat").write_text(body.replace(",", " "))
    Path("pool.csv").write_text("Shift;Gain\n-1;1\n0,5;2,4\n0,25;1,5\n")


@pytest.fixture
def run(capsys):
    def run(line):
        assert main([*line.split(), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


def test_suggest_from_a_pool(run):
    picks = run(f"suggest {TABLE} --pool pool.csv -n 2")["suggestions"]
    assert sorted(picks, key=lambda c: c["gain"]) == [{"gain": 1.5, "shift": 0.25}, UNSEEN]


def test_suggest_within_bounds(run):
    line = f"suggest {TABLE} --integer gain --bounds gain=4:6,shift=-3:-2"
    Path("runs.csv").write_text("gain,shift,x,y\n1,0,0,0\n1,0,1,1\n")
    (pick,) = run(line)["suggestions"]
    assert repr(pick["gain"]) in ("4", "5", "6")
    assert -3 <= pick["shift"] <= -2


def test_suggest_records_its_asks_in_a_study(run):
    started(told=0, path="lab.pata")
    assert main(["suggest", "lab.pata", "--out", "nowhere/next.csv"]) == 2
    picks = run("suggest lab.pata -n 2")["suggestions"]
    assert pata.Study.open("lab.pata").pending == picks


def test_predict_one_row(run):
    (row,) = run(f"predict {TABLE} --at gain=2.4,shift=0.5,x=1")["predictions"]
    assert row["y_mean"] == pytest.approx(truth(UNSEEN, 1), abs=0.1)


def test_suggestions_for_a_table_with_no_header_read_back(run):
    picks = run(f"suggest {BARE} -n 2 --tactic rdn --out next.csv")["suggestions"]
    rows = run(f"predict {BARE} --at next.csv")["predictions"]
    assert {(row["1"], row["2"]) for row in rows} == {(pick["1"], pick["2"]) for pick in picks}


def test_written_text_is_no_formula_and_reads_back(run):
    names = ["=1+1", "+é", "-5 °C", "@home"]
    Path("runs.csv").write_text("=kind,x,y\n")
    Path("pool.csv").write_text("\n".join(["=kind", *names]), encoding="utf-8")
    line = "suggest runs.csv --config =kind --inputs x --outputs y -n 4"
    run(f"{line} --pool pool.csv --out next.csv")
    with Path("next.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {cell for (cell,) in csv.reader(file)} == {f"'{n}" for n in ["=kind", *names]}
    assert {pick["=kind"] for pick in run(f"{line} --pool next.csv")["suggestions"]} == set(names)


def test_validate_prints_the_scores(run, capsys):
    found = run(f"validate {TABLE} --folds 2")
    assert main(f"validate {TABLE} --folds 2".split()) == 0
    text = capsys.readouterr().out
    for method, modes in found["scores"].items():
        assert method in text
        assert f"{modes['few_shot']['rmse']:.4g}" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"suggest {TABLE} --out ./runs.csv", "overwrite an input"),
        (f"predict {TABLE} --at pool.csv --out pool.csv", "overwrite an input"),
        (f"suggest {TABLE} --out next.xlsx", "what it writes is CSV"),
        (f"suggest {TABLE} --bounds gain=1:b", "LOW:HIGH"),
        (f"suggest {TABLE} --bounds gain=1,5:2", "decimal point"),
        (f"suggest {TABLE} --pool lost.csv", "cannot read lost.csv"),
        (f"predict {TABLE} --at gain=1,shift=0,xx=1", "did you mean 'x'"),
        ("suggest runs.csv --task gain --inputs x --outputs y", "nothing to choose"),
        ("validate runs.csv", "name either outputs"),
        ("validate lab.pata --inputs x", "is for tables"),
    ],
)
def test_a_mistake_gets_one_line(line, message, capsys):
    assert main(line.split()) == 2
    (text,) = capsys.readouterr().err.splitlines()
    assert message in text
