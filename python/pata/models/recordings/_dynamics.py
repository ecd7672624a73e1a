"""A family's fitted equations, and what they say of any one system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from pata.models.core._contradiction import is_contradicted
from pata.models.core._protocol import Likelihood
from pata.models.core._task import Gaussian
from pata.models.recordings._equation_fit import EquationFit
from pata.models.recordings._member import Member
from pata.models.recordings._system import Equations, Start
from pata.models.recordings._units import Run
from pata.models.recordings._weights import Parts, WeightPosterior, WeightPrior
from pata.support import Array, Mask, NumericalError, spread_rows
from pata.tasks import Data, Layout, Recording, Schema, runs_of

_POPULATION = 64
_OUTSIDE = 2  # on the variance of an unknown system, which may lie outside the space
_START_VARIANCE = 0.003  # Runs that are meant to start alike do so to a twentieth of the spread.
_LARGEST_TURN, _MOST_PIECES = 1.0, 12  # of the fastest mode in a step; and steps in one row


class Explanation(NamedTuple):
    prior: Member
    member: Member  # given the runs
    is_contradicted: bool  # whether they contradict the configuration

    @property
    def evidence(self) -> float:
        return self.member.log_evidence


@dataclass(frozen=True)
class Dynamics:
    """It holds no log, only what the logs show of the weights."""

    layout: Layout
    parts: Parts
    equations: Equations
    rate: float  # the fastest at which a fitted state changes
    table: Array  # of the configurations
    variances: Array  # of the weights' prior
    information: Array
    information_vector: Array
    starts: Array  # the first state of each fitted run
    noise_scales: Array  # of each system

    @classmethod
    def of(cls, fit: EquationFit, layout: Layout, table: Array) -> "Dynamics":
        passes = [
            equations.filter(weights, run, smooths=True)
            for equations, weights, runs in zip(fit.each, fit.weights, fit.runs, strict=True)
            for run in runs
        ]
        starts = np.array([each.first for each in passes])
        rate = float(np.median([each.rate for each in passes]))
        arrays = table, fit.prior.variances, *fit.likelihood[1:], starts, fit.noise_scales
        return cls(layout, fit.prior.parts, fit.equations, rate, *arrays)

    def without(self, systems: Mask) -> "Dynamics":
        """As if those systems had not been run."""
        return replace(
            self,
            information=self.information * ~systems[:, None, None],
            information_vector=self.information_vector * ~systems[:, None],
        )

    @property
    def schema(self) -> Schema | None:
        return self.parts.encoding.schema

    @cached_property
    def prior(self) -> WeightPrior:
        return WeightPrior.of(self.parts, self.parts.anchors, self.variances)

    @cached_property
    def posterior(self) -> WeightPosterior:
        return self.prior.given(self.information, self.information_vector)

    def embedding(self, member: Member, row: Array | None) -> Gaussian:
        """The configuration on the scale that the weights follow, and then the chief ways in which
        the fitted systems' weights differ.
        """
        weights, size = self.posterior.weights, len(self.sizes)
        gaps = (weights - weights.mean(axis=0)) / self.sizes
        axes = np.linalg.svd(gaps)[2][: 1 if self.schema else 2] / self.sizes
        tied = np.zeros(len(self.parts.encoding.owners)), np.ones(len(self.parts.encoding.owners))
        if row is not None:
            tied = self.parts.embedded(self.features(row[None]))[0], 1e-6 * tied[1]
        tied = tied[0][self.parts.encoding.order.argsort()], tied[1]
        covariance = np.diag(np.append(tied[1], np.zeros(len(axes))))
        covariance[-len(axes) :, -len(axes) :] = axes @ member.covariance[:size, :size] @ axes.T
        return Gaussian(
            np.append(tied[0], axes @ (member.mean[:size] - weights.mean(axis=0))), covariance
        )

    def known_member(self, index: int) -> Member:
        return Member(
            self.equations.with_noise_scales(self.noise_scales[index]),
            *self.posterior.of_system(index),
        )

    def member(self, row: Array) -> Member:
        (mean,), (covariance,) = self.posterior.at(self.features(row[None]))
        return Member(self.equations_at(row), mean, covariance)

    def equations_at(self, row: Array) -> Equations:
        """With the noise of the nearest systems."""
        gaps = ((self.prior.features - self.features(row[None])) ** 2).sum(axis=1)
        noise_scales = np.average(np.log(self.noise_scales), axis=0, weights=1 / (gaps + 0.01) ** 2)
        return self.equations.with_noise_scales(np.exp(noise_scales))

    @cached_property
    def population(self) -> Member:
        """A system of which nothing is known."""
        table = self.table[:1] if self.schema is None else self.schema.spread(_POPULATION)
        table = np.concatenate([table, self.table[spread_rows(len(self.table), _POPULATION)]])
        member = self.merged(*self.posterior.at(self.features(table)), np.ones(len(table)))
        if self.schema is not None:
            return replace(member, covariance=_OUTSIDE * member.covariance)
        # Weights differ together, as the fitted systems show.
        gaps = self.posterior.weights - member.mean
        return replace(member, covariance=member.covariance / 2 + gaps.T @ gaps / len(gaps))

    def explain(
        self, prior: Member, runs: Sequence[Run], *, has_config: bool, start: Start | None = None
    ) -> Explanation:
        """By this prior, or by a wider one if the runs call for it."""
        best = Explanation(prior, prior.given(runs, start), is_contradicted=False)

        def rival(wider: Member) -> Explanation:
            try:
                return best._replace(prior=wider, member=wider.given(runs, start))
            except NumericalError:  # Wider equations that diverge explain nothing.
                return best._replace(member=replace(best.member, log_evidence=-np.inf))

        if best.member.is_surprised and has_config:
            free = rival(self.population)._replace(is_contradicted=True)
            best = free if is_contradicted(best.evidence, free.evidence) else best
        if best.member.is_surprised:
            odd = rival(best.prior.widened(self.sizes))
            if odd.member.is_surprised:
                odd = rival(odd.prior.noisier(runs, odd.member.mean))
            noisy = rival(best.prior.noisier(runs, best.member.mean))
            other = odd if is_contradicted(noisy.evidence, odd.evidence) else noisy
            best = other if is_contradicted(best.evidence, other.evidence) else best
        return best

    def integrated(self, member: Member, starts: Array, times: Array, controls: Array) -> Array:
        """The readings at those `times` that are after zero, (N, steps, P), from states at zero.

        `controls` is (N, len(times) - 1, K), and each holds from its time on.
        """
        equations = member.equations
        units, (delay, starts_at_zero) = equations.structure.units, equations.delay
        ends, slack = times[times > 0], 1e-6 * units.step
        changes = times[:-1] + delay
        nodes = np.union1d(np.append(0, ends), changes[(changes > slack) & (changes < ends[-1])])
        nodes = nodes[np.diff(nodes, append=np.inf) > slack]
        spans = np.diff(nodes) / units.time
        pieces = np.ceil(spans * self.rate / _LARGEST_TURN).clip(1, _MOST_PIECES).astype(int)
        before = controls[:, :1] * (not starts_at_zero)
        held = units.scaled_controls(np.concatenate([before, controls], axis=1))
        readings = equations.native.integrate(
            equations.all_weights(member.mean),
            np.ascontiguousarray(np.broadcast_to(starts, (len(held), starts.shape[1]))),
            held.reshape(len(held), -1),
            (spans / pieces).repeat(pieces).tolist(),
            np.searchsorted(changes, nodes[:-1] + slack).repeat(pieces).tolist(),
            pieces.cumsum()[np.searchsorted(nodes, ends - slack) - 1].tolist(),
        )
        return units.offsets + units.scales * readings.reshape(len(held), len(ends), -1)

    def log_likelihood(self, data: Data) -> Likelihood:
        runs = self.runs(data)
        member = self.explain(self.population, runs, has_config=False).member
        _, information, information_vector = member.equations.evidence(member.mean, runs)
        size = len(self.sizes)
        if (
            added := len(information_vector) - size
        ):  # A system unlike the rest has terms of its own.
            own = np.linalg.solve(
                information[size:, size:] + 100 * np.eye(added), information[size:, :size]
            ).T
            information, information_vector = (
                information[:size, :size] - own @ information[size:, :size],
                information_vector[:size] - own @ information_vector[size:],
            )
        values, axes = np.linalg.eigh(information)
        kept = values > 1e-12 * values.max(initial=0)
        whitener = (axes[:, kept] * np.sqrt(values[kept])).T
        seen = axes[:, kept].T @ information_vector / np.sqrt(values[kept])

        def log_likelihood(table: Array) -> Array:
            means, covariances = self.posterior.at(self.features(table))
            chols = np.linalg.cholesky(whitener @ covariances @ whitener.T + np.eye(len(seen)))
            gaps = np.linalg.solve(chols, (seen - means @ whitener.T)[:, :, None])
            return -(gaps**2).sum(axis=(1, 2)) / 2 - np.log(chols.diagonal(axis1=1, axis2=2)).sum(
                axis=1
            )

        return log_likelihood

    def features(self, table: Array) -> Array:
        return self.parts.encoding.features(table)

    def runs(self, data: Data) -> list[Run]:
        equations = self.equations
        return [equations.structure.units.run(log, equations.delay) for log in logs_of(data)]

    def forecast(self, member: Member, run: Run, *, has_config: bool) -> tuple[Array, Array]:
        """The readings at every row, in the filter's units, given those that are not NaN."""
        known = run.nodes(slice(np.flatnonzero(np.isfinite(run.readings).any(axis=1))[-1] + 1))
        start = self.likelier_start(member, known)
        member = self.explain(member, [known], has_config=has_config, start=start).member
        return member.smoothed(run, start)

    def likelier_start(self, member: Member, run: Run) -> Start | None:
        """Most runs start as the fitted ones did, but a log may also begin in mid-run."""
        usual = self.usual_start(run)
        costs = [member.equations.filter(member.mean, run, own).cost for own in (usual, None)]
        return usual if costs[0] < costs[1] + 1 else None

    def usual_start(self, run: Run) -> Start:
        """With the hidden states as the fitted runs began."""
        start, first = self.equations.unknown_start(run), self.layout.outputs
        hidden = self.starts[:, first:]
        start.mean[first:] = hidden.mean(axis=0)
        start.covariance[first:, first:] = np.diag(hidden.var(axis=0) + _START_VARIANCE)
        return start

    @cached_property
    def sizes(self) -> Array:
        """How large each weight usually is."""
        is_gain = [term.is_gain for term in self.equations.terms]
        return np.where(is_gain, 1.0, np.sqrt((self.posterior.weights**2).mean(axis=0)) + 0.01)

    def merged(self, means: Array, covariances: Array, weights: Array) -> Member:
        gaps = means - (mean := np.average(means, axis=0, weights=weights))
        spreads = covariances + gaps[:, :, None] * gaps[:, None]
        return Member(self.equations, mean, np.average(spreads, axis=0, weights=weights))


def logs_of(data: Data) -> Sequence[Recording]:
    return cast(Sequence[Recording], runs_of(data))
