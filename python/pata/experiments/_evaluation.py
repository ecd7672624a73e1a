"""Scores a model on test tasks, which never touch the fit or the choices."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata._checks import Array
from pata._errors import DivergedError, warn
from pata.envs._system import System
from pata.tasks._data import Trajectory
from pata.tasks._schema import Config
from pata.tasks._space import schema_of

_FEW_STEPS = 5
_Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Scores:
    nrmse: float
    rmse: float
    llh: float
    coverage: float
    by_task: Array  # nrmse

    def summary(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("nrmse", "rmse", "llh", "coverage")}


class TestSet:
    """An even grid of configurations, all run with the same controls."""

    def __init__(self, system: System, controls: Array, side: int = 7) -> None:
        schema = schema_of(system.space)
        cube = np.array(
            list(itertools.product(np.linspace(0, 1, side), repeat=len(schema.parameters)))
        )
        self.configs: list[Config] = []
        self._tasks: list[Trajectory] = []
        for config in map(schema.config, schema.from_cube(cube)):
            try:
                self._tasks.append(system.run(config, controls))
                self.configs.append(config)
            except DivergedError as error:
                warn(f"the test task {config} is left out, as {error}")
        if not self._tasks:
            raise DivergedError("every test task diverged; narrow the bounds")
        self._scale = np.concatenate([np.diff(t.states, axis=0) for t in self._tasks]).std(axis=0)

    def adapted(self, model: Any) -> Scores:
        """The embedding comes from the whole trajectory, with the configuration hidden."""
        return self._score(lambda _, data: model.task(data=data), 0)

    def few_shot(self, model: Any) -> Scores:
        """It comes from the first few steps, and the rest are scored."""
        steps = min(_FEW_STEPS, len(self._tasks[0]) - 1)

        def adapt(_: Config, data: Trajectory) -> Any:
            head = Trajectory(data.states[: steps + 1], data.controls[:steps], angles=data.angles)
            return model.task(data=head)

        return self._score(adapt, steps)

    def zero_shot(self, model: Any) -> Scores:
        """It comes from the configuration alone."""
        return self._score(lambda config, _: model.task(config=config), 0)

    def _score(self, make_task: Callable[[Config, Trajectory], Any], skip: int) -> Scores:
        errors, variances = [], []
        for config, data in zip(self.configs, self._tasks, strict=True):
            mean, variance = make_task(config, data).step(
                data.states[skip:-1], data.controls[skip:]
            )
            errors.append(mean - data.states[skip + 1 :])
            variances.append(variance)
        error = np.array(errors)
        scaled, variance = error / self._scale, np.array(variances) / self._scale**2
        by_task = np.sqrt((scaled**2).mean(axis=(1, 2)))
        return Scores(
            nrmse=float(by_task.mean()),
            rmse=float(np.sqrt((error**2).mean(axis=(1, 2))).mean()),
            llh=float(-0.5 * (np.log(2 * np.pi * variance) + scaled**2 / variance).mean()),
            coverage=float((scaled**2 <= _Z_95**2 * variance).mean()),
            by_task=by_task,
        )
