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
_SLIGHT = 0.07  # of a value
_NEIGHBOURS = 10  # They link a cluster of any size, in linear memory.
_NEAR, _APART = 0.05, 5  # a share of the ranges; and radii, to the next cluster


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
    rows, columns = np.nonzero(gaps <= _NEAR)
    links = scipy.sparse.coo_array(
        (np.ones(len(rows)), (rows, others[rows, columns])), (len(points),) * 2
    )
    count, clusters = scipy.sparse.csgraph.connected_components(links, directed=False)
    sizes, centres = np.bincount(clusters), np.zeros((count, points.shape[1]))
    if np.count_nonzero(sizes > 1) < _LEAST:
        return None
    np.add.at(centres, clusters, points / sizes[clusters, None])
    radii = np.zeros(count)
    np.maximum.at(radii, clusters, np.linalg.norm(points - centres[clusters], axis=1))
    is_tight = (sizes > 1) & (
        _APART * radii < scipy.spatial.KDTree(centres).query(centres, 2)[0][:, 1]
    )
    if np.count_nonzero(is_tight) < _LEAST or 2 * sizes[is_tight].sum() <= len(points):
        return None
    return np.where(is_tight[clusters], clusters, count + np.arange(len(points)))[places.ravel()]


def scattered_covariates(
    schema: Schema, table: Array, labels: Indices, importance: Mapping[str, float]
) -> list[str]:
    """Parameters such as a logged room temperature, if only they keep replicates in other folds."""
    levels = np.array([len(np.unique(column)) for column in table.T])
    is_number = np.array([not isinstance(own, Choice) for own in schema.parameters.values()])
    is_weighed = is_number & (table.std(axis=0) < _SLIGHT * np.abs(table.mean(axis=0)))
    many = sorted({*levels[4 * levels > len(table)].tolist()}, reverse=True)
    alone = np.diag(is_weighed & (levels > _LEAST))[is_weighed & (levels > _LEAST)]
    for is_scattered in [*alone, *(levels >= least for least in many)]:
        names, least = [*compress(schema.parameters, is_scattered)], levels[is_scattered].min()
        # With only options for the rest, or few settings, the others are what the study varies.
        if not (is_number & ~is_scattered).any() or (names[1:] and 2 * least <= len(table)):
            continue
        rest = np.where(is_scattered, table[0], table)
        groups = group_labels(rest, schema.features(rest), np.arange(len(rest)))
        if not 2 * _LEAST <= (count := groups.max() + 1) <= (labels.max() + 1) / 2:
            continue
        # Chosen levels recur from one group to the next.
        is_slight = least > 2 * len(table) / count and _is_slight(table[:, is_scattered], groups)
        if is_slight or (count <= least and sum(importance.get(n, 1) for n in names) < _MINOR):
            return names
    return []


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
