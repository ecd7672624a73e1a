"""Reads outputs as labs record them: with gaps, error bars and limits of detection."""

import re

import numpy as np

from pata.support import Array, InputError
from pata.tables._columns import Columns
from pata.tables._numbers import is_percentage, limit_of
from pata.tables._roles import Roles
from pata.tables.units._spelling import plain_spelling
from pata.tasks import dimension, unit_ratio

_RELATIVE = re.compile(r"(?i)(?<![a-z])(rsd|cv|cov)(?![a-z])")
_UNSTATED = re.compile(r"<\s*(lo[dq]|lloq|m?dl)|b[dq]l|blq", re.IGNORECASE)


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
        if name in roles.log:
            is_bad = y[:, index] < 0 if takes_gaps else y[:, index] <= 0
            columns.require(name, y[:, index], is_bad, "has no logarithm")
    for index, name in enumerate(roles.sd):
        if name in columns.places:
            bars = columns.numbers(name, optional=True)
            columns.require(name, bars, bars < 0, "is negative, which an error bar cannot be")
            sd[:, index] = bars * _factor_of_bars(columns, name, roles.outputs[index])
    return y, sd if roles.sd else None, limits


def _factor_of_bars(columns: Columns, bars: str, output: str) -> float:
    """To their output's unit, where the sheet states both."""
    own, unit = (_unit_of(columns, name) for name in (bars, output))
    if ratio := unit_ratio(own, unit):
        return float(ratio)
    has_signs, output_has = (any(map(is_percentage, columns.sample(n))) for n in (bars, output))
    if (has_signs and not output_has) or _RELATIVE.search(columns.title(bars)):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(bars)!r} is relative to "
            f"{columns.title(output)!r}; give the error bars as numbers in that column's unit"
        )
    is_relative = own == "%" and "%" not in unit and bool(unit)
    if is_relative or (dimension(own) and dimension(unit) and plain_spelling(own) != "k"):
        raise InputError(
            f"{columns.sheet.source}, column {columns.title(bars)!r} is in {own}, but "
            f"{columns.title(output)!r} is in {unit}; give the error bars in that unit"
        )
    return 1.0


def _unit_of(columns: Columns, name: str) -> str:
    heading = columns.heading(name)
    return heading.unit or "%" * ("%" in heading.text)


def _with_limits(columns: Columns, name: str) -> tuple[Array, Array]:
    """Each cell's number; and -1 if the value lies below that, 1 if above, and otherwise 0."""
    firsts, codes = columns.unique([name])
    limits = [(-1, "") if _UNSTATED.fullmatch(str(c)) else limit_of(c) for c in firsts.cells(name)]
    values = firsts.parsed(name, [number for _, number in limits], optional=True)
    return values[codes], np.array([side for side, _ in limits], float)[codes]
