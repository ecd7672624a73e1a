"""A family of recordings, as the rest of pata sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pata.models.core._identification import Draws
from pata.models.core._protocol import FamilyPosterior, Likelihood, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.recordings._description import equations_in_words
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._file import read_recordings, recordings_record
from pata.models.recordings._fitting import fit_dynamics
from pata.models.recordings._lookahead import RecordingLookahead
from pata.models.recordings._rival import Rival, contest
from pata.models.recordings._task import RecordingTask
from pata.support import Array, FitWarning, one_blas_thread, warn
from pata.tasks import Data, Layout, Probe, Schema, kind_of

_USELESS = 2  # times the data's variance, which is as bad as guessing another row


@dataclass(frozen=True)
class RecordingFamily(FamilyPosterior):
    dynamics: Dynamics
    rival: Rival

    title = "recordings"
    settings_used = ("train_steps",)

    @classmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> Self:
        cls.require_learnable(settings, "tasks", tasks[0])
        found = fit_dynamics(settings, tasks, schema, table)
        with one_blas_thread():
            rival = contest(found)
        if rival.stack.groups and rival.stack.errors[-1] ** 2 > _USELESS:
            warn(
                "neither equations nor ARX forecast the logs that were held out, so forecasts "
                "will be poor; longer logs or more systems would help",
                FitWarning,
            )
        return cls(found.dynamics, rival)

    @staticmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        settings.require_no_latent_gp(RecordingFamily.title)

    @classmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> Self:
        family = cls(*read_recordings(*stored))
        family.dynamics.posterior  # noqa: B018  A damaged file is to fail now.
        return family

    def stored(self) -> Stored:
        return recordings_record(self.dynamics, self.rival)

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

    def findings(self) -> dict[str, Any]:
        equations = self.dynamics.equations
        structure = equations.structure
        return {
            "hidden_states": structure.states - structure.readings,
            "delay": equations.delay.time,
            "noise": (np.sqrt(equations.reading_noise) * structure.units.scales).tolist(),
        }

    def describe(self) -> list[str]:
        stack, arx = self.rival.stack, self.rival.arx
        return [
            "It is a set of differential equations, whose weights follow the configuration.",
            *equations_in_words(self.dynamics.equations, self.layout),
            "",
            *stack.table("On held-out forecasts, in standard deviations of the readings"),
            *([f"ARX looks {arx.order} rows back."] if arx else []),
        ]

    def task(self, row: Array | None, data: Data | None) -> Task:
        dynamics = self.dynamics
        member = dynamics.population if row is None else dynamics.member(row)
        rival = self.rival.in_reserve() if row is None and self.schema else self.rival
        task = RecordingTask(dynamics, member, row, rival)
        return task if data is None else task._updated(data)

    def task_among(self, draws: Draws, data: Data | None) -> Task:
        dynamics = self.dynamics
        weights = dynamics.posterior.at(dynamics.features(draws.table))
        task = RecordingTask(
            dynamics, dynamics.merged(*weights, draws.weights), None, self.rival.in_reserve()
        )
        return task if data is None else task._updated(data)

    def known_task(self, index: int) -> Task:
        dynamics = self.dynamics
        rival = self.rival.for_measured_systems()
        return RecordingTask(dynamics, dynamics.known_member(index), dynamics.table[index], rival)

    def log_likelihood(self, data: Data) -> Likelihood:
        return self.dynamics.log_likelihood(data)

    def responses(self, table: Array, tasks: list[Data]) -> Array:
        lookahead = self.lookahead(kind_of(tasks[-1]).probe(), table[:0])
        return lookahead.paths(table).reshape(len(table), -1)

    def lookahead(self, probe: Probe, pending: Array) -> RecordingLookahead:
        return RecordingLookahead(self.dynamics, probe, pending)
