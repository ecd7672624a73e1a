"""Finds the wanted columns in a sheet, among its titles, units, comments and notes."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from pata.support import (
    ASSUMED_CODE_PAGE,
    DataWarning,
    InputError,
    did_you_mean,
    listing,
    may_be_garbled,
    places_of,
    warn,
)
from pata.tables._cells import (
    LAYOUT_ROWS,
    WHITESPACE,
    WHOLE_LINE,
    Cell,
    Formula,
    Rows,
    Sheet,
    text_of,
)
from pata.tables._columns import Columns
from pata.tables._numbers import is_error, is_missing, readings
from pata.tables._roles import Roles
from pata.tables.layout._extra_lines import block_start, without_extra_lines
from pata.tables.layout._pattern import Content, content_of
from pata.tables.layout._placement import Placement, is_comment, is_value, places_named
from pata.tables.layout._subtotals import subtotals
from pata.tables.units._amounts import with_units_spelt_out
from pata.tables.units._spelling import are_units, without_unit

_HEADER_ROWS = 200  # How far down a header may be.
_UNIT_AFTER_NAME = re.compile(r"(/| in\b).*")  # as in Q/gpm


def find_columns(
    sheets: Sequence[Sheet],
    required: Sequence[str],
    *,
    optional: Sequence[str] = (),
    decimal: str | None,
    taken: str | None = None,
    labels: Mapping[str, Container[Cell]] | None = None,
    roles: Roles | None = None,
) -> Columns:
    """The reading of the file that has the columns, by name or by number from one.

    The sheet whose source is `taken` serves only if no other does.
    """

    for name in (name for name, count in Counter([*required, *optional]).items() if count > 1):
        raise InputError(f"the column {name!r} is given two roles")

    def read(sheet: Sheet) -> Placement | None:
        return _by_name(sheet, required, optional) or _by_number(sheet, required)

    found = list(filter(None, map(read, sheets)))
    if not found:
        raise _not_found(sheets, required or optional)
    found = [table for table in found if table.sheet.source != taken] or found
    if len({table.sheet.source for table in found}) > 1:
        sources = "; ".join(table.sheet.source for table in found)
        remedy = "save one as a file of its own" if taken else "choose one with --sheet"
        raise InputError(f"several sheets have the columns ({sources}); {remedy}")
    table = replace(max(found, key=_plausibility), labels=labels or {}, roles=roles)
    if len(set(table.places.values())) < len(table.places):
        raise InputError(f"{table.sheet.source}: two of {[*table.places]} are the same column")
    _require_no_namesake(table, optional)
    _warn_of_other_tabs(table, sheets, taken)
    _require_no_renamed_twins(table)
    _require_no_table_beside(table)
    table = _completed(table)
    if table.sheet.fault:
        raise InputError(table.sheet.fault)
    _require_only_titles_above(table)
    table = without_extra_lines(table)
    _require_aligned(table)
    _require_calculated(table)
    is_workbook = table.sheet.title is not None
    rows = with_units_spelt_out(table.rows, table.places.values()) if is_workbook else table.rows
    columns = Columns.of(table.sheet, table.header, table.places, rows, decimal)
    columns.warn_of_code_page()
    return replace(columns, headings=table.headings, noted=table.noted)


def _require_no_namesake(table: Placement, optional: Sequence[str]) -> None:
    """A column that may be absent must not be passed over for the unit in its name."""
    others = [
        text_of(c) for p, c in enumerate(table.header or ()) if p not in table.places.values()
    ]
    for name in (name for name in optional if name not in table.places):
        for place in places_of(
            without_unit(name), [_UNIT_AFTER_NAME.sub("", without_unit(own)) for own in others]
        ):
            raise InputError(
                f"{table.sheet.source} has no column {name!r}, but one named {others[place]!r}; "
                "give it that name and that column's unit, or else quite another name"
            )


def _warn_of_other_tabs(table: Placement, sheets: Sequence[Sheet], taken: str | None) -> None:
    """Of one that is passed over only because a column has another name there."""
    wanted, known = [*table.places], {*map(text_of, table.header or ())}
    others = (own for own in sheets if own.source not in (table.sheet.source, taken))
    for sheet in others if table.header and wanted[1:] else ():
        for _, cells in sheet.rows[:_HEADER_ROWS]:
            lacking = [name for name in wanted if not places_named(name, cells)]
            new = [own for own in map(text_of, cells) if own and own not in known]
            if len(lacking) == 1 and len(new) == 1 and not any(map(is_value, cells)):
                warn(
                    f"{sheet.source} is not read, as it has {new[0]!r} but no {lacking[0]!r}; "
                    "rename that column if it should count, and otherwise name the other sheet "
                    "with --sheet",
                    DataWarning,
                )
                break


def _require_no_renamed_twins(table: Placement) -> None:
    """pandas reads a second table beside the first as the columns `a.1`, `b.1` and so on."""
    titles = [*map(text_of, table.header or ())]
    twins = [f"{titles[place]}.1" for place in table.places.values() if titles]
    if twins[1:] and {*twins} <= {*titles}:
        raise InputError(
            f"{table.sheet.source} also has the columns {listing(twins)}, which look like a second "
            "table; put its rows under the first one's, or delete it"
        )


def _require_no_table_beside(table: Placement) -> None:
    """One whose header stands in another row."""
    if table.header is None or len(places := [*table.places.values()]) < 2:
        return
    titles = {table.header[place] for place in places}
    for number, cells in table.rows[:LAYOUT_ROWS]:
        if titles <= {*cells[: min(places)], *cells[max(places) + 1 :]}:
            raise InputError(
                f"{table.sheet.source}, row {number} begins a second table beside the first; put "
                "its rows under the first one's, or delete it"
            )


def _completed(table: Placement) -> Placement:
    """With all rows of a long table."""
    if (complete := table.sheet.complete) is None:
        return table
    top = len(table.sheet.rows) - len(table.rows)
    header = None if table.header is None else table.sheet.rows[top - 1][0]
    whole = complete(sorted(set(table.places.values())), table.width, header)
    start = block_start(replace(table, sheet=whole, rows=whole.rows[top:]))
    has_block = start is not None and whole.bulk is not None and whole.bulk.numbers[-1] > start
    if has_block or subtotals(table):
        whole = complete([], 0, None)  # The bulk holds lines that are no data.
    return replace(table, sheet=whole, rows=whole.rows[top:])


def _by_name(sheet: Sheet, required: Sequence[str], optional: Sequence[str]) -> Placement | None:
    for index, (number, cells) in enumerate(sheet.rows[: 1 if sheet.is_frame else _HEADER_ROWS]):
        if sheet.delimiter == WHITESPACE and cells[0] == "#":
            cells = cells[1:]
        matches = {name: places_named(name, cells) for name in (*required, *optional)}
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
            return Placement(sheet, cells, positions, sheet.rows[index + 1 :])
    return None


def _by_number(sheet: Sheet, required: Sequence[str]) -> Placement | None:
    if sheet.is_frame or not required or not all(n.isdecimal() and int(n) > 0 for n in required):
        return None
    if sheet.delimiter == WHOLE_LINE:  # Only a header can show that 1,5 is not two columns.
        return None
    places = {name: int(name) - 1 for name in required}
    # Each value votes, since notes under the table may have more lines than it has.
    widths = Counter(len(cells) for _, cells in sheet.rows for cell in cells if is_value(cell))
    if not widths or (width := widths.most_common(1)[0][0]) <= max(places.values()):
        return None
    full = [(i, cells) for i, (_, cells) in enumerate(sheet.rows) if len(cells) >= width]
    # Lines of text do not vote: in a short table they would outnumber the data.
    data = [cells for _, cells in full if any(map(is_value, cells))]
    usual = [p for p in range(width) if 2 * sum(is_value(c[p]) for c in data) > len(data)]

    def is_data(cells: list[Cell]) -> bool:
        """A first row with gaps must not pass for a header."""
        filled = (cells[place] for place in usual if cells[place] != "")
        values = [cell for cell in filled if is_value(cell) or is_missing(cell) or is_error(cell)]
        return bool(values) and 2 * len(values) >= len(usual) and not is_comment(cells)

    first = next((i for i, cells in full if is_data(cells) and (i or not sheet.is_headed)), None)
    if first is None:
        return None
    first = _under_names(sheet.rows[:first], width)
    above = sheet.rows[first - 1][1] if first else []
    is_header = len(above) == width and all(above[place] != "" for place in places.values())
    return Placement(sheet, above if is_header else None, places, sheet.rows[first:])


def _under_names(top: Rows, width: int) -> int:
    """Of the lines above the data: where the units begin, if they have names above them."""
    for index in range(len(top) - 1, 0, -1):
        (_, names), (_, cells) = top[index - 1 : index + 1]
        if not len(names) == len(cells) == width or any(map(is_value, names)):
            break
        if are_units(cells) and "" not in names[1:]:
            return index
    return len(top)


def _plausibility(table: Placement) -> tuple[int, bool, int, int]:
    sample = replace(table, rows=table.rows[:200])
    numbers = sum(is_value(cell) for name in sample.places for cell in sample.cells(name))
    even = sum(len(cells) == sample.width for _, cells in sample.rows)
    is_single = table.sheet.delimiter == WHOLE_LINE
    return len(table.places), is_single, even if numbers else 0, numbers


def _require_only_titles_above(table: Placement) -> None:
    above = len(table.sheet.rows) - len(table.rows) - (table.header is not None)
    values = table.pattern().values
    numeric = [place for place in table.places.values() if place in values]
    for number, cells in table.sheet.rows[:above]:
        if table.header is not None and 0 in values and content_of(cells[0]) is Content.WORD:
            continue  # An instrument's settings go by their names.
        count = sum(p < len(cells) and content_of(cells[p]) is values[p] for p in numeric)
        is_bare = table.header is None and all(readings(c) or is_missing(c) for c in cells)
        is_data = (count >= 2 and 2 * count > len(numeric)) or (count and is_bare)
        if is_data and not is_comment(cells):
            raise InputError(
                f"{table.sheet.source}, row {number} looks like data, but stands above the "
                "table or lacks cells; complete it, move it or delete it"
            )


def _require_aligned(table: Placement) -> None:
    """A cell too many or too few would put numbers into their neighbours' columns."""
    if table.sheet.delimiter is None or not table.rows:
        return
    width = table.width
    full = [cells for _, cells in table.rows if len(cells) >= width]
    last = max((p for p in range(width) if full and all(is_value(c[p]) for c in full)), default=-1)
    for number, cells in table.rows:
        extra = any(cell != "" for cell in cells[width:])
        short = len(cells) <= last or (len(cells) < width and table.sheet.delimiter == WHITESPACE)
        if extra or short:
            hint = "; quote any cell that holds the separator" if extra else ""
            raise InputError(
                f"{table.sheet.source}, row {number} has {len(cells)} cell{'s' * (len(cells) > 1)}"
                f", where the table has {width} columns{hint}"
            )


