"""A small GP between embeddings and configurations, in either direction."""

import itertools

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from pata.gp import correlations
from pata.support import Array

_MOST_POINTS = 256
# Relative to the spread of the targets and of the inputs.
_AMPLITUDES = (0.03, 0.1, 0.3, 1.0)
_LENGTHSCALES = (1.5, 2.5, 4.0)
_NOISES = (0.01, 0.04, 0.15)


class SpanningMap:
    """A GP with a linear and a squared-exponential term, about a mean of full rank.

    With a centred mean, two tasks would map everything on to the line through them, and every
    later task would land there too. The mean here is the scaled rotation that fits best, which
    keeps the directions that the data has not shown yet.
    """

    def __init__(self, inputs: Array, targets: Array) -> None:
        rows = np.unique(np.linspace(0, len(inputs) - 1, _MOST_POINTS).round().astype(int))
        self._input_centre, self._input_scale = _centre_and_scale(inputs)
        self._target_centre, self._target_scale = _centre_and_scale(targets)
        self._inputs = (inputs[rows] - self._input_centre) / self._input_scale
        scaled = (targets[rows] - self._target_centre) / self._target_scale
        left, _, right = np.linalg.svd(self._inputs.T @ scaled, full_matrices=False)
        self._rotation = left @ right
        rest = scaled - self._inputs @ self._rotation

        def fit(setting: tuple[float, ...]) -> tuple[float, tuple[float, ...], Array, Array]:
            gram = _kernel(self._inputs, self._inputs, setting) + setting[2] ** 2 * np.eye(
                len(rest)
            )
            chol = np.linalg.cholesky(gram)
            weights = cho_solve((chol, True), rest)
            cost = 0.5 * (rest * weights).sum() + rest.shape[1] * np.log(chol.diagonal()).sum()
            return cost, setting, chol, weights

        # Too few tasks cannot tell a straight map from a bent one, so the bent one stands.
        telling = len(rest) > inputs.shape[1] + 2
        grid = (
            itertools.product(_AMPLITUDES, _LENGTHSCALES, _NOISES)
            if telling
            else [(0.3, 2.5, 0.04)]
        )
        _, self._setting, self._chol, self._weights = min(map(fit, grid), key=lambda f: f[0])

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and the variance, noise included, (n, targets) each."""
        scaled = (inputs - self._input_centre) / self._input_scale
        cross = _kernel(scaled, self._inputs, self._setting)
        mean = scaled @ self._rotation + cross @ self._weights
        amplitude, _, noise = self._setting
        prior = amplitude**2 + 0.25 * (1 + (scaled**2).sum(axis=1))
        explained = (solve_triangular(self._chol, cross.T, lower=True) ** 2).sum(axis=0)
        variance = (np.maximum(prior - explained, 0) + noise**2) * self._target_scale**2
        return self._target_centre + self._target_scale * mean, np.outer(
            variance, np.ones(mean.shape[1])
        )


def _kernel(left: Array, right: Array, setting: tuple[float, ...]) -> Array:
    amplitude, lengthscale, _ = setting
    return amplitude**2 * correlations(left, right, lengthscale) + 0.25 * (1 + left @ right.T)


def _centre_and_scale(values: Array) -> tuple[Array, float]:
    centre = values.mean(axis=0)
    spread = float(np.sqrt(((values - centre) ** 2).sum(axis=1).mean()))
    return centre, spread if spread > 1e-9 else 1.0
