"""Finds the mode of a likelihood that PyTorch differentiates."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from pata.models._blocks import ParameterBlock, Values, find_mode
from pata.support import in_forked_children

# Once the parent has used PyTorch's OpenMP pool, a child would hang in its first parallel loop.
in_forked_children(lambda: torch.set_num_threads(1))

Tensors = Mapping[str, Tensor]


def as_tensors(values: Values) -> dict[str, Tensor]:
    return {name: torch.from_numpy(value) for name, value in values.items()}


def on_device(tensors: Tensors, device: str) -> dict[str, Tensor]:
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def maximise(
    log_likelihood: Callable[[Tensors], Tensor],
    blocks: Mapping[str, ParameterBlock],
    start: Values,
    *,
    evaluations: int,
    tolerance: float,
) -> tuple[Values, float]:
    """As `find_mode`. Values in `start` that have no block stay fixed, and are returned too."""
    fixed = {name: value for name, value in start.items() if name not in blocks}
    fixed_tensors = as_tensors(fixed)

    def with_gradients(values: Values) -> tuple[float, Values]:
        leaves = as_tensors(values)
        inputs = [leaf.requires_grad_() for leaf in leaves.values()]
        value = log_likelihood(fixed_tensors | leaves)
        gradients = torch.autograd.grad(value, inputs, materialize_grads=True)
        return value.item(), {n: part.numpy() for n, part in zip(leaves, gradients, strict=True)}

    best, score = find_mode(
        with_gradients, blocks, start, evaluations=evaluations, tolerance=tolerance
    )
    return fixed | best, score
