"""Outputs measured at some inputs, in no order: a curve or a surface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    ColumnNames,
    Indices,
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
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Origin, Probe, placed
from pata.tasks._task import SamplesTask, Task

_TYPICAL_INPUTS = 24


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
        # (n, E, 2): any number of a cell such as <0.1; and -1 for below, 1 for above, or else 0
        self._limits: Array | None = None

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

    def _measured(self) -> tuple[Array, Array, Array]:
        """The outputs; the error bars, or NaN; and the limits, or zero."""
        limits = np.zeros((*self.y.shape, 2)) if self._limits is None else self._limits
        return self.y, np.nan * self.y if self.sd is None else self.sd, limits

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
    x: Array, y: Array, names: Names, sd: Array | None = None, limits: Array | None = None
) -> Samples:
    """Without columns in x, it is a plain result."""
    from pata.tasks._outcome import Outcome  # It is a subclass.

    samples = (Samples if x.shape[1] else Outcome)(x, y, sd=sd)
    samples._names = names
    samples._limits = None if limits is None or not limits[..., 1].any() else limits
    return samples


def with_y(data: Samples, y: Array, *, x: Array | None = None, sd: Array | None = None) -> Samples:
    """The same rows with other values."""
    x, sd = data.x if x is None else x, data.sd if sd is None else sd
    return placed(named_samples(x, y, data._names, sd), data._origin)


def cell_name(name: str, data: Samples, row: int, column: int) -> str:
    """Where one value is: in the user's table, or else in the data of that `name`."""
    if data._origin is None or (titles := data._names[1]) is None:
        index = f"{row}, {column}" if data.y.shape[1] > 1 else row
        return f"{name}.y[{index}] = {data.y[row, column]:.4g}, in row {row}"
    source = PurePath(data._origin.source).name  # It ends up in models and reports.
    return f"{source}, row {data._origin.rows[row]}, column {titles[column]!r}"


@dataclass(frozen=True)
class SamplesKind(Kind):
    data: Samples

    is_dynamical = False
    methods = ("predict",)
    stored: ClassVar[tuple[str, ...]] = ("x", "y", "sd", "_limits")
    baselines: ClassVar[tuple[str, ...]] = ("average_curve", "pooled_gp", "extra_trees")
    description = "Samples with {0.inputs} x columns and {0.outputs} y columns"
    probe_form = "inputs of shape (n, {0.inputs})"
    target_label = "{}"
    symbols = ("x", "y")

    @property
    def layout(self) -> Layout:
        return Layout(SamplesKind, self.data.x.shape[1], self.data.y.shape[1], (), self.data._names)

    def rows(self) -> tuple[Array, Array]:
        return self.data.x, self.data.y

    def keyed_rows(self) -> tuple[Array, Array]:
        """What stands for a limit depends on the other rows, so the limit itself counts."""
        y, sd, limits = self.data._measured()
        stated, sides = np.nan_to_num(limits).transpose(2, 0, 1)
        bars = np.where(sides == 0, np.where(sd > 0, sd, np.nan), sides - 2)  # No bar is negative.
        return self.data.x, np.hstack([np.where(sides == 0, y, stated), bars])

    def part(self, rows: Indices) -> list[Data]:
        origin, part = (
            self.data._origin,
            self._taken(rows, slice(None), slice(None), self.data._names),
        )
        return [placed(part, origin and Origin(origin.source, origin.rows[rows]))]

    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        return placed(self._taken(slice(None), inputs, outputs, names), self.data._origin)

    def _taken(self, rows: Indices | slice, inputs: Order, outputs: Order, names: Names) -> Samples:
        data = self.data
        sd, limits = (a if a is None else a[rows][:, outputs] for a in (data.sd, data._limits))
        return named_samples(data.x[rows][:, inputs], data.y[rows][:, outputs], names, sd, limits)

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

    def squared_bars(self) -> Array:
        return np.nan_to_num(self.data._measured()[1]) ** 2

    def lies_outside(self, output: int, low: float, high: float) -> bool:
        y, _, limits = self.data._measured()
        stated, sides = limits[~np.isnan(y[:, output]), output].T
        stated = np.nan_to_num(stated, nan=np.finfo(float).tiny)  # as for <LOD
        is_out = ((sides < 0) & (stated <= low)) | ((sides > 0) & (stated >= high))
        return bool(len(is_out) and is_out.all())

    def limits(self) -> tuple[Array, Array]:
        limits = self.data._measured()[2]
        return limits[..., 0], limits[..., 1]

    def without_limits(self, stated: Data) -> Data:
        if not (is_limit := cast(Samples, stated)._measured()[2][..., 1] != 0).any():
            return self.data
        y, sd = (np.where(is_limit, np.nan, own) for own in self.data._measured()[:2])
        return with_y(self.data, y, sd=sd)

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
        x = np.concatenate([run.x for run in parts])
        y, sd, limits = map(np.concatenate, zip(*(run._measured() for run in parts), strict=True))
        has_bars = any(run.sd is not None for run in parts)
        return named_samples(x, y, parts[0]._names, sd if has_bars else None, limits)

    @classmethod
    def merged(cls, parts: Sequence[Data]) -> list[Data]:
        """In the order of their inputs."""
        if len(parts) < 2:
            return list(parts)
        whole = cast(Samples, cls.joined(parts))
        return SamplesKind(whole).part(np.lexsort([np.arange(len(whole)), *whole.x.T[::-1]]))

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        return named_samples(
            arrays["x"], arrays["y"], names, arrays.get("sd"), arrays.get("limits")
        )
