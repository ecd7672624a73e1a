"""A registered Gymnasium environment, some of whose attributes vary."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from pata.envs._gymnasium import from_gymnasium, opened
from pata.envs._system import System
from pata.support import InputError, did_you_mean, is_number, listing
from pata.tasks import Config, Real


def from_registry(name: str, ranges: Mapping[str, Real]) -> System:
    """Each name is a numeric argument of the environment, or a numeric attribute."""
    with opened(lambda: gymnasium.make(name)) as env:
        inner, spec = env.unwrapped, env.spec
        attributes = [n for n in dir(inner) if is_number(inspect.getattr_static(inner, n, None))]
    maker = spec.entry_point if callable(spec.entry_point) else load_env_creator(spec.entry_point)
    signature = inspect.signature(maker).parameters.values()
    arguments = [p.name for p in signature if is_number(spec.kwargs.get(p.name, p.default))]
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

    return from_gymnasium(make, ranges)


def _constant(value: float) -> property:
    return property(lambda _: value, lambda *_: None)
