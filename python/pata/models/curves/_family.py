"""A family of curves or surfaces, with a model for each output."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from pata.gp import require_factorisable
from pata.models._registry import family_class
from pata.models.core._encoding import Encoding
from pata.models.core._identification import Draws, draw_configurations
from pata.models.core._posterior import FamilyModel, Outlook, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Task
from pata.models.core._warps import Range
from pata.models.curves._file import Measurements, curves_record, read_curves
from pata.models.curves._outlook import CurveOutlook
from pata.models.curves._output import Output
from pata.models.curves._points import Points
from pata.models.curves._task import CurveTask, KnownTask, NewTask, arrays_of, warn_of_wild
from pata.support import (
    Array,
    FitWarning,
    InputError,
    Prediction,
    finite_prediction,
    one_blas_thread,
    spread_rows,
)
from pata.tasks import Data, Layout, Probe, Samples, Schema, canonical_order, layout_of, with_y

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP

_EVALUATIONS = 120
_POSTERIOR_POINTS = 3000
_CONTRADICTION = 15.0  # nats
_CHUNK_POINTS = 2**16


@dataclass(frozen=True)
class CurveFamily(FamilyModel):
    """Embeddings come from a latent GP, which is fitted only once something asks for them."""

    settings: ModelSettings
    measured: Measurements
    outputs: tuple[Output, ...]
    stored_latent: FamilyModel | None = field(default=None, repr=False)

    has_embeddings = False

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "CurveFamily":
        logarithms, encoding = settings.logarithms.with_floors(tasks), Encoding(schema)
        logged = [logarithms.of_data(task) for task in tasks]
        x, y, sd = (np.concatenate(part) for part in zip(*map(arrays_of, logged), strict=True))
        owners = np.repeat(np.arange(len(tasks)), [len(task) for task in tasks])
        layout, extent, most = layout_of(tasks), Range.of(x), _POSTERIOR_POINTS
        if settings.inference == "exact":
            require_factorisable("exact inference", len(x), y.shape[1], "Use inference='auto'.")
            most = len(x)
        # In an order of their own, so that that of the tasks and their rows cannot steer the fit.
        ranks = canonical_order(logged, schema, table).argsort()[owners]
        order, outputs, wild = np.lexsort([*y.T, *extent.unit(x).T[::-1], ranks]), [], []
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
        warn_of_wild(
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
            tasks.append(self.completed(x, y, KnownTask(self, index)))
        return family_class("latent").fit(self.settings, tasks, self.schema, measured.table)

    def completed(self, x: Array, y: Array, task: CurveTask) -> Data:
        """Rows on the model's scales, with their gaps filled, as a latent GP takes them."""
        if np.isnan(y).any():
            y = np.where(np.isnan(y), task._moments(self.measured.extent.unit(x))[0], y)
        return Samples(*self.measured.logarithms.exponentials(x, y))

    def task(self, row: Array | None, data: Data | None) -> Task:
        if row is None and data is not None and self.schema is not None and self._is_exact:
            # Exact data singles out a few configurations, which a fixed sample would miss.
            unknown = np.full(self.measured.table.shape[1], np.nan)
            draws = draw_configurations(self.schema, unknown, self.likelihood(data))
            return NewTask(self, draws.heaviest(8), data)
        task = NewTask(self, None if row is None else Draws(row[None], np.ones(1)), data)
        if row is not None and data is not None and task._is_surprised():
            log_likelihood = self.likelihood(data)
            best = log_likelihood(np.concatenate([self.measured.table, self._spread])).max()
            if best > log_likelihood(row[None])[0] + _CONTRADICTION:
                self.warn_of_contradiction()
                # Wild values have been named already.
                with warnings.catch_warnings(action="ignore", category=FitWarning):
                    return self.task(None, data)
        return task

    def task_among(self, table: Array, weights: Array, data: Data | None) -> Task:
        return NewTask(self, Draws(table, weights), data)

    def likelihood(self, data: Data) -> Callable[[Array], Array]:
        own = NewTask(self, None, data)._points

        def log_likelihood(table: Array) -> Array:
            pairs = zip(self.outputs, own, strict=True)
            return np.sum([o.log_likelihood(self.features(table), p) for o, p in pairs], axis=0)

        return log_likelihood

    @property
    def _is_exact(self) -> bool:
        return all(output.gps[0].is_exact for output in self.outputs)

    @cached_property
    def _spread(self) -> Array:
        assert self.schema is not None
        return self.schema.spread(64)

    def known_task(self, index: int) -> Task | None:
        is_whole = all(
            output.gps[0].points.counts[output.gps[0].points.tasks == index].sum()
            == np.isfinite(y[self.measured.owners == index]).sum()
            for output, y in zip(self.outputs, self.measured.y.T, strict=True)
        )
        return KnownTask(self, index) if is_whole else None

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        x = self.measured.extent.unit(self.measured.x[spread_rows(len(self.measured.x), 24)])
        means = self.moments(table, x)[0] / np.nanstd(self.measured.y, axis=0).clip(1e-300)
        return means.reshape(len(table), -1)

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        return CurveOutlook(self, self.inputs(probe.inputs), pending)

    def predict_new(self, table: Array, x: Array) -> Prediction:
        with np.errstate(over="ignore", invalid="ignore"):  # The result is checked.
            return self.prediction(*self.moments(table, self.inputs(x)))

    def takes_new_options(self) -> bool:
        return True

    def trusted(self, tasks: list[Data]) -> list[Data]:
        gaps = np.split(np.isnan(self.measured.y), np.cumsum([len(task) for task in tasks])[:-1])
        return [
            with_y(task, np.where(own, np.nan, task.y))
            for task, own in zip(cast(list[Samples], tasks), gaps, strict=True)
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
