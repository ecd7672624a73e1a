"""What a sheet says of a column's unit outside its cells: in a name, a line or another column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pata.support import DataWarning, fold, listing, warn
from pata.tables._cells import Cell, text_of
from pata.tables._columns import Columns
from pata.tables._numbers import is_missing, readings
from pata.tables._statistics import STATISTIC
from pata.tasks import CLOCKS, dimension, unit_ratio

_TITLE_OF_UNITS = re.compile(r"(?P<of>.*[ _])?(units?|einheit|uom)")
_END_OF_NAME = re.compile(
    r"(?:[(\[]| / )(?P<fenced>[^()\[\]]+)[)\]]?$|(?:[ _,/]|^(?=..))(?P<word>[^ _,(\[]+)$"
)


class NamedUnit(NamedTuple):
    unit: str
    is_sure: bool  # as in `hold (min)` or `hold / min`; in `hold_min` it may mean something else


def unit_in_name(name: str) -> NamedUnit | None:
    match = _END_OF_NAME.search(name)
    unit = (match["fenced"] or match["word"]).strip() if match else ""
    return NamedUnit(unit, bool(match["fenced"])) if match and dimension(unit) else None


def unit_of_numbers(name: str, stated: str) -> str:
    """By a column's name, and by what a line or a column of units has for it, which may be a tag.

    It is empty unless pata knows that unit, and the two agree.
    """
    stated, named = stated.strip("()[] "), unit_in_name(name)
    if dimension(stated):
        return "" if stated in CLOCKS or contradicts_name(name, stated) else stated
    is_named = named and named.is_sure and named.unit not in CLOCKS and not is_unit(stated)
    return named.unit if named and is_named else ""


def contradicts_name(name: str, unit: str) -> bool:
    """A letter in brackets may also be that of a factor, as in `speed (A)`."""
    if not (dimension(unit) and (named := unit_in_name(name)) and named.is_sure):
        return False
    ratio = unit_ratio(named.unit, unit)
    is_clock = unit in CLOCKS or named.unit in CLOCKS
    return not is_clock and (len(named.unit) > 1 if ratio is None else ratio != 1)


def line_of_units(lines: Sequence[list[Cell]]) -> list[Cell]:
    """Among the lines under a header, of which the others hold tags or words such as Avg."""

    def likeness(cell: Cell) -> int:
        return 1 if is_unit(text := text_of(cell)) else -bool(STATISTIC.fullmatch(text))

    return max(lines, key=lambda cells: sum(map(likeness, cells)), default=[])


def stated_unit(columns: Columns, name: str, outputs: Sequence[str]) -> str:
    """By a column of units or a line of them. A meter that sets its own range states several."""
    words = next(
        (
            _words_at(columns, place)
            for place in range(len(columns.header or ()))
            if _gives_unit_of(columns, place, name, outputs)
        ),
        [],
    )
    if len(units := {plain_spelling(word): word for word in words}) > 1:
        warn(
            f"{columns.sheet.source}, column {columns.title(name)!r} has several units "
            f"({listing(units.values())}), but its numbers count as they stand; convert them to "
            "one unit",
            DataWarning,
        )
    return words[0] if len(units) == 1 else columns.units.get(columns.places[name], "")


def plain_spelling(unit: str) -> str:
    """Letter case counts only where it tells milli from mega."""
    unit = re.sub(r"^M(?=[A-Z\u03a9\u2126])", "mega", re.sub(r"[\s()\[\].]", "", unit))
    unit = unit.casefold().replace("°", "deg").removeprefix("deg").replace("\u03bc", "u")
    own = dimension(unit)
    return f"{own.size} s" if own and own.base == "s" else unit


def _gives_unit_of(columns: Columns, place: int, name: str, outputs: Sequence[str]) -> bool:
    """It is that of the column before it, of the one in its title, or of the nearest output."""
    title = _TITLE_OF_UNITS.fullmatch(fold(text_of((columns.header or [])[place])))
    if title is None or place in (places := columns.places).values():
        return False
    if title["of"] and fold(title["of"].rstrip(" _")) == fold(columns.title(name)):
        return True
    before = [own for own in places if places[own] == place - 1]
    if before and any(map(readings, columns.sample(before[0]))):
        return name in before
    present = [own for own in outputs if own in places]
    nearest = min(present, key=lambda own: abs(places[own] - place), default=None)
    # A unit may also be a piece of equipment.
    return name == nearest and not title["of"] and all(map(is_unit, _words_at(columns, place)))


def _words_at(columns: Columns, place: int) -> list[str]:
    """Each once. Numbers there count devices, as in "unit 3"."""
    cells = replace(columns, places={"": place}).unique([""])[0].cells("")
    return [text_of(cell) for cell in cells if not (is_missing(cell) or readings(cell))]


def is_unit(text: str) -> bool:
    text = text.strip("()[] ")
    return bool(dimension(text) or re.search(r"[%°]|[^\W\d]/[^\W\d]", text)) and not is_missing(
        text
    )
