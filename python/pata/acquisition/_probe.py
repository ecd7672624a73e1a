"""What the next task will be run with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata._checks import Array, as_array, as_matrix, frozen_copy
from pata._errors import InputError
from pata._sampling import spread_rows
from pata.tasks._data import Data, Layout, Samples, Trajectory

_TYPICAL_INPUTS = 24


@dataclass(frozen=True)
class Probe:
    start: Array | None  # the first state of a trajectory
    inputs: Array  # its controls, or the x of samples

    @classmethod
    def given(cls, value: Any) -> "Probe":
        if isinstance(value, Trajectory):
            return cls(value.states[0], value.controls)
        if isinstance(value, tuple) and len(value) == 2 and as_array("probe[1]", value[1]).ndim:
            start = frozen_copy(as_array("probe's start state", value[0]).ravel())
            inputs = as_matrix("probe's controls", value[1])
        else:
            start, inputs = (
                None,
                as_matrix("probe", value.x if isinstance(value, Samples) else value),
            )
        if len(inputs) == 0:
            raise InputError("probe has no rows; it needs at least one")
        return cls(start, frozen_copy(inputs))

    @classmethod
    def typical(cls, tasks: Sequence[Data]) -> "Probe":
        """The latest of the longest trajectories, or inputs spread as those seen are."""
        longest = max(reversed(tasks), key=len)
        if isinstance(longest, Trajectory):
            return cls.given(longest)
        seen = np.concatenate([task.x for task in tasks if isinstance(task, Samples)])
        distinct = np.unique(seen, axis=0)
        if len(distinct) <= _TYPICAL_INPUTS:
            return cls(None, distinct)
        ordered = seen[np.lexsort(seen.T[::-1])]
        if seen.shape[1] == 1:
            rows = (np.arange(_TYPICAL_INPUTS) + 0.5) / _TYPICAL_INPUTS * len(seen)
            return cls(None, ordered[rows.astype(int)])
        return cls(None, ordered[spread_rows(len(seen), _TYPICAL_INPUTS)])

    def require_fits(self, layout: Layout) -> None:
        states = None if self.start is None else len(self.start)
        wanted = layout.outputs if layout.is_trajectory else None
        if (states, self.inputs.shape[1]) != (wanted, layout.inputs):
            form = (
                f"a tuple (start state ({wanted},), controls (T, {layout.inputs}))"
                if layout.is_trajectory
                else f"inputs of shape (n, {layout.inputs})"
            )
            raise InputError(f"probe does not suit data that is {layout}; it must be {form}")
