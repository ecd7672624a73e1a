"""What a model's `task` method returns: one system, ready to be predicted."""

from typing import TYPE_CHECKING, Protocol

from numpy.typing import ArrayLike

from pata.support import Array

if TYPE_CHECKING:
    from pata.tasks._recording import Recording


class SamplesTask(Protocol):
    def predict(self, x: Array, /) -> tuple[ArrayLike, ArrayLike]:
        """The mean and variance of the outputs at each row of `x`, (n, E) each."""


class TrajectoryTask(Protocol):
    def step(self, states: Array, controls: Array, /) -> tuple[ArrayLike, ArrayLike]:
        """The mean and variance of the state that follows each row, (T, D) each."""

    def rollout(self, state: Array, controls: Array, /) -> tuple[ArrayLike, ArrayLike]:
        """The mean and variance of the state after each control, open loop, (T, D) each."""


class RecordingTask(Protocol):
    def predict(self, log: "Recording", /) -> tuple[ArrayLike, ArrayLike]:
        """The mean and variance of the readings at each row, given those that are not NaN."""


# A task has the methods for the kind of data that its model was fitted to.
Task = SamplesTask | TrajectoryTask | RecordingTask
