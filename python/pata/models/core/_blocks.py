"""Named blocks of bounded parameters with Gaussian priors, and L-BFGS over them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pata.support import Array, still_working

Values = dict[str, Array]


@dataclass(frozen=True)
class ParameterBlock:
    """An array of parameters with a Gaussian prior, and bounds that keep K factorisable.

    All fields broadcast to the shape of `mean`.
    """

    mean: Array
    spread: Any
    low: Any
    high: Any
    step: Array | float = 1.0  # the change that the optimiser treats as one unit


def find_mode(
    log_likelihood: Callable[[Values], tuple[float, Mapping[str, Array]]],
    blocks: Mapping[str, ParameterBlock],
    start: Values,
    *,
    evaluations: int,
    tolerance: float,
    patience: int = 10,
) -> tuple[Values, float]:
    """The blocks' best values, and their log likelihood plus log prior.

    `log_likelihood` also gives its gradients. Blocks missing from `start` begin at their prior
    mean. It stops once `patience` iterations together gain less than `tolerance`.
    """
    mean, spread, low, high, step = (
        _flatten(blocks, {name: getattr(block, field) for name, block in blocks.items()})
        for field in ("mean", "spread", "low", "high", "step")
    )
    history: list[float] = []

    def loss(point: Array) -> tuple[float, Array]:
        still_working()
        flat = point * step
        value, gradients = log_likelihood(_split(blocks, flat))
        gradient = np.concatenate([gradients[name].ravel() for name in blocks])
        standard = (flat - mean) / spread
        return float(standard @ standard) / 2 - value, (standard / spread - gradient) * step

    def stop_on_plateau(intermediate_result: Mapping[str, float]) -> None:
        history.append(intermediate_result["fun"])
        if len(history) > patience and history[-1 - patience] - history[-1] < tolerance:
            raise StopIteration

    first = _flatten(blocks, {name: start.get(name, block.mean) for name, block in blocks.items()})
    result = scipy.optimize.minimize(
        loss,
        np.clip(first, low, high) / step,
        jac=True,
        method="L-BFGS-B",
        bounds=scipy.optimize.Bounds(low / step, high / step),
        callback=stop_on_plateau,
        options={"maxfun": evaluations, "maxcor": 30},
    )
    return _split(blocks, result.x * step), -float(result.fun)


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
