"""Ways to make the measurements of one output fewer."""

import numpy as np

from pata.models.core._measurements import Points
from pata.support import Indices, spread_rows

_LEAST_BINS = 12  # Averaging into fewer would blur a curve.


def thinned_rows(points: Points, most: int, least: int) -> Indices:
    """At most about `most` rows. Tasks are dropped before the usual one has fewer than `least`."""
    if len(points.y) <= most:
        return np.arange(len(points.y))
    groups, cap = _shares(points, most, least)
    generator = np.random.default_rng(0)
    return np.concatenate([np.sort(generator.permutation(rows)[:cap]) for rows in groups])


def averaged(points: Points, most: int) -> Points:
    """At most about `most` points: the means of neighbours along a curve, or else a sample."""
    if len(points.y) <= most:
        return points
    groups, cap = _shares(points, most, _LEAST_BINS // 2)
    if points.x.shape[1] > 1 or cap < _LEAST_BINS:
        return points.take(thinned_rows(points, most, _LEAST_BINS // 2))
    ordered = [rows[np.argsort(points.x[rows, 0], kind="stable")] for rows in groups]
    bins = [part for rows in ordered for part in np.array_split(rows, min(cap, len(rows)))]
    counts, points = np.array([len(rows) for rows in bins]), points.take(np.concatenate(bins))
    starts = counts.cumsum() - counts
    x, y, known = (
        np.add.reduceat(part, starts) / counts for part in (points.x[:, 0], *points[1:3])
    )
    return Points(x[:, None], y, known / counts, counts * 1.0, points.tasks[starts])


def _shares(points: Points, most: int, least: int) -> tuple[list[Indices], int]:
    """The rows of the tasks that stay, and how many points each of them may keep."""
    groups = np.split(np.arange(len(points.y)), np.flatnonzero(np.diff(points.tasks)) + 1)
    usual = min(len(points.y) / len(groups), least)
    groups = [groups[i] for i in np.unique(spread_rows(len(groups), int(most / usual)))]
    sizes, caps = np.array([len(rows) for rows in groups]), np.arange(1, most + 1)
    return groups, int(caps[np.minimum(sizes, caps[:, None]).sum(axis=1) <= most].max(initial=1))
