"""A search off the grid, around the best candidates."""

from collections.abc import Callable

import numpy as np

from pata.acquisition._domain import Domain, distinct, is_new
from pata.acquisition._geometry import nearest_distance
from pata.support import Array

# How many of the best candidates to start from, and their moves, in ranges of a parameter. In
# many dimensions the first cover is sparse, so the first moves are long.
_FAR = ((2, (0.2, 0.45, 1.0)), (2, (0.1, 0.3, 0.6)))
_NEAR = ((3, (0.03,)), (1, (0.015, 0.04)))
_WELL_COVERED = 2  # parameters
_ROUNDING = 1e-9  # in ranges of a parameter


def refine(
    domain: Domain, table: Array, scores: Array, taken: Array, score: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The table and its scores, with rows added that differ from the best in one parameter."""
    schema = domain.schema
    axes = np.eye(len(schema.is_ordered))[schema.is_ordered > 0]
    for starts, lengths in (*(_FAR if len(schema.parameters) > _WELL_COVERED else ()), *_NEAR):
        best = schema.features(table[np.argsort(-scores, kind="stable")[:starts]])
        moves = np.concatenate([sign * length * axes for length in lengths for sign in (-1, 1)])
        moved = (best[:, None] + moves).reshape(-1, best.shape[1]).clip(0, 1)
        rows = distinct(domain.nearest(moved))
        # The way through the features changes last bits, which must not make a taken row new.
        gaps = nearest_distance(schema.features(rows), schema.features(taken))
        rows = rows[
            is_new(rows, table) & ((gaps > _ROUNDING) | (len(taken) == 0)) & domain.allowed(rows)
        ]
        if len(rows):
            table, scores = np.concatenate([table, rows]), np.concatenate([scores, score(rows)])
    return table, scores
