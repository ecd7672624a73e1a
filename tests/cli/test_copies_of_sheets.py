"""Sheets that are split, pasted together, backed up or corrected under another name."""

import numpy as np
import pandas
import pytest

import pata
from pata.cli._main import main
from pata.tasks import kind_of, runs_of
from sheets import CURVES, LOGS, LONG, PLAIN, RESULTS, begin, held, whole, write

pytestmark = pytest.mark.usefixtures("own_folder")
SIX = "a,y 1,10.1 2,20.2 3,30.3 4,40.4 5,50.5 6,60.6"


def test_a_backup_does_not_hide_a_correction_of_the_original(tell):
    study, fixed = begin(RESULTS), "a,y 1,46.3 3,5.1 5,7 7,8.2"
    tell(RESULTS, name="backup.csv")
    assert "--replace" in tell(fixed, status=2)
    assert tell(fixed, "--replace") == ""
    tell(RESULTS, name="backup.csv", status=2)
    assert held(study) == whole(fixed, PLAIN)


@pytest.mark.parametrize("roles", [PLAIN | {"sd": "z"}, {"outputs": "y,z"}])
def test_a_copy_with_one_column_corrected_is_noticed(roles, tell):
    study, fixed = begin("a,y,z 1,5.5,1 2,6.5,1 3,7.5,1", roles), "a,y,z 1,5.5,2 2,6.5,2 3,7.5,2"
    assert "told from runs.csv" in tell(fixed, name="v2.csv", status=2)
    assert tell(fixed, "--replace", name="v2.csv") + tell(fixed, name="v2.csv") == ""
    assert held(study) == whole(fixed, roles)


def test_a_sheet_that_repeats_all_of_another_says_how_to_make_it_a_correction(tell):
    study, fixed = begin(RESULTS), "a,y 1,46.3 3,5.1 5,7 7,8.2"
    assert "counts as replicates" in tell(fixed, name="v2.csv")
    assert len(study.tasks) == 8
    tell(fixed, "--replace")
    assert held(study) == whole(fixed, PLAIN)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", ["1,10.1 2,22.2", "2,22.2 7,70.7"])
def test_the_parts_of_a_split_sheet_are_taken_together(first, order, capsys):
    study, fixed = begin(SIX), SIX.replace("20.2", "22.2")
    rest = " ".join(row for row in fixed.split() if row not in first.split())
    words = ["tell", "s.pata", *[write(f"a,y {first}", "a.csv"), write(rest, "b.csv")][::order]]
    assert main(words) == 2
    assert "(a=2)" in capsys.readouterr().err
    assert main([*words, "--replace"]) == main(words) == 0
    assert sorted(held(study)) == sorted(whole(f"{rest} {first}", PLAIN))


def test_a_sheet_that_was_only_split_and_added_to_needs_no_flag(capsys):
    study = begin(SIX)
    parts = (
        write("a,y 1,10.1 2,20.2 3,30.3 4,40.4 7,70.7", "a.csv"),
        write("a,y 5,50.5 6,60.6", "b.csv"),
    )
    assert main(["tell", "s.pata", *parts]) == 0
    capsys.readouterr()
    assert (main(["tell", "s.pata", *parts]), capsys.readouterr().err) == (0, "")
    assert held(study) == whole(f"{SIX} 7,70.7", PLAIN)


@pytest.mark.parametrize("week", ["2,5.05", "2,5.05 4,60.6"])
def test_rows_that_were_pasted_into_the_main_sheet_can_be_corrected_and_dropped_there(week, tell):
    study, fixed = begin(RESULTS), f"{RESULTS} {week}".replace("5.05", "50.5")
    tell(f"a,y {week}", name="next.csv")
    assert ("count once" in tell(f"{RESULTS} {week}")) == (week == "2,5.05")
    assert tell(fixed, "--replace") == ""
    tell(f"a,y {week}", name="next.csv", status=2)
    assert held(study) == whole(fixed, PLAIN)
    assert tell(f"{RESULTS} 9,1.5", "--replace") == ""
    assert held(study) == whole(f"{RESULTS} 9,1.5", PLAIN)


def test_replicates_that_agree_here_and_there_are_not_thinned(tell):
    study, again = begin("a,y 1,52 2,55 3,58 4,61 5,63 6,67"), "a,y 1,53 2,55 3,57 4,60 5,63 6,68"
    assert "--new" in tell(again, name="b.csv", status=2)
    tell(again, "--new", name="b.csv")
    assert len(study.tasks) == 12


