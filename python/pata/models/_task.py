"""One system, as a fitted model sees it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from numpy.typing import ArrayLike

from pata.support import Array, InputError, Prediction
from pata.tasks import Layout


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

    def predict(self, x: ArrayLike) -> Prediction:
        """For `Samples`: the outputs at `x`, (n, E) each."""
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

    @abstractmethod
    def _embedded(self) -> Gaussian: ...

    def _unsuited(self, method: str) -> InputError:
        instead = " or ".join(self._layout.kind.methods)
        return InputError(f"{method} does not suit a model of {self._layout}; use {instead}")
