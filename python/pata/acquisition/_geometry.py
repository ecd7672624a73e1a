"""Utilities that need only positions: of configurations, or of embeddings."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from pata._checks import Array
from pata.acquisition._tactic import Tactic
from pata.models._fitted import Gaussian

_CHUNK = 4096


def nearest_distance(points: Array, known: Array, tactic: Tactic | None = None) -> Array:
    """`gsls` and `gscs`. With nothing known, all points tie."""
    if len(known) == 0:
        return np.zeros(len(points))
    tactic = tactic or Tactic("gscs")
    metric = {None: "euclidean", "manhattan": "cityblock"}.get(tactic.metric, tactic.metric)
    options = {"p": tactic.p or 2} if metric == "minkowski" else {}
    distances = np.empty(len(points))
    for start in range(0, len(points), _CHUNK):
        rows = slice(start, start + _CHUNK)
        distances[rows] = cdist(points[rows], known, metric, **options).min(axis=1)
    return distances


def mixture_surprise(points: Array, components: Gaussian) -> Array:
    """`gmm`: minus the log density of an equal-weight mixture, which itself would underflow."""
    total = np.full(len(points), -np.inf)
    for mean, covariance in zip(*components, strict=True):
        chol = np.linalg.cholesky(covariance)
        white = solve_triangular(chol, (points - mean).T, lower=True)
        volume = np.log(np.diagonal(chol)).sum() + 0.5 * len(mean) * np.log(2 * np.pi)
        total = np.logaddexp(total, -0.5 * (white**2).sum(axis=0) - volume)
    surprise: Array = np.log(len(components.mean)) - total
    return surprise
