"""Cuts the rows of a table over time into runs, each with one time step."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from pata.support import Array, DataWarning, Indices, InputError, listing, warn
from pata.tables._columns import Columns
from pata.tables._grouping import Group, TableTask, matrix
from pata.tables._numbers import readings
from pata.tables._roles import Roles
from pata.tasks import Names, unwrapped_trajectory

_GAP = 0.2  # of a step: a clock may jitter, but a missing row doubles the step
_UNEVEN = 0.01  # of a step: beyond this, the difference shows in the model's errors
_CLOCK = re.compile(r"(?:(\d{1,5}) days?,? )?(\d{1,5}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?")


def trajectories_of(
    columns: Columns, roles: Roles, groups: Sequence[Group], names: Names
) -> tuple[list[TableTask], float | None]:
    """The runs and their time step. Two rows make a step only within a run, and one step apart."""
    assert roles.time is not None
    states, controls = matrix(columns, roles.states), matrix(columns, roles.controls, optional=True)
    times = times_of(columns, roles.time)
    runs = [(group, rows) for group in groups for rows in _runs(columns, roles, times, group.rows)]
    usual = _usual([np.diff(times[rows]) for _, rows in runs])
    parts, gaps, blanks, lone = [], [], [], []
    for group, rows in runs:
        own = np.diff(times[rows])
        odd = np.flatnonzero(np.abs(own - usual) > _GAP * usual)
        if len(odd) > max(len(own) // 2, 1) or (own[odd] < usual).any():
            raise InputError(
                f"{columns.where(rows[odd[0] + 1], roles.time)}: the step to here is "
                f"{own[odd[0]]:g}, but the usual one is {usual:g}; the model needs one time step "
                "throughout"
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
        if found:
            warn(
                f"{columns.sheet.source}: {text} row {listing(map(columns.row_name, found[:21]))}",
                DataWarning,
            )
    angles, spans = [roles.states.index(name) for name in roles.angles], [rows for _, rows in parts]
    for angle in angles:
        _unwrap(columns, roles.states[angle], states[:, angle], spans)
    return [
        TableTask(
            *group[:2], unwrapped_trajectory(states[rows], controls[rows[:-1]], angles, names)
        )
        for group, rows in parts
    ], _common_step(columns, roles.time, times, spans)


def require_step(columns: Columns, name: str, groups: Sequence[Group], step: float) -> None:
    """Refuses rows that follow each other at another step. Rows picked here and there may pass."""
    times = times_of(columns, name)
    for rows in (group.rows for group in groups):
        own = np.diff(np.unique(times[rows]))
        usual = _usual([own])
        regular = own[np.abs(own - usual) <= _GAP * usual]
        if 2 * len(regular) > len(own) and (len(own) > 1 or usual < step):
            slack = _rounding(times[rows], usual) / len(regular)
            require_same_step(columns.where(rows[1], name), regular.mean(), step, slack)


def require_same_step(where: str, found: float, step: float, slack: float = 0.0) -> None:
    if abs(found - step) > _UNEVEN * step + slack:
        raise InputError(
            f"{where}: the rows are {found:.4g} apart in time, but the model predicts steps of "
            f"{step:.4g}; resample them to that step"
        )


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
    """The mean step, with a warning if the steps differ by more than the rounding of the times."""
    if not runs:
        return None
    steps = [np.diff(times[rows]) for rows in runs]
    step = float(np.concatenate(steps).mean())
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
                    f"{low:.4g} to {high:.4g}, but the model takes each to be {step:.4g}, which "
                    "spoils its predictions; resample the runs to one step",
                    DataWarning,
                )
                break
    return step


def _unwrap(columns: Columns, name: str, angle: Array, runs: Sequence[Indices]) -> None:
    """In place. An angle is wrapped if it jumps by most of a turn, and never leaves one turn."""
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
    elif len(found):
        for rows in runs if is_wrapped else ():
            angle[rows] = np.unwrap(angle[rows])
        outcome = "so it was unwrapped" if is_wrapped else "so it may be wrapped; if so, unwrap it"
        warn(
            f"{columns.sheet.source}: the angle {columns.title(name)!r} jumps by about 2π at row "
            f"{listing(map(columns.row_name, found[:21]))}, {outcome}",
            DataWarning,
        )


def _runs(columns: Columns, roles: Roles, times: Array, rows: Indices) -> list[Indices]:
    """Several runs of one system show as the clock starting again."""
    own = times[rows]
    steps, ordered = np.diff(own), np.diff(np.sort(own))
    if (steps > 0).all() or (steps < 0).all():
        return [rows[np.argsort(own)]]
    is_even = ordered.min() > 0 and np.ptp(ordered) <= _GAP * ordered.min()
    runs = np.split(rows, np.flatnonzero(steps <= 0) + 1)
    starts, usual = times[[run[0] for run in runs]], _usual([steps[steps > 0]])
    restarts = min(map(len, runs)) > 1 and np.ptp(starts) < usual * (0.5 + min(map(len, runs)) // 8)
    if restarts and (roles.task is None or not is_even):
        return runs
    if is_even or (roles.task is not None and ordered.min() > 0):
        return [rows[np.argsort(own)]]
    raise InputError(
        f"{columns.where(runs[1][0], roles.time or '')}: the time repeats or goes back, so it is "
        "unclear which rows follow each other; give each run its own value in a --task column"
    )


def times_of(columns: Columns, name: str) -> Array:
    """Numbers, times on a clock, or ISO 8601 timestamps."""
    if not len(columns) or readings(columns.first_cell(name)):
        return columns.numbers(name)
    cells = columns.cells(name)
    clock = [match for cell in cells if (match := _CLOCK.fullmatch(str(cell)))]
    if len(clock) == len(cells):
        parts = [[float(part.replace(",", ".")) for part in match.groups("0")] for match in clock]
        return np.array(parts) @ np.array([86400.0, 3600.0, 60.0, 1.0])
    moments = []
    for row, cell in enumerate(cells):
        try:
            moment = datetime.fromisoformat(str(cell))
        except ValueError:
            raise InputError(
                f"{columns.where(row, name)}: {cell!r} is neither a number nor a time such as "
                "2024-03-01 14:30:00"
            ) from None
        moments.append(moment.replace(tzinfo=moment.tzinfo or UTC))
    return np.array([(moment - moments[0]).total_seconds() for moment in moments])
