"""Made-up handwritten signs, in the format of scikit-learn's digits."""

import numpy as np
from scipy.interpolate import CubicSpline

from pata.support import Array

_SIDE = 8
_KNOTS, _POINTS = 6, 32
_INKED_WIDTH, _INKED_HEIGHT = 3.6, 6.4  # pixels between the stroke's extremes


def draw_class(rng: np.random.Generator, count: int) -> Array:
    """(count, 8, 8), from 0 to 1: one random stroke, written with a shaky hand."""
    knots = rng.uniform(-1, 1, (_KNOTS, 2)) + rng.uniform(0.08, 0.25) * rng.normal(
        size=(count, _KNOTS, 2)
    )
    strokes = CubicSpline(np.linspace(0, 1, _KNOTS), knots, axis=1, bc_type="natural")(
        np.linspace(0, 1, _POINTS)
    )
    low, high = strokes.min(axis=1, keepdims=True), strokes.max(axis=1, keepdims=True)
    rows, columns = np.moveaxis((strokes - (low + high) / 2) / (high - low), 2, 0)
    slant, width, shift, pen = rng.normal(size=(4, count, 1))
    columns = (columns * (1 + 0.15 * width) + 0.2 * slant * rows) * _INKED_WIDTH + 0.3 * shift
    pixels = np.arange(_SIDE) - (_SIDE - 1) / 2
    squares = (_INKED_HEIGHT * rows[..., None, None] - pixels[:, None]) ** 2 + (
        columns[..., None, None] - pixels
    ) ** 2
    distances = np.sqrt(squares.min(axis=1))
    return np.clip(1.15 + 0.12 * pen[..., None] - distances, 0, 1)
