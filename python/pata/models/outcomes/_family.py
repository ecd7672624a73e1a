"""A family whose runs give plain numbers: a regression on the configuration for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import scipy

from pata.models.core._encoding import Encoding
from pata.models.core._mixture import Mixture
from pata.models.core._posterior import FamilyModel, Outlook, Stored
from pata.models.core._regression import REGRESSION, Regression
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.support import (
    Array,
    InputError,
    Prediction,
    finite_prediction,
    offset_and_scale,
    one_blas_thread,
)
from pata.tasks import (
    Choice,
    Data,
    Layout,
    Outcome,
    Probe,
    Schema,
    as_data,
    canonical_order,
    layout_of,
    layout_record,
    read_layout,
    read_schema,
    schema_record,
)

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP

_MOST_ROWS = 200  # With more, the repeats of a task are averaged.
_USUAL_NOISE = 0.05  # of an output's variance; error bars count in proportion to it
_POPULATION = 128
_CHUNK = 8192


@dataclass(frozen=True)
class OutcomeFamily(FamilyModel):
    settings: ModelSettings
    found_layout: Layout
    found_schema: Schema
    table: Array
    scaling: Array  # each output's offset and scale, (2, E), after any logarithm
    regressions: tuple[Regression, ...]

    has_embeddings = False

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "OutcomeFamily":
        cls.require_learnable(settings, "tasks", tasks[0])
        if schema is None:
            raise InputError("plain results can be modelled only with their configurations")
        logarithms, encoding, layout = (
            settings.logarithms.with_floors(tasks),
            Encoding(schema),
            layout_of(tasks),
        )
        logged = [cast(Outcome, logarithms.of_data(task)) for task in tasks]
        y = np.concatenate([task.y for task in logged])
        bars = np.nan_to_num(np.concatenate([0 * t.y if t.sd is None else t.sd for t in logged]))
        owners, scaling = (
            np.arange(len(tasks)).repeat([*map(len, tasks)]),
            np.array(offset_and_scale(y)),
        )
        regressions, ranks = [], canonical_order(logged, schema, table).argsort()
        for column, (scores, sd) in enumerate(
            zip(((y - scaling[0]) / scaling[1]).T, (bars / scaling[1]).T, strict=True)
        ):
            if len(rows := np.flatnonzero(~np.isnan(scores))) == 0:
                name = (layout.names[1] or range(layout.outputs))[column]
                raise InputError(f"the output {name!r} is missing in every task")
            _, firsts, groups = np.unique(
                owners[rows] if len(rows) > _MOST_ROWS else rows,
                return_index=True,
                return_inverse=True,
            )
            precisions = 1 / (1 + sd[rows] ** 2 / _USUAL_NOISE)
            factors = 1 / np.bincount(groups, precisions)
            means = factors * np.bincount(groups, precisions * scores[rows])
            order = np.lexsort([means, ranks[own := owners[rows[firsts]]]])
            features = encoding.features(table[own[order]])
            with one_blas_thread():
                regressions.append(
                    Regression.fit(
                        encoding,
                        features,
                        means[order, None],
                        factors[order],
                        np.ones(1),
                        may_be_smooth=_may_be_smooth(encoding),
                    )
                )
        return cls(settings, layout, schema, table, scaling, tuple(regressions))

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.require_no_latent_gp("plain results")
        settings.logarithms.with_floors([data]).of_data(data)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> "OutcomeFamily":
        header, arrays = stored
        layout, schema = read_layout(header["layout"]), read_schema(header["parameters"])
        encoding = Encoding(schema)
        fields = (REGRESSION.under(f"outcomes.{index}.") for index in range(layout.outputs))
        regressions = tuple(
            own.read(arrays, encoding=encoding).with_prior_of_its_draws() for own in fields
        )
        return cls(
            settings,
            layout,
            schema,
            arrays["outcomes.table"],
            arrays["outcomes.scaling"],
            regressions,
        )

    def stored(self, *, is_cache: bool) -> Stored:
        arrays = {"outcomes.table": self.table, "outcomes.scaling": self.scaling}
        for index, regression in enumerate(self.regressions):
            arrays |= REGRESSION.under(f"outcomes.{index}.").write(regression)
        parameters = schema_record(self.schema)
        return {
            "family": "outcomes",
            "layout": layout_record(self.layout),
            "parameters": parameters,
        }, arrays

    def __len__(self) -> int:
        return len(self.table)

    @property
    def layout(self) -> Layout:
        return self.found_layout

    @property
    def schema(self) -> Schema:
        return self.found_schema

    @property
    def latent(self) -> "FittedGP":
        raise self.lacks_latent_gp("plain results")

    @property
    def embeddings(self) -> Gaussian:
        """A task is only its configuration."""
        features = self.schema.features(self.table)
        return Gaussian(features, np.zeros((*features.shape, features.shape[1])))

    def takes_new_options(self) -> bool:
        return True

    def task(self, row: Array | None, data: Data | None) -> Task:
        table = self.schema.spread(_POPULATION) if row is None else row[None]
        logs = np.zeros(len(table)) if data is None else self.likelihood(data)(table)
        return self.task_among(table, np.exp(logs - logs.max()), data)

    def task_among(self, table: Array, weights: Array, data: Data | None) -> Task:
        return OutcomeTask(self, table, weights / weights.sum(), data)

    def known_task(self, index: int) -> Task:
        return self.task(self.table[index], None)

    def likelihood(self, data: Data) -> Callable[[Array], Array]:
        def log_likelihood(table: Array) -> Array:
            mean, variance = self.moments(table)
            squares = (self.scores_of(data)[:, None] - mean) ** 2 / variance
            return -np.nansum(squares + np.log(variance), axis=(0, 2)) / 2

        return log_likelihood

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        return self.moments(table)[0]

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        lowered = (own.as_if_measured(self.features(pending)) for own in self.regressions)
        return OutcomeOutlook(replace(self, regressions=tuple(lowered)))

    def predict_new(self, table: Array, x: Array) -> Prediction:
        return OutcomeOutlook(self).predict(table)

    def features(self, table: Array) -> Array:
        return self.regressions[0].encoding.features(table)

    def scores_of(self, data: Data) -> Array:
        y = cast(Outcome, self.settings.logarithms.with_floors([data]).of_data(data)).y
        return (y - self.scaling[0]) / self.scaling[1]

    def moments(self, table: Array) -> tuple[Array, Array]:
        """Standardised, and with the noise: (n, E) each."""
        chunks = np.array_split(self.features(table), len(table) // _CHUNK + 1)
        found = [
            np.concatenate([own.predict(c) for own in self.regressions], axis=2) for c in chunks
        ]
        mean, variance = np.concatenate(found, axis=1)
        return mean, variance

    @property
    def noises(self) -> Array:
        return np.array([(own.weights * own.noises).sum() for own in self.regressions])

    def prediction(self, mean: Array, variance: Array) -> Prediction:
        offset, scale = self.scaling
        return finite_prediction(
            *self.settings.logarithms.undone(offset + scale * mean, scale**2 * variance)
        )


def _may_be_smooth(encoding: Encoding) -> bool:
    """Categories have no smoothness. A fixed value is none."""
    assert encoding.schema is not None
    return not any(
        isinstance(p, Choice) and p.options[1:] for p in encoding.schema.parameters.values()
    )


class OutcomeTask(Task):
    """Its configuration is one row of a table."""

    def __init__(
        self, family: OutcomeFamily, table: Array, weights: Array, data: Data | None
    ) -> None:
        self._family, self._layout = family, family.layout
        self._table, self._weights, self._data = table, weights, data

    def predict(self, x: Any = None) -> Prediction:
        if x is not None and np.size(x):
            raise InputError("a model of plain results has no inputs; call predict() without any")
        family = self._family
        means, variances = family.moments(self._table)
        mean = self._weights @ means
        signal = np.maximum(self._weights @ (variances + (means - mean) ** 2) - family.noises, 0)
        if self._data is not None:
            gaps = family.scores_of(self._data) - mean
            share = signal / (np.isfinite(gaps).sum(axis=0) * signal + family.noises)
            mean, signal = mean + share * np.nansum(gaps, axis=0), share * family.noises
        rows = np.zeros((1 if x is None else len(x), 1))
        return family.prediction(rows + mean, rows + signal + family.noises)

    def _updated(self, data: Data) -> Task:
        both = data if self._data is None else as_data("data", [self._data, data])
        return OutcomeTask(self._family, self._table, self._weights, both)

    def _embedded(self) -> Gaussian:
        features = self._family.schema.features(self._table)
        gaps = features - self._weights @ features
        return Gaussian(self._weights @ features, gaps.T * self._weights @ gaps)


@dataclass(frozen=True)
class OutcomeOutlook(Outlook):
    family: OutcomeFamily

    def predict(self, table: Array) -> Prediction:
        mean, variance = self.family.prediction(*self.family.moments(table))
        return Prediction(mean[:, None], variance[:, None])

    def variance(self, table: Array) -> Array:
        return (self.family.moments(table)[1] - self.family.noises).sum(axis=1)

    def variance_reduction(self, table: Array, population: Array) -> Array:
        features, reference = map(self.family.features, (table, population))
        return np.hstack(
            [r.variance_reduction(features, reference) for r in self.family.regressions]
        ).sum(axis=1)

    def mixture(self, table: Array, output: int, own_share: float) -> Mixture:
        regression, features = self.family.regressions[output], self.family.features(table)
        offset, scale = self.family.scaling[:, output]
        means, variances = (part[:, 0] for part in regression.components(features))
        if own_share:
            rows, known = np.nonzero(
                scipy.spatial.distance.cdist(features, regression.features) == 0
            )
            precisions = 1 / regression.noise_factors[known]
            counts, totals = (
                np.bincount(rows, precisions * part, len(table))[:, None]
                for part in (1, regression.scores[known, 0])
            )
            gain = own_share / (own_share * counts + 1 - own_share)
            means = means + gain * (totals - counts * means)
            variances = (1 - gain * counts) ** 2 * variances + (
                1 - own_share
            ) * gain * regression.noises[0]
        means, sds = offset + scale * means, scale * np.sqrt(np.maximum(variances, 0))
        if output in self.family.settings.log_outputs:
            means = np.exp(means + sds**2 / 2)
            sds = means * np.sqrt(np.expm1(sds**2))
        return Mixture(means, sds, regression.weights[0])
