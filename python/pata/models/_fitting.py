"""Finds the posterior mode of hyper-parameters, warps and residuals.

A fit always starts from the priors, never from an earlier fit. Chains of warm starts get stuck,
and this way a model depends on its tasks alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pata._checks import Array, Mask
from pata.models._fitted import Gaussian, Surface
from pata.models._parameters import Block, Values, as_tensors, maximise
from pata.models._problem import Misfit, Problem

_TOLERANCE = 0.3  # nats
# Standard deviations of a residual, where a parameter's range is 2 wide.
_TIGHT_RESIDUAL = 0.005
LOOSE_RESIDUAL = 0.05


@dataclass(frozen=True)
class Solution:
    values: Values
    surface: Surface
    embeddings: Gaussian
    residual_variances: Array  # (Q,)
    misfit: Misfit
    evidence: float  # log, with the residuals integrated out by Laplace's method


def fit_tied(
    problem: Problem, evaluations: int, start: Values | None = None, idle: Mask | None = None
) -> Solution:
    """The `idle` parameters are held at the least relevance."""
    """With every task exactly where its configuration puts it."""
    problem = replace(problem, covariance=replace(problem.covariance, uses_free=False))
    embedding = problem.covariance.embedding
    start = start or {"residuals": np.zeros((len(problem.features), embedding.size))}
    blocks = problem.blocks()
    if idle is not None:
        free = blocks["log_relevances"]
        blocks["log_relevances"] = replace(free, high=np.where(idle, free.low, free.high))
    values, score = maximise(
        problem.log_likelihood,
        blocks,
        start,
        evaluations=evaluations,
        tolerance=_TOLERANCE,
    )
    surface = problem.surface(values)
    variances = np.full(embedding.size, _TIGHT_RESIDUAL**2)
    misfit = problem.misfit(values, surface)
    return make_solution(problem, values, surface, misfit, variances, score)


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
    misfit = problem.misfit(values, problem.surface(values))
    variances = prior
    for left in reversed(range(rounds)):  # expectation-maximisation of the residuals' scales
        # Steps of a few posterior deviations keep L-BFGS well conditioned.
        precisions = np.diagonal(misfit.curvatures, axis1=1, axis2=2) + 1 / variances
        steps = np.minimum(3 / np.sqrt(precisions), 1.0)
        blocks["residuals"] = Block(np.zeros(steps.shape), np.sqrt(variances), -8.0, 8.0, steps)
        values, score = maximise(
            problem.log_likelihood, blocks, values, evaluations=evaluations, tolerance=_TOLERANCE
        )
        surface = problem.surface(values)
        misfit = problem.misfit(values, surface)
        volume = np.linalg.slogdet(np.eye(embedding.size) + misfit.curvatures * variances)[1].sum()
        solution = make_solution(problem, values, surface, misfit, variances, score - volume / 2)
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
        misfit = replace(misfit, curvatures=misfit.curvatures / np.outer(stretch, stretch))
        variances = variances * stretch**2
    return make_solution(
        problem, values, problem.surface(values), misfit, variances, solution.evidence
    )


def make_solution(
    problem: Problem,
    values: Values,
    surface: Surface,
    misfit: Misfit,
    variances: Array,
    evidence: float,
) -> Solution:
    means = problem.embeddings(as_tensors(values)).numpy()
    covariances = np.linalg.inv(misfit.curvatures + np.diag(1 / variances))
    return Solution(values, surface, Gaussian(means, covariances), variances, misfit, evidence)
