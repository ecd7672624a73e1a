"""Whether a run measured what a goal is about."""

from collections.abc import Sequence

import numpy as np
import scipy

from pata.support import Array, Mask, spread_rows
from pata.tasks import Family, kind_of

_SLACK = 0.1  # of the inputs' range, by which even a dense curve may miss a goal's inputs
_SHORTFALL = 0.03  # of its own range, by which it may end before them
_FAR = 1 / 3  # of that range
_COMPARED_INPUTS = 100


def have_readings(columns: Sequence[int], wanted: Array, family: Family) -> Mask:
    """For each task. A curve must also have points near the `wanted` inputs."""
    layout, rows = family.layout, [kind_of(task).rows() for task in family.tasks]
    found = np.ones(len(rows), bool)
    for column in columns:
        inputs = [x[np.isfinite(y[:, column])] for x, y in rows]
        found &= [len(x) > 0 for x in inputs]
        if layout.inputs and not layout.kind.is_dynamical and found.any():
            some = wanted[spread_rows(len(wanted), _COMPARED_INPUTS)]
            found &= _come_near(inputs, some) & _reach(inputs, some)
    return found


def limits_at(column: int, wanted: Array, family: Family) -> tuple[Array, Array]:
    """For each task: the least and the most that its readings nearest to those inputs allow.

    Both are NaN unless one of those readings is open above, or most are open below.
    """
    ends = np.full((len(family.tasks), 2), np.nan)
    for index, kind in enumerate(map(kind_of, family.tasks)):
        (x, y), (stated, sides) = kind.rows(), (own[:, column] for own in kind.limits())
        if not sides.any():
            continue
        rows = np.flatnonzero(np.isfinite(y[:, column]))
        if x.shape[1]:
            spans = np.ptp(x, axis=0) + 1e-300
            rows = rows[scipy.spatial.KDTree(x[rows] / spans).query(wanted / spans)[1]]
        if (sides[rows] > 0).any():
            ends[index] = np.where(sides > 0, stated, y[:, column])[rows].mean(), np.inf
        elif (sides[rows] < 0).mean() > 1 / 2:
            most = np.nan_to_num(stated[rows][sides[rows] < 0]).max()
            ends[index] = 0 if most >= 0 else -np.inf, most  # A trace is never negative.
    return ends[:, 0], ends[:, 1]


def missed_shares(columns: Sequence[int], wanted: Array, family: Family) -> Array:
    """For each task, the share of the `wanted` inputs that its curve does not reach.

    Those that no curve reaches count only if they lie far beyond.
    """
    found, some = np.zeros(len(family.tasks)), wanted[spread_rows(len(wanted), _COMPARED_INPUTS)]
    rows = [kind_of(task).rows() for task in family.tasks]
    for column in columns if family.layout.inputs and not family.layout.kind.is_dynamical else ():
        curves = [x[np.isfinite(y[:, column])] for x, y in rows]
        shares = np.array([_missed(x, some, _SHORTFALL) for x in curves])
        far = _missed(curves[shares.argmin()], some, _FAR)
        found = np.maximum(found, shares - shares.min() + far)
    return found


def _reach(curves: list[Array], wanted: Array) -> Mask:
    """Unless a curve ends well before many wanted inputs that another one reaches."""
    shares = np.array([_missed(x, wanted, _SHORTFALL) for x in curves])
    return shares <= shares.min() + 1 / 3


def _missed(x: Array, wanted: Array, shortfall: float) -> float:
    if len(x) < 2:
        return 1.0 - len(x)
    slack = [max(np.diff(np.unique(own)).max(initial=0), shortfall * np.ptp(own)) for own in x.T]
    gaps = np.abs(wanted - wanted.clip(x.min(axis=0), x.max(axis=0)))
    return float((gaps > slack).any(axis=1).mean())


def _come_near(curves: list[Array], wanted: Array) -> Mask:
    """About as near as the nearest curve does. Inputs count by rank, which suits any scale."""
    levels = [*map(np.unique, np.concatenate(curves).T)]

    def ranks(x: Array) -> Array:
        pairs = zip(x.T, levels, strict=True)
        return np.column_stack([np.interp(v, own, np.linspace(0, 1, len(own))) for v, own in pairs])

    places = ranks(wanted)
    gaps = np.array([scipy.spatial.KDTree(ranks(x)).query(places)[0].mean() for x in curves])
    spacing = np.median([len(x) for x in curves if len(x)]) ** (-1 / len(levels))
    return gaps <= gaps.min() + max(_SLACK, spacing)
