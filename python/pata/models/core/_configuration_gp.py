"""The GP from configurations to numbers, averaged over its hyper-parameters.

A dozen tasks cannot settle which parameters matter, or how smoothly. So hyper-parameters are drawn
by adaptive importance sampling, and each draw is one output of a posterior in the core.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.gp import native
from pata.models.core._competition import held_out_groups
from pata.models.core._configuration_kernel import (
    HYPERPARAMETERS,
    Hyperparameters,
    Hyperprior,
    kernel_inputs,
)
from pata.models.core._encoding import Encoding
from pata.models.core._importance import tempered
from pata.support import Array, Fields, Indices, spread_rows

# About how many numbers the hyper-parameters take from the data. So much do refits without a task
# err more than the closed form does, on measured families.
FITTED_NUMBERS = 4
_WEIGHING_TASKS = 96
_DRAWS, _KEPT = 512, 48
_MOST_ROUNDS = 4
_DAMPING = 0.2  # of the last proposal's variance, so that the next cannot collapse
_SCALE_FREEDOM = 2  # of the inverse chi-squared prior of each column's overall variance
_CHUNK = 256


class HeldOut(NamedTuple):
    """Some of the fitted rows, each predicted without its group."""

    rows: Indices
    groups: Indices  # of those rows
    errors: Array  # the scores less their means, (M, rows)
    variances: Array  # with the noise


class Rows(NamedTuple):
    """Rows of equal features follow each other."""

    features: Array  # (n, F)
    scores: Array  # (n, M), of about unit variance
    noise_factors: Array  # (n,)
    bars: Array  # (n,): known standard deviations, beside the noise
    # Where scores are means of replicates: the sum of squares about them, and its freedom.
    scatter: tuple[float, int] = (0.0, 0)


@dataclass(frozen=True)
class ConfigurationGP:
    """For each of M columns of scores, a mixture of S GPs."""

    encoding: Encoding
    features: Array  # These four are the `Rows`.
    scores: Array
    noise_factors: Array
    bars: Array
    hyperparameters: Hyperparameters  # of M S kernels
    weights: Array  # (M, S)
    scales: Array  # (M, S), of the variances
    pending: "tuple[ConfigurationGP, Array] | None" = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        encoding: Encoding,
        data: Rows,
        prior: Hyperprior,
        shares: Array | None = None,
    ) -> "ConfigurationGP":
        """All columns share the draws, which follow their evidence in proportion to `shares`."""
        features, scores, noise_factors, bars, (scatter, repeats) = data
        rows = np.unique(spread_rows(len(features), _WEIGHING_TASKS))
        points = kernel_inputs(encoding, encoding.bends(features), features, noise_factors, bars)[
            rows
        ]
        shares = np.ones(1) if shares is None else shares
        # Equal values have no scale. They would only vote for the kernels that know most already.
        has_spread = np.ptp(scores, axis=0) + scatter > 0
        freedom, generator = (
            (len(rows) + repeats) * has_spread + _SCALE_FREEDOM,
            np.random.default_rng(0),
        )
        centre: Array = np.zeros(prior.size)
        spread: Array = np.ones(prior.size)
        count = _DRAWS if len(rows) <= 40 else _DRAWS // 2
        for turn in range(_MOST_ROUNDS):
            noise = generator.normal(size=(count // 2, prior.size))
            noise = np.concatenate([noise, -noise])
            drawn = prior.at(draws := centre + spread * noise)
            scales: Array = np.ones((count, 1))
            # The overall variance also multiplies the bars, so a first estimate of it is undone.
            for _ in range(1 + bars.any()):
                drawn = drawn._replace(bar_factor=bars.any() / scales[:, 0])
                kernels = drawn.kernels(encoding).native()
                volumes, squares = native.core.evidence_terms(kernels, points, scores[rows])
                scales = (squares + scatter / drawn.noise[:, None] + _SCALE_FREEDOM) / freedom
            volumes = volumes + repeats * np.log(drawn.noise)
            evidences = -(volumes[:, None] + freedom * np.log(scales)) / 2 * has_spread
            corrections = ((noise**2).sum(axis=1) - (draws**2).sum(axis=1)) / 2
            pooled = evidences @ np.sqrt(shares / shares.max())
            chances = tempered(pooled + corrections, count / 8)
            # Smooth data pins the hyper-parameters down, so they take longer to find.
            if turn and chances @ (drawn.smooth_variance > 0) < 1 / 2:
                break
            centre = chances @ draws
            spread = np.sqrt(
                (1 - _DAMPING) * chances @ (draws - centre) ** 2 + _DAMPING * spread**2
            )
        logs = evidences.T + corrections
        weights = np.array([tempered(own, 8) for own in logs])
        kept = int(np.clip(_KEPT * (60 / len(features)) ** 2, 2, _KEPT))
        best = np.argsort(-weights, axis=1, kind="stable")[:, :kept]
        weights, scales = (np.take_along_axis(own, best, 1) for own in (weights, scales.T))
        weights /= weights.sum(axis=1, keepdims=True)
        hyperparameters = drawn.take(best.ravel())
        return cls(
            encoding, features, scores, noise_factors, bars, hyperparameters, weights, scales
        )

    @classmethod
    def read(cls, arrays: dict[str, Any], prefix: str, encoding: Encoding) -> "ConfigurationGP":
        hyperparameters = HYPERPARAMETERS.under(prefix).read(arrays)
        return _FIELDS.under(prefix).read(
            arrays, encoding=encoding, hyperparameters=hyperparameters
        )

    def arrays(self, prefix: str) -> dict[str, Any]:
        own = HYPERPARAMETERS.under(prefix).write(self.hyperparameters)
        return _FIELDS.under(prefix).write(self) | own

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The mean and variance of a new task's scores, (n, M) each."""
        return self.moments_of(*self.components(features))

    def mean(self, features: Array) -> Array:
        """As in `predict`, at a cost that is linear in the fitted rows."""
        means = self._posterior.mean(self._points(features))
        return (self.weights * means.reshape(len(features), *self.weights.shape)).sum(axis=2)

    def components(self, features: Array) -> tuple[Array, Array]:
        """Each GP's mean and variance without the noise, (n, M, S) each."""
        found = self._posterior.predict(self._points(features))
        means, variances = (part.reshape(len(features), *self.weights.shape) for part in found)
        return means, np.maximum(variances, 0) * self.scales

    def moments_of(self, means: Array, variances: Array) -> tuple[Array, Array]:
        """Of the mixture of those components, with the noise."""
        spreads = variances + self.noises + self._gaps(means) ** 2
        return (self.weights * means).sum(axis=2), (self.weights * spreads).sum(axis=2)

    @cached_property
    def noises(self) -> Array:
        """The variance between tasks of one configuration, (M, S)."""
        return self.hyperparameters.noise.reshape(self.weights.shape) * self.scales

    @property
    def noise(self) -> Array:
        """Its mean, (M,)."""
        return (self.weights * self.noises).sum(axis=1)

    @cached_property
    def held_out(self) -> HeldOut:
        """In closed form, from blocks of the precision: Sundararajan and Keerthi."""
        if self.pending is not None:
            return self.pending[0].held_out
        groups, shape = held_out_groups(self.features), (*self.weights.shape, -1)
        weights, errors, variances = self._posterior.weights(), [], []
        for rows in groups:
            block = self._posterior.precision_block(int(rows[0]), len(rows))
            joint = np.linalg.inv(block.reshape(-1, len(rows), len(rows)))
            errors.append((joint @ weights[:, rows, None]).reshape(shape))
            variances.append(joint.diagonal(axis1=1, axis2=2).reshape(shape))
        each = np.concatenate(errors, axis=2)
        error = np.einsum("ms,msn->mn", self.weights, each)
        spreads = self.scales[:, :, None] * np.concatenate(variances, axis=2)
        variance = np.einsum("ms,msn->mn", self.weights, spreads + (each - error[:, None]) ** 2)
        labels = np.arange(len(groups)).repeat([*map(len, groups)])
        return HeldOut(np.concatenate(groups), labels, error, np.abs(variance))

    def novelty(self, variance: Array) -> Array:
        """From the first column's predicted variance: 0 where the data settles a configuration,
        and 1 where it is as new as the held-out ones were.
        """
        return ((variance - self.noise[0]) / self._held_out_signal).clip(0, 1)

    @cached_property
    def _held_out_signal(self) -> float:
        rows, _, _, variances = self.held_out
        noises = self.noise[0] * self.noise_factors[rows] + self.bars[rows] ** 2
        return float(np.quantile(np.abs(variances[0] - noises), 1 / 4)) + 1e-300

    @cached_property
    def correlations(self) -> Array:
        """Between the columns' errors, (M, M), shrunk towards none."""
        columns, count = (errors := self.held_out.errors).shape
        errors = errors / (np.linalg.norm(errors, axis=1, keepdims=True) + 1e-300)
        share = count / (count + columns / 2)
        return share * errors @ errors.T + (1 - share) * np.eye(columns)

    def as_if_measured(self, features: Array) -> "ConfigurationGP":
        """Observing each GP's mean leaves it alone, and lowers the variances as any value would."""
        return replace(self, pending=(self, features)) if len(features) else self

    def variance_reduction(self, features: Array, reference: Array) -> Array:
        """By how much a task at each row would lower the mean variance over `reference`, (n, M).

        It lowers each GP's own variance, and also tells the GPs apart.
        """
        others, reductions = self._points(reference), []
        gaps = self._gaps(self.components(reference)[0])
        for start in range(0, len(features), _CHUNK):
            chunk = features[start : start + _CHUNK]
            means, variances = self.components(chunk)
            own = self._posterior.variance_reduction(self._points(chunk), others, 1)
            within = (self.weights * self.scales * own.reshape(means.shape)).sum(axis=2)
            cross = np.einsum("nms,rms->nrm", self.weights * self._gaps(means), gaps, optimize=True)
            totals = self.moments_of(means, variances)[1]
            reductions.append(within + (cross**2).mean(axis=1) / totals)
        return np.concatenate(reductions)

    def _gaps(self, means: Array) -> Array:
        return means - (self.weights * means).sum(axis=2, keepdims=True)

    @cached_property
    def _posterior(self) -> Any:
        if self.pending is not None:
            before, points = self.pending[0]._posterior, self._points(self.pending[1])
            return before.condition(points, before.mean(points))
        targets = self.scores.repeat(self.weights.shape[1], axis=1)
        kernels = self.hyperparameters.kernels(self.encoding).native()
        points = kernel_inputs(
            self.encoding, self._bends, self.features, self.noise_factors, self.bars
        )
        return native.core.Posterior.exact(kernels, points, targets)

    def __getstate__(self) -> dict[str, Any]:
        """Another process factorises it again."""
        return {name: value for name, value in vars(self).items() if name != "_posterior"}

    def _points(self, features: Array) -> Array:
        return kernel_inputs(self.encoding, self._bends, features)

    @cached_property
    def _bends(self) -> Array:
        return self.encoding.bends(self.features)


_FIELDS = Fields(ConfigurationGP, "features scores noise_factors bars weights scales")
