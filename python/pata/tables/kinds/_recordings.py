"""Recordings: logs with noise, gaps and uneven steps, and forecasts under planned controls."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from pata.models import Fit
from pata.support import Array, DataWarning, FitWarning, Indices, InputError, Mask, silenced, warn
from pata.tables._columns import Columns
from pata.tables.kinds._kind import Group, Predicted, Run, System, TableKind
from pata.tables.kinds._times import (
    column_of_ties,
    pauses,
    read_on,
    require_no_stray_time,
    split_runs,
    spread,
    starts_at_zero,
    turns,
    warn_of_step_clock,
    warn_of_unknown_rate,
)
from pata.tables.times._clock import EPOCH, Form, Times
from pata.tasks import Recording, RecordingKind, named_recording, placed, runs_of

_MOST_REPLICATES = 4  # More rows than this at each time are rather from a fast logger.
_FAR = 10  # times the steps on either side


class Log(NamedTuple):
    times: Array  # They rise or repeat.
    readings: Array
    controls: Array


# Times fewer rows, in a summary of a log. A clock may start again for another run, but no date.
_SPARSE, _SPARSE_STAMPS = 20, 1.5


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
        runs, times = [], self.measured_times(columns)
        signals = self._signals(columns)
        for group in groups:
            for rows, log in _between_pauses(self._logs(columns, times, signals, group.rows)):
                if np.isnan(log.readings).all():
                    raise InputError(
                        f"{columns.where(rows[0], self.roles.readings[0])}: the run that starts "
                        "here has no readings at all"
                    )
                place = columns.origin(rows[np.unique(log.times, return_index=True)[1]])
                runs.append(Run(group, rows.min(), placed(self._recording(log), place)))
        return runs

    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        found, asked = [], self.times(columns, self.points[0], are_asked=True)
        signals = self._signals(columns)
        for system in systems:
            task, parts = system.task(fit), []
            for rows, log in self._logs(columns, asked, signals, system.group.rows):
                times, whole = log.times, log
                if np.isnan(log.readings).all():
                    history, times = self._leading_up(system, asked, times, columns.sheet.source)
                    if asked.period and log.times[0] == 0 and times[0] < history.times[-1]:
                        warn(
                            f"{columns.sheet.source} begins at midnight, within the log; if it is "
                            "to follow the log, go on from that log's last time",
                            DataWarning,
                        )
                    whole = _joined(history, log._replace(times=times))
                # The glitches of a joined log have been named, by their rows in the file.
                with silenced(*[FitWarning] * (whole is not log)):
                    mean, variance = task.predict(recording := self._recording(whole))
                own = np.searchsorted(recording.times, times)
                points = np.column_stack([asked.values[rows], log.controls])
                parts.append((rows, points, mean[own], variance[own]))
            found.append(Predicted(*map(np.concatenate, zip(*parts, strict=True))))
        return found

    def _least_length(self, columns: Columns, rows: Indices) -> int:
        """No row has two samples of one sensor."""
        return int(np.isfinite(self._signals(columns)[1][rows]).sum(axis=0).max())

    def _leading_up(
        self, system: System, asked: Times, plan: Array, where: str
    ) -> tuple[Recording, Array]:
        """The log that a plan without readings belongs to, and the plan's times on its clock."""
        logs = cast(list[Recording], runs_of(system.data) if system.data else [])
        is_given = system.place is None
        form = self.last_form if is_given else self.clocks[""].form
        if logs and _is_dated(form, logs[-1].times) and _is_dated(asked.form, plan):
            if form != asked.form:
                raise _unlike(where)
            logs = sorted(logs, key=lambda log: log.times[0])
            if begun := [log for log in logs if log.times[0] <= plan[-1]]:
                if len(begun[-1]) in pauses(np.append(begun[-1].times, plan)):
                    warn(
                        f"{where} has no readings, and begins long after the system's log ends, "
                        "from which it is forecast; for a new run, fill in its first readings",
                        DataWarning,
                    )
                return begun[-1], plan
            raise InputError(
                f"{where} has no readings, and ends before the system's log begins; correct its "
                "times, or fill in its first readings"
            )
        if logs and form == "stamps" and asked.period:
            history, clock = logs[-1].times, self.clocks[""]
            # From its end, since summer time may have begun or ended on the way there.
            midnight = history[-1] - clock.time_of_day(history[-1]) % asked.period
            midnight += (history[0] - midnight) // asked.period * asked.period
            if clock.counts_from_midnight or _are_of_day(history - midnight, plan, asked.period):
                return logs[-1], _continued(history - midnight, plan, asked.period) + midnight
        if logs and is_given:
            if _is_dated(asked.form, plan):
                raise _unlike(where)
            start = logs[-1].times[0] if _is_dated(form, logs[-1].times) else 0.0
            return logs[-1], _continued(logs[-1].times - start, plan, asked.period) + start
        # A run of the table leads up to the plan only if the times say so.
        if logs and form == asked.form and plan[0] > logs[-1].times[-1]:
            return logs[-1], plan
        raise InputError(
            f"{where} has no readings, so the state that it starts from is unknown; fill in "
            "its first readings, or pass the log that leads up to it as given"
        )

    def _signals(self, columns: Columns) -> tuple[Array, Array]:
        """The controls and the readings of all systems, as whole columns are read far faster."""
        controls = columns.matrix(self.roles.controls, optional=True)
        readings = np.full((len(columns), len(self.roles.readings)), np.nan)
        for index, name in enumerate(self.roles.readings):
            if name in columns.places:
                readings[:, index] = columns.numbers(name, optional=True)
        return controls, readings

    def _logs(
        self, columns: Columns, read: Times, signals: tuple[Array, Array], rows: Indices
    ) -> Iterator[tuple[Indices, Log]]:
        """Each run with its rows. An empty control keeps its last value."""
        roles, own, clock = self.roles, columns.only(rows), self.points[0]
        times = read_on(columns, clock, read, rows)
        require_no_stray_time(own, clock, times)
        controls, readings = (signal[rows] for signal in signals)
        if _is_listed_by_sensor(Log(times, readings, controls)):
            runs = [times.argsort(kind="stable")]
        else:
            runs = split_runs(own, clock, times, np.arange(len(rows)), is_log=True)
        warn_of_step_clock(own, clock, runs)
        _warn_of_summaries(own, clock, read._replace(values=times), runs)
        for run in runs:
            held = _held(controls[run])
            for column in np.flatnonzero(np.isnan(held[0])):
                raise own.missing(run[0], roles.controls[column])
            is_first = _begins_sample(Log(times[run], readings[run], controls[run]))
            samples = times[run][is_first]
            most = _MOST_REPLICATES if np.isfinite(readings[run]).any() else 1  # A plan has none.
            if len(samples) > most and not np.ptp(samples):
                raise InputError(
                    f"{own.where(run[0], clock)}: the time never advances in {len(run)} rows; if "
                    "a spreadsheet has rounded it, save it with all its digits"
                )
            warn_of_unknown_rate(own, clock, samples, run[0])
            is_doubtful = not _is_dated(read.form, samples) and _look_like_replicates(samples)
            stamped, samples = samples, spread(samples, are_seconds=read.form != "numbers")
            if title := column_of_ties(own, stamped, run[is_first]):
                warn(
                    f"{own.sheet.source}: rows with the same {own.title(clock)!r} differ in "
                    f"{title!r}, but were taken to follow each other evenly; name that column in "
                    "--config or --task or, if it is a part of the time, give whole stamps",
                    DataWarning,
                )
            elif is_doubtful or _are_bunched(stamped, samples):
                row = run[is_first][1:][np.diff(stamped) == 0][0]
                warn(
                    f"{own.where(row, clock)}: times occur several times, so their rows were taken "
                    "to follow each other at once; if they are of several runs, give each its own "
                    "value in a --task column, if summer time ends there, add their offsets from "
                    "UTC, and if they are copies, delete them",
                    DataWarning,
                )
            yield rows[run], Log(samples[is_first.cumsum() - 1], readings[run], held)

    def _recording(self, log: Log) -> Recording:
        """Rows of one time become one, as a logger may write a row for each sensor."""
        times, firsts = np.unique(log.times, return_index=True)
        readings = np.fmax.reduceat(log.readings, firsts)  # Each has at most one value there.
        controls = log.controls[np.append(firsts[1:], len(log.times)) - 1]
        angles = map(self.roles.readings.index, self.roles.angles)
        return named_recording(times, readings, controls, angles, self.names)


