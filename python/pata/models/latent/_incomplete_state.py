"""Notices trajectories that are not the whole state without noise."""

from collections.abc import Sequence

import numpy as np

from pata.models.latent._gp import FittedGP
from pata.support import Array
from pata.tasks import Data, runs_of

_LAGS = 3
_LARGE_ERRORS = 0.02  # of the variance of a state's change
_EXPLAINED = 0.25  # of the variance of those errors
_LEAST_ROWS = 4  # for each regressor


def sign_of_incomplete_state(fitted: FittedGP, tasks: Sequence[Data]) -> str | None:
    """If the state were whole, earlier steps would say nothing of the errors in the next."""
    posterior, basis = fitted.gp.posterior, fitted.gp.basis
    pairs = [fitted.scaling.pairs(run) for task in tasks for run in runs_of(task)]
    x, y = map(np.concatenate, zip(*pairs, strict=True))
    owners = np.repeat(np.arange(len(tasks)), [len(task) for task in tasks])
    points = np.hstack([x, fitted.gp.contexts(fitted.embeddings.mean)[owners]])
    if posterior.is_sparse:
        errors = y - fitted.gp.mean(points)
    else:  # Each step is left out in turn, since an exact GP can learn its data by heart.
        if fitted.task_errors.mean() ** 2 < _LARGE_ERRORS:
            return None
        size = len(basis.points)
        diagonal = [
            posterior.precision_block(first, count)
            .reshape(-1, count, count)
            .diagonal(axis1=1, axis2=2)
            for first, count in ((first, min(512, size - first)) for first in range(0, size, 512))
        ]
        errors = (posterior.weights() / np.hstack(diagonal)).T * fitted.gp.gains.outputs(points)
    steps = np.concatenate([np.arange(len(own)) for own, _ in pairs])
    rows, controls = (
        np.flatnonzero(steps >= _LAGS),
        x[:, x.shape[1] - fitted.scaling.layout.inputs :],
    )
    present = np.column_stack([np.ones(len(rows)), x[rows]])
    past = [part[rows - lag] for lag in range(1, _LAGS + 1) for part in (y, controls)]
    both = np.column_stack([present, *past])
    if len(rows) < _LEAST_ROWS * both.shape[1]:
        return None
    errors = errors[rows].clip(*np.quantile(errors, [0.01, 0.99], axis=0))
    before, after = (_unexplained(own, errors) for own in (present, both))
    if (suspect := (before > _LARGE_ERRORS) & (after < (1 - _EXPLAINED) * before)).any():
        column = int(suspect.argmax())
        name = (fitted.scaling.layout.names[1] or range(len(suspect)))[column]
        return (
            f"earlier steps explain {1 - after[column] / before[column]:.0%} of the model's errors "
            f"in the state {name!r}, so the states look incomplete or noisy, or the controls "
            "delayed; give the runs as pata.Recording, or name the columns with --readings"
        )
    return None


def _unexplained(regressors: Array, targets: Array) -> Array:
    rest = targets - regressors @ np.linalg.lstsq(regressors, targets, rcond=None)[0]
    return (rest**2).sum(axis=0) / (len(targets) - regressors.shape[1])
