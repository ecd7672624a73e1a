"""Moves logs between the user's units and the filter's, and delays their controls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.gp import native
from pata.models.core._warps import Range
from pata.support import Array, Indices, InputError, Mask, offset_and_scale
from pata.tasks import Recording, unwrapped, wraps

LEAST_NOISE = 1e-7  # of a reading's variance; the errors of integration are about as large
DELAY_STEPS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128)  # to try
_LEVELS = 1000  # into which a control's range is cut, to find a value that recurs
_SETTLING_NODES = 8
_LONGEST_STEP = 3  # usual steps; a longer one is cut up
_MOST_ADDED_ROWS = 2_000_000


class Delay(NamedTuple):
    """How late the controls act. Each field has one number for all controls, or one for each."""

    times: tuple[float, ...] = (0.0,)
    # What they usually were before a log, as a share of their first value: zero for a cold start.
    held: tuple[float, ...] = (1.0,)

    @property
    def longest(self) -> float:
        return max(self.times)

    def each(self, controls: int) -> Array:
        return np.broadcast_to(self.times, controls).astype(float) if controls else np.zeros(0)

    def with_time(self, control: int, time: float, controls: int) -> "Delay":
        return self._replace(times=_changed(self.times, control, max(time, 0.0), controls))

    def with_held(self, control: int, share: float, controls: int) -> "Delay":
        return self._replace(held=_changed(self.held, control, share, controls))

    def sources(self, times: Array, nodes: Array, controls: int) -> Indices:
        """The row whose control acts at each node, (nodes, K); -1 before the first."""
        return np.searchsorted(times, nodes[:, None] - self.each(controls), side="right") - 1


def _changed(values: tuple[float, ...], place: int, value: float, count: int) -> tuple[float, ...]:
    return tuple(np.where(np.arange(count) == place, value, values).tolist())


@dataclass(frozen=True)
class Run:
    """A log in the filter's units, at the nodes through which some equations step."""

    steps: Array
    readings: Array
    controls: Array  # as they act, after the delay
    periods: Array
    rows: Indices  # the node of each of the log's own rows
    offsets: Array  # by what share of a step each of those rows is after its node
    early: Array  # what share of each control is from before the log's first row
    before: Array  # what those controls are taken to be
    first_controls: Array

    @cached_property
    def native(self) -> Any:
        return native.core.Log(self.steps, self.readings, self.controls, self.periods)

    def nodes(self, part: slice) -> "Run":
        first, end, _ = part.indices(len(self.steps))
        kept = (first <= self.rows) & (self.rows < end)
        cut = {
            name: getattr(self, name)[part] for name in ("steps", "readings", "controls", "early")
        }
        return replace(self, rows=self.rows[kept] - first, offsets=self.offsets[kept], **cut)

    def with_before(self, controls: Array) -> "Run":
        if not self.early.any():
            return self
        moved = self.controls + self.early * (controls - self.before)
        return replace(self, controls=moved, before=controls)

    def from_first_reading(self) -> "Run":
        first = int(np.isfinite(self.readings).any(axis=1).argmax())
        return self.nodes(slice(first, None)) if first else self

    def past_its_start(self) -> "Run | None":
        """From a little after its logged controls act. None if that leaves too few readings."""
        first = np.count_nonzero(self.early.any(axis=1)) + _SETTLING_NODES
        later = self.nodes(slice(first, None))
        is_enough = np.isfinite(later.readings).any(axis=1).sum() > _SETTLING_NODES
        return later.from_first_reading() if is_enough else None

    def at_rows(self, values: Array) -> Array:
        """From values at the nodes, along the last axis but one."""
        found = values[..., self.rows, :]
        if self.offsets.any():
            others = (self.rows + np.sign(self.offsets).astype(int)).clip(0, len(self.steps) - 1)
            found = found + np.abs(self.offsets)[:, None] * (values[..., others, :] - found)
        return found

    def rows_from(self, row: int) -> "Run":
        return self.nodes(slice(self.rows[row], None))

    def rows_before(self, row: int) -> "Run":
        """It ends with the step up to that row."""
        return self.nodes(slice(self.rows[row]))

    @cached_property
    def first_readings(self) -> Array:
        rows = np.isfinite(self.readings).argmax(axis=0)
        return np.nan_to_num(self.readings[rows, range(len(rows))])

    @cached_property
    def count(self) -> int:
        """Of the readings that are not missing."""
        return int(np.isfinite(self.readings).sum())


