"""When a study has measured enough."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from pata.acquisition import TASKS_FOR_A_MODEL, Tactic, search
from pata.goals import GoalUtility
from pata.models import by_embedding
from pata.study._choosing import utility_for
from pata.study._metrics import score_tasks
from pata.study._state import State
from pata.support import Array, ExhaustedError, InputError, as_count, as_list, as_number, as_option
from pata.tasks import Data, checked_task, kind_of

_LEVELS = ("error", "variance", "cost", "gain")
REDUCTIONS: dict[str, Callable[[Array], Any]] = {"max": np.max, "mean": np.mean, "sum": np.sum}


@dataclass(frozen=True)
class Stop:
    """Criteria for `Study.run`. The first to be met ends the run.

    budget: this many tasks have been acquired.
    error: the nRMSE on `tests` is at most this.
    tests: each is a task's data, from which its embedding is inferred, or a pair (config, data),
        which is predicted from the config alone.
    variance: the candidates' scores under the `var` tactic are at most this, once reduced.
    reduce: how those scores become one number: `"max"`, `"mean"` or `"sum"`.
    cost: the run may spend this much, by the study's `cost`. Failed tasks count too.
    gain: no candidate is expected to improve on the best by more than this, in the goal's units.
        For several objectives it is a share of their ranges' volume. For `Within` alone, it is
        the share of the candidates that may be on the wrong side of the spec.
    """

    _: KW_ONLY
    budget: int | None = None
    error: float | None = None
    tests: Sequence[Any] | None = None
    variance: float | None = None
    reduce: str = "max"
    cost: float | None = None
    gain: float | None = None

    def __post_init__(self) -> None:
        if all(getattr(self, name) is None for name in ("budget", *_LEVELS)):
            raise InputError("Stop needs a criterion: budget, error, variance, cost or gain")
        if self.budget is not None:
            as_count("budget", self.budget, least=0)
        for name in _LEVELS:
            if getattr(self, name) is not None:
                as_number(name, getattr(self, name), above=0)
        object.__setattr__(self, "reduce", as_option("reduce", self.reduce, REDUCTIONS))
        if (self.error is None) != (self.tests is None):
            raise InputError("error and tests go together: the error is measured on the tests")
        if self.tests is not None:
            object.__setattr__(self, "tests", tuple(as_list("tests", self.tests, "tasks")))
            if not self.tests:
                raise InputError("tests is empty; it needs at least one task")
            for index, test in enumerate(self.tests):
                checked_task(f"tests[{index}]", _split(test)[1], None)


class Stopped(NamedTuple):
    """Why `Study.run` ended.

    reason: `"budget"`, `"error"`, `"variance"`, `"cost"`, `"gain"`, or `"exhausted"` if
        nothing was left to run.
    acquired: how many tasks the run added.
    value: what the criterion measured; None if exhausted.
    """

    reason: str
    acquired: int
    value: float | None


def require_fits(stop: Stop, state: State) -> None:
    """Before anything is measured: a typo in a test must not cost real runs."""
    if stop.cost is not None and state.setup.cost is None:
        raise InputError("Stop(cost=...) needs a study that has a cost")
    if stop.gain is not None and not state.setup.goal:
        raise InputError("Stop(gain=...) needs a study that has a goal")
    layout = state.ledger.layout
    for index, (config, data) in enumerate(map(_split, stop.tests or ())):
        if config is not None:
            state.setup.domain.schema.row(config, f"tests[{index}]'s config")
        layout = layout or kind_of(data).layout
        layout.conform(data, f"tests[{index}]")


def check_stop(stop: Stop, state: State, acquired: int) -> Stopped | None:
    """Why the run ends here, if it does. A goal that is met goes before the budget."""
    has_model = len(state.ledger.tasks) >= TASKS_FOR_A_MODEL
    if has_model and stop.error is not None:
        model, conform = state.fit().model, state.family.layout.conform
        pairs = [(config, conform(data)) for config, data in map(_split, stop.tests or ())]
        tasks = [
            by_embedding(model.task(data=d)) if c is None else model.task(config=c)
            for c, d in pairs
        ]
        error = score_tasks(tasks, [data for _, data in pairs]).nrmse
        if error <= stop.error:
            return Stopped("error", acquired, error)
    measures: dict[str, Callable[[], Any]] = {
        "variance": lambda: REDUCTIONS[stop.reduce](_variances(state)),
        "gain": lambda: _gain(state),
    }
    for name, measure in measures.items():
        try:
            if has_model and (most := getattr(stop, name)) and (value := float(measure())) <= most:
                return Stopped(name, acquired, value)
        except ExhaustedError:
            return Stopped("exhausted", acquired, None)
    if stop.budget is not None and acquired >= stop.budget:
        return Stopped("budget", acquired, acquired)
    return None


def _variances(state: State) -> Array:
    """The scores of `var`, which looks as far ahead as the study's own tactic."""
    own, tactic = state.setup.tactic, Tactic("var")
    if isinstance(own, Tactic):
        tactic = Tactic("var", horizon=own.horizon, propagation=own.propagation)
    return search(utility_for(state, tactic), is_thorough=True).scores


def _gain(state: State) -> float:
    utility = utility_for(state, Tactic("auto"))
    assert isinstance(utility, GoalUtility)
    return utility.left_to_gain(search(utility).candidates.table)


def _split(test: Any) -> tuple[Any, Data]:
    return (test[0], test[1]) if isinstance(test, tuple | list) and len(test) == 2 else (None, test)
