"""Families of systems to run experiments on: built in, or from your own model or code."""

from typing import TYPE_CHECKING

from pata._lazy import on_first_use

if TYPE_CHECKING:
    from pata.envs._function import from_function
    from pata.envs._gymnasium import from_gymnasium
    from pata.envs._mjcf import from_mjcf
    from pata.envs._registry import make, names
    from pata.envs._system import System

__all__ = ["System", "from_function", "from_gymnasium", "from_mjcf", "make", "names"]

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "System": "_system",
        "from_function": "_function",
        "from_gymnasium": "_gymnasium",
        "from_mjcf": "_mjcf",
        "make": "_registry",
        "names": "_registry",
    },
)
