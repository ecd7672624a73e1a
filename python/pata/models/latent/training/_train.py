"""From checked tasks to a fitted model, by the prior and inference that the settings name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from pata.models.core._competition import Entry
from pata.models.core._scaling import Scaling
from pata.models.core._settings import ModelSettings
from pata.models.latent._covariance import CURVES, DYNAMICS, SINGLE, Covariance
from pata.models.latent._embedding import Embedding
from pata.models.latent._gp import FittedGP
from pata.models.latent.training._collapsed import solve_collapsed
from pata.models.latent.training._devices import numerics
from pata.models.latent.training._fitting import Solution
from pata.models.latent.training._inducing import pilot
from pata.models.latent.training._problem import Problem
from pata.models.latent.training._selection import solve, solve_from_configurations
from pata.models.latent.training._variational import solve_variational
from pata.support import Array
from pata.tasks import Data, SamplesKind, Schema, TrajectoryKind

_EXACT_EVALUATIONS = 200
_COLLAPSED_EVALUATIONS = 30  # The pilot has done most of the work.
_LARGE, _LARGE_EVALUATIONS = 20_000, 20
_COLLAPSED_POINTS = 384
_KERNEL_PRIORS = {SamplesKind: CURVES, TrajectoryKind: DYNAMICS}


def _default_size(wanted: int) -> int:
    return min(max(wanted, 2), 32)


def train(
    tasks: Sequence[Data], schema: Schema | None, features: Array, settings: ModelSettings
) -> tuple[FittedGP, Entry]:
    """Also returns the errors of predicting each task from the others, (rows, outputs)."""
    scaling = Scaling.of(tasks, settings.logarithms.with_floors(tasks))
    x, y = (np.concatenate(part) for part in zip(*map(scaling.pairs, tasks), strict=True))
    inference = settings.inference_for(len(x))
    owners = np.repeat(np.arange(len(tasks)), [len(task) for task in tasks])
    is_ordered = np.empty(0) if schema is None else schema.is_ordered
    if settings.prior == "config":
        embedding = Embedding(is_ordered, settings.latent_dim or _default_size(len(is_ordered) + 1))
    else:
        embedding = Embedding(np.empty(0), settings.latent_dim or _default_size(len(is_ordered)))
    prior = SINGLE if inference == "variational" else _KERNEL_PRIORS[scaling.layout.kind]
    has_gains = prior is DYNAMICS and embedding.tied > 0
    covariance = Covariance(
        prior, x.shape[1], y.shape[1], embedding, settings.shared_kernel, has_gains=has_gains
    )
    steps = settings.train_steps if inference == "exact" else None

    def solve_exact(part: Problem) -> Solution:
        if embedding.tied or schema is None:
            return solve(part, steps or _EXACT_EVALUATIONS)
        tied = replace(covariance, embedding=Embedding(is_ordered, embedding.size))
        return solve_from_configurations(
            part, replace(part, covariance=tied), steps or _EXACT_EVALUATIONS
        )

    with numerics():
        problem = Problem(
            covariance,
            *map(torch.from_numpy, (x, y, owners, features)),
            device=settings.device,
            is_split=settings.inference != "exact",
        )
        if inference == "exact":
            solution = solve_exact(problem)
        elif inference == "collapsed":
            solution = solve_collapsed(
                problem,
                *pilot(problem, solve_exact),
                settings.inducing_points or _COLLAPSED_POINTS,
                settings.train_steps
                or (_LARGE_EVALUATIONS if len(x) > _LARGE else _COLLAPSED_EVALUATIONS),
            )
        else:
            solution = solve_variational(problem, *pilot(problem, solve_exact), settings)
    fitted = FittedGP(
        scaling=scaling,
        schema=schema,
        features=features,
        values=solution.values,
        gp=solution.gp,
        embeddings=solution.embeddings,
        residual_variances=solution.residual_variances,
        task_errors=problem.task_errors(solution.leave_out),
    )
    held_out, seen = solution.leave_out, solution.values["log_lengthscales"][0].size / len(x)
    return fitted, Entry(held_out.errors, held_out.error_variances, 1, seen)
