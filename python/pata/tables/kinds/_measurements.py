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
    """The outputs, and any error bars and limits: (rows, outputs) each."""
    y, sd = np.zeros((2, len(columns), len(roles.outputs)))
    limits = np.full(y.shape, np.nan)
    for index, name in enumerate(roles.outputs):
        if takes_gaps and (plain := columns.plain_numbers(name)) is not None:
            y[:, index] = plain
        elif takes_gaps:
            y[:, index], sd[:, index], limits[:, index] = _with_limits(columns, name)
        else:
            y[:, index] = columns.numbers(name)
        if name in roles.log:
            is_bad = y[:, index] < 0 if takes_gaps else y[:, index] <= 0
            columns.require(name, y[:, index], is_bad, "has no logarithm")
    has_limits = sd.any()
    for index, name in enumerate(roles.sd):
        if name in columns.places:
            bars = columns.numbers(name, optional=True)
            columns.require(name, bars, bars < 0, "is negative, which an error bar cannot be")
            sd[:, index] = np.fmax(sd[:, index], bars)
    return y, sd if roles.sd or has_limits else None, limits if has_limits else None


def _with_limits(columns: Columns, name: str) -> tuple[Array, Array, Array]:
    """A value below a limit is taken as even between zero and the limit. Beyond any other limit,
    it is taken as half-normal, with half the spread of the column.
    """
    firsts, codes = columns.unique([name])
    cells = firsts.cells(name)
    unstated = np.array([bool(_UNSTATED.fullmatch(str(cell))) for cell in cells], dtype=bool)
    limits = [(-1, "") if flag else limit_of(c) for c, flag in zip(cells, unstated, strict=True)]
    sides = np.array([side for side, _ in limits])
    values = firsts.parsed(name, [number for _, number in limits], optional=True)
    stated = np.where(sides == 0, np.nan, np.where(unstated, 0, values))[codes]
    if not sides.any():
        return values[codes], np.zeros(len(codes)), stated
    measured = values[(sides == 0) & ~np.isnan(values)]
    values[unstated] = measured[measured > 0].min() if (measured > 0).any() else np.nan
    spread = (measured.std() if len(measured) > 1 else np.nanmax(np.abs(values), initial=0)) / 2
    is_trace = (sides < 0) & (values > 0) & (measured.min(initial=0) >= 0)
    sd = np.where(is_trace, values / 12**0.5, 0.6 * spread * np.abs(sides))
    return np.where(is_trace, values / 2, values + 0.8 * spread * sides)[codes], sd[codes], stated
