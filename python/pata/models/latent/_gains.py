"""Scaling laws: the embedding h multiplies a task's inputs by exp(h A) and its outputs by exp(h B).

Systems of one family differ largely in scale: a shorter pole swings faster and further. As h is
near the logarithm of the configuration, these are learned power laws, and the GP is left with the
little that they miss.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from pata.gp import native
from pata.support import Array

LIMIT = 2.0  # of h in the exponents, so that far-off systems do not overflow
Numbers = TypeVar("Numbers", bound=Any)  # arrays or tensors


def log_factors(points: Numbers, first: int, gains: Numbers) -> Numbers:
    """h A or h B for each point, whose embedding h begins at the column `first`."""
    return points[:, first : first + len(gains)].clip(-LIMIT, LIMIT) @ gains


@dataclass(frozen=True)
class Gains:
    """Points are [x, h, anything else]. Without rows, nothing is scaled."""

    of_inputs: Array  # A: (Q, X)
    of_outputs: Array  # B: (Q, E)

    def native(self) -> Any:
        return native.core.Gains(self.of_inputs, self.of_outputs, LIMIT)

    def inputs(self, points: Array) -> Array:
        """The points with x scaled, as the GP sees them."""
        scaled, size = points.copy(), self.of_inputs.shape[1]
        scaled[:, :size] *= np.exp(log_factors(points, size, self.of_inputs))
        return scaled

    def outputs(self, points: Array) -> Array:
        """The factors of the GP's outputs and of their noise, (n, E). x may be scaled or not."""
        return np.exp(log_factors(points, self.of_inputs.shape[1], self.of_outputs))

    def slopes(self, inputs: Array, mean: Array, gradient: Array) -> Array:
        """What the factors add to the slope in h, (n, E, Q), in the GP's units."""
        size = self.of_inputs.shape[1]
        through_inputs = (gradient[:, :, :size] * inputs[:, None, :size]) @ self.of_inputs.T
        is_free = np.abs(inputs[:, size : size + len(self.of_inputs)]) < LIMIT
        return (through_inputs + mean[:, :, None] * self.of_outputs.T) * is_free[:, None]
