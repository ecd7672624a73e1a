"""How a system behaves about its usual controls, as an engineer names it."""

import itertools

import numpy as np
from scipy import signal

from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._linearisation import OperatingPoint
from pata.support import NumericalError

_MOST_GAINS = 16
_LASTING = 1e-6  # of itself: a mode that falls by less in a step integrates


def behaviour_in_words(dynamics: Dynamics) -> list[str]:
    """Of the linear model, for a system with the family's mean weights."""
    units, controls = dynamics.equations.units, dynamics.layout.titles[0]
    control = dynamics.starts.mean[: len(controls)]
    member = dynamics.known_member(0) if len(dynamics.table) == 1 else dynamics.population
    try:
        system = OperatingPoint.under(dynamics, member, control).system()
    except NumericalError:
        return ["It has no steady state under the logs' mean controls."]
    usual = zip(controls, units.control_offsets + units.control_scales * control, strict=True)
    place = ", ".join(f"{name} = {value:.3g}" for name, value in usual)
    subject = "a typical system" if len(dynamics.table) > 1 else "it"
    return [
        f"Near its steady state{f' at {place}' * bool(place)}, {subject} has:",
        *_modes(system),
        *_gains(system, *dynamics.layout.titles),
    ]


def _modes(system: signal.StateSpace) -> list[str]:
    """Those that die within a step are left out."""
    poles = np.linalg.eigvals(system.A).astype(complex)
    rates = np.log(poles[(poles.imag >= 0) & (np.abs(poles) > 1 / np.e)])
    is_lasting = (rates.imag == 0) & (rates.real > -_LASTING)
    rates = np.array(sorted(rates[~is_lasting] / system.dt, key=abs))
    lags = [f"{-1 / rate.real:.3g}" for rate in rates if not rate.imag]
    swings = [
        f"{abs(rate) / (2 * np.pi):.3g} (damping ratio {-rate.real / abs(rate):.2g})"
        for rate in rates
        if rate.imag
    ]
    return [
        *[f"  Time constants: {', '.join(lags)}."] * bool(lags),
        *[f"  Resonances, in cycles per unit of time: {', '.join(swings)}."] * bool(swings),
        *[f"  Modes that integrate or grow: {is_lasting.sum()}."] * bool(is_lasting.any()),
    ] or ["  No mode that lasts longer than a step."]


def _gains(system: signal.StateSpace, controls: list[str], readings: list[str]) -> list[str]:
    """The lasting change of a reading, for one unit of a control. Only a stable system has any."""
    if np.abs(np.linalg.eigvals(system.A)).max(initial=0) > 1 - _LASTING:
        return []
    gains = system.D + system.C @ np.linalg.solve(np.eye(len(system.A)) - system.A, system.B)
    pairs = zip(itertools.product(readings, controls), gains.ravel(), strict=True)
    lines = [f"  A steady gain of {gain:.3g} from {u} to {y}." for (y, u), gain in pairs]
    return lines[:_MOST_GAINS] + ["  linearize gives the other gains."] * (len(lines) > _MOST_GAINS)
