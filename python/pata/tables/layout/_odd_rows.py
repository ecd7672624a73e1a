"""Warns of a few rows that count as runs, although they stand apart from the others."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from pata.support import DataWarning, listing, warn
from pata.tables._cells import Cell, Rows
from pata.tables._columns import cells_at
from pata.tables._statistics import CENTRE_POINT, CONTROL, NO_RUN, QUANTILE, statistic_in
from pata.tables.layout._likeness import LEAST_RUNS, WORD, Runs, form_of
from pata.tables.layout._pattern import has_values
from pata.tables.layout._placement import Placement
from pata.tasks import has_a_word

_MOST_ROWS = 6  # in one place; more are a series of their own
_STANDARD = re.compile(r"\d{3}")  # as in EN 590; a new series begins with S1


def warn_of_odd_rows(table: Placement) -> None:
    if len(table.rows) <= LEAST_RUNS or table.sheet.bulk is not None:
        return
    stretches = () if 0 in table.numeric else _stretches(table)
    odd = [table.rows[row] for own in stretches if own.is_odd for row in own.rows]
    odd = odd or (_untitled_block(table) if len(table.rows) > _MOST_ROWS else [])
    outputs = table.outputs
    odd = [r for r in odd if not outputs or has_values([cells_at([r], p)[0] for p in outputs])]
    if odd:
        numbers = listing(table.sheet.row_name(number) for number, _ in odd[:21])
        subject = "it" if (name := odd[0][1][0]) == "" else repr(name)
        warn(
            f"{table.sheet.source}, row {numbers}: {subject} stands apart from the other "
            "runs, but counts as a measurement; delete it if it is none, and otherwise name and "
            "place it like them",
            DataWarning,
        )


@dataclass(frozen=True)
class _Stretch:
    """Rows that follow one another, and are all named like the others or all otherwise."""

    table: Placement
    rows: list[int]
    forms: Counter[str]  # of all the table's names
    is_named_otherwise: bool

    @property
    def is_odd(self) -> bool:
        """It takes two signs, as real runs often show one."""
        if not all(map(self._others.is_filled, self._cells)):
            return False
        is_marked = self._is_named_as_no_run or self.table.is_set_apart(self.rows[0])
        if len(self.table.rows) <= _MOST_ROWS and not (is_marked and self._is_footer):
            return False  # So few show no pattern of names or values.
        is_far = any(map(self._others.is_far, self._cells))
        # Empty lines also part the days of a campaign, with their own names for the runs.
        is_apart = self.table.is_set_apart(self.rows[0]) and (
            is_far or self._is_named_as_no_run or self._is_footer
        )
        has_odd_values = is_far or (self.is_named_otherwise and self._looks_like_a_target)
        return self.is_named_otherwise + self._is_named_as_no_run + is_apart + has_odd_values > 1

    @property
    def _is_named_as_no_run(self) -> bool:
        names = [str(cells[0]) for cells in self._cells]
        are_quantiles = self.is_named_otherwise and all(map(QUANTILE.fullmatch, names))
        is_statistic = any(map(statistic_in, names)) or are_quantiles
        return any(map(NO_RUN.search, names)) or (is_statistic and not self.table.gives_labels(0))

    @property
    def _looks_like_a_target(self) -> bool:
        """It stands at an end of the table, and is not named as a kind of real run is."""
        is_at_end = self._is_footer or (self.rows[0] == 0 and self._is_lone and self._has_word)
        is_standard = self._is_last and self._is_lone and bool(_STANDARD.search(self._name))
        names = [str(cells[0]) for cells in self._cells]
        are_runs = all(CONTROL.search(name) or CENTRE_POINT.search(name) for name in names)
        return (is_at_end or is_standard) and not are_runs

    @property
    def _is_footer(self) -> bool:
        """It ends the table under a word, no name, or a span such as M01-M06."""
        form, usual = form_of(self._cells[0][0]), self.forms.most_common(1)[0][0]
        is_span = form.count("#") > usual.count("#") > 0
        is_titled = is_span or not form or (self._has_word and self._is_lone)
        return self._is_last and is_titled and not self.table.gives_labels(0)

    @property
    def _is_lone(self) -> bool:
        """Its name is neither one of a numbered series nor a label for the model."""
        form = form_of(self._cells[0][0])
        return (form == WORD or self.forms[form] == 1) and not self.table.gives_labels(0)

    @property
    def _has_word(self) -> bool:
        return form_of(self._cells[0][0]) == WORD or has_a_word(self._name)

    @property
    def _is_last(self) -> bool:
        return self.rows[-1] + 1 == len(self.table.rows)

    @property
    def _name(self) -> str:
        return str(self._cells[0][0])

    @cached_property
    def _cells(self) -> list[list[Cell]]:
        return [self.table.rows[row][1] for row in self.rows]

    @cached_property
    def _others(self) -> Runs:
        rows = self.table.rows
        return Runs(self.table, rows[: self.rows[0]] + rows[self.rows[-1] + 1 :])


def _untitled_block(table: Placement) -> Rows:
    """The rows under the last empty line, if they are few, and far off in most of their values."""
    top = max(filter(table.is_set_apart, range(len(table.rows))), default=0)
    runs, below = Runs(table, table.rows[:top]), table.rows[top:]
    return below if len(below) <= top and all(runs.far_share(c) > 1 / 2 for _, c in below) else []


def _stretches(table: Placement) -> Iterator[_Stretch]:
    """The short ones with names of their own, unless they are numbered like the rest."""
    names = cells_at(table.rows, 0)
    forms, counts = Counter(map(form_of, names)), Counter(names)
    usual = forms.most_common(1)[0][0]
    parts = np.cumsum([*map(table.is_set_apart, range(len(names)))])
    # Among labels that recur, a lone one is of another form.
    are_labels = table.gives_labels(0) and 2 * len(counts) <= len(names)

    def is_other(name: Cell) -> bool:
        is_rare = counts[name] == 1 or bool(NO_RUN.search(str(name)))
        is_no_run = bool(NO_RUN.search(str(name))) and not table.gives_labels(0)
        return form_of(name) != usual or (are_labels and is_rare) or is_no_run

    for (_, differs), group in groupby(range(len(names)), lambda i: (parts[i], is_other(names[i]))):
        rows = [*group]
        is_shared = sum(counts[name] for name in {names[row] for row in rows}) > len(rows)
        is_short = len(rows) <= min(_MOST_ROWS, len(names) // 3)
        if is_short and not is_shared and (differs or usual == WORD):
            yield _Stretch(table, rows, forms, differs)
