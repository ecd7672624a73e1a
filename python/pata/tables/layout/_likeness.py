"""Whether a row is one of a table's runs, by its name and its values."""

import re

import numpy as np

from pata.support import DataWarning, listing, warn
from pata.tables._cells import Cell, Rows
from pata.tables._columns import cells_at
from pata.tables._statistics import PREDICTED, QUANTILE, STATISTIC, number_in, statistic_in
from pata.tables.layout._pattern import VALUES, Content, content_of
from pata.tables.layout._placement import Placement, is_value, stem_of

LEAST_RUNS = 3  # above their totals
WORD = "a word"  # the form of all names without a number
_LETTER = "a letter"
_CODE = re.compile(r"[A-Z]+\W?\d+")


class Runs:
    """What the rows that are beyond doubt show of a table's runs."""

    def __init__(self, table: Placement, rows: Rows) -> None:
        self._names = {*cells_at(rows, 0)}
        self._forms = {*map(form_of, self._names)}
        self._numeric, self._ranges = table.numeric, {}
        for place in self._numeric:
            values = np.array([*map(number_in, cells_at(rows, place))])
            if len({*(values := values[~np.isnan(values)])}) > 1:
                self._ranges[place] = values.min() - np.ptp(values), values.max() + np.ptp(values)

    def is_filled(self, cells: list[Cell]) -> bool:
        """Whether it has most of the wanted values, and no word in their place."""
        found = [content_of(cells[place]) for place in self._numeric if place < len(cells)]
        count = sum(own in VALUES for own in found)
        return Content.WORD not in found and 2 * count > len(self._numeric)

    def is_far(self, cells: list[Cell]) -> bool:
        return self.far_share(cells) > 0

    def far_share(self, cells: list[Cell]) -> float:
        """Of its values, those that lie outside their column by more than that spreads."""
        values = [(number_in(c), self._ranges[p]) for p, c in enumerate(cells) if p in self._ranges]
        return sum(v < low or v > high for v, (low, high) in values) / max(len(values), 1)

    def number_on(self, name: Cell) -> bool:
        """Whether it is a new name of their series, as M07 or M06b is after M06."""
        return _is_numbered(name) and form_of(name) in self._forms and name not in self._names

    def may_include(self, cells: list[Cell]) -> bool:
        """A row that is numbered like them, or has a name and values like theirs."""
        if self.number_on(name := cells[0]):
            return True
        is_new_series = _CODE.fullmatch(str(name)) and form_of(name) not in self._forms
        if not is_new_series and (_is_numbered(name) or form_of(name) not in self._forms):
            return False
        return len(self._ranges) > 1 and self._is_plain(cells) and not self.is_far(cells)

    def first_of(self, rows: Rows) -> int:
        """Where they begin again among rows under a total. Up to there, all are statistics."""
        first = next((i for i, row in enumerate(rows) if self.may_include(row[1])), len(rows))
        while 0 < first < len(rows) and self._is_plain(rows[first - 1][1]):
            first -= 1
        return first

    def _is_plain(self, cells: list[Cell]) -> bool:
        """Whether it is filled, and not named like a statistic."""
        words = (STATISTIC.fullmatch(str(cell)) for cell in cells)
        is_named = statistic_in(name := str(cells[0])) or QUANTILE.fullmatch(name) or any(words)
        return not is_named and self.is_filled(cells)


def warn_of_rows_under(table: Placement, totals: set[int]) -> None:
    """What follows the only totals may be new runs, or more statistics."""
    if not totals or table.sheet.bulk is not None or min(totals) < LEAST_RUNS:
        return
    below = [own for row, own in enumerate(table.rows) if row > min(totals) and row not in totals]
    has_groups = max(totals) - min(totals) + 1 - len(totals) >= LEAST_RUNS  # between the totals
    if not below or has_groups:
        return
    number, (name, *_) = below[0]
    if not (is_value(name) or Runs(table, table.rows[: min(totals)]).number_on(name)):
        warn(
            f"{table.sheet.source}: the rows from {table.sheet.row_name(number)} on follow a "
            "total, and count as measurements; delete them if they are statistics, and otherwise "
            "move the total under them",
            DataWarning,
        )


def warn_of_predictions(table: Placement) -> None:
    """Of rows that have results, although a cell that the model never sees calls them predicted."""
    found = [
        (number, cell, cells)
        for number, cells in table.rows
        for place, cell in enumerate(cells)
        if isinstance(cell, str) and PREDICTED.match(cell) and not table.gives_labels(place)
    ]
    pattern = table.pattern() if found else None
    if found := [own for own in found if pattern and pattern.has_result(own[2])]:
        numbers = listing(table.sheet.row_name(number) for number, *_ in found[:21])
        warn(
            f"{table.sheet.source}, row {numbers}: a cell says {found[0][1]!r}, but the results "
            "there count as measured; delete the rows that were not",
            DataWarning,
        )


def form_of(name: Cell) -> str:
    """What the names of one series share."""
    if name == "" or is_value(name):
        return "#" * (name != "")
    # What follows the last number may mark a repeat, as in M06b.
    match = re.fullmatch(r"(.*\d)(\D*)", str(name), re.DOTALL)
    if match is None:
        return _LETTER if len(str(name)) == 1 else WORD
    stem = match[1] if stem_of(match[1]) else match[0]
    return re.sub(r"[^\w#]", "", re.sub(r"\d+", "#", stem.replace("#", "")))


def _is_numbered(name: Cell) -> bool:
    return not is_value(name) and form_of(name) not in ("", WORD, _LETTER)
