"""Dates and times that look like plain numbers, or like other times."""

from datetime import time

import numpy as np
import pandas
import pytest

import pata
from timed_logs import CURVE, assert_times, log, logs_of, stamps


def test_digits_are_times_only_where_the_name_allows():
    counts = [20000101, 20000102, 20000103]
    assert_times(log(counts).rename(columns={"t": "micros"}), counts, time="micros")
    frame = log([95930, 100000, 100030]).rename(columns={"t": "hhmmss"})
    assert_times(frame, [35970, 36000, 36030], time="hhmmss")


def test_minutes_that_a_spreadsheet_took_for_hours_are_pointed_out():
    frame = log([time(0, 0), time(0, 45), time(1, 30)]).rename(columns={"t": "t (mm:ss)"})
    with pytest.warns(pata.DataWarning, match="headed as minutes"):
        logs_of(frame, time="t (mm:ss)")


def test_times_of_day_without_colons_are_no_numbers():
    with pytest.raises(pata.PataError, match="may be a time of day"):
        logs_of(log(["0930", "1000", "1030"]))
    assert_times(log(["0000", "0080", "0160"]), [0, 80, 160])


@pytest.mark.parametrize("days", [[45364, 45365], ["2024-03-13", "2024-03-14"]])
@pytest.mark.parametrize("column", ["Date", "Time"])
def test_fractions_of_a_day_beside_dates_are_refused(days, column):
    frame = log([0.97, 0.98, 0.99, 0.0, 0.01, 0.02], Date=np.repeat(days, 3))
    with pytest.raises(pata.PataError, match="time of day"):
        logs_of(frame.rename(columns={"t": "Time"})[["a", "Date", "Time", "y"]], time=column)


@pytest.mark.parametrize(
    ("title", "cells"), [("t (hhmm)", [950, 955, 1000]), ("t (hh.mm)", [9.5, 9.55, 10])]
)
def test_a_name_may_say_that_times_lack_their_colons(title, cells):
    assert_times(log(cells).rename(columns={"t": title}), [35400, 35700, 36000], time=title)


@pytest.mark.parametrize("form", ["%y%m%d%H%M", "%y%m%d%H%M%S", "%m%d%y%H%M%S", "%d%m%Y%H%M%S"])
def test_stamps_of_bare_digits_are_not_taken_for_numbers(form):
    stamps = pandas.date_range("2024-03-01 23:00", periods=30, freq="5min")
    log = {"t": stamps.strftime(form).astype(int), "y": np.arange(30)}
    with pytest.raises(ValueError, match="may be a date and a time"):
        pata.Table(log, time="t", readings="y")
    assert pata.Table(log | {"t": 1709334000 + 300 * np.arange(30)}, time="t", readings="y").tasks


def swapped_by_a_spreadsheet(first, days):
    moments = pandas.date_range(first, periods=24 * days, freq="h")
    return [
        own.strftime("%Y-%d-%m %H:%M" if own.day <= 12 else "%d/%m/%Y %H:%M") for own in moments
    ]


def test_dates_that_a_spreadsheet_has_swapped_are_noticed():
    with pytest.raises(pata.PataError, match=r"row 0, .* day and month swapped"):
        logs_of(log(swapped_by_a_spreadsheet("2024-06-10", 5)))
    with pytest.warns(pata.DataWarning, match="day and month swapped"):
        logs_of(log(swapped_by_a_spreadsheet("2024-06-03", 3)))
    typed = [*stamps("2024-06-12 22:00", [0, 3600]), "13/06/2024 00:00"]
    assert_times(log(typed), [0, 3600, 7200])


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%y", "%y%m%d", "%d.%m"])
def test_packed_dates_do_not_pass_for_numbers(form):
    frame = log(stamps("2024-05-29", np.arange(6) * 86400, form)).rename(columns={"t": "Date"})
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(frame, config="a", inputs="Date", outputs="y")


@pytest.mark.parametrize("times", [[1, 2, 3], [2023.5, 2024, 2024.5], [45364, 45365, 45366.5]])
def test_other_numbers_under_the_name_date_stay(times):
    assert_times(log(times).rename(columns={"t": "Date"}), times, time="Date")


def test_a_count_of_days_shows_that_one_is_missing():
    clock = ["22:00:00", "22:30:00", "23:00:00", "23:30:00", "00:00:00", "00:30:00"]
    assert_times(log(clock, DOY=[7] * 4 + [8] * 2), 79200 + 1800 * np.arange(6))
    with pytest.raises(pata.PataError, match="row 4, column 'DOY': days are missing"):
        logs_of(log(clock, DOY=[7] * 4 + [9] * 2))


