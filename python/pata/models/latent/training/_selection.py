"""Model selection: whether embeddings are tied to the configurations, or have free residuals."""

from dataclasses import replace

import numpy as np

from pata.gp import correlations
from pata.models.core._blocks import Values
from pata.models.latent.training._fitting import (
    LOOSE_RESIDUAL,
    Solution,
    fit_free,
    fit_tied,
    make_solution,
)
from pata.models.latent.training._problem import Problem
from pata.support import Array

# If the other tasks predict the median task this well, its configuration tells all.
_WELL_PREDICTED = 0.1
_WELL_PREDICTED_IF_COVERED = 0.025  # by a few trajectories for each parameter
# Without noise, residuals that only soak up misfit gain up to 0.3 nats for each observed value.
_NEARLY_NOISELESS, _EXACT_MARGIN, _MARGIN = 1e-4, 0.4, 0.05
# Idle parameters gain up to 0.03 nats a value, and one that moves a length by 6% gains 0.13.
_WEAK, _IDLE_MARGIN = 0.1, 0.08
_CALIBRATION_TASKS = 6  # The weight, in tasks, of the belief that no scaling is needed.
_MOST_FITTED = 0.3
_TRIAL_EVALUATIONS, _TRIAL_SLACK = 22, 0.02
_ROUGH_LENGTH = 0.25  # where a parameter's range is 2 wide
_COMMON_POINTS = 64


def solve(problem: Problem, evaluations: int) -> Solution:
    """First with every task exactly where its configuration puts it; then, if that leaves much
    unexplained, with free residuals. Those always fit better, but spoil predictions from a
    configuration when they only soak up misfit, so the evidence decides.
    """
    embedding, is_dynamics = problem.covariance.embedding, not problem.covariance.has_deviation
    tied, tasks = fit_tied(problem, evaluations), len(problem.spans)
    if embedding.tied and tasks < 2:
        return tied
    tied = _without_idle_parameters(problem, tied, evaluations)
    error = np.median(problem.task_errors(tied.leave_out))
    is_covered = is_dynamics and tasks > 2 * embedding.tied + 2
    if not embedding.tied or error >= (
        _WELL_PREDICTED_IF_COVERED if is_covered else _WELL_PREDICTED
    ):
        residuals = np.zeros_like(tied.values["residuals"])
        residuals[:, embedding.tied :] = _starting_residuals(
            problem, tied, embedding.size - embedding.tied
        )

        def is_better(free: Solution) -> bool:
            is_exact = np.median(free.gp.kernels.noise_variances) < _NEARLY_NOISELESS
            margin = (_EXACT_MARGIN if is_exact else _MARGIN) * problem.y.numel() * is_dynamics
            return not embedding.tied or free.evidence > tied.evidence + margin

        # From the priors: the tied fit has written the differences off as noise.
        start = {"residuals": residuals}
        if not (is_dynamics and embedding.tied) or _is_promising(problem, start, tied):
            free = fit_free(problem, start, evaluations, goes_on=is_better if is_dynamics else None)
            if is_better(free):
                return free
    if error >= _WELL_PREDICTED:
        # Such tasks may well lie off their configurations, by too little to prove.
        loose = np.full(embedding.size, LOOSE_RESIDUAL**2)
        tied = make_solution(problem, tied.values, tied.gp, tied.leave_out, loose, tied.evidence)
    return _calibrated(problem, tied) if is_dynamics else tied


def _is_promising(problem: Problem, start: Values, tied: Solution) -> bool:
    """Most free fits lose. One that will win has drawn level after a few steps, unless the tied
    fit tells the tasks apart by a rough dependence on the configuration.
    """
    inverses = tied.gp.kernels.inverse_lengthscales[:, :, tied.gp.covariance.inputs :]
    if inverses.max(axis=2).mean(axis=0).max() > 1 / _ROUGH_LENGTH:
        return True
    trial = fit_free(problem, start, _TRIAL_EVALUATIONS, rounds=1)
    return trial.evidence > tied.evidence - _TRIAL_SLACK * problem.y.numel()


