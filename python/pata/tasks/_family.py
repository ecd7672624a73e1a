"""The measured tasks of one family, and the checks of what a model's `fit` is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pata.support import (
    Array,
    InputError,
    as_array,
    as_list,
    as_matrix,
    column_names,
    entry_names,
    frozen_copy,
)
from pata.tasks._kind import Data, Layout, Probe, checked_task, kind_of, layout_of
from pata.tasks._runs import as_data
from pata.tasks._schema import Config, Schema
from pata.tasks._space import Pool, Space, as_rows, schema_of

MOST_PROBE_ROWS = 100_000


@dataclass(frozen=True)
class Family:
    """Tasks, with their configurations and the space of those if they are known."""

    tasks: list[Data]
    configs: list[Config] | None
    space: Space | Pool | None

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.tasks)

    def config(self, index: int) -> Config | None:
        return None if self.configs is None else dict(self.configs[index])

    def subset(self, indices: Iterable[int]) -> "Family":
        rows = list(indices)
        configs = self.configs and [self.configs[row] for row in rows]
        return Family([self.tasks[row] for row in rows], configs, self.space)

    def typical_probe(self) -> Probe:
        return self.layout.kind.typical_probe([kind_of(task).probe() for task in self.tasks])


def as_probe(value: Any) -> Probe:
    """From a task's data, a tuple (start state, controls), or inputs."""
    if isinstance(value, Probe):  # from a file, which may be older than the limit
        return value
    if isinstance(value, Data):
        start, inputs, names = kind_of(value).probe()
    elif isinstance(value, tuple) and len(value) == 2 and as_array("probe[1]", value[1]).ndim:
        start = frozen_copy(as_array("probe's start state", value[0]).ravel())
        inputs = as_matrix("probe's controls", value[1])
        names = column_names(value[1]), entry_names(value[0])
    else:
        start, inputs, names = None, as_matrix("probe", value), (column_names(value), None)
    if len(inputs) == 0:
        raise InputError("probe has no rows; it needs at least one")
    if len(inputs) > MOST_PROBE_ROWS:
        raise InputError(
            f"probe has {len(inputs):,} rows, and the limit is {MOST_PROBE_ROWS:,}; "
            "a few hundred that cover the range choose as well"
        )
    return Probe(start, frozen_copy(inputs), names)


def listed_tasks(tasks: Any) -> list[Any]:
    return as_list("tasks", tasks, "pata.Samples, pata.Trajectory or pata.Recording")


def checked_tasks(tasks: Any) -> list[Data]:
    checked = [as_data(f"tasks[{index}]", task) for index, task in enumerate(listed_tasks(tasks))]
    if not checked:
        raise InputError("tasks is empty; a fit needs at least one")
    layout = layout_of(checked)
    return [checked_task(f"tasks[{index}]", task, layout) for index, task in enumerate(checked)]


def checked_configs(configs: Any, space: Any, tasks: int) -> tuple[Schema | None, Array]:
    """The schema and the table; without configurations, None and a table of no columns."""
    if configs is None:
        if space is not None:
            raise InputError("space has no effect without configs; give one config per task")
        return None, np.empty((tasks, 0))
    rows = as_rows("configs", configs)
    if len(rows) != tasks:
        raise InputError(
            f"configs has {len(rows)} entries and tasks has {tasks}; they must pair up"
        )
    schema = Schema.infer(rows) if space is None else schema_of(space)
    return schema, schema.table(rows)
