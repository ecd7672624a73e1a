"""Columns of `Samples` that a model sees as logarithms, while its user does not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pata.support import Array, require
from pata.tasks import Data, Family, Samples, kind_of, with_y

_BELOW_LIMIT_SD = 0.6  # of the logarithm of a value that is only known to be small


class Logarithms(NamedTuple):
    inputs: tuple[int, ...] = ()
    outputs: tuple[int, ...] = ()
    floors: tuple[float, ...] = ()  # what zero stands for in each of those; without, it is refused

    def with_floors(self, tasks: Sequence[Data]) -> "Logarithms":
        """A zero counts as half the least positive value of its column."""
        if not self.inputs + self.outputs or not tasks:
            return self
        x, y = map(np.concatenate, zip(*(kind_of(task).rows() for task in tasks), strict=True))
        values = np.column_stack([x[:, self.inputs], y[:, self.outputs]])
        least = values.min(axis=0, where=values > 0, initial=np.inf)
        return self._replace(floors=tuple(np.where(least < np.inf, least / 2, 1.0).tolist()))

    def of_data(self, data: Data) -> Data:
        if not self.inputs + self.outputs:
            return data
        assert isinstance(data, Samples)
        x, y = self.of_rows(data.x, data.y)
        columns, sd = list(self.outputs), data.sd
        if (is_zero := data.y[:, columns] == 0).any() or sd is not None:
            sd = np.zeros(y.shape) if sd is None else sd.copy()
            relative = np.sqrt(np.log1p((sd[:, columns] / np.exp(y[:, columns])) ** 2))
            sd[:, columns] = np.fmax(relative, _BELOW_LIMIT_SD * is_zero)
        return with_y(data, y, x=x, sd=sd)

    def of_family(self, family: Family) -> Family:
        return replace(family, tasks=[*map(self.of_data, family.tasks)])

    def of_rows(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self.of_inputs(x), _logarithms("y", y, self.outputs, self.floors[len(self.inputs) :])

    def of_inputs(self, x: Array) -> Array:
        return _logarithms("x", x, self.inputs, self.floors[: len(self.inputs)])

    def exponentials(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The inverse of `of_rows`."""
        x, y = x.copy(), y.copy()
        x[:, self.inputs], y[:, self.outputs] = (
            np.exp(x[:, self.inputs]),
            np.exp(y[:, self.outputs]),
        )
        return x, y

    def undone_bars(self, y: Array, sd: Array) -> Array:
        """The error bars of the values `y`, from those of their logarithms."""
        sd, columns = sd.copy(), list(self.outputs)
        sd[:, columns] = y[:, columns] * np.sqrt(np.expm1(sd[:, columns] ** 2))
        return sd

    def undone_inputs(self, x: Array) -> Array:
        """The inverse of `of_inputs`, zeros included."""
        x = x.copy()
        for column, floor in zip(self.inputs, self.floors, strict=False):
            x[:, column] = np.where(x[:, column] == np.log(floor), 0, np.exp(x[:, column]))
        return x

    def of_moments(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """The inverse of `undone`."""
        mean, variance, columns = mean.copy(), variance.copy(), list(self.outputs)
        spread = np.log1p((np.sqrt(variance[..., columns]) / mean[..., columns]) ** 2)
        mean[..., columns], variance[..., columns] = np.log(mean[..., columns]) - spread / 2, spread
        return mean, variance

    def undone(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """The moments of the outputs, some of which are log-normal."""
        columns = list(self.outputs)
        with np.errstate(over="ignore"):  # The caller checks that the result is finite.
            mean[..., columns] = np.exp(mean[..., columns] + variance[..., columns] / 2)
            variance[..., columns] = mean[..., columns] ** 2 * np.expm1(variance[..., columns])
        return mean, variance


def _logarithms(
    name: str, values: Array, columns: tuple[int, ...], floors: tuple[float, ...]
) -> Array:
    if not columns:
        return values
    is_logged, values = np.isin(np.arange(values.shape[1]), columns), values.copy()
    if floors:
        values[:, columns] = np.where(values[:, columns] == 0, floors, values[:, columns])
    require(name, values, ~(values <= 0) | ~is_logged, "on a log scale it must be positive")
    return np.log(values, out=values, where=is_logged)
