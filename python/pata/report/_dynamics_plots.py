"""Step and frequency responses, and the correlations of residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import NDArray

from pata.models import Correlations, Curves, Diagnostics, Residuals, Response
from pata.report._html import Section
from pata.report._plots import BLUE, GREY, ORANGE, shortened
from pata.report._subject import Subject
from pata.support import Z_95

_COLOURS = BLUE, ORANGE, "#2f9461", "#8e5bb5"
_GAIN_RANGE = 1e5  # the most that an axis spans


def dynamics_section(found: Diagnostics, subject: Subject) -> Section:
    controls, readings = subject.inputs[: found.controls], subject.outputs[: found.readings]
    systems = dict(zip(_COLOURS, found.systems, strict=False))
    responses = {colour: own.response for colour, own in systems.items() if own.response}
    residuals = {colour: own.residuals for colour, own in systems.items() if own.residuals}
    figures = {}
    if responses:
        figures["step"] = _step_figure(responses, controls, readings)
        figures["frequency"] = _frequency_figure(responses, controls, readings)
    if residuals:
        figures["residuals"] = _residual_figure(residuals, controls, readings)
    if len(subject.names) > 1:
        labels = {
            colour: f"task {own.task + 1}: {subject.names[own.task]}".removesuffix(": ")
            for colour, own in systems.items()
        }
        for name, figure in figures.items():
            drawn = residuals if name == "residuals" else responses
            _add_legend(figure, {colour: labels[colour] for colour in drawn})
    return figures | {
        "control": list(zip(subject.inputs, found.control.tolist(), strict=True)),
        "systems": len(systems),
        "unsteady": [own.task + 1 for own in found.systems if controls and not own.response],
        "unstable": [s.task + 1 for s in found.systems if s.response and s.response.is_unstable],
        "blind": [subject.inputs[index] for index in found.blind_controls],
        "diverged": [own.task + 1 for own in found.systems if not own.residuals],
        "left_out": subject.inputs[found.controls :] + subject.outputs[found.readings :],
        "most_rows": found.most_rows,
    }


def _step_figure(
    responses: dict[str, Response], controls: Sequence[str], readings: Sequence[str]
) -> Figure:
    figure, grid = _grid(readings, [f"a step in {name}" for name in controls], "time", 2.3)
    for (p, k), axes in np.ndenumerate(grid):
        axes.axhline(0, color=GREY, linewidth=0.6)
        for colour, response in responses.items():
            _draw(axes, response.step, p, k, colour)
    return figure


def _frequency_figure(
    responses: dict[str, Response], controls: Sequence[str], readings: Sequence[str]
) -> Figure:
    rows = [f"{shortened(name, 20)}\n{part}" for name in readings for part in ("gain", "phase (°)")]
    columns = [f"from {name}" for name in controls]
    figure, grid = _grid(rows, columns, "cycles per unit of time", 1.8)
    for (p, k), upper in np.ndenumerate(grid[::2]):
        lower = grid[2 * p + 1, k]
        upper.set_xscale("log")
        upper.xaxis.set_minor_formatter(NullFormatter())
        gains = np.concatenate([own.gain.mean[:, p, k] for own in responses.values()])
        if not gains.any():
            for axes in (upper, lower):
                axes.text(0.5, 0.5, "no effect", color=GREY, ha="center", transform=axes.transAxes)
                axes.set_yticks([])
            continue
        # The limits follow the curves, since a band may reach a gain of zero, or any phase.
        least, most = max(gains.min(), gains.max() / _GAIN_RANGE), gains.max()
        upper.set(yscale="log", ylim=(least / 3, most * 3))
        upper.yaxis.set_minor_formatter(NullFormatter())
        phases = np.concatenate([own.phase.mean[:, p, k] for own in responses.values()])
        lower.set_ylim(np.nanmin(phases) - 30, np.nanmax(phases) + 30)
        lower.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 1.8, 3.6, 4.5, 9, 10]))
        for colour, response in responses.items():
            _draw(upper, response.gain, p, k, colour, least / 10)
            _draw(lower, response.phase, p, k, colour)
    return figure


def _residual_figure(
    residuals: dict[str, Residuals], controls: Sequence[str], readings: Sequence[str]
) -> Figure:
    columns = ["with themselves", *(f"with {name}" for name in controls)]
    rows = [f"residuals of\n{shortened(name, 20)}" for name in readings]
    figure, grid = _grid(rows, columns, "lag, in units of time", 2.3)
    for (p, k), axes in np.ndenumerate(grid):
        axes.axhline(0, color=GREY, linewidth=0.6)
        for colour, own in residuals.items():
            found = own.with_controls if k else own.own
            _draw_correlations(axes, found, p, max(k - 1, 0), colour, 0.16 / len(residuals))
    return figure


def _draw(axes: Axes, curves: Curves, p: int, k: int, colour: str, least: float = -np.inf) -> None:
    mean, half = curves.mean[:, p, k], Z_95 * curves.sd[:, p, k]
    low, high = np.maximum([mean - half, mean + half], least)
    axes.fill_between(curves.x, low, high, color=colour, alpha=0.22, linewidth=0)
    axes.plot(curves.x, np.maximum(mean, least), color=colour, linewidth=1.2)


def _draw_correlations(
    axes: Axes, found: Correlations, p: int, k: int, colour: str, shade: float
) -> None:
    chance = found.chance[:, p, k]
    axes.fill_between(found.lags, -chance, chance, color=GREY, alpha=shade, linewidth=0)
    axes.plot(found.lags, np.outer(chance, [-1, 1]), "--", color=colour, linewidth=0.7)
    axes.plot(found.lags, found.values[:, p, k], ".-", color=colour, linewidth=0.8, markersize=4)


def _grid(
    rows: Sequence[str], columns: Sequence[str], along: str, height: float
) -> tuple[Figure, NDArray[Any]]:
    """Users' names are set as plain text, never parsed as mathematics."""
    size = max(min(4.6 * len(columns), 11), 7), height * len(rows) + 1
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), len(columns), sharex="col", squeeze=False)
    for axes, name in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(name if "\n" in name else shortened(name, 24), parse_math=False)
    for top, bottom, name in zip(grid[0], grid[-1], columns, strict=True):
        top.set_title(shortened(name, 100 // max(len(columns), 2)), fontsize=10, parse_math=False)
        bottom.set_xlabel(along)
    for axes in grid.flat:
        axes.grid(alpha=0.25)
        axes.margins(x=0)
    return figure, grid


def _add_legend(figure: Figure, labels: dict[str, str]) -> None:
    lines = [Line2D([], [], color=colour) for colour in labels]
    names = [shortened(label, 40) for label in labels.values()]
    legend = figure.legend(
        lines, names, loc="outside lower center", ncols=2, frameon=False, fontsize=9
    )
    for text in legend.texts:
        text.set_parse_math(False)
