"""Reads the rows of a table as recordings, and forecasts a table of planned controls."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas

from pata.support import Array, Indices, InputError
from pata.tables._columns import Columns
from pata.tables._grouping import Group, TableTask, matrix
from pata.tables._roles import Roles
from pata.tables._runs import times_of
from pata.tasks import Names, Recording, named_recording

_SHUFFLED = 0.2  # the share of steps back in time that shows rows in no order


def recordings_of(
    columns: Columns, roles: Roles, groups: Sequence[Group], names: Names
) -> list[TableTask]:
    """One for each run. A clock that starts again begins a new one."""
    tasks = []
    for group in groups:
        for rows, times, readings, controls in logs_in(columns, roles, group.rows):
            if np.isnan(readings).all():
                raise InputError(
                    f"{columns.where(rows[0], roles.readings[0])}: the run that starts here has "
                    "no readings at all"
                )
            tasks.append(TableTask(*group[:2], recording(roles, times, readings, controls, names)))
    return tasks


def recording(
    roles: Roles, times: Array, readings: Array, controls: Array, names: Names = (None, None)
) -> Recording:
    """Rows of one time become one, as a logger may write a row for each sensor."""
    if len(np.unique(times)) < len(times):
        merged = pandas.DataFrame(np.hstack([readings, controls])).groupby(times)
        readings, controls = (
            merged.mean().to_numpy()[:, : readings.shape[1]],
            merged.last().to_numpy()[:, readings.shape[1] :],
        )
    angles = [roles.readings.index(name) for name in roles.angles]
    return named_recording(np.unique(times), readings, controls, angles, names)


def logs_in(
    columns: Columns, roles: Roles, rows: Indices
) -> list[tuple[Indices, Array, Array, Array]]:
    """Each run's rows, times, readings and controls. An empty control keeps its last value."""
    assert roles.time is not None
    own = columns.only(rows)
    times, controls = times_of(own, roles.time), matrix(own, roles.controls, optional=True)
    readings = np.full((len(rows), len(roles.readings)), np.nan)
    for index, name in enumerate(roles.readings):
        if name in columns.places:
            readings[:, index] = own.numbers(name, optional=True)
    logs = []
    for run in _runs(own, roles.time, times):
        held = pandas.DataFrame(controls[run]).ffill().bfill().to_numpy(dtype=float)
        for column in np.flatnonzero(np.isnan(held[0])):
            raise own.missing(run[0], roles.controls[column])
        logs.append((rows[run], times[run], readings[run], held))
    return logs


def _runs(columns: Columns, name: str, times: Array) -> list[Indices]:
    back = np.flatnonzero(np.diff(times) < 0) + 1
    runs = np.split(np.arange(len(times)), back)
    if len(back) > max(_SHUFFLED * len(times), 2) and len(np.unique(times)) == len(times):
        return [np.argsort(times)]
    for before, after in pairwise(runs):
        # A clock that starts again goes back most of the way.
        if (
            times[after[0]] - times[before[0]] > np.ptp(times[before]) / 4
            or min(len(after), len(before)) < 2
        ):
            raise InputError(
                f"{columns.where(after[0], name)}: the time goes back, from {times[before[-1]]:g} "
                f"to {times[after[0]]:g}; correct it, or give each run its own value in a "
                "--task column"
            )
    return runs


def forecast(
    task: Any, roles: Roles, where: str, log: tuple[Array, Array, Array], history: Recording | None
) -> tuple[Array, Array]:
    """A plan without any readings of its own follows straight on from the `history`."""
    times, readings, controls = log
    if np.isnan(readings).all():
        if history is None:
            raise InputError(
                f"{where} has no readings, so the state that it starts from is unknown; fill in "
                "its first readings, or pass the log that leads up to it as given"
            )
        if times[0] <= history.times[-1]:
            times = (
                times
                - times[0]
                + history.times[-1]
                + np.median(np.diff(history.times[-9:], prepend=history.times[-9:][0] - 1))
            )
        past = history.times, history.readings, history.controls
        log = (
            np.append(past[0], times),
            np.vstack([past[1], readings]),
            np.vstack([past[2], controls]),
        )
    whole = recording(roles, *log)
    mean, variance = task.predict(whole)
    rows = np.searchsorted(whole.times, times)
    return mean[rows], variance[rows]
