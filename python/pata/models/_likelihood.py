"""The core's fused marginal likelihood, as a PyTorch operation."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pata.gp import _native
from pata.gp._kernel import Kernels


class KernelTensors(NamedTuple):
    """The fields of `Kernels`, with gradients."""

    variances: Tensor
    inverse_lengthscales: Tensor
    noise_variances: Tensor

    def detach(self) -> Kernels:
        return Kernels(*(part.detach().cpu().numpy() for part in self))


class _MarginalLikelihood(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, *kernels: Tensor) -> Tensor:
        value, *gradients = _native.core.marginal_likelihood(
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
    value: Tensor = _MarginalLikelihood.apply(x, y, *kernels)
    return value
