"""A family of curves as a file holds it. docs/formats.md describes the format."""

from dataclasses import dataclass
from typing import Any

from pata.models.core._encoding import Encoding
from pata.models.core._logarithms import Logarithms
from pata.models.core._posterior import Stored
from pata.models.core._regression import REGRESSION
from pata.models.core._settings import ModelSettings
from pata.models.core._warps import Range
from pata.models.curves._modes import Modes
from pata.models.curves._output import Output
from pata.models.curves._points import Points
from pata.models.curves._structured_gp import StructuredGP
from pata.support import Array, Fields, Indices, Record
from pata.tasks import Layout, Schema, layout_record, read_layout, read_schema, schema_record


@dataclass(frozen=True)
class Measurements:
    """All the rows of a family, with any logarithms taken, and with NaN for wild values."""

    layout: Layout
    schema: Schema | None
    table: Array  # of the configurations
    logarithms: Logarithms
    extent: Range  # of x
    x: Array
    y: Array
    owners: Indices  # the task of each row


_MEASUREMENTS = Fields(Measurements, "table x y owners", prefix="curves.")
_RANGE = Fields(Range, "low span")
_POINTS = Fields(Points, "x y known counts tasks")
_VALUES = (
    *("variances", "config_length", "relevances", "config_bends", "input_length", "input_lengths"),
    *("input_bends", "knot_bends", "amplitude", "noise", "noise_profile", "output_bend"),
    *("stretches", "shifts"),
)


def curves_record(measured: Measurements, outputs: tuple[Output, ...]) -> Stored:
    header: Record = {
        "layout": layout_record(measured.layout),
        "parameters": None if measured.schema is None else schema_record(measured.schema),
        "floors": measured.logarithms.floors,
        "outputs": [
            {
                "is_positive": output.is_positive,
                "textures": [gp.texture for gp in output.gps],
                "left_out": output.modes.left_out,
                "blend": output.blend,
            }
            for output in outputs
        ],
    }
    arrays = _MEASUREMENTS.write(measured) | _RANGE.under("curves.").write(measured.extent)
    for index, output in enumerate(outputs):
        prefix = f"curves.{index}."
        arrays |= _RANGE.under(prefix).write(output.extent)
        arrays |= _POINTS.under(prefix).write(output.gps[0].points)
        arrays |= REGRESSION.under(f"{prefix}modes.").write(output.modes.regression)
        arrays[f"{prefix}modes.tasks"] = output.modes.tasks
        for number, gp in enumerate(output.gps):
            arrays |= {f"{prefix}{number}.{name}": gp.values[name] for name in _VALUES}
    return header, arrays


def read_curves(
    settings: ModelSettings, header: Record, arrays: dict[str, Any]
) -> tuple[Measurements, tuple[Output, ...]]:
    measured = _MEASUREMENTS.read(
        arrays,
        layout=read_layout(header["layout"]),
        schema=None if header["parameters"] is None else read_schema(header["parameters"]),
        logarithms=settings.logarithms._replace(floors=tuple(header["floors"])),
        extent=_RANGE.under("curves.").read(arrays),
    )
    encoding, outputs = Encoding(measured.schema), []
    for index, entry in enumerate(header["outputs"]):
        prefix = f"curves.{index}."
        common = encoding, encoding.features(measured.table), _POINTS.under(prefix).read(arrays)
        gps = tuple(
            StructuredGP(
                *common, {name: arrays[f"{prefix}{number}.{name}"] for name in _VALUES}, texture
            )
            for number, texture in enumerate(entry["textures"])
        )
        regression = REGRESSION.under(f"{prefix}modes.").read(arrays, encoding=encoding)
        modes = Modes(gps[1], arrays[f"{prefix}modes.tasks"], regression, entry["left_out"])
        outputs.append(
            Output(
                _RANGE.under(prefix).read(arrays), entry["is_positive"], gps, modes, entry["blend"]
            )
        )
    return measured, tuple(outputs)
