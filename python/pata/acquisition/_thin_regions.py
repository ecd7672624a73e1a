"""Finds configurations in a feasible region that is too thin for random draws to hit."""

from collections.abc import Callable

import numpy as np

from pata.support import Array, Mask

_ROUNDS = 6
_BISECTIONS = 8


def likely_points(size: int, generator: np.random.Generator) -> Array:
    """Points of the unit cube where thin regions tend to be: near a corner, or the diagonal."""
    shares = np.linspace(0, 1, 41)[:, None]
    draws = generator.random((4096, size))
    shrunk = np.concatenate([draws * generator.random((len(draws), 1)) ** 2, np.eye(size)])
    ordered = np.sort(draws[:16], axis=1)
    middle = 0.5 + (draws[:1024] - 0.5) * generator.random((1024, 1)) ** 2
    return np.concatenate(
        [shares + np.zeros(size), shrunk, 1 - shrunk, middle, ordered, 1 - ordered]
    )


def walk(
    starts: Array, allowed: Callable[[Array], Mask], count: int, generator: np.random.Generator
) -> Array:
    """Feasible points of the unit cube, by hit-and-run steps from the feasible `starts`.

    Half of them end on the region's edge, where the most informative systems tend to be.
    """
    size, rows = starts.shape[1], np.arange(count)
    points = starts[generator.integers(len(starts), size=count)]
    for left in reversed(range(_ROUNDS)):
        # Along a chord to another point, which stays within a flat region; or along an axis.
        directions = starts[generator.integers(len(starts), size=count)] - points
        on_axis = generator.random(count) < 0.5
        directions[on_axis] = np.eye(size)[generator.integers(size, size=on_axis.sum())]
        directions *= generator.choice([-1, 1], size=(count, 1))
        room = np.where(directions > 0, 1 - points, points) / np.maximum(abs(directions), 1e-9)
        steps = directions * np.where(directions == 0, 1e9, room).min(axis=1, keepdims=True)
        reach = allowed(points + steps).astype(float)
        for halving in range(1, _BISECTIONS + 1):
            trial = np.minimum(reach + 0.5**halving, 1)
            reach = np.where(allowed(points + trial[:, None] * steps), trial, reach)
        reach *= np.where((rows % 2 == 0) & (left == 0), 1, generator.random(count))
        moved = points + reach[:, None] * steps
        points = np.where(allowed(moved)[:, None], moved, points)
        starts = np.concatenate([starts, points])
    return points
