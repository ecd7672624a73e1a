"""Reads saved models of format 2 whose arrays format 3 has no use for, or lacks some of."""

from typing import Any

import numpy as np
import scipy

from pata.models._registry import family_class
from pata.models.core._competition import STACK, Stack
from pata.models.core._encoding import Encoding
from pata.models.core._protocol import FamilyPosterior, Stored
from pata.models.core._settings import ModelSettings
from pata.models.core._warps import Range
from pata.support import Array, DataWarning, Indices, Record, silenced
from pata.tasks import Choice, Schema, log_offset, named_samples, read_layout, read_schema

REFITTED = ("curves", "outcomes")
Rows = tuple[Array, Array, Array, Indices]  # x, y, the error bars, and the task of each


def refitted(settings: ModelSettings, header: Record, arrays: dict[str, Any]) -> FamilyPosterior:
    """From the data that the file holds."""
    name, layout, schema = header["family"], read_layout(header["layout"]), _schema(header)
    table = arrays[f"{name}.table"]
    x, y, sd, owners = _curves(arrays) if name == "curves" else _results(arrays, schema)
    logarithms = settings.logarithms._replace(floors=tuple(header.get("floors", ())))
    x, y = logarithms.undone_inputs(x), logarithms.exponentials(x, y)[1]
    sd, tasks = logarithms.undone_bars(y, sd), []
    for rows in (owners == index for index in range(len(table))):
        tasks.append(named_samples(x[rows], y[rows], layout.names, sd[rows] if sd.any() else None))
    with silenced(DataWarning):  # It has 0 for no bar.
        return family_class(name).fit(settings, tasks, schema, table)


def with_recordings_upgraded(header: Record, arrays: dict[str, Any]) -> Stored:
    """They hold no logs, so they keep their equations, and the scales that those were fitted on."""
    encoding, bends = Encoding.of(_schema(header)), []
    for p in encoding.parameters:
        if isinstance(p, Choice) or log_offset(p) is not None:
            bends.append(0.0)
        else:
            bends.append(min(np.log(p.high / p.low), 3) if p.low > 0 else 1)
    stack = STACK.write(Stack.uncontested(["the equations"]))
    return (
        header | {"stack": stack, "arx_order": None, "held_out_variance": None},
        arrays | {"fit.order": encoding.order, "fit.bends": np.array(bends)[encoding.owners]},
    )


def with_one_listed_model(header: Record, arrays: dict[str, Any]) -> Stored:
    """Of recordings whose file has only the terms, and no survey of the states along its runs."""
    time, starts_at_zero = header["delay"]
    delay = [[time], [0.0 if starts_at_zero else 1.0]]
    model = {key: header[key] for key in ("rate", "has_rate", "lag_rates", "equations")}
    model |= {"name": "the equations", "form": "terms", "delay": delay}
    order = header["arx_order"]
    arx = order and {"order": order, "delay": delay, "variance": header["arx_variance"]}
    size = len(arrays["units.control_scales"]) + arrays["fit.starts"].shape[1]
    own = {key.removeprefix("fit."): arrays[key] for key in arrays if key.startswith("fit.")}
    own |= {"visited_mean": np.zeros(size), "visited_covariance": np.eye(size), "visits": 0}
    return (
        header | {"models": [model], "arx": arx, "weighed_down": []},
        arrays | {f"model.0.{key}": value for key, value in own.items()},
    )


def _schema(header: Record) -> Schema | None:
    return None if header["parameters"] is None else read_schema(header["parameters"])


def _curves(arrays: dict[str, Any]) -> Rows:
    """The error bars were stored with the fitted points, of which some are means of several."""
    x, y, owners = (arrays[f"curves.{name}"] for name in ("x", "y", "owners"))
    unit, sd = Range(arrays["curves.low"], arrays["curves.span"]).unit(x), np.zeros(y.shape)
    for column in range(y.shape[1]):
        at, values, known, counts, tasks, low, span = (
            arrays[f"curves.{column}.{name}"]
            for name in ("x", "y", "known", "counts", "tasks", "low", "span")
        )
        places = np.column_stack([at, 1e-6 * values])
        asked = np.column_stack([unit, 1e-6 * np.nan_to_num((y[:, column] - low) / span)])
        for task in np.unique(tasks) if known.any() else ():
            own, rows = np.flatnonzero(tasks == task), owners == task
            nearest = own[scipy.spatial.KDTree(places[own]).query(asked[rows])[1]]
            sd[rows, column] = span * np.sqrt(known * counts)[nearest]
    return x, y, sd, owners


def _results(arrays: dict[str, Any], schema: Schema | None) -> Rows:
    """Each output has rows of its own, which name their tasks only by their features."""
    features, (offsets, scales) = (
        Encoding.of(schema).features(arrays["outcomes.table"]),
        arrays["outcomes.scaling"],
    )
    twins: dict[bytes, list[int]] = {}
    for index, row in enumerate(features + 0.0):
        twins.setdefault(row.tobytes(), []).append(index)
    found: dict[tuple[int, int], Array] = {}  # by task, and by turn within it
    for column, (offset, scale) in enumerate(zip(offsets, scales, strict=True)):
        turns = dict.fromkeys(twins, 0)
        parts = (arrays[f"outcomes.{column}.{n}"] for n in ("features", "scores", "noise_factors"))
        for row, (score,), factor in zip(*parts, strict=True):
            # A factor under one is a mean of repeats. Over one, it is 1 + bar² / 0.05.
            repeats, key = max(round(1 / factor), 1), (row + 0.0).tobytes()
            bar = scale * np.sqrt(0.05 * (factor - 1)) if factor > 1 else 0
            for _ in range(repeats):
                turn, twin = divmod(turns[key], len(twins[key]))
                cells = found.setdefault(
                    (twins[key][twin], turn), np.full((2, len(scales)), np.nan)
                )
                cells[:, column], turns[key] = (offset + scale * score, bar), turns[key] + 1
    y, sd = np.array([*found.values()]).transpose(1, 0, 2)
    return y[:, :0], y, np.nan_to_num(sd), np.array([task for task, _ in found])
