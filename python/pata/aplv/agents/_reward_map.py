"""I(s): the reward expected on reaching each state, given the memory (equations 11 and 12)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces

from pata.aplv._amortized import Amortized
from pata.aplv._task import class_probabilities
from pata.aplv._training import Progress, acting_mode
from pata.aplv.agents._agent import Agent, own_model
from pata.aplv.agents._environment import EnvFactory, reset
from pata.aplv.agents._memory import Memory, stack
from pata.aplv.agents._trial import Step, Trial
from pata.support import Array, InputError, as_array, listing
from pata.tasks import Samples

StateView = Callable[[Any], tuple[Any, Any]]
_PRETRAINING_WORLDS = 2000
_MOST_STATES = 1024  # One-hot features cost the square of this in every world and step.
_MOST_NUMBERS = 2**23  # in the features of one batch of worlds


class View(NamedTuple):
    states: Array  # (S, d), or (rows, columns, d); zeros where there is nothing to know
    place: tuple[int, ...]


class Belief(NamedTuple):
    """Of the reward on reaching each state; one map for each world."""

    mean: Array
    spread: Array


class MapAgent(Agent):
    """An agent that acts on I(s)."""

    def __init__(
        self,
        env: EnvFactory,
        model: Amortized | None,
        states: StateView | None,
        memory: int | None,
        explore: int,
        seed: int,
    ) -> None:
        super().__init__(env, memory, explore, seed)
        if states is not None and not callable(states):
            raise InputError(f"states is {states!r}; it must be a function of an observation")
        space = self._env.observation_space
        self._look = _default_view(space) if states is None else partial(_checked_view, states)
        self._model = own_model(model, self._seed)
        first = self._look(reset(self._env, 0)).states
        self._shape, self._full_shape, self._numbers = first.shape[:-1], first.shape, first.size

    @property
    def model(self) -> Amortized:
        """The model of I(s), which can be saved."""
        return self._model

    def _pretrain(self, rng: np.random.Generator, on_step: Progress | None) -> None:
        """On random play, unless the model came fitted."""
        if self._model._fitted is not None:
            return
        tasks = []
        for _ in range(10):
            for trial in self._play(
                self._trials(_PRETRAINING_WORLDS // 10, rng), rng, self._at_random
            ):
                if steps := trial.memory.recall():
                    parts = (trial.memory.inputs, trial.memory.rewards)
                    tasks.append(Samples(*([part[step] for step in steps] for part in parts)))
        if not tasks:
            raise InputError("random play reached no state whose features are not all zero")
        self._model.fit(tasks, on_step=on_step)

    def _view(self, observation: Any) -> View:
        view = self._look(observation)
        if view.states.shape != self._full_shape:
            raise InputError(
                f"states(observation) gave the shape {self._full_shape} and then "
                f"{view.states.shape}; it must always give the same"
            )
        return view

    def _remember(self, memory: Memory, step: Step) -> None:
        # As it looked before: what gave the reward may be gone now.
        reached = self._view(step.observation).states[self._view(step.next_observation).place]
        if reached.any():
            memory.add(reached.copy(), step.reward)

    def _believe(self, trials: Sequence[Trial]) -> tuple[Belief, list[tuple[int, ...]]]:
        if len(trials) > (most := max(_MOST_NUMBERS // self._numbers, 1)):
            parts = [self._believe(trials[i : i + most]) for i in range(0, len(trials), most)]
            joined = map(np.concatenate, zip(*(belief for belief, _ in parts), strict=True))
            return Belief(*joined), [place for _, places in parts for place in places]
        views = [self._view(trial.observation) for trial in trials]
        states = np.array([view.states.reshape(-1, view.states.shape[-1]) for view in views])
        self._model._require_inputs(states.shape[2])
        network, classes = self._model.module.eval(), self._model._require_fitted()[1].classes
        x, y, mask = stack([(trial.memory, -1) for trial in trials], states.shape[2])
        if classes is not None:
            rewards = y[mask].numpy()
            if not (is_known := np.isclose(rewards, classes).any(axis=1)).all():
                raise InputError(
                    f"a reward is {rewards[~is_known][0, 0]:g}, but the model's classes are "
                    f"{listing(classes.tolist())}; make it without classify=True"
                )
            labels = (y - torch.from_numpy(classes)).abs().argmin(dim=2)
            y = (
                2.0
                * torch.nn.functional.one_hot(labels, len(classes)).to(y.dtype)[
                    ..., int(len(classes) == 2) :
                ]
                - 1
            )
        with acting_mode():
            mean, variance = (
                part.numpy() for part in network(x, y, torch.from_numpy(states), mask)
            )
        if classes is None:
            mean, variance = mean[..., 0], variance[..., 0]
        else:
            chances = class_probabilities(mean, variance)
            mean = chances @ classes
            variance = np.maximum(chances @ classes**2 - mean**2, 0)
        maps = (part * states.any(axis=2) for part in (mean, np.sqrt(variance)))
        return Belief(*(part.reshape(-1, *self._shape) for part in maps)), [v.place for v in views]


def _checked_view(states: StateView, observation: Any) -> View:
    rule = "it must give (S, d) and an index, or (rows, columns, d) and (row, column)"
    pair = states(observation)
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"states(observation) gave one {type(pair).__name__}; {rule}")
    # A copy, as the function may fill one array each time.
    features, place = as_array("states", pair[0]).copy(), tuple(np.ravel(pair[1]).tolist())
    if (
        features.ndim not in (2, 3)
        or features.size == 0
        or len(place) != features.ndim - 1
        or not all(
            isinstance(index, int) and 0 <= index < size
            for index, size in zip(place, features.shape, strict=False)
        )
    ):
        raise InputError(
            f"states(observation) gave the shape {features.shape} and the place {place}; {rule}"
        )
    return View(features, place)


def _default_view(space: Any) -> Callable[[Any], View]:
    if isinstance(space, spaces.Dict) and {"cells", "position"} <= set(space):
        return partial(_checked_view, lambda seen: (seen["cells"], seen["position"]))
    fault = "gives none"
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        shape = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).astype(int)
        if len(shape) <= 2 and shape.prod() <= _MOST_STATES:
            # Not checked in each step: that would take far longer than the step.
            states = np.eye(shape.prod()).reshape(*shape, -1)
            return lambda seen: View(states, tuple(np.ravel(seen - space.start).tolist()))
        if len(shape) <= 2:
            fault = f"has over {_MOST_STATES:,}, too many for one-hot features"
    raise InputError(
        f"I(s) needs a list of the states, and {space} {fault}; pass states=, a function from "
        "an observation to (the features of all states, the agent's place among them)"
    )
