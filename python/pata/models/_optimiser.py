"""Named blocks of bounded parameters with Gaussian priors, and L-BFGS over them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from torch import Tensor

from pata.support import Array, in_forked_children

# Once the parent has used PyTorch's OpenMP pool, a child would hang in its first parallel loop.
in_forked_children(lambda: torch.set_num_threads(1))

Values = dict[str, Array]
Tensors = Mapping[str, Tensor]


@dataclass(frozen=True)
class ParameterBlock:
    """An array of parameters with a Gaussian prior, and bounds that keep K factorisable.

    All fields broadcast to the shape of `mean`.
    """

    mean: Array
    spread: Any
    low: float
    high: Any
    step: Array | float = 1.0  # the change that the optimiser treats as one unit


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
    """The best values found, and their log likelihood plus log prior.

    Blocks missing from `start` begin at their prior mean; values without a block stay fixed.
    It stops once ten iterations together gain less than `tolerance`.
    """
    mean, spread, low, high, step = (
        _flatten(blocks, {name: getattr(block, field) for name, block in blocks.items()})
        for field in ("mean", "spread", "low", "high", "step")
    )
    fixed = {name: value for name, value in start.items() if name not in blocks}
    fixed_tensors = as_tensors(fixed)
    history: list[float] = []

    def loss(point: Array) -> tuple[float, Array]:
        flat = point * step
        leaves = as_tensors(_split(blocks, flat))
        inputs = [leaf.requires_grad_() for leaf in leaves.values()]
        value = log_likelihood(fixed_tensors | leaves)
        gradients = torch.autograd.grad(value, inputs, materialize_grads=True)
        gradient = np.concatenate([part.numpy().ravel() for part in gradients])
        standard = (flat - mean) / spread
        return float(standard @ standard) / 2 - value.item(), (standard / spread - gradient) * step

    def stop_on_plateau(intermediate_result: Mapping[str, float]) -> None:
        history.append(intermediate_result["fun"])
        if len(history) > 10 and history[-11] - history[-1] < tolerance:
            raise StopIteration

    first = _flatten(blocks, {name: start.get(name, block.mean) for name, block in blocks.items()})
    result = minimize(
        loss,
        np.clip(first, low, high) / step,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(low / step, high / step),
        callback=stop_on_plateau,
        options={"maxfun": evaluations, "maxcor": 30},
    )
    return fixed | _split(blocks, result.x * step), -float(result.fun)


def _flatten(blocks: Mapping[str, ParameterBlock], parts: Mapping[str, ArrayLike]) -> Array:
    return np.concatenate(
        [np.broadcast_to(parts[name], block.mean.shape).ravel() for name, block in blocks.items()],
        dtype=np.float64,
    )


def _split(blocks: Mapping[str, ParameterBlock], flat: Array) -> Values:
    values, first = {}, 0
    for name, block in blocks.items():
        values[name] = flat[first : first + block.mean.size].reshape(block.mean.shape)
        first += block.mean.size
    return values
