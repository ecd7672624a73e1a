"""Fits one squared-exponential kernel for each output."""

import numpy as np

from pata.gp import Kernels, native
from pata.models.core._blocks import ParameterBlock, Values, find_mode
from pata.support import Array


def fit_squared_exponential(
    x: Array, y: Array, blocks: dict[str, ParameterBlock], evaluations: int
) -> Kernels:
    """The blocks are the priors of the logs of `lengthscales`, `variances` and `noises`."""

    def kernels_at(values: Values) -> Kernels:
        inverse = np.exp(-values["lengthscales"].clip(max=20))
        return Kernels(np.exp(values["variances"]), inverse, np.exp(values["noises"]))

    def log_likelihood(values: Values) -> tuple[float, Values]:
        kernels = kernels_at(values)
        value, _, _, by_variance, by_inverse, by_noise = native.core.marginal_likelihood(
            kernels.native(), x, y
        )
        return value, {
            "lengthscales": -by_inverse[:, None] * kernels.inverse_lengthscales,
            "variances": by_variance * kernels.variances,
            "noises": by_noise * kernels.noise_variances,
        }

    best, _ = find_mode(
        log_likelihood, blocks, {}, evaluations=evaluations, tolerance=0.1, patience=4
    )
    return kernels_at(best)