@dataclass(frozen=True)
class Units:
    """Readings and controls get a spread of one. So do rates of change, in their `paces`."""

    offsets: Array  # (P,)
    scales: Array
    control_offsets: Array  # (K,)
    control_scales: Array
    paces: Array  # (P,): the time in which a reading changes by its spread
    step: float  # the usual one
    is_angle: Mask
    turns: Mask  # whether an angle goes so far round that only its sine and cosine can matter
    rate_of: Indices  # for a reading that is the rate of change of another, that one; else -1

    @classmethod
    def of(cls, logs: Sequence[Recording]) -> "Units":
        smooth = [unwrapped(log) for log in logs]
        readings, controls = np.concatenate(smooth), np.concatenate([log.controls for log in logs])
        for column in np.flatnonzero(np.isfinite(readings).sum(axis=0) < 3):
            raise InputError(f"reading {column} has fewer than 3 values in all logs together")
        steps = np.concatenate([np.diff(log.times) for log in logs])
        if len(steps) < 4:
            raise InputError(f"the logs have {len(steps)} steps in all; a fit needs at least 4")
        offsets, scales = offset_and_scale(readings)
        is_angle = np.isin(np.arange(len(scales)), logs[0].angles)
        turns = is_angle & (np.nanmax(readings, axis=0) - np.nanmin(readings, axis=0) > np.pi)
        scales = np.where(is_angle, np.minimum(scales, 1.0), scales)
        control_offsets = np.array([_resting_level(own) for own in controls.T])
        control_scales = offset_and_scale(controls)[1]
        paces = np.array([_pace(logs, [y[:, p] / s for y in smooth]) for p, s in enumerate(scales)])
        sizes = control_offsets, control_scales, paces, float(np.median(steps))
        return cls(offsets, scales, *sizes, is_angle, turns, _rates(logs, smooth))

    @property
    def time(self) -> float:
        """The filter's unit of time."""
        return float(self.paces.min())

    def noise_variances(self, sds: Sequence[float] | None) -> Array | None:
        """Of the standard deviations that a user has given."""
        return None if sds is None else np.maximum((np.array(sds) / self.scales) ** 2, LEAST_NOISE)

    def scaled_controls(self, controls: Array) -> Array:
        return (controls - self.control_offsets) / self.control_scales

    def unscaled_controls(self, scaled: Array) -> Array:
        return self.control_offsets + self.control_scales * scaled

    def controls_before(self, first: Array, delay: Delay) -> Array:
        """The usual ones before a log, from those of its first row. Both are scaled."""
        zero = self.scaled_controls(0 * self.control_offsets)
        return zero + np.resize(delay.held, len(zero)) * (first - zero)

    def scaled_readings(self, log: Recording) -> Array:
        # A log may count its angles from another turn than the others did.
        values = np.where(self.turns, log.readings, unwrapped(log)) - self.offsets
        first = np.nan_to_num(values[np.isfinite(values).argmax(axis=0), range(values.shape[1])])
        return (values - self.is_angle * math.tau * np.round(first / math.tau)) / self.scales

    def run(self, log: Recording, delay: Delay) -> Run:
        """Its nodes are its rows, and the times at which a delayed control changes."""
        times, controls = log.times - log.times[0], self.scaled_controls(log.controls)
        nodes, count = times, controls.shape[1]
        for own, late in zip(controls.T, delay.each(count), strict=True):
            changes = times[np.append(True, np.diff(own) != 0)] + late
            nodes = _with_times(nodes, changes[changes < times[-1]], 1e-4 * self.step)
        nodes = self._without_long_steps(nodes)
        sources = delay.sources(times, nodes + 2e-4 * self.step, count)
        rows = np.searchsorted(nodes, times)
        readings = np.full((len(nodes), len(self.scales)), np.nan)
        readings[rows] = self.scaled_readings(log)
        run = Run(
            np.diff(nodes, append=nodes[-1]) / self.time,
            readings,
            controls[sources.clip(0), range(count)],
            wraps(log) * math.tau / self.scales,
            rows,
            np.zeros(len(rows)),
            (sources < 0) * 1.0,
            controls[0],
            controls[0],
        )
        return run.with_before(self.controls_before(controls[0], delay))

    def require_bridgeable(self, times: Array, added_nodes: float) -> None:
        if added_nodes > _MOST_ADDED_ROWS:
            raise InputError(
                f"the log has a step of {np.diff(times).max():g}, where the usual one is "
                f"{self.step:g}; check the unit of its times, or cut it there into two runs"
            )

    def _without_long_steps(self, nodes: Array) -> Array:
        pieces = np.ceil(np.diff(nodes) / (_LONGEST_STEP * self.step) - 1e-9)
        self.require_bridgeable(nodes, pieces.sum() - len(nodes))
        places = np.append(0, np.maximum(pieces, 1).cumsum())
        return np.interp(np.arange(places[-1] + 1), places, nodes)


