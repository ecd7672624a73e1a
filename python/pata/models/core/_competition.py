"""Scores candidates on data that they were not fitted to, stacks them, and calibrates the stack.

With held-out errors e_k of n independent groups, the weights w on the simplex have the posterior

    p(w | e) = Dirichlet(w) |sum over k of w_k e_k|^(-n)

which is Breiman's stacking (*Stacked Regressions*) with the errors' scale integrated out. Its mean
is used, so few groups leave the weights near the prior's. A sixteenth of the prior lies on the
faces of the simplex, where some candidates have no weight at all.
The stack's variance is that of the mixture,
times a factor that makes its held-out errors as large as it says.

A GP leaves data out in closed form, but its hyper-parameters have seen it all. Its squared errors
are therefore raised by (1 + s) / (1 - s), where s counts the hyper-parameters for each group, as
in Akaike's final prediction error (*Statistical Predictor Identification*).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pata.support import LEARNED_RATIO, Array, Fields, Indices, Mask, spread_rows

LEAST_GROUPS = 4  # Fewer leave nothing to predict a held-out one from.
# A simple method is a rival to pata's own models, which start with a prior of one or two each.
SIMPLE_PRIOR, PLAINEST_PRIOR = 1 / 2, 1 / 4
_LEAST_CONFIGURATIONS = 6  # With fewer, what is asked about are mostly the known ones.
_MOST_GROUPS = 128
_SIMPLEX_DRAWS, _DRAWS_ON_FACES = 4096, 256
_NEGLIGIBLE = 0.02  # A candidate with less weight is dropped, which saves predicting with it.
_TRUST = 2  # groups that the candidates' own variances are worth
_LARGEST_SQUARE = 25  # of a standardised error: one miss must not widen every interval


class Entry(NamedTuple):
    """A candidate's held-out errors, and the variances that it gave them."""

    errors: Array
    variances: Array
    prior: float  # its parameter of the Dirichlet distribution
    seen_share: float = 0.0  # s: how many numbers were fitted to all the data, for each group


@dataclass(frozen=True)
class Stack:
    """The outcome of a competition."""

    names: Sequence[str]
    weights: Sequence[float]
    variance_factor: float = 1.0
    groups: int = 0  # how many were held out
    errors: Sequence[float] = ()  # the root mean squares of the candidates, and then of the stack
    reaches: Sequence[float] = ()  # the farthest that each was from the first candidate

    @classmethod
    def uncontested(cls, names: Sequence[str]) -> "Stack":
        """Where too little can be held out, these share equally."""
        return cls(list(names), [1 / len(names)] * len(names))

    def weight(self, name: str) -> float:
        return dict(zip(self.names, self.weights, strict=True)).get(name, 0.0)

    def limited(self, name: str, gaps: Array) -> Array:
        """A candidate's distances from the first, but no larger than any that was put to the test.

        Trees that are exact on a grid are steps between its levels, and flat beyond them.
        """
        reach = dict(zip(self.names, self.reaches, strict=False)).get(name, 0)
        return gaps.clip(-reach, reach)

    def table(self, title: str, scale: float = 1.0) -> list[str]:
        """Lines that say what won, and by how much. `scale` gives the errors their units."""
        if not self.groups:
            return [f"Too few tasks differ to hold any out. It uses {' and '.join(self.names)}."]
        rows = [*zip([*self.names, "together"], [*self.weights, 1.0], self.errors, strict=True)]
        (name, _, error), *others = sorted(rows[:-1], key=lambda row: row[2])
        verdict = f"only {name} suit this data"
        for other, _, second in others[:1]:
            verdict = f"{name} did best, with {error / (second or 1):.2f} of the error of {other}"
        plainest = [error for name, _, error in rows if "average" in name]
        is_blind = plainest and self.errors[-1] > LEARNED_RATIO * plainest[0]
        width = max(len(name) for name, *_ in rows) + 4
        return [
            f"{title}: {verdict}.{' Nothing is clearly better than the average.' * bool(is_blind)}",
            f"  {'candidate':{width}}{'weight':>8}{'held-out RMSE':>16}",
            *(
                f"  {name:{width}}{weight:8.2f}{scale * error:16.3g}"
                for name, weight, error in rows
            ),
            *["  The errors of GPs are raised, as their settings saw all data."] * bool(plainest),
            f"  Intervals are {self.variance_factor**0.5:.2f} times as wide as the candidates say.",
        ]


