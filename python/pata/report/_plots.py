"""Figures are built without pyplot, so they need no screen and touch no global state."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from pata.support import Z_95, Array, write_summary
from pata.tasks import Choice, Config, Parameter, Pool, Schema, Space, log_offset, schema_of

_LABEL_SIZE = 0.07, 0.045  # as shares of the axes
_MOST_TICKS = 16
BLUE, ORANGE, GREY = "#1f6fb4", "#d9730d", "#6b7280"


def learning_curve(rounds: Sequence[Mapping[str, Any]]) -> Figure:
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    titles = {"nrmse": "Test error (nRMSE)", "llh": "Log density", "coverage": "95% coverage"}
    for axes, (metric, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        axes.plot([entry.get(metric, np.nan) for entry in rounds], "o-", color=BLUE)
        finish_curve(axes, title, log=metric == "nrmse")
        if metric == "coverage":
            axes.axhline(0.95, color=GREY, linestyle="--", linewidth=1)
    return figure


def sweep_curves(curves: Mapping[str, Mapping[str, Mapping[str, Array]]]) -> Figure:
    """Means over seeds, with the range from the worst seed to the best."""
    figure = Figure(figsize=(4.2 * len(curves) + 1.6, 6.6), layout="constrained")
    grid = figure.subplots(2, len(curves), squeeze=False)
    tactics = list(dict.fromkeys(tactic for group in curves.values() for tactic in group))
    lines = {}
    for column, (env, group) in zip(grid.T, curves.items(), strict=True):
        for axes, metric in zip(column, ("nrmse", "llh"), strict=True):
            for tactic, metrics in group.items():
                rounds = np.flatnonzero(np.isfinite(metrics[metric]).any(axis=0))
                values, order = metrics[metric][:, rounds], tactics.index(tactic)
                low, high, colour = np.nanmin(values, 0), np.nanmax(values, 0), f"C{order}"
                x = rounds + (order - len(tactics) / 2) / (2 * len(tactics)) * (len(rounds) == 1)
                style = "o-" if order < 10 else "s--"
                (lines[tactic],) = axes.plot(
                    x, np.nanmean(values, 0), style, color=colour, markersize=4
                )
                if len(rounds) > 1:
                    axes.fill_between(x, low, high, color=colour, alpha=0.1, linewidth=0)
                else:
                    axes.vlines(x, low, high, color=colour)
            finish_curve(axes, f"{env}: {metric}", log=metric == "nrmse")
    legend = figure.legend(lines.values(), lines, loc="outside right center", frameon=False)
    for text in legend.texts:
        text.set_parse_math(False)
    return figure


def draw_band(axes: Axes, x: Array, mean: Array, variance: Array) -> None:
    half = Z_95 * np.sqrt(variance)
    axes.fill_between(
        x, mean - half, mean + half, color=BLUE, alpha=0.2, linewidth=0, label="95% band"
    )
    axes.plot(x, mean, color=BLUE, label="predicted")


def finish_curve(axes: Axes, title: str, *, log: bool) -> None:
    axes.set_title(title, parse_math=False)
    axes.set_xlabel("tasks acquired")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(alpha=0.25)
    if log:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())


def configurations(space: Space | Pool, configs: Sequence[Config], initial: int) -> Figure:
    figure, axes = square_figure("Chosen configurations")
    schema = schema_of(space)
    label_parameters(axes, schema)
    axes.update_datalim(plane(schema.from_cube(np.outer([0, 1], np.ones(len(schema.parameters))))))
    mark_tasks(axes, plane(schema.table(configs)), initial)
    return figure


def latent_space(model: Any, initial: int | None) -> Figure:
    figure, axes = square_figure("Embeddings, with their 95% regions")
    means, covariances = model.embeddings
    points = plane(means)
    for point, covariance in zip(points, covariances, strict=True):
        flat = np.zeros((2, 2))
        flat[: len(covariance), : len(covariance)] = covariance[:2, :2]
        variances, directions = np.linalg.eigh(flat)
        width, height = 2 * np.sqrt(5.991 * np.maximum(variances, 0))
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        axes.add_patch(Ellipse(tuple(point), width, height, angle=angle, color=BLUE, alpha=0.2))
    mark_tasks(axes, points, initial, size=14)
    axes.set(xlabel="$h_1$", ylabel="$h_2$" if means.shape[1] > 1 else "")
    return figure


def task_errors(
    space: Space | Pool,
    tests: Sequence[Config],
    errors: Array,
    configs: Sequence[Config],
    initial: int,
) -> Figure:
    """Each test task's error. Over any further parameters, the mean."""
    figure, axes = square_figure("Error of each test task")
    figure.set_figwidth(6.4)
    schema = schema_of(space)
    points = plane(schema.table(tests))
    (xs, columns), (ys, rows) = (np.unique(values, return_inverse=True) for values in points.T)
    totals, counts = np.zeros((2, len(ys), len(xs)))
    np.add.at(totals, (rows, columns), errors)
    np.add.at(counts, (rows, columns), 1)
    means = np.ma.masked_where(counts == 0, np.maximum(totals / np.maximum(counts, 1), 1e-12))
    mesh = axes.pcolormesh(_edges(xs), _edges(ys), means, norm="log", cmap="Blues")
    figure.colorbar(mesh, label="nRMSE")
    label_parameters(axes, schema)
    mark_tasks(axes, plane(schema.table(configs)), initial)
    return figure


