"""A date and a time in two columns, from a clock or from a stopwatch."""

from datetime import time

import numpy as np
import pandas
import pytest

import pata
from timed_logs import assert_times, dated, hours_of, log, logs_of, stamps


@pytest.mark.parametrize("name", ["date", "time"])
@pytest.mark.parametrize(("step", "rows"), [(86700, 5), (3600, 48), (60, 3000)])
def test_a_date_and_a_time_in_two_columns_are_one_stamp(tmp_path, name, step, rows):
    seconds = np.arange(rows) * step
    lines = stamps("2024-03-01 09:00", seconds, "1,%d.%m.%Y,%T")
    path = tmp_path / "log.csv"
    path.write_text("a,Date,Time,y\n" + "".join(f"{own},{y}\n" for y, own in enumerate(lines)))
    assert_times(path, seconds + 9 * 3600 * (name == "time"), time=name)


def test_a_stopwatch_beside_dates_keeps_its_own_count():
    dates = ["2024-03-01", "2024-03-01", "2024-03-02", "2024-03-02"]
    frame = log(["0:00:00", "0:10:00", "0:20:00", "0:30:00"], date=dates)
    assert_times(frame[["a", "date", "t", "y"]], [0, 600, 1200, 1800])


@pytest.mark.parametrize("name", ["date", "time"])
@pytest.mark.parametrize("form", ["%F", "%Y%m%d", None])
def test_two_columns_are_read_on_through_summer_time(name, form):
    moments = pandas.date_range("2024-10-26 20:00", periods=20, freq="30min", tz="Europe/Berlin")
    dates = moments.strftime(form) if form else moments.tz_localize(None).normalize()
    frame = pandas.DataFrame({"a": 1, "date": dates, "time": moments.time, "y": range(20)})
    assert_times(frame, np.arange(20) * 1800 + 72000 * (name == "time"), time=name)


@pytest.mark.parametrize(
    ("days", "hours", "runs"),
    [
        ([1, 1, 1, 2, 2, 2], [0, 3, 6] * 2, [[0, 3, 6]] * 2),
        ([1, 1, 1, 2, 2], [0, 2, 4, 6, 8], [[0, 2, 4, 6, 8]]),
        ([1] * 5, [21, 22, 23, 0, 1], [[21, 22, 23, 24, 25]]),
        ([1, 0, 0, 2, 0], [21, 22, 23, 0, 1], [[21, 22, 23, 24, 25]]),
    ],
    ids=["two runs", "a stopwatch at midnight", "the start's date", "dates written once"],
)
def test_dates_count_only_where_the_times_go_with_them(days, hours, runs):
    dates = [f"2024-03-0{day}" if day else "" for day in days]
    frame = log(pandas.to_timedelta(hours, unit="h"), date=dates)[["a", "date", "t", "y"]]
    assert [(run.times / 3600).tolist() for run in logs_of(frame)] == runs


def test_an_uneven_step_from_zero_into_another_date_is_ambiguous():
    dates, times = [f"2024-03-0{day}" for day in (1, 1, 1, 2, 2)], [*map(time, (0, 1, 2, 5, 6))]
    frame = pandas.DataFrame({"a": 1, "date": dates, "time": times, "y": range(5)})
    with pytest.raises(pata.PataError, match=r"row 3.*stopwatch"):
        logs_of(frame, time="time")
    with pytest.raises(pata.PataError, match=r"row 3.*stopwatch"):
        logs_of(frame, time="date")
    clock = frame.rename(columns={"time": "clock"})
    for name in ("date", "clock"):
        assert_times(clock, np.array([0, 1, 2, 29, 30]) * 3600, time=name)
    named = frame.rename(columns={"time": "elapsed"})
    assert_times(named, np.array([0, 1, 2, 5, 6]) * 3600, time="elapsed")


@pytest.mark.parametrize("name", ["date", "time"])
def test_a_row_missing_before_one_midnight_makes_no_stopwatch(name):
    seconds = np.delete(np.arange(72), 47) * 3600
    dates, times = (stamps("2024-03-04", seconds, form) for form in ("%F", "%T"))
    frame = pandas.DataFrame({"a": 1, "date": dates, "time": times, "y": range(71)})
    assert_times(frame, seconds, time=name)


def test_the_next_systems_start_is_no_midnight():
    hours = [0, 2, 4, 8, 14, 23]
    frame = pandas.concat(
        log(
            [*map(time, hours)],
            a=day,
            date=stamps(f"2024-03-0{day} 14:00", np.multiply(hours, 3600), "%F"),
        )
        for day in (1, 4)
    )
    with pytest.raises(pata.PataError, match="stopwatch"):
        logs_of(frame[["a", "date", "t", "y"]])


