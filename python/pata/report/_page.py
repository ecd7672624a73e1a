"""What a report says."""

import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pata._errors import ExhaustedError, InputError
from pata._files import as_path, write_text
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._round import TASKS_FOR_A_MODEL
from pata.acquisition._tactic import DESIGNS, Tactic
from pata.report import _html as html
from pata.report import _plots, _round_plots, _study_plots
from pata.report._subject import Subject, describe
from pata.study._study import Study
from pata.tables._table import Table

_SUGGESTIONS = 3
_METRICS = ("nrmse", "rmse", "llh", "coverage")
_REASONS = {
    "auto": "lower the model's uncertainty most, over all the systems that you might ask about",
    "var": "are those that the model is least sure of",
    "emc": "are expected to change the model most",
    "emoc": "are expected to change the model's predictions most",
    "mi": "tell most about the other candidates",
    "gsls": "lie farthest from the known tasks in the latent space",
    "gscs": "lie farthest from the configurations tried so far",
    "gmm": "are least like the known tasks in the latent space",
    "rdn": "were drawn at random",
    **dict.fromkeys(DESIGNS, "come next in a design that ignores the data"),
}
_REASONS["imse"] = _REASONS["auto"]


def write(
    source: Any, path: str | os.PathLike[str], *, title: str = "pata report", **choices: Any
) -> None:
    """Write one self-contained HTML page. It changes no study.

    source: a `Study`, a `Table`, or the result of a run or a sweep.
    path: the file to write.
    title: the page's heading.
    choices: for a table, the arguments of `Table.study`.
    """
    path = as_path("path", path)
    if choices and not isinstance(source, Table):
        raise InputError(f"{next(iter(choices))} has an effect only on a Table")
    if hasattr(source, "rounds"):
        write_run(source, None, path, title)
    elif hasattr(source, "curves"):
        write_text(path, html.page(title, _sweep(source)))
    else:
        subject = Subject.of(source)
        study = (
            source
            if isinstance(source, Study)
            else source.study(**choices)
            if subject.configs
            else None
        )
        write_text(path, html.page(title, _study(subject, study, learning_curve=True)))


def write_run(result: Any, study: Study | None, path: Path, title: str) -> None:
    rounds = result.to_dict()["rounds"]
    is_evaluated = any("nrmse" in entry for entry in rounds)
    parts = (
        []
        if study is None
        else list(_study(Subject.of(study), study, learning_curve=not is_evaluated))
    )
    parts += [
        html.heading("The run"),
        html.paragraph(f"Stopped by: {result.stopped or 'nothing yet'}."),
    ]
    if is_evaluated:
        parts.append(
            html.picture(_plots.learning_curve(rounds), "The learning curve on the test tasks")
        )
    rows = (
        [i, "; ".join(map(describe, r["configs"])), *map(r.get, _METRICS)]
        for i, r in enumerate(rounds)
    )
    parts.append(html.table(["round", "added", *_METRICS], rows))
    if result.final:
        parts.append(
            html.table(
                ["final model", *_METRICS], ([k, *v.values()] for k, v in result.final.items())
            )
        )
    parts.append(html.folded("Settings", html.table(["setting", "value"], result.settings.items())))
    write_text(path, html.page(title, parts))


