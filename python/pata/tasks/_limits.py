"""What stands for a cell such as <0.1 or >50, which depends on all the values of its output."""

from collections.abc import Sequence

import numpy as np
import scipy

from pata.tasks._kind import Data, placed
from pata.tasks._samples import Samples, named_samples

_NOISE = 0.1  # of the largest value: a blank's correction may leave so much below zero
_TRACE = 2  # times the half spread: the sd of all the values of an output


def with_limits_valued(tasks: Sequence[Data]) -> Sequence[Data]:
    """A value beyond a limit is taken as half-normal, with half the spread of its output. One below
    a limit is taken as even between zero and the limit instead, unless that would scatter more
    than all the values do. A limit that even their mean keeps says little, so it only cuts off
    their normal distribution. A limit that is not stated is the least positive value, or the
    least of all on a scale such as decibels, where many are negative.
    """
    own = [task for task in tasks if isinstance(task, Samples)]
    if all(task._limits is None for task in own):
        return tasks
    y, sd, limits = map(np.concatenate, zip(*(task._measured() for task in own), strict=True))
    for values, bars, (stated, sides) in zip(y.T, sd.T, limits.transpose(1, 2, 0), strict=True):
        measured = values[(sides == 0) & ~np.isnan(values)]
        is_signed = -measured.min(initial=0) > _NOISE * measured.max(initial=0)
        least = min(measured if is_signed else measured[measured > 0], default=0.0)
        stated = np.nan_to_num(stated, nan=least)
        spread = (measured.std() if len(measured) > 1 else np.abs(stated).max()) / 2
        is_trace, rows = (sides < 0) & (stated > 0) & (measured.min(initial=0) >= 0), sides != 0
        is_trace &= stated / 12**0.5 <= _TRACE * spread
        values[rows] = np.where(is_trace, stated / 2, stated + 0.8 * spread * sides)[rows]
        bars[rows] = np.where(is_trace, stated / 12**0.5, 0.6 * spread)[rows]
        if len({*measured}) < 2:
            continue
        lows = sides * (stated - measured.mean()) / measured.std()
        if (is_loose := ~is_trace & (lows < 0)).any():  # scipy.stats is slow to load.
            mean, variance = scipy.stats.truncnorm.stats(lows[is_loose], np.inf)
            values[is_loose] = measured.mean() + sides[is_loose] * measured.std() * mean
            bars[is_loose] = measured.std() * np.sqrt(variance)
    parts = (np.split(part, np.cumsum([*map(len, own)])[:-1]) for part in (y, sd))
    return [
        task
        if task._limits is None
        else placed(named_samples(task.x, values, task._names, bars, task._limits), task._origin)
        for task, values, bars in zip(own, *parts, strict=True)
    ]
