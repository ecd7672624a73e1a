"""Finds points of curves that their neighbours, their replicates and the other tasks contradict."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from pata.models.core._encoding import Encoding
from pata.models.core._measurements import Measurements, Points
from pata.models.core._warps import Range
from pata.models.core._wild_values import (
    LEAST_GAP,
    WeighedDown,
    Wild,
    is_confirmed,
    is_replicated,
    is_slip,
    is_wild,
    listed,
    warn_of_wild,
)
from pata.models.curves._conditional import Conditional, Predictor
from pata.models.curves._structured_gp import EVALUATIONS, StructuredGP
from pata.models.curves._thinning import thinned_rows
from pata.support import Array, Indices, Mask, spread_rows
from pata.tasks import Data

_SUSPECT = 6.0  # robust standard deviations, in a fit that includes the value
_MOST_SHARE = 0.1  # More than this are no slips, but what the data is like.
_LEAST_POINTS, _LEAST_OF_A_TASK = 12, 5  # With fewer, only a slipped digit or sign is wild.
_SCREENING_POINTS = 800
_LEAST_SUSPECT = 2.5  # predicted standard deviations, however small the others' errors are
_MEDIAN_TO_SD = 1.48  # of the size of a normal error
_BULK = (0.05, 0.95)  # quantiles, between which no wild value is likely to lie
_NEAREST_SHARE = 0.03  # of a family's points, which stand for one input
_LEAST_PRECISION = 1e-30  # what rounding leaves of a point that is left out
_ROUNDS = 3
_LIKE_OTHER_PEAKS = 10  # times the usual task's sharpest peak
# Times the step before it, on a peak and at the end of a curve. A slipped decimal point is more.
_LIKE_ITS_FLANKS, _LIKE_ITS_RUN_UP = 5, 9
_COMPARED_TASKS = 32


def screened(
    encoding: Encoding, features: Array, points: Points, evaluations: int
) -> tuple[StructuredGP, Range, Wild]:
    """A fit in which wild values are weighed down.

    A wild value inflates the fitted noise and hides. So suspects are judged by a fit without them.
    """

    def fit(kept: Points) -> tuple[StructuredGP, Range]:
        extent = Range.of(kept.y[:, None])
        prior = StructuredGP.prior(encoding, features, kept.within(extent))
        return prior.fitted(evaluations, moves_inputs=True), extent

    everything, out = np.arange(len(points.y)), np.empty(0, np.intp)
    gp, extent = whole = fit(points)
    for _ in range(_ROUNDS if len(points.y) >= _LEAST_POINTS else 0):
        kept = np.delete(everything, out)
        odd = _suspects(gp)
        odd = odd[~_is_real_peak(points, kept[odd], points)]
        suspects = kept[_spikes(gp.points, odd, gp.points)]
        if len(suspects) == 0 or len(out) + len(suspects) > _MOST_SHARE * len(everything) + 1:
            break
        out = np.union1d(out, suspects)
        gp, extent = fit(points.take(np.delete(everything, out)))
    mean, variance = gp.scale.moments(*_predicted(gp, points.take(out).within(extent)))
    expected, variances = extent.low + extent.span * mean, extent.span**2 * variance
    is_bad = is_wild(points.y[out] - expected, variances, extent.span.item())
    is_bad &= ~is_replicated(points, gp.features, out, expected)
    wild = Wild(out, expected, variances).take(is_bad)
    wild = wild.take(~_recurs(points, wild))
    return *(fit(wild.weighed(points)) if len(wild.rows) else whole), wild


def wild_among(
    gp: Predictor, family: Points, extent: Range, features: Array, measured: Points
) -> Wild:
    """The points of a new task that its others contradict, in the units that they came in."""
    if not 0 < len(measured.y) <= _SCREENING_POINTS * 2:
        return Wild()
    conditional = Conditional.of(gp, features, own := measured.within(extent))
    precision = cho_solve((conditional.chol, True), np.eye(len(own.y)))
    weights = solve_triangular(conditional.chol.T, conditional.whitened)
    usual = max(2 * float(np.quantile(weights**2 / precision.diagonal(), 1 / 4)), 1)
    rows = _worst_in_turn(weights, precision, partial(is_wild, span=1 / gp.scale.spread))
    if len(rows := _spikes(own, rows[~_is_real_peak(own, rows, family)], family)) == 0:
        return Wild()
    rest = Conditional.of(gp, features, own.take(np.delete(np.arange(len(own.y)), rows)))
    expected, variances, _ = rest.moments(own.x[rows])
    # The task as a whole may be unlike the others.
    variances *= (rest.whitened @ rest.whitened / max(len(rest.x), 1)).clip(1)
    is_bad = is_wild(own.y[rows] - expected, variances)
    is_bad &= ~is_replicated(own, features[None], rows, expected)
    found = Wild(rows, extent.low + extent.span * expected, extent.span**2 * variances)
    # What no slipped digit explains must also stand out from the errors that it causes elsewhere.
    is_lone = is_wild(own.y[rows] - expected, usual * variances) & (len(own.y) >= _LEAST_OF_A_TASK)
    # Where about zero is expected, a slipped decimal point would explain any value.
    is_typed = is_slip(measured, found) & (found.expected**2 > 9 * found.variances)
    return found.take(is_bad & (is_typed | is_lone))


def _recurs(points: Points, wild: Wild) -> Mask:
    """Whether the next point is off the same way; or another task is, at the same input or end."""
    rows, x, tasks = wild.rows, points.x[wild.rows], points.tasks[wild.rows]
    is_end = [(np.diff(points.tasks, prepend=-1, append=-1) != 0)[rows + side] for side in (0, 1)]
    are_alike = (x[:, None] == x).all(axis=2) | (np.transpose(is_end) @ is_end) & (x.shape[1] == 1)
    are_near = np.where(tasks[:, None] == tasks, np.abs(rows[:, None] - rows) == 1, are_alike)
    return is_confirmed(points, wild, are_near) & ~is_slip(points, wild)


def _is_real_peak(points: Points, rows: Indices, family: Points) -> Mask:
    if len(rows) == 0 or points.x.shape[1] > 1:
        return np.zeros(len(rows), bool)
    has_flanks = [_has_flanks(points, row) for row in rows.tolist()]
    return has_flanks | _is_like_other_peaks(points, rows, family)


def _has_flanks(points: Points, row: int) -> bool:
    """Whether the curve climbs towards it nearly as steeply, from both sides or up to its end."""
    own = np.flatnonzero(points.tasks == points.tasks[row])  # in the order of their inputs
    sides = [side for side in (-1, 1) if own[0] <= row + side <= own[-1]]
    if not sides or not all(own[0] <= row + 2 * side <= own[-1] for side in sides):
        return False
    near, far = (points.y[row + reach * np.array(sides)] for reach in (1, 2))
    steps, rises = np.sign(points.y[row] - near[0]) * np.array([points.y[row] - near, near - far])
    most = _LIKE_ITS_FLANKS if len(sides) == 2 else _LIKE_ITS_RUN_UP
    return min(*steps, *rises) > 0 and steps.min() < most * np.exp(np.log(rises).mean())


def _is_like_other_peaks(points: Points, rows: Indices, family: Points) -> Mask:
    """Whether the usual task has a peak or a dip about as sharp, as where all have a resonance."""
    tasks = np.unique(family.tasks)
    if len(tasks) < 3:
        return np.zeros(len(rows), bool)
    sample = (
        family.take(family.tasks == t) for t in tasks[spread_rows(len(tasks), _COMPARED_TASKS)]
    )
    dip, peak = np.median([(-h.min(), h.max()) for h in map(_heights, sample)], axis=0)
    # Noise has peaks too, but they are small beside the family's range, and go both ways.
    least = max(LEAST_GAP * np.ptp(np.quantile(family.y, _BULK)), 2 * min(dip, peak))
    found = []
    for row in rows.tolist():
        own = np.flatnonzero(points.tasks == points.tasks[row])
        height = _heights(points.take(own))[own == row].item()
        usual = peak if height > 0 else dip
        found.append(least < usual and 0 < abs(height) < _LIKE_OTHER_PEAKS * usual)
    return np.array(found)


def _heights(task: Points) -> Array:
    """How far each point lies above both its neighbours along the curve, or below both."""
    order, heights = np.argsort(task.x[:, 0], kind="stable"), np.zeros(len(task.y))
    steps = np.diff(task.y[order])
    up, down = steps[:-1], -steps[1:]
    heights[order[1:-1]] = np.minimum(up, down).clip(min=0) + np.maximum(up, down).clip(max=0)
    return heights


def _spikes(points: Points, rows: Indices, family: Points) -> Indices:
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
            near = np.append(
                near, rest.y[gaps <= np.quantile(gaps, _NEAREST_SHARE, method="higher")]
            )
        low, high = np.quantile(family.y, _BULK)
        # After a steep jump, a curve may well overshoot.
        least = max(LEAST_GAP * (high - low), np.ptp(near)) / 2
        if max(near.min() - points.y[row], points.y[row] - near.max()) > least:
            found.append(row)
    return np.array(found, dtype=np.intp)


def _worst_in_turn(
    weights: Array, precision: Array, is_bad: Callable[[Array, Array], Mask]
) -> Indices:
    """Leaves out the point that its neighbours predict worst, for as long as `is_bad` accepts any.

    `weights` is the `precision` times the targets. Both are changed.
    """
    found: list[int] = []
    while len(found) < _MOST_SHARE * len(weights):
        variances = 1 / np.maximum(precision.diagonal(), _LEAST_PRECISION)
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
    rows = thinned_rows(gp.points, _SCREENING_POINTS, _LEAST_POINTS)
    others = np.delete(np.arange(len(gp.points.y)), rows)
    small = replace(gp, points=gp.points.take(rows)) if len(others) else gp
    low, high = np.quantile(gp.points.y, _BULK)
    bulk = max(high - low, 1e-9) / small.scale.spread  # the range, less any wild values

    def is_suspect(errors: Array, variances: Array) -> Mask:
        scores = np.abs(errors) / np.sqrt(variances)
        usual = min(_MEDIAN_TO_SD * np.median(scores), 1.0)
        is_odd = (scores > max(_SUSPECT * usual, _LEAST_SUSPECT)) | (np.abs(errors) > 1.5 * bulk)
        return is_odd & (np.abs(errors) > LEAST_GAP * bulk)

    precision = small.posterior.precision_block(0, len(rows))
    found = rows[_worst_in_turn(small.posterior.weights()[0], precision, is_suspect)]
    if len(others) == 0:
        return found
    return np.append(found, others[is_suspect(*_errors(small, gp.points.take(others)))])


def _errors(gp: StructuredGP, points: Points) -> tuple[Array, Array]:
    mean, variance = _predicted(gp, points)
    return gp.scale.targets(points.y) - mean, variance


def _predicted(gp: StructuredGP, points: Points) -> tuple[Array, Array]:
    """The mean and variance of further targets of the fitted tasks."""
    if len(points.y) == 0:
        return points.y, points.y
    if len(gp.points.y) > 4 * _SCREENING_POINTS:
        gp = replace(
            gp, points=gp.points.take(thinned_rows(gp.points, 4 * _SCREENING_POINTS, _LEAST_POINTS))
        )
    columns = gp.measured_columns(points)
    mean, variance = gp.posterior.predict(columns)
    return mean[:, 0], variance[:, 0] + columns[:, -1]


def wild_values_of(tasks: Sequence[Data], measured: Measurements) -> list[WeighedDown]:
    """For a model that has no such test of its own."""
    cells = []
    for column in range(measured.layout.outputs):
        points, rows = measured.points(column)
        wild = screened(measured.encoding, measured.features, points, EVALUATIONS)[2]
        cells += listed(tasks, measured, column, rows, wild)
    warn_of_wild([cell.where for cell in sorted(cells)])
    return sorted(cells)
