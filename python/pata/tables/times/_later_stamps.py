"""Warns where a later file's stamps may not go with the earlier ones as they were read."""

import re
from collections.abc import Sequence

import numpy as np

from pata.support import DAY, HOUR, Array, DataWarning, Ticks, warn
from pata.tables.times._column import TimeColumn
from pata.tables.times._summer_time import may_change_between


def warn_of_hidden_change(column: TimeColumn, span: Sequence[int], ticks: Ticks) -> None:
    """Between one file's last stamp and the next one's first, no step shows whether the clock was
    set.
    """
    # Only a plan may begin well after the times that it continues.
    reach = DAY / 2 if column.is_asked else HOUR + 2 * median_step(ticks / 1.0)
    for last, first in ((span[1], int(ticks.min())), (int(ticks.max()), span[0])):
        is_near = (
            -HOUR <= first - last < min(reach, DAY / 2)
        )  # In autumn, what follows has an earlier stamp.
        is_near = is_near and (last == span[1] or not column.is_asked)
        if is_near and may_change_between(
            min(first, last), max(first, last + HOUR * (first <= last))
        ):
            text = (
                "meets the earlier times at a change of summer time, and counts as if the clock "
                "was not set; if it was, write all stamps with their offsets from UTC"
            )
            warn(str(column.fault(int(ticks.argmin()), text)), DataWarning)
            return


def warn_of_years_as_days(column: TimeColumn, earlier: str) -> None:
    """By custom, 24.03.15 is a year after 24.03.14, but it may well be the next day."""
    own, other = (re.match(r"(\d\d)\.\d\d\.(\d\d)\b", t) for t in (column.texts[0], earlier))
    if own and other and own[1] == other[1] and own[2] != other[2]:
        text = (
            f"counts as of another year than {earlier!r}; say which part is the day with "
            "--dates day-first or year-first"
        )
        warn(str(column.fault(0, text)), DataWarning)


def warn_of_other_order(column: TimeColumn, ticks: Ticks, span: Sequence[int]) -> None:
    """A file from another country may show its own order only by its pace, by its rows being
    sorted, or by their lying among the earlier times.
    """
    is_same_system = np.diff(column.systems) == 0

    def is_sorted(own: Ticks) -> bool:
        return bool((np.diff(own)[is_same_system] >= 0).all())

    def is_within(own: Ticks) -> bool:
        return bool(span and np.ptp(own) >= DAY and span[0] <= own.min() and own.max() <= span[1])

    def is_of_one_month(own: Ticks) -> bool:
        return bool(len(np.unique(own // DAY)) > 2 and np.ptp(own) < 31 * DAY)

    is_monthly = bool(span) and np.ptp(ticks) > max(59 * DAY, 2 * (span[1] - span[0]))
    for has_sign, is_shown, sign in (
        (is_sorted(ticks) or is_sorted(-ticks), is_sorted, "rise"),
        (is_within(ticks), is_within, "lie among them"),
        (not is_monthly, is_of_one_month, "keep their pace"),
    ):
        for order in (
            o for o, own in column.stamps.ticks.items() if not has_sign and is_shown(own)
        ):
            text = (
                f"begins dates that were read like the earlier ones, but {sign} only if {order}; "
                "if they are that, write all dates as 2024-03-01"
            )
            warn(str(column.fault(0, text)), DataWarning)
            return


def median_step(times: Array) -> float:
    """Or zero, if they are all one."""
    steps = np.diff(np.unique(times))
    return float(np.median(steps)) if len(steps) else 0.0
