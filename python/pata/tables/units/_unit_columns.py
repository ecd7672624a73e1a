"""Columns that state the unit or the time zone of another column."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import combinations

from pata.support import DataWarning, fold, is_duration, listing, warn
from pata.tables._cells import IN_THOUSANDS, Cell, Share, WithUnit, text_of
from pata.tables._columns import Columns
from pata.tables._numbers import is_missing, is_time, readings
from pata.tables.units._spelling import (
    EQUIPMENT,
    ZONE,
    are_of_one_kind,
    are_same,
    differ_in_prefix,
    is_power,
    is_unit,
    look_related,
    plain_spelling,
)
from pata.tasks import unit_ratio

_TITLE_OF_UNITS = re.compile(r"(.*[ _])?(unit[sé]?|unidad|uom|eg?u|\w*einheit|einh)\b.*")
_TITLE_OF_ZONES = re.compile(r"tz(_cd)?|(time|zeit)[ _]?zone")
_SYSTEM = re.compile(r"(?i)metric|metrisch|imperial")
_VALUE = re.compile(r"value|result|reading|(mess)?wert|ergebnis")
_OF_RESULT = re.compile(r"lo[dqr]|m?[dr]l\b|.*limit|sd|err|unc|±")  # These share a result's unit.


def with_columns_of_units(
    columns: Columns, *, labels: Container[str], outputs: Sequence[str]
) -> Columns:
    """They count like a line of units. A meter that sets its own range states several."""
    headings, unowned = dict(columns.headings), []
    for place, title in enumerate(columns.header or ()):
        if place in columns.places.values():
            continue
        is_titled = _TITLE_OF_UNITS.fullmatch(_words(title))
        if not ((holds_units := _holds_units(columns, place)) or is_titled):
            continue
        units = [*{plain_spelling(word): word for word in _words_at(columns, place)}.values()]
        name = _owner(columns, place, outputs) if is_titled else None
        if name is None and holds_units:
            _warn_of_unowned_units(columns, text_of(title), units)
            unowned += units
        if name is None or name in labels or not _has_values(columns, name):
            continue
        are_known = all(is_unit(own) or is_power(own) for own in units)
        # Under a name such as `gravity unit`, no word names equipment.
        is_named = fold(text_of(title)).startswith(fold(columns.title(name)))
        if units[1:] and (are_known or holds_units or is_named or _may_be_units(units)):
            _warn_of_several_units(columns, name, units)
        elif len(units) == 1 and (are_known or is_named or not EQUIPMENT.search(units[0])):
            # An unknown word may name equipment, so it only ever leads to a warning.
            own = columns.heading(name)
            beside = replace(columns, places={"": place}).sample("")
            warn_of_partial_unit(columns, name, units[0], [not is_missing(c) for c in beside])
            stated, conditions = units[0] if are_known else own.stated, own.conditions or units[0]
            headings[columns.places[name]] = replace(own, stated=stated, conditions=conditions)
    noted = columns.noted._replace(doubtful=[*columns.noted.doubtful, *unowned])
    return replace(columns, headings=headings, noted=noted)


def _warn_of_several_units(columns: Columns, name: str, units: Sequence[str]) -> None:
    warn(
        f"{columns.sheet.source}, column {columns.title(name)!r} has several units "
        f"({listing(units)}), but its numbers count as they stand; convert them to one unit",
        DataWarning,
    )


def warn_of_partial_unit(columns: Columns, name: str, unit: str, is_stated: Sequence[bool]) -> None:
    """A unit that only some rows state may be theirs alone, unless it heads the column.

    is_stated: for each row of the sample.
    """
    cells = zip(columns.sample(name), is_stated, strict=True)
    flags = [own for cell, own in cells if any(readings(cell).values())]
    if any(flags[1:]) and not all(flags) and not are_same(unit, columns.heading(name).said):
        warn(
            f"{columns.sheet.source}, column {columns.title(name)!r}: only some rows state "
            f"{unit}, but all numbers count alike; convert them to one unit, and state it for all",
            DataWarning,
        )


def warn_of_partial_formats(columns: Columns, name: str) -> None:
    bases = {cell.basis for cell in columns.sample(name) if isinstance(cell, Share)} - {""}
    if len(bases) > 1:
        _warn_of_several_units(columns, name, sorted(bases))
    prefixes = {cell.prefix for cell in columns.sample(name) if isinstance(cell, WithUnit)}
    if IN_THOUSANDS in prefixes and (unit := columns.heading(name).said):
        warn(
            f"{columns.sheet.source}, column {columns.title(name)!r}: its format shows the numbers "
            f"in thousands, but they count in full, in {unit}; convert them if they should not",
            DataWarning,
        )
    units = [cell.unit if isinstance(cell, WithUnit) else "" for cell in columns.sample(name)]
    if any(units) and not unit_ratio(max(units), columns.heading(name).unit):
        warn_of_partial_unit(columns, name, max(units), [*map(bool, units)])


def warn_of_column_of_signs(columns: Columns) -> None:
    """A lab's database keeps the < of a limit apart from its number."""
    for place, title in enumerate(columns.header or ()):
        cells = {*replace(columns, places={"": place}).sample("")} - {"", "="}
        if cells and cells <= {*"<>≤≥", "<=", ">="} and place not in columns.places.values():
            warn(
                f"{columns.sheet.source}: the signs in column {text_of(title)!r} do not count; "
                "put each before its number, as in <0.1",
                DataWarning,
            )


