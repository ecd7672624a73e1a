"""Scores only part of many candidates: a spread of them, and then the neighbours of the best."""

from collections.abc import Callable

import numpy as np

from pata.support import Array, Indices, spread_rows

_PEAKS, _ROUNDS = 3, 8
_MOST_SPREAD = 8192  # candidates among which the first ones are spread


def climb(features: Array, starts: int, score: Callable[[Indices], Array]) -> tuple[Indices, Array]:
    """The rows that were scored, in order, and their scores."""
    scores, left = np.full(len(features), np.nan), np.ones(len(features), dtype=bool)
    rows, neighbours = (
        _far_apart(features, starts),
        max(starts // 6, 2 * min(features.shape[1], 8)) + 1,
    )
    around: dict[int, Indices] = {}
    for _ in range(_ROUNDS):
        scores[rows], left[rows] = score(rows), False
        known = np.flatnonzero(~left)
        peaks = known[np.argsort(-scores[known], kind="stable")[: 1 if around else _PEAKS]].tolist()
        for peak in set(peaks) - set(around):
            around[peak] = _nearest(features, peak, neighbours)
        rows = np.unique([around[peak] for peak in peaks])
        if len(rows := rows[left[rows]]) == 0:
            break
    return np.flatnonzero(~left), scores[~left]


def _nearest(features: Array, row: int, count: int) -> Indices:
    gaps = ((features - features[row]) ** 2).sum(axis=1).round(12)
    near = np.flatnonzero(gaps <= np.partition(gaps, count)[count])
    return near[np.argsort(gaps[near], kind="stable")[:count]]


def _far_apart(features: Array, count: int) -> Indices:
    """Each is the farthest from those before it, so the extremes come first."""
    outwards = np.argsort(
        -((features - features.mean(axis=0)) ** 2).sum(axis=1).round(12), kind="stable"
    )
    pool = np.unique(np.append(outwards[:count], spread_rows(len(features), _MOST_SPREAD)))
    chosen, gaps, points = [outwards[0]], np.full(len(pool), np.inf), features[pool]
    for _ in range(count - 1):
        gaps = np.minimum(gaps, ((points - features[chosen[-1]]) ** 2).sum(axis=1).round(12))
        chosen.append(pool[gaps.argmax()])
    return np.unique(chosen)
