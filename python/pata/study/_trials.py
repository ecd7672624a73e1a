"""The trials of a validation: fits without some of the data, and their errors on it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pata.models import Fit, Learner, Model, baselines_for
from pata.study._folds import spare_subjects
from pata.study._metrics import errors_in
from pata.support import (
    Array,
    DataWarning,
    FitWarning,
    Indices,
    PredictionWarning,
    SettingWarning,
    progress,
    silenced,
    spread_rows,
)
from pata.tasks import Data, Family, Kind, Task, kind_of

Errors = tuple[Array, Array]  # and their variances


class Mode(NamedTuple):
    """One way to test a model on a task."""

    # Into what is given and what is scored.
    split: Callable[[Data], tuple[Data | None, Data] | None] = lambda task: (None, task)
    predict: Callable[[Kind, Task], tuple[Any, Any, Array]] = lambda kind, own: kind.predicted(own)


# Errors of one step flatter a model, so those of many steps come first.
MODES = {
    "forecast": Mode(predict=lambda kind, own: kind.forecast(own)),
    "zero_shot": Mode(),
    "few_shot": Mode(split=lambda task: kind_of(task).split_few()),
    "new_subject": Mode(),
    "log_end": Mode(predict=lambda kind, own: kind.forecast_of_end(own)),
}
_FORECAST_WORK, _LEAST_FORECASTS = 5e7, 5
# The whole fit has given these warnings, or they are true only of a part of the data.
_OF_WHOLE_FIT = FitWarning, DataWarning, SettingWarning, PredictionWarning


@dataclass(frozen=True)
class Trials:
    learner: Learner
    family: Family  # to learn from
    truths: Sequence[Data]  # to score
    features: Array  # of the configurations
    # By method, mode and task.
    errors: dict[str, dict[str, dict[int, Errors]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    models: dict[int, Model] = field(default_factory=dict)  # for each task, one fitted without it

    def leave_out(self, groups: list[Indices], order: Indices, labels: Indices | None) -> None:
        """Each group in turn. With the `labels` of configurations, some replicates go too."""
        modes = self._modes(np.concatenate(groups))
        with progress("validating", len(groups)) as advance:
            for turn, group in enumerate(groups):
                spare = [] if labels is None else spare_subjects(labels, group, turn).tolist()
                cases = {index: modes[index] for index in group.tolist()}
                model = self._without(cases | dict.fromkeys(spare, ("new_subject",)), order)
                self.models.update(dict.fromkeys(group.tolist(), model))
                advance()

    def leave_out_ends(self) -> None:
        """Of all the logs at once, each of which is then forecast as its own system's."""
        starts = [kind_of(task).without_end() for task in self.family.tasks]
        tasks = [start or task for start, task in zip(starts, self.family.tasks, strict=True)]
        with silenced(*_OF_WHOLE_FIT):
            rivals = _Rivals(self.learner, replace(self.family, tasks=tasks), self.features)
            for index in (index for index, start in enumerate(starts) if start):
                ours = rivals.fit.known_task(index)
                self._score(rivals, ours, index, "log_end", (None, self.truths[index]))
                self.models[index] = rivals.fit.model

    def _without(self, cases: Mapping[int, Sequence[str]], order: Indices) -> Model:
        family, kept = self.family, order[~np.isin(order, list(cases))]
        # A plain result that was weighed down leaves its task empty.
        kept = kept[[np.isfinite(kind_of(family.tasks[index]).rows()[1]).any() for index in kept]]
        with silenced(*_OF_WHOLE_FIT):
            rivals = _Rivals(self.learner, family.subset(kept), self.features[kept])
            for index, modes in cases.items():
                for mode in modes:
                    if split := MODES[mode].split(self.truths[index]):
                        ours = rivals.fit.model.task(config=family.config(index), data=split[0])
                        self._score(rivals, ours, index, mode, split)
        return rivals.fit.model

    def _score(
        self, rivals: "_Rivals", ours: Task, index: int, mode: str, split: tuple[Data | None, Data]
    ) -> None:
        given, scored = split
        tasks = {name: make(self.features[index], given) for name, make in rivals.baselines.items()}
        # A prediction holds the usual error bar, and these values may have larger ones.
        extra = (kind_of(scored).squared_bars() - rivals.usual_bars).clip(0)
        for name, task in ({"model": ours} | tasks).items():
            errors, variances = errors_in(MODES[mode].predict(kind_of(scored), task))
            self.errors[name][mode][index] = errors, variances + (extra if extra.any() else 0)

    def _modes(self, tasks: Indices) -> dict[int, Sequence[str]]:
        """The cost of a trajectory's tests grows with the square of the data, so few get all."""
        usual = "zero_shot", "few_shot"
        if not self.family.layout.kind.is_stepwise:
            return dict.fromkeys(tasks.tolist(), usual)
        count = max(int(_FORECAST_WORK / sum(map(len, self.truths)) ** 2), _LEAST_FORECASTS)
        modes: dict[int, Sequence[str]] = dict.fromkeys(tasks.tolist(), usual[:1])
        modes |= dict.fromkeys(tasks[spread_rows(len(tasks), 4 * count)].tolist(), usual)
        every = "forecast", *usual
        return modes | dict.fromkeys(tasks[spread_rows(len(tasks), count)].tolist(), every)


class _Rivals:
    """The model and the baselines, fitted to the same tasks."""

    def __init__(self, learner: Learner, known: Family, features: Array) -> None:
        methods = baselines_for(known.layout).items()
        self.baselines = {name: method.fit(known.tasks, features) for name, method in methods}
        bars = np.vstack([kind_of(task).squared_bars() for task in known.tasks])
        self.usual_bars: Array = np.median(bars, axis=0)
        self.fit: Fit = learner.fit(known)
