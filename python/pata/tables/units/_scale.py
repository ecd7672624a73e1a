"""What a file shows of the scale of a column's numbers, and whether two files agree in it."""

from dataclasses import asdict, dataclass, replace
from itertools import chain, starmap
from statistics import median
from typing import NamedTuple, Self

import numpy as np

from pata.support import DataWarning, InputError, Record, warn
from pata.tables._cells import Cell, Share, WithUnit
from pata.tables._columns import Columns
from pata.tables._numbers import as_shown, is_missing, is_percentage, readings
from pata.tables.units._amounts import (
    holds_amounts,
    implied_time,
    is_amount,
    longest_time,
    numbers_in,
    unit_of_amount,
)
from pata.tables.units._heading import Heading
from pata.tables.units._spelling import (
    are_of_one_kind,
    are_same,
    is_clock,
    is_symbol,
    is_unit,
    plain_spelling,
)
from pata.tables.units._unit_columns import zone_stated
from pata.tasks import Notation, unit_ratio

_APART, _FAR_APART = 20, 40  # times: one and two thirds of what parts minutes from seconds
_OTHER_TIME = 16  # times: two thirds of what parts days from hours
_HALF_A_DIGIT = 5  # times: half of what parts mm from cm
_SLIGHTLY_APART = 2.4  # times: along an axis, or where a later file is the first to state a unit
_MANY = 8  # values, which show a column's size even where the two ranges overlap
_LARGEST_SHARE = 2  # A bare number beyond this is no workbook's percentage.
_NO_UNIT = "-"  # as a line of units has it for a ratio
_IN_CELSIUS = {"c": (1.0, 0.0), "f": (5 / 9, -160 / 9), "k": (1.0, -273.15)}  # factor and offset


class Sizes(NamedTuple):
    """Of a column's numbers, without their signs and without zeros."""

    least: float
    median: float
    largest: float
    number: int  # of values
    unit: str  # that its file gives it, known or not
    titled: str  # a unit that its file gives to no column in particular
    are_amounts: bool  # Those are converted, so they only serve as the scale for later numbers.


@dataclass(frozen=True)
class Scale:
    """What the file does not show is None."""

    unit: str | None = None  # in a line or a column of units, or in its cells
    conditions: str | None = None  # such as 28 d, a time zone or an unknown unit
    factor: str | None = None  # such as x0.001
    example: str | None = None  # its largest number, or its largest with a percent sign
    sizes: Sizes | None = None
    longest_time: float | None = None  # of its other cells, if they may be times
    implied_time: str | None = None  # its longest such as 1:30, which only its unit explains
    least_share: float | None = None  # of its percentages, but for zero

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return replace(cls(**record), sizes=record["sizes"] and Sizes(*record["sizes"]))

    @property
    def record(self) -> Record:
        return asdict(self) | {"sizes": self.sizes and [*self.sizes]}

    @property
    def is_in_percent(self) -> bool:
        return is_percentage(self.example or "")

    def completed_by(self, later: "Scale") -> "Scale":
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Scale(*(other if own is None else own for own, other in pairs))


