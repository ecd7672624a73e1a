"""Refuses plain numbers that may be dates or times of day, and clocks that hide a lost day."""

import re

import numpy as np

from pata.support import DAY, SECOND, Array, DataWarning, Indices, InputError, warn
from pata.tables._cells import LAYOUT_ROWS, text_of
from pata.tables.times._column import TIME_DIGITS, TimeColumn, clock_digits
from pata.tables.times._headings import (
    TITLE_OF_DATES,
    TITLE_OF_DAY_COUNTS,
    TITLE_OF_HOURS,
    TITLE_OF_TIMES,
    TITLE_WITH_DATE,
    TITLE_WITH_DAY,
    WITHOUT_COLONS,
    names_dates,
)
from pata.tables.units._amounts import numbers_in, unit_of_amount
from pata.tables.units._spelling import unit_in_name

_LEAST_TIMES = 5  # Fewer may step evenly on a clock by chance.
_NIGHT = 6 * 3600  # seconds, at the least
_TITLE_OF_DATES_OR_DAYS = re.compile(rf"{TITLE_OF_DATES.pattern}|days?\W*$")
_PACKED_STAMP = "may be a date and a time; write it as 2024-03-01 14:30:00"
_OTHER_CLOCKS = {  # by how far their second and third parts count
    (24, 60): "days, hours and minutes; write such times as 1d 02:30:00",
} | dict.fromkeys(
    [(60, 100), (60, 50), (60, 30), (60, 25)],
    "minutes, seconds and their hundredths or frames; write such times as 02:30.5",
)
_DAY, _MONTH, _YEAR = r"([012]\d|3[01])", r"(0\d|1[012])", r"(19|20)?\d\d"
_PACKED_MONTH = re.compile(rf"(0?[1-9]|1[012])\.(19|20)\d\d?|20[0-3]\d{_MONTH}")
_PACKED_DATES = [  # A spreadsheet drops a zero at either end.
    re.compile(form)
    for form in (
        rf"({_DAY}|\d){_MONTH}{_YEAR}",
        rf"({_MONTH}|\d){_DAY}{_YEAR}",
        rf"\d\d{_MONTH}{_DAY}",
        _PACKED_MONTH,
        r"(0?[1-9]|[12]\d|3[01])\.(0?[1-9]|1[012])\.?",
    )
]


def require_no_disguise(column: TimeColumn) -> None:
    """Of a column of plain numbers. A curve's input is a time only by its name."""
    _require_no_packed_dates(column)
    _require_declared_clock(column)
    title = column.columns.title(column.name).casefold()
    is_named = TITLE_OF_TIMES.match(title) or "clock" in column.hints
    is_time = is_named or column.is_of_log
    if (column.unit_seconds or 0) in (60, 3600) or (is_time and not column.unit_seconds):
        require_no_point_for_colon(column)
    if column.takes_dates or (is_named and not column.unit_seconds):
        _require_colons(column)
        _require_no_skips(column)
    elif column.unit_seconds == 3600 and "elapsed" not in column.hints:
        _require_no_padded_hours(column)
    if column.takes_dates:
        _require_no_fractions_of_days(column)


def _require_no_padded_hours(column: TimeColumn) -> None:
    """Of such as 0830 hrs."""
    for row, cell in enumerate(column.columns.sample(column.name)[:LAYOUT_ROWS]):
        if re.fullmatch(r"0[1-9][0-5]\d", text_of(cell)):
            raise column.fault(row, "may be a time of day; write 08:30, or else drop the zero")


def _require_declared_clock(column: TimeColumn) -> None:
    for form in column.hints & WITHOUT_COLONS:
        for row, cell in enumerate(column.columns.cells(column.name)):
            if not TIME_DIGITS.fullmatch(clock_digits(cell, column.hints)):
                raise column.fault(row, f"is no time as {form}, which the column's name says")


