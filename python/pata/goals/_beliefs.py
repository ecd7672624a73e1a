"""What a model believes of each goal's number, for any configurations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.acquisition import Situation
from pata.goals._goals import Goal
from pata.goals._readings import have_readings, limits_at, missed_shares
from pata.models import DRAWS, Lookahead, Mixture
from pata.support import Array, Mask, spread_rows
from pata.tasks import Family, Probe, kind_of

_CHUNK_VALUES = 2**21
_TRIED_POINTS = 64
_WEIGHTY = 0.75  # of the largest effect that one point has on a function
_TRIED_RUNS = 32
_DENSE = 3 / 2  # times the usual number of points


@dataclass(frozen=True)
class Beliefs:
    """Pending and failed configurations count as measured."""

    goals: Sequence[Goal]
    situation: Situation
    are_of_runs: bool = False  # that were made, and not of further runs of their configurations

    def of(self, table: Array, draws: int = DRAWS) -> list[Mixture]:
        layout, found = self.situation.family.layout, {}
        for lookahead, probe, indices in self._runs:
            goals, points = {}, len(probe.inputs)
            for index, goal in ((index, self.goals[index]) for index in indices):
                is_plain = not callable(goal.of)
                if is_plain and (own := lookahead.mixture(table, goal._column(layout))):
                    found[index] = own
                else:
                    goals[index] = goal
            parts = min(
                len(table) * draws * points * layout.outputs // _CHUNK_VALUES + 1, len(table)
            )
            values = []
            for chunk in np.array_split(table, parts) if goals else ():
                runs = lookahead.sample(chunk, draws)
                runs = runs.reshape(-1, *runs.shape[2:])
                values.append([goal._values(runs, layout) for goal in goals.values()])
            for index, each in zip(goals, zip(*values, strict=True), strict=True):
                found[index] = Mixture.of_draws(np.concatenate(each).reshape(len(table), draws))
        return [found[index] for index in range(len(self.goals))]

    @cached_property
    def names(self) -> list[str]:
        """Goals that are about the same number share their name, and others never do."""
        names: list[str] = []
        for index, goal in enumerate(self.goals):
            name = goal._name(self.situation.family.layout)
            first = self.goals[names.index(name)] if name in names else goal
            is_same = first.at is goal.at and (not callable(goal.of) or first.of is goal.of)
            is_free = is_same and name not in self.situation.domain.schema.parameters
            names.append(name if is_free else f"{name}_{index + 1}")
        return names

    @cached_property
    def are_measured(self) -> Mask:
        """Whether each task has the readings that each goal needs: (goals, tasks)."""
        return np.array(
            [
                have_readings(*needs, self._trusted)
                & ~self.are_ruled_out(self.goals[index])
                & ~self.are_undecided(index)
                for index, needs in self._needs.items()
            ]
        )

    @property
    def missed_shares(self) -> Array:
        """For each task, the largest share of any goal's inputs that its curve does not reach."""
        return np.max([missed_shares(*own, self._trusted) for own in self._needs.values()], axis=0)

    def are_ruled_out(self, goal: Goal) -> Mask:
        """A run that only read <80 sets no record for the highest, whatever the model expects."""
        family = self.situation.family
        if callable(goal.of):
            return np.zeros(len(family.tasks), bool)
        column = goal._column(family.layout)
        found = [kind_of(task).lies_outside(column, *goal._sought) for task in family.tasks]
        return np.array(found, bool)

    @cached_property
    def limits(self) -> dict[int, tuple[Array, Array]]:
        """As `limits_at`, by the goal's index."""
        family = self.situation.family
        none = np.full(len(family.tasks), np.nan)
        return {
            index: (none, none)
            if callable((goal := self.goals[index]).of)
            else limits_at(goal._column(family.layout), probe.inputs, family)
            for _, probe, indices in self._runs
            for index in indices
        }

    def are_undecided(self, index: int) -> Mask:
        """A run that read >3 may lie on either side of a target or of a spec's end at 4."""
        (least, most), goal = self.limits[index], self.goals[index]
        return np.any([(least < end) & (end < most) for end in goal._sought], axis=0)

    @cached_property
    def _trusted(self) -> Family:
        return self.situation.fit.trusted()

    @cached_property
    def _needs(self) -> dict[int, tuple[list[int], Array]]:
        """By the goal's index. Finding those of a function takes many calls of it."""
        return {
            index: self._needs_of(self.goals[index], lookahead, probe)
            for lookahead, probe, indices in self._runs
            for index in indices
        }

    def _needs_of(self, goal: Goal, lookahead: Lookahead, probe: Probe) -> tuple[list[int], Array]:
        """Its outputs and inputs. A function needs those that change it if other runs give them."""
        family, told = self.situation.family, self.situation.told
        if not callable(goal.of):
            return [goal._column(family.layout)], probe.inputs
        columns, points = np.arange(family.layout.outputs), np.arange(len(probe.inputs))
        results = [kind_of(task).rows()[1] for task in family.tasks]
        has_gaps = any(np.isnan(own).any() for own in results)
        are_uneven = not family.layout.kind.is_dynamical and len({*map(len, results)}) > 1
        if not (has_gaps or are_uneven):
            return columns.tolist(), probe.inputs
        runs = np.concatenate(lookahead.sample(told[spread_rows(len(told), _TRIED_RUNS)], 2))
        values = goal._values(runs, family.layout)

        def effect(is_swapped: Mask) -> float:
            mixed = np.where(is_swapped, runs[::-1], runs)
            return float(np.abs(goal._values(mixed, family.layout) - values).mean())

        needed = [column for column in columns.tolist() if effect(columns == column)]
        if not are_uneven:
            return needed, probe.inputs
        tried = np.unique(spread_rows(len(points), _TRIED_POINTS))
        effects = np.array([effect(points[:, None] == own) for own in tried])
        return needed, probe.inputs[tried[~(effects < _WEIGHTY * effects.max())]]

    @cached_property
    def _runs(self) -> list[tuple[Lookahead, Probe, list[int]]]:
        """With its probe, and its goals. Those without inputs of their own share."""
        situation = self.situation
        probes = [goal._probe(situation.family.layout) for goal in self.goals]
        pairs = [(probe, [index]) for index, probe in enumerate(probes) if probe is not None]
        if shared := [index for index, probe in enumerate(probes) if probe is None]:
            pairs.append((_usual_probe(situation), shared))
        return [(self._lookahead(probe), probe, indices) for probe, indices in pairs]

    def _lookahead(self, probe: Probe) -> Lookahead:
        own = self.situation.fit.lookahead(probe, self.situation.unmeasured)
        return own.as_measured() if self.are_of_runs else own


def _usual_probe(situation: Situation) -> Probe:
    """If all runs had the same inputs, a user's function may count on just those.

    A run with far more points than the others does not decide where they are all averaged.
    """
    probes = [kind_of(task).probe() for task in situation.family.tasks]
    if situation.given_probe is not None or probes[0].start is not None:
        return situation.probe
    most = _DENSE * np.median([len(probe.inputs) for probe in probes])
    first, *others = usual = [probe for probe in probes if len(probe.inputs) <= most]
    is_shared = first.inputs.size and all(np.array_equal(first.inputs, p.inputs) for p in others)
    return first if is_shared else situation.family.layout.kind.typical_probe(usual)
