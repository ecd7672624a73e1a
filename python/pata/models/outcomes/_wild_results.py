"""Finds plain results that the others contradict: a slip, or the penalty of a crashed run.

A lone result beyond a cliff, or on a narrow peak, is contradicted just as well. So a result is wild
only if a slipped decimal point or sign explains it, or if it lies far outside all the others.
"""

from collections.abc import Callable

import numpy as np

from pata.models.core._measurements import Points
from pata.models.core._wild_values import Wild, is_confirmed, is_replicated, is_slip, is_wild
from pata.models.outcomes._output import ResultOutput
from pata.support import Array, Indices, Mask

Refit = Callable[[Points], ResultOutput]
_LEAST_RESULTS = 8  # Fewer are no evidence against one more.
_FEW_RESULTS = 12  # Fewer may look smooth by chance, so only a gross slip counts.
_MOST_SHARE = 1 / 4  # More than this are no slips, but what the data is like.
_SUSPECT, _CONFIRMED = 2, 3  # times the largest error of the rest: with the value, and without
_GROSS, _ABSURD = 3, 1000  # times the range of the rest
_ROUNDS = _NEIGHBOURS = 3
_STEADY = 20  # standard deviations from zero
_SKILL = 1 / 2  # of the spread: a model that errs more cannot tell a slip from a rare hit


def screened(points: Points, features: Array, fit: Refit) -> tuple[ResultOutput, Wild]:
    """A fit in which wild results are weighed down. `features` has a row for each task.

    A wild value inflates the fitted noise and hides. So suspects are judged by a fit without them.
    """
    # Among results that are mostly equal, as where nothing reacts, any other is a hit.
    if len(points.y) < _LEAST_RESULTS or np.mean(points.y == np.median(points.y)) > 1 / 2:
        return fit(points), Wild()
    wild = _absurd(points, features, fit)
    whole = fit(points := wild.weighed(points))
    suspects = _suspects(points, features, whole, fit)
    while len(suspects):  # Those that are cleared return, and may clear the others.
        found, is_bad = _judged(points, features, suspects, fit)
        is_bad &= ~is_replicated(points, features, suspects, found.expected)
        is_bad &= _is_no_result(points, found) & ~_has_like_neighbour(points, features, found)
        if is_bad.any() and points.y.min() > 0:  # What only grows fast is tame on a log scale.
            is_bad &= _judged(_logged(points), features, suspects, fit, needs_skill=False)[1]
        if is_bad.all():
            return fit(found.weighed(points)), wild.joined(found)
        suspects = suspects[is_bad]
    return whole, wild


def _suspects(points: Points, features: Array, output: ResultOutput, fit: Refit) -> Indices:
    """A large slip hides a smaller one, so the rest is searched again without it."""
    everything = np.arange(len(points.y))
    kept = np.delete(everything, _far_ahead(np.abs(points.y - np.median(points.y)), _GROSS))
    output = output if len(kept) == len(everything) else fit(points.take(kept))
    for _ in range(_ROUNDS):
        errors = _residuals(output, rest := points.take(kept), features)
        if not len(found := _far_ahead(np.abs(errors), _SUSPECT)):
            found = _worst_if_slipped(rest, output.scale * errors)
        if not len(found) or len(kept) - len(found) < (1 - _MOST_SHARE) * len(everything):
            break
        output = fit(points.take(kept := np.delete(kept, found)))
    return np.delete(everything, kept)


def _worst_if_slipped(points: Points, errors: Array) -> Indices:
    """A slip spoils its neighbours' errors too, and so need not be far ahead of them."""
    rows, usual = np.abs(errors).argmax(axis=0, keepdims=True), np.median(errors**2, keepdims=True)
    worst = Wild(rows, (points.y - errors)[rows], usual)
    return rows[is_wild(errors[rows], usual, float(np.ptp(points.y))) & is_slip(points, worst)]


