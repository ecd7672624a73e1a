"""Sorts the rows of a long table into tasks, in an order that does not depend on the file's."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pata.models import Logarithms
from pata.support import Array, Indices, InputError
from pata.tables._columns import Columns, fold
from pata.tables._measurements import outputs_of
from pata.tables._numbers import is_missing, label_number, readings
from pata.tables._parameters import not_negative
from pata.tables._roles import Roles
from pata.tasks import Config, Data, Names, Origin, as_data, named_samples


class ConfigSource(Protocol):
    @property
    def names(self) -> Sequence[str]:
        """The columns that it reads."""

    def read(self, columns: Columns) -> list[Config]:
        """The configuration of each row."""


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


def group_rows(columns: Columns, task: str | None, reader: ConfigSource | None) -> list[Group]:
    """Without a `reader`, the rows have no configurations."""
    names = [name for name in (reader.names if reader else ()) if name in columns.places]
    keys, codes = columns.unique([*names, *([task] if task else [])])
    configs = reader.read(keys) if reader else [{} for _ in range(len(keys))]
    labels: Sequence[str | None] = _task_labels(keys, task) if task else [None] * len(keys)
    members: dict[tuple[object, ...], list[int]] = {}
    for row, (label, config) in enumerate(zip(labels, configs, strict=True)):
        values = tuple(_order_key(value) for value in config.values())
        rows = members.setdefault(values if label is None else label_key(label), [])
        if rows and task is not None and config != configs[rows[0]]:
            name = next(name for name in config if config[name] != configs[rows[0]][name])
            raise InputError(
                f"{keys.where(row, task)}: the task {label!r} has {name} = {config[name]!r} "
                f"here, but {configs[rows[0]][name]!r} in row {keys.row_name(rows[0])}"
            )
        rows.append(row)
    ordered, group_of = [rows for _, rows in sorted(members.items())], np.empty(len(keys), np.intp)
    for index, rows in enumerate(ordered):
        group_of[rows] = index
    groups = group_of[codes]
    parts = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
    return [Group(labels[r[0]], configs[r[0]], p) for r, p in zip(ordered, parts, strict=False)]


def _order_key(value: object) -> tuple[str, object]:
    if isinstance(value, str):
        return "text", fold(value)
    return ("", 0) if value is None else ("number", value)


def matrix(
    columns: Columns, names: Sequence[str], log: Sequence[str] = (), *, optional: bool = False
) -> Array:
    """The numbers of these columns. Those that are in `log` cannot be negative."""
    values = np.empty((len(columns), len(names)))
    for index, name in enumerate(names):
        column = columns.numbers(name, optional=optional)
        values[:, index] = not_negative(columns, name, column) if name in log else column
    return values


def samples_of(
    columns: Columns, roles: Roles, groups: Sequence[Group], names: Names, *, takes_gaps: bool
) -> list[TableTask]:
    """In the table's own units."""
    x = matrix(columns, roles.inputs, roles.log)
    (y, sd), tasks = outputs_of(columns, roles, takes_gaps=takes_gaps), []
    for label, config, rows in groups:
        if not (roles.inputs and (np.diff(x[rows, 0]) > 0).all()):
            rows = rows[np.lexsort(np.column_stack([x[rows], y[rows]]).T[::-1])]
        origin = Origin(columns.sheet.source, columns.row_names(rows))
        data = named_samples(x[rows], y[rows], names, None if sd is None else sd[rows], origin)
        tasks.append(TableTask(label, config, data))
    return tasks


def systems_of(tasks: Sequence[TableTask], *, by_config: bool) -> list[TableTask]:
    """With the runs of one system as one task. Without a label, it may be told `by_config`."""
    systems: dict[object, list[TableTask]] = {}
    for index, task in enumerate(tasks):
        unnamed = tuple(task.config.items()) if by_config else index
        own = systems.setdefault(unnamed if task.label is None else label_key(task.label), [])
        if own and own[0].config != task.config:
            raise InputError(f"the task {task.label!r} has both {own[0].config} and {task.config}")
        own.append(task)
    return [
        own[0]._replace(data=as_data("runs", [t.data for t in own])) for own in systems.values()
    ]


def in_log_units(tasks: Sequence[TableTask], logarithms: Logarithms) -> list[TableTask]:
    """With logarithms in the inputs and outputs that are on a log scale."""
    return [task._replace(data=logarithms.of_data(task.data)) for task in tasks]
