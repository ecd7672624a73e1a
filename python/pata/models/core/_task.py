"""One system, as a fitted model sees it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pata.models.core._tracking import StepTracker, Tracker
from pata.support import (
    Array,
    InputError,
    Prediction,
    as_array,
    entry_names,
    finite_prediction,
    has_methods,
    in_order,
    match_names,
)
from pata.tasks import Data, Layout, Recording, as_data, checked_task

if TYPE_CHECKING:
    from scipy.signal import StateSpace


class Gaussian(NamedTuple):
    """The distribution of a task's embedding, or a stack of n of them.

    mean: (Q,) or (n, Q).
    covariance: (Q, Q) or (n, Q, Q).
    """

    mean: Array
    covariance: Array


class Task(ABC):
    """Predictions for one system, in the user's units and with the noise included.

    Get one from `MetaGP.task`. Predictions allow for what is not known of the system. A task is a
    snapshot: later fits do not change it.
    """

    _layout: Layout

    @property
    def embedding(self) -> Gaussian:
        """The named pair (mean, covariance) of q(h)."""
        mean, covariance = self._embedded()
        return Gaussian(mean.copy(), covariance.copy())

    def predict(self, x: ArrayLike | Recording | None = None) -> Prediction:
        """For `Samples`, the outputs at the inputs `x`, (n, E) each.

        For plain results, leave `x` out, and they are (1, E).

        For recordings, `x` is a `Recording`, and these are its readings at every row, (T, P) each,
        given those that are not NaN. So one call forecasts, fills gaps and smooths.
        """
        raise self._unsuited("predict")

    def step(self, states: ArrayLike, controls: ArrayLike) -> Prediction:
        """For a `Trajectory`: the state that follows each row, (T, D) each.

        states: (T, D).
        controls: (T, K), one row for each state.
        """
        raise self._unsuited("step")

    def rollout(self, state: ArrayLike, controls: ArrayLike) -> Prediction:
        """For a `Trajectory`: the state after each control, open loop, (T, D) each.

        state: the start, (D,).
        controls: (T, K).
        """
        raise self._unsuited("rollout")

    def simulate(self, start: ArrayLike, controls: ArrayLike) -> Array:
        """The mean paths under many control sequences, (N, H, D). It is far quicker than `step`.

        start: the state, (D,) or (N, D). For recordings it is the readings, the hidden states are
            as the fitted runs began, and a step is the usual one of the logs.
        controls: (N, H, K).
        """
        layout = self._layout
        if not layout.kind.is_dynamical:
            raise self._unsuited("simulate")
        start = in_order("start", start, layout.names[1])
        starts, plans = np.atleast_2d(as_array("start", start)), as_array("controls", controls)
        if plans.ndim != 3 or plans.shape[2] != layout.inputs:
            raise InputError(
                f"controls has shape {plans.shape}; it must be (N, H, {layout.inputs})"
            )
        if starts.ndim > 2 or starts.shape not in (
            (1, layout.outputs),
            (len(plans), layout.outputs),
        ):
            wanted = f"({layout.outputs},) or ({len(plans)}, {layout.outputs})"
            raise InputError(f"start has shape {np.shape(start)}; it must be {wanted}")
        if 0 in plans.shape[:2]:
            return np.empty((*plans.shape[:2], layout.outputs))
        paths = self._simulated(np.broadcast_to(starts, (len(plans), layout.outputs)).copy(), plans)
        return finite_prediction(paths, paths[:0]).mean

    def linearize(self, control: ArrayLike = ()) -> "StateSpace":
        """For recordings: the linear model about the steady state under this control.

        Returns a `scipy.signal.StateSpace` in discrete time, from changes of the controls to
        changes of the readings, in the logs' units. It includes any delay, and `dt` is its step.

        control: (K,), or a number if there is one control.
        """
        layout = self._layout
        if not layout.kind.is_dynamical:
            raise self._unsuited("linearize")
        values = as_array("control", in_order("control", control, layout.names[0])).ravel()
        if len(values) != layout.inputs:
            raise InputError(f"control has {len(values)} values, for {layout.inputs} controls")
        return self._linearized(values)

    def update(self, data: Data | Sequence[Data]) -> "Task":
        """A new task that has also learned from this data of the same system."""
        return self._updated(checked_task("data", as_data("data", data), self._layout))

    def _simulated(self, starts: Array, controls: Array) -> Array:
        raise self._unsuited("simulate")

    def _linearized(self, control: Array) -> "StateSpace":
        raise InputError("linearize needs a model of recordings; give the runs as pata.Recording")

    def _by_embedding(self) -> "Task":
        return self

    def _tracker(self) -> Tracker:
        raise InputError(
            f"a controller needs a model of trajectories or recordings, not of {self._layout}"
        )

    @abstractmethod
    def _updated(self, data: Data) -> "Task": ...

    @abstractmethod
    def _embedded(self) -> Gaussian: ...

    def _order_of(self, states: ArrayLike) -> list[int] | slice:
        """Predicted states come back in the order in which named ones were given."""
        given, own = entry_names(states), self._layout.names[1]
        if given is None or own is None:
            return slice(None)
        return np.argsort([*match_names("states", given, own, may_exceed=True).values()]).tolist()

    def _unsuited(self, method: str) -> InputError:
        instead = " or ".join(self._layout.kind.methods)
        return InputError(f"{method} does not suit a model of {self._layout}; use {instead}")


def by_embedding(task: Any) -> Any:
    """Without what it learned of a system's own dynamics. On the same data, that flatters."""
    return task._by_embedding() if isinstance(task, Task) else task


def tracker_for(task: Any) -> tuple[Tracker, Layout | None]:
    """With the layout of the task's data, if that is known."""
    if isinstance(task, Task):
        return task._tracker(), task._layout
    if not has_methods(task, "simulate"):
        raise InputError(
            f"task is {task!r}; it must come from model.task(...), or have the method "
            "simulate(start, controls)"
        )
    return StepTracker(task, ()), None
