"""Scores a model on test tasks, which never touch the fit or the choices."""

from typing import Any

from pata._errors import DivergedError, InputError, PataError, warn
from pata.acquisition._candidates import Domain, unit_grid
from pata.experiments._setup import Rig
from pata.study._metrics import Scores, output_scale, score_tasks
from pata.tasks._data import Data, split_few
from pata.tasks._schema import Config

_MOST_TASKS = 10_000
_FIRST_NUMBER = 10**6  # Random control signals differ from those of any training task.


class EvaluationGrid:
    """An even grid of configurations."""

    def __init__(self, rig: Rig, side: int, *, seed_offset: int = 0) -> None:
        domain, size = Domain(rig.space), len(rig.space.parameters)
        if side**size > _MOST_TASKS:
            raise InputError(
                f"evaluation_task_grid_size {side} in {size} dimensions is {side**size:,} test "
                f"tasks; the limit is {_MOST_TASKS:,}"
            )
        table = domain.schema.from_cube(unit_grid([side] * size))
        self.configs: list[Config] = []
        self._tasks: list[Data] = []
        for number, config in enumerate(
            map(domain.config, table[domain.allowed(table)]), _FIRST_NUMBER
        ):
            try:
                self._tasks.append(rig.run(config, rig.controls(number, seed_offset=seed_offset)))
                self.configs.append(config)
            except InputError:
                raise
            except PataError as error:
                warn(f"the test task {config} is left out: {error}")
        if not self._tasks:
            raise DivergedError("no test task could be run; narrow the bounds")
        self._scale = output_scale(self._tasks)

    def adapted(self, model: Any) -> Scores:
        """The embedding comes from the whole trajectory, with the configuration hidden."""
        return score_tasks(
            [model.task(data=data) for data in self._tasks], self._tasks, self._scale
        )

    def few_shot(self, model: Any) -> Scores | None:
        """It comes from the first few steps, and the rest are scored. None if there is no rest."""
        splits = [split for split in map(split_few, self._tasks) if split is not None]
        if not splits:
            return None
        return score_tasks(
            [model.task(data=few) for few, _ in splits], [rest for _, rest in splits], self._scale
        )

    def zero_shot(self, model: Any) -> Scores:
        """It comes from the configuration alone."""
        return score_tasks(
            [model.task(config=config) for config in self.configs], self._tasks, self._scale
        )