def _require_calculated(table: Placement) -> None:
    for name in table.places if table.sheet.delimiter is None else ():
        for (number, _), cell in zip(table.rows, table.cells(name), strict=True):
            if isinstance(cell, Formula):
                raise InputError(
                    f"{table.sheet.source}, row {number}, column {name!r}: its formula was never "
                    "calculated, as happens when a program writes the file; open the file in a "
                    "spreadsheet and save it, or write values in place of formulas"
                )


def _not_found(sheets: Sequence[Sheet], names: Sequence[str]) -> InputError:
    rows = [(sheet, cells) for sheet in sheets for _, cells in sheet.rows[:_HEADER_ROWS]]
    if fault := next((sheet.fault for sheet in sheets if sheet.fault), None):
        return InputError(fault)
    if not any(cells for _, cells in rows):
        return InputError(f"{sheets[0].source} is empty")

    def likeness(cells: list[Cell]) -> tuple[int, int]:
        """Split at its spaces, a header would show the names without their units."""
        bare = [without_unit(text_of(cell)) for cell in cells]
        found = sum(bool(places_named(name, cells) or places_of(name, bare)) for name in names)
        return found, len(cells)

    sheet, cells = max(rows, key=lambda row: likeness(row[1]))
    lacking = next((name for name in names if not places_named(name, cells)), names[0])
    if 2 * sum(map(is_value, cells)) > len(cells):
        known = f"it has no header, so give columns by number, from 1 to {len(cells)}"
    else:
        known = f"its columns are {listing(cell for cell in cells if cell != '')}"
    if places := places_of(without_unit(lacking), [without_unit(text_of(own)) for own in cells]):
        other = cells[places[0]]
        known += f". A name includes its unit, so convert {other!r} if need be, and rename it"
    if sheet.is_code_page_assumed and any(may_be_garbled(str(cell)) for cell in cells):
        known += f", by {ASSUMED_CODE_PAGE}; if the file has another, name it with --encoding"
    return InputError(
        f"{sheet.source} has no column {lacking!r}{did_you_mean(lacking, cells)}; {known}"
    )
