"""Splits a family's tasks into the groups that a validation leaves out in turn."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import scipy

from pata.support import Array, Indices, InputError, as_count, spread_rows
from pata.tasks import Choice, Data, Schema

_ONE_AT_A_TIME = 7, 800  # tasks and points
_FOLDS = 5
_LEAST = 3
_MINOR = 1 / 4  # of the importance. Tasks that differ in more are twins only if slightly.
_IDLE = 0.01  # of the importance, below which a parameter does not set tasks apart
_SLIGHT = 0.07  # of a value
_NEIGHBOURS = 10  # They link a cluster of any size, in linear memory.
_NEAR = 0.05, 0.1, 0.15, 0.2  # shares of the ranges, within which points are linked
_CLEAR = 0.75  # a mean silhouette, which points that are scattered over a plane seldom reach


def group_labels(table: Array, features: Array, order: Indices) -> Indices:
    """Tasks of one configuration have one label. Without configurations, each has its own.

    The labels count up along the `order`.
    """
    keys: list[object] = [tuple(own) or row for row, own in enumerate(table)]
    clusters = _near_copies(features) if table.size else None
    # On a log scale, chosen values such as 3.3, 3.9 and 4.7 may lie as close.
    if clusters is not None and _is_slight(table[:, (table > 0).all(axis=0)], clusters):
        keys = clusters.tolist()
    known: dict[object, int] = {}
    labels = [known.setdefault(keys[row], len(known)) for row in order.tolist()]
    return np.array(labels, np.intp)[order.argsort()]


def _near_copies(features: Array) -> Indices | None:
    """A cluster for each task, if most lie in tight ones, as a machine's actual settings do."""
    points, places = np.unique(features, axis=0, return_inverse=True)
    if len(points) < 2 * _LEAST:
        return None
    points = points / np.where((spans := np.ptp(points, axis=0)) > 0, spans, 1)
    gaps, others = scipy.spatial.KDTree(points).query(points, min(_NEIGHBOURS, len(points)))
    found = []
    for near in _NEAR if np.count_nonzero(spans) > 1 else _NEAR[:1]:  # On a line, all points clump.
        rows, columns = np.nonzero(gaps <= near)
        links = scipy.sparse.coo_array(
            (np.ones(len(rows)), (rows, others[rows, columns])), (len(points),) * 2
        )
        clusters = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
        found += [clusters[places.ravel()]] * _are_clear(points, clusters)
    return found[-1] if found else None


def _are_clear(points: Array, clusters: Indices) -> bool:
    """By Rousseeuw's silhouette, with distances to the centres. Most points must have company."""
    sizes, centres = np.bincount(clusters), np.zeros((clusters.max() + 1, points.shape[1]))
    is_shared = sizes[clusters] > 1
    if np.count_nonzero(sizes > 1) < _LEAST or is_shared.mean() <= 1 / 2:
        return False
    np.add.at(centres, clusters, points / sizes[clusters, None])
    points, clusters = points[is_shared], clusters[is_shared]
    own = np.linalg.norm(points - centres[clusters], axis=1) / np.sqrt(1 - 1 / sizes[clusters])
    gaps, nearest = scipy.spatial.KDTree(centres).query(points, 2)
    other = np.where(nearest[:, 0] == clusters, gaps[:, 1], gaps[:, 0])
    return bool(np.mean(1 - own / np.maximum(own, other)) > _CLEAR)


