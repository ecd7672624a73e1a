"""Runs of a dynamical system whose whole state is measured, at a fixed time step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    DataWarning,
    Indices,
    InputError,
    as_matrix,
    column_names,
    frozen_copy,
    stretches,
    warn,
)
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Probe, as_angles
from pata.tasks._task import Task, TrajectoryTask

_FEW_STEPS, _FORECAST_STEPS = 5, 30
_HALF_TURN = 3.3  # with room for rounding and noise
_LEAP = 1.5 * np.pi  # A smaller change in one step may be a real one.


class Trajectory(Data):
    """A run of a dynamical system.

    states: (T + 1, D), from the start state on.
    controls: (T, K). For a system with no controls, give an array of shape (T, 0).
    angles: the state columns that are angles, in radians. One that is wrapped into a single turn
        is unwrapped. The model sees their sine and cosine.

    The columns of data frames go by name, among tasks and in predictions.
    """

    _states: Array
    _angles: tuple[int, ...]

    def __init__(
        self, states: ArrayLike, controls: ArrayLike, *, angles: Iterable[int] = ()
    ) -> None:
        self._hold(states, controls, angles)
        self._names = column_names(controls), column_names(states)
        self._states = frozen_copy(without_wraps(self._states, self._angles))
        self._warn_of_wrapping()

    def _hold(self, states: ArrayLike, controls: ArrayLike, angles: Iterable[int]) -> None:
        self._states = frozen_copy(as_matrix("states", states))
        self._controls = frozen_copy(as_matrix("controls", controls))
        rows, columns = self._states.shape
        if rows != len(self._controls) + 1:
            raise InputError(
                f"states has {rows} rows and controls has {len(self._controls)}; "
                "a trajectory needs one more state than controls"
            )
        if rows < 2 or columns == 0:
            raise InputError(f"states has shape {(rows, columns)}; it needs two rows and a column")
        self._angles = as_angles(angles, columns)

    @property
    def states(self) -> Array:
        """The states, (T + 1, D), read-only."""
        return self._states

    @property
    def controls(self) -> Array:
        """The controls, (T, K), read-only."""
        return self._controls

    @property
    def angles(self) -> tuple[int, ...]:
        """The state columns that are angles, in ascending order."""
        return self._angles

    def __len__(self) -> int:
        return len(self._controls)

    def __repr__(self) -> str:
        return f"<{self._kind().layout}: {len(self)} steps>"

    def _kind(self) -> Kind:
        return TrajectoryKind(self)

    def _warn_of_wrapping(self) -> None:
        for column in self._angles:
            jumps = np.abs(np.diff(self._states[:, column]))
            reach = np.pi if _keeps_to_one_turn(self._states[:, column]) else np.pi / 2
            suspect = np.abs(jumps - 2 * np.pi) < reach
            if suspect.any():
                step = int(np.argmax(suspect))
                warn(
                    f"the angle in column {column} jumps by {jumps[step]:.2f}, near 2π, from "
                    f"states[{step}] to states[{step + 1}]; if it is wrapped, use numpy.unwrap",
                    DataWarning,
                )


def without_wraps(states: Array, angles: Iterable[int]) -> Array:
    """An angle that keeps to one turn, from -π or from 0, and leaps across it, is wrapped."""
    states = states.copy()
    for values in (states[:, column] for column in angles):
        if _keeps_to_one_turn(values):
            jumps = np.diff(values)
            values[1:] -= (2 * np.pi * np.sign(jumps) * (np.abs(jumps) > _LEAP)).cumsum()
    return states


def _keeps_to_one_turn(angles: Array) -> bool:
    return bool(min(np.abs(angles).max(), np.abs(angles - np.pi).max()) <= _HALF_TURN)


def unwrapped_trajectory(
    states: Array, controls: Array, angles: Iterable[int], names: Names = (None, None)
) -> Trajectory:
    """A trajectory in which a jump near 2π is known to be a real turn, so it gives no warning."""
    trajectory = object.__new__(Trajectory)
    trajectory._hold(states, controls, angles)
    trajectory._names = names
    return trajectory


def step_inputs(states: Array, controls: Array, angles: Sequence[int]) -> Array:
    """The order of cpp/rollout.hpp: sines in the angles' places, then cosines, then controls."""
    columns = list(angles)
    inputs = np.concatenate([states, np.cos(states[:, columns]), controls], axis=1)
    inputs[:, columns] = np.sin(states[:, columns])
    return inputs


