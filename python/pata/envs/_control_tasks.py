"""The built-in control tasks. An angle is zero where its rod hangs straight on."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from pata.envs._control_task import Mechanism, Trial
from pata.support import Array
from pata.tasks import Config, Space

_GRAVITY = 9.82
_HELD_STEPS = 10


class SwingUp(Mechanism):
    """A trial succeeds if the tip ends near the upright point above the origin, and stays there."""

    tolerance = 0.08  # metres
    speed_cost: float

    @abstractmethod
    def gaps(self, config: Config, states: Array) -> Array:
        """The tip's squared distance from that point."""

    def cost(self, config: Config) -> Callable[..., Array]:
        def cost(states: Array, controls: Array) -> Array:
            gaps, speeds = self.gaps(config, states), (states[..., 2:] ** 2).sum(axis=-1)
            # Its cusp keeps the pull strong near the goal, where a square would fade.
            near = np.sqrt(gaps + 0.01) + self.speed_cost * speeds * np.exp(-4 * gaps)
            effort = ((controls / self.bounds[1]) ** 2).sum(axis=-1)
            return (near + 0.01 * effort).sum(axis=1)

        return cost

    def succeeded(self, config: Config, trial: Trial) -> bool:
        return bool((self.gaps(config, trial.states[-_HELD_STEPS:]) < self.tolerance**2).all())


class CartPole(SwingUp):
    """After Sæmundsson, Hofmann and Deisenroth: a uniform pole on a cart of 0.5 kg."""

    def __init__(self) -> None:
        self.space = Space({"mass": (0.4, 0.9), "length": (0.5, 0.8)})
        self.tests = [{"mass": m, "length": size} for m in (0.7, 0.9) for size in (0.5, 0.7)]
        self.bounds, self.step, self.steps, self.horizon = (
            (np.array([-20.0]), np.array([20.0])),
            0.1,
            30,
            10,
        )
        self.angles, self.start_range, self.speed_cost = (1,), (0.2, 0.5, 0.2, 0.2), 0.002

    def accelerations(self, config: Config, states: Array, controls: Array) -> list[Array]:
        mass, length, sin, cos = (
            config["mass"],
            config["length"],
            np.sin(states[1]),
            np.cos(states[1]),
        )
        push = controls[0] - 0.1 * states[2] + mass * length / 2 * states[3] ** 2 * sin
        cart = (push + 0.75 * mass * _GRAVITY * sin * cos) / (0.5 + mass * (1 - 0.75 * cos**2))
        return [cart, -1.5 / length * (cart * cos + _GRAVITY * sin)]

    def gaps(self, config: Config, states: Array) -> Array:
        length, angle = config["length"], states[..., 1]
        return (states[..., 0] + length * np.sin(angle)) ** 2 + (length * (1 + np.cos(angle))) ** 2

    def rods(self, config: Config, states: Array) -> Array:
        cart = states[:, :1] * [1, 0]
        tip = cart + _rod(config["length"], states[:, 1])
        return np.array([cart[None] + [[[-0.1, 0]], [[0.1, 0]]], [cart, tip]]).transpose(2, 0, 1, 3)


class TwoLinks(Mechanism):
    """Two uniform rods in a vertical plane. The second angle is that of the elbow."""

    angles, rod_mass, damping = (0, 1), 0.5, 0.05

    def accelerations(self, config: Config, states: Array, controls: Array) -> list[Array]:
        (upper, lower), load, mass = self._lengths(config), config.get("load", 0.0), self.rod_mass
        shoulder, elbow, first, second = states
        outer, link = (mass / 3 + load) * lower**2, (mass / 2 + load) * upper * lower
        cross = outer + link * np.cos(elbow)
        inner = (4 * mass / 3 + load) * upper**2 + 2 * cross - outer
        swing, weight = link * np.sin(elbow), _GRAVITY * link / upper * np.sin(shoulder + elbow)
        top = controls[0] - self.damping * first + swing * second * (2 * first + second) - weight
        top = top - _GRAVITY * (1.5 * mass + load) * upper * np.sin(shoulder)
        bottom = controls[1:].sum(axis=0) - self.damping * second - swing * first**2 - weight
        size = inner * outer - cross**2
        return [(outer * top - cross * bottom) / size, (inner * bottom - cross * top) / size]

    def rods(self, config: Config, states: Array) -> Array:
        upper, lower = self._lengths(config)
        elbow = _rod(upper, states[:, 0])
        tip = elbow + _rod(lower, states[:, 0] + states[:, 1])
        return np.array([[0 * elbow, elbow], [elbow, tip]]).transpose(2, 0, 1, 3)

    def _lengths(self, config: Config) -> tuple[float, float]:
        return config.get("upper_length", 0.5), config.get("lower_length", 0.4)


