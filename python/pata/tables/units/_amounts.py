"""Reads the column of a parameter whose cells carry their unit, such as 150 °C or 0:05:00."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pata.support import (
    DAY,
    SECOND,
    Array,
    DataWarning,
    InputError,
    LabelWarning,
    is_time_of_day,
    listing,
    span_days,
    warn,
)
from pata.tables._cells import Cell, Rows, WithUnit, text_of
from pata.tables._columns import Columns, cells_at
from pata.tables._csv import unguarded
from pata.tables._numbers import as_shown, is_missing, is_percentage, readings
from pata.tables.times._headings import (
    TYPED_AS_HOURS,
    are_typed_as_hours,
    hints_of,
    names_dates,
    short_forms_of,
)
from pata.tasks import CLOCKS, Amount, Notation, amount_in, converted, dimension, unit_ratio

_GRADE = re.compile("[A-ZÅ]")  # Right after a whole number it may name a kind, as in 316L and 4N.
_BATTERY = re.compile(r"(?i)batt|lipo|akku|pack|cells")
_FRACTION = re.compile(r"[\d -]+/\d")
_RATIO = re.compile(r"(?i)\bratio|verhältnis|[a-z]\w*[:/][a-z]")
_TYPED_RATIOS = [*map(re.compile, [r"01:\d\d:00", r"\d\d:01:00", r"0?1:(\d\d):\1"])]
_MATERIAL = re.compile(r"(304|316|317|904)L|\d{4}H|[345]2[.,]5[LNR]")  # steels and cements
_SCALES = {
    "ratio": re.compile(r"[\d.]+[:/]\d(\.\d+)?|1[:/][\d.]+"),
    "ft": re.compile(r"\d+ ?(ft|') ?[\d.]+ ?(in|\")?"),
    "diameter": re.compile(r"[Ø⌀ø] ?[\d.,]+"),
    "rate": re.compile(r"C/[\d.]+|[\d.]+ ?C"),
    "date": re.compile(r"20\d\d-\d\d-\d\d 00:00:00"),  # what a spreadsheet makes of 1/20
    "acidity": re.compile(r"(?i)pH ?[\d.,]+"),
    "duration": re.compile(
        r"(PT|P\d+DT|T#)(\d+[dhmsHMS])+|1900-01-\d\d[T ].+|\d+:\d\d:\d\d|(Day|Week) \d+"
    ),
}
_ROUGH_AMOUNT = re.compile(r"[~≈<>Ø⌀ø]? ?\d[\d.,:/\u2013 -]*(?P<unit>\D+)")  # such as 16-18 h


def notation_of(columns: Columns, name: str) -> Notation | None:
    """None unless most cells are numbers with a known unit. The others are then slips."""
    cells = columns.unique([name])[0].cells(name)
    if _BATTERY.search(columns.title(name)) and all(re.fullmatch(r"\d+s", str(c)) for c in cells):
        return None  # They count its cells in series.
    return notation_among(cells, _short_form(columns, name), columns.heading(name).unit)


def notation_among(cells: Sequence[Cell], form: str = "", stated: str = "") -> Notation | None:
    cells = [cell for cell in cells if not (is_missing(cell) or 0 in readings(cell).values())]
    found = [own for cell in cells if (own := _amount(cell, form)) and dimension(own.unit)]
    if 2 * len(found) <= len(cells) or all(map(_is_grade, found)) or _are_shares(cells):
        return None
    time = next((own.unit for own in found if unit_ratio(own.unit, "s")), stated)
    found = [own.beside(time) for own in found]
    least = min(found, key=lambda o: (o.unit not in CLOCKS, unit_ratio(o.unit, found[0].unit) or 1))
    are_alike = all(
        isinstance(o.number, str) and unit_ratio(o.unit, least.unit) == 1 for o in found
    )
    return Notation(least.unit, least.gap, is_evident=are_alike)


def read_amounts(
    columns: Columns, name: str, notation: Notation, *, may_be_labels: bool = True
) -> tuple[Array, Notation]:
    """With the notation that holds after them."""
    firsts, codes = columns.unique([name])
    cells, form = firsts.cells(name), _short_form(columns, name)
    ratios, bare = [Fraction(1)] * len(cells), {}
    seconds = columns.heading(name).unit_seconds if notation.unit in CLOCKS else None
    if unit_ratio(notation.unit, "s") and span_days([*map(text_of, cells)]):
        notation = replace(notation, spans_days=True)
    try:
        for row, cell in enumerate(cells):
            if isinstance(cell, WithUnit) and cell.unit:
                ratios[row] = notation.parts(f"{cell:g} {cell.unit}")[1]
            elif seconds and readings(cell):
                ratios[row] = Fraction(repr(seconds))
            elif (numbers := readings(cell)) and not is_percentage(cell):
                bare[row] = next(iter(numbers.values()))
            elif not is_missing(cell):
                cells[row], ratios[row] = notation.parts(unguarded(as_shown(cell)), form)
        notation = notation.among(ratios)
        for row in bare:
            notation.require_evident(bare[row])
    except InputError as error:
        is_label = may_be_labels and row not in bare and len(cells) > 1
        way = ", or name the column in --categorical" * is_label
        raise InputError(f"{firsts.where(row, name)}: {error}{way}") from None
    values = np.array([*map(converted, firsts.parsed(name, cells, optional=False), ratios)])
    full = values * [str(cell).count(":") == 2 for cell in firsts.cells(name)]
    if are_typed_as_hours(
        columns, name, (full * float(unit_ratio(notation.unit, "s") or 0)).round(6)
    ):
        row = int(full.argmax())
        warn(
            f"{firsts.where(row, name)}: {firsts.cells(name)[row]!r} {TYPED_AS_HOURS}", DataWarning
        )
    _warn_of_ratios(firsts, name, in_seconds := values * float(unit_ratio(notation.unit, "s") or 0))
    _warn_of_midnight(firsts, name, in_seconds)
    return values[codes], notation


def _warn_of_ratios(columns: Columns, name: str, seconds: Array) -> None:
    """A spreadsheet takes a typed 1:10, 16:8 or 80:20 for a time of day."""
    cells = [*map(str, columns.cells(name))]
    is_of_times = hints_of(columns, name) or columns.heading(name).unit_seconds
    is_named = _RATIO.search(columns.title(name)) and all(":" in cell for cell in cells)
    totals = {*(seconds // 3600 + seconds % 3600 / 60).tolist()}
    are_parts = totals in ({10}, {24}, {100}) and all(":" in cell for cell in cells)
    are_typed = (
        is_named or are_parts or any(all(map(form.fullmatch, cells)) for form in _TYPED_RATIOS)
    )
    if cells[1:] and not is_of_times and are_typed:
        warn(
            f"{columns.where(0, name)}: {listing(cells[:3])} count as times; if they are ratios "
            "such as 1:10, write them as plain numbers, and otherwise put h:mm into the column's "
            "name",
            DataWarning,
        )


def _warn_of_midnight(columns: Columns, name: str, seconds: Array) -> None:
    """Of times of day that lie closer together if midnight is among them."""
    cells, days = [*map(str, columns.cells(name))], np.sort(seconds) * SECOND / DAY
    are_of_day = np.count_nonzero(days > 3 / 4) > 1 and all(map(is_time_of_day, cells))
    if are_of_day and np.diff(days).max() > 1 / 2:
        warn(
            f"{columns.where(0, name)}: the times range over the day, from its start; if they run "
            "through midnight, count on as in 25:00:00, or give the hours since a start",
            DataWarning,
        )


def implied_time(columns: Columns, name: str) -> str:
    """The longest time such as 1:30, if only the column's unit says what its parts are."""
    form = _short_form(columns, name)
    cells = columns.sample(name) if form and form not in hints_of(columns, name) else []
    shorts = [text for text in map(text_of, cells) if re.fullmatch(r"\d+:\d\d", text)]
    return max(shorts, key=lambda text: [*map(int, text.split(":"))], default="")


