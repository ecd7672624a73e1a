"""Columns of `Samples` that a model sees as logarithms, while its user does not."""

from typing import NamedTuple

import numpy as np

from pata.support import Array, require


class Logarithms(NamedTuple):
    inputs: tuple[int, ...] = ()
    outputs: tuple[int, ...] = ()

    def of_rows(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self.of_inputs(x), _logarithms("y", y, self.outputs)

    def of_inputs(self, x: Array) -> Array:
        return _logarithms("x", x, self.inputs)

    def undone(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """The moments of the outputs, some of which are log-normal."""
        columns = list(self.outputs)
        with np.errstate(over="ignore"):  # The caller checks that the result is finite.
            mean[:, columns] = np.exp(mean[:, columns] + variance[:, columns] / 2)
            variance[:, columns] = mean[:, columns] ** 2 * np.expm1(variance[:, columns])
        return mean, variance


def _logarithms(name: str, values: Array, columns: tuple[int, ...]) -> Array:
    if not columns:
        return values
    is_logged = np.isin(np.arange(values.shape[1]), columns)
    require(name, values, (values > 0) | ~is_logged, "on a log scale it must be positive")
    return np.log(values, out=values.copy(), where=is_logged)
