"""A job for a controller on a family of systems, such as swinging up a pole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pata.support import Array, DivergedError, takes
from pata.tasks import Config, Data, Recording, Space, unwrapped_trajectory

Act = Callable[[Array], Array]  # from what the sensors show to a control
_SUBSTEP = 0.0125  # seconds


class Trial(NamedTuple):
    states: Array  # the true ones, from the start on
    controls: Array
    data: Data  # as the sensors showed it


class ControlTask(ABC):
    space: Space
    tests: list[Config]  # systems on which first trials are judged
    bounds: tuple[Array, Array]
    limits: tuple[Array, Array] | None = None
    step: float  # seconds
    steps: int  # of a trial
    horizon: int
    excitation = 0.5  # the share of the bounds that random controls use

    @abstractmethod
    def cost(self, config: Config) -> Callable[..., Array]:
        """As a `Controller` takes it."""

    @abstractmethod
    def run(self, config: Config, act: Act, generator: np.random.Generator) -> Trial: ...

    @abstractmethod
    def succeeded(self, config: Config, trial: Trial) -> bool | None:
        """None if the task has no test of success."""

    @abstractmethod
    def rods(self, config: Config, states: Array) -> Array:
        """A drawing of each state: the two ends of each part in a plane, (T, parts, 2, 2)."""

    def cost_of(self, config: Config, trial: Trial) -> float:
        """The mean over its stretches, each as long as the horizon."""
        cost, size, totals = self.cost(config), min(self.horizon, len(trial.controls)), []
        for first in range(0, len(trial.controls) - size + 1, size):
            own = partial(cost, step=first) if takes(cost, "step") else cost
            rows = slice(first, first + size)
            totals.append(own(trial.states[None, 1:][:, rows], trial.controls[None, rows]))
        return float(np.mean(totals))


class Mechanism(ControlTask):
    """It has equations of motion. The state is the positions, and then the velocities."""

    angles: tuple[int, ...]
    start_range: tuple[float, ...]  # to either side of zero
    encoder_noise: float | None = None  # If it is set, only the positions are read.

    @abstractmethod
    def accelerations(self, config: Config, states: Array, controls: Array) -> list[Array]:
        """From arrays that have a row for each state and each control."""

    def simulate(
        self, config: Config, start: Array, controls: Array, substep: float = _SUBSTEP
    ) -> Array:
        """The true paths, (N, H, D), by the classical Runge-Kutta method."""
        state, path = np.broadcast_to(start, (len(controls), start.shape[-1])).T, []
        h = self.step / (substeps := round(self.step / substep))

        def rates(s: Array, u: Array) -> Array:
            return np.array([*s[len(s) // 2 :], *self.accelerations(config, s, u)])

        with np.errstate(all="ignore"):  # Callers check the result.
            for u in controls.transpose(1, 2, 0):
                for _ in range(substeps):
                    a = rates(state, u)
                    b = rates(state + h / 2 * a, u)
                    c = rates(state + h / 2 * b, u)
                    state = state + h / 6 * (a + 2 * b + 2 * c + rates(state + h * c, u))
                path.append(state)
        return np.array(path).transpose(2, 0, 1)

    def run(self, config: Config, act: Act, generator: np.random.Generator) -> Trial:
        def sensed(state: Array) -> Array:
            noise = self.encoder_noise
            return state if noise is None else generator.normal(state[: len(state) // 2], noise)

        states = [generator.uniform(-1, 1, len(self.start_range)) * self.start_range]
        seen, acted = [sensed(states[0])], []
        for index in range(self.steps):
            acted.append(act(seen[-1]))
            states.append(self.simulate(config, states[-1], acted[-1][None, None])[0, 0])
            if not np.isfinite(states[-1]).all():
                raise DivergedError(f"the simulation diverged in step {index}")
            seen.append(sensed(states[-1]))
        path, controls, times = np.array(states), np.array(acted), self.step * np.arange(len(seen))
        if self.encoder_noise is None:
            return Trial(path, controls, unwrapped_trajectory(path, controls, self.angles))
        return Trial(
            path, controls, Recording(times, seen, [*acted, acted[-1]], angles=self.angles)
        )
