"""Everything that a fit leaves behind."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pata._checks import Array
from pata.gp._kernel import Kernels
from pata.models._coding import Coding, snap
from pata.models._covariance import Covariance
from pata.models._parameters import Values
from pata.tasks._schema import Schema

NEW_TASK = -1.0  # Fitted tasks are numbered from zero.


class Gaussian(NamedTuple):
    """An embedding, (Q,) and (Q, Q), or a stack of them."""

    mean: Array
    covariance: Array


@dataclass(frozen=True)
class Surface:
    """A posterior over [x, h, task number], seen as a function of the embedding."""

    covariance: Covariance
    kernels: Kernels
    posterior: Any  # the core's

    def contexts(self, embeddings: Array, task_numbers: Array | float = NEW_TASK) -> Array:
        return self.covariance.contexts(embeddings, np.asarray(task_numbers, dtype=np.float64))

    def linearise(self, points: Array) -> tuple[Array, Array]:
        """The mean (E, n) and its gradient in the embedding, (E, n, Q)."""
        mean, gradient = self.posterior.linearise(points)
        first, size = self.covariance.inputs, self.covariance.embedding.size
        slopes = gradient.reshape(len(points), -1, points.shape[1])[:, :, first : first + size]
        return mean.T, slopes.transpose(1, 0, 2)

    def joint_covariance(self, points: Array) -> Array:
        """(E, n, n), without noise."""
        joint: Array = self.posterior.covariance(points).reshape(-1, len(points), len(points))
        return joint


@dataclass(frozen=True)
class Fitted:
    coding: Coding
    schema: Schema | None
    values: Values
    surface: Surface
    embeddings: Gaussian  # of the fitted tasks
    residual_variances: Array  # (Q,): how far a task lies from warp(configuration)
    population: Gaussian  # the prior of a task whose configuration is unknown

    def centres(self, table: Array) -> Array:
        """The expected embeddings of a table of configurations."""
        assert self.schema is not None
        features = snap(self.schema.features(table))
        return self.surface.covariance.embedding.embed(self.values, features)
