"""Splits the text of a table into cells, under each delimiter that it may have."""

import csv
import io
import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pata.tables._cells import LAYOUT_ROWS, LONG_TABLE, WHITESPACE, WHOLE_LINE, Sheet, filled
from pata.tables.files._bulk import split_regular
from pata.tables.units._spelling import are_units

Span = tuple[int, int]
_DELIMITERS = ("\t", ";", ",", "|")
_BLANK = "\n \t;,|"
_PREVIEW_CHARACTERS = 2**22
_DATE = r"(?:\d+[-/.]\d+[-/.]\d+|\d\d?[ -][A-Za-z]{3}[ -]\d{4})"
_UNBROKEN = (rf"{_DATE} \d\d?:\d\d[^ \t\r\n]*(?: [AP]M\b)?", r"\d\d?:\d\d[\d:.]* [AP]M\b")
_ALL_QUOTED = re.compile(r'"[^"]*"(?:[,;\t ]"[^"]*")*\s*')
_DECLARED = re.compile(r'"?sep=([^"\n])"?[^\S\n]*(?=\n|$)', re.IGNORECASE)


def text_sheets(source: str, text: str, *, is_code_page_assumed: bool) -> list[Sheet]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    declared = _DECLARED.match(text)
    text = text[declared.end() :] if declared else text
    # Empty lines do not count, or a preview might hold nothing else.
    lines = enumerate(io.StringIO(text[:_PREVIEW_CHARACTERS]), start=1)
    first = list(
        itertools.islice((line for line in lines if line[1].strip(_BLANK)), LONG_TABLE + 1)
    )
    is_long = len(first) > LONG_TABLE or len(text) > _PREVIEW_CHARACTERS
    preview = "".join(line for _, line in first)
    present = [delimiter for delimiter in _DELIMITERS if delimiter in preview]
    # As we and R write tables: texts in quotes, and numbers bare.
    quoted = [bool(_ALL_QUOTED.fullmatch(line)) for line in text[: 2**16].split("\n")[:2] if line]
    sheets = []
    delimiters = [declared[1]] if declared else [*present, WHITESPACE, WHOLE_LINE]
    ways = [(delimiter, "") for delimiter in delimiters]
    spaced = [own for own in _UNBROKEN if not declared and re.search(rf"(?<!\S){own} ", preview)]
    for delimiter, unbroken in ways + [(WHITESPACE, own) for own in spaced]:
        empty = Sheet(
            source,
            [],
            delimiter,
            is_headed=quoted == [True, False],
            is_code_page_assumed=is_code_page_assumed,
            ends_within_line=not text.endswith("\n"),
            unbroken=unbroken,
        )
        if is_long:
            rest = partial(_complete, empty, text)
            sheets.append(replace(_split(empty, first[:LAYOUT_ROWS]), fault=None, complete=rest))
        else:
            sheets.append(_split(empty, enumerate(io.StringIO(text), start=1)))
    return sheets


def _complete(sheet: Sheet, text: str, places: list[int], width: int, header: int | None) -> Sheet:
    is_regular = places and not sheet.unbroken
    found = (
        split_regular(text, sheet.delimiter or "", places, width, header) if is_regular else None
    )
    if found is None:
        return _split(sheet, enumerate(io.StringIO(text), start=1))
    return replace(_split(sheet, found[0]), bulk=found[1])


def _split(sheet: Sheet, numbered_lines: Iterable[tuple[int, str]]) -> Sheet:
    numbered, delimiter = list(numbered_lines), sheet.delimiter or ""
    if delimiter == WHITESPACE:
        field = re.compile(rf'"((?:[^"]|"")*)"|({sheet.unbroken or "(?!)"}|[^ \t\r\n]+)')
        fields = [
            (number, [bare or quoted.replace('""', '"') for quoted, bare in field.findall(line)])
            for number, line in numbered
        ]
        for row in range(1, min(len(fields), LAYOUT_ROWS)):
            (number, cells), names = fields[row], fields[row - 1][1]
            if 0 < len(cells) < len(names) and are_units([*cells]):
                spans = (
                    [own.span() for own in field.finditer(numbered[r][1])] for r in (row - 1, row)
                )
                fields[row] = number, _aligned(cells, *spans)
        return replace(sheet, rows=filled(fields))
    rows, fault, first = [], None, 0
    lines = [*(line for _, line in numbered), "\n", "\x1a"]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # A quote that never closes, or closes rows later, would swallow those rows unseen.
            spans_lines = reader.line_num > first + 1
            if spans_lines and any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error("a quote is not closed, so later rows would be lost in its cell")
            if first < len(numbered):
                rows.append((numbered[first][0], cells))
            first = reader.line_num
    except csv.Error as error:
        fault = f"{sheet.source}, row {numbered[first][0]}: {error}"
    return replace(sheet, rows=filled(rows), fault=fault)


def _aligned(units: list[str], names: list[Span], spans: list[Span]) -> list[str]:
    """With gaps for the names that have no unit, if the units plainly stand under the others."""
    under = [[p for p, (a, b) in enumerate(names) if a < end and start < b] for start, end in spans]
    places = {own[0]: unit for own, unit in zip(under, units, strict=True) if len(own) == 1}
    is_padded = any(b[0] - a[1] > 1 for a, b in itertools.pairwise([(0, 0), *spans]))
    if not is_padded or len(places) < len(units):
        return units
    return [places.get(place, "") for place in range(len(names))]


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    later = cell.splitlines()[1:]
    return "\n" in cell and (
        cell.endswith("\x1a") or any(line.count(delimiter) >= max(width - 1, 2) for line in later)
    )
