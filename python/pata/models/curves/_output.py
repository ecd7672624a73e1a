"""One output of a family of curves: a stack of candidates that err in different ways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from pata.models.core._competition import STACK, Stack, mixed
from pata.models.core._configuration_gp import ConfigurationGP
from pata.models.core._contradiction import DECISIVE
from pata.models.core._encoding import Encoding
from pata.models.core._measurements import Points
from pata.models.core._protocol import Stored
from pata.models.core._warps import Range
from pata.models.core._wild_values import Wild
from pata.models.curves._conditional import Conditional, Predictor, log_likelihoods
from pata.models.curves._contest import BENT, MODES, MOVED, contest
from pata.models.curves._interpolation import gaps_beyond_ends
from pata.models.curves._modes import Modes
from pata.models.curves._peers import PEERS, Regression, WithPeers
from pata.models.curves._random_effects import WithRandomEffects
from pata.models.curves._structured_gp import StructuredGP
from pata.models.curves._thinning import averaged
from pata.models.curves._wild_points import screened
from pata.support import Array, Fields, Record

_OWN_POINTS = 2000
_IDENTIFYING_POINTS = 40
_STAND_INS = 8  # fitted configurations that an unknown one may be like
_DOUBTED_POINTS = 4  # So many show the level, the slope, the bend and the noise of a curve.
_CHUNK = 4096
_RANGE = Fields(Range, "low span")
_POINTS = Fields(Points, "x y known counts tasks")


class Blend(NamedTuple):
    """A stack, for each of n configurations."""

    predictors: list[Predictor]
    weights: Array  # (predictors, n)
    factors: Array  # (n,), on the variance


@dataclass(frozen=True)
class CurveOutput:
    """Inside, the output's range is [0, 1], since squares of the user's units may overflow."""

    extent: Range
    moved: StructuredGP
    modes: Modes  # Its GP is the one with a bent output.
    peers: Mapping[str, Regression]
    zero_shot: Stack
    few_shot: Stack
    effects: Mapping[str, Sequence[float]]

    @classmethod
    def fit(
        cls, encoding: Encoding, features: Array, points: Points, evaluations: int, most_points: int
    ) -> tuple["CurveOutput", Wild]:
        moved, extent, wild = screened(encoding, features, points, evaluations)
        moved = replace(moved, points=averaged(moved.points, most_points)).smoothed(evaluations)
        if moved.is_exact:  # Such data needs no second opinion on its noise.
            bent = moved
        else:
            prior = StructuredGP.prior(encoding, features, moved.points)
            bent = replace(prior, kernel_family="rough").fitted(evaluations, bends_output=True)
        outcome = contest(moved, bent, modes := Modes.fit(bent))
        peers = {
            n: PEERS[n].fit(*PEERS[n].rows(moved, moved.points)) for n in _peers_in(outcome[:2])
        }
        return cls(extent, moved, modes, peers, *outcome), wild

    @classmethod
    def read(
        cls, encoding: Encoding, features: Array, entry: Record, arrays: dict[str, Any], prefix: str
    ) -> "CurveOutput":
        points = _POINTS.under(prefix).read(arrays)
        names, gps = StructuredGP.prior(encoding, features, points).values, []
        for number, family in enumerate(entry["kernel_families"]):
            values = {name: arrays[f"{prefix}gp.{number}.{name}"] for name in names}
            gps.append(StructuredGP(encoding, features, points, values, family))
        regression = ConfigurationGP.read(arrays, f"{prefix}modes.", encoding)
        modes = Modes(gps[-1], arrays[f"{prefix}modes.tasks"], regression, entry["rest_share"])
        stacks = STACK.read(entry["zero_shot"]), STACK.read(entry["few_shot"])
        peers = {name: _peer_fields(prefix, name).read(arrays) for name in _peers_in(stacks)}
        return cls(
            _RANGE.under(prefix).read(arrays), gps[0], modes, peers, *stacks, entry["effects"]
        )

    def stored(self, prefix: str) -> Stored:
        entry = {
            "kernel_families": [gp.kernel_family for gp in self._gps],
            "rest_share": self.modes.rest_share,
            "zero_shot": STACK.write(self.zero_shot),
            "few_shot": STACK.write(self.few_shot),
            "effects": self.effects,
        }
        arrays = _RANGE.under(prefix).write(self.extent) | {
            f"{prefix}modes.tasks": self.modes.tasks
        }
        arrays |= _POINTS.under(prefix).write(self.moved.points)
        arrays |= self.modes.regression.arrays(f"{prefix}modes.")
        for number, gp in enumerate(self._gps):
            arrays |= {f"{prefix}gp.{number}.{name}": value for name, value in gp.values.items()}
        for name, peer in self.peers.items():
            arrays |= _peer_fields(prefix, name).write(peer)
        return entry, arrays

    def describe(self) -> list[str]:
        span, count = self.extent.span.item(), self.zero_shot.groups
        lines = self.zero_shot.table(f"On {count} held-out configurations or tasks", span)
        if self.few_shot != self.zero_shot:
            lines += self.few_shot.table("Given some of their points", span)
        points = self.moved.points
        noise = span * np.sqrt(np.mean(self.noise(points.x)) + np.median(points.known))
        return [*lines, f"The noise has a standard deviation of about {noise:.3g}."]

    def blend(self, features: Array) -> Blend:
        """For tasks without points. The peers share the first GP's covariance, found but once."""
        weights, factors = self._weights(self.zero_shot, features)
        peers = {name: weights[name] for name in self.peers if name in weights}
        weights[MOVED] = first = sum(peers.values(), weights.get(MOVED, 0 * factors))
        shares = {name: share / np.maximum(first, 1e-300) for name, share in peers.items()}
        own = self._own_candidates | {MOVED: self._with_peers(shares)}
        used = [name for name in own if np.any(weights.get(name, 0))]
        return Blend([own[n] for n in used], np.array([weights[n] for n in used]), factors)

    def _given_points(self, name: str) -> Predictor:
        own = self._own_candidates.get(name) or self._with_peers({name: np.ones(1)})
        if name not in self.effects:
            return own
        guide = self.modes.gp if name in (BENT, MODES) else self.moved
        return WithRandomEffects(own, guide, self.effects[name])

    def _weights(self, stack: Stack, features: Array) -> tuple[dict[str, Array], Array]:
        """Where the configuration was measured, the trees and the calibration fade out."""
        regression = self.modes.regression
        novelty = regression.novelty(regression.predict(features)[1][:, 0])
        peers = {n: stack.weight(n) * np.maximum(novelty, not PEERS[n].fades) for n in self.peers}
        own = {name: stack.weight(name) for name in self._own_candidates}
        own = own if any(own.values()) else {MOVED: 1}
        left = (1 - sum(peers.values(), 0 * novelty)) / sum(own.values())
        weights = {name: weight * left for name, weight in own.items()} | peers
        # A single point does not settle its configuration's curve.
        factors = 1 + (stack.variance_factor - 1) * np.maximum(novelty, not self._has_shapes)
        return {name: weight for name, weight in weights.items() if (weight > 0).any()}, factors

    @property
    def _own_candidates(self) -> dict[str, Predictor]:
        return {MOVED: self.moved, BENT: self.modes.gp, MODES: self.modes}

    def _with_peers(self, shares: Mapping[str, Array]) -> Predictor:
        return WithPeers(self.moved, self.peers, self.zero_shot, shares)

    def predict(self, features: Array, x: Array) -> tuple[Array, Array]:
        """The mean and variance for each row of `features` at each row of `x`, (n, m) each."""
        predictors, weights, factors = self.blend(features)
        parts = [p.scale.moments(*p.moments(features, x)) for p in predictors]
        mean, variance = mixed(weights[:, :, None], *map(np.array, zip(*parts, strict=True)))
        return self.in_units(
            mean, self.widened(variance, factors[:, None], x) + self.strays(x) ** 2
        )

    def joints(self, features: Array, x: Array) -> tuple[Array, Array]:
        """The means (n, m), and the covariances without the noise (n, m, m), in the unit range."""
        predictors, weights, factors = self.blend(features)
        means, total = [], np.zeros((len(features), len(x), len(x)))
        for predictor, weight in zip(predictors, weights, strict=True):
            mean, joint = predictor.joints(features, x, is_rough=True)
            signal, noise = np.abs(joint.diagonal(axis1=1, axis2=2)), predictor.noise(x)
            mean, variance = predictor.scale.moments(mean, signal + noise)
            slopes = np.sqrt(variance / (signal + noise))  # The bend, linearised.
            total += weight[:, None, None] * slopes[:, :, None] * joint * slopes[:, None]
            means.append(mean)
        gaps = np.array(means) - (mean := np.einsum("kn,knm->nm", weights, means))
        total += np.einsum("kn,kni,knj->nij", weights, gaps, gaps)
        return mean, factors[:, None, None] * total + np.outer(strays := self.strays(x), strays)

    def predict_known(self, task: int, x: Array) -> tuple[Array, Array]:
        """A fitted task, which only the GPs know as itself."""
        features = self.moved.features[[task]]
        parts = [gp.scale.moments(*gp.moments(features, x, task)) for gp in self._gps]
        mean, variance = mixed(np.ones((1, 1, 1)), *map(np.array, zip(*parts, strict=True)))
        return self.in_units(mean[0], variance[0] + self.strays(x) ** 2)

    def signal_of_known(self, task: int, x: Array) -> tuple[Array, Array]:
        """As `predict_known`, without the noise."""
        parts = []
        for gp in self._gps:
            mean, variance = gp.posterior.predict(gp.columns(gp.features[[task]], x, task))
            parts.append(gp.scale.moments(mean.ravel(), variance.ravel().clip(0)))
        mean, variance = mixed(np.ones((1, 1)), *map(np.array, zip(*parts, strict=True)))
        low, span = self.extent
        return low + span * mean, span**2 * (variance + self.strays(x) ** 2)

    def log_likelihood(self, features: Array, own: Points) -> Array:
        """Of a new task's points, for each row of `features`."""
        if len(own.y) == 0:
            return np.zeros(len(features))
        own = averaged(own.within(self.extent), _IDENTIFYING_POINTS)
        predictors, weights, _ = self.blend(features)
        return logsumexp([log_likelihoods(p, features, own) for p in predictors], 0, weights)

    def given(self, features: Array, chances: Array, own: Points) -> "Conditioned":
        """A new task whose configuration is a row of `features`."""
        own, conditionals, parts = averaged(own.within(self.extent), _OWN_POINTS), [], []
        for row, chance in zip(features, chances, strict=True):
            if len(own.y):
                both = [self._weights(s, row[None]) for s in (self.zero_shot, self.few_shot)]
                names = both[0][0] | both[1][0]
                predictors, factors = [*map(self._given_points, names)], both[1][1]
                weights = np.array([[w.get(name, [0])[0] for w, _ in both] for name in names])
            else:
                predictors, weights, factors = self.blend(row[None])
            conditionals += [Conditional.of(predictor, row, own) for predictor in predictors]
            parts.append(chance * np.column_stack([weights[:, [0, -1]], weights[:, -1] * factors]))
        before, after, factors = np.concatenate(parts).T
        # A candidate that the points contradict, beside the best, fades out.
        fits = np.array([conditional.log_likelihood for conditional in conditionals])
        after *= np.exp(np.minimum(fits - fits[after > 0].max() + DECISIVE, 0))
        shares = np.array([before, after / after.sum()])
        trust, is_unidentified = self._trust(own), len(features) > 1
        return Conditioned(self, conditionals, shares, factors.sum(), trust, is_unidentified)

    def given_alone(self, own: Points) -> "Conditioned":
        """A new task of any configuration: a blend of the fitted ones, or like one of them."""
        own, known = averaged(own.within(self.extent), _OWN_POINTS), self.modes.regression.features
        rows = np.unique(np.linspace(0, len(known) - 1, _STAND_INS).astype(int))
        conditionals = [Conditional.of(self.any_configuration, known.mean(axis=0), own)]
        conditionals += [Conditional.of(self.modes.gp, row, own) for row in known[rows]]
        logs = np.log([len(rows), *np.ones(len(rows))]) + [b.log_likelihood for b in conditionals]
        factor = (self.few_shot if len(own.y) else self.zero_shot).variance_factor
        return Conditioned(
            self, conditionals, softmax([logs] * 2, axis=1), factor, self._trust(own), True
        )

    @property
    def any_configuration(self) -> Modes:
        return replace(self.modes, knows_configuration=False)

    def noise(self, x: Array) -> Array:
        """Its variance, in the unit range."""
        return self.moved.noise(x) * self.moved.scale.spread**2

    def widened(self, variance: Array, factor: Array | float, x: Array) -> Array:
        """The noise stays as it is, if there are curves that show it."""
        noise = self._has_shapes * np.minimum(self.noise(x), variance)
        return noise + factor * (variance - noise)

    def strays(self, x: Array) -> Array:
        """A further standard deviation, which is zero within the measured inputs."""
        return np.max([gaps_beyond_ends(gp, x) for gp in self._gps], axis=0)

    def in_units(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """A new measurement has the usual error bar."""
        (low, span), bar = self.extent, np.median(self.moved.points.known)
        return low + span * mean, span**2 * (variance + bar)

    def _trust(self, own: Points) -> float:
        """Tasks of one point cannot show how much a point tells of the rest of its curve."""
        return 1 if self._has_shapes else len(own.y) / (len(own.y) + _DOUBTED_POINTS)

    @property
    def _has_shapes(self) -> bool:
        return len(self.moved.points.y) >= 2 * len(self.modes.tasks)

    @property
    def _gps(self) -> list[StructuredGP]:
        return [self.moved] + [self.modes.gp] * (self.modes.gp is not self.moved)


@dataclass(frozen=True)
class Conditioned:
    """A new task's output."""

    output: CurveOutput
    conditionals: list[Conditional]
    weights: Array  # (2, conditionals): where the points say nothing, and where they say all
    factor: float  # on the variance
    trust: float
    is_unidentified: bool

    def predict(self, x: Array) -> tuple[Array, Array]:
        chunks = []
        for rows in np.array_split(x, len(x) // _CHUNK + 1):
            parts = [own.moments(rows, self.trust) for own in self.conditionals]
            means, variances, explained = np.stack(parts, axis=1)
            share = explained.max(axis=0)
            mean, variance = mixed(self.weights.T @ [1 - share, share], means, variances)
            chunks.append((mean, variance + (1 - share) * self.output.strays(rows) ** 2))
        mean, variance = map(np.concatenate, zip(*chunks, strict=True))
        # The fitted tasks are only a sample of what an unknown one may be like.
        widening = 1 + self.is_unidentified / len(self.output.modes.tasks)
        return self.output.in_units(mean, widening * self.output.widened(variance, self.factor, x))


def _peers_in(stacks: tuple[Stack, Stack]) -> list[str]:
    return [name for name in PEERS if any(stack.weight(name) for stack in stacks)]


def _peer_fields(prefix: str, name: str) -> Fields[Any]:
    return PEERS[name].fields.under(prefix + PEERS[name].folder)