def _warn_of_summaries(columns: Columns, name: str, read: Times, runs: Sequence[Indices]) -> None:
    """Daily means under a log pass for a second run over the same stretch of time."""
    times, sparse = read.values, _SPARSE_STAMPS if read.form == "stamps" else _SPARSE
    for above, run in pairwise(runs):
        is_as_long = np.ptp(times[run]) >= np.ptp(times[above]) / 4
        if is_as_long and 1 < len(run) < len(above) / sparse:
            warn(
                f"{columns.where(run[0], name)} begins {len(run)} rows with longer steps, "
                "which count as another run; delete them if they are means or events",
                DataWarning,
            )


def _held(controls: Array) -> Array:
    """Each gap has the value before it, or at the start the first value."""
    is_set = ~np.isnan(controls)
    sources = np.where(is_set, np.arange(len(controls))[:, None], is_set.argmax(axis=0))
    return np.take_along_axis(controls, np.maximum.accumulate(sources), axis=0)


def _has_row_for_each_sensor(readings: Array) -> bool:
    is_read = ~np.isnan(readings)
    return bool(is_read.any() and not is_read[:, is_read.any(axis=0)].all(axis=1).any())


def _is_listed_by_sensor(log: Log) -> bool:
    """Whether the clock goes back only from one sensor to another, within one run."""
    if not _has_row_for_each_sensor(log.readings):
        return False
    steps = (np.diff(log.times[~np.isnan(own)]) for own in log.readings.T)
    order = log.times.argsort(kind="stable")
    changes = np.diff(log.controls[order], axis=0)[np.diff(log.times[order]) == 0]
    return all((own > 0).all() or (own < 0).all() for own in steps) and not (abs(changes) > 0).any()


