"""Reads outputs as labs record them: with gaps, error bars and limits of detection."""

import re

import numpy as np

from pata.support import Array, DataWarning, InputError, Mask, places_of, warn
from pata.tables._columns import Columns
from pata.tables._numbers import is_percentage, limit_of
from pata.tables._roles import Roles
from pata.tables.units._amounts import is_amount, read_amounts
from pata.tables.units._spelling import are_same, is_unit, plain_spelling, without_unit
from pata.tasks import Notation, dimension, unit_ratio

_OVERFLOWS = 9.9e37, 9.91e37  # by the standard SCPI
_CODES = -99.9, -99.99, -999, -999.9, -9999
_RELATIVE = re.compile(r"(?i)(?<![a-z])(rsd|cv|cov|rel(ative)?)(?![a-z])")
_OF_STATISTIC = re.compile(r"(?i)\bn ?=|sigma|\u03c3|\b(sd|sem?|std|abs\w*)\b|^±$")
_UNSTATED = re.compile(r"<\s*(lo[dqr]|lloq|m?[dr]l|pql)|b[dq]l|blq", re.IGNORECASE)


def outputs_of(
    columns: Columns, roles: Roles, *, takes_gaps: bool
) -> tuple[Array, Array | None, Array | None]:
    """The outputs, and any error bars and limits: (rows, outputs), as `Samples` holds them."""
    y, sd = np.full((2, len(columns), len(roles.outputs)), np.nan)
    limits = None
    for index, name in enumerate(roles.outputs):
        if takes_gaps and (plain := columns.plain_numbers(name)) is not None:
            y[:, index] = plain
        elif takes_gaps:
            stated, sides = _with_limits(columns, name)
            y[:, index] = np.where(
                sides == 0, stated, np.fmax(stated, 0)
            )  # The study values these.
            limits = np.zeros((*y.shape, 2)) if limits is None else limits
            limits[:, index] = np.column_stack([np.where(sides == 0, 0, stated), sides])
        else:
            y[:, index] = columns.numbers(name)
        if (is_code := np.isin(np.abs(y[:, index]), _OVERFLOWS)).sum() > 1:  # One counts as wild.
            columns.require(name, y[:, index], is_code, "is a meter's overflow; empty such cells")
        if roles.inputs and takes_gaps:
            y[_fault_codes(columns, name, y[:, index]), index] = np.nan
        if name in roles.log:
            is_bad = y[:, index] < 0 if takes_gaps else y[:, index] <= 0
            columns.require(name, y[:, index], is_bad, "has no logarithm")
    for index, name in enumerate(roles.sd):
        if name in columns.places:
            bars = columns.numbers(name, optional=True)
            columns.require(name, bars, bars < 0, "is negative, which an error bar cannot be")
            sd[:, index] = bars * _factor_of_bars(columns, name, roles.outputs[index])
            _warn_of_huge_bars(columns, name, y[:, index], sd[:, index])
    return y, sd if roles.sd else None, limits


def _fault_codes(columns: Columns, name: str, values: Array) -> Mask:
    """Of a probe that was lost along a curve. The model weighs a single one down by itself."""
    is_code = np.isin(values, _CODES)
    others = values[~is_code & np.isfinite(values)]
    if (
        is_code.sum() < 2
        or not len(others)
        or others.min() - values[is_code].max() < np.ptp(others)
    ):
        return np.zeros(len(values), bool)
    warn(
        f"{columns.where(int(is_code.argmax()), name)}: {values[is_code][0]:g} is an instrument's "
        f"code, so {is_code.sum()} such cells count as empty",
        DataWarning,
    )
    return is_code


def _warn_of_huge_bars(columns: Columns, name: str, values: Array, bars: Array) -> None:
    is_given = np.isfinite(values + bars)
    if is_given.sum() > 2 and np.median(bars[is_given]) > np.abs(values[is_given]).max() > 0:
        warn(
            f"{columns.sheet.source}, column {columns.title(name)!r}: most error bars are larger "
            "than any value; check that they are in their output's unit, with any percent sign",
            DataWarning,
        )


def _factor_of_bars(columns: Columns, bars: str, output: str) -> float:
    """To their output's unit, where the sheet states both."""
    own, unit = (columns.heading(name).said for name in (bars, output))
    if _OF_STATISTIC.search(own):  # as in `kgf, n=3`
        own = next(filter(is_unit, map(str.strip, re.split("[,;()]", own))), "")
    own = "" if places_of(own, [without_unit(output)]) else own
    if ratio := unit_ratio(own, unit):
        return float(ratio)
    has_signs, output_has = (any(map(is_percentage, columns.sample(n))) for n in (bars, output))
    if (has_signs and not output_has) or _RELATIVE.search(columns.title(bars)):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(bars)!r} is relative to "
            f"{columns.title(output)!r}; give the error bars as numbers in that column's unit"
        )
    if output_has and not has_signs and columns.heading(bars).is_in_percent:
        return 0.01
    is_pure = columns.heading(output).bare_stated in ("-", "1")
    unit = "pure numbers" if is_pure else unit
    is_relative = own == "%" and "%" not in unit and bool(unit)
    if is_relative or (dimension(own) and dimension(unit) and plain_spelling(own) != "k"):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(bars)!r} is in {own}, but "
            f"{columns.title(output)!r} is in {unit}; give the error bars in that unit"
        )
    is_kelvin = plain_spelling(own) == "k" and plain_spelling(unit) == "c"
    is_alike = are_same(own, unit) or is_kelvin or (own == "%" and ("%" in unit or output_has))
    if own and (unit or own == "%") and not is_alike:
        warn(
            f"{columns.sheet.source}, column {columns.title(bars)!r} is headed {own!r}, but its "
            f"numbers count in the unit of {columns.title(output)!r}; convert them if they are "
            "not in that",
            DataWarning,
        )
    return 1.0


def _with_limits(columns: Columns, name: str) -> tuple[Array, Array]:
    """Each cell's number; and -1 if the value lies below that, 1 if above, and otherwise 0."""
    firsts, codes = columns.unique([name])
    limits = [(-1, "") if _UNSTATED.fullmatch(str(c)) else limit_of(c) for c in firsts.cells(name)]
    numbers, heading = [number for _, number in limits], columns.heading(name)
    is_stated = bool(heading.unit) and heading.factor in (None, "x1")
    is_converted = np.array([is_stated and is_amount(c, "h:mm") for c in firsts.cells(name)], bool)
    bare = ["" if own else number for number, own in zip(numbers, is_converted, strict=True)]
    values = firsts.parsed(name, bare, optional=True)
    if is_converted.any():
        stated = Notation(heading.unit, " ", is_evident=True, is_stated=True)
        amounts = firsts.only(np.flatnonzero(is_converted))
        values[is_converted] = read_amounts(amounts, name, stated, may_be_labels=False)[0]
    return values[codes], np.array([side for side, _ in limits], float)[codes]
