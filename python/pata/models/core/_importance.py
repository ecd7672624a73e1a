"""What adaptive importance sampling needs, of hyper-parameters and of configurations alike."""

import numpy as np
from scipy.special import softmax

from pata.support import Array

_POWERS = np.geomspace(1, 1e-12, 264)  # each about a tenth below the last


def tempered(logs: Array, least: float) -> Array:
    """Normalised weights, flattened just so far that at least `least` draws count."""
    for powers in np.split(_POWERS, 8):
        weights = softmax(powers[:, None] * logs, axis=1)
        if (is_enough := effective_size(weights) >= least).any():
            return weights[is_enough.argmax()]
    return weights[-1]


def effective_size(weights: Array) -> Array:
    """How many equal draws some normalised weights are worth, after Kish."""
    return 1 / (weights**2).sum(axis=-1)
