"""`var`, `imse` and `auto` for a model that scores configurations through its `Outlook`."""

from dataclasses import dataclass
from functools import cached_property

from pata import models
from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Utility
from pata.support import Array


@dataclass
class OutlookVariance(Utility):
    most_scored = 2000

    @cached_property
    def outlook(self) -> "models.Outlook":
        return self.situation.fit.outlook(self.situation.probe, self.situation.unmeasured)

    def scores(self, candidates: Candidates) -> Array:
        return self.outlook.variance(candidates.table)


class OutlookReduction(OutlookVariance):
    def scores(self, candidates: Candidates) -> Array:
        return self.outlook.variance_reduction(candidates.table, self._population)

    @cached_property
    def _population(self) -> Array:
        return self.situation.population_table()


class RefinedOutlookReduction(OutlookReduction):
    refines = True
