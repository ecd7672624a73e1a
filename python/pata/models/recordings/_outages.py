"""Cuts a log where its logger was out, since nobody knows what the controls did meanwhile."""

from itertools import pairwise

import numpy as np

from pata.tasks import Recording, part_of

_LEAST_STEPS = 5  # A few lost rows do less harm than a new start.
_EVEN, _JITTER = 0.9, 0.3  # the share of the steps that are the usual one, to within so much
_LIKELY = 0.2  # the chance that a control has changed


def between_outages(log: Recording) -> list[Recording]:
    """A logger with uneven steps may write a row for each change, so its controls do hold. So do
    those of a plan, which has no readings.
    """
    steps, changes = np.diff(log.times), (np.diff(log.controls, axis=0) != 0).any(axis=1)
    if not changes.any():
        return [log]
    steps = steps / np.median(steps)
    if np.mean(np.abs(steps - 1) <= _JITTER) < _EVEN:
        return [log]
    is_out = (steps > _LEAST_STEPS) & (changes | (steps * changes.mean() > _LIKELY))
    is_read, edges = np.isfinite(log.readings).sum(axis=1) > 0, [0]
    for row, end in pairwise([*(np.flatnonzero(is_out) + 1).tolist(), len(log)]):
        edges += [row] * bool(is_read[edges[-1] : row].any() and is_read[row:end].sum() > 2)
    parts = (part_of(log, slice(*ends)) for ends in pairwise([*edges, len(log)]))
    return [part for part in parts if part] if edges[1:] else [log]