def _resting_level(control: Array) -> float:
    """Where terms that hold this control vanish: a value that it keeps returning to, as to "off",
    or else the middle of its range. Zero is not special, as it moves with the units.
    """
    places = Range.of(control[:, None]).unit(control)
    bins = (places * _LEVELS).astype(np.intp)
    counts = np.bincount(bins)
    # Values that are held once each, or switched among, say nothing.
    returns = np.bincount(bins[np.diff(bins, prepend=-1) != 0])
    is_clear = np.count_nonzero(counts) > 2 and counts.max() > 2 * np.sort(counts)[-2]
    if is_clear and returns[usual := counts.argmax()] > 2:
        return float(np.median(control[bins == usual]))
    return float(control.min() + np.ptp(control) / 2)


def _with_times(times: Array, others: Array, slack: float) -> Array:
    after = np.searchsorted(times, others - slack).clip(max=len(times) - 1)
    return np.union1d(times, others[np.abs(times[after] - others) > slack])


def _pace(logs: Sequence[Recording], columns: Sequence[Array]) -> float:
    """From the changes over the shortest lag at which they stand out from the noise."""
    kept = [
        (log.times[np.isfinite(y)], y[np.isfinite(y)]) for log, y in zip(logs, columns, strict=True)
    ]
    pace, floor = max(float(np.ptp(log.times)) for log in logs), None
    for lag in (2**power for power in range(20)):
        if not (
            pairs := [(t[lag:] - t[:-lag], y[lag:] - y[:-lag]) for t, y in kept if len(t) > lag]
        ):
            break
        spans, changes = map(np.concatenate, zip(*pairs, strict=True))
        floor, size = floor or np.mean(changes**2), np.mean(changes**2)
        if size > 0:
            pace = float(np.median(spans) / np.sqrt(size))
        if size > 3 * floor or size > 0.5:
            break
    return pace


def _rates(logs: Sequence[Recording], readings: Sequence[Array]) -> Indices:
    """Finds the readings that are, up to a factor, the rate of change of another."""
    slopes = np.concatenate(
        [
            np.diff(y, axis=0) / np.diff(log.times)[:, None]
            for log, y in zip(logs, readings, strict=True)
        ]
    )
    middles = np.concatenate([(y[1:] + y[:-1]) / 2 for y in readings])
    found = np.full(middles.shape[1], -1, dtype=np.intp)
    for rate, values in enumerate(middles.T):
        best = 0.9
        for level, own in enumerate(slopes.T):
            a, b = np.nan_to_num([values + 0 * own, own + 0 * values])
            match = a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-300)
            if (
                level != rate
                and match > best
                and found[level] != rate
                and abs(a.mean()) < 3 * a.std()
            ):
                best, found[rate] = match, level
    return found
