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
from pata.models.recordings.state_space._residuals import correlation_time
from pata.support import Array, Indices, Mask
from pata.tasks import Recording, with_readings

_LOGS, _NODES, _LEAST_NODES = 4, 2000, 200
_LAGS = 6
_MOST_STEPS, _LEAST_STEPS = 200, 4
_MOST_LEAD = 1 / 8  # of a log
_LEAST_MOVES = 8
_CLEAR = 8  # nats, for the best of so many shifts


class DeadTimes(NamedTuple):
    delay: Delay | None = None  # None unless the logs clearly show one
    lead: float = 0.0  # the time at the start of each log that its own controls cannot explain


def dead_times(logs: Sequence[Recording], units: Units, given: Sequence[float]) -> DeadTimes:
    """`given` has the delays that the user knows."""
    count, logs = len(units.control_scales), sorted(logs, key=len, reverse=True)[:_LOGS]
    if not count or units.turns.any():
        return DeadTimes()
    stride = max(len(logs[0]) // _NODES, 1)
    runs = [even_run(log, units, Delay(), stride) for log in logs]
    banks = [
        _Bank.of(run) for run in runs if len(run.steps) >= max(_LEAST_NODES, 8 * _LAGS * count)
    ]
    if not banks:
        return DeadTimes()
    step, nodes = stride * units.step, min(len(bank.readings) for bank in banks)
    steps = np.round(Delay(tuple(given) or (0.0,)).each(count) / step).astype(np.intp)
    if not given and not (steps := _best_shifts(banks, min(nodes // 4, _MOST_STEPS))).any():
        return DeadTimes()
    first = int(steps.max())
    has_lead = _LEAST_STEPS <= first <= _MOST_LEAD * nodes
    has_lead = has_lead and any(bank.moves_before(first) for bank in banks)
    return DeadTimes(Delay(tuple((step * steps).tolist())), float(step * first * has_lead))


def _best_shifts(banks: Sequence["_Bank"], longest: int) -> Indices:
    """For each control, in steps. Zero unless another is clearly better."""
    count = banks[0].lags.shape[1]
    # All shifts are judged on the same nodes. A step test has no early move to spare.
    firsts = [longest * (bank.moves[longest:].sum(axis=0).min() >= _LEAST_MOVES) for bank in banks]

    def errors(steps: Indices) -> list[Array]:
        return [bank.errors(steps, first) for bank, first in zip(banks, firsts, strict=True)]

    def cost(steps: Indices) -> float:
        return sum(
            len(own) / 2 * np.log((own**2).mean(axis=0) + 1e-8).sum() for own in errors(steps)
        )

    steps, each = np.zeros(count, np.intp), np.eye(count, dtype=bool)
    for is_own in [*each] * min(count, 2):
        steps = min((np.where(is_own, shift, steps) for shift in range(longest)), key=cost)
    least = cost(steps) + _CLEAR * correlation_time(errors(steps))
    return steps * [cost(steps * ~is_own) > least for is_own in each]


def without_lead(log: Recording, lead: float) -> Recording:
    """With gaps for its readings in that time, unless it has few others."""
    if not lead:
        return log
    is_early = log.times < log.times[0] + lead
    readings = np.where(is_early[:, None], np.nan, log.readings)
    is_left = np.isfinite(readings).sum() > np.isfinite(log.readings).sum() / 2
    return with_readings(log, readings) if is_left else log


@dataclass(frozen=True)
class _Bank:
    readings: Array
    lags: Array  # (T, K, J): each control's, from rest at its first value
    moves: Mask  # (T - 1, K): where each control changes
    settling: Array  # (T, J)

    @classmethod
    def of(cls, run: Run) -> "_Bank":
        kept = np.exp(-1 / np.geomspace(1, len(run.steps) / 4, _LAGS))
        changes = run.controls - run.controls[0]
        lags = np.stack([lfilter([0, 1 - own], [1, -own], changes, axis=0) for own in kept], axis=2)
        return cls(
            filled(run.readings),
            lags,
            np.diff(changes, axis=0) != 0,
            kept ** np.arange(len(changes))[:, None],
        )

    def moves_before(self, node: int) -> bool:
        """Beyond its noise, which a log that starts at rest does not."""
        noise = np.median(np.abs(np.diff(self.readings, 2, axis=0)), axis=0)
        return bool((self.readings[:node].std(axis=0) > noise + 1e-9).any())

    def errors(self, steps: Indices, first: int) -> Array:
        """Of the readings, from that node on."""
        nodes = np.arange(first, len(self.readings))
        lags = self.lags[(nodes[:, None] - steps).clip(0), np.arange(len(steps))].reshape(
            len(nodes), -1
        )
        # The first state is unknown, and the readings may drift.
        terms = np.column_stack([lags, self.settling[: len(nodes)], nodes**0, nodes / nodes[-1]])
        gram = terms.T @ terms + 1e-9 * len(nodes) * np.eye(terms.shape[1])
        readings = self.readings[first:]
        return readings - terms @ np.linalg.solve(gram, terms.T @ readings)
