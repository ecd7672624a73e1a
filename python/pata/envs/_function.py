"""A user's function as a system."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.envs._controls import Bounded, Feedback, as_limits
from pata.envs._system import System
from pata.support import (
    Array,
    DivergedError,
    InputError,
    as_list,
    as_matrix,
    require_function,
    takes,
)
from pata.tasks import Data, Samples, Space, Trajectory, as_space


def from_function(
    function: Callable[..., Any],
    space: Space | Mapping[str, Any],
    *,
    control_limits: ArrayLike = (-1.0, 1.0),
    angles: Iterable[int] = (),
) -> System:
    """The family that `function(config, controls)` simulates or measures.

    It returns the states (T + 1, D), a `Trajectory` or `Samples`. If it has a keyword `seed`,
    each task gets its own. States that are not finite make a failed task.

    space: the configurations, as a `Space` or a dict of ranges.
    control_limits: (low, high) of each control, within which random ones are drawn.
    angles: the columns of the states that are angles.
    """
    require_function("function", function, "config", "controls", optional=("seed",))
    kind = RandomFunction if takes(function, "seed") else Function
    return kind(function, as_space(space), control_limits, as_list("angles", angles, "columns"))


class Function(Bounded):
    def __init__(
        self, function: Callable[..., Any], space: Space, limits: ArrayLike, angles: list[int]
    ) -> None:
        self.space, self._function, self._angles = space, function, angles
        self._limits = as_limits("control_limits", limits)

    def run(self, config: Mapping[str, Any], controls: Any) -> Data:
        return self._call(config, controls)

    def _check_controls(self, rows: Array) -> None:
        """The limits serve only to draw controls; the function may take any."""

    def _call(self, config: Mapping[str, Any], controls: Any, **keywords: Any) -> Data:
        if callable(controls) or isinstance(controls, Feedback):
            raise InputError(
                "a policy needs a system that can be stepped; apply it inside your function, "
                "and return a pata.Trajectory with the controls that it chose"
            )
        controls = as_matrix("controls", controls)
        result = self._function(dict(config), controls.copy(), **keywords)
        if isinstance(result, Trajectory | Samples):
            return result
        is_floats = isinstance(result, np.ndarray) and result.dtype.kind == "f"
        if is_floats and not np.isfinite(result).all():
            raise DivergedError("the function's result is not finite")
        return Trajectory(as_matrix("the function's result", result), controls, angles=self._angles)


class RandomFunction(Function):
    def run(self, config: Mapping[str, Any], controls: Any, *, seed: int | None = None) -> Data:
        return self._call(config, controls, seed=seed)
