"""Single machines of the kinds that archives of system identification hold.

Each is learned from one run. The test is another under the same kind of input, and its forecast
is scored against the output without noise.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, cont2discrete, lfilter

import pata
from measuring import size
from rigs import Array, Forecast, Problem, integrate, one_machine

_GIVEN = 50  # readings of the test run


class Run(NamedTuple):
    step: float  # seconds
    controls: Array
    truth: Array
    noise: Array

    @property
    def log(self) -> pata.Recording:
        times = self.step * np.arange(len(self.truth))
        return pata.Recording(times, self.truth + self.noise, self.controls)


def _levels(rng: Generator, rows: int, low: float, high: float, holds: tuple[int, int]) -> Array:
    """Random levels, each held for a random number of rows."""
    return rng.uniform(low, high, rows).repeat(rng.integers(*holds, rows))[:rows]


def _band_limited(rng: Generator, rows: int, cutoff: float) -> Array:
    """With unit variance. The cutoff is a share of the Nyquist frequency."""
    signal = lfilter(*butter(4, cutoff), rng.normal(size=rows))
    return signal / signal.std()


def _coloured(rng: Generator, rows: int, sd: float, pole: float) -> Array:
    return lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.normal(0, sd, rows))


def _response(denominator: list[float], step: float, controls: Array, delay: int = 0) -> Array:
    """Of 1 / denominator(s) from rest, to controls that are held and come `delay` rows late."""
    b, a, _ = cont2discrete(([1], denominator), step)
    return lfilter(np.append(np.zeros(delay), b), a, controls)


def flexible_arm(rng: Generator, rows: int) -> Run:
    """The tip's deflection under a torque: three modes, with 2 to 3% of critical damping."""
    step, torque = 0.01, _band_limited(rng, rows, 0.5)
    modes = [
        (2 * np.pi * 1.8, 0.03, 1.0),
        (2 * np.pi * 7.5, 0.02, -0.3),
        (2 * np.pi * 19, 0.02, 0.1),
    ]
    tip = np.sum([g * _response([w**-2, 2 * z / w, 1], step, torque) for w, z, g in modes], axis=0)
    return Run(step, torque, tip, rng.normal(0, 0.04, rows))


def heat_exchanger(rng: Generator, rows: int) -> Run:
    """Hammerstein: an equal-percentage steam valve, a dead time of nine rows, and two lags."""
    step, opening = 2.0, _levels(rng, rows, 0.1, 0.9, (5, 60))
    steam = 20 ** (opening - 1) - 20**-0.5
    outlet = 55 + 60 * _response([30 * 8, 30 + 8, 1], step, steam, delay=9)
    return Run(step, opening, outlet, _coloured(rng, rows, 0.25, 0.8))


def saturating_sensor(rng: Generator, rows: int) -> Run:
    """Wiener: a damped resonance, read by a sensor that saturates off its centre."""
    step, force = 0.1, _levels(rng, rows, -2, 2, (2, 20))
    position = _response([0.25, 0.35, 1], step, force)
    return Run(step, force, np.tanh(position + 0.3), rng.normal(0, 0.015, rows))


def servo(rng: Generator, rows: int) -> Run:
    """A DC motor's position, which integrates a speed under viscous and dry friction."""
    step, volts = 0.01, _levels(rng, rows, -4, 4, (5, 40))

    def rates(s: Array, u: Array) -> Array:
        return np.array([s[1], 12 * u - 5 * s[1] - 9 * np.tanh(s[1] / 0.02)])

    position = integrate(rates, np.zeros(2), step * np.arange(rows), volts)[:, 0]
    return Run(step, volts, position, rng.normal(0, 0.005, rows))


def stirred_reactor(rng: Generator, rows: int) -> Run:
    """An exothermic reaction, cooled by a jacket. It reads the reactant left in %, and kelvins."""
    step, jacket = 6.0, _levels(rng, rows, 315, 345, (5, 40))

    def rates(s: Array, u: Array) -> Array:
        reaction = s[0] * np.exp(7000 * (1 / 350 - 1 / s[1]))
        heating = 345 - s[1] + 0.6 * reaction + 2 * (u - s[1])
        return np.array([100 - s[0] - reaction, heating]) / 90

    states = integrate(rates, np.array([62.0, 342.5]), step * np.arange(rows), jacket)
    noise = np.column_stack([_coloured(rng, rows, 0.5, 0.6), rng.normal(0, 0.2, rows)])
    return Run(step, jacket, states, noise)


def two_by_two(rng: Generator, rows: int) -> Run:
    """Each of two controls moves both readings through a lag, one 3 rows late and one 11."""
    step, gains, lags, delays = 1.0, [[2.0, -1.3], [0.9, 1.7]], [[14, 22], [9, 17]], (3, 11)
    controls = np.array([np.sign(_levels(rng, rows, -1, 1, (4, 30))) for _ in delays])
    readings = np.zeros((rows, 2))
    for i, j in np.ndindex(2, 2):
        readings[:, i] += gains[i][j] * _response([lags[i][j], 1], step, controls[j], delays[j])
    noise = np.column_stack([_coloured(rng, rows, 0.08, 0.7) for _ in range(2)])
    return Run(step, controls.T, readings, noise)


def slow_oven(rng: Generator, rows: int) -> Run:
    """Its main lag is 400 rows long, and its sensor's zero takes a random walk."""
    step, power = 1.0, _levels(rng, rows, 0, 1, (100, 500))
    celsius = 120 + 200 * _response([400 * 50, 400 + 50, 1], step, power - 0.5)
    drift = rng.normal(0, 0.02, rows).cumsum()
    return Run(step, power, celsius, drift + rng.normal(0, 0.2, rows))


def ball_and_beam(rng: Generator, rows: int) -> Run:
    """A double integrator. A PD controller tilts the beam by the noisy reading of the ball."""
    step, noise = 0.05, rng.normal(0, 0.001, rows)
    set_point = _response([0.3, 1], step, _levels(rng, rows, -0.3, 0.3, (20, 70)))
    tilt, ball = np.zeros(rows), np.zeros(rows)
    position = speed = slope = last = 0.0
    for row in range(rows):
        ball[row], reading = position, position + noise[row]
        slope, last = (slope + (reading - last) / step) / 2, reading
        tilt[row] = np.clip(0.8 * (set_point[row] - reading) - 0.45 * slope, -0.25, 0.25)
        change = 5 / 7 * 9.81 * np.sin(tilt[row]) * step
        position, speed = position + (speed + change / 2) * step, speed + change
    return Run(step, tilt, ball, noise)


def _problem(
    machine: Callable[[Generator, int], Run], rows: int, test_rows: int, seed: int
) -> Problem:
    rng = np.random.default_rng(seed)
    training, test = machine(rng, size(rows, 200)), machine(rng, size(test_rows, 100))
    truth = test.truth.reshape(len(test.truth), -1)
    return one_machine(training.log, [Forecast({}, test.log, _GIVEN, truth)])


SIMULATED: dict[str, Callable[[int], Problem]] = {
    machine.__name__.replace("_", " "): partial(_problem, machine, rows, test_rows)
    for machine, rows, test_rows in (
        (flexible_arm, 1000, 1000),
        (heat_exchanger, 2000, 1000),
        (saturating_sensor, 500, 500),
        (servo, 2000, 1000),
        (stirred_reactor, 1500, 1000),
        (two_by_two, 1200, 800),
        (slow_oven, 4000, 3000),
        (ball_and_beam, 1000, 200),  # Out of its loop, any model's error grows without bound.
    )
}
