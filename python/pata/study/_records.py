"""A study's setup and events as its file holds them. docs/formats.md lists the fields."""

import json
from pathlib import Path
from typing import Any

from pata.acquisition import SECS, Tactic
from pata.models import SETTINGS, ModelSettings, model_with
from pata.study._ledger import Event
from pata.study._setup import Setup
from pata.support import Fields, InputError, Record, as_array, decoding, to_json
from pata.tasks import (
    Probe,
    Space,
    data_archive,
    names_record,
    read_data,
    read_names,
    read_space,
    space_record,
)

_TACTIC = Fields(Tactic, "name metric p horizon propagation rank size")
_SECS = Fields(SECS, "grid_size alpha slack max_slack initial_trials trials")
_EVENT = Fields(Event, "kind config settles")
_OWN = {
    "feasible": "a feasible function",
    "tactic": "a tactic of its own",
    "model": "a model of its own",
}


def setup_record(setup: Setup) -> Record:
    """Users' code is never stored, only that it is needed."""
    space, candidates, settings = setup.space, setup.candidates, setup.learner.settings
    probe = setup.probe
    own = {
        "feasible": isinstance(space, Space) and space.feasible is not None,
        "tactic": not isinstance(setup.tactic, Tactic),
        "model": settings is None,
    }
    return {
        "space": space_record(space),
        "needs": [name for name, needed in own.items() if needed],
        "tactic": None if own["tactic"] else _TACTIC.write(setup.tactic),
        "model": settings and SETTINGS.write(settings),
        "candidates": _SECS.write(candidates) if isinstance(candidates, SECS) else candidates,
        "probe": probe
        and {"start": probe.start, "inputs": probe.inputs, **names_record(probe.names)},
        "seed": setup.seed,
        "replicates": setup.replicates,
    }


def stored_settings(record: Record) -> ModelSettings | None:
    """Those of the model that the study was made with, and whose fits its file keeps."""
    return record["model"] and SETTINGS.read(record["model"])


def read_setup(record: Record, path: Path, given: dict[str, Any]) -> Setup:
    """What is `given` takes the place of what the file holds."""
    if missing := [name for name in record["needs"] if given[name] is None]:
        arguments = ", ".join(f"{name}=..." for name in missing)
        raise InputError(
            f"{path} was made with {' and '.join(_OWN[name] for name in missing)}, which is "
            f"never stored; open it with Study.open(path, {arguments})"
        )
    if given["feasible"] is not None:
        if record["space"]["pool"] is not None:
            raise InputError("feasible has no effect on a Pool, whose rows are all allowed")
        if not callable(given["feasible"]):
            raise InputError(f"feasible is {given['feasible']!r}; it must be a function")
    with decoding(path, "study"):
        space, probe = read_space(record["space"], given["feasible"]), record["probe"]
        tactic = _TACTIC.read(record["tactic"]) if given["tactic"] is None else given["tactic"]
        model = (
            model_with(SETTINGS.read(record["model"])) if given["model"] is None else given["model"]
        )
        candidates = record["candidates"]
        candidates = _SECS.read(candidates) if isinstance(candidates, dict) else candidates
        if probe is not None:
            start = None if probe["start"] is None else as_array("start", probe["start"])
            probe = Probe(start, as_array("inputs", probe["inputs"]), read_names(probe))
    return Setup.checked(
        space, tactic, model, candidates, probe, record["seed"], record.get("replicates", False)
    )


def event_record(event: Event) -> tuple[str, bytes | None]:
    return to_json(_EVENT.write(event)), None if event.data is None else data_archive(event.data)


def read_event(record: str, data: bytes | None) -> Event:
    return _EVENT.read(json.loads(record), data=read_data(data) if data else None)
