"""The simple methods by name. Each makes tasks as a model does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pata.models.baselines._arx import ARX, filled, validated
from pata.models.baselines._average_curve import AverageCurve
from pata.models.baselines._pooled_gp import PooledGP
from pata.models.core._scaling import Scaling
from pata.support import Array, offset_and_scale
from pata.tasks import Data, Layout, Recording, kind_of, runs_of

Predictor = Callable[[Array, Data | None], Any]  # from a configuration's features and some data
Pair = tuple[Array, Array]


class Method(NamedTuple):
    title: str
    fit: Callable[[Sequence[Data], Array], Predictor]  # to tasks and their configurations' features


def baselines_for(layout: Layout) -> dict[str, Method]:
    """The first is the plainest."""
    methods = {
        "average": Method("the average", _fit_average),
        "average_curve": Method("the average curve", partial(_on_rows, AverageCurve)),
        "pooled_gp": Method("a pooled GP", partial(_on_rows, PooledGP)),
        "extra_trees": Method("extra trees", _fit_extra_trees),
        "last_reading": Method("the last reading", _fit_last_reading),
        "arx": Method("ARX", fit_arx),
    }
    return {name: methods[name] for name in layout.kind.baselines}


def _fit_extra_trees(tasks: Sequence[Data], features: Array) -> Predictor:
    from pata.models.baselines._extra_trees import ExtraTrees  # scikit-learn is slow to import.

    return _on_rows(ExtraTrees, tasks, features)


def _on_rows(regression: Callable[..., Any], tasks: Sequence[Data], features: Array) -> Predictor:
    """Where values are missing, each output has a regression of its own."""
    scaling = Scaling.of(tasks)
    pairs, outputs = list(map(scaling.pairs, tasks)), range(scaling.layout.outputs)
    has_gaps, parts = any(np.isnan(y).any() for _, y in pairs), []
    for columns in [[output] for output in outputs] if has_gaps else [list(outputs)]:
        own = [_complete(pair, columns) for pair in pairs]
        if kept := [index for index, pair in enumerate(own) if pair is not None]:
            parts.append((columns, regression([own[i] for i in kept], features[kept])))
    return partial(_RowTask, scaling, parts)


@dataclass(frozen=True)
class _RowTask:
    scaling: Scaling
    parts: list[tuple[list[int], Any]]  # the outputs of each regression
    features: Array
    given: Data | None

    def predict(self, x: Array) -> Pair:
        return self._outputs(self.scaling.inputs(x))

    def step(self, states: Array, controls: Array) -> Pair:
        change, variance = self._outputs(self.scaling.step_inputs(states, controls))
        return states + change, variance

    def rollout(self, state: Array, controls: Array) -> Pair:
        steps = [(state[None], 0 * state[None])]
        for control in controls:
            steps.append(self.step(steps[-1][0], control[None]))
        means, variances = map(np.concatenate, zip(*steps[1:], strict=True))
        return means, variances.cumsum(axis=0)

    def _outputs(self, x: Array) -> Pair:
        mean, variance = np.zeros((2, len(x), self.scaling.layout.outputs))
        for columns, regression in self.parts:
            own = None if self.given is None else _complete(self.scaling.pairs(self.given), columns)
            mean[:, columns], variance[:, columns] = regression.predict(self.features, x, own)
        return self.scaling.outputs(mean, variance)


def _complete(pair: Pair, columns: list[int]) -> Pair | None:
    x, y = pair[0], pair[1][:, columns]
    rows = ~np.isnan(y).any(axis=1)
    return (x[rows], y[rows]) if rows.any() else None


def fit_arx(tasks: Sequence[Data], features: Array) -> Predictor:
    logs = [kind_of(run).log() for task in tasks for run in runs_of(task)]
    found = validated(logs, features.repeat([len(runs_of(t)) for t in tasks], axis=0))
    return lambda own, given: _ARXTask(*found, own)


@dataclass(frozen=True)
class _ARXTask:
    arx: ARX
    variance: Array
    step_variance: Array
    features: Array

    def predict(self, log: Recording) -> Pair:
        readings, controls = kind_of(log).log()
        given = np.flatnonzero(np.isfinite(readings).any(axis=1))[-1] + 1
        mean = self.arx.forecast(self.features, readings[:given], controls)
        return mean, np.broadcast_to(self.variance, mean.shape)

    def step(self, states: Array, controls: Array) -> Pair:
        """The rows follow each other, so each has those before it as its past."""
        mean = self.arx.next_readings(self.features, states, controls)
        return mean, np.broadcast_to(self.step_variance, mean.shape)

    def rollout(self, state: Array, controls: Array) -> Pair:
        mean = self.arx.forecast(self.features, state[None], np.vstack([controls, controls[-1]]))[
            1:
        ]
        return mean, np.broadcast_to(self.variance, mean.shape)


def _fit_average(tasks: Sequence[Data], features: Array) -> Predictor:
    offset, scale = offset_and_scale(np.concatenate([kind_of(task).rows()[1] for task in tasks]))
    return lambda own, given: _Average(offset, scale**2)


@dataclass(frozen=True)
class _Average:
    mean: Array
    variance: Array

    def predict(self, x: Array) -> Pair:
        return np.tile(self.mean, (len(x), 1)), np.tile(self.variance, (len(x), 1))


def _fit_last_reading(tasks: Sequence[Data], features: Array) -> Predictor:
    logs = [kind_of(run).log()[0] for task in tasks for run in runs_of(task)]
    task = _LastReading(2 * np.nanvar(np.concatenate(logs), axis=0))
    return lambda own, given: task


@dataclass(frozen=True)
class _LastReading:
    variance: Array

    def predict(self, log: Recording) -> Pair:
        mean = filled(log.readings)
        return mean, np.broadcast_to(self.variance, mean.shape)
