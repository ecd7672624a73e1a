"""Predator and prey learn against each other, each by Q-learning on its own memory."""

from collections.abc import Sequence

import numpy as np

from pata.aplv._amortized import Amortized
from pata.aplv._training import Progress, training_mode
from pata.aplv.agents._agent import draw, own_model
from pata.aplv.agents._q_function import History, QFunction
from pata.aplv.agents._q_learning import PILOT_WORLDS, QLearning, exploring
from pata.aplv.agents._trial import Step, Trial
from pata.aplv.worlds._predator import Predator
from pata.support import Indices

_PREY_UPDATES_EVERY = 3  # It moves about that much less often.


class OpenChase(Predator):
    """The prey waits for a move of its own."""

    prey_memory: History

    def _flee(self) -> None:
        pass


class Duel(QLearning):
    """The predator's agent, which also plays and trains the prey."""

    def __init__(
        self, model: Amortized, *, memory: int, discount: float, temperature: float, seed: int
    ) -> None:
        super().__init__(
            OpenChase, model, memory=memory, discount=discount, temperature=temperature, seed=seed
        )
        self._prey = QFunction(own_model(model, seed), discount, temperature)
        self._prey_generator = np.random.default_rng([seed, 2])
        self._progress: float | None = 0.0  # of the training; None after it

    def train(self, steps: int | None, on_step: Progress) -> None:
        steps, rng = self._step_count(steps), self._training_generator()
        pilot = self._play(self._trials(4 * PILOT_WORLDS, rng), rng, self._at_random)
        histories = [trial.env.prey_memory for trial in pilot if trial.env.prey_memory.inputs]
        with training_mode(self._seed):
            self._prey.begin(histories, steps // _PREY_UPDATES_EVERY + 1)

        def train_prey(done: int, total: int) -> None:
            self._progress = done / total
            if done % _PREY_UPDATES_EVERY == 0:
                self._prey.improve(rng)
            on_step(done, total)

        self.fit(steps, on_step=train_prey)
        self._progress = None

    def _trial(self, env: OpenChase, rng: np.random.Generator) -> Trial:
        env.prey_memory = History(self._window)
        return super()._trial(env, rng)

    def _advance(self, trials: Sequence[Trial], actions: Indices) -> list[Step]:
        steps = super()._advance(trials, actions)
        if chases := [trial.env for trial in trials if trial.env._is_close]:
            self._flee(chases)
        if self._progress:
            ended = [trial.env.prey_memory for trial in trials if trial.is_over]
            self._prey.replay.extend(history for history in ended if history.inputs)
        return steps

    def _flee(self, chases: list[OpenChase]) -> None:
        choices = np.array([chase.action_inputs(chase._prey) for chase in chases])
        policy = np.full(choices.shape[:2], 1 / choices.shape[1])
        if self._progress != 0:
            policy = self._prey.policy([chase.prey_memory for chase in chases], choices)
        if self._progress:
            policy = exploring(policy, self._progress)
        actions = draw(policy, self._prey_generator)
        for chase, options, action in zip(chases, choices, actions, strict=True):
            reward = chase._move_prey(action)
            following = chase.action_inputs(chase._prey)
            chase.prey_memory.add_step(options[action], reward, following, terminated=False)
