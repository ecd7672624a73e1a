"""The base of the utilities that are summed over the points that a candidate would visit."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata import models
from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Utility
from pata.support import Array, still_working

_CHUNK_POINTS = 2**13


@dataclass
class SummedUtility(Utility):
    horizon: int = 5
    propagation: str = "mean"

    most_scored = 2000.0

    @abstractmethod
    def utilities(self, points: Array, labels: tuple[Array, Array] | None) -> Array:
        """A row for each point, or for each candidate. `labels` are the moments of f there."""

    @cached_property
    def lookahead(self) -> "models.LatentLookahead":
        """The model, as if the pending tasks had been measured."""
        fitted = self.situation.fit.latent
        view = models.LatentLookahead(fitted, self.situation.probe)
        return view.condition_on_pending(fitted.centres(self.pending())).thinned(self.horizon)

    def pending(self) -> Array:
        return self.situation.unmeasured

    def scores(self, candidates: Candidates) -> Array:
        embeddings = self.situation.embeddings(candidates)
        scores, size = np.empty(len(embeddings)), max(_CHUNK_POINTS // self.lookahead.steps, 1)
        for start in range(0, len(embeddings), size):
            still_working()
            chunk = embeddings[start : start + size]
            utilities = self.utilities(*self.lookahead.paths(chunk, self.propagation))
            scores[start : start + size] = utilities.reshape(len(chunk), -1).sum(axis=1)
        # A sample of very many inputs stands for them all.
        probe = self.situation.probe
        return scores * (len(probe.inputs) / self.lookahead.steps if probe.start is None else 1)
