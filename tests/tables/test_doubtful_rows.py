"""Rows and cells that read as data, but are titles, specs, quantities or a clock's."""

from contextlib import nullcontext

import pandas
import pytest
from hypothesis import given, settings, strategies as st
from scipy.spatial.distance import pdist

import pata
from exports import saved
from pata.cli import main
from timed_logs import assert_times, log, logs_of, stamps

ROLES = {"config": "k", "outputs": "y"}
RUNS = "name,k,y\nP1,1,10\nP2,2,12\nP3,3,15\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(source, **roles):
    return [task.data.y.item() for task in pata.Table(source, **ROLES | roles).tasks]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        RUNS + "New hardener,,\nQ1,1,7\n",
        RUNS + "\nLimits,,\nlow,1,7\n",
        RUNS + "With fan,3 m/s,\nQ1,1,7\n",
        "k,y\n1,10\n2,12\nDay 2,\n1,7\n",
        "k,y\noak,10\nash,12\n\nSecond batch,\noak,7\n",
    ],
)
def test_a_title_between_two_parts_is_refused_however_it_is_padded(text, name):
    with pytest.raises(pata.PataError, match="between two parts"):
        results(saved(text, name))


@pytest.mark.parametrize("text", [RUNS + "P4,,\nP5,5,7\n", "k,y\na,10\nb,12\nc,15\nelm,\ne,7\n"])
def test_a_sample_that_was_not_measured_is_no_title(text):
    with pytest.warns(pata.DataWarning, match="missing value"):
        assert results(saved(text)) == [10, 12, 15, 7]


@pytest.mark.parametrize(
    "text",
    [
        RUNS + "Target,2,99\n",
        RUNS + "\nLSL,1,9\nUSL,3,99\n",
        RUNS + "Upper control limit,3,99\nLower control limit,1,9\n",
        RUNS + "\nRange,2,5\n",
        RUNS.replace("\n", "\nLower limit,1,9\nUpper limit,3,99\n", 1),
    ],
)
def test_specs_and_lone_statistics_are_no_runs(text):
    with pytest.warns(pata.DataWarning, match="left out"):
        assert results(saved(text)) == [10, 12, 15]


def test_a_label_may_sound_like_a_spec():
    assert results(saved("k,y\ncontrol,1\ndecoy,2\ntarget,3\n")) == [1, 2, 3]
    assert results(saved("name,k,y\nl,1,1\nm,2,2\nn,3,3\n")) == [1, 2, 3]


@pytest.mark.parametrize("index", [[0, 1, 2], ["ND", "NY", "OH"]])
def test_statistics_in_a_frames_index_are_no_runs(index):
    frame = pandas.DataFrame({"k": [1.0, 2, 3], "y": [10.0, 12, 15]}, index)
    with pytest.warns(pata.DataWarning, match="row 'mean', 'std'"):
        assert results(pandas.concat([frame, frame.agg(["mean", "std"])])) == [10, 12, 15]
    assert results(frame.set_axis(["ND", "NY", "SD"])) == [10, 12, 15]


@pytest.mark.parametrize(
    ("start", "step", "form"),
    [("10:15:20", 10, "%H%M%S"), ("09:30", 1, "%H%M%S"), ("14:30", 600, "%H%M")],
)
def test_a_clock_without_colons_is_not_taken_for_a_number(start, step, form):
    cells = stamps(f"2024-03-05 {start}", range(0, 9 * step, step), form)
    with pytest.raises(pata.PataError, match="may be a time of day"):
        logs_of(log(cells))


@pytest.mark.parametrize(
    "times", [range(1000, 1060, 10), range(0, 900, 100), [0, 10, 20, 30, 40, 50, 100]]
)
def test_numbers_that_could_be_a_clock_by_chance_stay(times):
    assert_times(log(times), times)


@pytest.mark.parametrize("form", ["%F %I:%M:%S", "%I:%M:%S"])
def test_a_twelve_hour_clock_without_pm_does_not_split_a_log(form):
    with pytest.raises(pata.PataError, match="lacked a PM"):
        logs_of(log(stamps("2024-03-05 12:55", range(0, 600, 10), form)))


def test_spellings_of_one_unit_agree():
    first = saved("k,y\nmin,\u00b5m\n1,10\n2,12\n", "a.csv")
    with pytest.warns(pata.DataWarning, match="units"):
        assert results([first, saved("k,y\nmins,um\n3,15\n4,16\n", "b.csv")]) == [10, 12, 15, 16]


