"""A pandas data frame as a sheet."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile
from typing import Any

import numpy as np

from pata.support import Array, Indices
from pata.tables._cells import LONG_TABLE, Cell, Rows, Sheet, as_cell, filled, sampled
from pata.tables._columns import warn_of_rows
from pata.tables._statistics import QUANTILE, STATISTIC, TOTAL

_NARROW = re.compile(r"(?P<half>float16|halffloat)|float32|^float\[")


def frame_sheet(name: str, frame: Any) -> Sheet:
    frame = _without_margins(name, frame)
    labels, lower = frame.index, list[list[Cell]]()
    if frame.columns.nlevels > 1:  # such as names over units
        lower = [*map(list, zip(*(map(as_cell, own[1:]) for own in frame.columns), strict=True))]
        top = frame.columns.get_level_values(0)
        joined = [" ".join(map(str, column)).strip() for column in frame.columns]
        frame = frame.set_axis(top if top.is_unique else joined, axis=1)
    if levels := [n for n in labels.names if n is not None and n not in frame.columns]:
        frame, lower = frame.reset_index(level=levels), [[""] * len(levels) + own for own in lower]
    header: Rows = [(-1, [str(as_cell(column)) for column in frame.columns])]
    sheet = Sheet(name, header, labels=labels, lower_levels=lower, is_headed=True)

    def with_rows(rows: Indices) -> Sheet:
        part = frame.iloc[rows]
        columns = [_cells(part.iloc[:, place]) for place in range(part.shape[1])]
        by_row = zip(rows.tolist(), zip(*columns, strict=True), strict=False)
        return replace(sheet, rows=header + filled(by_row))

    def complete(places: list[int], *_: object) -> Sheet:
        wanted = frame.iloc[:, places]
        is_regular = (wanted.notna() & (wanted != "")).any(axis=1).to_numpy(dtype=bool, copy=True)
        is_regular[sampled(len(frame))] = False
        bulk = _FrameBulk(frame, np.flatnonzero(is_regular))
        return replace(with_rows(np.flatnonzero(~is_regular)), bulk=bulk)

    preview = with_rows(np.arange(min(len(frame), LONG_TABLE)))
    return replace(preview, complete=complete if len(frame) > LONG_TABLE else None)


def _without_margins(name: str, frame: Any) -> Any:
    """Statistics at the end, as `frame.loc["Mean"] = ...` adds them. A named index is a column."""
    labels = frame.index
    if labels.nlevels > 1 or labels.name is not None:
        return frame
    names = map(str, labels[::-1])
    words = [*takewhile(lambda n: STATISTIC.fullmatch(n) or QUANTILE.fullmatch(n), names)][::-1]
    words = [*dropwhile(lambda word: not STATISTIC.fullmatch(word), words)]
    if not 0 < len(words) < len(frame) - 1:
        return frame
    if isinstance(labels[0], str):  # Among names, "SD" may be one more.
        is_series = len(words) > 1
        words = [
            *dropwhile(lambda w: not (TOTAL.fullmatch(w) or (is_series and w.islower())), words)
        ]
    kept = len(frame) - len(words)
    warn_of_rows(Sheet(name, [], labels=labels), range(kept, len(frame)), "lines of totals")
    return frame.iloc[:kept]


def _cells(column: Any) -> list[Any]:
    values = column.astype(object).where(column.notna(), None).tolist()
    # The type of the values, also in a column that is categorical, sparse or Arrow's.
    dtype = getattr(column.dtype, "categories", column).dtype
    if narrow := _NARROW.search(str(dtype).lower()):
        kind = np.float16 if narrow["half"] else np.float32
        return [value and kind(value) for value in values]
    return values


@dataclass
class _FrameBulk:
    frame: Any
    numbers: Indices

    def floats(self, place: int, mark: str) -> Array | None:
        column = self.frame.iloc[self.numbers, place]
        is_plain = str(column.dtype).lower() in ("float64", "int64", "int32")
        return column.to_numpy(dtype=float, na_value=np.nan) if is_plain else None

    def distinct(self, place: int) -> tuple[list[Cell], Indices]:
        column = self.frame.iloc[self.numbers, place]
        if column.dtype == object:  # Its values may be of any type, and need not be hashable.
            column = column.map(as_cell, na_action="ignore")
        codes = column.factorize(use_na_sentinel=False)[0]
        # The values that come with the codes may be of a wider type than the column's.
        firsts = np.unique(codes, return_index=True)[1]
        return list(map(as_cell, _cells(column.iloc[firsts]))), codes
