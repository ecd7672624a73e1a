from typing import NamedTuple

import numpy as np

from pata.support._checks import Array
from pata.support._errors import NumericalError

Z_95 = 1.959963984540054  # standard deviations to either side of a 95% interval
LEARNED_RATIO = 0.95  # of the plainest baseline's error: below it, a model has learned something


class Prediction(NamedTuple):
    """Means and variances of the same shape."""

    mean: Array
    variance: Array


def finite_prediction(mean: Array, variance: Array) -> Prediction:
    if not (np.isfinite(mean).all() and np.isfinite(variance).all()):
        raise NumericalError("the prediction overflows; are the inputs in the data's units?")
    return Prediction(mean, variance)
