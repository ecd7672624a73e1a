"""The inputs that a network was trained on, and how far others lie beyond them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pata.aplv._episodes import Example
from pata.support import Array

_MARGIN = 0.05  # of a range: the extremes of a sample fall short of those that it was drawn from


@dataclass(frozen=True)
class InputRange:
    """The least and the greatest value of each input, followed by those of the setting."""

    low: Array
    high: Array

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        x, settings = np.concatenate([e.x for e in examples]), [e.setting for e in examples]
        return cls(*(np.append(end(x, axis=0), end(settings, axis=0)) for end in (np.min, np.max)))

    @classmethod
    def around(cls, mean: Array, sd: Array, settings: int) -> Self:
        """For a file that holds only the scaling: a little more than evenly spread inputs span."""
        is_input = np.arange(len(mean)) < len(mean) - settings
        return cls(np.where(is_input, mean - 2 * sd, -1.0), np.where(is_input, mean + 2 * sd, 1.0))

    def joined(self, other: Self) -> Self:
        return type(self)(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def nearest(self, points: Array, columns: int) -> Array:
        """The points with their first `columns` moved into the range and its margin."""
        is_moved = np.arange(len(self.low)) < columns
        margin = _MARGIN * (self.high - self.low)
        return np.where(is_moved, points.clip(self.low - margin, self.high + margin), points)

    def distances(self, points: Array, nearest: Array) -> Array:
        """Along the input where it is largest, in standard deviations of evenly spread values."""
        widths, sizes = self.high - self.low, np.maximum(np.abs(self.low), np.abs(self.high))
        # An input that never varied has only its size to go by.
        units = np.where(widths > 1e-14 * sizes, widths / math.sqrt(12), np.where(sizes, sizes, 1))
        return (np.abs(points - nearest) / units).max(axis=1, initial=0)