def test_a_table_of_several_files_never_doubles_what_they_share():
    first, fixed = write(SIX), write(SIX.replace("20.2", "22.2") + " 7,70.7", "b.csv")
    with pytest.raises(pata.PataError, match=r"b\.csv repeats runs\.csv.*row 3 \(a=2\)"):
        pata.Table([first, fixed], config="a", outputs="y").tasks  # noqa: B018
    later = write("a,y 5,50.5 6,60.6 7,70.7 8,80.8 9,90.9", "c.csv")
    with pytest.warns(pata.DataWarning, match="count once"):
        assert len(pata.Table([first, later], config="a", outputs="y").tasks) == 9


def test_a_removed_curve_is_measured_anew_at_inputs_that_differ_a_little(tell):
    (study := begin(LONG, CURVES)).remove(0)
    tell(f"{LONG} 1,0.01,1.5 1,1.99,2.5 1,3.02,3.5")
    assert held(study)[1:] == [(1, [1.5, 2.5, 3.5])]


def test_rows_that_lengthen_a_removed_curve_are_named_and_can_be_kept(tell):
    (study := begin(LONG, CURVES)).remove(0)
    assert "unless you pass --keep: row 10" in tell(f"{LONG} 1,4,5")
    tell(f"{LONG} 1,4,5", "--keep")
    assert held(study)[1:] == [(1, [5])]


def dated(a, day, offset=0):
    return " ".join(f"{a},2024-03-{day:02}T10:{x:02}:00,{x + day / 10 + offset}" for x in range(12))


def test_runs_on_different_days_are_different_runs(tell):
    rows = f"a,x,y {dated(1, 6)} {dated(2, 7)}"
    study = begin(rows, LOGS)
    tell(rows := f"{rows} {dated(2, 20)}")
    assert [len(run) for run in study.tasks[1].data] == [12, 12]
    study.remove(0)
    tell(f"{rows} {dated(1, 21)}")
    assert held(study)[1:] == [(1, [x + 2.1 for x in range(12)])]


@pytest.mark.parametrize("times", [np.geomspace(0.01, 1e4, 20), np.r_[0:200, 350:500]])
def test_a_log_with_ever_longer_steps_or_a_dropout_stays_one_run(times):
    rows = "a,x,y " + " ".join(f"1,{x},{x}" for x in times)
    assert isinstance(pata.Table(write(rows), config="a", **LOGS).tasks[0].data, pata.Recording)


def test_raw_values_are_not_mixed_with_their_logarithms(tell):
    study = pata.Study(pata.Space({"a": (0, 9)}), path="s.pata")
    study.tell({"a": 1}, np.log(47.3))
    assert "holds the logarithms" in tell(RESULTS, status=2)


def dated_runs(source):
    runs = (run for task in source.tasks for run in runs_of(task.data))
    return sorted(kind_of(run).rows()[1][:, 0].tolist() for run in runs)


def tabled(rows, roles=LOGS):
    return pata.Table(write(rows, "whole.csv"), config="a", **roles)


def test_each_of_several_recalibrated_runs_is_replaced(tell):
    study = begin(f"a,x,y {dated(1, 6)} {dated(1, 9)}", LOGS)
    fixed = f"a,x,y {dated(1, 6, 50)} {dated(1, 9, 50)} {dated(1, 12, 50)}"
    assert tell(fixed, "--replace") + tell(fixed) == ""
    assert dated_runs(study) == dated_runs(tabled(fixed))


def named(rows, label):
    return " ".join(f"{label},{row}" for row in rows.split())


@pytest.mark.parametrize(
    ("first", "second", "roles"),
    [
        (dated(1, 6), dated(1, 9), LOGS),
        ("1,0,1.5 1,1,2.5 1,2,3.5", "1,0,1.6 1,1,2.6 1,2,3.6", CURVES),
        ("1,0,1.5", "1,0,1.6", PLAIN),
    ],
)
def test_runs_may_be_named_after_they_were_told(first, second, roles, tell):
    study, rows = (
        begin(f"a,x,y {first} {second}", roles),
        f"id,a,x,y {named(first, 'A')} {named(second, 'B')}",
    )
    for _ in range(2):
        assert tell(rows, "--task=id") == ""
        assert held(study) == whole(rows, roles | {"task": "id"})


