"""What an experiment needs of a system."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from pata.support import Array
from pata.tasks import Data, Space

STEPS = 30  # of a task, unless the settings say otherwise


@runtime_checkable
class System(Protocol):
    """A family of systems that an experiment can run. Any object with these members is one."""

    @property
    def space(self) -> Space:
        """The configurations of the family."""

    def controls(self, seed: int, steps: int = STEPS) -> Array:
        """The control sequence, (steps, K), that every task of that seed is run with."""

    def run(self, config: Mapping[str, Any], controls: Any) -> Data:
        """Run one configuration. A simulation that diverges raises a `PataError`.

        If it draws random numbers, give it a keyword `seed`; each task then gets its own.
        """


def identity(system: System) -> dict[str, str]:
    """It is kept with a run's settings, so that a run of an edited model is not resumed."""
    return system._identity if hasattr(system, "_identity") else {}


def step_of(system: System) -> float:
    """The time for which a control is held; one where the system does not say."""
    return float(getattr(system, "_step", 1.0))
