"""The bounds that a user states for outputs. Whatever the model, values beyond are set to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pata.models.core._logarithms import Logarithms
from pata.models.core._lookahead import Lookahead
from pata.models.core._mixture import Mixture, censored
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._tracking import Tracker
from pata.support import (
    Array,
    DataWarning,
    InputError,
    Prediction,
    did_you_mean,
    listing,
    places_of,
    warn,
)
from pata.tasks import Data, Layout, kind_of, runs_of

_LEAST_SHARE = 0.01  # of its variance, which a value that is surely at a bound still has


class Bounds(NamedTuple):
    low: Array  # (E,), infinite where there is none
    high: Array
    logarithms: Logarithms = Logarithms()

    @classmethod
    def of(cls, settings: ModelSettings, layout: Layout) -> "Bounds":
        low, high = np.multiply.outer([-np.inf, np.inf], np.ones(layout.outputs))
        names, seen = layout.titles[1], set()
        for key, least, most in settings.output_bounds or ():
            places = places_of(key, names) if isinstance(key, str) else [key] * (key < len(names))
            if len(places) != 1:
                raise InputError(
                    f"output_bounds has {key!r}{did_you_mean(key, names)}, but the outputs are "
                    f"{listing(names)}"
                )
            if (column := places[0]) in seen:
                raise InputError(f"output_bounds has the output {names[column]!r} twice")
            if column in settings.log_outputs and most is not None and most <= 0:
                raise InputError(f"{names[column]!r} is on a log scale, so it cannot end at {most}")
            seen.add(column)
            low[column] = -np.inf if least is None else least
            high[column] = np.inf if most is None else most
        return cls(low, high, settings.logarithms)

    @property
    def are_open(self) -> bool:
        return not np.isfinite([self.low, self.high]).any()

    def logged(self) -> tuple[Array, Array]:
        """On the scales that the model sees."""
        ends, columns = np.array([self.low, self.high]), list(self.logarithms.outputs)
        with np.errstate(divide="ignore"):
            ends[:, columns] = np.log(ends[:, columns].clip(min=0))
        return ends[0], ends[1]

    def taken(self, order: list[int] | slice) -> "Bounds":
        return Bounds(self.low[order], self.high[order], self.logarithms)

    def clip(self, values: Array) -> Array:
        return values.clip(self.low, self.high)

    def censor(self, prediction: Prediction) -> Prediction:
        if self.are_open:
            return prediction
        mean, variance = self.logarithms.of_moments(*prediction)
        mean, left = censored(mean, variance, *self.logged())
        widest = np.minimum(variance, np.ptp(self.logged(), axis=0) ** 2)
        mean, variance = self.logarithms.undone(mean, np.maximum(left, _LEAST_SHARE * widest))
        return Prediction(self.clip(mean), variance)

    def warn_of_values_beyond(self, tasks: Sequence[Data], layout: Layout) -> None:
        if self.are_open:
            return
        kinds = [kind_of(run) for task in tasks for run in runs_of(task)]
        y = np.concatenate([k.log()[0] if k.is_dynamical else k.rows()[1] for k in kinds])
        gaps = np.nan_to_num(np.abs(y - self.clip(y)))
        for column in np.flatnonzero(gaps.any(axis=0)):
            warn(
                f"{np.count_nonzero(gaps[:, column])} values of {layout.titles[1][column]!r} lie "
                f"outside its output_bounds, as far as {y[gaps[:, column].argmax(), column]:g}; "
                "they are fitted as they are, but no prediction will leave the bounds",
                DataWarning,
            )

    def on_task(self, task: Task) -> Task:
        return task if self.are_open else _BoundedTask(task, self)

    def on_lookahead(self, lookahead: Lookahead) -> Lookahead:
        return lookahead if self.are_open else _BoundedLookahead(lookahead, self)


class _BoundedTask(Task):
    def __init__(self, task: Task, bounds: Bounds) -> None:
        self._task, self._bounds, self._layout = task, bounds, task._layout

    def predict(self, x: Any = None) -> Prediction:
        return self._bounds.censor(self._task.predict(x))

    def step(self, states: ArrayLike, controls: ArrayLike) -> Prediction:
        found = self._task.step(states, controls)
        return self._bounds.taken(self._order_of(states)).censor(found)

    def rollout(self, state: ArrayLike, controls: ArrayLike) -> Prediction:
        found = self._task.rollout(state, controls)
        return self._bounds.taken(self._order_of(state)).censor(found)

    def _simulated(self, starts: Array, controls: Array) -> Array:
        return self._bounds.clip(self._task._simulated(starts, controls))

    def _by_embedding(self) -> Task:
        return _BoundedTask(self._task._by_embedding(), self._bounds)

    def _tracker(self) -> Tracker:
        return self._task._tracker()

    def _updated(self, data: Data) -> Task:
        return _BoundedTask(self._task._updated(data), self._bounds)

    def _embedded(self) -> Gaussian:
        return self._task._embedded()


@dataclass(frozen=True)
class _BoundedLookahead(Lookahead):
    lookahead: Lookahead
    bounds: Bounds

    def predict(self, table: Array) -> Prediction:
        return self.bounds.censor(self.lookahead.predict(table))

    def sample(self, table: Array, draws: int) -> Array:
        return self.bounds.clip(self.lookahead.sample(table, draws))

    def as_measured(self) -> Lookahead:
        return _BoundedLookahead(self.lookahead.as_measured(), self.bounds)

    def mixture(self, table: Array, output: int) -> Mixture | None:
        found = self.lookahead.mixture(table, output)
        return found and found._replace(low=self.bounds.low[output], high=self.bounds.high[output])
