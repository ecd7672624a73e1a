"""The paper's off-policy plug-in."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from pata.aplv._amortized import Amortized
from pata.aplv._training import Progress, reporter, training_mode
from pata.aplv.agents._agent import SIDE_BY_SIDE, Agent, draw, own_model
from pata.aplv.agents._environment import EnvFactory
from pata.aplv.agents._q_function import History, QFunction
from pata.aplv.agents._trial import Step, Trial
from pata.support import Array, InputError, SettingWarning, as_count, as_matrix, as_number, warn

DEFAULT_STEPS = 2000
PILOT_WORLDS = 64
_RANDOM_SHARE = 0.1  # of the actions in training, at its end


class QLearning(Agent):
    """Q-learning in which the short-term memory of inputs and rewards is the model's context.

    env: a function that makes a Gymnasium environment with discrete actions.
    model: `AmortizedGP()` by default, or a baseline. It is copied. One that an agent with the
        same `memory` has fitted can act at once.
    memory: how many of the last steps to keep. With None, a world is taken to stay as it is,
        and the rewards of its last 64 distinct inputs are kept.
    explore: steps in each world, with restarts, before the episode that counts.
    inputs: a function from an observation to the model's input for each action, (actions, d).
        By default the environment's `action_inputs`, or else [observation; one-hot action].
    discount, temperature: Q is r + discount max Q, and the policy is its softmax.
    """

    def __init__(
        self,
        env: EnvFactory,
        model: Amortized | None = None,
        *,
        memory: int | None = None,
        explore: int = 0,
        inputs: Callable[[Any], ArrayLike] | None = None,
        discount: float = 0.9,
        temperature: float = 0.02,
        seed: int = 0,
    ) -> None:
        super().__init__(env, memory, explore, seed)
        if inputs is not None and not callable(inputs):
            raise InputError(f"inputs is {inputs!r}; it must be a function of an observation")
        self._inputs = inputs or self._default_inputs()
        self._columns: int | None = None
        if not 0 <= as_number("discount", discount) < 1:
            raise InputError(f"discount is {discount}; it must be at least 0 and below 1")
        model = own_model(model, self._seed)
        if model._settings["classify"]:
            raise InputError("Q is a regression; make the model without classify=True")
        self._q = QFunction(model, discount, as_number("temperature", temperature, above=1e-12))

    @property
    def model(self) -> Amortized:
        """The model of Q, which can be saved."""
        return self._q.model

    def fit(self, steps: int | None = None, *, on_step: Progress | None = None) -> Self:
        """Train afresh for `steps` of Adam: by default the model's, or 2,000.

        Each also plays one move in 32 worlds. `on_step(done, total)` reports progress.
        """
        steps, report = self._step_count(steps), reporter(on_step)
        rng = self._training_generator()
        pilot = self._play(self._trials(PILOT_WORLDS, rng), rng, self._at_random)
        trials = [self._trial(trial.env, rng) for trial in pilot[:SIDE_BY_SIDE]]
        with training_mode(self._seed):
            self._q.begin([trial.memory for trial in pilot], steps)
            for step in range(steps):
                self._advance(trials, draw(exploring(self._policy(trials), step / steps), rng))
                for index, trial in enumerate(trials):
                    if trial.is_over:
                        self._q.replay.append(trial.memory)
                        trials[index] = self._trial(trial.env, rng)
                self._q.improve(rng)
                report(step + 1, steps)
        self._q.replay.clear()
        return self

    def _step_count(self, steps: int | None) -> int:
        if steps is not None:
            return as_count("steps", steps)
        own = self.model._settings["steps"]
        return DEFAULT_STEPS if own is None else as_count("the model's steps", own)

    def _policy(self, trials: Sequence[Trial]) -> Array:
        choices = np.array([self._choices(trial.observation) for trial in trials])
        self.model._require_inputs(choices.shape[2] + 1)
        if (trained := self.model._agent.get("memory", self._window)) != self._window:
            raise InputError(
                f"the model learned Q with memory={trained}, but this agent has "
                f"memory={self._window}; pass memory={trained}, or call fit() to train it afresh"
            )
        explores = [trial.steps_to_explore > 0 for trial in trials]
        return self._q.policy([trial.memory for trial in trials], choices, explores)

    def _new_memory(self) -> History:
        return History(self._window)

    def _remember(self, memory: History, step: Step) -> None:
        taken, choices = self._choices(step.observation), self._choices(step.next_observation)
        memory.add_step(taken[step.action], step.reward, choices, step.terminated)

    def _choices(self, observation: Any) -> Array:
        choices = as_matrix("inputs(observation)", self._inputs(observation), self._columns)
        if len(choices) != self._actions:
            raise InputError(
                f"inputs(observation) has {len(choices)} rows; it needs one for each of the "
                f"{self._actions} actions"
            )
        self._columns = choices.shape[1]
        return choices.copy()  # It is remembered, and the function may fill one array each time.

    def _default_inputs(self) -> Callable[[Any], ArrayLike]:
        env, is_changed = self._env, False
        while isinstance(env, gymnasium.Wrapper) and not hasattr(env, "action_inputs"):
            is_changed |= (
                isinstance(env, gymnasium.ObservationWrapper | gymnasium.ActionWrapper)
                or env.observation_space != env.env.observation_space
                or env.action_space != env.env.action_space
            )
            env = env.env
        if hasattr(env, "action_inputs"):
            if not is_changed:
                return env.action_inputs
            warn(
                "a wrapper changes the observations or the actions, so the environment's "
                "action_inputs is not used; pass inputs= to choose the model's inputs",
                SettingWarning,
            )
        try:
            gymnasium.spaces.flatdim(self._env.observation_space)
        except (ValueError, NotImplementedError):
            raise InputError(
                f"observations in {self._env.observation_space} vary in length; pass inputs=, "
                "a function from an observation to the model's input for each action"
            ) from None
        return self._with_each_action

    def _with_each_action(self, observation: Any) -> Array:
        state: Any = gymnasium.spaces.flatten(self._env.observation_space, observation)
        return np.hstack([np.tile(state, (self._actions, 1)), np.eye(self._actions)])


def exploring(policy: Array, progress: float) -> Array:
    """The policy with random actions mixed in: all at first, and few from a third of the way."""
    share = max(1 - 3 * progress, _RANDOM_SHARE)
    return (1 - share) * policy + share / policy.shape[1]
