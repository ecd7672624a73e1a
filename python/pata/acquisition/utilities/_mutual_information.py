"""`mi`: what a candidate tells about the other candidates."""

import math
from dataclasses import dataclass

import numpy as np

from pata.acquisition._situation import Candidates
from pata.acquisition.utilities._summed import SummedUtility
from pata.gp import require_factorisable
from pata.support import Array


@dataclass
class MutualInformation(SummedUtility):
    rank: int | None = None

    most_scored = math.inf
    reason = "tell most about the other candidates"

    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        return self.lookahead.posterior.mutual_information(points, self.rank or 0)

    def scores(self, candidates: Candidates) -> Array:
        """A score depends on the whole set, so it goes step by step and not in chunks."""
        embeddings, steps = self.situation.embeddings(candidates), self.lookahead.steps
        if self.rank is None:
            advice = "Use tactic=pata.Tactic('mi', rank=256) for an approximation."
            require_factorisable("exact mutual information", len(embeddings), 1, advice)
        points = self.lookahead.paths(embeddings, self.propagation).points
        return np.sum([self.utilities(points[s::steps], None).sum(1) for s in range(steps)], axis=0)