STACK = Fields(Stack, "names weights variance_factor groups errors reaches")


def compete(entries: Mapping[str, Entry], groups: float, bars: Array | float = 0) -> Stack:
    """`groups` counts the independent errors, and `bars` are the squared error bars in them."""
    errors, variances, priors, shares = map(np.array, zip(*entries.values(), strict=True))
    shares = np.minimum(shares, 1 / 2)
    errors *= np.sqrt((1 + shares) / (1 - shares))[:, None]
    usual = np.median(np.abs(variances[0] - bars)) + np.quantile(bars, 1 / 4) + 1e-300
    precisions = usual / (usual + bars)
    # A value that every candidate misses by far says nothing of which is better.
    least, most = (errors**2).min(axis=0), _LARGEST_SQUARE * np.median(errors**2) + 1e-300
    draws, counted = _simplex(tuple(priors)), errors * precisions * most / np.maximum(least, most)
    squares = ((draws @ (counted @ errors.T)) * draws).sum(axis=1)
    weights = _pruned(softmax(-groups / 2 * np.log(np.maximum(squares, 1e-300))) @ draws)
    seen = np.array([entry.errors for entry in entries.values()])
    error, variance = weights @ errors, mixed(weights[:, None], seen, variances)[1]
    size = np.minimum(error**2 / np.maximum(variance, 1e-300), _LARGEST_SQUARE).mean()
    # The mean of the factor's inverse-gamma posterior, which gives a Student's t its variance. It
    # never narrows an interval: held-out data lies among the rest, and new data need not.
    factor = (_TRUST + groups * max(size, 1)) / (_TRUST + groups - 2)
    sizes = np.sqrt(
        (np.vstack([errors, error]) ** 2 * precisions).mean(axis=1) / np.mean(precisions)
    )
    reaches = np.abs(seen - seen[0]).max(axis=1).tolist()
    return Stack(
        [*entries], weights.tolist(), float(factor), round(groups), sizes.tolist(), reaches
    )


def mixed(weights: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """The mean and variance of a mixture, whose components run along the first axis."""
    weights = np.broadcast_to(weights, means.shape)
    mean = np.average(means, axis=0, weights=weights)
    return mean, np.average(variances + (means - mean) ** 2, axis=0, weights=weights)


def held_out_groups(features: Array) -> list[Indices]:
    """Rows that are left out together, from features of which equal ones follow each other.

    Replicates leave together, or the one that stayed would give the others away.
    """
    starts = np.flatnonzero(np.diff(features, axis=0).any(axis=1)) + 1
    if len(starts) + 1 < _LEAST_CONFIGURATIONS:
        starts = np.arange(1, len(features))
    groups = np.split(np.arange(len(features)), starts)
    return [groups[index] for index in np.unique(spread_rows(len(groups), _MOST_GROUPS))]


def independent_errors(entries: Mapping[str, Entry], is_known: Mask) -> int:
    """Errors in time drift together, so each change of their sign begins a fresh one.

    `is_known` marks the entries' errors in a table with a column for each output.
    """
    outputs = np.nonzero(is_known)[1]
    changes = [
        sum(np.diff(errors[outputs == own] > 0).sum() for own in np.unique(outputs))
        for errors, *_ in entries.values()
    ]
    return max(int(min(changes)) // is_known.shape[1], LEAST_GROUPS)


@cache
def _simplex(prior: tuple[float, ...]) -> Array:
    """Draws of weights. Some lie on each face of the simplex, and so select among candidates."""
    draws = np.random.default_rng(0).dirichlet(prior, _SIMPLEX_DRAWS) + 1e-300
    faces = 1 + np.arange(_DRAWS_ON_FACES) % (2 ** len(prior) - 1)
    draws[:_DRAWS_ON_FACES] *= faces[:, None] >> np.arange(len(prior)) & 1
    return _pruned(draws / draws.sum(axis=1, keepdims=True))


def _pruned(weights: Array) -> Array:
    weights = weights * (weights >= _NEGLIGIBLE)
    return weights / weights.sum(axis=-1, keepdims=True)