def require_no_point_for_colon(column: TimeColumn) -> None:
    """Of numbers such as 0.45 and 1.00, if their steps are even only on a clock."""
    cells = column.columns.sample(column.name)[:LAYOUT_ROWS]
    if len({*map(unit_of_amount, cells)} - {""}) > 1 or any(":" in str(cell) for cell in cells):
        return
    numbers = np.array([min(own) for cell in cells if (own := numbers_in(cell, "."))])
    hundredths = np.unique((numbers * 100).round(6))
    if len(hundredths) < _LEAST_TIMES or (hundredths % 1).any() or (hundredths % 100 >= 60).any():
        return
    even = _even_steps(on_clock := hundredths - 40 * (hundredths // 100))
    is_exact = np.ptp(np.diff(on_clock)) == 0 and np.count_nonzero(np.diff(hundredths, 2)) > 2
    # A sampling plan may jump from 0.5 to 1, so from zero one jump shows nothing.
    by_chance = hundredths[0] < 100 or "elapsed" in column.hints
    if is_exact or even > max(_even_steps(hundredths) + by_chance, 3 / 4 * (len(hundredths) - 1)):
        raise column.fault(
            int((numbers % 1 > 0).argmax()),
            "may be a time of day or a duration with a point for a colon; write such times as "
            "1:30, or put hh.mm into the column's name if they are hours, and otherwise give them "
            "in seconds",
        )


def _require_no_skips(column: TimeColumn) -> None:
    """Of numbers that go from 59 straight to the next hundred, however finely they step."""
    numbers = column.columns.numbers(column.name)
    if "elapsed" in column.hints:
        return
    for row in _skips(numbers, least=100)[:1].tolist():
        text = "may be a time of day; put hhmmss or hhmm into the column's name, or else elapsed"
        raise column.fault(row, text)
    for row in _skips(numbers / 1000, least=10_000)[:1].tolist():  # with milliseconds
        raise column.fault(row, _PACKED_STAMP)


def _skips(times: Array, *, least: float) -> Indices:
    steps = np.diff(times)
    if not (steps > 0).any() or (times % 100 >= 60).any() or times.min() < least:
        return np.empty(0, np.intp)
    usual = np.median(steps[steps > 0])
    is_skip = (np.diff(times // 100) == 1) & (np.abs(steps - 40 - usual) < usual) & (usual < 10)
    return np.flatnonzero(is_skip) + 1


def _require_no_fractions_of_days(column: TimeColumn) -> None:
    """A spreadsheet shows 18:00 as 0.75 once the cell has lost its format."""
    title = column.columns.title(column.name).casefold()
    if not TITLE_OF_TIMES.match(title) or "elapsed" in column.hints or column.unit_seconds:
        return
    if not (len(times := column.columns.numbers(column.name)) and times[0] > 0 and times.max() < 1):
        return
    for _, dates in column.dates_nearby():
        if len({*zip(column.systems.tolist(), dates, strict=True)}) > column.systems.max() + 1:
            raise column.fault(
                0,
                "may be a time of day as a fraction of the date beside it; give the column the "
                "format of a time, or else put elapsed into its name",
            )


def _require_no_packed_dates(column: TimeColumn) -> None:
    """Of numbers such as 03062024 or 3.06 under a name such as `Date`, and of several months."""
    title = column.columns.title(column.name)
    texts = [*{text_of(cell) for cell in column.columns.sample(column.name)}]
    is_named = TITLE_WITH_DATE.search(title.casefold())
    has_years = len(texts) >= _LEAST_TIMES and max(map(len, texts)) > len("1.202")
    forms = _PACKED_DATES if is_named else [_PACKED_MONTH] * has_years
    if (
        has_years
        and not is_named
        and TITLE_OF_TIMES.match(title.casefold())
        and min(map(len, texts)) > 5
    ):
        forms = _PACKED_DATES[:4]
    if texts and not unit_in_name(title) and any(all(map(own.fullmatch, texts)) for own in forms):
        raise column.fault(0, "may be a date; write it as 2024-03-01, or else state its unit")


def warn_of_split_hours(column: TimeColumn) -> None:
    """Whole hours beside dates are not joined to them, as times of day are."""
    columns, name = column.columns, column.name
    is_hours = bool(TITLE_OF_HOURS.match(columns.heading(name).text))
    if not (is_hours or names_dates(columns, name)):
        return
    titles = _TITLE_OF_DATES_OR_DAYS if is_hours else TITLE_OF_HOURS
    for other in (
        own for own in columns.beside(name, titles) if titles.match(own.heading(name).text)
    ):
        hours = map(text_of, (columns if is_hours else other).sample(name))
        most = 23 if is_hours and not TITLE_OF_DATES.match(other.heading(name).text) else 2400
        if all(own.isdecimal() and int(own) <= most for own in hours):
            rows = {
                *zip(column.systems.tolist(), columns.cells(name), other.cells(name), strict=True)
            }
            if len(rows) > len({row[:2] for row in rows}):
                warn(
                    f"{columns.sheet.source}: rows with the same {columns.title(name)!r} differ in "
                    f"{other.title(name)!r}, which does not count; if it should, give whole stamps "
                    "such as 2024-03-01 06:00",
                    DataWarning,
                )


def require_no_other_clock(column: TimeColumn) -> None:
    """Of times such as 1:18:00 and 2:00:00, which step evenly only on another clock."""
    found = [re.fullmatch(r"(\d+):(\d\d):(\d\d)", text) for text in column.texts[:LAYOUT_ROWS]]
    if len(found) < _LEAST_TIMES or not all(found) or "h:mm:ss" in column.hints:
        return
    parts = np.unique(np.array([own.groups() for own in found if own], int), axis=0)
    least = max(_even_steps(parts @ [3600, 60, 1]) + 1, 3 / 4 * (len(parts) - 1))
    for (middle, last), cause in _OTHER_CLOCKS.items():
        fits = (parts[:, 1:] < [middle, last]).all()
        if fits and _even_steps(parts @ [middle * last, last, 1]) > least:
            raise column.fault(
                len(found) - 1, f"may be {cause}, and otherwise put h:mm:ss into the column's name"
            )


def require_no_lost_days(column: TimeColumn) -> None:
    """Times of day are read on through one midnight, and a count of days may show more."""
    for days in column.columns.beside(column.name, TITLE_OF_DAY_COUNTS):
        is_titled = TITLE_OF_DAY_COUNTS.match(days.heading(column.name).text)
        is_whole = all(text_of(cell).isdecimal() for cell in days.sample(column.name))
        if (is_titled or is_whole) and len(days) > 1 and column.has_times_of_day:
            steps = np.diff(days.numbers(column.name, optional=True))
            moves = np.diff(column.seconds("h:mm"))
            midnights = moves < 0
            # Under any name, it counts days if it mostly changes just at midnight.
            is_turn = midnights & (moves % (DAY / SECOND) <= np.median(moves))
            is_counter = (steps[is_turn] == 1).sum() >= max((steps[~is_turn] != 0).sum(), 2)
            is_lost = (steps > midnights) & (np.diff(column.systems) == 0)
            is_lost &= bool(is_titled or is_counter)
            for row in np.flatnonzero(is_lost)[:1].tolist():
                raise InputError(
                    f"{days.where(row + 1, column.name)}: days are missing here, which the times "
                    "do not show; give whole dates, as in 2024-03-01"
                )


def require_no_nights(column: TimeColumn) -> None:
    """A clock that starts again begins a new run, but a count of days may show a night there."""
    for days in column.columns.beside(column.name, TITLE_WITH_DAY):
        is_count = all(text_of(cell).isdecimal() for cell in days.sample(column.name))
        if (
            is_count
            and TITLE_WITH_DAY.match(days.heading(column.name).text)
            and column.has_times_of_day
        ):
            times, counts = (
                column.seconds("h:mm"),
                np.diff(days.numbers(column.name, optional=True)),
            )
            is_long = (np.diff(times) % (DAY / SECOND) > _NIGHT) | (counts > 1) | counts.all()
            is_night = (counts > 0) & is_long & (times[1:] > 0)
            for row in np.flatnonzero(is_night & (np.diff(column.systems) == 0))[:1].tolist():
                raise InputError(
                    f"{days.where(row + 1, column.name)}: the day changes, which the times do not "
                    "show; give whole dates or the time since the start or, if each day is a run "
                    "of its own, name this column in --task"
                )


def _require_colons(column: TimeColumn) -> None:
    """Of numbers such as 0930 or 101550, which would make an hour or a minute a hundred long.

    They show by a leading zero, or by steps that are even only on a clock.
    """
    texts = [*map(text_of, column.columns.sample(column.name)[:LAYOUT_ROWS])]
    whole = [re.sub(r"[.,]0+$", "", text) for text in texts]
    if _end_in_a_clock(whole) and "elapsed" not in column.hints:
        raise column.fault(0, _PACKED_STAMP)
    for form in ("hhmm", "hhmmss"):
        digits = [clock_digits(text, {form}) for text in whole]
        if not (digits and all(own.isdecimal() and TIME_DIGITS.fullmatch(own) for own in digits)):
            continue
        numbers = np.array(digits, dtype=int) // (1 if form == "hhmmss" else 100)
        clock = numbers - 40 * (numbers // 100) - 2400 * (numbers // 10_000)
        even, as_numbers = _even_steps(clock), _even_steps(numbers)
        # A sampling plan may jump from 50 to 100, so from zero one jump shows nothing.
        is_even = even > max(as_numbers + (numbers.min() < 100), 3 / 4 * (len(texts) - 1))
        is_padded = any(re.fullmatch(rf"0[1-9]\d{{{len(form) - 2}}}", text) for text in texts)
        if is_padded or (is_even and "elapsed" not in column.hints):
            advice = "or else drop the zero" if is_padded else "or else elapsed"
            raise column.fault(
                0, f"may be a time of day; put {form} into the column's name, {advice}"
            )


def _end_in_a_clock(texts: list[str]) -> bool:
    """Whether long numbers step more evenly if their last digits are a time of day."""
    if not texts or not all(re.fullmatch(r"\d{9,17}", text) for text in texts):
        return False
    for tails in ([f"{text[-4:]}00" for text in texts], [text[-6:] for text in texts]):
        if all(map(TIME_DIGITS.fullmatch, tails)):
            seconds = np.array([[own[:2], own[2:4], own[4:]] for own in tails], int) @ [3600, 60, 1]
            even = _even_steps(np.cumsum(np.diff(seconds, prepend=0) % (DAY // SECOND)))
            if even > max(_even_steps(np.array(texts, int)), 3 / 4 * (len(texts) - 1)):
                return True
    return False


def _even_steps(times: Indices | Array) -> int:
    """How many of the steps forward are about the usual one."""
    steps = np.diff(times)[np.diff(times) > 0]
    return int(np.sum(np.abs(steps / np.median(steps) - 1) < 1 / 3)) if len(steps) else 0
