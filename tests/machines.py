"""Small simulated machines, whose truth is known."""

import numpy as np
from scipy.signal import lfilter

import pata

GAINS = 1.0, 1.4, 2.0, 2.5, 3.0
CONFIGS = [{"gain": gain} for gain in GAINS]


def steps(seed, rows, hold=8, low=0.0, high=1.0):
    return np.random.default_rng(seed).uniform(low, high, rows).repeat(hold)[:rows]


def lag(u, constant, delay=0):
    """From rest, under controls that were zero before."""
    kept = np.exp(-1 / constant)
    return lfilter([0] * (delay + 1) + [1 - kept], [1, -kept], u)


def logged(y, u, noise=0.01, seed=0):
    return pata.Recording(np.arange(len(y)), np.random.default_rng(seed).normal(y, noise), u)


def heated(gain, u):
    """A heater behind a dead time and a sensor's lag."""
    return 20 + gain * lag(lag(u, 10, delay=3), 3)


def heater_logs():
    controls = [steps(seed, 100) for seed in range(len(GAINS))]
    return [logged(heated(g, u), u, seed=int(10 * g)) for g, u in zip(GAINS, controls, strict=True)]


def forecast(task, y, u, given):
    """The errors and the standard deviations after the given rows."""
    log = pata.Recording(np.arange(len(y)), np.where(np.arange(len(y)) < given, y, np.nan), u)
    mean, variance = task.predict(log)
    return (mean[:, 0] - y)[given:], np.sqrt(variance[given:, 0])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


RESONANT = [0, 0.2, 0.1], np.poly(0.93 * np.exp(1j * np.array([0.4, 1.3, -0.4, -1.3]))).real
