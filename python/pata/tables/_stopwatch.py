"""Tells a stopwatch's times from a clock's, by the dates that stand beside them.

A clock's times go with their dates. A stopwatch's count from the start of each run, whatever the
date is. Only the steps within a system count, since the next system may begin at any moment.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from pata.support import Array, Indices
from pata.tables._stamps import DAY, HOUR, SECOND

_DAY, _HOUR = DAY / SECOND, HOUR / SECOND
_SLACK = 3 / 2  # times the usual step: no row is missing within that


class Sign(Enum):
    CLOCK = auto()
    STOPWATCH = auto()
    RESTART = auto()  # at zero after a short run, which a clock does only by chance
    FROM_ZERO = auto()  # and within one date, for each system
    AMBIGUOUS = auto()


class Earlier(NamedTuple):
    """What the files so far have shown. With a `date`, they had only times from zero on it."""

    is_clock: bool = False
    date: str = ""
    ends: tuple[float, ...] = ()  # of their systems' times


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
        self.sign, self.row = self._sign()

    def after(self, earlier: Earlier, *, are_asked: bool) -> Sign:
        """A clock, a stopwatch or ambiguous, in the light of earlier files.

        are_asked: whether these are times to predict at, which mean the dates that they state.
        """
        if self.sign is Sign.CLOCK:
            return Sign.AMBIGUOUS if self._goes_on_from(earlier) else Sign.CLOCK
        if earlier.is_clock and self.sign is not Sign.STOPWATCH:
            return Sign.CLOCK
        if self.sign is Sign.FROM_ZERO:
            is_one_date = len({*self._dates, earlier.date} - {""}) == 1
            return Sign.CLOCK if is_one_date or are_asked else Sign.STOPWATCH
        if self.sign is Sign.RESTART:
            return Sign.AMBIGUOUS if are_asked and earlier.date else Sign.STOPWATCH
        return self.sign

    @property
    def ends(self) -> list[float]:
        return sorted({*self._seconds[np.roll(self._is_first, -1)].tolist()})

    def _goes_on_from(self, earlier: Earlier) -> bool:
        """As a stopwatch does whose log has a file for each day."""
        steps = self._seconds[self._is_first & (self._dates != earlier.date), None] - earlier.ends
        return bool(((steps > 0) & (steps <= self._step)).any())

    def _sign(self) -> tuple[Sign, int]:
        """With the row that shows it."""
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
            or (not is_new_date.any() and seconds.max() + step >= _DAY)  # a file for each day
        )
        signs = [
            (Sign.STOPWATCH, is_turn & ~is_new_date),  # The date is that of the start.
            (Sign.CLOCK, is_first & is_clock),
            (Sign.STOPWATCH, runs_on & (seconds[is_first] <= step).all()),
            # A logger may have been off for just a day.
            (Sign.AMBIGUOUS, runs_on & (seconds.min() <= np.ptp(seconds))),
            (Sign.CLOCK, is_first & ~is_from_zero),
            (Sign.AMBIGUOUS, jumps | (is_new_date & restarts & (steps <= -_DAY / 2))),
            (Sign.CLOCK, is_new_date & ~restarts),
            (Sign.RESTART, restarts),
            (Sign.FROM_ZERO, is_first),
        ]
        return next((sign, int(self._rows[shown][0])) for sign, shown in signs if shown.any())
