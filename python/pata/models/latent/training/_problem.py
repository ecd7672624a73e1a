"""The data of a fit, and the likelihood and posterior that parameter values give it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from pata.models.core._blocks import ParameterBlock, Values, find_mode
from pata.models.latent._covariance import Covariance
from pata.models.latent._gains import log_factors
from pata.models.latent._gp import ExactBasis, LatentGP
from pata.models.latent.training._exact_gradients import ExactLikelihood
from pata.models.latent.training._likelihood import KernelTensors
from pata.models.latent.training._optimiser import Tensors, as_tensors, on_device, with_gradients
from pata.models.latent.training._tensors import centres_of, gains_of, kernels_of
from pata.support import Array, Indices

_TOLERANCE, _TOLERANCE_PER_VALUE = 0.3, 0.002  # nats
_ONE_BLOCK, _BLOCK, _STRETCH = 450, 330, 40  # rows


class Scaled(NamedTuple):
    """The data in the GP's own units, without the gains."""

    points: Tensor
    targets: Tensor
    volume: Tensor  # the log of all the factors that the targets were divided by


@dataclass(frozen=True)
class LeaveOut:
    """How well a fit predicts each task from the others, over N rows and E outputs."""

    curvatures: Array  # (tasks, Q, Q): Gauss-Newton, of the likelihood in the task's embedding
    errors: Array  # (N, E): the targets less their prediction from the other tasks
    error_variances: Array  # (N, E): what the model expects of their squares


