"""Several runs of one system, as one task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.support import Array, InputError
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Probe, kind_of, layout_of
from pata.tasks._outcome import as_outcome
from pata.tasks._task import Task


class Runs(Data):
    """The runs of one system, in order. Iterate over it, or index it."""

    def __init__(self, runs: Sequence[Data]) -> None:
        self._runs, self._names = tuple(runs), layout_of(runs).names

    def __iter__(self) -> Iterator[Data]:
        return iter(self._runs)

    def __getitem__(self, index: int) -> Data:
        return self._runs[index]

    def __len__(self) -> int:
        """The rows of all runs together."""
        return sum(map(len, self._runs))

    def __repr__(self) -> str:
        return f"<{len(self._runs)} runs of {self._kind().layout}>"

    def _kind(self) -> Kind:
        return RunsKind(self)

    def _parts(self) -> Sequence[Data]:
        return self._runs


def as_data(name: str, value: Any) -> Data:
    """One task's data, which may be a list of runs, or plain numbers."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Data):
        return value[0]
    if isinstance(value, list | tuple):  # Plain results that have names can only be replicates.
        value = [as_outcome(name, run) if isinstance(run, Mapping) else run for run in value]
    value = as_outcome(name, value) or value
    if not isinstance(value, list | tuple) or not all(isinstance(run, Data) for run in value):
        kind_of(value, name)
        return value
    if not value:
        raise InputError(f"{name} is an empty list; it needs at least one run")
    layout = layout_of(value)
    conformed = (layout.conform(run, f"{name}[{index}]") for index, run in enumerate(value))
    runs = [part for run in conformed for part in run._parts()]
    return runs[0] if len(runs) == 1 else layout.kind.joined(runs) or Runs(runs)


@dataclass(frozen=True)
class RunsKind(Kind):
    """Its layout names the kind of the runs, which has all that belongs to no one task."""

    data: Runs

    @property
    def _kinds(self) -> list[Kind]:
        return [kind_of(run) for run in self.data]

    @property
    def layout(self) -> Layout:
        return layout_of(list(self.data))

    def rows(self) -> tuple[Array, Array]:
        x, y = map(np.concatenate, zip(*(kind.rows() for kind in self._kinds), strict=True))
        return x, y

    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        return Runs([kind.with_columns(inputs, outputs, names) for kind in self._kinds])

    def axis(self, input_names: Sequence[str]) -> tuple[Array, str]:
        """One run after another."""
        parts, end = [], 0.0
        for kind in self._kinds:
            parts.append(end + kind.positions())
            end = float(parts[-1][-1])
        return np.concatenate(parts), (self._kinds[0].axis(input_names) or (None, ""))[1]

    def positions(self) -> Array:
        return np.concatenate([kind.positions() for kind in self._kinds])

    def split_few(self) -> tuple[Data, Data]:
        """The few are the first run."""
        return self.data[0], as_data("runs", list(self.data)[1:])

    def without_end(self) -> Data | None:
        starts = [kind.without_end() for kind in self._kinds]
        pairs = zip(starts, self.data, strict=True)
        return Runs([start or run for start, run in pairs]) if any(starts) else None

    def forecast_of_end(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        return _stacked([kind.forecast_of_end(task) for kind in self._kinds])

    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        return _stacked([kind.predicted(task) for kind in self._kinds])

    def forecast(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        return _stacked([kind.forecast(task) for kind in self._kinds])

    def probe(self) -> Probe:
        return self.layout.kind.typical_probe([kind.probe() for kind in self._kinds])

    @staticmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        raise NotImplementedError

    @staticmethod
    def predict_run(task: Task, probe: Probe, horizon: int | None) -> tuple[ArrayLike, ArrayLike]:
        raise NotImplementedError

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        raise NotImplementedError


def _stacked(parts: Sequence[tuple[Any, Any, Array]]) -> tuple[Array, Array, Array]:
    mean, variance, truth = map(np.concatenate, zip(*parts, strict=True))
    return mean, variance, truth
