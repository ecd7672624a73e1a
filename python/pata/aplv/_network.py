"""What every amortised network does: scale, adapt to a context, predict, and give a loss."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

NOISE_FLOOR = 1e-4
FEATURES = 32
HIDDEN = 64
# Named wherever a tensor is made: PyTorch's default is the user's, and is shared by all threads.
FLOAT = torch.float32


class Sizes(NamedTuple):
    inputs: int
    outputs: int
    features: int
    classifies: bool


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, dtype=FLOAT, device="cpu")


def mlp(*widths: int) -> nn.Sequential:
    """With He's initialisation in the hidden layers: from PyTorch's, it stays linear for long."""
    layers = [layer for pair in pairwise(widths) for layer in (linear(*pair), nn.SiLU())]
    for layer in layers[:-2]:
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(*layers[:-1])


def positive(raw: Tensor) -> Tensor:
    return NOISE_FLOOR + nn.functional.softplus(raw)


class Network(nn.Module):
    """`network(x_context, y_context, x_query, mask=None)` gives the queries' means and variances.

    The shapes are (tasks, n, d), (tasks, n, E) and (tasks, m, d), in the user's units. `mask`,
    (tasks, n), marks the real rows where contexts are padded. `loss` is what training minimises.
    """

    x_offset: Tensor
    x_scale: Tensor
    y_offset: Tensor
    y_scale: Tensor

    def __init__(self, sizes: Sizes, features: nn.Module | None) -> None:
        super().__init__()
        self.sizes = sizes
        self.features = (
            mlp(sizes.inputs, HIDDEN, HIDDEN, sizes.features) if features is None else features
        )
        self.raw_noise = nn.Parameter(torch.full((sizes.outputs,), -2.5, dtype=FLOAT))
        for name, size in (("x", sizes.inputs), ("y", sizes.outputs)):
            self.register_buffer(f"{name}_offset", torch.zeros(size, dtype=torch.float64))
            self.register_buffer(f"{name}_scale", torch.ones(size, dtype=torch.float64))

    def forward(
        self, x_context: Tensor, y_context: Tensor, x_query: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        return self.predict(self.adapt(x_context, y_context, mask), x_query)

    def adapt(self, x: Tensor, y: Tensor, mask: Tensor | None = None) -> Any:
        mask = x.new_ones(x.shape[:2], dtype=torch.bool) if mask is None else mask
        return self._adapt(self._embed(x), self._targets(y), mask)

    def predict(self, state: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, variance = self._predict(state, self._embed(x))
        return self.y_offset + self.y_scale * mean, self.y_scale.square() * variance

    def loss(
        self,
        x_context: Tensor,
        y_context: Tensor,
        x_query: Tensor,
        y_query: Tensor,
        mask: Tensor | None = None,
        query_mask: Tensor | None = None,
    ) -> Tensor:
        """The mean negative log likelihood of the queries given the context."""
        costs = self._costs(
            self.adapt(x_context, y_context, mask), self._embed(x_query), self._targets(y_query)
        )
        return costs.mean() if query_mask is None else costs[query_mask].mean()

    def _costs(self, state: Any, features: Tensor, y: Tensor) -> Tensor:
        return self._negative_log_likelihood(*self._predict(state, features), y)

    def _negative_log_likelihood(self, mean: Tensor, variance: Tensor, y: Tensor) -> Tensor:
        if self.sizes.classifies:
            return -torch.special.log_ndtr(y * mean * variance.rsqrt())
        return 0.5 * ((y - mean).square() / variance + (2 * math.pi * variance).log())

    def _embed(self, x: Tensor) -> Tensor:
        scaled = ((x - self.x_offset) / self.x_scale).to(self._dtype)
        if scaled.numel() == 0:  # Not every network takes an empty batch.
            return scaled.new_zeros(*x.shape[:2], self.sizes.features)
        return self.features(scaled.flatten(0, 1)).reshape(*x.shape[:2], self.sizes.features)

    def _targets(self, y: Tensor) -> Tensor:
        return ((y - self.y_offset) / self.y_scale).to(self._dtype)

    @property
    def _dtype(self) -> torch.dtype:
        return self.raw_noise.dtype

    def _adapt(self, features: Tensor, y: Tensor, mask: Tensor) -> Any:
        raise NotImplementedError

    def _predict(self, state: Any, features: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError
