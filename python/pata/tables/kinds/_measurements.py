"""Reads outputs as labs record them: with gaps, error bars and limits of detection."""

import re

import numpy as np

from pata.support import Array
from pata.tables._columns import Columns
from pata.tables._numbers import limit_of
from pata.tables._roles import Roles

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
            sd[:, index] = bars
    return y, sd if roles.sd else None, limits


def _with_limits(columns: Columns, name: str) -> tuple[Array, Array]:
    """Each cell's number; and -1 if the value lies below that, 1 if above, and otherwise 0."""
    firsts, codes = columns.unique([name])
    limits = [(-1, "") if _UNSTATED.fullmatch(str(c)) else limit_of(c) for c in firsts.cells(name)]
    values = firsts.parsed(name, [number for _, number in limits], optional=True)
    return values[codes], np.array([side for side, _ in limits], float)[codes]
