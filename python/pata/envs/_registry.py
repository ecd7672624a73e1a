"""The built-in systems by name. MuJoCo loads only once one is made."""

import re
from importlib import import_module
from typing import Any

from pata.envs._system import System
from pata.support import as_option

_SYSTEMS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "cartpole": ("_carts", "CartPoles", {"poles": 1, "step": 0.2}),
    "cart-double-pole": ("_carts", "CartPoles", {"poles": 2, "step": 0.15}),
    "cart-triple-pole": ("_carts", "CartPoles", {"poles": 3, "step": 0.15}),
    "reacher": ("_reacher", "Reacher", {}),
    "pendubot": ("_pendubot", "Pendubot", {}),
    "cartpole-idle-1": ("_cart_variants", "IdleParameters", {"count": 1}),
    "cartpole-idle-4": ("_cart_variants", "IdleParameters", {"count": 4}),
    "cartpole-hidden-mass": ("_cart_variants", "HiddenMass", {}),
    "cartpole-noisy": ("_cart_variants", "NoisySensors", {}),
    "half-cheetah": ("_cheetah", "HalfCheetah", {}),
}
_OTHER_NAMES = {
    "cartpoledmenv": "cartpole",
    "twopolesenv": "cart-double-pole",
    "threepolesenv": "cart-triple-pole",
    "reacherenv": "reacher",
    "halfcheetah": "half-cheetah",
}


def names() -> list[str]:
    """The names that `make` knows."""
    return list(_SYSTEMS)


def is_gymnasium_id(name: Any) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[\w:./-]+-v\d+", name))


def canonical_name(argument: str, name: Any) -> str:
    return _OTHER_NAMES.get(str(name).lower()) or as_option(argument, name, _SYSTEMS)


def make(name: str) -> System:
    """A built-in family of systems.

    name: one of `names()`, or the thesis's name for it.
    """
    module, kind, arguments = _SYSTEMS[canonical_name("env", name)]
    system: System = getattr(import_module(f"pata.envs.{module}"), kind)(**arguments)
    return system
