"""What can be read from a study without changing it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from pata.study._ledger import Told
from pata.study._notebook import html_table
from pata.study._state import State
from pata.study._validation import Validation, validate
from pata.support import InputError, Prediction
from pata.tasks import Config, Data, Outcome, as_rows, kind_of


class StudyReader(ABC):
    @property
    def tasks(self) -> list[Told]:
        """The named pairs (config, data) told so far, in order."""
        return [Told(dict(task.config), task.data) for task in self._state().ledger.tasks]

    @property
    def pending(self) -> list[Config]:
        """The configurations asked for, and neither told nor failed."""
        return [dict(config) for config in self._state().ledger.pending]

    @property
    def failed(self) -> list[Config]:
        """The configurations given up for good."""
        return [dict(config) for config in self._state().ledger.failed]

    @property
    def model(self) -> Any:
        """The model of the tasks so far, fitted now if need be."""
        return copy.deepcopy(self._state().fit().model)  # Refitting a copy cannot reach the study.

    def best(self) -> Any:
        """A data frame of the best configuration that was measured, with each goal's mean and sd.

        The model judges, so a lucky measurement does not win. Nor does a run that the space no
        longer allows, or that lacks a reading which the goal needs. For several objectives it holds
        the Pareto set, and for `Within` alone all that likely meet the spec. Where there are specs,
        `chance_within` is the probability that all are met.
        """
        import pandas

        if rows := best_rows(state := self._state()):
            return pandas.DataFrame(map(state.notations.written, rows))
        return pandas.DataFrame(state.predictions([state.ledger.tasks[0].config]))[:0]

    def validate(self, *, folds: int | None = None) -> Validation:
        """Leave each task out, fit again, and compare the predictions with simple baselines.

        It warns if the model loses, and returns a `Validation`.

        folds: into how many groups the tasks are split. By default five, or in a very small
            study one for each configuration.
        """
        state = self._state()
        return validate(state.setup.learner_of(state.family), state.fit, state.family, folds)

    def __repr__(self) -> str:
        ledger = self._state().ledger
        return f"<Study: {len(ledger.tasks)} tasks, {len(ledger.pending)} pending>"

    def _repr_html_(self) -> str:
        ledger = self._state().ledger
        rows = [task.config | _summary(task.data) for task in ledger.tasks]
        rows += [
            c | {"(state)": name} for name in ("pending", "failed") for c in getattr(ledger, name)
        ]
        return html_table(rows, [repr(self).strip("<>")])

    @abstractmethod
    def _state(self) -> State: ...


class StudyView(StudyReader):
    """What a tactic of your own is given. Earlier picks of the same batch count as pending."""

    def __init__(self, state: State) -> None:
        self._fixed = state

    def predict(self, configs: Iterable[Mapping[str, Any]] | Any) -> Prediction:
        """What a run with the probe would yield, for many configurations at once.

        The mean and the variance are (configurations, points or steps, outputs). A `MetaGP`
        predicts at each expected embedding, as if the pending tasks had been measured.
        """
        if not (rows := as_rows("configs", configs)):
            raise InputError("configs is empty; it needs at least one configuration")
        fit, situation = self._fixed.fit(), self._fixed.situation()
        table = situation.domain.schema.table(rows)
        return fit.lookahead(situation.probe, situation.unmeasured).predict(table)

    def _state(self) -> State:
        return self._fixed


def _summary(data: Data) -> dict[str, Any]:
    if not isinstance(data, Outcome):
        return {"(state)": "told", "(rows)": len(data)}
    names = kind_of(data).layout.names[1] or [f"y[{i}]" for i in range(data.y.shape[1])]
    return {"(state)": "told", **dict(zip(names, data.y.mean(axis=0), strict=True))}


def best_rows(state: State) -> list[Config]:
    configs = [*map(state.setup.domain.config, state.standing(of_runs=True).best())]
    return state.predictions(configs, of_runs=True) if configs else []


def state_of(study: StudyReader) -> State:
    return study._state()
