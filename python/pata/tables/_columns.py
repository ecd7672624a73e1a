"""Reads the cells of a sheet's columns, with errors that say where."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from pata.support import (
    ASSUMED_CODE_PAGE,
    Array,
    DataWarning,
    Indices,
    InputError,
    Mask,
    listing,
    may_be_garbled,
    warn,
)
from pata.tables._cells import Cell, NotedUnits, Rows, Sheet, factorize, text_of
from pata.tables._csv import unguarded
from pata.tables._numbers import (
    as_shown,
    decimal_mark,
    is_ambiguous,
    is_missing,
    is_percentage,
    marks_shown,
    readings,
)
from pata.tables.units._heading import Heading
from pata.tasks import Origin

_HINTS = {  # by the first pattern that fits a cell that is no number
    r"\([\d.,]+\)|[\d.,]+-": "; if it is negative, put a minus sign before its digits",
    r"[\d.,]+ [^\d\s]+": "; write bare numbers, all in one unit",
    r"(\d+ days?,? )?\d+(:\d\d)+(\.\d+)?": "; write it as a plain number, in one unit",
    r"[\d.]+ ?[-\u2013] ?[\d.]+": "; write a range as one number, such as its middle",
    r"(?i)n[./]? ?[mb]\.?|not measured": "; leave the cell empty if it was not measured",
    r"(?i)n[./]? ?[dn]\.?": "; write <0.1 or <LOD if nothing was detected, or else leave it empty",
    r"[^\d#]+": "; leave the cell empty if it has no value, or state a limit such as >100",
}


def cells_at(rows: Rows, place: int) -> list[Cell]:
    return [cells[place] if place < len(cells) else "" for _, cells in rows]


def warn_of_rows(sheet: Sheet, numbers: Sequence[int], reason: str) -> None:
    """No row goes silently. The reason begins with a plural, such as "lines"."""
    if len(numbers):
        names = listing(map(sheet.row_name, numbers[:21]))
        reason = re.sub(r"s\b", "", reason, count=1) if len(numbers) == 1 else reason
        warn(f"{sheet.source}: left out {len(numbers)} {reason}: row {names}", DataWarning)


class _Store:
    """A table's rows of data: first those that were read one by one, and then the sheet's bulk."""

    def __init__(self, sheet: Sheet, rows: Rows) -> None:
        self.rows, self._bulk = rows, sheet.bulk
        numbers = np.array([number for number, _ in rows], dtype=np.intp)
        self.numbers = numbers if sheet.bulk is None else np.append(numbers, sheet.bulk.numbers)
        self._distinct: dict[int, tuple[list[Cell], Indices]] = {}

    def distinct(self, place: int) -> tuple[list[Cell], Indices]:
        if place not in self._distinct:
            known: dict[Cell, int] = {}
            own = [known.setdefault(cell, len(known)) for cell in cells_at(self.rows, place)]
            codes = np.array(own, dtype=np.intp)
            if self._bulk is not None:
                cells, theirs = self._bulk.distinct(place)
                renumbered = np.array([known.setdefault(cell, len(known)) for cell in cells])
                codes = np.append(codes, renumbered[theirs])
            self._distinct[place] = list(known), codes
        return self._distinct[place]

    @cached_property
    def marks(self) -> set[str]:
        return marks_shown(cell for _, cells in self.rows for cell in cells)


@dataclass(frozen=True)
class Columns:
    """The wanted columns of a table. Its rows count from zero, in the order of the file."""

    sheet: Sheet
    header: list[Cell] | None
    places: dict[str, int]  # of the wanted columns that it has
    decimal: str | None
    _store: _Store
    _kept: Indices  # rows of the store
    headings: Mapping[int, Heading] = field(default_factory=dict)  # by place
    noted: NotedUnits = field(default_factory=NotedUnits)

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        header: list[Cell] | None,
        places: dict[str, int],
        rows: Rows,
        decimal: str | None,
    ) -> "Columns":
        store = _Store(sheet, rows)
        order = store.numbers.argsort(kind="stable")
        return cls(sheet, header, places, decimal, store, order)

    def __len__(self) -> int:
        return len(self._kept)

    def title(self, name: str) -> str:
        """A column that was asked for by number goes by its header, if there is one."""
        return (self.header and unguarded(text_of(self.header[self.places[name]]))) or name

    def heading(self, name: str) -> Heading:
        return replace(self.headings.get(self.places[name], Heading()), name=self.title(name))

    def beside(self, name: str, titles: re.Pattern[str]) -> list["Columns"]:
        """With an unwanted column in its place: each neighbour, then any with such a title."""
        place, width = self.places[name], len(self.header or self._store.rows[0][1])
        named = [
            own
            for own, title in enumerate(self.header or ())
            if title != "" and titles.match(text_of(title).casefold())
        ]
        places = dict.fromkeys([place - 1, place + 1, *sorted(named, key=lambda p: abs(p - place))])
        taken = {-1, width, *self.places.values()}
        return [replace(self, places={name: own}) for own in places if own not in taken]

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell of the table leaves no doubt about."""
        return self._store.marks

    def sample(self, name: str) -> list[Cell]:
        """All cells of a short column, and some hundreds of a long one."""
        return cells_at(self._store.rows, self.places[name])

    def unwanted(self, rows: Indices) -> Iterator[tuple[str, list[Cell]]]:
        """Each other column's title, and its cells in those rows as far as they are in `sample`."""
        kept = takewhile(lambda own: own < len(self._store.rows), self._kept[rows].tolist())
        read = [self._store.rows[own] for own in kept]
        for place, title in enumerate(self.header or ()):
            if place not in self.places.values():
                yield text_of(title), cells_at(read, place)

    def row_name(self, row: int) -> Any:
        return self.sheet.row_name(int(self._store.numbers[self._kept[row]]))

    def origin(self, rows: Indices) -> Origin:
        numbers = self._store.numbers[self._kept[rows]]
        return Origin(
            self.sheet.source, self.sheet.labels[numbers] if self.sheet.is_frame else numbers
        )

    def where(self, row: int, name: str) -> str:
        return f"{self.sheet.source}, row {self.row_name(row)}, column {self.title(name)!r}"

    def cells(self, name: str) -> list[Cell]:
        cells, codes = self._store.distinct(self.places[name])
        return [cells[code] for code in codes[self._kept].tolist()]

    def first_cell(self, name: str) -> Cell:
        if (row := self._kept[0]) >= len(self._store.rows):
            return self.cells(name)[0]
        return cells_at(self._store.rows[row : row + 1], self.places[name])[0]

    def gaps(self, name: str, *, is_text: bool) -> Mask:
        """Where the value is missing. Among texts only an empty cell is: None may be a category."""
        if not is_text and (values := self.plain_numbers(name)) is not None:
            return np.isnan(values)
        firsts, codes = self.unique([name])
        gaps = [cell == "" if is_text else is_missing(cell) for cell in firsts.cells(name)]
        return np.array(gaps, dtype=bool)[codes]

    def unique(self, names: Sequence[str]) -> tuple["Columns", Indices]:
        """The first row of each combination of these columns, and the combination of each row."""
        codes = np.zeros(len(self), dtype=np.intp)
        for name in names:
            cells, own = self._store.distinct(self.places[name])
            codes = factorize(codes * len(cells) + own[self._kept])[0]
        # Codes count up as combinations first appear.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        return replace(self, _kept=self._kept[firsts]), codes

    def least_unique(self, names: Sequence[str]) -> Iterator[int]:
        """Growing counts of the combinations, from the columns that are quickest to read first."""
        codes, numbers = np.zeros(len(self), np.intp), {n: self.plain_numbers(n) for n in names}
        for name, values in sorted(numbers.items(), key=lambda pair: pair[1] is None):
            own = self.unique([name])[1] if values is None else factorize(values)[0] + 1
            codes = factorize(codes * (len(self) + 1) + own)[0]
            yield int(codes.max(initial=-1)) + 1

    def numbers(self, name: str, *, optional: bool = False) -> Array:
        """With `optional`, missing values become NaN."""
        if (values := self.plain_numbers(name)) is None:
            firsts, codes = self.unique([name])
            values = firsts.parsed(name, firsts.cells(name), optional=optional)[codes]
        if not optional and np.isnan(values).any():
            raise self.missing(int(np.isnan(values).argmax()), name)
        return values

    def matrix(
        self, names: Sequence[str], log: Sequence[str] = (), *, optional: bool = False
    ) -> Array:
        """The numbers of these columns. Those that are in `log` cannot be negative."""
        values = np.empty((len(self), len(names)))
        for index, name in enumerate(names):
            values[:, index] = self.numbers(name, optional=optional)
            if name in log:
                self.require(name, values[:, index], values[:, index] < 0, "has no logarithm")
        return values

    def require(self, name: str, values: Array, is_bad: Mask, fault: str) -> None:
        for row in np.flatnonzero(is_bad)[:1].tolist():
            raise InputError(f"{self.where(row, name)}: {values[row]:g} {fault}")

    def plain_numbers(self, name: str) -> Array | None:
        """The quick way for a long column, if its sample shows the decimal mark."""
        place, bulk = self.places[name], self.sheet.bulk
        if bulk is None or len(self) < len(bulk.numbers) // 2:
            return None
        sample = self.sample(name)
        if any(map(is_percentage, sample)):
            return None
        has_marks = any(mark in str(cell) for cell in sample for mark in ".,")
        mark = self.mark_among(sample) if has_marks and not self.sheet.is_frame else "."
        if mark is None or (rest := bulk.floats(place, mark)) is None or np.isinf(rest).any():
            return None
        own = [np.nan if is_missing(cell) else readings(cell).get(mark) for cell in sample]
        is_open = not has_marks and not self.sheet.is_frame and self.sheet.delimiter != ","
        if None in own or (is_open and (rest % 1 > 0).any()):  # 1.500 among whole numbers
            return None
        return np.append(np.array(own, dtype=float), rest)[self._kept]

    def missing(self, row: int, name: str) -> InputError:
        is_none = str(self.cells(name)[row]).casefold() == "none"
        way = "if none means zero, write 0" if is_none else "fill it in"
        return InputError(
            f"{self.where(row, name)}: the value is missing; {way}, or leave such rows out with "
            "--skip-incomplete"
        )

    def with_cells(self, name: str, change: Callable[[Cell], Cell]) -> "Columns":
        """Of a table that has no bulk."""
        place = self.places[name]
        rows = [
            (number, [change(own) if p == place else own for p, own in enumerate(cells)])
            for number, cells in self._store.rows
        ]
        return replace(self, _store=_Store(self.sheet, rows))

    def only(self, rows: Indices) -> "Columns":
        return replace(self, _kept=self._kept[rows])

    def without(self, unwanted: Mask, reason: str) -> "Columns":
        warn_of_rows(self.sheet, self._store.numbers[self._kept[unwanted]].tolist(), reason)
        return replace(self, _kept=self._kept[~unwanted])

    def mark_among(self, cells: list[Cell]) -> str | None:
        return self.decimal or decimal_mark(cells, lambda: self._store.marks, self.sheet.delimiter)

    def parsed(self, name: str, cells: list[Cell], *, optional: bool) -> Array:
        """The numbers in `cells`, which stand for those of that column."""
        mark = self.mark_among(cells) if self.decimal or any(map(is_ambiguous, cells)) else "."
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            found = readings(cell)
            if is_missing(cell):
                if not optional:
                    raise self.missing(row, name)
            elif not found or (self.decimal and self.decimal not in found):
                hint = next((v for form, v in _HINTS.items() if re.fullmatch(form, str(cell))), "")
                raise InputError(f"{self.where(row, name)}: {cell!r} is not a finite number{hint}")
            elif mark is None and is_ambiguous(cell):
                raise InputError(
                    f"{self.where(row, name)}: {cell!r} could be {found['.']:g} or "
                    f"{found[',']:g}; name the decimal mark, with --decimal . or --decimal ,"
                )
            else:
                values[row] = found.get(mark or ".", next(iter(found.values())))
        self._require_one_scale(name, cells, values)
        return values

    def _require_one_scale(self, name: str, cells: list[Cell], values: Array) -> None:
        """Beside 50%, which is 0.5, a bare 45 may well lack its sign."""
        if (example := next(filter(is_percentage, cells), None)) is None:
            return
        for row, cell in enumerate(cells):
            # A workbook holds its true percentages as shares.
            if abs(values[row]) > (0 if isinstance(cell, str) else 1) and not is_percentage(cell):
                raise InputError(
                    f"{self.where(row, name)}: {text_of(cell)!r} stands among percentages such as "
                    f"{as_shown(example)!r}; write all of them with the sign, or all without"
                )

    def warn_of_code_page(self) -> None:
        """Of the first label or title that depends on it."""
        for name, place in self.places.items() if self.sheet.is_code_page_assumed else ():
            is_numeric = any(map(readings, self.sample(name)))
            is_plain = is_numeric and self.plain_numbers(name) is not None
            cells = [] if is_plain else self._store.distinct(place)[0]
            # A title that the user typed has shown itself to be read rightly.
            for cell in [*cells, self.title(name) * name.isdecimal()]:
                if may_be_garbled(str(cell)) and not readings(cell):
                    warn(
                        f"{self.sheet.source} is not in Unicode, so it was read by "
                        f"{ASSUMED_CODE_PAGE}, which gives {cell!r} in the column {name!r}; name "
                        "its code page with --encoding (encoding=), such as cp1252 if that is "
                        "right, or cp1250, cp1251, gbk or shift_jis",
                        DataWarning,
                    )
                    return
