"""Cuts the rows of a table over time into runs, each with one time step."""

from collections.abc import Sequence

import numpy as np

from pata.models import Fit
from pata.support import Array, DataWarning, Indices, InputError, listing, warn
from pata.tables._columns import Columns
from pata.tables.kinds._kind import Group, Predicted, Run, System, TableKind
from pata.tables.kinds._times import (
    JITTER,
    is_newest_first,
    read_on,
    split_runs,
    spread,
    warn_of_unknown_rate,
)
from pata.tables.times._clock import EPOCH, Times
from pata.tasks import TrajectoryKind, placed, unwrapped_trajectory

_UNEVEN = 0.01  # of a step: beyond this, the difference shows in the model's errors


class TrajectoryTable(TableKind):
    kind = TrajectoryKind
    role_names = ("controls", "states")
    suffix = "_next"

    @property
    def points(self) -> Sequence[str]:
        return self.roles.states + self.roles.controls

    @property
    def further(self) -> Sequence[str]:
        return [self.roles.time or ""]

    def runs(self, columns: Columns, groups: Sequence[Group]) -> list[Run]:
        """Two rows make a step only within a run, and one step apart."""
        roles, clock = self.roles, self.roles.time or ""
        states, controls = (
            columns.matrix(roles.states),
            columns.matrix(roles.controls, optional=True),
        )
        times = _sample_times(columns, clock, self.measured_times(columns), groups)
        runs = [(g, rows) for g in groups for rows in split_runs(columns, clock, times, g.rows)]
        usual = _usual([np.diff(times[rows]) for _, rows in runs])
        parts, gaps, blanks, lone = [], [], [], []
        for group, rows in runs:
            own = np.diff(times[rows])
            odd = np.flatnonzero(np.abs(own - usual) > JITTER * usual)
            if len(odd) > max(len(own) // 2, 1) or (own[odd] < usual).any():
                raise InputError(
                    f"{columns.where(rows[odd[0] + 1], clock)}: the step to here is "
                    f"{own[odd[0]]:g}, but the usual one is {usual:g}; --states needs one time "
                    "step throughout, while --readings takes any steps"
                )
            gaps += rows[odd + 1].tolist()
            unknown = np.setdiff1d(np.flatnonzero(np.isnan(controls[rows[:-1]]).any(axis=1)), odd)
            if len(unknown) and not roles.skip_incomplete:
                row = rows[unknown[0]]
                raise columns.missing(row, roles.controls[np.isnan(controls[row]).argmax()])
            blanks += rows[unknown].tolist()
            pieces = np.split(rows, np.union1d(odd, unknown) + 1)
            lone += [piece[0] for piece in pieces if len(piece) == 1]
            parts += [(group, piece) for piece in pieces if len(piece) > 1]
        for found, text in (
            (gaps, "the time skips, so a new run starts, at"),
            (blanks, "a control is missing, so a new run starts, after"),
            (lone, "left out what belongs to no step:"),
        ):
            if names := listing(map(columns.row_name, found[:21])):
                warn(f"{columns.sheet.source}: {text} row {names}", DataWarning)
        angles, spans = [*map(roles.states.index, roles.angles)], [rows for _, rows in parts]
        for angle in angles:
            _unwrap(columns, roles.states[angle], states[:, angle], spans)
        if (step := _common_step(columns, clock, times, spans)) is not None:
            self.step = self.step or step
            self._require_step(columns.sheet.source, step)
        made = (
            unwrapped_trajectory(states[r], controls[r[:-1]], angles, self.names) for r in spans
        )
        return [
            Run(group, rows.min(), placed(data, columns.origin(rows[1:])))
            for (group, rows), data in zip(parts, made, strict=True)
        ]

    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        """Refuses rows that follow each other at another step. Rows picked here and there pass."""
        x, clock, found = columns.matrix(self.points), self.roles.time or "", []
        times: Array = np.zeros(len(x))
        if clock in columns.places:
            groups = [system.group for system in systems]
            asked = self.times(columns, clock, are_asked=True)
            times = _sample_times(columns, clock, asked, groups)
        for system in systems:
            own = np.diff(np.unique(times[rows := system.group.rows]))
            usual = _usual([own])
            regular = own[np.abs(own - usual) <= JITTER * usual]
            if self.step and 2 * len(regular) > len(own) and (len(own) > 1 or usual < self.step):
                slack = _rounding(times[rows], usual) / len(regular)
                self._require_step(columns.where(rows[1], clock), regular.mean(), slack)
            states, controls = np.split(x[rows], [len(self.roles.states)], axis=1)
            found.append(Predicted(rows, x[rows], *system.task(fit).step(states, controls)))
        return found

    def _require_step(self, where: str, found: float, slack: float = 0.0) -> None:
        if self.step and abs(found - self.step) > _UNEVEN * self.step + slack:
            raise InputError(
                f"{where}: the rows are {found:.4g} apart in time, but the model predicts steps of "
                f"{self.step:.4g}; resample them to that step or, if that was wrong, "
                "make the study again"
            )


def _sample_times(columns: Columns, name: str, times: Times, groups: Sequence[Group]) -> Array:
    values = times.values.copy()
    for rows in (group.rows for group in groups):
        values[rows] = read_on(columns, name, times, rows)
        rows = rows[::-1] if is_newest_first(values[rows]) else rows
        # A count that repeats may be of several runs, but a clock that does is merely coarse.
        if times.form != "numbers" or values[rows[0]] > EPOCH:
            for run in np.split(rows, np.flatnonzero(np.diff(values[rows]) < 0) + 1):
                if np.ptp(values[run]) and not np.diff(values[run]).all():
                    warn_of_unknown_rate(columns, name, values[run], run[0])
                    values[run] = _evened(spread(values[run], are_seconds=times.form != "numbers"))
    return values


def _evened(times: Array) -> Array:
    """A steady logger has more rows in one second than in the next, unless its rate is whole."""
    rows = np.arange(len(times))
    step, start = np.polyfit(rows, times - times[0], 1)
    even = times[0] + start + step * rows
    return even if np.abs(even - times).max() <= step else times


def _usual(steps: Sequence[Array]) -> float:
    joined = np.concatenate([np.empty(0), *steps])
    return float(np.quantile(joined, 0.5, method="lower")) if len(joined) else 0.0


def _rounding(times: Array, step: float) -> float:
    """The last digit to which the times were written, as 0.001 for 0.033, 0.067, 0.100."""
    units = 10.0 ** (np.floor(np.log10(step / 4)) - np.arange(3))
    counts = ((unit, (times - times[0]) / unit) for unit in units)
    return next((unit for unit, n in counts if np.abs(n - n.round()).max() < 0.01), 0.0)


def _common_step(
    columns: Columns, name: str, times: Array, runs: Sequence[Indices]
) -> float | None:
    """The mean step. Whether steps within a run vary, or only their stamps do, nobody can tell."""
    if not runs:
        return None
    steps = [np.diff(times[rows]) for rows in runs]
    step = float(np.concatenate(steps).mean())
    # Jitter leaves a run's mean step in doubt.
    means = np.array([own.mean() for own in steps])
    slack = np.array([np.ptp(own) / np.sqrt(len(own)) if len(own) > 2 else np.inf for own in steps])
    slow, fast = (means - slack).argmax(), (means + slack).argmin()
    if (means - slack)[slow] - (means + slack)[fast] > _UNEVEN * step:
        raise InputError(
            f"{columns.where(runs[slow][0], name)}: this run has steps of {means[slow]:.4g}, and "
            f"that from row {columns.row_name(runs[fast][0])} of {means[fast]:.4g}, but "
            "--states needs one time step throughout; --readings takes any steps"
        )
    for rows, own in zip(runs, steps, strict=True):
        drift = np.abs(times[rows] - np.linspace(times[rows[0]], times[rows[-1]], len(rows))).max()
        unit, misses = _rounding(times[rows], step), np.abs(own - step)
        is_rounded = drift <= unit and abs(own.mean() - step) <= _UNEVEN / 2 * step + unit / len(
            own
        )
        if misses.max() > _UNEVEN / 2 * step and not is_rounded:
            low, high = min(map(np.min, steps)), max(map(np.max, steps))
            if high - low > _UNEVEN * step:
                warn(
                    f"{columns.where(rows[misses.argmax() + 1], name)}: the time steps vary from "
                    f"{low:.4g} to {high:.4g}, but the model takes each to be {step:.4g}; unless "
                    "only the clock jitters, use --readings, which takes any steps",
                    DataWarning,
                )
                break
    return step


def _unwrap(columns: Columns, name: str, angle: Array, runs: Sequence[Indices]) -> None:
    """In place. It is wrapped if it stays within a turn, or moves in small steps and in turns."""
    ends = np.concatenate([np.empty(0, np.intp), *(rows[1:] for rows in runs)])
    jumps = np.abs(np.concatenate([np.empty(0), *(np.diff(angle[rows]) for rows in runs)]))
    is_wrapped = len(jumps) and np.ptp(angle) <= 2 * np.pi + 0.01
    found = np.sort(ends[jumps > np.pi if is_wrapped else np.abs(jumps - 2 * np.pi) < np.pi / 2])
    if (not is_wrapped and (jumps > np.pi).sum() > len(jumps) / 2) or (jumps > 300).any():
        warn(
            f"{columns.where(ends[jumps.argmax()], name)}: the angle changes by {jumps.max():.3g} "
            "in one step; if it is in degrees, convert it to radians",
            DataWarning,
        )
    elif is_wrapped or len(found) == np.count_nonzero(jumps > np.pi / 2):
        for rows in runs if len(found) else ():
            angle[rows] = np.unwrap(angle[rows])
    elif len(found):
        warn(
            f"{columns.sheet.source}: the angle {columns.title(name)!r} jumps by about 2π at row "
            f"{listing(map(columns.row_name, found[:21]))}, so it may be wrapped; if so, unwrap it",
            DataWarning,
        )
