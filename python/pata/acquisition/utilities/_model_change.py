"""`emc`: the expected change of the model's weights."""

from dataclasses import dataclass

from pata.acquisition._situation import Candidates
from pata.acquisition.utilities._summed import SummedUtility
from pata.support import Array


@dataclass
class ModelChange(SummedUtility):
    p: float = 2.0

    reason = "are expected to change the model most"

    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        return self.lookahead.posterior.emc(points, self.p, labels)

    def pending(self) -> Array:
        """None count as seen: with little noise the weights move most right beside a point, so
        that would draw the pick towards them.
        """
        return self.situation.unmeasured[:0]

    def scores(self, candidates: Candidates) -> Array:
        return super().scores(candidates) * self.situation.local_penalty(candidates.table)
