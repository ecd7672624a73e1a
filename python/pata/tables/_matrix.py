"""A file that holds nothing but rows of numbers, with or without a header."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from pata._checks import Array
from pata._errors import InputError
from pata.tables._columns import find_columns, text_of
from pata.tables._grouping import matrix
from pata.tables._numbers import readings
from pata.tables._sheets import WHOLE_LINE, Sheet, sheets_of

_CLOCKS = ("", "t", "time", "step", "index")


def read_matrix(path: Path) -> Array:
    """Every column, but a first one that its header shows to count time or rows."""
    sheets = sheets_of("controls", path, sheet=None, encoding=None)
    best = max(sheets, key=_fit)
    top = [text_of(cell) for cell in best.rows[0][1]] if best.rows else []
    if len(top) > 1 and top == ["", *map(str, range(len(top) - 1))]:  # as pandas writes an array
        best = replace(
            best, rows=[(best.rows[0][0], ["index", *top[1:]]), *best.rows[1:]], is_headed=True
        )
    if not (width := _fit(best)[2]):
        raise InputError(f"{path} holds no rows of numbers")
    if best.delimiter == WHOLE_LINE:
        best = replace(best, delimiter=";")
    names = [str(place + 1) for place in range(width)]
    columns = find_columns([best], names, decimal=None)
    is_timed = width > 1 and columns.header and str(columns.header[0]).lower() in _CLOCKS
    names = names[bool(is_timed) :]
    values = matrix(columns, names, optional=True)
    for row, column in np.argwhere(np.isnan(values))[:1]:
        raise InputError(f"{columns.where(row, names[column])}: the value is missing")
    return values


def _fit(sheet: Sheet) -> tuple[int, bool, int]:
    """How many rows are all numbers, whether a header agrees with them, and their width."""
    numeric = [all(readings(cell) for cell in cells if cell != "") for _, cells in sheet.rows]
    widths = Counter(
        max(place for place, cell in enumerate(cells) if cell != "") + 1
        for (_, cells), is_numeric in zip(sheet.rows, numeric, strict=True)
        if is_numeric
    )
    if not widths:
        return 0, False, 0
    (width, count), first = widths.most_common(1)[0], numeric.index(True)
    # 1,5 is two columns or one number; without a header, commas separate.
    return count, bool(first) and len(sheet.rows[first - 1][1]) == width, width
