"""A factory of Gymnasium environments as a system."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from pata.envs._controls import Bounded
from pata.envs._system import STEPS, System
from pata.envs._trials import warn_of_idle_parameters
from pata.support import (
    Array,
    DivergedError,
    InputError,
    PataError,
    SettingWarning,
    as_count,
    as_list,
    require_function,
    warn,
)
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

    The states are their flattened observations, and the controls their actions, which may
    be real or whole numbers. Real ones are clipped to the action space. A task ends early where
    its episode does.

    space: the configurations, as a `Space` or a dict of ranges.
    angles: the columns of an observation that are angles. They may be wrapped.
    reset_seed: every task starts from `reset(seed=reset_seed)`.
    """
    if factory is gymnasium.make:  # type: ignore[comparison-overlap]
        raise InputError("factory must name the environment: lambda config: gymnasium.make(...)")
    require_function("factory", factory, "config")
    columns = as_list("angles", angles, "columns")
    seed = as_count("reset_seed", reset_seed, least=0)
    return Environments(factory, as_space(space), columns, seed)


class Environments(Bounded):
    def __init__(self, factory: Factory, space: Space, angles: list[int], seed: int) -> None:
        self.space, self._factory, self._seed = space, factory, seed
        with self._opened(schema_of(space).middle()) as env:
            self._actions, columns = env.action_space, spaces.flatdim(env.observation_space)
        self._angles = [as_count("an angle", angle, least=0, most=columns - 1) for angle in angles]
        self._limits = _limits_of(self._actions)
        self._is_whole = self._actions.dtype is not None and self._actions.dtype.kind != "f"

    def controls(self, seed: int, steps: int = STEPS) -> Array:
        controls, (lows, highs) = super().controls(seed, steps), self._limits.T
        if not self._is_whole:
            return controls
        return lows + np.floor((controls - lows) * (highs - lows + 1) / np.maximum(highs - lows, 1))

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        controller, schema = self._controller(controls), schema_of(self.space)
        with self._opened(schema.config(schema.row(config))) as env:
            states, applied = [self._state(env, env.reset(seed=self._seed)[0])], []
            for _ in range(controller.steps):
                action = self._action(np.asarray(controller.policy(states[-1])))
                observation, _, terminated, truncated, _ = env.step(_clipped(action, env))
                states.append(self._state(env, observation))
                applied.append(np.ravel(action))
                if terminated or truncated:
                    break
        path = np.array(states)
        path[:, self._angles] = np.unwrap(path[:, self._angles], axis=0)
        return Trajectory(path, np.array(applied), angles=self._angles)

    @contextmanager
    def _opened(self, config: Config) -> Iterator[Any]:
        try:
            with opened(partial(self._factory, config)) as env:
                yield env
        except TypeError as error:
            raise InputError(
                f"the environment fails with {config}: {str(error).partition(chr(10))[0]}. If a "
                "parameter must be a whole number, give its range as a pata.Integer"
            ) from error

    def _check_controls(self, rows: Array) -> None:
        super()._check_controls(rows)
        if self._is_whole:
            for row in rows:
                self._action(row)
            return
        actions = rows.astype(self._actions.dtype)
        beyond = (actions < self._actions.low.ravel()) | (actions > self._actions.high.ravel())
        for row, column in np.argwhere(beyond)[:1]:
            warn(
                f"controls[{row}, {column}] is {rows[row, column]:g}, outside the action space "
                f"{self._actions}, to which it is clipped",
                SettingWarning,
            )

    def _before_experiment(self) -> None:
        warn_of_idle_parameters(
            self.space,
            lambda config, seed: self.run(config, self.controls(seed)).states,
            lambda _: "; see that the environment uses it",
        )

    def _action(self, control: Array) -> Any:
        if not self._is_whole:
            return control.reshape(self._actions.shape or ()).astype(self._actions.dtype)
        whole = control.round()
        if (whole != whole.clip(*self._limits.T)).any():
            raise InputError(f"the control {control.tolist()} is not in {self._actions}")
        if isinstance(self._actions, spaces.Discrete):
            return int(whole[0])
        return whole.reshape(self._actions.shape or ()).astype(self._actions.dtype)

    @staticmethod
    def _state(env: Any, observation: Any) -> Array:
        state = np.array(spaces.flatten(env.observation_space, observation), dtype=np.float64)
        if not np.isfinite(state).all():
            raise DivergedError(f"the environment observed {state.tolist()}, which is not finite")
        return state


def _clipped(action: Any, env: Any) -> Any:
    """Not every environment does it itself. Its limits may vary with the configuration."""
    actions = env.action_space
    is_box = isinstance(actions, spaces.Box)
    return np.asarray(action.clip(actions.low, actions.high)) if is_box else action


@contextmanager
def opened(make: Callable[[], Any]) -> Iterator[Any]:
    with _mujoco_warnings() as messages:
        try:
            env = make()
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Gymnasium cannot make the environment: {error}") from error
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"factory(config) gave {type(env).__name__}, not a gymnasium.Env")
        try:
            yield env
        finally:
            env.close()
    # After a divergence MuJoCo resets to a finite state, and the episode goes on.
    for message in (message for message in messages if "unstable" in message):
        raise DivergedError(f"the simulation diverged: {message}")


def _limits_of(actions: Any) -> Array:
    if isinstance(actions, spaces.Discrete | spaces.MultiDiscrete):
        count = actions.n if isinstance(actions, spaces.Discrete) else actions.nvec
        low, high = actions.start, actions.start + count - 1
    elif isinstance(actions, spaces.MultiBinary):
        low, high = np.zeros(actions.shape), np.ones(actions.shape)
    elif isinstance(actions, spaces.Box):
        lowest, highest = actions.low.astype(float), actions.high.astype(float)
        low = np.where(actions.bounded_below, lowest, np.minimum(highest, 1) - 2)
        high = np.where(actions.bounded_above, highest, np.maximum(low, -1) + 2)
    else:
        raise InputError(
            f"the actions are {actions}; they must be a Box, Discrete, MultiDiscrete or MultiBinary"
        )
    return np.column_stack([np.ravel(low), np.ravel(high)]).astype(np.float64)


def _mujoco_warnings() -> AbstractContextManager[list[str]]:
    try:
        from pata.envs._mujoco import captured_warnings
    except PataError:  # An environment that needs MuJoCo will say so itself.
        return nullcontext([])
    return captured_warnings()
