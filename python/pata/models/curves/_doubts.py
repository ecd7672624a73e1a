"""Warns where a model of curves says little: of a question, a new curve or its own data."""

import numpy as np
import scipy

from pata.models.core._measurements import Measurements, Points
from pata.models.curves._output import CurveOutput
from pata.support import Array, FitWarning, PredictionWarning, warn

_WIDE = 50  # times the least input. In a wider range, that is as good as zero.
_LEAST_CURVES = 5
_FACTOR = 3
_DENSE = 50  # points of a curve


def warn_of_early_inputs(measured: Measurements, x: Array, starts: Array) -> None:
    """Before a schedule's first sample a curve may change far faster, however short that is.

    starts: the least inputs that were measured, in their unit ranges.
    """
    extent = measured.extent
    first = extent.low + extent.span * starts
    is_early = (x >= 0) & (2 * x < first) & (first < extent.span) & (extent.span < _WIDE * first)
    is_early[:, [*measured.logarithms.inputs]] = False
    for row, column in np.argwhere(is_early)[:1]:
        if 2 * (measured.points(0)[0].x[:, column] == 0).sum() > len(measured.table):
            warn(
                f"{measured.layout.titles[0][column]} = {x[row, column]:g} is less than half of "
                f"the least measured input, {first[column]:g}; what is predicted there only "
                "continues a trend, and may be far outside its interval",
                PredictionWarning,
            )


def warn_of_other_scale(measured: Measurements, column: int, own: Points) -> None:
    """Of a new curve whose points nearly all lie far beyond those of the others nearby."""
    own = own.take(((own.x >= 0) & (own.x <= 1)).all(axis=1) & (own.y != 0))
    if len(own.y) < 2 or len(measured.table) < _LEAST_CURVES:
        return
    known = measured.points(column)[0]
    count = min(2 * len(measured.table), len(known.y))  # on both sides
    near = known.y[scipy.spatial.KDTree(known.x).query(own.x, [*range(1, count + 1)])[1]]
    is_logged = column in measured.logarithms.outputs
    sizes, others = (np.exp(y) if is_logged else np.abs(y) for y in (own.y, near))
    for is_beyond in (sizes > _FACTOR * others.max(axis=1), _FACTOR * sizes < others.min(axis=1)):
        if is_beyond.mean() > 1 / 2:
            warn(
                f"the data's {measured.layout.titles[1][column]!r} is several times larger or "
                "smaller than that of any measured curve; check that its unit is theirs",
                FitWarning,
            )


def warn_of_lost_detail(output: CurveOutput, points: Points) -> None:
    """Of dense curves with narrow peaks, which the fit has taken for noise.

    Second differences show the true noise of a smooth curve.
    """
    is_inner = points.tasks[2:] == points.tasks[:-2]
    if points.x.shape[1] > 1 or is_inner.sum() < _DENSE * len(np.unique(points.tasks)):
        return
    scatter = np.diff(points.y, 2)[is_inner].std() / np.sqrt(6)
    fitted = output.extent.span.item() * np.sqrt(output.noise(points.x).mean())
    if fitted > max(_FACTOR * scatter, points.y.std() / _FACTOR):
        warn(
            f"the curves have details that the model takes for noise of {fitted:.3g}, although "
            f"their points scatter by only {scatter:.3g}, so it flattens narrow peaks; keep to the "
            "stretch that matters, or give each peak's place and height as results",
            FitWarning,
        )
