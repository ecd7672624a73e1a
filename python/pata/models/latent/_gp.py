"""A fitted model: its scaling, posterior and task embeddings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pata.gp import Kernels, native
from pata.models.core._blocks import Values
from pata.models.core._scaling import Scaling
from pata.models.core._task import Gaussian
from pata.models.core._warps import snap
from pata.models.latent._covariance import Covariance
from pata.models.latent._embedding import Embedding
from pata.models.latent._gains import Gains
from pata.models.latent._spanning_map import SpanningMap
from pata.support import Array, Indices
from pata.tasks import Schema

NEW_TASK = -1.0  # Fitted tasks are numbered from zero.


@dataclass(frozen=True)
class ExactBasis:
    """The training data of exact inference."""

    points: Array
    targets: Array


@dataclass(frozen=True)
class SparseBasis:
    """q(u) at the inducing `points`, as the mean and precision of L^-1 u."""

    points: Array  # (M, D)
    jitter: Array  # (E,), on Kzz's diagonal
    means: Array  # (E, M)
    precisions: Array  # (E, M, M)


@dataclass(frozen=True)
class LatentGP:
    """A posterior over points [x, h, task number], seen as a function of the embedding.

    Its methods apply the gains. The `posterior` and the `basis` are in the GP's own units.
    """

    covariance: Covariance
    kernels: Kernels
    gains: Gains
    basis: ExactBasis | SparseBasis
    posterior: Any  # the core's

    @classmethod
    def build(
        cls, covariance: Covariance, values: Values, basis: ExactBasis | SparseBasis
    ) -> "LatentGP":
        return cls._factorise(
            covariance, covariance.kernels(values), covariance.gains(values), basis
        )

    @classmethod
    def _factorise(
        cls, covariance: Covariance, kernels: Kernels, gains: Gains, basis: ExactBasis | SparseBasis
    ) -> "LatentGP":
        make = native.core.Posterior
        if isinstance(basis, ExactBasis):
            posterior = make.exact(kernels.native(), basis.points, basis.targets)
        else:
            precisions = basis.precisions.reshape(-1, len(basis.points))
            posterior = make.sparse(
                kernels.native(), basis.points, basis.jitter, basis.means, precisions
            )
        return cls(covariance, kernels, gains, basis, posterior)

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a model travel to another process, which factorises it again."""
        return LatentGP._factorise, (self.covariance, self.kernels, self.gains, self.basis)

    def contexts(self, embeddings: Array, task_numbers: Array | float = NEW_TASK) -> Array:
        return self.covariance.contexts(embeddings, np.asarray(task_numbers, dtype=np.float64))

    def mean(self, points: Array) -> Array:
        return self.gains.outputs(points) * self.posterior.mean(self.gains.inputs(points))

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and variance of observations, (n, E) each."""
        mean, variance = self.posterior.predict(self.gains.inputs(points))
        factors = self.gains.outputs(points)
        return factors * mean, factors**2 * (variance + self.kernels.noise_variances)

    def linearise(self, points: Array) -> tuple[Array, Array]:
        """The mean (E, n) and its gradient in the embedding, (E, n, Q)."""
        inputs, factors = self.gains.inputs(points), self.gains.outputs(points)
        mean, gradient = self.posterior.linearise(inputs)
        gradient = gradient.reshape(len(points), -1, points.shape[1])
        first, size = self.covariance.inputs, self.covariance.embedding.size
        slopes = gradient[:, :, first : first + size]
        if self.covariance.has_gains:
            slopes = (slopes + self.gains.slopes(inputs, mean, gradient)) * factors[:, :, None]
        return (factors * mean).T, slopes.transpose(1, 0, 2)

    def noisy_covariance(self, points: Array) -> Array:
        """Of observations at `points`, (E, n, n)."""
        count, factors = len(points), self.gains.outputs(points).T
        joint = self.posterior.covariance(self.gains.inputs(points)).reshape(-1, count, count)
        joint += self.kernels.noise_variances[:, None, None] * np.eye(count)
        return factors[:, :, None] * joint * factors[:, None]


@dataclass(frozen=True)
class FittedGP:
    """All that `MetaGP.fit` learns. It is never changed, so copies of a model share it."""

    scaling: Scaling
    schema: Schema | None
    features: Array  # of the fitted tasks' configurations
    values: Values
    gp: LatentGP
    embeddings: Gaussian  # of the fitted tasks
    residual_variances: Array  # (Q,): the prior's, about warp(configuration)
    task_errors: Array  # standardised; from the other tasks where inference is exact

    @property
    def embedding(self) -> Embedding:
        return self.gp.covariance.embedding

    def renumbered(self, numbers: Indices) -> "FittedGP":
        """With these numbers for its tasks."""
        rows, gp = numbers.argsort(), self.gp
        if gp.covariance.has_deviation and isinstance(gp.basis, ExactBasis):
            points = gp.basis.points.copy()
            points[:, -1] = numbers[points[:, -1].astype(np.intp)]
            gp = LatentGP.build(gp.covariance, self.values, replace(gp.basis, points=points))
        return replace(
            self,
            gp=gp,
            features=self.features[rows],
            values=self.values | {"residuals": self.values["residuals"][rows]},
            embeddings=Gaussian(*(part[rows] for part in self.embeddings)),
            task_errors=self.task_errors[rows],
        )

    def centres(self, table: Array) -> Array:
        """The expected embeddings of a table of configurations."""
        if self.embedding.tied:
            return self.embedding.centres(self.values, self._features(table))
        return self._from_configuration.predict(self._features(table))[0]

    def prior_of(self, row: Array) -> Gaussian:
        """The embedding of a new task with that configuration."""
        if self.embedding.tied:
            return Gaussian(self.centres(row[None])[0], np.diag(self.residual_variances))
        mean, variance = self._from_configuration.predict(self._features(row[None]))
        return Gaussian(mean[0], np.diag(variance[0]))

    @cached_property
    def population(self) -> Gaussian:
        """The embedding of a new task whose configuration is unknown."""
        centres: Array = np.zeros((1, self.embedding.size))
        if self.schema is not None and self.embedding.tied:
            centres = self.centres(self.schema.spread(256))
        gaps = centres - centres.mean(axis=0)
        spread = gaps.T @ gaps / len(gaps) + np.diag(self.residual_variances)
        return Gaussian(centres.mean(axis=0), spread)

    @cached_property
    def _from_configuration(self) -> SpanningMap:
        """Free embeddings know nothing of configurations, so a small regression links them."""
        return SpanningMap(self.features, self.embeddings.mean)

    def _features(self, table: Array) -> Array:
        assert self.schema is not None
        return snap(self.schema.features(table))
