"""The kernel of the GP over configurations, and the prior of its hyper-parameters.

    k(u, u') = 1 + a M(r / l) + b (R u) . (R u') + sum over p of c_p M(|u_p - u'_p| / m)
               + d [u = u'] + noise + bar²

M is the Matérn function of order 5/2, r = |R (u - u')|, and R holds the parameters' relevances.
A *smooth* kernel is 1 + exp(-(r / l)^2 / 2) instead.
Half of the kernels see the numbers that were set in doublings as evenly spaced.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pata.gp import ProductKernels
from pata.models.core._encoding import Encoding, evened
from pata.support import Array, Fields, Indices


class LogNormal(NamedTuple):
    log_median: float
    spread: float

    def at(self, normal: Array) -> Array:
        return np.exp(self.log_median + self.spread * normal)


# In ranges of a parameter: a response turns once or twice over a range that was worth setting.
_LENGTHSCALE, _ADDITIVE_LENGTHSCALE = LogNormal(np.log(0.6), 0.7), LogNormal(np.log(0.45), 0.7)
# A few parameters matter most: Box and Meyer's sparsity of effects.
_RELEVANCE, _ADDITIVE_SIZE = LogNormal(0, 0.8), LogNormal(0, 0.7)
# Any one part of the kernel may outweigh the others twenty times.
_JOINT, _LINEAR, _ADDITIVE = LogNormal(0, 1.5), LogNormal(0.3, 1.5), LogNormal(-1, 1.5)
# Beside the signal's variance: a twentieth in a lab, and next to none from a simulator.
MEASURED_NOISE, SIMULATED_NOISE = LogNormal(-3, 2), LogNormal(-8, 3.5)
_SMOOTH_NOISE = LogNormal(-10, 3.5)
_SMOOTH_CHANCE = 1 / 6
# Most of what the smooth terms miss is usually noise. But a rare hit is its configuration's own.
_OWN_ODDS = LogNormal(-3, 3)
_LEAST_NOISE = 1e-8  # keeps the covariance factorisable
SAME_WITHIN = 1e-3  # of a range: nearer values count as equal
_MOST_ADDITIVE = 12  # parameters
_SHARED = 8  # of the normal draws, those that belong to no one parameter


class Hyperparameters(NamedTuple):
    """Of S kernels, on P parameters. The variances of each add up to one, but for error bars."""

    lengthscale: Array  # (S,)
    additive_lengthscale: Array
    joint_variance: Array
    linear_variance: Array
    smooth_variance: Array
    own_variance: Array  # of each configuration, which its replicates share
    noise: Array
    bar_factor: Array  # on the squared error bars, which undoes the overall variance
    is_evened: Array
    additive_variances: Array  # (S, P)
    relevances: Array

    def take(self, rows: Indices) -> "Hyperparameters":
        return Hyperparameters(*(part[rows] for part in self))

    def kernels(self, encoding: Encoding) -> ProductKernels:
        """On the columns of `kernel_inputs`."""
        is_number, count = encoding.is_number, len(encoding.parameters)
        owners, flags = np.append(encoding.owners, encoding.owners[is_number]), self.is_evened
        is_used = np.hstack([1 - np.outer(flags, is_number), np.outer(flags, is_number[is_number])])
        linear = is_used * self.relevances[:, owners]
        joint = linear / self.lengthscale[:, None]
        # A linear kernel on centred inputs has a quarter of its factor as variance at the corners.
        terms = [
            ("matern52", self.joint_variance, joint),
            ("linear", 4 * self.linear_variance, linear),
            *(
                (
                    "matern52",
                    self.additive_variances[:, p],
                    is_used * (owners == p) / self.additive_lengthscale[:, None],
                )
                for p in range(count)
            ),
            ("se", self.smooth_variance, joint),
            ("se", self.own_variance, is_used / SAME_WITHIN),
        ]
        shapes, variances, inverse = zip(*(term for term in terms if term[1].any()), strict=True)
        lengths = np.pad(np.stack(inverse, axis=1), ((0, 0), (0, 2), (0, 3)))
        lengths[:, -2, -3] = lengths[:, -1, -2] = 1
        factors: list[set[int]] = [*({factor} for factor in range(len(shapes))), set()]
        variances = (*variances, np.ones(len(self.noise)))
        if self.bar_factor.any():  # The same row, times its bar and that bar again.
            factors, variances = (
                [*factors, {len(shapes), len(shapes) + 1}],
                (*variances, self.bar_factor),
            )
            shapes = (*shapes, "same", "linear")
        return ProductKernels(
            np.column_stack(variances),
            np.ascontiguousarray(lengths[:, : len(shapes)]),
            self.noise,
            list(shapes),
            factors,
            len(owners) + 2,
        )


HYPERPARAMETERS = Fields(
    Hyperparameters,
    "lengthscale additive_lengthscale joint_variance linear_variance smooth_variance "
    "own_variance noise bar_factor is_evened additive_variances relevances",
)


class Hyperprior(NamedTuple):
    """Turns standard normal draws into hyper-parameters."""

    parameters: int
    noise: LogNormal = MEASURED_NOISE
    may_be_smooth: bool = False
    may_have_hits: bool = False

    @property
    def size(self) -> int:
        return _SHARED + 2 * self.parameters + self.may_be_smooth

    def at(self, draws: Array) -> Hyperparameters:
        count = self.parameters
        length, own_length, joint, linear, additive, noise, own, spacing = draws[:, :_SHARED].T
        relevances, sizes = np.split(draws[:, _SHARED : _SHARED + 2 * count], 2, axis=1)
        relevances = _RELEVANCE.at(relevances)
        relevances /= np.linalg.norm(relevances, axis=1, keepdims=True)
        is_smooth = self.may_be_smooth & (draws[:, -1] > -ndtri(_SMOOTH_CHANCE))
        singles = relevances**2 * _ADDITIVE_SIZE.at(sizes) * _ADDITIVE.at(additive)[:, None]
        variances = np.column_stack(
            [
                _JOINT.at(joint) * ~is_smooth,
                _LINEAR.at(linear) * ~is_smooth,
                is_smooth,
                np.where(is_smooth, _SMOOTH_NOISE.at(noise), self.noise.at(noise)),
                singles * ~is_smooth[:, None] * (1 < count <= _MOST_ADDITIVE),
            ]
        )
        variances /= variances.sum(axis=1, keepdims=True)
        noise = variances[:, 3]
        odds = _OWN_ODDS.at(own) * ~is_smooth * self.may_have_hits
        return Hyperparameters(
            _LENGTHSCALE.at(length),
            _ADDITIVE_LENGTHSCALE.at(own_length),
            variances[:, 0],
            variances[:, 1],
            variances[:, 2],
            noise * odds / (1 + odds),
            np.maximum(noise / (1 + odds), _LEAST_NOISE),
            np.zeros(len(draws)),
            1.0 * (spacing > 0),
            variances[:, 4:],
            relevances,
        )


def kernel_inputs(
    encoding: Encoding,
    bends: Array,
    features: Array,
    noise_factors: Array | float = 1,
    bars: Array | float = 0,
) -> Array:
    """The features; the numbers again, evened; and the row's number, bar and noise factor."""
    places = np.hstack([features, evened(features, bends)[:, encoding.is_number]])
    own = np.broadcast_arrays(np.arange(len(features)), bars, noise_factors)
    return np.column_stack([places - 0.5, *own])
