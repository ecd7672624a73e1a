"""A user's environment is checked here: how it is made, and what it gives back."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from pata.support import InputError, PataError, as_array, as_number

EnvFactory = Callable[[], gymnasium.Env[Any, Any]]
_EXAMPLE = "lambda: gymnasium.make(name)"


def make_envs(factory: Any, count: int) -> list[Any]:
    envs = [_make_env(factory) for _ in range(count)]
    if len({id(env.unwrapped) for env in envs}) < count:
        raise InputError(
            "env() gave the same environment twice; it must make a new one each time, as "
            f"{_EXAMPLE} does, because many are played at once"
        )
    return envs


def reset(env: Any, seed: int) -> Any:
    """The first observation."""
    try:
        result = env.reset(seed=seed)
    except TypeError as error:
        raise InputError(f"the environment's reset(seed={seed}) fails: {error}") from error
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise InputError("the environment's reset() must return (observation, info)")
    return own_observation("the environment's observation", env.observation_space, result[0])


def move(env: Any, action: int) -> tuple[Any, float, bool, bool]:
    """Takes an action counted from zero."""
    result = env.step(int(env.action_space.start) + action)
    if not isinstance(result, tuple | list) or len(result) != 5:
        raise InputError(
            "the environment's step() must return "
            "(observation, reward, terminated, truncated, info)"
        )
    seen = own_observation("the environment's observation", env.observation_space, result[0])
    return seen, as_number("the environment's reward", result[1]), bool(result[2]), bool(result[3])


def own_observation(name: str, space: Any, value: Any) -> Any:
    """A copy, as an environment may write the next observation into the same array."""
    _require_fits(name, space, value)
    return copy.deepcopy(value)


def _require_fits(name: str, space: Any, value: Any) -> None:
    """Laxer than `space.contains`: many environments overstep a box's bounds or its type."""
    if isinstance(space, spaces.Dict):
        fits = isinstance(value, Mapping) and all(key in value for key in space)
        for key in space if fits else ():
            _require_fits(f"{name}[{key!r}]", space[key], value[key])
    elif isinstance(space, spaces.Tuple):
        fits = isinstance(value, tuple | list | np.ndarray) and len(value) == len(space)
        for index, part in enumerate(space if fits else ()):
            _require_fits(f"{name}[{index}]", part, value[index])
    elif isinstance(space, spaces.Box | spaces.MultiBinary):
        fits = as_array(name, value).shape == space.shape
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        levels = as_array(name, value)
        fits = (
            levels.shape == space.shape
            and np.asarray(value).dtype.kind in "biu"
            and bool(((levels >= space.start) & (levels - space.start < sizes)).all())
        )
    else:
        fits = True
    if not fits:
        raise InputError(f"{name} is {value!r:.100}; it must be in {space}")


def _make_env(factory: Any) -> Any:
    if not callable(factory):
        raise InputError(
            f"env is {factory!r}; it must be a function that makes an environment, such as "
            f"{_EXAMPLE}, because many are played at once"
        )
    try:
        env = factory()
    except PataError:
        raise
    except (TypeError, gymnasium.error.Error) as error:
        raise InputError(f"env() fails: {error}") from error
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"env() gave {type(env).__name__}; it must give a gymnasium.Env")
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(env, space, None), spaces.Space):
            raise InputError(f"the environment needs an {space} from gymnasium.spaces")
    if not isinstance(env.action_space, spaces.Discrete):
        raise InputError(f"the actions are {env.action_space}; an agent needs Discrete ones")
    return env
