"""A sheet: the rows of cells that a file or a data frame holds, under one way of reading it."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas
from numpy.typing import NDArray

from pata.support import Array, Indices

Cell = str | float | int  # An empty cell is "".
Rows = list[tuple[int, list[Cell]]]  # each with its number in the file
WHITESPACE = " "
WHOLE_LINE = "\x1f"  # No text holds it, so this reads a single column, spaces and commas included.
LONG_TABLE = 1000  # rows; beyond this, columns are read whole
IN_THOUSANDS = "thousands"  # the prefix of a number that its format shows so
LAYOUT_ROWS = 300  # A long table's layout is found from so many.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))


class Formula(str):
    """A spreadsheet's formula whose result the file does not hold."""


class HoursAndMinutes(str):
    """A time in full, which a workbook shows as 1:30."""


class Share(float):
    """A number that a workbook shows in percent."""

    basis = ""  # any text after the sign, such as w.b.

    @classmethod
    def of(cls, value: float, basis: str) -> "Share":
        (number := cls(value)).basis = basis
        return number


class NotedUnits(NamedTuple):
    """What lines above or under a table say, for no column in particular."""

    sure: Sequence[str] = ()  # units and time zones
    doubtful: Sequence[str] = ()  # unknown words that stand where a unit may
    declared: Sequence[str] = ()  # those of the sure ones that follow a word such as Unit


class WithUnit(float):
    """A number that a workbook shows with a unit, or else after a text such as Day."""

    unit: str
    prefix: str

    @classmethod
    def of(cls, value: float, unit: str, prefix: str) -> "WithUnit":
        number = cls(value)
        number.unit, number.prefix = unit, prefix
        return number

    @property
    def spelt_out(self) -> str:
        return f"{text_of(self)} {self.unit}" if self.unit else self.prefix + text_of(self)


class Bulk(Protocol):
    """The many regular rows of a long table, which are read by whole columns."""

    numbers: Indices  # of its rows in the file

    def floats(self, place: int, mark: str) -> Array | None:
        """A column with NaN where a value is missing; None unless the rest are plain numbers."""

    def distinct(self, place: int) -> tuple[list[Cell], Indices]:
        """A column's different cells, and which of them each row has."""


@dataclass(frozen=True)
class Sheet:
    source: str  # how messages name it
    rows: Rows  # none is empty
    delimiter: str | None = None
    title: str | None = None  # in a workbook
    labels: Any = None  # a data frame's index, by which messages name its rows
    lower_levels: Sequence[list[Cell]] = ()  # of a frame's names, which may be units
    is_headed: bool = False  # The first row is a header, even if it is made of numbers.
    is_code_page_assumed: bool = False
    ends_within_line: bool = False  # Its text has no last line break.
    unbroken: str = ""  # a pattern of cells, such as stamps, whose spaces separate nothing
    fault: str | None = None  # why the rows end early
    # A long table has only its first rows at first. Given the wanted places, the width and the
    # header's row number, this reads the rest: as a bulk, and as rows where they are irregular.
    complete: Callable[[list[int], int, int | None], "Sheet"] | None = None
    bulk: Bulk | None = None
    struck: frozenset[tuple[int, int]] = frozenset()  # the row and place of cells struck through

    @property
    def is_frame(self) -> bool:
        return self.labels is not None

    def row_name(self, number: int) -> Any:
        if not self.is_frame:
            return number
        return "header" if number < 0 else self.labels[number : number + 1].tolist()[0]


def as_cell(value: Any) -> Cell:
    if not isinstance(value, str):
        if isinstance(value, np.float16 | np.float32):  # Its 0.1 must equal a file's 0.1.
            value = float(str(value))
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if isinstance(value, int | float) and not isinstance(value, bool):
            return value if abs(value) <= sys.float_info.max else math.inf
    elif isinstance(value, Formula | HoursAndMinutes):
        return value
    return str(value).translate(_INVISIBLE).strip()


def text_of(cell: Cell) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def filled(rows: Iterable[tuple[int, Iterable[Any]]]) -> Rows:
    cleaned = ((number, list(map(as_cell, values))) for number, values in rows)
    return [(number, cells) for number, cells in cleaned if cells.count("") < len(cells)]


def sampled(count: int) -> Indices:
    """The rows of a long table that are always read one by one: both ends, and some between."""
    ends = np.r_[:LAYOUT_ROWS, count - 100 : count]
    return np.union1d(ends, np.linspace(0, count - 1, 200).astype(np.intp))


def factorize(values: NDArray[Any]) -> tuple[Indices, NDArray[Any]]:
    """As pandas does, but quicker where equal values follow one another, as a task's rows do."""
    starts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    codes, distinct = pandas.factorize(values[starts])
    return codes.repeat(np.diff(starts, append=len(values))), distinct
