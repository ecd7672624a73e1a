"""Reads a column of times, and cuts a system's rows into runs by it."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas

from pata.support import Array, Indices, InputError
from pata.tables._columns import Columns
from pata.tables._numbers import readings

JITTER = 0.2  # of a step: a clock may jitter, but a missing row doubles the step
_SHUFFLED = 0.2  # the share of steps back in time that shows rows in no order
_SHORT = 8  # rows: so few may rise by chance
_PAUSE = 100  # steps, at the least: no logger misses so many in the course of a run
_CLOCK = re.compile(r"(?:(\d{1,5}) days?,? )?(\d{1,5}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?")


def times_of(columns: Columns, name: str, origin: Callable[[int], int] = int) -> Array:
    """Numbers, times on a clock, or ISO 8601 timestamps.

    origin: from the first timestamp to the one that is to be zero, in microseconds since 1970.
    """
    if not len(columns) or readings(columns.first_cell(name)):
        return columns.numbers(name)
    cells = list(map(str, columns.cells(name)))
    if _CLOCK.fullmatch(cells[0]) and all(clock := list(map(_CLOCK.fullmatch, cells))):
        parts = [
            [float(p.replace(",", ".")) for p in match.groups("0")] for match in clock if match
        ]
        return np.array(parts) @ np.array([86400.0, 3600.0, 60.0, 1.0])
    stamps = [cell.replace(",", ".") if cell[:1].isdecimal() else "" for cell in cells]  # not "now"
    moments = pandas.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce")
    for row in np.flatnonzero(moments.isna())[:1].tolist():
        raise InputError(
            f"{columns.where(row, name)}: {cells[row]!r} is neither a number nor a time such as "
            "2024-03-01 14:30:00"
        )
    ticks = moments.as_unit("us").asi8
    return (ticks - origin(int(ticks[0]))) / 1e6


def split_runs(
    columns: Columns, name: str, times: Array, rows: Indices, *, is_log: bool = False
) -> list[Indices]:
    """Each in the order of time. Several runs of one system show as the clock starting again.

    is_log: whether the steps may be uneven, and rows may share a time, as those of two sensors do.
    """
    steps, ordered = np.diff(times[rows]), np.diff(np.sort(times[rows]))
    is_back = steps < 0 if is_log else steps <= 0
    runs = np.split(rows, np.flatnonzero(is_back) + 1)
    if len(runs) == 1:
        return runs
    # A clock that starts again goes back most of the way.
    astray = [
        after[0]
        for before, after in pairwise(runs)
        if min(len(before), len(after)) < 2
        or times[after[0]] - times[before[0]] > np.ptp(times[before]) / 4
    ]
    is_distinct = ordered.min() > 0
    is_even = is_distinct and not is_log and np.ptp(ordered) <= JITTER * ordered.min()
    is_reversed = (steps <= 0).all() and (is_distinct or is_log)
    is_shuffled = is_distinct and len(runs) - 1 > max(_SHUFFLED * len(rows), 2)
    is_dated = is_log and _are_apart(times, runs)
    if (
        is_reversed
        or is_shuffled
        or is_dated
        or (is_even and (astray or min(map(len, runs)) < _SHORT))
    ):
        return [rows[np.argsort(times[rows], kind="stable")]]
    for row in astray[:1]:
        raise InputError(
            f"{columns.where(row, name)}: the time goes back or repeats, so it is unclear which "
            "rows follow each other; correct it, or give each run its own value in a --task column"
        )
    return runs


def pauses(times: Array) -> Indices:
    """The rows at which a log resumes after a pause longer than the stretches on both sides."""
    steps = np.diff(times)
    if not steps.any():
        return np.empty(0, np.intp)
    starts = np.flatnonzero(steps > _PAUSE * np.median(steps[steps > 0])) + 1
    is_pause = [
        max(len(a), len(b)) >= _SHORT
        and min(np.ptp(b), a[-1] - times[0]) > 0  # One moment is no run.
        and b[0] - a[-1] > max(np.ptp(a), np.ptp(b))
        for a, b in pairwise(np.split(times, starts))
    ]
    return starts[np.array(is_pause, bool)]


def _are_apart(times: Array, runs: list[Indices]) -> bool:
    """Whether logs that are not listed by their dates are told apart by them."""
    logs = [log for run in runs for log in np.split(times[run], pauses(times[run]))]
    logs.sort(key=lambda log: log[0])
    whole = np.concatenate(logs)
    return bool((np.diff(whole) >= 0).all()) and len(pauses(whole)) == len(logs) - 1
