"""How a study stands with its goals: the best so far, and what any configuration may add."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pata.acquisition import distinct, is_new
from pata.goals._beliefs import Beliefs
from pata.goals._goals import Objective, Within
from pata.goals._hypervolume import Boxes, is_pareto, undominated_boxes
from pata.models import Mixture
from pata.support import Array, DataWarning, Indices, Mask, PredictionWarning, warn
from pata.tasks import WEIGHING_ERROR, describe, kind_of

_LIKELY = 0.5
_NOTHING = 1e-12  # Chances below this have too few digits to be ranked.
_CAUTION = 0.5  # standard deviations that count against a recommendation
_ALLOWANCE = 1.5  # on the standard deviations, so that a spec's edge is not settled too soon
_AT_LIMIT = 1e-4  # of a range. A run at 40 is no near miss of < 40.
_LITTLE = 0.1  # of a goal's inputs, which the best curve may miss without a warning
_STRAY = 0.05  # of a range: beyond that, a run was no near miss, however large its values
_WORSE = 0.2  # of the merits' range: how far the reference point lies below the Pareto set


@dataclass(frozen=True)
class Standing:
    beliefs: Beliefs

    @property
    def has_objective(self) -> bool:
        return any(isinstance(goal, Objective) for goal in self.beliefs.goals)

    @property
    def objectives(self) -> list[str]:
        """Their names."""
        pairs = zip(self.beliefs.names, self.beliefs.goals, strict=True)
        return [name for name, goal in pairs if isinstance(goal, Objective)]

    @cached_property
    def are_repeatable(self) -> Mask:
        """For each task, whether today's space allows it."""
        situation = self.beliefs.situation
        return situation.whole_domain.repeatable(situation.told[: len(situation.family.tasks)])

    @cached_property
    def varied_tasks(self) -> int:
        return self.varied_among(np.ones_like(self.are_repeatable))

    def varied_among(self, are_counted: Mask) -> int:
        """How many configurations differ from the commonest in the goals' outputs.

        Equal results, as where nothing reacts, give no scale to what may lie elsewhere. Nor do the
        replicates of one configuration.
        """
        situation, rows = self.beliefs.situation, np.flatnonzero(are_counted)
        layout, tasks = situation.family.layout, [situation.family.tasks[row] for row in rows]
        columns = [
            column
            for goal in self.beliefs.goals
            if isinstance(goal, Objective) or not self.has_objective
            for column in (range(layout.outputs) if callable(goal.of) else [goal._column(layout)])
        ]
        results = (kind_of(task).rows()[1][:, columns] for task in tasks)
        counts = Counter(np.unique(y[np.isfinite(y)] + 0.0).tobytes() for y in results)
        others = len(distinct(situation.told[rows])) - 1
        return min(len(tasks) - max(counts.values()), others) if tasks else 0

    def chances(self, numbers: list[Mixture]) -> Array:
        """That all the specs are met."""
        own = [goal._chance(number) for goal, number in self._paired(numbers, Within)]
        return np.prod([np.ones(len(numbers[0].means)), *own], axis=0)

    def chances_of(self, table: Array, numbers: list[Mixture], *, hopes: bool = False) -> Array:
        """As `chances`, but a run's own limit may settle a spec, as >4 does one of at least 4.

        hopes: whether a limit that leaves the spec open counts as meeting it.
        """
        told, found = self.beliefs.situation.told[: len(self.are_repeatable)], np.ones(len(table))
        for index, (goal, number) in enumerate(zip(self.beliefs.goals, numbers, strict=True)):
            if isinstance(goal, Within):
                (least, most), (low, high) = self.beliefs.limits[index], goal._sought
                meets = (low <= least) & (most <= high) | hopes & self.beliefs.are_undecided(index)
                is_sure = ~is_new(table, told[meets]) & is_new(table, told[~meets])
                found *= np.where(is_sure, 1, goal._chance(number))
        return found

    def merits(self, numbers: list[Mixture], caution: float = 0.0) -> Array:
        """(n, objectives)"""
        pairs = self._paired(numbers, Objective)
        return np.column_stack([goal._merit(number, caution=caution) for goal, number in pairs])

    def gains(self, numbers: list[Mixture]) -> Array | None:
        """The expected improvement, or for several objectives that of the share of the
        hypervolume. None while no configuration is likely to meet the specs.
        """
        if (boxes := self._boxes) is None:
            return None
        volumes, pairs = boxes.weights[:, None], self._paired(numbers, Objective)
        for (goal, number), ends in zip(pairs, np.transpose(boxes[:2], (2, 0, 1)), strict=True):
            levels, places = np.unique(ends, return_inverse=True)
            gains = [goal._gain(number, m) if m < np.inf else 0 * number.mean for m in levels]
            low, high = np.array(gains)[places.reshape(ends.shape)]
            volumes = volumes * np.maximum(low - high, 0)
        size = np.prod(self._ranges) if len(pairs) > 1 else 1.0
        return volumes.sum(axis=0) / size * self.chances(numbers)

    def expected_improvement(self, numbers: list[Mixture]) -> Array:
        """What a run of each configuration is worth to the goals."""
        if not self.has_objective:
            spreads = (known.mean.std() + known.sd.mean() + 1e-300 for known in self._known)
            sizes = [number.sd / spread for number, spread in zip(numbers, spreads, strict=True)]
            return np.sqrt(self.doubts(numbers)) * np.mean(sizes, axis=0)
        bold = [
            number.widened(goal._boldness) if isinstance(goal, Objective) else number
            for goal, number in zip(self.beliefs.goals, numbers, strict=True)
        ]
        return self.chances(numbers) if (gains := self.gains(bold)) is None else gains

    def doubts(self, numbers: list[Mixture]) -> Array:
        """The variance of whether the specs are met, with some allowance for overconfidence."""
        chances = self.chances([number.widened(_ALLOWANCE) for number in numbers])
        return chances * np.maximum(1 - chances, 0) + 1e-12

    def columns(self, table: Array) -> dict[str, Array]:
        """What is predicted of each configuration, by the name that a frame has for it."""
        numbers = self.beliefs.of(table)
        columns: dict[str, Array] = {}
        for name, number in zip(self.beliefs.names, numbers, strict=True):
            columns |= {f"{name}_mean": number.mean, f"{name}_sd": number.sd}
        return columns | (
            {"chance_within": self.chances_of(table, numbers)}
            if self._paired(numbers, Within)
            else {}
        )

    @cached_property
    def counts_as_record(self) -> Mask:
        """Of what was told: whether it can be run again, and what the goals need was measured."""
        situation = self.beliefs.situation
        told, tasks = situation.told, len(situation.family.tasks)
        # A destructive test takes a replicate of its own for each goal.
        are_measured = [~is_new(told, told[:tasks][own]) for own in self.beliefs.are_measured]
        return np.all(are_measured, axis=0) & np.pad(self.are_repeatable, (0, len(told) - tasks))

    def best(self) -> Array:
        """The best record, their Pareto set, or for specs alone all that meet them."""
        table, domain = self._best(), self.beliefs.situation.whole_domain
        for row in table[domain.pass_limits(table)][:1]:
            warn(
                f"{describe(domain.config(row))} lies just beyond a bound or a constraint, and "
                "counts as rounded; keep to the limit when you run it again",
                PredictionWarning,
            )
        self._warn_of_short_winners(table)
        return table

    def _warn_of_short_winners(self, winners: Array) -> None:
        situation, shares = self.beliefs.situation, self.beliefs.missed_shares
        told = situation.told[: len(shares)]
        for row in winners[is_new(winners, told[shares <= _LITTLE])][:1]:
            warn(
                f"{describe(situation.domain.config(row))} was not measured at all the inputs that "
                "the goal is about, so its figures only continue a trend; measure it there, or set "
                "the goal at inputs that it reaches",
                PredictionWarning,
            )

    def _best(self) -> Array:
        situation = self.beliefs.situation
        table = distinct(situation.told[self.counts_as_record])
        self._warn_of_broken_sums()
        undecided = self._likely_by_limits()
        if len(table) == 0:
            cause = "each lies outside the bounds, the constraints or the pool's options and ranges"
            if self.are_repeatable.any():
                cause = "each that is allowed lacks a reading that the goal needs"
            warn(f"no run can be recommended: {cause}", PredictionWarning)
            return table
        numbers = self.beliefs.of(table)
        chances = self.chances_of(table, numbers)
        if len(rows := np.flatnonzero(chances >= _LIKELY)) == 0 and len(undecided):
            return undecided
        if len(rows) == 0:
            warn(
                "no configuration that was measured is likely to meet the spec; this is the "
                f"likeliest, with a chance of {chances.max():.0%}",
                PredictionWarning,
            )
            # Far from a spec all chances round to nothing, and then the nearest is the likeliest.
            misses = sum(goal._miss(number) ** 2 for goal, number in self._paired(numbers, Within))
            return table[[chances.argmax() if chances.max() > _NOTHING else np.argmin(misses)]]
        self._warn_of_unmeasured_rivals()
        if not self.has_objective:
            return table[rows[np.argsort(-chances[rows], kind="stable")]]
        self._warn_of_excluded_rivals()
        self._warn_of_open_minimum(winners := table[self._winners(table, numbers)])
        self._warn_of_equal_limits(winners)
        return winners

    def _winners(self, table: Array, numbers: list[Mixture]) -> Indices:
        rows = np.flatnonzero(self.chances_of(table, numbers) >= _LIKELY)
        if not self.has_objective:
            return rows
        merits = self.merits(numbers, _CAUTION)[rows]
        order = np.argsort(-merits[:, 0], kind="stable")
        return rows[order[:1] if merits.shape[1] == 1 else order[is_pareto(merits[order])]]

    def _warn_of_unmeasured_rivals(self) -> None:
        situation, tasks = self.beliefs.situation, len(self.are_repeatable)
        are_out = np.any([*map(self.beliefs.are_ruled_out, self.beliefs.goals)], axis=0)
        for index in () if self.has_objective else range(len(self.beliefs.goals)):
            are_out |= self.beliefs.are_undecided(index)  # Those have a warning of their own.
        is_open = self.are_repeatable & (self.counts_as_record[:tasks] | ~are_out)
        if (is_record := self.counts_as_record[:tasks][is_open]).all():
            return
        told = situation.told[:tasks][is_open]
        winners = self._winners(told, self.beliefs.of(told))
        deed = "do better" if self.has_objective else "meet the specs"
        for row in winners[~is_record[winners]][:1]:
            warn(
                f"{describe(situation.domain.config(told[row]))} is expected to {deed}, but is "
                "not recommended, as its run lacks readings that the goal needs; measure those, "
                "or set the goal at inputs that all runs reach",
                PredictionWarning,
            )

    def _warn_of_excluded_rivals(self) -> None:
        """Of those that the user can hardly have meant to exclude."""
        situation, tasks = self.beliefs.situation, len(self.are_repeatable)
        if self.are_repeatable.all():
            return
        domain, told = situation.whole_domain, situation.told[:tasks]
        features = domain.schema.features(told)
        nearest = domain.nearest(features)
        gaps = np.abs(domain.schema.features(nearest) - features).max(axis=1)
        # A logged value strays from its set point by a share of itself.
        is_logged = np.isclose(told, nearest, rtol=WEIGHING_ERROR, atol=0).all(axis=1)
        is_doubtful = (gaps > _AT_LIMIT) & (gaps <= np.where(is_logged, _STRAY, WEIGHING_ERROR))
        is_doubtful &= ~domain.break_sums(told)  # Those have been named.
        is_rival = is_doubtful & ~self.are_repeatable & self.beliefs.are_measured.all(axis=0)
        rows = np.flatnonzero(is_rival | self.counts_as_record[:tasks])
        winners = rows[self._winners(told[rows], self.beliefs.of(told[rows]))]
        for row in winners[is_rival[winners]][:1]:
            warn(
                f"{describe(domain.config(told[row]))} is expected to do better, but is not "
                "recommended, as it lies just outside the study's ranges or constraints; give "
                "wider ones if it may be run",
                PredictionWarning,
            )

    def _likely_by_limits(self) -> Array:
        """With a warning: those that may meet the specs, though their limits leave it open."""
        beliefs, tasks = self.beliefs, len(self.are_repeatable)
        specs = (index for index, goal in enumerate(beliefs.goals) if isinstance(goal, Within))
        is_open = np.any([np.zeros(tasks, bool), *map(beliefs.are_undecided, specs)], axis=0)
        is_open &= self.are_repeatable & ~self.counts_as_record[:tasks]
        if len(table := distinct(beliefs.situation.told[:tasks][is_open])):
            table = table[self.chances_of(table, beliefs.of(table), hopes=True) >= _LIKELY]
        if len(table):
            warn(
                f"{len(table)} of the measured configurations, such as "
                f"{describe(beliefs.situation.domain.config(table[0]))}, cannot be judged by the "
                "spec, as their readings are limits that leave it open; measure them within the "
                "instrument's range",
                PredictionWarning,
            )
        return table

    def _warn_of_open_minimum(self, winners: Array) -> None:
        told = self.beliefs.situation.told[: len(self.are_repeatable)]
        for index, goal in enumerate(self.beliefs.goals):
            is_open = self.beliefs.limits[index][1] == np.inf
            if goal._sought[1] == -np.inf and not is_new(winners, told[is_open]).all():
                warn(
                    f"some readings of {self.beliefs.names[index]!r} in the best run are only "
                    "limits, so its true figure may be far higher",
                    PredictionWarning,
                )

    def _warn_of_equal_limits(self, winners: Array) -> None:
        tasks = len(self.are_repeatable)
        told = self.beliefs.situation.told[:tasks]
        for index, goal in enumerate(self.beliefs.goals):
            least, most = self.beliefs.limits[index]
            is_open = (most == np.inf) if goal._sought[0] == np.inf else (least <= 0)
            rivals = distinct(told[is_open & self.counts_as_record[:tasks]])
            is_extreme = abs(goal._sought[0]) == np.inf and isinstance(goal, Objective)
            if is_extreme and len(rivals) > 1 and not is_new(winners, rivals).all():
                warn(
                    f"{len(rivals)} configurations have only a limit for "
                    f"{self.beliefs.names[index]!r}, so the readings do not show which of them is "
                    "best; measure them within the instrument's range",
                    PredictionWarning,
                )

    def _warn_of_broken_sums(self) -> None:
        situation = self.beliefs.situation
        table = distinct(situation.told[: len(situation.family.tasks)])
        if len(broken := table[situation.domain.break_sums(table)]):
            warn(
                f"{len(broken)} of the measured configurations, such as "
                f"{describe(situation.domain.config(broken[0]))}, break a constraint by more than "
                "rounding explains; the model learns from them, but they are not recommended",
                DataWarning,
            )

    def _paired(self, numbers: list[Mixture], kind: type) -> list[tuple[Any, Mixture]]:
        pairs = zip(self.beliefs.goals, numbers, strict=True)
        return [(goal, number) for goal, number in pairs if isinstance(goal, kind)]

    @cached_property
    def _known(self) -> list[Mixture]:
        """Of what was told or is pending, as the model sees it, so that noise sets no record."""
        situation = self.beliefs.situation
        return self.beliefs.of(np.concatenate([situation.told, situation.pending]))

    @cached_property
    def _ranges(self) -> Array:
        """Of the merits within today's space. Old runs beyond it would dwarf every gain."""
        situation, known = self.beliefs.situation, self._known
        if not self.are_repeatable.all():
            table = np.concatenate([situation.told, situation.pending])
            table = table[situation.whole_domain.repeatable(table)]
            known = self.beliefs.of(table if len(table) > 1 else situation.population_table())
        spreads = [number.sd.mean() for _, number in self._paired(known, Objective)]
        return np.ptp(self.merits(known), axis=0) + spreads + 1e-300

    @cached_property
    def _boxes(self) -> Boxes | None:
        """They fill what would be an improvement."""
        situation, known = self.beliefs.situation, self._known
        is_record = np.append(
            self.counts_as_record, situation.whole_domain.repeatable(situation.pending)
        )
        if not is_record.any():  # Then the best that is expected anywhere is to be beaten.
            known, is_record = self.beliefs.of(situation.population_table()), np.ones(1, bool)
        merits = self.merits(known)[is_record & (self.chances(known) >= _LIKELY)]
        if len(merits) == 0:
            return None
        if merits.shape[1] == 1:
            return Boxes(merits.max(keepdims=True), np.array([[np.inf]]), np.ones(1))
        front = merits[is_pareto(merits)]
        return undominated_boxes(front, front.min(axis=0) - _WORSE * self._ranges)
