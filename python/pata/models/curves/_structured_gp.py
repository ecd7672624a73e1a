"""One GP for one output of a family of curves. The package's docstring has its kernel.

The core sees the columns [configuration, input, task number, amplitude, noise variance], which
are functions of the hyper-parameters. The chain rule through them is written out here.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.gp import ProductKernels, native
from pata.models.core._blocks import Values, find_mode
from pata.models.core._configuration_kernel import SAME_WITHIN
from pata.models.core._contradiction import DECISIVE
from pata.models.core._encoding import Encoding, evened
from pata.models.core._measurements import Points
from pata.models.core._warps import bend, bend_slope, unbend
from pata.models.curves._structured_prior import (
    AMPLITUDE,
    CELL,
    COMMON,
    CONFIG,
    KERNEL_FAMILIES,
    KNOTS,
    LINEAR,
    OWN,
    SAME,
    TERMS,
    TREND,
    prior_blocks,
    prior_means,
)
from pata.models.curves._thinning import averaged
from pata.support import Array, Indices

NEW_TASK = -1
EVALUATIONS = 120  # of the likelihood, at most, in one fit
_LEAST_NOISE = 1e-7
_JITTER = 1e-12  # of the prior variance, so that no step of the search breaks the factorisation
_STEP = 1e-6  # of the differences that give the derivatives in a bend
_FITTED_POINTS = 500
_COARSE_CURVE = 16  # points
_LITTLE_NOISE = 3e-5  # of the output's variance
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


class OutputScale(NamedTuple):
    """Bends an output, and standardises it."""

    amount: float
    offset: float
    spread: float

    @classmethod
    def of(cls, y: Array, amount: float) -> "OutputScale":
        bent = bend(y, amount)
        return cls(amount, float(bent.mean()), float(bent.std()) or 1.0)

    def targets(self, y: Array) -> Array:
        return (bend(y, self.amount) - self.offset) / self.spread

    def slopes(self, y: Array) -> Array:
        return bend_slope(y, self.amount) / self.spread

    def outputs(self, targets: Array) -> Array:
        return unbend(self.offset + self.spread * targets, self.amount)

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Of the outputs, from those of Gaussian targets, by quadrature."""
        if self.amount == 0:
            return self.outputs(mean), self.spread**2 * variance
        values = self.outputs(mean[..., None] + np.sqrt(variance.clip(0))[..., None] * _NODES)
        centre = np.average(values, axis=-1, weights=_NODE_WEIGHTS)
        return centre, np.average((values - centre[..., None]) ** 2, axis=-1, weights=_NODE_WEIGHTS)


