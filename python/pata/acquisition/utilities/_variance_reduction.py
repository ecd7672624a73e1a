"""`imse`: by how much a whole run would lower the variance over the space."""

from dataclasses import dataclass

import numpy as np

from pata.acquisition.utilities._by_configuration import ReductionByConfiguration
from pata.acquisition.utilities._summed import SummedUtility
from pata.gp import require_factorisable
from pata.support import Array

_REFERENCE_POINTS = 360


@dataclass
class VarianceReduction(SummedUtility):
    reason = "lower the model's uncertainty most, over all the systems that you might ask about"
    by_configuration = ReductionByConfiguration

    def __post_init__(self) -> None:
        require_factorisable("scoring a run", self.lookahead.steps, 1, "Shorten the horizon.")
        # A few extreme tasks hold most of the variance, and an even sample would miss them. So
        # reference points are drawn in proportion to their variance, and weighted back.
        points = self.lookahead.paths(self.situation.population()).points
        chances = self.lookahead.variances(points).sum(axis=1) + 1e-12
        chances /= chances.sum()
        quantiles = (np.arange(_REFERENCE_POINTS) + 0.5) / _REFERENCE_POINTS
        rows, hits = np.unique(np.searchsorted(chances.cumsum(), quantiles), return_counts=True)
        weights = hits / chances[rows] * len(rows) / (_REFERENCE_POINTS * len(points))
        self._reference = points[rows]
        self._weights = weights[:, None] * self.lookahead.output_weights(points[rows])

    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        view = self.lookahead
        return view.posterior.variance_reduction(points, self._reference, view.steps, self._weights)
