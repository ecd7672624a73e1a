"""Tasks as they were predicted without their own data, beside that data."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata.report._plots import BLUE, GREY, ORANGE
from pata.report._responses import Band, Responses
from pata.study import HeldOut, output_scale
from pata.support import Array
from pata.tasks import kind_of, runs_of

_SHOWN_TASKS, _SHOWN_OUTPUTS = 4, 8
_SHOWN_ROWS, _MOST_BARS = 720, 100


def held_out_figure(responses: Responses, found: Mapping[int, HeldOut]) -> Figure:
    subject = responses.subject
    if responses.is_plain:
        return _predicted_against_measured(responses, found)
    scale, outputs = output_scale(subject.family.tasks), subject.outputs[:_SHOWN_OUTPUTS]
    ranked = sorted(
        found, key=lambda i: np.nansum((found[i].errors / scale) ** 2) / len(found[i].errors)
    )
    shown = np.take(
        ranked, np.unique(np.linspace(0, len(ranked) - 1, _SHOWN_TASKS).round().astype(int))
    )
    figure = Figure(figsize=(11, 1.3 + 2.0 * len(outputs)), layout="constrained")
    grid = figure.subplots(len(outputs), len(shown), squeeze=False)
    for column, index in zip(grid.T, shown.tolist(), strict=True):
        is_dense = responses.is_curve and len(responses.measured(index)[0]) > 1
        label, x, band, at, y = (_dense if is_dense else _at_rows)(responses, index, found[index])
        for output, axes in enumerate(column):
            low, high = band.low[:, output], band.high[:, output]
            axes.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0, label="95% band")
            axes.plot(x, band.mean[:, output], color=BLUE, label="predicted")
            axes.plot(
                at,
                y[:, output],
                ".",
                color=ORANGE,
                markersize=6 if len(y) < 100 else 2,
                label="measured",
            )
            axes.set_xscale("log" if is_dense and responses.is_log_axis else "linear")
        column[0].set_title(
            textwrap.fill(subject.names[index], 34, max_lines=4), fontsize=9, parse_math=False
        )
        column[-1].set_xlabel(label, parse_math=False)
    for axes, name in zip(grid[:, 0], outputs, strict=True):
        axes.set_ylabel(name, parse_math=False)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def _dense(
    responses: Responses, index: int, found: HeldOut
) -> tuple[str, Array, Band, Array, Array]:
    task: Any = found.model.task(config=responses.subject.family.config(index))
    (mean, variance), (at, y) = task.predict(responses.probe.inputs), responses.measured(index)
    band = responses.band(np.asarray(mean), np.sqrt(variance))
    return responses.label, responses.axis, band, at, responses.shown(y)


def _at_rows(
    responses: Responses, index: int, found: HeldOut
) -> tuple[str, Array, Band, Array, Array]:
    """A forecast has gaps where it was given the readings."""
    task = responses.subject.family.tasks[index]
    if responses.is_curve:  # Its inputs share no line, so the points go in order.
        y = kind_of(task).rows()[1]
        order = np.argsort((y + found.errors)[:, 0], kind="stable")
        x, label = np.arange(1.0, len(y) + 1), "points, by prediction"
    else:
        y = np.concatenate([kind_of(run).log()[0][-len(run) :] for run in runs_of(task)])
        first = int(np.isfinite(found.errors).any(axis=1).argmax())
        order, axis = np.arange(len(y))[first : first + _SHOWN_ROWS], kind_of(task).axis([])
        assert axis is not None
        x, label = axis[0][order], axis[1]
    band = responses.band((y + found.errors)[order], np.sqrt(found.variances[order]))
    return label, x, band, x, responses.shown(y[order])


def _predicted_against_measured(responses: Responses, found: Mapping[int, HeldOut]) -> Figure:
    subject, outputs = responses.subject, responses.subject.outputs[:_SHOWN_TASKS]
    y = np.concatenate([kind_of(subject.family.tasks[index]).rows()[1] for index in found])
    errors, variances = (np.concatenate([own[part] for own in found.values()]) for part in (1, 2))
    band, y = responses.band(y + errors, np.sqrt(variances)), responses.shown(y)
    figure = Figure(figsize=(min(4.6 * len(outputs), 11), 4), layout="constrained")
    for e, (axes, name) in enumerate(
        zip(figure.subplots(1, len(outputs), squeeze=False)[0], outputs, strict=True)
    ):
        if len(y) <= _MOST_BARS:
            axes.vlines(y[:, e], band.low[:, e], band.high[:, e], color=BLUE, alpha=0.25)
        axes.plot(
            y[:, e], band.mean[:, e], ".", color=BLUE, alpha=1 if len(y) <= _MOST_BARS else 0.3
        )
        axes.axline((np.nanmean(y[:, e]),) * 2, slope=1, color=GREY, linestyle="--", linewidth=1)
        axes.set_xlabel(f"{name}, measured", parse_math=False)
        axes.set_ylabel("predicted")
    return figure