def with_units_spelt_out(rows: Rows, places: Iterable[int]) -> Rows:
    """Of a workbook's numbers, in those columns that show several units, such as mg and g."""
    for place in places:
        cells = cells_at(rows, place)
        units = {c.unit or c.prefix for c in cells if isinstance(c, WithUnit)}
        if units and (
            any(unit_ratio(u, min(units)) != 1 for u in units - {min(units)})
            or any(map(is_amount, cells))
        ):
            spelt = (c.spelt_out if isinstance(c, WithUnit) else c for c in cells)
            rows = [
                (n, [*r[:place], c, *r[place + 1 :]]) for (n, r), c in zip(rows, spelt, strict=True)
            ]
    return rows


def holds_amounts(columns: Columns, name: str) -> bool:
    form = _short_form(columns, name)
    return any(is_amount(cell, form) or _shows_known_unit(cell) for cell in columns.sample(name))


def _shows_known_unit(cell: Cell) -> bool:
    return isinstance(cell, WithUnit) and dimension(cell.unit) is not None


def longest_time(columns: Columns, name: str) -> float | None:
    """Of its numbers and its amounts of time but those such as 1:30, in the column's unit."""
    cells, unit = columns.sample(name), columns.heading(name).unit
    amounts = filter(None, (_amount(cell, "") for cell in cells if is_amount(cell)))
    times = [
        value * float(unit_ratio(own.unit, unit) or 0)
        for own in amounts
        for value in readings(own.number).values()
    ]
    return max([*times, *(v for cell in cells for v in readings(cell).values())], default=0) or None


