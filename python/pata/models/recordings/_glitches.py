"""Finds readings that jump away and straight back, as a loose contact makes them do.

It is Hampel's filter, with a scale that nearly all of a reading's other jumps stay under.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from pata.models.core._measurements import named_cells
from pata.models.core._wild_values import WeighedDown, is_wild
from pata.models.recordings._dynamics import logs_of
from pata.support import Array, FitWarning, Mask, warn
from pata.tasks import Data, Recording, as_data, kind_of, origin_of, unwrapped, with_readings

_WINDOW = 9  # rows, of which up to four may be bad
_USUAL = 0.97  # the share of a reading's jumps that are taken to be sound
_LEAST_ROWS = 30
_LEAST_LEVELS = 10  # distinct values, beside which another can stand out
_OVERLOAD = 1e30
# Those of a DS18B20, of a type K thermocouple's ends, and of registers that are full.
_CODES = {-127, -270, 1372, 2**15 - 1, -(2**15), 2**16 - 1, 3276.7, -3276.8, 6553.5}
_MOST_CODES, _FAR_CODE = 3, 3  # at each end; times the range of the other controls
_RESPONSE = 10  # rows after a pulse of a control, in which a reading may well jump


def glitches_in(tasks: Sequence[Data], name: str | None = None) -> tuple[WeighedDown, ...]:
    """With a warning. A cell's row counts on through its task's runs."""
    logs = [(index, log) for index, task in enumerate(tasks) for log in logs_of(task)]
    are_codes, values = _without_codes([unwrapped(log) for _, log in logs])
    found = []
    medians = [_running_medians(own) for own in values]
    are_odd = _are_odd(values, medians)
    controls = [log.controls for _, log in logs]
    pulses = _are_odd(controls, [_running_medians(own) for own in controls])
    firsts = dict.fromkeys(range(len(tasks)), 0)
    each = zip(logs, medians, are_odd, are_codes, pulses, strict=True)
    for (task, log), usual, is_odd, is_code, pulse in each:
        _warn_of_flat_stretch(name or f"tasks[{task}]", log)
        _warn_of_coded_controls(name or f"tasks[{task}]", log)
        is_caused = maximum_filter1d(pulse.any(axis=1), 2 * _RESPONSE + 1)
        for row, column in np.argwhere(is_code | (is_odd & ~is_caused[:, None])).tolist():
            value, where = (
                float(log.readings[row, column]),
                _place(name or f"tasks[{task}]", log, row, column),
            )
            found.append(
                WeighedDown(
                    task, firsts[task] + row, column, value, float(usual[row, column]), where
                )
            )
        firsts[task] += len(log)
    if found:
        warn(
            "weighed down as glitches, since they jump far from their neighbours and straight "
            f"back: {named_cells([cell.where for cell in found])}",
            FitWarning,
        )
    return tuple(found)


def with_gaps(tasks: Sequence[Data], cells: Sequence[WeighedDown]) -> list[Data]:
    found = list(tasks)
    for index in {cell.task for cell in cells}:
        logs = logs_of(tasks[index])
        readings = np.concatenate([log.readings for log in logs])
        for cell in (cell for cell in cells if cell.task == index):
            readings[cell.row, cell.output] = np.nan
        parts = np.split(readings, np.cumsum([*map(len, logs)])[:-1])
        found[index] = as_data("runs", [*map(with_readings, logs, parts)])
    return found


def _without_codes(values: Sequence[Array]) -> tuple[list[Mask], list[Array]]:
    """An open sensor repeats a code far from its other values, such as -127, for any time.

    Returns where the logs have one, and their values with those stretches bridged.
    """
    every = np.concatenate(values)
    is_code = np.zeros(every.shape, bool)
    for own, found in zip(every.T, is_code.T, strict=True):
        levels = np.unique(own[np.isfinite(own)])
        codes = _codes_among(levels)
        rest = np.setdiff1d(levels, codes)
        # A true reading reaches such a value through those near it.
        for code in codes if len(rest) >= _LEAST_LEVELS else ():
            found |= (own == code) & (np.abs(rest - code).min() > np.ptp(rest) / 4)
        if found.any():
            rows = np.flatnonzero(np.isfinite(own) & ~found)
            own[found] = np.interp(np.flatnonzero(found), rows, own[rows])
    cuts = np.cumsum([*map(len, values)])[:-1]
    return np.split(is_code, cuts), np.split(every, cuts)


def _far_levels(values: Array) -> list[float]:
    """Values that lie far from all others, and repeat too often for the running median."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return [
        float(levels[end])
        for end, near in (((0, 1), (-1, -2)) if len(levels) >= _LEAST_LEVELS else ())
        if abs(levels[end] - levels[near]) > levels[-2] - levels[1]
        and _WINDOW // 2 < counts[end] < counts.sum() / 2
    ]


