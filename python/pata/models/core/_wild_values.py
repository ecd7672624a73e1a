"""Weighs down values that all the rest of the data contradicts, such as a slipped decimal point.

Such a value is taken to have Student-t noise. With the error e and the variance v of its
prediction from the rest, it has the weight (df + 1) / (df + e² / v), and it enters the fit as that
prediction plus its weight times e: the pseudo-observation of Huber's *Robust Statistics*. It
also gets an error bar of seven times √v, so that it settles nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from pata.models.core._measurements import Measurements, Points, named_cells
from pata.support import Array, FitWarning, Indices, Mask, warn
from pata.tasks import Data, Samples, cell_name, with_y

_FREEDOM = 4  # df, as Lange, Little and Taylor advise
_WILD = 7  # standard deviations, in a fit without the value
_SLIPS = (-1, 10, 100, 1000, 1 / 10, 1 / 100, 1 / 1000)
LEAST_GAP = 0.2  # of the other values' range: a smaller error does little harm, and may be real


class Wild(NamedTuple):
    """Rows of some `Points`, with the mean and the variance that the others give them."""

    rows: Indices = np.empty(0, np.intp)
    expected: Array = np.empty(0)
    variances: Array = np.empty(0)

    def take(self, kept: Mask) -> "Wild":
        return Wild(self.rows[kept], self.expected[kept], self.variances[kept])

    def joined(self, other: "Wild") -> "Wild":
        expected, variances = np.hstack([self[1:], other[1:]])
        return Wild(np.append(self.rows, other.rows), expected, variances)

    def weighed(self, points: Points) -> Points:
        y, known = points.y.copy(), points.known.copy()
        errors = y[self.rows] - self.expected
        weights = (_FREEDOM + 1) / (_FREEDOM + (errors / np.sqrt(self.variances)) ** 2)
        y[self.rows], known[self.rows] = self.expected + weights * errors, _WILD**2 * self.variances
        return points._replace(y=y, known=known)


class WeighedDown(NamedTuple):
    """One value, in the user's units."""

    task: int
    row: int
    output: int
    value: float
    expected: float
    where: str


def listed(
    tasks: Sequence[Data], measured: Measurements, output: int, rows: Indices, wild: Wild
) -> list[WeighedDown]:
    """`rows` has the place among the measurements of each point."""
    expected = np.exp(wild.expected) if output in measured.logarithms.outputs else wild.expected
    cells = []
    for row, usual in zip(rows[wild.rows].tolist(), expected.tolist(), strict=True):
        index = int(measured.owners[row])
        task, place = cast(Samples, tasks[index]), row - int(measured.owners.searchsorted(index))
        where = cell_name(f"tasks[{index}]", task, place, output)
        cells.append(WeighedDown(index, place, output, float(task.y[place, output]), usual, where))
    return cells


def replaced(tasks: Sequence[Data], cells: Sequence[WeighedDown], *, by_gaps: bool) -> list[Data]:
    """With gaps, or else with what was expected, in place of those values."""
    found = list(cast(Sequence[Samples], tasks))
    for cell in cells:
        y = found[cell.task].y.copy()
        y[cell.row, cell.output] = np.nan if by_gaps else cell.expected
        found[cell.task] = with_y(found[cell.task], y)
    return list(found)


def is_wild(errors: Array, variances: Array, span: float = 1.0) -> Mask:
    """`span` is the range of the other values."""
    return (np.abs(errors) > _WILD * np.sqrt(variances)) & (np.abs(errors) > LEAST_GAP * span)


def is_slip(points: Points, found: Wild) -> Mask:
    """Whether a slipped decimal point or sign makes each value what was expected."""
    meant = np.multiply.outer(_SLIPS, points.y[found.rows])
    return np.abs(meant - found.expected).min(axis=0) < 3 * np.sqrt(found.variances)


def is_confirmed(points: Points, found: Wild, are_near: Mask) -> Mask:
    """Whether another odd value near each is off the same way. Like values that are equal to the
    last digit do not count, as penalties and codes for a gap are.
    """
    y = points.y[found.rows]
    signs = np.sign(y - found.expected)
    return np.asarray((are_near & (signs[:, None] == signs) & (y[:, None] != y)).any(axis=1))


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
