"""A factory of Gymnasium environments as a system."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from pata.envs._controls import Bounded
from pata.envs._system import STEPS, System, require_function
from pata.support import Array, DivergedError, InputError, as_count, as_list
from pata.tasks import Config, Space, Trajectory, as_space, schema_of

Factory = Callable[[Config], gymnasium.Env[Any, Any]]


def from_gymnasium(
    factory: Factory,
    space: Space | Mapping[str, Any],
    *,
    angles: Iterable[int] = (),
    reset_seed: int = 0,
) -> System:
    """The family of the environments that `factory(config)` makes.

    The states are their flattened observations, and the controls their `Box` or `Discrete`
    actions. A task ends early where its episode does.

    space: the configurations, as a `Space` or a dict of ranges.
    angles: the columns of an observation that are angles. They may be wrapped.
    reset_seed: every task starts from `reset(seed=reset_seed)`.
    """
    if factory is gymnasium.make:  # type: ignore[comparison-overlap]
        raise InputError("factory must name the environment: lambda config: gymnasium.make(...)")
    require_function("factory", factory, "config")
    columns = as_list("angles", angles, "columns")
    return Environments(
        factory, as_space(space), columns, as_count("reset_seed", reset_seed, least=0)
    )


class Environments(Bounded):
    def __init__(self, factory: Factory, space: Space, angles: list[int], seed: int) -> None:
        self.space, self._factory, self._seed = space, factory, seed
        with self._opened(schema_of(space).middle()) as env:
            self._actions, columns = env.action_space, spaces.flatdim(env.observation_space)
        self._angles = [as_count("an angle", angle, least=0, most=columns - 1) for angle in angles]
        if isinstance(actions := self._actions, spaces.Discrete):
            self._limits = np.array([[0.0, actions.n - 1]]) + actions.start
        elif isinstance(actions, spaces.Box):
            low = np.where(np.isfinite(actions.low), actions.low, np.minimum(actions.high, 1) - 2)
            high = np.where(np.isfinite(actions.high), actions.high, np.maximum(low, -1) + 2)
            self._limits = np.column_stack([low.ravel(), high.ravel()]).astype(np.float64)
        else:
            raise InputError(f"the actions are {actions}; they must be a Box or Discrete")

    def controls(self, seed: int, steps: int = STEPS) -> Array:
        controls = super().controls(seed, steps)
        if not isinstance(self._actions, spaces.Discrete):
            return controls
        first, count = self._actions.start, self._actions.n
        return first + np.floor((controls - first) * count / max(count - 1, 1))

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        controller, schema = self._controller(controls), schema_of(self.space)
        with self._opened(schema.config(schema.row(config))) as env:
            states, applied = [self._state(env, env.reset(seed=self._seed)[0])], []
            for _ in range(controller.steps):
                action = self._action(np.asarray(controller.policy(states[-1])))
                observation, _, terminated, truncated, _ = env.step(action)
                states.append(self._state(env, observation))
                applied.append(np.ravel(action))
                if terminated or truncated:
                    break
        path = np.array(states)
        path[:, self._angles] = np.unwrap(path[:, self._angles], axis=0)
        return Trajectory(path, np.array(applied), angles=self._angles)

    def _action(self, control: Array) -> Any:
        if isinstance(self._actions, spaces.Box):
            return control.reshape(self._actions.shape).astype(self._actions.dtype)
        if (action := round(control[0])) not in self._actions:
            raise InputError(f"the control {control[0]:g} is not in {self._actions}")
        return action

    @staticmethod
    def _state(env: Any, observation: Any) -> Array:
        state = np.array(spaces.flatten(env.observation_space, observation), dtype=np.float64)
        if not np.isfinite(state).all():
            raise DivergedError(f"the environment observed {state.tolist()}, which is not finite")
        return state

    @contextmanager
    def _opened(self, config: Config) -> Iterator[Any]:
        try:
            env = self._factory(config)
        except gymnasium.error.Error as error:
            raise InputError(f"Gymnasium cannot make the environment: {error}") from error
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"factory(config) gave {type(env).__name__}, not a gymnasium.Env")
        try:
            yield env
        finally:
            env.close()
