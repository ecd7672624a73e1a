"""A file that holds nothing but rows of numbers, with or without a header."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from pata.support import Array, DataWarning, InputError, warn
from pata.tables._cells import WHOLE_LINE, Sheet, text_of
from pata.tables._numbers import is_error, readings
from pata.tables.files._sheets import sheets_of
from pata.tables.layout._search import find_columns

# T_1 may well be a torque, so a bare t takes only a unit.
_CLOCK = re.compile(r"|t ?([(\[/].*)?|(time|timestamp|step|index)([ _(\[/].*)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"(?!\d{4}-\d\d-|\d+:\d\d)[+-]?[.,]?\d")


def read_matrix(path: Path) -> Array:
    """Every column, but a first one that its header shows to count time or rows."""
    sheets = sheets_of("controls", path, sheet=None, encoding="latin-1")  # It takes any header.
    best = max(sheets, key=_fit)
    if (
        complete := best.complete
    ) is not None:  # With no places wanted, all rows are read one by one.
        sheets = [best := complete([], 0, None)]
    if not _fit(best)[0]:
        best = max((_without_text(sheet) for sheet in sheets), key=_fit)
        if _fit(best)[0]:
            warn(f"{path}: left out the columns that hold only text", DataWarning)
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
    if columns.header and all(_NUMBER_LIKE.match(str(cell)) for cell in columns.header):
        # With one column, a mistyped first number would pass for its header.
        for cell in (cell for cell in columns.header if not readings(cell)):
            raise InputError(f"{path}: {cell!r} is neither a number nor a column's name")
    is_timed = width > 1 and columns.header and _CLOCK.fullmatch(str(columns.header[0]))
    names = names[bool(is_timed) :]
    values = columns.matrix(names, optional=True)
    for row, column in np.argwhere(np.isnan(values))[:1]:
        raise InputError(f"{columns.where(row, names[column])}: the value is missing")
    return values


def _without_text(sheet: Sheet) -> Sheet:
    """Drops notes and dates, but no column that may be of mistyped numbers."""
    kept = {
        place
        for _, cells in sheet.rows
        for place, cell in enumerate(cells)
        if readings(cell) or is_error(cell) or _NUMBER_LIKE.match(str(cell))
    }
    rows = [(n, [c for p, c in enumerate(cells) if p in kept]) for n, cells in sheet.rows]
    return replace(sheet, rows=[(n, cells) for n, cells in rows if any(c != "" for c in cells)])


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
