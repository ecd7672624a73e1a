"""`rdn`: a candidate drawn at random."""

from pata.acquisition._situation import Candidates, Stream
from pata.acquisition._utility import Needs, Utility
from pata.support import Array


class Random(Utility):
    reason = "were drawn at random"
    needs = Needs.NOTHING

    def scores(self, candidates: Candidates) -> Array:
        return self.situation.generator(Stream.RANDOM_SCORES).random(len(candidates.table))
