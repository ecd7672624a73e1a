"""The thesis's inference: Adam on minibatches of the ELBO.

    sum_i E[log p(y_i | f_i)] - KL(q(H) | p(H)) - KL(q(U) | p(U))

q(u) is full rank and whitened, each q(h) is diagonal and sampled, and the inducing points are
learned.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pata.models.core._blocks import Values
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian
from pata.models.latent._gp import LatentGP, SparseBasis
from pata.models.latent.training._devices import numerics
from pata.models.latent.training._fitting import Solution
from pata.models.latent.training._inducing import chol_kzz, choose_rows, sparse_leave_out
from pata.models.latent.training._likelihood import KernelTensors
from pata.models.latent.training._optimiser import Tensors, as_tensors
from pata.models.latent.training._problem import Problem
from pata.models.latent.training._tensors import kernels_of
from pata.support import Array, NumericalError

_JITTER = 1e-7
_TRAIN_STEPS = 2000
_ADAPT_STEPS = 100
_BATCH_SIZE = 128
_INDUCING_POINTS = 180
LEARNING_RATE = 0.02


def expected_log_likelihood(
    kernels: KernelTensors,
    inducing: Tensor,
    chol: Tensor,
    means: Tensor,
    roots: Tensor,
    points: Tensor,
    y: Tensor,
) -> Tensor:
    """Summed over rows and outputs. `chol` has one factor per output, or one that they share.

    The whitened q(u) is N(means, roots roots^T).
    """
    own = KernelTensors(*(part[: len(chol)] for part in kernels))
    white = torch.linalg.solve_triangular(chol, own.between(inducing, points), upper=False)
    mean = (means[:, None, :] @ white)[:, 0]
    variance = own.variances.sum(dim=1, keepdim=True) - white.square().sum(dim=1)
    variance = variance + (roots.mT @ white).square().sum(dim=1)
    noise = kernels.noise_variances[:, None]
    total: Tensor = (((y.T - mean).square() + variance) / noise + (2 * math.pi * noise).log()).sum()
    return -0.5 * total


def elbo(
    problem: Problem, state: Tensors, variances: Tensor, rows: Tensor, draws: Tensor
) -> Tensor:
    """An unbiased estimate from `rows`, with one standard normal draw of h for each."""
    kernels = kernels_of(problem.covariance, state)
    distinct = KernelTensors(*(part[: len(state["log_variances"])] for part in kernels))
    owners, spreads, roots = problem.owners[rows], state["log_spreads"].exp(), state["roots"].tril()
    sampled = problem.embeddings(state)[owners] + spreads[owners] * draws
    fit = expected_log_likelihood(
        kernels,
        state["inducing"],
        chol_kzz(distinct, state["inducing"], _JITTER),
        state["means"],
        roots,
        torch.cat([problem.x[rows], sampled], dim=1),
        problem.y[rows],
    )
    kl_h = 0.5 * (
        (state["residuals"].square() + spreads.square()) / variances - 1 + variances.log()
    )
    kl_u = 0.5 * (roots.square().sum() + state["means"].square().sum() - state["means"].numel())
    kl_u = kl_u - roots.diagonal(dim1=1, dim2=2).abs().log().sum()
    return fit * (len(problem.x) / len(rows)) - (kl_h - state["log_spreads"]).sum() - kl_u


def solve_variational(
    problem: Problem, pilot: Solution, start: Values, settings: ModelSettings
) -> Solution:
    """The pilot gives the starting embeddings and the residuals' prior; the rest starts afresh."""
    uses_free = pilot.gp.covariance.uses_free
    problem = replace(problem, covariance=replace(problem.covariance, uses_free=uses_free))
    blocks, variances = problem.blocks(), pilot.residual_variances
    values = start | {name: block.mean for name, block in problem.covariance.blocks().items()}
    tensors, outputs = as_tensors(values), problem.y.shape[1]
    points = problem.points(tensors)
    count = settings.inducing_points or _INDUCING_POINTS
    inducing = points[choose_rows(points, kernels_of(problem.covariance, tensors), count)]
    state = {
        name: torch.tensor(value, requires_grad=True, device=problem.device)
        for name, value in (
            values
            | {
                "log_spreads": np.log(0.1 * np.sqrt(variances))
                + np.zeros_like(values["residuals"]),
                "inducing": inducing.numpy(),
                "means": np.zeros((outputs, len(inducing))),
                "roots": np.tile(0.1 * np.eye(len(inducing)), (outputs, 1, 1)),
            }
        ).items()
    }
    generator = np.random.default_rng(settings.seed)
    size = min(settings.batch_size or _BATCH_SIZE, len(problem.x))
    centres = {
        name: torch.tensor(block.mean, device=problem.device) for name, block in blocks.items()
    }

    def objective() -> Tensor:
        for name, block in blocks.items():
            state[name].data.clamp_(block.low, block.high)
        rows = generator.choice(len(problem.x), size, replace=False)
        draws = generator.standard_normal((size, len(variances)))
        arguments = (torch.from_numpy(part).to(problem.device) for part in (variances, rows, draws))
        total = elbo(problem.moved, state, *arguments)
        for name, block in blocks.items():
            total = total - 0.5 * ((state[name] - centres[name]) / block.spread).square().sum()
        return total

    _ascend(
        objective,
        list(state.values()),
        settings.train_steps or _TRAIN_STEPS,
        settings.learning_rate,
    )
    found = {name: tensor.detach().cpu().numpy() for name, tensor in state.items()}
    values = {name: found[name] for name in values}
    inverse_roots = np.linalg.inv(np.tril(found["roots"]))
    signal = problem.covariance.kernels(values).variances.sum(axis=1)
    precisions = inverse_roots.transpose(0, 2, 1) @ inverse_roots
    basis = SparseBasis(found["inducing"], _JITTER * signal, found["means"], precisions)
    gp = LatentGP.build(problem.covariance, values, basis)
    covariances = np.exp(2 * found["log_spreads"])[:, :, None] * np.eye(len(variances))
    embeddings = Gaussian(problem.embeddings(as_tensors(values)).numpy(), covariances)
    return Solution(
        values, gp, embeddings, variances, sparse_leave_out(problem, values, gp), math.nan
    )


