"""Cuts a system's rows into runs by their times, and gives each row a time of its own."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pata.support import Array, DataWarning, Indices, InputError, Mask, warn
from pata.tables._cells import LAYOUT_ROWS
from pata.tables._columns import Columns
from pata.tables._statistics import number_in
from pata.tables.times._clock import Times
from pata.tables.times._column import TimeColumn
from pata.tables.times._headings import require_no_countdown

JITTER = 0.2  # of a step: a clock may jitter, but a missing row doubles the step
_SHUFFLED = 0.2  # the share of steps back in time that shows rows in no order
_SHORT = 8  # rows: so few may rise by chance
_PAUSE = 100  # steps, at the least: no logger misses so many in the course of a run
_SLOW = 3  # steps of that rate
_TITLE_OF_CLOCKS = re.compile(r".*(time|zeit|date)")
_HOUR = 3600.0
_DAY = 24 * _HOUR
_UNITS_OF_SECONDS = (_DAY, _HOUR, 60.0)
_UNITS_OF_NUMBERS = (1e6, 1e3, 1 / 1440, 1 / 86400)  # The last are in a spreadsheet's days.


def read_on(columns: Columns, name: str, times: Times, rows: Indices) -> Array:
    """The times of these rows, counted on where a clock without a date passes midnight."""
    if times.unit and times.period:
        return read_on(columns, name, times.as_durations(times.unit), rows) / times.unit
    values = times.values[rows]
    if is_newest_first(values, times.period):
        return read_on(columns, name, times, rows[::-1])[::-1]
    steps = np.diff(values)
    if times.form == "numbers":
        return values
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    is_set_back = (steps < 0) & (np.abs(steps + _HOUR - usual) <= min(3 * usual, _HOUR / 8))
    is_set_back &= (times.form == "stamps") or bool(times.period)
    is_set_back &= (np.count_nonzero(steps < 0) == 1) & (values[1:] != values[0])
    if times.period:  # Summer time ends between one and four at night.
        is_set_back |= (steps == 0) & (usual == _HOUR) & (np.count_nonzero(steps == 0) == 1)
        is_set_back &= (values[1:] >= _HOUR) & (values[1:] < 4 * _HOUR)
    for row in rows[1:][is_set_back]:
        raise InputError(
            f"{columns.where(row, name)}: the time goes back by an hour, which is ambiguous; if "
            "summer time ended there, write stamps with their offsets, as 2024-10-27 "
            "02:00:00+01:00, and otherwise give each run its own value in a --task column"
        )
    is_one_pm = (steps < 0) & (np.abs(steps + _DAY / 2 - usual) <= _HOUR / 2)
    if times.form != "stamps":
        is_one_pm &= values.min() >= _HOUR and values.max() < 13 * _HOUR
    for row in rows[1:][is_one_pm & (values[1:] != values[0])]:
        raise InputError(
            f"{columns.where(row, name)}: the time goes back by twelve hours, as if it lacked a "
            "PM; add AM and PM, or write hours up to 23"
        )
    if not times.period:
        return values
    is_turn = turns(values, times.period)
    if is_turn.any() and starts_at_zero(values):
        is_turn &= steps + times.period <= (1 + JITTER) * steps.max()
        # Runs that each last just one turn of a stopwatch look the same.
        is_whole = times.period - values[-1] <= (1 + JITTER) * steps.max()
        for row in rows[1:][is_turn & is_whole]:
            raise InputError(
                f"{columns.where(row, name)}: the clock shows zero again, which is ambiguous; if "
                "the run goes on, add the dates or count on, as in 24:00:00, and otherwise give "
                "each run its own value in a --task column"
            )
    return values + times.period * np.append(0, is_turn.cumsum())


def turns(values: Array, period: float) -> Mask:
    """The steps that go back, but go a little forward on a clock's face."""
    steps = np.diff(values)
    forward = steps + period
    is_turn = (forward < period / 2) & (forward <= max(3 * steps.max(initial=0), period / 12))
    is_ordered = np.count_nonzero((steps < 0) & ~is_turn) <= _SHUFFLED * len(steps)
    return is_turn & is_ordered & (steps.max(initial=0) <= period / 2)


def starts_at_zero(values: Array) -> bool:
    """To within a usual step."""
    steps = np.diff(values)
    return bool(values[0] <= (np.median(steps[steps > 0]) if (steps > 0).any() else 0))


def is_newest_first(values: Array, period: float | None = None) -> bool:
    steps = np.diff(values)
    if period:
        steps = np.where(np.abs(steps) > 0.75 * period, -steps, steps)
    return bool(np.count_nonzero(steps < 0) > 2 * np.count_nonzero(steps > 0))


def spread(times: Array, *, are_seconds: bool) -> Array:
    """Samples that share a time were taken evenly within its last digit.

    The first time's samples are its last ones, since a logger starts at any moment.
    """
    distinct, firsts, counts = np.unique(times, return_index=True, return_counts=True)
    if len(distinct) == len(times):
        return times
    steps = np.diff(distinct)
    tick = _last_digit(steps, _UNITS_OF_SECONDS if are_seconds else _UNITS_OF_NUMBERS)
    slots, places = counts.astype(float), np.arange(len(times)) - firsts.repeat(counts)
    if np.count_nonzero(counts > 1) > 1 or counts.max() > 2:  # not just a row written twice
        rate = np.quantile(counts[1:-1], 0.5, method="lower") if len(counts) > 2 else counts.max()
        slots[[0, -1]] = slots[[0, -1]].clip(rate)
    late = np.append(slots[0] - counts[0], np.zeros(len(steps))).repeat(counts)
    return times + tick * (places + late) / slots.repeat(counts)


