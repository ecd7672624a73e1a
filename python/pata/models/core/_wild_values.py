"""Weighs down values that all the rest of the data contradicts, such as a slipped decimal point.

Such a value is taken to have Student-t noise. With the error e and the variance v of its
prediction from the rest, it has the weight (df + 1) / (df + e² / v), and it enters the fit as that
prediction plus its weight times e: the pseudo-observation of Huber's *Robust Statistics*.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pata.models.core._measurements import Points, named_cells
from pata.support import Array, FitWarning, Indices, Mask, warn

_FREEDOM = 4  # df, as Lange, Little and Taylor advise
_WILD = 7  # standard deviations, in a fit without the value
LEAST_GAP = 0.2  # of the other values' range: a smaller error does little harm, and may be real


class Wild(NamedTuple):
    """Rows of some `Points`, with what the others predict of them."""

    rows: Indices = np.empty(0, np.intp)
    expected: Array = np.empty(0)
    weights: Array = np.empty(0)

    @classmethod
    def of(cls, points: Points, rows: Indices, expected: Array, variances: Array) -> "Wild":
        squares = ((points.y[rows] - expected) / np.sqrt(variances)) ** 2
        return cls(rows, expected, (_FREEDOM + 1) / (_FREEDOM + squares))

    def take(self, kept: Mask) -> "Wild":
        return Wild(self.rows[kept], self.expected[kept], self.weights[kept])

    def joined(self, other: "Wild") -> "Wild":
        return Wild(
            np.append(self.rows, other.rows),
            np.append(self.expected, other.expected),
            np.append(self.weights, other.weights),
        )

    def weighed(self, points: Points) -> Points:
        y = points.y.copy()
        y[self.rows] = self.expected + self.weights * (y[self.rows] - self.expected)
        return points._replace(y=y)


class WeighedDown(NamedTuple):
    """One value, in the user's units."""

    task: int
    row: int
    output: int
    value: float
    expected: float
    where: str


def is_wild(errors: Array, variances: Array, span: float = 1.0) -> Mask:
    """`span` is the range of the other values."""
    return (np.abs(errors) > _WILD * np.sqrt(variances)) & (np.abs(errors) > LEAST_GAP * span)


def is_replicated(points: Points, features: Array, rows: Indices, expected: Array) -> Mask:
    """Whether most other values of each row's configuration and input side with it."""
    found = []
    for row, usual in zip(rows.tolist(), expected.tolist(), strict=True):
        task = points.tasks[row]
        is_alike = (features == features[task]).all(axis=1) & bool(features.shape[1])
        is_alike[task] = True
        is_twin = is_alike[points.tasks] & (points.x == points.x[row]).all(axis=1)
        is_twin[row] = False
        agrees = np.abs(points.y[is_twin] - points.y[row]) < np.abs(points.y[is_twin] - usual)
        found.append(agrees.any() and 2 * agrees.sum() >= len(agrees))
    return np.array(found, dtype=bool)


def warn_of_wild(places: Sequence[str]) -> None:
    if places:
        warn(
            f"weighed down as wild, being far from what the other values predict: "
            f"{named_cells(places)}. Correct any slip; a value that is real counts in full once a "
            "replicate agrees with it",
            FitWarning,
        )
