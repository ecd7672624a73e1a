from typing import NamedTuple

import numpy as np

from pata._checks import Array
from pata._errors import NumericalError


class Prediction(NamedTuple):
    """Means and variances of the same shape."""

    mean: Array
    variance: Array


def finite_prediction(mean: Array, variance: Array) -> Prediction:
    if not (np.isfinite(mean).all() and np.isfinite(variance).all()):
        raise NumericalError("the prediction overflows; are the inputs in the data's units?")
    return Prediction(mean, variance)
