"""Distances between configurations, or between embeddings."""

import numpy as np
import scipy

from pata.support import Array

_CHUNK = 4096


def nearest_distance(points: Array, known: Array, metric: str = "euclidean", p: float = 2) -> Array:
    """From each point to the nearest known one. With nothing known, all points tie."""
    distances = np.zeros(len(points))
    name = "cityblock" if metric == "manhattan" else metric
    options = {"p": p} if metric == "minkowski" else {}
    for start in range(0, len(points) if len(known) else 0, _CHUNK):
        rows = slice(start, start + _CHUNK)
        distances[rows] = scipy.spatial.distance.cdist(points[rows], known, name, **options).min(1)
    return distances
