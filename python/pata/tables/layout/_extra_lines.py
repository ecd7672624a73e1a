"""Leaves out the lines under a header that are no data: units, notes, totals and other blocks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np

from pata.support import DataWarning, InputError, fold, listing, warn
from pata.tables._cells import WHITESPACE, Cell, Rows, text_of
from pata.tables._numbers import is_error, is_missing, readings
from pata.tables._statistics import SPEC, TOTAL
from pata.tables.layout._likeness import Runs, warn_of_predictions
from pata.tables.layout._odd_rows import warn_of_odd_rows
from pata.tables.layout._pattern import Content, content_of, has_values, is_lone
from pata.tables.layout._placement import Placement, is_comment, is_value, places_named, stem_of
from pata.tables.layout._totals import without_totals
from pata.tables.units._heading import Heading, headings_in, units_in
from pata.tables.units._spelling import are_same, are_units, is_unit
from pata.tables.units._titles import units_named_in, units_of_columns_in

_ZERO_TIME = re.compile(r"0?0:00:00")
_LIMIT = re.compile(r"LO[DQR]|M[DR]L|(?i:(detection|reporting) limits?|limits? of \w+)")
_PADDED_ROWS = 30  # Among so many numbers, some would end in a zero.


def without_extra_lines(table: Placement) -> Placement:
    """With a warning for each kind of line that goes."""
    _require_one_set_of_units(table)
    titles = table.sheet.rows[: len(table.sheet.rows) - len(table.rows)]
    _warn_of_commented_titles(table, titles)
    rows, table = table.rows, _without_unmade_reads(_without_notes(_without_blocks(table), titles))
    footers = [cells for number, cells in rows if table.rows and number > table.rows[-1][0]]
    above = [cells for _, cells in (titles[:-1] if table.header else titles)]
    table = _with_units_of_titles(_without_units(table, above), above, footers)
    table = without_totals(_without_voided_rows(_without_limits(table)))
    _require_no_inner_title(table)
    warn_of_odd_rows(table)
    warn_of_predictions(table)
    _warn_of_struck_cells(table)
    return _without_cut_line(table)


def block_start(table: Placement) -> int | None:
    """The number of the row from which on the sheet holds something else than the table.

    Under a title, rows like the table's go on with it, unless they have a header of their own.
    """
    if table.sheet.is_frame or not (pattern := table.pattern()).values:
        return None
    rows = [(n, c) for n, c in table.rows if not is_comment(c) and c != table.header]
    numbers, bulk = np.array([number for number, _ in rows]), table.sheet.bulk
    follows = np.isin(numbers - 1, numbers if bulk is None else np.append(numbers, bulk.numbers))
    units, start = pattern.units(rows), None
    for index in range(len(units) + 1, len(rows)):
        cells, is_set_apart = rows[index][1], not follows[index]
        if cells in units:
            continue
        if start is None and pattern.opens_block(cells, is_set_apart=is_set_apart):
            start = None if table.has_known_label(cells) else index
        if start is None:
            continue
        if pattern.is_other_header(cells, is_titled=index > start and is_lone(rows[index - 1][1])):
            # Its title may be a number, such as a wavelength.
            start -= is_lone(rows[start - 1][1]) and not follows[start - 1] and start > 1
            break
        # A line with a whole result opens no block, whatever its name.
        if pattern.may_fit(cells) or (start == index and pattern.has_result(cells)):
            start = None
    return None if start is None else rows[start][0]


def _require_one_set_of_units(table: Placement) -> None:
    """Whether or not the header is repeated with them."""
    if not (table.header and table.rows[1:]):
        return
    if not (lines := (pattern := table.pattern()).units(table.rows)):
        return
    units, end = units_in(lines), block_start(table) or np.inf
    for row, (number, cells) in enumerate(table.rows):
        if cells == table.header:
            is_other = units_in(pattern.units(table.rows[row + 1 :])) not in (units, {})
            number += 1
        else:
            is_other = number < end and cells not in lines and _has_other_units(cells, units)
        if is_other:
            raise InputError(
                f"{table.sheet.source}, row {table.sheet.row_name(number)}: the table goes on in "
                "other units; convert its numbers, so that each column has one unit"
            )


def _has_other_units(cells: list[Cell], units: Mapping[int, str]) -> bool:
    pairs = ((text_of(cell), units.get(place, "")) for place, cell in enumerate(cells))
    return not has_values(cells) and any(
        is_unit(own) and is_unit(first) and not are_same(own, first) for own, first in pairs
    )


def _warn_of_commented_titles(table: Placement, titles: Rows) -> None:
    """One that begins a new part may say that other data follows, or only that more does."""
    above = [cells for _, cells in titles]
    for index, ((number, cells), (_, following)) in enumerate(pairwise(table.rows)):
        if not is_comment(cells) or cells in above:
            continue
        is_title = not has_values(cells) and table.is_set_apart(index) and not is_comment(following)
        if following == table.header or (is_title and table.pattern().fits(following)):
            warn(
                f"{table.sheet.source}, row {number}: the rows under {cells[0]!r} count as more "
                "of the same measurements; if they are not, delete them, or put what differs into "
                "a column",
                DataWarning,
            )


def _require_no_inner_title(table: Placement) -> None:
    """A lone name may also be that of a sample not yet measured, if it is like the others."""
    lone = [i for i, (_, cells) in enumerate(table.rows) if is_lone(cells) or _is_title(cells)]
    if table.width == 1 or not lone:
        return
    pattern = table.pattern()
    whole = [index for index, (_, cells) in enumerate(table.rows) if pattern.may_fit(cells)]
    stems = {stem_of(table.rows[index][1][0]) for index in whole}
    for index in (own for own in lone if whole and whole[0] < own < whole[-1]):
        number, (first, *_) = table.rows[index]
        if content_of(first) is not Content.WORD or stem_of(first) in stems:
            continue
        are_names = table.has_labels_first or len(stems) > len(whole) / 2
        if table.is_set_apart(index) or not are_names:
            raise InputError(
                f"{table.sheet.source}, row {table.sheet.row_name(number)}: {first!r} stands "
                "between two parts of the table; put what differs between them in a column, give "
                "each part a file of its own, or delete the line"
            )


def _warn_of_struck_cells(table: Placement) -> None:
    """A line through a row may void it, or only mark it as done."""
    struck = {number for number, place in table.sheet.struck if place in table.places.values()}
    if numbers := [number for number, _ in table.rows if number in struck]:
        warn(
            f"{table.sheet.source}, row {listing(numbers[:21])}: cells are struck through, but "
            "count all the same; delete what is void, or begin its row with '# '",
            DataWarning,
        )


def _is_title(cells: list[Cell]) -> bool:
    return cells[-1] == "" and not has_values(cells)


def _without_blocks(table: Placement) -> Placement:
    """Results, summaries or settings under the table."""
    if (start := block_start(table)) is None:
        return table
    below = [row for row in table.rows if row[0] >= start]
    title = next(cell for cell in below[0][1] if cell != "")
    are_notes = all(is_lone(cells) and not has_values(cells) for _, cells in below)
    if are_notes or (len(below) == 1 and TOTAL.fullmatch(str(title))):
        return table  # They are left out under those names.
    _require_no_second_table(table, below)
    _require_no_more_runs(table, below)
    count, rows = (
        (f"{len(below)} lines", f"{start} to {below[-1][0]}") if below[1:] else ("1 line", start)
    )
    warn(
        f"{table.sheet.source}: left out {count} under the table, beginning with "
        f"{title!r}: row {rows}",
        DataWarning,
    )
    return replace(table, rows=table.rows[: -len(below)])


def _require_no_second_table(table: Placement, below: Rows) -> None:
    names = [text_of(table.header[p]) for p in table.places.values()] if table.header else []
    for index, (number, cells) in enumerate(below[:-1]):
        is_header = names and not has_values(cells) and all(places_named(n, cells) for n in names)
        if is_header and any(has_values(own) for _, own in below[index + 1 : index + 4]):
            raise InputError(
                f"{table.sheet.source}, row {number}: a second table with the same columns "
                "begins; keep one table, or give each a file of its own"
            )


def _require_no_more_runs(table: Placement, below: Rows) -> None:
    pattern, runs = table.pattern(), Runs(table, table.rows[: -len(below)])
    rows = below[
        : max((i + 1 for i, (_, own) in enumerate(below) if pattern.may_fit(own)), default=0)
    ]
    alike = len([*takewhile(runs.may_include, (cells for _, cells in reversed(rows)))])
    for index, ((above, before), (number, cells)) in enumerate(pairwise(rows), start=1):
        # Right under a header of its own, a block may look just like the table.
        is_header = not has_values(before) and not str(before[0]).endswith(":")
        is_header = is_header and len(before) - before.count("") >= min(table.width, 3)
        is_apart = number > above + 1 and not pattern.fits(before)
        signs = (
            runs.number_on(cells[0]),
            index == 1 and len(before) == table.width and are_units(before),
            index == len(rows) - alike and not is_header,
            is_apart and len(cells) == table.width and 0 in pattern.values,
        )
        if pattern.may_fit(cells) and any(signs):
            raise InputError(
                f"{table.sheet.source}, row {number}: the table seems to go on after the other "
                f"lines from row {below[0][0]}; if it does, delete those or give each part a file "
                "of its own, and otherwise delete everything from that row on"
            )


def _without_cut_line(table: Placement) -> Placement:
    """A logger that is stopped or copied may be in the middle of its last line."""
    if not table.sheet.ends_within_line or len(table.rows) < 3:
        return table
    *others, (_, last) = table.rows
    is_cut = len(last) < min(table.width, *(len(cells) for _, cells in others))
    is_cut = is_cut or _lacks_decimals(last, others)
    return table.without([False] * len(others) + [is_cut], "lines cut off at the end of the file")


def _lacks_decimals(last: list[Cell], others: Rows) -> bool:
    """Whether its last cell has fewer than that of every other row, in a table that pads them."""
    if not readings(last[-1]):  # A gap is no number that was cut short.
        return False
    *usual, own = (
        len(re.split("[.,]", f"{cells[-1]}.")[1]) for cells in [*(c for _, c in others), last]
    )
    return len(usual) >= _PADDED_ROWS and own < min(usual) == max(usual) > 1


def _without_unmade_reads(table: Placement) -> Placement:
    """A plate reader that is stopped early fills its table up with lines of 0:00:00."""

    def is_unmade(row: tuple[int, list[Cell]]) -> bool:
        return bool(_ZERO_TIME.fullmatch("".join(map(str, row[1]))))

    made = len(table.rows) - len([*takewhile(is_unmade, reversed(table.rows))])
    if made in (0, len(table.rows)) or table.width == 1:
        return table
    unwanted = [index >= made for index in range(len(table.rows))]
    return table.without(unwanted, "lines with a time of zero and nothing else")


def _without_voided_rows(table: Placement) -> Placement:
    """Those with # at their start, unless that is how the runs or the options are named."""
    firsts = [str(cells[0]) for _, cells in table.rows]
    marked = [own[:1] == "#" and not (is_error(own) or is_missing(own)) for own in firsts]
    if all(marked) or not any(marked):
        return table
    is_rare = 2 * sum(marked) < len(marked) and not table.has_labels_first
    unwanted = [
        own and (is_rare or text[:2] == "# ") for own, text in zip(marked, firsts, strict=True)
    ]
    return table.without(unwanted, "rows voided with #")