@dataclass(frozen=True)
class StructuredGP:
    encoding: Encoding
    features: Array  # of each task's configuration
    points: Points
    values: Values
    kernel_family: str = "plain"  # names the shapes of its kernels

    @classmethod
    def prior(cls, encoding: Encoding, features: Array, points: Points) -> "StructuredGP":
        """With every hyper-parameter at the mean of its prior."""
        sample = averaged(points, _FITTED_POINTS)
        cells = np.hstack([features[sample.tasks], sample.x])
        has_replicates = features.size and len(np.unique(cells, axis=0)) < len(cells)
        values = prior_means(encoding, features, points.x, len(TERMS) - (not has_replicates))
        return cls(encoding, features, points, values)

    def fitted(
        self, evaluations: int, *, bends_output: bool = False, moves_inputs: bool = False
    ) -> "StructuredGP":
        """At the mode of the posterior that is nearest to the present values."""
        means = prior_means(self.encoding, self.features, self.points.x, len(self._terms))
        fixed = set() if bends_output and np.ptp(self.points.y) > 0 else {"output_bend"}
        blocks = prior_blocks(means, fixed if moves_inputs else fixed | {"stretches", "shifts"})
        sample, rows = self._sample()
        best, _ = find_mode(
            lambda free: replace(sample, values=self.values | free)._log_likelihood(rows),
            blocks,
            self.values,
            evaluations=evaluations,
            tolerance=0.1,
            patience=4,
        )
        return replace(self, values=self.values | best)

    @cached_property
    def is_exact(self) -> bool:
        """Whether the data has next to no noise, as that of a simulator."""
        return bool(self.noise(self.points.x).mean() <= _LITTLE_NOISE)

    def smoothed(self, evaluations: int) -> "StructuredGP":
        """With squared-exponential kernels, if the data has little noise and prefers them."""
        if not self.is_exact:
            return self
        rival = replace(self, kernel_family="smooth").fitted(evaluations, moves_inputs=True)
        ours, theirs = (
            sample._log_likelihood(rows)[0] for sample, rows in (self._sample(), rival._sample())
        )
        return rival if theirs > ours + DECISIVE else self

    def _sample(self) -> tuple["StructuredGP", "_Rows"]:
        """The same on so few points that the hyper-parameters can be fitted to them."""
        points = averaged(self.points, _FITTED_POINTS)
        # Digits far below the least noise, such as those that float32 loses, must not steer it.
        points = points._replace(y=np.round(points.y * 2.0**14) / 2.0**14)
        return replace(self, points=points), self._rows(self.features[points.tasks], points.x)

    @cached_property
    def scale(self) -> OutputScale:
        return OutputScale.of(self.points.y, self.values["output_bend"].item())

    @cached_property
    def posterior(self) -> Any:
        columns = self.measured_columns(self.points)
        targets = self.scale.targets(self.points.y)[:, None]
        return native.core.Posterior.exact(self._kernels.native(), columns, targets)

    def __getstate__(self) -> dict[str, Any]:
        """Another process factorises it again."""
        return {name: value for name, value in vars(self).items() if name != "posterior"}

    def columns(self, features: Array, x: Array, tasks: Indices | int = NEW_TASK) -> Array:
        """The core's inputs for each of n tasks at each of m inputs, (n m, D)."""
        rows = self._rows(features.repeat(len(x), axis=0), np.tile(x, (len(features), 1)))
        return self._columns(rows, np.broadcast_to(tasks, len(features)).repeat(len(x)))

    def measured_columns(self, points: Points) -> Array:
        """The core's inputs for points of the fitted tasks."""
        return self._measured(self._rows(self.features[points.tasks], points.x), points)

    def moments(self, features: Array, x: Array, task: int = NEW_TASK) -> tuple[Array, Array]:
        """The targets' mean and variance, with the noise: (n, m) each."""
        columns = self.columns(features, x, task)
        mean, variance = self.posterior.predict(columns)
        shape = len(features), len(x)
        return mean.reshape(shape), (variance[:, 0] + columns[:, -1]).reshape(shape)

    def held_out(self, rows: Indices) -> tuple[Array, Array]:
        """The targets' mean and noisy covariance at rows that follow each other, given the rest."""
        precision = self.posterior.precision_block(int(rows[0]), len(rows))
        values, axes = np.linalg.eigh(precision)
        joint = axes / np.maximum(values, _JITTER * values[-1]) @ axes.T
        targets = self.scale.targets(self.points.y[rows])
        return targets - joint @ self.posterior.weights()[0, rows], joint

    def covariance(self, features: Array, x: Array, other: Array) -> Array:
        """Within one new task, without the noise: (len(x), len(other))."""
        left, right = (self.columns(features[None], own) for own in (x, other))
        return self.posterior.cross_covariance(right, left)

    def joints(self, features: Array, x: Array, *, is_rough: bool = False) -> tuple[Array, Array]:
        """For each of n new tasks, the mean (n, m) and the covariance without noise (n, m, m).

        A rough covariance comes from fewer points, as its cost grows with their square.
        """
        columns = self.columns(features, x)
        blocks = columns.reshape(len(features), len(x), -1)
        mean = self.posterior.mean(columns).reshape(len(features), len(x))
        posterior = (self.coarse or self if is_rough else self).posterior
        return mean, np.array([posterior.covariance(block) for block in blocks])

    @cached_property
    def coarse(self) -> "StructuredGP | None":
        """The same on fewer points; None if it has few."""
        points = averaged(self.points, max(_FITTED_POINTS, _COARSE_CURVE * len(self.features)))
        return None if points is self.points else replace(self, points=points)

    def noise(self, x: Array) -> Array:
        return self._noise(self._profile(x))

    def _profile(self, x: Array) -> Array:
        """The basis of the log amplitude and the log noise: hats and a slope along each input."""
        even = bend(x, self.values["knot_bends"])[:, :, None]
        hats = np.maximum(1 - np.abs((KNOTS - 1) * even.clip(0, 1) - np.arange(KNOTS)), 0)
        parts = [hats - 1 / KNOTS, even.clip(-0.3, 1.3) - 0.5]
        return np.concatenate(parts, axis=2).reshape(len(x), (KNOTS + 1) * x.shape[1])

    def _noise(self, profile: Array) -> Array:
        return (
            np.exp(self.values["noise"] + 2 * profile @ self.values["noise_profile"]) + _LEAST_NOISE
        )

    def _rows(self, features: Array, x: Array) -> "_Rows":
        configs = evened(features, self._bends) - self.encoding.is_number / 2
        return _Rows(configs, x, self._profile(x))

    def _bent(self, x: Array, step: float = 0.0) -> Array:
        return bend(x, self.values["input_bends"] + step) - 0.5

    @cached_property
    def _bends(self) -> Array:
        return self.encoding.bends(self.features)

    @property
    def _terms(self) -> tuple[tuple[set[int], float], ...]:
        return TERMS[: len(self.values["variances"])]

    def _columns(self, rows: "_Rows", tasks: Indices) -> Array:
        x, near = self._bent(rows.x), rows.configs.clip(-1, 1)
        moved = x * np.exp(near @ self.values["stretches"]) + near @ self.values["shifts"]
        amplitude = np.exp(rows.profile @ self.values["amplitude"])
        return np.column_stack([rows.configs, moved, tasks, amplitude, self._noise(rows.profile)])

    def _measured(self, rows: "_Rows", points: Points) -> Array:
        columns = self._columns(rows, points.tasks)
        columns[:, -1] /= points.counts
        columns[:, -1] += points.known * self.scale.slopes(points.y) ** 2
        sizes = 1 + columns[:, -2] ** 2 * np.exp(2 * self.values["relevances"]).sum(initial=1)
        columns[:, -1] += _JITTER * np.exp(self.values["variances"]).sum() * sizes
        return columns

    @cached_property
    def _kernels(self) -> ProductKernels:
        values, first, inputs = self.values, self.features.shape[1], self.points.x.shape[1]
        inverse, along = np.zeros((9, first + inputs + 3)), slice(first, first + inputs)
        inverse[LINEAR, :first] = np.exp(values["relevances"])[self.encoding.owners]
        inverse[CONFIG] = inverse[LINEAR] * np.exp(-values["config_length"])
        inverse[COMMON : OWN + 1, along] = np.exp(-values["input_length"] - values["input_lengths"])
        inverse[TREND, along] = 2.0
        inverse[SAME, -3] = inverse[AMPLITUDE, -2] = 1.0
        inverse[CELL, :-3] = 1 / SAME_WITHIN
        count = max(self._terms[-1][0] | {LINEAR}) + 1
        return ProductKernels(
            np.exp(values["variances"])[None],
            inverse[None, :count],
            np.ones(1),
            [*KERNEL_FAMILIES[self.kernel_family], "same", *["linear"] * 3, "se"][:count],
            [factors for factors, _ in self._terms],
            inverse.shape[1] - 1,
        )

    def _log_likelihood(self, rows: "_Rows") -> tuple[float, Values]:
        values, kernels, (_, y, known, counts, _) = self.values, self._kernels, self.points
        columns, targets, slopes = (
            self._measured(rows, self.points),
            self.scale.targets(y),
            self.scale.slopes(y),
        )
        value, by_column, by_target, by_variance, by_inverse, _ = native.core.marginal_likelihood(
            kernels.native(), columns, targets[:, None]
        )
        first = self.features.shape[1]
        by_length = -by_inverse * kernels.inverse_lengthscales[0]
        by_relevance = -(by_length[CONFIG] + by_length[LINEAR])[:first]
        by_input_length = by_length[COMMON : OWN + 1, first:-3]
        x, next_x = self._bent(rows.x), self._bent(rows.x, _STEP)
        near, by_moved = rows.configs.clip(-1, 1), by_column[:, first:-3]
        by_x = by_moved * np.exp(near @ values["stretches"])
        by_noise = by_column[:, -1] * (self._noise(rows.profile) - _LEAST_NOISE) / counts
        moved = OutputScale.of(y, self.scale.amount + _STEP)
        by_output_bend = (
            by_target[:, 0] @ (moved.targets(y) - targets)
            + np.log((next_slopes := moved.slopes(y)) / slopes).sum()
            + by_column[:, -1] @ (known * (next_slopes**2 - slopes**2))
        )
        return value + np.log(slopes).sum(), {
            "variances": by_variance[0] * kernels.variances[0],
            "config_length": by_length[CONFIG].sum(keepdims=True),
            "relevances": np.bincount(self.encoding.owners, by_relevance),
            "input_length": by_input_length.sum(axis=0),
            "input_lengths": by_input_length,
            "input_bends": (by_x * (next_x - x)).sum(axis=0) / _STEP,
            "amplitude": (by_column[:, -2] * columns[:, -2]) @ rows.profile,
            "noise": by_noise.sum(keepdims=True),
            "noise_profile": 2 * by_noise @ rows.profile,
            "output_bend": np.array([by_output_bend / _STEP]),
            "stretches": near.T @ (by_x * x),
            "shifts": near.T @ by_moved,
        }


class _Rows(NamedTuple):
    configs: Array  # evened and centred
    x: Array
    profile: Array