def scale_of(columns: Columns, name: str, notation: Notation | None) -> Scale:
    """notation: that of the column's earlier cells, if they carried a unit."""
    cells, heading = columns.sample(name), columns.heading(name)
    numbers = [*filter(readings, cells)]
    if not (numbers or (cells and holds_amounts(columns, name))):
        return Scale(conditions=(cells and zone_stated(columns, name)) or None)
    shown = next((cell.unit for cell in cells if isinstance(cell, WithUnit) and cell.unit), "")
    unit = heading.stated or ("" if notation else shown)  # With a notation, those are converted.
    unit = "" if is_missing(unit) or is_clock(unit) else unit  # A clock's cells show their own.
    conditions = heading.conditions or (unit if unit and not is_unit(unit) else None)
    prefixes = (
        cell.prefix.strip() for cell in cells if isinstance(cell, WithUnit) and not cell.unit
    )
    bases = (cell.basis for cell in cells if isinstance(cell, Share))
    conditions = conditions or next(filter(None, chain(prefixes, bases)), None)
    largest = max(numbers, key=lambda cell: (is_percentage(cell), _size(cell)), default=None)
    are_amounts = any(map(is_amount, cells)) or bool(notation and shown)
    of_cells = next(filter(None, map(unit_of_amount, cells)), "")
    given = heading.unit or unit or conditions or of_cells or "%" * heading.is_in_percent
    titled = next((own for own in columns.noted.sure if own[1:] or own in "CFK"), "")
    is_on_one_scale = are_amounts or notation is None or notation.is_evident
    mark = columns.mark_among(cells) or "."
    values = [
        abs(own) * float(unit_ratio(unit_of_amount(cell), heading.unit) or 1)
        for cell in cells
        for own in numbers_in(cell, mark)[:1]
        if own
    ]
    sizes = None
    if values and is_on_one_scale and not is_percentage(largest or ""):
        ends = min(values), median(values), max(values)
        sizes = Sizes(*ends, len(values), given, titled, are_amounts)
    example = None if largest is None else as_shown(largest)
    least = min(filter(None, map(_size, filter(is_percentage, numbers))), default=None)
    times = longest_time(columns, name), implied_time(columns, name) or None
    if heading.is_sure and (heading.bare_stated in (_NO_UNIT, "1") or heading.stated == "[]"):
        unit, conditions = "", _NO_UNIT
    return Scale(unit or None, conditions, heading.factor, example, sizes, *times, least)


def compare_scales(
    own: Scale,
    known: Scale,
    heading: Heading,
    where: str,
    *,
    is_axis: bool,
    is_setting: bool,
    shares: float,
) -> None:
    """Refuses what is sure to differ from the earlier files, and warns of what may.

    is_axis: whether curves or logs were measured along the column.
    shares: up to how many times the largest percentage a bare number is taken for a share.
    """
    if own.unit and known.unit:
        _require_same_unit(own.unit, known.unit, where)
    for ours, theirs in ((own.conditions, known.conditions), (own.factor, known.factor)):
        if ours and theirs:
            warn_if_unlike(ours, theirs, where)
    for a, b in ((own, known), (known, own)):  # An unknown word, or such as 100 W
        is_multiple = b.unit and are_of_one_kind(unit_of_amount(a.conditions or ""), b.unit)
        is_other = is_multiple or a.conditions == _NO_UNIT or is_symbol(a.conditions or "")
        if b.unit and not (a.unit or b.conditions) and is_other:
            warn_if_unlike(
                own.unit or own.conditions or "", known.unit or known.conditions or "", where
            )
    if own.example and known.example:
        least = None if is_setting else own.least_share or known.least_share
        _require_same_sign(own.example, known.example, where, shares, least)
    for clock, bare in ((own, known), (known, own)):
        if clock.implied_time and bare.longest_time:
            unit = own.unit or known.unit or heading.unit
            _require_one_reading(clock.implied_time, bare.longest_time, unit, where)
    if own.sizes and known.sizes and not own.sizes.are_amounts:
        _warn_of_sizes(own.sizes, known.sizes, where, is_axis=is_axis)


def warn_if_unlike(own: str, known: str, where: str) -> None:
    if not are_same(known, own):
        warn(
            f"{where} is headed {own!r}, and the earlier measurements {known!r}, but their "
            "numbers count alike; if they should not, convert them, or put what differs into "
            "a column",
            DataWarning,
        )


def _require_same_unit(own: str, known: str, where: str) -> None:
    """Two words that are both unknown only lead to a warning."""
    if (is_unit(own) or is_unit(known)) and not are_same(own, known):
        raise InputError(
            f"{where} is in {own}, but the earlier measurements are in {known}; convert "
            "its numbers or, if both are one unit, spell it alike"
        )


