"""The average curve: what anyone would try first. It works on standardised (x, y)."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from pata.support import Array

Pair = tuple[Array, Array]


class AverageCurve:
    """The mean of the tasks' curves, with their spread. A few points shift it up or down."""

    def __init__(self, pairs: Sequence[Pair], features: Array) -> None:
        self._curves = []
        for x, y in pairs:
            distinct, rows = np.unique(x, axis=0, return_inverse=True)
            totals = np.zeros((len(distinct), y.shape[1]))
            np.add.at(totals, rows.ravel(), y)
            self._curves.append((distinct, totals / np.bincount(rows.ravel())[:, None]))

    def predict(self, features: Array, x: Array, given: Pair | None) -> Pair:
        values, offset = self._at(x), 0.0
        if given is not None:
            values, offset = (
                values - self._at(given[0]).mean(axis=1, keepdims=True),
                given[1].mean(axis=0),
            )
        count = len(values)
        return offset + values.mean(axis=0), values.var(axis=0) * (count + 1) / max(
            count - 1, 1
        ) + 1e-12

    def _at(self, x: Array) -> Array:
        """Each curve at x: interpolated along one input, or its nearest point among several."""
        if x.shape[1] > 1:
            return np.array([y[KDTree(own).query(x)[1]] for own, y in self._curves])
        return np.array(
            [[np.interp(x[:, 0], own[:, 0], c) for c in y.T] for own, y in self._curves]
        ).transpose(0, 2, 1)
