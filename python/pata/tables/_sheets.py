"""Turns a file or a data frame into rows of cells: one sheet for each way to read it."""

import csv
import io
import math
import os
import re
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pata.support import InputError, as_path, decode, listing, read_bytes

Cell = str | float | int  # An empty cell is "".
WHITESPACE = " "
WHOLE_LINE = "\x1f"  # No text holds it, so this reads a single column, spaces and commas included.
_DELIMITERS = ("\t", ";", ",", "|")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FIELD = re.compile(r'"((?:[^"]|"")*)"|([^ \t\r\n]+)')
_ALL_QUOTED = re.compile(r'"[^"]*"(?:[,;\t ]"[^"]*")*\s*')
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))


@dataclass(frozen=True)
class Sheet:
    source: str  # how messages name it
    rows: list[tuple[Any, list[Cell]]]  # with the number that the user sees; none is empty
    delimiter: str | None = None
    is_frame: bool = False
    is_headed: bool = False  # The first row is a header, even if it is made of numbers.
    fault: str | None = None  # why the rows end early


def sheets_of(name: str, source: Any, *, sheet: str | None, encoding: str | None) -> list[Sheet]:
    if hasattr(source, "columns") and hasattr(source, "itertuples"):
        return [_from_frame(name, source)]
    if isinstance(source, dict | list):
        import pandas

        is_row = isinstance(source, dict) and not any(
            map(pandas.api.types.is_list_like, source.values())
        )
        try:
            return [_from_frame(name, pandas.DataFrame([source] if is_row else source))]
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be read as rows: {error}") from None
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise InputError(f"{name} must be a path, a pandas data frame or a dict, not {kind}")
    path = as_path(name, source)
    content = read_bytes(path)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(path, content, sheet)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted Excel file; save it as xlsx or CSV")
    if sheet is not None:
        raise InputError(f"sheet has no effect on {path}, which is not a workbook")
    return _from_text(str(path), decode(path, content, encoding, save_as="CSV or xlsx"))


def _cell(value: Any) -> Cell:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value if abs(value) <= sys.float_info.max else math.inf
    text = str(value).translate(_INVISIBLE).strip()
    return text[1:] if re.match(r"'[=+\-@]", text) else text  # our own guard against formulas


def _filled(rows: Any) -> list[tuple[Any, list[Cell]]]:
    cleaned = ((number, [_cell(value) for value in values]) for number, values in rows)
    return [(number, cells) for number, cells in cleaned if any(cell != "" for cell in cells)]


def _from_frame(name: str, frame: Any) -> Sheet:
    labels = frame.index.tolist()
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    cells = frame.astype(object).where(frame.notna(), None).to_numpy(copy=True)
    for place, dtype in enumerate(frame.dtypes):
        if str(dtype).lower() == "float32":  # Its 0.1 must equal a file's 0.1.
            cells[:, place] = [value and float(str(np.float32(value))) for value in cells[:, place]]
    header: list[Cell] = [str(_cell(column)) for column in frame.columns]
    rows = [("header", header), *_filled(zip(labels, cells, strict=True))]
    return Sheet(name, rows, is_frame=True, is_headed=True)


def _from_workbook(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # Damage comes up as the error of any unzipper or XML parser.
        raise InputError(f"{path} is not a readable xlsx workbook: {error}") from None
    pages = [
        p for p in book.worksheets if wanted is None or p.title.casefold() == str(wanted).casefold()
    ]
    if not pages:
        raise InputError(f"{path} has no sheet {wanted!r}; it has {listing(book.sheetnames)}")
    sheets = []
    for page in pages:
        rows = [list(row) for row in page.iter_rows(min_row=1, min_col=1, values_only=True)]
        for merged in page.merged_cells.ranges:  # A value merged downwards holds for each row.
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        source = f"{path}, sheet {page.title!r}" if len(book.worksheets) > 1 else str(path)
        sheets.append(Sheet(source, _filled(enumerate(rows, start=1))))
    return sheets


def _from_text(source: str, text: str) -> list[Sheet]:
    lines = _LINE.findall(text)
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = "\n"
    present = [delimiter for delimiter in _DELIMITERS if delimiter in text]
    delimiters = [declared[1]] if declared else [*present, WHITESPACE, WHOLE_LINE]
    # As we and R write tables: texts in quotes, and numbers bare.
    quoted = [bool(_ALL_QUOTED.fullmatch(line)) for line in lines[:2]]
    return [
        replace(_split(source, lines, delimiter), is_headed=quoted == [True, False])
        for delimiter in delimiters
    ]


def _split(source: str, lines: list[str], delimiter: str) -> Sheet:
    if delimiter == WHITESPACE:
        fields = (
            [bare or quoted.replace('""', '"') for quoted, bare in _FIELD.findall(line)]
            for line in lines
        )
        return Sheet(source, _filled(enumerate(fields, start=1)), delimiter)
    rows, fault, first = [], None, 1
    reader = csv.reader([*lines, "\n", "\x1a"], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # A quote that never closes, or closes rows later, would swallow those rows unseen.
            if any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error("a quote is not closed, so later rows would be lost in its cell")
            rows.append((first, cells))
            first = reader.line_num + 1
    except csv.Error as error:
        fault = f"{source}, row {first}: {error}"
    return Sheet(source, _filled(rows), delimiter, fault=fault)


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    if "\n" not in cell and "\r" not in cell:
        return False
    later = cell.splitlines()[1:]
    return cell.endswith("\x1a") or any(
        line.count(delimiter) >= max(width - 1, 2) for line in later
    )