def _holds_units(columns: Columns, place: int) -> bool:
    """Whatever its title. Single letters may be anything, unless they are such as h and d."""
    cells = {*map(text_of, replace(columns, places={"": place}).sample(""))}
    words = [cell for cell in cells if not is_missing(cell)]
    is_worded = any(word[1:] and word.casefold() not in ("min", "in") for word in words)
    are_times = len(words) > 1 and {*words} <= {"s", "min", "h", "d"}
    if words[1:] and any(map(_SYSTEM.fullmatch, words)):
        return True
    if differ_in_prefix(words):
        return not any(own[-1].isdigit() for own in words)
    return (is_worded or are_times) and all(not readings(word) and is_unit(word) for word in words)


def _warn_of_unowned_units(columns: Columns, title: str, units: Sequence[str]) -> None:
    """Those of one kind, unless the title names a column that is not wanted."""
    unused = {
        _words(c) for p, c in enumerate(columns.header or ()) if p not in columns.places.values()
    }
    is_of_other = _before_last_word(_words(title)) in unused - {""}
    pairs = combinations(units, 2)
    are_akin = any(are_of_one_kind(*own) or look_related(*own) for own in pairs)
    if not is_of_other and (
        are_akin or differ_in_prefix(units) or any(map(_SYSTEM.fullmatch, units))
    ):
        warn(
            f"{columns.sheet.source}, column {title!r} has several units ({listing(units)}), but "
            "all numbers count as they stand; convert them to one unit or, if those are of a "
            "column that you do not use, begin this one's name with that one's",
            DataWarning,
        )


def zone_stated(columns: Columns, name: str) -> str:
    """Of a column of stamps, by a line under its name or by a column that has just one."""
    if not is_time(columns.sample(name)[0]):
        return ""
    if zone := ZONE.search(columns.heading(name).conditions or ""):
        return zone[0]
    titles = (fold(text_of(title)) for title in columns.header or ())
    places = (place for place, title in enumerate(titles) if _TITLE_OF_ZONES.fullmatch(title))
    words = next((_words_at(columns, place) for place in places), [])
    return words[0] if len(words) == 1 else ""


def _owner(columns: Columns, place: int, outputs: Sequence[str]) -> str | None:
    """Of a column of units: the one in its title, the numbers before it, or the nearest output."""
    titles, places = [*map(_words, columns.header or ())], columns.places
    names = {own: name for name, own in places.items()}
    prefix = _before_last_word(titles[place])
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


def _words(title: Cell) -> str:
    """In lower case, and apart even if it is such as ConcUnit."""
    return fold(re.sub("(?<=[a-z])(?=Unit)", " ", text_of(title)))


def _before_last_word(words: str) -> str:
    return re.sub(r"[ _]?[^ _]+$", "", words)


def _may_be_units(words: Sequence[str]) -> bool:
    """Unless they are all named as equipment is, such as R2 or North."""
    are_names = all(EQUIPMENT.search(own) or (own.istitle() and own[3:]) for own in words)
    return any(is_unit(word) and word[1:] for word in words) or not are_names


def _has_values(columns: Columns, name: str) -> bool:
    return any(readings(cell) or is_duration(text_of(cell)) for cell in columns.sample(name))


def _words_at(columns: Columns, place: int) -> list[str]:
    """Each once. Numbers there count devices, as in "unit 3"."""
    cells = replace(columns, places={"": place}).unique([""])[0].cells("")
    texts = (re.sub("^1(000+)$", lambda m: f"1e{len(m[1])}", text_of(cell)) for cell in cells)
    return [own for own in texts if is_power(own) or not (is_missing(own) or readings(own))]
