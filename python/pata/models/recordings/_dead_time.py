"""Dead times from the response of a bank of lags, before any model is fitted.

Noise misleads a fit to single steps about a slow process's dead time, so this one is to the whole
response. During the dead time, a log that starts in mid-run follows controls that nobody logged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from pata.models.baselines._arx import filled
from pata.models.recordings._grid import even_run
from pata.models.recordings._units import Delay, Run, Units
from pata.support import Array, Indices
from pata.tasks import Recording, with_readings

_LOGS, _NODES, _LEAST_NODES = 4, 2000, 200
_LAGS = 6
_MOST_STEPS, _LEAST_STEPS = 200, 4
_MOST_LEAD = 1 / 8  # of a log
_CLEAR = np.log(1.5)  # between mean squared errors


class DeadTimes(NamedTuple):
    delay: Delay | None = None  # None unless the logs clearly show one
    lead: float = 0.0  # the time at the start of each log that its own controls cannot explain


def dead_times(logs: Sequence[Recording], units: Units, given: Sequence[float]) -> DeadTimes:
    """`given` has the delays that the user knows."""
    count, logs = len(units.control_scales), sorted(logs, key=len, reverse=True)[:_LOGS]
    stride = max(len(logs[0]) // _NODES, 1)
    runs = [even_run(log, units, Delay(), stride) for log in logs]
    banks = [
        _Bank.of(run) for run in runs if len(run.steps) >= max(_LEAST_NODES, 8 * _LAGS * count)
    ]
    if not (banks and count) or units.turns.any():
        return DeadTimes()
    step, nodes = stride * units.step, min(len(bank.readings) for bank in banks)
    longest = min(nodes // 4, _MOST_STEPS)

    def misfit(steps: Indices) -> float:
        return float(np.mean([bank.misfit(steps, longest) for bank in banks]))

    steps = np.round(Delay(tuple(given) or (0.0,)).each(count) / step).astype(np.intp)
    for control in [*range(count)] * min(count, 2) if not given else ():
        options = [np.where(np.arange(count) == control, own, steps) for own in range(longest)]
        steps = min(options, key=misfit)
    if not given and misfit(0 * steps) - misfit(steps) < _CLEAR:
        return DeadTimes()
    first = int(steps.max())
    has_lead = _LEAST_STEPS <= first <= _MOST_LEAD * nodes
    has_lead = has_lead and any(bank.moves_before(first) for bank in banks)
    return DeadTimes(Delay(tuple((step * steps).tolist())), float(step * first * has_lead))


def without_lead(log: Recording, lead: float) -> Recording:
    """With gaps for its readings in that time, unless it has few others."""
    is_early = log.times < log.times[0] + lead
    readings = np.where(is_early[:, None], np.nan, log.readings)
    is_left = np.isfinite(readings).sum() > np.isfinite(log.readings).sum() / 2
    return with_readings(log, readings) if lead and is_left else log


@dataclass(frozen=True)
class _Bank:
    readings: Array
    lags: Array  # (T, K, J): each control's, from rest at its first value
    settling: Array  # (T, J)

    @classmethod
    def of(cls, run: Run) -> "_Bank":
        kept = np.exp(-1 / np.geomspace(1, len(run.steps) / 4, _LAGS))
        changes = run.controls - run.controls[0]
        lags = np.stack([lfilter([0, 1 - own], [1, -own], changes, axis=0) for own in kept], axis=2)
        return cls(filled(run.readings), lags, kept ** np.arange(len(changes))[:, None])

    def moves_before(self, node: int) -> bool:
        """Beyond its noise, which a log that starts at rest does not."""
        noise = np.median(np.abs(np.diff(self.readings, 2, axis=0)), axis=0)
        return bool((self.readings[:node].std(axis=0) > noise + 1e-9).any())

    def misfit(self, steps: Indices, first: int) -> float:
        """The mean logarithm of the readings' squared errors, from that node on."""
        nodes = np.arange(first, len(self.readings))
        lags = self.lags[nodes[:, None] - steps, np.arange(len(steps))].reshape(len(nodes), -1)
        # The first state is unknown, and the readings may drift.
        terms = np.column_stack([lags, self.settling[: len(nodes)], nodes**0, nodes / nodes[-1]])
        gram = terms.T @ terms + 1e-9 * len(nodes) * np.eye(terms.shape[1])
        errors = self.readings[first:] - terms @ np.linalg.solve(
            gram, terms.T @ self.readings[first:]
        )
        return float(np.log((errors**2).mean(axis=0) + 1e-8).mean())
