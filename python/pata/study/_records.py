"""A study's setup and events as its file holds them. docs/formats.md lists the fields."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pata.acquisition import CostColumn
from pata.models import Logarithms
from pata.study._ledger import FRAME, Event
from pata.study._setup import Setup
from pata.support import Fields, InputError, Record, decoding, to_json
from pata.tasks import (
    Pool,
    Space,
    data_archive,
    read_data,
    read_space,
    read_sum,
    schema_of,
    space_record,
)

_EVENT = Fields(Event, "kind config settles task label changes file batch")


def setup_record(setup: Setup) -> Record:
    """Users' code is never stored, only that it is needed."""
    logarithms = setup.learner.logarithms[:2]
    return setup.record() | {"space": stored_space(setup.space), "logarithms": logarithms}


def stored_space(space: Space | Pool) -> Record:
    is_filtered = isinstance(space, Space) and space.feasible is not None
    return json.loads(to_json(space_record(space) | {"feasible": is_filtered}))


def upgraded(record: Record) -> Record:
    """Up to format 2, `needs` told of a feasible function, and the model of the logarithms."""
    model, needs = record["model"] or {}, record["needs"]
    return {
        "logarithms": (model.get("log_inputs", ()), model.get("log_outputs", ())),
        **record,
        "space": {"feasible": "feasible" in needs, **record["space"]},
        "needs": [name for name in needs if name != "feasible"],
    }


def needs_of(record: Record) -> list[str]:
    return ["feasible"] * record["space"]["feasible"] + record["needs"]


def read_setup(record: Record, path: Path, given: dict[str, Any]) -> Setup:
    """What is `given` takes the place of what the file holds."""
    if missing := [name for name in needs_of(record) if name not in given]:
        own = " and a ".join(missing).replace("feasible", "feasible function")
        raise InputError(
            f"{path} was made with a {own} of its own, which is "
            f"never stored; open it with Study.open(path, {', '.join(f'{n}=...' for n in missing)})"
        )
    if (feasible := (given := dict(given)).pop("feasible", None)) is not None:
        if record["space"]["pool"] is not None:
            raise InputError("feasible has no effect on a Pool, whose rows are all allowed")
        if not callable(feasible):
            raise InputError(f"feasible is {feasible!r}; it must be a function")
    with decoding(path, "study"):
        space, stored = read_space(record["space"], feasible), Setup.values_in(record)
        logarithms = Logarithms(*map(tuple, record["logarithms"]))
    if isinstance(cost := stored.get("cost"), str):
        stored["cost"] = read_sum(cost, schema_of(space))
    elif isinstance(cost, CostColumn) and given.get("cost") == cost.name:
        del given["cost"]
    return Setup(space, logarithms, **stored | given)


def event_record(event: Event, folder: Path) -> tuple[str, bytes | None]:
    """A sheet is named from the study's folder, so that it can move with that."""
    fields = {name: part for name, part in _EVENT.write(event).items() if part is not None}
    if event.file is not None and not event.file.startswith(FRAME):
        with suppress(ValueError):  # It is on another drive.
            fields["file"] = Path(os.path.relpath(event.file, folder)).as_posix()
    if event.rows is not None:
        return to_json(fields), np.array(event.rows, "<u8").tobytes()
    return to_json(fields), None if event.data is None else data_archive(event.data)


def read_event(record: str, data: bytes | None, folder: Path) -> Event:
    fields = json.loads(record)
    if fields["kind"] == "space":  # Up to format 2, nothing else could change.
        fields |= {"kind": "amend", "changes": {"space": fields["space"]}}
    if fields["kind"] == "sheet":
        if (file := fields.get("file")) and not file.startswith(FRAME):
            fields["file"] = os.path.normpath(folder / file)
        return _EVENT.read(fields, rows=tuple(np.frombuffer(data or b"", "<u8").tolist()))
    return _EVENT.read(fields, data=read_data(data) if data else None)
