"""One candidate's view of a new task, given that task's own points."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_factor, solve_triangular

from pata.models.core._measurements import Points
from pata.models.curves._structured_gp import OutputScale
from pata.support import Array

_JITTER = 1e-9


class Predictor(Protocol):
    """A Gaussian process over one new task's targets, which its `scale` turns into outputs."""

    @property
    def scale(self) -> OutputScale: ...

    def moments(self, features: Array, x: Array) -> tuple[Array, Array]: ...

    def covariance(self, features: Array, x: Array, other: Array) -> Array: ...

    def joints(
        self, features: Array, x: Array, *, is_rough: bool = False
    ) -> tuple[Array, Array]: ...

    def noise(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Conditional:
    predictor: Predictor
    features: Array
    x: Array
    chol: Array
    whitened: Array  # the points' surprises
    log_likelihood: float

    @classmethod
    def of(cls, predictor: Predictor, features: Array, own: Points) -> "Conditional":
        if len(own.y) == 0:
            return cls(predictor, features, own.x, np.empty((0, 0)), own.y, 0.0)
        (mean,), (joint,) = predictor.joints(features[None], own.x)
        chol = np.tril(cho_factor(_with_noise(predictor, joint, own), lower=True)[0])
        whitened = solve_triangular(chol, predictor.scale.targets(own.y) - mean, lower=True)
        volume = np.log(predictor.scale.slopes(own.y) / chol.diagonal()).sum()
        return cls(predictor, features, own.x, chol, whitened, volume - whitened @ whitened / 2)

    def moments(self, x: Array, trust: float = 1) -> tuple[Array, Array, Array]:
        """Of the outputs; and the share of the variance, less the noise, that the points explain.

        They lower the variance by `trust` times what the GP says.
        """
        (mean,), (prior,) = self.predictor.moments(self.features[None], x)
        if len(self.x) == 0:
            return *self.predictor.scale.moments(mean, prior), 0 * mean
        gains = self.gains(self.predictor.covariance(self.features, x, self.x))
        lowered, noise = (gains**2).sum(axis=0), self.predictor.noise(x)
        variance = np.maximum(prior - trust * lowered, noise)
        explained = lowered / (np.maximum(prior - noise, lowered) + 1e-300)
        return *self.predictor.scale.moments(mean + self.whitened @ gains, variance), explained

    def gains(self, cross: Array) -> Array:
        """From the covariance of some quantities with the points, (k, points)."""
        return solve_triangular(self.chol, cross.T, lower=True) if len(self.x) else cross.T


def log_likelihoods(predictor: Predictor, features: Array, own: Points) -> Array:
    """As `Conditional.log_likelihood`, for each row of `features`."""
    means, joints = predictor.joints(features, own.x)
    chols = np.linalg.cholesky(_with_noise(predictor, joints, own))
    gaps = np.linalg.solve(chols, (predictor.scale.targets(own.y) - means)[:, :, None])
    volumes = np.log(predictor.scale.slopes(own.y) / chols.diagonal(axis1=1, axis2=2))
    return volumes.sum(axis=1) - (gaps**2).sum(axis=(1, 2)) / 2


def _with_noise(predictor: Predictor, joints: Array, own: Points) -> Array:
    noise = predictor.noise(own.x) / own.counts + own.known * predictor.scale.slopes(own.y) ** 2
    return joints * (1 + _JITTER * np.eye(len(noise))) + np.diag(noise)