def with_twins_joined(
    schema: Schema, table: Array, labels: Indices, order: Indices, importance: Mapping[str, float]
) -> tuple[Indices, list[str]]:
    """Labels that overlook any parameters that only scatter, as a logged room temperature does.

    They come with the names of those.
    """
    levels = np.array([len(np.unique(column)) for column in table.T])
    is_number = np.array([not isinstance(own, Choice) for own in schema.parameters.values()])
    shares = np.array([importance.get(name, 1) for name in schema.parameters])
    may_scatter = is_number & (levels > _LEAST)
    is_weighed = may_scatter & (table.std(axis=0) < _SLIGHT * np.abs(table.mean(axis=0)))
    many = sorted({*levels[4 * levels > len(table)].tolist()}, reverse=True)
    is_idle = may_scatter & (shares < _IDLE)
    tried = [is_idle, *np.diag(is_weighed)[is_weighed], *(levels >= least for least in many)]
    for is_scattered in (own | is_idle for own in tried if own.any()):
        least = levels[is_scattered & ~is_idle].min(initial=len(table))
        # With only options for the rest, or few settings, the others are what the study varies.
        are_set = np.count_nonzero(is_scattered & ~is_idle) > 1 and 2 * least <= len(table)
        if are_set or not (is_number & ~is_scattered).any():
            continue
        rest = np.where(is_scattered, table[0], table)
        groups = group_labels(rest, schema.features(rest), order)
        if not 2 * _LEAST <= (count := groups.max() + 1) <= (labels.max() + 1) / 2:
            continue
        # Chosen levels recur from one group to the next.
        is_slight = least > 2 * len(table) / count and _is_slight(table[:, is_scattered], groups)
        is_minor = count <= least and shares[is_scattered].sum() < _MINOR
        if is_slight or is_minor:
            return groups, [*compress(schema.parameters, is_scattered)]
    return labels, []


def _is_slight(values: Array, groups: Indices) -> bool:
    """Whether they scatter within the groups as weighed masses do, and not as chosen levels."""
    parts = [own for group in np.unique(groups) if len(own := values[groups == group]) > 1]
    shares = [own.std(axis=0, ddof=1) / (np.abs(own).mean(axis=0) + 1e-300) for own in parts]
    return bool((np.median(shares, axis=0) < _SLIGHT).all())


def has_enough_groups(labels: Indices) -> bool:
    return bool(labels.max(initial=0) + 1 >= _LEAST)


def group_folds(tasks: Sequence[Data], labels: Indices, folds: int | None) -> list[Indices]:
    """Replicates leave together, or the one that stayed would give the other away."""
    distinct = int(labels.max()) + 1
    if folds is None:
        small = distinct <= _ONE_AT_A_TIME[0] and sum(map(len, tasks)) <= _ONE_AT_A_TIME[1]
        folds = distinct if small else min(_FOLDS, distinct)
    folds = as_count("folds", folds, least=2, most=distinct)
    fold_of = np.random.default_rng(0).permutation(distinct) % folds
    return [np.flatnonzero(fold_of[labels] == fold) for fold in range(folds)]


def subject_folds(labels: Indices, folds: int | None = None) -> list[Indices]:
    """Of the tasks that have a replicate, so that another of each one's group always stays."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    shared = shuffled[np.bincount(labels)[labels[shuffled]] > 1]
    shared = shared[np.argsort(labels[shared], kind="stable")]
    if len(shared) <= _LEAST:
        return []
    count = min(_FOLDS, len(shared)) if folds is None else folds
    count = as_count("folds", count, least=2, most=len(shared))
    return [np.sort(shared[fold::count]) for fold in range(count)]


def spare_subjects(labels: Indices, held_out: Indices, turn: int) -> Indices:
    """A few more tasks to leave out of that fold's fit, each of a group that stays in it."""
    kept = np.setdiff1d(np.arange(len(labels)), held_out)
    folds = subject_folds(labels[kept])
    own = kept[folds[turn % len(folds)]] if folds else kept[:0]
    return own[np.unique(spread_rows(len(own), max(len(kept) // 8, 1)))]


def too_few(labels: Indices, *, has_configs: bool) -> InputError:
    which = "tasks of different configurations, or 4 replicates" if has_configs else "tasks"
    distinct = len(set(labels.tolist()))
    return InputError(f"validation needs at least {_LEAST} {which}, and there are {distinct}")
