"""The variance that a rollout gains because the model errs the same way at step after step.

Moment matching takes each step's error to be independent of the others. They are values of one GP,
though, so they add up like a bias and not like noise. To first order, the missing part of the
states' covariance is the sum over steps s != t of G_s c(s, t) G_t^T, where c is the posterior
covariance along the mean path, and G_s says how the state follows from the error at step s.
"""

import numpy as np

from pata.models.core._scaling import Scaling
from pata.models.latent._gp import LatentGP
from pata.support import Array

_MEMORY = 128  # Steps further apart count as independent, so the cost is linear in the length.


def with_persistent_errors(
    gp: LatentGP, scaling: Scaling, inputs: Array, states: Array, variance: Array
) -> Array:
    """The widened variance, (T, D), given the GP's inputs and the states before each step."""
    steps, size = variance.shape
    factors = scaling.y_scale * gp.gains.outputs(inputs)
    transitions = np.eye(size) + factors[:, :, None] * _slopes(gp, scaling, inputs, states)
    extra, missing = np.zeros_like(variance), np.zeros((size, size))
    with np.errstate(over="ignore", invalid="ignore"):
        for first in range(0, steps, _MEMORY):
            count = len(block := inputs[first : first + _MEMORY])
            covariances = gp.posterior.covariance(block).reshape(size, count, count)
            effects = np.zeros((count, size, size))  # G_s, for the block's earlier steps
            for step, row in enumerate(range(first, first + count)):
                transition = transitions[row]
                effects[:step] = transition @ effects[:step]
                cross = np.einsum("sde,es->de", effects[:step], covariances[:, step, :step])
                cross *= factors[row]
                missing = transition @ missing @ transition.T + cross + cross.T
                effects[step], extra[row] = np.diag(factors[row]), missing.diagonal()
    # Where the motion is chaotic the first order runs away. Equal errors would add this at most.
    return variance + np.fmax(np.fmin(extra, np.arange(steps)[:, None] * variance), 0)


def _slopes(gp: LatentGP, scaling: Scaling, inputs: Array, states: Array) -> Array:
    """Of the GP's outputs in the states, (T, D, D)."""
    size, angles = states.shape[1], list(scaling.layout.angles)
    gradient = gp.posterior.linearise(inputs)[1].reshape(len(inputs), size, -1)
    unscaled = np.hstack(
        [1 / scaling.x_scale + 0 * inputs[:, :1], inputs[:, len(scaling.x_scale) :]]
    )
    gradient = gradient * gp.gains.inputs(unscaled)[:, None]
    slopes = gradient[:, :, :size]
    sines, cosines = np.sin(states[:, None, angles]), np.cos(states[:, None, angles])
    slopes[:, :, angles] = (
        slopes[:, :, angles] * cosines - gradient[:, :, size : size + len(angles)] * sines
    )
    return slopes
