"""The units and time zones that lines above or under a table state."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import pairwise, product

from pata.support import DataWarning, warn
from pata.tables._cells import Cell, NotedUnits, text_of
from pata.tables._numbers import readings
from pata.tables.units._scale import warn_if_unlike
from pata.tables.units._spelling import (
    EQUIPMENT,
    ZONE,
    are_of_one_kind,
    are_same,
    is_power,
    is_symbol,
    is_unit,
    look_related,
    powers_in,
    without_unit,
)
from pata.tasks import dimension

_DECLARED = re.compile(
    r"(?i)(?<![a-z])(?:[xy]?units?|scale|einheit(?:en)?|(?:time|zeit)[ _]?zone|tz)"
    r"(?:[ ,:=;]*[,:=;]| of )([^,;]+)"
)
_AFTER_NAME = r"(?: units?)?(?: in |[:,=]+ ?| ?[(\[])([^()\[\]]+)[)\]]?"
_OF_UNITS = re.compile(r"(?i)\bunits\b|\w*unit_label")
_MAY_BE_UNIT = re.compile(
    r"(?:\bin |\B\(|\[|: (?=\S+$)(?![A-MO-Z][A-Z]*$))([^\s,;()\[\]]+)"
)  # as in `Stress in MPa`
_IN_SYMBOL = re.compile(r"\bin (\w{2,3})$")  # known or not, as in `Currents in ASF`
_IN_CAPITALS = re.compile(r": ([A-Z]{2,}\d*)$")  # Most are initials, so only known ones count.
_WORD = re.compile(r"(?<![^\s(])(?<!\d )(%|[^\W\d_]{2,}(?:[/·-]\w+)?)(?![^\s)])")  # after no number
_PERCENT = re.compile(r"(?i)\bper ?cent(age)?\b")
_WORDY = {"s", "month", "year", "layer", "cycle", "pas", "passe", "°"}
_QUALIFIED = re.compile(  # as dB(A) and mm rms are
    r"(?<![\w.])(?<!\d )(?:dB(?:\([A-Z]\)| SPL|[A-Za-z]{1,3}\b)"
    r"|[mµk]?[VAgm] ?(?:rms|pk|peak|p-p)\b)"
)
_SYMBOL = re.compile(r"[^\W\d][\w/·°]{,7}")
_RATE = re.compile(r"\S+/(s|min|h|d)\b\S*|(s|min|h|d)\^?(-1|⁻¹)")
_LETTER_OF_DEGREES = re.compile(r"[:,=] ?([CF])(?:,|$)")
_ENDS_IN_VALUE = re.compile(r"[)\]] ?[:=]? *-?[\d.,]+$")
_WITH_BASIS = re.compile(r"(?<![\d.])(?<!\d )% ?[^\W\d][\w./]{1,3}(?![\w./])")  # as in `% w.b.`
_DEGREES = re.compile(
    r"(?i)(?<![\w.])(?<!\d )(?:(?:° ?|deg(?:rees?)?\.? ?)[cf]|celsius|fahrenheit)\b"
)


def units_of_columns_in(
    titles: Sequence[list[Cell]], names: Mapping[int, str]
) -> tuple[dict[int, str], list[list[Cell]]]:
    """By place, from such as `Flux in LMH`; and the rest of the titles."""
    found, rest = {}, list[list[Cell]]()
    for cells in titles:
        parts = [own.strip(" #") for own in re.split(r"; |(?<=[^\W\d]), (?=\S+ in )", _text(cells))]
        others = dict.fromkeys(parts)
        for part, (place, name) in product(parts, names.items()):
            match = re.fullmatch(re.escape(without_unit(name)) + _AFTER_NAME, part, re.IGNORECASE)
            # After a colon, a plain word such as `off` is rather a setting.
            is_word = match and match[1].isalpha() and not re.search("[:,=]", part)
            if match and (
                is_word or is_unit(match[1]) or (is_symbol(match[1]) and not match[1].islower())
            ):
                found[place] = match[1]
                others.pop(part, None)
        rest += [cells] if len(others) == len({*parts}) else [[own] for own in others]
    return found, rest


def units_named_in(titles: Sequence[list[Cell]], footers: Sequence[list[Cell]]) -> NotedUnits:
    """By lines such as `Temperature unit: °F`. A footer of several cells may be another table's."""
    notes = [cells for cells in footers if sum(cell != "" for cell in cells) == 1]
    found = [own for cells in (*titles, *footers) for own in _declared(cells)]
    words = [own for cells in (*titles, *notes) for own in _mentioned(cells)]
    found += [own for own in words if dimension(own) or "%" in own or _RATE.fullmatch(own)]
    found += [
        own
        for cells in titles
        for own in _IN_SYMBOL.findall(_text(cells))
        if is_symbol(own) and not own.istitle()
    ]
    found = [own for own in found if own != "%" or not any(o[1:] and o[0] == "%" for o in found)]
    others = [own for own in words if own not in found and _SYMBOL.fullmatch(own)]
    for text in map(_text, titles):
        found += powers_in(text) + _QUALIFIED.findall(text)
    prose = (_PERCENT.sub("%", text_of(cell)) for cells in titles for cell in cells)
    others += [own for text in prose for own in _WORD.findall(text) if _is_plainly_unit(own)]
    others += [own for cells in titles for own in _last_words(cells) if own[1:] and dimension(own)]
    others += [own for cells in titles for own in _LETTER_OF_DEGREES.findall(_text(cells))]
    declared = [
        own
        for cells in (*titles, *footers)
        for own in map(str.strip, _DECLARED.findall(_text(cells)))
        if own in found and not ZONE.match(own) and (is_unit(own) or is_symbol(own))
    ]
    return NotedUnits(*([*dict.fromkeys(own)] for own in (found, others, declared)))


