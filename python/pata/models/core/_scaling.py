"""Moves a task's data between the user's units and the GP's."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pata.gp import native
from pata.models.core._logarithms import Logarithms
from pata.models.core._warps import snap
from pata.support import Array, Prediction, finite_prediction, offset_and_scale
from pata.tasks import Data, Layout, kind_of, layout_of, step_inputs


@dataclass(frozen=True)
class Scaling:
    """The offsets and scales that standardise the rows of a family's tasks."""

    layout: Layout
    x_offset: Array
    x_scale: Array
    y_offset: Array
    y_scale: Array
    logarithms: Logarithms = field(default_factory=Logarithms)
    unit_vectors: tuple[tuple[int, int], ...] = ()  # (first, count) of states whose norm is one

    @classmethod
    def of(cls, tasks: Sequence[Data], logarithms: Logarithms | None = None) -> "Scaling":
        layout, logarithms = layout_of(tasks), logarithms or Logarithms()
        rows = (kind_of(task).rows() for task in tasks)
        x, y = logarithms.of_rows(*(np.concatenate(part) for part in zip(*rows, strict=True)))
        units = _unit_vectors(x[:, : layout.outputs], layout) if layout.kind.is_dynamical else ()
        return cls(layout, *offset_and_scale(x), *offset_and_scale(y), logarithms, units)

    def pairs(self, data: Data) -> tuple[Array, Array]:
        """Standardised inputs and targets."""
        x, y = self.logarithms.of_rows(*kind_of(data).rows())
        return snap((x - self.x_offset) / self.x_scale), snap((y - self.y_offset) / self.y_scale)

    def inputs(self, x: Array) -> Array:
        return (self.logarithms.of_inputs(x) - self.x_offset) / self.x_scale

    def outputs(self, mean: Array, variance: Array) -> Prediction:
        """From standardised moments, (n, E) each, to the user's units."""
        scaled = self.y_offset + self.y_scale * mean, self.y_scale**2 * variance
        return finite_prediction(*self.logarithms.undone(*scaled))

    def normalised(self, states: Array) -> Array:
        for first, count in self.unit_vectors:
            vectors = states[:, first : first + count]
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
        return states

    def step_inputs(self, states: Array, controls: Array) -> Array:
        return self.inputs(step_inputs(states, controls, self.layout.angles))

    def controls(self, controls: Array) -> Array:
        first = self._state_features
        return (controls - self.x_offset[first:]) / self.x_scale[first:]

    def dynamics(self, gains: Any) -> Any:
        """The same scaling, for the core's rollouts. The `gains` are the core's too."""
        count = self._state_features
        return native.core.Dynamics(
            self.layout.angles,
            self.x_offset[:count],
            self.x_scale[:count],
            self.y_offset,
            self.y_scale,
            gains,
            self.unit_vectors,
        )

    @property
    def _state_features(self) -> int:
        return self.layout.outputs + len(self.layout.angles)


def _unit_vectors(states: Array, layout: Layout) -> tuple[tuple[int, int], ...]:
    """Neighbouring states whose norm is always one: a quaternion, or a cosine and a sine."""
    found: list[tuple[int, int]] = []
    # A state that never moves may pad any vector, and one-hot states are no directions.
    moves = np.abs(states - states.round()).max(axis=0) > 1e-6
    moves[list(layout.angles)] = False
    for first, count in itertools.product(range(layout.outputs), (2, 3, 4)):
        part = slice(first, first + count)
        is_free = first >= sum(found[-1] if found else ()) and first + count <= layout.outputs
        if is_free and moves[part][[0, -1]].all():
            is_unit = np.abs((states[:, part] ** 2).sum(axis=1) - 1).max() < 1e-5
            found += [(first, count)] * bool(is_unit)
    return tuple(found)
