"""What the two sparse methods share: a pilot fit to start from, and the inducing points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from pata.models.core._blocks import Values
from pata.models.core._task import Gaussian
from pata.models.latent._adaptation import infer_embedding
from pata.models.latent._gp import LatentGP
from pata.models.latent.training._fitting import Solution
from pata.models.latent.training._likelihood import KernelTensors
from pata.models.latent.training._optimiser import as_tensors
from pata.models.latent.training._problem import LeaveOut, Problem
from pata.support import Array, Indices, spread_rows

JITTER = 1e-9  # on Kzz, relative to the signal variance
_PILOT_POINTS = 800
_PILOT_TASKS = 40
_ROWS_PER_TASK = 64
_PIVOT_POOL = 8192


def pilot(problem: Problem, solve: Callable[[Problem], Solution]) -> tuple[Solution, Values]:
    """An exact fit to part of the data, and its values with residuals for every task."""
    spans = problem.spans
    tasks = np.unique(spread_rows(len(spans), _PILOT_TASKS))
    share = len(problem.x) if len(problem.x) <= _PILOT_POINTS else _PILOT_POINTS // len(tasks)
    rows = [_some_rows(spans[task], share) for task in tasks]
    chosen = np.concatenate(rows)
    owners = np.repeat(np.arange(len(tasks)), [len(part) for part in rows])
    part = replace(
        problem,
        x=problem.x[chosen],
        y=problem.y[chosen],
        owners=torch.from_numpy(owners),
        features=problem.features[tasks],
    )
    solution = solve(part)
    embedding = problem.covariance.embedding
    residuals = np.zeros((len(spans), embedding.size))
    residuals[tasks] = solution.values["residuals"]
    if solution.gp.covariance.uses_free:
        centres = embedding.centres(solution.values, problem.features.numpy())
        for task in np.setdiff1d(np.arange(len(spans)), tasks):
            own = _some_rows(spans[task], _ROWS_PER_TASK)
            prior = Gaussian(centres[task], np.diag(solution.residual_variances))
            found = infer_embedding(
                solution.gp,
                prior,
                problem.x[own].numpy(),
                problem.y[own].numpy(),
                solution.embeddings.mean,
            )
            residuals[task] = found.mean - centres[task]
    return solution, solution.values | {"residuals": residuals}


def choose_rows(points: Tensor, kernels: KernelTensors, count: int) -> Indices:
    """Greedy pivoting under the outputs' mean correlation: each row is the one explained worst."""
    pool = np.unique(spread_rows(len(points), max(_PIVOT_POOL, 2 * count)))
    if len(pool) <= count:
        return pool
    points, priors = points[pool], kernels.variances.sum(dim=1)[:, None]
    features, unexplained = np.zeros((count, len(pool))), np.ones(len(pool))
    chosen = []
    for index in range(count):
        chosen.append(pivot := int(unexplained.argmax()))
        column = (kernels.between(points, points[pivot : pivot + 1])[..., 0] / priors).mean(dim=0)
        rest = column.numpy() - features[:index, pivot] @ features[:index]
        features[index] = rest / np.sqrt(max(unexplained[pivot], 0) + JITTER)
        unexplained -= features[index] ** 2
        unexplained[pivot] = -np.inf
    return pool[chosen]


def sparse_leave_out(problem: Problem, values: Values, gp: LatentGP) -> LeaveOut:
    """From each task's own predictive distribution, as no leave-out is at hand."""
    points = problem.points(as_tensors(values)).numpy()
    mean, variance = gp.predict(points)
    curvatures = []
    for span in problem.spans:
        own = points[_some_rows(span, _ROWS_PER_TASK)]
        _, slopes = gp.linearise(own)
        weighted = np.linalg.solve(gp.noisy_covariance(own), slopes)
        curvatures.append(np.einsum("enq,enr->qr", slopes, weighted))
    errors: Array = problem.y.numpy() - mean
    return LeaveOut(np.array(curvatures), errors, variance)


def chol_kzz(kernels: KernelTensors, inducing: Tensor, jitter: float) -> Tensor:
    eye = torch.eye(len(inducing), dtype=inducing.dtype, device=inducing.device)
    floor = jitter * kernels.variances.sum(dim=1)[:, None, None] * eye
    chol: Tensor = torch.linalg.cholesky(kernels.between(inducing, inducing) + floor)
    return chol


def _some_rows(span: slice, count: int) -> Indices:
    return np.unique(
        np.linspace(span.start, span.stop - 1, min(count, span.stop - span.start))
        .round()
        .astype(np.intp)
    )
