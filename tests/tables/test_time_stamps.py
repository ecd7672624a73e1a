"""Stamps and durations, as loggers and people write them."""

from datetime import UTC, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas
import pytest

import pata
from timed_logs import CURVE, STEPS, assert_times, hours_of, log, logs_of, stamps


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M", "%Y.%m.%d %H:%M:%S", "%d.%m.%Y %H:%M:%S,%f"),
        *("%d.%m.%y, %H:%M", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %H:%M"),
        *("%d-%m-%Y %H:%M:%S:000", "%d %b %Y %H:%M", "%d-%b-%y %H:%M", "%B %d, %Y %I:%M %p"),
        *("%Y%m%dT%H%M%SZ", "%Y%m%d_%H%M%S", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%dT%H:%M:%S+0530"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%dT%H:%M-03", "%c", "%Y%m%d%H%M%S"),
        *("%d/%b/%Y:%H:%M:%S +0200", "%d%b%Y:%H:%M:%S", "%Y年%m月%d日 %H:%M", "%Y. %m. %d. %H:%M"),
        "%d/%m/%Y %Hh%M",
    ],
)
def test_stamps_are_read_in_any_usual_form(form):
    seconds = np.arange(20) * 5.5 * 3600
    assert_times(log(stamps("2024-02-27", seconds, form)), seconds)


@pytest.mark.parametrize("form", ["%Y/%m/%d", "%d.%m.%Y", "%Y%m%d"])
def test_dates_alone_are_days(form):
    assert_times(log(stamps("2024-03-01", [0, 86400, 172800], form)), [0, 86400, 172800])


def test_offsets_from_utc_count():
    moments = [datetime(2024, 3, 1, 9, minute, tzinfo=UTC) for minute in range(4)]
    zones = [timezone(timedelta(hours=hours)) for hours in (1, -3.5, 0, 5.75)]
    texts = [own.astimezone(zone).isoformat() for own, zone in zip(moments, zones, strict=True)]
    assert_times(log(texts), [0, 60, 120, 180])
    assert_times(log(["2024-10-27 02:59 CEST", "2024-10-27 02:00 CET"]), [0, 60])


def test_the_order_of_day_and_month_is_never_guessed():
    dates = ["01/03/2024", "02/03/2024", "03/03/2024"]
    with pytest.raises(pata.PataError, match=r"row 1.*--dates day-first or --dates month-first"):
        logs_of(log(dates))
    assert_times(log(dates), np.array([0, 1, 2]) * 86400, dates="day-first")
    assert_times(log(dates), np.array([0, 31, 60]) * 86400, dates="month-first")
    assert_times(log([*dates, "13/03/2024"]), np.array([0, 1, 2, 12]) * 86400)
    title = "t (mm/dd/yyyy)"
    assert_times(log(dates).rename(columns={"t": title}), np.array([0, 31, 60]) * 86400, time=title)
    with pytest.raises(pata.PataError, match="not all month-first"):
        logs_of(log([*dates, "13/03/2024"]), dates="month-first")


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%y/%m/%d %H:%M"])
@pytest.mark.parametrize("start", ["2024-03-01 10:00", "2024-03-01 23:57"])
def test_an_unbroken_log_needs_no_order(form, start):
    assert_times(log(stamps(start, np.arange(6) * 60, form)), np.arange(6) * 60)


