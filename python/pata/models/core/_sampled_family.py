"""What families of curves and of plain results share: a model for each output, on rows of data."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Protocol, Self, TypeVar, cast

import numpy as np

from pata.models.core._contradiction import is_contradicted, warn_of_contradiction
from pata.models.core._identification import Draws
from pata.models.core._measurements import Measurements, Points
from pata.models.core._protocol import FamilyPosterior, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._wild_values import WeighedDown, Wild, listed, warn_of_wild
from pata.support import (
    Array,
    FitWarning,
    Prediction,
    Record,
    finite_prediction,
    one_blas_thread,
    silenced,
)
from pata.tasks import Choice, Data, Layout, Schema, as_data

_RIVAL_CONFIGURATIONS = 64
_NEAR = 0.25  # of the way to each of those


class Output(Protocol):
    def stored(self, prefix: str) -> Stored: ...

    def describe(self) -> list[str]: ...


OneOutput = TypeVar("OneOutput", bound=Output)


@dataclass(frozen=True)
class SampledFamily(FamilyPosterior, Generic[OneOutput]):
    measured: Measurements
    outputs: tuple[OneOutput, ...]
    weighed_down: tuple[WeighedDown, ...]

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> Self:
        measured, outputs, cells = (
            Measurements.of(tasks, schema, table, settings.logarithms),
            [],
            [],
        )
        for column in range(measured.layout.outputs):
            points, rows = measured.points(column)
            with one_blas_thread():
                output, wild = cls._fit_output(settings, measured, points)
            outputs.append(output)
            cells += listed(tasks, measured, column, rows, wild)
        warn_of_wild([cell.where for cell in sorted(cells)])
        return cls(measured, tuple(outputs), tuple(sorted(cells)))

    @staticmethod
    @abstractmethod
    def _fit_output(
        settings: ModelSettings, measured: Measurements, points: Points
    ) -> tuple[OneOutput, Wild]: ...

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.logarithms.with_floors([data]).of_data(data)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> Self:
        header, arrays = stored
        measured = Measurements.read(header, arrays, settings.logarithms)
        outputs = [
            cls._read_output(measured, header["outputs"][index], arrays, f"output.{index}.")
            for index in range(measured.layout.outputs)
        ]
        cells = tuple(WeighedDown(**cell) for cell in header["weighed_down"])
        return cls(measured, tuple(outputs), cells)

    @staticmethod
    @abstractmethod
    def _read_output(
        measured: Measurements, entry: Record, arrays: dict[str, Any], prefix: str
    ) -> OneOutput: ...

    def stored(self) -> Stored:
        header, arrays = self.measured.stored()
        parts = [output.stored(f"output.{index}.") for index, output in enumerate(self.outputs)]
        header["outputs"] = [entry for entry, _ in parts]
        header["weighed_down"] = [cell._asdict() for cell in self.weighed_down]
        return header, arrays | {name: part for _, own in parts for name, part in own.items()}

    def __len__(self) -> int:
        return len(self.measured.table)

    @property
    def layout(self) -> Layout:
        return self.measured.layout

    @property
    def schema(self) -> Schema | None:
        return self.measured.encoding.schema

    def condition(self, row: Array | None, data: Data | None) -> Task:
        task = cast(SampledTask, super().condition(row, data))
        task._row = row
        return task

    def task(self, row: Array | None, data: Data | None) -> Task:
        if row is None:
            return self._unknown_task(data)
        task = cast(SampledTask, self.task_among(Draws(row[None], np.ones(1)), data))
        if data is not None and task._is_surprised():
            with silenced(FitWarning):  # said just now
                log_likelihood = self.log_likelihood(data)
            ours, theirs = (log_likelihood(own).max() for own in (self._near(row), self._rivals))
            if is_contradicted(ours, theirs):
                warn_of_contradiction()
                with silenced(FitWarning):
                    return self._unknown_task(data)
        return task

    def _near(self, row: Array) -> Array:
        """A model that misplaces a sharp peak a little finds it at a configuration nearby."""
        assert self.schema is not None
        is_number = [not isinstance(own, Choice) for own in self.schema.parameters.values()]
        return np.vstack([row, row + _NEAR * (self._rivals - row) * is_number])

    @abstractmethod
    def _unknown_task(self, data: Data | None) -> Task: ...

    @cached_property
    def _rivals(self) -> Array:
        assert self.schema is not None
        return np.concatenate([self.measured.table, self.schema.spread(_RIVAL_CONFIGURATIONS)])

    def describe(self) -> list[str]:
        lines = []
        for column, (name, output) in enumerate(
            zip(self.layout.titles[1], self.outputs, strict=True)
        ):
            is_logged = column in self.measured.logarithms.outputs
            lines += ["", f"Output {name}{', as its natural logarithm' * is_logged}:"]
            lines += [f"  {line}" for line in output.describe()]
        return lines

    def features(self, table: Array) -> Array:
        return self.measured.encoding.features(table)

    def prediction(self, mean: Array, variance: Array) -> Prediction:
        """In the user's units."""
        with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
            return finite_prediction(*self.measured.logarithms.undone(mean, variance))

    def embedded_configuration(self, draws: Draws | None) -> Gaussian:
        """Each number from -1 to 1 over its range, and a coordinate for each option."""
        if self.schema is None:
            return Gaussian(np.empty(0), np.empty((0, 0)))
        table, weights = draws or (self._rivals, np.full(len(self._rivals), 1 / len(self._rivals)))
        places = 2 * self.schema.features(table) - self.schema.is_ordered
        gaps = places - weights @ places
        return Gaussian(weights @ places, gaps.T * weights @ gaps + 1e-6 * np.eye(gaps.shape[1]))


class SampledTask(Task):
    """To update it is to condition the family again, on all that is known of it."""

    def __init__(self, family: SampledFamily[Any], data: Data | None) -> None:
        self._layout, self._data, self._conditioner = family.layout, data, family
        self._row: Array | None = None

    def _updated(self, data: Data) -> Task:
        both = data if self._data is None else as_data("data", [self._data, data])
        return self._conditioner.condition(self._row, both)

    def _is_surprised(self) -> bool:
        """Whether its data is so unlikely that the configuration is worth testing."""
        return True
