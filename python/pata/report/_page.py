"""What a report says."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from pata.acquisition import nearest_distance
from pata.report import _plots, _round_plots, _study_plots
from pata.report._html import METRICS, Section, page
from pata.study import State, Study, choose, describe, state_of
from pata.support import ExhaustedError, InputError, as_path, write_text
from pata.tables import Table

_SUGGESTIONS = 3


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
    choices.setdefault(
        "units", None if choices.get("goal") else "log"
    )  # The study only suggests, so its units do not show.
    if hasattr(source, "rounds"):
        write_run(source, None, path, title)
    elif hasattr(source, "curves"):
        write_text(path, page(title, sweep=_sweep(source)))
    else:
        has_configs = _study_plots.subject_of(source).family.configs is not None
        study = source.study(**choices) if isinstance(source, Table) and has_configs else source
        write_text(path, page(title, study=_study(source, study, learning_curve=True)))


def write_run(result: Any, study: Study | None, path: Path, title: str) -> None:
    rounds = result.to_dict()["rounds"]
    is_evaluated = any("nrmse" in entry for entry in rounds)
    sections = {"study": _study(study, study, learning_curve=not is_evaluated)} if study else {}
    run = {
        "stopped": result.stopped,
        "curve": is_evaluated and _plots.learning_curve(rounds),
        "rounds": [
            [index, "; ".join(map(describe, entry["configs"])), *map(entry.get, METRICS)]
            for index, entry in enumerate(rounds)
        ],
        "final": [[name, *scores.values()] for name, scores in result.final.items()],
        "settings": result.settings,
    }
    write_text(path, page(title, **sections, run=run))


def _study(source: Study | Table, study: Study | Table, *, learning_curve: bool) -> Section:
    subject = _study_plots.subject_of(source)
    tasks = subject.family.tasks
    section = _validation(source)
    section["tasks"] = [[i + 1, subject.names[i], len(data)] for i, data in enumerate(tasks)]
    if isinstance(study, Study):
        section["next"] = _next(state_of(study))
    if learning_curve and len(tasks) >= 4:
        section["learning_curve"] = _study_plots.plot_learning_curve(source)
    if tasks and hasattr(subject.fit().model, "embeddings"):
        section["latent_space"] = _study_plots.plot_latent_space(source)
    return section


def _validation(source: Study | Table) -> Section:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the model (loses|is overconfident)")
            validation = source.validate()
    except InputError as error:
        return {"obstacle": error}
    return {
        "warnings": validation.warnings,
        "folds": validation.folds,
        "predictions": _study_plots.plot_predictions(source, validation),
        "validation": _study_plots.plot_validation(validation),
        "scores": [
            [mode.replace("_", "-"), _study_plots.METHODS[method], *modes[mode].values()]
            for mode in validation.scores["model"]
            for method, modes in validation.scores.items()
        ],
    }


def _next(state: State) -> Section:
    section: Section = {"pending": state.ledger.pending, "failed": state.ledger.failed}
    picks, schema = [], state.setup.domain.schema
    try:
        for pick in choose(state, _SUGGESTIONS):
            picks.append(pick)
    except ExhaustedError as error:
        if not picks:
            return section | {"reason": error}
    told = schema.features(schema.table([task.config for task in state.ledger.tasks]))
    gaps = nearest_distance(schema.features(schema.table([pick.config for pick in picks])), told)
    if len(np.unique(picks[0].scored.scores)) > 1:
        section["utilities"] = _round_plots.utilities(state.setup.space, {0: picks[0].scored})
    rows = [
        [rank, *pick.config.values(), len(pick.scored.scores), f"{gap:.2f}" if len(told) else None]
        for rank, (pick, gap) in enumerate(zip(picks, gaps, strict=True), start=1)
    ]
    return section | {"reason": picks[0].reason, "parameters": [*schema.parameters], "rows": rows}


def _sweep(sweep: Any) -> Section:
    curves = sweep.curves()
    rows = sorted(sweep.table(), key=lambda row: (row["env"], row["nrmse"] or np.inf))
    return {
        "finished": len(sweep.results),
        "failures": sweep.failures,
        "curves": curves and _plots.sweep_curves(curves),
        "columns": rows and list(rows[0]),
        "rows": [row.values() for row in rows],
        "notes": [[str(key), text] for key, texts in sweep.warnings.items() for text in texts],
    }
