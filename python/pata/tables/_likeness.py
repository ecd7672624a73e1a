"""Whether a row further down is one more of the runs above it, by its name and its values."""

import re

import numpy as np

from pata.tables._cells import Cell, Rows
from pata.tables._columns import cells_at
from pata.tables._placement import Placement, is_value, stem_of
from pata.tables._statistics import QUANTILE, STATISTIC, number_in, statistic_in


class RunsAbove:
    def __init__(self, table: Placement, rows: Rows) -> None:
        self._width, self._names = table.width, {*map(str, cells_at(rows, 0))}
        self._stems = {stem_of(name) for name in self._names if re.search(r"\d", name)} - {""}
        self._numeric, self._ranges = table.numeric, {}
        for place in self._numeric:
            values = np.array([*map(number_in, cells_at(rows, place))])
            if len({*(values := values[~np.isnan(values)])}) > 1:
                self._ranges[place] = values.min() - np.ptp(values), values.max() + np.ptp(values)

    def is_complete(self, cells: list[Cell]) -> bool:
        return len(cells) >= self._width and all(is_value(cells[p]) for p in self._numeric)

    def is_far(self, cells: list[Cell]) -> bool:
        """Whether a value of a complete row lies outside its column by more than that spreads."""
        ranges = self._ranges.items()
        return any(not low <= number_in(cells[place]) <= high for place, (low, high) in ranges)

    def go_on_with(self, cells: list[Cell]) -> bool:
        """A complete row that is numbered like them, or has values like theirs and no odd name."""
        if not self.is_complete(cells):
            return False
        name = str(cells[0])
        if re.search(r"\d", name) and stem_of(name) in self._stems:
            return name not in self._names
        words = (STATISTIC.fullmatch(str(cell)) for cell in cells)
        is_named = statistic_in(name) or QUANTILE.fullmatch(name) or any(words)
        are_numbered = len(self._stems) == 1 and all(re.search(r"\d", n) for n in self._names)
        return not (is_named or are_numbered or len(self._ranges) < 2 or self.is_far(cells))
