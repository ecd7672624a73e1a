"""Small logs with stamps, and the times that a table reads from them."""

from datetime import datetime, timedelta

import numpy as np
import pandas

import pata
from pata.tasks import runs_of

LOG = {"config": "a", "time": "t", "readings": "y"}


STEPS = {"config": "a", "time": "t", "states": "y"}


CURVE = {"config": "a", "inputs": "t", "outputs": "y"}


def log(t, **columns):
    return pandas.DataFrame({"a": 1, "t": t, "y": np.arange(len(t), dtype=float), **columns})


def logs_of(source, **roles):
    return [run for task in pata.Table(source, **LOG | roles).tasks for run in runs_of(task.data)]


def assert_times(source, expected, **roles):
    [run] = logs_of(source, **roles)
    np.testing.assert_allclose(run.times, expected, rtol=1e-12, atol=1e-12)
    np.testing.assert_array_equal(run.readings[:, 0], np.arange(len(expected)))


def stamps(start, seconds, form="%Y-%m-%d %H:%M:%S"):
    return [
        f"{datetime.fromisoformat(start) + timedelta(seconds=float(s)):{form}}" for s in seconds
    ]


def dated(day, hours, a=1, first=0):
    """A clock's log, with hours since the midnight that begins this day of March."""
    dates, times = (stamps(f"2024-03-{day:02}", np.multiply(hours, 3600), f) for f in ("%F", "%T"))
    y = np.sin(first + np.arange(len(dates)) / 3)
    return pandas.DataFrame({"a": a, "date": dates, "t": times, "y": y})


def hours_of(source, **roles):
    return [(run.times / 3600).tolist() for run in logs_of(source, **roles)]
