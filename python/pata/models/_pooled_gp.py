"""A baseline on standardised (x, y) and configuration features."""

from collections.abc import Sequence

import numpy as np
import torch

from pata.models._covariance import SINGLE, Covariance, join
from pata.models._embedding import Embedding
from pata.models._optimiser import maximise
from pata.models._problem import Problem
from pata.models._training import numerics
from pata.support import Array, spread_rows

Pair = tuple[Array, Array]
_FIT_POINTS = 800
_POSTERIOR_POINTS = 3000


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
            self._gp = problem(_POSTERIOR_POINTS).gp(values)

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        posterior, unused = self._gp.posterior, np.zeros((1, 1))
        if given is not None:
            posterior = posterior.condition(
                join(self._points(given[0], features), unused), given[1]
            )
        mean, variance = posterior.predict(join(self._points(x, features), unused))
        return mean, variance + self._gp.kernels.noise_variances

    @staticmethod
    def _points(x: Array, features: Array) -> Array:
        return join(x, 3 * features[None])  # A range is about three standard deviations.
