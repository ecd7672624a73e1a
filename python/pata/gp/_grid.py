"""All combinations of some values, without storing them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.support import Array, InputError, as_array, as_list, frozen_copy


class Grid:
    """The points of a rectangular grid, in the order of `itertools.product`.

    `len(grid)` counts them, and `grid[rows]` gives those of some rows. The rest are never made.

    axes: for each input, the values that it takes.
    """

    def __init__(self, axes: Iterable[ArrayLike]) -> None:
        given = as_list("axes", axes, "arrays, one for each input")
        self._axes = [frozen_copy(as_array(f"axes[{i}]", axis)) for i, axis in enumerate(given)]
        for index, axis in enumerate(self._axes):
            if axis.ndim != 1 or axis.size == 0:
                raise InputError(
                    f"axes[{index}] has shape {axis.shape}; it must be a list of values"
                )
        self._count = math.prod(map(len, self._axes))
        if not given or self._count >= 2**62:
            raise InputError(f"the grid has {len(given)} axes; it needs one, and under 2^62 points")

    @property
    def shape(self) -> tuple[int, int]:
        """The number of points, and the number of inputs."""
        return self._count, len(self._axes)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, rows: Any) -> Array:
        rest = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        if isinstance(rows, tuple) or (rest.size and rest.dtype.kind not in "iu"):
            raise InputError("a grid is indexed by whole numbers, or by a slice of them")
        if rest.size and not -len(self) <= rest.min() <= rest.max() < len(self):
            raise IndexError(f"the grid has {len(self):,} rows")
        rest, points = rest.astype(np.int64) % len(self), np.empty((*rest.shape, len(self._axes)))
        for column, axis in reversed(list(enumerate(self._axes))):
            higher = rest // len(axis)
            points[..., column], rest = axis[rest - higher * len(axis)], higher
        return points

    def __repr__(self) -> str:
        return f"<Grid of {' x '.join(str(len(axis)) for axis in self._axes)} points>"
