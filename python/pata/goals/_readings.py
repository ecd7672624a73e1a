"""Whether a run measured what a goal is about."""

from collections.abc import Sequence

import numpy as np

from pata.goals._goals import Goal
from pata.support import Mask
from pata.tasks import Family, kind_of

_SLACK = 0.1  # of an input's range, by which a curve may end short of a goal's inputs


def have_readings(goals: Sequence[Goal], family: Family) -> Mask:
    """For each task. A curve must also reach the goal's inputs, as far as any curve does."""
    layout, rows = family.layout, [kind_of(task).rows() for task in family.tasks]
    found = np.ones(len(rows), bool)
    for goal in goals:
        probe = None if layout.kind.is_dynamical else goal._probe(layout)
        for column in range(layout.outputs) if callable(goal.of) else [goal._column(layout)]:
            inputs = [x[np.isfinite(y[:, column])] for x, y in rows]
            found &= [len(x) > 0 for x in inputs]
            if probe is not None and len(every := np.concatenate(inputs)):
                wanted = probe.inputs.clip(every.min(axis=0), every.max(axis=0))
                slack = _SLACK * np.ptp(every, axis=0)
                low, high = wanted.min(axis=0) + slack, wanted.max(axis=0) - slack
                found &= [(x <= low).any(0).all() and (x >= high).any(0).all() for x in inputs]
    return found
