"""Where a table may be in a sheet."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pata.support import places_of
from pata.tables._cells import Cell, NotedUnits, Rows, Sheet, text_of
from pata.tables._columns import cells_at, warn_of_rows
from pata.tables._numbers import is_error, is_missing, is_time, readings
from pata.tables._roles import Roles
from pata.tables._statistics import statistic_in
from pata.tables.layout._pattern import Content, Pattern, content_of
from pata.tables.units._heading import Heading


@dataclass(frozen=True)
class Placement:
    """Its header, the places of the wanted columns, and the rows under the header."""

    sheet: Sheet
    header: list[Cell] | None
    places: dict[str, int]
    rows: Rows
    labels: Mapping[str, Container[Cell]] = field(default_factory=dict)  # known ones, by column
    headings: Mapping[int, Heading] = field(default_factory=dict)  # by place
    noted: NotedUnits = field(default_factory=NotedUnits)
    roles: Roles | None = None

    @property
    def width(self) -> int:
        if self.header is not None:
            return len(self.header)
        return Counter(len(cells) for _, cells in self.rows).most_common(1)[0][0]

    @property
    def numeric(self) -> list[int]:
        """The places of the wanted columns that mostly hold numbers or times."""
        rows = self.rows[:200]
        counts = ((p, sum(map(is_value, cells_at(rows, p)))) for p in self.places.values())
        return [place for place, count in counts if 2 * count >= max(len(rows), 1)]

    @property
    def outputs(self) -> list[int]:
        return [p for name, p in self.places.items() if self.roles and name in self.roles.measured]

    @property
    def has_labels_first(self) -> bool:
        """Whether the first column is wanted, and holds no numbers or times."""
        return 0 in self.places.values() and 0 not in self.pattern().values

    def gives_labels(self, place: int) -> bool:
        """Whether the model is told what that column says."""
        names = self.roles and self.roles.run_names
        return place in self.places.values() and place != self.places.get(names or "")

    def cells(self, name: str) -> list[Cell]:
        return cells_at(self.rows, self.places[name])

    def pattern(self) -> Pattern:
        return Pattern.of(
            self.header or [],
            self.width,
            self.rows,
            wanted=self.places.values(),
            outputs=self.outputs,
            categorical=[place for name, place in self.places.items() if name in self.labels],
        )

    def is_set_apart(self, index: int) -> bool:
        """Whether an empty line, or one that was left out, comes before that row."""
        above, bulk = self.rows[index][0] - 1, self.sheet.bulk
        is_apart = index > 0 and self.rows[index - 1][0] < above
        return is_apart and (bulk is None or above not in bulk.numbers)

    def has_known_label(self, cells: list[Cell]) -> bool:
        return bool(self._known_labels(cells))

    def _known_labels(self, cells: list[Cell]) -> list[Cell]:
        places = ((self.places.get(name, len(cells)), own) for name, own in self.labels.items())
        return [cells[place] for place, own in places if place < len(cells) and cells[place] in own]

    def _is_odd_by_a_label(self, cells: list[Cell]) -> bool:
        """Whether all that makes the row look unlike data is a label that the study has."""
        if not (known := self._known_labels(cells)):
            return False
        words = {cell for cell in cells if content_of(cell) is Content.WORD} - {*known}
        is_marked = str(cells[0]).startswith("#") and cells[0] not in known
        is_named = any(statistic_in(str(label)) or str(label)[:1] == "#" for label in known)
        return not is_marked and (is_named or not words) and cells[0] != ""

    def without(self, unwanted: Sequence[bool], reason: str) -> "Placement":
        """A known label keeps its row, even if it is a word such as "mean"."""
        pairs = [
            (row, is_out and not self._is_odd_by_a_label(row[1]))
            for row, is_out in zip(self.rows, unwanted, strict=True)
        ]
        warn_of_rows(self.sheet, [row[0] for row, is_out in pairs if is_out], reason)
        return replace(self, rows=[row for row, is_out in pairs if not is_out])


def places_named(name: str, cells: list[Cell]) -> list[int]:
    return places_of(name, [*map(text_of, cells)])


def is_value(cell: Cell) -> bool:
    return bool(readings(cell)) or is_time(cell)


def is_comment(cells: list[Cell]) -> bool:
    first = str(cells[0])
    is_value = first[1:].isdecimal() or is_missing(first) or is_error(first)
    return first.startswith("#") and not is_value


def stem_of(name: Cell) -> str:
    """What the names of numbered runs share."""
    return re.sub(r"[\d\W]", "", str(name))
