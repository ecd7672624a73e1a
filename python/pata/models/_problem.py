"""The data of a fit, and the likelihood and posterior that parameter values give it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from pata._checks import Array
from pata.models._covariance import Covariance
from pata.models._fitted import ExactBasis, Surface
from pata.models._likelihood import KernelTensors, marginal_likelihood
from pata.models._parameters import Block, Tensors, Values, as_tensors, on_device


@dataclass(frozen=True)
class Misfit:
    """How each task sits in a fit."""

    curvatures: Array  # (tasks, Q, Q): Gauss-Newton, of the likelihood in the task's embedding
    errors: Array  # (N, E): the targets less their prediction from the other tasks
    error_variances: Array  # (N, E): what the model expects of their squares


@dataclass(frozen=True)
class Problem:
    """Exact inference."""

    covariance: Covariance
    x: Tensor
    y: Tensor
    owners: Tensor  # the task of each row, ascending
    features: Tensor  # of each task's configuration
    device: str = field(default="cpu", kw_only=True)  # of the likelihood; the tensors stay put

    @cached_property
    def moved(self) -> Self:
        """A copy whose tensors are on the device."""
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        changes: dict[str, Any] = on_device(tensors, self.device)
        return replace(self, **changes)

    @property
    def spans(self) -> list[slice]:
        edges = np.searchsorted(self.owners.numpy(), np.arange(len(self.features) + 1))
        return [slice(*span) for span in pairwise(edges.tolist())]

    def blocks(self) -> dict[str, Block]:
        return self.covariance.blocks() | self.covariance.embedding.blocks()

    def embeddings(self, values: Tensors) -> Tensor:
        return self.covariance.embedding.centres(values, self.features) + values["residuals"]

    def points(self, values: Tensors) -> Tensor:
        columns = [self.x, self.embeddings(values)[self.owners]]
        if self.covariance.has_deviation:
            columns.append(self.owners[:, None].to(self.x.dtype))
        return torch.cat(columns, dim=1)

    def log_likelihood(self, values: Tensors) -> Tensor:
        if self.device != "cpu":
            return self.moved.dense_log_likelihood(on_device(values, self.device)).cpu()
        return marginal_likelihood(self.points(values), self.y, self.covariance.kernels(values))

    def dense_log_likelihood(self, values: Tensors) -> Tensor:
        """The same by PyTorch's own operations, which run on any device."""
        points, shared, own = self.split_kernels(values)
        gram = shared.between(points, points)
        if own is not None:
            gram = gram + own.between(points, points) * (self.owners[:, None] == self.owners)
        noise = shared.noise_variances[:, None].expand(-1, len(points))
        chol = torch.linalg.cholesky(gram + torch.diag_embed(noise))
        white = torch.linalg.solve_triangular(chol, self.y.T[..., None], upper=False)
        total = white.square().sum() + 2 * chol.diagonal(dim1=1, dim2=2).log().sum()
        return -0.5 * (total + self.y.numel() * math.log(2 * math.pi))

    def split_kernels(self, values: Tensors) -> tuple[Tensor, KernelTensors, KernelTensors | None]:
        """The points without task numbers, the terms that tasks share, and the per-task one."""
        points, kernels = self.points(values), self.covariance.kernels(values)
        if not self.covariance.has_deviation:
            return points, kernels, None
        kernels = kernels._replace(inverse_lengthscales=kernels.inverse_lengthscales[..., :-1])
        return points[:, :-1], kernels.terms(slice(-1)), kernels.terms(slice(-1, None))

    def surface(self, values: Values) -> Surface:
        basis = ExactBasis(self.points(as_tensors(values)).numpy(), self.y.numpy())
        return Surface.build(self.covariance, values, basis)

    def task_errors(self, misfit: Misfit) -> Array:
        return np.array([np.sqrt(np.mean(misfit.errors[span] ** 2)) for span in self.spans])

    def misfit(self, values: Values, surface: Surface) -> Misfit:
        """A task's block of (K + n² I)^-1 is the precision of its prediction from the others."""
        points, weights = self.points(as_tensors(values)).numpy(), surface.posterior.weights()
        curvatures, errors, variances = [], [], []
        for span in self.spans:
            count = span.stop - span.start
            precision = surface.posterior.precision_block(span.start, count).reshape(
                -1, count, count
            )
            _, slopes = surface.linearise(points[span])
            curvatures.append(np.einsum("enq,enr->qr", slopes, precision @ slopes))
            covariance = np.linalg.inv(precision)
            errors.append(np.einsum("enm,em->ne", covariance, weights[:, span]))
            variances.append(np.einsum("enn->ne", covariance))
        return Misfit(np.array(curvatures), np.concatenate(errors), np.concatenate(variances))
