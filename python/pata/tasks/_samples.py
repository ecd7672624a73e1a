"""Outputs measured at some inputs, in no order: a curve or a surface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    ColumnNames,
    InputError,
    as_array,
    as_matrix,
    column_names,
    frozen_copy,
    in_order,
    require,
    require_same_rows,
    spread_rows,
)
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Probe
from pata.tasks._task import SamplesTask, Task

_TYPICAL_INPUTS = 24


class Origin(NamedTuple):
    """Where a task's rows are in a table."""

    source: str
    rows: Any  # the name of each


class Samples(Data):
    """A curve or a surface: outputs that were measured at some inputs.

    x: the inputs, (n,) or (n, d).
    y: the outputs, (n,) or (n, E). NaN marks a value that was not measured.
    sd: known error bars, as standard deviations: shaped like y, or one for each output.

    The columns of data frames go by name, among tasks and in predictions.
    """

    _has_inputs = True

    def __init__(self, x: ArrayLike, y: ArrayLike, *, sd: ArrayLike | None = None) -> None:
        self._names = column_names(x), column_names(y)
        self._x = frozen_copy(as_matrix("x", x))
        self._y = frozen_copy(as_matrix("y", y, gaps=True))
        require_same_rows("x", self._x, "y", self._y)
        if (self._has_inputs and self._x.shape[1] == 0) or self._y.shape[1] == 0:
            raise InputError(
                f"x has shape {self._x.shape} and y {self._y.shape}; each needs a column"
            )
        self._sd = None if sd is None else _error_bars(sd, self._y, self._names[1])
        self._origin: Origin | None = None

    @property
    def x(self) -> Array:
        """The inputs, (n, d), read-only."""
        return self._x

    @property
    def y(self) -> Array:
        """The outputs, (n, E), read-only."""
        return self._y

    @property
    def sd(self) -> Array | None:
        """The error bars, (n, E), read-only; or None."""
        return self._sd

    def __len__(self) -> int:
        return len(self._x)

    def __repr__(self) -> str:
        return f"<{self._kind().layout}: {len(self)} points>"

    def _kind(self) -> Kind:
        return SamplesKind(self)


def _error_bars(value: ArrayLike, y: Array, names: ColumnNames) -> Array:
    is_one = names is not None and len(names) == 1  # Its error bars may well have another name.
    sd = as_array("sd", value if is_one else in_order("sd", value, names), gaps=True)
    if sd.shape not in (y.shape, (), y.shape[1:], *[y.shape[:1]] * (y.shape[1] == 1)):
        raise InputError(f"sd has shape {sd.shape}; it must be shaped like y, {y.shape}")
    require("sd", sd, ~(sd < 0), "an error bar cannot be negative")
    return frozen_copy(np.broadcast_to(sd.reshape(y.shape) if sd.size == y.size else sd, y.shape))


def named_samples(
    x: Array, y: Array, names: Names, sd: Array | None = None, origin: Origin | None = None
) -> Samples:
    """Without columns in x, it is a plain result."""
    from pata.tasks._outcome import Outcome  # It is a subclass.

    samples = (Samples if x.shape[1] else Outcome)(x, y, sd=sd)
    samples._names, samples._origin = names, origin
    return samples


def with_y(data: Samples, y: Array, *, x: Array | None = None, sd: Array | None = None) -> Samples:
    """The same rows with other values."""
    x, sd = data.x if x is None else x, data.sd if sd is None else sd
    return named_samples(x, y, data._names, sd, data._origin)


def cell_name(name: str, data: Samples, row: int, column: int) -> str:
    """Where one value is: in the user's table, or else in the data of that `name`."""
    if data._origin is None or (titles := data._names[1]) is None:
        index = f"{row}, {column}" if data.y.shape[1] > 1 else row
        return f"{name}.y[{index}] = {data.y[row, column]:.4g}, in row {row}"
    return f"{data._origin.source}, row {data._origin.rows[row]}, column {titles[column]!r}"


@dataclass(frozen=True)
class SamplesKind(Kind):
    data: Samples

    is_dynamical = False
    methods = ("predict",)
    stored: ClassVar[tuple[str, ...]] = ("x", "y", "sd")
    description = "Samples with {0.inputs} x columns and {0.outputs} y columns"
    probe_form = "inputs of shape (n, {0.inputs})"
    target_label = "{}"
    symbols = ("x", "y")

    @property
    def layout(self) -> Layout:
        return Layout(SamplesKind, self.data.x.shape[1], self.data.y.shape[1], (), self.data._names)

    def rows(self) -> tuple[Array, Array]:
        return self.data.x, self.data.y

    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        x, y = self.rows()
        sd = None if self.data.sd is None else self.data.sd[:, outputs]
        return named_samples(x[:, inputs], y[:, outputs], names, sd, self.data._origin)

    def axis(self, input_names: Sequence[str]) -> tuple[Array, str] | None:
        return (self.data.x[:, 0], input_names[0]) if self.layout.inputs == 1 else None

    def split_few(self) -> tuple[Data, Data] | None:
        """The few are the first, middle and last point by input."""
        (x, y), sd = self.rows(), self.data.sd
        order = np.lexsort(x.T[::-1])
        if len(order := order[~np.isnan(y[order]).all(axis=1)]) <= 3:
            return None
        few = np.isin(np.arange(len(x)), order[[0, len(order) // 2, -1]])
        given, rest = (Samples(x[r], y[r], sd=None if sd is None else sd[r]) for r in (few, ~few))
        return given, rest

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
    def joined(runs: Sequence[Data]) -> Data:
        parts = cast(Sequence[Samples], runs)
        x, y = np.concatenate([run.x for run in parts]), np.concatenate([run.y for run in parts])
        bars = [0 * run.y if run.sd is None else run.sd for run in parts]
        sd = np.concatenate(bars) if any(run.sd is not None for run in parts) else None
        return named_samples(x, y, parts[0]._names, sd)

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        return named_samples(arrays["x"], arrays["y"], names, arrays.get("sd"))
