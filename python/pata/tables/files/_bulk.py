"""Finds the regular lines of a long text, and has pandas read their columns.

A regular line has as many cells as the table, holds a digit, and is no comment or repeated header.
All other lines are read one by one, so a long file reads as a short one does. pandas cannot tell a
short row from empty cells, and the csv module takes over twice as long to count them as this does.
"""

import io
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas

from pata.support import Array, Indices, Mask
from pata.tables._cells import LONG_TABLE, WHITESPACE, Cell, as_cell, factorize, sampled
from pata.tables._numbers import MISSING, readings

_NEWLINE, _QUOTE = b"\n"[0], b'"'[0]
# Older versions round the last digit of a long number wrongly, unless they are told not to.
_IS_OLD = tuple(map(int, pandas.__version__.split(".")[:2])) < (3, 1)
_EXACT = {"float_precision": "round_trip"} if _IS_OLD else {}
_MISSING = [spelling(word) for word in MISSING for spelling in (str.lower, str.upper, str.title)]


def split_regular(
    text: str, delimiter: str, places: list[int], width: int, header: int | None
) -> "tuple[list[tuple[int, str]], TextBulk] | None":
    """The other lines with their numbers, and the regular ones; None if lines are not rows."""
    content = (text if text.endswith("\n") else text + "\n").encode("utf-8", "replace")
    letters = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(letters == _NEWLINE)
    starts = np.append(0, ends[:-1] + 1)
    is_break = letters == ord(delimiter) if delimiter.isascii() else None
    if delimiter == WHITESPACE:  # where a gap begins
        is_gap = letters <= b" "[0]
        is_break = is_gap & np.append(False, ~is_gap[:-1])
    if is_break is None or (quoted := _quoted_breaks(content, ends, is_break, delimiter)) is None:
        return None
    cells = np.add.reduceat(is_break, starts, dtype=np.int32) - quoted + (delimiter != WHITESPACE)
    is_trailing = (cells == width + 1) & is_break[ends - 1] & (delimiter != WHITESPACE)
    is_regular = max(cells == width, is_trailing, key=np.count_nonzero)
    has_digits = np.logical_or.reduceat(letters - b"0"[0] < 10, starts)
    is_regular &= has_digits
    # What follows an empty line or a title may open another block.
    is_regular[np.flatnonzero(~has_digits[:-1])[-LONG_TABLE:] + 1] = False
    is_regular &= letters[starts] != b"#"[0]
    if header is not None:
        opening = starts[header - 1]
        alike = np.flatnonzero(letters[starts] == letters[opening])
        for offset in range(min(ends[header - 1] - opening, 32)):
            alike = alike[
                letters[np.minimum(starts[alike] + offset, ends[alike])]
                == letters[opening + offset]
            ]
        is_regular[alike] = False
    filled = np.flatnonzero(ends > starts)
    is_regular[filled[sampled(len(filled)).clip(0, len(filled) - 1)]] = False
    if not is_regular.any():
        return None
    others = filled[~is_regular[filled]]
    spans = zip(others.tolist(), starts[others].tolist(), ends[others].tolist(), strict=True)
    lines = [(row + 1, content[start : end + 1].decode()) for row, start, end in spans]
    kept = zip(np.append(0, ends[others] + 1).tolist(), [*starts[others], None], strict=True)
    block = b"".join(memoryview(content)[start:end] for start, end in kept)
    return lines, TextBulk(np.flatnonzero(is_regular) + 1, block, delimiter, places)


def _quoted_breaks(content: bytes, ends: Indices, is_break: Mask, delimiter: str) -> Any:
    """How many of each line's breaks are within quotes; None if a quote is not around one cell."""
    if b'"' not in content:
        return 0
    letters = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(letters == _QUOTE)
    lines = np.searchsorted(ends, quotes[::2])
    allowed = np.zeros(256, dtype=bool)
    allowed[list(f'\n" {delimiter}'.encode() + b"\t" * (delimiter == WHITESPACE))] = True
    if (
        len(quotes) % 2
        or (quotes[1::2] > ends[lines]).any()
        or not allowed[letters[quotes[::2] - 1]].all()
    ):
        return None
    return np.bincount(lines, np.add.reduceat(is_break, quotes, dtype=np.int32)[::2], len(ends))


@dataclass
class TextBulk:
    numbers: Indices
    block: bytes
    delimiter: str
    places: list[int]
    _frames: dict[str, Any] = field(default_factory=dict)  # by decimal mark

    def floats(self, place: int, mark: str) -> Array | None:
        if mark == self.delimiter:
            return None
        column = self._frame(mark)[place]
        return column.to_numpy(dtype=float) if column.dtype.kind in "if" else None

    def distinct(self, place: int) -> tuple[list[Cell], Indices]:
        if place in self._texts:
            # Any mark serves here, so take the one that the numbers will want.
            has_commas = self.delimiter != "," and re.search(rb"\d,\d", self.block[:4096])
            column = self._frame("," if has_commas or self.delimiter == "." else ".")[place]
        else:
            column = self._read(usecols=[place], dtype=object, na_filter=False)[place]
        codes, cells = factorize(column.to_numpy())
        return list(map(as_cell, cells.tolist())), codes

    @cached_property
    def _texts(self) -> list[int]:
        """The columns in which a few cells repeat, or which hold words."""
        top = self._read(usecols=self.places, dtype=object, na_filter=False, nrows=200)
        return [p for p in self.places if top[p].nunique() <= 20 or not any(map(readings, top[p]))]

    def _frame(self, mark: str) -> Any:
        """All wanted columns in one pass, as texts or as numbers."""
        if mark not in self._frames:
            self._frames[mark] = self._read(
                usecols=self.places,
                dtype=dict.fromkeys(self._texts, object),
                na_values={place: _MISSING for place in self.places if place not in self._texts},
                decimal=mark,
                **_EXACT,
            )
        return self._frames[mark]

    def _read(self, **options: Any) -> Any:
        with warnings.catch_warnings():
            # A column with words far down comes back as objects, and is then read cell by cell.
            warnings.simplefilter("ignore", pandas.errors.DtypeWarning)
            return pandas.read_csv(
                io.BytesIO(self.block),
                sep=r"\s+" if self.delimiter == WHITESPACE else self.delimiter,
                header=None,
                skipinitialspace=True,
                keep_default_na=False,
                **options,
            )