def _edges(centres: Array) -> Array:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def save_frames(frames: Sequence[Any], milliseconds: float, path: Path) -> None:
    """Pillow's images, as an animation that repeats."""
    timing = {"duration": milliseconds, "loop": 0}
    frames[0].save(film := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], **timing)
    write_summary(path, film.getvalue())


def square_figure(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.4, 5), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title)
    axes.margins(0.08)
    return figure, axes


def plane(points: Array) -> Array:
    """The first two columns; a single one lies along the horizontal axis."""
    return np.column_stack([points, np.zeros(len(points))])[:, :2]


def label_parameters(axes: Axes, schema: Schema) -> None:
    for side, (name, parameter) in zip("xy", schema.parameters.items(), strict=False):
        label_axis(axes, side, name, parameter)
    if len(schema.parameters) == 1:
        axes.set_yticks([])


def label_axis(axes: Axes, side: str, name: str, parameter: Parameter) -> None:
    """Users' names are set as plain text, never parsed as mathematics."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_label_text(shortened(name, 40), parse_math=False)
    if isinstance(parameter, Choice):
        places = range(0, len(parameter.options), -(-len(parameter.options) // _MOST_TICKS))
        labels = [shortened(str(parameter.options[place]), 15) for place in places]
        is_crowded = side == "x" and sum(map(len, labels)) + 2 * len(labels) > 28
        axis.set_ticks(
            places,
            labels,
            parse_math=False,
            rotation=90 * is_crowded,
            fontsize=8 if is_crowded else 10,
        )
    elif offset := log_offset(parameter):
        getattr(axes, f"set_{side}scale")("symlog", linthresh=2 * offset, linscale=0.3)
    elif parameter.log:
        getattr(axes, f"set_{side}scale")("log")


def shortened(text: str, most: int) -> str:
    """Long names often differ only at their ends, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def mark_tasks(axes: Axes, points: Array, initial: int | None, size: float = 45) -> None:
    """Acquired tasks carry the number of their round. Without `initial`, all are numbered."""
    has_legend, initial = initial is not None, initial or 0
    for part, colour, marker, label in (
        (points[:initial], GREY, "s", "initial"),
        (points[initial:], ORANGE, "o", "acquired, in order"),
    ):
        if len(part):
            axes.scatter(
                part[:, 0],
                part[:, 1],
                s=size,
                c=colour,
                marker=marker,
                label=label,
                zorder=3,
                clip_on=False,
            )
    units, labelled = points[initial:] / (np.ptp(points, axis=0) + 1e-300), np.empty((0, 2))
    for number, (point, unit) in enumerate(zip(points[initial:], units, strict=True), start=1):
        if (np.abs(labelled - unit) > _LABEL_SIZE).any(axis=1).all():  # Else it would overlap.
            axes.annotate(str(number), tuple(point), xytext=(5, 5), textcoords="offset points")
            labelled = np.vstack([labelled, unit])
    if has_legend:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.11), ncols=3, frameon=False)
