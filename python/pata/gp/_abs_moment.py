import numpy as np
from numpy.typing import ArrayLike

from pata.gp import _native
from pata.support import Array, InputError, NumericalError, as_array, place, require

LARGEST_POWER = 100


def abs_moment(mean: ArrayLike, variance: ArrayLike, p: ArrayLike) -> Array:
    """E|z|^p for z ~ N(mean, variance) and 0 < p <= 100, broadcasting like a ufunc."""
    mean, variance, p = as_array("mean", mean), as_array("variance", variance), as_array("p", p)
    require("variance", variance, variance >= 0, "it cannot be negative")
    require("p", p, (p > 0) & (p <= LARGEST_POWER), f"it must be in (0, {LARGEST_POWER}]")
    try:
        shape = np.broadcast_shapes(mean.shape, variance.shape, p.shape)
    except ValueError:
        raise InputError(
            f"mean {mean.shape}, variance {variance.shape} and p {p.shape} do not broadcast"
        ) from None

    def flat(values: Array) -> Array:
        return np.broadcast_to(values, shape).ravel()

    powers = p.ravel() if p.size == 1 else flat(p)
    result: Array = _native.core.abs_moment(flat(mean), flat(variance), powers).reshape(shape)
    if result.size and not np.isfinite(result.max()):
        label, _ = place("result", ~np.isfinite(result))
        raise NumericalError(f"{label} overflows; rescale mean and variance or lower p")
    return result[()]
