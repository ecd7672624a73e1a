"""Stamps and durations, as loggers and people write them."""

from datetime import UTC, datetime, time, timedelta, timezone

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


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d_%H-%M-%S", "%Y:%m:%d %H:%M:%S", "%F %H.%M.%S", "%T %d/%m/%Y", "%F %T AEST"]
)
def test_stamps_of_file_names_and_cameras_are_read(form):
    seconds = np.arange(3) * 90061
    assert_times(log(stamps("2024-03-13", seconds, form)), seconds)


@pytest.mark.filterwarnings("ignore:.*begin at different times")
@pytest.mark.filterwarnings("ignore:.*measured at different times")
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


def test_a_log_with_only_its_header_has_no_tasks(tmp_path):
    (tmp_path / "log.csv").write_text("k,Time,y\n")
    assert pata.Table(tmp_path / "log.csv", config="k", time="Time", readings="y").tasks == []


def test_stamps_of_spanish_windows_and_of_terminals():
    for texts in (
        ["13/03/2024 11:59:00 a. m.", "13/03/2024 12:01:00 p. m."],
        ["[2024-03-13 11:59:00.0]", "[2024-03-13 12:01:00.0]"],
    ):
        [task] = pata.Table({"t": texts, "y": [1, 2]}, time="t", readings="y").tasks
        assert task.data.times.tolist() == [0, 120]


def test_hourly_stamps_may_be_ten_digits():
    seconds = np.arange(30) * 3600
    assert_times(log(stamps("2024-05-31 08:00", seconds, "%Y%m%d%H")), seconds)


@pytest.mark.parametrize("step", [1800, 3600, 86400])
def test_means_under_a_log_are_pointed_out(step):
    with pytest.warns(pata.DataWarning, match="rows with longer steps"):
        logs_of(log(stamps("2024-03-01", [*range(0, 172800, 600), *range(0, 172800, step)])))


def test_durations_past_a_day_as_pandas_reads_them_from_a_workbook():
    cells = [time(12), time(18), datetime(1900, 1, 1), datetime(1900, 1, 2, 6)]
    assert_times(log(cells), np.array([12, 18, 24, 54]) * 3600)


@pytest.mark.parametrize("cells", [[10, 30, 60], ["0000", "0600", "1800"], ["N", "S", "W"]])
def test_a_column_that_tells_rows_of_one_time_apart_is_pointed_out(cells):
    days = np.repeat(stamps("2024-03-01", 86400 * np.arange(5), "%Y-%m-%d"), 3)
    with pytest.warns(pata.DataWarning, match="with the same 't' differ in 'other'"):
        logs_of(log(days, other=cells * 5))


def test_samples_may_be_numbered_within_their_second():
    times = np.arange(20) / 4
    assert_times(log(stamps("2024-03-01", times), sample=[*range(4)] * 5), times)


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


def test_one_stamp_of_a_clock_that_was_reset_is_named():
    times = [*stamps("2024-01-15 06:00", 900 * np.arange(40))]
    times[20] = "2000-01-01 00:00:00"
    with pytest.raises(pata.PataError, match=r"row 20, .* far from those of the rows around"):
        logs_of(log(times))


def test_stamps_with_am_and_pm_do_not_take_the_order_of_others():
    first, second = log(["01/03/2025 09:00", "14/03/2025 09:00"]), log(["4/2/2025 9:00:00 AM"])
    with pytest.raises(pata.PataError, match="which part is the day"):
        pata.Table([first, second], **CURVE)


def test_microseconds_and_bare_minutes_are_read_without_a_word():
    assert_times(log(["0 ms", "500 µs", "1 ms"]), [0, 0.0005, 0.001])
    frame = log(["30", "60", "2 h"]).rename(columns={"t": "t (min)"})
    assert pata.Table(frame, **CURVE | {"inputs": "t (min)"}).tasks[0].data.x[-1] == 120


def test_french_times_of_day_are_read_through_midnight():
    assert_times(log(["23h40", "23h50", "00h00", "00h10"]), 85_200 + 600 * np.arange(4))
