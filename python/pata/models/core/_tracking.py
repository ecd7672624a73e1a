"""Follows one system through a run, for a controller: its state, and what the run teaches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pata.support import Array, InputError, as_array, has_methods
from pata.tasks import Data, unwrapped_trajectory, without_wraps


class Tracker(ABC):
    """Observations and controls alternate, beginning with an observation."""

    takes_gaps = False  # whether an observation may hold NaN

    def __init__(self) -> None:
        self.times: list[float] = []
        self.observations: list[Array] = []
        self.controls: list[Array] = []

    def observe(self, observation: Array, time: float | None, applied: Array | None) -> None:
        """`applied` is the control since the last observation, if there was one."""
        self.times.append(self._checked_time(time))
        self.observations.append(observation)
        self.controls += [] if applied is None else [applied]
        try:
            self._learn()
        except BaseException:  # The caller may try again with a better observation.
            del self.times[-1], self.observations[-1], self.controls[max(len(self.times) - 1, 0) :]
            raise

    def reset(self) -> None:
        """Begins another run, and keeps what was learned."""
        self.times, self.observations, self.controls = [], [], []

    @property
    def dead_steps(self) -> int:
        """How many steps pass before every control acts."""
        return 0

    def misleading_steps(self) -> int:
        """For how many steps a control seems to act the other way than it does in the end."""
        return 0

    @property
    def least_dead_steps(self) -> int:
        """How many steps pass before any control acts."""
        return 0

    @abstractmethod
    def paths(self, controls: Array) -> Array:
        """The mean observations that follow each of (N, H, K) controls from now, (N, H, D)."""

    @abstractmethod
    def spreads(self, controls: Array) -> Array:
        """Their standard deviations under one plan, (H, D)."""

    @abstractmethod
    def data(self) -> Data:
        """The run so far, which has at least two observations."""

    @abstractmethod
    def _learn(self) -> None:
        """Takes in the latest observation."""

    def _checked_time(self, time: float | None) -> float:
        if time is not None:
            raise InputError("time has no effect on a model of trajectories, whose step is fixed")
        return float(len(self.times))


class StepTracker(Tracker):
    """For any task with `simulate`. It also uses `update` and `rollout`, if the task has them."""

    def __init__(self, task: Any, angles: Sequence[int]) -> None:
        super().__init__()
        self._task, self._angles = task, angles

    def paths(self, controls: Array) -> Array:
        return as_array("the task's paths", self._task.simulate(self.observations[-1], controls))

    def spreads(self, controls: Array) -> Array:
        if not has_methods(self._task, "rollout"):
            return np.zeros((len(controls), len(self.observations[-1])))
        return np.sqrt(self._task.rollout(self.observations[-1], controls)[1])

    def data(self) -> Data:
        return trajectory_of(self.observations, self.controls, self._angles)

    def _learn(self) -> None:
        if self.controls and has_methods(self._task, "update"):
            step = trajectory_of(self.observations[-2:], self.controls[-1:], self._angles)
            self._task = self._task.update(step)


def trajectory_of(states: list[Array], controls: list[Array], angles: Sequence[int]) -> Data:
    return unwrapped_trajectory(without_wraps(np.array(states), angles), np.array(controls), angles)
