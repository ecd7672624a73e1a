"""The report's plots. Each takes a `Study` or a `Table`, and returns a Matplotlib figure."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata._errors import InputError
from pata.report import _plots, _round_plots
from pata.report._plots import BLUE, GREY, ORANGE
from pata.report._subject import Subject
from pata.study._metrics import output_scale
from pata.study._study import Study
from pata.study._validation import Validation
from pata.tasks._data import Trajectory

_SHOWN_TASKS = 4
_SHOWN_OUTPUTS = 8
METHODS = {"model": "pata", "average_curve": "average curve", "pooled_gp": "pooled GP"}


def plot_predictions(source: Any, validation: Validation | None = None) -> Figure:
    """Tasks as predicted without their data, with 95% bands: from the best to the worst.

    source: a `Study` or a `Table`.
    validation: the result of its `validate()`, which is otherwise run now.
    """
    subject = Subject.of(source)
    errors = (validation or subject.source.validate())._zero_shot
    if [len(error) for error, _ in errors] != [len(task) for task in subject.tasks]:
        raise InputError("validation is of other tasks; validate again")
    scale = output_scale(subject.tasks)
    ranked = np.argsort([np.mean((error / scale) ** 2) for error, _ in errors])
    shown = ranked[np.unique(np.linspace(0, len(ranked) - 1, _SHOWN_TASKS).round().astype(int))]
    outputs = subject.outputs[:_SHOWN_OUTPUTS]
    figure = Figure(figsize=(11, 1.3 + 2.0 * len(outputs)), layout="constrained")
    grid = figure.subplots(len(outputs), len(shown), squeeze=False)
    for column, index in zip(grid.T, shown, strict=True):
        data, (error, variance) = subject.tasks[index], errors[index]
        if isinstance(data, Trajectory):
            x, y, label = np.arange(1.0, len(data) + 1), np.diff(data.states, axis=0), "step"
        elif data.x.shape[1] == 1:
            x, y, label = data.x[:, 0], data.y, subject.inputs[0]
        else:
            x, y, label = (
                np.argsort(np.argsort((data.y + error)[:, 0])) + 1.0,
                data.y,
                "points, by prediction",
            )
        order = np.argsort(x, kind="stable")
        for output, axes in enumerate(column):
            _plots.draw_band(axes, x[order], (y + error)[order, output], variance[order, output])
            axes.plot(x, y[:, output], ".", color=ORANGE, label="measured")
        column[0].set_title(
            textwrap.fill(subject.names[index], 34, max_lines=4), fontsize=9, parse_math=False
        )
        column[-1].set_xlabel(label, parse_math=False)
    prefix = "change of " if isinstance(subject.tasks[0], Trajectory) else ""
    for axes, name in zip(grid[:, 0], outputs, strict=True):
        axes.set_ylabel(prefix + name, parse_math=False)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def plot_latent_space(source: Any) -> Figure:
    """The first two coordinates of the tasks' embeddings, numbered in order."""
    model = Subject.of(source).model()
    if not hasattr(model, "embeddings"):
        raise InputError(f"a {type(model).__name__} has no embeddings to plot")
    return _plots.latent_space(model, initial=None)


def plot_learning_curve(source: Any) -> Figure:
    """The error on a quarter of the tasks, against how many of the others were fitted."""
    curve = Subject.of(source).learning_curve()
    figure = Figure(figsize=(5.4, 3.6), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(
        list(curve), [max(scores.nrmse, 1e-12) for scores in curve.values()], "o-", color=BLUE
    )
    _plots.finish_curve(axes, "Error on held-out tasks (nRMSE)", log=True)
    axes.set_xlabel("tasks fitted")
    return figure


def plot_utility(study: Study) -> Figure:
    """The candidates of the next ask by utility, over the first two parameters. It asks nothing."""
    if not isinstance(study, Study):
        raise InputError(f"study must be a pata.Study, not {type(study).__name__}")
    [(_, pick)] = study._draft()._pick_several(1)
    return _round_plots.utilities(study._setup.space, {0: pick})


def plot_validation(validation: Validation) -> Figure:
    """Errors beside the baselines', coverage, and which parameters matter."""
    if not isinstance(validation, Validation):
        raise InputError(
            f"validation must come from validate(), not be a {type(validation).__name__}"
        )
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, 3 if validation.importance else 2)
    modes = list(validation.scores["model"])
    for axes, metric, title in zip(
        panels, ("nrmse", "coverage"), ("Error (nRMSE)", "95% coverage"), strict=False
    ):
        for slot, (method, colour) in enumerate(zip(METHODS, (BLUE, GREY, ORANGE), strict=True)):
            values = [validation.scores[method][mode][metric] for mode in modes]
            axes.bar(
                np.arange(len(modes)) + 0.27 * (slot - 1),
                values,
                0.25,
                color=colour,
                label=METHODS[method],
            )
        axes.set_xticks(range(len(modes)), [mode.replace("_", "-") for mode in modes])
        axes.set_title(title)
    panels[1].axhline(0.95, color="black", linestyle="--", linewidth=1)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    if shares := list(validation.importance.items())[:12][::-1]:
        panels[2].barh(range(len(shares)), [share for _, share in shares], color=BLUE)
        panels[2].set_yticks(
            range(len(shares)), [name[:30] for name, _ in shares], parse_math=False
        )
        panels[2].set_title("Which parameters matter")
    return figure
