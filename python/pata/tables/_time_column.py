"""A column of stamps or durations, and what it shows on its own about how to read it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.support import Array, InputError
from pata.tables._cells import Cell, text_of
from pata.tables._columns import Columns
from pata.tables._csv import unguarded
from pata.tables._numbers import is_missing, readings
from pata.tables._roles import DATE_ORDERS
from pata.tables._stamps import (
    DAY,
    HOUR,
    SECOND,
    Stamps,
    Ticks,
    is_date,
    is_dotted,
    is_duration,
    is_short,
    is_time_of_day,
    read_durations,
    read_stamps,
)
from pata.tables._summer_time import zone_shown

PERIODS = {"mm:ss": HOUR / SECOND, "h:mm": DAY / SECOND}  # after which such a clock shows zero
_EPOCH_NANOSECONDS = re.compile(r"1[0-9]{18}")  # A float would round these to 256 ns.
_DATE_DIGITS = re.compile(  # 20240301, with any hours, minutes and seconds
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){1,2})?"
)
_TIME_DIGITS = re.compile(r"([01]\d|2[0-3])[0-5]\d[0-5]\d")
_IN_HEADING = {
    "day-first": r"dd?\Wmm?\Wyy",
    "month-first": r"mm?\Wdd?\Wyy",
    "year-first": r"yy\Wmm\Wdd",
    "h:mm": r"\b(hh?|hours?|hrs?):(mm?|mins?)\b(?!:)",
    "mm:ss": r"(?<!:)\b(mm?|mins?):(ss?|secs?)\b",
    "hhmmss": r"(?<![a-z])hhmmss",
    "UTC": r"(?<![a-z])(utc|gmt|zulu)(?![a-z])",
    "a count": r"(?<![a-z])([kmg]?hz|[muµμn]s|micros?|millis?|counts?|ticks|cycles|steps)(?![a-z])",
}
_TITLE_OF_TIMES = re.compile(r"(time|(uhr)?zeit|heure|h?ora|tijd|tid)\b|$")


def holds_times(columns: Columns, name: str) -> bool:
    """Whether the column is of stamps or durations, and not of plain numbers."""
    first = columns.first_cell(name) if len(columns) else ""
    if not readings(first):
        return bool(re.search(r"\d", str(first)))
    if "hhmmss" in (hints := _hints(columns, name)):
        return all(_TIME_DIGITS.fullmatch(text_of(cell).zfill(6)) for cell in columns.cells(name))
    forms = [_EPOCH_NANOSECONDS, *[_DATE_DIGITS] * ("a count" not in hints)]
    return any(
        form.fullmatch(text_of(first))
        and all(form.fullmatch(text_of(cell)) for cell in columns.cells(name))
        for form in forms
    )


@dataclass
class TimeColumn:
    columns: Columns
    name: str
    named_order: str | None  # of the dates, by the user
    takes_times: bool = True  # of day, from the column beside one of dates

    @cached_property
    def hints(self) -> set[str]:
        return _hints(self.columns, self.name)

    @cached_property
    def texts(self) -> list[str]:
        """Dates are joined with the times of day in the column beside them."""
        texts = _texts(self.columns.cells(self.name))
        if "hhmmss" in self.hints and texts[0].isdecimal():
            return [":".join(re.findall("..", text.zfill(6))) for text in texts]
        for beside in (
            self.columns.beside(self.name) if self.takes_times and is_date(texts[0]) else ()
        ):
            is_titled = beside.header is None or _TITLE_OF_TIMES.match(beside.heading(self.name))
            if is_titled and is_time_of_day(text_of(beside.first_cell(self.name))):
                times = _texts(beside.cells(self.name))
                for row in (row for row, time in enumerate(times) if not is_time_of_day(time)):
                    raise TimeColumn(beside, self.name, None).fault(row, "is no time of day")
                return [f"{date} {time}" for date, time in zip(texts, times, strict=True)]
        return texts

    @property
    def has_durations(self) -> bool:
        return is_duration(self.texts[0])

    def fault(self, row: int, text: str) -> InputError:
        if is_missing(cell := self.columns.cells(self.name)[row]):
            return self.columns.missing(row, self.name)
        return InputError(f"{self.columns.where(row, self.name)}: {cell!r} {text}")

    @cached_property
    def stamps(self) -> Stamps:
        texts = self.texts
        if _EPOCH_NANOSECONDS.fullmatch(texts[0]):
            return Stamps(dict.fromkeys(DATE_ORDERS, np.array(texts, np.int64)), True)
        if _DATE_DIGITS.fullmatch(texts[0]):
            texts = [f"{text[:8]}T{text[8:]:0<4}" for text in texts]
        stamps = read_stamps(texts, self.fault)
        if (order := self.named_order) and order not in stamps.ticks:
            raise self.fault(0, f"begins dates that are not all {order}, as --dates says they are")
        return stamps

    def zone(self, ticks: Ticks) -> str | None:
        """One whose summer time these stamps show."""
        return None if self.stamps.has_offsets or "UTC" in self.hints else zone_shown(ticks)

    def likely_orders(self, orders: list[str]) -> list[str]:
        """Of those orders of day, month and year, the ones that the column speaks for.

        A log shows the day where it meets a change of summer time, or steps evenly over midnight.
        """
        ticks = self.stamps.ticks

        def is_unbroken(order: str) -> bool:
            steps = np.diff(np.unique(ticks[order]))
            return bool(len(steps)) and steps.max() <= min(10 * np.median(steps), DAY / 2)

        def is_customary(order: str) -> bool:
            """Dates with dots have the day first, unless then only their years would differ."""
            steps = np.diff(np.unique(ticks[order]))
            is_yearly = len(steps) > 0 and steps.min() >= 365 * DAY
            return order == "day-first" and is_dotted(self.texts[0]) and not is_yearly

        named = {self.named_order} if self.named_order else self.hints
        orders = [order for order in orders if order in named] or orders
        if np.ptp([ticks[order] for order in orders], axis=0).any():
            for is_shown in (lambda order: self.zone(ticks[order]), is_unbroken, is_customary):
                orders = [*filter(is_shown, orders)] or orders
        return orders

    @cached_property
    def short_rows(self) -> list[int]:
        """Those such as 12:30."""
        return [row for row, text in enumerate(self.texts) if is_short(text)]

    def seconds(self, short_form: str) -> Array:
        return read_durations(self.texts, self.fault, has_minutes_first=short_form == "mm:ss") / 1e9

    def short_form(self) -> str | None:
        """Whether 12:30 is h:mm or mm:ss, if the column shows it.

        Its heading may, or a fraction of a second, or the step from 59:59 to 1:00:00, from 59:59 to
        00:00, or from 23:59 to 00:00.
        """
        if not self.short_rows:
            return None
        if any(re.search("[.,]", self.texts[row]) for row in self.short_rows):
            return "mm:ss"
        if len(named := self.hints & PERIODS.keys()) == 1:
            return named.pop()
        if len(self.short_rows) < len(self.texts):
            return min(sorted(PERIODS), key=lambda form: np.abs(np.diff(self.seconds(form))).sum())
        for form, period in PERIODS.items():
            steps = np.abs(np.diff(values := self.seconds(form)))
            is_turn = values.max() < period and len(steps) > 1 and steps.max() > period / 2
            if is_turn and period - steps.max() <= 2 * np.sort(steps)[-2] < period / 4:
                return form
        return None

    def days(self) -> Array | None:
        """The dates beside these times of day, in seconds, with a row for each likely order."""
        for beside in self.columns.beside(self.name):
            if not is_date(text_of(beside.first_cell(self.name))):
                continue
            if all(map(is_date, _texts(beside.unique([self.name])[0].cells(self.name)))):
                dates = TimeColumn(beside, self.name, self.named_order, takes_times=False)
                ticks = dates.stamps.ticks
                return np.array([ticks[order] for order in dates.likely_orders([*ticks])]) / 1e9
        return None


def _texts(cells: list[Cell]) -> list[str]:
    return [unguarded(text_of(cell)).replace("\u2212", "-") for cell in cells]


def _hints(columns: Columns, name: str) -> set[str]:
    return {key for key, form in _IN_HEADING.items() if re.search(form, columns.heading(name))}
