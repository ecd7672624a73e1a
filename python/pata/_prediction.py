from typing import NamedTuple

from pata._checks import Array


class Prediction(NamedTuple):
    """Means and variances of the same shape."""

    mean: Array
    variance: Array
