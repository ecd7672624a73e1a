"""What a sheet says of a column's unit outside its cells: in a name, a line or another column."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from pata.support import DataWarning, fold, is_duration, listing, warn
from pata.tables._cells import Cell, text_of
from pata.tables._columns import Columns
from pata.tables._numbers import is_missing, is_time, readings
from pata.tables._statistics import STATISTIC
from pata.tasks import CLOCKS, amount_in, dimension, unit_ratio

_LONGEST_UNIT = 14  # characters
_TITLE_OF_UNITS = re.compile(r"(.*[ _])?(unit[sé]?|unidad|uom|\w*einheit|einh)\b.*")
_CLOCK = re.compile(r"(?i)(?<![a-z])(hh?:mm|mm?:ss)")
EQUIPMENT = re.compile(r"(^|[ _-])[A-Z]$|^[A-Za-z]{2,}[ _#-]?\d+$|^[A-Z][_-]?\d+$")  # R2, PBR-A
_UNNAMED = re.compile(r"Unnamed: .*")  # what pandas makes of an empty cell in a header
_TITLE_OF_ZONES = re.compile(r"tz(_cd)?|(time|zeit)[ _]?zone")
ZONE = re.compile(r"\b((UTC|GMT)( ?[+-][\d:]+)?|[A-Z]{2,3}T|ME[SZ]{1,2}|[Ll]ocal)\b")
_FACTOR = re.compile(r"(?<!\w)[x*\u00d7] ?\d[\d.,^eE-]*(?<!,)")
_VALUE = re.compile(r"value|result|reading|(mess)?wert|ergebnis")
_OF_RESULT = re.compile(r"lo[dqr]|m?[dr]l\b|.*limit|sd|err|unc|±")  # These share a result's unit.
_END_OF_NAME = re.compile(
    r"(?:[(\[]| / )(?P<fenced>[^()\[\]]+)[)\]]?$|(?:[ _,/]|^(?=..))(?P<word>[^ _,(\[]+)$"
)


class NamedUnit(NamedTuple):
    unit: str
    is_sure: bool  # as in `hold (min)` or `hold / min`; in `hold_min` it may mean something else


def unit_in_name(name: str) -> NamedUnit | None:
    if (plural := re.search(r"([^\W\d_]{2,})\(s\)$", name)) and dimension(f"{plural[1]}s"):
        return NamedUnit(f"{plural[1]}s", is_sure=True)  # as in hour(s), and unlike Time(s)
    match = _END_OF_NAME.search(name)
    unit = (match["fenced"] or match["word"]).strip() if match else ""
    return NamedUnit(unit, bool(match["fenced"])) if match and dimension(unit) else None


def has_unknown_unit(name: str) -> bool:
    """Whether a name ends in brackets around what may be the symbol of one."""
    return not unit_in_name(name) and bool(re.search(r"[(\[][^\W\d][\w/]{1,2}[)\]]$", name))


def unit_of_numbers(name: str, stated: str) -> str:
    """By a column's name, and by what a line or a column of units has for it, which may be a tag.

    It is empty unless pata knows that unit, and the two agree.
    """
    stated, named = stated.strip("()[] "), unit_in_name(name)
    if dimension(stated):
        return "" if stated in CLOCKS or contradicts_name(name, stated) else stated
    is_named = named and named.is_sure and named.unit not in CLOCKS
    return named.unit if named and is_named else ""


def contradicts_name(name: str, unit: str) -> bool:
    """A letter in brackets may also be that of a factor, as in `speed (A)`, and min a minimum."""
    if not (dimension(unit) and (named := unit_in_name(name)) and named.is_sure):
        return False
    ratio = unit_ratio(named.unit, unit)
    is_clock = unit in CLOCKS or named.unit in CLOCKS
    is_clear = len(named.unit) > 1 and named.unit.casefold() != "min"
    return not is_clock and (is_clear if ratio is None else ratio != 1)


def are_units(cells: list[Cell]) -> bool:
    """Whether most of those that are filled are some."""
    texts = [text_of(cell) for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_unit, texts)) > len(texts)


def factor_in(conditions: str) -> str:
    """Such as x0.001, by which a column's numbers are to be multiplied."""
    return match[0] if (match := _FACTOR.search(conditions)) else "x1"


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
    return {p: own for p, own in units.items() if is_unit(own) or not EQUIPMENT.search(own)}


def conditions_in(lines: Sequence[list[Cell]]) -> dict[int, str]:
    """All else that those lines say of a column, such as 28 d, wet or an unknown unit."""
    found: dict[int, list[str]] = {}
    for cells in lines:
        for place, cell in enumerate(cells):
            if not (is_missing(text := _UNNAMED.sub("", text_of(cell))) or is_unit(text)):
                found.setdefault(place, []).append(text)
    return {place: ", ".join(texts) for place, texts in found.items()}