def _require_one_reading(time: str, longest: float, unit: str, where: str) -> None:
    """Beside 30 and 45 minutes, 1:00 may be an hour, and beside 0.5 hours, 20:00 minutes."""
    first, second = map(int, time.split(":"))
    ratio = (first + second / 60) / longest
    ratio = ratio if unit_ratio(unit, "h") == 1 else ratio and 1 / ratio
    if ratio**2 > 60:  # It then fits better as the other one.
        raise InputError(
            f"{where}: {time!r} may be hours or minutes beside numbers up to {longest:g}; "
            "write such times in full, as in 0:12:30"
        )


def _require_same_sign(
    own: str, known: str, where: str, shares: float, least: float | None
) -> None:
    """least: of the percentages. Bare numbers that reach it as percentages fit either way."""
    bare, share = sorted((own, known), key=is_percentage)
    if not is_percentage(share) or is_percentage(bare):
        return
    text = (
        f"{where} has {own!r}, where the earlier measurements have such as {known!r}; as 50% is "
        "0.5, write all of them with the sign, or all without"
    )
    if _size(bare) > min(_LARGEST_SHARE, _APART / 2 * _size(share) or _LARGEST_SHARE):
        raise InputError(text)
    if _size(share) and _size(bare) > min(shares * _size(share), 100 * (least or np.inf)):
        warn(text, DataWarning)


def _warn_of_sizes(own: Sizes, known: Sizes, where: str, *, is_axis: bool) -> None:
    """Unless both files state a unit, the numbers may show that they differ."""
    ratios = own.least / known.least, own.largest / known.largest
    factor = max(min(ratios), 1 / max(ratios))  # of both its ends
    factor = factor if is_axis or _lie_apart(own, known) else 1
    ours, theirs = (own.unit, known.unit) if own.unit or known.unit else (own.titled, known.titled)
    if bool(ours) != bool(theirs):
        # Along an axis, all files begin near zero.
        is_apart = (is_axis or _lie_apart(own, known)) and not 1 / _APART <= ratios[1] <= _APART
        stated, bare = (own, known) if ours else (known, own)
        is_apart |= (is_axis or bool(ours)) and factor > _SLIGHTLY_APART
        if (
            is_apart
            or factor > _HALF_A_DIGIT
            or _may_be_other_degrees(bare, stated, ours or theirs)
        ):
            warn(
                f"{where} reaches {own.largest:g}, and the earlier measurements "
                f"{known.largest:g}, and only one of them states a unit; both count in that, so "
                "convert them if they differ",
                DataWarning,
            )
    elif "%" in ours and factor > _APART:
        warn(
            f"{where} reaches {own.largest:g}, and the earlier measurements {known.largest:g}; if "
            "one of them has shares for its percentages, convert them",
            DataWarning,
        )
    elif is_axis and factor > _OTHER_TIME and not own.unit:
        warn(
            f"{where} goes from {own.least:g} to {own.largest:g}, and the earlier measurements "
            f"from {known.least:g} to {known.largest:g}; if their units differ, convert them, and "
            "otherwise state the unit in the column's name",
            DataWarning,
        )


def _lie_apart(own: Sizes, known: Sizes) -> bool:
    is_tiny, is_huge = own.largest < known.largest / _FAR_APART, own.median > known.largest * _APART
    is_disjoint = own.largest < known.least or own.least > known.largest
    return is_disjoint or (own.number >= _MANY and (is_tiny or is_huge))


def _may_be_other_degrees(bare: Sizes, stated: Sizes, unit: str) -> bool:
    """Whether the numbers lie far nearer to the stated ones if they are on another scale."""
    if (own := _IN_CELSIUS.get(plain_spelling(unit))) is None:
        return False

    def distance(factor: float, offset: float) -> float:
        values = (np.array(bare[:3]) * factor + offset - own[1]) / own[0]
        return float(np.abs(values - stated[:3]).sum())

    return min(starmap(distance, _IN_CELSIUS.values())) < distance(*own) / 3


def _size(cell: Cell) -> float:
    return min(map(abs, readings(cell).values()), default=0.0)
