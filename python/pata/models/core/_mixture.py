"""Uncertain numbers as mixtures of Gaussians."""

from typing import NamedTuple

import numpy as np
import scipy

from pata.support import Array

_SMOOTHING = 0.4  # of the spread of some draws


class Mixture(NamedTuple):
    """One number for each of n configurations, with S components."""

    means: Array  # (n, S)
    sds: Array  # (n, S)
    weights: Array  # (S,)

    @classmethod
    def of_draws(cls, draws: Array) -> "Mixture":
        """Smoothed, with the mean and the variance kept, so that no outcome is ruled out."""
        mean, sd = draws.mean(axis=1, keepdims=True), draws.std(axis=1, keepdims=True)
        means, count = mean + (1 - _SMOOTHING**2) ** 0.5 * (draws - mean), draws.shape[1]
        return cls(means, np.broadcast_to(_SMOOTHING * sd, draws.shape), np.full(count, 1 / count))

    @property
    def mean(self) -> Array:
        return self.means @ self.weights

    @property
    def sd(self) -> Array:
        return np.sqrt((self.sds**2 + (self.means - self.mean[:, None]) ** 2) @ self.weights)

    def negated(self) -> "Mixture":
        return self._replace(means=-self.means)

    def excess(self, level: float) -> Array:
        """The mean of max(number - level, 0)."""
        z = self._margins(level)
        return (self.means - level) * scipy.special.ndtr(z) @ self.weights + (
            self.sds * np.exp(-(z**2) / 2) @ self.weights / np.sqrt(2 * np.pi)
        )

    def chance_above(self, level: float) -> Array:
        return scipy.special.ndtr(self._margins(level)) @ self.weights

    def _margins(self, level: float) -> Array:
        with np.errstate(over="ignore"):
            return ((self.means - level) / np.maximum(self.sds, 1e-300)).clip(-37, 37)
