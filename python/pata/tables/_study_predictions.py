"""Predicts the rows of a table from a study, whose file has the names of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pata.study import Study, Subject, state_of
from pata.support import InputError, did_you_mean, listing
from pata.tables._columns import Columns, fold
from pata.tables._grouping import TableTask
from pata.tables._numbers import label_number
from pata.tables._predictions import Predictor
from pata.tables._reader import TableReader
from pata.tables._roles import Roles
from pata.tasks import Choice, Config, Schema


def study_predictor(study: Study) -> Predictor:
    state = state_of(study)
    fit, subject, schema = state.fit(), Subject.of(state), state.setup.domain.schema
    settings, is_run = state.setup.learner.settings, fit.family.layout.kind.is_dynamical
    # Titles may be any text, so the roles go by keys that cannot be taken for lists or places.
    groups = {
        "config": list(schema.parameters),
        "inputs": subject.inputs,
        "outputs": subject.outputs,
    }
    keys = {role: tuple(f"{role} {i}" for i in range(len(names))) for role, names in groups.items()}
    titles = {key: t for role in groups for key, t in zip(keys[role], groups[role], strict=True)}
    if is_run:
        measured: Any = {
            "states" if "step" in fit.family.layout.kind.methods else "readings": keys["outputs"]
        }
        angles = tuple(keys["outputs"][angle] for angle in fit.family.layout.angles)
        roles = Roles(
            keys["config"], controls=keys["inputs"], angles=angles, time="time", **measured
        )
    else:
        logged = [keys["inputs"][i] for i in (settings.log_inputs if settings else ())]
        logged += [keys["outputs"][i] for i in (settings.log_outputs if settings else ())]
        roles = Roles(keys["config"], keys["inputs"], keys["outputs"], log=tuple(logged))
    reader = TableReader(
        roles,
        {"time": "time"} | titles,
        _SpaceReader(keys["config"], schema),
        takes_gaps=state.setup.learner.takes_gaps,
    )
    tasks = [TableTask(None, *task) for task in state.ledger.tasks]
    return Predictor(reader, tasks, lambda: fit)


@dataclass(frozen=True)
class _SpaceReader:
    names: Sequence[str]
    schema: Schema

    def read(self, columns: Columns) -> list[Config]:
        values = {
            title: _options(columns, name, p) if isinstance(p, Choice) else columns.numbers(name)
            for name, (title, p) in zip(self.names, self.schema.parameters.items(), strict=True)
            if name in columns.places
        }
        rows = ({title: values[title][row] for title in values} for row in range(len(columns)))
        own = Schema({title: self.schema.parameters[title] for title in values})
        return [own.config(own.row(row, "at")) for row in rows]


def _options(columns: Columns, name: str, choice: Choice) -> list[Any]:
    exact = {str(option): option for option in choice.options}
    known = {_key(text): option for text, option in exact.items()}
    for row, label in enumerate(labels := columns.labels(name)):
        if _key(label) not in known:
            raise InputError(
                f"{columns.where(row, name)}: {label!r}{did_you_mean(label, exact)} is not one of "
                f"the study's options, {listing(choice.options)}"
            )
    return [exact.get(label, known[_key(label)]) for label in labels]


def _key(label: str) -> str | float:
    return fold(label) if (number := label_number(label)) is None else number