def _study(subject: Subject, study: Study | None, *, learning_curve: bool) -> Iterator[str]:
    source = subject.source
    yield html.paragraph(
        f"{len(subject.tasks)} tasks, with {sum(map(len, subject.tasks)):,} points in all."
    )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the model (loses|is overconfident)")
            validation, obstacle = source.validate(), ""
        yield from map(html.warning, validation.warnings)
    except InputError as error:
        validation, obstacle = None, f"Not yet: {error}."
    if study is not None:
        yield from _next(study)

    yield html.heading("Predictions")
    if validation is None:
        yield html.paragraph(obstacle)
    else:
        yield html.paragraph(
            "Each task as predicted without any of its data: the best, two between, and the worst."
        )
        yield html.picture(
            _study_plots.plot_predictions(source, validation),
            "Predictions with bands, against the data",
        )
        yield html.heading("Validation")
        yield html.paragraph(
            f"The tasks were left out in {validation.folds} groups, and everything fitted again. "
            "Few-shot predictions see three points, or five steps, of the task. An nRMSE of 1 is "
            "the spread of the data, and an honest coverage is near 0.95."
        )
        yield html.picture(
            _study_plots.plot_validation(validation), "Errors, coverage and importance"
        )
        rows = (
            [mode.replace("_", "-"), name, *validation.scores[method][mode].values()]
            for mode in validation.scores["model"]
            for method, name in _study_plots.METHODS.items()
        )
        yield html.table(["", "method", *_METRICS], rows)
    if learning_curve and len(subject.tasks) >= 4:
        yield html.heading("Learning curve")
        yield html.paragraph("While the curve still falls, more tasks will help.")
        yield html.picture(
            _study_plots.plot_learning_curve(source), "Error against the number of tasks"
        )
    if subject.tasks:
        yield html.heading("The tasks")
        if hasattr(subject.model(), "embeddings"):
            yield html.picture(_study_plots.plot_latent_space(source), "The latent space")
        listed = (
            [i + 1, name, len(data)]
            for i, (name, data) in enumerate(zip(subject.names, subject.tasks, strict=True))
        )
        yield html.folded("The tasks by number", html.table(["task", "", "points"], listed))


def _next(study: Study) -> Iterator[str]:
    yield html.heading("What to run next")
    draft, picks, schema = study._draft(), [], study._domain.schema
    try:
        picks += draft._pick_several(1)
    except ExhaustedError as error:
        yield html.paragraph(f"Nothing: {error}.")
    else:
        with suppress(ExhaustedError):
            while len(picks) < _SUGGESTIONS:
                picks += draft._pick_several(1)
        tactic, told = study._setup.tactic, [task.config for task in study.tasks]
        if not isinstance(tactic, Tactic):
            reason = "score highest under your own tactic"
        elif len(told) < TASKS_FOR_A_MODEL and tactic.name not in ("rdn", *DESIGNS):
            reason = "are spread out, as there are too few tasks for a model"
        else:
            reason = f"{_REASONS[tactic.name]} (the tactic {tactic.name})"
        yield html.paragraph(
            f"These {reason}. Each was chosen as if those before it were measured. "
            "Distances count a parameter's range as 1."
        )
        configs = [config for config, _ in picks]
        new, known = (schema.features(schema.table(part)) for part in (configs, told))
        distances = nearest_distance(new, known)
        rows = (
            [
                rank + 1,
                *config.values(),
                len(pick.scores),
                f"{distances[rank]:.2f}" if told else None,
            ]
            for rank, (config, pick) in enumerate(picks)
        )
        yield html.table(
            ["", *schema.parameters, "candidates", "distance to the nearest task"], rows, digits=8
        )
        if len(np.unique(picks[0][1].scores)) > 1:
            yield html.picture(
                _round_plots.utilities(study._setup.space, {0: picks[0][1]}),
                "The utility of each candidate",
            )
    for label, listed in (("Pending", study.pending), ("Failed", study.failed)):
        if listed:
            yield html.paragraph(f"{label}: {'; '.join(map(describe, listed))}.")


def _sweep(sweep: Any) -> Iterator[str]:
    yield html.paragraph(f"{len(sweep.results)} runs finished, and {len(sweep.failures)} failed.")
    yield from (
        html.warning(f"the run {key} failed: {error}") for key, error in sweep.failures.items()
    )
    if curves := sweep.curves():
        yield html.heading("Learning curves")
        yield html.paragraph(
            "Means over the seeds, with the range from the best seed to the worst."
        )
        yield html.picture(
            _plots.sweep_curves(curves), "Learning curves for each system and tactic"
        )
    if rows := sorted(sweep.table(), key=lambda row: (row["env"], row["nrmse"] or np.inf)):
        yield html.heading("After the last round")
        yield html.table(list(rows[0]), (row.values() for row in rows))
    notes = [[str(key), text] for key, texts in sweep.warnings.items() for text in texts]
    if notes:
        yield html.folded(f"{len(notes)} warnings", html.table(["run", "warning"], notes))
