"""All that a file says of one column, outside its numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pata.tables._cells import Cell, text_of
from pata.tables._numbers import is_missing
from pata.tables._statistics import STATISTIC
from pata.tables.units._spelling import (
    EQUIPMENT,
    are_of_one_kind,
    are_same,
    end_of_name,
    is_power,
    is_symbol,
    is_unit,
    look_related,
    unit_in_name,
)
from pata.tasks import CLOCKS, dimension, unit_ratio

_UNNAMED = re.compile(r"Unnamed: .*")  # what pandas makes of an empty cell in a header
_FACTOR = re.compile(r"(?<!\w)[x*\u00d7] ?\d[\d.,^eE-]*(?<!,)")
_FACTOR_IN_NAME = re.compile(r"(?:[ (\[]|(?=\u00d7))([x*\u00d7] ?1[0e][\d^⁰-⁹¹²³⁻-]*)")


@dataclass(frozen=True)
class Heading:
    name: str = ""
    stated: str | None = None  # by a line or a column of units, which may also hold a tag
    conditions: str | None = None  # all else that those say, such as 28 d, wet or x0.001
    is_borrowed: bool = False  # Only earlier files state its unit.
    is_sure: bool = False  # What is stated stands among known units, so it is no tag.

    @property
    def text(self) -> str:
        """Its name and what is stated, in lower case."""
        return f"{self.name} {self.stated or ''}".casefold()

    @property
    def unit(self) -> str:
        """Of its bare numbers. It is empty unless pata knows it, and the name agrees."""
        if dimension(stated := self.bare_stated):
            return "" if stated in CLOCKS or self.contradicts_name else stated
        named = unit_in_name(self.name)
        return named.unit if named and named.is_sure and named.unit not in CLOCKS else ""

    @property
    def said(self) -> str:
        """What stands in the place of its unit, whether or not pata knows it."""
        stated = self.bare_stated
        if dimension(stated) or not (is_missing(stated) or STATISTIC.fullmatch(stated)):
            return stated
        return "%" if self.is_in_percent else end_of_name(self.name)

    @property
    def is_in_percent(self) -> bool:
        """Unlike `moisture at 50% RH`."""
        return (
            bool(re.search(r"(?<!\d)(?<!\d )%|[ _(]p(ct|ercent)\b", self.name))
            or "%" in self.bare_stated
        )

    @property
    def bare_stated(self) -> str:
        return (self.stated or "").strip("()[] ")

    @property
    def unit_seconds(self) -> float | None:
        """The length of its unit, if that is one of time."""
        ratio = unit_ratio(self.unit, "s")
        return float(ratio) if ratio else None

    @property
    def factor(self) -> str | None:
        """Such as x0.001, by which its numbers are to be multiplied. None without a line."""
        if in_name := _FACTOR_IN_NAME.search(self.name):
            return in_name[1]
        if is_power(self.conditions or ""):
            return self.conditions
        match = _FACTOR.search(self.conditions or "")
        return None if self.stated is None else match[0] if match else "x1"

    @property
    def contradicts_name(self) -> bool:
        """A letter in brackets may be that of a factor, as in `speed (A)`, and min a minimum."""
        unit, named = self.bare_stated, unit_in_name(self.name)
        in_name = end_of_name(self.name)
        is_unknown = self.is_sure and not dimension(unit) and (is_unit(unit) or is_symbol(unit))
        if is_unknown and (named.is_sure if named else is_unit(in_name) or in_name[1:].isupper()):
            return not are_same(in_name, unit) and "%" not in in_name
        if not (named and named.is_sure):
            is_no_share = in_name == "%" and bool(dimension(unit)) and "%" not in unit
            return is_no_share or look_related(in_name, unit)
        if not dimension(unit):
            return False
        ratio = unit_ratio(named.unit, unit)
        is_clock = unit in CLOCKS or named.unit in CLOCKS
        is_clear = not re.fullmatch("[ACFHT]|[Mm]in", named.unit) or are_of_one_kind(
            named.unit, unit
        )
        return not is_clock and (is_clear if ratio is None else ratio != 1)


def headings_in(lines: Sequence[list[Cell]]) -> dict[int, Heading]:
    """By place, from the lines next to a header. They have no names yet."""
    units, conditions = units_in(lines), _conditions_in(lines)
    is_sure, places = _has_known(units), {*units, *conditions}
    return {p: Heading("", units.get(p), conditions.get(p), is_sure=is_sure) for p in places}


def units_in(lines: Sequence[list[Cell]]) -> dict[int, str]:
    """By place, from the lines under a header. Some of those hold tags, or words such as Avg."""

    def likeness(texts: list[str]) -> int:
        return sum(1 if is_unit(text) else -bool(STATISTIC.fullmatch(text)) for text in texts)

    every = ([_UNNAMED.sub("", text_of(cell)) for cell in cells] for cells in lines)
    ranked = sorted(every, key=likeness, reverse=True)
    units = dict(enumerate(ranked[0])) if ranked else {}
    for texts in (own for own in ranked[1:] if likeness(own) > 0):
        for place, text in enumerate(texts):
            if is_missing(own := units.get(place, "")) or (is_unit(text) and not is_unit(own)):
                units[place] = text
    if len(ranked) == 1 and _has_known(units):  # Among units, Asker C is no tag.
        return units
    return {p: own for p, own in units.items() if is_unit(own) or not EQUIPMENT.search(own)}


def _has_known(units: dict[int, str]) -> bool:
    return any(dimension(own.strip("()[] ")) for own in units.values())


def _conditions_in(lines: Sequence[list[Cell]]) -> dict[int, str]:
    found: dict[int, list[str]] = {}
    for cells in lines:
        for place, cell in enumerate(cells):
            if not (is_missing(text := _UNNAMED.sub("", text_of(cell))) or is_unit(text)):
                found.setdefault(place, []).append(text)
    return {place: ", ".join(texts) for place, texts in found.items()}