def test_a_log_is_known_whatever_its_times_count_from(tell):
    study = pata.Study(pata.Space({"a": (0, 9)}), path="s.pata")
    for day in (6, 9):
        study.tell({"a": 1}, pata.Recording(np.arange(12) * 60.0, np.arange(12) + day / 10))
    tell(rows := f"a,x,reading {dated(1, 6)} {dated(1, 9)}", "--time=x")
    assert dated_runs(study) == dated_runs(tabled(rows, {"time": "x", "readings": "reading"}))


@pytest.mark.parametrize("young", [1, 5])
def test_a_log_that_had_only_begun_becomes_a_run_of_its_own(young, tell):
    rows = f"a,x,y {dated(1, 6)} {dated(1, 9)}"
    study = begin(" ".join(rows.split()[: 13 + young]), LOGS)
    assert tell(rows) + tell(rows) == ""
    assert [*map(len, dated_runs(study))] == [12, 12]


def test_logs_need_not_be_listed_by_their_dates():
    aborted = " ".join(dated(1, 3).split()[:4])
    table = tabled(f"a,x,y {dated(1, 2)} {aborted} {dated(1, 9)} {dated(1, 5)}")
    assert [*map(len, dated_runs(table))] == [12, 4, 12, 12]


def test_a_correction_stays_in_the_run_of_its_row(tell):
    first, second = (" ".join(f"1,{x},{x**2}" for x in range(a, a + 6)) for a in (0, 9))
    study = begin(f"a,x,y {first}", LOGS)
    tell(f"a,x,y {second}", name="b.csv")
    tell(f"a,x,y {first} {second.replace('121', '7.5')} 1,15,3.5", "--replace", name="all.csv")
    assert dated_runs(study) == [[0, 1, 4, 9, 16, 25], [81, 100, 7.5, 144, 169, 196, 3.5]]


WEEK = "2,5.05 4,60.6 6,7.7"


@pytest.fixture
def pasted(tell):
    study = begin(RESULTS)
    tell(f"a,y {WEEK}", name="week.csv")
    tell(f"{RESULTS} {WEEK}")
    return study


def test_a_configuration_may_be_corrected_in_each_sheet_that_has_it(pasted, tell):
    fixed = WEEK.replace("2,", "2.5,")
    tell(f"a,y {fixed}", "--replace", name="week.csv")
    tell(f"{RESULTS} {fixed}", "--replace")
    assert sorted(held(pasted)) == sorted(whole(f"{RESULTS} {fixed}", PLAIN))


def test_an_old_sheet_brings_back_a_dropped_row_only_on_request(pasted, tell):
    tell(f"{RESULTS} 4,60.6 6,7.7", "--replace")
    assert "stays out, unless you pass --keep: row 2" in tell(f"a,y {WEEK}", name="week.csv")
    assert len(pasted.tasks) == 6
    tell(f"a,y {WEEK}", "--keep", name="week.csv")
    assert len(pasted.tasks) == 7


def test_files_that_contradict_each_other_are_not_told_together(pasted, capsys):
    write(f"{RESULTS} {WEEK.replace('5.05', '50.5')}")
    assert main(["tell", "s.pata", "runs.csv", "week.csv", "--replace"]) == 2
    assert "runs.csv and week.csv have different values" in capsys.readouterr().err
    for files in (["runs.csv", "week.csv"], ["week.csv", "runs.csv"]):
        with pytest.raises(pata.PataError, match="repeats"):
            pata.Table(files, config="a", outputs="y")


@pytest.mark.parametrize(
    ("flag", "today", "rows"),
    [
        ("--replace", "8,1.5 9,2.5", RESULTS.replace("47.3", "4.73")),
        ("--new", "2,5.5 4,6", RESULTS),
    ],
)
def test_a_flag_spares_the_files_that_it_was_not_meant_for(flag, today, rows, tell):
    study = begin(RESULTS)
    tell("a,y 2,5.05 4,60.6", name="today.csv")
    assert main(["tell", "s.pata", write(f"a,y {today}", "today.csv"), write(rows), flag]) == 0
    assert held(study) == [*whole(f"{rows} 2,5.05 4,60.6", PLAIN), *whole(f"a,y {today}", PLAIN)]


def test_a_removed_curve_returns_without_its_bad_rows(tell):
    (study := begin(LONG, CURVES)).remove(0)
    tell(fixed := LONG.replace(" 1,2,3", ""), "--replace")
    assert sorted(held(study)) == whole(fixed, CURVES)


