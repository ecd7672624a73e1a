"""Each row of a sheet is in the study once, however often the sheet is told."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pata
from pata.cli._main import main
from pata.tasks import kind_of

PLAIN, CURVES = {"outputs": "y"}, {"inputs": "x", "outputs": "y"}
LOGS, STEPS = {"time": "x", "readings": "y"}, {"time": "x", "states": "y"}
RESULTS = "a,y 1,47.3 3,6.1 5,8 7,9.2"
LONG = "a,x,y 1,0,1 1,1,2 1,2,3 1,3,4 2,0,2 2,1,4 2,2,6 2,3,8"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(rows, name="runs.csv"):
    Path(name).write_text(rows.replace(" ", "\n") + "\n")
    return name


def begin(rows, roles=PLAIN, **options):
    table = pata.Table(write(rows), config="a", **roles)
    return table.study(path="s.pata", bounds={"a": (0, 10)}, **options)


@pytest.fixture
def tell(capsys):
    def tell(rows, *flags, name="runs.csv", status=0):
        assert main(["tell", "s.pata", write(rows, name), *flags]) == status
        return capsys.readouterr().err

    return tell


def held(study):
    return [(task.config["a"], kind_of(task.data).rows()[1][:, 0].tolist()) for task in study.tasks]


def whole(rows, roles):
    return held(pata.Table(write(rows, "whole.csv"), config="a", **roles))


@pytest.mark.parametrize(
    ("first", "more", "roles"),
    [
        ("a,y 1,10 1,11 2,20 2,20", "3,30", PLAIN),
        ("a,y,sd 1,10,1 2,20,", "3,30,2", PLAIN | {"sd": "sd"}),
        ("a,y,id 1,10,A 1,10,B", "1,11,A 1,10,C", PLAIN | {"task": "id"}),
        (LONG, "1,4,5 3,0,3 3,1,6", CURVES),
        (LONG, "1,4,5 3,0,3 3,1,6", CURVES | {"log": "y"}),
        (LONG, "1,4,5 1,0,7 1,1,8", LOGS),
        (LONG, "1,4,5 1,0,7 1,1,8", STEPS),
    ],
)
def test_a_sheet_that_has_grown_gives_what_its_table_does(first, more, roles, tell):
    study = begin(first, roles)
    for _ in range(2):
        assert tell(f"{first} {more}") == ""
        assert held(study) == whole(f"{first} {more}", roles)


def test_equal_rows_are_replicates(tell):
    study = begin("a,y 1,10 2,20")
    assert tell("a,y 1,10 2,20 1,10 1,12") + tell("a,y 1,12 2,20 1,10 1,10") == ""
    assert held(study) == [(1, [10]), (2, [20]), (1, [10, 12])]


@pytest.mark.parametrize("limit", [">50", "<LOD", "<2"])
def test_a_limit_is_the_same_row_whatever_stands_for_it(limit, tell):
    study = begin(f"a,y 1,10 2,20 3,{limit}")
    assert tell(f"a,y 1,10 2,20 3,{limit} 4,3") == ""
    assert [a for a, _ in held(study)] == [1, 2, 3, 4]
    assert "row 4 (a=3)" in tell("a,y 1,10 2,20 3,>40 4,3", status=2)


def test_a_gap_may_be_filled_in_later(tell):
    study = begin("a,y,z 1,10, 2,20,5", {"outputs": "y,z"})
    assert tell("z,a,y 4,1,10 5,2,20") == ""
    assert [task.data.y.tolist() for task in study.tasks] == [[[10, 4]], [[20, 5]]]


@pytest.mark.parametrize(("rows", "roles"), [(RESULTS, PLAIN), (LONG, CURVES), (LONG, LOGS)])
def test_what_was_removed_stays_out_until_it_is_corrected(rows, roles, tell):
    (study := begin(rows, roles)).remove(0)
    assert "removed from the study stays out: row 2" in tell(rows)
    assert held(study) == whole(rows, roles)[1:]
    fixed = rows.replace("47.3", "4.73").replace("1,1,2", "1,1,2.5")
    assert tell(fixed) == ""
    assert sorted(held(study)) == whole(fixed, roles)


@pytest.mark.parametrize("name", ["runs.csv", "runs (2).csv"])
@pytest.mark.parametrize(
    ("rows", "old", "new", "roles"),
    [
        (RESULTS, "1,47.3", "1,4.73", PLAIN),
        (RESULTS, "7,9.2", "6,9.2", PLAIN),
        (LONG, "1,2,3", "1,2,3.5", CURVES),
        (LONG, "1,2,3", "1,2.5,3", CURVES),
        (LONG, " 2,", " 4,", CURVES),
        (LONG, "1,2,3", "1,2,3.5", LOGS),
        (LONG, "1,2,3", "1,2,3.5", STEPS),
        ("a,y,id 1,5,A 1,6,B 2,7,C", "C", "D", PLAIN | {"task": "id"}),
    ],
)
def test_a_correction_is_noticed_and_can_replace_the_old_row(rows, old, new, roles, name, tell):
    study, fixed = begin(rows, roles), rows.replace(old, new)
    assert "--replace" in tell(fixed, name=name, status=2)
    assert held(study) == whole(rows, roles)
    assert tell(fixed, "--replace", name=name) + tell(fixed, name=name) == ""
    assert held(study) == whole(fixed, roles)


def test_a_sheet_is_known_by_its_name_after_its_folder_has_moved(tell, monkeypatch):
    begin("a,y 1,47.3")
    monkeypatch.chdir(shutil.copytree(".", Path.cwd().with_name(f"{Path.cwd().name} moved")))
    assert "row 2 (a=1)" in tell("a,y 1,4.73", status=2)


def test_rows_that_are_gone_are_named_and_dropped_only_on_request(tell):
    study, shorter = begin(RESULTS), RESULTS.replace("1,47.3 ", "")
    assert "stay in the study unless you pass --replace: a=1" in tell(shorter)
    assert len(study.tasks) == 4
    tell(shorter, "--replace")
    assert held(study) == whole(shorter, PLAIN)


@pytest.mark.parametrize("roles", [CURVES, LOGS])
def test_a_rolling_export_keeps_each_row_once(roles, tell):
    def window(first):
        return "a,x,y " + " ".join(f"1,{x},{x}" for x in range(first, first + 6))

    study = begin(window(0), roles)
    assert tell(window(2), "--keep") + tell(window(2)) + tell(window(4), "--keep") == ""
    assert held(study) == [(1, list(range(10)))]


def test_another_sheet_brings_replicates(tell):
    study = begin(LONG, CURVES)
    assert tell("a,x,y 1,0,1 1,1,2.1 1,2,3.1 1,3,4.1", name="day2.csv") == ""
    assert held(study)[0] == (1, [1, 2, 3, 4, 1, 2.1, 3.1, 4.1])


def test_a_row_that_may_be_a_copy_or_a_replicate_is_named(tell):
    study = begin(RESULTS)
    assert "unless you pass --new: row 2 (a=3)" in tell("a,y 3,6.1", name="day2.csv")
    assert len(study.tasks) == 4
    tell("a,y 3,6.1", "--new", name="day2.csv")
    assert held(study)[4:] == [(3, [6.1])]


def test_the_same_file_brings_the_replicates_that_were_asked_for(tell):
    study = pata.Study(pata.Pool([{"a": 1}]), replicates=True, tactic="rdn", path="s.pata")
    for rows in ("a,y 1,5 1,6", "a,y 1,7 1,8"):
        study.ask_batch(2)
        assert (tell(rows, "--outputs", "y"), study.pending) == ("", [])
    assert held(study) == [(1, [5, 6]), (1, [7, 8])]


def test_what_a_script_told_is_known_in_a_spreadsheets_digits(tell):
    study, x = pata.Study(pata.Space({"a": (0, 1)}), path="s.pata"), np.linspace(0, 1, 400)
    for part in np.split(x, 2):
        study.tell({"a": 1 / 3}, pata.Samples(part, np.exp(part)))
    rows = (f"{1 / 3:.15g},{own:.15g},{np.exp(own):.15g}" for own in [*x, 1.5])
    assert tell("a,x,y " + " ".join(rows)) == ""
    assert sum(len(task.data) for task in study.tasks) == 401


def test_files_that_are_given_together_count_a_copy_once():
    files = [write(RESULTS), write(f"{RESULTS} 9,1", "later.csv"), write("a,y 1,5 3,6.1", "b.csv")]
    with pytest.warns(pata.DataWarning, match="later.csv and an earlier table"):
        table = pata.Table(files, config="a", outputs="y")
    assert [a for a, _ in held(table)] == [1, 3, 5, 7, 9, 1, 3]
