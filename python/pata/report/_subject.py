"""A family with its model and the user's names for things: what a report is about."""

from dataclasses import dataclass

import numpy as np

from pata.acquisition import TASKS_FOR_A_MODEL
from pata.models import Logarithms
from pata.study import Scores, State, output_scale, score_tasks
from pata.support import InputError, still_working
from pata.tasks import Family, describe, kind_of

_CURVE_POINTS = 8
_CURVE_TESTS = 30


@dataclass(frozen=True)
class Subject:
    """Its family holds the logarithms of any columns on a log scale."""

    state: State
    family: Family
    logarithms: Logarithms
    names: list[str]  # of the tasks
    inputs: list[str]
    outputs: list[str]

    @classmethod
    def of(cls, state: State) -> "Subject":
        names, layout = (
            [t.label or describe(state.notations.written(t.config)) for t in state.ledger.tasks],
            state.ledger.layout,
        )
        logarithms = state.setup.learner.logarithms.with_floors(state.family.tasks)
        inputs, outputs = layout.titles if layout else ([], [])
        return cls(state, logarithms.of_family(state.family), logarithms, names, inputs, outputs)

    def learning_curve(self, *, is_brief: bool = False) -> dict[int, Scores]:
        """The error on the last tasks, against how many of the earlier ones were fitted.

        A brief one costs about as much as one fit to all the tasks.
        """
        order = np.arange(len(self.family.tasks))
        if "columns" in self.state.ledger.changes:  # A sheet may well be sorted.
            order = np.random.default_rng(0).permutation(order)
        learner = self.state.setup.learner_of(self.state.family).of_logged_data(self.family.layout)
        held_out = min(max(len(order) // 4, 1), _CURVE_TESTS)
        known, tests = order[:-held_out], self.family.subset(order[-held_out:])
        if len(known) <= TASKS_FOR_A_MODEL:
            raise InputError(f"a learning curve needs at least 4 tasks, and there are {len(order)}")
        curve, scale = {}, output_scale(self.family.tasks)
        counts = np.geomspace(TASKS_FOR_A_MODEL, len(known), _CURVE_POINTS).round().astype(int)
        if is_brief:
            counts = np.maximum(
                len(known) // np.array([8, 4, 2, 1][: 4 - (len(known) > 12)]), TASKS_FOR_A_MODEL
            )
        for count in np.unique(counts).tolist():
            still_working()
            model = learner.fit(self.family.subset(known[:count])).model
            if tests.configs:
                systems, data = [model.task(config=c) for c in tests.configs], tests.tasks
            else:
                splits = [kind_of(task).split_few() or (None, task) for task in tests.tasks]
                systems, data = [model.task(data=s[0]) for s in splits], [s[1] for s in splits]
            curve[count] = score_tasks(systems, data, scale)
        return curve
