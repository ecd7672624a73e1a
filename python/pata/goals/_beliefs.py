"""What a model believes of each goal's number, for any configurations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pata.acquisition import Situation
from pata.goals._goals import Goal
from pata.models import Mixture, Outlook
from pata.support import Array, Prediction, spread_rows
from pata.tasks import Probe, kind_of, runs_of

DRAWS = 32
_REFERENCES = 48
_CHUNK_VALUES = 2**21
# The members of a pool also differ in ways that no smooth function of their parameters tells.
_OWN_SHARE = 0.5
_NOISE_SHARE = 0.95  # of the least predicted variance


@dataclass(frozen=True)
class Beliefs:
    """Pending and failed configurations count as measured."""

    goals: Sequence[Goal]
    situation: Situation

    def of(self, table: Array, draws: int = DRAWS) -> list[Mixture]:
        layout, found = self.situation.family.layout, {}
        own_share = 0.0 if self.situation.domain.pool is None else _OWN_SHARE
        for index, goal in enumerate(self.goals):
            if self._outlook and not callable(goal.of) and goal._probe(layout) is None:
                found[index] = self._outlook.mixture(table, goal._column(layout), own_share)
        for runs, indices in self._runs:
            if wanted := [index for index in indices if found.get(index) is None]:
                values = runs.values([self.goals[index] for index in wanted], table, draws)
                found |= dict(zip(wanted, map(Mixture.of_draws, values), strict=True))
        return [mixture for _, mixture in sorted(found.items()) if mixture is not None]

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
    def _outlook(self) -> Outlook | None:
        fit, situation = self.situation.fit, self.situation
        return fit.outlook(situation.probe, situation.unmeasured) if fit.has_outlook else None

    @cached_property
    def _runs(self) -> list[tuple["_RunSampler", list[int]]]:
        """Goals without inputs of their own share one sampler."""
        probes = [goal._probe(self.situation.family.layout) for goal in self.goals]
        own = [(_RunSampler(self.situation, p), [i]) for i, p in enumerate(probes) if p is not None]
        shared = [index for index, probe in enumerate(probes) if probe is None]
        return [*own, (_RunSampler(self.situation, _usual_probe(self.situation)), shared)]


def _usual_probe(situation: Situation) -> Probe:
    """If all runs had the same inputs, a user's function may count on just those."""
    first, *others = (kind_of(task).probe() for task in situation.family.tasks)
    is_shared = first.inputs.size and all(np.array_equal(first.inputs, p.inputs) for p in others)
    is_free = situation.given_probe is None and first.start is None
    return first if is_free and is_shared else situation.probe


@dataclass(frozen=True)
class _RunSampler:
    """Draws whole runs from the mean and variance at each point, which any model gives.

    Errors are taken to go together along a run as the differences between systems do.
    """

    situation: Situation
    probe: Probe

    def values(self, goals: Sequence[Goal], table: Array, draws: int) -> Array:
        """Each goal's number for each draw, (goals, n, draws)."""
        (noise, shapes, floor), layout, found = self._shared, self.situation.family.layout, []
        for chunk in np.array_split(table, len(table) * draws * noise.size // _CHUNK_VALUES + 1):
            if len(chunk):
                mean, variance = self._predict(chunk)
                sd = np.sqrt(np.maximum(variance - noise, (1 - _NOISE_SHARE) * variance))
                runs = np.maximum(mean[:, None] + sd[:, None] * shapes[:draws], floor)
                found.append(
                    [goal._values(runs.reshape(-1, *noise.shape), layout) for goal in goals]
                )
        return np.concatenate(found, axis=1).reshape(len(goals), len(table), draws)

    @cached_property
    def _shared(self) -> tuple[Array, Array, Array]:
        """The noise's variance; unit errors, in opposite pairs; and the least outputs."""
        situation = self.situation
        tables = situation.told, situation.population_table()
        mean, variance = self._predict(
            np.concatenate([t[spread_rows(len(t), _REFERENCES)] for t in tables])
        )
        gaps = (mean - mean.mean(axis=0)).reshape(len(mean), -1)
        _, sizes, modes = np.linalg.svd(gaps / (gaps.std(axis=0) + 1e-300), full_matrices=False)
        modes *= np.sign(modes[range(len(modes)), np.abs(modes).argmax(axis=1)])[:, None]
        # Small modes are harder to predict than large ones, so they count for more among errors.
        cube = scipy.stats.qmc.Sobol(len(modes), rng=0).random(DRAWS // 2)
        normal = scipy.special.ndtri(cube.clip(1e-3, 1 - 1e-3))
        shapes = normal * (sizes + 1e-9) ** 0.7 @ modes + 1e-12 * normal[:, :1]
        shapes /= np.sqrt((shapes**2).mean(axis=0))
        shapes = np.stack([shapes, -shapes], axis=1).reshape(DRAWS, *mean.shape[1:])
        kinds = [kind_of(run) for task in situation.family.tasks for run in runs_of(task)]
        is_signed = np.concatenate([kind.rows()[1] < 0 for kind in kinds]).any(axis=0)
        floor = np.where(
            is_signed | kinds[0].is_dynamical | (mean.min(axis=(0, 1)) < 0),
            -np.inf,
            1e-9 * mean.max(axis=(0, 1)),
        )
        return _NOISE_SHARE * variance.min(axis=0), shapes, floor

    def _predict(self, table: Array) -> Prediction:
        situation = self.situation
        configs = [situation.domain.config(row) for row in table]
        return situation.fit.predict_runs(configs, self.probe, situation.unmeasured)
