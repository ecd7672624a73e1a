"""ARX, the usual linear model of a log: the baseline for all that changes in time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pata.support import Array, Fields, Indices, offset_and_scale

Log = tuple[Array, Array]  # readings (T, P) and controls (T, K)
ORDERS, RIDGES = (1, 2, 3, 4, 8, 16), (1e-7, 1e-4)
_TRIAL_ROWS, _TRIALS = 120, 4
_FARTHEST = 100  # standard deviations, at which an unstable forecast is held


@dataclass(frozen=True)
class ARX:
    """Least squares on past readings, and on past and present controls. Each weight is linear in
    the configuration's features, and in the squares of those that are `squared`.
    """

    order: int
    squared: Indices
    offset: Array
    scale: Array
    control_offset: Array
    control_scale: Array
    weights: Array

    @classmethod
    def fit(
        cls,
        logs: Sequence[Log],
        features: Array,
        order: int,
        squared: Sequence[int] = (),
        ridge: float = 1e-9,
    ) -> "ARX":
        logs = [(filled(y), u) for y, u in logs]
        y, u = (offset_and_scale(np.concatenate(part)) for part in zip(*logs, strict=True))
        blank = cls(int(order), np.array(squared, np.intp), *y, *u, np.empty(0))
        return replace(blank, weights=blank._solve(logs, features, ridge))

    def simulation_errors(self, logs: Sequence[Log], features: Array) -> Array:
        """Each reading's mean square, from the first rows of each log on."""
        errors = [
            (self.forecast(own, y[: self.order], u[:_TRIAL_ROWS]) - y[:_TRIAL_ROWS])[self.order :]
            for (y, u), own in zip(logs, features, strict=True)
        ]
        return np.nanmean(np.concatenate([*errors, 1e-6 * self.scale[None]]) ** 2, axis=0)

    def next_readings(self, features: Array, readings: Array, controls: Array) -> Array:
        """What follows each row of a log."""
        y = np.pad(filled(readings, self.offset), ((self.order - 1, 1), (0, 0)), mode="edge")
        past = self._past(y, np.pad(controls, ((self.order - 1, 1), (0, 0)), mode="edge"))
        return self.offset + self.scale * (
            past @ np.tensordot(self._factors(features), self.weights, 1)
        )

    def forecast(self, features: Array, known: Array, controls: Array) -> Array:
        """The readings at each row of `controls`, of which the first are `known`."""
        order, start = self.order, (filled(known, self.offset) - self.offset) / self.scale
        y = np.pad(start, ((order, len(controls) - len(known)), (0, 0)), mode="edge")
        u = np.pad(self._scaled(controls), ((order, 0), (0, 0)), mode="edge")
        weights = np.tensordot(self._factors(features), self.weights, 1)
        for row in range(order + len(known), len(y)):
            past = np.concatenate(
                [y[row - order : row].T.ravel(), u[row - order : row + 1].T.ravel(), [1]]
            )
            y[row] = (past @ weights).clip(-_FARTHEST, _FARTHEST)
        return self.offset + self.scale * y[order:]

    def _scaled(self, controls: Array) -> Array:
        return (controls - self.control_offset) / self.control_scale

    def _factors(self, features: Array) -> Array:
        features = features if len(self.weights) != 1 else features[:0]  # It may be pooled.
        return np.concatenate([[1], features - 0.5, (features[self.squared] - 0.5) ** 2])

    def _past(self, y: Array, u: Array) -> Array:
        """The regressors of each row that has enough before it."""
        y, u, rows = (y - self.offset) / self.scale, self._scaled(u), len(y) - self.order
        windows = (
            sliding_window_view(y[:-1], self.order, 0),
            sliding_window_view(u, self.order + 1, 0),
        )
        return np.column_stack([*(own.reshape(rows, -1) for own in windows), np.ones(rows)])

    def _solve(self, logs: Sequence[Log], features: Array, ridge: float) -> Array:
        factors, (y, u) = np.array([self._factors(own) for own in features]), logs[0]
        size = factors.shape[1] * (self.order * (y.shape[1] + u.shape[1]) + u.shape[1] + 1)
        gram, moments = np.zeros((size, size)), np.zeros((size, y.shape[1]))
        for (y, u), own in zip(logs, factors, strict=True):
            if len(y) > self.order:
                past, targets = self._past(y, u), (y[self.order :] - self.offset) / self.scale
                gram += np.kron(np.outer(own, own), past.T @ past)
                moments += np.kron(own[:, None], past.T @ targets)
        gram[np.diag_indices(size)] += ridge * gram.diagonal().mean() + 1e-12
        return np.linalg.solve(gram, moments).reshape(factors.shape[1], -1, y.shape[1])


ARX_FIELDS = Fields(ARX, "squared offset scale control_offset control_scale weights", prefix="arx.")


def curved_features(features: Array) -> list[int]:
    """Those whose squares count too, if there are configurations enough."""
    has_room = len(np.unique(features, axis=0)) > 3 * features.shape[1]
    return [i for i, own in enumerate(features.T) if has_room and len(np.unique(own)) > 2]


def validated(logs: Sequence[Log], features: Array) -> tuple[ARX, Array, Array]:
    """With the order and the ridge that best simulate logs which were left out.

    Also returns the variances of its forecasts, and of its single steps.
    """
    held = np.arange(len(logs)) % 3 == 1
    kept, curved = np.flatnonzero(~held).tolist(), curved_features(features)
    tests = np.flatnonzero(held if held.any() else ~held)[:_TRIALS].tolist()
    longest, tried = max(min(len(y) for y, _ in logs) // 3, 1), {}
    for order, ridge in itertools.product((n for n in ORDERS if n <= longest), RIDGES):
        arx = ARX.fit([logs[i] for i in kept], features[kept], order, curved, ridge)
        tried[order, ridge] = arx.simulation_errors([logs[i] for i in tests], features[tests])
    order, ridge = min(tried, key=lambda key: (tried[key] / arx.scale**2).sum())
    best = ARX.fit(logs, features, order, curved, ridge)
    steps = [best.next_readings(features[i], *logs[i])[:-1] - logs[i][0][1:] for i in tests]
    step_variance = np.nanmean(np.concatenate([*steps, 1e-6 * best.scale[None]]) ** 2, axis=0)
    return best, tried[order, ridge], step_variance


def filled(readings: Array, usual: Array | float = 0.0) -> Array:
    """With gaps bridged by straight lines. A column without any value takes the `usual` one."""
    rows, result = np.arange(len(readings)), np.array(np.broadcast_to(usual, readings.shape))
    for column, values in enumerate(readings.T):
        if (known := np.isfinite(values)).any():
            result[:, column] = np.interp(rows, rows[known], values[known])
    return result