def _has_like_neighbour(points: Points, features: Array, found: Wild) -> Mask:
    """Whether the configuration next to each gave much the same, as beyond a cliff."""
    known, y = features[points.tasks], points.y[found.rows]
    distances = ((known[found.rows, None] - known) ** 2).sum(axis=2)
    are_near = distances[:, found.rows] <= np.sort(distances)[:, [_NEIGHBOURS]]
    are_alike = np.abs(y[:, None] - y) < np.abs(y - found.expected)[:, None] / _CONFIRMED
    # Neighbours that both gained a digit are two slips. Those that both fell are a collapse.
    is_gain = is_slip(points, found) & (np.abs(y) > np.abs(found.expected))
    # Where about zero is expected, any value would pass for a slip.
    is_gain &= found.expected**2 > _CONFIRMED**2 * found.variances
    return is_confirmed(points, found, are_near & are_alike) & ~is_gain


def _absurd(points: Points, features: Array, fit: Refit) -> Wild:
    """Beside such values, no other would show at all. Replicates excuse them, unless they are
    equal to the last digit, as penalties are.
    """
    gaps = np.abs(points.y - np.median(points.y))
    rows = _far_ahead(gaps, _ABSURD)
    if len(rows) == 0:
        return Wild()
    found, is_bad = _judged(points, features, rows, fit, needs_skill=False)
    is_bad &= _is_no_result(points, found)
    is_unique = (points.y[rows, None] == points.y[rows]).sum(axis=1) == 1
    is_bad &= ~(is_unique & is_replicated(points, features, rows, found.expected))
    if points.y.min() > 0:
        is_bad &= _judged(_logged(points), features, rows, fit, needs_skill=False)[1]
    return found.take(is_bad)


def _is_no_result(points: Points, found: Wild) -> Mask:
    values, rest = points.y[found.rows], np.delete(points.y, found.rows)
    is_typed = is_slip(points, found)
    if len(rest) < _FEW_RESULTS:
        is_typed &= np.abs(values - found.expected) > _GROSS * np.ptp(rest)
    is_far = np.abs(values - values.clip(rest.min(), rest.max())) > _GROSS * np.ptp(rest)
    return is_typed | (is_far & (np.abs(values) > np.abs(rest).max()))  # Real ones do fall to zero.


def _far_ahead(sizes: Array, factor: float) -> Indices:
    """The most rows, of the share that may be wild, that all exceed the rest by this factor."""
    order = np.argsort(-sizes, kind="stable")
    top = sizes[order[: int(_MOST_SHARE * len(sizes)) + 1]]
    return order[: np.flatnonzero(top[:-1] > factor * top[1:]).max(initial=-1) + 1]


def _residuals(output: ResultOutput, points: Points, features: Array) -> Array:
    """Standardised: of the fit, or where a task was held out, of that prediction."""
    gp, known = output.gp, features[points.tasks]
    expected = gp.mean(known)[:, 0]
    for row, error in zip(gp.held_out.rows, gp.held_out.errors[0], strict=True):
        is_own = (known == gp.features[row]).all(axis=1)
        expected[is_own] = gp.scores[row, 0] - error
    return (points.y - output.offset) / output.scale - expected


def _judged(
    points: Points, features: Array, rows: Indices, fit: Refit, *, needs_skill: bool = True
) -> tuple[Wild, Mask]:
    rest = points.take(np.delete(np.arange(len(points.y)), rows))
    output = fit(rest)
    mean, variance = output.moments(features[points.tasks[rows]])
    expected = output.offset + output.scale * mean
    variances = output.scale**2 * variance + points.known[rows]
    errors, usual = points.y[rows] - expected, np.abs(output.gp.held_out.errors[0])
    is_bad = is_wild(errors, variances, float(np.ptp(rest.y))) & (np.ptp(rest.y) > 0)
    is_bad &= np.abs(errors) > _CONFIRMED * output.scale * usual.max()
    has_skill = not needs_skill or np.sqrt(np.mean(usual**2)) < _SKILL
    found = Wild(rows, expected, variances)
    # Where results vary little beside their size, a hit of just ten times that is no coincidence.
    is_typed = is_slip(points, found) & (expected**2 > _STEADY**2 * variances)
    return found, is_bad & (has_skill | is_typed)


def _logged(points: Points) -> Points:
    return points._replace(y=np.log(points.y), known=points.known / points.y**2)
