"""Finds the tasks that are replicates in all but scatter, so that none gives another away.

A machine logs its actual settings, a mass is weighed, and a room's temperature is noted.
"""

from collections.abc import Mapping
from itertools import compress

import numpy as np
import scipy

from pata.support import Array, Indices, Mask
from pata.tasks import Choice, Schema

_LEAST, _ENOUGH = 3, 6  # groups: for any, and for those that leave out little of the space
_MINOR = 1 / 4  # of the importance. Tasks that differ in more are twins only if slightly.
_IDLE = 0.01  # of the importance, below which a parameter does not set tasks apart
_SLIGHT = 0.07  # of a value
_NEIGHBOURS = 10  # They link a cluster of any size, in linear memory.
_NEAR = 0.2, 0.15, 0.1, 0.05, 0.025  # shares of the ranges, within which points are linked
_CLEAR, _CLEAR_ON_LINE = 0.75, 0.9  # mean silhouettes that random points seldom reach


def near_copies(
    schema: Schema, table: Array, importance: Mapping[str, float]
) -> tuple[Indices, list[str]]:
    """A group for each row, and the parameters that vary within groups."""
    groups = _with_twins_joined(schema, table, _of_set_points(schema, table), importance)
    firsts = np.unique(groups, return_index=True)[1][groups]
    return groups, [*compress(schema.parameters, (table != table[firsts]).any(axis=0))]


def _with_twins_joined(
    schema: Schema, table: Array, groups: Indices, importance: Mapping[str, float]
) -> Indices:
    """Overlooks any parameters that are nothing but scatter."""
    levels, is_number = np.array([len(np.unique(own)) for own in table.T]), _are_numbers(schema)
    shares = np.array([importance.get(name, 1) for name in schema.parameters])
    is_idle = is_number & (levels > 1) & (shares < _IDLE)
    is_narrow = table.std(axis=0) < _SLIGHT * np.abs(table.mean(axis=0))
    is_weighed = is_number & (levels > _LEAST) & is_narrow
    many = sorted({*levels[4 * levels > len(table)].tolist()}, reverse=True)
    tried = [is_idle, *np.diag(is_weighed)[is_weighed], *(levels >= least for least in many)]
    for is_scattered in (own | is_idle for own in tried if own.any()):
        least = levels[is_scattered & ~is_idle].min(initial=len(table))
        # With only options for the rest, or few settings, the others are what the study varies.
        are_set = np.count_nonzero(is_scattered & ~is_idle) > 1 and 2 * least <= len(table)
        if are_set or not (is_number & ~is_scattered).any():
            continue
        joined = _of_set_points(schema, np.where(is_scattered, table[0], table))
        if not _ENOUGH <= (count := joined.max() + 1) <= (groups.max() + 1) / 2:
            continue
        if _are_crossed(table[:, is_scattered], joined):
            continue
        # Chosen levels recur from one group to the next.
        is_slight = least > 2 * len(table) / count and _is_slight(table[:, is_scattered], joined)
        if is_slight or (count <= least and shares[is_scattered].sum() < _MINOR):
            return joined
    if (is_scattered := is_weighed & is_idle).any():  # Those are so sure that the rest may be few.
        joined = _of_set_points(schema, np.where(is_scattered, table[0], table))
        are_twins = _LEAST <= joined.max() + 1 <= (groups.max() + 1) / 2
        values = table[:, is_scattered]
        if are_twins and not (_are_stepped(values, joined) or _are_crossed(values, joined)):
            return joined
    return groups


