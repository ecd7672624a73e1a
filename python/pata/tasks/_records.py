"""Spaces and data as JSON values and arrays, for the stored formats."""

from dataclasses import asdict
from typing import Any

from pata._checks import Array, frozen_copy
from pata.tasks._data import Data, Samples, Trajectory
from pata.tasks._parameters import Choice, Integer, Real
from pata.tasks._schema import Schema
from pata.tasks._space import Pool, Space, schema_of

_KINDS: dict[str, Any] = {"real": Real, "integer": Integer, "choice": Choice}


def schema_record(schema: Schema) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "kind": next(k for k, kind in _KINDS.items() if isinstance(p, kind)),
            **asdict(p),
        }
        for name, p in schema.parameters.items()
    ]


def read_schema(record: list[dict[str, Any]]) -> Schema:
    entries = [dict(entry) for entry in record]
    return Schema({entry.pop("name"): _KINDS[entry.pop("kind")](**entry) for entry in entries})


def space_record(space: Space | Pool) -> dict[str, Any]:
    return {
        "parameters": schema_record(schema_of(space)),
        "pool": space.configs if isinstance(space, Pool) else None,
    }


def read_space(record: dict[str, Any], feasible: Any) -> Space | Pool:
    schema = read_schema(record["parameters"])
    if record["pool"] is None:
        return Space(schema.parameters, feasible=feasible)
    return Pool._within(schema, record["pool"])


def data_record(data: Data) -> tuple[dict[str, Any], dict[str, Array]]:
    if isinstance(data, Samples):
        return {}, {"x": data.x, "y": data.y}
    return {"angles": data.angles}, {"states": data.states, "controls": data.controls}


def read_data(header: dict[str, Any], arrays: dict[str, Array]) -> Data:
    if "angles" not in header:
        return Samples(arrays["x"], arrays["y"])
    data = object.__new__(Trajectory)  # It was checked, and warned of, when it was told.
    data._states, data._controls = frozen_copy(arrays["states"]), frozen_copy(arrays["controls"])
    data._angles = tuple(header["angles"])
    return data
