"""Finds the wanted columns in a sheet, among its titles, units, comments and notes."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np

from pata.support import (
    ASSUMED_CODE_PAGE,
    DataWarning,
    InputError,
    did_you_mean,
    fold,
    listing,
    may_be_garbled,
    places_of,
    warn,
)
from pata.tables._cells import WHITESPACE, WHOLE_LINE, Cell, Formula, Rows, Sheet, text_of
from pata.tables._columns import Columns, cells_at, warn_of_rows
from pata.tables._numbers import is_error, is_missing, is_time, readings
from pata.tables._pattern import Content, Pattern, content_of, has_values, is_lone

_HEADER_ROWS = 200  # How far down a header may be.
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totale?s?|sum(me)?|mean|average|avg|median"
    r"|gesamt|mittelwert|moyenne)[.:]?",
    re.IGNORECASE,
)
# All but the totals may be labels too, so they count only under a total, or where a number belongs.
_STATISTIC = re.compile(
    r"(s\.?d|st(d|andard)?\.? ?(dev(iation)?|err(or)?)|std|sem?|%? ?(cv|rsd) ?%?|var(iance)?"
    r"|min(imum)?|max(imum)?|range|count|n|slope|intercept|r\^?[2²]|auc)[.:]?|" + _TOTAL.pattern,
    re.IGNORECASE,
)
_ZERO_TIME = re.compile(r"0?0:00:00")


@dataclass(frozen=True)
class _Reading:
    """Where the table may be in a sheet."""

    sheet: Sheet
    header: list[Cell] | None
    places: dict[str, int]
    rows: Rows
    labels: Mapping[str, Container[Cell]] = field(default_factory=dict)  # known ones, by column

    def cells(self, name: str) -> list[Cell]:
        return cells_at(self.rows, self.places[name])

    def pattern(self) -> Pattern:
        return Pattern.of(
            self.header or [],
            _width(self),
            self.rows,
            wanted=self.places.values(),
            categorical=[place for name, place in self.places.items() if name in self.labels],
        )

    def has_known_label(self, cells: list[Cell]) -> bool:
        places = ((self.places.get(name, len(cells)), own) for name, own in self.labels.items())
        return any(cells[place] in own for place, own in places if place < len(cells))

    def without(self, unwanted: Sequence[bool], reason: str) -> "_Reading":
        """A row with a known label stays, even if that is a word such as "mean"."""
        pairs = [
            (row, is_out and not self.has_known_label(row[1]))
            for row, is_out in zip(self.rows, unwanted, strict=True)
        ]
        warn_of_rows(self.sheet, [row[0] for row, is_out in pairs if is_out], reason)
        return replace(self, rows=[row for row, is_out in pairs if not is_out])


def find_columns(
    sheets: Sequence[Sheet],
    required: Sequence[str],
    *,
    optional: Sequence[str] = (),
    decimal: str | None,
    taken: str | None = None,
    labels: Mapping[str, Container[Cell]] | None = None,
) -> Columns:
    """The reading of the file that has the columns, by name or by number from one.

    The sheet whose source is `taken` serves only if no other does.
    """

    for name in (name for name, count in Counter([*required, *optional]).items() if count > 1):
        raise InputError(f"the column {name!r} is given two roles")

    def read(sheet: Sheet) -> _Reading | None:
        return _by_name(sheet, required, optional) or _by_number(sheet, required)

    found = list(filter(None, map(read, sheets)))
    if not found:
        raise _not_found(sheets, required or optional)
    found = [columns for columns in found if columns.sheet.source != taken] or found
    if len({columns.sheet.source for columns in found}) > 1:
        sources = "; ".join(columns.sheet.source for columns in found)
        remedy = "save one as a file of its own" if taken else "choose one with --sheet"
        raise InputError(f"several sheets have the columns ({sources}); {remedy}")
    columns = replace(max(found, key=_plausibility), labels=labels or {})
    if len(set(columns.places.values())) < len(columns.places):
        raise InputError(f"{columns.sheet.source}: two of {[*columns.places]} are the same column")
    columns = _completed(columns)
    if columns.sheet.fault:
        raise InputError(columns.sheet.fault)
    _require_only_titles_above(columns)
    titles = columns.sheet.rows[: len(columns.sheet.rows) - len(columns.rows)]
    columns = _without_notes(_without_blocks(columns), titles)
    columns = _without_totals(_without_second_header(_without_unmade_reads(columns)))
    _require_aligned(columns)
    _require_calculated(columns)
    table = Columns.of(columns.sheet, columns.header, columns.places, columns.rows, decimal)
    table.warn_of_code_page()
    return table


def _completed(columns: _Reading) -> _Reading:
    """With all rows of a long table."""
    if (complete := columns.sheet.complete) is None:
        return columns
    top = len(columns.sheet.rows) - len(columns.rows)
    header = None if columns.header is None else columns.sheet.rows[top - 1][0]
    whole = complete(sorted(set(columns.places.values())), _width(columns), header)
    start = _block_start(replace(columns, sheet=whole, rows=whole.rows[top:]))
    if start is not None and whole.bulk is not None and whole.bulk.numbers[-1] > start:
        whole = complete([], 0, None)  # The bulk holds lines of that block.
    return replace(columns, sheet=whole, rows=whole.rows[top:])


def _by_name(sheet: Sheet, required: Sequence[str], optional: Sequence[str]) -> _Reading | None:
    for index, (number, cells) in enumerate(sheet.rows[: 1 if sheet.is_frame else _HEADER_ROWS]):
        if sheet.delimiter == WHITESPACE and cells[0] == "#":
            cells = cells[1:]
        matches = {name: _matches(name, cells) for name in (*required, *optional)}
        # Where both T and t are wanted and only T is there, t is missing.
        spelt = {text_of(cell) for cell in cells} & matches.keys()
        for name in matches.keys() - spelt - set(required):
            matches[name] = [p for p in matches[name] if text_of(cells[p]) not in spelt]
        named = [name for name, places in matches.items() if places]
        # Numbers mean places, unless a header is made of numbers and the rest are names.
        is_header = sheet.is_frame or (sheet.is_headed and index == 0 and named)
        if not is_header and all(name.isdecimal() for name in named):
            continue
        for name in required:
            if not matches[name] and name.isdecimal() and 0 < int(name) <= len(cells):
                matches[name] = [int(name) - 1]
        if all(matches[name] for name in required) and any(matches.values()):
            for name, places in matches.items():
                if len(places) > 1:
                    both = " and ".join(str(place + 1) for place in places)
                    raise InputError(
                        f"{sheet.source}, row {sheet.row_name(number)}: columns {both} are both "
                        f"named {name!r}"
                    )
            positions = {name: places[0] for name, places in matches.items() if places}
            return _Reading(sheet, cells, positions, sheet.rows[index + 1 :])
    return None


def _matches(name: str, cells: list[Cell]) -> list[int]:
    return places_of(name, [*map(text_of, cells)])


def _by_number(sheet: Sheet, required: Sequence[str]) -> _Reading | None:
    if sheet.is_frame or not required or not all(n.isdecimal() and int(n) > 0 for n in required):
        return None
    if sheet.delimiter == WHOLE_LINE:  # Only a header can show that 1,5 is not two columns.
        return None
    places = {name: int(name) - 1 for name in required}
    # Each value votes, since notes under the table may have more lines than it has.
    widths = Counter(len(cells) for _, cells in sheet.rows for cell in cells if _is_value(cell))
    if not widths or (width := widths.most_common(1)[0][0]) <= max(places.values()):
        return None
    full = [(i, cells) for i, (_, cells) in enumerate(sheet.rows) if len(cells) >= width]
    # Lines of text do not vote: in a short table they would outnumber the data.
    data = [cells for _, cells in full if any(map(_is_value, cells))]
    usual = [p for p in range(width) if 2 * sum(_is_value(c[p]) for c in data) > len(data)]

    def is_data(cells: list[Cell]) -> bool:
        """A first row with gaps must not pass for a header."""
        filled = (cells[place] for place in usual if cells[place] != "")
        values = [cell for cell in filled if _is_value(cell) or is_missing(cell) or is_error(cell)]
        return bool(values) and 2 * len(values) >= len(usual) and not _is_comment(cells)

    first = next((i for i, cells in full if is_data(cells) and (i or not sheet.is_headed)), None)
    if first is None:
        return None
    above = sheet.rows[first - 1][1] if first else []
    is_header = len(above) == width and all(above[place] != "" for place in places.values())
    return _Reading(sheet, above if is_header else None, places, sheet.rows[first:])


def _is_value(cell: Cell) -> bool:
    return bool(readings(cell)) or is_time(cell)


def _plausibility(columns: _Reading) -> tuple[int, bool, int, int]:
    sample = replace(columns, rows=columns.rows[:200])
    numbers = sum(_is_value(cell) for name in sample.places for cell in sample.cells(name))
    even = sum(len(cells) == _width(sample) for _, cells in sample.rows)
    is_single = columns.sheet.delimiter == WHOLE_LINE
    return len(columns.places), is_single, even if numbers else 0, numbers


def _width(columns: _Reading) -> int:
    if columns.header is not None:
        return len(columns.header)
    return Counter(len(cells) for _, cells in columns.rows).most_common(1)[0][0]


def _numeric_places(columns: _Reading) -> list[int]:
    sample = replace(columns, rows=columns.rows[:200])
    return [
        place
        for name, place in columns.places.items()
        if 2 * sum(map(_is_value, sample.cells(name))) >= max(len(sample.rows), 1)
    ]


def _require_only_titles_above(columns: _Reading) -> None:
    above = len(columns.sheet.rows) - len(columns.rows) - (columns.header is not None)
    values = columns.pattern().values
    numeric = [place for place in columns.places.values() if place in values]
    for number, cells in columns.sheet.rows[:above]:
        if columns.header is not None and 0 in values and content_of(cells[0]) is Content.WORD:
            continue  # An instrument's settings go by their names.
        count = sum(p < len(cells) and content_of(cells[p]) is values[p] for p in numeric)
        is_bare = columns.header is None and all(readings(c) or is_missing(c) for c in cells)
        is_data = (count >= 2 and 2 * count > len(numeric)) or (count and is_bare)
        if is_data and not _is_comment(cells):
            raise InputError(
                f"{columns.sheet.source}, row {number} looks like data, but stands above the "
                "table or lacks cells; complete it, move it or delete it"
            )


def _is_comment(cells: list[Cell]) -> bool:
    first = str(cells[0])
    is_value = first[1:].isdecimal() or is_missing(first) or is_error(first)
    return first.startswith("#") and not is_value


def _block_start(columns: _Reading) -> int | None:
    """The number of the row from which on the sheet holds something else than the table.

    Under a title, rows like the table's go on with it, unless they have a header of their own.
    """
    if columns.sheet.is_frame or not (pattern := columns.pattern()).values:
        return None
    rows = [(n, c) for n, c in columns.rows if not _is_comment(c) and c != columns.header]
    numbers, bulk = np.array([number for number, _ in rows]), columns.sheet.bulk
    follows = np.isin(numbers - 1, numbers if bulk is None else np.append(numbers, bulk.numbers))
    units, start = pattern.units(rows), None
    for index in range(len(units) + 1, len(rows)):
        cells, is_set_apart = rows[index][1], not follows[index]
        if cells in units:
            continue
        if start is None and pattern.opens_block(cells, is_set_apart=is_set_apart):
            start = None if columns.has_known_label(cells) else index
        if start is None:
            continue
        if pattern.is_other_header(cells, is_titled=index > start and is_lone(rows[index - 1][1])):
            # Its title may be a number, such as a wavelength.
            start -= is_lone(rows[start - 1][1]) and not follows[start - 1] and start > 1
            break
        if pattern.fits(cells):
            start = None
    return None if start is None else rows[start][0]


def _without_blocks(columns: _Reading) -> _Reading:
    """Results, summaries or settings under the table."""
    if (start := _block_start(columns)) is None:
        return columns
    below = [row for row in columns.rows if row[0] >= start]
    title = next(cell for cell in below[0][1] if cell != "")
    are_notes = all(is_lone(cells) and not has_values(cells) for _, cells in below)
    if are_notes or (len(below) == 1 and _TOTAL.fullmatch(str(title))):
        return columns  # They are left out under those names.
    names = [text_of((columns.header or [])[p]) for p in columns.places.values() if columns.header]
    for index, (number, cells) in enumerate(below[:-1] if names else ()):
        is_named = not has_values(cells) and all(_matches(name, cells) for name in names)
        if is_named and has_values(below[index + 1][1]) and len(cells) == _width(columns):
            raise InputError(
                f"{columns.sheet.source}, row {number}: a second table with the same columns "
                "begins; keep one table, or give each a file of its own"
            )
    rows = f"{start} to {below[-1][0]}" if below[1:] else start
    warn(
        f"{columns.sheet.source}: left out {len(below)} lines under the table, which begin with "
        f"{title!r}: row {rows}",
        DataWarning,
    )
    return replace(columns, rows=columns.rows[: -len(below)])


def _without_unmade_reads(columns: _Reading) -> _Reading:
    """A plate reader that is stopped early fills its table up with lines of 0:00:00."""

    def is_unmade(row: tuple[int, list[Cell]]) -> bool:
        return bool(_ZERO_TIME.fullmatch("".join(map(str, row[1]))))

    made = len(columns.rows) - len([*takewhile(is_unmade, reversed(columns.rows))])
    if made in (0, len(columns.rows)) or _width(columns) == 1:
        return columns
    unwanted = [index >= made for index in range(len(columns.rows))]
    return columns.without(unwanted, "lines with a time of zero and nothing else")


def _without_notes(columns: _Reading, titles: Rows) -> _Reading:
    """Repeated headers and titles, comments, and lines of plain text under the table."""
    above = {tuple(cells) for _, cells in titles if columns.header and not _is_value(cells[0])}
    header, width = [fold(text_of(cell)) for cell in columns.header or []], _width(columns)
    unwanted, is_footer = [], True
    for _, cells in reversed(columns.rows):
        filled = [cell for cell in cells if cell != ""]
        is_text = (len(filled) == 1 or len(cells) != width) and not any(map(_is_value, filled))
        is_text = is_text and width > 1 and not any(map(is_error, filled))
        is_footer = is_footer and is_text
        repeats = tuple(cells) in above or (
            len(cells) == len(header)
            and not readings(filled[-1])
            and [fold(text_of(cell)) for cell in cells] == header
        )
        is_comment = _is_comment(cells) and (is_text or len(cells) != width)
        unwanted.append(not columns.sheet.is_frame and (is_footer or repeats or is_comment))
    return columns.without(unwanted[::-1], "lines of text or repeated headers")


def _without_totals(columns: _Reading) -> _Reading:
    """Rows headed "Total" or the like: any that lacks a wanted value, and those under the table.

    A word that other rows have in the same column is a label, as in "total" beside "free".
    """
    words = [
        [
            (place, fold(c))
            for place, c in enumerate(cells)
            if isinstance(c, str) and _STATISTIC.fullmatch(c)
        ]
        for _, cells in columns.rows
    ]
    if not any(words) or len(columns.rows) <= 2:
        return columns
    counts, numeric = Counter(word for row in words for word in row), _numeric_places(columns)
    is_spoilt = [any(p >= len(c) or not _is_value(c[p]) for p in numeric) for _, c in columns.rows]
    is_total = [any(_TOTAL.fullmatch(word) for _, word in found) for found in words]
    top = len(words)
    while top and any(is_spoilt[top - 1] or counts[word] == 1 for word in words[top - 1]):
        top -= 1
    values = columns.pattern().values
    sure = (
        i for i in range(top, len(words)) if is_total[i] or any(p in values for p, _ in words[i])
    )
    top = next(sure, len(words))
    unwanted = [i >= top or (is_total[i] and is_spoilt[i]) for i in range(len(words))]
    return columns.without(unwanted, "lines of totals")


def _without_second_header(columns: _Reading) -> _Reading:
    """Lines of units under the names; or 0, 1, 2, 3, as pandas heads columns that have no names."""
    if len(columns.rows) < 2 or columns.sheet.is_frame:
        return columns
    cells, rest = columns.rows[0][1], [False] * (len(columns.rows) - 1)
    if columns.header is None:
        texts = [text_of(cell) for cell in cells]
        counts = len(cells) >= 4 and texts == [str(place) for place in range(len(cells))]
        return columns.without([counts, *rest], "line that numbers the columns")
    units = columns.pattern().units(columns.rows)
    unwanted = [cells in units for _, cells in columns.rows]
    return columns.without(unwanted, f"line{'s' * (sum(unwanted) > 1)} of units")


def _require_aligned(columns: _Reading) -> None:
    """A cell too many or too few would put numbers into their neighbours' columns."""
    if columns.sheet.delimiter is None or not columns.rows:
        return
    width = _width(columns)
    full = [cells for _, cells in columns.rows if len(cells) >= width]
    last = max((p for p in range(width) if full and all(_is_value(c[p]) for c in full)), default=-1)
    for number, cells in columns.rows:
        extra = any(cell != "" for cell in cells[width:])
        short = len(cells) <= last or (len(cells) < width and columns.sheet.delimiter == WHITESPACE)
        if extra or short:
            hint = "; quote any cell that holds the separator" if extra else ""
            raise InputError(
                f"{columns.sheet.source}, row {number} has {len(cells)} cells, where the table "
                f"has {width} columns{hint}"
            )


