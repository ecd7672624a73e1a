"""Moves a task's data between the user's units and the GP's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata._checks import Array
from pata.gp import _native
from pata.models._gains import Gains
from pata.tasks._data import Data, Layout, Samples


def snap(values: Array) -> Array:
    """Round to 1e-9, so that the last bits left by a change of units cannot steer a fit."""
    return np.round(values * 2.0**30) / 2.0**30


@dataclass(frozen=True)
class Coding:
    layout: Layout
    x_offset: Array
    x_scale: Array
    y_offset: Array
    y_scale: Array

    @classmethod
    def of(cls, tasks: Sequence[Data]) -> "Coding":
        x, y = (np.concatenate(part) for part in zip(*map(raw_pairs, tasks), strict=True))
        return cls(Layout.of(tasks[0]), *offset_and_scale(x), *offset_and_scale(y))

    def pairs(self, data: Data) -> tuple[Array, Array]:
        """Standardised inputs and targets."""
        x, y = raw_pairs(data)
        return snap(self.inputs(x)), snap((y - self.y_offset) / self.y_scale)

    def inputs(self, x: Array) -> Array:
        return (x - self.x_offset) / self.x_scale

    def step_inputs(self, states: Array, controls: Array) -> Array:
        return self.inputs(_step_features(states, controls, self.layout.angles))

    def controls(self, controls: Array) -> Array:
        first = self._state_features
        return (controls - self.x_offset[first:]) / self.x_scale[first:]

    def dynamics(self, gains: Gains) -> Any:
        """The same coding, for the core's rollouts."""
        count = self._state_features
        return _native.core.Dynamics(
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


def raw_pairs(data: Data) -> tuple[Array, Array]:
    if isinstance(data, Samples):
        return data.x, data.y
    features = _step_features(data.states[:-1], data.controls, data.angles)
    return features, np.diff(data.states, axis=0)


def _step_features(states: Array, controls: Array, angles: tuple[int, ...]) -> Array:
    """The order of cpp/rollout.hpp: sines in the angles' places, then cosines, then controls."""
    columns = list(angles)
    features = np.concatenate([states, np.cos(states[:, columns]), controls], axis=1)
    features[:, columns] = np.sin(states[:, columns])
    return features


def offset_and_scale(values: Array) -> tuple[Array, Array]:
    offset = values.mean(axis=0)
    largest = np.abs(values).max(axis=0)
    largest[largest == 0] = 1.0
    spread = ((values - offset) / largest).std(axis=0)
    # What varies by rounding alone is constant, and is scaled by its size.
    return offset, largest * np.where(spread > 1e-14, spread, 1.0)
