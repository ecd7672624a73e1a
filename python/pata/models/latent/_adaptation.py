"""Infers the embedding of a new task from its data. The model itself stays as it is."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri, softmax
from scipy.stats import qmc

from pata.models.core._task import Gaussian
from pata.models.latent._covariance import join
from pata.models.latent._gp import LatentGP
from pata.support import Array, spread_rows

_SEARCH_POINTS = 64
_SEARCH_ROWS = 8
_MODES = 3
_BLOCK_ROWS = 64  # Errors count as correlated within blocks, so the cost is linear in the rows.
_STEPS_PER_WEIGHTING = 4
DEFAULT_STEPS = 24


@dataclass(frozen=True)
class _Mode:
    mean: Array
    precision: Array
    cost: float  # minus the log posterior density, up to a constant


class _Objective:
    """Minus the log posterior of h, where the model's own errors at the task are correlated."""

    def __init__(self, gp: LatentGP, prior: Gaussian, x: Array, y: Array) -> None:
        self._gp, self._prior_mean, self._x, self._y = gp, prior.mean, x, y
        self._prior_precision = np.linalg.inv(prior.covariance)
        self._blocks = [slice(i, i + _BLOCK_ROWS) for i in range(0, len(x), _BLOCK_ROWS)]

    def rough_costs(self, embeddings: Array) -> Array:
        """On a few rows, taken as independent."""
        rows = np.unique(np.linspace(0, len(self._x) - 1, _SEARCH_ROWS).round().astype(int))
        points = join(self._x[rows], self._gp.contexts(embeddings))
        shape = (len(embeddings), len(rows), -1)
        mean, variance = (part.reshape(shape) for part in self._gp.predict(points))
        # Heavy tails: a start near a sharp mode misses it by many standard deviations.
        misfit = 4 * np.log1p((self._y[rows] - mean) ** 2 / (4 * variance)) + np.log(variance)
        gaps = embeddings - self._prior_mean
        costs: Array = misfit.sum(axis=(1, 2)) + (gaps @ self._prior_precision * gaps).sum(axis=1)
        return costs / 2

    def refine(self, start: Array, known: list[_Mode], steps: int) -> _Mode | None:
        """Gauss-Newton steps, with the error covariance refreshed every few.

        Returns None on arriving at a mode that is already known.
        """
        whiteners, volume = self._whiteners(start)
        here, gradient = self._expand(start, whiteners, volume)
        for left in range(steps, 0, -_STEPS_PER_WEIGHTING):
            origin = here.mean
            here = self._descend(here, gradient, whiteners, volume, min(left, _STEPS_PER_WEIGHTING))
            if any(_distance(here, mode.mean) < 3 for mode in known):
                return None
            if _distance(here, origin) < 0.5:
                break
            whiteners, volume = self._whiteners(here.mean)
            here, gradient = self._expand(here.mean, whiteners, volume)
        return here

    def _descend(
        self, here: _Mode, gradient: Array, whiteners: list[Array], volume: float, steps: int
    ) -> _Mode:
        length = 1.0
        for _ in range(steps):
            step = -np.linalg.solve(here.precision, gradient)
            if -step @ gradient < 1e-2:
                break
            trial, slope = self._expand(here.mean + length * step, whiteners, volume)
            if trial.cost < here.cost:
                here, gradient, length = trial, slope, min(1.0, 2 * length)
            else:
                length /= 4
        return here

    def _points(self, embedding: Array) -> Array:
        return join(self._x, self._gp.contexts(embedding[None]))

    def _whiteners(self, embedding: Array) -> tuple[list[Array], float]:
        points = self._points(embedding)
        whiteners, volume = [], 0.0
        for block in self._blocks:
            chol = np.linalg.cholesky(self._gp.noisy_covariance(points[block]))
            whiteners.append(np.linalg.inv(chol))
            volume += np.log(np.diagonal(chol, axis1=1, axis2=2)).sum()
        return whiteners, volume

    def _expand(
        self, embedding: Array, whiteners: list[Array], volume: float
    ) -> tuple[_Mode, Array]:
        mean, slopes = self._gp.linearise(self._points(embedding))
        columns = np.concatenate([(mean - self._y.T)[:, :, None], slopes], axis=2)
        white = np.concatenate(
            [w @ columns[:, block] for w, block in zip(whiteners, self._blocks, strict=True)],
            axis=1,
        ).reshape(-1, columns.shape[2])
        gram = white.T @ white
        gap = embedding - self._prior_mean
        pull = self._prior_precision @ gap
        cost = 0.5 * (gram[0, 0] + gap @ pull) + volume
        return _Mode(embedding, gram[1:, 1:] + self._prior_precision, cost), gram[0, 1:] + pull


def infer_embedding(
    gp: LatentGP, prior: Gaussian, x: Array, y: Array, known: Array, steps: int = DEFAULT_STEPS
) -> Gaussian:
    """q(h): search the prior, refine the best starts, and merge the modes by their evidence.

    The `known` tasks' embeddings are searched too: free ones can bunch where no sample falls.
    """
    objective = _Objective(gp, prior, x, y)
    starts = prior.mean + _normal_points(len(prior.mean)) @ np.linalg.cholesky(prior.covariance).T
    if gp.covariance.uses_free:
        starts = np.concatenate([starts, known[spread_rows(len(known), _SEARCH_POINTS)]])
    modes: list[_Mode] = []
    for start in starts[np.argsort(objective.rough_costs(starts), kind="stable")[:_MODES]]:
        if (mode := objective.refine(start, modes, steps)) is not None:
            modes.append(mode)
    precisions = np.array([mode.precision for mode in modes])
    costs = np.array([mode.cost for mode in modes]) + 0.5 * np.linalg.slogdet(precisions)[1]
    return merge(softmax(-costs), np.array([m.mean for m in modes]), np.linalg.inv(precisions))


def track_embedding(gp: LatentGP, prior: Gaussian, x: Array, y: Array) -> Gaussian:
    """q(h) by a few steps from the mean of a prior that is already near."""
    mode = _Objective(gp, prior, x, y).refine(prior.mean, [], _STEPS_PER_WEIGHTING)
    assert mode is not None
    return Gaussian(mode.mean, np.linalg.inv(mode.precision))


def misfit(gp: LatentGP, embedding: Array, x: Array, y: Array) -> float:
    """Minus the log likelihood of the data at this embedding, up to a constant."""
    objective = _Objective(gp, Gaussian(embedding, np.eye(len(embedding))), x, y)
    return objective._expand(embedding, *objective._whiteners(embedding))[0].cost


def merge(weights: Array, means: Array, covariances: Array) -> Gaussian:
    """The moments of a mixture."""
    mean = weights @ means
    gaps = means - mean
    return Gaussian(mean, np.tensordot(weights, covariances, 1) + gaps.T * weights @ gaps)


def _distance(mode: _Mode, embedding: Array) -> float:
    gap = embedding - mode.mean
    return float(np.sqrt(abs(gap @ mode.precision @ gap)))


@cache
def _normal_points(size: int) -> Array:
    points: Array = ndtri(qmc.Sobol(size, rng=0).random(_SEARCH_POINTS))
    points[0] = 0.0
    return points
