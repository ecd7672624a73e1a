"""Doubts about times as the input of curves, which are compared at equal times."""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from pata.support import Array, DataWarning, Indices, InputError, Mask, warn
from pata.tables._columns import Columns
from pata.tables.kinds._times import JITTER, is_newest_first, starts_at_zero, turns
from pata.tables.times._column import TimeColumn

_RISING = 4  # rows, which show that a curve is listed by time
_LATE_CURVES = 0.25  # Fewer may just have missed their first reading.


def require_no_turn(
    columns: Columns, name: str, values: Array, rows: Indices, period: float
) -> None:
    """On a curve, a time of day would not say which day it is of."""
    rows = rows[::-1] if is_newest_first(values[rows], period) else rows
    is_turn = turns(values[rows], period)
    steps = np.diff(values[rows])
    last = int(values[rows].argmax()) + 1
    if last > _RISING and (steps[: last - 1] > 0).all() and not values[rows[last:]].any():
        is_turn[last - 1 :] = True  # Whole hours or days show as zero.
    for row, step in [*zip(rows[1:][is_turn], steps[is_turn], strict=True)][:1]:
        is_in_step = step + period <= (1 + JITTER) * steps.max()
        is_below = values[row] < values[rows[0]] / 2 or not values[rows[last:]].any()
        if is_in_step or is_below or not starts_at_zero(values[rows]):
            raise InputError(
                f"{columns.where(row, name)}: the clock seems to pass zero, which is ambiguous for "
                "a curve; give the time since each run's start, or read the runs as logs with "
                "--time and --readings, or else sort the rows by time"
            )


def warn_of_times_going_back(
    columns: Columns, name: str, values: Array, curves: Sequence[Indices]
) -> None:
    """Times of day do not show the day."""
    for rows in (own for own in curves if own[1:].size and not is_newest_first(values[own])):
        own = values[rows]
        goes_back = np.diff(own) < 0
        is_one_turn = goes_back.sum() == 1 and own[-1] < own[0] and own.min() > 0
        for row in rows[1:][goes_back & (is_one_turn or not starts_at_zero(np.sort(own)))]:
            warn(
                f"{columns.where(row, name)}: the time goes back, and counts as earlier on the "
                "same day; if it is later, give the time since each run's start, and "
                "otherwise sort the rows by time",
                DataWarning,
            )
            return


def warn_of_other_days(column: TimeColumn, values: Array, curves: Sequence[Indices]) -> None:
    """Of curves whose times of day have several dates beside them, unless a stopwatch took them."""
    for beside, dates in islice(column.dates_nearby(), "clock" not in column.hints):
        for rows in (own for own in curves if len({dates[row] for row in own}) > 1):
            if values[rows[0]] > 0 or (np.diff(values[rows]) <= 0).any():
                warn(
                    f"{column.columns.where(rows[0], column.name)}: {beside.title(column.name)!r} "
                    "changes within this curve, but only the time of day counts; give the time "
                    "since the start, or else put clock or elapsed into the column's name",
                    DataWarning,
                )
                return


def unlike_starts(spans: Sequence[list[float]]) -> str:
    """What speaks against comparing curves at the same times of day, if anything does."""
    if len(ends := np.array([own for own in spans if own[0]])) == 0:
        return ""
    is_late = ends[:, 0] != np.median(ends[:, 0])
    if not (is_late.mean() > _LATE_CURVES or _are_moved(_delays(ends)).any()):
        return ""
    return (
        "the curves start at different times of day, and are compared at the same times; to "
        "compare them from their starts, give the time since then, and otherwise put elapsed into "
        "the column's name"
    )


def disjoint_curves(spans: Sequence[list[float]]) -> str:
    """The same for stamps. Runs of other days teach each other nothing."""
    if len(spans) < 2:
        return ""
    if np.mean([a[1] <= b[0] for a, b in pairwise(sorted(spans))]) <= 1 / 2:
        delays = _delays(np.array(spans))
        return (
            "the systems begin at different times, and are compared at the same moments; if "
            "their age counts, give the time since each one's start"
        ) * bool(_are_moved(delays).any() or (np.abs(delays[:, 0]) > 1 / 2).mean() > _LATE_CURVES)
    return (
        "the systems were measured at different times, and curves over stamps are compared at the "
        "same moments, so predictions will be wrong; give the time since each run's start, or read "
        "the runs as logs with --time and --readings"
    )


def _delays(spans: Array) -> Array:
    """Of each curve's start and end, in units of the usual length."""
    return (spans - np.median(spans, axis=0)) / (np.median(np.ptp(spans, axis=1)) or np.inf)


def _are_moved(delays: Array) -> Mask:
    """Where the end moves with the start, a system keeps to a schedule of its own."""
    is_scheduled = np.abs(delays[:, 1] - delays[:, 0]) < np.abs(delays[:, 0]) / 4
    return is_scheduled & (np.abs(delays[:, 0]) > 1 / 20)