@pytest.mark.parametrize(
    "tail",
    [
        "# P4,4,99\n",
        "#P4,4,99\n",
        "\n\n,2,12.33\n,1,2.52\n",
        ",2.0,12.3\n",
        "\n,3,15\n",
        "\n,1,10\n,3,15\n",
        ",6,37\n",
        "Průměr (n=3),2,12.33\nMedián,2,12\n",
        "#4,4,99\n",
        "# P4,4,9\n# P5,5,9\n# P6,6,9\n",
    ],
)
def test_voided_rows_and_unnamed_statistics_are_no_runs(tail):
    with pytest.warns(pata.DataWarning, match="left out"):
        assert results(saved(RUNS + tail)) == [10, 12, 15]


def test_the_best_run_may_be_repeated_after_an_empty_line():
    table = pata.Table(saved("k,y\n1,10.0\n2,12.0\n3,15.0\n\n3,14.94\n"), **ROLES)
    assert table.tasks[2].data.y.ravel().tolist() == [15, 14.94]


@pytest.mark.parametrize("name", ["P4 redo", "confirm", ""])
def test_a_corner_that_ties_with_the_best_result_is_a_run(name):
    text = f"name,k,j,y\nP1,1,1,3\nP2,2,1,5\nP3,1,2,4\n{name},2,2,5\n"
    with nullcontext() if name else pytest.warns(pata.DataWarning, match="maximum of every column"):
        assert results(saved(text), config="k,j") == [3, 5, 4, 5]


def test_a_last_row_without_a_name_is_pointed_out():
    runs = "".join(f"P{n},{n},{n + 10}\n" for n in range(1, 9))
    with pytest.warns(pata.DataWarning, match="row 11: it stands apart"):
        assert results(saved(f"name,k,y\n{runs}\n,3.5,17\n"))[-1] == 17


def test_milliseconds_may_lack_their_leading_zeros():
    counts = range(30, 3000, 250)
    cells = [f"0:00:{ms // 1000:02}.{ms % 1000}" for ms in counts]
    assert_times(log(cells), [ms / 1000 for ms in counts])
    assert_times(log([f"0:00:0{n / 4}" for n in range(12)]), [n / 4 for n in range(12)])


