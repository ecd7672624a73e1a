"""Control sequences, and policies that choose each control from the state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.envs._system import STEPS, System
from pata.support import Array, InputError, as_array, as_count, as_matrix, require_function

Policy = Callable[[Array], ArrayLike]
_HALF_PERIOD = 3  # steps


@dataclass(frozen=True)
class Feedback:
    policy: Policy
    steps: int


class Bounded:
    """A system whose controls have limits, (K, 2)."""

    _limits: Array

    def controls(self, seed: int, steps: int = STEPS) -> Array:
        generator = np.random.default_rng(1000 + as_count("seed", seed, least=0))
        lows, highs = self._limits.T
        return generator.uniform(lows, highs, (as_count("steps", steps), len(lows)))

    def _check_controls(self, rows: Array) -> None:
        """Once for a user's array, before any task runs."""
        if rows.shape[1] != (motors := len(self._limits)):
            raise InputError(
                f"controls has shape {rows.shape}; the system needs a row for each step, with "
                f"{motors} value{'s' * (motors != 1)} in each"
            )

    def _before_experiment(self) -> None:
        """Warns of what trial runs show, unless that was done on making the system."""

    def _controller(self, controls: Any) -> Feedback:
        """An array is a policy that ignores the state."""
        motors = len(self._limits)
        if not callable(controls) and not isinstance(controls, Feedback):
            rows = as_matrix("controls", controls, motors)
            if len(rows) == 0:
                raise InputError("controls is empty; it needs at least one row")
            remaining = iter(rows)
            return Feedback(lambda state: next(remaining), len(rows))
        given = controls if isinstance(controls, Feedback) else Feedback(controls, STEPS)
        require_function("the policy", given.policy, "state")

        def checked(state: Array) -> Array:
            control = as_array("the policy's control", given.policy(state.copy())).ravel()
            if len(control) != motors:
                raise InputError(f"the policy gave {len(control)} values for {motors} controls")
            return control.copy()

        return Feedback(checked, given.steps)


def control_limits(system: System) -> Array:
    """(low, high) of each control: as the system states them, or else as its own controls show."""
    if isinstance(system, Bounded):
        return system._limits
    drawn = as_matrix("the system's controls", system.controls(0, 1000))
    return np.column_stack([drawn.min(axis=0), drawn.max(axis=0)])


def try_out(system: System) -> None:
    if isinstance(system, Bounded):
        system._before_experiment()


def check_controls(system: System, rows: Array) -> None:
    if isinstance(system, Bounded):
        system._check_controls(rows)


def as_limits(name: str, value: Any) -> Array:
    limits = as_array(name, value)
    if limits.ndim > 2 or (limits.size and limits.shape[-1:] != (2,)):
        raise InputError(f"{name} has shape {limits.shape}; it needs (low, high) for each control")
    if (np.diff(limits := limits.reshape(-1, 2)) < 0).any():
        raise InputError(f"{name} is {limits.tolist()}; a low is above its high")
    return limits


def alternating(limits: Array, steps: int) -> Array:
    """Swings between low and high with a growing amplitude; each control at its own pace."""
    times = np.arange(steps)[:, None]
    signs = 1 - 2 * (times // (_HALF_PERIOD + np.arange(len(limits))) % 2)
    swings = signs * (0.5 + 0.5 * times / max(steps - 1, 1))
    return limits.mean(axis=1) + swings * np.ptp(limits, axis=1) / 2