def warn_of_other_titles(own: NotedUnits, known: NotedUnits, source: str) -> None:
    """Each file must name something that the other does not, and one of them a sure unit."""
    ours, theirs = _unshared(own, known), _unshared(known, own)
    if all(len(unit) == 1 and unit.isupper() for unit in ours + theirs):  # as in `Series (A)`
        differ = any(are_of_one_kind(a, b) for a in ours for b in theirs)
    else:
        differ = bool(ours and theirs and {*ours, *theirs} & {*own.sure, *known.sure})
        differ = differ or all(any(map(_is_plainly_unit, own)) for own in (ours, theirs))
        differ = differ or any(
            look_related(a, b) or are_of_one_kind(a, b) for a in ours for b in theirs
        )
    if any(map(is_power, ours + theirs)) and all((*n.sure, *n.doubtful) for n in (own, known)):
        differ, ours, theirs = True, ours or ["no factor"], theirs or ["no factor"]
    if differ:
        warn_if_unlike(", ".join(ours), ", ".join(theirs), source)


def warn_of_titles_unlike_columns(
    noted: Sequence[str], units: Mapping[str, str], source: str, *, lone: Container[str]
) -> None:
    """A unit in a title may be that of any column of its kind.

    lone: those that only some of the files declare. They may be of any column at all.
    """
    for unit in noted:
        rivals = {name: own for name, own in units.items() if are_of_one_kind(own, unit)}
        rivals = rivals or (dict(units) if unit in lone else {})
        if rivals and not any(are_same(own, unit) for own in rivals.values()):
            name, counted = next(iter(rivals.items()))
            warn(
                f"{source}: a title states {unit}, but the numbers of {name!r} count in "
                f"{counted}; if they are in {unit}, convert them",
                DataWarning,
            )


def declared_by_one(own: NotedUnits, known: NotedUnits) -> set[str]:
    """The declared units that the other file lacks in any spelling."""
    a, b = NotedUnits(own.declared), NotedUnits(known.declared)
    return {*_unshared(a, b), *_unshared(b, a)}


def _unshared(noted: NotedUnits, other: NotedUnits) -> list[str]:
    theirs = *other.sure, *other.doubtful
    ours = dict.fromkeys((*noted.sure, *noted.doubtful))
    return [a for a in ours if not any(are_same(a, b) for b in theirs)]


def _text(cells: list[Cell]) -> str:
    return ", ".join(text_of(cell) for cell in cells if cell != "")


def _declared(cells: list[Cell]) -> Iterator[str]:
    found = _DECLARED.findall(text := _text(cells))
    if not found and _OF_UNITS.search(text):  # as in `SI units`
        yield from re.findall(r"(?<!\w)[^\W\d_]+(?!\w)", _OF_UNITS.sub("", text))
    for own in map(str.strip, found):
        if ZONE.match(own) or is_unit(own) or not (EQUIPMENT.search(own) or readings(own)):
            yield own


def _is_plainly_unit(word: str) -> bool:
    """As in `mg Dissolved`. Those of time and such as `in` or `Bar` are ordinary words too."""
    own = dimension(word)
    is_spelt_so = not (word.isupper() or word.istitle()) or len(word) > len("pounds")
    return word == "%" or bool(own and own.base not in _WORDY and is_spelt_so and word != "in")


def _last_words(cells: list[Cell]) -> Iterator[str]:
    """Of each cell, however it is phrased, unless a number goes before it."""
    for before, text in pairwise(["", *(text_of(cell) for cell in cells if cell != "")]):
        *head, word = re.split(r"[=:] ?| ", text)
        if not readings(head[-1] if head else before) and word.casefold() not in ("min", "in"):
            yield word


def _mentioned(cells: list[Cell]) -> Iterator[str]:
    """A unit beside a number is that of the line's own value."""
    filled = [cell for cell in cells if cell != ""]
    for index, text in enumerate(map(text_of, filled)):
        is_beside_number = any(map(readings, filled[max(index - 1, 0) : index + 2]))
        if not (is_beside_number or _ENDS_IN_VALUE.search(text)):
            yield from _WITH_BASIS.findall(text) + _DEGREES.findall(text)
            yield from filter(dimension, _IN_CAPITALS.findall(text))
            yield from (own.rstrip(".") for own in _MAY_BE_UNIT.findall(text))
