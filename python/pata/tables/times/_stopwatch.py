"""Tells a stopwatch's times from a clock's, by the dates that stand beside them.

A clock's times go with their dates. A stopwatch's count from the start of each run, whatever the
date is. Only the steps within a system count, since the next system may begin at any moment.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from pata.support import DAY, HOUR, SECOND, Array, Indices

_DAY, _HOUR = DAY / SECOND, HOUR / SECOND
_NIGHT = _DAY / 4  # Few logs have only the hours before this, day after day.
_SLACK = 3 / 2  # times the usual step: no row is missing within that


class _Sign(Enum):
    CLOCK = auto()
    STOPWATCH = auto()
    JUMP = auto()  # from zero, and unevenly forward into another date
    SCHEDULE = auto()  # the same hours of several days, or an outage of just a day
    RESTART = auto()  # at zero after a short run, which a clock does only by chance
    FROM_ZERO = auto()  # and within one date, for each system


class Earlier(NamedTuple):
    """How the files so far were read. Times from zero within one date leave the question open."""

    has_dates: bool = False
    open_end: float | None = None  # the last time of the shortest such log
    open_date: str = ""  # that of the last such file, if it had only one


KNOWN_CLOCK = Earlier(has_dates=True)


class DatedTimes:
    """The rows of each system in turn, oldest first."""

    def __init__(self, dates: list[str], seconds: Array, systems: Indices) -> None:
        rows, days = systems.argsort(kind="stable"), np.array(dates)
        steps = np.diff(seconds[rows])
        steps = steps[(np.diff(systems[rows]) == 0) & (days[rows][1:] == days[rows][:-1])]
        self._step = _SLACK * np.median(np.abs(steps[steps != 0])) if steps.any() else 0.0
        self._rows = rows[::-1] if steps.clip(-self._step, self._step).sum() < 0 else rows
        self._dates, self._seconds = days[self._rows], seconds[self._rows]
        self._is_first = np.diff(systems[self._rows], prepend=-1) != 0
        self._sign, self.telling_row = self._first_sign()

    def keep_dates(self, earlier: Earlier, *, are_asked: bool) -> bool | None:
        """Whether the dates count. None if that matters and nothing settles it.

        are_asked: whether these are times to predict at, and not those of measurements.
        """
        sign, is_open = self._sign, earlier.open_end is not None
        if sign in (_Sign.STOPWATCH, _Sign.JUMP):
            return False if sign is _Sign.STOPWATCH else None
        if earlier == KNOWN_CLOCK:
            return True
        if sign is _Sign.FROM_ZERO:
            is_one_date = len({*self._dates, earlier.open_date} - {""}) == 1
            return (is_one_date or are_asked) and (earlier.has_dates or not is_open)
        if sign is _Sign.CLOCK:
            return self._can_follow(earlier) if is_open else True
        return None if sign is _Sign.SCHEDULE or (are_asked and earlier.has_dates) else False

    def left_open(self, earlier: Earlier) -> tuple[float | None, str]:
        """The `open_end` and the `open_date`, once these times have been measured too."""
        if self._sign is _Sign.FROM_ZERO and earlier != KNOWN_CLOCK:
            end = float(self._seconds[np.roll(self._is_first, -1)].min())
            date, *others = sorted({*self._dates.tolist()})
            return min(end, earlier.open_end or end), "" if others else date
        return (earlier.open_end, earlier.open_date) if self._is_on(earlier) else (None, "")

    def afternoons(self) -> list[int]:
        """The rows at which a clock of twelve hours seems to go from morning to afternoon."""
        hours, rows = self._seconds / _HOUR, self._rows
        is_same_day = ~self._is_first[1:] & (self._dates[1:] == self._dates[:-1])
        # In the order of the file, since two such times a day look as if they were newest first.
        leads = np.where(np.diff(rows) > 0, 1, -1) * (hours[:-1] - hours[1:])
        is_back = is_same_day & (leads > 2) & (np.minimum(hours[1:], hours[:-1]) < _NIGHT / _HOUR)
        is_dial = hours.min() >= 1 and _NIGHT / _HOUR < hours.max() < 13
        return np.maximum(rows[1:], rows[:-1])[is_back & is_dial].tolist()

    def _is_on(self, earlier: Earlier) -> bool:
        return bool((self._dates == earlier.open_date).all())

    def _can_follow(self, earlier: Earlier) -> bool | None:
        """Later times on another date may be those of a stopwatch that has run on."""
        starts = self._seconds[self._is_first & (self._dates != earlier.open_date)]
        if earlier.has_dates:
            return None if (starts > (earlier.open_end or 0)).any() else True
        return None if len(starts) else False

    def _first_sign(self) -> tuple[_Sign, int]:
        """The strongest, with the row that shows it."""
        seconds, is_first, step = self._seconds, self._is_first, self._step
        steps = np.where(is_first, 0, np.diff(seconds, prepend=0))
        is_new_date = (self._dates != np.roll(self._dates, 1)) & ~is_first
        is_turn, jumps = steps <= step - _DAY, is_new_date & (steps > 0)
        runs_on = jumps & (steps <= step)
        is_zero = seconds < min(step, _HOUR)
        restarts, is_from_zero = (steps < 0) & is_zero, is_zero[is_first].all()
        is_clock = (
            not step  # Each row has a date of its own.
            or is_turn.sum() > jumps.sum()
            or (not jumps.any() and seconds.max() + step >= _DAY)  # It runs until midnight.
        )
        is_next_morning = is_new_date & (steps < 0) & ~restarts
        signs = [
            (_Sign.STOPWATCH, is_turn & ~is_new_date),  # The date is that of the start.
            (_Sign.CLOCK, is_first & is_clock),
            (_Sign.STOPWATCH, runs_on & is_from_zero & ~is_turn.any()),  # Midnight passes it by.
            (_Sign.JUMP, jumps & is_from_zero),
            # A stopwatch may first be read some time after its start.
            (_Sign.SCHEDULE, is_next_morning & (seconds.max() < _NIGHT)),
            (_Sign.CLOCK, is_first & (is_next_morning.sum() > jumps.sum())),
            (_Sign.SCHEDULE, runs_on & (seconds.min() <= np.ptp(seconds))),
            (_Sign.CLOCK, is_first & ~is_from_zero),
            (_Sign.SCHEDULE, is_new_date & restarts & (steps <= -_DAY / 2)),
            (_Sign.CLOCK, is_new_date & ~restarts),
            (_Sign.RESTART, restarts),
            (_Sign.FROM_ZERO, is_first),
        ]
        return next((sign, int(self._rows[shown][0])) for sign, shown in signs if shown.any())
