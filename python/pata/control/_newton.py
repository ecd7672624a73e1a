"""Steps that minimise a quadratic model of the cost, between walls that push back quadratically."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pata.support import Array

DAMPINGS = 10.0 ** np.arange(-7, 1)
_ITERATIONS = 10


class Walls(NamedTuple):
    """A step d costs stiffness * (how far d @ slopes lies outside of [low, high])^2."""

    slopes: Array  # (directions, walls)
    low: Array
    high: Array
    stiffness: Array


def quadratic_model(costs_of: Callable[[Array], Array], axes: Array) -> tuple[Array, Array] | None:
    """The gradient and a positive Hessian along the axes, by differences. None if not finite."""
    first, second = np.triu_indices(len(axes), 1)
    costs = costs_of(np.vstack([0 * axes[0], axes, -axes, axes[first] + axes[second]]))
    if not np.isfinite(costs).all():
        return None
    ahead, behind, both = np.split(costs[1:] - costs[0], [len(axes), 2 * len(axes)])
    hessian = np.diag(ahead + behind)
    hessian[second, first] = both - ahead[first] - ahead[second]
    values, turns = np.linalg.eigh(hessian)
    return (ahead - behind) / 2, turns * np.abs(values) @ turns.T


def damped_steps(gradient: Array, hessian: Array, size: float, walls: Walls) -> Array:
    """One for each damping, which is a share of `size`. The walls that push are found in turns."""
    damped = hessian + size * DAMPINGS[:, None, None] * np.eye(len(gradient))
    places, before = np.zeros((len(damped), len(walls.low))), None
    for _ in range(_ITERATIONS):
        is_pushed = (targets := places.clip(walls.low, walls.high)) != places
        if before is not None and (is_pushed == before).all():
            break
        pushes = 2 * (is_pushed * walls.stiffness)[:, None] * walls.slopes
        pulls = pushes @ targets[:, :, None] - gradient[:, None]
        steps = np.linalg.solve(damped + pushes @ walls.slopes.T, pulls)[:, :, 0]
        places, before = steps @ walls.slopes, is_pushed
    return steps
