"""What running one system yields."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata._checks import Array, as_count, as_list, as_matrix, frozen_copy, require_same_rows
from pata._errors import InputError, warn

_FEW_STEPS = 5


class Trajectory:
    """A run of a dynamical system.

    states: (T + 1, D), from the start state on.
    controls: (T, K). For a system with no controls, give an array of shape (T, 0).
    angles: the state columns that are angles, in radians and unwrapped. The model sees their sine
        and cosine.
    """

    def __init__(
        self, states: ArrayLike, controls: ArrayLike, *, angles: Iterable[int] = ()
    ) -> None:
        self._hold(states, controls, angles)
        self._warn_of_wrapping()

    @classmethod
    def _unwrapped(cls, states: Array, controls: Array, angles: Iterable[int]) -> "Trajectory":
        """From a simulator, in which a jump near 2π is a real turn."""
        trajectory = object.__new__(cls)
        trajectory._hold(states, controls, angles)
        return trajectory

    def _hold(self, states: ArrayLike, controls: ArrayLike, angles: Iterable[int]) -> None:
        self._states = frozen_copy(as_matrix("states", states))
        self._controls = frozen_copy(as_matrix("controls", controls))
        rows, columns = self._states.shape
        if rows != len(self._controls) + 1:
            raise InputError(
                f"states has {rows} rows and controls has {len(self._controls)}; "
                "a trajectory needs one more state than controls"
            )
        if rows < 2 or columns == 0:
            raise InputError(f"states has shape {(rows, columns)}; it needs two rows and a column")
        given = as_list("angles", angles, "state columns")
        indices = [
            as_count(f"angles[{i}]", angle, least=0, most=columns - 1)
            for i, angle in enumerate(given)
        ]
        if len(set(indices)) < len(indices):
            raise InputError(f"angles is {indices}; it names a column twice")
        self._angles = tuple(sorted(indices))

    @property
    def states(self) -> Array:
        """The states, (T + 1, D), read-only."""
        return self._states

    @property
    def controls(self) -> Array:
        """The controls, (T, K), read-only."""
        return self._controls

    @property
    def angles(self) -> tuple[int, ...]:
        """The state columns that are angles, in ascending order."""
        return self._angles

    def __len__(self) -> int:
        return len(self._controls)

    def __repr__(self) -> str:
        return f"<{Layout.of(self)}: {len(self)} steps>"

    def _part(self, first: int, last: int) -> "Trajectory":
        part = copy.copy(self)  # Checked, and warned of, already.
        part._states, part._controls = self._states[first : last + 1], self._controls[first:last]
        return part

    def _warn_of_wrapping(self) -> None:
        for column in self._angles:
            jumps = np.abs(np.diff(self._states[:, column]))
            suspect = np.abs(jumps - 2 * np.pi) < np.pi / 2
            if suspect.any():
                step = int(np.argmax(suspect))
                warn(
                    f"the angle in column {column} jumps by {jumps[step]:.2f}, near 2π, from "
                    f"states[{step}] to states[{step + 1}]; if it is wrapped, use numpy.unwrap"
                )


class Samples:
    """Any task that is not a trajectory.

    x: the inputs, (n,) or (n, d).
    y: the outputs, (n,) or (n, E).
    """

    def __init__(self, x: ArrayLike, y: ArrayLike) -> None:
        self._x = frozen_copy(as_matrix("x", x))
        self._y = frozen_copy(as_matrix("y", y))
        require_same_rows("x", self._x, "y", self._y)
        if self._x.shape[1] == 0 or self._y.shape[1] == 0:
            raise InputError(
                f"x has shape {self._x.shape} and y {self._y.shape}; each needs a column"
            )

    @property
    def x(self) -> Array:
        """The inputs, (n, d), read-only."""
        return self._x

    @property
    def y(self) -> Array:
        """The outputs, (n, E), read-only."""
        return self._y

    def __len__(self) -> int:
        return len(self._x)

    def __repr__(self) -> str:
        return f"<{Layout.of(self)}: {len(self)} points>"


Data = Trajectory | Samples


@dataclass(frozen=True)
class Layout:
    """What all tasks of one family have in common."""

    is_trajectory: bool
    inputs: int  # controls, or columns of x
    outputs: int  # states, or columns of y
    angles: tuple[int, ...] = ()

    @classmethod
    def of(cls, data: Any, name: str = "data") -> "Layout":
        if isinstance(data, Trajectory):
            return cls(True, data.controls.shape[1], data.states.shape[1], data.angles)
        if isinstance(data, Samples):
            return cls(False, data.x.shape[1], data.y.shape[1])
        raise InputError(
            f"{name} must be a pata.Trajectory or pata.Samples, not {type(data).__name__}"
        )

    def require(self, data: Any, name: str = "data") -> None:
        found = Layout.of(data, name)
        if found != self:
            raise InputError(f"{name} is {found}, but the other tasks are {self}")

    def __str__(self) -> str:
        if self.is_trajectory:
            return (
                f"Trajectory with {self.outputs} state columns, {self.inputs} control columns "
                f"and angles {list(self.angles)}"
            )
        return f"Samples with {self.inputs} x columns and {self.outputs} y columns"


def split_few(data: Data) -> tuple[Data, Data] | None:
    """What a few-shot prediction is given, and the rest; None if nothing would be left.

    A trajectory gives its first five steps; samples their first, middle and last by input.
    """
    if isinstance(data, Trajectory):
        if len(data) <= _FEW_STEPS:
            return None
        return data._part(0, _FEW_STEPS), data._part(_FEW_STEPS, len(data))
    if len(data) <= 3:
        return None
    few = np.zeros(len(data), dtype=bool)
    few[np.lexsort(data.x.T[::-1])[[0, len(data) // 2, -1]]] = True
    return Samples(data.x[few], data.y[few]), Samples(data.x[~few], data.y[~few])


def require_task(name: str, data: Any, layout: Layout | None) -> None:
    """Check data that a model is to learn from, against the other tasks' layout."""
    (layout or Layout.of(data, name)).require(data, name)
    if len(data) == 0:
        raise InputError(f"{name} has no rows; a task needs at least one point")
    arrays = ("states", "controls") if isinstance(data, Trajectory) else ("x", "y")
    for array in arrays:
        if np.abs(getattr(data, array)).max(initial=0) > 1e150:
            raise InputError(f"{name}.{array} exceeds 1e150, so its variance overflows; rescale it")
