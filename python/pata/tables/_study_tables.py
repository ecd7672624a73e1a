"""Reads tables for a study, whose file has the names of its columns: to predict, or to tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.study import State, Study, Subject, record_tasks, state_of
from pata.support import DataWarning, InputError, did_you_mean, listing, warn
from pata.tables._columns import Columns, fold
from pata.tables._grouping import TableTask, systems_of
from pata.tables._numbers import label_number
from pata.tables._predictions import Predictor
from pata.tables._reader import TableReader
from pata.tables._roles import Roles
from pata.tasks import Choice, Config, Data, Schema, kind_of


def study_predictor(study: Study) -> Predictor:
    fit = (state := state_of(study)).fit()
    return Predictor(
        _reader(state), [TableTask(None, *task) for task in state.ledger.tasks], lambda: fit
    )


def tell_table(study: Study, sources: Sequence[Any], roles: dict[str, Any]) -> list[Config]:
    """Tells all the tasks in these tables, or none. Returns the configurations that were new.

    The columns are those of the study's own tasks, unless `roles` names them.
    """
    state = state_of(study)
    names_columns = {"outputs", "states", "readings"} & set(roles)
    if not names_columns and state.ledger.layout is None:
        raise InputError(
            "the study has no task yet that shows its columns; name them, as with --outputs"
        )
    reader, schema = (
        _named_reader(state, roles) if names_columns else _reader(state, **roles),
        state.setup.domain.schema,
    )
    known = [(schema.row(task.config).tolist(), _numbers(task.data)) for task in state.ledger.tasks]
    fresh, repeats = [], 0
    for source in sources:
        optional = reader.roles.sd
        required = [name for name in reader.roles.used if name not in optional]
        columns = reader.complete_rows(
            reader.other("the results", source, required, optional, is_first=True)
        )
        groups = reader.groups(columns)
        if reader.roles.is_plain:  # Each row is a run, so a file may grow between calls.
            groups = [
                g._replace(label=str(row), rows=np.array([row])) for g in groups for row in g.rows
            ]
        for task in systems_of(reader.tasks(columns, groups)[0], by_config=True):
            if (entry := (schema.row(task.config).tolist(), _numbers(task.data))) in known:
                known.remove(entry)
                repeats += 1
            else:
                schema.warn_if_far(schema.row(task.config))
                fresh.append(task)
    record_tasks(study, [(schema.row(task.config), task.data) for task in fresh])
    if repeats:
        warn(
            f"{repeats} of the tasks are in the study already, and were not added again",
            DataWarning,
        )
    return [task.config for task in fresh]


def _numbers(data: Data) -> list[bytes]:
    rows = np.hstack(kind_of(data).rows())
    return sorted(row.tobytes() for row in rows)


def _named_reader(state: State, given: dict[str, Any]) -> TableReader:
    schema = state.setup.domain.schema
    keys = tuple(f"config {index}" for index in range(len(schema.parameters)))
    roles = Roles(keys, **given)
    titles = {name: name for name in roles.used} | dict(zip(keys, schema.parameters, strict=True))
    return TableReader(
        roles, titles, _SpaceReader(keys, schema), takes_gaps=state.setup.learner.takes_gaps
    )


def _reader(state: State, **options: Any) -> TableReader:
    subject, schema, layout = Subject.of(state), state.setup.domain.schema, state.family.layout
    settings, is_run = state.setup.learner.settings, layout.kind.is_dynamical
    for name in {"inputs", "controls", "angles"} & set(options):
        raise InputError(f"--{name} goes with --outputs, --states or --readings")
    # Titles may be any text, so the roles go by keys that cannot be taken for lists or places.
    groups = {
        "config": list(schema.parameters),
        "inputs": subject.inputs,
        "outputs": subject.outputs,
    }
    keys = {role: tuple(f"{role} {i}" for i in range(len(names))) for role, names in groups.items()}
    titles = {key: t for role in groups for key, t in zip(keys[role], groups[role], strict=True)}
    if is_run:
        measured: Any = {"states" if "step" in layout.kind.methods else "readings": keys["outputs"]}
        angles = tuple(keys["outputs"][angle] for angle in layout.angles)
        roles = Roles(
            keys["config"],
            controls=keys["inputs"],
            angles=angles,
            **{"time": "time"} | measured | options,
        )
    else:
        logged = [keys["inputs"][i] for i in (settings.log_inputs if settings else ())]
        logged += [keys["outputs"][i] for i in (settings.log_outputs if settings else ())]
        roles = Roles(keys["config"], keys["inputs"], keys["outputs"], log=tuple(logged), **options)
    return TableReader(
        roles,
        {name: name for name in roles.used} | titles,
        _SpaceReader(keys["config"], schema),
        takes_gaps=state.setup.learner.takes_gaps,
    )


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