def _begins_sample(log: Log) -> Mask:
    """Rows of one time are one sample as long as each has other sensors."""
    is_first, is_read = np.append(True, np.diff(log.times) > 0), ~np.isnan(log.readings)
    if is_first.all():
        return is_first
    firsts = np.flatnonzero(is_first)
    if not is_read.any():  # a plan
        is_steady = not (np.abs(np.diff(log.controls, axis=0))[~is_first[1:]] > 0).any()
        has_room = np.diff(firsts, append=len(is_first)).max() <= is_read.shape[1]
        return is_first if is_steady and has_room else np.ones_like(is_first)
    if (counts := np.add.reduceat(is_read, firsts, dtype=int)).max() == 1:
        # A plan may have its first readings, and then only empty rows that crowd each time.
        is_crowded = np.diff(firsts, append=len(is_first))[1:] > is_read.shape[1]
        is_plan = not counts[1:].any() and 2 * is_crowded.sum() > len(is_crowded)
        return np.ones_like(is_first) if is_plan else is_first
    if not _has_row_for_each_sensor(log.readings):
        return np.ones_like(is_first)
    seen = np.zeros(is_read.shape[1], bool)
    for row, own in enumerate(is_read):
        is_first[row] |= (seen & own).any()
        seen = own if is_first[row] else seen | own
    return is_first


def _look_like_replicates(times: Array) -> bool:
    counts = np.unique(times, return_counts=True)[1]
    return bool(1 < counts.min() == counts.max() <= _MOST_REPLICATES)


def _are_bunched(stamped: Array, spread: Array) -> bool:
    """Whether times in a row repeat, though they lie far apart: no fast logger does that."""
    repeats, steps = np.diff(stamped) == 0, np.diff(spread)
    is_between = repeats[:-2] & ~repeats[1:-1] & repeats[2:]
    is_far = steps[1:-1] > _FAR * np.maximum(steps[:-2], steps[2:])
    return bool(is_between.any() and is_far[is_between].all())


def _between_pauses(logs: Iterator[tuple[Indices, Log]]) -> Iterator[tuple[Indices, Log]]:
    """A date stamp runs on from one run to the next, where a clock would start again."""
    for rows, log in logs:
        for own in np.split(np.arange(len(rows)), pauses(log.times)):
            yield rows[own], Log(*(part[own] for part in log))


def _is_dated(form: Form | None, times: Array) -> bool:
    return form == "stamps" or bool(times[0] > EPOCH)


def _unlike(where: str) -> InputError:
    return InputError(
        f"{where} has no readings, and its times cannot be compared with those of the log that "
        "leads up to it; write both as stamps, or both as numbers"
    )


def _are_of_day(history: Array, plan: Array, period: float) -> bool:
    """Whether a plan begins nearer to the log's last time of day than to its length, or to zero."""
    on_clock = abs((plan[0] - history[-1] + period / 2) % period - period / 2)
    return bool(on_clock < min(abs(plan[0] - np.ptp(history)), plan[0]))


def _continued(history: Array, plan: Array, period: float | None) -> Array:
    """A plan whose clock starts again, at about zero, begins one step after the history."""
    if period and not starts_at_zero(history):
        ahead = plan + period * np.round((history[-1] - plan[0]) / period)
        is_turn = turns(np.append(history[-9:] % period, plan[0]), period)[-1]
        # A plan from zero is a stopwatch's, unless the log stops just short of midnight.
        is_restart = plan[0] == 0 and ahead[0] - history[-1] > 2 * np.diff(history).max(initial=0)
        plan = ahead if (is_turn or history[-1] >= period) and not is_restart else plan
    if plan[0] > history[0] + np.ptp(history) / 4 or plan[0] >= history[0] > np.ptp(history):
        return plan
    last = history[-9:]
    return plan - plan[0] + last[-1] + np.median(np.diff(last, prepend=last[0] - 1))


def _joined(history: Recording, plan: Log) -> Log:
    """Where both have a time, the plan's controls hold."""
    parts = zip((history.times, history.readings, history.controls), plan, strict=True)
    whole = Log(*map(np.concatenate, parts))
    order = whole.times.argsort(kind="stable")
    return Log(*(part[order] for part in whole))
