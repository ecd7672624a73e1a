"""`auto` in a study that has goals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.acquisition import Candidates, Needs, Utility, nearest_distance
from pata.goals._beliefs import Beliefs
from pata.goals._goals import Goal
from pata.goals._standing import Standing
from pata.gp import correlations
from pata.models import DRAWS
from pata.support import Array, StudyWarning, spread_rows, warn

_SPREAD_OUT = 4  # tasks; fewer say too little of where to look
_PATIENCE = 64  # tasks, after which equal results count as evidence that there is nothing to find
_SHORTLIST, _FEW_DRAWS = 256, 6
_WARINESS = 1.3
_REFERENCES, _REACH = 512, 0.09  # in ranges of each parameter
_CHUNK = 8192


@dataclass
class GoalUtility(Utility):
    goals: Sequence[Goal] = ()

    reason = "promise most for the goal"
    needs = Needs.MODEL
    refines = True
    most_scored = 20_000

    @cached_property
    def standing(self) -> Standing:
        return Standing(Beliefs(self.goals, self.situation))

    def scores(self, candidates: Candidates) -> Array:
        table, situation = candidates.table, self.situation
        if len(situation.family.tasks) < _SPREAD_OUT or self.standing.varied_tasks == 0:
            self.standing.beliefs.of(table[:1])  # A faulty goal is to show early.
            return self._distances(table, situation.taken)
        scores = self._screened(table)
        if self.standing.are_repeatable.sum() < _SPREAD_OUT:
            # From runs beyond the bounds, the model's doubts would stay at the far edge.
            inside = situation.taken[situation.whole_domain.repeatable(situation.taken)]
            scores *= self._distances(table, inside) if len(inside) else 1
        if not self.standing.has_objective:
            scores *= self._doubt_around(table)
        if len(failed := situation.unmeasured[len(situation.pending) :]):
            # A run is the likelier to fail, the nearer it is to failures than to successes.
            bad, good = (self._distances(table, own) + 1e-6 for own in (failed, situation.told))
            scores /= 1 + (_WARINESS * good / bad) ** 16
        return scores

    def left_to_gain(self, table: Array) -> float:
        """The largest expected improvement; for specs alone, the share that may be misjudged."""
        standing, count = self.standing, len(self.situation.family.tasks)
        if standing.varied_tasks == 0 and count >= _PATIENCE:
            warn(f"all {count} results are equal, so nothing shows where to gain", StudyWarning)
            return 0.0
        allowed = standing.are_repeatable  # Runs beyond the bounds may say little of the inside.
        is_early = standing.varied_among(allowed) + 1 < 2 * _SPREAD_OUT
        is_early = is_early and allowed.sum() < _PATIENCE
        if standing.varied_tasks == 0 or (is_early and standing.has_objective):
            return np.inf
        if standing.has_objective and not standing.counts_as_record.any():
            return np.inf
        numbers = standing.beliefs.of(table)
        if not standing.has_objective:
            return float(np.mean(0.5 - np.abs(standing.chances(numbers) - 0.5)))
        return np.inf if (gains := standing.gains(numbers)) is None else float(gains.max())

    def _screened(self, table: Array) -> Array:
        """A user's function is slow to call, so a few draws first rule out most candidates."""
        if len(table) <= 2 * _SHORTLIST or not any(callable(goal.of) for goal in self.goals):
            return self._expected_improvement(table, DRAWS)
        scores = self._expected_improvement(table, _FEW_DRAWS)
        kept = np.argsort(-scores, kind="stable")[:_SHORTLIST]
        exact = self._expected_improvement(table[kept], DRAWS)
        scores = np.minimum(scores, np.median(exact))
        scores[kept] = exact
        return scores

    def _expected_improvement(self, table: Array, draws: int) -> Array:
        standing, chunks = self.standing, np.array_split(table, len(table) // _CHUNK + 1)
        return np.concatenate(
            [standing.expected_improvement(standing.beliefs.of(c, draws)) for c in chunks]
        )

    def _doubt_around(self, table: Array) -> Array:
        """A run also settles its neighbours, of which one on a face of the space has few."""
        features = self.situation.domain.schema.features
        reference, doubts = self._reference
        reach = _REACH * table.shape[1] ** 0.5
        return correlations(features(table), features(reference), reach) @ doubts + 1e-9

    @cached_property
    def _reference(self) -> tuple[Array, Array]:
        table, standing = self.situation.population_table(), self.standing
        table = table[np.unique(spread_rows(len(table), _REFERENCES))]
        return table, standing.doubts(standing.beliefs.of(table, _FEW_DRAWS))

    def _distances(self, table: Array, known: Array) -> Array:
        features = self.situation.domain.schema.features
        return nearest_distance(features(table), features(known))
