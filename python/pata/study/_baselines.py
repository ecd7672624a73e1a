"""What anyone would try first. Both work on standardised (x, y) and configuration features."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial import KDTree

from pata._checks import Array
from pata._sampling import spread_rows
from pata.models._covariance import SINGLE, Covariance, join
from pata.models._embedding import Embedding
from pata.models._parameters import maximise
from pata.models._problem import Problem
from pata.models._training import numerics

Pair = tuple[Array, Array]
_FIT_POINTS = 800
_POSTERIOR_POINTS = 3000


class AverageCurve:
    """The mean of the tasks' curves, with their spread. A few points shift it up or down."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        self._curves = []
        for x, y in pairs:
            distinct, rows = np.unique(x, axis=0, return_inverse=True)
            totals = np.zeros((len(distinct), y.shape[1]))
            np.add.at(totals, rows.ravel(), y)
            self._curves.append((distinct, totals / np.bincount(rows.ravel())[:, None]))

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        values, offset = self._at(x), 0.0
        if given is not None:
            values, offset = (
                values - self._at(given[0]).mean(axis=1, keepdims=True),
                given[1].mean(axis=0),
            )
        count = len(values)
        return offset + values.mean(axis=0), values.var(axis=0) * (count + 1) / max(
            count - 1, 1
        ) + 1e-12

    def _at(self, x: Array) -> Array:
        """Each curve at x: interpolated along one input, or its nearest point among several."""
        if x.shape[1] > 1:
            return np.array([y[KDTree(own).query(x)[1]] for own, y in self._curves])
        return np.array(
            [[np.interp(x[:, 0], own[:, 0], c) for c in y.T] for own, y in self._curves]
        ).transpose(0, 2, 1)


class PooledGP:
    """One squared-exponential GP on input and configuration together, which knows of no tasks."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        x = np.concatenate(
            [self._points(own, row) for (own, _), row in zip(pairs, features, strict=True)]
        )
        y = np.concatenate([targets for _, targets in pairs])
        covariance = Covariance(
            SINGLE, x.shape[1], y.shape[1], Embedding(np.empty(0), 1), uses_free=False
        )

        def problem(limit: int) -> Problem:
            rows = np.unique(spread_rows(len(x), limit))
            parts = (x[rows], y[rows], np.zeros(len(rows), dtype=np.intp), np.empty((1, 0)))
            return Problem(covariance, *map(torch.from_numpy, parts))

        with numerics():
            sample = problem(_FIT_POINTS)
            start: dict[str, Array] = {"residuals": np.zeros((1, 1))}
            values, _ = maximise(
                sample.log_likelihood, sample.blocks(), start, evaluations=100, tolerance=0.3
            )
            self._surface = problem(_POSTERIOR_POINTS).surface(values)

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        posterior, unused = self._surface.posterior, np.zeros((1, 1))
        if given is not None:
            posterior = posterior.condition(
                join(self._points(given[0], features), unused), given[1]
            )
        mean, variance = posterior.predict(join(self._points(x, features), unused))
        return mean, variance + self._surface.kernels.noise_variances

    @staticmethod
    def _points(x: Array, features: Array) -> Array:
        return join(x, 3 * features[None])  # A range is about three standard deviations.
