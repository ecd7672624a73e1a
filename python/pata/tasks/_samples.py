"""Outputs measured at some inputs, in no order: a curve or a surface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    InputError,
    as_matrix,
    column_names,
    frozen_copy,
    require_same_rows,
    spread_rows,
)
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Probe, picked
from pata.tasks._task import SamplesTask, Task

_TYPICAL_INPUTS = 24


class Samples(Data):
    """Any task that is not a trajectory.

    x: the inputs, (n,) or (n, d).
    y: the outputs, (n,) or (n, E).

    The columns of data frames go by name, among tasks and in predictions.
    """

    def __init__(self, x: ArrayLike, y: ArrayLike) -> None:
        self._names = column_names(x), column_names(y)
        self._x = frozen_copy(as_matrix("x", x))
        self._y = frozen_copy(as_matrix("y", y))
        require_same_rows("x", self._x, "y", self._y)
        if self._x.shape[1] == 0 or self._y.shape[1] == 0:
            raise InputError(
                f"x has shape {self._x.shape} and y {self._y.shape}; each needs a column"
            )

    @property
    def x(self) -> Array:
        """The inputs, (n, d), read-only."""
        return self._x

    @property
    def y(self) -> Array:
        """The outputs, (n, E), read-only."""
        return self._y

    def __len__(self) -> int:
        return len(self._x)

    def __repr__(self) -> str:
        return f"<{self._kind().layout}: {len(self)} points>"

    def _kind(self) -> Kind:
        return SamplesKind(self)


def named_samples(x: Array, y: Array, names: Names) -> Samples:
    samples = Samples(x, y)
    samples._names = names
    return samples


@dataclass(frozen=True)
class SamplesKind(Kind):
    data: Samples

    is_dynamical = False
    methods = ("predict",)
    stored = ("x", "y")
    description = "Samples with {0.inputs} x columns and {0.outputs} y columns"
    probe_form = "inputs of shape (n, {0.inputs})"
    target_label = "{}"
    symbols = ("x", "y")

    @property
    def layout(self) -> Layout:
        return Layout(SamplesKind, self.data.x.shape[1], self.data.y.shape[1], (), self.data._names)

    def rows(self) -> tuple[Array, Array]:
        return self.data.x, self.data.y

    def with_columns(self, inputs: Order, outputs: Order) -> Data:
        x, y = self.rows()
        return named_samples(x[:, inputs], y[:, outputs], picked(self.data._names, inputs, outputs))

    def axis(self, input_names: Sequence[str]) -> tuple[Array, str] | None:
        return (self.data.x[:, 0], input_names[0]) if self.layout.inputs == 1 else None

    def split_few(self) -> tuple[Data, Data] | None:
        """The few are the first, middle and last point by input."""
        x, y = self.rows()
        if len(x) <= 3:
            return None
        few = np.zeros(len(x), dtype=bool)
        few[np.lexsort(x.T[::-1])[[0, len(x) // 2, -1]]] = True
        return Samples(x[few], y[few]), Samples(x[~few], y[~few])

    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        return *cast(SamplesTask, task).predict(self.data.x), self.data.y

    def probe(self) -> Probe:
        return Probe(None, self.data.x, self.data._names)

    @staticmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        """Inputs spread as those seen are."""
        seen = np.concatenate([probe.inputs for probe in probes])
        if len(distinct := np.unique(seen, axis=0)) <= _TYPICAL_INPUTS:
            return Probe(None, distinct)
        ordered = seen[np.lexsort(seen.T[::-1])]
        if seen.shape[1] == 1:
            rows = (np.arange(_TYPICAL_INPUTS) + 0.5) / _TYPICAL_INPUTS * len(seen)
            return Probe(None, ordered[rows.astype(int)])
        return Probe(None, ordered[spread_rows(len(seen), _TYPICAL_INPUTS)])

    @staticmethod
    def predict_run(task: Task, probe: Probe, horizon: int | None) -> tuple[ArrayLike, ArrayLike]:
        return cast(SamplesTask, task).predict(probe.inputs)

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        return named_samples(arrays["x"], arrays["y"], names)
