"""The simple methods as candidates. Each is a mean, with a GP's covariance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pata.models.core._competition import PLAINEST_PRIOR, SIMPLE_PRIOR, Stack
from pata.models.core._measurements import Points
from pata.models.core._plain_fit import PLAIN_GP_FIELDS, SPREADS_IN_RANGE, PlainGP
from pata.models.core._trees import TREE_FIELDS, Trees, cross_validated
from pata.models.curves._structured_gp import OutputScale, StructuredGP
from pata.support import Array, Fields, Indices


class Regression(Protocol):
    def predict(self, x: Array) -> Array: ...


class Peer(NamedTuple):
    """A regression on rows of features and inputs."""

    fit: Callable[[Array, Array], Regression]
    held_out: Callable[[Array, Array, Sequence[Indices]], Array]  # at the rows of those groups
    fields: Fields[Any]
    folder: str  # of its stored arrays
    prior: float = SIMPLE_PRIOR
    sees_configuration: bool = True
    has_seen_all: bool = False  # Its settings were fitted to the held-out rows too.
    fades: bool = True  # near measured configurations, where steps are worse than a GP's mean
    input_scale: float = 1

    def inputs(self, features: Array, x: Array) -> Array:
        return self.input_scale * np.hstack([features, x] if self.sees_configuration else [x])

    def rows(self, gp: StructuredGP, points: Points) -> tuple[Array, Array]:
        return self.inputs(gp.features[points.tasks], points.x), gp.scale.targets(points.y)


def _held_out_trees(x: Array, y: Array, groups: Sequence[Indices]) -> Array:
    labels = np.arange(len(groups)).repeat([*map(len, groups)])
    return cross_validated(x, y, np.concatenate(groups), labels)


def _held_out_gp(x: Array, y: Array, groups: Sequence[Indices]) -> Array:
    return np.concatenate([*map(PlainGP.fit(x, y).held_out, groups)])


_TREES = Trees.grow, _held_out_trees, TREE_FIELDS
_GP = PlainGP.fit, _held_out_gp, PLAIN_GP_FIELDS
PEERS = {
    "extra trees": Peer(*_TREES, "trees."),
    "the average curve": Peer(*_TREES, "average.", PLAINEST_PRIOR, sees_configuration=False),
    "the pooled GP": Peer(
        *_GP, "pooled.", has_seen_all=True, fades=False, input_scale=SPREADS_IN_RANGE
    ),
}


@dataclass(frozen=True)
class WithPeers:
    """A GP whose mean is moved part of the way to those of the peers."""

    gp: StructuredGP
    peers: Mapping[str, Regression]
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
            rows = features if PEERS[name].sees_configuration else features[:1]
            inputs = PEERS[name].inputs(rows.repeat(len(x), axis=0), np.tile(x, (len(rows), 1)))
            gaps: Array = self.peers[name].predict(inputs).reshape(len(rows), len(x)) - mean
            gaps = self.stack.limited(name, self.scale.spread * gaps) / self.scale.spread
            shift += shares[:, None] * gaps
            squares += shares[:, None] * gaps**2
        return shift, np.maximum(squares - shift**2, 0)