def _require_calculated(columns: _Reading) -> None:
    for name in columns.places if columns.sheet.delimiter is None else ():
        for (number, _), cell in zip(columns.rows, columns.cells(name), strict=True):
            if isinstance(cell, Formula):
                raise InputError(
                    f"{columns.sheet.source}, row {number}, column {name!r}: its formula was never "
                    "calculated, as happens when a program writes the file; open the file in a "
                    "spreadsheet and save it, or write values in place of formulas"
                )


def _not_found(sheets: Sequence[Sheet], names: Sequence[str]) -> InputError:
    rows = [(sheet, cells) for sheet in sheets for _, cells in sheet.rows[:_HEADER_ROWS]]
    if fault := next((sheet.fault for sheet in sheets if sheet.fault), None):
        return InputError(fault)
    if not any(cells for _, cells in rows):
        return InputError(f"{sheets[0].source} is empty")
    sheet, cells = max(
        rows, key=lambda row: (sum(bool(_matches(n, row[1])) for n in names), len(row[1]))
    )
    lacking = next((name for name in names if not _matches(name, cells)), names[0])
    if 2 * sum(map(_is_value, cells)) > len(cells):
        known = f"it has no header, so give columns by number, from 1 to {len(cells)}"
    else:
        known = f"its columns are {listing(cell for cell in cells if cell != '')}"
    if sheet.is_code_page_assumed and any(may_be_garbled(str(cell)) for cell in cells):
        known += f", by {ASSUMED_CODE_PAGE}; if the file has another, name it with --encoding"
    return InputError(
        f"{sheet.source} has no column {lacking!r}{did_you_mean(lacking, cells)}; {known}"
    )
