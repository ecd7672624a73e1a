"""Splits a family's tasks into the groups that a validation leaves out in turn."""

from collections.abc import Sequence

import numpy as np

from pata.support import Indices, InputError, as_count, spread_rows
from pata.tasks import Data

_ONE_AT_A_TIME = 7, 800  # tasks and points
_FOLDS = 5
_LEAST = 3


def numbered_along(groups: Indices, order: Indices) -> Indices:
    """The same groups, under labels that count up along the `order`."""
    known: dict[int, int] = {}
    labels = [known.setdefault(group, len(known)) for group in groups[order].tolist()]
    return np.array(labels, np.intp)[order.argsort()]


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
