"""Extra trees and the average curve as candidates. Each is a mean, with a GP's covariance."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pata.models.core._competition import Stack
from pata.models.core._measurements import Points
from pata.models.core._trees import Trees
from pata.models.curves._structured_gp import OutputScale, StructuredGP
from pata.support import Array

TREES, AVERAGE = "extra trees", "the average curve"


def tree_inputs(name: str, features: Array, x: Array) -> Array:
    """Trees that see no configuration give the average curve."""
    return np.hstack([features, x]) if name == TREES else np.ascontiguousarray(x)


def grown(name: str, gp: StructuredGP, points: Points) -> Trees:
    inputs = tree_inputs(name, gp.features[points.tasks], points.x)
    return Trees.grow(inputs, gp.scale.targets(points.y))


@dataclass(frozen=True)
class WithPeers:
    """A GP whose mean is moved part of the way to those of the peers."""

    gp: StructuredGP
    peers: Mapping[str, Trees]
    stack: Stack  # of predictions without points
    shares: Mapping[str, Array]  # of each peer, for each row of the features that it is asked for

    @property
    def scale(self) -> OutputScale:
        return self.gp.scale

    def moments(self, features: Array, x: Array) -> tuple[Array, Array]:
        mean, variance = self.gp.moments(features, x)
        shift, disagreement = self._shift(features, x, mean)
        return mean + shift, variance + disagreement

    def covariance(self, features: Array, x: Array, other: Array) -> Array:
        return self.gp.covariance(features, x, other)

    def joints(self, features: Array, x: Array, *, is_rough: bool = False) -> tuple[Array, Array]:
        mean, joints = self.gp.joints(features, x, is_rough=is_rough)
        return mean + self._shift(features, x, mean)[0], joints

    def noise(self, x: Array) -> Array:
        return self.gp.noise(x)

    def _shift(self, features: Array, x: Array, mean: Array) -> tuple[Array, Array]:
        """And the variance among the means."""
        shift, squares = np.zeros((2, *mean.shape))
        for name, shares in self.shares.items():
            rows = features if name == TREES else features[:1]
            inputs = tree_inputs(name, rows.repeat(len(x), axis=0), np.tile(x, (len(rows), 1)))
            gaps: Array = self.peers[name].predict(inputs).reshape(len(rows), len(x)) - mean
            gaps = self.stack.limited(name, self.scale.spread * gaps) / self.scale.spread
            shift += shares[:, None] * gaps
            squares += shares[:, None] * gaps**2
        return shift, np.maximum(squares - shift**2, 0)
