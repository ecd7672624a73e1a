"""Short runs that show whether a user's simulator is the family that they mean."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from pata.acquisition import Domain
from pata.support import Array, DivergedError, SettingWarning, warn
from pata.tasks import Config, Space

Run = Callable[[Config, int], Array]  # the states of a configuration, under the controls of a seed
_SAME = 1e-7  # of a state's size


def ends(space: Space, name: str, others: float = 0.5) -> list[Config]:
    """A parameter's two ends, where feasible, with the others that far along their ranges."""
    cube = np.full((2, len(space.parameters)), others)
    cube[:, list(space.parameters).index(name)] = 0, 1
    table = (domain := Domain(space)).schema.from_cube(cube)
    return [*map(domain.config, table[domain.allowed(table)])]


def differ(one: Array, other: Array, tolerance: float = _SAME) -> bool:
    return one.shape != other.shape or np.abs(one - other).max() > tolerance * np.abs(one).max()


def warn_of_idle_parameters(space: Space, run: Run, hint: Callable[[str], str]) -> list[str]:
    """Whatever the cause, a parameter does nothing if its two ends always give the same run."""
    idle = []
    for name in space.parameters:
        if not next(effects := _effects(space, name, run), True) and not any(effects):
            idle.append(name)
            warn(
                f"{name} has no effect: in trial runs, the two ends of its range gave the same "
                f"motion{hint(name)}",
                SettingWarning,
            )
    return idle


def _effects(space: Space, name: str, run: Run) -> Iterator[bool]:
    for seed, others in product((0, 1), (0.5, 0.0, 1.0)):
        if len(pair := ends(space, name, others)) == 2 and pair[0] != pair[1]:
            try:
                yield differ(run(pair[0], seed), run(pair[1], seed))
            except DivergedError:
                yield True
