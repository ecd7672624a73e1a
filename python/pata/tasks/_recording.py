"""A log as a rig records it: some sensors, with noise and gaps, at any times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    Indices,
    InputError,
    Mask,
    as_array,
    as_matrix,
    column_names,
    frozen_copy,
    require_same_rows,
    stretches,
)
from pata.tasks._kind import Data, Kind, Layout, Names, Order, Probe, as_angles, placed
from pata.tasks._task import RecordingTask, Task

_WINDOW = 180  # rows, of which a third are given and the rest are forecast
_TICK = 5e-7  # Times that differ by less are one, unless the log's own steps are as small.
_LEAST_ROWS, _LEAST_END = 3, 15


class Recording(Data):
    """A run of a dynamical system, as its sensors saw it.

    times: (T,), rising, in any unit. The steps may be uneven.
    readings: (T,) or (T, P). They may be noisy, and need not be the whole state. NaN marks a
        reading that is missing, or that is to be predicted.
    controls: (T,) or (T, K), or None. Each holds from its row until the next.
    angles: the readings that are angles, in radians, wrapped or not.

    The columns of data frames go by name, among tasks and in predictions.
    """

    def __init__(
        self,
        times: ArrayLike,
        readings: ArrayLike,
        controls: ArrayLike | None = None,
        *,
        angles: Iterable[int] = (),
    ) -> None:
        self._names = column_names(controls), column_names(readings)
        self._times = frozen_copy(_as_times(times))
        self._readings = frozen_copy(as_matrix("readings", readings, gaps=True))
        none = np.empty((len(self._times), 0))
        self._controls = frozen_copy(none if controls is None else as_matrix("controls", controls))
        require_same_rows("times", self._times, "readings", self._readings)
        require_same_rows("times", self._times, "controls", self._controls)
        if np.isnan(self._readings).all():
            raise InputError("readings has no value at all; a recording needs at least one")
        self._angles = as_angles(angles, self._readings.shape[1])

    @property
    def times(self) -> Array:
        """The times, (T,), read-only."""
        return self._times

    @property
    def readings(self) -> Array:
        """The readings, (T, P), read-only."""
        return self._readings

    @property
    def controls(self) -> Array:
        """The controls, (T, K), read-only."""
        return self._controls

    @property
    def angles(self) -> tuple[int, ...]:
        """The readings that are angles, in ascending order."""
        return self._angles

    def __len__(self) -> int:
        return len(self._times)

    def __repr__(self) -> str:
        return f"<{self._kind().layout}: {len(self)} rows>"

    def _kind(self) -> Kind:
        return RecordingKind(self)


def _as_times(value: ArrayLike) -> Array:
    """Timestamps and durations become seconds."""
    if getattr(getattr(value, "dtype", None), "kind", "") in ("m", "M"):
        stamps = np.asarray(getattr(value, "values", value))
        value = (stamps - stamps.ravel()[:1]) / np.timedelta64(1, "s")
    times = as_matrix("times", as_array("times", value), 1)[:, 0]
    if (back := np.diff(times) <= 0).any():
        row = int(back.argmax()) + 1
        raise InputError(
            f"times[{row}] is {times[row]:g}, after {times[row - 1]:g}; times must rise. If the "
            "clock starts again there, give a list of recordings, one for each run"
        )
    return times


def named_recording(
    times: Array, readings: Array, controls: Array, angles: Iterable[int], names: Names
) -> Recording:
    recording = Recording(times, readings, controls, angles=angles)
    recording._names = names
    return recording


def with_readings(log: Recording, readings: Array) -> Recording:
    changed = named_recording(log.times, readings, log.controls, log.angles, log._names)
    return placed(changed, log._origin)


def part_of(log: Recording, rows: slice, given: int | None = None) -> Recording | None:
    """Those rows, with only the first `given` of their readings. None if that leaves none."""
    readings = log.readings[rows].copy()
    readings[len(readings) if given is None else given :] = np.nan
    if np.isnan(readings).all():
        return None
    return named_recording(log.times[rows], readings, log.controls[rows], log.angles, log._names)


def wraps(log: Recording) -> Mask:
    """For each reading, whether it is an angle that jumps by most of a turn, within one turn."""
    found = np.zeros(log.readings.shape[1], dtype=bool)
    for angle in log.angles:
        values = log.readings[np.isfinite(log.readings[:, angle]), angle]
        found[angle] = (np.abs(np.diff(values)) > np.pi).any() and np.ptp(values) < 2 * np.pi + 0.5
    return found


def unwrapped(log: Recording) -> Array:
    readings = log.readings.copy()
    for angle in np.flatnonzero(wraps(log)):
        rows = np.isfinite(readings[:, angle])
        readings[rows, angle] = np.unwrap(readings[rows, angle])
    return readings


def forecast_windows(rows: int) -> list[tuple[slice, int]]:
    """Stretches of a log, each with how many of its first rows a forecast is given."""
    edges = np.linspace(0, rows, -(-rows // _WINDOW) + 1).round().astype(int).tolist()
    return [(slice(a, b), max((b - a) // 3, 1)) for a, b in pairwise(edges)]


@dataclass(frozen=True)
class RecordingKind(Kind):
    """A probe's start is the first readings, and its inputs are the times and then the controls."""

    data: Recording

    is_dynamical = True
    methods = ("predict",)
    stored = ("times", "readings", "controls")
    description = "Recording with {0.outputs} readings, {0.inputs} controls and angles {angles}"
    probe_form = "a Recording with {0.outputs} readings and {0.inputs} controls"
    target_label = "{}"
    symbols = ("control", "reading")
    baselines = ("last_reading", "arx")
    probe_extras = 1

    @property
    def layout(self) -> Layout:
        data = self.data
        sizes = data.controls.shape[1], data.readings.shape[1]
        return Layout(RecordingKind, *sizes, data.angles, data._names)

    def rows(self) -> tuple[Array, Array]:
        return np.column_stack([self.data.times, self.data.controls]), self.data.readings

    def keyed_rows(self) -> tuple[Array, Array]:
        return self.data.times[:, None], np.hstack([self.data.readings, self.data.controls])

    def part(self, rows: Indices) -> list[Data]:
        logs = (part_of(self.data, stretch) for stretch in stretches(rows))
        return [log for log in logs if log is not None]

    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        data = self.data
        angles = np.flatnonzero(np.isin(np.arange(data.readings.shape[1])[outputs], data.angles))
        readings, controls = data.readings[:, outputs], data.controls[:, inputs]
        return named_recording(data.times, readings, controls, angles, names)

    def axis(self, input_names: Sequence[str]) -> tuple[Array, str]:
        return self.data.times - self.data.times[0], "time"

    def split_few(self) -> tuple[Data, Data] | None:
        """The few are the first half."""
        half = len(self.data) // 2
        few, rest = part_of(self.data, slice(half)), part_of(self.data, slice(half, None))
        return (few, rest) if few and rest and half >= _LEAST_ROWS else None

    def without_end(self) -> Data | None:
        """The end is the last quarter."""
        return part_of(self.data, slice(cut)) if (cut := self._cut()) else None

    def forecast_of_end(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        """In one go, from the readings before it."""
        cut = self._cut()
        return self._forecasts(task, [(slice(None), cut)] if cut else [])

    def _cut(self) -> int | None:
        rows = len(self.data) // 4
        start, end = np.split(np.isfinite(self.data.readings), [len(self.data) - rows])
        return len(start) if rows >= _LEAST_END and start.any() and end.any() else None

    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        return self._forecasts(task, forecast_windows(len(self.data)))

    def _forecasts(
        self, task: Task, windows: Sequence[tuple[slice, int]]
    ) -> tuple[ArrayLike, ArrayLike, Array]:
        """The readings that they are given are NaN among those measured."""
        truth = np.full(self.data.readings.shape, np.nan)
        mean, variance = np.zeros_like(truth), np.zeros_like(truth)
        for rows, given in windows:
            if log := part_of(self.data, rows, given):
                mean[rows], variance[rows] = cast(RecordingTask, task).predict(log)
                truth[rows][given:] = self.data.readings[rows][given:]
        angles = list(self.data.angles)
        turns = np.round(np.nan_to_num(mean - truth)[:, angles] / (2 * np.pi))
        mean[:, angles] -= 2 * np.pi * turns
        return mean, variance, truth

    def log(self) -> tuple[Array, Array]:
        return unwrapped(self.data), self.data.controls

    def probe(self) -> Probe:
        readings = self.data.readings
        first = readings[np.isfinite(readings).argmax(axis=0), range(readings.shape[1])]
        return Probe(np.nan_to_num(first), self.rows()[0], self.data._names)

    @staticmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        """The latest of the longest."""
        return max(reversed(probes), key=lambda probe: len(probe.inputs))

    @staticmethod
    def predict_run(task: Task, probe: Probe, horizon: int | None) -> tuple[ArrayLike, ArrayLike]:
        return cast(RecordingTask, task).predict(planned(probe, ()))

    def aligned(self, other: Data, rows: Indices, theirs: Indices) -> Data | None:
        data, clock = self.data, cast(Recording, other).times
        shifts = clock[theirs] - data.times[rows]
        shift = np.median(shifts)
        tick = min(_TICK, np.diff(data.times).min(initial=1) / 4)
        agreeing = (abs(shifts - shift) <= tick).sum()
        # A smaller shift may be the same response to a later push.
        if abs(shift) <= min(np.ptp(clock), np.ptp(data.times)) or 2 * agreeing <= len(rows):
            return None
        times = data.times + shift
        near = clock[np.searchsorted(clock, times - tick) % len(clock)]
        times = np.where(abs(near - times) <= tick, near, times)
        moved = named_recording(times, data.readings, data.controls, data.angles, data._names)
        return placed(moved, data._origin)

    @classmethod
    def merged(cls, parts: Sequence[Data]) -> list[Data]:
        logs = cast(Sequence[Recording], parts)
        times = np.concatenate([[], *(log.times for log in logs)])
        if len(logs) < 2 or len(np.unique(times)) < len(times):
            return list(parts)
        order = times.argsort()
        readings, controls = (
            np.vstack([getattr(log, n) for log in logs])[order] for n in cls.stored[1:]
        )
        return [named_recording(times[order], readings, controls, logs[0].angles, logs[0]._names)]

    @staticmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        times, readings, controls = (arrays[name] for name in RecordingKind.stored)
        return named_recording(times, readings, controls, angles, names)


def planned(probe: Probe, angles: Iterable[int]) -> Recording:
    """A run with that probe, of which only the first readings are known."""
    assert probe.start is not None
    readings = np.full((len(probe.inputs), len(probe.start)), np.nan)
    readings[0] = probe.start
    return Recording(probe.inputs[:, 0], readings, probe.inputs[:, 1:], angles=angles)
