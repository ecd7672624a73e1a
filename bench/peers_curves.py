"""BoTorch and extra trees on a family of curves, with their defaults."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas
import torch
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from measured_families import Family

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

Array = NDArray[np.floating[Any]]


class Rows(NamedTuple):
    points: Array  # the configuration, one-hot, and the input; all scaled to [0, 1]
    y: Array


def rows_of(family: Family) -> list[Rows]:
    configs = pandas.get_dummies(pandas.DataFrame(family.configs)).to_numpy(dtype=float)
    points = [
        np.column_stack([np.tile(config, (len(task), 1)), task.x])
        for config, task in zip(configs, family.tasks, strict=True)
    ]
    low, span = np.concatenate(points).min(axis=0), np.ptp(np.concatenate(points), axis=0)
    return [
        Rows((own - low) / np.where(span > 0, span, 1), task.y)
        for own, task in zip(points, family.tasks, strict=True)
    ]


class BoTorch:
    def __init__(self, known: Rows) -> None:
        torch.manual_seed(0)
        self._model: Any = SingleTaskGP(torch.tensor(known.points), torch.tensor(known.y))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(self._model.likelihood, self._model))

    def predict(self, points: Array, given: Rows | None = None) -> Array:
        with torch.no_grad():
            model = self._model
            if given is not None:
                model.posterior(torch.tensor(given.points))  # Conditioning needs its caches.
                model = model.condition_on_observations(*map(torch.tensor, given))
            return np.asarray(model.posterior(torch.tensor(points)).mean)


class ExtraTrees:
    def __init__(self, known: Rows) -> None:
        self._trees = ExtraTreesRegressor(100, random_state=0).fit(known.points, known.y[:, 0])

    def predict(self, points: Array, given: Rows | None = None) -> Array:
        mean = self._trees.predict(points)
        if given is not None:
            residuals = given.y[:, 0] - self._trees.predict(given.points)
            mean += np.interp(points[:, -1], given.points[:, -1], residuals)
        return np.asarray(mean)[:, None]
