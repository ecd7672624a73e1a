"""`var`: the predictive variance."""

from dataclasses import dataclass

from pata import models
from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Needs, Utility
from pata.acquisition.utilities._by_configuration import VarianceByConfiguration
from pata.acquisition.utilities._summed import SummedUtility
from pata.support import Array


@dataclass
class PredictedVariance(Utility):
    """For any model, through its predictions alone. It cannot be told of pending tasks."""

    horizon: int = 5

    reason = "are those that the model is least sure of"
    needs = Needs.MODEL
    most_scored = 2000

    def scores(self, candidates: Candidates) -> Array:
        situation = self.situation
        configs = [situation.domain.config(row) for row in candidates.table]
        runs = situation.fit.predict_runs(configs, situation.probe, self.horizon)
        scale = models.Scaling.of(situation.family.tasks).y_scale
        totals: Array = (runs.variance.sum(axis=1) / scale**2).sum(axis=1)
        return totals * situation.local_penalty(candidates.table)


class Variance(SummedUtility):
    reason = PredictedVariance.reason
    for_own_model = PredictedVariance
    by_configuration = VarianceByConfiguration

    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        return self.lookahead.variances(points)
