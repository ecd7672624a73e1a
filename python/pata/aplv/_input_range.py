"""The inputs that a network was trained on, and how far others lie beyond them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pata.aplv._episodes import Example
from pata.support import Array

_WIDEST_MARGIN = 0.05  # of a range


@dataclass(frozen=True)
class InputRange:
    """The least and the greatest value of each input, followed by those of the setting."""

    low: Array
    high: Array

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        x = np.concatenate([example.x for example in examples])
        settings = np.array([example.setting for example in examples])
        return cls(*np.hstack([_ends(x), _ends(settings)]))

    @classmethod
    def around(cls, mean: Array, sd: Array, settings: int) -> Self:
        """For a file that holds only the scaling: a little more than evenly spread inputs span."""
        is_input = np.arange(len(mean)) < len(mean) - settings
        return cls(np.where(is_input, mean - 2 * sd, -1.0), np.where(is_input, mean + 2 * sd, 1.0))

    def joined(self, other: Self) -> Self:
        return type(self)(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def nearest(self, points: Array, columns: int) -> Array:
        """The points with their first `columns` moved into the range."""
        is_moved = np.arange(len(self.low)) < columns
        return np.where(is_moved, points.clip(self.low, self.high), points)

    def distances(self, points: Array, nearest: Array) -> Array:
        """Along the input where it is largest, in standard deviations of evenly spread values."""
        widths, sizes = self.high - self.low, np.maximum(np.abs(self.low), np.abs(self.high))
        # An input that never varied has only its size to go by.
        units = np.where(widths > 1e-14 * sizes, widths / math.sqrt(12), np.where(sizes, sizes, 1))
        return (np.abs(points - nearest) / units).max(axis=1, initial=0)


def _ends(rows: Array) -> Array:
    """The extremes of n even draws fall short of the true ends, by up to 3 / n of the range."""
    margin = min(3 / len(rows), _WIDEST_MARGIN) * np.ptp(rows, axis=0)
    return np.array([rows.min(axis=0) - margin, rows.max(axis=0) + margin])
