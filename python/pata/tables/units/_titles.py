"""The units and time zones that lines above or under a table state, for no column in particular."""

import re
from collections.abc import Iterator, Sequence

from pata.tables._cells import Cell, NotedUnits, text_of
from pata.tables._numbers import readings
from pata.tables.units._spelling import EQUIPMENT, ZONE, is_unit
from pata.tasks import dimension

_DECLARED = re.compile(
    r"(?i)(?<![a-z])(?:units?|scale|einheit(?:en)?|(?:time|zeit)[ _]?zone|tz)"
    r"(?:[ ,:=;]*[,:=;]| of )([^,;]+)"
)
_MAY_BE_UNIT = re.compile(
    r"(?:\bin |\B\(|\[|: (?=\S+$)(?![A-MO-Z][A-Z]*$))([^\s,;()\[\]]+)"
)  # as in `Stress in MPa`
_SYMBOL = re.compile(r"[^\W\d][\w/·°]{,7}")
_ENDS_IN_VALUE = re.compile(r"[)\]] ?[:=]? *-?[\d.,]+$")
_WITH_BASIS = re.compile(r"(?<![\d.])(?<!\d )% ?[^\W\d][\w./]{1,3}(?![\w./])")  # as in `% w.b.`
_DEGREES = re.compile(
    r"(?i)(?<![\w.])(?<!\d )(?:(?:° ?|deg(?:rees?)?\.? ?)[cf]|celsius|fahrenheit)\b"
)


def units_named_in(titles: Sequence[list[Cell]], footers: Sequence[list[Cell]]) -> NotedUnits:
    """By lines such as `Temperature unit: °F`. A footer of several cells may be another table's."""
    notes = [cells for cells in footers if sum(cell != "" for cell in cells) == 1]
    found = [own for cells in (*titles, *footers) for own in _declared(cells)]
    words = [own for cells in (*titles, *notes) for own in _mentioned(cells)]
    found += [own for own in words if dimension(own) or "%" in own]
    others = [own for own in words if own not in found and _SYMBOL.fullmatch(own)]
    return NotedUnits([*dict.fromkeys(found)], [*dict.fromkeys(others)])


def _declared(cells: list[Cell]) -> Iterator[str]:
    text = ", ".join(text_of(cell) for cell in cells if cell != "")
    for own in map(str.strip, _DECLARED.findall(text)):
        if ZONE.match(own) or is_unit(own) or not (EQUIPMENT.search(own) or readings(own)):
            yield own


def _mentioned(cells: list[Cell]) -> Iterator[str]:
    """A unit beside a number is that of the line's own value."""
    filled = [cell for cell in cells if cell != ""]
    for index, text in enumerate(map(text_of, filled)):
        is_beside_number = any(map(readings, filled[max(index - 1, 0) : index + 2]))
        if not (is_beside_number or _ENDS_IN_VALUE.search(text)):
            yield from _WITH_BASIS.findall(text) + _DEGREES.findall(text)
            yield from (own.rstrip(".") for own in _MAY_BE_UNIT.findall(text))
