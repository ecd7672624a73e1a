"""Puts columns on a log scale for a model that cannot do so itself."""

import copy
from typing import Any

import numpy as np

from pata.models.core._logarithms import Logarithms
from pata.support import Prediction, as_matrix, finite_prediction
from pata.tasks import Config, Data, Layout, Pool, Space, as_data, layout_of


class LogScaled:
    """It takes and gives the user's units. The `model` inside sees logarithms."""

    def __init__(self, model: Any, logarithms: Logarithms) -> None:
        self.model, self.logarithms = copy.deepcopy(model), logarithms

    def fit(
        self, tasks: list[Data], configs: list[Config] | None, /, *, space: Space | Pool | None
    ) -> "LogScaled":
        self.logarithms, self._layout = self.logarithms.with_floors(tasks), layout_of(tasks)
        self.model.fit([*map(self.logarithms.of_data, tasks)], configs, space=space)
        return self

    def task(self, config: Config | None = None, data: Data | None = None) -> "LogScaledTask":
        if data is not None:
            data = self.logarithms.of_data(self._layout.conform(as_data("data", data)))
        task = self.model.task(config=config, data=data)
        return LogScaledTask(task, self.logarithms, self._layout)


class LogScaledTask:
    def __init__(self, task: Any, logarithms: Logarithms, layout: Layout) -> None:
        self._task, self._logarithms, self._layout = task, logarithms, layout

    def predict(self, x: Any = None) -> Prediction:
        x = np.empty((1, 0)) if x is None else x
        inputs = self._logarithms.of_inputs(self._layout.as_inputs("x", x))
        mean, variance = (
            as_matrix("the prediction", part).copy() for part in self._task.predict(inputs)
        )
        return finite_prediction(*self._logarithms.undone(mean, variance))
