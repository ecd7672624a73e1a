"""The core's kernels in PyTorch, for sparse inference and for other devices."""

from typing import NamedTuple

import torch
from torch import Tensor

from pata.gp import Kernels


def squared_exponential(left: Tensor, right: Tensor, log_variance: Tensor | float = 0.0) -> Tensor:
    """The core's kernel in PyTorch, for gradients on any device. Lengthscales are one."""
    # The norms and the variance ride along in the product, which saves passes over it.
    own_left = log_variance - 0.5 * left.square().sum(-1, keepdim=True)
    own_right = -0.5 * right.square().sum(-1, keepdim=True)
    left = torch.cat([left, own_left, torch.ones_like(own_left)], dim=-1)
    right = torch.cat([right, torch.ones_like(own_right), own_right], dim=-1)
    return (left @ right.mT).exp()


class KernelTensors(NamedTuple):
    """The fields of `Kernels`, with gradients."""

    variances: Tensor
    inverse_lengthscales: Tensor
    noise_variances: Tensor

    def between(self, left: Tensor, right: Tensor) -> Tensor:
        """k(left, right) in plain PyTorch: (..., n, D), (..., m, D) -> (E, ..., n, m)."""
        total = None
        batch = (1,) * (max(left.ndim, right.ndim) - 1)
        for variance, inverse in zip(
            self.variances.T, self.inverse_lengthscales.unbind(1), strict=True
        ):
            scale = inverse.reshape(len(inverse), *batch, -1)
            term = squared_exponential(
                left * scale, right * scale, variance.log().reshape(-1, *batch, 1)
            )
            total = term if total is None else total + term
        assert total is not None
        return total

    def terms(self, chosen: slice) -> "KernelTensors":
        return self._replace(
            variances=self.variances[:, chosen],
            inverse_lengthscales=self.inverse_lengthscales[:, chosen],
        )

    def detach(self) -> Kernels:
        return Kernels(*(part.detach().cpu().numpy() for part in self))
