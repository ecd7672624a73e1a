"""What new curves would be, and would teach. The scores of the modes stand for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.models.core._lookahead import InformativeLookahead, Lookahead, standard_draws
from pata.models.curves._output import CurveOutput
from pata.models.curves._task import Curves
from pata.support import Array, Indices, Prediction, spread_rows

_SCORED_INPUTS = 100  # A sample of very many inputs stands for them all.
_CHUNK_POINTS = 2**16
_MOST_ANCHORS, _TRIED_ANCHORS = 32, 512
_REFERENCES = 48
_TOLERANCE = 1e-4  # of the largest variance, which the anchors may leave unexplained


def moments(family: Curves, table: Array, x: Array) -> tuple[Array, Array]:
    """Of new tasks, with any logarithms still taken: (n, m, E) each."""
    with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
        parts = [
            np.stack([output.predict(rows, x) for output in family.outputs], axis=-1)
            for rows in _chunks(family.features(table), len(x))
        ]
    mean, variance = np.concatenate(parts, axis=1)
    return mean, variance


class CurveLookahead(InformativeLookahead):
    def __init__(self, family: Curves, x: Array, pending: Array) -> None:
        self._family, self._x = family, x
        self._sample, features = x[spread_rows(len(x), _SCORED_INPUTS)], family.features(pending)
        self._regressions = [o.modes.regression.as_if_measured(features) for o in family.outputs]

    def predict(self, table: Array) -> Prediction:
        mean, variance = moments(self._family, table, self._x)
        return self._family.prediction(mean, variance * self._lowering(table)[:, None])

    def sample(self, table: Array, draws: int) -> Array:
        features, spreads = self._family.features(table), np.sqrt(self._lowering(table))
        # The outputs take turns at the columns, of which the first are the most even.
        count = len(self._anchors)
        normal = standard_draws(count * _MOST_ANCHORS)[:draws]
        each = [
            anchors.sample(features, spreads[:, column], normal[:, column::count])
            for column, anchors in enumerate(self._anchors)
        ]
        return self._family.prediction(runs := np.stack(each, axis=-1), 0 * runs).mean

    def as_measured(self) -> Lookahead:
        return _MeasuredLookahead(self, self._family, self._x)

    def variance(self, table: Array) -> Array:
        outputs, x = self._family.outputs, self._sample
        spans = np.concatenate([output.extent.span for output in outputs])
        noises = np.column_stack([output.noise(x) for output in outputs])
        total = moments(self._family, table, x)[1] / spans / spans
        spreads = np.array([output.moved.scale.spread for output in outputs])
        signal = np.maximum(total - noises, 0).mean(axis=1) / spreads**2
        return len(self._x) * (signal * self._lowering(table)).sum(axis=1)

    def variance_reduction(self, table: Array, population: Array) -> Array:
        features, reference = map(self._family.features, (table, population))
        pairs = zip(self._regressions, self._sizes, strict=True)
        return np.sum([r.variance_reduction(features, reference) @ s for r, s in pairs], axis=0)

    @cached_property
    def _sizes(self) -> list[Array]:
        return [len(self._x) * output.modes.sizes(self._sample) for output in self._family.outputs]

    @cached_property
    def _anchors(self) -> list["_Anchors"]:
        return [_Anchors.of(output, self._x) for output in self._family.outputs]

    def _lowering(self, table: Array) -> Array:
        """The factor by which the pending tasks lower each variance, (n, E)."""
        features = self._family.features(table)
        factors = np.ones((len(table), len(self._regressions)))
        for column, then in enumerate(self._regressions):
            if then.pending is not None:
                after, before = (gp.predict(features)[1] for gp in (then, then.pending[0]))
                factors[:, column] = after @ self._sizes[column] / (before @ self._sizes[column])
        return factors


@dataclass(frozen=True)
class _MeasuredLookahead(Lookahead):
    """The mean of a configuration's own curves, which keeps a peak that no other has there.

    As far as replicates show that runs scatter by chance, it gives way to a further run's draws.
    """

    unmeasured: Lookahead
    family: Curves
    x: Array

    def predict(self, table: Array) -> Prediction:
        return self.unmeasured.predict(table)

    def sample(self, table: Array, draws: int) -> Array:
        runs, normal = self.unmeasured.sample(table, draws), standard_draws(1)[:draws, :, None]
        for row, config in enumerate(map(tuple, table.tolist())):
            if config in self._curves:
                means, variances = self._curves[config]
                own = means.mean(axis=0) + normal * np.sqrt(variances.mean(axis=0) / len(means))
                unexplained = runs[row].var(axis=0).mean(axis=0) + 1e-300
                share = 1 - np.minimum(self._scatter, unexplained) / unexplained
                runs[row] += share * (self._in_units(own) - runs[row])
        return runs

    def _in_units(self, curves: Array) -> Array:
        return self.family.prediction(curves, 0 * curves).mean

    @cached_property
    def _scatter(self) -> Array | float:
        """Each output's variance among replicates."""
        shared = [self._in_units(means) for means, _ in self._curves.values() if len(means) > 1]
        return np.mean([own.var(axis=0, ddof=1) for own in shared], axis=(0, 1)) if shared else 0.0

    @cached_property
    def _curves(self) -> dict[tuple[float, ...], Array]:
        """The means and the variances without noise: (2, tasks, m, E)."""
        measured, outputs = self.family.measured, self.family.outputs
        found: dict[tuple[float, ...], list[Array]] = {}
        for config, rank in zip(map(tuple, measured.table.tolist()), measured.ranks, strict=True):
            own = np.stack([output.signal_of_known(rank, self.x) for output in outputs], axis=-1)
            found.setdefault(config, []).append(own)
        return {config: np.stack(own, axis=1) for config, own in found.items()}


