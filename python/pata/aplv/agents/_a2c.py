"""The paper's on-policy plug-in."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from pata.aplv._amortized import Amortized
from pata.aplv._network import mlp
from pata.aplv._training import Descent, Progress, acting_mode, reporter, training_mode
from pata.aplv.agents._agent import SIDE_BY_SIDE, draw
from pata.aplv.agents._environment import EnvFactory
from pata.aplv.agents._reward_map import MapAgent, StateView
from pata.aplv.agents._trial import Trial
from pata.support import Array, InputError, as_count, as_number

DEFAULT_STEPS = 1200
_ROLLOUT = 5  # moves in each world between updates
_REACH = 2  # cells that the actor sees in each direction, on a grid
_HIDDEN = 128
_LEARNING_RATE = 3e-3
_ENTROPY_BONUS = 0.02
_TRACE = 0.7  # of generalised advantage estimation


class A2C(MapAgent):
    """Advantage actor-critic on the map I(s) of expected rewards, whose model stays frozen.

    env: a function that makes a Gymnasium environment with discrete actions.
    model: of the reward on reaching a state, given the state's features: `AmortizedGP()` by
        default, or a baseline. It is copied. `fit` trains it on random play if it is not fitted.
    states: a function from an observation to the features of all states and the agent's place:
        (S, d) and an index, or (rows, columns, d) and (row, column). All-zero features mean an
        empty state. Not needed for `Discrete` or (row, column) observations, or for a dict of
        `"cells"` and `"position"`.
    memory: how many of the last states to keep; with None, the last 64 distinct ones.
    explore: steps in each world, with restarts, before the episode that counts.
    """

    def __init__(
        self,
        env: EnvFactory,
        model: Amortized | None = None,
        *,
        states: StateView | None = None,
        memory: int | None = None,
        explore: int = 0,
        discount: float = 0.9,
        seed: int = 0,
    ) -> None:
        super().__init__(env, model, states, memory, explore, seed)
        if not 0 <= as_number("discount", discount) <= 1:
            raise InputError(f"discount is {discount}; it must be from 0 to 1")
        self._discount = discount
        self._network: nn.Module | None = None

    def fit(self, steps: int | None = None, *, on_step: Progress | None = None) -> Self:
        """Train actor and critic afresh for `steps` of Adam, by default 1,200.

        Each plays five moves in 32 worlds. `on_step(done, total)` reports progress.
        """
        steps = DEFAULT_STEPS if steps is None else as_count("steps", steps)
        rng, report = self._training_generator(), reporter(on_step)
        self._pretrain(rng, None)
        trials = self._trials(SIDE_BY_SIDE, rng)
        with training_mode(self._seed):
            seen = self._read(trials)
            network = mlp(seen.shape[1], _HIDDEN, _HIDDEN, self._actions + 1)
            descent = Descent(network, _LEARNING_RATE, steps)
            for step in range(steps):
                loss, seen = self._roll_out(network, trials, seen, rng)
                descent.step(loss)
                report(step + 1, steps)
        self._network = network
        return self

    def _roll_out(
        self, network: nn.Module, trials: list[Trial], seen: Tensor, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """The loss of a few moves in every world, and what the actor then sees."""
        moves, scale = [], float(self._model.module.y_scale[0])
        for _ in range(_ROLLOUT):
            output = network(seen)
            log_policy = output[:, 1:].log_softmax(dim=1)
            actions = draw(log_policy.detach().exp().numpy(), rng)
            steps = self._advance(trials, actions)
            rewards = seen.new_tensor([step.reward / scale for step in steps])
            goes_on = seen.new_tensor([not step.terminated for step in steps])
            is_cut = seen.new_tensor([trial.is_over for trial in trials]) * goes_on > 0
            trials[:] = [self._trial(t.env, rng) if t.is_over else t for t in trials]
            moves.append((output[:, 0], log_policy, actions, rewards, goes_on, is_cut))
            seen = self._read(trials)
        loss, advantage, ahead = (
            seen.new_zeros(()),
            seen.new_zeros(()),
            network(seen)[:, 0].detach(),
        )
        for value, log_policy, actions, rewards, goes_on, is_cut in reversed(moves):
            # The actor is not told the time, so a time limit is no end: the value stands in.
            ahead = torch.where(is_cut, value.detach(), ahead + _TRACE * advantage)
            target = rewards + self._discount * goes_on * ahead
            advantage, ahead = target - value.detach(), value.detach()
            chosen = log_policy[np.arange(len(actions)), actions]
            entropy = -(log_policy.exp() * log_policy).sum(dim=1)
            costs = 0.5 * (target - value).square() - advantage * chosen - _ENTROPY_BONUS * entropy
            loss = loss + costs.mean() / _ROLLOUT
        return loss, seen

    def _policy(self, trials: Sequence[Trial]) -> Array:
        if self._network is None:
            raise InputError("the agent is not trained; call fit() first")
        with acting_mode():
            return self._network(self._read(trials))[:, 1:].softmax(dim=1).numpy()

    def _read(self, trials: Sequence[Trial]) -> Tensor:
        """The map and the place. A grid is also seen from the agent, which is far easier learnt."""
        (mean, spread), places = self._believe(trials)
        maps = np.stack([mean, spread], axis=1) / float(self._model.module.y_scale[0])
        here = np.zeros((len(trials), math.prod(self._shape)))
        here[np.arange(len(trials)), np.ravel_multi_index(np.array(places).T, self._shape)] = 1
        if len(self._shape) == 1:
            parts = [here, maps]
        else:
            is_inside = np.ones((len(trials), 1, *self._shape))
            edges = ((0, 0), (0, 0), (_REACH, _REACH), (_REACH, _REACH))
            edged, side = np.pad(np.hstack([maps, is_inside]), edges), 2 * _REACH + 1
            near = [
                w[:, r : r + side, c : c + side] for w, (r, c) in zip(edged, places, strict=True)
            ]
            parts = [here, np.array(near), 0.2 * maps[:, 0]]
        return torch.from_numpy(np.hstack([p.reshape(len(trials), -1) for p in parts])).float()
