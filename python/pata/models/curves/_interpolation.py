"""How unsure curves are at inputs where none was measured, by what plainer methods give there."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy

from pata.models.core._warps import bend
from pata.models.curves._structured_gp import StructuredGP
from pata.support import Array, spread_rows

_LEAST_POINTS = 4  # for a cubic
_CURVES = 8


class BetweenPoints:
    """The curve with the most points stands for all. For data with noise it adds nothing.

    Exact curves at a few shared inputs let the GP's hyper-parameters fit too well, and no held-out
    curve shows it. So the GP's gap to a cubic spline is added to its own variance.
    """

    def __init__(self, gp: StructuredGP) -> None:
        self._gp, self._task = gp, int(np.bincount(gp.points.tasks).argmax())

    def variance(self, x: Array) -> Array | float:
        if not self._gp.is_exact:
            return 0.0
        return self._gp.posterior.predict(self._columns(x))[1][:, 0] + self._gaps(x) ** 2

    def covariance(self, x: Array, other: Array) -> Array | float:
        if not self._gp.is_exact:
            return 0.0
        own = self._gp.posterior.cross_covariance(self._columns(other), self._columns(x))
        return own + np.outer(self._gaps(x), self._gaps(other))

    def _gaps(self, x: Array) -> Array:
        if self._spline is None:
            return np.zeros(len(x))
        return np.nan_to_num(self._mean(x) - self._spline(self._evened(x)))

    @cached_property
    def _spline(self) -> Any:
        """None unless the curves have one input."""
        x = np.unique(self._gp.points.x[self._gp.points.tasks == self._task], axis=0)
        if x.shape[1] > 1 or len(x) < _LEAST_POINTS:
            return None
        return scipy.interpolate.CubicSpline(self._evened(x), self._mean(x), extrapolate=False)

    def _mean(self, x: Array) -> Array:
        return self._gp.posterior.mean(self._columns(x)).ravel()

    def _columns(self, x: Array) -> Array:
        return self._gp.columns(self._gp.features[[self._task]], x, self._task)

    def _evened(self, x: Array) -> Array:
        return bend(x, self._gp.values["knot_bends"])[:, 0]


def gaps_beyond_ends(gp: StructuredGP, x: Array) -> Array:
    """How far the GP's curves stray from straight lines through their last two inputs.

    A few shared inputs cannot show how fast the GP's amplitude grows, nor when it turns.
    """
    gaps, levels = np.zeros(len(x)), np.unique(gp.points.x)
    if x.shape[1] > 1 or len(levels) < 2:
        return gaps
    tasks = np.unique(gp.points.tasks)
    tasks = tasks[np.unique(spread_rows(len(tasks), _CURVES))]
    for ends, is_beyond in ((levels[[0, 1]], x[:, 0] < 0), (levels[[-1, -2]], x[:, 0] > 1)):
        if is_beyond.any():
            inputs = np.append(ends, x[is_beyond])[:, None]
            targets = gp.posterior.mean(gp.columns(gp.features[tasks], inputs, tasks))
            last, before, curves = np.split(
                gp.scale.outputs(targets.reshape(len(tasks), -1)), [1, 2], 1
            )
            lines = last + (last - before) * (inputs[2:, 0] - ends[0]) / (ends[0] - ends[1])
            gaps[is_beyond] = np.abs(curves - lines).max(axis=0)
    return gaps