def _codes_among(levels: Array) -> list[float]:
    """Of distinct values in order. A code lies at one of their ends."""
    return [*filter(_is_code, np.union1d(levels[:_MOST_CODES], levels[-_MOST_CODES:]).tolist())]


def _warn_of_coded_controls(name: str, log: Recording) -> None:
    """What the control really was there, nobody can tell."""
    for column, own in enumerate(log.controls.T):
        levels = np.unique(own)
        # It only leads to a warning, so a logger's 6999 or -99 counts too.
        nines = [v for v in levels[[0, -1]] if re.fullmatch(r"-?\d?99+(\.9+)?", f"{v:.10g}")]
        codes = np.union1d(_codes_among(levels), nines).tolist()
        rest = np.setdiff1d(levels, codes)
        for code in codes if len(rest) > 1 else ():
            if np.abs(rest - code).min() > _FAR_CODE * np.ptp(rest):
                warn(
                    f"{name}: the control {column + 1} is {code:g} at the time "
                    f"{log.times[np.argmax(own == code)]:g}, which counts as real; if that is a "
                    "logger's code for no value, put the value that acted in its place",
                    FitWarning,
                )


def _is_code(value: float) -> bool:
    """Any other level may be real, as the zero of a machine that is switched off is."""
    return (
        abs(value) > _OVERLOAD
        or value in _CODES
        or bool(re.fullmatch(r"-?9{3,}(\.9+)?", f"{value:.10g}"))
    )


def _warn_of_flat_stretch(name: str, log: Recording) -> None:
    """Of one that is no known code, and is not the usual reading under its controls."""
    for column, own in enumerate(log.readings.T):
        for level in (level for level in _far_levels(own) if level and not _is_code(level)):
            flat = np.flatnonzero(own == level)
            gaps = np.abs(log.controls - log.controls[flat[len(flat) // 2]])
            is_alike = gaps <= np.ptp(log.controls, axis=0) / 10
            is_stretch = (np.diff(np.flatnonzero(own[np.isfinite(own)] == level)) == 1).any()
            if is_stretch and not any(_is_usual(own == level, rows) for rows in is_alike.T):
                warn(
                    f"{_place(name, log, flat[0], column)} begins a stretch of one value far "
                    "from all others, which counts as real; if the sensor had failed, empty it",
                    FitWarning,
                )


def _is_usual(is_flat: Mask, is_alike: Mask) -> bool:
    """Under some setting of a control. One stretch can vouch for itself only by filling it."""
    stretches = np.count_nonzero(np.diff(is_flat, prepend=False) & is_flat)
    return bool(is_flat[is_alike].mean() > (1 / 2 if stretches > 1 else 9 / 10))


def _running_medians(values: Array) -> Array:
    medians = values.copy()
    for column, is_read in enumerate(np.isfinite(values).T):
        if is_read.sum() > _WINDOW:
            medians[is_read, column] = median_filter(
                values[is_read, column], _WINDOW, mode="mirror"
            )
    return medians


def _are_odd(values: Sequence[Array], medians: Sequence[Array]) -> list[Mask]:
    usual, every = np.concatenate(medians), np.concatenate(values)
    steps = np.abs(np.concatenate([np.diff(own, axis=0) for own in medians]))
    are_odd = np.zeros(every.shape, bool)
    for column in np.flatnonzero(np.isfinite(every).sum(axis=0) >= _LEAST_ROWS):
        gaps = every[:, column] - usual[:, column]
        # A sharp peak of a smooth signal is no glitch, so its steps count too.
        jumps = np.append(np.abs(gaps), steps[:, column])
        scale = max(np.nanquantile(np.abs(gaps), _USUAL), np.nanquantile(jumps, _USUAL))
        span = np.nanmax(usual[:, column]) - np.nanmin(usual[:, column])
        are_odd[:, column] = is_wild(gaps, np.array(scale**2), span)
    return np.split(are_odd, np.cumsum([*map(len, values)])[:-1])


def _place(name: str, log: Recording, row: int, column: int) -> str:
    if (origin := origin_of(log)) is None:
        return f"{name}.readings[{row}, {column}] = {log.readings[row, column]:.4g}"
    title = kind_of(log).layout.titles[1][column]
    return f"{PurePath(origin.source).name}, row {origin.rows[row]}, column {title!r}"
