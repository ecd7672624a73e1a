"""The embedding h = warp(configuration) + residual."""

from dataclasses import dataclass

import numpy as np

from pata.models.core._blocks import ParameterBlock, Values
from pata.models.core._warps import bend, unbend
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

    @property
    def is_projected(self) -> bool:
        return self.size < len(self.is_ordered)

    def blocks(self) -> dict[str, ParameterBlock]:
        features = len(self.is_ordered)
        blocks = {"bends": ParameterBlock(np.full(features, 0.5), 1.5, -5.0, 5.0, 0.3)}
        if self.is_projected:
            folded = np.arange(features)[:, None] % self.size == np.arange(self.size)
            blocks["projection"] = ParameterBlock(
                folded / np.sqrt(folded.sum(axis=0)), 0.7, -5.0, 5.0
            )
        return blocks if features else {}

    def centres(self, values: Values, features: Array) -> Array:
        """warp(configuration), (n, size)."""
        centres = np.zeros((len(features), self.size))
        if self.tied:
            warped = self.warped(features, values["bends"])
            centres[:, : self.tied] = warped @ values["projection"] if self.is_projected else warped
        return centres

    def unwarped(self, values: Values, embeddings: Array) -> Array:
        """With each parameter evenly spaced again, unless a projection has mixed them."""
        found = embeddings.copy()
        if self.tied and not self.is_projected:
            inside = (embeddings[:, : self.tied].clip(-1, 1) + 1) / 2
            found[:, : self.tied] += (
                2 * self.is_ordered * (unbend(inside, values["bends"]) - inside)
            )
        return found

    def warped(self, features: Array, bends: Array) -> Array:
        """A parameter's range becomes [-1, 1]. Outside, the slope is even, so far stays far."""
        inside = features.clip(0, 1)
        return 2 * (features + self.is_ordered * (bend(inside, bends) - inside)) - 1
