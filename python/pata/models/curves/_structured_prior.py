"""The terms of the kernel for curves, and the Gaussian priors of its hyper-parameters.

Variances, lengths and noise are logarithms. Inputs and parameters have the range [0, 1], and the
output has the variance one.
"""

import numpy as np

from pata.models.core._blocks import ParameterBlock, Values
from pata.models.core._encoding import Encoding
from pata.models.core._warps import MOST_BEND, evening_bends
from pata.support import Array

CONFIG, COMMON, VARIED, OWN, SAME, AMPLITUDE, TREND, LINEAR, CELL = range(9)
KNOTS = 5  # of the piecewise linear amplitude and noise, along each input

# Each term's factors, and its median variance. Curves share most of their shape, the configuration
# explains less, and least of all is a task's own.
_SHARED, _EXPLAINED, _UNEXPLAINED = 0, -1.5, -2.5
TERMS: tuple[tuple[set[int], float], ...] = (
    (set(), _SHARED),
    ({COMMON}, _SHARED),
    ({TREND}, -1),
    ({AMPLITUDE, CONFIG, VARIED}, _EXPLAINED),
    ({AMPLITUDE, CONFIG}, _EXPLAINED),
    ({AMPLITUDE, LINEAR, VARIED}, -1),
    ({AMPLITUDE, SAME, OWN}, _UNEXPLAINED),
    ({AMPLITUDE, SAME}, _UNEXPLAINED),
    # What replicates agree on, however abrupt. Without replicates it is noise, and is left out.
    ({CELL}, _UNEXPLAINED),
)
# The shapes of the first four factors.
KERNEL_FAMILIES = {
    "rough": ("matern32", "matern52", "matern52", "matern12"),
    "plain": ("matern32", "matern52", "matern52", "matern32"),
    "smooth": ("se",) * 4,
}
# A curve turns more often along its input than along a parameter. Lengths grow with the root of
# the dimension, as in Hvarfner, Hellsten and Nardi's priors.
_CONFIG_LENGTH, _INPUT_LENGTH = 0.7, 0.4
_NOISE = -5  # under a tenth of the output's spread
_SPREADS = {
    "variances": 2,  # Any term may be all but absent.
    "noise": 2.5,  # from a simulator's rounding to a field trial's scatter
    "config_length": 0.7,  # Each length is known to a factor of about two.
    "input_length": 0.8,
    "relevances": 0.6,
    "input_lengths": 0.5,
    "input_bends": 1.5,
    "output_bend": 1.5,
    "stretches": 0.15,  # A parameter moves a curve's features by a tenth of the input's range.
    "shifts": 0.1,
}
# Amplitude and noise may grow several times over along an input, but they do so steadily.
_SLOPE_SPREAD, _KNOT_SPREADS = 1.5, {"amplitude": 0.3, "noise_profile": 0.25}


def prior_means(encoding: Encoding, features: Array, x: Array, terms: int) -> Values:
    inputs, count = x.shape[1], len(encoding.parameters)
    return {
        "variances": np.array([variance for _, variance in TERMS[:terms]], float),
        "config_length": np.log([_CONFIG_LENGTH * np.sqrt(max(count, 1))]),
        "relevances": np.zeros(count),
        "input_length": np.full(inputs, np.log(_INPUT_LENGTH * np.sqrt(inputs))),
        "input_lengths": np.zeros((3, inputs)),
        "input_bends": (bends := evening_bends(x)),
        "knot_bends": bends,
        "amplitude": np.zeros((KNOTS + 1) * inputs),
        "noise": np.full(1, _NOISE, float),
        "noise_profile": np.zeros((KNOTS + 1) * inputs),
        "output_bend": np.zeros(1),
        "stretches": np.zeros((features.shape[1], inputs)),
        "shifts": np.zeros((features.shape[1], inputs)),
    }


def prior_blocks(means: Values, fixed: set[str]) -> dict[str, ParameterBlock]:
    inputs, blocks = len(means["input_length"]), {}
    is_slope = np.tile(np.arange(KNOTS + 1) == KNOTS, inputs)
    profiles = {
        name: np.where(is_slope, _SLOPE_SPREAD, own) / np.sqrt(inputs)
        for name, own in _KNOT_SPREADS.items()
    }
    # A task's own variation cannot be far above the spread of all the data. And with one open
    # bound, L-BFGS-B does not leap to a corner of the box at first.
    terms = TERMS[: len(means["variances"])]
    ceilings = {"variances": [1 if SAME in term else 6 for term, _ in terms], "noise": np.inf}
    for name, spread in [*_SPREADS.items(), *profiles.items()]:
        mean = means[name]
        low, high = (-3, MOST_BEND) if "bend" in name else (mean - 5 * spread, mean + 4 * spread)
        if name not in fixed:
            step = np.minimum(spread, 1.0)
            blocks[name] = ParameterBlock(mean, spread, low, ceilings.get(name, high), step)
    return blocks
