"""A study or a table, as the plots and the page see either."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata._errors import InputError
from pata.acquisition._round import TASKS_FOR_A_MODEL
from pata.study._metrics import Scores, output_scale, score_tasks
from pata.study._setup import as_model
from pata.study._study import Study
from pata.tables._table import Table
from pata.tasks._data import Data, Layout, split_few
from pata.tasks._schema import Config
from pata.tasks._space import Pool, Space

_CURVE_POINTS = 8
_CURVE_TESTS = 30


@dataclass(frozen=True)
class Subject:
    source: Study | Table
    tasks: list[Data]
    configs: list[Config] | None
    space: Space | Pool | None
    template: Any
    model: Callable[[], Any]
    names: list[str]  # of the tasks
    inputs: list[str]
    outputs: list[str]

    @classmethod
    def of(cls, source: Any) -> "Subject":
        if isinstance(source, Study):
            told, setup = source.tasks, source._setup
            layout = Layout.of(told[0].data) if told else Layout(False, 0, 0)
            inputs = [f"x[{i}]" for i in range(layout.inputs)]
            outputs = [
                f"{'state' if layout.is_trajectory else 'y'}[{i}]" for i in range(layout.outputs)
            ]
            configs = [task.config for task in told]
            family = ([task.data for task in told], configs, setup.space)
            return cls(
                source,
                *family,
                setup.model,
                source._model,
                list(map(describe, configs)),
                inputs,
                outputs,
            )
        if not isinstance(source, Table):
            raise InputError(
                f"source must be a pata.Study or a pata.Table, not {type(source).__name__}"
            )
        roles = source._roles
        inputs, outputs = (
            [("log " if name in roles.log else "") + source._titles[name] for name in names]
            for names in (roles.inputs, roles.outputs or roles.states)
        )
        names = [task.label or describe(task.config) for task in source.tasks]
        return cls(
            source,
            *source._family(),
            source._template,
            lambda: source._model,
            names,
            inputs,
            outputs,
        )

    def learning_curve(self) -> dict[int, Scores]:
        """The error on the last tasks, against how many of the earlier ones were fitted.

        A table's tasks have no order, so they get a random one.
        """
        order = np.arange(len(self.tasks))
        if isinstance(self.source, Table):
            order = np.random.default_rng(0).permutation(order)
        held_out = min(max(len(order) // 4, 1), _CURVE_TESTS)
        known, tests = order[:-held_out], order[-held_out:]
        if len(known) <= TASKS_FOR_A_MODEL:
            raise InputError(f"a learning curve needs at least 4 tasks, and there are {len(order)}")
        curve, scale = {}, output_scale(self.tasks)
        for count in np.unique(
            np.geomspace(TASKS_FOR_A_MODEL, len(known), _CURVE_POINTS).round().astype(int)
        ):
            model, configs = as_model(self.template), self.configs
            rows = known[:count]
            model.fit(
                [self.tasks[i] for i in rows],
                configs and [configs[i] for i in rows],
                space=self.space,
            )
            if configs:
                systems, data = (
                    [model.task(config=configs[i]) for i in tests],
                    [self.tasks[i] for i in tests],
                )
            else:
                splits = [split_few(self.tasks[i]) or (None, self.tasks[i]) for i in tests]
                systems, data = (
                    [model.task(data=few) for few, _ in splits],
                    [rest for _, rest in splits],
                )
            curve[int(count)] = score_tasks(systems, data, scale)
        return curve


def describe(config: Config) -> str:
    return ", ".join(
        f"{n}={v:.4g}" if isinstance(v, float) else f"{n}={v}" for n, v in config.items()
    )
