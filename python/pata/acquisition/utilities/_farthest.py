"""`gscs` and `gsls`: greedy sampling, in the space of configurations or of embeddings."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pata.acquisition._geometry import nearest_distance
from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Needs, Utility
from pata.support import Array


@dataclass
class FarthestConfiguration(Utility):
    metric: str = "euclidean"
    p: float = 2.0

    reason = "lie farthest from the configurations tried so far"
    needs = Needs.HISTORY

    def scores(self, candidates: Candidates) -> Array:
        features, taken = self.situation.domain.schema.features, self.situation.taken
        gaps = nearest_distance(features(candidates.table), features(taken), self.metric, self.p)
        if len(self.situation.barred) < len(taken):  # Among replicates, the smallest group is best.
            counts = Counter(map(tuple, taken.tolist()))
            gaps -= np.array([max(counts[tuple(row)] - 1, 0) for row in candidates.table.tolist()])
        return gaps


class FarthestEmbedding(FarthestConfiguration):
    reason = "lie farthest from the known tasks in the latent space"
    needs = Needs.LATENT_GP

    def scores(self, candidates: Candidates) -> Array:
        fitted = self.situation.fit.latent
        known = np.concatenate([fitted.embeddings.mean, fitted.centres(self.situation.unmeasured)])
        return nearest_distance(self.situation.embeddings(candidates), known, self.metric, self.p)
