"""What runs that were not yet made would yield, and would teach."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy

from pata.models.core._mixture import Mixture
from pata.support import Array, Prediction, spread_rows

DRAWS = 32
_REFERENCES = 48
_LEAST_SIGNAL = 0.05  # of a variance, where a model does not say how much of it is noise


class Lookahead(ABC):
    """New systems that are all run with one probe. Each is a row of a table of configurations."""

    @abstractmethod
    def predict(self, table: Array) -> Prediction:
        """In the user's units and with the noise: (n, points, E) each."""

    @abstractmethod
    def sample(self, table: Array, draws: int) -> Array:
        """Joint draws of whole runs without the noise, (n, draws, points, E).

        All rows take the same random numbers, so that comparing them adds no chance.
        """

    def mixture(self, table: Array, output: int) -> Mixture | None:
        """The distribution of a plain result without its noise, where that has a closed form."""
        return None

    def as_measured(self) -> "Lookahead":
        """One whose draws for a measured configuration follow that very run, where it can."""
        return self


class InformativeLookahead(Lookahead):
    """Of a model that knows what a run says of other configurations.

    Variances are summed over the run and the outputs, each in units of its own spread.
    """

    @abstractmethod
    def variance(self, table: Array) -> Array:
        """(n,)"""

    @abstractmethod
    def variance_reduction(self, table: Array, population: Array) -> Array:
        """By how much each run would lower the mean variance over the `population`, (n,)."""


@dataclass(frozen=True)
class MarginalLookahead(Lookahead):
    """For a model that gives a run's mean and variance, but no covariance along it.

    Errors are taken to go together as the differences between the `known` systems do.
    """

    moments: Callable[[Array], Prediction]
    known: Array

    def predict(self, table: Array) -> Prediction:
        return self.moments(table)

    def sample(self, table: Array, draws: int) -> Array:
        (mean, variance), (noise, shapes) = self.predict(table), self._noise_and_shapes
        sd = np.sqrt(np.maximum(variance - noise, _LEAST_SIGNAL * variance))
        return mean[:, None] + sd[:, None] * shapes[:draws]

    @cached_property
    def _noise_and_shapes(self) -> tuple[Array, Array]:
        mean, variance = self.predict(self.known[spread_rows(len(self.known), _REFERENCES)])
        gaps = (mean - mean.mean(axis=0)).reshape(len(mean), -1)
        # One more system, which is off alike everywhere, leaves no average of a run certain.
        gaps = np.vstack([gaps / (gaps.std(axis=0) + 1e-300), np.ones(gaps.shape[1])])
        _, sizes, modes = np.linalg.svd(gaps, full_matrices=False)
        modes *= np.sign(modes[range(len(modes)), np.abs(modes).argmax(axis=1)])[:, None]
        shapes = standard_draws(len(modes)) * sizes @ modes
        shapes /= np.sqrt((shapes**2).mean(axis=0))
        return variance.min(axis=0), shapes.reshape(DRAWS, *mean.shape[1:])


@cache
def standard_draws(size: int) -> Array:
    """(DRAWS, size), in opposite pairs. The first columns have exactly the unit covariance."""
    cube = scipy.stats.qmc.Sobol(size, rng=0).random(DRAWS // 2)
    normal = scipy.special.ndtri((cube.argsort(axis=0).argsort(axis=0) + 1 / 2) / len(cube))
    exact = min(size, len(cube) // 2)
    axes, triangle = np.linalg.qr(normal[:, :exact])
    normal[:, :exact] = axes * np.sign(triangle.diagonal())
    normal /= np.sqrt((normal**2).mean(axis=0))
    return np.stack([normal, -normal], axis=1).reshape(DRAWS, size)
