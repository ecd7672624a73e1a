"""The core's fused marginal likelihood, as a PyTorch operation."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pata.gp import Kernels, native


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


class _MarginalLikelihood(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, *kernels: Tensor) -> Tensor:
        value, *gradients = native.core.marginal_likelihood(
            KernelTensors(*kernels).detach().native(), x.detach().numpy(), y.detach().numpy()
        )
        ctx.gradients = [
            gradient.reshape(tensor.shape)
            for gradient, tensor in zip(gradients, (x, y, *kernels), strict=True)
        ]
        return x.new_tensor(value)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, ...]:
        scale = upstream[0].item()
        return tuple(torch.from_numpy(scale * gradient) for gradient in ctx.gradients)


def marginal_likelihood(x: Tensor, y: Tensor, kernels: KernelTensors) -> Tensor:
    """log p(y | x), summed over the outputs."""
    value: Tensor = _MarginalLikelihood.apply(x, y, *kernels)  # type: ignore[no-untyped-call]
    return value