@dataclass(frozen=True)
class TrajectoryKind(Kind):
    """A row is one step: from the state and the control to the change of state."""

    data: Trajectory

    is_dynamical = True
    methods = ("step", "rollout")
    stored = ("states", "controls")
    description = (
        "Trajectory with {0.outputs} state columns, {0.inputs} control columns and angles {angles}"
    )
    probe_form = "a tuple (start state ({0.outputs},), controls (T, {0.inputs}))"
    target_label = "change of {}"
    symbols = ("control", "state")
    baselines = ("average_curve", "pooled_gp", "extra_trees", "arx")
    is_stepwise = True
    joins_by_config = False

    @property
    def layout(self) -> Layout:
        data = self.data
        sizes = data.controls.shape[1], data.states.shape[1]
        return Layout(TrajectoryKind, *sizes, data.angles, data._names)

    def rows(self) -> tuple[Array, Array]:
        inputs = step_inputs(self.data.states[:-1], self.data.controls, self.data.angles)
        return inputs, np.diff(self.data.states, axis=0)

    def keyed_rows(self) -> tuple[Array, Array]:
        """It has no times, so a step is known by where it starts."""
        return np.hstack([self.data.states[:-1], self.data.controls]), self.data.states[1:]

    def part(self, rows: Indices) -> list[Data]:
        data = self.data
        return [
            unwrapped_trajectory(
                data.states[s.start : s.stop + 1], data.controls[s], data.angles, data._names
            )
            for s in stretches(rows)
        ]

    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        data = self.data
        angles = np.flatnonzero(np.isin(np.arange(data.states.shape[1])[outputs], data.angles))
        return unwrapped_trajectory(
            data.states[:, outputs], data.controls[:, inputs], angles, names
        )

    def axis(self, input_names: Sequence[str]) -> tuple[Array, str]:
        return np.arange(1.0, len(self.data) + 1), "step"

    def split_few(self) -> tuple[Data, Data] | None:
        states, controls, angles = self.data.states, self.data.controls, self.data.angles
        if len(controls) <= _FEW_STEPS:
            return None
        few = unwrapped_trajectory(states[: _FEW_STEPS + 1], controls[:_FEW_STEPS], angles)
        return few, unwrapped_trajectory(states[_FEW_STEPS:], controls[_FEW_STEPS:], angles)

    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        states = self.data.states
        return *cast(TrajectoryTask, task).step(states[:-1], self.data.controls), states[1:]

    def forecast(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        states, controls = self.data.states, self.data.controls
        parts = [
            cast(TrajectoryTask, task).rollout(
                states[first], controls[first : first + _FORECAST_STEPS]
            )
            for first in range(0, len(controls), _FORECAST_STEPS)
        ]
        mean, variance = map(np.concatenate, zip(*parts, strict=True))
        return mean, variance, states[1:]

    def log(self) -> tuple[Array, Array]:
        return self.data.states, np.vstack([self.data.controls, self.data.controls[-1]])

    def latest(self, rows: int) -> Data:
        data = self.data
        if rows >= len(data):
            return data
        return unwrapped_trajectory(
            data.states[-rows - 1 :], data.controls[-rows:], data.angles, data._names
        )

    def continued(self, later: Data) -> Data | None:
        data = self.data
        if not isinstance(later, Trajectory) or (later.states[0] != data.states[-1]).any():
            return None
        states, controls = (
            np.vstack([data.states, later.states[1:]]),
            np.vstack([data.controls, later.controls]),
        )
        return unwrapped_trajectory(states, controls, data.angles, data._names)

    def probe(self) -> Probe:
        return Probe(self.data.states[0], self.data.controls, self.data._names)

    @staticmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        """The latest of the longest."""
        return max(reversed(probes), key=lambda probe: len(probe.inputs))

    @staticmethod
    def predict_run(task: Task, probe: Probe, horizon: int | None) -> tuple[ArrayLike, ArrayLike]:
        assert probe.start is not None
        return cast(TrajectoryTask, task).rollout(probe.start, probe.inputs[:horizon])

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        return unwrapped_trajectory(arrays["states"], arrays["controls"], angles, names)
