"""Checks what any model's `fit` is given."""

from typing import Any

import numpy as np

from pata._checks import Array, as_list
from pata._errors import InputError
from pata.tasks._data import Data, Layout, require_task
from pata.tasks._schema import Schema
from pata.tasks._space import as_rows, schema_of


def checked_tasks(tasks: Any) -> list[Data]:
    checked = as_list("tasks", tasks, "pata.Trajectory or pata.Samples")
    if not checked:
        raise InputError("tasks is empty; a fit needs at least one")
    for index, task in enumerate(checked):
        require_task(f"tasks[{index}]", task, Layout.of(checked[0], "tasks[0]"))
    return checked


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
