"""The likelihood of a system's configuration, through what its logs show of its weights.

Equations that are only roughly right make it too sharp. It is therefore a quasi-likelihood
(Wedderburn, *Quasi-Likelihood Functions, Generalized Linear Models, and the Gauss-Newton Method*):
its logarithm is divided by how far off it is, for these logs and for the fitted systems in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from pata.models.core._identification import draw_configurations
from pata.models.core._protocol import Likelihood
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import Ensemble
from pata.models.recordings._member import Member
from pata.models.recordings._units import Run
from pata.models.recordings._weights import WeightPosterior
from pata.support import Array, PredictionWarning, spread_rows, warn
from pata.tasks import Data

_OWN_TERMS = 100  # the precision of the weights that only a system unlike the rest has
_TESTED_SYSTEMS, _TRIED_CONFIGURATIONS = 8, 64
_END = 0.1  # of a range
_UNLIKE = 5**2  # standard deviations, squared
_TRIED_NODES, _NUDGE = 500, 1e-3


class Shown(NamedTuple):
    """Some logs say that `whitener @ weights` is `values`, with unit noise."""

    whitener: Array
    values: Array

    @classmethod
    def of(cls, information: Array, information_vector: Array) -> "Shown":
        sizes, axes = np.linalg.eigh(information)
        kept = sizes > 1e-12 * sizes.max(initial=0)
        roots, axes = np.sqrt(sizes[kept]), axes[:, kept]
        return cls((axes * roots).T, axes.T @ information_vector / roots)

    def gaps(self, posterior: WeightPosterior, features: Array) -> tuple[Array, Array]:
        """From what each configuration predicts, whitened; and the roots that whitened them."""
        means, covariances = posterior.at(features)
        spreads = self.whitener @ covariances @ self.whitener.T + np.eye(len(self.values))
        roots, gaps = np.linalg.cholesky(spreads), self.values - means @ self.whitener.T
        return np.linalg.solve(roots, gaps[:, :, None])[:, :, 0], roots

    def linearised(self, posterior: WeightPosterior, features: Array) -> tuple[Array, Array]:
        """The whitened gaps of one configuration, and the directions in which others move them."""
        (gaps,), (root,) = self.gaps(posterior, features[None])
        here, *near = posterior.at(
            features + _NUDGE * np.eye(len(features) + 1, len(features), -1)
        )[0]
        slopes = np.linalg.solve(root, self.whitener @ (np.array(near) - here).T / _NUDGE)
        axes, sizes, _ = np.linalg.svd(slopes, full_matrices=False)
        return gaps, axes[:, sizes > 1]


def log_likelihood(ensemble: Ensemble, data: Data) -> Likelihood:
    """The models' likelihoods are mixed, so that where they disagree the doubt covers them all."""
    fits, shares = [], []
    for dynamics, share in zip(
        ensemble.models.values(), ensemble.shares([*ensemble.models]), strict=True
    ):
        runs = dynamics.runs(data, dynamics.population)
        priors = _priors(dynamics, runs)
        fits += [_of_one_model(dynamics, _shown_by(dynamics, own, runs)) for own in priors]
        shares += [share / len(priors)] * len(priors)
    each = [likelihood for likelihood, _ in fits]
    if all(is_outside for _, is_outside in fits):
        warn(
            "no configuration within the ranges explains these logs, so the system's own may lie "
            "farther out than its estimate, or the system may be of another kind",
            PredictionWarning,
        )
    if len(each) == 1:
        return each[0]
    schema, offsets = ensemble.leader.schema, []
    assert schema is not None
    for own, share in zip(each, shares, strict=True):
        draws = draw_configurations(schema, np.full(len(schema.parameters), np.nan), own)
        offsets.append(np.log(share) - own(draws.table).max())
    return lambda table: logsumexp([own(table) for own in each] + np.c_[offsets], axis=0)


def _priors(dynamics: Dynamics, runs: Sequence[Run]) -> list[Member]:
    """From which the logs' weights are sought. Where they have many optima, so are they from the
    configuration that repeats the logs best.
    """
    if dynamics.equations.learning_start(dynamics.population.mean, runs[0]) is None:
        return [dynamics.population]
    assert dynamics.schema is not None
    head = [run.nodes(slice(_TRIED_NODES)) for run in runs[:_TESTED_SYSTEMS]]
    members = map(dynamics.member, dynamics.schema.spread(_TRIED_CONFIGURATIONS))
    return [
        dynamics.population,
        min(members, key=lambda own: own.equations.evidence(own.mean, head).cost),
    ]


def _of_one_model(dynamics: Dynamics, shown: Shown) -> tuple[Likelihood, bool]:
    """And whether the best configuration is at an end of the ranges, and still far off."""
    assert dynamics.schema is not None
    posterior = dynamics.posterior

    def untempered(table: Array) -> Array:
        gaps, roots = shown.gaps(posterior, dynamics.features(table))
        return -(gaps**2).sum(axis=1) / 2 - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)

    table = dynamics.schema.spread(_TRIED_CONFIGURATIONS)
    best = table[untempered(table).argmax()]
    gaps, axes = shown.linearised(posterior, dynamics.features(best[None])[0])
    low, high = np.quantile(table, [_END, 1 - _END], axis=0)
    is_at_end = ((best <= low) | (best >= high)).any()
    rest = gaps @ gaps - ((gaps @ axes) ** 2).sum()
    misfit = rest / max(len(gaps) - axes.shape[1], 1)
    dispersion = max(misfit, 1) * _held_out_dispersion(dynamics)
    return lambda table: untempered(table) / dispersion, bool(is_at_end and misfit > _UNLIKE)


def _shown_by(dynamics: Dynamics, prior: Member, runs: Sequence[Run]) -> Shown:
    member = dynamics.explain(prior, runs, has_config=False).member
    _, information, vector = member.equations.evidence(member.mean, runs)
    if added := len(vector) - (size := len(dynamics.sizes)):
        own = information[size:, size:] + _OWN_TERMS * np.eye(added)
        taken = np.linalg.solve(own, information[size:, :size]).T
        information = information[:size, :size] - taken @ information[size:, :size]
        vector = vector[:size] - taken @ vector[size:]
    return Shown.of(information, vector)


def _held_out_dispersion(dynamics: Dynamics) -> float:
    """The mean squared error of the fitted systems' configurations, in their standard errors."""
    features, squares = dynamics.parts.anchors, [1.0]
    for index in (
        np.unique(spread_rows(len(features), _TESTED_SYSTEMS)) if features[2:].size else ()
    ):
        others = dynamics.without(np.arange(len(features)) == index).posterior
        shown = Shown.of(dynamics.information[index], dynamics.information_vector[index])
        gaps, axes = shown.linearised(others, features[index])
        squares += ((gaps @ axes) ** 2).tolist()
    return max(float(np.mean(squares)), 1.0)
