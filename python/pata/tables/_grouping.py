"""Sorts the rows of a long table into tasks, in an order that does not depend on the file's."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from pata.support import Array, Indices, InputError, listing, warn
from pata.tables._columns import Columns, fold
from pata.tables._numbers import is_missing, label_number, readings
from pata.tables._parameters import positive
from pata.tables._roles import Roles
from pata.tasks import Config, Data, Samples, Trajectory

_STEP_TOLERANCE = 0.2  # A clock may jitter; a missing row doubles the step.
_CLOCK = re.compile(r"(?:(\d{1,5}) days?,? )?(\d{1,5}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?")


class Group(NamedTuple):
    label: str | None
    config: Config
    rows: Indices


class TableTask(NamedTuple):
    label: str | None
    config: Config
    data: Data


def label_key(label: str) -> tuple[float, str]:
    """Numbers in order, and 308 the same as 308.0; then texts."""
    number = label_number(label)
    return (number, "") if number is not None and number.is_integer() else (np.inf, fold(label))


def _task_labels(columns: Columns, name: str) -> list[str]:
    """Among numbered tasks, NA is a gap and not one more task."""
    labels = columns.labels(name)
    gaps = [row for row, label in enumerate(labels) if is_missing(label)]
    if 0 < len(gaps) < len(labels) and all(readings(v) or is_missing(v) for v in labels):
        raise columns.missing(gaps[0], name)
    return labels


def group_rows(columns: Columns, task: str | None, configs: Sequence[Config]) -> list[Group]:
    labels: Sequence[str | None] = _task_labels(columns, task) if task else [None] * len(configs)
    members: dict[tuple[object, ...], list[int]] = {}
    for row, (label, config) in enumerate(zip(labels, configs, strict=True)):
        values = tuple(fold(v) if isinstance(v, str) else v for v in config.values())
        rows = members.setdefault(values if label is None else label_key(label), [])
        if rows and task is not None and config != configs[rows[0]]:
            name = next(name for name in config if config[name] != configs[rows[0]][name])
            raise InputError(
                f"{columns.where(row, task)}: the task {label!r} has {name} = {config[name]!r} "
                f"here, but {configs[rows[0]][name]!r} in row {columns.rows[rows[0]][0]}"
            )
        rows.append(row)
    return [Group(labels[r[0]], configs[r[0]], np.array(r)) for _, r in sorted(members.items())]


def matrix(
    columns: Columns, names: Sequence[str], log: Sequence[str] = (), *, optional: bool = False
) -> Array:
    values = np.empty((len(columns.rows), len(names)))
    for index, name in enumerate(names):
        column = columns.numbers(name, optional=optional)
        values[:, index] = np.log(positive(columns, name, column)) if name in log else column
    return values


def tasks_of(columns: Columns, roles: Roles, groups: Sequence[Group]) -> list[TableTask]:
    if roles.states:
        return _trajectories(columns, roles, groups)
    x, y = matrix(columns, roles.inputs, roles.log), matrix(columns, roles.outputs, roles.log)
    tasks = []
    for label, config, rows in groups:
        rows = rows[np.lexsort(np.column_stack([x[rows], y[rows]]).T[::-1])]
        tasks.append(TableTask(label, config, Samples(x[rows], y[rows])))
    return tasks


def _trajectories(columns: Columns, roles: Roles, groups: Sequence[Group]) -> list[TableTask]:
    """Two rows make a step only within one run, and one time step apart."""
    assert roles.time is not None
    states, controls = matrix(columns, roles.states), matrix(columns, roles.controls, optional=True)
    times = _times(columns, roles.time)
    runs = [(group, rows) for group in groups for rows in _runs(columns, roles, times, group.rows)]
    steps = np.concatenate([np.diff(times[rows]) for _, rows in runs] or [np.empty(0)])
    usual = float(np.quantile(steps, 0.5, method="lower")) if len(steps) else 0.0
    angles = [roles.states.index(name) for name in roles.angles]
    tasks, gaps, blanks, lone = [], [], [], []
    for group, rows in runs:
        own = np.diff(times[rows])
        odd = np.flatnonzero(np.abs(own - usual) > _STEP_TOLERANCE * usual)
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
        for part in np.split(rows, np.union1d(odd, unknown) + 1):
            if len(part) == 1:
                lone.append(part[0])
            else:
                run = Trajectory(states[part], controls[part[:-1]], angles=angles)
                tasks.append(TableTask(group.label, group.config, run))
    for found, text in (
        (gaps, "the time skips, so a new run starts, at"),
        (blanks, "a control is missing, so a new run starts, after"),
        (lone, "left out what belongs to no step:"),
    ):
        if found:
            numbers = listing(columns.rows[row][0] for row in found)
            warn(f"{columns.sheet.source}: {text} row {numbers}")
    return tasks


def _runs(columns: Columns, roles: Roles, times: Array, rows: Indices) -> list[Indices]:
    """Replicates without a task column show as the clock starting again."""
    own = times[rows]
    if len(np.unique(own)) == len(own) and (
        roles.task is not None or (np.diff(own) > 0).all() or (np.diff(own) < 0).all()
    ):
        return [rows[np.argsort(own)]]
    runs = np.split(rows, np.flatnonzero(np.diff(own) <= 0) + 1)
    if roles.task is None and all(len(run) > 1 and times[run[0]] == own[0] for run in runs):
        return runs
    ordered = np.sort(own)
    if (
        len(np.unique(own)) == len(own)
        and np.ptp(np.diff(ordered)) <= _STEP_TOLERANCE * np.diff(ordered).min()
    ):
        return [rows[np.argsort(own)]]
    raise InputError(
        f"{columns.where(runs[1][0], roles.time or '')}: the time repeats or goes back, so it is "
        "unclear which rows follow each other; give each run its own value in a --task column"
    )


def _times(columns: Columns, name: str) -> Array:
    """Numbers, times on a clock, or ISO 8601 timestamps."""
    cells = columns.cells(name)
    if not cells or readings(cells[0]):
        return columns.numbers(name)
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
