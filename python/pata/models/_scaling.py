"""Moves a task's data between the user's units and the GP's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.gp import native
from pata.models._gains import Gains
from pata.support import Array, offset_and_scale
from pata.tasks import Data, Layout, kind_of, step_inputs


def snap(values: Array) -> Array:
    """Round to 1e-9, so that the last bits left by a change of units cannot steer a fit."""
    return np.round(values * 2.0**30) / 2.0**30


@dataclass(frozen=True)
class Scaling:
    """The offsets and scales that standardise the rows of a family's tasks."""

    layout: Layout
    x_offset: Array
    x_scale: Array
    y_offset: Array
    y_scale: Array

    @classmethod
    def of(cls, tasks: Sequence[Data]) -> "Scaling":
        rows = (kind_of(task).rows() for task in tasks)
        x, y = (np.concatenate(part) for part in zip(*rows, strict=True))
        return cls(kind_of(tasks[0]).layout, *offset_and_scale(x), *offset_and_scale(y))

    def pairs(self, data: Data) -> tuple[Array, Array]:
        """Standardised inputs and targets."""
        x, y = kind_of(data).rows()
        return snap(self.inputs(x)), snap((y - self.y_offset) / self.y_scale)

    def inputs(self, x: Array) -> Array:
        return (x - self.x_offset) / self.x_scale

    def step_inputs(self, states: Array, controls: Array) -> Array:
        return self.inputs(step_inputs(states, controls, self.layout.angles))

    def controls(self, controls: Array) -> Array:
        first = self._state_features
        return (controls - self.x_offset[first:]) / self.x_scale[first:]

    def dynamics(self, gains: Gains) -> Any:
        """The same scaling, for the core's rollouts."""
        count = self._state_features
        return native.core.Dynamics(
            self.layout.angles,
            self.x_offset[:count],
            self.x_scale[:count],
            self.y_offset,
            self.y_scale,
            gains.native(),
        )

    @property
    def _state_features(self) -> int:
        return self.layout.outputs + len(self.layout.angles)
