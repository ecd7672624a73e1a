"""What one plan is judged by: the user's cost, and a penalty for coming near the limits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.control._newton import Walls
from pata.support import Array, InputError

_PENALTY = 3000.0  # spreads of the cost, for passing a limit by one spread of the state
_CLEARANCE = 0.005  # of that spread, as the penalty starts gently


@dataclass
class Objective:
    cost: Callable[[Array, Array], Any]
    controls: Callable[[Array], Array]  # from scaled plans, inside the bounds
    limits: tuple[Array, Array] | None  # (H, D) each, with the margins taken off
    _walls: tuple[Array, Array, Array] | None = None  # The first plans set their scale.

    def __call__(self, paths: Array, plans: Array) -> Array:
        costs = self.costs(paths, plans)
        if self.limits is None or not (is_finite := np.isfinite(costs)).any():
            return costs
        paths = paths[is_finite]
        if self._walls is None:
            size = float(np.ptp(np.quantile(costs[is_finite], [0.1, 0.9]))) or 1.0
            spreads = paths.std(axis=0).mean(axis=0)
            spreads = np.where(spreads > 1e-12, spreads, 1.0)
            clearance = np.minimum(_CLEARANCE * spreads, (self.limits[1] - self.limits[0]) / 4)
            stiffness = np.broadcast_to(_PENALTY * size / spreads**2, paths.shape[1:])
            self._walls = self.limits[0] + clearance, self.limits[1] - clearance, stiffness
        low, high, stiffness = self._walls
        costs[is_finite] += (stiffness * (paths - paths.clip(low, high)) ** 2).sum(axis=(1, 2))
        return costs

    def costs(self, paths: Array, plans: Array) -> Array:
        """Without the penalty. A path that has diverged costs infinitely much."""
        costs, is_finite = np.full(len(paths), np.inf), np.isfinite(paths).all(axis=(1, 2))
        if is_finite.any():
            costs[is_finite] = self._checked(paths[is_finite], self.controls(plans[is_finite]))
        return costs

    def walls(self, path: Array, slopes: Array) -> Walls | None:
        """The penalty, for steps that move this path along those slopes."""
        if self._walls is None:
            return None
        low, high, stiffness = self._walls
        return Walls(slopes, (low - path).ravel(), (high - path).ravel(), stiffness.ravel())

    def _checked(self, paths: Array, controls: Array) -> Array:
        result, count = self.cost(paths, controls), len(paths)
        try:
            costs = np.asarray(result, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"the cost returned {type(result).__name__}, not numbers") from None
        if costs.shape != (count,):
            raise InputError(
                f"the cost has shape {costs.shape}, for states of shape {paths.shape}; it must be "
                f"({count},), one number for each plan, so sum it over the steps"
            )
        if not (costs > -np.inf).all():
            row = int(np.argmin(costs > -np.inf))
            raise InputError(
                f"the cost is {'NaN' if np.isnan(costs[row]) else '-inf'} for the plan that starts "
                f"with the control {controls[row, 0]} and leads to {paths[row, 0]}"
            )
        return costs
