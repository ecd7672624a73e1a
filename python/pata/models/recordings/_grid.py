"""Puts a log on even steps."""

import numpy as np

from pata.models.recordings._units import Delay, Run, Units
from pata.support import Array
from pata.tasks import Recording, wraps

_JITTER, _DRIFT = 0.3, 0.02  # of a step, and of a whole log, by which an even clock may be off


def even_run(log: Recording, units: Units, delay: Delay, stride: int = 1) -> Run:
    """Each node has the mean of the readings nearest to it, moved there along their slope, and the
    mean of the controls up to the next node.
    """
    places = _counted((log.times - log.times[0]) / units.step) / stride
    rows = np.floor(places + 0.5).astype(np.intp)
    count, values = int(rows[-1]) + 1, units.scaled_readings(log)
    units.require_bridgeable(log.times, count - len(rows))
    is_read = np.isfinite(values)
    for own, known in zip(values.T, is_read.T, strict=True):
        if stride == 1 and known.sum() > 2 and (places != rows).any():
            slopes = np.gradient(own[known]) / np.maximum(np.gradient(places[known]), 1)
            own[known] -= (places - rows)[known] * slopes
    sums, counts = (
        np.column_stack([np.bincount(rows, own, count) for own in table.T])
        for table in (np.where(is_read, values, 0.0), is_read)
    )
    controls = units.scaled_controls(log.controls)
    delays = np.round(delay.each(controls.shape[1]) / (stride * units.step), 9)
    held = np.empty((count, len(delays)))
    for k, late in enumerate(delays):
        held[:, k] = step_means(places + late, controls[:, [k]], count)[:, 0]
    run = Run(
        np.append(np.ones(count - 1), 0.0),
        sums / np.where(counts, counts, np.nan),
        held,
        wraps(log) * 2 * np.pi / units.scales,
        rows,
        places - rows,
        (delays - np.arange(count)[:, None]).clip(0, 1),
        controls[0],
        controls[0],
    )
    return run.with_before(units.controls_before(controls[0], delay))


def step_means(changes: Array, values: Array, count: int) -> Array:
    """Over each of the first `count` unit steps. Row i of `values` holds from `changes[i]` on, and
    the first also before that.
    """
    areas = np.diff(changes, append=changes[-1])[:, None] * values
    edges = np.arange(count + 1)
    rows = (np.searchsorted(changes, edges, side="right") - 1).clip(0)
    totals = (areas.cumsum(axis=0) - areas)[rows] + (edges - changes[rows])[:, None] * values[rows]
    return np.diff(totals, axis=0)


def roughness(run: Run, readings: Array) -> Array:
    """The variance of a log's own readings about those that its nodes give."""
    gaps = (readings - run.at_rows(run.readings)) ** 2
    return np.nansum(gaps, axis=0) / np.maximum(np.isfinite(gaps).sum(axis=0), 1)


def _counted(places: Array) -> Array:
    """In whole steps, if the logger keeps its pace but for jitter and lost rows."""
    whole = np.round(gaps := np.diff(places))
    is_even = (whole >= 1).all() and (np.abs(gaps - whole) <= _JITTER).all()
    if is_even and abs(whole.sum() - places[-1]) <= _JITTER + _DRIFT * places[-1]:
        return np.append(0, whole.cumsum())
    return places
