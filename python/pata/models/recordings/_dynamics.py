"""A family's fitted equations, and what they say of any one system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, cast

import numpy as np

from pata.models.core._contradiction import is_contradicted
from pata.models.core._task import Gaussian
from pata.models.recordings._member import Member
from pata.models.recordings._outages import between_outages
from pata.models.recordings._starts import Starts, with_likeliest_past
from pata.models.recordings._system import FARTHEST, Detail, Equations, Start
from pata.models.recordings._units import Run
from pata.models.recordings._weights import Parts, WeightPosterior, WeightPrior
from pata.support import Array, Mask, NumericalError, spread_rows
from pata.tasks import Data, Layout, Recording, Schema, runs_of

_POPULATION = 64
_OUTSIDE = 2  # on the variance of an unknown system, which may lie outside the space


class WeightFit(Protocol):
    """Equations with the weights of each system, fitted to its runs."""

    @property
    def equations(self) -> Equations: ...
    @property
    def runs(self) -> Sequence[Sequence[Run]]: ...
    @property
    def prior(self) -> WeightPrior: ...
    @property
    def weights(self) -> Array: ...
    @property
    def noise_scales(self) -> Array: ...
    @property
    def likelihood(self) -> tuple[float, Array, Array]: ...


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
    starts: Starts
    noise_scales: Array  # of each system

    @classmethod
    def of(cls, fit: WeightFit, layout: Layout, table: Array) -> "Dynamics":
        each = zip(fit.noise_scales, fit.weights, fit.runs, strict=True)
        starts, rate = Starts.of(
            [
                (fit.equations.with_noise_scales(own), w, run)
                for own, w, runs in each
                for run in runs
            ]
        )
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
        """A system of which nothing is known. One machine without a configuration is itself."""
        if self.schema is None and len(self.table) == 1:
            return self.known_member(0)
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
        """As `Equations.paths`, with the controls and the readings in the user's units."""
        units = self.equations.units
        scaled = units.scaled_controls(controls)
        found = member.equations.paths(member.mean, starts, times, scaled, self.rate)
        return units.offsets + units.scales * found

    def states_at(self, member: Member, readings: Array) -> Array:
        """For each row of readings, with the rest as near as it can be to how fitted runs began."""
        equations, units = member.equations, self.equations.units
        scaled, (mean, covariance, _) = (
            (readings - units.offsets) / units.scales,
            self.starts.alike(),
        )
        if count := equations.read_states:
            return np.hstack([scaled, np.tile(mean[count:], (len(scaled), 1))])
        control, nudges = (
            self.starts.mean[: self.layout.inputs],
            np.eye(len(mean) + 1, len(mean), -1),
        )
        there, *others = self.one_step(member, mean + 1e-6 * nudges, control[None])[1]
        slopes = (np.array(others) - there) / 1e-6
        cross = (covariance + self.starts.running(control).covariance) @ slopes
        return mean + (scaled - there) @ np.linalg.lstsq(slopes.T @ cross, cross.T)[0]

    def one_step(self, member: Member, states: Array, controls: Array) -> tuple[Array, Array]:
        """The next state and the present readings, for each state under its undelayed control."""
        equations, found = member.equations, []
        controls = np.broadcast_to(controls, (len(states), controls.shape[1]))
        for state, control in zip(states, controls, strict=True):
            run = equations.idle_run(control, 1)
            start = Start(state, np.zeros((len(state), len(state))))
            own = equations.filter(member.mean, run, start, detail=Detail.PATH)
            found.append((own.last[0], own.mean[0]))
        following, readings = map(np.array, zip(*found, strict=True))
        return following, readings

    def features(self, table: Array) -> Array:
        return self.parts.encoding.features(table)

    def runs(self, data: Data, member: Member) -> list[Run]:
        runs = map(self.equations.run, stretches_of(data))
        return [with_likeliest_past(member.equations, member.mean, run) for run in runs]

    def forecast(self, member: Member, log: Recording, *, has_config: bool) -> tuple[Array, Array]:
        """The readings at every row, in the filter's units, given those that are not NaN."""
        run = self.equations.run(log)
        mean, variance, is_usual = self._forecast(member, run, has_config=has_config)
        # A start that the filter cannot follow is no reason to doubt the weights.
        if not is_usual and (later := run.past_its_start()):
            *moments, is_usual = self._forecast(member, later, has_config=has_config)
            if is_usual:
                mean[-len(later.rows) :], variance[-len(later.rows) :] = moments
        return mean, variance

    def _forecast(self, prior: Member, run: Run, *, has_config: bool) -> tuple[Array, Array, bool]:
        """And whether that prior explains the readings."""
        known = slice(np.flatnonzero(np.isfinite(run.readings).any(axis=1))[-1] + 1)
        (run, start, _), *others = self.starts.beginnings(prior.equations, prior.mean, run)
        found = self.explain(prior, [run.nodes(known)], has_config=has_config, start=start)
        member = found.member
        mean, variance = member.smoothed(run, start)
        for other in others:
            path = member.equations.filter(member.mean, *other[:2], detail=Detail.SMOOTHED)
            if np.isfinite(path.cost):
                gaps = (run.at_rows(path.mean) - mean).clip(-FARTHEST, FARTHEST)
                variance = variance + other.chance * (gaps**2 + run.at_rows(path.variance))
        return mean, variance, found.prior is prior and not member.is_surprised

    @cached_property
    def sizes(self) -> Array:
        """How large each weight usually is."""
        return self.equations.sizes(self.posterior.weights)

    def merged(self, means: Array, covariances: Array, weights: Array) -> Member:
        gaps = means - (mean := np.average(means, axis=0, weights=weights))
        spreads = covariances + gaps[:, :, None] * gaps[:, None]
        return Member(self.equations, mean, np.average(spreads, axis=0, weights=weights))


def logs_of(data: Data) -> Sequence[Recording]:
    return cast(Sequence[Recording], runs_of(data))


def stretches_of(data: Data) -> list[Recording]:
    return [part for log in logs_of(data) for part in between_outages(log)]
