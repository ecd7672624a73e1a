"""A family of recordings: one set of equations, whose weights follow the configuration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from pata.models.core._encoding import Encoding
from pata.models.core._posterior import FamilyModel, Outlook, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.recordings._estimate import Estimate
from pata.models.recordings._file import Fitted, read_recordings, recordings_record
from pata.models.recordings._member import Member
from pata.models.recordings._outlook import RecordingOutlook
from pata.models.recordings._search import find_equations
from pata.models.recordings._system import Equations, Start
from pata.models.recordings._task import RecordingTask
from pata.models.recordings._units import Run
from pata.models.recordings._weights import Posterior
from pata.support import Array, NumericalError, one_blas_thread, spread_rows
from pata.tasks import (
    Data,
    Layout,
    Probe,
    Recording,
    Schema,
    canonical_order,
    kind_of,
    layout_of,
    runs_of,
)

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP

_POPULATION = 64
_CONTRADICTION, _ODDITY = 6.0, 8.0  # the nats by which each must be the better explanation
_CHECKED_SYSTEMS, _CHECKED_ROWS, _USELESS_VARIANCE = 5, 400, 2.0
_START_VARIANCE = 0.003
_LARGEST_TURN, _MOST_PIECES = 1.0, 12  # of the fastest mode in a step; and steps in one row


class Explanation(NamedTuple):
    prior: Member
    member: Member  # given the runs
    is_contradicted: bool  # whether they contradict the configuration

    @property
    def evidence(self) -> float:
        return self.member.log_evidence


@dataclass(frozen=True)
class RecordingFamily(FamilyModel):
    fitted: Fitted

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "RecordingFamily":
        cls.require_learnable(settings, "tasks", tasks[0])
        logs, encoding = [logs_of(task) for task in tasks], Encoding(schema)
        tried: list[tuple[float, RecordingFamily]] = []
        with one_blas_thread():
            order = canonical_order(tasks, schema, table)
            for estimate in find_equations(
                logs, order, encoding, encoding.features(table), settings
            ):
                family = cls._of(estimate, layout_of(tasks), schema, table)
                if not estimate.equations.structure.lag_rates and not tried:
                    return family
                # Several lags can cancel in the fitted systems, and blow up in those between.
                if (variance := family._forecast_variance(estimate.runs)) < _USELESS_VARIANCE:
                    return family
                tried.append((variance, family))
        return min(tried, key=lambda pair: pair[0])[1]

    @classmethod
    def _of(
        cls, best: Estimate, layout: Layout, schema: Schema | None, table: Array
    ) -> "RecordingFamily":
        passes = [
            equations.filter(weights, run, smooths=True)
            for equations, weights, runs in zip(best.each, best.weights, best.runs, strict=True)
            for run in runs
        ]
        starts, rate = (
            np.array([each.first for each in passes]),
            float(np.median([each.rate for each in passes])),
        )
        _, information, pull = best.likelihood
        arrays = table, best.prior.variances, information, pull, starts, best.loudness
        return cls(Fitted(layout, schema, best.equations, rate, *arrays))

    def _forecast_variance(self, runs: Sequence[Sequence[Run]]) -> float:
        """The largest for new systems like a few fitted ones, as a share of the data's variance."""
        found = []
        for index in np.unique(spread_rows(len(runs), _CHECKED_SYSTEMS)):
            run = runs[index][0].nodes(slice(_CHECKED_ROWS))
            is_given = np.arange(len(run.readings))[:, None] < len(run.readings) / 5
            hidden = replace(run, readings=np.where(is_given, run.readings, np.nan))
            try:
                found.append(self.member(self.fitted.table[index]).smoothed(hidden, None)[1].mean())
            except NumericalError:
                return np.inf
        return float(max(found))

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.require_no_latent_gp("recordings")

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> "RecordingFamily":
        family = cls(read_recordings(*stored))
        family.posterior  # noqa: B018  A damaged file is to fail now.
        return family

    def __len__(self) -> int:
        return len(self.fitted.table)

    @property
    def layout(self) -> Layout:
        return self.fitted.layout

    @property
    def schema(self) -> Schema | None:
        return self.fitted.schema

    @property
    def latent(self) -> "FittedGP":
        raise self.lacks_latent_gp("recordings")

    @cached_property
    def posterior(self) -> Posterior:
        return self.fitted.prior.given(self.fitted.information, self.fitted.pull)

    @property
    def embeddings(self) -> Gaussian:
        found = [
            self.embedding(self.known_member(i), row) for i, row in enumerate(self.fitted.table)
        ]
        return Gaussian(*map(np.array, zip(*found, strict=True)))

    def embedding(self, member: Member, row: Array | None) -> Gaussian:
        """The configuration on the scale that the weights follow, and then the chief ways in which
        the fitted systems' weights differ.
        """
        weights, size = self.posterior.weights, len(self.sizes)
        gaps = (weights - weights.mean(axis=0)) / self.sizes
        axes = np.linalg.svd(gaps)[2][: 1 if self.schema else 2] / self.sizes
        tied = np.zeros(len(self._encoding.owners)), np.ones(len(self._encoding.owners))
        if row is not None:
            tied = self.fitted.prior.parts.embedded(self.features(row[None]))[0], 1e-6 * tied[1]
        covariance = np.diag(np.append(tied[1], np.zeros(len(axes))))
        covariance[-len(axes) :, -len(axes) :] = axes @ member.covariance[:size, :size] @ axes.T
        return Gaussian(
            np.append(tied[0], axes @ (member.mean[:size] - weights.mean(axis=0))), covariance
        )

    def findings(self) -> dict[str, Any]:
        equations = self.fitted.equations
        structure = equations.structure
        return {
            "hidden_states": structure.states - structure.readings,
            "delay": equations.delay.time,
            "noise": (np.sqrt(equations.reading_noise) * structure.units.scales).tolist(),
        }

    def task(self, row: Array | None, data: Data | None) -> Task:
        member = self.population if row is None else self.member(row)
        if data is not None:
            _, member, is_contradicted = self.explain(
                member, self.runs(data), has_config=row is not None
            )
            if is_contradicted:
                self.warn_of_contradiction()
                row = None
        return RecordingTask(self, member, row)

    def task_among(self, table: Array, weights: Array, data: Data | None) -> Task:
        member = self._merged(*self.posterior.at(self.features(table)), weights)
        if data is not None:
            member = self.explain(member, self.runs(data), has_config=False).member
        return RecordingTask(self, member, None)

    def known_task(self, index: int) -> Task:
        return RecordingTask(self, self.known_member(index), self.fitted.table[index])

    def known_member(self, index: int) -> Member:
        return Member(
            self.fitted.equations.louder(self.fitted.loudness[index]),
            *self.posterior.of_system(index),
        )

    def member(self, row: Array) -> Member:
        (mean,), (covariance,) = self.posterior.at(self.features(row[None]))
        return Member(self.equations_at(row), mean, covariance)

    def equations_at(self, row: Array) -> Equations:
        """With the noise of the nearest systems."""
        gaps = ((self.fitted.prior.features - self.features(row[None])) ** 2).sum(axis=1)
        loudness = np.average(np.log(self.fitted.loudness), axis=0, weights=1 / (gaps + 0.01) ** 2)
        return self.fitted.equations.louder(np.exp(loudness))

    @cached_property
    def population(self) -> Member:
        """A system of which nothing is known."""
        table = self.fitted.table[:1] if self.schema is None else self.schema.spread(_POPULATION)
        table = np.concatenate([table, self.fitted.table[spread_rows(len(self), _POPULATION)]])
        member = self._merged(*self.posterior.at(self.features(table)), np.ones(len(table)))
        if self.schema is not None:
            return replace(member, covariance=2 * member.covariance)  # It may lie outside.
        # Weights differ together, as the fitted systems show.
        gaps = self.posterior.weights - member.mean
        return replace(member, covariance=member.covariance / 2 + gaps.T @ gaps / len(gaps))

    def explain(
        self, prior: Member, runs: Sequence[Run], *, has_config: bool, start: Start | None = None
    ) -> Explanation:
        """By this prior, or by a wider one if the runs call for it."""
        best = Explanation(prior, prior.given(runs, start), is_contradicted=False)

        def rival(wider: Member) -> Explanation:
            return best._replace(prior=wider, member=wider.given(runs, start))

        if best.member.is_surprised and has_config:
            free = rival(self.population)._replace(is_contradicted=True)
            best = free if free.evidence > best.evidence + _CONTRADICTION else best
        if best.member.is_surprised:
            odd = rival(best.prior.widened(self.sizes))
            if odd.member.is_surprised:
                odd = rival(odd.prior.noisier(runs, odd.member.mean))
            noisy = rival(best.prior.noisier(runs, best.member.mean))
            other = odd if odd.evidence > noisy.evidence + _ODDITY else noisy
            best = other if other.evidence > best.evidence + _ODDITY else best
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
        pieces = np.ceil(spans * self.fitted.rate / _LARGEST_TURN).clip(1, _MOST_PIECES).astype(int)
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

    def likelihood(self, data: Data) -> Callable[[Array], Array]:
        runs = self.runs(data)
        member = self.explain(self.population, runs, has_config=False).member
        _, information, pull = member.equations.evidence(member.mean, runs)
        size = len(self.sizes)
        if added := len(pull) - size:  # A system unlike the rest has terms of its own.
            own = np.linalg.solve(
                information[size:, size:] + 100 * np.eye(added), information[size:, :size]
            ).T
            information, pull = (
                information[:size, :size] - own @ information[size:, :size],
                pull[:size] - own @ pull[size:],
            )
        values, axes = np.linalg.eigh(information)
        kept = values > 1e-12 * values.max(initial=0)
        whitener = (axes[:, kept] * np.sqrt(values[kept])).T
        seen = axes[:, kept].T @ pull / np.sqrt(values[kept])

        def log_likelihood(table: Array) -> Array:
            means, covariances = self.posterior.at(self.features(table))
            chols = np.linalg.cholesky(whitener @ covariances @ whitener.T + np.eye(len(seen)))
            gaps = np.linalg.solve(chols, (seen - means @ whitener.T)[:, :, None])
            return -(gaps**2).sum(axis=(1, 2)) / 2 - np.log(chols.diagonal(axis1=1, axis2=2)).sum(
                axis=1
            )

        return log_likelihood

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        probe = kind_of(tasks[-1]).probe()
        outlook = RecordingOutlook(self, probe, table[:0])
        return outlook.paths(table).reshape(len(table), -1)

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        return RecordingOutlook(self, probe, pending)

    def takes_new_options(self) -> bool:
        return True

    def stored(self, *, is_cache: bool) -> Stored:
        return recordings_record(self.fitted)

    def features(self, table: Array) -> Array:
        return self._encoding.features(table)

    def runs(self, data: Data) -> list[Run]:
        equations = self.fitted.equations
        return [equations.structure.units.run(log, equations.delay) for log in logs_of(data)]

    def likelier_start(self, member: Member, run: Run) -> Start | None:
        """Most runs start as the fitted ones did, but a log may also begin in mid-run."""
        usual = self.usual_start(run)
        costs = [member.equations.filter(member.mean, run, own).cost for own in (usual, None)]
        return usual if costs[0] < costs[1] + 1 else None

    def usual_start(self, run: Run) -> Start:
        """With the hidden states as the fitted runs began."""
        start, first = self.fitted.equations.unknown_start(run), self.layout.outputs
        hidden = self.fitted.starts[:, first:]
        start.mean[first:] = hidden.mean(axis=0)
        start.covariance[first:, first:] = np.diag(hidden.var(axis=0) + _START_VARIANCE)
        return start

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.schema)

    @cached_property
    def sizes(self) -> Array:
        """How large each weight usually is."""
        is_gain = [term.is_gain for term in self.fitted.equations.terms]
        return np.where(is_gain, 1.0, np.sqrt((self.posterior.weights**2).mean(axis=0)) + 0.01)

    def _merged(self, means: Array, covariances: Array, weights: Array) -> Member:
        gaps = means - (mean := np.average(means, axis=0, weights=weights))
        spreads = covariances + gaps[:, :, None] * gaps[:, None]
        return Member(self.fitted.equations, mean, np.average(spreads, axis=0, weights=weights))


def logs_of(data: Data) -> Sequence[Recording]:
    return cast(Sequence[Recording], runs_of(data))
