"""Predicts held-out curves with every candidate: from nothing, and from a few of their points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pata.models.core._competition import LEAST_GROUPS, Entry, Stack, compete, held_out_groups
from pata.models.core._configuration_gp import FITTED_NUMBERS
from pata.models.core._measurements import Points
from pata.models.curves._modes import Modes
from pata.models.curves._peers import PEERS
from pata.models.curves._random_effects import effects_between, fitted_variances
from pata.models.curves._structured_gp import OutputScale, StructuredGP
from pata.models.curves._thinning import averaged
from pata.support import Array, Indices, Mask

MOVED, BENT, MODES = "the GP with moved inputs", "the GP with a bent output", "the modes"
# The modes rest on the bent GP, so those two err alike.
_PRIOR = {MOVED: 2, BENT: 1, MODES: 2} | {name: own.prior for name, own in PEERS.items()}
_FITTED_ALONG_INPUTS = 8  # numbers that the hyper-parameters of shape and noise take from the data
_CONTEST_POINTS = 800
_MOST_BLENDED = 100  # tasks; with more, predicting through the modes is slow, and gains nothing
_LEAST_POINTS = 3  # of the usual task, for it to have a shape
Joint = tuple[OutputScale, Array, Array]  # a scale, and on it a mean and a noisy covariance


class Contest(NamedTuple):
    zero_shot: Stack  # for a new task without points of its own
    few_shot: Stack  # for one with some
    effects: Mapping[str, Sequence[float]]  # each candidate's variances of the random effects


def contest(moved: StructuredGP, bent: StructuredGP, modes: Modes) -> Contest:
    points = averaged(moved.points, _CONTEST_POINTS)
    has_curves = len(moved.points.y) >= _LEAST_POINTS * len(modes.tasks)
    has_modes = has_curves and 2 < len(modes.tasks) <= _MOST_BLENDED
    tasks = np.unique(points.tasks)
    groups = [
        np.flatnonzero(np.isin(points.tasks, tasks[own]))
        for own in held_out_groups(moved.features[tasks])
    ]
    if len(groups) < LEAST_GROUPS or np.ptp(points.y) == 0:
        default = Stack.uncontested([MOVED, MODES if has_modes else BENT])
        return Contest(default, default, {})
    owns, found = zip(
        *_held_out(moved, bent, modes if has_modes else None, points, groups), strict=True
    )
    of_moved, of_bent = (
        [effects_between(gp, gp.features[own.tasks[0]], own.x, own.x) for own in owns]
        for gp in (moved, bent)
    )
    zero_shot, few_shot, effects = {}, {}, {}
    for name in found[0]:
        joints = [own[name] for own in found]
        zero_shot[name] = [*map(_scored, joints, owns)]
        few_shot[name] = _given_some(joints, owns)
        if has_curves:
            factors = of_bent if name in (BENT, MODES) else of_moved
            variances, joints = _with_random_effects(joints, owns, factors)
            # A candidate that is all but exact, as on a simulator's curves, is better without.
            if _squares(scores := _given_some(joints, owns)) < _squares(few_shot[name]):
                effects[name], few_shot[name] = variances, scores
    seen = FITTED_NUMBERS * bool(moved.features.size) / len(tasks)
    seen += _FITTED_ALONG_INPUTS / len(points.y)
    first = _stack(zero_shot, len(groups), seen)
    second = _stack(few_shot, len(groups), seen) if few_shot[MOVED] else first
    return Contest(first, second, effects)


def _with_random_effects(
    joints: Sequence[Joint], owns: Sequence[Points], factors: Sequence[Array]
) -> tuple[list[float], list[Joint]]:
    errors, components = [], []
    for (scale, mean, covariance), own, others in zip(joints, owns, factors, strict=True):
        errors.append(scale.targets(own.y) - mean)
        components.append([covariance, *others])
    variances = fitted_variances(errors, [*map(np.array, components)])
    return variances, [
        (*joint[:2], np.tensordot(variances, own, 1))
        for joint, own in zip(joints, components, strict=True)
    ]


def _held_out(
    moved: StructuredGP,
    bent: StructuredGP,
    modes: Modes | None,
    points: Points,
    groups: list[Indices],
) -> Iterator[tuple[Points, dict[str, Joint]]]:
    """Each task's points, and what the candidates predict of them."""
    gps = {MOVED: moved} | ({} if bent is moved else {BENT: bent})
    if points is not moved.points:
        gps = {name: replace(gp, points=points) for name, gp in gps.items()}
    first, last, peers = gps[MOVED], gps.get(BENT, gps[MOVED]), {}
    for name, peer in PEERS.items():
        if moved.features.shape[1] or not peer.sees_configuration:
            peers[name] = np.zeros(len(points.y))
            peers[name][np.concatenate(groups)] = peer.held_out(*peer.rows(first, points), groups)
    noises = last.measured_columns(points)[:, -1]
    for group in groups:
        found = {name: gp.held_out(group) for name, gp in gps.items()}
        for task in np.unique(points.tasks[group]).tolist():
            is_own = points.tasks[group] == task
            own, square = group[is_own], np.ix_(is_own, is_own)
            joints = {n: (gps[n].scale, m[is_own], c[square]) for n, (m, c) in found.items()}
            if modes is not None:
                noise = np.diag(noises[own])
                rest = joints.get(BENT, joints[MOVED])[2] - noise
                blend = modes.held_out(task, points.tasks[group], points.x[own], rest)
                joints[MODES] = modes.scale, blend[0], blend[1] + noise
            joints |= {n: (first.scale, mean[own], joints[MOVED][2]) for n, mean in peers.items()}
            yield points.take(own), joints


def _given_points(count: int) -> list[Mask]:
    """As labs take them: across the curve, at its start, and at every other input."""
    places = np.arange(count)
    across = np.isin(places, [0, count // 2, count - 1])
    masks = across, places < count / 2, places % 2 == 1
    return [mask for mask in masks if mask.any() and not mask.all()]


def _given_some(joints: Sequence[Joint], owns: Sequence[Points]) -> list[Array]:
    pairs = zip(joints, owns, strict=True)
    return [_scored(*pair, given) for pair in pairs for given in _given_points(len(pair[1].y))]


def _squares(scores: list[Array]) -> float:
    return sum(float(errors @ errors) for errors, *_ in scores)


def _scored(joint: Joint, own: Points, given: Mask | None = None) -> Array:
    """The errors, the variances and the squared error bars of the other points."""
    (scale, mean, covariance), y = joint, own.y
    given = np.zeros(len(y), bool) if given is None else given
    cross = covariance[given][:, ~given]
    gains = np.linalg.solve(covariance[given][:, given], cross)
    mean, variance = scale.moments(
        mean[~given] + (scale.targets(y) - mean)[given] @ gains,
        np.abs(covariance.diagonal()[~given] - (gains * cross).sum(axis=0)),
    )
    return np.array([y[~given] - mean, variance, own.known[~given]])


def _stack(found: Mapping[str, list[Array]], groups: int, seen_share: float) -> Stack:
    entries = {}
    for name, parts in found.items():
        errors, variances, known = np.hstack(parts)
        seen = seen_share if name not in PEERS or PEERS[name].has_seen_all else 0
        entries[name] = Entry(errors, variances, _PRIOR[name], seen)
    return compete(entries, groups, known)
