"""What new curves would teach, judged by the scores of the modes."""

from typing import TYPE_CHECKING

import numpy as np

from pata.models.core._posterior import Outlook
from pata.support import Array, Prediction, offset_and_scale, spread_rows

if TYPE_CHECKING:
    from pata.models.curves._family import CurveFamily

_SCORED_INPUTS = 100  # A sample of very many inputs stands for them all.


class CurveOutlook(Outlook):
    def __init__(self, family: "CurveFamily", x: Array, pending: Array) -> None:
        self._family, self._x = family, x
        self._sample, features = x[spread_rows(len(x), _SCORED_INPUTS)], family.features(pending)
        self._regressions = [o.modes.regression.as_if_measured(features) for o in family.outputs]
        self._sizes = [len(x) * output.modes.sizes(self._sample) for output in family.outputs]

    def predict(self, table: Array) -> Prediction:
        mean, variance = self._family.moments(table, self._x)
        return self._family.prediction(mean, variance * self._lowering(table)[:, None])

    def variance(self, table: Array) -> Array:
        outputs, x = self._family.outputs, self._sample
        noises = np.column_stack([output.noise(x) for output in outputs])
        signal = np.maximum(self._family.moments(table, x)[1] - noises, 0).mean(axis=1)
        spreads = offset_and_scale(self._family.measured.y)[1]
        return len(self._x) * (signal * self._lowering(table) / spreads**2).sum(axis=1)

    def variance_reduction(self, table: Array, population: Array) -> Array:
        features, reference = map(self._family.features, (table, population))
        pairs = zip(self._regressions, self._sizes, strict=True)
        return np.sum([r.variance_reduction(features, reference) @ s for r, s in pairs], axis=0)

    def _lowering(self, table: Array) -> Array:
        """The factor by which the pending tasks lower each variance, (n, E)."""
        features, factors = self._family.features(table), []
        for output, then, sizes in zip(
            self._family.outputs, self._regressions, self._sizes, strict=True
        ):
            now = output.modes.regression
            is_same = then is now
            factors.append(
                np.ones(len(table))
                if is_same
                else (then.predict(features)[1] @ sizes) / (now.predict(features)[1] @ sizes)
            )
        return np.column_stack(factors)
