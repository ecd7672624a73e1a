"""What the page's script needs to predict any configuration: an interpolant of the model."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from pata.report._responses import Responses
from pata.support import Array, spread_rows
from pata.tasks import Choice, Schema, level_count

_LEVELS, _CHECKS = 41, 16
_NODES, _DYNAMICAL_NODES, _MOST_TASKS = 256, 48, 150
_MOST_MODES, _MOST_OUTPUTS = 24, 8


def explorer(responses: Responses) -> dict[str, Any]:
    """templates/explorer.js reads it. `error` is the interpolant's, as a share of the range."""
    schema, subject, middle = responses.schema, responses.subject, responses.middle()
    rows = np.unique(spread_rows(len(subject.names), _MOST_TASKS)).tolist()
    told = schema.table([(subject.family.configs or [])[row] for row in rows])
    count = _NODES if responses.probe.start is None else _DYNAMICAL_NODES
    nodes = np.unique(np.concatenate([_design(schema, count), told[: count // 2]]), axis=0)
    checks = schema.from_cube(np.random.default_rng(0).random((_CHECKS, nodes.shape[1])))
    found = responses.moments([*map(schema.config, np.concatenate([nodes, checks]))])
    values, expected = np.split(np.stack(found, axis=1)[..., :_MOST_OUTPUTS], [len(nodes)])
    spans = np.ptp(values[:, 0], axis=(0, 1)) + 1e-300
    centre, features = values.mean(axis=0), schema.features(nodes)
    scores, sizes, modes = np.linalg.svd(
        ((values - centre) / spans).reshape(len(nodes), -1), full_matrices=False
    )
    kept = slice(int(np.clip((sizes > 1e-3 * sizes[0]).sum(), 1, _MOST_MODES)))
    reach = math.sqrt(len(schema.parameters))
    gram = _kernel(features, features, reach) + 1e-10 * np.eye(len(nodes))
    weights = np.linalg.solve(gram, (scores * sizes)[:, kept])
    modes = modes[kept].reshape(-1, *centre.shape) * spans
    guessed = centre + np.tensordot(
        _kernel(schema.features(checks), features, reach) @ weights, modes, 1
    )
    band, outputs = responses.band(values[:, 0], values[:, 1]), subject.outputs[:_MOST_OUTPUTS]
    measured = [(x, responses.shown(y)) for x, y in map(responses.measured, rows)]
    ends = subject.state.fit().clip(np.outer([-np.inf, np.inf], np.ones(len(subject.outputs))))
    lows, highs = np.where(np.isfinite(ends), ends, np.array(None)).tolist()
    return {
        "error": float(np.sqrt(np.mean(((guessed - expected)[:, 0] / spans) ** 2))),
        "parameters": [_control(responses, name, middle[name]) for name in schema.parameters],
        "axis": {
            "name": responses.label,
            "values": responses.axis.tolist(),
            "log": bool(responses.is_log_axis and responses.axis[0] > 0),
        },
        "outputs": [
            {
                "name": name,
                "log": e in subject.logarithms.outputs,
                "low": lows[e],
                "high": highs[e],
                "range": _range(band.mean[..., e], [y[:, e] for _, y in measured]),
                "centre": centre[..., e].tolist(),
                "modes": _rounded(modes[..., e]),
            }
            for e, name in enumerate(outputs)
        ],
        "reach": reach,
        "nodes": features.tolist(),
        "weights": weights.tolist(),
        "tasks": [
            {
                "name": subject.names[row],
                "features": own.tolist(),
                "x": x[:300].tolist(),
                "y": _rounded(y[:300, : len(outputs)].T),
            }
            for row, own, (x, y) in zip(rows, schema.features(told), measured, strict=True)
            if len(x)
        ],
    }


def _kernel(left: Array, right: Array, reach: float) -> Array:
    gaps = cdist(left, right) / reach
    return (1 + gaps) * np.exp(-gaps)


def _design(schema: Schema, count: int) -> Array:
    """A grid where one fits, and otherwise an even spread that reaches the edges."""
    levels = [level_count(own) for own in schema.parameters.values()]
    fixed = [
        n if isinstance(p, Choice) else 0
        for n, p in zip(levels, schema.parameters.values(), strict=True)
    ]
    for side in range(min(count, _LEVELS), 3, -1):
        sides = [int(own or min(side, n)) for own, n in zip(fixed, levels, strict=True)]
        if math.prod(sides) <= count:
            return schema.from_cube(
                np.array([*itertools.product(*(np.linspace(0, 1, n) for n in sides))])
            )
    spread = schema.spread(2 ** math.ceil(math.log2(count)))
    return schema.from_features((1.2 * (schema.features(spread) - 0.5) + 0.5).clip(0, 1))


def _control(responses: Responses, name: str, start: Any) -> dict[str, Any]:
    own = Schema({name: responses.schema.parameters[name]})
    rows = np.unique(
        own.table([{name: v} for v in (start, *responses.levels(name, _LEVELS))]), axis=0
    )
    values = [own.config(row)[name] for row in rows]
    return {
        "name": responses.subject.state.notations.title(name),
        "choice": isinstance(own.parameters[name], Choice),
        "labels": [f"{v:.4g}" if isinstance(v, float) else str(v) for v in values],
        "features": own.features(rows).tolist(),
        "start": values.index(start),
    }


def _range(means: Array, measured: list[Array]) -> list[float]:
    values = np.concatenate([means.ravel(), *measured])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.1 * (high - low) or 0.1 * abs(low) or 1.0
    return [low - margin, high + margin]


def _rounded(values: Array) -> Any:
    """To six digits, and with None for a gap."""
    return np.frompyfunc(lambda v: float(f"{v:.6g}") if math.isfinite(v) else None, 1, 1)(
        values
    ).tolist()
