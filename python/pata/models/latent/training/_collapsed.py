"""Titsias's collapsed bound, in which q(u) is optimal in closed form. Linear in the data.

    log N(y | 0, Q + S) - tr(S^-1 (K - Q)) / 2,    Q = Kxz Kzz^-1 Kzx

S is the noise. It also takes each task's own deviation, which no shared inducing point could
represent, so it is block diagonal.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from pata.models.core._blocks import Values
from pata.models.latent._gp import LatentGP, SparseBasis
from pata.models.latent.training._fitting import Solution, fit_free, fit_tied, make_solution
from pata.models.latent.training._inducing import JITTER, chol_kzz, choose_rows, sparse_leave_out
from pata.models.latent.training._likelihood import KernelTensors
from pata.models.latent.training._optimiser import Tensors, as_tensors, on_device, with_gradients
from pata.models.latent.training._problem import LeaveOut, Problem
from pata.support import spread_rows

_BLOCK_ROWS = 256
_CHUNK_ELEMENTS = 2**20
_CHUNKS_KEPT = 8


class _Sums(NamedTuple):
    """With A = L^-1 Kzx, per output."""

    gram: Tensor  # A S^-1 A^T
    projected: Tensor  # A S^-1 y
    rest: Tensor  # log|S| + y^T S^-1 y + tr(S^-1 K), and a share of the gains' volume


@dataclass(frozen=True)
class CollapsedProblem(Problem):
    inducing_rows: Tensor  # rows of the data, so the inducing points move with the embeddings

    def likelihood(self) -> Callable[[Values], tuple[float, Values]]:
        return partial(with_gradients, self.log_likelihood)

    def log_likelihood(self, values: Tensors) -> Tensor:
        gram, projected, rest = self._sums(values)
        chol = torch.linalg.cholesky(gram + torch.eye(gram.shape[1], device=gram.device))
        white = torch.linalg.solve_triangular(chol, projected[..., None], upper=False)
        total: Tensor = rest.sum() + 2 * chol.diagonal(dim1=1, dim2=2).log().sum()
        total = total - white.square().sum() - gram.diagonal(dim1=1, dim2=2).sum()
        return -0.5 * (total.cpu() + self.y.numel() * math.log(2 * math.pi))

    def gp(self, values: Values) -> LatentGP:
        tensors = as_tensors(values)
        gram, projected, _ = (part.cpu() for part in self._sums(tensors))
        precisions = (gram + torch.eye(gram.shape[1], device=gram.device)).numpy()
        means = np.linalg.solve(precisions, projected.numpy()[..., None])[..., 0]
        (points, _, _), shared, own = self.split_kernels(tensors)
        inducing = points[self.inducing_rows].numpy()
        jitter = JITTER * shared.variances.sum(dim=1).numpy()
        if own is not None:
            # As tasks of their own, the points meet the deviation only on Kzz's diagonal.
            inducing = np.column_stack([inducing, len(self.features) + np.arange(len(inducing))])
            jitter = jitter - own.variances[:, 0].numpy()
        return LatentGP.build(
            self.covariance, values, SparseBasis(inducing, jitter, means, precisions)
        )

    def leave_out(self, values: Values, gp: LatentGP) -> LeaveOut:
        return sparse_leave_out(self, values, gp)

    def _sums(self, values: Tensors) -> _Sums:
        moved = self.moved
        (points, targets, volume), shared, own = moved.split_kernels(on_device(values, self.device))
        inducing = points[moved.inducing_rows]
        chol = chol_kzz(shared, inducing, JITTER)
        totals = [points.new_zeros(()), points.new_zeros(()), 2 * volume / targets.shape[1]]
        for rows in self._chunks:
            arguments = (points[rows], targets[rows], inducing, chol, shared, own)
            # Recomputing a chunk in the backward pass keeps memory flat in the data.
            if len(self._chunks) > _CHUNKS_KEPT:
                parts = checkpoint(_chunk_sums, *arguments, use_reentrant=False)
            else:
                parts = _chunk_sums(*arguments)
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return _Sums(*totals)

    @cached_property
    def _chunks(self) -> list[Tensor]:
        """Blocks of equal length, stacked. A very long task counts as several blocks."""
        size = max(_CHUNK_ELEMENTS // (len(self.inducing_rows) * self.y.shape[1]), _BLOCK_ROWS)
        if not self.covariance.has_deviation:
            return [rows[None] for rows in torch.arange(len(self.x), device="cpu").split(size)]
        by_length: dict[int, list[Tensor]] = {}
        for span in self.spans:
            for block in torch.arange(span.start, span.stop, device="cpu").split(_BLOCK_ROWS):
                by_length.setdefault(len(block), []).append(block)
        return [
            chunk
            for length, blocks in by_length.items()
            for chunk in torch.stack(blocks).split(size // length)
        ]


def _chunk_sums(
    points: Tensor,
    y: Tensor,
    inducing: Tensor,
    chol: Tensor,
    shared: KernelTensors,
    own: KernelTensors | None,
) -> _Sums:
    """`points` is (blocks, n, D) and `y` (blocks, n, E)."""
    blocks, noise = tuple(points.shape[:2]), shared.noise_variances
    cross = shared.between(points.flatten(0, 1), inducing)
    targets = y.flatten(0, 1).T[..., None]
    if own is None:
        cross, targets = (part * noise.rsqrt()[:, None, None] for part in (cross, targets))
        rest = math.prod(blocks) * (shared.variances.sum(dim=1) / noise + noise.log())
    else:
        eye = torch.eye(blocks[1], dtype=points.dtype, device=points.device)
        root = torch.linalg.cholesky(own.between(points, points) + noise[:, None, None, None] * eye)
        whitener = torch.linalg.solve_triangular(root, eye, upper=False)
        cross, targets = (
            (whitener @ part.unflatten(1, blocks)).flatten(1, 2) for part in (cross, targets)
        )
        rest = (whitener @ shared.between(points, points) * whitener).sum(dim=(1, 2, 3))
        rest = rest + 2 * root.diagonal(dim1=2, dim2=3).log().sum(dim=(1, 2))
    white = torch.linalg.solve_triangular(chol, cross.mT, upper=False)
    return _Sums(
        white @ white.mT, (white @ targets)[..., 0], rest + targets.square().sum(dim=(1, 2))
    )


def solve_collapsed(
    problem: Problem, pilot: Solution, start: Values, inducing_points: int, evaluations: int
) -> Solution:
    problem = replace(problem, covariance=pilot.gp.covariance)
    (points, _, _), kernels, _ = problem.split_kernels(as_tensors(start))
    rows = torch.from_numpy(choose_rows(points, kernels, inducing_points))
    known = {entry.name: getattr(problem, entry.name) for entry in fields(problem)}
    sparse = CollapsedProblem(**known, inducing_rows=rows)
    # The bound counts what the inducing points miss as noise; starting there saves most steps.
    sample = points[spread_rows(len(points), 1024)]
    cross = kernels.between(points[rows], sample)
    white = torch.linalg.solve_triangular(
        chol_kzz(kernels, points[rows], JITTER), cross, upper=False
    )
    missed = (kernels.variances.sum(dim=1) - white.square().sum(dim=1).mean(dim=1)).clamp(min=0)
    start = start | {"log_noise": np.log(np.exp(start["log_noise"]) + missed.numpy())}
    if problem.covariance.uses_free:
        return fit_free(sparse, start, evaluations, rounds=1)
    tied = fit_tied(sparse, evaluations, start)
    return make_solution(
        sparse, tied.values, tied.gp, tied.leave_out, pilot.residual_variances, tied.evidence
    )
