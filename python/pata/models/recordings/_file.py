"""A family of recordings as a file holds it. docs/formats.md describes the format."""

from typing import Any

from pata.models.baselines._arx import ARX_FIELDS
from pata.models.core._competition import STACK
from pata.models.core._encoding import Encoding
from pata.models.core._protocol import Stored
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._rival import Rival
from pata.models.recordings._system import Equations
from pata.models.recordings._terms import Atom, Structure, Term
from pata.models.recordings._units import Delay, Units
from pata.models.recordings._weights import Parts
from pata.support import Fields, Record
from pata.tasks import layout_record, read_layout, read_schema, schema_record

_DYNAMICS = Fields(
    Dynamics,
    "table variances information pull:information_vector starts loudness:noise_scales",
    prefix="fit.",
)
_NOISE = Fields(Equations, "reading_noise state_noise", prefix="fit.")
_UNITS = Fields(
    Units,
    "offsets scales control_offsets control_scales paces is_angle turns rate_of",
    prefix="units.",
)


def recordings_record(fitted: Dynamics, rival: Rival) -> Stored:
    equations, structure = fitted.equations, fitted.equations.structure
    header: Record = {
        "stack": STACK.write(rival.stack),
        "held_out_variance": rival.held_out_variance,
        "arx_variance": rival.arx_variance,
        "arx_order": rival.arx and rival.arx.order,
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
    arrays = _DYNAMICS.write(fitted) | _NOISE.write(equations) | _UNITS.write(structure.units)
    arrays |= {"fit.order": fitted.parts.encoding.order, "fit.bends": fitted.parts.bends}
    return header, arrays | (ARX_FIELDS.write(rival.arx) if rival.arx else {})


def read_recordings(header: Record, arrays: dict[str, Any]) -> tuple[Dynamics, Rival]:
    units = _UNITS.read(arrays, step=header["step"])
    terms = tuple(
        Term(row, tuple(Atom(c, tuple(map(tuple, ridge)), o) for c, ridge, o in atoms), role)
        for row, atoms, role in header["equations"]
    )
    structure = Structure(units, tuple(header["has_rate"]), tuple(header["lag_rates"]))
    schema = None if header["parameters"] is None else read_schema(header["parameters"])
    encoding = Encoding(schema, arrays["fit.order"])
    arx = header["arx_order"] and ARX_FIELDS.read(arrays, order=header["arx_order"])
    dynamics = _DYNAMICS.read(
        arrays,
        layout=read_layout(header["layout"]),
        parts=Parts(encoding, encoding.features(arrays["fit.table"]), arrays["fit.bends"]),
        equations=_NOISE.read(
            arrays, structure=structure, delay=Delay(*header["delay"]), terms=terms
        ),
        rate=header["rate"],
    )
    stack = STACK.read(header["stack"])
    return dynamics, Rival(stack, arx, header["arx_variance"], header["held_out_variance"])
