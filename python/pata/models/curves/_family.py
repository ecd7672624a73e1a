"""A family of curves or surfaces."""

from typing import Any

import numpy as np

from pata.gp import require_factorisable
from pata.models.core._identification import Draws
from pata.models.core._measurements import Measurements, Points
from pata.models.core._protocol import Likelihood
from pata.models.core._sampled_family import SampledFamily
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._wild_values import Wild
from pata.models.curves._doubts import warn_of_lost_detail
from pata.models.curves._lookahead import CurveLookahead, moments
from pata.models.curves._output import CurveOutput
from pata.models.curves._structured_gp import EVALUATIONS
from pata.models.curves._task import KnownTask, NewTask, points_of, unit_inputs
from pata.support import Array, Prediction, Record, spread_rows
from pata.tasks import Data, Probe

_POSTERIOR_POINTS = 3000
_RESPONSE_INPUTS = 24


class CurveFamily(SampledFamily[CurveOutput]):
    title = "curves"
    settings_used = ("train_steps", "inference")

    @staticmethod
    def _fit_output(
        settings: ModelSettings, measured: Measurements, points: Points
    ) -> tuple[CurveOutput, Wild]:
        most, evaluations = _POSTERIOR_POINTS, settings.train_steps or EVALUATIONS
        if settings.inference == "exact":
            most, outputs = measured.y.shape
            require_factorisable("exact inference", most, outputs, "Use inference='auto'.")
        output, wild = CurveOutput.fit(
            measured.encoding, measured.features, points, evaluations, most
        )
        warn_of_lost_detail(output, wild.weighed(points))
        return output, wild

    @staticmethod
    def _read_output(
        measured: Measurements, entry: Record, arrays: dict[str, Any], prefix: str
    ) -> CurveOutput:
        return CurveOutput.read(measured.encoding, measured.features, entry, arrays, prefix)

    @property
    def embeddings(self) -> Gaussian:
        found = [KnownTask(self, index).embedding for index in range(len(self))]
        return Gaussian(*map(np.array, zip(*found, strict=True)))

    def task_among(self, draws: Draws, data: Data | None) -> Task:
        return NewTask(self, draws, data)

    def _unknown_task(self, data: Data | None) -> Task:
        is_exact = all(output.moved.is_exact for output in self.outputs)
        if self.schema is None:  # All tasks then have the one empty configuration.
            return NewTask(self, Draws(self.measured.table[:1], np.ones(1)), data)
        if data is None or not is_exact:
            return NewTask(self, None, data)
        # Exact data singles out a few configurations, which a fixed sample would miss.
        unknown = np.full(self.measured.table.shape[1], np.nan)
        return NewTask(self, self.likely_configurations(unknown, data), data)

    def log_likelihood(self, data: Data) -> Likelihood:
        pairs = list(zip(self.outputs, points_of(self, data), strict=True))
        return lambda table: np.sum(
            [output.log_likelihood(self.features(table), own) for output, own in pairs], axis=0
        )

    def known_task(self, index: int) -> Task | None:
        measured = self.measured
        kept = (output.moved.points for output in self.outputs)
        counts = [points.counts[points.tasks == measured.ranks[index]].sum() for points in kept]
        is_whole = np.isfinite(measured.y[measured.owners == index]).sum(axis=0) == counts
        return KnownTask(self, index) if is_whole.all() else None

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        x = self.outputs[0].moved.points.x
        means = moments(self, table, x[spread_rows(len(x), _RESPONSE_INPUTS)])[0]
        spreads = np.concatenate([o.extent.span * o.moved.scale.spread for o in self.outputs])
        return (means / spreads).reshape(len(table), -1)

    def lookahead(self, probe: Probe, pending: Array) -> CurveLookahead:
        return CurveLookahead(self, unit_inputs(self, probe.inputs), pending)

    def predict(self, table: Array, x: Array) -> Prediction:
        return self.prediction(*moments(self, table, unit_inputs(self, x)))

    def describe(self) -> list[str]:
        return [
            "The candidates are two GPs over the configuration and the input, a "
            "regression of the curves' principal modes, a pooled GP, extra trees and the average "
            "curve.",
            *super().describe(),
        ]
