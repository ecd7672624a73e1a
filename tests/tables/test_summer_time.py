"""Local times across changes of summer time, and time zones."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import pata
from timed_logs import CURVE, assert_times, log, logs_of, stamps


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


@pytest.mark.parametrize("order", [1, -1])
def test_a_change_of_summer_time_between_two_files_is_pointed_out(order):
    files = [
        log(stamps(start, 3600 * np.arange(4)))
        for start in ("2024-03-30 22:00", "2024-03-31 03:00")
    ]
    with pytest.warns(pata.DataWarning, match="at a change of summer time"):
        logs_of(files[::order])


def test_cst_beside_an_offset_is_pointed_out():
    first = log(["2026-03-02 08:00 CST", "2026-03-02 20:00 CST"])
    with pytest.warns(pata.DataWarning, match="US Central time"):
        pata.Table([first, log(["2026-03-03 20:00+08:00"])], **CURVE)
    pata.Table([first, log(["2026-03-09 20:00 CDT"])], **CURVE)
