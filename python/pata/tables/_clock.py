"""Reads a column of times alike in every file of a study."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pata.support import Array, DataWarning, InputError, warn
from pata.tables._cells import text_of
from pata.tables._columns import Columns
from pata.tables._csv import unguarded
from pata.tables._numbers import is_missing, readings
from pata.tables._roles import DATE_ORDERS

if TYPE_CHECKING:
    from pata.tables._stamps import Fault, Ticks

Form = Literal["numbers", "durations", "stamps", "mixed"]
_EPOCH_NANOSECONDS = re.compile(r"1[0-9]{18}")  # A float would round these to 256 ns.
_DATE_DIGITS = re.compile(  # 20240301, with any hours, minutes and seconds
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){1,2})?"
)
_DAY, _HOUR = 86400.0, 3600.0
_IN_HEADER = {
    "day-first": r"dd?\Wmm?\Wyy",
    "month-first": r"mm?\Wdd?\Wyy",
    "year-first": r"yy\Wmm\Wdd",
    "h:mm": r"\b(hh?|hours?|hrs?):(mm?|mins?)\b(?!:)",
    "mm:ss": r"(?<!:)\b(mm?|mins?):(ss?|secs?)\b",
}


class Times(NamedTuple):
    values: Array  # Stamps and durations are in seconds.
    form: Form
    period: float | None = None  # after which their clock may show zero again


@dataclass
class Clock:
    """What the files so far have settled about one column. A study stores it."""

    form: Form | None = None
    example: str = ""  # the first stamp or duration, as it was written
    # The earliest stamp of the first file, in nanoseconds since 1970, under each order of day,
    # month and year that is still possible. All the times read so far hold under each of them.
    origins: dict[str, int] = field(default_factory=dict)
    has_offsets: bool = False
    zone: str | None = None  # whose summer time the local times have shown
    short_form: str | None = None  # what 12:30 means: "h:mm" or "mm:ss"

    def read(self, columns: Columns, name: str, order: str | None) -> Times:
        """order: of the dates, if the user has named it."""
        if not holds_times(columns, name) or (
            self.form == "numbers" and readings(columns.first_cell(name))
        ):
            return Times(columns.numbers(name), "numbers")
        from pata.tables import _stamps  # It needs pandas, which is slow to import.

        cells = columns.cells(name)
        texts = [unguarded(text_of(cell)).replace("\u2212", "-") for cell in cells]

        def fault(row: int, text: str) -> InputError:
            if is_missing(cells[row]):
                return columns.missing(row, name)
            return InputError(f"{columns.where(row, name)}: {cells[row]!r} {text}")

        title = columns.title(name).casefold()
        hints = {key for key, pattern in _IN_HEADER.items() if re.search(pattern, title)}
        if _stamps.is_duration(texts[0]):
            self.example = self.example or texts[0]
            return self._durations(texts, hints, fault)
        if _EPOCH_NANOSECONDS.fullmatch(texts[0]):
            stamps = _stamps.Stamps(dict.fromkeys(DATE_ORDERS, np.array(texts, np.int64)), True)
        elif _DATE_DIGITS.fullmatch(texts[0]):
            stamps = _stamps.read_stamps([f"{text[:8]}T{text[8:]:0<4}" for text in texts], fault)
        else:
            stamps = _stamps.read_stamps(texts, fault)
        if is_first := not self.origins:
            self.example, self.has_offsets = texts[0], stamps.has_offsets
        elif stamps.has_offsets != self.has_offsets:
            raise fault(
                0,
                f"cannot be compared with the earlier {self.example!r}, as only one of them has "
                "an offset from UTC; write both with one, or both without",
            )
        if order and order not in stamps.ticks:
            raise fault(0, f"begins dates that are not all {order}, as --dates says they are")
        named = {order} if order else hints & stamps.ticks.keys()
        ticks, origin = self._settled(stamps.ticks, named, fault)
        if self.has_offsets or not (zone := self.zone or _stamps.zone_shown(ticks)):
            return Times((ticks - origin) / 1e9, "stamps")
        if (steady := _stamps.in_utc(ticks, zone)) is None:
            raise fault(
                0,
                "begins times that are ambiguous, as summer time begins or ends among them; add "
                "their offsets from UTC in every file, as in 2024-10-27 02:30:00+01:00",
            )
        if is_first:  # The earliest moment need not have the lowest stamp.
            later = int(ticks[steady.argmin()]) - origin
            self.origins = {order: own + later for order, own in self.origins.items()}
            origin += later
        self.zone = zone
        return Times((steady - _stamps.moment_in_utc(origin, zone)) / 1e9, "stamps")

    def note(self, form: Form) -> None:
        """Measurements have been read in this form."""
        self.form = form if self.form in (None, form) else "mixed"

    def rounded(self, seconds: Array) -> Array:
        """Points of a grid, without digits that nobody would write."""
        units = [_DAY] * (self.form == "stamps" and len(self.example) <= len("01 Mar 2024"))
        units += [10.0**-digits for digits in range(10)]
        spacing = np.diff(np.unique(seconds)).min(initial=np.inf)
        unit = next((unit for unit in units if unit <= spacing), units[-1])
        return np.round(seconds / unit) * unit if np.isfinite(spacing) else seconds

    def write(self, seconds: Array) -> list[str]:
        """In the form of the first file."""
        from pata.tables import _stamps

        ticks = np.round(seconds * 1e9).astype(np.int64)
        if self.form == "durations":
            return _stamps.write_durations(ticks, has_minutes_first=self.short_form == "mm:ss")
        order, origin = next(iter(self.origins.items()))
        origin = _stamps.moment_in_utc(origin, self.zone) if self.zone else origin
        return _stamps.write_stamps(origin + ticks, self.example, order, self.zone)

    def _durations(self, texts: list[str], hints: set[str], fault: "Fault") -> Times:
        from pata.tables import _stamps

        shorts = [row for row, text in enumerate(texts) if _stamps.is_short(text)]
        has_fractions = any(re.search("[.,]", texts[row]) for row in shorts)
        forms = {"mm:ss"} if has_fractions or not shorts else hints & {"h:mm", "mm:ss"}
        seconds: dict[str, Array] = {
            form: _stamps.read_durations(texts, fault, has_minutes_first=form == "mm:ss") / 1e9
            for form in sorted(forms or ("h:mm", "mm:ss"))
        }
        form = next(iter(seconds))
        if len(seconds) > 1:
            shown = _short_form_shown(seconds, is_mixed=len(shorts) < len(texts))
            if not (shown or self.short_form):
                text = (
                    "is ambiguous, and was read as hours and minutes; if it is minutes and "
                    "seconds, put mm:ss into the column's name, and otherwise h:mm"
                )
                warn(str(fault(shorts[0], text)), DataWarning)
            form = shown or self.short_form or "h:mm"
        if shorts:
            self.short_form = self.short_form or form
        values = seconds[form]
        period = _HOUR if form == "mm:ss" and len(shorts) == len(texts) else _DAY
        is_cyclic = ":" in texts[0] and values.min() >= 0 and values.max() < period
        return Times(values, "durations", period if is_cyclic else None)

    def _settled(
        self, ticks: "dict[str, Ticks]", named: set[str], fault: "Fault"
    ) -> "tuple[Ticks, int]":
        """The stamps and the origin, under an order of the dates that leaves no doubt."""
        origins = self.origins or {order: int(own.min()) for order, own in ticks.items()}
        orders = [order for order in ticks if order in origins]
        # This file and the earlier ones may be written differently.
        if not orders or (named and not named & origins.keys()):
            pairs = [(ticks[a], origins[b]) for a in _narrowed(ticks, named) for b in origins]
        else:
            orders = _narrowed({order: ticks[order] for order in orders}, named)
            pairs = [(ticks[order], origins[order]) for order in orders]
            origins = {order: origins[order] for order in orders}
        since = [own - origin for own, origin in pairs]
        for row in np.flatnonzero(np.ptp(since, axis=0))[:1].tolist():
            raise fault(
                row,
                f"is ambiguous, as no date shows which part is the day; say so with --dates "
                f"{' or --dates '.join(orders or ticks)}, or write dates as 2024-03-01",
            )
        self.origins = origins
        return pairs[0]


def holds_times(columns: Columns, name: str) -> bool:
    """Whether the column is of stamps or durations, and not of plain numbers."""
    first = columns.first_cell(name) if len(columns) else ""
    if readings(first):
        return any(
            form.fullmatch(text_of(first))
            and all(form.fullmatch(text_of(c)) for c in columns.cells(name))
            for form in (_EPOCH_NANOSECONDS, _DATE_DIGITS)
        )
    return bool(re.search(r"\d", str(first)))


def _narrowed(ticks: "dict[str, Ticks]", named: set[str]) -> list[str]:
    """A log that steps evenly over midnight shows which part of its dates is the day.

    So does one that meets a change of summer time.
    """
    from pata.tables._stamps import zone_shown

    is_open = bool(np.ptp([*ticks.values()], axis=0).any())

    def is_unbroken(own: "Ticks") -> bool:
        steps = np.diff(np.unique(own)) / 1e9
        return bool(len(steps)) and steps.max() <= min(10 * np.median(steps), _DAY / 2)

    return (
        [order for order in ticks if order in named]
        or [order for order, own in ticks.items() if is_open and zone_shown(own)]
        or [order for order, own in ticks.items() if is_open and is_unbroken(own)]
        or list(ticks)
    )


def _short_form_shown(seconds: dict[str, Array], *, is_mixed: bool) -> str | None:
    """By the step from 59:59 to 1:00:00, from 59:59 to 00:00, or from 23:59 to 00:00."""
    if is_mixed:
        return min(seconds, key=lambda form: np.abs(np.diff(seconds[form])).sum())
    for form, period in (("mm:ss", _HOUR), ("h:mm", _DAY)):
        steps = np.abs(np.diff(values := seconds[form]))
        is_turn = values.max() < period and len(steps) > 1 and steps.max() > period / 2
        if is_turn and period - steps.max() <= 2 * np.sort(steps)[-2] < period / 4:
            return form
    return None
