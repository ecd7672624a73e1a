"""Finds values that the rest of the data contradicts, such as a slipped decimal point."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pata.models.core._warps import Range
from pata.models.curves._points import Points, thinned_rows
from pata.models.curves._structured_gp import StructuredGP
from pata.support import Array, Indices, Mask

_SUSPECT = 6.0  # robust standard deviations, in a fit that includes the value
_WILD = 7.0  # standard deviations, in a fit without it
_LEAST_GAP = 0.2  # of the output's range: a smaller error does no harm, and may be real
_MOST_SHARE = 0.1  # More than this are no slips, but what the data is like.
_LEAST_POINTS = 12
_SCREENING_POINTS = 800
_ROUNDS = 3


def screened(
    points: Points, fit: Callable[[Points], tuple[StructuredGP, Range]]
) -> tuple[StructuredGP, Range, Indices]:
    """The fit without the wild values, and their rows.

    A wild value inflates the fitted noise and hides. So suspects are left out first, and are then
    judged by a fit that never saw them.
    """
    everything, out = np.arange(len(points.y)), np.empty(0, np.intp)
    gp, extent = whole = fit(points)
    for _ in range(_ROUNDS if len(points.y) >= _LEAST_POINTS else 0):
        kept = np.delete(everything, out)
        suspects = kept[spikes(gp.points, _suspects(gp), gp.points)]
        if len(suspects) == 0 or len(out) + len(suspects) > _MOST_SHARE * len(everything) + 1:
            break
        out = np.union1d(out, suspects)
        gp, extent = fit(points.take(np.delete(everything, out)))
    errors, variances = _errors(gp, points.take(out).within(extent))
    wild = out[is_wild(errors, variances, gp.scale.spread)]
    if len(wild) < len(out):
        gp, extent = fit(points.take(np.delete(everything, wild))) if len(wild) else whole
    return gp, extent, wild


def is_wild(errors: Array, variances: Array, spread: float) -> Mask:
    """`spread` turns the errors into shares of the output's range."""
    return (errors**2 > _WILD**2 * variances) & (np.abs(errors) * spread > _LEAST_GAP)


def spikes(points: Points, rows: Indices, family: Points) -> Indices:
    """Those of the `rows` that stand out from their neighbours, as no step of a curve does.

    The end of a curve has one neighbour, so the family's values at that input count too.
    """
    others, found = points.take(np.delete(np.arange(len(points.y)), rows)), []
    for row in rows.tolist():
        x, own = points.x[row], others.take(others.tasks == points.tasks[row])
        task = np.flatnonzero(points.tasks == points.tasks[row])
        if (points.x[task] == x).all(axis=1).sum() > 1:
            # Repeated runs may drift apart, so there suspects vouch for each other.
            own = points.take(task[task != row])
        distances = np.abs(own.x - x).sum(axis=1)
        sides = [
            np.flatnonzero(side & (distances <= distances.min(where=side, initial=np.inf)))
            for offsets in (own.x - x).T
            for side in (offsets < 0, offsets > 0)
        ]
        near = own.y[np.concatenate([*sides, np.flatnonzero(distances == 0)])]
        if not all(map(len, sides)) and distances.all():
            rest = others if family is points else family
            gaps = np.abs(rest.x - x).sum(axis=1)
            near = np.append(near, rest.y[gaps <= np.quantile(gaps, 0.03, method="higher")])
        low, high = np.quantile(family.y, [0.05, 0.95])
        # After a steep jump, a curve may well overshoot.
        least = max(_LEAST_GAP * (high - low), np.ptp(near)) / 2
        if max(near.min() - points.y[row], points.y[row] - near.max()) > least:
            found.append(row)
    return np.array(found, dtype=np.intp)


def left_out(weights: Array, precision: Array, is_bad: Callable[[Array, Array], Mask]) -> Indices:
    """Leaves out the point that its neighbours predict worst, for as long as `is_bad` accepts any.

    `weights` is the `precision` times the targets. Both are changed.
    """
    found: list[int] = []
    while len(found) < _MOST_SHARE * len(weights):
        variances = 1 / np.maximum(precision.diagonal(), 1e-300)
        errors = weights * variances
        badness = np.where(is_bad(errors, variances), errors**2 / variances, 0)
        badness[found] = 0
        if badness[worst := int(badness.argmax())] == 0:
            break
        found.append(worst)
        column = precision[worst] * variances[worst]
        weights -= column * weights[worst]
        precision -= np.outer(column, precision[worst])
        weights[found] = 0
    return np.array(found, dtype=np.intp)


def _suspects(gp: StructuredGP) -> Indices:
    rows = thinned_rows(gp.points, _SCREENING_POINTS, 12)
    others = np.delete(np.arange(len(gp.points.y)), rows)
    small = replace(gp, points=gp.points.take(rows)) if len(others) else gp
    low, high = np.quantile(gp.points.y, [0.05, 0.95])
    bulk = max(high - low, 1e-9) / small.scale.spread  # the range, less any wild values

    def is_suspect(errors: Array, variances: Array) -> Mask:
        scores = np.abs(errors) / np.sqrt(variances)
        usual = min(1.48 * np.median(scores), 1.0)
        is_odd = (scores > max(_SUSPECT * usual, 2.5)) | (np.abs(errors) > 1.5 * bulk)
        return is_odd & (np.abs(errors) > _LEAST_GAP * bulk)

    precision = small.posterior.precision_block(0, len(rows))
    found = rows[left_out(small.posterior.weights()[0], precision, is_suspect)]
    if len(others) == 0:
        return found
    return np.append(found, others[is_suspect(*_errors(small, gp.points.take(others)))])


def _errors(gp: StructuredGP, points: Points) -> tuple[Array, Array]:
    """Of further points of the fitted tasks, in the GP's units."""
    if len(points.y) == 0:
        return points.y, points.y
    if len(gp.points.y) > 4 * _SCREENING_POINTS:
        gp = replace(gp, points=gp.points.take(thinned_rows(gp.points, 4 * _SCREENING_POINTS, 12)))
    columns = gp.measured_columns(points)
    mean, variance = gp.posterior.predict(columns)
    return gp.scale.targets(points.y) - mean[:, 0], variance[:, 0] + columns[:, -1]