@pytest.mark.parametrize(("title", "unit"), [("header.stamp.nanosec", 10**6), ("Millisecond", 1)])
def test_a_column_of_fractions_gives_rows_their_true_times(title, unit):
    counts = [ms for ms in range(0, 4000, 100) if not 1200 < ms < 1800]
    frame = log([ms // 1000 for ms in counts], **{title: [ms % 1000 * unit for ms in counts]})
    assert_times(frame, [ms / 1000 for ms in counts])


def test_a_time_that_has_lost_its_digits_is_refused():
    with pytest.raises(pata.PataError, match="never advances"):
        logs_of(log(["1.74113E+12"] * 30))


def test_centre_points_are_no_means():
    text = "k,y\n1,1\n1,1\n3,3\n3,3\n\n2,2\n2,2\n4,4\n"
    assert sum(len(task.data.y) for task in pata.Table(saved(text), **ROLES).tasks) == 7


def test_a_last_row_unlike_the_numbered_runs_is_named():
    text = "name,k,y\n" + "".join(f"P{n},{n},{n}\n" for n in range(8)) + "\nWish,9,99\n"
    with pytest.warns(pata.DataWarning, match="'Wish' stands apart"):
        assert results(saved(text))[-1] == 99


def test_a_signal_in_microseconds_is_no_fraction_of_the_time():
    frame = log([n // 10 for n in range(60)], pulse_us=range(1000, 1600, 10))
    assert_times(frame, [n / 10 for n in range(60)])


def test_a_slow_log_has_its_fractions_too():
    counts = range(0, 50_000, 1023)
    seconds = [ms / 1000 for ms in counts]
    assert_times(log([ms // 1000 for ms in counts], ms=[ms % 1000 for ms in counts]), seconds)
    assert_times(log([f"0:00:{ms // 1000:02}.{ms % 1000}" for ms in counts]), seconds)


def test_a_missed_sample_does_not_hide_a_clock():
    with pytest.raises(pata.PataError, match="may be a time of day"):
        logs_of(log(stamps("2024-03-05 10:15:40", [*range(9), *range(10, 40)], "%H%M%S")))


def test_a_stamp_may_lack_its_zeros():
    assert_times(log(["2024/3/14 23:9:58", "2024/3/14 23:10:0", "2024/3/14 23:10:2"]), [0, 2, 4])


def test_a_date_may_have_spaces():
    assert_times(log(["5. 10. 2024 23:00:00", "6. 10. 2024 1:00:00"]), [0, 7200])


@pytest.mark.parametrize("start", ["2024-10-26 14:00", "2024-10-26 15:00", "2024-03-30 14:00"])
@pytest.mark.parametrize("step", [3600, 3601, 7200, 21600])
def test_a_slow_log_is_read_through_summer_time(start, step):
    moments = pandas.date_range(start, periods=30, freq=f"{step}s", tz="Europe/Prague")
    assert_times(log(moments.strftime("%F %T")), range(0, 30 * step, step))


def test_seconds_and_milliseconds_since_1970_do_not_mix_silently():
    times = [1_700_000_000 + 60 * n for n in range(9)]
    with pytest.warns(pata.DataWarning, match="if their units differ"):
        logs_of([log(times), log([1000 * t for t in times], a=2)])


@pytest.mark.parametrize("at", [2, [2], {"t": 2}])
def test_a_goal_in_hours_on_curves_in_seconds_gets_a_warning(at):
    frame = pandas.DataFrame([(k, f"{t}:00:01", k * t) for k in (1, 2) for t in range(4)])
    table = pata.Table(frame.set_axis(["k", "t", "y"], axis=1), inputs="t", **ROLES)
    with pytest.warns(pata.SettingWarning, match="2 seconds"):
        table.study(goal=pata.Maximize("y", at=at))


@pytest.mark.parametrize(("form", "kind"), [("%H%M", int), ("%H.%M", float), ("%H%M%S.00", str)])
def test_a_clock_as_a_number_is_refused_over_midnight_too(form, kind):
    cells = [*map(kind, stamps("2024-03-05 21:10", range(0, 20_000, 300), form))]
    with pytest.raises(pata.PataError, match="may be a time of day"):
        logs_of(log(cells))


def test_lost_rows_do_not_hide_a_missing_pm():
    seconds = [60 * minute for minute in range(30) if not 7 < minute < 12]
    with pytest.raises(pata.PataError, match="lacked a PM"):
        logs_of(log(stamps("2024-03-05 12:50", seconds, "%F %I:%M:%S")))


def test_runs_may_all_be_named_with_a_hash():
    assert results(saved("name,k,y\n#1,1,10\n#2,2,12\n#2b,3,15\n")) == [10, 12, 15]


@pytest.mark.parametrize("are_logs_stamped", [True, False])
def test_a_plan_and_its_logs_do_not_count_in_other_units_silently(are_logs_stamped):
    seconds = range(0, 400, 10)
    forms = [1_700_000_000_000 + 1000 * s for s in seconds], stamps("2023-11-14 22:13:20", seconds)
    table = pata.Table(log(forms[are_logs_stamped]), config="a", time="t", readings="y")
    with pytest.warns(pata.DataWarning, match="counts? as seconds"):
        table.predict(log(forms[not are_logs_stamped]).head(4))


def test_a_frame_may_have_a_line_of_units():
    with pytest.warns(pata.DataWarning, match="units"):
        assert results(pandas.read_csv(saved("k,y\nbar,N\n1,10\n2,12\n"))) == [10, 12]


@pytest.mark.parametrize("row", ["# P4,oak,4,99\n", "Mean,oak,2,12.33\n"])
@pytest.mark.parametrize("read", [str, pandas.read_csv])
def test_a_known_label_does_not_bring_back_a_row_that_is_no_run(row, read):
    first = saved("name,wood,k,y\nP7,oak,7,7\n", "a.csv")
    second = saved("name,wood,k,y\nP1,oak,1,10\nP2,oak,2,12\nP3,oak,3,15\n" + row, "b.csv")
    with pytest.warns(pata.DataWarning, match="left out"):
        assert results([first, read(second)], config=["wood", "k"]) == [7, 10, 12, 15]


def test_times_of_day_join_their_dates_under_any_name():
    frame = log(["04.11.2024", "04.11.2024", "05.11.2024"]).assign(Čas=["8:05", "15:35", "8:05"])
    assert_times(frame[["a", "t", "Čas", "y"]], [0, 27_000, 86_400])


def test_a_frames_footer_does_not_hide_its_row_of_means():
    frame = pandas.read_csv(saved(RUNS + "Průměr,2,12.33\nChecked by JN,,\n"))
    with pytest.warns(pata.DataWarning, match="left out"):
        assert results(frame) == [10, 12, 15]


@pytest.mark.parametrize("time", ["03:00:00", "01:00:00"])
def test_a_change_of_summer_time_between_a_log_and_its_plan_gets_a_warning(time):
    frame = log(stamps("2025-10-25 20:00", range(0, 19_801, 600)))
    table = pata.Table(frame, config="a", time="t", readings="y")
    with pytest.warns(pata.DataWarning, match="at a change of summer time"):
        table.predict(pandas.DataFrame({"a": 1, "t": [f"2025-10-26 {time}"]}), given=frame)


def test_times_of_day_continue_a_log_on_its_own_side_of_summer_time():
    def night(start, a):
        moments = pandas.date_range(start, periods=60, freq="10min", tz="Europe/Warsaw")
        return log(moments.strftime("%F %T"), a=a)

    nights = [night("2025-10-25 22:00", 1), night("2025-11-03 10:00", 2)]
    table = pata.Table(pandas.concat(nights), config="a", time="t", readings="y")
    plans = [pandas.DataFrame({"a": 2, "t": [t]}) for t in ("20:00:00", "2025-11-03 20:00:00")]
    assert [table.predict(plan).y_mean.item() for plan in plans] == pytest.approx([60, 60], abs=0.5)


def test_a_row_of_means_may_lack_its_settings_and_a_run_its_result():
    text = "name,k,y,z\nP1,1,10,1\nP2,2,12,--\nP3,3,15,3\nŚrednia,,12.33,2\n"
    with pytest.warns(pata.DataWarning, match="totals"):
        assert len(pata.Table(saved(text), config="k", outputs=["y", "z"]).tasks) == 3


def test_curves_of_different_days_get_a_warning():
    days = [log(stamps(f"2024-03-0{day} 08:00", range(0, 9000, 1800)), a=day) for day in (1, 2, 3)]
    with pytest.warns(pata.DataWarning, match="measured at different times"):
        pata.Table(pandas.concat(days), config="a", inputs="t", outputs="y")


@pytest.mark.filterwarnings("ignore:the bounds of")
def test_a_sheet_settles_a_suggestion_that_it_has_rounded():
    study = pata.Table(saved(RUNS), **ROLES).study(
        path="s.pata", bounds={"k": (100, 900)}, tactic="rdn"
    )
    first, second = (config["k"] for config in study.ask_batch(2))
    main(["tell", "s.pata", saved(f"k,y\n{first:.0f},3\n{second + 9:.0f},4\n", "b.csv")])
    assert pata.Study.open("s.pata").pending == [{"k": second}]


def test_a_batch_at_a_corner_of_a_mixture_has_no_copies():
    rows = [(a, b, 100 - a - b, 2 * b - a) for a in (10, 30, 50) for b in (30, 40, 50)]
    table = pata.Table(pandas.DataFrame(rows, columns=[*"abcy"]), config=[*"abc"], outputs="y")
    batch = table.suggest(3, goal=pata.Maximize(), constraints=["a + b + c == 100"])[[*"abc"]]
    assert pdist(batch.to_numpy()).min() > 0.4


@pytest.mark.parametrize("role", ["inputs outputs", "time readings"])
def test_times_to_predict_at_that_all_lie_within_one_step_may_be_minutes(role):
    frame = log([f"{quarter // 4}:{quarter % 4 * 15:02}:00" for quarter in range(12)])
    table = pata.Table(frame, config="a", **dict(zip(role.split(), "ty", strict=True)))
    with pytest.warns(pata.DataWarning, match="counts as seconds"):
        table.predict(log([0, 45, 90]))


def test_a_plan_with_shared_stamps_and_one_reading_keeps_its_rows_apart():
    frame = log([row // 5 for row in range(40)])
    table = pata.Table(frame, config="a", time="t", readings="y")
    found = table.predict(frame.assign(y=frame.y.where(frame.index == 0))).y_mean
    assert found.tolist() == pytest.approx(frame.y.tolist(), abs=0.5)


@pytest.mark.parametrize("index", [None, "unnamed", "named", "dropped"])
def test_a_frames_description_is_no_runs(index):
    frame = pandas.DataFrame({"k": [1.0, 2, 3, 5, 8, 9], "y": [10.0, 12, 15, 11, 19, 13]})
    runs = frame if index is None else frame.set_axis([f"M{n}" for n in range(6)])
    both = pandas.concat([runs, frame.describe()]).rename_axis("mix" if index == "named" else None)
    with pytest.warns(pata.DataWarning, match="left out 8 lines"):
        found = results(saved(both.to_csv(index=False)) if index == "dropped" else both)
    assert found == frame.y.tolist()


def test_a_run_on_a_strict_limit_is_not_recommended():
    frame = {"k": [0.4, 0.45, 0.6], "y": [9, 5, 1]}
    study = pata.Table(frame, **ROLES).study(constraints="k > 0.40", goal=pata.Maximize())
    assert study.best().k[0] == 0.45


def test_a_row_without_results_is_not_said_to_count():
    runs = "".join(f"P{n},{n},{n % 3},{n + 10}\n" for n in range(1, 9))
    with pytest.warns(pata.DataWarning, match="missing value"):
        assert len(results(saved(f"name,k,j,y\n{runs}\nLow,1,0,\nHigh,9,2,\n"), config="k,j")) == 8


def test_runs_named_like_percentiles_stay_under_a_spec():
    runs = "".join(f"P{n},{n / 4 + 0.1},{n + 20}\n" for n in range(1, 13))
    text = f"name,k,y\nNominal,2,25\nLow,1,20\nHigh,3,30\nTarget,2.5,28\n{runs}"
    with pytest.warns(pata.DataWarning):
        assert results(saved(text))[-12:] == [*range(21, 33)]


@pytest.mark.parametrize(
    ("name", "result", "is_doubtful"),
    [
        ("Customer target", 13, True),
        ("Top 3 average", 17, True),
        ("What we need", 21, True),
        ("Supplier mix", 13, True),
        ("EN 206 limit", 13, True),
        ("C30/37", 13, True),
        ("Retest of 3", 13, False),
        ("P95", 17, True),
        ("IEC 60317", 21, True),
        ("Control", 9, False),
        ("Reference", 14.5, False),
        ("Centre point", 14.5, False),
    ],
)
def test_a_last_row_that_breaks_the_numbering(name, result, is_doubtful):
    runs = "".join(f"EL-{n},{n},{n + 10}\n" for n in range(1, 9))
    with pytest.warns(pata.DataWarning, match="stands apart") if is_doubtful else nullcontext():
        assert results(saved(f"name,k,y\n{runs}{name},4.5,{result}\n"))[-1] == result


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=4, max_size=12))
def test_rows_of_small_whole_numbers_are_never_statistics(rows):
    tasks = pata.Table(pandas.DataFrame(rows, columns=["k", "y"]), **ROLES).tasks
    assert sum(task.data.y.size for task in tasks) == len(rows)


def test_a_last_row_with_another_name_and_its_own_settings_is_pointed_out():
    rows = [(f"P{n}", n % 4, n // 4, 10 + n) for n in range(16)]
    frame = pandas.DataFrame([*rows, ("Supplier TDS", 1.5, 2, 20)], columns=[*"nabc"])
    with pytest.warns(pata.DataWarning, match="'Supplier TDS' stands apart"):
        pata.Table(frame, config="a,b", outputs="c")
    pata.Table(frame.replace("Supplier TDS", "Centre"), config="a,b", outputs="c")


@pytest.mark.parametrize(("name", "place"), [("Resolution", 0), ("Offset", 0), ("3 sigma", 8)])
def test_a_line_of_another_kind_at_either_end_is_pointed_out(name, place):
    rows = [(f"P-0{n}", 10 * n, 0.1 * n) for n in range(1, 9)]
    rows.insert(place, (name, 0.1, 0.001))
    with pytest.warns(pata.DataWarning, match="stands apart"):
        pata.Table(pandas.DataFrame(rows, columns=[*"npw"]), config="p", outputs="w")


def test_a_last_row_of_limits_is_pointed_out():
    runs = "".join(f"R{n},{n},{n + 10}\n" for n in range(1, 9))
    with pytest.warns(pata.DataWarning, match="'Acceptance criteria' stands apart"):
        results(saved(f"name,k,y\n{runs}\nAcceptance criteria,4.5,>15\n"))


@pytest.mark.parametrize("names", ["ABCDEF", "ABCD", ["oak", "ash", "elm", "yew"]])
def test_a_requirement_under_few_or_lettered_runs_is_pointed_out(names):
    runs = "".join(f"{name},{n},{n**2 + 10}\n" for n, name in enumerate(names))
    with pytest.warns(pata.DataWarning, match="'Requirement' stands apart"):
        results(saved(f"name,k,y\n{runs}Requirement,2.5,31\n"))


def test_a_second_table_beside_the_first_is_refused():
    with pytest.raises(pata.PataError, match="row 3 begins a second table beside"):
        pata.Table(saved("k,y,,,\n1,5,,,\n2,6,,k,y\n3,7,,4,9\n"), config="k", outputs="y")


def test_a_row_of_calibration_is_pointed_out():
    rows = "".join(f"{k},{k % 5 + 1},{k}\n" for k in range(1, 13))
    with pytest.warns(pata.DataWarning, match="stands apart"):
        pata.Table(saved(f"n,k,y\n{rows}Cal. check,0,10.02\n"), config="k", outputs="y")
