"""Uncertain numbers as mixtures of Gaussians."""

from typing import NamedTuple

import numpy as np
import scipy

from pata.support import Array

_BANDWIDTH = 0.4  # of the spread of some draws; about Silverman's rule for 32 of them
_FARTHEST = 37  # standard deviations, beyond which a tail underflows


class Mixture(NamedTuple):
    """One number for each of n configurations, with S components, and cut off at any bounds."""

    means: Array  # (n, S)
    sds: Array  # (n, S)
    weights: Array  # (S,)
    low: float = -np.inf
    high: float = np.inf
    log_sign: int = 0  # If not zero, the number is this times the exponential of the components.

    @classmethod
    def of_draws(cls, draws: Array) -> "Mixture":
        """Smoothed, with the mean and the variance kept, so that no outcome is ruled out."""
        mean, sd = draws.mean(axis=1, keepdims=True), draws.std(axis=1, keepdims=True)
        means, count = mean + np.sqrt(1 - _BANDWIDTH**2) * (draws - mean), draws.shape[1]
        return cls(means, np.broadcast_to(_BANDWIDTH * sd, draws.shape), np.full(count, 1 / count))

    @property
    def mean(self) -> Array:
        return self._moments()[0] @ self.weights

    @property
    def sd(self) -> Array:
        means, variances = self._moments()
        return np.sqrt((variances + (means - self.mean[:, None]) ** 2) @ self.weights)

    def negated(self) -> "Mixture":
        means = self.means if self.log_sign else -self.means
        return Mixture(means, self.sds, self.weights, -self.high, -self.low, -self.log_sign)

    def widened(self, factor: float) -> "Mixture":
        """Each component keeps its mean, and has so many times its standard deviation."""
        if not self.log_sign:
            return self._replace(sds=factor * self.sds)
        variances = np.log1p(factor**2 * np.expm1(self.sds**2))
        return self._replace(means=self.means + (self.sds**2 - variances) / 2, sds=variances**0.5)

    def excess(self, level: float) -> Array:
        """The mean of max(number - level, 0)."""
        inside = min(max(level, self.low), self.high)
        cut_off = self._unbounded_excess(self.high) if self.high < np.inf else 0
        return np.maximum(self._unbounded_excess(inside) - cut_off, 0) + max(self.low - level, 0)

    def chance_above(self, level: float) -> Array:
        """That the number is at least so large."""
        if not self.low < level <= self.high:
            return np.full(len(self.means), float(level <= self.low))
        return scipy.special.ndtr(self._margins(level)) @ self.weights

    def _margins(self, level: float) -> Array:
        if not (sign := self.log_sign):
            return _margins(self.means, self.sds, level)
        return sign * _margins(self.means, self.sds, _logarithm(sign * level))

    def _unbounded_excess(self, level: float) -> Array:
        z, sign, ndtr = self._margins(level), self.log_sign, scipy.special.ndtr
        if not sign:
            return ((self.means - level) * ndtr(z) + self.sds * _density(z)) @ self.weights
        means = sign * np.exp(self.means + self.sds**2 / 2)
        return (means * ndtr(z + sign * self.sds) - level * ndtr(z)) @ self.weights

    def _moments(self) -> tuple[Array, Array]:
        if not (sign := self.log_sign):
            return censored(self.means, self.sds**2, self.low, self.high)
        ends = sorted(_logarithm(sign * end) for end in (self.low, self.high))
        means, variances = censored(self.means, self.sds**2, *ends)
        means = (sign * np.exp(means + variances / 2)).clip(self.low, self.high)
        return means, means**2 * np.expm1(variances)


def censored(
    mean: Array, variance: Array, low: Array | float, high: Array | float
) -> tuple[Array, Array]:
    """The mean and variance of a Gaussian whose values beyond a bound are set to it."""
    if np.all(np.isinf(low) & np.isinf(high)):
        return mean, variance
    sd = np.sqrt(variance)
    a, b = -_margins(mean, sd, low), -_margins(mean, sd, high)
    below, above = scipy.special.ndtr(a), scipy.special.ndtr(-b)
    first = a * below + b * above + _density(a) - _density(b)
    second = (
        1 + (a**2 - 1) * below + (b**2 - 1) * above + a * _density(a) - b * _density(b) - first**2
    )
    centre = np.where(a < _FARTHEST, np.where(b > -_FARTHEST, mean + sd * first, high), low)
    return centre.clip(low, high), variance * second.clip(0, 1)


def _margins(means: Array, sds: Array, level: Array | float) -> Array:
    with np.errstate(over="ignore"):
        return ((means - level) / np.maximum(sds, 1e-300)).clip(-_FARTHEST, _FARTHEST)


def _density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def _logarithm(value: float) -> float:
    return float(np.log(value)) if value > 0 else -np.inf