@numerics()
def refine_embedding(
    gp: LatentGP, prior: Gaussian, start: Gaussian, x: Array, y: Array, settings: ModelSettings
) -> Gaussian:
    """The same ELBO for a new task, over its q(h) alone."""
    basis = gp.basis
    assert isinstance(basis, SparseBasis)
    on_cpu = partial(torch.tensor, device="cpu")
    kernels = KernelTensors(*map(on_cpu, vars(gp.kernels).values()))
    distinct = KernelTensors(*(part[: 1 if gp.covariance.is_shared else None] for part in kernels))
    inducing, means, inputs, targets, centre, precision, origin, unit = map(
        on_cpu,
        (
            basis.points,
            basis.means,
            x,
            y,
            prior.mean,
            np.linalg.inv(prior.covariance),
            start.mean,
            np.sqrt(start.covariance.diagonal()),
        ),
    )
    chol = chol_kzz(distinct, inducing, _JITTER)
    roots = torch.linalg.inv(torch.linalg.cholesky(on_cpu(basis.precisions))).mT.contiguous()
    # In units of the start's spread, so that one learning rate suits every task.
    state = origin.new_zeros(2, len(origin), requires_grad=True)
    generator = np.random.default_rng(settings.seed)

    def moments() -> tuple[Tensor, Tensor]:
        return origin + 5 * unit * state[0], unit * state[1].exp()

    def objective() -> Tensor:
        mean, spread = moments()
        draws = torch.from_numpy(generator.standard_normal((len(x), len(mean))))
        points = torch.cat([inputs, mean + spread * draws], dim=1)
        fit = expected_log_likelihood(kernels, inducing, chol, means, roots, points, targets)
        gap = mean - centre
        return (
            fit
            - 0.5 * (gap @ precision @ gap + precision.diagonal() @ spread.square())
            + spread.log().sum()
        )

    _ascend(objective, [state], settings.adapt_steps or _ADAPT_STEPS, settings.learning_rate)
    mean, spread = (part.detach().numpy() for part in moments())
    return Gaussian(mean, np.diag(spread**2))


def _ascend(
    objective: Callable[[], Tensor], leaves: Sequence[Tensor], steps: int, rate: float | None
) -> None:
    """Adam. The rate falls to zero over the last third, or the result would be one noisy draw."""
    optimiser = torch.optim.Adam(leaves, maximize=True, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = (rate or LEARNING_RATE) * min(1.0, 3 * (1 - step / steps))
        optimiser.zero_grad()
        value = objective()
        if not value.isfinite():
            raise NumericalError(f"the ELBO diverged in step {step}; lower learning_rate")
        value.backward()
        optimiser.step()
