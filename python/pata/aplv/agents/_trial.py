"""An agent's stay in one world: some steps to explore it, and then the episode that counts."""

from typing import Any, NamedTuple

import numpy as np

from pata.aplv.agents._environment import move, reset

MOST_STEPS = 1000  # of an episode whose environment sets no limit


class Step(NamedTuple):
    observation: Any
    action: int
    reward: float
    next_observation: Any
    terminated: bool


class Trial:
    """Resetting with the same seed restarts the same world, so the memory stays true."""

    def __init__(self, env: Any, seed: int, explore: int, memory: Any) -> None:
        self.env, self.memory, self.seed = env, memory, seed
        self.steps_to_explore, self.is_over = explore, False
        self.reward, self.length = 0.0, 0  # of the episode that counts
        self.observation = reset(env, seed)

    def advance(self, action: int) -> Step:
        seen, reward, terminated, truncated = move(self.env, action)
        step = Step(self.observation, action, reward, seen, terminated)
        self.observation = seen
        if self.steps_to_explore:
            self.steps_to_explore -= 1
            if terminated or truncated or not self.steps_to_explore:
                self.observation = reset(self.env, self.seed)
                # The same world, but new luck: else exploring would show the draws that count.
                self.env.np_random = np.random.default_rng([self.seed, 1, self.steps_to_explore])
        else:
            self.reward, self.length = self.reward + reward, self.length + 1
            self.is_over = terminated or truncated or self.length == MOST_STEPS
        return step
