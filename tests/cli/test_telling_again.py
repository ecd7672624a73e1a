"""Each row of a sheet is in the study once, however often the sheet is told."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import pata
from pata.cli._main import main
from sheets import CURVES, LOGS, LONG, PLAIN, RESULTS, STEPS, begin, held, whole, write

pytestmark = pytest.mark.usefixtures("own_folder")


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
    assert "stays in the study unless you pass --replace: a=1" in tell(shorter)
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
    assert "with --new: row 2 (a=3)" in tell("a,y 3,6.1", name="day2.csv")
    assert len(study.tasks) == 4
    tell("a,y 3,6.1", "--new", name="day2.csv")
    assert tell("a,y 3,6.1", name="day2.csv") + tell(RESULTS) == ""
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
    with (
        pytest.warns(pata.DataWarning, match="later.csv: rows that the study has already"),
        pytest.warns(pata.DataWarning, match="b.csv has rows of .* count as replicates"),
    ):
        table = pata.Table(files, config="a", outputs="y")
    assert [a for a, _ in held(table)] == [1, 3, 5, 7, 9, 1, 3]


def window(first, last, clock=str):
    return "a,x,y " + " ".join(f"1,{clock(x)},{x**2}" for x in range(first, last))


def stamp(x):
    return f"2024-03-01T10:00:{x:02}.25"


@pytest.mark.parametrize(
    ("roles", "clock"), [(CURVES, str), (LOGS, str), (LOGS, stamp), (STEPS, str)]
)
def test_sheets_that_overlap_hold_each_row_once_in_any_order(roles, clock, tell):
    study = begin(window(0, 6, clock), roles)
    sheets = {"runs.csv": (0, 6), "b.csv": (4, 14), "c.csv": (12, 24), "d.csv": (5, 7)}
    for name in [*sheets, *sheets]:
        assert tell(window(*sheets[name], clock), name=name) == ""
    assert held(study) == whole(window(0, 24, clock), roles)
    with pytest.warns(pata.DataWarning, match="count once"):
        assert held(pata.Table([*sheets], config="a", **roles)) == held(study)


@pytest.mark.parametrize("limit", ["<LOD", ">50"])
def test_a_limit_is_valued_by_all_the_studys_results(limit, tell):
    study = begin(RESULTS)
    assert tell(f"a,y 2,{limit}", name="b.csv") + tell("a,y 4,0.4", name="c.csv") == ""
    assert held(study) == whole(f"{RESULTS} 2,{limit} 4,0.4", PLAIN)
    assert held(study)[4][1] == [0.2] or limit != "<LOD"


@pytest.mark.parametrize(
    ("rows", "fixed", "roles", "name", "is_noticed"),
    [
        ("a,x,y 1,1,5 1,2,7", "a,x,y 1,1000,5 1,2000,7", CURVES, "runs.csv", True),
        (RESULTS, "a,y 1,46.3 3,5.1 5,7 7,8.2", PLAIN, "runs.csv", True),
        ("a,y 7,15 9,25", "a,y 2,15.1 3,25.2", PLAIN, "runs.csv", False),
    ],
)
def test_a_whole_column_can_be_corrected(rows, fixed, roles, name, is_noticed, tell):
    study = begin(rows, roles)
    assert not is_noticed or "--replace" in tell(fixed, status=2)
    assert tell(fixed, "--replace", name=name) == ""
    assert held(study) == whole(fixed, roles)


@pytest.mark.parametrize("rows", ["a,y 1,4.73", "a,y 1,46.3 3,5.1 5,7 7,8.2"])
def test_replace_does_not_guess_what_it_replaces(rows, tell):
    begin(RESULTS)
    assert "unclear which" in tell(rows, "--replace", name="b.csv", status=2)


def test_replace_touches_only_the_sheets_own_rows(tell):
    study, week = begin(RESULTS), "a,y 1,4.8 3,6.2 5,81 7,93"
    tell(week, name="b.csv")
    tell(week.replace("81", "8.1").replace("93", "9.3"), "--replace", name="b (2).csv")
    assert [y for _, (y,) in held(study)] == [47.3, 6.1, 8, 9.2, 4.8, 6.2, 8.1, 9.3]


def test_replace_spares_equal_rows_of_other_tasks_and_sheets(tell):
    study = begin("id,a,y p,1,1 q,2,1 r,3,0", PLAIN | {"task": "id"})
    for first in (1, 0):
        assert tell(f"id,a,y s,1,{first} t,5,0 u,6,0", "--replace", name="b.csv") == ""
    assert [y for _, (y,) in held(study)] == [1, 1, 0, 0, 0, 0]
    tell("id,a,y v,7,2.5 w,8,3.5 x,9,4.5", name="b.csv")
    tell("id,a,y v,7,2.5 y,4,1.5", name="c.csv")
    assert "another sheet holds" in tell("id,a,y y,4,1.5", "--replace", name="c.csv")
    assert (7, [2.5]) in held(study)


def test_an_earlier_copy_does_not_bring_a_slip_back(tell):
    study, fixed = begin(RESULTS), RESULTS.replace("47.3", "4.73")
    tell(fixed, "--replace", name="v2.csv")
    assert "told from v2.csv" in tell(RESULTS, status=2)
    assert held(study) == whole(fixed, PLAIN)


@pytest.mark.parametrize("is_one_file", [True, False])
@pytest.mark.parametrize("count", [1, 2])
def test_every_suggested_run_counts_though_it_only_passes_or_fails(is_one_file, count, tell):
    table = pata.Table(write("a,y 1,1 2,1 3,0"), config="a", outputs="y")
    study = table.study(pool={"a": [1, 2, 3]}, replicates=True, tactic="rdn", path="s.pata")
    for turn in range(6):
        name = "next.csv" if is_one_file else f"{turn}.csv"
        assert main(["suggest", "s.pata", f"-n={count}", "--out", name, "--overwrite"]) == 0
        rows = " ".join(f"{config['a']},{int(config['a'] < 3)}" for config in study.pending)
        assert (tell(f"a,y {rows}", name=name), study.pending) == ("", [])
    assert sum(len(task.data) for task in study.tasks) == 3 + 6 * count


def test_coarse_results_that_may_be_a_copy_or_another_rigs_are_not_guessed(tell):
    study, rows = begin("a,y 1,1 2,1 3,0 4,0"), "a,y 1,1 2,1 3,0 4,0 5,0"
    assert "equal by chance" in tell(rows, name="b.csv", status=2)
    assert tell(rows, "--new", name="b.csv") + tell(rows, name="b.csv") == ""
    assert tell("a,y 1,1 6,0 7,1", name="c.csv") == ""
    assert len(study.tasks) == 12


@pytest.mark.parametrize("roles", [CURVES, LOGS])
@pytest.mark.parametrize("is_known", [False, True])
def test_a_replicate_of_coarse_readings_is_never_cut_up(roles, is_known, capsys):
    def rows(a, *readings):
        return " ".join(f"{a},{x},{y}" for x, y in enumerate(readings))

    first, second = [20, 20, 22, 25, 27, 29, 30, 30], [20, 20, 23, 25, 28, 29, 30, 30]
    study, other = begin(f"a,x,y {rows(1, *first)}", roles), f"a,x,y {rows(2, 5, 6, 7)}"
    assert not is_known or main(["tell", "s.pata", write(other, "b.csv")]) == 0
    words = ["tell", "s.pata", write(f"{other} {rows(1, *second)}", "b.csv")]
    assert main(words) == 0 or main([*words, "--keep"]) == 0
    assert held(study) == [(1, first + second), (2, [5, 6, 7])]


def test_a_correction_is_noticed_among_a_scripts_replicates(tell):
    study = pata.Study(pata.Space({"a": (0, 9)}), path="s.pata")
    for a, y in zip([1, 2, 3] * 3, np.arange(9) + 2.5, strict=True):
        study.tell({"a": a}, y)
    assert "row 4 (a=3)" in tell(fixed := "a,y 1,2.5 2,3.5 3,4.6", status=2)
    assert "unclear which" in tell(fixed, "--replace", status=2)


def test_a_sheet_is_known_after_its_study_has_moved(tell, monkeypatch):
    begin(RESULTS)
    Path("kept").mkdir()
    Path("s.pata").rename("kept/s.pata")
    write("a,y 1,4.73 3,6.2 5,8.1 7,9.2")
    assert main(["tell", "kept/s.pata", "runs.csv"]) == 2


def test_a_file_may_be_used_again_for_each_weeks_runs(tell):
    study = begin("a,y 1,0 2,5 3,7")
    assert tell("a,y 4,0 5,6 3,7.5") + tell("a,y 6,0 7,1 8,2") == ""
    assert len(study.tasks) == 9


def test_a_removed_curve_may_be_measured_anew_but_does_not_grow(tell):
    (study := begin(LONG, CURVES)).remove(0)
    assert "stays out" in tell(f"{LONG} 1,4,5")
    assert len(study.tasks) == 1
    tell(f"{LONG} 1,0,1.5 1,1,2.5")
    assert held(study)[1:] == [(1, [1.5, 2.5])]


MICE = "id,a,x,y m1,1,0,1 m1,1,1,2 m2,1,0,1.5 m2,1,1,2.5 m3,2,0,3 m3,2,1,4"
NAMED = CURVES | {"task": "id"}


def test_named_tasks_stay_apart_whole_and_removed(tell):
    study = begin(MICE, NAMED)
    assert "no column 'id'" in tell("animal,a,x,y m1,1,2,3", name="b.csv", status=2)
    assert "'m1' has {'a': 2.0}, but had" in tell("id,a,x,y m1,2,2,3", name="b.csv", status=2)
    assert "--merge-labels" in tell("id,a,x,y M1,1,2,3 m2,1,2,3.5", name="b.csv")
    tell("id,a,x,y M1,1,2,3 m2,1,2,3.5", "--merge-labels=id", "--replace", name="b.csv")
    assert held(study) == [(1, [1, 2, 3]), (1, [1.5, 2.5, 3.5]), (2, [3, 4])]
    study.remove(2)
    assert "stay out too" in tell("id,a,x,y m3,2,2,5", name="c.csv")
    assert len(study.tasks) == 2


def test_tasks_that_a_script_told_take_a_sheets_names(tell):
    study = pata.Study(pata.Space({"a": (0, 3)}), path="s.pata")
    for a, y in ((1, [1, 2]), (1, [1.5, 2.5]), (2, [3, 4])):
        study.tell({"a": a}, pata.Samples([0, 1], y))
    assert "with --task" in tell(f"{MICE} m1,1,2,3", status=2)
    assert tell(MICE, "--task=id") + tell("id,a,x,y m2,1,2,3.5", name="b.csv") == ""
    assert held(study) == [(1, [1, 2]), (1, [1.5, 2.5, 3.5]), (2, [3, 4])]


def test_a_task_that_has_grown_unseen_is_not_removed(tell):
    study = begin(LONG, CURVES)
    tell("a,x,y 1,9,9", name="b.csv")
    with pytest.raises(pata.PataError, match="another process"):
        study.remove(0)


def test_a_missing_column_of_error_bars_is_named(tell):
    begin("a,y,e 1,5,1 2,6,1", PLAIN | {"sd": "e"})
    assert "no column 'e'" in tell("a,y,err 3,7,5", name="b.csv")


rows = st.tuples(st.integers(1, 3), st.integers(0, 3), st.integers(0, 2))
edits = st.tuples(st.lists(rows, max_size=3), st.lists(st.integers(0, 20), max_size=2))


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(rows, min_size=1, max_size=8),
    st.lists(edits, max_size=4),
    st.sampled_from([PLAIN, CURVES]),
)
def test_after_any_edits_replace_makes_the_study_hold_just_the_sheet(sheet, edits, roles):
    def text():
        return "a,x,y " + " ".join(",".join(map(str, row)) for row in sheet)

    def flat(source):
        return sorted(
            (t.config["a"], *row)
            for t in source.tasks
            for row in np.c_[t.data.x, t.data.y].tolist()
        )

    Path("s.pata").unlink(missing_ok=True)
    study = begin(text(), roles)
    for more, gone in edits:
        sheet = [row for place, row in enumerate(sheet) if place not in gone] + more or sheet
        for flags in (["--replace"], []):
            assert main(["tell", "s.pata", write(text()), *flags]) == 0
            assert flat(study) == flat(pata.Table("runs.csv", config="a", **roles))


def test_a_log_is_dropped_whole_beside_another_sheets_that_has_equal_rows(tell):
    study = begin("a,x,y 1,0,0 1,1,1 1,2,1 1,3,0", LOGS)
    tell("a,x,y 2,0,5 2,1,6 2,2,7 2,3,8 1,0,0 1,1,0 1,2,1 1,3,1", "--new", name="b.csv")
    assert tell("a,x,y 2,0,5 2,1,6 2,2,7 2,3,8", "--replace", name="b.csv") == ""
    assert held(study) == [(1, [0, 1, 1, 0]), (2, [5, 6, 7, 8])]