def test_a_sheet_whose_gaps_another_has_filled_is_unchanged(tell):
    study = begin(rows := "a,y,z 1,10, 2,20,5 3,30,6", {"outputs": "y,z"})
    tell("a,y,z 1,10,4", name="b.csv")
    assert tell(rows) == ""
    assert [task.data.y.tolist() for task in study.tasks] == [[[10, 4]], [[20, 5]], [[30, 6]]]


def test_a_table_takes_replicate_logs_of_a_coarse_sensor_whole():
    first, second = np.arange(20, 32), np.arange(20, 32) + 0.5 * (np.arange(12) % 4 == 1)
    files = [
        write("a,x,y " + " ".join(f"1,{x},{y}" for x, y in enumerate(own)), name)
        for own, name in ((first, "a.csv"), (second, "b.csv"))
    ]
    frames = [pandas.read_csv(file) for file in files]
    for sources in (files, frames):
        with pytest.warns(pata.DataWarning, match="count as replicates"):
            assert dated_runs(pata.Table(sources, config="a", **LOGS)) == [[*first], [*second]]


def one_decimal(first, end):
    values = np.random.default_rng(0).normal(7, 0.3, 46).round(1)
    return "a,y " + " ".join(f"{a / 5},{values[a]}" for a in range(first, end))


def test_files_share_rows_whose_values_recur():
    files = [write(one_decimal(0, 20), "old.csv"), write(one_decimal(0, 40))]
    with pytest.warns(pata.DataWarning, match="count once"):
        assert len(pata.Table(files, config="a", outputs="y").tasks) == 40


def test_a_table_says_when_it_takes_equal_coarse_rows_as_replicates():
    files = [write("a,y 1,0 2,1 3,1 4,0"), write("a,y 1,0 2,1 3,1 4,1", "new.csv")]
    with pytest.warns(pata.DataWarning, match="count as replicates"):
        assert sum(len(t.data) for t in pata.Table(files, config="a", outputs="y").tasks) == 8


@pytest.mark.parametrize("flags", [(), ("--keep",)])
def test_a_week_of_recurring_values_is_pasted_into_the_main_sheet(flags, tell):
    study = begin(one_decimal(0, 40))
    tell(one_decimal(40, 46), name="week.csv")
    tell(one_decimal(0, 46), *flags)
    assert len(study.tasks) == 46


CURVE = "a,x,y 1,1.11,10.1 1,2.22,20.2 1,3.33,30.3 1,4.44,40.4"


def test_new_units_and_one_correction_are_a_change(tell):
    study, seconds = begin(CURVE, CURVES), "a,x,y 1,60,10.1 1,120,20.2 1,180,33.3 1,240,40.4"
    assert "--replace" in tell(seconds, status=2)
    tell(seconds, "--replace")
    assert held(study) == [(1, [10.1, 20.2, 33.3, 40.4])]


def test_a_copy_with_rounded_inputs_is_not_added_unasked(tell):
    study, copy = begin(CURVE, CURVES), "a,x,y 1,1.1,10.1 1,2.2,20.2 1,3.3,30.3 1,4.4,40.4"
    assert "nearly the same settings" in tell(copy, name="b.csv", status=2)
    tell(copy, "--keep", name="b.csv")
    assert len(held(study)[0][1]) == 8


def test_a_copy_of_one_curve_corrects_it(tell):
    study = begin(
        f"{CURVE} " + " ".join(f"{a},{x},{a}.{x}" for a in (2, 3) for x in range(1, 5)), CURVES
    )
    tell(CURVE.replace("30.3", "33.3"), "--replace", name="b.csv")
    assert held(study)[0] == (1, [10.1, 20.2, 33.3, 40.4])


def test_a_result_on_the_wrong_line_of_the_suggestions_is_moved(tell):
    study = begin(SIX)
    first, second = (config["a"] for config in study.ask_batch(2))
    tell(f"a,y {first},77.31", name="next.csv")
    tell(f"a,y {second},77.31", "--replace", name="next.csv")
    assert held(study)[6:] == [(second, [77.31])]


def test_replace_says_when_it_leaves_a_slip_that_was_kept(tell):
    begin(SIX)
    tell(SIX.replace("20.2", "22.2"), "--keep")
    assert "further results of a=2" in tell(SIX.replace("20.2", "22.2"), "--replace")


def test_raw_values_of_new_systems_are_noticed_beside_logarithms(tell):
    study = pata.Study(pata.Space({"a": (0, 10)}), path="s.pata")
    for a, y in enumerate([100, 250, 900]):
        study.tell({"a": a}, {"y": np.log(y)})
    assert "logarithms" in tell("a,y 7,400")
