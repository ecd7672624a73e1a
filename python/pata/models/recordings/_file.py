"""A family of recordings as a file holds it. docs/formats.md describes the format."""

from collections.abc import Sequence
from typing import Any

from pata.models.baselines._arx import ARX_FIELDS
from pata.models.core._competition import STACK
from pata.models.core._encoding import Encoding
from pata.models.core._protocol import Stored
from pata.models.core._wild_values import WeighedDown
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import Ensemble
from pata.models.recordings._excitation import EXCITATION
from pata.models.recordings._linear_rival import LinearRival
from pata.models.recordings._starts import Starts
from pata.models.recordings._system import Equations
from pata.models.recordings._units import Delay, Units
from pata.models.recordings._weights import Parts
from pata.models.recordings.state_space._equations import StateSpace
from pata.models.recordings.terms._equations import TermEquations
from pata.support import Fields, Record
from pata.tasks import layout_record, read_layout, read_schema, schema_record

_FORMS: dict[str, type[Equations]] = {form.form: form for form in (TermEquations, StateSpace)}
_DYNAMICS = Fields(Dynamics, "variances information pull:information_vector loudness:noise_scales")
_STARTS = Fields(Starts, "starts:first visited_mean:mean visited_covariance:covariance visits")
_UNITS = Fields(
    Units,
    "offsets scales control_offsets control_scales paces is_angle turns rate_of",
    prefix="units.",
)


def recordings_record(ensemble: Ensemble, weighed_down: Sequence[WeighedDown]) -> Stored:
    leader, rival, models = ensemble.leader, ensemble.rival, []
    arrays = _UNITS.write(units := leader.equations.units) | {
        "fit.table": leader.table,
        "fit.order": leader.parts.encoding.order,
        "fit.bends": leader.parts.bends,
    }
    for index, (name, dynamics) in enumerate(ensemble.models.items()):
        equations = dynamics.equations
        record, own = equations.stored()
        own |= _DYNAMICS.write(dynamics) | _STARTS.write(dynamics.starts)
        own |= {"reading_noise": equations.reading_noise, "state_noise": equations.state_noise}
        arrays |= {f"model.{index}.{key}": value for key, value in own.items()}
        models.append(
            {"name": name, "form": equations.form, "rate": dynamics.rate, "delay": equations.delay}
            | record
        )
    header: Record = {
        "models": models,
        "stack": STACK.write(ensemble.stack),
        "held_out_variance": ensemble.held_out_variance,
        "terms_steer": ensemble.terms_steer,
        "arx": rival
        and {"order": rival.arx.order, "delay": rival.delay, "variance": rival.variance},
        "layout": layout_record(leader.layout),
        "parameters": None if leader.schema is None else schema_record(leader.schema),
        "step": units.step,
        "weighed_down": [cell._asdict() for cell in weighed_down],
    }
    arrays |= EXCITATION.write(ensemble.excitation) if ensemble.excitation else {}
    return header, arrays | (ARX_FIELDS.write(rival.arx) if rival else {})


def read_recordings(
    header: Record, arrays: dict[str, Any]
) -> tuple[Ensemble, tuple[WeighedDown, ...]]:
    units, table = _UNITS.read(arrays, step=header["step"]), arrays["fit.table"]
    schema = None if header["parameters"] is None else read_schema(header["parameters"])
    encoding, models, rival = Encoding(schema, arrays["fit.order"]), {}, None
    parts = Parts(encoding, encoding.features(table), arrays["fit.bends"])
    for index, record in enumerate(header["models"]):
        prefix = f"model.{index}."
        own = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        common = {name: own[name] for name in ("reading_noise", "state_noise")}
        common["delay"] = _delay(*record["delay"])
        models[record["name"]] = _DYNAMICS.read(
            own,
            layout=read_layout(header["layout"]),
            parts=parts,
            equations=_FORMS[record["form"]].restore((record, own), units, **common),
            rate=record["rate"],
            table=table,
            starts=_STARTS.read(own),
        )
    if linear := header["arx"]:
        arx = ARX_FIELDS.read(arrays, order=linear["order"])
        rival = LinearRival(arx, _delay(*linear["delay"]), linear["variance"])
    excitation = EXCITATION.read(arrays) if "excitation.gram" in arrays else None
    stack, usual = STACK.read(header["stack"]), header["held_out_variance"]
    cells = tuple(WeighedDown(**cell) for cell in header["weighed_down"])
    terms_steer = header.get("terms_steer", False)
    return Ensemble(models, stack, rival, usual, excitation, terms_steer), cells


def _delay(times: Sequence[float], held: Sequence[float]) -> Delay:
    return Delay(tuple(times), tuple(held))
