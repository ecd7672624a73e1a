"""Scaling laws: the embedding h multiplies a task's inputs by exp(h A) and its outputs by exp(h B).

Systems of one family differ largely in scale: a shorter pole swings faster and further. As h is
near the logarithm of the configuration, these are learned power laws, and the GP is left with the
little that they miss.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pata._checks import Array
from pata.gp import _native

LIMIT = 2.0  # of h in the exponents, so that far-off systems do not overflow


@dataclass(frozen=True)
class Gains:
    """Points are [x, h, anything else]. Without rows, nothing is scaled."""

    of_inputs: Array  # A: (Q, X)
    of_outputs: Array  # B: (Q, E)

    def native(self) -> Any:
        return _native.core.Gains(self.of_inputs, self.of_outputs, LIMIT)

    def inputs(self, points: Array) -> Array:
        """What the GP sees."""
        scaled = points.copy()
        scaled[:, : self.of_inputs.shape[1]] *= np.exp(self._clamped(points) @ self.of_inputs)
        return scaled

    def outputs(self, points: Array) -> Array:
        """The factors of the GP's outputs and of their noise, (n, E). The GP's inputs do too."""
        return np.exp(self._clamped(points) @ self.of_outputs)

    def slopes(self, inputs: Array, mean: Array, gradient: Array) -> Array:
        """What the factors add to the slope in h, (n, E, Q), in the GP's units."""
        size = self.of_inputs.shape[1]
        through_inputs = (gradient[:, :, :size] * inputs[:, None, :size]) @ self.of_inputs.T
        is_free = np.abs(self._clamped(inputs)) < LIMIT
        return (through_inputs + mean[:, :, None] * self.of_outputs.T) * is_free[:, None]

    def _clamped(self, points: Array) -> Array:
        size, first = self.of_inputs.shape
        return points[:, first : first + size].clip(-LIMIT, LIMIT)
