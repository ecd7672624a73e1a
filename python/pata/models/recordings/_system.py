"""A family's equations and noise: all that filtering a log takes, but for one system's weights."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pata.models.core._protocol import Stored
from pata.models.recordings._units import Delay, Run, Units
from pata.support import Array
from pata.tasks import Layout, Recording

_CENTRING_NODES, _FARTHEST_START = 100, 8.0
FARTHEST = 100_000  # standard deviations; the core holds states that diverge beyond this


class Detail(IntEnum):
    """What the filter returns beside the likelihood. cpp/filter.hpp has the same."""

    COST = 0
    PATH = 1  # each row's readings and states, given the rows before it
    SMOOTHED = 2  # given all rows


class Start(NamedTuple):
    """A Gaussian state, and how its mean depends on the weights."""

    mean: Array
    covariance: Array
    sensitivity: Array | None = None

    def padded(self, states: int) -> "Start":
        """With further states, which are zero."""
        added = 0, states - len(self.mean)
        return Start(np.pad(self.mean, added), np.pad(self.covariance, added))


class Evidence(NamedTuple):
    """The likelihood of some runs, as a quadratic around the weights that they were filtered by."""

    cost: float
    information: Array
    information_vector: Array  # the gradient at zero


@dataclass(frozen=True, kw_only=True, eq=False)
class Equations(ABC):
    """Of one form. Everything else in this package works alike for every form."""

    form: ClassVar[str]  # its name in a file

    delay: Delay
    reading_noise: Array  # (P,) variances
    state_noise: Array  # (S,) variances per unit of time
    disturbances: int = 0  # The last states are so many constant ones, as a controller adds them.

    @property
    @abstractmethod
    def units(self) -> Units: ...

    @property
    @abstractmethod
    def native(self) -> Any:
        """The core's model, which has `filter` and `integrate`."""

    @property
    @abstractmethod
    def hidden_states(self) -> int: ...

    @property
    @abstractmethod
    def read_states(self) -> int:
        """How many of the first states are the readings themselves."""

    @abstractmethod
    def all_weights(self, weights: Array) -> Array:
        """The learned ones, and then those that are fixed."""

    @abstractmethod
    def run(self, log: Recording) -> Run: ...

    @abstractmethod
    def unknown_start(self, run: Run) -> Start: ...

    @abstractmethod
    def sizes(self, weights: Array) -> Array:
        """How large each weight usually is, from those of several systems."""

    @abstractmethod
    def changes(
        self, weights: Array, root: Array, run: Run, start: Start | None, mean: Array
    ) -> Iterator[Array]:
        """How each column of `root` changes the mean: (columns, nodes, P), a stretch at a time."""

    @abstractmethod
    def paths(
        self, weights: Array, starts: Array, times: Array, controls: Array, rate: float
    ) -> Array:
        """The readings at those `times` that are after zero, (N, steps, P), from states at zero.

        `controls` is (N, len(times) - 1, K), and each holds from its time on. All but the times
        are in the filter's units. `rate` is the fastest at which a state changes.
        """

    @abstractmethod
    def with_disturbances(self) -> Self:
        """With a state for each constant disturbance that may act. It has no noise yet."""

    @abstractmethod
    def in_words(self, layout: Layout) -> list[str]: ...

    @abstractmethod
    def stored(self) -> Stored:
        """What its form adds to the fields of this class."""

    @classmethod
    @abstractmethod
    def restore(cls, stored: Stored, units: Units, **common: Any) -> Self: ...

    def with_further_terms(self, fitted: int) -> tuple[Self, int]:
        """For a system unlike the `fitted` weights' own; and how many weights were added."""
        return self, 0

    @property
    def states(self) -> int:
        return len(self.state_noise)

    @property
    def row_noise(self) -> Array:
        """The variance of the noise in one row of a log."""
        return self.reading_noise

    @property
    def noises(self) -> Array:
        return np.append(self.reading_noise, self.state_noise)

    def __getstate__(self) -> dict[str, Any]:
        """Another process compiles it again."""
        return {name: value for name, value in vars(self).items() if name != "native"}

    @property
    def step(self) -> float:
        """The usual one, in the user's time."""
        return self.units.step

    @property
    def machine_states(self) -> int:
        """How many of the first states are the system's own, and not those of its noise."""
        return self.states - self.disturbances

    def idle_run(self, control: Array, steps: int) -> Run:
        """Steps of the usual length under one control, without readings."""
        count, controls = len(self.reading_noise), np.tile(control, (steps, 1))
        return Run(
            np.full(steps, self.step / self.units.time),
            np.full((steps, count), np.nan),
            controls,
            np.zeros(count),
            np.arange(steps),
            np.zeros(steps),
            0 * controls,
            control,
            control,
        )

    def with_noise(self, reading_noise: Array, state_noise: Array) -> Self:
        """A copy that shares what was compiled, as a fit changes the noise at every step."""
        changed = object.__new__(type(self))
        self.native  # noqa: B018
        vars(changed).update(vars(self))
        vars(changed).update(reading_noise=reading_noise, state_noise=state_noise)
        return changed

    def with_noise_scales(self, factors: Array) -> Self:
        return self.with_noise(factors[0] * self.reading_noise, factors[1] * self.state_noise)

    def filter(
        self,
        weights: Array,
        run: Run,
        start: Start | None = None,
        *,
        learns: bool = False,
        detail: Detail = Detail.COST,
    ) -> Any:
        """The core's `Filtered`. It has sensitivities to the weights if it `learns`."""
        mean, covariance, sensitivity = start or self.unknown_start(run)
        if sensitivity is None or not learns:
            sensitivity = np.zeros((len(mean), len(weights) * learns))
        noises = self.reading_noise, self.state_noise
        return self.native.filter(
            self.all_weights(weights), run.native, *noises, mean, covariance, sensitivity, detail
        )

    def centred_start(self, weights: Array, run: Run) -> Start:
        """Unknown, but about the state that the first readings show. The filter then linearises
        the equations where the run really was, as an iterated smoother does.
        """
        start = self.unknown_start(run)
        found = self.filter(weights, run.nodes(slice(_CENTRING_NODES)), detail=Detail.SMOOTHED)
        is_sound = np.isfinite(found.cost) and np.abs(found.states[0]).max() < _FARTHEST_START
        return start._replace(mean=found.states[0]) if is_sound else start

    def learning_start(self, weights: Array, run: Run) -> Start | None:
        """From which weights are learned. None is the unknown start, where that is good enough."""
        return None

    def evidence(self, weights: Array, runs: Sequence[Run], start: Start | None = None) -> Evidence:
        found = [
            self.filter(weights, run, start or self.learning_start(weights, run), learns=True)
            for run in runs
        ]
        if not all(
            np.isfinite(each.cost) and abs(each.information).max(initial=0) < 1e150
            for each in found
        ):
            return Evidence(np.inf, np.zeros((len(weights), len(weights))), 0 * weights)
        information = sum((each.information for each in found), np.zeros((len(weights),) * 2))
        score = sum((each.score for each in found), 0 * weights)
        return Evidence(
            sum(each.cost for each in found), information, score + information @ weights
        )