@pytest.mark.parametrize(
    "hours",
    [
        [0, 6, 12, 24, 30, 36],
        [0, 8, 12, 16, 24, 32, 36, 40],
        [*range(3, 9), *range(33, 39)],
    ],
    ids=["three times a day", "four times", "off for a day"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_schedule_is_never_taken_for_a_stopwatch_unasked(hours, order):
    frame = dated(4, hours).rename(columns={"t": "time"})[::order]
    with pytest.raises(pata.PataError, match=r"stopwatch.*elapsed.*clock"):
        logs_of(frame, time="time")
    assert hours_of(frame, time="date") == [[hour - hours[0] for hour in hours]]
    assert hours_of([dated(3, [14, 15]), dated(4, hours)[::order]])[1] == [24 + h for h in hours]


def test_stopwatches_keep_their_count_in_one_file_or_in_several():
    files = [dated(day, [0, 1, 2], a=day) for day in (4, 6, 9)]
    for source in (files, pandas.concat(files), pandas.concat(files).sort_values("t")):
        assert hours_of(source) == [[0, 1, 2]] * 3


def test_a_file_for_each_day_is_a_clocks_if_it_fills_the_day():
    assert hours_of([dated(4, range(24)), dated(5, range(3), first=0.1)]) == [
        [*range(24)],
        [24, 25, 26],
    ]
    with pytest.raises(pata.PataError, match="stopwatch"):
        logs_of([dated(4, range(9)), dated(5, range(9, 14))])


@pytest.mark.parametrize("name", ["date", "time"])
def test_a_time_of_day_that_pandas_put_into_1900_takes_its_date(name):
    frame = dated(4, [9, 10, 11, 57, 58]).rename(columns={"t": "time"})
    frame["time"] = pandas.to_datetime(frame.time, format="%H:%M:%S")
    [hours] = hours_of(frame, time=name)
    assert np.diff(hours).tolist() == [1, 1, 46, 1]


@pytest.mark.parametrize("hours", [[*range(23), *range(24, 48)], [*range(8), *range(24, 48)]])
def test_times_that_run_until_midnight_are_a_clocks(hours):
    assert hours_of(dated(4, hours)) == [hours]


@pytest.mark.parametrize("name", ["date", "time"])
@pytest.mark.parametrize("between", [[], ["weekday"]])
def test_a_log_kept_by_hand_keeps_its_dates(name, between):
    hours = [8, 16, 32.25, 40, 56.25, 80.5, 104, 112.25]
    frame = dated(7, hours).rename(columns={"t": "time"}).assign(weekday="Thu")
    [found] = hours_of(frame[["a", "date", *between, "time", "y"]], time=name)
    assert np.diff(found).tolist() == np.diff(hours).tolist()


def test_a_stopwatch_that_is_first_read_after_an_hour_is_no_clock_unasked():
    frame = dated(4, [1, 2, 3, 25, 26, 27])
    with pytest.raises(pata.PataError, match="stopwatch"):
        logs_of(frame)
    named = frame.rename(columns={"t": "time since mixing"})
    assert hours_of(named, time="time since mixing") == [[1, 2, 3]] * 2


def test_a_sheet_without_dates_changes_no_later_one():
    later = dated(6, [9, 33.5, 58], a=3, first=0.2)
    files = [dated(4, [9, 10, 11]), dated(5, [9, 10], a=2, first=0.1).drop(columns="date"), later]
    assert hours_of(files)[2] == [57, 81.5, 106]


def test_dates_and_times_that_cannot_be_read_are_not_passed_over():
    frame = dated(4, [9, 16.5, 33, 40]).rename(columns={"t": "time"})
    days = pandas.to_datetime(frame.date).dt
    with pytest.raises(pata.PataError, match="04-Mar"):
        logs_of(frame.assign(date=days.strftime("%d-%b")), time="time")
    french = frame.assign(time=frame.time.str[:5].str.replace(":", "h"))
    assert hours_of(french, time="time") == [[9, 16.5, 33, 40]]
    with pytest.raises(pata.PataError, match="PM"):
        logs_of(frame.assign(time=["9:00:00", "4:30:00", "9:00:00", "4:00:00"]), time="time")
    for form in ("%A, %B %d, %Y", "%a %d.%m.%Y"):
        assert hours_of(frame.assign(date=days.strftime(form)), time="time") == [[9, 16.5, 33, 40]]


@pytest.mark.parametrize("name", ["Sample Date", "Sample Time"])
def test_a_date_and_a_time_find_each_other_by_their_names(name):
    frame = dated(7, [9, 33.5, 56.75]).rename(columns={"date": "Sample Date", "t": "Sample Time"})
    frame.insert(2, "analyst", "KL")
    assert np.diff(hours_of(frame, time=name)).tolist() == [[24.5, 23.25]]
