"""Finds the candidate that a utility scores highest. It knows nothing of what is scored."""

from typing import NamedTuple

import numpy as np
import scipy

from pata.acquisition._climbing import climb
from pata.acquisition._domain import distinct
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._latent_grid import latent_candidates
from pata.acquisition._refinement import refine
from pata.acquisition._secs import SECS
from pata.acquisition._situation import Candidates, Situation
from pata.acquisition._tactic import TASKS_FOR_A_MODEL
from pata.acquisition._utility import Utility
from pata.support import Array, spread_rows

_PLOTTED = 2000
_SAME = 0.02  # in ranges of a parameter: a lab would make the same thing twice
_NEAR_COPY = 0.2  # in ranges of a parameter; neighbours on a usual grid are nearer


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


def without_copies(scored: Scored, situation: Situation) -> Scored:
    """What a lab could not tell from a pending configuration comes last. A pool's rows differ."""
    if len(situation.unmeasured) == 0 or situation.domain.pool is not None:
        return scored
    features = situation.domain.schema.features
    gaps = nearest_distance(features(scored.candidates.table), features(situation.unmeasured))
    return scored._replace(scores=np.where(gaps > _SAME, scored.scores, scored.scores.min()))


def search(utility: Utility, *, is_thorough: bool = False) -> Scored:
    """A thorough search scores every candidate, up to a large number, as a plot needs."""
    situation = utility.situation
    if isinstance(situation.source, SECS) and searches_latent_space(type(utility), situation):
        candidates = latent_candidates(situation.source, situation)
    else:
        candidates = utility.candidates()
    most = max(utility.most_scored, _PLOTTED * is_thorough)
    if len(whole := candidates.table) > most and candidates.region is None:
        rows, scores = climb(
            situation.domain.schema.features(whole),
            round(np.clip(len(whole) ** 0.5 * whole.shape[1], 32, 400)),
            lambda own: utility.scores(Candidates(whole[own])),
        )
        candidates = Candidates(whole[rows])
    else:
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


def follow_up(scored: Scored, situation: Situation, count: int) -> list[Scored]:
    """Up to `count` further picks without scoring again, once the best has been taken.

    A candidate is worth what the nearest scored one is, and less near the picks before it.
    """
    features, known = situation.domain.schema.features, scored.candidates.table
    table = situation.free_candidates().table
    table = distinct(np.concatenate([known, table[spread_rows(len(table), 2 * _PLOTTED)]]))
    points, worth = features(table), scored.scores - scored.scores.min()
    worth = worth[scipy.spatial.KDTree(features(known)).query(points)[1]] + 1e-9 * (
        worth.max() or 1
    )
    # What was taken earlier has lowered the scores already, so it shows how far that reaches.
    reach = nearest_distance(points, features(situation.taken)).mean() + 1e-12
    last, found = features(known[[scored.best]]), []
    for _ in range(count):
        worth = worth * -np.expm1(-((nearest_distance(points, last) / reach) ** 2))
        if not worth.any():
            break
        found.append(Scored(Candidates(table), worth))
        last = points[[found[-1].best]]
    return found