def _without_notes(table: Placement, titles: Rows) -> Placement:
    """Repeated headers and titles, comments, and lines of plain text under the table."""
    above = {tuple(cells) for _, cells in titles if table.header and not is_value(cells[0])}
    header, width = [fold(text_of(cell)) for cell in table.header or []], table.width
    unwanted, is_footer = [], True
    for _, cells in reversed(table.rows):
        filled = [cell for cell in cells if cell != ""]
        is_text = (len(filled) == 1 or len(cells) != width) and not any(map(is_value, filled))
        is_text = is_text and width > 1 and not any(map(is_error, filled))
        is_footer = is_footer and is_text
        repeats = tuple(cells) in above or (
            len(cells) == len(header)
            and not readings(filled[-1])
            and [fold(text_of(cell)) for cell in cells] == header
        )
        is_remark = is_comment(cells) and (is_text or len(cells) != width)
        unwanted.append(is_footer or (not table.sheet.is_frame and (repeats or is_remark)))
    return table.without(unwanted[::-1], "lines of text or repeated headers")


def _without_limits(table: Placement) -> Placement:
    """A lab's report states its limits of detection under the header, and a tester its specs."""
    firsts = [str(cells[0]) for _, cells in table.rows]

    def is_limit(name: str) -> bool:
        is_spec = SPEC.fullmatch(name) and (name in ("LSL", "USL") or not table.has_labels_first)
        return bool(_LIMIT.fullmatch(name) or is_spec) and firsts.count(name) == 1

    count = len([*takewhile(is_limit, firsts)])
    return table.without(
        [row < count for row in range(len(firsts))], "lines of detection limits or specs"
    )


