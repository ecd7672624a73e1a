"""Plans on I(s) directly: the reference for the agents that learn to act."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from pata.aplv._amortized import Amortized
from pata.aplv._training import Progress
from pata.aplv.agents._environment import EnvFactory
from pata.aplv.agents._reward_map import MapAgent, StateView
from pata.aplv.agents._trial import Trial
from pata.aplv.worlds._grid import MOVES, neighbours
from pata.support import Array, InputError

_DISCOUNT = 0.9
_EXPLORING_DISCOUNT = 0.6
_OPTIMISM = 0.1  # Standard deviations; without any, an even chance would never be tried.
_PROBES = 200  # random steps that show where the actions lead


class Planner(MapAgent):
    """Walks to the most promising cell of I(s) by the cheapest path, and plans again each step.

    While exploring, it walks to uncertain cells instead. It needs a grid whose four actions are
    up, down, left and right. The arguments are those of `A2C`.
    """

    def __init__(
        self,
        env: EnvFactory,
        model: Amortized | None = None,
        *,
        states: StateView | None = None,
        memory: int | None = None,
        explore: int = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(env, model, states, memory, explore, seed)
        if len(self._shape) != 2 or self._actions != len(MOVES):
            raise InputError(
                f"the planner needs a grid and four moves, but the states have shape {self._shape} "
                f"and there are {self._actions} actions; use A2C"
            )
        self._require_the_usual_moves()

    def fit(self, *, on_step: Progress | None = None) -> Self:
        """Learn I(s) from random play, unless the model came fitted."""
        self._pretrain(self._training_generator(), on_step)
        return self

    def _require_the_usual_moves(self) -> None:
        """Grids differ in the order of their actions. Slips, walls and jumps are let pass."""
        rng = np.random.default_rng(0)
        shifts: list[list[tuple[int, ...]]] = [[] for _ in MOVES]
        trial = self._trial(self._env, rng)
        for action in rng.integers(len(MOVES), size=_PROBES).tolist():
            step = trial.advance(action)
            before, after = (self._view(o).place for o in (step.observation, step.next_observation))
            if (shift := (after[0] - before[0], after[1] - before[1])) in MOVES:
                shifts[action].append(shift)
            trial = self._trial(self._env, rng) if trial.is_over else trial
        for action, name in enumerate(("up", "down", "left", "right")):
            if len(shifts[action]) >= 10 and MOVES[action] not in shifts[action]:
                raise InputError(
                    "the planner's actions are up, down, left and right, but action "
                    f"{self._env.action_space.start + action} never moves {name}; reorder them "
                    "with gymnasium.wrappers.TransformAction, or use A2C"
                )

    def _policy(self, trials: Sequence[Trial]) -> Array:
        (mean, spread), places = self._believe(trials)
        explores = np.array([trial.steps_to_explore > 0 for trial in trials])[:, None, None]
        rewards = np.where(explores, spread, mean + _OPTIMISM * spread)
        return plan(rewards, places, np.where(explores, _EXPLORING_DISCOUNT, _DISCOUNT))


def plan(rewards: Array, places: Sequence[Any], discount: Array | float = _DISCOUNT) -> Array:
    """The best moves on maps of rewards, (worlds, rows, columns), as a policy.

    A gain can be had only once, so a path pays every loss on its way and ends with one gain.
    """
    values = rewards
    for _ in range(2 * sum(rewards.shape[1:])):
        edged = np.pad(values, ((0, 0), (1, 1), (1, 1)), constant_values=-np.inf)
        around = [edged[:, :-2, 1:-1], edged[:, 2:, 1:-1], edged[:, 1:-1, :-2], edged[:, 1:-1, 2:]]
        onward = np.minimum(rewards, 0) + discount * np.maximum.reduce(around)
        values = np.maximum(onward, np.where(rewards > 0, rewards, -np.inf))
    worth = np.array(
        [
            [-np.inf if cell == place else world[cell] for cell in neighbours(place, world.shape)]
            for world, place in zip(values, places, strict=True)
        ]
    )
    is_best = worth >= worth.max(axis=1, keepdims=True) - 1e-12
    return is_best / is_best.sum(axis=1, keepdims=True)
