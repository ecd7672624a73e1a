"""How each output depends on each parameter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata.report._plots import BLUE, ORANGE, label_axis
from pata.report._responses import Responses
from pata.support import Array, spread_rows
from pata.tasks import Choice

_LEVELS, _COLUMNS = 21, 4
_MOST_PARAMETERS, _MOST_OUTPUTS, _MOST_TASKS = 8, 4, 200


def effects(responses: Responses, names: Sequence[str]) -> Figure:
    """One parameter varies, and the others stay at the middle configuration.

    The dots are partial residuals: a measurement, moved by what the model says that its other
    parameters did to it.
    """
    subject, schema, middle = responses.subject, responses.schema, responses.middle()
    names, outputs = names[:_MOST_PARAMETERS], subject.outputs[:_MOST_OUTPUTS]
    rows = np.unique(spread_rows(len(subject.names), _MOST_TASKS)).tolist()
    configs = [(subject.family.configs or [])[row] for row in rows]
    fitted = responses.moments(configs)[0]
    places = fitted.std(axis=0).argmax(axis=0)  # where the systems differ most
    residuals = np.array(
        [_residuals(responses, row, own, places) for row, own in zip(rows, fitted, strict=True)]
    )
    columns = min(len(names), _COLUMNS if len(names) not in (5, 6) else 3)
    lines = -(-len(names) // columns)
    figure = Figure(
        figsize=(max(2.75 * columns, 5.5), 0.3 + 2.4 * lines * len(outputs)), layout="constrained"
    )
    grid = figure.subplots(lines * len(outputs), columns, squeeze=False).reshape(len(outputs), -1)
    for name, panels in zip(names, grid.T, strict=False):
        levels, parameter = responses.levels(name, _LEVELS), schema.parameters[name]
        mean, sd = (
            part[:, places, range(len(places))]
            for part in responses.moments([middle | {name: value} for value in levels])
        )
        column = list(schema.parameters).index(name)
        x, at = (
            schema.table([middle | {name: v} for v in levels])[:, column],
            schema.table(configs)[:, column],
        )
        moved = responses.shown(residuals + np.transpose([np.interp(at, x, own) for own in mean.T]))
        band = responses.band(mean, sd)
        for output, axes in enumerate(panels):
            _draw(axes, x, [part[:, output] for part in band], isinstance(parameter, Choice))
            inside = (x[0] <= at) & (at <= x[-1])
            axes.plot(at[inside], moved[inside, output], ".", color=ORANGE, alpha=0.7, zorder=2.5)
            label_axis(axes, "x", subject.state.notations.title(name), parameter)
    for panels, name, place in zip(grid, outputs, places, strict=False):
        where = f"\nat {responses.label} = {float(format(responses.axis[place], '.3g')):g}" * bool(
            responses.label
        )
        for axes in panels[::columns]:
            axes.set_ylabel(name[:40] + where, parse_math=False)
        for axes in panels[1:]:
            axes.sharey(panels[0])
        for axes in panels[len(names) :]:
            axes.set_axis_off()
    return figure


def _draw(axes: Any, x: Array, band: Sequence[Array], is_choice: bool) -> None:
    mean, low, high = band
    if is_choice:
        axes.vlines(x, low, high, color=BLUE, alpha=0.25, linewidth=9)
        axes.plot(x, mean, "_", color=BLUE, markersize=14, markeredgewidth=2, zorder=3)
        axes.set_xlim(x[0] - 0.5, x[-1] + 0.5)
    else:
        axes.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(x, mean, color=BLUE, zorder=3)


def _residuals(responses: Responses, index: int, fitted: Array, places: Array) -> list[float]:
    """Each output's at its place on the axis; NaN where the task was not measured near there."""
    (x, y), axis, found = responses.measured(index), responses.axis, []
    for own, curve, place in zip(y.T, fitted.T, places, strict=True):
        at, own = x[np.isfinite(own)], own[np.isfinite(own)]
        gaps = np.abs(np.interp(at, axis, np.arange(len(axis))) - place)
        near = gaps <= min(gaps.min(initial=np.inf), len(axis) / 6)
        found.append(
            float(np.mean((own - np.interp(at, axis, curve))[near])) if near.any() else np.nan
        )
    return found