def is_amount(cell: Cell, short_form: str = "") -> bool:
    """A text that has a number and a known unit."""
    own = _amount(cell, short_form) if isinstance(cell, str) else None
    return own is not None and dimension(own.unit) is not None


def unit_of_amount(cell: Cell) -> str:
    """Empty if it is none."""
    return own.unit if is_amount(cell) and (own := _amount(cell, "")) else ""


def numbers_in(cell: Cell, mark: str) -> list[float]:
    """What it may say, as a bare number or before its unit, and first under that decimal mark."""
    own = _amount(cell, "") if is_amount(cell) else None
    found = readings(own.number if own and own.unit not in CLOCKS else cell)
    return [found[own] for own in sorted(found, key=mark.__ne__)]


def warn_of_amounts(columns: Columns, name: str) -> None:
    """Of labels that may be some. They lose their order, which with two values costs nothing."""
    labels = [*dict.fromkeys(str(cell) for cell in columns.cells(name) if cell != "")]
    amounts = {own: None if _FRACTION.match(own) else _amount(own, "h:mm") for own in labels}
    found = [*filter(None, amounts.values())]
    units = Counter(o.unit.lower() for o in found if _may_be_amount(o))
    rough = filter(None, (_ROUGH_AMOUNT.fullmatch(o) for o in labels if not amounts[o]))
    units.update(
        match["unit"]
        for match in rough
        if dimension(match["unit"]) or match["unit"] == '"' or "/" in match[0]
    )
    units.update(kind for kind, form in _SCALES.items() for own in labels if form.fullmatch(own))
    for prefixed in [own for own in units if own[0] in "pnuµμmk" and own[1:]]:
        if sum(other.endswith(prefixed[1:]) for other in units) > 1:
            units[prefixed[1:]] += units.pop(prefixed)
    unit, count = max(units.items(), key=lambda pair: pair[1], default=("", 0))
    if any(own.gap and dimension(own.unit) for own in found if _may_be_amount(own)):
        count = max(count, len(found))
    is_meant = unit == "date" and names_dates(columns, name)
    if len(labels) > 2 and not is_meant and 2 * count >= len(labels) and not _are_shares(labels):
        if found and all(map(_is_grade, found)):
            way = "put a space before the unit"
        elif unit in CLOCKS and not all(map(_SCALES["ratio"].fullmatch, labels)):
            way = "put h:mm or mm:ss into the column's name"
        else:
            way = "write bare numbers, and put the unit into the column's name"
        warn(
            f"{columns.where(0, name)}: {listing(labels[:3])} count as categories in no order; if "
            f"they are amounts, {way}, and otherwise name the column in "
            "--categorical",
            LabelWarning,
        )


def _amount(cell: Cell, short_form: str) -> Amount | None:
    if isinstance(cell, WithUnit) and cell.unit:
        return Amount(text_of(cell), " ", cell.unit)
    own = None if readings(cell) else amount_in(unguarded(str(cell)), short_form)
    return own if own and readings(own.number) else None


def _short_form(columns: Columns, name: str) -> str:
    return min(short_forms_of(columns, name), default="")


def _may_be_amount(amount: Amount) -> bool:
    is_unit = dimension(amount.unit) or unit_ratio(amount.unit.lower(), "s")
    return not _is_grade(amount) or (bool(is_unit) and not _is_material(amount))


def _is_material(amount: Amount) -> bool:
    return bool(_MATERIAL.fullmatch(f"{amount.number}{amount.unit}"))


def _is_grade(amount: Amount) -> bool:
    if _is_material(amount):
        return True
    return not amount.gap and str(amount.number).isdecimal() and bool(_GRADE.fullmatch(amount.unit))


def _are_shares(cells: Sequence[Cell]) -> bool:
    """A blend such as 70:20:10 only looks like a duration, and so does a day's light as 16:8."""
    blends = [str(cell).removesuffix("h").strip().split(":") for cell in cells]
    if all(own[-1] == "00" for own in blends):
        return False
    totals = {2: (24, 100)}
    return all(
        all(map(str.isdecimal, own)) and sum(map(int, own)) in totals.get(len(own), (100,))
        for own in blends
    )
