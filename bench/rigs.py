"""Simulated and measured rigs, as recordings to learn from and forecasts to make."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas
from numpy.typing import NDArray

import pata

Array = NDArray[np.floating[Any]]
Config = dict[str, float]
TRAINING = [(0.5, 0.1), (2, 0.1), (0.5, 0.6), (2, 0.6), (1.1, 0.35), (0.8, 0.2)]
TESTS = [(0.7, 0.45), (1.4, 0.2), (1.7, 0.5), (1, 0.25)]
FLEETS: dict[str, dict[str, Any]] = {
    "no noise": {"noise": 0},
    "noise of 0.02 rad": {},
    "noise of 0.06 rad": {"noise": 0.06},
    "torque 2 steps late": {"delay": 2},
    "uneven steps": {"jitter": 0.1},
}


class Forecast(NamedTuple):
    config: Config
    log: pata.Recording  # with all its readings
    given: int
    truth: Array

    @property
    def hidden(self) -> pata.Recording:
        readings = np.where(
            np.arange(len(self.log))[:, None] < self.given, self.log.readings, np.nan
        )
        return pata.Recording(self.log.times, readings, self.log.controls, angles=self.log.angles)


class Problem(NamedTuple):
    configs: list[Config]
    runs: list[list[pata.Recording]]  # of each system
    forecasts: list[Forecast]


def integrate(
    rates: Callable[[Array, Array], Array], start: Array, times: Array, controls: Array
) -> Array:
    states = [start]
    for duration, control in zip(np.diff(times), controls, strict=False):
        state, h = states[-1], duration / 4
        for _ in range(4):
            a = rates(state, control)
            b = rates(state + h / 2 * a, control)
            c = rates(state + h / 2 * b, control)
            state = state + h / 6 * (a + 2 * b + 2 * c + rates(state + h * c, control))
        states.append(state)
    return np.array(states)


def pendulum(
    m: float,
    b: float,
    rng: np.random.Generator,
    *,
    noise: float = 0.02,
    delay: int = 0,
    jitter: float = 0.0,
    step: float = 0.05,
    steps: int = 60,
) -> Forecast:
    times = np.append(0, (step * rng.uniform(1 - jitter, 1 + jitter, steps)).cumsum())
    torque = rng.uniform(-3, 3, steps // 4 + 1).repeat(4)[: steps + 1]

    def rates(s: Array, u: Array) -> Array:
        return np.array([s[1], (u - b * s[1] - (1 + 4.9 * m) * np.sin(s[0])) / (0.1 + 0.25 * m)])

    angle = integrate(rates, np.zeros(2), times, np.append(np.zeros(delay), torque))[:, :1]
    log = pata.Recording(times, rng.normal(angle, noise), torque, angles=[0])
    return Forecast({"m": m, "b": b}, log, 21, angle)


def fleet(seed: int, **options: Any) -> Problem:
    rng = np.random.default_rng(seed)
    paces = [0.04 if index % 2 and "jitter" in options else 0.05 for index in range(len(TRAINING))]
    runs = [pendulum(*own, rng, step=h, **options) for own, h in zip(TRAINING, paces, strict=True)]
    tests = [pendulum(*own, rng, **options) for own in TESTS for _ in range(3)]
    return Problem([run.config for run in runs], [[run.log] for run in runs], tests)


def _plant(
    rates: Callable[[Array, Array, float, float], Array], start: list[float], noise: float
) -> Callable[[int], Problem]:
    """Two parameters from 1 to 2, one control from 0 to 1, and only the first state is read."""

    def problem(seed: int) -> Problem:
        rng, times = np.random.default_rng(seed), np.arange(121) * 0.25

        def run(a: float, b: float) -> Forecast:
            controls = rng.random(13).repeat(10)[:121]
            truth = integrate(lambda s, u: rates(s, u, a, b), np.array(start), times, controls)[
                :, :1
            ]
            return Forecast(
                {"a": a, "b": b},
                pata.Recording(times, rng.normal(truth, noise), controls),
                40,
                truth,
            )

        runs = [run(*own) for own in [(1, 1), (1, 2), (2, 1), (2, 2), (1.5, 1.3), (1.2, 1.7)]]
        tests = [run(*own) for own in rng.uniform(1, 2, (10, 2))]
        return Problem([each.config for each in runs], [[each.log] for each in runs], tests)

    return problem


PLANTS = {
    "oven": _plant(
        lambda s, u, a, b: np.array(
            [
                (s[1] - s[0]) / (2 * a) - b * (s[0] - 20) / 10,
                40 * u**2 - (s[1] - s[0]) - 2e-9 * ((s[1] + 273) ** 4 - 293.0**4),
            ]
        ),
        [20.0, 20.0],
        0.2,
    ),
    "two tanks": _plant(
        lambda s, u, a, b: np.array(
            [0.4 * abs(s[1]) ** 0.5 - 0.3 * b * abs(s[0]) ** 0.5, (u - 0.4 * abs(s[1]) ** 0.5) / a]
        ),
        [0.5, 1.0],
        0.01,
    ),
    "motor": _plant(
        lambda s, u, a, b: np.array(
            [
                (2 * s[1] - 0.2 * b * s[0] - 0.1 * np.tanh(5 * s[0])) / a,
                3 * (2 * u - 1 - s[1] - 0.5 * s[0]),
            ]
        ),
        [0.0, 0.0],
        0.02,
    ),
}


def ball_drops(folder: Path) -> list[Problem]:
    """de Silva and others. Each ball is left out in turn."""
    frame, balls = pandas.read_csv(folder / "ball_drops.csv"), []
    for _, rows in frame.groupby("ball"):
        config = {name: float(np.log(rows[name].iloc[0])) for name in ("ounces", "circumference")}
        balls.append(
            (config, [pata.Recording(d.seconds, d.height) for _, d in rows.groupby("drop")])
        )
    return [
        Problem(
            [config for config, _ in balls if config is not own],
            [drops for config, drops in balls if config is not own],
            [Forecast(own, log, 10, log.readings) for log in logs],
        )
        for own, logs in balls
    ]


def battery(folder: Path) -> list[Problem]:
    """Kollmeyer. It is learned at -20, 0 and 25 °C, and forecast at -10 and 10 °C."""
    problem = Problem([], [], [])
    for celsius, rows in pandas.read_csv(folder / "battery.csv").groupby("celsius"):
        config, cycles = {"celsius": float(celsius)}, [own for _, own in rows.groupby("cycle")]
        if celsius in (-20, 0, 25):
            problem.configs.append(config)
            problem.runs.append([pata.Recording(c.seconds, c.voltage, c.current) for c in cycles])
            continue
        for part in (c.iloc[first : first + 180] for c in cycles for first in range(0, 1261, 180)):
            log = pata.Recording(part.seconds, part.voltage, part.current)
            problem.forecasts.append(Forecast(config, log, 60, log.readings))
    return [problem]


def one_machine(training: pata.Recording, forecasts: list[Forecast]) -> Problem:
    return Problem([{}], [[training]], forecasts)
