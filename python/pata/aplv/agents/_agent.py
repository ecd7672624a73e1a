"""What all agents share: many worlds played side by side, so that the model works on batches."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pata.aplv._amortized import Amortized
from pata.aplv._models import AmortizedGP
from pata.aplv.agents._environment import EnvFactory, make_envs, own_observation
from pata.aplv.agents._memory import MOST_REMEMBERED, Memory
from pata.aplv.agents._trial import Step, Trial
from pata.models import own_errors
from pata.support import Array, Indices, InputError, NumericalError, as_count, as_list, as_number

SIDE_BY_SIDE = 32
_TRAINING, _TESTING = 0, 1  # Streams of seeds, so that no test world is trained on.


class Agent:
    def __init__(self, env: EnvFactory, memory: int | None, explore: int, seed: int) -> None:
        self._factory, self._env = env, make_envs(env, 1)[0]
        self._window = None if memory is None else as_count("memory", memory, most=MOST_REMEMBERED)
        self._explore = as_count("explore", explore, least=0, most=10_000)
        self._seed = as_count("seed", seed, least=0, most=2**63 - 1)
        self._actions = int(self._env.action_space.n)

    def evaluate(
        self, episodes: int = 500, *, seed: int = 0, env: EnvFactory | None = None
    ) -> Array:
        """The total reward in each of so many new worlds, of `env` or of the agent's own."""
        trials = self._test(episodes, seed, env)
        for trial in trials:
            trial.env.close()  # A wrapper that records writes its file only now.
        return np.array([trial.reward for trial in trials])

    def act(
        self, observation: Any, steps: Sequence[Sequence[Any]] = (), *, seed: Any = None
    ) -> int:
        """For your own loop: the action to take, given this world's earlier `steps`.

        Each is (observation, action, reward, next observation). `seed` may be a generator.
        """
        steps, trial = as_list("steps", steps, "steps"), object.__new__(Trial)
        if seed is not None and not isinstance(seed, np.random.Generator):
            seed = as_count("seed", seed, least=0)
        trial.observation = own_observation("observation", self._env.observation_space, observation)
        trial.memory, trial.steps_to_explore = (
            self._new_memory(),
            max(self._explore - len(steps), 0),
        )
        for index, step in enumerate(steps):
            self._remember(trial.memory, self._as_step(f"steps[{index}]", step))
        with own_errors():
            (action,) = draw(self._policy([trial]), np.random.default_rng(seed))
        return int(self._env.action_space.start + action)

    def _as_step(self, name: str, step: Any) -> Step:
        seen, actions = self._env.observation_space, self._env.action_space
        if not isinstance(step, Sequence | np.ndarray) or len(step) != 4:
            raise InputError(f"{name} must be (observation, action, reward, next observation)")
        return Step(
            own_observation(f"the observation of {name}", seen, step[0]),
            int(own_observation(f"the action of {name}", actions, step[1])) - int(actions.start),
            as_number(f"the reward of {name}", step[2]),
            own_observation(f"the next observation of {name}", seen, step[3]),
            terminated=False,
        )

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
        envs = make_envs(self._factory if env is None else env, count)
        return [self._trial(made, rng) for made in envs]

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
        with own_errors():
            return self._play(self._test_trials(episodes, seed, env), np.random.default_rng(seed))


def own_model(model: Amortized | None, seed: int) -> Amortized:
    if model is not None and not isinstance(model, Amortized):
        raise InputError(f"model is {model!r}; it must be pata.aplv.AmortizedGP() or a baseline")
    return AmortizedGP(seed=seed) if model is None else copy.deepcopy(model)


def draw(probabilities: Array, rng: np.random.Generator) -> Indices:
    """One action from each row."""
    if not np.isfinite(probabilities).all():  # Or the first action would be taken, in silence.
        raise NumericalError("the policy is not finite; scale the rewards and the observations")
    passed = probabilities.cumsum(axis=1)[:, :-1] <= rng.random((len(probabilities), 1))
    return passed.sum(axis=1)
