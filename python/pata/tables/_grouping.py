"""Sorts the rows of a long table into tasks, in an order that does not depend on the file's."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from pata._checks import Array, Indices, listing
from pata._errors import InputError, warn
from pata.tables._columns import Columns, fold
from pata.tables._numbers import readings
from pata.tables._parameters import positive
from pata.tables._roles import Roles
from pata.tasks._data import Data, Samples, Trajectory
from pata.tasks._schema import Config

_STEP_TOLERANCE = 0.2  # A clock may jitter; a missing row doubles the step.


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
    numbers = set(readings(label).values())
    is_whole = len(numbers) == 1 and (number := numbers.pop()).is_integer() and abs(number) < 2**53
    return (number, "") if is_whole else (np.inf, fold(label))


def group_rows(columns: Columns, task: str | None, configs: Sequence[Config]) -> list[Group]:
    labels: Sequence[str | None] = [None] * len(configs) if task is None else columns.labels(task)
    members: dict[tuple[object, ...], list[int]] = {}
    for row, (label, config) in enumerate(zip(labels, configs, strict=True)):
        values = tuple(fold(v) if isinstance(v, str) else v for v in config.values())
        rows = members.setdefault(values if label is None else label_key(label), [])
        if rows and task is not None and config != configs[rows[0]]:
            name = next(name for name in config if config[name] != configs[rows[0]][name])
            raise InputError(
                f"{columns.where(row, task)}: the task {label!r} has {name} = {config[name]!r} here, "
                f"but {configs[rows[0]][name]!r} in row {columns.rows[rows[0]][0]}"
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
    steps = np.concatenate([np.diff(times[rows]) for _, rows in runs] or [[]])
    usual = float(np.quantile(steps, 0.5, method="lower")) if len(steps) else 0.0
    angles = [roles.states.index(name) for name in roles.angles]
    tasks, gaps, lone = [], [], []
    for group, rows in runs:
        own = np.diff(times[rows])
        odd = np.flatnonzero(np.abs(own - usual) > _STEP_TOLERANCE * usual)
        if len(odd) > max(len(own) // 2, 1) or (own[odd] < usual).any():
            raise InputError(
                f"{columns.where(rows[odd[0] + 1], roles.time)}: the step to here is {own[odd[0]]:g}, "
                f"but the usual one is {usual:g}; the model needs one time step throughout"
            )
        gaps += rows[odd + 1].tolist()
        for part in np.split(rows, odd + 1):
            for row, column in np.argwhere(np.isnan(controls[part[:-1]]))[:1]:
                raise columns.missing(part[row], roles.controls[column])
            if len(part) == 1:
                lone.append(part[0])
            else:
                tasks.append(
                    TableTask(
                        group.label,
                        group.config,
                        Trajectory(states[part], controls[part[:-1]], angles=angles),
                    )
                )
    for found, text in (
        (gaps, "the time skips, so a new run starts, at"),
        (lone, "no step leads to or from, so left out is,"),
    ):
        if found:
            warn(
                f"{columns.sheet.source}: {text} row {listing(columns.rows[row][0] for row in found)}"
            )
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
    """Numbers, or ISO 8601 timestamps."""
    cells = columns.cells(name)
    if not cells or readings(cells[0]):
        return columns.numbers(name)
    moments = []
    for row, cell in enumerate(cells):
        try:
            moment = datetime.fromisoformat(str(cell))
        except ValueError:
            raise InputError(
                f"{columns.where(row, name)}: {cell!r} is neither a number nor a time such as 2024-03-01 14:30:00"
            ) from None
        moments.append(moment.replace(tzinfo=moment.tzinfo or UTC))
    return np.array([(moment - moments[0]).total_seconds() for moment in moments])
