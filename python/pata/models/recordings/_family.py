"""A family of recordings, as the rest of pata sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pata.models.core._identification import Draws
from pata.models.core._protocol import FamilyPosterior, Likelihood, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._wild_values import WeighedDown
from pata.models.recordings._candidates import candidates_for
from pata.models.recordings._contest import Contest
from pata.models.recordings._description import behaviour_in_words
from pata.models.recordings._diagnostics import Diagnostics, diagnose
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import TERMS, Ensemble
from pata.models.recordings._excitation import Excitation, require_excitation
from pata.models.recordings._file import read_recordings, recordings_record
from pata.models.recordings._fitting import Problem
from pata.models.recordings._glitches import glitches_in, with_gaps
from pata.models.recordings._identification import log_likelihood
from pata.models.recordings._lookahead import RecordingLookahead
from pata.models.recordings._member import Member
from pata.models.recordings._task import RecordingTask
from pata.models.recordings._units import Delay
from pata.support import Array, FitWarning, one_blas_thread, warn
from pata.tasks import Data, Layout, Probe, Schema, kind_of

_USELESS = 2  # times the data's variance, which is as bad as guessing another row


@dataclass(frozen=True)
class RecordingFamily(FamilyPosterior):
    ensemble: Ensemble
    weighed_down: tuple[WeighedDown, ...] = ()

    title = "recordings"
    settings_used = ("train_steps",)

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> Self:
        cls.require_learnable(settings, "tasks", tasks[0])
        glitches = glitches_in(tasks)
        with one_blas_thread():
            problem = Problem.of(settings, with_gaps(tasks, glitches), schema, table)
            require_excitation(logs := [log for own in problem.logs for log in own])
            ensemble = Contest(problem, candidates_for(problem)).ensemble()
            error = ensemble.stack.errors[-1] if ensemble.stack.groups else 0.0
            excitation = Excitation.of(logs, problem.units, error)
        if error**2 > _USELESS:
            warn(
                "neither equations nor ARX forecast the logs that were held out, so forecasts "
                "will be poor; longer logs or more systems would help",
                FitWarning,
            )
        return cls(replace(ensemble, excitation=excitation), glitches)

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.require_no_latent_gp(RecordingFamily.title)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> Self:
        family = cls(*read_recordings(*stored))
        for dynamics in family.ensemble.models.values():
            dynamics.posterior  # noqa: B018  A damaged file is to fail now.
        return family

    def stored(self) -> Stored:
        return recordings_record(self.ensemble, self.weighed_down)

    @property
    def dynamics(self) -> Dynamics:
        return self.ensemble.leader

    def __len__(self) -> int:
        return len(self.dynamics.table)

    @property
    def layout(self) -> Layout:
        return self.dynamics.layout

    @property
    def schema(self) -> Schema | None:
        return self.dynamics.schema

    @property
    def embeddings(self) -> Gaussian:
        found = [self.known_task(index).embedding for index in range(len(self))]
        return Gaussian(*map(np.array, zip(*found, strict=True)))

    def trusted(self, tasks: Sequence[Data]) -> list[Data]:
        return with_gaps(tasks, self.weighed_down)

    def diagnostics(self, tasks: Sequence[Data]) -> Diagnostics:
        return diagnose(self.ensemble, self.trusted(tasks))

    @property
    def _delay(self) -> Delay:
        """That of the terms, if they earned a weight. Further states can stand in for a delay."""
        has_terms = self.ensemble.stack.weight(TERMS) > 0 and TERMS in self.ensemble.models
        return (self.ensemble.models[TERMS] if has_terms else self.dynamics).equations.delay

    def findings(self) -> dict[str, Any]:
        equations = self.dynamics.equations
        delays, excitation = self._delay.times, self.ensemble.excitation
        blind = excitation.blind_controls if excitation else []
        return {
            **({"unexcited_controls": [self.layout.titles[0][k] for k in blind]} if blind else {}),
            "hidden_states": equations.hidden_states,
            "delay": list(delays) if len({*delays}) > 1 else delays[0],
            "noise": (np.sqrt(equations.row_noise) * equations.units.scales).tolist(),
        } | super().findings()

    def describe(self) -> list[str]:
        dynamics, rival, findings = self.dynamics, self.ensemble.rival, self.findings()
        controls, readings = self.layout.titles
        count = len(controls)
        delays = zip(
            controls, self._delay.each(count), dynamics.equations.delay.each(count), strict=True
        )
        noises = zip(readings, findings["noise"], strict=True)
        return [
            f"The leading candidate is {next(iter(self.ensemble.models))}.",
            *dynamics.equations.in_words(self.layout),
            *behaviour_in_words(self.ensemble),
            *(
                f"The delay of {name} is {time:.3g}, in the logs' time."
                + f" The leading candidate uses {own:.3g}." * (not np.isclose(own, time))
                for name, time, own in delays
                if name not in findings.get("unexcited_controls", ())
            ),
            *(f"The noise in {name} has a standard deviation of {sd:.3g}." for name, sd in noises),
            *["With such controls, the noise may be far larger."]
            * ("unexcited_controls" in findings),
            *[f"A controller uses {TERMS}."] * self.ensemble.terms_steer,
            "",
            *self.ensemble.stack.table(
                "On held-out forecasts, in standard deviations of the readings"
            ),
            *([f"ARX has the order {rival.arx.order}."] if rival else []),
        ]

    def task(self, row: Array | None, data: Data | None) -> Task:
        members = self._members(lambda own: own.population if row is None else own.member(row))
        is_unknown = row is None and self.schema
        ensemble = self.ensemble.with_arx_in_reserve() if is_unknown else self.ensemble
        task = RecordingTask(ensemble, members, row)
        return task if data is None else task._updated(data)

    def task_among(self, draws: Draws, data: Data | None) -> Task:
        features = self.dynamics.features(draws.table)
        members = self._members(lambda own: own.merged(*own.posterior.at(features), draws.weights))
        task = RecordingTask(self.ensemble.with_arx_in_reserve(), members, None)
        return task if data is None else task._updated(data)

    def known_task(self, index: int) -> Task:
        members = self._members(lambda own: own.known_member(index))
        return RecordingTask(
            self.ensemble.for_measured_systems(), members, self.dynamics.table[index]
        )

    def _members(self, member_of: Callable[[Dynamics], Member]) -> dict[str, Member]:
        return {name: member_of(own) for name, own in self.ensemble.models.items()}

    def log_likelihood(self, data: Data) -> Likelihood:
        return log_likelihood(self.ensemble, with_gaps([data], glitches_in([data], "data"))[0])

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        lookahead = self.lookahead(kind_of(tasks[-1]).probe(), table[:0])
        return lookahead.paths(table).reshape(len(table), -1)

    def lookahead(self, probe: Probe, pending: Array) -> RecordingLookahead:
        return RecordingLookahead(self.dynamics, probe, pending)
