from dataclasses import dataclass
from typing import Any

from pata._checks import Array
from pata.gp import _native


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
