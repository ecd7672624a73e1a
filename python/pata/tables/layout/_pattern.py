"""What a table's first rows have in common, by which other lines are told from its data."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from pata.tables._cells import Cell, Rows, text_of
from pata.tables._numbers import is_error, is_missing, is_time, limit_of, readings
from pata.tables.units._spelling import is_unit

_SAMPLE = 30  # rows


class Content(Enum):
    NOTHING = auto()
    WORD = auto()
    NUMBER = auto()
    TIME = auto()


VALUES = (Content.NUMBER, Content.TIME)


def content_of(cell: Cell) -> Content:
    if readings(cell) or readings(limit_of(cell)[1]) or is_error(cell):
        return Content.NUMBER
    if is_missing(cell):
        return Content.NOTHING
    return Content.TIME if is_time(cell) else Content.WORD


def has_values(cells: list[Cell]) -> bool:
    return any(content_of(cell) in VALUES for cell in cells)


def is_lone(cells: list[Cell]) -> bool:
    return cells.count("") == len(cells) - 1


@dataclass(frozen=True)
class Pattern:
    header: list[Cell]
    width: int
    values: dict[int, Content]  # the columns of numbers or times
    filled: list[int]  # those of the first and the wanted columns that have no gaps
    labels: set[Cell]  # in the wanted columns
    wanted: Collection[int]
    outputs: Collection[int]

    @classmethod
    def of(
        cls,
        header: list[Cell],
        width: int,
        rows: Rows,
        *,
        wanted: Collection[int],
        outputs: Collection[int],
        categorical: Collection[int],
    ) -> "Pattern":
        """From the first rows with values that follow one another."""
        rows = [row for row in rows[:_SAMPLE] if has_values(row[1])]
        ends = (i for i, (a, b) in enumerate(pairwise(rows), start=1) if b[0] > a[0] + 1)
        sample = [cells for _, cells in rows[: next(ends, None)]]
        values, filled = {}, []
        for place in range(width if sample else 0):
            counts = Counter(_content_at(cells, place) for cells in sample)
            if not counts.pop(Content.NOTHING, 0) and (place == 0 or place in wanted):
                filled.append(place)
            usual = max(VALUES, key=counts.__getitem__)
            if counts[usual] >= max(counts[Content.WORD], 1) and place not in categorical:
                values[place] = usual
        own = (cells[p] for _, cells in rows for p in wanted if p < len(cells))
        labels = {cell for cell in own if content_of(cell) is Content.WORD}
        return cls(header, width, values, filled, labels, wanted, outputs)

    def fits(self, cells: list[Cell]) -> bool:
        """Whether a row is beyond doubt one of the table's."""
        found = {place: _content_at(cells, place) for place in self.filled}
        return (
            Content.NOTHING not in found.values()
            and all(self.values.get(place, own) is own for place, own in found.items())
            and self._agreeing(cells) > 0
        )

    def may_fit(self, cells: list[Cell]) -> bool:
        """As `fits`, but some outputs may be still to come."""
        is_named_alike = self.values.get(0, own := _content_at(cells, 0)) is own
        is_named_alike = is_named_alike and (own is not Content.NOTHING or 0 not in self.filled)
        return self.fits(cells) or (is_named_alike and self.has_result(cells))

    def has_result(self, cells: list[Cell]) -> bool:
        """Whether it has all settings and some output, whatever the other columns hold."""
        found = {place: _content_at(cells, place) for place in self.wanted}
        given = {p: own for p, own in found.items() if own is not Content.NOTHING}
        # A column of labels may hold anything.
        agree = all(self.values.get(place, own) is own for place, own in given.items())
        lacking = found.keys() - given.keys()
        has_output = lacking < {*self.outputs}  # Only outputs are lacking, and not all of them.
        return agree and has_output and len(given.keys() & self.values.keys()) > 1

    def units(self, rows: Rows) -> list[list[Cell]]:
        """The first lines, if they hold units, and then what else is said of each channel."""
        lines: list[list[Cell]] = []
        for _, cells in rows:
            if not (self._is_units(cells) or (lines and self._has_name_for_time(cells))):
                break
            lines.append(cells)
        return lines

    def is_other_header(self, cells: list[Cell], *, is_titled: bool) -> bool:
        count = len(self._words(cells))
        shares_a_name = count > 0 and any(cell != "" and cell in self.header for cell in cells)
        is_clear = count > 1 or shares_a_name or (is_titled and count == len(self.values))
        return (is_clear and not self._agreeing(cells)) or _numbers_wells(cells)

    def opens_block(self, cells: list[Cell], *, is_set_apart: bool) -> bool:
        """Whether it is a title, a header or a named value, and not a row with a mistake."""
        first = next(cell for cell in cells if cell != "")
        if is_set_apart and _numbers_wells(cells):
            return True
        if (content := content_of(first)) is not Content.WORD:
            is_astray = content is Content.TIME and self.values.get(0) is Content.NUMBER
            return is_astray and is_set_apart and is_lone(cells)
        if is_lone(cells) or str(first).endswith(":"):
            return self.width > 1 and not self.fits(cells)
        if is_set_apart and self._has_name_for_time(cells):
            return True
        if not (is_set_apart or len(cells) < self.width):
            return _is_name(cells[-1]) and len(self._words(cells)) == len(self.values) > 2
        is_odd = bool(self._words(cells)) or (is_set_apart and len(cells) < self.width)
        return is_odd and 2 * self._agreeing(cells) <= len(self.values) and not self.fits(cells)

    def _is_units(self, cells: list[Cell]) -> bool:
        if len(self._words(cells)) > 1:  # Beside other units, 1 is that of a pure number.
            cells = ["-" if text_of(cell) == "1" else cell for cell in cells]
        units = [cells[place] for place in self.values if place < len(cells)]
        if has_values(cells) or not any(u == "-" or content_of(u) is Content.WORD for u in units):
            return False
        if any(cell in self.labels for place, cell in enumerate(cells) if place not in self.values):
            return False
        # A word in the only column of numbers, beside a label, is more likely a mistake.
        is_bare = self.width > 1 and sum(not is_missing(cell) for cell in cells) <= 1
        are_known = sum(is_unit(text_of(cell)) for cell in cells) >= min(self.width, 2)
        return len(units) > 1 or is_bare or are_known or str(units[0])[0] in "(["

    def _has_name_for_time(self, cells: list[Cell]) -> bool:
        """Among numbers, a name may be a setting such as "control"; among times it cannot."""
        return self.values.get(0) is Content.TIME and _is_name(cells[0])

    def _agreeing(self, cells: list[Cell]) -> int:
        return sum(_content_at(cells, place) is own for place, own in self.values.items())

    def _words(self, cells: list[Cell]) -> set[Cell]:
        """Those that stand where values belong."""
        return {cells[p] for p in self.values if _content_at(cells, p) is Content.WORD}


def _is_name(cell: Cell) -> bool:
    """A word that is no mistyped number."""
    return str(cell)[:2].isalpha() and content_of(cell) is Content.WORD


def _numbers_wells(cells: list[Cell]) -> bool:
    """As the top line of a plate's grid does."""
    numbers = [text_of(cell) for cell in cells[1:] if cell != ""]
    is_counted = len(numbers) > 3 and numbers == [str(n + 1) for n in range(len(numbers))]
    return is_counted and not any(map(str.isalnum, str(cells[0])))


def _content_at(cells: list[Cell], place: int) -> Content:
    return content_of(cells[place]) if place < len(cells) else Content.NOTHING
