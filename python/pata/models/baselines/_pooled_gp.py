"""A baseline on standardised (x, y) and configuration features."""

from collections.abc import Sequence

import numpy as np

from pata.gp import native
from pata.models.core._blocks import ParameterBlock
from pata.models.core._plain_fit import fit_squared_exponential
from pata.support import Array, spread_rows

Pair = tuple[Array, Array]
_FIT_POINTS = 500
_POSTERIOR_POINTS = 3000


class PooledGP:
    """One squared-exponential GP on input and configuration together, which knows of no tasks."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        x, y = pooled(pairs, features)
        inputs, outputs = x.shape[1], y.shape[1]
        length = np.log(1.5 * inputs**0.5)
        blocks = {
            "lengthscales": ParameterBlock(
                np.full((outputs, 1, inputs), length), 1.5, -4.0, np.inf
            ),
            "variances": ParameterBlock(np.zeros((outputs, 1)), 2.0, -16.0, 7.0),
            "noises": ParameterBlock(np.full(outputs, np.log(0.01)), 3.0, -13.0, 1.5),
        }
        sample, rows = (np.unique(spread_rows(len(x), n)) for n in (_FIT_POINTS, _POSTERIOR_POINTS))
        self._kernels = fit_squared_exponential(x[sample], y[sample], blocks, evaluations=100)
        self._posterior = native.core.Posterior.exact(self._kernels.native(), x[rows], y[rows])

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        posterior = self._posterior
        if given is not None:
            posterior = posterior.condition(*pooled([given], features[None]))
        mean, variance = posterior.predict(pooled([(x, x)], features[None])[0])
        return mean, variance + self._kernels.noise_variances


def pooled(pairs: Sequence[Pair], features: Array) -> Pair:
    """All tasks' rows, each with its configuration. A range is about three standard deviations."""
    x, y = map(np.concatenate, zip(*pairs, strict=True))
    return np.hstack([x, 3 * features.repeat([len(own) for own, _ in pairs], axis=0)]), y
