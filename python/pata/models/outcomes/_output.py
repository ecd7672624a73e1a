"""One plain result as a function of the configuration."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.models.core._competition import (
    LEAST_GROUPS,
    PLAINEST_PRIOR,
    SIMPLE_PRIOR,
    STACK,
    Entry,
    Stack,
    compete,
)
from pata.models.core._configuration_gp import FITTED_NUMBERS, ConfigurationGP, Rows
from pata.models.core._configuration_kernel import MEASURED_NOISE, Hyperprior
from pata.models.core._encoding import Encoding
from pata.models.core._measurements import Points
from pata.models.core._protocol import Stored
from pata.models.core._trees import TREE_FIELDS, Trees, cross_validated
from pata.models.core._warps import snap
from pata.support import Array, Indices, Record, offset_and_scale
from pata.tasks import Choice

_GP, _TREES, _AVERAGE = "the GP", "extra trees", "the average"
_MOST_ROWS = 200  # With more, the repeats of a task are averaged.
_DOUBT = 3  # standard deviations of the data: a wild result may stand for any other
_CHUNK = 8192


class Components(NamedTuple):
    """Of the GP's mixture, moved and widened to agree with the stack: (n, S) each."""

    means: Array
    variances: Array  # without the noise


@dataclass(frozen=True)
class ResultOutput:
    offset: float
    scale: float  # These two standardise it.
    usual_bar: float  # squared and standardised; a new result has it too
    gp: ConfigurationGP
    stack: Stack
    trees: Trees | None = None
    doubtful: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # wild rows of the GP

    @classmethod
    def fit(cls, encoding: Encoding, features: Array, points: Points) -> "ResultOutput":
        """The GP alone. `features` has a row for each task."""
        offset, scale = (part.item() for part in offset_and_scale(points.y[:, None]))
        if np.ptp(points.known) and np.ptp(points.y):  # Imprecise results must not set the scale.
            weights = 1 / (points.known + (np.quantile(points.known, 1 / 4) or scale**2))
            offset = float(np.average(points.y, weights=weights))
            scale *= float(np.sqrt(np.average(((points.y - offset) / scale) ** 2, weights=weights)))
        tasks, rows = _rows(
            points._replace(y=(points.y - offset) / scale, known=points.known / scale / scale)
        )
        # Categories have no smoothness. A fixed value is none.
        is_numeric = not any(isinstance(p, Choice) and p.options[1:] for p in encoding.parameters)
        prior = Hyperprior(len(encoding.parameters), may_be_smooth=is_numeric, may_have_hits=True)
        gp = ConfigurationGP.fit(encoding, rows._replace(features=features[tasks]), prior)
        return cls(
            offset,
            scale,
            float(np.median(points.known)) / scale / scale,
            gp,
            Stack.uncontested([_GP]),
        )

    def doubting(self, features: Array) -> "ResultOutput":
        """What these configurations give is not known, since their results were wild."""
        rows = [np.flatnonzero((self.gp.features == row).all(axis=1)) for row in features]
        return replace(self, doubtful=np.array([own[0] for own in rows if len(own) == 1], np.intp))

    def stacked(self) -> "ResultOutput":
        """With the simple methods, as far as they earn it."""
        features, scores = self.gp.features, self.gp.scores[:, 0]
        rows, groups, (errors,), (variances,) = self.gp.held_out
        if (count := groups[-1] + 1) < LEAST_GROUPS or np.ptp(scores) == 0:
            return self
        others = len(scores) - np.bincount(groups)
        average = (scores.sum() - np.bincount(groups, scores[rows])) / others
        trees_errors = scores[rows] - cross_validated(features, scores, rows, groups)
        entries = {
            _GP: Entry(errors, variances, 1, FITTED_NUMBERS / count),
            _TREES: Entry(trees_errors, variances, SIMPLE_PRIOR),
            _AVERAGE: Entry(
                scores[rows] - average[groups], 0 * errors + self._spread, PLAINEST_PRIOR
            ),
        }
        stack = compete(entries, count, self.gp.bars[rows] ** 2)
        trees = Trees.grow(features, scores) if stack.weight(_TREES) else None
        return replace(self, stack=stack, trees=trees)

    @classmethod
    def read(
        cls, encoding: Encoding, entry: Record, arrays: dict[str, Any], prefix: str
    ) -> "ResultOutput":
        gp, stack = ConfigurationGP.read(arrays, prefix, encoding), STACK.read(entry["stack"])
        trees = TREE_FIELDS.under(f"{prefix}trees.").read(arrays) if stack.weight(_TREES) else None
        return cls(
            entry["offset"],
            entry["scale"],
            entry["usual_bar"],
            gp,
            stack,
            trees,
            arrays[f"{prefix}doubtful"],
        )

    def stored(self, prefix: str) -> Stored:
        trees = TREE_FIELDS.under(f"{prefix}trees.").write(self.trees) if self.trees else {}
        entry = {
            "offset": self.offset,
            "scale": self.scale,
            "usual_bar": self.usual_bar,
            "stack": STACK.write(self.stack),
        }
        return entry, self.gp.arrays(prefix) | trees | {f"{prefix}doubtful": self.doubtful}

    def describe(self) -> list[str]:
        if np.ptp(self.gp.scores) == 0:
            return ["All results are equal, so they give no scale, and intervals mean nothing."]
        title = f"On {self.stack.groups} held-out configurations or runs"
        what = "Runs of one configuration" if self._known_noise else "Noise and what it misses"
        return [
            *self.stack.table(title, self.scale),
            f"{what} scatter by {self.scale * self.noise**0.5:.3g}.",
        ]

    @property
    def noise(self) -> float:
        """Its standardised variance."""
        return float(self.gp.noise[0]) + self.usual_bar

    def moments(self, features: Array) -> tuple[Array, Array]:
        """Standardised, and with the noise: (n,) each."""
        found = [
            self._stacked(part, *np.array(self.gp.predict(part))[..., 0])
            for part in _chunks(features)
        ]
        mean, variance = np.concatenate(found, axis=1)
        return mean, variance

    def components(self, features: Array) -> Components:
        means, variances = self.gp.components(features)
        own, variance = (part[:, 0] for part in self.gp.moments_of(means, variances))
        mean, total = self._stacked(features, own, variance)
        ratio = ((total - self.noise) / np.maximum(variance - self.gp.noise[0], 1e-300)).clip(0)
        moved = mean[:, None] + np.sqrt(ratio)[:, None] * (means[:, 0] - own[:, None])
        return Components(moved, ratio[:, None] * variances[:, 0])

    @cached_property
    def _known_noise(self) -> float:
        """The share of it that replicates have shown, which needs no widening."""
        runs = (1 / self.gp.noise_factors).sum()
        return self.noise * max(1 - len(np.unique(self.gp.features, axis=0)) / runs, 0)

    @property
    def _spread(self) -> float:
        """The variance of a new result about the average."""
        count = len(self.gp.scores)
        return float(self.gp.scores.var()) * (count + 1) / max(count - 1, 1)

    def _stacked(self, features: Array, own: Array, variance: Array) -> tuple[Array, Array]:
        """The stack's mean and variance, from those of the GP."""
        novelty = self.gp.novelty(variance)
        trees = own if self.trees is None else self.trees.predict(features)
        peers = {_TREES: trees, _AVERAGE: self.gp.scores.mean()}
        gaps = np.array([self.stack.limited(name, mean - own) for name, mean in peers.items()])
        weights = np.outer([*map(self.stack.weight, peers)], novelty)
        shift = (weights * gaps).sum(axis=0)
        disagreement = np.maximum((weights * gaps**2).sum(axis=0) - shift**2, 0)
        disagreement += weights[1] * np.maximum(self._spread - variance, 0)
        factor = 1 + (self.stack.variance_factor - 1) * novelty
        total = (
            factor * (variance + self.usual_bar + disagreement) - (factor - 1) * self._known_noise
        )
        for row in self.gp.features[self.doubtful]:
            total = total + _DOUBT**2 * self._spread * (features == row).all(axis=1)
        return own + shift, total


def _rows(points: Points) -> tuple[Indices, Rows]:
    """The task of each row, and the rows without their features."""
    keys = points.tasks if len(points.y) > _MOST_ROWS else np.arange(len(points.y))
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    weights = 1 / (points.known + (np.median(points.known) or np.exp(MEASURED_NOISE.log_median)))
    weights /= np.bincount(groups, weights)[groups]
    means, factors, squares = (
        np.bincount(groups, weights * part).astype(float)
        for part in (points.y, weights, weights * points.known)
    )
    is_plain = squares[groups] == 0
    scatter = (
        ((points.y - means[groups])[is_plain] ** 2).sum(),
        is_plain.sum() - (squares == 0).sum(),
    )
    return points.tasks[firsts], Rows(
        np.empty(0), snap(means)[:, None], factors, np.sqrt(squares), scatter
    )


def _chunks(features: Array) -> list[Array]:
    return np.array_split(features, len(features) // _CHUNK + 1)
