"""Finds the statistics of groups of rows, by their names and by their values."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from pata.support import Array, DataWarning, listing, warn
from pata.tables._cells import text_of
from pata.tables._columns import cells_at
from pata.tables._placement import Placement, is_value
from pata.tables._statistics import EXTREME, STATISTIC, SUM, SUMMARY, is_statistic_of, number_in

_OF_LABEL = [  # as in "oak Total" and "Mean (oak)"
    re.compile(rf"(?P<label>.+?)[ _:-]+(?P<name>{STATISTIC.pattern}|result)", re.IGNORECASE),
    re.compile(rf"(?P<name>{STATISTIC.pattern})[ _(-]+(of )?(?P<label>.+?)\)?", re.IGNORECASE),
]
_WORD = re.compile(r"(?=.*[^\W\d_]{2}).*|[nNrR].?.?")  # no number, even with an exponent
_CHECKED = 20  # rows of each name
_LEAST_ROWS = 3  # beside a label that may be a level, as "average" is between "low" and "high"


def subtotals(table: Placement) -> set[int]:
    """Their places among the rows."""
    return {row for place in range(_width(table)) for row in _Names(table, place).statistics()}


def warn_of_statistics(table: Placement) -> None:
    """Of rows that are named like one in a column that gives the model no labels."""
    for place in sorted({*range(_width(table))} - {*table.places.values()}):
        pairs = zip(table.rows, cells_at(table.rows, place), strict=True)
        named = {number: cell for (number, _), cell in pairs if _is_named(SUMMARY, cell)}
        if 0 < 2 * len(named) < len(table.rows):
            rows = listing(map(table.sheet.row_name, [*named][:21]))
            warn(
                f"{table.sheet.source}: row {rows} is named like a statistic, such as "
                f"{next(iter(named.values()))!r}, but counts as a measurement, since the other "
                "rows do not give its value; if it is none, delete it",
                DataWarning,
            )
            return


def _width(table: Placement) -> int:
    return table.width if len(table.rows) > 2 else 0


def _is_named(pattern: re.Pattern[str], cell: object) -> bool:
    return isinstance(cell, str) and bool(pattern.fullmatch(cell))


class _Names:
    """A column that may name statistics."""

    def __init__(self, table: Placement, place: int) -> None:
        self._table, self._cells = table, cells_at(table.rows, place)
        self._words = {str(cell) for cell in {*self._cells} if _is_named(_WORD, cell)}
        self._has_labels = place in table.places.values()

    def statistics(self) -> list[int]:
        names = {word for word in self._words if STATISTIC.fullmatch(word)}
        found = self._after_labels() | {name for name in names if name[:5].casefold() == "grand"}
        rows = [row for row, cell in enumerate(self._cells) if cell in found]
        return rows + (self._beside_groups(names - found, {*rows}) if names - found else [])

    def _after_labels(self) -> set[str]:
        """Names such as "oak Total", if half of those of one statistic are what they say."""
        matches = [m for word in self._words for form in _OF_LABEL if (m := form.fullmatch(word))]
        rows: dict[str, list[int]] = defaultdict(list)
        for row, cell in enumerate(self._cells if matches else ()):
            rows[text_of(cell)].append(row)
        matches = [match for match in matches if match["label"] in rows]
        checks: dict[str, list[bool]] = defaultdict(list)
        for match in sorted(matches, key=lambda match: rows[match[0]])[:_CHECKED]:
            for row in rows[match[0]][:_CHECKED]:
                group = rows[match["label"]]
                checks[match["name"]] += self._check(row, match["name"], [group], among=group)
        is_shown = any(own and 2 * sum(own) >= len(own) for own in checks.values())
        return {match[0] for match in matches if is_shown}

    def _beside_groups(self, names: set[str], gone: set[int]) -> list[int]:
        """Stretches of named rows. Their group is above, or below, or has the same settings."""
        rows = [row for row in range(len(self._cells)) if row not in gone]
        names |= self._followers(rows, names)
        runs = [[*own] for _, own in groupby(rows, lambda row: self._cells[row] in names)]
        plain = [] if self._has_labels else [row for row in rows if self._cells[row] not in names]
        checks: dict[str, list[bool]] = defaultdict(list)
        for above, run, below in zip([[], *runs], runs, [*runs[1:], []], strict=False):
            sides = [own for own in (above, below) if len(own) >= _LEAST_ROWS]
            for row in run:
                name = str(self._cells[row])
                # A total may be measured beside "free" and "bound", and a lone "max" be a setting.
                is_mute = SUM.fullmatch(name) or (len(run) == 1 and EXTREME.fullmatch(name))
                if name in names and not is_mute and len(checks[name]) < _CHECKED:
                    checks[name] += self._check(row, name, sides, among=plain)
        share = 1 if self._has_labels else 1 / 2
        shown = {name for name, own in checks.items() if own and np.mean(own) >= share}
        return [row for run in runs if any(self._cells[own] in shown for own in run) for row in run]

    def _followers(self, rows: list[int], names: set[str]) -> set[str]:
        """Unknown words that come after every stretch of statistics, and nowhere else."""
        cells, found = [self._cells[row] for row in rows], set[str]()
        while cells[0] not in names:
            known = names | found
            after = [b for a, b in pairwise(cells) if a in known and b not in known]
            is_word = len(after) > 1 and len({*after}) == 1 and after[0] in self._words
            if not is_word or cells.count(after[0]) > len(after):
                break
            found.add(str(after[0]))
        return found

    def _check(self, row: int, name: str, groups: list[list[int]], among: list[int]) -> list[bool]:
        """Whether its last number is that statistic of a group. Empty if equal values hide that."""
        cells = self._table.rows[row][1]
        for place in [p for p in self._numbers if p < len(cells) and is_value(cells[p])][-1:]:
            parts = (self._numbers[place][own] for own in [*groups, self._alike(row, among, place)])
            if varied := [own for own in parts if len(own) and np.ptp(own) != 0]:
                return [any(is_statistic_of(own, name, cells[place]) for own in varied)]
        return []

    def _alike(self, row: int, rows: list[int], unless: int) -> list[int]:
        """Those of the rows that share its settings. A setting is a cell that repeats."""
        for place, cell in enumerate(self._table.rows[row][1]):
            same = [own for own in rows if self._table.rows[own][1][place : place + 1] == [cell]]
            rows = same if len(same) > 1 and cell != "" and place != unless else rows
        return rows

    @cached_property
    def _numbers(self) -> dict[int, Array]:
        table = self._table
        return {p: np.array([*map(number_in, cells_at(table.rows, p))]) for p in table.numeric}
