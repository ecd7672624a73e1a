"""What an experiment needs of a system."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

from pata._checks import Array
from pata.tasks._data import Data
from pata.tasks._space import Space


@runtime_checkable
class System(Protocol):
    """A family of systems that an experiment can run."""

    @property
    def space(self) -> Space:
        """The configurations of the family."""

    def controls(self, seed: int, steps: int = 30) -> Array:
        """The control sequence, (steps, K), that every task of that seed is run with."""

    def run(self, config: Mapping[str, Any], controls: Any) -> Data:
        """Run one configuration. A simulation that diverges raises a `PataError`.

        If it draws random numbers, give it a keyword `seed`; each task then gets its own.
        """


def takes_seed(function: Callable[..., Any]) -> bool:
    try:
        return "seed" in inspect.signature(function).parameters
    except (TypeError, ValueError):  # Compiled functions have no signature.
        return False
