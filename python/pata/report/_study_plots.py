"""The report's plots. Each takes a `Study` or a `Table`, and returns a Matplotlib figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata.report import _plots, _round_plots
from pata.report._drawing import with_fonts
from pata.report._held_out_plots import held_out_figure
from pata.report._plots import BLUE, GREY, ORANGE
from pata.report._responses import Responses
from pata.report._subject import Subject
from pata.study import (
    Scores,
    Study,
    StudyReader,
    Validation,
    choose,
    held_out_predictions,
    state_of,
)
from pata.support import InputError
from pata.tables import Table, study_of

_COLOURS = BLUE, GREY, ORANGE, "#3fa66b", "#8e5fb5"
METHODS = {
    "model": "pata",
    "average": "average",
    "average_curve": "average curve",
    "pooled_gp": "pooled GP",
    "extra_trees": "extra trees",
    "last_reading": "last reading",
    "arx": "ARX",
}


def reader_of(source: Any) -> StudyReader:
    if not isinstance(source, Table | StudyReader):
        raise InputError(
            f"source must be a pata.Study or a pata.Table, not {type(source).__name__}"
        )
    return study_of(source) if isinstance(source, Table) else source


def subject_of(source: Any) -> Subject:
    return Subject.of(state_of(reader_of(source)))


def plot_predictions(source: Any, validation: Validation | None = None) -> Figure:
    """Tasks as predicted without their data, with 95% bands: from the best to the worst.

    source: a `Study` or a `Table`.
    validation: the result of its `validate()`, which is otherwise run now.
    """
    subject = subject_of(source)
    tasks, found = subject.family.tasks, held_out_predictions(validation or source.validate())
    if any(i >= len(tasks) or len(found[i].errors) != len(tasks[i]) for i in found) or (
        len(found) < len(tasks)
        and validation
        and validation.held_out == "configurations"
        and "forecast" not in validation.scores["model"]
    ):
        raise InputError("validation is of other tasks; validate again")
    return with_fonts(held_out_figure(Responses(subject), found))


def plot_latent_space(source: Any) -> Figure:
    """The first two coordinates of the tasks' embeddings, numbered in order."""
    model = state_of(reader_of(source)).fit().model
    if not hasattr(model, "embeddings"):
        raise InputError(f"a {type(model).__name__} has no embeddings to plot")
    return _plots.latent_space(model, initial=None)


def plot_learning_curve(source: Any) -> Figure:
    """The error on a quarter of the tasks, against how many of the others were fitted."""
    return curve_figure(subject_of(source).learning_curve())


def curve_figure(curve: Mapping[int, Scores]) -> Figure:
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
    if not isinstance(study, StudyReader):
        raise InputError(f"study must be a pata.Study, not {type(study).__name__}")
    state = state_of(study)
    picks = {0: next(choose(state, 1, is_thorough=True)).scored}
    return with_fonts(_round_plots.utilities(state.setup.space, picks))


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
        width = 0.8 / len(validation.scores)
        for slot, (method, scores) in enumerate(validation.scores.items()):
            places = np.arange(len(modes)) + width * (slot + 0.5) - 0.4
            values = [scores[mode][metric] for mode in modes]
            axes.bar(places, values, 0.95 * width, color=_COLOURS[slot], label=METHODS[method])
        axes.set_xticks(range(len(modes)), [mode.replace("_", "-") for mode in modes])
        axes.set_title(title)
    panels[1].axhline(0.95, color="black", linestyle="--", linewidth=1)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    if shares := list(validation.importance.items())[:12][::-1]:
        panels[2].barh(range(len(shares)), [share for _, share in shares], color=BLUE)
        panels[2].set_yticks(
            range(len(shares)), [name[:30] for name, _ in shares], parse_math=False
        )
        panels[2].set_title("Which parameters matter")
    return with_fonts(figure)
