"""Finds the posterior mode of hyper-parameters, warps and residuals.

A fit always starts from the priors, never from an earlier fit. Chains of warm starts get stuck,
and this way a model depends on its tasks alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pata.models.core._blocks import ParameterBlock, Values
from pata.models.core._task import Gaussian
from pata.models.latent._gp import LatentGP
from pata.models.latent.training._optimiser import as_tensors
from pata.models.latent.training._problem import LeaveOut, Problem
from pata.support import Array, Mask

# Standard deviations of a residual, where a parameter's range is 2 wide.
_TIGHT_RESIDUAL = 0.005
LOOSE_RESIDUAL = 0.05


@dataclass(frozen=True)
class Solution:
    """A mode of the posterior over the parameters, and the GP and embeddings that it gives."""

    values: Values
    gp: LatentGP
    embeddings: Gaussian
    residual_variances: Array  # (Q,)
    leave_out: LeaveOut
    evidence: float  # log, with the residuals integrated out by Laplace's method


def fit_tied(
    problem: Problem, evaluations: int, start: Values | None = None, idle: Mask | None = None
) -> Solution:
    """With every task exactly where its configuration puts it.

    The `idle` parameters are held at the least relevance.
    """
    problem = replace(problem, covariance=replace(problem.covariance, uses_free=False))
    embedding = problem.covariance.embedding
    start = start or {"residuals": np.zeros((len(problem.features), embedding.size))}
    blocks = problem.blocks()
    if idle is not None:
        free = blocks["log_relevances"]
        blocks["log_relevances"] = replace(free, high=np.where(idle, free.low, free.high))
    values, score = problem.maximise(blocks, start, evaluations)
    gp = problem.gp(values)
    variances = np.full(embedding.size, _TIGHT_RESIDUAL**2)
    leave_out = problem.leave_out(values, gp)
    return make_solution(problem, values, gp, leave_out, variances, score)


def fit_free(
    problem: Problem,
    start: Values,
    evaluations: int,
    rounds: int = 2,
    goes_on: Callable[[Solution], bool] | None = None,
) -> Solution:
    """With a residual for each task. It ends early after a round that `goes_on` rejects."""
    embedding, blocks = problem.covariance.embedding, problem.blocks()
    is_tied = np.arange(embedding.size) < embedding.tied
    prior = np.where(is_tied, LOOSE_RESIDUAL**2, 1.0)
    values = {name: block.mean for name, block in blocks.items()} | start
    leave_out = problem.leave_out(values, problem.gp(values))
    variances = prior
    for left in reversed(range(rounds)):  # expectation-maximisation of the residuals' scales
        # Steps of a few posterior deviations keep L-BFGS well conditioned.
        precisions = np.diagonal(leave_out.curvatures, axis1=1, axis2=2) + 1 / variances
        steps = np.minimum(3 / np.sqrt(precisions), 1.0)
        blocks["residuals"] = ParameterBlock(
            np.zeros(steps.shape), np.sqrt(variances), -8.0, 8.0, steps
        )
        values, score = problem.maximise(blocks, values, evaluations)
        gp = problem.gp(values)
        leave_out = problem.leave_out(values, gp)
        volume = np.linalg.slogdet(np.eye(embedding.size) + leave_out.curvatures * variances)[
            1
        ].sum()
        solution = make_solution(problem, values, gp, leave_out, variances, score - volume / 2)
        if goes_on is not None and not goes_on(solution):
            return solution
        if not embedding.tied:  # Only differences reach the kernel, and the prior is centred.
            values["residuals"] = values["residuals"] - values["residuals"].mean(axis=0)
        spreads = np.diagonal(solution.embeddings.covariance, axis1=1, axis2=2)
        squares = (values["residuals"] ** 2 + spreads).sum(axis=0)
        variances = (squares + prior) / (len(spreads) + 1)
        # A free coordinate has no scale of its own: stretch it, with its lengthscales, to one.
        stretch = np.where(is_tied, 1.0, variances**-0.5)
        if not left:  # No further round would mend a stretch that changes the GP.
            stretch[~problem.covariance.can_stretch(values, stretch)] = 1.0
        values = problem.covariance.stretched(values, stretch)
        leave_out = replace(leave_out, curvatures=leave_out.curvatures / np.outer(stretch, stretch))
        variances = variances * stretch**2
    return make_solution(
        problem, values, problem.gp(values), leave_out, variances, solution.evidence
    )


def make_solution(
    problem: Problem,
    values: Values,
    gp: LatentGP,
    leave_out: LeaveOut,
    variances: Array,
    evidence: float,
) -> Solution:
    means = problem.embeddings(as_tensors(values)).numpy()
    covariances = np.linalg.inv(leave_out.curvatures + np.diag(1 / variances))
    return Solution(values, gp, Gaussian(means, covariances), variances, leave_out, evidence)