def with_columns_of_units(
    columns: Columns, *, labels: Container[str], outputs: Sequence[str]
) -> Columns:
    """They count like a line of units. A meter that sets its own range states several."""
    stated, conditions = dict(columns.units), dict(columns.conditions)
    for place, title in enumerate(columns.header or ()):
        if not _TITLE_OF_UNITS.fullmatch(fold(text_of(title))) or place in columns.places.values():
            continue
        name = _owner(columns, place, outputs)
        if name is None or name in labels or not _has_values(columns, name):
            continue
        units = [*{plain_spelling(word): word for word in _words_at(columns, place)}.values()]
        are_known = all(map(is_unit, units))
        # Under a name such as `gravity unit`, no word names equipment.
        is_named = fold(text_of(title)).startswith(fold(columns.title(name)))
        if units[1:] and (are_known or is_named or _may_be_units(units)):
            warn(
                f"{columns.sheet.source}, column {columns.title(name)!r} has several units "
                f"({listing(units)}), but its numbers count as they stand; convert them to one "
                "unit",
                DataWarning,
            )
        elif len(units) == 1 and (are_known or is_named or not EQUIPMENT.search(units[0])):
            # An unknown word may name equipment, so it only ever leads to a warning.
            conditions.setdefault(columns.places[name], units[0])
            stated |= {columns.places[name]: units[0]} if are_known else {}
    return replace(columns, units=stated, conditions=conditions)


def zone_stated(columns: Columns, name: str) -> str:
    """Of a column of stamps, by a line under its name or by a column that has just one."""
    if not is_time(columns.sample(name)[0]):
        return ""
    if zone := ZONE.search(columns.conditions.get(columns.places[name], "")):
        return zone[0]
    titles = (fold(text_of(title)) for title in columns.header or ())
    places = (place for place, title in enumerate(titles) if _TITLE_OF_ZONES.fullmatch(title))
    words = next((_words_at(columns, place) for place in places), [])
    return words[0] if len(words) == 1 else ""


def plain_spelling(unit: str) -> str:
    """Letter case counts only where it tells milli from mega."""
    if (degrees := dimension(unit.strip("()[] "))) and degrees.base in ("c", "f"):
        return degrees.base
    unit = re.sub(r"^M(?=[A-Z\u03a9\u2126])", "mega", re.sub(r"[\s()\[\].]", "", unit))
    unit = unit.casefold().replace("°", "deg").removeprefix("deg").replace("\u03bc", "u")
    own = dimension(unit)
    return f"{own.size} s" if own and own.base == "s" else unit


def _owner(columns: Columns, place: int, outputs: Sequence[str]) -> str | None:
    """Of a column of units: the one in its title, the numbers before it, or the nearest output."""
    titles, places = [fold(text_of(title)) for title in columns.header or ()], columns.places
    names = {own: name for name, own in places.items()}
    prefix = re.sub(r"[ _]?[^ _]+$", "", titles[place])
    if prefix and prefix in titles:
        return names.get(titles.index(prefix))
    if not prefix and _VALUE.fullmatch("".join(titles[place + 1 : place + 2])):
        return names.get(place + 1)
    before = replace(columns, places={"": max(place - 1, 0)})
    if _has_values(before, "") and (place - 1 in names or not _OF_RESULT.match(titles[place - 1])):
        return names.get(place - 1)
    if prefix or not all(map(is_unit, _words_at(columns, place))):
        return None  # A unit may also be a piece of equipment.
    present = [own for own in outputs if own in places]
    return min(present, key=lambda own: abs(places[own] - place), default=None)


def _may_be_units(words: Sequence[str]) -> bool:
    """Unless they are all named as equipment is, such as R2 or North."""
    are_names = all(EQUIPMENT.search(own) or (own.istitle() and own[3:]) for own in words)
    return any(is_unit(word) and word[1:] for word in words) or not are_names


def _has_values(columns: Columns, name: str) -> bool:
    return any(readings(cell) or is_duration(text_of(cell)) for cell in columns.sample(name))


def _words_at(columns: Columns, place: int) -> list[str]:
    """Each once. Numbers there count devices, as in "unit 3"."""
    cells = replace(columns, places={"": place}).unique([""])[0].cells("")
    return [text_of(cell) for cell in cells if not (is_missing(cell) or readings(cell))]


def is_clock(unit: str) -> bool:
    """Such as hh:mm, or mm:ss.s."""
    return bool(_CLOCK.search(unit))


def is_unit(text: str) -> bool:
    """A known one, or a short text that looks like one."""
    text = text.strip("()[] ")
    is_short = len(text) <= _LONGEST_UNIT and text.count(" ") <= 1 and not amount_in(text)
    is_alike = is_short and re.search(r"[%°]|[^\W\d]/[^\W\d]", text)
    return bool(dimension(text) or is_alike) and not is_missing(text)
