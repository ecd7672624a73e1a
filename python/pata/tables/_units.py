"""Holds the files of a study to the same units, as far as they state them."""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace

from pata.support import DataWarning, InputError, Record, fold, listing, places_of, warn
from pata.tables._cells import WithUnit, text_of
from pata.tables._columns import Columns
from pata.tables._numbers import as_shown, is_missing, is_percentage, readings
from pata.tasks import Notation, Notations, dimension, unit_ratio

_TITLE_OF_UNITS = re.compile(r"(.*[ _])?(units?|einheit)")
_LARGEST_SHARE = 2  # A bare number beyond this is no workbook's percentage.


@dataclass
class Units:
    """What the files so far have said, by column. A study stores it."""

    stated: dict[str, str] = field(default_factory=dict)  # in a line of units
    examples: dict[str, str] = field(default_factory=dict)  # a percentage, or a number that is none
    notations: Record = field(default_factory=dict)  # that of `Notations`

    @property
    def of_cells(self) -> Notations:
        return Notations(self.notations)

    def as_stated(self, name: str) -> Notation | None:
        """Amounts may follow bare numbers too, if those had a stated unit."""
        unit = self.stated.get(name, "").strip("()[] ")
        return Notation(unit, " ", is_evident=True) if dimension(unit) else None

    def note(self, name: str, notation: Notation) -> None:
        self.of_cells[name] = notation
        self.stated.setdefault(name, notation.unit)

    def is_in_percent(self, name: str) -> bool:
        examples = [*self.examples.values()]
        return any(is_percentage(examples[place]) for place in places_of(name, [*self.examples]))

    def compare(self, columns: Columns, *, exempt: Container[str]) -> None:
        """Refuses numbers that are not on the scale of the earlier ones."""
        for name, place in columns.places.items():
            cells = [] if name in exempt else columns.sample(name)
            if not any(map(readings, cells)):
                continue
            where = f"{columns.sheet.source}, column {columns.title(name)!r}"
            shown = next((cell.unit for cell in cells if isinstance(cell, WithUnit)), "")
            shown = "" if self.of_cells.get(name) else shown  # Those are converted.
            key = self._key(name, columns.places)
            unit = _unit_beside(columns, name, where) or columns.units.get(place, shown)
            known = self.stated.setdefault(key, unit) if not is_missing(unit) else unit
            if _bare(unit) != _bare(known) and unit_ratio(unit, known) != 1:
                raise InputError(
                    f"{where} is in {unit}, but the earlier measurements are in {known}; convert "
                    "its numbers or, if both are one unit, spell it alike"
                )
            telling = (
                as_shown(cell)
                for cell in filter(readings, cells)
                if is_percentage(cell) or min(map(abs, readings(cell).values())) > _LARGEST_SHARE
            )
            if (example := next(telling, None)) is None:
                continue
            own = self.examples.setdefault(key, example)
            if is_percentage(example) != is_percentage(own):
                raise InputError(
                    f"{where} has {example!r}, where the earlier measurements have such as "
                    f"{own!r}; as 50% is 0.5, write all of them with the sign, or all without"
                )

    def _key(self, name: str, beside: Container[str]) -> str:
        """Under which the earlier files had it. T and t may be two columns, or one."""
        known = [own for own in self.stated | self.examples if own == name or own not in beside]
        return known[places[0]] if (places := places_of(name, known)) else name


def _unit_beside(columns: Columns, name: str, where: str) -> str:
    """That of the next column, if it has just one. A meter that sets its own range has several."""
    place, header = columns.places[name] + 1, columns.header or []
    is_free = place < len(header) and place not in columns.places.values()
    if not (is_free and _TITLE_OF_UNITS.fullmatch(fold(text_of(header[place])))):
        return ""
    cells = replace(columns, places={name: place}).unique([name])[0].cells(name)
    # Numbers there count devices, as in "unit 3".
    words = [text_of(cell) for cell in cells if not (is_missing(cell) or readings(cell))]
    if len(units := {_bare(word): word for word in words}) > 1:
        warn(
            f"{where} has several units ({listing(units.values())}), but its numbers count as "
            "they stand; convert them to one unit",
            DataWarning,
        )
    return words[0] if len(units) == 1 else ""


def _bare(unit: str) -> str:
    """Letter case counts only where it tells milli from mega."""
    unit = re.sub(r"^M(?=[A-Z\u03a9\u2126])", "mega", re.sub(r"[\s()\[\].]", "", unit))
    unit = unit.casefold().replace("°", "deg").removeprefix("deg").replace("\u03bc", "u")
    own = dimension(unit)
    return f"{own.size} s" if own and own.base == "s" else unit
