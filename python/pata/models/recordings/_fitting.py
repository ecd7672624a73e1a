"""A family's logs, as every candidate's fit needs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.models.core._competition import LEAST_GROUPS
from pata.models.core._encoding import Encoding
from pata.models.core._settings import ModelSettings
from pata.models.recordings._dead_time import DeadTimes, dead_times, without_lead
from pata.models.recordings._dynamics import Dynamics, WeightFit, stretches_of
from pata.models.recordings._held_out import FOLDS, Logs, Split, without_ends, without_systems
from pata.models.recordings._linear_rival import unstable_horizon
from pata.models.recordings._units import Units
from pata.models.recordings._weights import Parts
from pata.models.recordings.terms._fit import EquationFit
from pata.models.recordings.terms._search import find_equations
from pata.support import Array, Indices, InputError, spread_rows
from pata.tasks import CanonicalOrder, Data, Layout, Schema, layout_of


@dataclass(frozen=True)
class Problem:
    settings: ModelSettings
    logs: Logs
    layout: Layout
    table: Array  # of the configurations
    order: Indices  # of the systems, whatever order the user gave them in
    parts: Parts
    units: Units
    dead_times: DeadTimes

    @classmethod
    def of(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> "Problem":
        logs, order = (
            [stretches_of(task) for task in tasks],
            CanonicalOrder.of(tasks, schema, table),
        )
        encoding, layout = Encoding.of(schema, order), layout_of(tasks)
        for name, values, count, columns in (
            ("delay", settings.delays, layout.inputs, "controls"),
            ("noise", settings.noise or (), layout.outputs, "readings"),
        ):
            if len(values) not in (0, 1, count):
                raise InputError(f"{name} has {len(values)} values, for {count} {columns}")
        longest = max(float(np.ptp(log.times)) for own in logs for log in own)
        if max(settings.delays, default=0) > longest:
            raise InputError(
                f"delay is {max(settings.delays):g}, and the longest log lasts {longest:g}; give "
                "it in the unit of the logs' times"
            )
        parts = Parts.of(encoding, encoding.features(table))
        units = Units.of([log for own in logs for log in own])
        dead = dead_times([log for i in order.tasks for log in logs[i]], units, settings.delays)
        logs = [[without_lead(log, dead.lead) for log in own] for own in logs]
        return cls(settings, logs, layout, table, order.tasks, parts, units, dead)

    @property
    def known_noise(self) -> Array | None:
        return self.units.noise_variances(self.settings.noise)

    @property
    def has_systems(self) -> bool:
        """Whether there are enough to hold out whole ones. If not, the logs' ends are."""
        return bool(self._labels.max() + 1 >= LEAST_GROUPS)

    @cached_property
    def horizon(self) -> int | None:
        """Of a system that only feedback has kept steady: the rows for which forecasts can hold."""
        return unstable_horizon([log for own in self.logs for log in own], self.units)

    @cached_property
    def split(self) -> Split:
        """For a search, which can afford only one."""
        if not self.has_systems:
            return without_ends(self.logs, self.order, self.horizon, self.dead_times.lead)
        count = min(len(self._distinct) // 3, FOLDS)
        return without_systems(self.logs, self._labels, self._spread(count), self.horizon)

    @cached_property
    def folds(self) -> list[Split]:
        """For the contest."""
        folds = [self.split]
        if self.has_systems:
            folds = [
                without_systems(self.logs, self._labels, [own], self.horizon)
                for own in self._spread(FOLDS)
            ]
        return [fold for fold in folds if fold.cases]

    @cached_property
    def _labels(self) -> Indices:
        """Systems of one configuration are held out together."""
        labels = np.unique(self.parts.anchors, axis=0, return_inverse=True)[1].ravel()
        return labels if self.parts.encoding.schema else np.arange(len(labels))

    @cached_property
    def _distinct(self) -> Indices:
        return self.order[np.sort(np.unique(self._labels[self.order], return_index=True)[1])]

    def _spread(self, count: int) -> list[int]:
        return self._distinct[np.unique(spread_rows(len(self._distinct), count))].tolist()

    def terms(self, nodes: int) -> EquationFit:
        return find_equations(
            self.logs, self.units, self.order, self.parts, self.settings, self.dead_times, nodes
        )

    def dynamics(self, fit: WeightFit) -> Dynamics:
        return Dynamics.of(fit, self.layout, self.table)
