"""Whether a row is one of a table's runs, by its name and its values."""

import re
from collections import Counter
from itertools import groupby, takewhile

import numpy as np

from pata.support import DataWarning, listing, warn
from pata.tables._cells import Cell, Rows
from pata.tables._columns import cells_at
from pata.tables._pattern import VALUES, Content, content_of
from pata.tables._placement import Placement, is_value, stem_of
from pata.tables._statistics import QUANTILE, STATISTIC, number_in, statistic_in
from pata.tasks import has_a_word

_MOST_ODD_ROWS = 6  # in one place; more are a series of their own
_WORD = "a word"
_CODE = re.compile(r"[A-Z]+\W?\d+")


class Runs:
    """Rows that are known to be some."""

    def __init__(self, table: Placement, rows: Rows) -> None:
        self._names = {*cells_at(rows, 0)}
        self._forms = {*map(_form_of, self._names)}
        self._numeric, self._ranges = table.numeric, {}
        for place in self._numeric:
            values = np.array([*map(number_in, cells_at(rows, place))])
            if len({*(values := values[~np.isnan(values)])}) > 1:
                self._ranges[place] = values.min() - np.ptp(values), values.max() + np.ptp(values)

    def count_at_end(self, rows: Rows) -> int:
        """How many of the last of those rows are further runs."""
        return len([*takewhile(self._go_on_with, (cells for _, cells in reversed(rows)))])

    def is_filled(self, cells: list[Cell]) -> bool:
        """Whether it has most of the wanted values, and no word in their place."""
        found = [content_of(cells[place]) for place in self._numeric if place < len(cells)]
        count = sum(own in VALUES for own in found)
        return Content.WORD not in found and 2 * count > len(self._numeric)

    def is_far(self, cells: list[Cell]) -> bool:
        """Whether a value lies outside its column by more than that spreads."""
        values = ((number_in(c), self._ranges[p]) for p, c in enumerate(cells) if p in self._ranges)
        return any(value < low or value > high for value, (low, high) in values)

    def _go_on_with(self, cells: list[Cell]) -> bool:
        """A row that is numbered like them, or has a name and values like theirs."""
        if is_numbered(name := cells[0]):  # A campaign may begin a new series, such as B1.
            is_code = _CODE.fullmatch(str(name)) and not QUANTILE.fullmatch(str(name))
            is_series = _form_of(name) in self._forms or bool(is_code and self.is_filled(cells))
            return is_series and name not in self._names
        if _form_of(name) not in self._forms:
            return False
        words = (STATISTIC.fullmatch(str(cell)) for cell in cells)
        if statistic_in(str(name)) or QUANTILE.fullmatch(str(name)) or any(words):
            return False
        return len(self._ranges) > 1 and self.is_filled(cells) and not self.is_far(cells)


def is_numbered(name: Cell) -> bool:
    """Such as M07."""
    return not is_value(name) and _form_of(name) not in ("", _WORD)


def warn_of_odd_rows(table: Placement) -> None:
    """A few rows may be no runs, if two things set them off from the others: an empty line, the
    form of their names, the name of a statistic, or values far from the rest.
    """
    if len(table.rows) <= _MOST_ODD_ROWS or 0 in table.numeric or table.sheet.bulk is not None:
        return
    names = cells_at(table.rows, 0)
    forms, counts = [*map(_form_of, names)], Counter(names)
    usual = Counter(forms).most_common(1)[0][0]
    is_named, odd = 0 in table.places.values(), []
    parts = np.cumsum([*map(table.is_set_apart, range(len(names)))])
    for (_, is_other), group in groupby(range(len(names)), lambda i: (parts[i], forms[i] != usual)):
        rows = [*group]
        if len(rows) > min(_MOST_ODD_ROWS, len(names) // 3) or any(
            counts[names[row]] > 1 for row in rows
        ):
            continue
        if not is_other and usual != _WORD:
            continue
        own = [table.rows[row][1] for row in rows]
        runs = Runs(table, table.rows[: rows[0]] + table.rows[rows[-1] + 1 :])
        if not all(map(runs.is_filled, own)):
            continue
        is_word = forms[rows[0]] == _WORD or has_a_word(str(names[rows[0]]))
        is_series = forms[rows[0]] != _WORD and forms.count(forms[rows[0]]) > 1
        is_last_word = rows[-1] + 1 == len(names) and is_word and not (is_series or is_named)
        is_far = any(map(runs.is_far, own))
        is_statistic = not is_named and any(STATISTIC.fullmatch(str(cells[0])) for cells in own)
        # Empty lines also part the days of a campaign, with their own names for the runs.
        is_apart = table.is_set_apart(rows[0]) and (is_far or is_statistic or is_last_word)
        if is_other + is_apart + is_statistic + is_far > 1:
            odd += rows
    if odd:
        numbers = listing(table.sheet.row_name(table.rows[row][0]) for row in odd[:21])
        warn(
            f"{table.sheet.source}, row {numbers}: {names[odd[0]]!r} stands apart from the other "
            "runs, but counts as a measurement; delete it if it is none, and otherwise name and "
            "place it like them",
            DataWarning,
        )


def _form_of(name: Cell) -> str:
    """What the names of one series share."""
    if name == "" or is_value(name):
        return "#" * (name != "")
    return f"{stem_of(name)}#" if re.search(r"\d", str(name)) else _WORD
