"""Reads tables for a study, which knows the names of their columns: to predict, or to tell."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from pata.acquisition import CostColumn, cost_record
from pata.study import Changes, Event, State, Study, state_of, tell_sheets
from pata.support import DataWarning, InputError, Record, by_name, places_of, warn
from pata.tables._predictions import Predictor
from pata.tables._reader import TableReader
from pata.tables._roles import Roles, Titles
from pata.tables._scales import scales_of
from pata.tables.kinds._registry import KINDS
from pata.tables.times._clock import Clock
from pata.tables.units._record import Units
from pata.tasks import Config, Integer


def study_predictor(study: Study, roles: dict[str, Any]) -> Predictor:
    (state := state_of(study)).fit()
    return Predictor(_reader(state, roles, predicts=True), state)


def tell_table(
    study: Study, sources: Sequence[str], roles: dict[str, Any], changes: Changes
) -> list[Event]:
    """Tells the study what is new in these tables: all of it, or none.

    The columns are those that the study knows, unless `roles` names them.
    """
    reader, sheets = _reader(state := state_of(study), roles, predicts=False), []
    named = reader.roles.keys[len(reader.roles.config) :]
    optional = [*reader.roles.sd * ("sd" not in roles), *named * ("task" not in roles)]
    if changes == "replace":  # It may be the units that are being corrected.
        reader.units.forget_sizes()
    was_asked = state.setup.domain.finder(state.ledger.pending + state.ledger.settled)
    for source in sources:
        columns = reader.measurements("the results", source, optional, is_results=True)
        sheets.append(sheet := reader.sheet_tasks(columns, source))
        # Only a sheet of suggestions is expected to lack the study's further columns.
        rows = (state.setup.domain.schema.row(task.config) for task in sheet.tasks)
        if (lacking := [n for n in optional if n not in columns.places]) and None in map(
            was_asked, rows
        ):
            text = f"{sheet.name} has no column {lacking[-1]!r}, as the study's earlier sheets had"
            if lacking[-1] in named and not reader.kind.kind.rows_are_runs:
                raise InputError(
                    f"{text}; add it, or name the one that tells its tasks apart with --task"
                )
            warn(
                f"{text}; if it has another name there, give that with --sd or --task", DataWarning
            )
    amendments = {"columns": state.ledger.changes.get("columns", {}) | columns_record(reader)}
    if isinstance(cost := state.setup.cost, CostColumn) and cost.is_of_results:
        amendments["cost"] = cost_record(with_costs(cost, reader, sources))
    return tell_sheets(study, sheets, changes, amendments)


def with_costs(cost: CostColumn, reader: TableReader, sources: Sequence[Any]) -> CostColumn:
    """With those in the tables that have its column."""
    configs, costs, name = list[Config](), list[float](), cost.name
    for source in sources:
        columns = reader.find(
            "cost", source, reader.roles.config, [name], is_results=cost.is_of_results
        )
        if name in columns.places:
            columns = columns.only(np.flatnonzero(~columns.gaps(name, is_text=False)))
            values = columns.numbers(name)
            columns.require(name, values, values <= 0, "is no cost; a cost must be positive")
            configs, costs = configs + reader.configs.read(columns), costs + values.tolist()
    return cost.with_rows(configs, costs)


def columns_record(reader: TableReader) -> Record:
    """What the names of a study's tasks do not tell of its tables."""
    roles = reader.roles
    return {
        "roles": {name: getattr(roles, name) for name in ("time", "task", "merge_labels")},
        "sd": dict(zip(roles.outputs, roles.sd, strict=False)),
        "step": reader.kind.step,
        "clocks": {name: asdict(clock) for name, clock in reader.kind.clocks.items()},
        "units": reader.units.record,
        "scales": scales_of(reader)._asdict(),
    }


def _reader(state: State, given: dict[str, Any], *, predicts: bool) -> TableReader:
    parameters, layout = state.setup.domain.schema.parameters, state.ledger.layout
    stored = state.ledger.changes.get("columns", {})
    roles = {name: value for name, value in stored.get("roles", {}).items() if value}
    if not {"outputs", "states", "readings"} & set(given):
        if layout is None:
            raise InputError(
                "the study has no task yet that shows its columns; name them, as with --outputs"
            )
        for name in {"inputs", "controls", "angles"} & set(given):
            raise InputError(f"--{name} goes with --outputs, --states or --readings")
        (inputs, outputs), logged = layout.titles, state.setup.learner.logarithms
        roles |= dict(zip(KINDS[layout.kind].role_names, map(Titles, layout.titles), strict=True))
        roles["log"] = [inputs[i] for i in logged.inputs] + [outputs[i] for i in logged.outputs]
        roles["angles"] = [outputs[i] for i in layout.angles]
        roles = {"time": "time" if layout.kind.is_dynamical else None} | roles
    whole = Titles(name for name, own in parameters.items() if isinstance(own, Integer))
    roles = {name: Titles(own) if isinstance(own, list) else own for name, own in roles.items()}
    found = Roles(config=Titles(parameters), integer=whole, **roles | given)
    if stored.get("sd") and not found.sd:
        found = replace(
            found, sd=Titles(by_name("the study", stored["sd"], found.outputs).values())
        )
    labels = [*dict.fromkeys(task.label for task in state.ledger.tasks if task.label)]
    units = Units.from_record(stored.get("units", {}))
    reader = TableReader(found, units, takes_gaps=state.setup.learner.takes_gaps, labels=labels)
    reader.kind.step, reader.has_header = stored.get("step"), stored.get("has_header", True)
    clocks = stored.get("clocks", {})
    for name in [*found.inputs, *[""] * bool(found.time)]:
        places = places_of(name, [*clocks])
        bare = Clock(None if layout is None else "numbers")  # as a program tells its tasks
        reader.kind.clocks[name] = Clock(**[*clocks.values()][places[0]]) if places else bare
    for name, own in parameters.items():
        # A table's options are only those that it has met, so others may be predicted.
        reader.configs.expect(name, own, is_closed=not (predicts and stored.get("is_of_table")))
    return reader