def test_a_later_file_may_settle_the_order_of_the_first():
    first, second, third = (
        log([f"{day:02}/03/2024 10:0{minute}" for minute in range(3)], a=day) for day in (1, 13, 2)
    )
    assert [run.times[0] / 86400 for run in logs_of([first, second, third])] == [0, 12, 1]
    with pytest.raises(pata.PataError, match=r"ambiguous.*--dates"):
        logs_of([first, third])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["2024-03-01 10:00", "2024-02-30 10:00"], "row 1.*neither a number nor a time"),
        (["2024-03-01 10:00", "now"], "row 1.*neither a number nor a time"),
        (["2024-03-01 10:00", "20240301"], "row 1.*neither a number nor a time"),
        (["13/03/2024", "03/14/2024"], "neither a number nor a time"),
        (["0:00:01", "0:75:00"], "row 1.*neither a number nor a time"),
        (["0:00:01", "7"], "row 1.*neither a number nor a time"),
        (["2024-03-01 10:00", None], "row 1.*missing"),
        (["2024-03-01 10:00Z", "2024-03-01 10:01"], "row 1.*offset from UTC"),
    ],
)
def test_a_bad_stamp_is_named(texts, message):
    with pytest.raises(pata.PataError, match=message):
        logs_of(log(texts))


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["-0:00:05", "0:00:00", "0:00:01,5", "100:00:00"], [-5, 0, 1.5, 360000]),
        (pandas.to_timedelta([-5, -0.5, 90000], unit="s"), [-5, -0.5, 90000]),
        ([timedelta(seconds=-5), time(23), timedelta(hours=26)], [-5, 82800, 93600]),
        (["30 s", "5 min", "1 h 30 min", "2d", "2 days 1 hour"], [30, 300, 5400, 172800, 176400]),
        (["11:59:59 AM", "12:00:00 PM", "1:00 PM"], [43199, 43200, 46800]),
        (["00:59.5", "01:00.0", "75:00.5"], [59.5, 60, 4500.5]),
        (["59:58", "59:59", "1:00:00"], [3598, 3599, 3600]),
        (["59:58", "59:59", "00:00", "00:01"], [3598, 3599, 3600, 3601]),
        (["23:58", "23:59", "00:00"], [86280, 86340, 86400]),
        ([f"{hour % 24}:00:00" for hour in range(25)], np.arange(25) * 3600),
        (["23:59:59", "00:00:00"], [86399, 86400]),
        (["23:59:58", "23:59:59", "00:00:00", "00:00:01"], [86398, 86399, 86400, 86401]),
        ([f"{hour % 24}:00:00" for hour in range(8, 80, 2)], np.arange(8, 80, 2) * 3600),
    ],
)
def test_durations_and_clocks_are_seconds(texts, seconds):
    assert_times(log(texts), seconds)
    assert_times(log(texts)[::-1], seconds)


def test_minutes_are_not_taken_for_hours_unannounced():
    frame = log(["00:00", "00:30", "01:00"])
    with pytest.warns(pata.DataWarning, match=r"ambiguous.*mm:ss"):
        assert_times(frame, [0, 1800, 3600])
    for title, unit in (("t (mm:ss)", 1), ("t [hh:mm]", 60)):
        assert_times(frame.rename(columns={"t": title}), [0, 30 * unit, 60 * unit], time=title)


def test_a_stopwatch_that_starts_again_begins_a_run():
    assert [*map(len, logs_of(log([f"{hour}:00:00" for hour in range(20)] * 2)))] == [20, 20]
    with pytest.raises(pata.PataError, match=r"row 24.*ambiguous.*add the dates"):
        logs_of(log([f"{hour}:00:00" for hour in range(24)] * 2))


@pytest.mark.parametrize("step", [20, 600, 1800, 3600])
@pytest.mark.parametrize(
    ("zone", "change"),
    [
        ("Europe/Prague", "2024-10-27 01:00Z"),
        ("Europe/Prague", "2024-03-31 01:00Z"),
        ("America/Denver", "2023-11-05 08:00Z"),
        ("Australia/Melbourne", "2024-04-06 16:00Z"),
    ],
)
def test_local_times_are_read_on_through_a_change_of_summer_time(zone, change, step):
    start = datetime.fromisoformat(change) - timedelta(seconds=6 * step)
    moments = (start + timedelta(seconds=step * row) for row in range(12))
    frame = log([f"{own.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}" for own in moments])
    assert_times(frame, np.arange(12) * step)
    assert_times(frame[::-1], np.arange(12) * step)


def test_a_change_of_summer_time_shows_which_part_is_the_day():
    assert_times(log([f"11/05/2023 1:{m} AM" for m in ("58", "59", "00", "01")]), [0, 60, 120, 180])


