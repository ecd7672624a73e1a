"""Recordings: logs with noise, gaps and uneven steps, and forecasts under planned controls."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np
import pandas

from pata.models import Fit
from pata.support import Array, Indices, InputError
from pata.tables._columns import Columns
from pata.tables.kinds._kind import Group, Predicted, Run, System, TableKind
from pata.tables.kinds._times import pauses, split_runs, times_of
from pata.tasks import Recording, RecordingKind, named_recording, placed, runs_of

Log = tuple[Array, Array, Array]  # times, readings and controls


class RecordingTable(TableKind):
    kind = RecordingKind
    role_names = ("controls", "readings")

    @property
    def points(self) -> Sequence[str]:
        return (self.roles.time or "", *self.roles.controls)

    @property
    def further(self) -> Sequence[str]:
        return self.roles.readings

    def runs(self, columns: Columns, groups: Sequence[Group]) -> list[Run]:
        runs = []
        for group in groups:
            origin = partial(self.origins.setdefault, repr(group.label or group.config))
            for rows, log in _between_pauses(self._logs(columns, group.rows, origin)):
                if np.isnan(log[1]).all():
                    raise InputError(
                        f"{columns.where(rows[0], self.roles.readings[0])}: the run that starts "
                        "here has no readings at all"
                    )
                place = columns.origin(rows[np.unique(log[0], return_index=True)[1]])
                runs.append(Run(group, rows.min(), placed(self._recording(*log), place)))
        return runs

    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        found = []
        for system in systems:
            task, parts = system.task(fit), []
            history = cast(Recording, runs_of(system.data)[-1]) if system.data else None
            for rows, log in self._logs(columns, system.group.rows):
                # A run of the table leads up to the plan only if the times say so.
                follows = history and (system.place is None or log[0][0] > history.times[-1])
                times, whole = _after(history if follows else None, log, columns.sheet.source)
                mean, variance = task.predict(recording := self._recording(*whole))
                own = np.searchsorted(recording.times, times)
                parts.append((rows, np.column_stack([log[0], log[2]]), mean[own], variance[own]))
            found.append(Predicted(*map(np.concatenate, zip(*parts, strict=True))))
        return found

    def _logs(
        self, columns: Columns, rows: Indices, origin: Callable[[int], int] = int
    ) -> Iterator[tuple[Indices, Log]]:
        """Each run with its rows. An empty control keeps its last value."""
        roles, own, clock = self.roles, columns.only(rows), self.points[0]
        times, controls = times_of(own, clock, origin), own.matrix(roles.controls, optional=True)
        readings = np.full((len(rows), len(roles.readings)), np.nan)
        for index, name in enumerate(roles.readings):
            if name in columns.places:
                readings[:, index] = own.numbers(name, optional=True)
        for run in split_runs(own, clock, times, np.arange(len(rows)), is_log=True):
            held = pandas.DataFrame(controls[run]).ffill().bfill().to_numpy(dtype=float)
            for column in np.flatnonzero(np.isnan(held[0])):
                raise own.missing(run[0], roles.controls[column])
            yield rows[run], (times[run], readings[run], held)

    def _recording(self, times: Array, readings: Array, controls: Array) -> Recording:
        """Rows of one time become one, as a logger may write a row for each sensor."""
        if len(np.unique(times)) < len(times):
            readings = pandas.DataFrame(readings).groupby(times).mean().to_numpy()
            controls = controls[np.append(np.diff(times) > 0, True)]
        angles = map(self.roles.readings.index, self.roles.angles)
        return named_recording(np.unique(times), readings, controls, angles, self.names)


def _between_pauses(logs: Iterator[tuple[Indices, Log]]) -> Iterator[tuple[Indices, Log]]:
    """A date stamp runs on from one run to the next, where a clock would start again."""
    for rows, (times, readings, controls) in logs:
        for own in np.split(np.arange(len(rows)), pauses(times)):
            yield rows[own], (times[own], readings[own], controls[own])


def _after(history: Recording | None, log: Log, where: str) -> tuple[Array, Log]:
    """A plan's times in a whole log. Without readings of its own, it follows on from `history`."""
    times, readings, controls = log
    if not np.isnan(readings).all():
        return times, log
    if history is None:
        raise InputError(
            f"{where} has no readings, so the state that it starts from is unknown; fill in "
            "its first readings, or pass the log that leads up to it as given"
        )
    if times[0] <= (last := history.times[-9:])[-1]:
        times = times - times[0] + last[-1] + np.median(np.diff(last, prepend=last[0] - 1))
    readings, controls = (
        np.vstack([history.readings, readings]),
        np.vstack([history.controls, controls]),
    )
    return times, (np.append(history.times, times), readings, controls)
