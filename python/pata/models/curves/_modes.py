"""Predicts a curve as a blend of the measured ones, through their principal components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.models.core._configuration_gp import ConfigurationGP, Rows
from pata.models.core._configuration_kernel import MEASURED_NOISE, SIMULATED_NOISE, Hyperprior
from pata.models.curves._interpolation import BetweenPoints
from pata.models.curves._structured_gp import OutputScale, StructuredGP
from pata.support import Array, Indices, spread_rows

_REFERENCE_INPUTS = 48
_MOST_TASKS = 1000
_MOST_MODES = 5
_REST_SHARE = 0.4  # of the GP's variance, which a few modes usually leave out
_NEGLIGIBLE = 0.02  # of the largest mode
_CHUNK = 2**16


@dataclass(frozen=True)
class Modes:
    """A curve is the mean one plus a few modes, whose scores are regressed on the configuration.

    `gp` smooths and completes the measured curves, and supplies what the modes leave out.
    """

    gp: StructuredGP
    tasks: Indices  # those that are blended
    regression: ConfigurationGP
    rest_share: float  # the share of the GP's variance that is added
    knows_configuration: bool = True  # If not, the scores are only known to be like the others.

    @classmethod
    def fit(cls, gp: StructuredGP) -> "Modes":
        tasks = gp.points.tasks[np.diff(gp.points.tasks, prepend=-1) != 0]
        tasks = tasks[np.unique(spread_rows(len(tasks), _MOST_TASKS))]
        x = gp.points.x[np.lexsort(gp.points.x.T)]
        x = x[np.unique(np.linspace(0, len(x) - 1, _REFERENCE_INPUTS).astype(int))]
        found = gp.posterior.predict(gp.columns(gp.features[tasks], x, tasks))
        curves, variances = (part.reshape(len(tasks), len(x)) for part in found)
        scores, sizes, _ = np.linalg.svd(curves - curves.mean(axis=0), full_matrices=False)
        count = int(np.clip((sizes > _NEGLIGIBLE * sizes[0] + 1e-9).sum(), 1, _MOST_MODES))
        scores = (scores - scores.mean(axis=0))[:, :count] * len(tasks) ** 0.5
        scores *= np.where(scores[np.abs(scores).argmax(axis=0), range(count)] < 0, -1, 1)
        # A curve that was measured in part says less about its configuration.
        unsure = variances.mean(axis=1)
        factors = np.maximum(
            unsure / (np.median(unsure) + _NEGLIGIBLE * curves.var(axis=0).mean() + 1e-12), 1
        )
        shares = sizes[:count] ** 2 + 1e-30
        # Exact data, as a simulator gives, makes it likelier that the configuration tells all.
        noise = SIMULATED_NOISE if gp.is_exact else MEASURED_NOISE
        prior = Hyperprior(len(gp.encoding.parameters), noise)
        rows = Rows(gp.features[tasks], scores, factors, 0 * factors)
        regression = ConfigurationGP.fit(gp.encoding, rows, prior, shares)
        # Exact curves show how little a few modes leave out. Smoothed ones would understate it.
        missed = np.linalg.norm(sizes[min(count, (len(tasks) - 1) // 2) :]) / (sizes[0] + 1e-300)
        rest_share = _REST_SHARE * (
            min(missed / _NEGLIGIBLE, 1) ** 2 if gp.is_exact and len(tasks) > 2 else 1
        )
        return cls(gp, tasks, regression, float(rest_share))

    @property
    def scale(self) -> OutputScale:
        return self.gp.scale

    def basis(self, x: Array) -> tuple[Array, Array]:
        """The mean curve (m,), and the modes (M, m)."""
        loadings = np.vstack([np.ones(len(self.tasks)), self.regression.scores.T]) / len(self.tasks)
        parts = np.array_split(x, len(x) * len(self.tasks) // _CHUNK + 1)
        basis = np.hstack([loadings @ self._curves(part) for part in parts])
        return basis[0], basis[1:]

    def _curves(self, x: Array) -> Array:
        """The blended tasks, smoothed: (n, m)."""
        columns = self.gp.columns(self.gp.features[self.tasks], x, self.tasks)
        return self.gp.posterior.mean(columns).reshape(len(self.tasks), len(x))

    def sizes(self, x: Array) -> Array:
        """Each mode's mean square over x, in units of the output's variance."""
        mean, modes = self.basis(x)
        slopes = self.scale.outputs(mean + 0.5) - self.scale.outputs(mean - 0.5)
        return ((slopes * modes) ** 2).mean(axis=1) / (self.gp.points.y.var() or 1.0) + 1e-12

    def held_out(self, task: int, group: Indices, x: Array, rest: Array) -> tuple[Array, Array]:
        """A fitted task's mean and covariance at x, from the curves outside its `group`.

        rest: what the GP gives for that covariance, without the noise.
        """
        found, is_kept = self.regression.held_out, ~np.isin(self.tasks, group)
        place = np.flatnonzero(self.tasks[found.rows] == task)[0]
        own = self.regression.scores[found.rows[place]] - found.errors[:, place]
        scores, curves = self.regression.scores[is_kept], self._curves(x)[is_kept]
        gaps, own = scores - scores.mean(axis=0), own - scores.mean(axis=0)
        # A mode that only the group has is all but flat in the others, and drops out.
        slopes = np.linalg.lstsq(gaps, curves - curves.mean(axis=0), rcond=_NEGLIGIBLE)[0]
        spreads = np.sqrt(found.variances[:, [place]]) * (gaps.T @ curves) / len(curves)
        covariance = spreads.T @ self._correlations @ spreads + self.rest_share * rest
        return curves.mean(axis=0) + own @ slopes, covariance

    def moments(self, features: Array, x: Array) -> tuple[Array, Array]:
        (mean, modes), (scores, variances) = self.basis(x), self.scores(features)
        noise = self.noise(x)
        rest = self.gp.moments(features, x)[1] - noise
        spreads = np.sqrt(variances)[:, :, None] * modes
        own = (spreads * (self._correlations @ spreads)).sum(axis=1)
        own += self._between.variance(x)
        return mean + scores @ modes, own + self.rest_share * rest + noise

    def covariance(self, features: Array, x: Array, other: Array) -> Array:
        own = self.basis(x)[1].T @ self.score_covariance(features) @ self.basis(other)[1]
        own += self._between.covariance(x, other)
        return own + self.rest_share * self.gp.covariance(features, x, other)

    def joints(self, features: Array, x: Array, *, is_rough: bool = False) -> tuple[Array, Array]:
        (mean, modes), (scores, variances) = self.basis(x), self.scores(features)
        spreads = np.sqrt(variances)[:, :, None] * modes
        own = spreads.transpose(0, 2, 1) @ self._correlations @ spreads
        own += self._between.covariance(x, x)
        return mean + scores @ modes, own + self.rest_share * self.gp.joints(
            features, x, is_rough=is_rough
        )[1]

    @cached_property
    def _between(self) -> BetweenPoints:
        return BetweenPoints(self.gp)

    def score_covariance(self, features: Array) -> Array:
        """Of one new task, (M, M)."""
        spreads = np.sqrt(self.scores(features[None])[1])
        return spreads.T * self._correlations * spreads

    def noise(self, x: Array) -> Array:
        return self.gp.noise(x)

    @property
    def _correlations(self) -> Array:
        columns = self.regression.scores.shape[1]
        return self.regression.correlations if self.knows_configuration else np.eye(columns)

    def scores(self, features: Array) -> tuple[Array, Array]:
        """Their means and variances, (n, M) each."""
        if self.knows_configuration:
            return self.regression.predict(features)
        zeros = np.zeros((len(features), self.regression.scores.shape[1]))
        return zeros, zeros + 1 + 2 / len(self.tasks)