def test_a_count_of_days_shows_lost_ones_under_any_name():
    hours = np.r_[:30, 78:120]
    frame = log([f"{hour % 24}:00:00" for hour in hours])
    frame.insert(1, "DAP", 20 + hours // 24)
    with pytest.raises(pata.PataError, match="days are missing here"):
        logs_of(frame)


def test_months_that_look_like_decimals_are_refused():
    frame = log(["01.2024", "07.2024", "01.2025"]).rename(columns={"t": "Date"})
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(frame, **CURVE | {"inputs": "Date"})


def test_days_that_look_like_hours_are_refused():
    frame = log([f"{hours // 24}:{hours % 24:02}:00" for hours in range(0, 100, 6)])
    with pytest.raises(pata.PataError, match="may be days, hours and minutes"):
        logs_of(frame)
    named = frame.rename(columns={"t": "t (h:mm:ss)"})
    assert pata.Table(named, **CURVE | {"inputs": "t (h:mm:ss)"}).tasks[0].data.x[1] == 360


@pytest.mark.parametrize("step", [90, 150])
def test_minutes_and_seconds_with_a_point_show_at_any_step(step):
    frame = log([f"{s // 60}.{s % 60:02}" for s in range(0, 10 * step, step)])
    with pytest.raises(pata.PataError, match="a point for a colon"):
        logs_of(frame)


@pytest.mark.parametrize("form", ["%m.%Y", "%Y%m"])
def test_months_are_no_numbers_under_any_name(form):
    months = pandas.date_range("2023-10", periods=6, freq="MS").strftime(form)
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(log(months), **CURVE)


@pytest.mark.parametrize("form", ["%Y%m%d%H%M%S%f", "%H%M%S%f"])
def test_packed_clocks_with_milliseconds_are_refused(form):
    moments = pandas.date_range("2025-03-04 14:30:40", periods=90, freq="500ms")
    with pytest.raises(pata.PataError, match="may be a date and a time"):
        logs_of(log(moments.strftime(form).str[:-3]))


@pytest.mark.parametrize(("parts", "step"), [(100, 50), (50, 1), (25, 1)])
def test_parts_of_a_second_that_look_like_seconds_are_refused(parts, step):
    with pytest.raises(pata.PataError, match="hundredths or frames"):
        logs_of(log([f"00:{k // parts:02}:{k % parts:02}" for k in range(0, 110 * step, step)]))


def test_a_later_file_is_checked_like_the_first():
    hours = [t / 4 for t in range(9)], [f"{t // 4}.{t % 4 * 15:02}" for t in range(9)]
    frames = [pandas.DataFrame({"a": k, "t (h)": t, "y": range(9)}) for k, t in enumerate(hours)]
    with pytest.raises(pata.PataError, match="a point for a colon"):
        pata.Table(frames, config="a", inputs="t (h)", outputs="y")


def test_a_packed_clock_shows_however_late_its_minute_turns():
    moments = pandas.date_range("2026-03-04 14:30:05", periods=900, freq="100ms")
    with pytest.raises(pata.PataError, match="may be a date and a time"):
        logs_of(log(moments.strftime("%H%M%S%f").str[:-3]))


@pytest.mark.parametrize(("title", "role"), [("t (hrs)", "inputs"), ("t (mmss)", "config")])
def test_padded_clocks_are_no_numbers_of_their_unit(title, role):
    frame = pandas.DataFrame({"a": 1, title: ["0830", "0845", "0900", "1030"], "y": range(4)})
    with pytest.raises(pata.PataError, match=r"time of day|pass for a plain number"):
        pata.Table(frame, **{"config": "a", role: title}, outputs="y")


@pytest.mark.parametrize("step", [1, 7])
def test_a_count_of_days_beside_a_steady_time_of_day_is_not_ignored(step):
    frame = log([f"08:00:{4 * k:02}" for k in range(6)], Days=step * np.arange(6))
    with pytest.raises(pata.PataError, match="the day changes"):
        logs_of(frame)


def test_a_point_for_a_colon_shows_among_amounts():
    columns = {"k": [f"{t // 4}.{t % 4 * 15:02} h" for t in range(3, 11)], "y": range(8)}
    with pytest.raises(pata.PataError, match="a point for a colon"):
        pata.Table(columns, config="k", outputs="y")


def test_hours_beside_a_count_of_days_are_pointed_out():
    columns = {"a": [1] * 8, "Days": [0] * 4 + [1] * 4, "Hours": [0, 6, 12, 18] * 2, "y": range(8)}
    with pytest.warns(pata.DataWarning, match="differ in 'Days'"):
        pata.Table(columns, config="a", inputs="Hours", outputs="y")


@pytest.mark.parametrize(
    ("title", "cells"),
    [("Time", [240227, 240228, 240229, 240301, 240304]), ("t (dd.hh)", [0, 0.12, 1, 1.12, 2])],
)
def test_packed_days_are_no_numbers(title, cells):
    with pytest.raises(pata.PataError, match=r"may be a date|pass for a plain number"):
        pata.Table(
            {"a": [1] * 5, title: cells, "y": range(5)}, config="a", inputs=title, outputs="y"
        )


def test_a_channels_own_times_are_pointed_out():
    columns = {"Time 1": range(9), "u": [0, 1, 1] * 3, "Time 2": range(0, 18, 2), "y": range(9)}
    with pytest.warns(pata.DataWarning, match="'Time 2' differs"):
        pata.Table(columns, time="Time 1", controls="u", readings="y")
    pata.Table(columns | {"Time 2": range(9)}, time="Time 1", controls="u", readings="y")
