"""A family of recordings as a file holds it. docs/formats.md describes the format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pata.models.core._encoding import Encoding
from pata.models.core._posterior import Stored
from pata.models.recordings._system import Equations
from pata.models.recordings._terms import Atom, Structure, Term
from pata.models.recordings._units import Delay, Units
from pata.models.recordings._weights import Parts, Prior
from pata.support import Array, Fields, Record
from pata.tasks import Layout, Schema, layout_record, read_layout, read_schema, schema_record


@dataclass(frozen=True)
class Fitted:
    """All that a fit learns. It holds no log, only what the logs show of the weights."""

    layout: Layout
    schema: Schema | None
    equations: Equations
    rate: float  # the fastest at which a fitted state changes
    table: Array  # of the configurations
    variances: Array  # of the weights' prior
    information: Array
    pull: Array
    starts: Array  # the first state of each fitted run
    loudness: Array  # each system's factors on the noise

    @cached_property
    def prior(self) -> Prior:
        encoding = Encoding(self.schema)
        features = encoding.features(self.table)
        return Prior(Parts(encoding, features), features, self.variances)


_FITTED = Fields(Fitted, "table variances information pull starts loudness", prefix="fit.")
_NOISE = Fields(Equations, "reading_noise state_noise", prefix="fit.")
_UNITS = Fields(
    Units,
    "offsets scales control_offsets control_scales paces is_angle turns rate_of",
    prefix="units.",
)


def recordings_record(fitted: Fitted) -> Stored:
    equations, structure = fitted.equations, fitted.equations.structure
    header: Record = {
        "family": "recordings",
        "layout": layout_record(fitted.layout),
        "parameters": None if fitted.schema is None else schema_record(fitted.schema),
        "step": structure.units.step,
        "rate": fitted.rate,
        "has_rate": structure.has_rate,
        "lag_rates": structure.lag_rates,
        "delay": [equations.delay.time, equations.delay.starts_at_zero],
        "equations": [
            [term.row, [[atom.curve, atom.ridge, atom.offset] for atom in term.atoms], term.role]
            for term in equations.terms
        ],
    }
    return header, _FITTED.write(fitted) | _NOISE.write(equations) | _UNITS.write(structure.units)


def read_recordings(header: Record, arrays: dict[str, Any]) -> Fitted:
    units = _UNITS.read(arrays, step=header["step"])
    terms = tuple(
        Term(row, tuple(Atom(c, tuple(map(tuple, ridge)), o) for c, ridge, o in atoms), role)
        for row, atoms, role in header["equations"]
    )
    structure = Structure(units, tuple(header["has_rate"]), tuple(header["lag_rates"]))
    return _FITTED.read(
        arrays,
        layout=read_layout(header["layout"]),
        schema=None if header["parameters"] is None else read_schema(header["parameters"]),
        equations=_NOISE.read(
            arrays, structure=structure, delay=Delay(*header["delay"]), terms=terms
        ),
        rate=header["rate"],
    )
