"""A linear model's poles and its map to the readings, without any iteration.

The part of the next readings that the past explains, once the next controls are accounted for,
spans the model's observability matrix (Van Overschee and De Moor, *N4SID*).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import cdf2rdf

from pata.models.baselines._arx import Log, filled
from pata.models.recordings._units import DELAY_STEPS, Run
from pata.support import Array, Indices

_RIDGE = 1e-10
_PAST_READINGS, _TAPS = 4, 2  # of the ARX model that looks for delays


def thinned(runs: Sequence[Run], stride: int) -> list[Log]:
    """Means over so many steps, with gaps bridged."""

    def means(values: Array) -> Array:
        count = len(values) // stride
        return values[: count * stride].reshape(count, stride, values.shape[1]).mean(axis=1)

    return [(means(filled(run.readings)), means(run.controls)) for run in runs]


@dataclass(frozen=True)
class Subspace:
    observability: Array  # (horizon P, as many), the chief directions first
    readings: int
    stride: int

    @classmethod
    def of(cls, runs: Sequence[Run], horizon: int, stride: int) -> "Subspace | None":
        """None if the runs are too short for that horizon."""
        logs = [(y, u) for y, u in thinned(runs, stride) if len(y) >= 2 * horizon]
        if not logs:
            return None
        table = np.concatenate([_windows(y, u, horizon) for y, u in logs])
        if len(table) < table.shape[1]:
            return None
        root = np.linalg.cholesky(table.T @ table / len(table) + _RIDGE * np.eye(table.shape[1]))
        readings, controls = (own.shape[1] for own in logs[0])
        past = slice(1 + horizon * controls, -horizon * readings)
        axes, sizes, _ = np.linalg.svd(root[past.stop :, past], full_matrices=False)
        return cls(axes * sizes, readings, stride)

    def model(self, order: int, *, is_modal: bool) -> tuple[Array, Array]:
        """A for one step of the runs, and C. Unstable poles are mirrored. A modal A has blocks of
        one or two states.
        """
        basis, count = self.observability[:, :order], self.readings
        poles, modes = np.linalg.eig(np.linalg.lstsq(basis[:-count], basis[count:])[0])
        poles = poles / np.maximum(np.abs(poles), 1) ** 2
        if self.stride > 1:
            poles = np.where(poles.imag, poles, np.abs(poles)) ** (1 / self.stride)
        if is_modal:
            transition, modes = cdf2rdf(poles, modes)
            return transition, basis[:count] @ modes
        return (modes * poles @ np.linalg.pinv(modes)).real, basis[:count]


def _windows(y: Array, u: Array, horizon: int) -> Array:
    """A row for each moment: one, the next controls, the past, and the next readings."""
    rows = len(y) - 2 * horizon + 1

    def stacked(values: Array) -> Array:
        windows = sliding_window_view(values, horizon, 0).transpose(0, 2, 1)
        return windows.reshape(rows, horizon * values.shape[1])

    past = stacked(np.hstack([y, u])[:-horizon])
    return np.hstack([np.ones((rows, 1)), stacked(u[horizon:]), past, stacked(y[horizon:])])


def likely_delays(logs: Sequence[Log]) -> Array:
    """In steps: for each control in turn, that with which a small ARX model fits best."""
    longest = max(int(np.median([len(y) for y, _ in logs])) // 4, 1)
    tried = [d for d in sorted({*range(17), *DELAY_STEPS}) if d < longest]
    first, delays = tried[-1] + _PAST_READINGS, np.zeros(logs[0][1].shape[1], int)
    logs = [(y, u) for y, u in logs if len(y) > first]

    def misfit(own: Indices) -> float:
        parts = []
        for y, u in logs:
            rows = np.arange(first, len(y))
            past = [y[rows - lag] for lag in range(1, _PAST_READINGS + 1)]
            taps = [u[rows[:, None] - own - lag, np.arange(len(own))] for lag in range(_TAPS + 1)]
            parts.append(np.hstack([np.ones((len(rows), 1)), *past, *taps, y[rows]]))
        table = np.concatenate(parts)
        root = np.linalg.cholesky(table.T @ table / len(table) + _RIDGE * np.eye(table.shape[1]))
        return float(np.log(root.diagonal()[-logs[0][0].shape[1] :]).sum())

    for control in [*range(len(delays))] * min(len(delays), 2) if logs else ():
        is_own = np.arange(len(delays)) == control
        delays[control] = min(tried, key=lambda d: misfit(np.where(is_own, d, delays)))
    return delays
