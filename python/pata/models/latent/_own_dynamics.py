"""What is particular to one system: a small GP on the errors that the family's GP makes on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pata.gp import Kernels, native
from pata.models.core._blocks import ParameterBlock
from pata.models.core._plain_fit import fit_squared_exponential
from pata.support import Array, spread_rows

WINDOW = 400  # steps; older ones are forgotten, so an update's cost stays bounded
_INDUCING_POINTS = 96
_FIT_POINTS = 200


@dataclass(frozen=True)
class OwnDynamics:
    """Sparse, so that a step is added or forgotten by one rank-one change of a Cholesky factor."""

    kernels: Kernels
    posterior: Any  # the core's
    x: Array
    errors: Array
    age: int  # how many steps have been added since the kernel was fitted

    @classmethod
    def fit(cls, x: Array, errors: Array, elsewhere: Array) -> "OwnDynamics":
        """Some inducing points come from `elsewhere`, where the system may go later."""
        x, errors = x[-WINDOW:], errors[-WINDOW:]
        kernels = _fitted_kernels(x, errors)
        own = x[np.unique(spread_rows(len(x), _INDUCING_POINTS * 3 // 4))]
        basis = np.concatenate(
            [own, elsewhere[spread_rows(len(elsewhere), _INDUCING_POINTS - len(own))]]
        )
        outputs, size = errors.shape[1], len(basis)
        jitter, unit = 1e-6 * kernels.variances.sum(axis=1), np.tile(np.eye(size), (outputs, 1))
        prior = native.core.Posterior.sparse(
            kernels.native(), basis, jitter, np.zeros((outputs, size)), unit
        )
        return cls(kernels, prior.condition(x, errors), x, errors, 0)

    @property
    def is_stale(self) -> bool:
        """Whether half of its steps are newer than its kernel."""
        return 2 * self.age >= len(self.x)

    def extended(self, x: Array, errors: Array) -> "OwnDynamics":
        posterior = self.posterior.condition(x, errors)
        grown = replace(self, age=self.age + len(x))
        x, errors = np.concatenate([self.x, x]), np.concatenate([self.errors, errors])
        if len(x) > WINDOW:
            posterior = posterior.withdraw(x[:-WINDOW], errors[:-WINDOW])
        return replace(grown, posterior=posterior, x=x[-WINDOW:], errors=errors[-WINDOW:])

    def predict(self, x: Array) -> tuple[Array, Array]:
        mean, variance = self.posterior.predict(x)
        return mean, variance + self.kernels.noise_variances

    def bumps(self) -> list[tuple[int, Array, Array, Array]]:
        """The mean, as cpp/mean_dynamics.hpp takes it."""
        return bumps_of(self.kernels, self.posterior.basis, self.posterior.weights())


def bumps_of(
    kernels: Kernels, basis: Array, weights: Array
) -> list[tuple[int, Array, Array, Array]]:
    return [
        (output, scales, basis * scales, variance * weights[output])
        for output, terms in enumerate(
            zip(kernels.variances, kernels.inverse_lengthscales, strict=True)
        )
        for variance, scales in zip(*terms, strict=True)
    ]


def _fitted_kernels(x: Array, errors: Array) -> Kernels:
    rows, inputs = np.unique(spread_rows(len(x), _FIT_POINTS)), x.shape[1]
    sizes = np.log((errors**2).mean(axis=0) + 1e-12)
    blocks = {
        "lengthscales": ParameterBlock(
            np.full((len(sizes), 1, inputs), np.log(2 * inputs**0.5)), 1.5, -3.0, np.inf
        ),
        "variances": ParameterBlock(sizes[:, None], 1.5, sizes[:, None] - 8, sizes[:, None] + 5),
        "noises": ParameterBlock(sizes - 2, 2.0, sizes - 9, sizes + 2),
    }
    return fit_squared_exponential(x[rows], errors[rows], blocks, evaluations=40)
