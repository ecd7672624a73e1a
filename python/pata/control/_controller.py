"""Plans anew at each step, and learns from what followed the last."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.control._objective import Objective
from pata.control._planner import Planner
from pata.models import Tracker, tracker_for
from pata.support import (
    Array,
    ColumnNames,
    InputError,
    NumericalError,
    PredictionWarning,
    as_array,
    as_count,
    entry_names,
    in_order,
    one_blas_thread,
    require_function,
    takes,
    warn,
)
from pata.tasks import Data

_HORIZON = 10
_MARGIN = 3.0  # standard deviations
_OPEN_LOOP_STEPS = 2  # after any dead time. Later errors will have been corrected by then.


class Controller:
    """Model-predictive control of one system, which goes on learning that system as it acts.

    task: from `model.task(...)`, for trajectories or recordings. Any object with
        `simulate(start, controls)` will also do, such as your own equations.
    cost: a function of states (N, H, D) and controls (N, H, K) that returns the N plans' costs.
        `states[:, t]` follows `controls[:, t]`; for recordings, the states are the readings. If it
        has a parameter `step`, that is told how many actions came before.
    bounds: (low, high) of the controls, as numbers or one for each control.
    horizon: how many steps each plan looks ahead. It is 10 by default, or 10 beyond a dead time or
        inverse response of over five steps. One that ends within the dead time is refused.
    limits: (low, high) of the states, with None or infinity where there is no limit. Plans keep
        three standard deviations of the prediction away from them.
    seed: the same seed and states give the same controls.

    Where the task's data has names, so may these values and those of `act`, as dicts or series.
    """

    def __init__(
        self,
        task: Any,
        cost: Callable[..., ArrayLike],
        bounds: tuple[ArrayLike, ArrayLike],
        horizon: int | None = None,
        limits: tuple[Any, Any] | None = None,
        seed: int = 0,
    ) -> None:
        require_function("cost", cost, "states", "controls", optional=("step",))
        self._seed = as_count("seed", seed, least=0)
        self._tracker, self._layout = tracker_for(task)
        self._horizon = _checked_horizon(horizon, self._tracker)
        layout = self._layout
        controls, states = (layout.inputs, layout.outputs) if layout else (None, None)
        if controls == 0:
            raise InputError("the task's data has no controls, so there is nothing to choose")
        # Where the task's data had no names, the first that are given set the order.
        self._control_names, self._state_names = layout.names if layout else (None, None)
        self._low, self._high, self._control_names = _interval(
            "bounds", bounds, controls, self._control_names
        )
        if not np.isfinite([self._low, self._high]).all():
            raise InputError(f"bounds is {bounds!r}; each control needs a finite low and high")
        self._limits: tuple[Array, Array] | None = None
        if limits is not None:
            low, high, self._state_names = _interval("limits", limits, states, self._state_names)
            self._limits = low, high
        self._cost, self._takes_step, self._runs = cost, takes(cost, "step"), 0
        self._plan: Array | None = None
        self._is_unanswered = False  # whether the latest observation's planning failed

    def act(
        self, state: ArrayLike, *, applied: ArrayLike | None = None, time: float | None = None
    ) -> Array:
        """The control to apply now, (K,). It always lies within the bounds.

        state: the present state, (D,); for recordings the readings, with NaN for any missing.
        applied: the control that acted since the last call, if it was not the one returned.
        time: for recordings, that of the readings. By default the logs' usual step has passed.
        """
        observation, tracker = self._checked_state(state), self._tracker
        if applied is not None and self._plan is None:
            raise InputError(
                "applied has no effect on the first call of a run, as nothing came before"
            )
        with one_blas_thread():
            is_repeat = self._is_unanswered and applied is None
            if not (is_repeat and np.array_equal(observation, tracker.observations[-1], True)):
                tracker.observe(observation, time, self._applied(applied))
            self._is_unanswered = True
            self._plan, self._is_unanswered = self._planned(), False
        return self._controls(self._plan[0])

    @property
    def data(self) -> Data:
        """The run so far, as a `Trajectory` or a `Recording` that a study can be told."""
        if len(self._tracker.observations) < 2:
            raise InputError("the run has no step yet; data needs at least two calls of act")
        return self._tracker.data()

    def reset(self) -> None:
        """Begin another run of the same system. What was learned of it is kept."""
        self._tracker.reset()
        self._plan, self._is_unanswered, self._runs = None, False, self._runs + 1

    def _planned(self) -> Array:
        tracker, step = self._tracker, len(self._tracker.controls)
        # Later controls would act only beyond the horizon, so they hold the last of these.
        moves = max(self._horizon - tracker.least_dead_steps, 1)
        guess = np.zeros((moves, len(self._low)))
        if self._plan is not None:
            guess = self._plan[np.arange(1, moves + 1).clip(max=len(self._plan) - 1)]
        cost = partial(self._cost, step=step) if self._takes_step else self._cost
        objective = Objective(cost, self._held, self._safe_limits(guess))
        planner = Planner(lambda plans: tracker.paths(self._held(plans)), objective)
        generator = np.random.default_rng([self._seed, self._runs, step])
        plan = planner.best(guess, generator, is_first=self._plan is None)
        if not np.isfinite(path := planner.paths(plan[None])).all():
            raise NumericalError("every predicted path diverges; is the state in the data's units?")
        if self._limits and ((path[0, 0] < self._limits[0]) | (path[0, 0] > self._limits[1])).any():
            warn(
                "no control was found that keeps the next state within the limits",
                PredictionWarning,
            )
        return plan

    def _safe_limits(self, guess: Array) -> tuple[Array, Array] | None:
        if self._limits is None:
            return None
        count = _OPEN_LOOP_STEPS + self._tracker.dead_steps
        (low, high), steps = self._limits, np.arange(self._horizon).clip(max=count - 1)
        spreads = self._tracker.spreads(self._held(guess)[:count])
        margins = np.minimum(_MARGIN * spreads[steps], 0.4 * (high - low))
        return low + margins, high - margins

    def _controls(self, plans: Array) -> Array:
        return (self._low + (plans + 1) / 2 * (self._high - self._low)).clip(self._low, self._high)

    def _held(self, plans: Array) -> Array:
        """Their controls, up to the horizon."""
        steps = np.arange(self._horizon).clip(max=plans.shape[-2] - 1)
        return self._controls(plans)[..., steps, :]

    def _applied(self, given: ArrayLike | None) -> Array | None:
        if not self._tracker.observations:
            return None
        if given is not None:
            control = as_array("applied", in_order("applied", given, self._control_names)).ravel()
        elif self._plan is None or self._is_unanswered:
            raise InputError("the last call of act failed, so pass applied=, or call reset()")
        else:
            control = self._controls(self._plan[0])
        if len(control) != len(self._low):
            raise InputError(f"applied has {len(control)} values, for {len(self._low)} controls")
        return control.copy()

    def _checked_state(self, state: ArrayLike) -> Array:
        self._state_names = self._state_names or entry_names(state)
        state = in_order("state", state, self._state_names)
        values = as_array("state", state, gaps=self._tracker.takes_gaps).ravel().copy()
        size = len(self._tracker.observations[0]) if self._tracker.observations else len(values)
        size = size if self._layout is None else self._layout.outputs
        if len(values) != size:
            raise InputError(f"state has shape {np.shape(state)}; it must be ({size},)")
        if self._limits is not None and len(self._limits[0]) not in (1, size):
            raise InputError(f"limits has {len(self._limits[0])} values, for {size} states")
        return values


def _checked_horizon(horizon: int | None, tracker: Tracker) -> int:
    dead_steps = tracker.dead_steps
    if horizon is None:
        lead = dead_steps + tracker.misleading_steps()
        return _HORIZON + lead * (2 * lead > _HORIZON)
    if (steps := as_count("horizon", horizon, most=1000)) <= dead_steps:
        raise InputError(
            f"horizon is {steps}, but a control takes {dead_steps} steps to act, so no plan "
            f"would show its effect; give {dead_steps + _HORIZON}, or leave it out"
        )
    return steps


def _interval(
    name: str, value: Any, size: int | None, names: ColumnNames
) -> tuple[Array, Array, ColumnNames]:
    form = (
        f"{name} is {value!r}; it must be (low, high), each a number or a list of {size or 'them'}"
    )
    ends = list(value) if isinstance(value, Iterable) and not hasattr(value, "keys") else []
    names = names or next(filter(None, map(entry_names, ends)), None)
    if names and size not in (None, len(names)):
        raise InputError(f"{form}; the task's data has no names, so name all of them or none")
    ends = [in_order(name, end, names, missing=None) for end in ends]
    try:
        low, high = (
            np.array([side if v is None else v for v in np.ravel(part)], dtype=float)
            for part, side in zip(ends, (-np.inf, np.inf), strict=True)
        )
        low, high = (np.broadcast_to(end, size or max(len(low), len(high))) for end in (low, high))
    except (TypeError, ValueError):
        raise InputError(form) from None
    if not (low <= high).all():
        raise InputError(f"{form}, and no low may be above its high")
    return low, high, names
