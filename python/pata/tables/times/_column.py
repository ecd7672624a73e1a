"""A column of stamps or durations, and what it shows on its own about how to read it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pata.support import (
    DAY,
    HOUR,
    SECOND,
    Array,
    Indices,
    InputError,
    Stamps,
    Ticks,
    is_date,
    is_dotted,
    is_duration,
    is_short,
    is_time_of_day,
    read_durations,
    read_stamps,
    write_durations,
)
from pata.tables._cells import LONG_TABLE, Cell, text_of
from pata.tables._columns import Columns
from pata.tables._csv import unguarded
from pata.tables._numbers import is_ambiguous, is_missing, readings
from pata.tables._roles import DATE_ORDERS
from pata.tables.times._fractions import with_padded_milliseconds
from pata.tables.times._headings import (
    TITLE_OF_DAYS,
    TITLE_OF_HALVES,
    TITLE_OF_TIMES,
    WITHOUT_COLONS,
    hints_of,
    names_dates,
    short_forms_of,
)
from pata.tables.times._stopwatch import KNOWN_CLOCK, DatedTimes, Earlier
from pata.tables.times._summer_time import zone_shown
from pata.tables.times._swapped_dates import check_for_swapped_dates
from pata.tasks import amount_in, dimension, unit_ratio

PERIODS = {"mm:ss": HOUR / SECOND, "h:mm": DAY / SECOND}  # after which such a clock shows zero
_EPOCH_NANOSECONDS = re.compile(r"1[0-9]{18}")  # A float would round these to 256 ns.
_DATE_DIGITS = re.compile(  # 20240301, with any hours, minutes and seconds
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){,2})?"
)
# A spreadsheet's days from 2018 to 2036. None of them could be a date without its first zero.
_DAY_NUMBERS, _DAY_ZERO = range(43_200, 50_000), np.datetime64("1899-12-30")
_ORDINAL = re.compile(r"^(day|week|hour) ?(\d+)$", re.IGNORECASE)
_COUNT_AND_UNIT = re.compile(r"(-?\d+(?:[.,]\d+)?) ?([A-Za-z]+)\.?")
_HALF = re.compile(r"[ap]\.?m\.?", re.IGNORECASE)
_NO_DATE = re.compile(r"(1900-01-01|1899-12-3[01])[T ]")  # what programs give a bare time of day
_DAYS_AS_DATE = re.compile(r"^1900-01-(\d\d)[T ]")
_TYPED_PAST_A_DAY = re.compile(r"(2[4-9]|[3-5]\d):\d\d:00")  # A spreadsheet shows 24:30 so.
_FRENCH = re.compile(r"^(\d\d?) ?h ?([0-5]\d)$")  # 23h00 may be a time of day.
_MIDNIGHT = re.compile(r"[T ]00:00:00$")
TIME_DIGITS = re.compile(r"([01]\d|2[0-3])[0-5]\d[0-5]\d(\.\d+)?|240000")


def has_stamps_or_durations(columns: Columns, name: str) -> bool:
    """Whether the column is of stamps or durations, and not of plain numbers."""
    first = columns.first_cell(name) if len(columns) else ""
    if not readings(first):
        amount, is_length = amount_in(str(first)), unit_ratio(columns.heading(name).unit, "m")
        own = amount and (amount.unit != "m" or is_length) and dimension(amount.unit)
        return bool(re.search(r"\d", str(first))) and not (own and own.base != "s")
    later = columns.sample(name)[: None if columns.heading(name).unit_seconds else 9]
    is_known = text_of(first) == "0" or columns.heading(name).unit_seconds
    if is_known and any(is_duration(cell) for cell in later if isinstance(cell, str)):
        return True
    if (hints := hints_of(columns, name)) & WITHOUT_COLONS:
        return all(TIME_DIGITS.fullmatch(clock_digits(cell, hints)) for cell in columns.cells(name))
    forms = [_EPOCH_NANOSECONDS, *[_DATE_DIGITS] * ("a count" not in hints)]
    return any(
        form.fullmatch(text_of(first))
        and all(form.fullmatch(text_of(cell)) for cell in columns.cells(name))
        for form in forms
    )


class Dated(NamedTuple):
    beside: Columns  # with the dates in the place of the times
    dates: list[str]
    times: DatedTimes


@dataclass
class TimeColumn:
    columns: Columns
    name: str
    named_order: str | None  # of the dates, by the user
    takes_dates: bool = False  # from the column beside times of day, as a log does
    keys: Sequence[str] = ()  # the columns that tell systems apart
    earlier: Earlier = field(default_factory=Earlier)
    is_asked: bool = False  # for a prediction, and not measured
    is_of_log: bool = False  # and no input of a curve

    @cached_property
    def hints(self) -> set[str]:
        return hints_of(self.columns, self.name)

    @property
    def holds_times(self) -> bool:
        """A spreadsheet's day numbers are stamps only with the times of day beside them."""
        return has_stamps_or_durations(self.columns, self.name) or (
            len(self.columns) > 0 and self.times_beside is not None
        )

    @property
    def unit_seconds(self) -> float | None:
        return self.columns.heading(self.name).unit_seconds

    @cached_property
    def times_beside(self) -> Columns | None:
        """The column that has the times of day, if this one has only dates."""
        twin = re.escape(self.columns.title(self.name).casefold().replace("date", "time"))
        titles = re.compile(rf"{TITLE_OF_TIMES.pattern}|{twin}\s*$")
        for beside in self.columns.beside(self.name, titles):
            is_titled = beside.header is None or titles.match(beside.heading(self.name).text)
            if not (dates := _dates(self.columns, self.name)):
                continue
            if not (is_titled or self._tells_rows_apart(beside, dates)):
                continue
            # Several rows of a log on one date need their times, even if those are unreadable.
            is_needed = self.takes_dates and beside.heading(self.name).text.strip() in (
                "time",
                "zeit",
            )
            is_needed = is_needed and self._shares_dates(dates)
            if is_needed or TimeColumn(beside, self.name, None).has_times_of_day:
                return beside
        return None

    @cached_property
    def dates_beside(self) -> list[str] | None:
        """Those of these times of day, unless a stopwatch took them."""
        dated = self.dated
        return dated.dates if dated and self._keeps_dates(dated.times, self.earlier) else None

    @cached_property
    def dated(self) -> Dated | None:
        """If these may be times of day, and have dates beside them."""
        if not self.takes_dates or self.hints & {"elapsed", "mm:ss"} or not self.has_times_of_day:
            return None
        for beside, dates in self.dates_nearby():
            if all(map(is_time_of_day, self._own)):
                return Dated(beside, dates, self._with_dates(dates, self._own))
        return None

    @cached_property
    def texts(self) -> list[str]:
        """A date and a time of day in two columns are joined."""
        if dates := self.dates_beside:
            return [*map("{} {}".format, dates, self._own)]
        if (beside := self.times_beside) is None:
            return self._own
        times, dates = TimeColumn(beside, self.name, None), _dates(self.columns, self.name) or []
        for row in (row for row, time in enumerate(times.texts) if not is_time_of_day(time)):
            raise times.fault(row, "is no time of day such as 16:30")
        # To choose the dates as the time is to say that they count.
        if not times._keeps_dates(self._with_dates(dates, times.texts), KNOWN_CLOCK):
            title = beside.title(self.name)
            raise self.fault(
                0, f"begins dates that {title!r} does not follow; take that as the time"
            )
        return [*map("{} {}".format, dates, times.texts)]

    def dates_nearby(self) -> Iterator[tuple[Columns, list[str]]]:
        """Unreadable ones come last. They are refused where they count, and never passed over."""
        twin = re.escape(self.columns.title(self.name).casefold().replace("time", "date"))
        others = self.columns.beside(self.name, re.compile(f"{TITLE_OF_DAYS.pattern}|{twin}$"))
        yield from ((own, dates) for own in others if (dates := _dates(own, self.name)))
        for own in others:
            if own.header and names_dates(own, self.name):
                dates = _dates(own, self.name, are_titled=True) or []
                if len({*dates} - {""}) > (0 if self.earlier.has_dates else 1):
                    yield own, dates

    def _keeps_dates(self, times: DatedTimes, earlier: Earlier) -> bool:
        if "elapsed" in self.hints:
            return False
        if "clock" in self.hints or _HALF.search(self._own[0]):
            return True
        if (verdict := times.keep_dates(earlier, are_asked=self.is_asked)) is None:
            raise InputError(
                f"{self.columns.where(times.telling_row, self.name)}: it is ambiguous whether the "
                "date beside this time counts, as the times of this file or an earlier one may be "
                "a stopwatch's; put elapsed into the column's name if they are, and otherwise clock"
            )
        return verdict

    def _with_dates(self, dates: list[str], times: list[str]) -> DatedTimes:
        seconds = read_durations(times, self.fault, has_minutes_first=False) / SECOND
        found = DatedTimes(dates, seconds, self.systems)
        for row in [] if _HALF.search(times[0]) else found.afternoons()[:1]:
            raise InputError(
                f"{self.columns.where(row, self.name)}: the time goes back within a day, as if "
                "it lacked a PM; add AM and PM, or write hours up to 23"
            )
        return found

    @property
    def systems(self) -> Indices:
        return self.columns.unique([key for key in self.keys if key in self.columns.places])[1]

    def _tells_rows_apart(self, beside: Columns, dates: list[str]) -> bool:
        """Whether rows of one system and date differ in that column, whatever its name."""
        rows = [*zip(self.systems.tolist(), dates, beside.cells(self.name), strict=True)]
        is_elapsed = "elapsed" in hints_of(beside, self.name)
        return not is_elapsed and len({*rows}) > len({row[:2] for row in rows})

    def _shares_dates(self, dates: list[str]) -> bool:
        return len({*zip(self.systems.tolist(), dates, strict=True)}) < len(dates)

    @property
    def has_times_of_day(self) -> bool:
        first = _texts([self.columns.first_cell(self.name)])[0]
        is_disguised = self.hints & WITHOUT_COLONS or _NO_DATE.match(first)
        return is_time_of_day(self._own[0] if is_disguised else first)

    @cached_property
    def _own(self) -> list[str]:
        texts = with_padded_milliseconds(_texts(self.columns.cells(self.name)))
        texts = texts if ":" in texts[0] else self._without_groups(texts)
        if self.hints & WITHOUT_COLONS and readings(texts[0]):
            return [
                re.sub("^(..)(..)", r"\1:\2:", clock_digits(text, self.hints)) for text in texts
            ]
        if (blank := _NO_DATE.match(texts[0])) and all(t.startswith(blank[0]) for t in texts):
            return [text.removeprefix(blank[0]) for text in texts]
        if is_duration(texts[0]):  # pandas makes a date of a workbook's 24:00.
            texts = [_DAYS_AS_DATE.sub(r"\1 days ", text) for text in texts]
        if (unit := self.unit_seconds) and any(map(is_duration, texts)):
            return [*map(partial(_as_duration, unit), texts)]
        if "0" in texts and any(map(is_duration, texts[:9])):  # Zero needs no unit.
            return ["0 s" if text == "0" else text for text in texts]
        for beside in self.columns.beside(self.name, TITLE_OF_HALVES):
            if _HALF.fullmatch(text_of(beside.first_cell(self.name))) and is_time_of_day(texts[0]):
                return [*map("{} {}".format, texts, beside.cells(self.name))]
        return texts

    def _without_groups(self, texts: list[str]) -> list[str]:
        """The table's decimal mark says what 1,000 h is."""
        parts = [*map(_COUNT_AND_UNIT.fullmatch, texts)]
        if not any(own and is_ambiguous(own[1]) for own in parts):
            return texts
        counts: list[Cell] = [own[1] if own else "" for own in parts]
        values = self.columns.parsed(self.name, counts, optional=True)
        return [
            f"{value:.12g} {own[2]}" if own and is_ambiguous(own[1]) else text
            for text, own, value in zip(texts, parts, values, strict=True)
        ]

    @property
    def has_durations(self) -> bool:
        return is_duration(self.texts[0])

    @property
    def is_dotted(self) -> bool:
        return is_dotted(self.texts[0])

    def fault(self, row: int, text: str) -> InputError:
        if is_missing(cell := self.columns.cells(self.name)[row]):
            return self.columns.missing(row, self.name)
        cell = self.texts[row] if self.dates_beside else cell
        return InputError(f"{self.columns.where(row, self.name)}: {cell!r} {text}")

    @cached_property
    def stamps(self) -> Stamps:
        texts = self.texts
        if _EPOCH_NANOSECONDS.fullmatch(texts[0]):
            return Stamps(dict.fromkeys(DATE_ORDERS, np.array(texts, np.int64)), True)
        if _DATE_DIGITS.fullmatch(texts[0]):
            texts = [f"{text[:8]}T{text[8:]:0<4}" for text in texts]
        if (dates := self.dates_beside) and not is_date(dates[0]):
            raise self.fault(0, "has no whole date; write its date as 2024-03-01")
        stamps = read_stamps(texts, self.fault)
        if (order := self.named_order) and order not in stamps.ticks:
            raise self.fault(0, f"begins dates that are not all {order}, as --dates says they are")
        if not (self.is_asked or stamps.has_offsets):
            check_for_swapped_dates(texts, next(iter(stamps.ticks.values())), self.fault)
        return stamps

    def zone(self, ticks: Ticks) -> str | None:
        """One whose summer time these stamps show."""
        return None if self.stamps.has_offsets or "UTC" in self.hints else zone_shown(ticks)

    def likely_orders(self, orders: list[str], *, trusts_custom: bool = True) -> list[str]:
        """Of those orders of day, month and year, the ones that the column speaks for.

        A log shows the day where it meets a change of summer time, or steps evenly over midnight.
        """
        ticks = self.stamps.ticks

        def passes_midnight(order: str) -> bool:
            steps = np.diff(moments := np.unique(ticks[order]))
            nights = steps[np.diff(moments // DAY) > 0]
            return bool(len(nights)) and nights.min() <= min(10 * np.median(steps), DAY / 2)

        def is_customary(order: str) -> bool:
            """Dates with dots have the day first, unless then only their years would differ."""
            steps = np.diff(np.unique(ticks[order]))
            is_yearly = len(steps) > 0 and steps.min() >= 365 * DAY
            return trusts_custom and order == "day-first" and self.is_dotted and not is_yearly

        named = {self.named_order} if self.named_order else self.hints
        orders = [order for order in orders if order in named] or orders
        if np.ptp([ticks[order] for order in orders], axis=0).any():
            for is_shown in (lambda order: self.zone(ticks[order]), passes_midnight, is_customary):
                orders = [*filter(is_shown, orders)] or orders
        return orders

    @cached_property
    def short_rows(self) -> list[int]:
        """Those such as 12:30."""
        return [row for row, text in enumerate(self.texts) if is_short(text)]

    def seconds(self, short_form: str) -> Array:
        return read_durations(self.texts, self.fault, has_minutes_first=short_form == "mm:ss") / 1e9

    @property
    def moments(self) -> Array:
        """In any unit, and under any reading that is possible."""
        if not self.holds_times:
            return self.columns.numbers(self.name)
        if self.has_durations:
            return self.seconds(self.short_form() or "h:mm")
        return self.stamps.ticks[self.likely_orders([*self.stamps.ticks])[0]] / SECOND

    def short_form(self) -> str | None:
        """Whether 12:30 is h:mm or mm:ss, if the column shows it.

        Its heading may, or a fraction of a second, or the step from 59:59 to 1:00:00, from 59:59 to
        00:00, or from 23:59 to 00:00.
        """
        if not self.short_rows:
            return None
        if any(re.search("[.,]", self.texts[row]) for row in self.short_rows):
            return "mm:ss"
        if len(named := short_forms_of(self.columns, self.name)) == 1:
            return named.pop()
        if full := {*self.texts} - {self.texts[row] for row in self.short_rows}:
            if all(map(_TYPED_PAST_A_DAY.fullmatch, full)):
                return None
            return min(sorted(PERIODS), key=lambda form: _unevenness(self.seconds(form)))
        for form, period in PERIODS.items():
            steps = np.abs(np.diff(values := self.seconds(form)))[np.diff(self.systems) == 0]
            is_turn = values.max() < period and len(steps) > 1 and steps.max() > period / 2
            if is_turn and period - steps.max() <= 2 * np.sort(steps)[-2] < period / 4:
                return form
        return None


def _dates(columns: Columns, name: str, *, are_titled: bool = False) -> list[str] | None:
    """If the column has nothing else. Workbooks and frames give a date the time of midnight."""

    may_be_numbered = names_dates(columns, name)

    def bare(text: str) -> str:
        for number in readings(text).values() if may_be_numbered else ():
            if number % 1 == 0 and int(number) in _DAY_NUMBERS:
                return str(_DAY_ZERO + int(number))
        is_digits = len(text) == len("20240301") and _DATE_DIGITS.fullmatch(text)
        return f"{text[:4]}-{text[4:6]}-{text[6:]}" if is_digits else _MIDNIGHT.sub("", text)

    if not are_titled and not is_date(bare(_texts([columns.first_cell(name)])[0])):
        return None
    if len(columns) > LONG_TABLE and any(":" in bare(t) for t in _texts(columns.sample(name))):
        return None  # A log may well begin at midnight.
    firsts, codes = columns.unique([name])
    dates = [*map(bare, _texts(firsts.cells(name)))]
    if any(":" in date for date in dates):
        return None
    return [*accumulate((dates[code] for code in codes), lambda above, own: own or above)]


def clock_digits(cell: Cell, hints: set[str]) -> str:
    """As hhmmss. A spreadsheet drops the zeros at either end of 09.30."""
    whole, point, rest = text_of(cell).replace(",", ".").partition(".")
    if "hhmmss" in hints:
        return f"{whole:0>6}{point}{rest}"
    return f"{text_of(cell):0>4}00" if "hhmm" in hints else f"{whole:0>2}{rest:0<2}00"


def _unevenness(times: Array) -> tuple[int, float]:
    """How often they turn back, and how far they go in all."""
    steps = np.diff(times)
    return int(min((steps < 0).sum(), (steps > 0).sum())), float(np.abs(steps).sum())


def _as_duration(unit: float, text: str) -> str:
    """Of a bare number in that unit. 1,500 may be two numbers, and stays as it is."""
    if len(values := {*readings(text).values()}) != 1:
        return text
    return write_durations(
        np.array([round(values.pop() * unit * SECOND)]), has_minutes_first=False
    )[0]


def _texts(cells: list[Cell]) -> list[str]:
    texts = (unguarded(text_of(cell)).replace("\u2212", "-") for cell in cells)
    texts = (_FRENCH.sub(r"\1:\2:00", text.removeprefix("0 days ")) for text in texts)
    return [_ORDINAL.sub(_turned, text) for text in texts]


def _turned(ordinal: re.Match[str]) -> str:
    return f"{ordinal[2]} {ordinal[1].lower()}"
