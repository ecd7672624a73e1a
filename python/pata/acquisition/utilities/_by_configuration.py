"""`var`, `imse` and `auto` for a model that regresses on the configuration."""

from dataclasses import dataclass
from functools import cached_property

from pata import models
from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Needs, Utility
from pata.support import Array


@dataclass
class VarianceByConfiguration(Utility):
    needs = Needs.MODEL
    most_scored = 2000

    @cached_property
    def lookahead(self) -> "models.InformativeLookahead":
        return self.situation.fit.informative_lookahead(
            self.situation.probe, self.situation.unmeasured
        )

    def scores(self, candidates: Candidates) -> Array:
        return self.lookahead.variance(candidates.table)


class ReductionByConfiguration(VarianceByConfiguration):
    def scores(self, candidates: Candidates) -> Array:
        return self.lookahead.variance_reduction(candidates.table, self._population)

    @cached_property
    def _population(self) -> Array:
        return self.situation.population_table()


class RefinedReduction(ReductionByConfiguration):
    refines = True