def _with_units_of_titles(
    table: Placement, titles: list[list[Cell]], footers: list[list[Cell]]
) -> Placement:
    """One that a title gives to a column counts like a line of units, if there is none."""
    headings = {place: table.headings.get(place, Heading()) for place in table.places.values()}
    names = {
        p: text_of(table.header[p])
        for p, own in headings.items()
        if table.header and not own.stated
    }
    units, titles = units_of_columns_in(titles, names)
    stated = {
        place: replace(headings[place], stated=own, is_sure=not own.islower())
        for place, own in units.items()
    }
    return replace(
        table, headings={**table.headings, **stated}, noted=units_named_in(titles, footers)
    )


def _without_units(table: Placement, titles: list[list[Cell]]) -> Placement:
    """Lines of units under the names; or 0, 1, 2, 3, as pandas heads columns that have no names.

    The units above the names are noted too.
    """
    if table.header is None:
        if len(table.rows) < 2:
            return table
        cells, rest = table.rows[0][1], [False] * (len(table.rows) - 1)
        texts = [text_of(cell) for cell in cells]
        counts = len(cells) >= 4 and texts == [str(place) for place in range(len(cells))]
        return table.without([counts, *rest], "lines numbering the columns")
    units = table.pattern().units(table.rows) if table.rows[1:] else []
    unwanted = [cells in units for _, cells in table.rows]
    table = table.without(unwanted, "lines of units")
    above = [
        own for own in titles[-2:] if len(own) == table.width and are_units(own) and any(own[1:])
    ]
    if table.sheet.delimiter == WHITESPACE and any(len(own) < table.width for own in units):
        warn(
            f"{table.sheet.source}: the units are fewer than the names and do not stand under "
            "them, so they are not used; write - for each column that has none",
            DataWarning,
        )
        units = [own for own in units if len(own) >= table.width]
    return replace(table, headings=headings_in([*table.sheet.lower_levels, *units, *above]))
