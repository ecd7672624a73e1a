"""The likelihood of exact inference with its gradients, by the chain rule around the core's.

PyTorch would take as long over these few small arrays as the core does over the data. The tests
hold this equal to what PyTorch makes of `Problem.log_likelihood`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pata.gp import native
from pata.models.core._blocks import Values
from pata.models.latent._covariance import Covariance
from pata.models.latent._gains import LIMIT
from pata.support import Array, Indices

_STEP = 1e-5  # of the differences that give the derivative in a bend


@dataclass(frozen=True)
class ExactLikelihood:
    covariance: Covariance
    x: Array
    y: Array
    owners: Indices
    features: Array
    blocks: Sequence[Indices | slice]  # of rows, which count as independent of each other

    def __call__(self, values: Values) -> tuple[float, Values]:
        own, embedding, owners = self.covariance, self.covariance.embedding, self.owners
        inputs, tied, size = own.inputs, embedding.tied, embedding.size
        h = values["residuals"] + embedding.centres(values, self.features)
        relevances = own.relevances(values)
        gains = np.zeros((size, inputs + own.outputs))
        if own.has_gains:
            gains = relevances[:, None] * np.hstack([values["input_gains"], values["output_gains"]])
        exponents = h.clip(-LIMIT, LIMIT) @ gains
        factors = np.exp(exponents)[owners]
        x, y = self.x * factors[:, :inputs], self.y / factors[:, inputs:]
        kernels = own.kernels(values)
        inverse, compiled = kernels.inverse_lengthscales, kernels.native()
        points = np.hstack([x, own.contexts(h, np.arange(len(h), dtype=float))[owners]])

        by_point, by_target, sums = np.empty(points.shape), np.empty(y.shape), []
        for rows in self.blocks:
            value, by_point[rows], by_target[rows], *rest = native.core.marginal_likelihood(
                compiled, points[rows], y[rows]
            )
            sums.append((value, *rest))
        value, by_variance, by_inverse, by_noise = map(sum, zip(*sums, strict=True))

        by_row = np.hstack(
            [by_point[:, :inputs] * x, -by_target * y - 1, by_point[:, inputs : inputs + size]]
        )
        firsts = np.searchsorted(owners, np.arange(len(h)))
        by_exponent, by_h = np.split(np.add.reduceat(by_row, firsts), [gains.shape[1]], axis=1)
        by_h += by_exponent @ gains.T * (np.abs(h) <= LIMIT)
        by_gain = h.clip(-LIMIT, LIMIT).T @ by_exponent
        by_length = (-np.reshape(by_inverse, inverse.shape) * inverse)[:, :, : inputs + size]
        by_relevance = (by_gain * gains).sum(axis=1) - by_length[:, :, inputs:].sum(axis=(0, 1))
        variances = np.exp(values["log_variances"])
        copies = (-1, *variances.shape)  # Outputs may share one kernel.
        gradients = {
            "residuals": by_h,
            "log_relevances": by_relevance[:tied],
            "input_gains": relevances[:, None] * by_gain[:, :inputs],
            "output_gains": relevances[:, None] * by_gain[:, inputs:],
            "log_lengthscales": by_length.reshape(*copies, inputs + size).sum(axis=0),
            "log_variances": np.reshape(by_variance, copies).sum(axis=0) * variances,
            "log_noise": by_noise * kernels.noise_variances,
        }
        if tied:
            by_warped = by_h[:, :tied]
            steps = np.array([0, _STEP, -_STEP])[:, None, None]
            warped, ahead, behind = embedding.warped(self.features, values["bends"] + steps)
            if embedding.is_projected:
                gradients["projection"] = warped.T @ by_warped
                by_warped = by_warped @ values["projection"].T
            gradients["bends"] = (by_warped * (ahead - behind)).sum(axis=0) / (2 * _STEP)
        return float(value - exponents[owners, inputs:].sum()), gradients
