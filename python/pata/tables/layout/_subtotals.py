"""Finds the statistics of groups of rows, by their names and by their values."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from pata.support import Array, DataWarning, listing, warn
from pata.tables._cells import text_of
from pata.tables._columns import cells_at
from pata.tables._numbers import is_missing
from pata.tables._statistics import (
    CONTROL,
    EXTREME,
    STATISTIC,
    SUM,
    SUMMARY,
    is_statistic_of,
    number_in,
    statistic_in,
)
from pata.tables.layout._placement import Placement, is_value

_OF_LABEL = [  # as in "oak Total" and "Mean (oak)"
    re.compile(rf"(?P<label>.+?)[ _:-]+(?P<name>{STATISTIC.pattern}|result)", re.IGNORECASE),
    re.compile(rf"(?P<name>{STATISTIC.pattern})[ _(-]+(of )?(?P<label>.+?)\)?", re.IGNORECASE),
]
_WORD = re.compile(r"[^\d.,+-]|.*[^\W\d_]{2}")  # no number, even with an exponent
_CHECKED = 20  # rows of each name


def subtotals(table: Placement) -> set[int]:
    """Their places among the rows."""
    return {row for column in _columns(table) for row in column.statistics()}


def warn_of_statistics(table: Placement) -> None:
    """Of rows that are named and placed like them, in a column that gives the model no labels."""
    for rows in filter(
        None, (column.lookalikes() or column.ends_of_counts() for column in _columns(table))
    ):
        names = listing(table.sheet.row_name(table.rows[row][0]) for row in rows[:21])
        warn(
            f"{table.sheet.source}: some rows are named like statistics, but count as "
            f"measurements, as their values do not show that: row {names}; delete any rows of "
            "statistics",
            DataWarning,
        )
        return


def _columns(table: Placement) -> list["_Names"]:
    return [_Names(table, place) for place in range(table.width if len(table.rows) > 2 else 0)]


class _Names:
    """A column that may name statistics."""

    def __init__(self, table: Placement, place: int) -> None:
        self._table, self._cells = table, cells_at(table.rows, place)
        self._place = place
        self._words = {own for own in {*self._cells} if isinstance(own, str) and _WORD.match(own)}
        self._has_labels = place in table.places.values()
        self._has_notes = place > max(table.places.values())
        self._kinds = {word: kind for word in self._words if (kind := statistic_in(word))}

    def statistics(self) -> list[int]:
        grand = {word for word in self._kinds if word[:5].casefold() == "grand"}
        found = self._after_labels() | {*filter(STATISTIC.fullmatch, grand)}
        rows = [row for row, cell in enumerate(self._cells) if cell in found]
        names = self._kinds.keys() - found
        return rows + (self._beside_groups(names, {*rows}) if names else [])

    def lookalikes(self) -> list[int]:
        kinds = self._kinds.items()
        names = {word for word, kind in kinds if SUMMARY.fullmatch(kind) or SUM.fullmatch(word)}
        is_rating = self._has_notes and len(self._words - self._kinds.keys()) > 1
        if self._has_labels or is_rating or not names:
            return []
        runs = self._runs([*range(len(self._cells))], names)
        named = [run for run in runs if self._cells[run[0]] in names]
        rows = [row for run in named for row in run]
        is_each_once = all(len({self._cells[row] for row in run}) == len(run) for run in named)
        return rows if len(named) > 1 and is_each_once and not self._split_groups(named) else []

    def ends_of_counts(self) -> list[int]:
        """Rows whose word, whatever it is, keeps following replicates that are numbered."""
        words = {own for own in self._words if not (is_missing(own) or CONTROL.search(own))}
        words = {own for own in words if not own[-1].isdecimal()}
        if self._has_notes or not words or self._table.gives_labels(self._place):
            return []
        runs = self._runs([*range(len(self._cells))], words)
        ends = [
            run
            for above, run in pairwise(runs)
            if self._cells[run[0]] in words and self._are_numbered_replicates(above)
        ]
        counts = Counter(self._cells[row] for run in ends for row in run)
        return [row for run in ends for row in run if counts[self._cells[row]] > 1]

    def _are_numbered_replicates(self, rows: list[int]) -> bool:
        numbers = [re.search(r"\d+$", text_of(self._cells[row])) for row in rows]
        steps = {int(b[0]) - int(a[0]) if a and b else 0 for a, b in pairwise(numbers)}
        return steps == {1}

    def _after_labels(self) -> set[str]:
        """Names such as "oak Total", if half of those of one statistic are what they say."""
        matches = [m for word in self._words for form in _OF_LABEL if (m := form.fullmatch(word))]
        rows: dict[str, list[int]] = defaultdict(list)
        for row, cell in enumerate(self._cells if matches else ()):
            rows[text_of(cell)].append(row)
        matches = [match for match in matches if match["label"] in rows]
        checks: dict[str, list[bool]] = defaultdict(list)
        for match in sorted(matches, key=lambda match: rows[match[0]])[:_CHECKED]:
            group = rows[match["label"]]
            for row in rows[match[0]][:_CHECKED]:
                checks[match["name"]] += self._check(row, match["name"], [group], among=group)
        shown = {name for name, own in checks.items() if own and 2 * sum(own) >= len(own)}
        # A name that cannot be checked goes too, unless it has several rows, as a treatment does.
        return {m[0] for m in matches if m["name"] in shown or (shown and len(rows[m[0]]) == 1)}

    def _beside_groups(self, names: set[str], gone: set[int]) -> list[int]:
        """Stretches of named rows. Their group is above, or below, or has the same settings."""
        rows = [row for row in range(len(self._cells)) if row not in gone]
        names |= self._followers(rows, names)
        runs = self._runs(rows, names)
        plain = [] if self._has_labels else [row for row in rows if self._cells[row] not in names]
        checks: dict[str, list[bool]] = defaultdict(list)
        for above, run, below in zip([[], *runs], runs, [*runs[1:], []], strict=False):
            # A lone label may be a level, as "average" is between "low" and "high".
            is_level = self._has_labels and len(run) == 1
            sides = [own for own in (above, below) if len(own) > 1 + is_level]
            for row in run:
                kind = self._kinds.get(str(self._cells[row]), "")
                # A total may be measured beside "free" and "bound".
                is_mute = self._has_labels and SUM.fullmatch(kind)
                is_mute = is_mute or (is_level and EXTREME.fullmatch(kind))
                if kind and not is_mute and len(checks[kind]) < _CHECKED:
                    checks[kind] += self._check(row, kind, sides, among=plain)
        share = 1 if self._has_labels else 1 / 2
        shown = {kind for kind, own in checks.items() if own and np.mean(own) >= share}
        if self._has_notes:  # One that speaks of a mean may be right by chance.
            shown = {kind for kind in shown if len(checks[kind]) > 1 or SUM.fullmatch(kind)}
        words = {word for word, kind in self._kinds.items() if kind in shown}
        found = [run for run in runs if any(self._cells[row] in words for row in run)]
        return [] if self._split_groups(found) else [row for run in found for row in run]

    def _runs(self, rows: list[int], names: set[str]) -> list[list[int]]:
        return [[*own] for _, own in groupby(rows, lambda row: self._cells[row] in names)]

    def _split_groups(self, runs: list[list[int]]) -> bool:
        """Whether any stands amid replicates, as a rating or a person's initials do."""
        table, inner = self._table, [r for r in runs if r[0] > 0 and r[-1] + 1 < len(self._cells)]
        columns = (cells_at(table.rows, place) for place in table.places.values() if inner)
        settings = [cells for cells in columns if 2 * len({*cells}) <= len(cells)]
        return bool(settings) and any(
            all(len({*cells[run[0] - 1 : run[-1] + 2]}) == 1 for cells in settings) for run in inner
        )

    def _followers(self, rows: list[int], names: set[str]) -> set[str]:
        """Unknown words that come after every stretch of statistics, and nowhere else."""
        cells, found = [self._cells[row] for row in rows], set[str]()
        counts = Counter(cells)
        least = max(max(counts[name] for name in names) - 1, 2)  # The sample may end amid them.
        while cells[0] not in names:
            known = names | found
            after = Counter(b for a, b in pairwise(cells) if a in known and b not in known)
            if not (new := {w for w in self._words if least <= after[w] == counts[w]}):
                break
            found |= new
        return found

    def _check(self, row: int, name: str, groups: list[list[int]], among: list[int]) -> list[bool]:
        """Whether it is that statistic of a group in every column. Empty if none varies."""
        cells, verdicts = self._table.rows[row][1], []
        places = [p for p in self._numbers if p < len(cells) and is_value(cells[p])]
        for group in [*groups, self._alike(row, among, unless=places[-1:])]:
            parts = {place: self._numbers[place][group] for place in places}
            varied = [p for p, own in parts.items() if len({*own[~np.isnan(own)]}) > 1]
            if varied:
                verdicts.append(all(is_statistic_of(parts[p], name, cells[p]) for p in varied))
        return [any(verdicts)] if verdicts else []

    def _alike(self, row: int, rows: list[int], unless: list[int]) -> list[int]:
        """Those of the rows that share its settings. A setting is a cell that repeats."""
        for place, cell in enumerate(self._table.rows[row][1]):
            same = [own for own in rows if self._table.rows[own][1][place : place + 1] == [cell]]
            rows = same if len(same) > 1 and cell != "" and place not in unless else rows
        return rows

    @cached_property
    def _numbers(self) -> dict[int, Array]:
        table = self._table
        return {
            place: np.array([*map(number_in, cells_at(table.rows, place))])
            for place in table.places.values()
        }
