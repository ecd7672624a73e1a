"""Finds the candidate that a utility scores highest. It knows nothing of what is scored."""

from typing import NamedTuple

import numpy as np

from pata.acquisition._geometry import nearest_distance
from pata.acquisition._latent_grid import latent_candidates
from pata.acquisition._refinement import refine
from pata.acquisition._secs import SECS
from pata.acquisition._situation import Candidates, Situation
from pata.acquisition._tactic import TASKS_FOR_A_MODEL
from pata.acquisition._utility import Utility
from pata.support import Array

_NEAR_COPY = 0.1  # in ranges of a parameter


class Scored(NamedTuple):
    """All the candidates that a search looked at, and their scores."""

    candidates: Candidates
    scores: Array

    @property
    def best(self) -> int:
        """Rounding must not break what is really a tie."""
        return int(np.argmax(self.scores >= self.scores.max() - 1e-12 * abs(self.scores.max())))


def searches_latent_space(kind: type[Utility], situation: Situation) -> bool:
    has_model = len(situation.family.tasks) >= TASKS_FOR_A_MODEL
    return isinstance(situation.source, SECS) and has_model and not kind.is_design


def spread_out(scored: Scored, situation: Situation) -> Scored:
    """Lowers the scores around the pending configurations, if the best would nearly repeat one.

    Where runs of one configuration differ, a second run there is worth almost as much as the first.
    """
    features, table = situation.domain.schema.features, scored.candidates.table
    gap = nearest_distance(features(table[[scored.best]]), features(situation.unmeasured))
    if len(situation.unmeasured) == 0 or gap[0] >= _NEAR_COPY:
        return scored
    lowest = scored.scores.min()
    return scored._replace(
        scores=lowest + (scored.scores - lowest) * situation.local_penalty(table)
    )


def search(utility: Utility) -> Scored:
    situation = utility.situation
    if isinstance(situation.source, SECS) and searches_latent_space(type(utility), situation):
        candidates = latent_candidates(situation.source, situation)
    else:
        candidates = utility.candidates()
    scores = utility.scores(candidates)
    if not utility.refines or situation.domain.pool is not None or candidates.region is not None:
        return Scored(candidates, scores)
    table, scores = refine(
        situation.domain,
        candidates.table,
        scores,
        situation.barred,
        lambda rows: utility.scores(Candidates(rows)),
    )
    return Scored(Candidates(table), scores)
