"""Moves named values to PyTorch, and differentiates a likelihood there."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from pata.models.core._blocks import Values
from pata.support import in_forked_children

# Once the parent has used PyTorch's OpenMP pool, a child would hang in its first parallel loop.
in_forked_children(lambda: torch.set_num_threads(1))

Tensors = Mapping[str, Tensor]


def as_tensors(values: Values) -> dict[str, Tensor]:
    return {name: torch.from_numpy(value) for name, value in values.items()}


def on_device(tensors: Tensors, device: str) -> dict[str, Tensor]:
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def with_gradients(
    log_likelihood: Callable[[Tensors], Tensor], values: Values
) -> tuple[float, Values]:
    leaves = as_tensors(values)
    inputs = [leaf.requires_grad_() for leaf in leaves.values()]
    value = log_likelihood(leaves)
    gradients = torch.autograd.grad(value, inputs, materialize_grads=True)
    return value.item(), {n: part.numpy() for n, part in zip(leaves, gradients, strict=True)}
