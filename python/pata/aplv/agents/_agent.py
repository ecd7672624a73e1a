"""What all agents share: many worlds played side by side, so that the model works on batches."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from pata._checks import Array, Indices, as_count
from pata._errors import InputError
from pata.aplv._amortized import Amortized
from pata.aplv._models import AmortizedGP
from pata.aplv.agents._memory import MOST_REMEMBERED, Memory
from pata.aplv.agents._trial import Step, Trial

EnvFactory = Callable[[], gymnasium.Env[Any, Any]]
SIDE_BY_SIDE = 32
_TRAINING, _TESTING = 0, 1  # Streams of seeds, so that no test world is trained on.


class Agent:
    def __init__(self, env: EnvFactory, memory: int | None, explore: int, seed: int) -> None:
        self._factory, self._env = env, make_env(env)
        self._window = None if memory is None else as_count("memory", memory, most=MOST_REMEMBERED)
        self._explore = as_count("explore", explore, least=0, most=10_000)
        self._seed = as_count("seed", seed, least=0, most=2**63 - 1)
        self._actions = int(self._env.action_space.n)

    def evaluate(
        self, episodes: int = 500, *, seed: int = 0, env: EnvFactory | None = None
    ) -> Array:
        """The total reward in each of so many new worlds, of `env` or of the agent's own."""
        return np.array([trial.reward for trial in self._test(episodes, seed, env)])

    def act(
        self, observation: Any, steps: Sequence[Sequence[Any]] = (), *, seed: Any = None
    ) -> int:
        """For your own loop: the action to take, given this world's earlier `steps`.

        Each is (observation, action, reward, next observation). `seed` may be a generator.
        """
        first, trial = int(self._env.action_space.start), object.__new__(Trial)
        trial.observation, trial.memory = observation, self._new_memory()
        trial.steps_to_explore = max(self._explore - len(steps), 0)
        for index, step in enumerate(steps):
            if len(step) != 4 or not self._env.action_space.contains(step[1]):
                raise InputError(
                    f"steps[{index}] must be (observation, action, reward, next observation)"
                )
            self._remember(trial.memory, Step(step[0], step[1] - first, step[2], step[3], False))
        return first + int(draw(self._policy([trial]), np.random.default_rng(seed))[0])

    def _policy(self, trials: Sequence[Trial]) -> Array:
        """The probability of each action, (trials, actions)."""
        raise NotImplementedError

    def _remember(self, memory: Any, step: Step) -> None:
        """An agent without a model keeps nothing."""

    def _new_memory(self) -> Memory:
        return Memory(self._window)

    def _training_generator(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, _TRAINING])

    def _trial(self, env: Any, rng: np.random.Generator) -> Trial:
        return Trial(env, int(rng.integers(2**31)), self._explore, self._new_memory())

    def _trials(self, count: int, rng: np.random.Generator, env: Any = None) -> list[Trial]:
        return [self._trial(make_env(env or self._factory), rng) for _ in range(count)]

    def _advance(self, trials: Sequence[Trial], actions: Indices) -> list[Step]:
        steps = [trial.advance(int(action)) for trial, action in zip(trials, actions, strict=True)]
        for trial, step in zip(trials, steps, strict=True):
            self._remember(trial.memory, step)
        return steps

    def _play(
        self,
        trials: list[Trial],
        rng: np.random.Generator,
        policy: Callable[[Sequence[Trial]], Array] | None = None,
    ) -> list[Trial]:
        """To their ends."""
        for start in range(0, len(trials), 8 * SIDE_BY_SIDE):
            while running := [t for t in trials[start : start + 8 * SIDE_BY_SIDE] if not t.is_over]:
                self._advance(running, draw((policy or self._policy)(running), rng))
        return trials

    def _at_random(self, trials: Sequence[Trial]) -> Array:
        return np.full((len(trials), self._actions), 1 / self._actions)

    def _test_trials(self, episodes: int, seed: int, env: Any = None) -> list[Trial]:
        rng = np.random.default_rng([as_count("seed", seed, least=0), _TESTING])
        trials = self._trials(as_count("episodes", episodes), rng, env)
        for space in ("observation_space", "action_space"):
            if getattr(trials[0].env, space) != getattr(self._env, space):
                raise InputError(f"env has another {space} than the one that the agent is for")
        return trials

    def _test(self, episodes: int, seed: int, env: Any = None) -> list[Trial]:
        return self._play(self._test_trials(episodes, seed, env), np.random.default_rng(seed))


def make_env(factory: Any) -> Any:
    if not callable(factory):
        raise InputError(
            f"env is {factory!r}; it must be a function that makes an environment, such as "
            "lambda: gymnasium.make(name), because many are played at once"
        )
    env = factory()
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"env() gave {type(env).__name__}; it must give a gymnasium.Env")
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        raise InputError(f"the actions are {env.action_space}; an agent needs Discrete ones")
    return env


def own_model(model: Amortized | None, seed: int) -> Amortized:
    if model is not None and not isinstance(model, Amortized):
        raise InputError(f"model is {model!r}; it must be pata.aplv.AmortizedGP() or a baseline")
    return AmortizedGP(seed=seed) if model is None else copy.deepcopy(model)


def draw(probabilities: Array, rng: np.random.Generator) -> Indices:
    """One action from each row."""
    passed = probabilities.cumsum(axis=1)[:, :-1] <= rng.random((len(probabilities), 1))
    return passed.sum(axis=1)
