"""Reads the cells of a sheet's columns, with errors that say where."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pata.support import Array, InputError, listing, warn
from pata.tables._numbers import decimal_mark, is_ambiguous, is_missing, marks_shown, readings
from pata.tables._sheets import Cell, Sheet

Rows = list[tuple[Any, list[Cell]]]


def fold(cell: Cell) -> str:
    """Names and labels match whatever their letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def text_of(cell: Cell) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


@dataclass(frozen=True)
class Columns:
    sheet: Sheet
    header: list[Cell] | None
    places: dict[str, int]  # of the wanted columns that it has
    rows: Rows
    decimal: str | None

    def title(self, name: str) -> str:
        """A column that was asked for by number goes by its header, if there is one."""
        return (self.header and text_of(self.header[self.places[name]])) or name

    def where(self, row: int, name: str) -> str:
        return f"{self.sheet.source}, row {self.rows[row][0]}, column {self.title(name)!r}"

    def cells(self, name: str) -> list[Cell]:
        place = self.places[name]
        return [cells[place] if place < len(cells) else "" for _, cells in self.rows]

    def numbers(self, name: str, *, optional: bool = False) -> Array:
        """With `optional`, missing values become NaN."""
        cells = self.cells(name)
        mark = self.decimal or decimal_mark(cells, self._marks, self.sheet.delimiter)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            found = readings(cell)
            if is_missing(cell):
                if not optional:
                    raise self.missing(row, name)
            elif not found or (self.decimal and self.decimal not in found):
                raise InputError(f"{self.where(row, name)}: {cell!r} is not a finite number")
            elif mark is None and is_ambiguous(cell):
                raise InputError(
                    f"{self.where(row, name)}: {cell!r} could be {found['.']:g} or "
                    f"{found[',']:g}; name the decimal mark, with --decimal . or --decimal ,"
                )
            else:
                values[row] = found.get(mark or ".", next(iter(found.values())))
        return values

    def labels(self, name: str) -> list[str]:
        cells = self.cells(name)
        if "" in cells:
            raise self.missing(cells.index(""), name)
        return [text_of(cell) for cell in cells]

    def missing(self, row: int, name: str) -> InputError:
        return InputError(
            f"{self.where(row, name)}: the value is missing; fill it in, or leave such rows out "
            "with --skip-incomplete"
        )

    def without(self, unwanted: Sequence[bool], reason: str) -> "Columns":
        """No row goes silently."""
        if any(unwanted):
            numbers = [number for (number, _), out in zip(self.rows, unwanted, strict=True) if out]
            warn(f"{self.sheet.source}: left out {len(numbers)} {reason}: row {listing(numbers)}")
        return replace(
            self, rows=[row for row, out in zip(self.rows, unwanted, strict=True) if not out]
        )

    @cached_property
    def _marks(self) -> set[str]:
        return marks_shown(cell for _, cells in self.rows for cell in cells)
