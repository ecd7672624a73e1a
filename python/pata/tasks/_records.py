"""Spaces, layouts and data as the stored formats hold them. docs/formats.md lists the fields."""

import re
from typing import Any

from pata.support import Record, as_array, pack, unpack
from pata.tasks._kind import Data, Kind, Layout, Names, Probe, arrays_of, kind_of
from pata.tasks._outcome import OutcomeKind
from pata.tasks._parameters import Choice, Dose, Integer, Parameter, Real
from pata.tasks._recording import RecordingKind
from pata.tasks._runs import as_data
from pata.tasks._samples import SamplesKind
from pata.tasks._schema import Schema
from pata.tasks._space import Pool, Space, pool_within, rules_of, schema_of
from pata.tasks._trajectory import TrajectoryKind

_DATA_KINDS: dict[str, type[Kind]] = {
    "outcome": OutcomeKind,
    "samples": SamplesKind,
    "trajectory": TrajectoryKind,
    "recording": RecordingKind,
}


def schema_record(schema: Schema) -> list[Record]:
    return [{"name": name, **_parameter_record(p)} for name, p in schema.parameters.items()]


def read_schema(record: list[Record]) -> Schema:
    return Schema({entry["name"]: _read_parameter(entry) for entry in record})


def space_record(space: Space | Pool) -> Record:
    pool = space.configs if isinstance(space, Pool) else None
    rules = rules_of(space)
    texts = {"constraints": rules.linear and rules.linear.texts, "rules": rules.option_texts}
    given = {name: own for name, own in texts.items() if own}
    return {"parameters": schema_record(schema_of(space)), "pool": pool, **given}


def read_space(record: Record, feasible: Any) -> Space | Pool:
    schema = read_schema(record["parameters"])
    if record["pool"] is not None:
        return pool_within(schema, record["pool"])
    sums = [read_sum(text, schema) for text in record.get("constraints", ())]
    return Space(
        schema.parameters, constraints=[*sums, *record.get("rules", ())], feasible=feasible
    )


def read_sum(text: str, schema: Schema) -> str:
    """Up to format 2 of study files, a parameter's name could be in quotes."""
    names = "|".join(map(re.escape, schema.parameters))
    return re.sub(rf"""(?<![\w.`])(['"])({names})\1(?![\w.])""", r"`\2`", text)


def names_record(names: Names) -> Record:
    return {"names": names} if any(names) else {}


def read_names(record: Record) -> Names:
    inputs, outputs = (names and tuple(names) for names in record.get("names", (None, None)))
    return inputs, outputs


def probe_record(probe: Probe) -> Record:
    return {"start": probe.start, "inputs": probe.inputs, **names_record(probe.names)}


def read_probe(record: Record) -> Probe:
    start = None if record["start"] is None else as_array("start", record["start"])
    return Probe(start, as_array("inputs", record["inputs"]), read_names(record))


def layout_record(layout: Layout) -> Record:
    sizes = {"inputs": layout.inputs, "outputs": layout.outputs, **names_record(layout.names)}
    (name,) = (name for name, kind in _DATA_KINDS.items() if kind is layout.kind)
    return {"kind": name, **sizes, "angles": layout.angles}


def read_layout(record: Record) -> Layout:
    kind = _DATA_KINDS[
        record.get("kind") or ("trajectory" if record["is_trajectory"] else "samples")
    ]
    return Layout(
        kind, record["inputs"], record["outputs"], tuple(record["angles"]), read_names(record)
    )


def data_archive(data: Data) -> bytes:
    kind = kind_of(data)
    header: Record = {"angles": kind.layout.angles} if kind.layout.kind.is_dynamical else {}
    header |= names_record(kind.layout.names)
    return pack(header, arrays_of(data))


def read_data(archive: bytes) -> Data:
    """The names of the arrays tell the kind."""
    header, arrays = unpack(archive)
    (kind,) = (kind for kind in _DATA_KINDS.values() if kind.stored[0] in arrays)
    runs: dict[str, Record] = {}
    for key, array in arrays.items():
        name, _, number = key.partition(".")
        runs.setdefault(number, {})[name] = array
    angles, names = header.get("angles", ()), read_names(header)
    return as_data("data", [kind.restore(own, angles, names) for own in runs.values()])


def _parameter_record(parameter: Parameter) -> Record:
    if isinstance(parameter, Choice):
        return {"kind": "choice", "options": parameter.options}
    ends = {"low": parameter.low, "high": parameter.high}
    if isinstance(parameter, Integer):
        return {"kind": "integer", **ends} | ({"log": True} if parameter.log else {})
    step = {} if parameter.step is None else {"step": parameter.step}
    if isinstance(parameter, Dose):
        return {"kind": "dose", **ends, "offset": parameter.offset, **step}
    return {"kind": "real", **ends, "log": parameter.log, **step}


def _read_parameter(record: Record) -> Parameter:
    match record["kind"]:
        case "choice":
            return Choice(record["options"])
        case "integer":
            return Integer(record["low"], record["high"], log=record.get("log", False))
        case "dose":
            return Dose(record["low"], record["high"], record["offset"], step=record.get("step"))
        case "real":
            return Real(record["low"], record["high"], log=record["log"], step=record.get("step"))
    raise ValueError(f"a parameter is of the unknown kind {record['kind']!r}")
