"""`auto`: the default tactic."""

from dataclasses import dataclass

from pata.acquisition.utilities._by_configuration import RefinedReduction
from pata.acquisition.utilities._variance import PredictedVariance
from pata.acquisition.utilities._variance_reduction import VarianceReduction


@dataclass
class Auto(VarianceReduction):
    """Variance reduction over a long horizon, refined off the grid."""

    horizon: int = 30

    refines = True
    most_scored = 100
    by_configuration = RefinedReduction
    for_own_model = PredictedVariance
