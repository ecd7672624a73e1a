"""The average, BoTorch and extra trees on curves or plain results, with their defaults."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas
import torch
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

import pata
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


class Encoder:
    def __init__(self, family: Family) -> None:
        frame = pandas.DataFrame(family.configs)
        self._configs = (pandas.get_dummies(frame) if frame.size else frame).to_numpy(dtype=float)
        points = np.concatenate([self._points(*pair) for pair in enumerate(family.tasks)])
        self._low, self._span = points.min(axis=0), np.ptp(points, axis=0)

    def rows(self, index: int, task: pata.Samples) -> Rows:
        unit = (self._points(index, task) - self._low) / np.where(self._span > 0, self._span, 1)
        return Rows(unit, task.y)

    def _points(self, index: int, task: pata.Samples) -> Array:
        return np.column_stack([np.tile(self._configs[index], (len(task), 1)), task.x])


class BoTorch:
    def __init__(self, known: Rows, inputs: int) -> None:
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
    """Given points add their residuals: interpolated along one input, or else their mean."""

    def __init__(self, known: Rows, inputs: int) -> None:
        self._inputs = inputs
        self._trees = ExtraTreesRegressor(100, random_state=0)
        self._trees.fit(self._seen(known.points), known.y[:, 0])

    def predict(self, points: Array, given: Rows | None = None) -> Array:
        mean = self._trees.predict(self._seen(points))
        if given is not None:
            residuals = given.y[:, 0] - self._trees.predict(self._seen(given.points))
            along = np.interp(points[:, -1], given.points[:, -1], residuals)
            mean += along if self._inputs == 1 else residuals.mean()
        return np.asarray(mean)[:, None]

    def _seen(self, points: Array) -> Array:
        return points


class Average(ExtraTrees):
    """Trees that see no configuration give the average curve, or the average result."""

    def _seen(self, points: Array) -> Array:
        return np.column_stack([np.zeros(len(points)), points[:, points.shape[1] - self._inputs :]])


PEERS: dict[str, Callable[[Rows, int], Any]] = {
    "average": Average,
    "BoTorch": BoTorch,
    "extra trees": ExtraTrees,
}