@dataclass(frozen=True)
class Problem:
    """The standardised training data, with the likelihood and posterior of exact inference."""

    covariance: Covariance
    x: Tensor
    y: Tensor
    owners: Tensor  # the task of each row, ascending
    features: Tensor  # of each task's configuration
    device: str = field(default="cpu", kw_only=True)  # of the likelihood; the tensors stay put
    # Whether hyper-parameters may be fitted to blocks of rows, at a cost linear in the rows.
    is_split: bool = field(default=False, kw_only=True)

    @cached_property
    def moved(self) -> Self:
        """A copy whose tensors are on the device."""
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        changes: dict[str, Any] = on_device(tensors, self.device)
        return replace(self, **changes)

    @property
    def spans(self) -> list[slice]:
        """The rows of each task."""
        edges = np.searchsorted(self.owners.numpy(), np.arange(len(self.features) + 1))
        return [slice(*span) for span in pairwise(edges.tolist())]

    def blocks(self) -> dict[str, ParameterBlock]:
        return self.covariance.blocks() | self.covariance.embedding.blocks()

    def embeddings(self, values: Tensors) -> Tensor:
        return centres_of(self.covariance.embedding, values, self.features) + values["residuals"]

    def points(self, values: Tensors) -> Tensor:
        columns = [self.x, self.embeddings(values)[self.owners]]
        if self.covariance.has_deviation:
            columns.append(self.owners[:, None].to(self.x.dtype))
        return torch.cat(columns, dim=1)

    def scaled(self, values: Tensors) -> Scaled:
        points, size = self.points(values), self.x.shape[1]
        if not self.covariance.has_gains:
            return Scaled(points, self.y, points.new_zeros(()))
        of_inputs, of_outputs = (
            log_factors(points, size, gains) for gains in gains_of(self.covariance, values)
        )
        points = torch.cat([self.x * of_inputs.exp(), points[:, size:]], dim=1)
        return Scaled(points, self.y / of_outputs.exp(), of_outputs.sum())

    def maximise(
        self, blocks: Mapping[str, ParameterBlock], start: Values, evaluations: int
    ) -> tuple[Values, float]:
        """As `find_mode`. Values in `start` that have no block stay fixed, and are returned too."""
        fixed, likelihood = {n: v for n, v in start.items() if n not in blocks}, self.likelihood()
        tolerance = max(_TOLERANCE, _TOLERANCE_PER_VALUE * self.y.numel())
        best, score = find_mode(
            lambda values: likelihood(fixed | values),
            blocks,
            start,
            evaluations=evaluations,
            tolerance=tolerance,
            patience=5,
        )
        return fixed | best, score

    def likelihood(self) -> Callable[[Values], tuple[float, Values]]:
        """The log likelihood with its gradients."""
        if self.device != "cpu":
            return partial(with_gradients, self.log_likelihood)
        x, y, owners, features = (
            part.numpy() for part in (self.x, self.y, self.owners, self.features)
        )
        return ExactLikelihood(self.covariance, x, y, owners, features, self._row_blocks())

    def _row_blocks(self) -> list[Indices | slice]:
        """Stretches of the tasks are dealt out in turn, so each block is like a small study."""
        if not self.is_split or len(self.x) <= _ONE_BLOCK:
            return [slice(None)]
        rows = [np.arange(span.start, span.stop) for span in self.spans]
        stretches = [part for own in rows for part in np.array_split(own, -(-len(own) // _STRETCH))]
        count = math.ceil(len(self.x) / _BLOCK)
        order = np.argsort(np.arange(len(stretches)) * 0.6180339887498949 % 1)
        return [
            np.concatenate([stretches[i] for i in np.sort(own)])
            for own in np.array_split(order, count)
        ]

    def log_likelihood(self, values: Tensors) -> Tensor:
        return self.moved.dense_log_likelihood(
            on_device(values, self.device), self._row_blocks()
        ).cpu()

    def dense_log_likelihood(self, values: Tensors, blocks: Sequence[Indices | slice]) -> Tensor:
        """By PyTorch's own operations, which run on any device. Blocks count as independent."""
        data, shared, own = self.split_kernels(values)
        total = data.volume.new_zeros(())
        for rows in blocks:
            points, owners = data.points[rows], self.owners[rows]
            gram = shared.between(points, points)
            if own is not None:
                gram = gram + own.between(points, points) * (owners[:, None] == owners)
            noise = shared.noise_variances[:, None].expand(-1, len(points))
            chol = torch.linalg.cholesky(gram + torch.diag_embed(noise))
            white = torch.linalg.solve_triangular(
                chol, data.targets[rows].T[..., None], upper=False
            )
            total = total + white.square().sum() + 2 * chol.diagonal(dim1=1, dim2=2).log().sum()
        return -0.5 * (total + self.y.numel() * math.log(2 * math.pi)) - data.volume

    def split_kernels(self, values: Tensors) -> tuple[Scaled, KernelTensors, KernelTensors | None]:
        """The data without task numbers, the terms that tasks share, and the per-task one."""
        data, kernels = self.scaled(values), kernels_of(self.covariance, values)
        if not self.covariance.has_deviation:
            return data, kernels, None
        kernels = kernels._replace(inverse_lengthscales=kernels.inverse_lengthscales[..., :-1])
        return (
            data._replace(points=data.points[:, :-1]),
            kernels.terms(slice(-1)),
            kernels.terms(slice(-1, None)),
        )

    def gp(self, values: Values) -> LatentGP:
        points, targets, _ = self.scaled(as_tensors(values))
        basis = ExactBasis(points.numpy(), targets.numpy())
        return LatentGP.build(self.covariance, values, basis)

    def task_errors(self, leave_out: LeaveOut) -> Array:
        return np.array([np.sqrt(np.mean(leave_out.errors[span] ** 2)) for span in self.spans])

    def leave_out(self, values: Values, gp: LatentGP) -> LeaveOut:
        """A task's block of (K + n² I)^-1 is the precision of its prediction from the others."""
        points, weights = self.points(as_tensors(values)).numpy(), gp.posterior.weights()
        curvatures, errors, variances = [], [], []
        for span in self.spans:
            count = span.stop - span.start
            precision = gp.posterior.precision_block(span.start, count).reshape(-1, count, count)
            _, slopes = gp.linearise(points[span])
            factors = gp.gains.outputs(points[span.start, None])[0]
            slopes = slopes / factors[:, None, None]
            curvatures.append(np.einsum("enq,enr->qr", slopes, precision @ slopes))
            covariance = np.linalg.inv(precision)
            errors.append(factors * np.einsum("enm,em->ne", covariance, weights[:, span]))
            variances.append(factors**2 * np.einsum("enn->ne", covariance))
        return LeaveOut(np.array(curvatures), np.concatenate(errors), np.concatenate(variances))
