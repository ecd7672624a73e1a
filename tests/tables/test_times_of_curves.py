"""Stamps and times of day as the inputs of curves."""

import numpy as np
import pandas
import pytest

import pata
from timed_logs import CURVE, log, stamps


def test_a_curve_takes_durations_and_stamps_as_inputs():
    for texts in (["0:00:00", "1:00:22", "26:00:00"], stamps("2024-03-01", [0, 3622, 93600])):
        [task] = pata.Table(log(texts), **CURVE).tasks
        assert task.data.x[:, 0].tolist() == [0, 3622, 93600]
        with pytest.raises(pata.PataError, match="cannot be compared"):
            pata.Table([log(texts), log([0, 1, 26], a=2)], **CURVE)
    with pytest.raises(pata.PataError, match=r"row 2.*ambiguous"):
        pata.Table(log(["23:40:00", "23:50:00", "00:00:00"]), **CURVE)


def test_a_curve_over_times_of_day_is_not_folded_into_one_day():
    with pytest.raises(pata.PataError, match="pass zero"):
        pata.Table(log(stamps("2024-03-01 06:00", np.arange(10) * 6 * 3600, "%T")), **CURVE)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%H:%M:%S"])
@pytest.mark.parametrize("parts", [1, 2, 6])
def test_curves_of_different_hours_get_one_warning_however_they_are_filed(form, parts):
    runs = [log(stamps(f"2024-03-01 1{a}:00", range(5), form), a=a) for a in range(6)]
    with pytest.warns(pata.DataWarning, match="at different times") as caught:
        pata.Table([pandas.concat(runs[part::parts]) for part in range(parts)], **CURVE)
    assert len(caught) == 1


def test_curves_that_overlap_but_begin_far_apart_get_a_warning():
    days = [np.arange(0, 361, 60) + start for start in (0, 0, 0, 240, 240)]
    curves = [log(stamps("2024-01-15", 86400 * own), a=a) for a, own in enumerate(days)]
    with pytest.warns(pata.DataWarning, match="begin at different times"):
        pata.Table(pandas.concat(curves), **CURVE)


@pytest.mark.parametrize("starts", [range(0, 12, 2), [0] * 7 + [7]])
def test_curves_that_each_keep_their_own_schedule_get_a_warning(starts):
    days = [np.array([1, 3, 7, 28]) + start for start in starts]
    curves = [log(stamps("2024-01-15", 86400 * own), a=a) for a, own in enumerate(days)]
    with pytest.warns(pata.DataWarning, match="begin at different times"):
        pata.Table(pandas.concat(curves), **CURVE)


def test_a_grid_between_months_is_written_with_its_days():
    months = ["2023-10", "2023-11", "2023-12", "2024-01"]
    table = pata.Table(pandas.concat(log(months, a=a) for a in (1, 2, 3)), **CURVE)
    assert table.predict({"a": 2}).t.is_unique


def test_dates_that_change_within_a_curve_over_times_of_day_are_pointed_out():
    dates = {"Date": ["2026-03-13", "2026-03-14", "2026-03-15"]}
    with pytest.warns(pata.DataWarning, match="'Date' changes within this curve"):
        pata.Table(log(["09:00:00"] * 3).assign(**dates), **CURVE)
    pata.Table(log(["0:00:00", "11:00:00", "23:00:00"]).assign(**dates), **CURVE)


@pytest.mark.parametrize("late", [15, 240])
def test_a_few_curves_that_start_later_by_the_clock_get_a_warning(late):
    minutes = [(k, 600 + t + late * (k > 7), t) for k in range(10) for t in range(0, 31, 5)]
    rows = [(k, f"{at // 60}:{at % 60:02}:00", k * t) for k, at, t in minutes]
    with pytest.warns(pata.DataWarning, match="start at different times of day"):
        pata.Table(pandas.DataFrame(rows, columns=[*"aty"]), **CURVE)


def test_minutes_that_went_through_a_spreadsheet_stay_ambiguous():
    times = [f"{t}:00" + ":00" * (t >= 24) for t in range(0, 31, 2)]
    with pytest.warns(pata.DataWarning, match="is ambiguous"):
        pata.Table({"a": [1] * 16, "t": times, "y": range(16)}, **CURVE)


def test_two_curves_of_different_hours_get_a_warning():
    frames = [log(stamps("2026-03-02", 3600 * k + 60 * np.arange(9), "%F %T"), a=k) for k in (1, 2)]
    with pytest.warns(pata.DataWarning, match="measured at different times"):
        pata.Table(frames, **CURVE)


def test_a_goal_reads_a_time_as_its_column_does():
    rows = [(k, f"{t}:00", k * t) for k in (1, 2, 3) for t in range(0, 20, 2)]
    frame = pandas.DataFrame(rows, columns=["k", "t (mm:ss)", "y"])
    table = pata.Table(frame, config="k", inputs="t (mm:ss)", outputs="y")
    best = table.study(goal=pata.Maximize(at="10:00")).best()
    assert best.y_mean.item() == pytest.approx(30, abs=0.1)


def test_a_later_file_changes_no_earlier_ones_unit(tmp_path):
    for k, (line, doses) in enumerate([("", ["50 uM", "900 uM"]), ("", [400]), ("mM,,\n", [0.3])]):
        rows = "".join(f"{a},0:{t:02}:00,{t + k}\n" for a in doses for t in range(5))
        (tmp_path / f"{k}.csv").write_text(f"a,t,y\n{line}{rows}")
    with pytest.warns(pata.DataWarning), pytest.raises(pata.PataError, match="is in mM, but"):
        pata.Table(sorted(tmp_path.iterdir()), **CURVE)


def test_rates_under_the_curves_are_pointed_out():
    rows = [(k, t, k * t / 99) for k in (1, 2, 3) for t in range(6)] + [(2, 5, 20), (3, 5, 30)]
    with pytest.warns(pata.DataWarning, match="repeat an input with a value far"):
        pata.Table(pandas.DataFrame(rows, columns=[*"aty"]), **CURVE)


@pytest.mark.parametrize("first", [0, 6])
def test_whole_hours_that_show_as_zero_are_refused(first):
    times = [f"{t // 60 % 60:02}:{t % 60:02}.0" for t in (first, 30, 120, 480, 1800, 3600, 7200)]
    with pytest.raises(pata.PataError, match="seems to pass zero"):
        pata.Table(log(times), **CURVE)


def test_dates_that_keep_their_pace_only_in_another_order_are_pointed_out():
    first = log([f"{day:02}/03/2026" for day in range(1, 32, 3)])
    with pytest.warns(pata.DataWarning, match="keep their pace only if month-first"):
        pata.Table([first, log([f"04/{day:02}/2026" for day in (3, 5, 8, 11)], a=2)], **CURVE)
