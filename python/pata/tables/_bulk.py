"""Finds the regular lines of a long text, and has pandas read their columns.

A regular line has as many cells as the table, holds a digit, and is no comment or repeated header.
All other lines are read one by one, so a long file reads as a short one does.
"""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas

from pata.support import Array, Indices, Mask
from pata.tables._cells import WHITESPACE, Cell, as_cell, sampled
from pata.tables._numbers import MISSING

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
    is_outside = _outside_quotes(letters, ends, delimiter) if b'"' in content else True
    if is_outside is None or not delimiter.isascii():
        return None
    if delimiter == WHITESPACE:
        is_gap = (letters <= b" "[0]) & is_outside
        is_start = ~is_gap & np.append(True, is_gap[:-1])
        is_regular = np.add.reduceat(is_start, starts, dtype=np.int32) == width
    else:
        is_separator = (letters == ord(delimiter)) & is_outside
        cells = np.add.reduceat(is_separator, starts, dtype=np.int32) + 1
        is_trailing = (cells == width + 1) & is_separator[ends - 1]
        is_regular = max(cells == width, is_trailing, key=np.count_nonzero)
    is_regular &= np.logical_or.reduceat(letters - b"0"[0] < 10, starts)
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


def _outside_quotes(letters: Any, ends: Indices, delimiter: str) -> Mask | None:
    """None if a quote spans lines, or is part of a text, as in 5" pipe."""
    is_quote = letters == _QUOTE
    is_inside = np.logical_xor.accumulate(is_quote)
    before = letters[np.flatnonzero(is_quote)[::2] - 1]
    allowed = f'\n" {delimiter}'.encode() + b"\t" * (delimiter == WHITESPACE)
    return None if is_inside[ends].any() or not np.isin(before, list(allowed)).all() else ~is_inside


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
        column = self._frame(next(iter(self._frames), "," if self.delimiter == "." else "."))[place]
        if column.dtype != "category":
            column = self._read(usecols=[place], dtype=object, na_filter=False)[place]
        codes, cells = column.factorize()
        return list(map(as_cell, cells.tolist())), codes

    def _frame(self, mark: str) -> Any:
        """All wanted columns in one pass: as texts where a few repeat, and otherwise as numbers."""
        if mark not in self._frames:
            top = self._read(usecols=self.places, dtype=object, na_filter=False, nrows=200)
            texts = [place for place in self.places if top[place].nunique() <= 50]
            self._frames[mark] = self._read(
                usecols=self.places,
                dtype=dict.fromkeys(texts, "category"),
                na_values={place: _MISSING for place in self.places if place not in texts},
                decimal=mark,
                **_EXACT,
            )
        return self._frames[mark]

    def _read(self, **options: Any) -> Any:
        return pandas.read_csv(
            io.BytesIO(self.block),
            sep=r"\s+" if self.delimiter == WHITESPACE else self.delimiter,
            header=None,
            skipinitialspace=True,
            keep_default_na=False,
            low_memory=False,
            **options,
        )
