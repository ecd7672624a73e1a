"""The embedding h = warp(configuration) + residual."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pata.models._blocks import ParameterBlock, Values
from pata.models._optimiser import Tensors, as_tensors
from pata.support import Array


@dataclass(frozen=True)
class Embedding:
    """Its first `tied` coordinates follow the configuration; the rest hold what that doesn't tell.

    With fewer coordinates than the configuration has features, a learned projection mixes them.
    """

    is_ordered: Array  # per feature of the configuration; empty for free embeddings
    size: int

    @property
    def tied(self) -> int:
        return min(len(self.is_ordered), self.size)

    def blocks(self) -> dict[str, ParameterBlock]:
        features = len(self.is_ordered)
        blocks = {"bends": ParameterBlock(np.full(features, 0.5), 1.5, -5.0, 5.0, 0.3)}
        if self.size < features:
            folded = np.arange(features)[:, None] % self.size == np.arange(self.size)
            blocks["projection"] = ParameterBlock(
                folded / np.sqrt(folded.sum(axis=0)), 0.7, -5.0, 5.0
            )
        return blocks if features else {}

    def centres(self, values: Tensors, features: Tensor) -> Tensor:
        """warp(configuration), (n, size). A parameter's range becomes [-1, 1]."""
        if self.tied == 0:
            return features.new_zeros(len(features), self.size)
        ordered = features.new_tensor(self.is_ordered) > 0
        centres = 2 * torch.where(ordered, _warp(features, values["bends"]), features) - 1
        if "projection" in values:
            centres = centres @ values["projection"]
        return torch.nn.functional.pad(centres, (0, self.size - self.tied))

    def embed(self, values: Values, features: Array) -> Array:
        return self.centres(as_tensors(values), torch.from_numpy(features)).numpy()


def _warp(unit: Tensor, bend: Tensor) -> Tensor:
    """log(u + c), scaled to fix 0 and 1: concave for bend > 0, convex below, straight at zero.

    Outside [0, 1] it goes on at slope one, so any distance stays defined and stays far.
    """
    inside = unit.clamp(0, 1)
    bend = bend + 1e-6 * (bend.detach().abs() < 5e-7)
    return torch.log1p(inside * torch.expm1(bend)) / bend + (unit - inside)
