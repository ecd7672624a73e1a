"""Fits one squared-exponential kernel for each output."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pata.gp import Kernels, native
from pata.models.core._blocks import ParameterBlock, Values, find_mode
from pata.support import Array, Fields, Indices, spread_rows

SPREADS_IN_RANGE = 3  # standard deviations, about
_FIT_POINTS = 500
_JITTER = 1e-12  # of the largest precision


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


def fit_standardised(x: Array, y: Array) -> Kernels:
    """Under wide priors, which suit columns with a standard deviation of about one."""
    inputs, outputs = x.shape[1], y.shape[1]
    length = np.log(1.5 * inputs**0.5)
    blocks = {
        "lengthscales": ParameterBlock(np.full((outputs, 1, inputs), length), 1.5, -4.0, np.inf),
        "variances": ParameterBlock(np.zeros((outputs, 1)), 2.0, -16.0, 7.0),
        "noises": ParameterBlock(np.full(outputs, np.log(0.01)), 3.0, -13.0, 1.5),
    }
    sample = np.unique(spread_rows(len(x), _FIT_POINTS))
    return fit_squared_exponential(x[sample], y[sample], blocks, evaluations=100)


@dataclass(frozen=True)
class PlainGP:
    """The mean of a squared-exponential GP, for one standardised output."""

    x: Array
    y: Array
    variances: Array
    inverse_lengthscales: Array
    noise_variances: Array

    @classmethod
    def fit(cls, x: Array, y: Array) -> "PlainGP":
        own = fit_standardised(x, y[:, None])
        return cls(x, y, own.variances, own.inverse_lengthscales, own.noise_variances)

    def predict(self, x: Array) -> Array:
        return self._posterior.mean(x)[:, 0]

    def held_out(self, rows: Indices) -> Array:
        """At rows that follow each other, given the rest."""
        precision = self._posterior.precision_block(int(rows[0]), len(rows))
        weights = self._posterior.weights()[0, rows]
        return self.y[rows] - np.linalg.pinv(precision, _JITTER, hermitian=True) @ weights

    @cached_property
    def _posterior(self) -> Any:
        kernels = Kernels(self.variances, self.inverse_lengthscales, self.noise_variances)
        return native.core.Posterior.exact(kernels.native(), self.x, self.y[:, None])

    def __getstate__(self) -> dict[str, Any]:
        """Another process factorises it again."""
        return {name: value for name, value in vars(self).items() if name != "_posterior"}


PLAIN_GP_FIELDS = Fields(PlainGP, "x y variances inverse_lengthscales noise_variances")
