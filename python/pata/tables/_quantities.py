"""Parameters whose cells carry their unit, such as 150 °C or 0:05:00, as numbers and back."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pata.support import Array, InputError, LabelWarning, listing, warn
from pata.tables._cells import Cell, text_of
from pata.tables._columns import Columns
from pata.tables._csv import unguarded
from pata.tables._headings import hints_of
from pata.tables._numbers import is_missing, readings
from pata.tables._stamps import SECOND, is_duration, is_short, read_durations, write_durations

_CLOCKS = ("h:mm", "mm:ss")  # As units, these count in seconds. They say what 12:30 means.
_SECONDS = {
    r"s|sec(ond)?s?|h:mm|mm:ss": 1,
    r"min(ute)?s?": 60,
    r"h|(hr|hour)s?": 3600,
    r"d|days?": 86_400,
    r"(wk|week)s?": 604_800,
}
_PREFIXES = dict(zip("pnuμmckKMG", (-12, -9, -6, -6, -3, -2, 3, 3, 6, 9), strict=True)) | {"": 0}
_METRIC = re.compile(
    r"(?P<prefix>[pnuμmckKMG]??)(?P<base>(?:[mgslLMAVWNJKFTΩ]|mol|Pa|bar|Hz|[Oo]hm|[AW]h|eV|Da|N·?m)"
    r"(?:/\S+)?)"
)
_OTHER = re.compile(
    r"(?i)(?:[°o]|deg ?)?[cf]|°|deg(?:ree)?s?|rad|rpm|psi[ag]?|barg|atm|torr|mmhg|pp[mb]|phr|dbm?"
    r"|(?:wt|vol|mol|at)\.? ?%|% ?(?:rh|[wv]/[wv])|eq(?:uiv)?\.?|in(?:ch(?:es)?)?|ft|lbs?|oz|mph"
    r"|kph|(?:knot|kt)s?|hp|cp|sccm|[gl]pm|[mc]?m[23]|(?:month|year|layer|cycle)s?|pass(?:es)?"
)
_CELL = re.compile(r"(?P<number>[+\u2212-]?[\d.,]*\d)(?P<gap>\s*)(?P<unit>[^\d\s.,:+-].{,11})")
_GRADES = "ABFHJLPT"  # Right after a whole number, these name a kind, as in 316L.
_WAY_OUT = "or name the column in --categorical"


class _Quantity(NamedTuple):
    number: Cell
    gap: str
    unit: str


@dataclass(frozen=True)
class Notation:
    """The unit that a column counts in, and how it is written."""

    unit: str
    gap: str
    is_evident: bool  # Every cell of the first file had that unit, so a bare number has it too.

    @property
    def counts_in(self) -> str:
        return "s" if self.unit in _CLOCKS else self.unit

    def read(self, columns: Columns, name: str) -> Array:
        firsts, codes = columns.unique([name])
        form = _short_form(columns, name) or self.unit
        cells, factors = firsts.cells(name), np.ones(len(firsts))
        for row, cell in enumerate(cells):
            try:
                cells[row], factors[row] = self._parts(cell, form)
            except InputError as error:
                raise InputError(f"{firsts.where(row, name)}: {error}") from None
        values = firsts.parsed(name, cells, optional=False) * factors
        return np.array([*map(_tidy, values)])[codes]

    def value(self, typed: Any) -> Any:
        """Of a bound or a step."""
        if not isinstance(typed, str | int | float):
            return typed
        number, factor = self._parts(typed, self.unit)
        return _tidy(readings(number)["."] * factor) if "." in readings(number) else typed

    def write(self, value: float) -> str:
        if self.unit not in _CLOCKS:
            return f"{value:.10g}{self.gap}{self.unit}"
        ticks = np.array([round(value * SECOND)])
        return write_durations(ticks, has_minutes_first=self.unit == "mm:ss")[0]

    def _parts(self, cell: Cell, short_form: str) -> tuple[Cell, float]:
        """Its number, and the factor to this unit."""
        if is_missing(cell) or _is_zero(cell) or (readings(cell) and self.is_evident):
            return cell, 1
        if readings(cell):
            example = self.write(300) if self.unit in _CLOCKS else self.write(5)
            raise InputError(f"{text_of(cell)} needs its unit, as in {example}")
        own = _quantity(cell, short_form)
        if own is None or (ratio := _ratio(own.unit, self.unit)) is None:
            unit = "a unit of time" if self.unit in _CLOCKS else self.unit
            raise InputError(
                f"{cell!r} is not in {unit}, as the others are; convert it, {_WAY_OUT}"
            )
        return own.number, ratio


def notation_of(columns: Columns, name: str) -> Notation | None:
    """None unless most cells are numbers with a known unit. The others are then slips."""
    cells = [c for c in columns.unique([name])[0].cells(name) if not (is_missing(c) or _is_zero(c))]
    form = _short_form(columns, name)
    found = [own for cell in cells if (own := _quantity(cell, form)) and _dimension(own.unit)]
    if not any(re.search("[.,]", str(own.number)) for own in found):
        found = [own for own in found if not _is_grade(own)]
    if 2 * len(found) <= len(cells) or _are_shares(cells):
        return None
    least = min(
        found, key=lambda own: (own.unit not in _CLOCKS, _ratio(own.unit, found[0].unit) or 1)
    )
    is_evident = least.unit not in _CLOCKS and all(_ratio(o.unit, least.unit) == 1 for o in found)
    return Notation(least.unit, least.gap, is_evident)


def is_quantity(cell: Cell) -> bool:
    own = _quantity(cell, "")
    return own is not None and _dimension(own.unit) is not None


def warn_of_quantities(columns: Columns, name: str) -> None:
    """Of labels that may be some. They lose their order, which with two values costs nothing."""
    labels = [*dict.fromkeys(str(cell) for cell in columns.cells(name) if cell != "")]
    found = [_quantity(label, "h:mm") for label in labels]
    units = {own and (own.unit == "A" or not _is_grade(own)) and own.unit for own in found}
    if len(labels) > 2 and len(units) == 1 and all(units) and not _are_shares(labels):
        way = "put h:mm or mm:ss" if units & {*_CLOCKS} else "write bare numbers, and put the unit"
        warn(
            f"{columns.where(0, name)}: {listing(labels[:3])} count as categories in no order; if "
            f"they are amounts, {way} into the column's name, and otherwise name the column in "
            "--categorical",
            LabelWarning,
        )


def _quantity(cell: Cell, short_form: str) -> _Quantity | None:
    text = unguarded(str(cell))
    match = _CELL.fullmatch(text)
    if match and readings(match["number"]) and (_dimension(match["unit"]) or not is_duration(text)):
        return _Quantity(*match.groups())
    if not is_duration(text) or (is_short(text) and short_form not in _CLOCKS):
        return None
    ticks = read_durations(
        [text],
        lambda _, fault: InputError(f"{text!r} {fault}"),
        has_minutes_first=short_form == "mm:ss",
    )
    return _Quantity(float(ticks[0] / SECOND), "", short_form if is_short(text) else "h:mm")


def _short_form(columns: Columns, name: str) -> str:
    return min(hints_of(columns, name) & {*_CLOCKS}, default="")


def _dimension(unit: str) -> tuple[str, float] | None:
    """The unit that it is a multiple of, and that multiple. None if it is not known."""
    unit = unicodedata.normalize("NFKC", unit)
    for form, seconds in _SECONDS.items():
        if re.fullmatch(form, unit.casefold() if unit[1:] else unit):
            return "s", seconds
    if _OTHER.fullmatch(unit) and (unit[1:] or not unit.islower()):
        return re.sub(r"^([°o]|deg ?)(?=[cf]$)|[ .]|s$", "", unit.casefold()), 1
    if match := _METRIC.fullmatch(unit):
        return re.sub(r"^l\b", "L", match["base"]), 10.0 ** _PREFIXES[match["prefix"]]
    return None


def _ratio(unit: str, to: str) -> float | None:
    own, other = _dimension(unit), _dimension(to)
    return own[1] / other[1] if own and other and own[0] == other[0] else None


def _tidy(product: float) -> float:
    """So that 1.1 h is 66 min exactly."""
    return float(f"{product:.14g}")


def _is_grade(quantity: _Quantity) -> bool:
    return not quantity.gap and quantity.unit in (*_GRADES,)


def _is_zero(cell: Cell) -> bool:
    return 0 in readings(cell).values()


def _are_shares(cells: Sequence[Cell]) -> bool:
    """A blend such as 70:20:10 only looks like a duration."""
    blends = [str(cell).split(":") for cell in cells]
    return all(all(map(str.isdecimal, own)) and sum(map(int, own)) == 100 for own in blends)
