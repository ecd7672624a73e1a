"""The embeddings, kernels and gains as PyTorch computes them, for their gradients on any device."""

import torch
from torch import Tensor

from pata.models.latent._covariance import Covariance
from pata.models.latent._embedding import Embedding
from pata.models.latent.training._likelihood import KernelTensors
from pata.models.latent.training._optimiser import Tensors


def centres_of(embedding: Embedding, values: Tensors, features: Tensor) -> Tensor:
    """As `Embedding.centres`."""
    if embedding.tied == 0:
        return features.new_zeros(len(features), embedding.size)
    inside, bends = features.clamp(0, 1), values["bends"]
    bends = bends + 1e-6 * (bends.detach().abs() < 5e-7)
    bent = torch.log1p(inside * torch.expm1(bends)) / bends
    centres = 2 * (features + features.new_tensor(embedding.is_ordered) * (bent - inside)) - 1
    if embedding.is_projected:
        centres = centres @ values["projection"]
    return torch.nn.functional.pad(centres, (0, embedding.size - embedding.tied))


def kernels_of(covariance: Covariance, values: Tensors) -> KernelTensors:
    """As `Covariance.kernels`."""
    inverse, relevances = torch.exp(-values["log_lengthscales"]), _relevances(covariance, values)
    relevances = torch.nn.functional.pad(relevances, (covariance.inputs, 0), value=1.0)
    inverse = inverse * inverse.new_tensor(covariance.dependence) * relevances
    apart = inverse.new_tensor(covariance.separation).expand(len(inverse), -1, -1)
    return KernelTensors(
        values["log_variances"].exp().expand(covariance.outputs, -1),
        torch.cat([inverse, apart], dim=2).expand(covariance.outputs, -1, -1),
        values["log_noise"].exp(),
    )


def gains_of(covariance: Covariance, values: Tensors) -> tuple[Tensor, Tensor]:
    """As `Covariance.gains`, for a covariance that has them."""
    weights = _relevances(covariance, values)[:, None]
    return weights * values["input_gains"], weights * values["output_gains"]


def _relevances(covariance: Covariance, values: Tensors) -> Tensor:
    (tied, size), like = (covariance.embedding.tied, covariance.embedding.size), values["log_noise"]
    free = like.new_full((size - tied,), float(covariance.uses_free))
    return torch.cat([values.get("log_relevances", like.new_zeros(tied)).exp(), free])
