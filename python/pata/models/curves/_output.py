"""One output of a family of curves: an average of predictors that err in different ways."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import softmax

from pata.models.core._encoding import Encoding
from pata.models.core._warps import Range
from pata.models.curves._modes import Modes
from pata.models.curves._points import Points, averaged
from pata.models.curves._structured_gp import NEW_TASK, OutputScale, StructuredGP
from pata.models.curves._wild_values import is_wild, left_out, screened, spikes
from pata.support import Array, Indices, Mask

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_BLENDED_TASKS = 100  # With more, the hyper-parameters are settled, and blending is slow.
_BLEND = 0.55
_EXACT = 1e-6  # Errors below this share of the variance all count as none.
_TEMPER = 0.5  # of the likelihood of a task's own points, which no predictor gets quite right
_OWN_POINTS = 2000
_IDENTIFYING_POINTS = 40
_LEAST_SCREENED = 5
_THIN_DATA = 170  # It doubles the variance at a dozen values, and does nothing at a hundred.
_CHUNK = 4096


class Predictor(Protocol):
    """A Gaussian process over one task's targets, which its `scale` turns into outputs."""

    @property
    def scale(self) -> OutputScale: ...

    def moments(self, features: Array, x: Array, task: int = ...) -> tuple[Array, Array]: ...

    def covariance(self, features: Array, x: Array, other: Array) -> Array: ...

    def joints(self, features: Array, x: Array) -> tuple[Array, Array]: ...

    def noise(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Output:
    extent: Range  # of the measurements
    is_positive: bool
    gps: tuple[StructuredGP, ...]  # one that moves the inputs, and one that bends the output
    modes: Modes
    blend: float  # the weight of the modes

    @classmethod
    def fit(
        cls,
        encoding: Encoding,
        features: Array,
        points: Points,
        *,
        may_be_positive: bool,
        evaluations: int,
        most_points: int,
    ) -> tuple["Output", Indices]:
        """From points whose y is in its own units. Also returns the rows left out as wild."""

        def first_fit(kept: Points) -> tuple[StructuredGP, Range]:
            extent = Range.of(kept.y[:, None])
            prior = StructuredGP.prior(encoding, features, kept.within(extent))
            return prior.fitted(evaluations, moves_inputs=True), extent

        moved, extent, wild = screened(points, first_fit)
        moved = replace(moved, points=averaged(moved.points, most_points)).smoothed(evaluations)
        if moved.is_exact:  # Such data needs no second opinion on its noise.
            bent = moved
        else:
            prior = StructuredGP.prior(encoding, features, moved.points, "rough")
            bent = prior.fitted(evaluations, bends_output=True)
        is_positive = may_be_positive and bool(extent.low[0] >= 0 < np.ptp(moved.points.y))
        modes = Modes.fit(bent)
        blend = _contest(moved, modes) if bent is moved else _BLEND
        return cls(extent, is_positive, (moved, bent), modes, blend), wild

    def predict(self, features: Array, x: Array, task: int = NEW_TASK) -> tuple[Array, Array]:
        """The mean and variance for each row of `features` at each row of `x`, (n, m) each."""
        pairs = self._predictors(is_known=task != NEW_TASK)
        parts = [self._outputs(p.scale, *p.moments(features, x, task)) for p, _ in pairs]
        return self._mixed(np.array([weight for _, weight in pairs]), parts)

    def log_likelihood(self, features: Array, own: Points) -> Array:
        """Of a new task's points, for each row of `features`."""
        own, found = averaged(own.within(self.extent), _IDENTIFYING_POINTS), []
        for predictor, weight in self._predictors() if len(own.y) else ():
            means, joints = predictor.joints(features, own.x)
            slopes, size = predictor.scale.slopes(own.y), len(own.y)
            noise = predictor.noise(own.x) / own.counts + own.known * slopes**2
            chols = np.linalg.cholesky(joints * (1 + 1e-8 * np.eye(size)) + np.diag(noise))
            gaps = np.linalg.solve(chols, (predictor.scale.targets(own.y) - means)[:, :, None])
            volumes = np.log(slopes / chols.diagonal(axis1=1, axis2=2)).sum(axis=1)
            found.append(np.log(weight) + volumes - (gaps**2).sum(axis=(1, 2)) / 2)
        return np.logaddexp.reduce(found) if found else np.zeros(len(features))

    def given(self, features: Array | None, weights: Array | None, own: Points) -> "Conditioned":
        """A new task whose configuration is a row of `features`, or without them any."""
        cases: list[tuple[Predictor, Array, float]]
        if features is None or weights is None:
            known = np.unique(self.modes.gp.features, axis=0)
            rows = np.unique(np.linspace(0, len(known) - 1, 8).astype(int))
            cases = [(replace(self.modes, knows_configuration=False), known.mean(axis=0), 1.0)]
            cases += [(self.gps[-1], row, 1 / len(rows)) for row in known[rows]]
        else:
            pairs = list(zip(features, weights, strict=True))
            cases = [(p, row, w * share) for p, w in self._predictors() for row, share in pairs]
        own = averaged(own.within(self.extent), _OWN_POINTS)
        # The fitted tasks are only a sample of what an unknown one may be like.
        widening = 1 + 1 / len(self.modes.tasks) * (weights is None or len(weights) > 1)
        return Conditioned(self, [Belief.of(*case, own) for case in cases], widening)

    def noise(self, x: Array) -> Array:
        """Its variance, in the user's units."""
        return self.gps[0].noise(x) * (self.gps[0].scale.spread * self.extent.span) ** 2

    def wild_among(self, features: Array | None, own: Points) -> Indices:
        """The rows of a new task that its other rows contradict. That takes a few of them."""
        if not _LEAST_SCREENED <= len(own.y) <= _OWN_POINTS:
            return np.empty(0, np.intp)
        gp = self.gps[0]
        features = gp.features.mean(axis=0) if features is None else features
        belief = Belief.of(gp, features, 1.0, own := own.within(self.extent))
        precision = cho_solve((belief.chol, True), np.eye(len(own.y)))
        weights = solve_triangular(belief.chol.T, belief.whitened)

        def is_bad(errors: Array, variances: Array) -> Mask:
            # The task as a whole may be unlike the others.
            usual = max(np.quantile(errors**2 / variances, 0.25) / 0.5, 1.0)
            return is_wild(errors, usual * variances, gp.scale.spread)

        return spikes(own, left_out(weights, precision, is_bad), gp.points)

    def _predictors(self, *, is_known: bool = False) -> list[tuple[Predictor, float]]:
        tasks = len(self.modes.tasks)
        has_curves = len(self.gps[0].points.y) >= 3 * tasks
        is_blended = has_curves and not is_known and 2 < tasks <= _BLENDED_TASKS
        return [
            (self.gps[0], 1 - self.blend),
            (self.modes if is_blended else self.gps[1], self.blend),
        ]

    def _outputs(self, scale: OutputScale, mean: Array, variance: Array) -> tuple[Array, Array]:
        """By quadrature, in units of the range, since squares of the user's may overflow."""
        nodes = mean[..., None] + np.sqrt(np.maximum(variance, 0))[..., None] * _NODES
        values, weights = scale.outputs(nodes), _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
        floor = np.zeros(mean.shape)
        if self.is_positive:
            # A value that is surely cut off at zero still has an error.
            floor = np.minimum((values[..., 8] - values[..., 6]) ** 2 / 100, 1e-4)
            values = np.maximum(values, -self.extent.low / self.extent.span)
        centre = values @ weights
        return centre, np.maximum((values - centre[..., None]) ** 2 @ weights, floor)

    def _mixed(self, weights: Array, parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        means, variances = map(np.array, zip(*parts, strict=True))
        mean = np.average(means, axis=0, weights=weights)
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=weights)
        points = self.gps[0].points
        # Hyper-parameters that were fitted to few values make the errors look too small.
        variance = variance * (1 + _THIN_DATA / (len(points.y) ** 2 + 25)) + np.median(points.known)
        mean = self.extent.low + self.extent.span * mean
        return np.maximum(mean, 0) if self.is_positive else mean, self.extent.span**2 * variance


def _contest(gp: StructuredGP, modes: Modes) -> float:
    """The weight of the modes, by leaving tasks out. Only exact data shows a clear winner."""
    if not 3 < len(modes.tasks) <= _BLENDED_TASKS:
        return _BLEND
    losses = [
        np.log(squares.mean() + variances.mean() + _EXACT)
        for squares, variances in (gp.left_out_errors(), modes.left_out_errors())
    ]
    return float(np.clip(softmax(-2 * np.array(losses))[1], 1e-3, 1 - 1e-3))


@dataclass(frozen=True)
class Belief:
    """One predictor, conditioned on a task's own points."""

    predictor: Predictor
    features: Array
    x: Array
    chol: Array
    whitened: Array  # the points' surprises
    log_weight: float

    @classmethod
    def of(cls, predictor: Predictor, features: Array, weight: float, own: Points) -> "Belief":
        if len(own.y) == 0:
            return cls(predictor, features, own.x, np.empty((0, 0)), own.y, np.log(weight))
        slopes, joint = predictor.scale.slopes(own.y), predictor.covariance(features, own.x, own.x)
        noise = predictor.noise(own.x) / own.counts + own.known * slopes**2
        joint[np.diag_indices(len(joint))] += noise + 1e-9 * joint.diagonal()
        chol = np.tril(cho_factor(joint, lower=True)[0])
        surprises = predictor.scale.targets(own.y) - predictor.moments(features[None], own.x)[0][0]
        whitened = solve_triangular(chol, surprises, lower=True)
        fit = np.log(slopes / chol.diagonal()).sum() - whitened @ whitened / 2
        return cls(predictor, features, own.x, chol, whitened, np.log(weight) + _TEMPER * fit)

    def moments(self, x: Array) -> tuple[Array, Array]:
        (mean,), (variance,) = self.predictor.moments(self.features[None], x)
        if len(self.x) == 0:
            return mean, variance
        cross = self.predictor.covariance(self.features, x, self.x)
        gains = solve_triangular(self.chol, cross.T, lower=True)
        rest = np.maximum(variance - (gains**2).sum(axis=0), self.predictor.noise(x))
        return mean + self.whitened @ gains, rest


@dataclass(frozen=True)
class Conditioned:
    """A new task's output. The predictors count by how well they foresaw its points."""

    output: Output
    beliefs: list[Belief]
    widening: float  # of the variance

    def predict(self, x: Array) -> tuple[Array, Array]:
        weights, output = softmax([belief.log_weight for belief in self.beliefs]), self.output
        chunks = [
            output._mixed(
                weights,
                [output._outputs(b.predictor.scale, *b.moments(rows)) for b in self.beliefs],
            )
            for rows in np.array_split(x, len(x) // _CHUNK + 1)
        ]
        mean, variance = map(np.concatenate, zip(*chunks, strict=True))
        return mean, self.widening * variance
