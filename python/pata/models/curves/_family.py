"""A family of curves or surfaces, with a model for each output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pata.gp import require_factorisable
from pata.models._encoding import Encoding
from pata.models._family_model import FamilyModel, Outlook, Stored
from pata.models._registry import family_class
from pata.models._settings import ModelSettings
from pata.models._task import Gaussian, Task
from pata.models._warps import Range
from pata.models.curves._file import Measurements, curves_record, read_curves
from pata.models.curves._outlook import CurveOutlook
from pata.models.curves._output import Conditioned, Output
from pata.models.curves._points import Points
from pata.support import (
    Array,
    InputError,
    Prediction,
    finite_prediction,
    one_blas_thread,
    spread_rows,
    warn,
)
from pata.tasks import Data, Layout, Probe, Samples, Schema, cell_name, layout_of, with_y

if TYPE_CHECKING:
    from pata.models._posterior import FittedGP

_EVALUATIONS = 120
_POSTERIOR_POINTS = 3000
_NAMED = 5  # wild values in one warning
_CHUNK_POINTS = 2**16


@dataclass(frozen=True)
class CurveFamily(FamilyModel):
    """Embeddings come from a latent GP, which is fitted only once something asks for them."""

    settings: ModelSettings
    measured: Measurements
    outputs: tuple[Output, ...]
    stored_latent: FamilyModel | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "CurveFamily":
        logarithms, encoding = settings.logarithms.with_floors(tasks), Encoding(schema)
        logged = [_samples(logarithms.of_data(task)) for task in tasks]
        x, y, sd = (np.concatenate(part) for part in zip(*map(_arrays, logged), strict=True))
        owners = np.repeat(np.arange(len(tasks)), [len(task) for task in tasks])
        layout, extent, most = layout_of(tasks), Range.of(x), _POSTERIOR_POINTS
        if settings.inference == "exact":
            require_factorisable("exact inference", len(x), y.shape[1], "Use inference='auto'.")
            most = len(x)
        # In an order of their own, so that the order of a task's rows cannot steer the fit.
        order, outputs, wild = np.lexsort([*y.T, *extent.unit(x).T[::-1], owners]), [], []
        for column in range(y.shape[1]):
            rows = order[~np.isnan(y[order, column])]
            if len(rows) == 0:
                name = (layout.names[1] or range(y.shape[1]))[column]
                raise InputError(f"the output {name!r} is missing in every row of every task")
            points = Points(
                extent.unit(x[rows]),
                y[rows, column],
                sd[rows, column] ** 2,
                np.ones(len(rows)),
                owners[rows],
            )
            with one_blas_thread():
                output, left_out = Output.fit(
                    encoding,
                    encoding.features(table),
                    points,
                    may_be_positive=column not in logarithms.outputs,
                    evaluations=settings.train_steps or _EVALUATIONS,
                    most_points=most,
                )
            outputs.append(output)
            y[rows[left_out], column] = np.nan
            wild += [(row, column) for row in rows[left_out].tolist()]
        starts = np.searchsorted(owners, owners)
        _warn_of_wild(
            [(f"tasks[{owners[r]}]", tasks[owners[r]], r - starts[r], c) for r, c in sorted(wild)]
        )
        measured = Measurements(layout, schema, table, logarithms, extent, x, y, owners)
        return cls(settings, measured, tuple(outputs))

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.logarithms.with_floors([data]).of_data(data)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> "CurveFamily":
        has_latent = "terms" in stored[0]
        latent = family_class("latent").restore(settings, stored) if has_latent else None
        return cls(settings, *read_curves(settings, *stored), latent)

    def __len__(self) -> int:
        return len(self.measured.table)

    @property
    def layout(self) -> Layout:
        return self.measured.layout

    @property
    def schema(self) -> Schema | None:
        return self.measured.schema

    @property
    def latent(self) -> "FittedGP":
        return self.latent_family.latent

    @cached_property
    def latent_family(self) -> FamilyModel:
        if self.stored_latent is not None:
            return self.stored_latent
        measured = self.measured
        tasks = []
        for index in range(len(measured.table)):
            x, y = (part[measured.owners == index] for part in (measured.x, measured.y))
            tasks.append(self.completed(x, y, _KnownTask(self, index)))
        return family_class("latent").fit(self.settings, tasks, self.schema, measured.table)

    def completed(self, x: Array, y: Array, task: "_CurveTask") -> Data:
        """Rows on the model's scales, with their gaps filled, as a latent GP takes them."""
        if np.isnan(y).any():
            y = np.where(np.isnan(y), task._moments(self.measured.extent.unit(x))[0], y)
        return Samples(*self.measured.logarithms.exponentials(x, y))

    def task(self, row: Array | None, data: Data | None) -> Task:
        return _NewTask(self, row, data)

    def known_task(self, index: int) -> Task | None:
        is_whole = all(
            output.gps[0].points.counts[output.gps[0].points.tasks == index].sum()
            == np.isfinite(y[self.measured.owners == index]).sum()
            for output, y in zip(self.outputs, self.measured.y.T, strict=True)
        )
        return _KnownTask(self, index) if is_whole else None

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        x = self.measured.extent.unit(self.measured.x[spread_rows(len(self.measured.x), 24)])
        means = self.moments(table, x)[0] / np.nanstd(self.measured.y, axis=0).clip(1e-300)
        return means.reshape(len(table), -1)

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        return CurveOutlook(self, self.inputs(probe.inputs), pending)

    def takes_new_options(self) -> bool:
        return True

    def trusted(self, tasks: list[Data]) -> list[Data]:
        gaps = np.split(np.isnan(self.measured.y), np.cumsum([len(task) for task in tasks])[:-1])
        return [
            with_y(task, np.where(own, np.nan, task.y))
            for task, own in zip(map(_samples, tasks), gaps, strict=True)
        ]

    def stored(self, *, is_cache: bool) -> Stored:
        header, arrays = curves_record(self.measured, self.outputs)
        if not is_cache or self.stored_latent or "latent_family" in vars(self):
            latent_header, latent_arrays = self.latent_family.stored(is_cache=is_cache)
            header, arrays = latent_header | header, latent_arrays | arrays
        return header | {"family": "curves"}, arrays

    def features(self, table: Array) -> Array:
        return Encoding(self.schema).features(table)

    def inputs(self, x: Array) -> Array:
        return self.measured.extent.unit(self.measured.logarithms.of_inputs(x))

    def moments(self, table: Array, x: Array) -> tuple[Array, Array]:
        """Of new tasks, with any logarithms still taken: (n, m, E) each."""
        features = self.features(table)
        parts = [
            np.stack([output.predict(rows, x) for output in self.outputs], axis=-1)
            for rows in np.array_split(
                features, min(len(table) * len(x) // _CHUNK_POINTS + 1, len(table))
            )
        ]
        mean, variance = np.concatenate(parts, axis=1)
        return mean, variance

    def prediction(self, mean: Array, variance: Array) -> Prediction:
        """In the user's units."""
        return finite_prediction(*self.measured.logarithms.undone(mean, variance))


class _CurveTask(Task):
    def __init__(self, family: CurveFamily) -> None:
        self._family, self._layout = family, family.layout

    def predict(self, x: ArrayLike) -> Prediction:
        if len(inputs := self._family.inputs(self._layout.as_inputs("x", x))) == 0:
            return Prediction(*np.empty((2, 0, self._layout.outputs)))
        with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
            return self._family.prediction(*self._moments(inputs))

    def _moments(self, x: Array) -> tuple[Array, Array]:
        raise NotImplementedError


class _KnownTask(_CurveTask):
    def __init__(self, family: CurveFamily, index: int) -> None:
        super().__init__(family)
        self._index = index

    def _moments(self, x: Array) -> tuple[Array, Array]:
        features = self._family.features(self._family.measured.table[[self._index]])
        parts = [output.predict(features, x, self._index) for output in self._family.outputs]
        mean, variance = np.stack(parts, axis=-1)[:, 0]
        return mean, variance

    def _embedded(self) -> Gaussian:
        return Gaussian(*(part[self._index] for part in self._family.latent.embeddings))


class _NewTask(_CurveTask):
    def __init__(self, family: CurveFamily, row: Array | None, data: Data | None) -> None:
        super().__init__(family)
        features = None if row is None else family.features(row[None])[0]
        layout = family.layout
        data = data or Samples(np.empty((0, layout.inputs)), np.empty((0, layout.outputs)))
        x, y, sd = _arrays(_samples(family.measured.logarithms.of_data(data)))
        self._row, self._x, self._y = row, x, y.copy()
        self._outputs: list[Conditioned] = []
        unit, wild = family.measured.extent.unit(x), []
        for column, output in enumerate(family.outputs):
            rows = np.flatnonzero(~np.isnan(y[:, column]))
            ones = np.ones(len(rows))
            own = Points(unit[rows], y[rows, column], sd[rows, column] ** 2, ones, 0 * rows)
            left_out = output.wild_among(features, own)
            self._outputs.append(
                output.given(features, own.take(np.delete(np.arange(len(rows)), left_out)))
            )
            self._y[rows[left_out], column] = np.nan
            wild += [("data", data, place, column) for place in rows[left_out].tolist()]
        _warn_of_wild(wild)

    def _moments(self, x: Array) -> tuple[Array, Array]:
        mean, variance = np.stack([output.predict(x) for output in self._outputs], axis=-1)
        return mean, variance

    def _embedded(self) -> Gaussian:
        data = self._family.completed(self._x, self._y, self) if len(self._x) else None
        return self._family.latent_family.task(self._row, data).embedding


def _samples(data: Data) -> Samples:
    assert isinstance(data, Samples)
    return data


def _arrays(data: Samples) -> tuple[Array, Array, Array]:
    return data.x, data.y, np.zeros(data.y.shape) if data.sd is None else np.nan_to_num(data.sd)


def _warn_of_wild(cells: Sequence[tuple[str, Data, int, int]]) -> None:
    if cells:
        places = [cell_name(name, _samples(data), *cell) for name, data, *cell in cells[:_NAMED]]
        more = f"; and {len(cells) - _NAMED} more" * (len(cells) > _NAMED)
        warn(
            f"left out as wild, being far from what the other values predict: {'; '.join(places)}"
            f"{more}. Correct any slip, or give a value that is real its error bar"
        )
