"""How a new curve departs from a candidate's prediction f, beyond what that candidate expects.

    covariance = v₀ candidate's + v₁ walk + v₂ + v₃ f fᵀ + v₄ f' f'ᵀ + v₅ (x f') (x f')ᵀ

To first order, the curve is raised, scaled, shifted and stretched, as in Cole, Donaldson and
Ben-Shlomo's *SITAR*. The walk is Ornstein and Uhlenbeck's, under which a few points correct the
prediction as straight lines between them would. The v are fitted to the errors on held-out tasks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pata.models.core._blocks import ParameterBlock, Values, find_mode
from pata.models.curves._conditional import Predictor
from pata.models.curves._structured_gp import OutputScale, StructuredGP
from pata.support import Array, spread_rows

# Of the logs of the v. The candidate's own covariance is about right; each effect may explain a
# twentieth of its errors, or twenty times as much or as little.
_OWN_SPREAD, _LOG_SHARE, _SPREAD = 0.3, -3, 1.5
_FITTED_POINTS = 24  # of each task
_STEPS = 100  # across an input's range, of the differences that give f'


def loadings_of(gp: StructuredGP, features: Array, x: Array) -> list[Array]:
    """1, f, f' and x f' for a new task, on the GP's scale: (1, m) or (d, m) each."""
    steps = np.eye(x.shape[1])[:, None] / _STEPS
    around = np.concatenate([x[None], x + steps, x - steps]).reshape(-1, x.shape[1])
    found = gp.posterior.mean(gp.columns(features[None], around))
    curve, ahead, behind = np.split(found.reshape(-1, len(x)), [1, 1 + x.shape[1]])
    slopes = (ahead - behind) * _STEPS / 2
    return [np.ones(curve.shape), curve - gp.scale.targets(np.zeros(1)), slopes, x.T * slopes]


def effects_between(gp: StructuredGP, features: Array, x: Array, other: Array) -> Array:
    """The factors of v₁ to v₅, (5, len(x), len(other))."""
    left = loadings_of(gp, features, x)
    right = left if other is x else loadings_of(gp, features, other)
    walk = np.exp(-np.abs(x[:, None] - other).sum(axis=2))
    return np.array([walk, *(a.T @ b for a, b in zip(left, right, strict=True))])


def fitted_variances(errors: Sequence[Array], components: Sequence[Array]) -> list[float]:
    """The v, from each task's errors (m,) and the factors of the v there (6, m, m)."""
    size = min(max(map(len, errors)), _FITTED_POINTS)
    y, factors = np.zeros((len(errors), size, 1)), np.zeros((len(errors), 6, size, size))
    for task, (own, parts) in enumerate(zip(errors, components, strict=True)):
        rows = np.unique(spread_rows(len(own), size))
        y[task, : len(rows), 0] = own[rows]
        factors[task, :, : len(rows), : len(rows)] = parts[:, rows][:, :, rows]
    sizes = np.einsum("tkii->k", factors) + 1e-300
    factors *= (units := sizes[0] / sizes)[:, None, None]
    padding = np.eye(size) * (factors[:, 0] == 0)

    def log_likelihood(values: Values) -> tuple[float, Values]:
        covariances = np.tensordot(variances := np.exp(values["v"]), factors, (0, 1)) + padding
        weights = (precisions := np.linalg.inv(covariances)) @ y
        slopes = np.einsum("tkij,tij->k", factors, weights * weights.swapaxes(1, 2) - precisions)
        cost = (y * weights).sum() + np.linalg.slogdet(covariances)[1].sum()
        return -cost / 2, {"v": variances * slopes / 2}

    is_own = np.arange(6) == 0
    mean, spread = np.where(is_own, 0.0, _LOG_SHARE), np.where(is_own, _OWN_SPREAD, _SPREAD)
    prior = {"v": ParameterBlock(mean, spread, mean - 4 * spread, mean + 4 * spread, spread)}
    best, _ = find_mode(log_likelihood, prior, {}, evaluations=15, tolerance=1, patience=2)
    return (np.exp(best["v"]) * units).tolist()


@dataclass(frozen=True)
class WithRandomEffects:
    """A candidate's view of one new task. The `guide` has its scale, and gives f."""

    predictor: Predictor
    guide: StructuredGP
    variances: Sequence[float]

    @property
    def scale(self) -> OutputScale:
        return self.predictor.scale

    def moments(self, features: Array, x: Array) -> tuple[Array, Array]:
        mean, variance = self.predictor.moments(features, x)
        loadings = loadings_of(self.guide, features[0], x)
        sizes = np.array([(part**2).sum(axis=0) for part in loadings])
        return mean, self.variances[0] * variance + self.variances[1] + self.variances[2:] @ sizes

    def covariance(self, features: Array, x: Array, other: Array) -> Array:
        return self._added(self.predictor.covariance(features, x, other), features, x, other)

    def joints(self, features: Array, x: Array, *, is_rough: bool = False) -> tuple[Array, Array]:
        mean, (joint,) = self.predictor.joints(features, x, is_rough=is_rough)
        return mean, self._added(joint, features[0], x, x)[None]

    def noise(self, x: Array) -> Array:
        return self.variances[0] * self.predictor.noise(x)

    def _added(self, covariance: Array, features: Array, x: Array, other: Array) -> Array:
        effects = effects_between(self.guide, features, x, other)
        return self.variances[0] * covariance + np.tensordot(self.variances[1:], effects, 1)
