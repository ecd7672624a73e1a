from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.gp import _native
from pata.support import Array


@dataclass(frozen=True)
class Kernels:
    """For each of E outputs, a sum of T squared-exponential terms over D inputs, and noise."""

    variances: Array  # (E, T)
    inverse_lengthscales: Array  # (E, T, D); zero where a term ignores an input
    noise_variances: Array  # (E,)

    def native(self) -> Any:
        inputs = self.inverse_lengthscales.shape[-1]
        return _native.core.Kernels(
            self.variances,
            self.inverse_lengthscales.reshape(self.variances.size, inputs),
            self.noise_variances,
        )


@dataclass(frozen=True)
class ProductKernels:
    """For each of E outputs, a sum of T products of some of F factors over D inputs, and noise.

    A factor has a shape: se, matern12, matern32, matern52, linear, or same (one between equal
    points, and zero between others). A product of no factors is a constant.
    """

    variances: Array  # (E, T)
    inverse_lengthscales: Array  # (E, F, D); zero where a factor ignores an input
    noise_variances: Array  # (E,)
    shapes: Sequence[str]  # of each factor
    products: Sequence[set[int]]  # the factors of each
    noise_input: int | None = None  # the input that multiplies the noise variance

    def native(self) -> Any:
        return _native.core.Kernels(
            self.variances,
            self.inverse_lengthscales.reshape(-1, self.inverse_lengthscales.shape[-1]),
            self.noise_variances,
            self.shapes,
            self.products,
            self.noise_input,
        )


def correlations(left: Array, right: Array, lengthscale: float = 1.0) -> Array:
    """The squared-exponential kernel of variance one between two sets of rows, (n, m)."""
    inputs = left.shape[1]
    kernels = Kernels(np.ones((1, 1)), np.full((1, 1, inputs), 1 / lengthscale), np.ones(1))
    prior = _native.core.Posterior.exact(kernels.native(), np.empty((0, inputs)), np.empty((0, 1)))
    return prior.cross_covariance(np.ascontiguousarray(right), np.ascontiguousarray(left))
