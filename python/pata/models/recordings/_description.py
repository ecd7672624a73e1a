"""How a system behaves about its usual controls, as an engineer names it."""

from collections.abc import Container

import numpy as np
from scipy import signal

from pata.models.recordings._ensemble import Ensemble
from pata.models.recordings._linearisation import INTEGRATES, OperatingPoint
from pata.support import NumericalError

_MOST_GAINS = 16


def behaviour_in_words(ensemble: Ensemble) -> list[str]:
    """Of the leader's linear model, for a system with the family's mean weights."""
    dynamics, excitation = ensemble.leader, ensemble.excitation
    units, controls = dynamics.equations.units, dynamics.layout.titles[0]
    control = dynamics.starts.mean[: len(controls)]
    control = control.clip(*excitation.control_range) if excitation else control
    member = dynamics.known_member(0) if len(dynamics.table) == 1 else dynamics.population
    blind = excitation.blind_controls if excitation else []
    if controls and len(blind) == len(controls):
        return ["The logs cannot show how it responds to its controls."]
    try:
        point = OperatingPoint.under(dynamics, member, control)
    except NumericalError:
        return ["It has no steady state under the logs' mean controls."]
    doubts = point.doubts(ensemble)
    usual = zip(controls, units.unscaled_controls(control), strict=True)
    place = ", ".join(f"{name} = {value:.3g}" for name, value in usual)
    subject, system = (
        "a typical system" if len(dynamics.table) > 1 else "it",
        point.system(ensemble.span),
    )
    return [
        f"Near its steady state{f' at {place}' * bool(place)}, {subject} has:",
        *_modes(system),
        *_gains(system, *dynamics.layout.titles, doubts),
        *(f"  No known gain from {controls[k]}, as {cause}." for k, cause in doubts.items()),
        *["  A reading that drifts."] * (len(system.A) < len(point.system().A)),
    ]


def _modes(system: signal.StateSpace) -> list[str]:
    """Those that die within a step are left out."""
    poles = np.linalg.eigvals(system.A).astype(complex)
    rates = np.log(poles[(poles.imag >= 0) & (np.abs(poles) > 1 / np.e)])
    is_lasting = (rates.imag == 0) & (rates.real > -INTEGRATES)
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


def _gains(
    system: signal.StateSpace, controls: list[str], readings: list[str], doubtful: Container[int]
) -> list[str]:
    """The lasting change of a reading, for one unit of a control. Only a stable system has any."""
    if np.abs(np.linalg.eigvals(system.A)).max(initial=0) > 1 - INTEGRATES:
        return []
    gains = system.D + system.C @ np.linalg.solve(np.eye(len(system.A)) - system.A, system.B)
    lines = [
        f"  A steady gain of {gain:.3g} from {controls[k]} to {readings[p]}."
        for (p, k), gain in np.ndenumerate(gains)
        if k not in doubtful
    ]
    return lines[:_MOST_GAINS] + ["  linearize gives the other gains."] * (len(lines) > _MOST_GAINS)
