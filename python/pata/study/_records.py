"""A study's setup and events as its file holds them. docs/formats.md lists the fields."""

import json
from pathlib import Path
from typing import Any

from pata.acquisition import SECS, Tactic
from pata.goals import goals_record, read_goals
from pata.models import SETTINGS, ModelSettings, model_with
from pata.study._ledger import Event
from pata.study._setup import Setup
from pata.support import Fields, InputError, Record, as_array, decoding, to_json
from pata.tasks import (
    Pool,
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
_FURTHER = Fields(Event, "task space")
_OWN = {
    "feasible": "a feasible function",
    "tactic": "a tactic of its own",
    "model": "a model of its own",
    "goal": "a goal with a function or a run of its own",
    "cost": "a cost function",
}


def setup_record(setup: Setup) -> Record:
    """Users' code is never stored, only that it is needed."""
    space, candidates, settings = setup.space, setup.candidates, setup.learner.settings
    probe = setup.probe
    own = {
        "feasible": isinstance(space, Space) and space.feasible is not None,
        "tactic": not isinstance(setup.tactic, Tactic),
        "model": settings is None,
        "goal": (goals := goals_record(setup.goals)) is None,
        "cost": callable(setup.cost),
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
        "goal": goals,
        "cost": None if own["cost"] else setup.cost,
    }


def space_event(space: Space | Pool) -> Event:
    is_filtered = isinstance(space, Space) and space.feasible is not None
    return Event(
        "space", {}, space=json.loads(to_json(space_record(space) | {"feasible": is_filtered}))
    )


def with_space(record: Record, space: Record | None) -> Record:
    """The setup's record, with the space of a later event."""
    if space is None:
        return record
    needs = [name for name in record["needs"] if name != "feasible"]
    return record | {"space": space, "needs": ["feasible"] * space["feasible"] + needs}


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
        goal = read_goals(record.get("goal") or []) if given["goal"] is None else given["goal"]
    cost = record.get("cost") if given["cost"] is None else given["cost"]
    seed, replicates = record["seed"], record.get("replicates", False)
    return Setup.checked(space, tactic, model, candidates, probe, seed, replicates, goal, cost)


def event_record(event: Event) -> tuple[str, bytes | None]:
    further = {name: part for name, part in _FURTHER.write(event).items() if part is not None}
    return to_json(_EVENT.write(event) | further), None if event.data is None else data_archive(
        event.data
    )


def read_event(record: str, data: bytes | None) -> Event:
    fields = json.loads(record)
    further = {"task": fields.get("task"), "space": fields.get("space")}
    return _EVENT.read(fields, data=read_data(data) if data else None, **further)
