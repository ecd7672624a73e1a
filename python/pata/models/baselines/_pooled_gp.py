"""A baseline on standardised (x, y) and configuration features."""

from collections.abc import Sequence

import numpy as np

from pata.gp import native
from pata.models.core._plain_fit import SPREADS_IN_RANGE, fit_standardised
from pata.support import Array, spread_rows

Pair = tuple[Array, Array]
_POSTERIOR_POINTS = 3000


class PooledGP:
    """One squared-exponential GP on input and configuration together, which knows of no tasks."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        x, y = pooled(pairs, features)
        self._kernels = fit_standardised(x, y)
        rows = np.unique(spread_rows(len(x), _POSTERIOR_POINTS))
        self._posterior = native.core.Posterior.exact(self._kernels.native(), x[rows], y[rows])

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        posterior = self._posterior
        if given is not None:
            posterior = posterior.condition(*pooled([given], features[None]))
        mean, variance = posterior.predict(pooled([(x, x)], features[None])[0])
        return mean, variance + self._kernels.noise_variances


def pooled(pairs: Sequence[Pair], features: Array) -> Pair:
    """All tasks' rows, each with its configuration."""
    x, y = map(np.concatenate, zip(*pairs, strict=True))
    configs = features.repeat([len(own) for own, _ in pairs], axis=0)
    return np.hstack([x, SPREADS_IN_RANGE * configs]), y
