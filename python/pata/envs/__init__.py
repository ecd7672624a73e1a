"""Simulated families of systems, in MuJoCo."""

from pata._checks import as_option
from pata.envs._carts import CartPoles
from pata.envs._system import System

__all__ = ["System", "make", "names"]

_SYSTEMS = {
    "cartpole": lambda: CartPoles(poles=1, step=0.2),
    "cart-double-pole": lambda: CartPoles(poles=2, step=0.15),
    "cart-triple-pole": lambda: CartPoles(poles=3, step=0.15),
}


def names() -> list[str]:
    """The names that `make` knows."""
    return list(_SYSTEMS)


def make(name: str) -> System:
    """A built-in family of systems, by name."""
    return _SYSTEMS[as_option("env", name, _SYSTEMS)]()
