"""Cuts what a Pareto set leaves undominated into boxes.

Their number grows exponentially with the objectives. Past a bound, a sample stands for them, in
which each has a weight: Duffield, Lund and Thorup's *priority sampling*, by volume.
"""

from typing import NamedTuple

import numpy as np

from pata.support import Array, Mask

_MOST_BOXES = 2048


class Boxes(NamedTuple):
    lows: Array  # (boxes, objectives)
    highs: Array  # infinite where a box is open
    weights: Array


def undominated_boxes(front: Array, reference: Array) -> Boxes:
    """They fill what lies above the reference point, and below no point of the `front`."""
    lows, highs, weights = reference[None], np.full((1, len(reference)), np.inf), np.ones(1)
    top, generator = 2 * front.max(axis=0) - np.median(front, axis=0), np.random.default_rng(0)
    top += (top - reference) / len(front)
    for point in front[np.argsort(-front[:, 0], kind="stable")]:
        is_cut = (lows < point).all(axis=1)
        parts = [(lows[~is_cut], highs[~is_cut], weights[~is_cut])]
        low, high, weight = lows[is_cut], highs[is_cut], weights[is_cut]
        for axis in np.eye(len(point), dtype=bool):  # Each slices off what lies above along it.
            is_left = (high > point)[:, axis][:, 0]
            parts.append((np.where(axis, point, low)[is_left], high[is_left], weight[is_left]))
            high = np.where(axis, np.minimum(high, point), high)
        lows, highs, weights = map(np.concatenate, zip(*parts, strict=True))
        if len(weights) > _MOST_BOXES:
            sizes = weights * ((highs.clip(max=top) - lows) / (top - reference)).prod(axis=1)
            priorities = sizes / generator.random(len(sizes))
            *kept, first_out = np.argsort(-priorities, kind="stable")[: _MOST_BOXES + 1]
            lows, highs = lows[kept], highs[kept]
            weights = weights[kept] * np.maximum(priorities[first_out] / sizes[kept], 1)
    return Boxes(lows, highs, weights)


def is_pareto(merits: Array) -> Mask:
    """Whether no other row is at least as good in all, and better in one."""
    return np.array(
        [not ((merits >= row).all(axis=1) & (merits > row).any(axis=1)).any() for row in merits]
    )
