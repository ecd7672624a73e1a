"""A registered Gymnasium environment, some of whose attributes vary."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from pata.envs._gymnasium import from_gymnasium, opened
from pata.envs._system import System
from pata.support import InputError, did_you_mean, is_number, listing
from pata.tasks import Config, Integer, Real


def from_registry(name: str, ranges: Mapping[str, Real]) -> System:
    """Each name is a numeric argument of the environment, or a numeric attribute."""
    with opened(lambda: gymnasium.make(name)) as env:
        inner, spec = env.unwrapped, env.spec
        attributes = [n for n in dir(inner) if is_number(inspect.getattr_static(inner, n, None))]
    maker = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    signature = inspect.signature(maker).parameters
    defaults = {key: spec.kwargs.get(key, p.default) for key, p in signature.items()}
    arguments = [key for key, value in defaults.items() if is_number(value)]
    known = sorted({*arguments, *(n for n in attributes if not n.startswith("_"))})
    for wanted in (wanted for wanted in ranges if wanted not in known):
        raise InputError(
            f"{wanted!r} is not a number of {name}{did_you_mean(wanted, known)}; it has "
            f"{listing(known)}. For the bodies and joints of a MuJoCo model, give its file as mjcf"
        )

    def make(config: Config) -> Any:
        held = {key: _constant(value) for key, value in config.items() if key not in arguments}
        given = {key: value for key, value in config.items() if key in arguments}
        if isinstance(maker, type):
            # The constructor then derives other attributes from these, as CartPole its total mass.
            return gymnasium.make(
                replace(spec, entry_point=type(maker.__name__, (maker,), held)), **given
            )
        env = gymnasium.make(name, **given)
        for key in held:
            setattr(env.unwrapped, key, config[key])
        return env

    def is_whole(key: str) -> bool:
        if key in arguments and (hint := signature[key].annotation) in (int, "int", float, "float"):
            return hint in (int, "int")
        usual = defaults[key] if key in arguments else getattr(inner, key)
        # An 8 may be a count, or a speed that was written without its point.
        return isinstance(usual, Integral) and not _steps(partial(make, {key: float(usual)}))

    space = {key: _whole(key, real) if is_whole(key) else real for key, real in ranges.items()}
    return from_gymnasium(make, space)


def _steps(make: Callable[[], Any]) -> bool:
    try:
        with opened(make) as env:
            env.reset(seed=0)
            env.step(env.action_space.sample())
    except (TypeError, IndexError, ValueError, AssertionError):
        return False
    return True


def _whole(name: str, real: Real) -> Integer:
    if real.low % 1 or real.high % 1:
        raise InputError(
            f"{name} is a whole number, so its range cannot be {real.low:g} to {real.high:g}"
        )
    return Integer(int(real.low), int(real.high), log=real.log)


def _constant(value: float) -> property:
    return property(lambda _: value, lambda *_: None)
