"""Leaves out the rows of totals and statistics that people put into their tables."""

import re
from collections import Counter
from itertools import chain, pairwise

import numpy as np

from pata.support import DataWarning, fold, warn
from pata.tables._cells import text_of
from pata.tables._columns import cells_at
from pata.tables._statistics import (
    CENTRE_POINT,
    CONTROL,
    QUANTILE,
    SPEC,
    STATISTIC,
    TOTAL,
    is_statistic_of,
    number_in,
)
from pata.tables.layout._likeness import LEAST_RUNS, Runs, warn_of_rows_under
from pata.tables.layout._placement import Placement, is_value, stem_of
from pata.tables.layout._subtotals import subtotals, warn_of_statistics

_NUMBERED = re.compile(r"\d")
_THREE_DIGITS = re.compile(r"[1-9]([.,]?\d){2}")
_UNNAMED = "mean", "median", "sd", "min", "max", "sum", "count", "quartile"
_MOST_STATISTICS = 12  # lines under one total


def without_totals(table: Placement) -> Placement:
    found = subtotals(table) | _final_totals(table) | _unnamed_statistics(table)
    warn_of_rows_under(table, found)
    has_specs = any(SPEC.fullmatch(str(cell)) for row in found for cell in table.rows[row][1])
    table = table.without(
        [row in found for row in range(len(table.rows))],
        "lines of totals" + " or specs" * has_specs,
    )
    warn_of_statistics(table)
    return table


def _unnamed_statistics(table: Placement) -> set[int]:
    """The last rows, if each holds one statistic of every column of the rest."""
    count = len(table.rows)
    tops = range(max(count - len(_UNNAMED), LEAST_RUNS), count) if table.sheet.bulk is None else ()
    for index in tops:
        top, *others = found = _statistics_from(table, index)
        if not all(found):
            continue
        first, names = table.rows[index][1][0], cells_at(table.rows[:index], 0)
        if CENTRE_POINT.search(str(first)) or CONTROL.search(str(first)):
            continue
        is_nameless, is_apart = first == "" and "" not in names, table.is_set_apart(index)
        is_other = stem_of(first) not in map(stem_of, names)
        lacks_name = is_nameless or (is_other and all(_NUMBERED.search(str(n)) for n in names))
        is_marked = lacks_name or (is_apart and is_value(first))
        # A design's centre points may hit the means, and its corners may tie with the extremes.
        centre = {"mean"} if lacks_name else {"mean", "median"}
        signs = (
            {"sd"} in found
            and "mean" in top.union(*others)
            and _has_many_digits(table, index + found.index({"sd"})),
            is_marked
            and ((others and lacks_name) or "mean" in top)
            and all(own - centre for own in others),
            is_nameless and (is_apart or "sum" in top),
        )
        if any(signs):
            return {*range(index, count)}
        if is_marked and (is_nameless or is_value(first)) and (ends := top & {"min", "max"}):
            warn(
                f"{table.sheet.source}, row {table.sheet.row_name(table.rows[index][0])} has the "
                f"{min(ends)}imum of every column, but counts as a run; delete it if it is none",
                DataWarning,
            )
    return set()


def _has_many_digits(table: Placement, index: int) -> bool:
    """Small whole numbers are often some statistic of each other by chance."""
    cells = (cells_at([table.rows[index]], place)[0] for place in table.numeric)
    return sum(bool(_THREE_DIGITS.search(text_of(cell))) for cell in cells) > 1


def _statistics_from(table: Placement, index: int) -> list[set[str]]:
    """For each row from that one on: what it is of the rows above, in all columns that vary."""
    above, below = table.rows[:index], table.rows[index:]
    columns = {p: np.array([*map(number_in, cells_at(above, p))]) for p in table.numeric}
    varied = {
        place: own
        for place, own in columns.items()
        if len({*own[~np.isnan(own)]}) > 1 and cells_at(below, place)[0] != ""
    }
    return [
        {
            name
            for name in (_UNNAMED if len(varied) > 1 else ())
            if all(is_statistic_of(own, name, cells_at([row], p)[0]) for p, own in varied.items())
        }
        for row in below
    ]


def _final_totals(table: Placement) -> set[int]:
    """Rows headed "Total" or the like: any that lacks a wanted value, and those under the table.

    A word that other rows have in the same column is a label, as in "total" beside "free". Other
    statistics may be labels too, so they count only under a total, where a number belongs, or in
    a column that gives the model no labels. There they must be set apart, as specs need not be.
    """
    words = [
        [
            (place, fold(c))
            for place, c in enumerate(cells)
            if isinstance(c, str) and STATISTIC.fullmatch(c)
        ]
        for _, cells in table.rows
    ]
    if not any(words) or len(table.rows) <= 2:
        return set()
    counts, numeric = Counter(word for row in words for word in row), table.numeric
    is_spoilt = [any(p >= len(c) or not is_value(c[p]) for p in numeric) for _, c in table.rows]
    whole = {word for i, found in enumerate(words) if not is_spoilt[i] for word in found}
    is_spoilt = [is_spoilt[i] and not whole & {*found} for i, found in enumerate(words)]
    last = max(table.places.values())  # Further right, a word in a complete row is a note.
    words = [[w for w in found if is_spoilt[i] or w[0] <= last] for i, found in enumerate(words)]
    is_total = [any(TOTAL.fullmatch(word) for _, word in found) for found in words]
    top, values = len(words), table.pattern().values
    while top and (
        any(is_spoilt[top - 1] or counts[word] == 1 for word in words[top - 1])
        or (
            QUANTILE.fullmatch(str(table.rows[top - 1][1][0]))
            and (top < len(words) or 0 not in values)
        )
    ):
        top -= 1

    def is_sure(index: int, place: int, word: str) -> bool:
        signs = not table.gives_labels(place), SPEC.fullmatch(word), table.is_set_apart(index)
        return place in values or sum(map(bool, signs)) > 1

    sure = (
        i for i in range(top, len(words)) if is_total[i] or any(is_sure(i, *w) for w in words[i])
    )
    heads = (
        i
        for i in range(max(len(words) - _MOST_STATISTICS, 2), top)
        if any(counts[w] == 1 and _heads_statistics(table, i, *w, numeric) for w in words[i])
    )
    top = next(chain(heads, sure), len(words))
    runs, count = Runs(table, table.rows[:top]), len(words)  # A sheet may grow under its totals.
    end = top + runs.first_of(table.rows[top:])
    later = (i for i in range(end, count) if words[i] and not runs.may_include(table.rows[i][1]))
    return {*range(top, end), *later, *(i for i in range(top) if is_total[i] and is_spoilt[i])}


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
    *parts, total = cells_at(table.rows[: index + 1], numeric[-1]) if numeric else [""]
    return is_statistic_of(np.array([*map(number_in, parts)]), "result", total)
