"""A GP from configurations to numbers, averaged over its hyper-parameters.

A dozen tasks cannot settle which parameters matter, or how smoothly. So hyper-parameters are drawn
by adaptive importance sampling, and each draw is one output of a posterior in the core.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from pata.gp import ProductKernels, native
from pata.models.core._encoding import Encoding
from pata.models.core._warps import bend
from pata.support import Array, Fields, Mask, spread_rows

_WEIGHING_TASKS = 96
_MOST_ADDITIVE = 12  # parameters
_SPACING_EDGES = (-1.3, 0.0, 1.0)  # of a normal draw: convex, straight, by rank, concave
_SHARED = 6  # draws that belong to no one parameter
_DRAWS, _KEPT = 512, 48
_SHARING = 0.3  # the weight of all columns' evidence, beside a column's own
_SMOOTH_EDGE, _SMOOTH_LENGTH = 1.0, 0.6  # A sixth of the prior's draws are smooth.
_MOST_ROUNDS = 4
_CHUNK = 256


@dataclass(frozen=True)
class Regression:
    """For each of M columns of scores, a mixture of S GPs."""

    encoding: Encoding
    features: Array  # (n, F)
    scores: Array  # (n, M), of about unit variance
    noise_factors: Array  # (n,)
    noise_prior: Array  # the mean and the spread of the log of the noise's share
    draws: Array  # (M, S, K), standard normal under the prior
    weights: Array  # (M, S)
    scales: Array  # (M, S), of the variances
    # Whether the last entry of a draw may choose a very smooth kernel, with hardly any noise.
    # It is for plain results of numeric parameters: categories have no smoothness.
    may_be_smooth: bool = False

    @classmethod
    def fit(
        cls,
        encoding: Encoding,
        features: Array,
        scores: Array,
        noise_factors: Array,
        shares: Array,
        *,
        is_exact: bool = False,
        may_be_smooth: bool = False,
    ) -> "Regression":
        """The columns inform each other's hyper-parameters, in proportion to their `shares`.

        Exact data, as a simulator gives, makes it likelier that the configuration tells all.
        """
        prior = np.array([-8.0, 3.5] if is_exact else [-3.0, 2.0])
        empty = np.empty(0)
        blank = cls(
            encoding, features, scores, noise_factors, prior, empty, empty, empty, may_be_smooth
        )
        rows = np.unique(spread_rows(len(features), _WEIGHING_TASKS))
        points = blank._points(features[rows], noise_factors[rows])
        size, generator = (
            _SHARED + 3 * encoding.parameters + may_be_smooth,
            np.random.default_rng(0),
        )
        centre: Array = np.zeros(size)
        spread: Array = np.ones(size)
        count = _DRAWS if len(rows) <= 40 else _DRAWS // 2
        kept = int(np.clip(_KEPT * (60 / len(features)) ** 2, 2, _KEPT))
        for turn in range(_MOST_ROUNDS):
            noise = generator.normal(size=(count // 2, size))
            noise = np.concatenate([noise, -noise])
            draws = centre + spread * noise
            kernels = blank._kernels(draws).native()
            volumes, squares = native.core.evidence_terms(kernels, points, scores[rows])
            # Each column's overall variance is integrated out, under a weak prior.
            scales = (squares + 2) / (len(rows) + 2)
            evidences = -0.5 * (volumes[:, None] + (len(rows) + 2) * np.log(scales))
            corrections = 0.5 * ((noise**2).sum(axis=1) - (draws**2).sum(axis=1))
            pooled = evidences @ (shares / shares.max()) ** 0.5
            chances = _tempered(pooled + corrections, count / 8)
            # Smooth data pins the hyper-parameters down, so they take longer to find.
            if turn and chances @ blank._is_smooth(draws) < 0.5:
                break
            centre = chances @ draws
            spread = np.sqrt(0.8 * chances @ (draws - centre) ** 2 + 0.2 * spread**2)
        logs = evidences.T + corrections + _SHARING * (pooled - evidences.T)
        weights = np.array([_tempered(own, 8) for own in logs])
        best = np.argsort(-weights, axis=1, kind="stable")[:, :kept]
        weights, scales = (
            np.take_along_axis(weights, best, 1),
            np.take_along_axis(scales.T, best, 1),
        )
        weights /= weights.sum(axis=1, keepdims=True)
        return replace(blank, draws=draws[best], weights=weights, scales=scales)

    def with_prior_of_its_draws(self) -> "Regression":
        """Files do not store `may_be_smooth`, but it gives each draw one more entry."""
        usual = _SHARED + 3 * self.encoding.parameters
        return replace(self, may_be_smooth=self.draws.shape[2] > usual)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The mean and variance of a new task's scores, (n, M) each."""
        means, variances = self.components(features)
        mean = (self.weights * means).sum(axis=2)
        spreads = variances + self.noises + (means - mean[:, :, None]) ** 2
        return mean, (self.weights * spreads).sum(axis=2)

    def components(self, features: Array) -> tuple[Array, Array]:
        """Each GP's mean and variance without the noise, (n, M, S) each."""
        found = self._posterior.predict(self._points(features))
        means, variances = (part.reshape(len(features), *self.weights.shape) for part in found)
        return means, variances * self.scales

    @cached_property
    def noises(self) -> Array:
        """The variance between tasks of one configuration, (M, S)."""
        return self._all_kernels.noise_variances.reshape(self.weights.shape) * self.scales

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """The error and the variance of each task's scores given the others, (M, n) each."""
        count, columns = self.scores.shape
        precisions = self._posterior.precision_block(0, count).reshape(columns, -1, count, count)
        variances = 1 / precisions.diagonal(axis1=2, axis2=3)
        errors = self._posterior.weights().reshape(variances.shape) * variances
        return (
            np.einsum("ms,msn->mn", self.weights, errors),
            np.einsum("ms,msn->mn", self.weights * self.scales, variances),
        )

    @cached_property
    def correlations(self) -> Array:
        """Between the columns' errors, (M, M)."""
        (count, columns), errors = self.scores.shape, self.left_out[0]
        errors = errors / (np.linalg.norm(errors, axis=1, keepdims=True) + 1e-300)
        share = count / (count + columns / 2)
        return share * errors @ errors.T + (1 - share) * np.eye(columns)

    def as_if_measured(self, features: Array) -> "Regression":
        """Observing each GP's mean leaves it alone, and lowers the variances as any value would."""
        if len(features) == 0:
            return self
        points, lowered = self._points(features), replace(self)
        vars(lowered)["_posterior"] = self._posterior.condition(
            points, self._posterior.mean(points)
        )
        return lowered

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
            totals = (self.weights * (variances + self.noises + self._gaps(means) ** 2)).sum(axis=2)
            cross = np.einsum("nms,rms->nrm", self.weights * self._gaps(means), gaps, optimize=True)
            reductions.append(within + (cross**2).mean(axis=1) / totals)
        return np.concatenate(reductions)

    def _gaps(self, means: Array) -> Array:
        return means - (self.weights * means).sum(axis=2, keepdims=True)

    @cached_property
    def _all_kernels(self) -> ProductKernels:
        return self._kernels(self.draws.reshape(-1, self.draws.shape[2]))

    @cached_property
    def _posterior(self) -> Any:
        targets = self.scores.repeat(self.weights.shape[1], axis=1)
        points = self._points(self.features, self.noise_factors)
        return native.core.Posterior.exact(self._all_kernels.native(), points, targets)

    def __getstate__(self) -> dict[str, Any]:
        """Another process factorises it again."""
        return {name: value for name, value in vars(self).items() if name != "_posterior"}

    def _points(self, features: Array, noise_factors: Array | float = 1.0) -> Array:
        """The features, then three other spacings of each number, and the factor on the noise."""
        numbers, ranks = features[:, self.encoding.is_number], []
        for column, known in zip(
            numbers.T, self.features[:, self.encoding.is_number].T, strict=True
        ):
            levels = np.unique(np.append(known, [0, 1]))
            beyond = column - column.clip(levels[0], levels[-1])
            ranks.append(np.interp(column, levels, np.linspace(0, 1, len(levels))) + beyond)
        beyond = numbers - numbers.clip(0, 1)
        convex, concave = (bend(numbers.clip(0, 1), amount) + beyond for amount in (-2.0, 2.5))
        spaced = np.column_stack([features, convex, *ranks, concave])
        return np.column_stack([spaced - 0.5, np.broadcast_to(noise_factors, len(features))])

    def _is_smooth(self, draws: Array) -> Mask:
        return self.may_be_smooth & (draws[:, -1] > _SMOOTH_EDGE)

    def _kernels(self, draws: Array) -> ProductKernels:
        """A constant, a Matérn kernel on all parameters, a linear one, and one on each alone.

        A smooth draw has one long squared exponential in place of the Matérn kernels.
        """
        is_smooth = self._is_smooth(draws)
        encoding, count = self.encoding, self.encoding.parameters
        length, own_length, smooth, linear, additive, noise = draws[:, :_SHARED].T
        relevances, spacings, sizes = (
            draws[:, _SHARED : _SHARED + 3 * count].reshape(len(draws), 3, count).transpose(1, 0, 2)
        )
        relevances = np.exp(0.8 * relevances)
        relevances /= np.sqrt((relevances**2).sum(axis=1, keepdims=True))
        numbers = encoding.owners[encoding.is_number]
        owners = np.concatenate([encoding.owners, numbers, numbers, numbers])
        offered = np.repeat([1, 0, 2, 3], [len(encoding.owners), *[len(numbers)] * 3])
        chosen = np.where(
            is_smooth[:, None], 1, np.searchsorted(_SPACING_EDGES, spacings)[:, owners]
        )
        is_used = np.where(np.isin(owners, numbers), chosen == offered, True)
        singles = count if 1 < count <= _MOST_ADDITIVE else 0
        inverse = np.zeros((len(draws), 2 + singles, len(owners) + 1))
        inverse[:, 1, :-1] = is_used * relevances[:, owners]
        inverse[:, 0] = inverse[:, 1] * np.exp(-0.7 * length)[:, None] / 0.6
        alone = is_used * np.exp(-0.7 * own_length)[:, None] / 0.45
        inverse[:, 2:, :-1] = alone[:, None] * (owners == np.arange(singles)[:, None])
        parts = relevances**2 * np.exp(0.7 * sizes + (1.5 * additive - 1)[:, None])
        variances = np.column_stack(
            [np.exp(1.5 * smooth), 4 * np.exp(0.3 + 1.5 * linear), parts[:, :singles]]
        )
        noises = np.exp(np.maximum(self.noise_prior[0] + self.noise_prior[1] * noise, -14))
        shapes = ["matern52", "linear", *["matern52"] * singles]
        if self.may_be_smooth:
            long = inverse[:, 1] * np.exp(-0.7 * length)[:, None] / _SMOOTH_LENGTH
            inverse, shapes = np.concatenate([inverse, long[:, None]], axis=1), [*shapes, "se"]
            variances = np.column_stack([variances * ~is_smooth[:, None], is_smooth])
            noises = np.where(is_smooth, np.exp(-10 + 3.5 * noise), noises)
        total = variances.sum(axis=1) - 0.75 * variances[:, 1] + noises
        return ProductKernels(
            np.column_stack([variances / total[:, None], np.ones(len(draws))]),
            inverse,
            np.maximum(noises / total, 1e-8),
            shapes,
            [*({factor} for factor in range(len(shapes))), set()],
            len(owners),
        )


REGRESSION = Fields(Regression, "features scores noise_factors noise_prior draws weights scales")


def _tempered(logs: Array, least: float) -> Array:
    """Normalised weights, flattened just so far that at least `least` draws count."""
    powers = 0.9 ** np.arange(120)
    weights = softmax(powers[:, None] * logs, axis=1)
    return weights[np.argmax(1 / (weights**2).sum(axis=1) >= least)]
