"""Leaves out the rows of totals and statistics that people put into their tables."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np

from pata.support import Array, fold
from pata.tables._cells import text_of
from pata.tables._columns import cells_at
from pata.tables._numbers import readings
from pata.tables._placement import Placement, is_value

_Statistics = dict[str, Callable[[Array], Any]]  # by a pattern of their names
TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totale?s?|sum(me)?|mean|average|avg|median"
    r"|gesamt|mittelwert|moyenne)( ?(±|\+/?-) ?s\w+)?( ?\(n ?= ?\d+\))?[.:]?",
    re.IGNORECASE,
)
# All but the totals may be labels too, so they count only under a total, or where a number belongs.
_STATISTIC = re.compile(
    r"(s\.?d|st(d|andard)?\.? ?(dev(iation)?|err(or)?)|std|sem?|%? ?(cv|rsd) ?%?|var(iance)?"
    r"|(stdev|var)\.?[sp]|min(imum)?|max(imum)?|range|count|n|slope|intercept|r\^?[2²]|auc)[.:]?|"
    + TOTAL.pattern,
    re.IGNORECASE,
)
# As a spreadsheet names its subtotals, such as "oak Total", and the other way round.
_OF_LABEL = [
    re.compile(rf"(?P<label>.+?)[ _:-]+(?P<name>{_STATISTIC.pattern})", re.IGNORECASE),
    re.compile(rf"(?P<name>{_STATISTIC.pattern})[ _(-]+(of )?(?P<label>.+?)\)?", re.IGNORECASE),
]
# No sum is among these: "total" may be a measurement beside "free" and "bound".
_COMPUTED: _Statistics = {
    "mean|average|avg|mittelwert|moyenne": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
_OF_GROUPS: _Statistics = _COMPUTED | {"(sub.?)?(total|sum)|gesamt": np.sum, "count": len}
_MOST_STATISTICS = 12  # lines under one total
_ROUNDING = 0.005  # of a total that is shown with three digits


def without_totals(table: Placement) -> Placement:
    """Rows headed "Total" or the like: any that lacks a wanted value, and those under the table.

    A word that other rows have in the same column is a label, as in "total" beside "free".
    """
    table = table.without(_subtotals(table), "lines of subtotals")
    words = [
        [
            (place, fold(c))
            for place, c in enumerate(cells)
            if isinstance(c, str) and _STATISTIC.fullmatch(c)
        ]
        for _, cells in table.rows
    ]
    if not any(words) or len(table.rows) <= 2:
        return table
    counts, numeric = Counter(word for row in words for word in row), _numeric_places(table)
    is_spoilt = [any(p >= len(c) or not is_value(c[p]) for p in numeric) for _, c in table.rows]
    is_total = [any(TOTAL.fullmatch(word) for _, word in found) for found in words]
    top = len(words)
    while top and any(is_spoilt[top - 1] or counts[word] == 1 for word in words[top - 1]):
        top -= 1
    values = table.pattern().values
    sure = (
        i for i in range(top, len(words)) if is_total[i] or any(p in values for p, _ in words[i])
    )
    heads = (
        i
        for i in range(max(len(words) - _MOST_STATISTICS, 2), top)
        if any(counts[w] == 1 and _heads_statistics(table, i, *w, numeric) for w in words[i])
    )
    top = next(chain(heads, sure), len(words))
    unwanted = [i >= top or (is_total[i] and is_spoilt[i]) for i in range(len(words))]
    for index in _computed_rows(table, words, numeric):
        unwanted[index] = True
    return table.without(unwanted, "lines of totals")


def _subtotals(table: Placement) -> list[bool]:
    """The rows that are named after a label and a statistic, if one of them is what it says."""
    for place in range(table.width if table.rows else 0):
        cells = [*map(text_of, cells_at(table.rows, place))]
        labels = {*cells}
        matches = (form.fullmatch(cell) for cell in labels if cell[1:] for form in _OF_LABEL)
        named = {match[0]: match for match in matches if match and match["label"] in labels}
        for values in (_values(table, [p]) for p in (_numeric_places(table) if named else ())):
            for cell, match in named.items():
                parts = values[[own == match["label"] for own in cells]]
                if _is_computed(fold(match["name"]), values[cells.index(cell)], parts, _OF_GROUPS):
                    return [cell in named for cell in cells]
    return [False] * len(table.rows)


def _computed_rows(
    table: Placement, words: list[list[tuple[int, str]]], numeric: list[int]
) -> list[int]:
    """The statistics of groups of rows, if each time the first is what its name says.

    Its group stands above it, or under it, or has the same settings.
    """
    found: list[int] = []
    values = _values(table, numeric)
    groups = [[*own] for _, own in groupby(range(len(words)), lambda index: bool(words[index]))]
    plain = [index for index, own in enumerate(words) if not own]
    for above, (first, *others), below in zip(
        [[], *groups], groups, [*groups[1:], []], strict=False
    ):
        if not words[first]:
            continue
        name = words[first][0][1]
        is_setting = not others and name.startswith(("min", "max"))  # It may tie with another.
        parts = [own for own in (above, below) if len(own) > 2]
        parts += _alike(table, first, plain, unless=numeric[-1:])
        varied = (values[own] for own in parts if np.ptp(values[own]) > 0)
        if is_setting or not any(_is_computed(name, values[first], v, _COMPUTED) for v in varied):
            return []
        found += [first, *others]
    return found


def _alike(table: Placement, row: int, rows: list[int], unless: list[int]) -> list[list[int]]:
    """Those of the rows that share its settings, if any do. A setting is a cell that repeats."""
    for place in sorted({*range(table.width)} - {*unless}):
        cells = cells_at(table.rows, place)
        if len(same := [own for own in rows if cells[own] == cells[row] != ""]) > 1:
            rows = same
    return [rows] if rows else []


def _is_computed(name: str, value: float, parts: Array, known: _Statistics) -> bool:
    parts = parts[~np.isnan(parts)]
    results = [
        compute(parts) for key, compute in known.items() if re.match(key, name) and len(parts)
    ]
    return bool(np.isclose(results, value, rtol=_ROUNDING).any())


def _values(table: Placement, numeric: list[int]) -> Array:
    """Of the last of those columns, or NaN."""
    cells = cells_at(table.rows, numeric[-1]) if numeric else [""] * len(table.rows)
    return np.array([[*readings(cell).values(), np.nan][0] for cell in cells])


def _heads_statistics(
    table: Placement, index: int, place: int, word: str, numeric: list[int]
) -> bool:
    """Whether a total is followed only by new words, and is set apart or is truly a total."""
    above, labels = table.rows[:index], cells_at(table.rows, place)
    is_new = (cell not in labels[:index] and not is_value(cell) for cell in labels[index:])
    if not (TOTAL.fullmatch(word) and all(is_new)):
        return False
    if table.rows[index][0] > above[-1][0] + 1 and table.sheet.bulk is None:
        return all(b[0] == a[0] + 1 for a, b in pairwise(above[-2:]))
    *values, total = _values(table, numeric)[: index + 1]
    totals = [np.mean(values), np.median(values), np.sum(values)]
    return bool(np.isclose(totals, total, rtol=_ROUNDING).any())


def _numeric_places(table: Placement) -> list[int]:
    sample = replace(table, rows=table.rows[:200])
    return [
        place
        for name, place in table.places.items()
        if 2 * sum(map(is_value, sample.cells(name))) >= max(len(sample.rows), 1)
    ]