def _of_set_points(schema: Schema, table: Array) -> Indices:
    """Equal rows, or those of the same options whose numbers lie in one tight cluster."""
    numbers, options = table[:, _are_numbers(schema)], table[:, ~_are_numbers(schema)]
    clusters = _clusters(schema.features(table)[:, schema.is_ordered > 0]) if numbers.size else None
    # On a log scale, chosen values such as 3.3, 3.9 and 4.7 may lie as close.
    if clusters is None or not _is_slight(numbers[:, (numbers > 0).all(axis=0)], clusters):
        return _codes(table)
    # A column that is constant in most clusters was set, so its near levels stay apart.
    is_set = (
        np.mean([np.ptp(own, axis=0) == 0 for own in _shared(numbers, clusters)], axis=0) > 1 / 2
    )
    groups = _codes(np.column_stack([options, numbers[:, is_set], clusters]))
    # Each option may have a window of its own, and without it nothing is known of that option.
    are_windows = groups.max() + 1 < _ENOUGH and groups.max() == _codes(options).max()
    return _codes(table) if are_windows or _are_stepped(numbers, clusters) else groups


def _clusters(features: Array) -> Indices | None:
    """One for each row, if most lie in clear ones."""
    points, places = np.unique(features, axis=0, return_inverse=True)
    if len(points) < 2 * _LEAST:
        return None
    spans = np.ptp(points, axis=0)
    points = points[:, spans > 0] / spans[spans > 0]
    gaps, others = scipy.spatial.KDTree(points).query(points, min(_NEIGHBOURS, len(points)))
    for near in _NEAR:
        rows, columns = np.nonzero(gaps <= near)
        links = scipy.sparse.coo_array(
            (np.ones(len(rows)), (rows, others[rows, columns])), (len(points),) * 2
        )
        clusters = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
        if _silhouette(points, clusters) > (_CLEAR if points.shape[1] > 1 else _CLEAR_ON_LINE):
            return clusters[places.ravel()]
    return None


def _silhouette(points: Array, clusters: Indices) -> float:
    """Rousseeuw's, with distances to the centres. It is zero unless most points have company."""
    sizes, centres = np.bincount(clusters), np.zeros((clusters.max() + 1, points.shape[1]))
    is_shared = sizes[clusters] > 1
    if np.count_nonzero(sizes > 1) < _LEAST or is_shared.mean() <= 1 / 2:
        return 0
    np.add.at(centres, clusters, points / sizes[clusters, None])
    points, clusters = points[is_shared], clusters[is_shared]
    own = np.linalg.norm(points - centres[clusters], axis=1) / np.sqrt(1 - 1 / sizes[clusters])
    gaps, nearest = scipy.spatial.KDTree(centres).query(points, 2)
    other = np.where(nearest[:, 0] == clusters, gaps[:, 1], gaps[:, 0])
    return float(np.mean(1 - own / np.maximum(own, other)))


def _is_slight(values: Array, groups: Indices) -> bool:
    """Whether they scatter within the groups as weighed masses do, and not as chosen levels."""
    shares = [
        own.std(axis=0, ddof=1) / (np.abs(own).mean(axis=0) + 1e-300)
        for own in _shared(values, groups)
    ]
    return bool((np.median(shares, axis=0) < _SLIGHT).all())


def _are_stepped(values: Array, groups: Indices) -> bool:
    """Whether a column runs through even steps in most groups, as chosen levels do."""

    def is_stepped(column: Array) -> bool:
        levels, counts = np.unique(column, return_counts=True)
        steps = np.diff(levels)
        return (
            len(levels) >= _LEAST and np.ptp(counts) == 0 and np.allclose(steps, steps[0], atol=0)
        )

    found = [[*map(is_stepped, own.T)] for own in _shared(values, groups)]
    return bool((np.mean(found, axis=0) > 3 / 4).any())


def _are_crossed(values: Array, groups: Indices) -> bool:
    """Whether all groups hold the same levels, as in a full factorial."""
    return len({np.unique(own, axis=0).tobytes() for own in _shared(values, groups)}) == 1


def _shared(values: Array, groups: Indices) -> list[Array]:
    return [values[groups == group] for group in np.flatnonzero(np.bincount(groups) > 1)]


def _are_numbers(schema: Schema) -> Mask:
    return np.array([not isinstance(own, Choice) for own in schema.parameters.values()])


def _codes(rows: Array) -> Indices:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()