def _without_idle_parameters(problem: Problem, tied: Solution, evaluations: int) -> Solution:
    """A parameter that does nothing keeps a little relevance, to soak up misfit, and that doubles
    the error of predictions from a configuration. So the weak ones must earn their place.
    """
    relevances = np.exp(tied.values.get("log_relevances", np.zeros(1)))
    idle = relevances < _WEAK * relevances.max()
    if not idle.any():
        return tied
    pruned = fit_tied(problem, evaluations // 2, tied.values, idle)
    return tied if tied.evidence > pruned.evidence + _IDLE_MARGIN * problem.y.numel() else pruned


def _calibrated(problem: Problem, solution: Solution) -> Solution:
    """Scales the variances by how well each task is predicted from the others.

    On near-deterministic data the likelihood sets them for the wildest tasks, and the
    intervals of all the rest come out about twice too wide. A per-task deviation already
    takes up such differences.
    """
    squares = solution.leave_out.errors**2 / solution.leave_out.error_variances
    total = sum(squares[span].mean(axis=0) for span in problem.spans)
    factors = (total + _CALIBRATION_TASKS) / (len(problem.spans) + _CALIBRATION_TASKS)
    # The hyper-parameters saw the left-out task too. Akaike's final prediction error allows for it.
    fitted_share = min(solution.values["log_lengthscales"][0].size / len(squares), _MOST_FITTED)
    shifts = np.log(np.minimum(factors, 10) * (1 + fitted_share) / (1 - fitted_share))[:, None]
    shifts = shifts.mean() if problem.covariance.is_shared else shifts
    values = dict(solution.values)
    values["log_variances"] = values["log_variances"] + shifts
    values["log_noise"] = values["log_noise"] + np.ravel(shifts)
    gp = replace(problem, covariance=solution.gp.covariance).gp(values)
    return replace(solution, values=values, gp=gp)


def solve_from_configurations(problem: Problem, guide: Problem, evaluations: int) -> Solution:
    """Free embeddings, started where the tied model `guide` puts them.

    The configurations only choose the start, so the latent axes keep their meaning from one fit
    to the next.
    """
    tied = fit_tied(guide, evaluations)
    size, known = problem.covariance.embedding.size, guide.covariance.embedding.tied
    residuals = tied.embeddings.mean - tied.embeddings.mean.mean(axis=0)
    residuals[:, known:] = 0.3 * _starting_residuals(guide, tied, size - known)
    start = {name: tied.values[name] for name in problem.blocks()} | {"residuals": residuals}
    start = problem.covariance.stretched(start, np.full(size, 1.5))
    return fit_free(problem, start, evaluations, rounds=1)


def _starting_residuals(problem: Problem, solution: Solution, count: int) -> Array:
    """Starting residuals, (tasks, count): zero is a saddle, and random ones end in poor modes.

    Each task's errors are smoothed on to common inputs; these are their principal components.
    """
    x, kernels = problem.x.numpy(), solution.gp.kernels
    scaled = x * kernels.inverse_lengthscales[:, :, : x.shape[1]].mean(axis=(0, 1))
    common = scaled[np.linspace(0, len(x) - 1, _COMMON_POINTS).astype(int)]
    curves = []
    for span in problem.spans:
        near = correlations(scaled[span], common)
        gram = near.T @ near
        ridge = (1e-4 * np.trace(gram) + 1e-6) * np.eye(len(common))
        curves.append(np.linalg.solve(gram + ridge, near.T @ solution.leave_out.errors[span]))
    flat = (correlations(common, common) @ np.array(curves)).reshape(len(curves), -1)
    scores, sizes, _ = np.linalg.svd(flat - flat.mean(axis=0), full_matrices=False)
    scores = scores * (sizes > 1e-6 * sizes[0] + 1e-9) * np.sqrt(len(flat))
    scores *= np.where(scores[0] < 0, -1, 1)
    return np.pad(scores[:, :count], ((0, 0), (0, max(count - scores.shape[1], 0))))