@dataclass(frozen=True)
class _Anchors:
    """A few inputs at which curves are drawn, and the regression of all others on them."""

    output: CurveOutput
    x: Array
    offset: Array  # (m,)
    loadings: Array  # (anchors, m)

    @classmethod
    def of(cls, output: CurveOutput, x: Array) -> "_Anchors":
        """By a pivoted Cholesky factorisation of how curves differ."""
        if len(x) <= _MOST_ANCHORS:
            return cls(output, x, np.zeros(len(x)), np.eye(len(x)))
        gp, known = output.moved, output.modes.regression.features
        known = known[np.unique(spread_rows(len(known), _REFERENCES))]
        targets = gp.posterior.mean(gp.columns(known, x)).reshape(len(known), len(x))
        curves, gp = gp.scale.outputs(targets), gp.coarse or gp
        tried, usual = np.unique(spread_rows(len(x), _TRIED_ANCHORS)), curves.mean(axis=0)
        gaps = (curves - usual) / len(curves) ** 0.5

        def covariance(rows: Indices, columns: Indices) -> Array:
            own = gp.covariance(known.mean(axis=0), x[rows], x[columns])
            return gaps[:, rows].T @ gaps[:, columns] + gp.scale.spread**2 * own

        left = covariance(tried, tried)
        least, chosen = _TOLERANCE * left.diagonal().max(), list[int]()
        while len(chosen) < _MOST_ANCHORS and left.diagonal().max() > least:
            chosen.append(tried[pivot := left.diagonal().argmax()])
            left = left - np.outer(left[pivot], left[pivot]) / left[pivot, pivot]
        rows = np.array(chosen or [0])
        cross = covariance(rows, np.arange(len(x)))
        loadings = np.linalg.lstsq(cross[:, rows], cross, rcond=None)[0]
        return cls(output, x[rows], usual - usual[rows] @ loadings, loadings)

    def sample(self, features: Array, spreads: Array, normal: Array) -> Array:
        """(n, draws, m), with the errors of each row times its entry of `spreads`."""
        parts = [self.output.joints(own, self.x) for own in _chunks(features, len(self.x) ** 2)]
        mean, joints = map(np.concatenate, zip(*parts, strict=True))
        values, axes = np.linalg.eigh(joints)
        # Largest first, and each turned upwards, so that like systems get like errors.
        axes = (axes * np.sqrt(values.clip(0))[:, None])[:, :, ::-1]
        axes *= np.where(np.linspace(1, 2, len(self.x)) @ axes < 0, -1, 1)[:, None]
        errors = spreads[:, None, None] * (normal[:, : len(self.x)] @ axes.transpose(0, 2, 1))
        low, span = self.output.extent
        return low + span * (self.offset + (mean[:, None] + errors) @ self.loadings)


def _chunks(features: Array, points: int) -> list[Array]:
    count = len(features) * points // _CHUNK_POINTS + 1
    return np.array_split(features, max(min(count, len(features)), 1))
