"""What a table's first rows have in common, by which other lines are told from its data."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from pata.tables._cells import Cell, Rows
from pata.tables._numbers import is_error, is_missing, is_time, limit_of, readings

_SAMPLE = 200  # rows


class Content(Enum):
    NOTHING = auto()
    WORD = auto()
    NUMBER = auto()
    TIME = auto()


VALUES = (Content.NUMBER, Content.TIME)


def content_of(cell: Cell) -> Content:
    if readings(limit_of(cell)[1]) or is_error(cell):
        return Content.NUMBER
    if is_missing(cell):
        return Content.NOTHING
    return Content.TIME if is_time(cell) else Content.WORD


def has_values(cells: list[Cell]) -> bool:
    return any(content_of(cell) in VALUES for cell in cells)


@dataclass(frozen=True)
class Pattern:
    header: list[Cell]
    width: int
    values: dict[int, Content]  # the columns of numbers or times
    filled: list[int]  # those of the first and the wanted columns that have no gaps
    labels: set[Cell]  # in the wanted columns

    @classmethod
    def of(cls, header: list[Cell], width: int, wanted: Collection[int], rows: Rows) -> "Pattern":
        """From the first rows with values that follow one another."""
        rows = [row for row in rows[:_SAMPLE] if has_values(row[1])]
        ends = (i for i, (a, b) in enumerate(pairwise(rows), start=1) if b[0] > a[0] + 1)
        sample = [cells for _, cells in rows[: next(ends, None)]]
        values, filled = {}, []
        for place in range(width if sample else 0):
            counts = Counter(_content_at(cells, place) for cells in sample)
            if not counts.pop(Content.NOTHING, 0) and (place == 0 or place in wanted):
                filled.append(place)
            if counts and (usual := counts.most_common(1)[0][0]) in VALUES:
                values[place] = usual
        own = (cell for _, cells in rows for place, cell in enumerate(cells) if place in wanted)
        return cls(header, width, values, filled, {c for c in own if content_of(c) is Content.WORD})

    def fits(self, cells: list[Cell]) -> bool:
        """Whether a row is beyond doubt one of the table's."""
        found = {place: _content_at(cells, place) for place in self.filled}
        return (
            Content.NOTHING not in found.values()
            and all(self.values.get(place, own) is own for place, own in found.items())
            and self._agreeing(cells) > 0
        )

    def is_units(self, cells: list[Cell]) -> bool:
        units = [cells[place] for place in self.values if place < len(cells)]
        if has_values(cells) or not any(u == "-" or content_of(u) is Content.WORD for u in units):
            return False
        if any(cell in self.labels for place, cell in enumerate(cells) if place not in self.values):
            return False
        # A word in the only column of numbers, beside a label, is more likely a mistake.
        is_bare = self.width > 1 and sum(not is_missing(cell) for cell in cells) <= 1
        return len(units) > 1 or is_bare or str(units[0])[0] in "(["

    def is_other_header(self, cells: list[Cell]) -> bool:
        words = self._words(cells)
        shares_a_name = any(cell != "" and cell in self.header for cell in cells)
        return not self._agreeing(cells) and len(words) + shares_a_name > 1

    def opens_block(self, cells: list[Cell], *, is_set_apart: bool) -> bool:
        """Whether it is a title, a header or a named value, and not a row with a mistake."""
        first = next(cell for cell in cells if cell != "")
        if readings(first) or content_of(first) is not Content.WORD or self.fits(cells):
            return False
        if cells.count("") == len(cells) - 1 or str(first).endswith(":"):
            return self.width > 1
        signs = [is_set_apart, len(cells) < self.width, bool(self._words(cells))]
        return sum(signs) > 1 and 2 * self._agreeing(cells) <= len(self.values)

    def _agreeing(self, cells: list[Cell]) -> int:
        return sum(_content_at(cells, place) is own for place, own in self.values.items())

    def _words(self, cells: list[Cell]) -> set[Cell]:
        """Those that stand where values belong."""
        return {cells[p] for p in self.values if _content_at(cells, p) is Content.WORD}


def _content_at(cells: list[Cell], place: int) -> Content:
    return content_of(cells[place]) if place < len(cells) else Content.NOTHING