class Pendubot(TwoLinks, SwingUp):
    """Only the shoulder has a motor."""

    def __init__(self) -> None:
        self.space = Space({"upper_length": (0.4, 0.6), "lower_length": (0.5, 0.8)})
        self.tests = [
            {"upper_length": a, "lower_length": b} for a in (0.45, 0.55) for b in (0.55, 0.75)
        ]
        self.bounds, self.step, self.steps, self.horizon = (
            (np.array([-7.0]), np.array([7.0])),
            0.075,
            50,
            16,
        )
        self.start_range, self.speed_cost = (0.1,) * 4, 0.002

    def gaps(self, config: Config, states: Array) -> Array:
        (upper, lower), shoulder = self._lengths(config), states[..., 0]
        across = upper * np.sin(shoulder) + lower * np.sin(outer := shoulder + states[..., 1])
        return across**2 + (upper * (1 + np.cos(shoulder)) + lower * (1 + np.cos(outer))) ** 2


class Arm(TwoLinks):
    """It carries a load along a path, which would take the elbow past its limit.

    A trial succeeds if the limit is kept, and the angles stay near the path.
    """

    tolerance, encoder_noise, damping, excitation = 0.07, 0.005, 0.2, 0.25

    def __init__(self) -> None:
        self.space, self.tests = (
            Space({"load": (0.0, 1.5)}),
            [{"load": m} for m in (0.2, 0.6, 1.0, 1.4)],
        )
        self.bounds = np.array([-25.0, -12.0]), np.array([25.0, 12.0])
        self.limits = np.full(2, -np.inf), np.array([np.inf, 1.1])
        self.step, self.steps, self.horizon, self.start_range = 0.05, 60, 8, (0.05,) * 4

    def path(self, steps: Array) -> Array:
        return (1 - np.cos(self.step * steps[:, None] * [2.5, 3.5])) * [0.5, 0.6]

    def cost(self, config: Config) -> Callable[..., Array]:
        def cost(states: Array, controls: Array, step: int) -> Array:
            errors = states[..., :2] - self.path(step + 1.0 + np.arange(states.shape[1]))
            changes = np.diff(controls / self.bounds[1], axis=1)
            return (errors**2).sum(axis=(1, 2)) + 0.01 * (changes**2).sum(axis=(1, 2))

        return cost

    def error(self, trial: Trial) -> float:
        """The root mean square of the angles' errors."""
        errors = trial.states[:, :2] - self.path(np.arange(len(trial.states), dtype=float))
        return float(np.sqrt(np.mean(errors**2)))

    def keeps_limits(self, trial: Trial) -> bool:
        return self.limits is None or bool((trial.states[:, :2] <= self.limits[1]).all())

    def succeeded(self, config: Config, trial: Trial) -> bool:
        return self.keeps_limits(trial) and self.error(trial) < self.tolerance


def _rod(length: float, angle: Array) -> Array:
    return length * np.column_stack([np.sin(angle), -np.cos(angle)])


CONTROL_TASKS: dict[str, Callable[[], Mechanism]] = {
    "cartpole": CartPole,
    "pendubot": Pendubot,
    "arm": Arm,
}
