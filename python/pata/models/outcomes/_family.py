"""A family of plain results, and one system of it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from pata.models.core._contradiction import DECISIVE
from pata.models.core._identification import Draws
from pata.models.core._measurements import Measurements, Points, arrays_of
from pata.models.core._protocol import Likelihood
from pata.models.core._sampled_family import SampledFamily, SampledTask
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._wild_values import Wild
from pata.models.outcomes._lookahead import OutcomeLookahead
from pata.models.outcomes._output import ResultOutput
from pata.models.outcomes._wild_results import screened
from pata.support import Array, InputError, Prediction, Record
from pata.tasks import Data, Probe, Schema

_POPULATION = 512


class OutcomeFamily(SampledFamily[ResultOutput]):
    title = "plain results"
    settings_used = ()
    most_tasks = 10_000  # The GP is exact, so its cost grows with their cube.

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> Self:
        cls.require_learnable(settings, "tasks", tasks[0])
        cls.require_capacity(len(tasks))
        if schema is None:
            raise InputError("plain results can be modelled only with their configurations")
        return super().fit(settings, tasks, schema, table)

    @staticmethod
    def _fit_output(
        settings: ModelSettings, measured: Measurements, points: Points
    ) -> tuple[ResultOutput, Wild]:
        fit = partial(ResultOutput.fit, measured.encoding, measured.features)
        output, wild = screened(points, measured.features, fit)
        return output.stacked().doubting(measured.features[points.tasks[wild.rows]]), wild

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.require_no_latent_gp(OutcomeFamily.title)
        SampledFamily.require_learnable(settings, name, data)

    @staticmethod
    def _read_output(
        measured: Measurements, entry: Record, arrays: dict[str, Any], prefix: str
    ) -> ResultOutput:
        return ResultOutput.read(measured.encoding, entry, arrays, prefix)

    @property
    def embeddings(self) -> Gaussian:
        """A task is only its configuration."""
        found = [
            self.embedded_configuration(Draws(row[None], np.ones(1))) for row in self.measured.table
        ]
        return Gaussian(*map(np.array, zip(*found, strict=True)))

    def task_among(self, draws: Draws, data: Data | None) -> Task:
        return OutcomeTask(self, draws, data)

    def _unknown_task(self, data: Data | None) -> Task:
        assert self.schema is not None
        table = self.schema.spread(_POPULATION)
        logs = np.zeros(len(table)) if data is None else self.log_likelihood(data)(table)
        weights = np.exp(logs - logs.max())
        return OutcomeTask(self, Draws(table, weights / weights.sum()), data)

    def known_task(self, index: int) -> Task:
        return self.condition(self.measured.table[index], None)

    def log_likelihood(self, data: Data) -> Likelihood:
        mean, noise = self.summary_of(data)

        def log_likelihood(table: Array) -> Array:
            expected, signal = self.signals(table)
            spread = signal + noise
            terms = (mean - expected) ** 2 / spread + np.log(spread)
            return -terms.sum(axis=1, where=np.isfinite(noise)) / 2

        return log_likelihood

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        return self.signals(table)[0]

    def lookahead(self, probe: Probe, pending: Array) -> OutcomeLookahead:
        return OutcomeLookahead.of(self, pending)

    def predict(self, table: Array, x: Array) -> Prediction:
        return OutcomeLookahead(self, self.outputs).predict(table)

    def describe(self) -> list[str]:
        return [
            "The candidates are a GP over the configuration, extra trees and the average.",
            *super().describe(),
        ]

    def signals(self, table: Array) -> tuple[Array, Array]:
        """The standardised mean, and the variance without the noise: (n, E) each."""
        return OutcomeLookahead(self, self.outputs).signals(table)

    def summary_of(self, data: Data) -> tuple[Array, Array]:
        """Each output's standardised mean, and that mean's noise, which is infinite for a gap."""
        _, y, sd = arrays_of(self.measured.logarithms.of_data(data))
        parts = [(o.offset, o.scale, o.gp.noise[0], o.usual_bar) for o in self.outputs]
        offset, scale, noise, usual = np.transpose(parts)
        precisions = np.isfinite(y) / (noise + np.where(sd > 0, (sd / scale) ** 2, usual))
        with np.errstate(divide="ignore"):
            noise = 1 / precisions.sum(axis=0)
        totals = np.nansum(precisions * (y - offset) / scale, axis=0)
        return totals * np.where(np.isfinite(noise), noise, 0), noise


class OutcomeTask(SampledTask):
    """Its configuration is one of the `draws`."""

    def __init__(self, family: OutcomeFamily, draws: Draws, data: Data | None) -> None:
        super().__init__(family, data)
        self._family, self._draws = family, draws

    def predict(self, x: Any = None) -> Prediction:
        if x is not None and np.size(x):
            raise InputError("a model of plain results has no inputs; call predict() without any")
        family, (table, weights) = self._family, self._draws
        view = OutcomeLookahead(family, family.outputs)
        means, variances = view.moments(table)
        signals = view.without_noise(variances)
        if self._data is not None:
            own, noise = family.summary_of(self._data)
            # If no configuration could give such data, the data wins.
            squares = (own - means) ** 2
            is_odd = (squares / (signals + noise)).min(axis=0) / 2 > DECISIVE
            scatter, signals = variances - signals, signals + is_odd * squares
            gains = signals / (signals + noise)
            means = means + gains * (own - means)
            variances = scatter + signals / (1 + signals / noise)
        mean = weights @ means
        rows = np.zeros((1 if x is None else len(x), 1))
        return view.in_units(rows + mean, rows + weights @ (variances + (means - mean) ** 2))

    def _embedded(self) -> Gaussian:
        return self._family.embedded_configuration(self._draws)