def warn_of_unknown_rate(columns: Columns, name: str, times: Array, row: int) -> None:
    """Only the rows of a time between two others show how many there are to a digit."""
    if len(times) > _SHORT and len(np.unique(times)) == 2:
        warn(
            f"{columns.where(row, name)}: {len(times)} rows share two times, which do not show "
            "their step, so it is a guess; save the times with all their digits",
            DataWarning,
        )


def column_of_ties(columns: Columns, times: Array, rows: Indices) -> str | None:
    """One such as a depth or an hour, whose few values tell apart the rows of each time."""
    if not (steps := np.diff(times)).any() or steps.all():
        return None
    for title, cells in columns.unwanted(rows[:LAYOUT_ROWS]):
        counts = np.unique(own := times[: len(cells)], return_counts=True)[1]
        tells_apart = len({*zip(own.tolist(), cells, strict=True)}) == len(cells)
        if tells_apart and len(counts) > 2 and 1 < len({*cells}) <= counts.max():
            # A logger may number its samples within each second.
            numbers = np.diff([*map(number_in, cells)])[np.diff(own) == 0]
            if not ((numbers > 0).all() and np.median(steps[steps > 0]) <= 1):
                return title
    return None


def _last_digit(steps: Array, others: Sequence[float]) -> float:
    """A decimal place, or one of the other units if the times count up in that."""
    usual = np.median(steps) if len(steps) else np.inf
    for unit in (*(own for own in others if usual < 1.5 * own), *10.0 ** -np.arange(10)):
        if np.abs(steps / unit - np.round(steps / unit).clip(1)).max(initial=0) < 1e-3:
            return float(unit)
    return float(steps.min())


def split_runs(
    columns: Columns, name: str, times: Array, rows: Indices, *, is_log: bool = False
) -> list[Indices]:
    """Each in the order of time. Several runs of one system show as the clock starting again.

    is_log: whether the steps may be uneven, and rows may share a time, as those of two sensors do.
    """
    if is_newest_first(times[rows]):
        require_no_countdown(columns, name)
        rows = rows[::-1]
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
    is_shuffled = is_distinct and len(runs) - 1 > max(_SHUFFLED * len(rows), 2)
    is_dated = is_log and _are_apart(times, runs)
    if is_shuffled or is_dated or (is_even and (astray or min(map(len, runs)) < _SHORT)):
        return [rows[np.argsort(times[rows], kind="stable")]]
    for row in astray[:1]:
        raise InputError(
            f"{columns.where(row, name)}: the time goes back or repeats, so it is unclear which "
            "rows follow each other; correct it, or give each run its own value in a --task column"
        )
    return runs


def warn_of_step_clock(columns: Columns, name: str, runs: Sequence[Indices]) -> None:
    """A cycler's clock starts again at each step, while another column runs on."""
    for other in columns.beside(name, _TITLE_OF_CLOCKS) if runs[1:] else ():
        if not _TITLE_OF_CLOCKS.match(other.title(name).casefold()):
            continue
        try:
            steps = np.diff(TimeColumn(other, name, None).moments)
        except InputError:  # Nobody asked for that column.
            continue
        is_restart = np.isin(np.arange(1, len(columns)), [run[0] for run in runs])
        is_unbroken = steps[is_restart].max(initial=0) <= (1 + JITTER) * steps[~is_restart].max()
        if is_unbroken and steps.min() >= 0 < np.median(steps):
            warn(
                f"{columns.where(runs[1][0], name)}: the time starts again, which begins another "
                f"run, but {other.title(name)!r} goes on; if it is one run, give that to --time, "
                "and otherwise name the runs in a --task column",
                DataWarning,
            )
            return


def require_no_stray_time(columns: Columns, name: str, times: Array) -> None:
    """Of a row amid a log whose time lies far from all the others, as after a power cut."""
    for row in (int(times.argmin()), int(times.argmax())) if len(times) > _SHORT else ():
        others = np.delete(times, row)
        if 0 < row < len(others) and np.abs(others - times[row]).min() > np.ptp(others) > 0:
            raise InputError(
                f"{columns.where(row, name)}: the time lies far from those of the rows around it; "
                "correct it, or delete the row"
            )


def pauses(times: Array) -> Indices:
    """The rows at which a log resumes after a pause longer than the stretches on both sides."""
    steps = np.diff(times)
    if not steps.any():
        return np.empty(0, np.intp)
    starts = np.flatnonzero(steps > _PAUSE * np.median(steps[steps > 0])) + 1
    # Single rows between long steps show a slower rate, as a logger has during a rest.
    is_lone = np.diff(starts) == 1
    slow = np.median(steps[starts[1:][is_lone] - 1]) if is_lone.sum() > 1 else 0
    is_pause = [
        max(len(a), len(b)) >= _SHORT
        and min(np.ptp(b), a[-1] - times[0]) > 0  # One moment is no run.
        and b[0] - a[-1] > max(np.ptp(a), np.ptp(b), _SLOW * slow)
        for a, b in pairwise(np.split(times, starts))
    ]
    return starts[np.array(is_pause, bool)]


def _are_apart(times: Array, runs: list[Indices]) -> bool:
    """Whether logs that are not listed by their dates are told apart by them."""
    logs = [log for run in runs for log in np.split(times[run], pauses(times[run]))]
    logs.sort(key=lambda log: log[0])
    whole = np.concatenate(logs)
    return bool((np.diff(whole) >= 0).all()) and len(pauses(whole)) == len(logs) - 1
