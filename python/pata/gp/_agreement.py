"""Holds an imported GP to what its original predicts."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from pata.gp._foreign import ForeignOutput
from pata.support import Array, InputError, spread_rows

Predictor = Callable[[Array], tuple[Array, Array]]  # from (n, D) to means and variances

_PROBED_ROWS = 96
_NEAREST, _FARTHEST = 1e-3, 3.0  # of the probes from the data, in ranges of the inputs
_LEAST_TOLERANCE, _MOST_TOLERANCE = 1e-4, 1e-2


def require_agreement(
    ours: Predictor, original: Predictor, outputs: Sequence[ForeignOutput], remedy: str
) -> None:
    points = _probes(np.concatenate([own.x for own in outputs]))
    found = np.array(ours(points))
    try:
        with warnings.catch_warnings(action="ignore"):  # They would be about our probes.
            expected = np.reshape(original(points), found.shape)
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"the model's own prediction fails, so its import cannot be checked: {error}"
        ) from error
    for column, own in enumerate(outputs):
        mean, variance = found[..., column]
        size = np.abs(mean - own.offset) + np.sqrt(variance) + own.y.std()
        # A mean far from zero is rounded at its own size.
        allowed = _tolerance(own) * np.array([size + 1e-9 * np.abs(mean), size**2])
        differs = ~(np.abs(found - expected)[..., column] <= allowed)
        if differs.any():
            moment, row = np.argwhere(differs)[0]
            advice = f"if it was changed after its fit, {remedy}"
            if _tolerance(own) == _MOST_TOLERANCE:
                advice += (
                    ". Otherwise its kernel matrix is so nearly singular that rounding decides its "
                    "predictions; fit it with more noise"
                )
            raise InputError(
                f"the model predicts a {('mean', 'variance')[moment]} of "
                f"{expected[moment, row, column]:.6g} for output {column} at "
                f"{np.array2string(points[row], precision=4, threshold=8)}, but its kernel and "
                f"data give {found[moment, row, column]:.6g}, so a Posterior cannot represent it; "
                f"{advice}"
            )


def _probes(x: Array) -> Array:
    """Training points, and others at all distances from them, whatever the lengthscales."""
    rows, ranges = x[spread_rows(len(x), _PROBED_ROWS)], np.ptp(x, axis=0)
    directions = np.random.default_rng(0).uniform(-1, 1, (_PROBED_ROWS, x.shape[1]))
    steps = np.geomspace(_NEAREST, _FARTHEST, _PROBED_ROWS)[:, None] * directions
    return np.vstack([rows, np.resize(rows, steps.shape) + steps * np.where(ranges, ranges, 1.0)])


def _tolerance(own: ForeignOutput) -> float:
    """Rounding grows with the condition number, which the signal over the noise bounds."""
    signal = len(own.x) * sum(term.variance for term in own.terms)
    rounding = 100 * np.finfo(float).eps * signal / max(own.noises.min(), 1e-150)
    return float(np.clip(rounding, _LEAST_TOLERANCE, _MOST_TOLERANCE))