@pytest.mark.parametrize("date", ["", "2024-06-05 "])
def test_a_clock_that_is_set_back_on_no_known_day_is_ambiguous(date):
    with pytest.raises(pata.PataError, match=r"row 2.*ambiguous.*summer time"):
        logs_of(log([date + own for own in ("02:58:00", "02:59:00", "02:00:00", "02:01:00")]))


@pytest.mark.parametrize("first", [0, 13])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%H:%M:%S", None])
def test_a_fast_log_with_coarse_stamps_keeps_every_row(form, first):
    seconds = np.arange(first, 61) / 20
    frame = log(stamps("2024-03-01", seconds // 1, form) if form else seconds // 1)
    assert_times(frame, seconds)
    assert_times(frame[::-1], seconds)
    if form:
        [task] = pata.Table(frame, **STEPS).tasks
        assert task.data.states[:, 0].tolist() == frame.y.tolist()


def test_a_trajectory_with_coarse_stamps_may_have_any_steady_rate():
    [task] = pata.Table(log(stamps("2024-03-01", np.arange(40) // 2.5)), **STEPS).tasks
    assert task.data.states[:, 0].tolist() == [*range(40)]


def test_one_repeated_time_moves_no_other_row():
    assert_times(log([0, 10, 10, 20]), [0, 10, 10.5, 20])


def test_stamps_in_whole_minutes_keep_every_row():
    assert_times(log(stamps("2024-03-01", range(0, 200, 10), "%d.%m.%Y %H:%M")), range(0, 200, 10))


def test_rows_that_may_be_replicates_are_pointed_out():
    with pytest.warns(pata.DataWarning, match=r"several runs.*--task"):
        assert len(logs_of(log([0, 0, 1, 1, 2, 2]))[0]) == 6


@pytest.mark.parametrize("rows", [400, 1500])
@pytest.mark.parametrize("as_integers", [False, True])
def test_stamps_are_read_to_the_nanosecond(rows, as_integers):
    ticks = 1709287200 * 10**9 + 100 * np.arange(rows)
    assert_times(log(ticks if as_integers else ticks.astype("M8[ns]")), np.arange(rows) * 1e-7)


@pytest.mark.parametrize("rate", [1, 5])
@pytest.mark.parametrize("order", [np.s_[:], np.s_[::-1]])
def test_a_row_for_each_sensor_makes_one_log(rate, order):
    seconds = np.arange(20) / rate
    wide = log(stamps("2024-03-01", seconds // 1), z=-np.arange(20.0))
    blocks = pandas.concat([wide.assign(z=None), wide.assign(y=None)])
    for frame in [blocks.sort_index(kind="stable"), blocks][: 1 + (rate == 1)]:
        [run] = logs_of(frame[order], readings="y,z")
        np.testing.assert_allclose(run.times, seconds)
        np.testing.assert_array_equal(run.readings, wide[["y", "z"]])


def test_each_of_several_runs_may_be_newest_first():
    runs = logs_of(log([4, 3, 2, 1, 0] * 2))
    assert [run.readings[:, 0].tolist() for run in runs] == [[4, 3, 2, 1, 0], [9, 8, 7, 6, 5]]


def test_all_files_and_systems_share_one_origin():
    files = [log(stamps(f"2024-03-0{day}", range(3)), a=day) for day in (2, 1, 4)]
    assert [run.times[0] for run in logs_of(files)] == [0, -86400, 172800]
    with pytest.raises(pata.PataError, match="only one of them has an offset"):
        logs_of([files[0], files[1].assign(t=files[1].t + "Z")])


def test_a_curve_takes_durations_and_stamps_as_inputs():
    for texts in (["0:00:00", "1:00:22", "26:00:00"], stamps("2024-03-01", [0, 3622, 93600])):
        [task] = pata.Table(log(texts), **CURVE).tasks
        assert task.data.x[:, 0].tolist() == [0, 3622, 93600]
        with pytest.raises(pata.PataError, match="cannot be compared"):
            pata.Table([log(texts), log([0, 1, 26], a=2)], **CURVE)
    with pytest.raises(pata.PataError, match=r"row 2.*ambiguous"):
        pata.Table(log(["23:40:00", "23:50:00", "00:00:00"]), **CURVE)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d_%H-%M-%S", "%Y:%m:%d %H:%M:%S", "%F %H.%M.%S", "%T %d/%m/%Y", "%F %T AEST"]
)
def test_stamps_of_file_names_and_cameras_are_read(form):
    seconds = np.arange(3) * 90061
    assert_times(log(stamps("2024-03-13", seconds, form)), seconds)


def test_digits_are_times_only_where_the_name_allows():
    counts = [20000101, 20000102, 20000103]
    assert_times(log(counts).rename(columns={"t": "micros"}), counts, time="micros")
    frame = log([95930, 100000, 100030]).rename(columns={"t": "hhmmss"})
    assert_times(frame, [35970, 36000, 36030], time="hhmmss")


@pytest.mark.parametrize(
    ("start", "seconds", "title"),
    [
        ("2024-10-27 00:00", [0, 3600, 10800, 14400, 18000], "t"),
        ("2024-10-27 01:30", [0, 600, 1200, 5400, 6000, 6600], "t"),
        ("2024-03-31 01:30", [0, 600, 1200, 5400, 6000, 6600], "t (UTC)"),
    ],
)
def test_a_gap_is_not_taken_for_summer_time(start, seconds, title):
    assert_times(log(stamps(start, seconds)).rename(columns={"t": title}), seconds, time=title)


@pytest.mark.filterwarnings("ignore:.*begin at different times")
def test_the_order_of_files_changes_no_time():
    def local(start, rows, a):
        moments = pandas.date_range(start, periods=rows, freq="30min", tz="Europe/Berlin")
        return log(moments.strftime("%F %T"), a=a)

    first, after = local("2024-03-30 12:00", 3, 1), local("2024-03-31 04:00", 3, 2)
    through = local("2024-03-31 01:00", 7, 3)
    for files in ([first, after, through], [first, through, after]):
        ends = {task.config["a"]: task.data.x[-1, 0] for task in pata.Table(files, **CURVE).tasks}
        assert ends == {1: 3600, 2: 57600, 3: 57600}
    short, long = log(["0:00", "20:00", "40:00"]), log(["20:00", "40:00", "1:00:00"], a=2)
    assert [run.times[-1] for run in logs_of([short, long])] == [2400, 3600]


def test_dots_give_way_to_other_evidence_and_settle_no_slashes():
    dates, title = ["03.01.2024", "03.02.2024"], "t (mm.dd.yyyy)"
    assert_times(log(dates), [0, 31 * 86400])
    assert_times(log(dates), [0, 86400], dates="month-first")
    assert_times(log(dates).rename(columns={"t": title}), [0, 86400], time=title)
    seconds = np.arange(6) * 600
    assert_times(log(stamps("2024-03-01 23:30", seconds, "%y.%m.%d %H:%M")), seconds)
    with pytest.raises(pata.PataError, match="ambiguous"):
        logs_of(log(["24.03.01", "24.03.02"]))
    with pytest.raises(pata.PataError, match="ambiguous"):
        logs_of([log(dates), log(["03/02/2024", "03/03/2024"], a=2)])


def test_doubled_stamps_of_a_slow_log_are_pointed_out():
    with pytest.warns(pata.DataWarning, match="several times"):
        logs_of(log(stamps("2024-03-01", [0, 0, 600, 600, 1200, 1200])))


def test_a_curve_over_times_of_day_is_not_folded_into_one_day():
    with pytest.raises(pata.PataError, match="pass zero"):
        pata.Table(log(stamps("2024-03-01 06:00", np.arange(10) * 6 * 3600, "%T")), **CURVE)


@pytest.mark.parametrize("mark", "./")
def test_any_file_of_a_table_may_settle_the_order_of_all(mark):
    days = [
        log([f"04{mark}{day:02}{mark}2024 10:0{m}" for m in range(3)], a=day) for day in (3, 4, 15)
    ]
    assert [run.times[0] / 86400 for run in logs_of(days)] == [0, 1, 12]


def test_a_files_own_midnight_shows_its_order_of_dates():
    lab = log(["13/05/2025 09:00", "13/05/2025 10:00"])
    logger = log(stamps("2025-06-09 18:00", np.arange(5) * 10800, "%m/%d/%Y %H:%M"), a=2)
    assert hours_of([lab, logger])[1] == [657, 660, 663, 666, 669]


def test_minutes_that_a_spreadsheet_took_for_hours_are_pointed_out():
    frame = log([time(0, 0), time(0, 45), time(1, 30)]).rename(columns={"t": "t (mm:ss)"})
    with pytest.warns(pata.DataWarning, match="headed as minutes"):
        logs_of(frame, time="t (mm:ss)")


def test_times_of_day_without_colons_are_no_numbers():
    with pytest.raises(pata.PataError, match="may be a time of day"):
        logs_of(log(["0930", "1000", "1030"]))
    assert_times(log(["0000", "0080", "0160"]), [0, 80, 160])


def test_numbers_beside_stamps_are_pointed_out():
    files = [log(stamps("2024-03-01", range(3))), log(45370 + np.arange(3) / 86400, a=2)]
    for own in (files, files[::-1]):
        with pytest.warns(pata.DataWarning, match="count as seconds"):
            logs_of(own)


@pytest.mark.parametrize("name", ["Date", "Test date", "Date (UTC)", "Messdatum"])
@pytest.mark.parametrize("days", [[45364, 45366], ["45364.00", "45366.00"]])
def test_a_spreadsheets_day_numbers_beside_times_of_day(name, days):
    clock = ["09:00:00", "09:10:00", "17:00:00"] * 2
    frame = log(clock, **{name: np.repeat(days, 3)})[["a", name, "t", "y"]]
    for column in (name, "t"):
        [own] = logs_of(frame, time=column)
        assert np.diff(own.times).tolist() == [600, 28200, 144000, 600, 28200]
    with pytest.raises(pata.PataError, match="no whole date"):
        logs_of(frame.assign(**{name: np.repeat([42811, 42813], 3)}))


@pytest.mark.parametrize("days", [[45364, 45365], ["2024-03-13", "2024-03-14"]])
@pytest.mark.parametrize("column", ["Date", "Time"])
def test_fractions_of_a_day_beside_dates_are_refused(days, column):
    frame = log([0.97, 0.98, 0.99, 0.0, 0.01, 0.02], Date=np.repeat(days, 3))
    with pytest.raises(pata.PataError, match="time of day"):
        logs_of(frame.rename(columns={"t": "Time"})[["a", "Date", "Time", "y"]], time=column)


def test_durations_as_people_and_cyclers_write_them():
    assert_times(log(["0", "30 min", "1 h"]), [0, 1800, 3600])
    assert_times(log(["0d 12:00:00", "1d 02:00:00"]), [43200, 93600])
    assert_times(
        log(["11:59:00", "12:00:00"], half=["AM", "PM"])[["a", "t", "half", "y"]], [43140, 43200]
    )
    with pytest.raises(pata.PataError, match="minutes or months"):
        logs_of(log(["1 d", "7 d", "1 m"]))
    with pytest.raises(pata.PataError, match="no whole date"):
        logs_of(log(["09:00:00", "17:00:00"] * 2, day=[1, 1, 3, 3]))


@pytest.mark.parametrize(
    ("title", "cells"), [("t (hhmm)", [950, 955, 1000]), ("t (hh.mm)", [9.5, 9.55, 10])]
)
def test_a_name_may_say_that_times_lack_their_colons(title, cells):
    assert_times(log(cells).rename(columns={"t": title}), [35400, 35700, 36000], time=title)


def test_a_log_with_only_its_header_has_no_tasks(tmp_path):
    (tmp_path / "log.csv").write_text("k,Time,y\n")
    assert pata.Table(tmp_path / "log.csv", config="k", time="Time", readings="y").tasks == []


@pytest.mark.parametrize("form", ["%y%m%d%H%M", "%y%m%d%H%M%S", "%m%d%y%H%M%S", "%d%m%Y%H%M%S"])
def test_stamps_of_bare_digits_are_not_taken_for_numbers(form):
    stamps = pandas.date_range("2024-03-01 23:00", periods=30, freq="5min")
    log = {"t": stamps.strftime(form).astype(int), "y": np.arange(30)}
    with pytest.raises(ValueError, match="may be a date and a time"):
        pata.Table(log, time="t", readings="y")
    assert pata.Table(log | {"t": 1709334000 + 300 * np.arange(30)}, time="t", readings="y").tasks


def test_stamps_of_spanish_windows_and_of_terminals():
    for texts in (
        ["13/03/2024 11:59:00 a. m.", "13/03/2024 12:01:00 p. m."],
        ["[2024-03-13 11:59:00.0]", "[2024-03-13 12:01:00.0]"],
    ):
        [task] = pata.Table({"t": texts, "y": [1, 2]}, time="t", readings="y").tasks
        assert task.data.times.tolist() == [0, 120]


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


def test_hourly_stamps_may_be_ten_digits():
    seconds = np.arange(30) * 3600
    assert_times(log(stamps("2024-05-31 08:00", seconds, "%Y%m%d%H")), seconds)


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%y", "%y%m%d", "%d.%m"])
def test_packed_dates_do_not_pass_for_numbers(form):
    frame = log(stamps("2024-05-29", np.arange(6) * 86400, form)).rename(columns={"t": "Date"})
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(frame, config="a", inputs="Date", outputs="y")


@pytest.mark.parametrize("times", [[1, 2, 3], [2023.5, 2024, 2024.5], [45364, 45365, 45366.5]])
def test_other_numbers_under_the_name_date_stay(times):
    assert_times(log(times).rename(columns={"t": "Date"}), times, time="Date")


@pytest.mark.parametrize("step", [1800, 3600, 86400])
def test_means_under_a_log_are_pointed_out(step):
    with pytest.warns(pata.DataWarning, match="rows with longer steps"):
        logs_of(log(stamps("2024-03-01", [*range(0, 172800, 600), *range(0, 172800, step)])))


def test_files_in_other_time_zones_are_pointed_out(tmp_path):
    frame = log(stamps("2024-03-01", range(0, 300, 60)))
    for zone, a in (("GMT-05:00", 1), ("UTC", 2)):
        rows = frame.assign(a=a)[["t", "a", "y"]].to_csv(index=False, header=False)
        (tmp_path / f"{a}.csv").write_text(f"t,a,y\n{zone},kg,mm\n{rows}")
    with pytest.warns(pata.DataWarning) as caught:
        logs_of([tmp_path / "1.csv", tmp_path / "2.csv"])
    assert "headed 'UTC', and the earlier measurements 'GMT-05:00'" in str(caught[-1].message)
    with pytest.warns(pata.DataWarning, match="headed 'UTC', and the earlier measurements 'EST'"):
        logs_of([frame.assign(tz_cd="EST"), frame.assign(a=2, tz_cd="UTC")])


def test_a_count_of_days_shows_that_one_is_missing():
    clock = ["22:00:00", "22:30:00", "23:00:00", "23:30:00", "00:00:00", "00:30:00"]
    assert_times(log(clock, DOY=[7] * 4 + [8] * 2), 79200 + 1800 * np.arange(6))
    with pytest.raises(pata.PataError, match="row 4, column 'DOY': days are missing"):
        logs_of(log(clock, DOY=[7] * 4 + [9] * 2))


@pytest.mark.parametrize("order", [1, -1])
def test_a_change_of_summer_time_between_two_files_is_pointed_out(order):
    files = [
        log(stamps(start, 3600 * np.arange(4)))
        for start in ("2024-03-30 22:00", "2024-03-31 03:00")
    ]
    with pytest.warns(pata.DataWarning, match="at a change of summer time"):
        logs_of(files[::order])


def test_durations_past_a_day_as_pandas_reads_them_from_a_workbook():
    cells = [time(12), time(18), datetime(1900, 1, 1), datetime(1900, 1, 2, 6)]
    assert_times(log(cells), np.array([12, 18, 24, 54]) * 3600)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%H:%M:%S"])
@pytest.mark.parametrize("parts", [1, 2, 6])
def test_curves_of_different_hours_get_one_warning_however_they_are_filed(form, parts):
    runs = [log(stamps(f"2024-03-01 1{a}:00", range(5), form), a=a) for a in range(6)]
    with pytest.warns(pata.DataWarning, match="at different times") as caught:
        pata.Table([pandas.concat(runs[part::parts]) for part in range(parts)], **CURVE)
    assert len(caught) == 1


@pytest.mark.parametrize("cells", [[10, 30, 60], ["0000", "0600", "1800"], ["N", "S", "W"]])
def test_a_column_that_tells_rows_of_one_time_apart_is_pointed_out(cells):
    days = np.repeat(stamps("2024-03-01", 86400 * np.arange(5), "%Y-%m-%d"), 3)
    with pytest.warns(pata.DataWarning, match="with the same 't' differ in 'other'"):
        logs_of(log(days, other=cells * 5))


def test_samples_may_be_numbered_within_their_second():
    times = np.arange(20) / 4
    assert_times(log(stamps("2024-03-01", times), sample=[*range(4)] * 5), times)


def test_a_count_of_days_shows_lost_ones_under_any_name():
    hours = np.r_[:30, 78:120]
    frame = log([f"{hour % 24}:00:00" for hour in hours])
    frame.insert(1, "DAP", 20 + hours // 24)
    with pytest.raises(pata.PataError, match="days are missing here"):
        logs_of(frame)


def test_dates_that_lie_among_the_earlier_ones_only_in_another_order_are_pointed_out():
    first = log([f"{day:02}/06/2025" for day in (3, 5, 10, 13)])
    with pytest.warns(pata.DataWarning, match="lie among them only if month-first"):
        pata.Table([first, log([f"06/{day:02}/2025" for day in (3, 5, 10)], a=2)], **CURVE)


@pytest.mark.parametrize(("cell", "mark"), [("1,000 h", "."), ("1.000 h", ",")])
def test_a_duration_follows_the_tables_decimal_mark(cell, mark):
    assert_times(log(["0 h", "500 h", cell]), [0, 1.8e6, 3.6e6], decimal=mark)
    assert_times(log(["0 h", "0.5 h".replace(".", cell[1]), cell]), [0, 1800, 3600])


def test_a_lone_duration_with_a_doubtful_mark_is_refused():
    with pytest.raises(pata.PataError, match="could be 1000 or 1"):
        logs_of(log(["0 h", "500 h", "1,000 h"]))


def test_months_that_look_like_decimals_are_refused():
    frame = log(["01.2024", "07.2024", "01.2025"]).rename(columns={"t": "Date"})
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(frame, **CURVE | {"inputs": "Date"})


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


def test_days_that_look_like_hours_are_refused():
    frame = log([f"{hours // 24}:{hours % 24:02}:00" for hours in range(0, 100, 6)])
    with pytest.raises(pata.PataError, match="may be days, hours and minutes"):
        logs_of(frame)
    named = frame.rename(columns={"t": "t (h:mm:ss)"})
    assert pata.Table(named, **CURVE | {"inputs": "t (h:mm:ss)"}).tasks[0].data.x[1] == 360


def test_a_slower_rate_during_rests_is_no_pause():
    cycle = np.r_[:60, 60:1260:120]
    assert_times(log(seconds := np.concatenate([cycle + 1260 * k for k in range(4)])), seconds)
    assert len(logs_of(log(np.append(seconds, seconds + 10**6)))) == 2


@pytest.mark.parametrize("is_stamped", [False, True])
def test_a_clock_that_restarts_beside_one_that_goes_on_is_pointed_out(is_stamped):
    def with_total(seconds):
        total = stamps("2024-03-01", seconds) if is_stamped else seconds
        return log(np.arange(30) % 10).assign(**{"Total Time": total})

    with pytest.warns(pata.DataWarning, match="'Total Time' goes on"):
        logs_of(with_total(np.arange(30)))
    assert len(logs_of(with_total(np.arange(30) + np.arange(30) // 10 * 60))) == 3


@pytest.mark.parametrize("step", [90, 150])
def test_minutes_and_seconds_with_a_point_show_at_any_step(step):
    frame = log([f"{s // 60}.{s % 60:02}" for s in range(0, 10 * step, step)])
    with pytest.raises(pata.PataError, match="a point for a colon"):
        logs_of(frame)


@pytest.mark.parametrize("form", ["%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M"])
def test_the_end_of_an_interval_is_no_offset(form):
    seconds = 900 * np.arange(12)
    starts, ends = (
        stamps("2024-01-15 06:00", seconds, form),
        stamps("2024-01-15 06:15", seconds, "%H:%M"),
    )
    with pytest.raises(pata.PataError, match="looks like an interval"):
        logs_of(log([*map("{}-{}".format, starts, ends)]))
    assert_times(log([f"{own}-06:00" for own in starts]), seconds)


def test_a_grid_between_months_is_written_with_its_days():
    months = ["2023-10", "2023-11", "2023-12", "2024-01"]
    table = pata.Table(pandas.concat(log(months, a=a) for a in (1, 2, 3)), **CURVE)
    assert table.predict({"a": 2}).t.is_unique


@pytest.mark.parametrize("form", ["%m.%Y", "%Y%m"])
def test_months_are_no_numbers_under_any_name(form):
    months = pandas.date_range("2023-10", periods=6, freq="MS").strftime(form)
    with pytest.raises(pata.PataError, match="may be a date"):
        pata.Table(log(months), **CURVE)


def test_one_stamp_of_a_clock_that_was_reset_is_named():
    times = [*stamps("2024-01-15 06:00", 900 * np.arange(40))]
    times[20] = "2000-01-01 00:00:00"
    with pytest.raises(pata.PataError, match=r"row 20, .* far from those of the rows around"):
        logs_of(log(times))


def test_stamps_with_am_and_pm_do_not_take_the_order_of_others():
    first, second = log(["01/03/2025 09:00", "14/03/2025 09:00"]), log(["4/2/2025 9:00:00 AM"])
    with pytest.raises(pata.PataError, match="which part is the day"):
        pata.Table([first, second], **CURVE)


def test_dates_that_change_within_a_curve_over_times_of_day_are_pointed_out():
    dates = {"Date": ["2026-03-13", "2026-03-14", "2026-03-15"]}
    with pytest.warns(pata.DataWarning, match="'Date' changes within this curve"):
        pata.Table(log(["09:00:00"] * 3).assign(**dates), **CURVE)
    pata.Table(log(["0:00:00", "11:00:00", "23:00:00"]).assign(**dates), **CURVE)


def test_cst_beside_an_offset_is_pointed_out():
    first = log(["2026-03-02 08:00 CST", "2026-03-02 20:00 CST"])
    with pytest.warns(pata.DataWarning, match="US Central time"):
        pata.Table([first, log(["2026-03-03 20:00+08:00"])], **CURVE)
    pata.Table([first, log(["2026-03-09 20:00 CDT"])], **CURVE)


def test_microseconds_and_bare_minutes_are_read_without_a_word():
    assert_times(log(["0 ms", "500 µs", "1 ms"]), [0, 0.0005, 0.001])
    frame = log(["30", "60", "2 h"]).rename(columns={"t": "t (min)"})
    assert pata.Table(frame, **CURVE | {"inputs": "t (min)"}).tasks[0].data.x[-1] == 120


@pytest.mark.parametrize("form", ["%Y%m%d%H%M%S%f", "%H%M%S%f"])
def test_packed_clocks_with_milliseconds_are_refused(form):
    moments = pandas.date_range("2025-03-04 14:30:40", periods=90, freq="500ms")
    with pytest.raises(pata.PataError, match="may be a date and a time"):
        logs_of(log(moments.strftime(form).str[:-3]))
