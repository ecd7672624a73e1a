"""The exact best of very many candidates, most of which are never scored.

The variance given some of the training points is at least that given all. So a utility that rises
with the variance is bounded by ever larger subsets, and a candidate is dropped as soon as its bound
falls below the k-th best score so far.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pata.gp._grid import Grid
from pata.support import Array, Indices, NumericalError, one_blas_thread, progress, spread_rows

_CHUNK = 2**15
_WORTHWHILE = 3e9  # flops of scoring all
_SAMPLE, _CHOICES = 192, 640  # candidates that steer the subsets, and training points to take
_SUBSETS = (12, 24, 48, 96, 240)  # multiples of the core's panels
_SLACK = 1e-7  # of the prior variance, and of a score: far more than rounding moves either


class Best(NamedTuple):
    """The best candidates, best first.

    rows: their places among the candidates, (k,).
    scores: their utilities, (k,).
    """

    rows: Indices
    scores: Array


@dataclass(frozen=True)
class Utility:
    exact: Callable[[Array], Array]  # from (n, D) points to (n,)
    # From bounds on the variances, and on the signed means if `sign` is not zero, to one on it.
    bound: Callable[[Array, Array], Array] | None = None
    sign: int = 0


def find_best(core: Any, candidates: Array | Grid, utility: Utility, k: int) -> Best:
    count, best = len(candidates), Best(np.empty(0, np.intp), np.empty(0))
    is_large = count * core.outputs * (core.size + 50) ** 2 > _WORTHWHILE and count > 16 * k
    sieve, floor = None, -np.inf
    if utility.bound is not None and is_large:
        sample = candidates[np.unique(spread_rows(count, max(2048, 2 * k)))]
        scores = _scores(utility, sample)
        # The candidates that are hardest to drop are the good ones.
        hard = sample[np.argsort(-scores, kind="stable")[: len(sample) // 2]]
        sieve = _Sieve(core, utility, hard[spread_rows(len(hard), _SAMPLE)])
        floor = np.sort(scores)[-k] if len(scores) >= k else floor
    with progress("scoring", count) as advance:
        for first in range(0, count, _CHUNK):
            points = candidates[first : first + _CHUNK]
            rows = np.arange(len(points)) if sieve is None else sieve.survivors(points, floor)
            scores = np.append(best.scores, _scores(utility, points[rows]))
            rows, kept = np.append(best.rows, first + rows), np.flatnonzero(scores >= floor)
            order = kept[np.argsort(-scores[kept], kind="stable")[:k]]
            best = Best(rows[order], scores[order])
            floor = max(floor, best.scores[-1]) if len(order) == k else floor
            advance(done=first + len(points))
    return best


def _scores(utility: Utility, points: Array) -> Array:
    if not np.isfinite(scores := utility.exact(points)).all():
        raise NumericalError("a score overflows; rescale the data or the variances")
    return scores


class _Sieve:
    def __init__(self, core: Any, utility: Utility, sample: Array) -> None:
        sizes = [size for size in _SUBSETS if size <= core.size / 2.5]
        prior = core.subset([])
        order = _informative_rows(core, prior, sample, max(sizes, default=0))
        self._core, self._utility = core, utility
        self._subsets = [core.subset(order[:size]) for size in sizes] or [prior]
        self._slack = _SLACK * prior.predict(sample)[1].max(axis=0)
        self._first = 0  # Subsets that drop too few to pay are passed over.

    def survivors(self, points: Array, floor: float) -> Indices:
        bound, sign, rows = self._utility.bound, self._utility.sign, np.arange(len(points))
        assert bound is not None
        floor, means = floor - _SLACK * abs(floor), np.empty((len(points), 0))
        if sign:
            middles, errors = self._core.enclose_mean(points)
            means = sign * middles + errors
        for level, subset in enumerate(self._subsets[self._first :], start=self._first):
            variances = subset.predict(points)[1] + self._slack
            kept = np.flatnonzero(~(bound(means, variances) < floor))
            if level == self._first < len(self._subsets) - 2 and len(kept) > 0.7 * len(rows):
                self._first += 1
            elif level == self._first > 0 and len(kept) < 0.02 * len(rows):
                self._first -= 1
            rows, points, means = rows[kept], points[kept], means[kept]
        if sign and errors.any():  # Large weights make the rough means loose.
            rows = rows[~(bound(sign * self._core.mean(points), variances[kept]) < floor)]
        return rows


def _informative_rows(core: Any, prior: Any, sample: Array, count: int) -> list[int]:
    """Training points, each the one that lowers the sample's variance most given those before."""
    rows = np.unique(spread_rows(core.size, _CHOICES))
    if count == 0:
        return []
    basis, noises = core.basis[rows], core.noises[rows].T
    chosen: list[int] = []
    among = prior.covariance(basis).reshape(core.outputs, len(rows), -1)
    cross = prior.cross_covariance(sample, basis).reshape(core.outputs, len(rows), -1)
    variances = among.diagonal(axis1=1, axis2=2) * (1 + 1e-6) + noises
    squares, (features, effects) = (
        (cross**2).sum(axis=2),
        (np.zeros((core.outputs, count, n)) for n in (len(rows), len(sample))),
    )
    with one_blas_thread():
        for step in range(count):
            worth = (squares / variances).sum(axis=0)
            worth[chosen] = -np.inf
            chosen.append(row := int(worth.argmax()))
            own, size = features[:, None, :step, row], np.sqrt(variances[:, row, None])
            feature = (among[:, row] - (own @ features[:, :step])[:, 0]) / size
            effect = (cross[:, row] - (own @ effects[:, :step])[:, 0]) / size
            earlier = (effects[:, :step] @ effect[:, :, None]).transpose(0, 2, 1) @ features[
                :, :step
            ]
            overlaps = (cross @ effect[:, :, None])[:, :, 0] - earlier[:, 0]
            squares += feature * (feature * (effect**2).sum(axis=1, keepdims=True) - 2 * overlaps)
            variances = np.maximum(variances - feature**2, 1e-7 * variances)
            features[:, step], effects[:, step] = feature, effect
    return rows[chosen].tolist()
