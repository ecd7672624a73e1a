"""What a report says."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from pata.acquisition import TASKS_FOR_A_MODEL, nearest_distance
from pata.report import _plots, _round_plots, _study_plots
from pata.report._dynamics_plots import dynamics_section
from pata.report._effects import effects
from pata.report._explorer import explorer
from pata.report._goal_plots import goal_section
from pata.report._html import METRICS, Section, page
from pata.report._responses import Responses
from pata.report._subject import Subject
from pata.study import State, Study, StudyReader, choose, score_rows, state_of
from pata.support import (
    LEARNED_RATIO,
    ExhaustedError,
    InputError,
    ValidationWarning,
    as_flag,
    as_path,
    progress,
    require_writable,
    silenced,
    write_file,
)
from pata.tables import Table, has_choices
from pata.tasks import describe, schema_of

_FOLDERS = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:|~|\.\.?)?[/\\](?=\S)(?:[^/\\\n:;'"]*[/\\])+""")
_SUGGESTIONS = 3


def write(
    source: Any,
    path: str | os.PathLike[str],
    *,
    title: str = "pata report",
    data: bool = True,
    overwrite: bool = False,
    **choices: Any,
) -> None:
    """Write one self-contained HTML page. It changes no study.

    source: a `Study`, a `Table`, or the result of a run or a sweep.
    path: the file to write.
    title: the page's heading.
    data: whether the page holds the measurements, as it does by default.
    overwrite: replace a file there, even if pata did not write it or it has changed since.
    choices: for a table, the arguments of `Table.study`.
    """
    require_writable(path := as_path("path", path), overwrite=as_flag("overwrite", overwrite))
    data = as_flag("data", data)
    if choices and not isinstance(source, Table):
        raise InputError(f"{next(iter(choices))} has an effect only on a Table")
    if hasattr(source, "rounds"):
        write_run(source, None, path, title=title, data=data, overwrite=overwrite)
    elif hasattr(source, "curves"):
        write_file(path, page(title, sweep=_sweep(source)), overwrite=overwrite)
    else:
        is_choosing = isinstance(source, Table) and (choices or has_choices(source))
        study = source.study(**choices) if is_choosing else _study_plots.reader_of(source)
        with progress("writing the report"):
            content = page(title, study=_study(study, learning_curve=True, shows_data=data))
        write_file(path, content, overwrite=overwrite)


def write_run(
    result: Any, study: Study | None, path: Path, *, title: str, data: bool, overwrite: bool
) -> None:
    rounds = result.to_dict()["rounds"]
    is_evaluated = any("nrmse" in entry for entry in rounds)
    sections = (
        {"study": _study(study, learning_curve=not is_evaluated, shows_data=data)} if study else {}
    )
    run = {
        "stopped": result.stopped,
        "curve": is_evaluated and _plots.learning_curve(rounds),
        "rounds": [
            [index, "; ".join(map(describe, entry["configs"])), *map(entry.get, METRICS)]
            for index, entry in enumerate(rounds)
        ],
        "final": [[name, *scores.values()] for name, scores in result.final.items()],
        "settings": {
            n: PureWindowsPath(v).name if n == "mjcf" and v else v
            for n, v in result.settings.items()
        },
    }
    write_file(path, page(title, **sections, run=run), overwrite=overwrite)


def _study(source: StudyReader, *, learning_curve: bool, shows_data: bool) -> Section:
    subject = Subject.of(state := state_of(source))
    tasks, responses = subject.family.tasks, Responses(subject, shows_data)
    section, importance = _validation(source, responses)
    section["tasks"] = [[i + 1, subject.names[i], len(data)] for i, data in enumerate(tasks)]
    section["shows_data"] = shows_data
    if subject.family.configs is not None:
        section["next"] = _next(state)
    if subject.family.configs and len(tasks) >= TASKS_FOR_A_MODEL:
        parameters = schema_of(subject.family.space).parameters
        varied = [name for name in parameters if len({c[name] for c in subject.family.configs}) > 1]
        names = sorted(varied or parameters, key=lambda name: -importance.get(name, 0))
        section |= {
            "conditions": responses.conditions,
            "middle": describe(state.notations.written(responses.middle())),
        }
        section |= {"explorer": explorer(responses), "effects": effects(responses, names)}
        if state.setup.goal:
            section["goal"] = goal_section(state, responses, names)
    if learning_curve and len(tasks) >= 4:
        section["learning_curve"] = _study_plots.curve_figure(subject.learning_curve(is_brief=True))
    # Where a model regresses on the configuration, its embeddings would only repeat that.
    if tasks:
        fit = state.fit()
        section["weighed_down"] = fit.findings().get("weighed_down", [])
        if diagnostics := fit.diagnostics():
            section["dynamics"] = dynamics_section(diagnostics, subject)
        are_news = fit.model_name not in ("curves", "outcomes") or subject.family.configs is None
        if are_news and hasattr(fit.model, "embeddings"):
            section["latent_space"] = _study_plots.plot_latent_space(source)
    return section


def _validation(source: StudyReader, responses: Responses) -> tuple[Section, dict[str, float]]:
    """With the parameters' importance."""
    try:
        with silenced(ValidationWarning):
            validation = source.validate()
    except InputError as error:
        return {"obstacle": error}, {}
    scores, has_configs = validation.scores, responses.subject.family.configs
    mode = next(m for m in scores["model"] if has_configs or m == [*scores["model"]][-1])
    plainest, *_ = peers = [method for method in scores if method != "model"]
    peer = min(peers, key=lambda method: scores[method][mode]["nrmse"])
    return {
        "warnings": validation.warnings,
        "ours": scores["model"][mode],
        "has_learned": scores["model"][mode]["nrmse"]
        < LEARNED_RATIO * scores[plainest][mode]["nrmse"],
        "peer": {"name": _study_plots.METHODS[peer], **scores[peer][mode]},
        "findings": validation.findings,
        "folds": validation.folds,
        "of_ends": validation.held_out == "ends",
        "predictions": responses.shows_data and _study_plots.plot_predictions(source, validation),
        "validation": _study_plots.plot_validation(validation),
        "score_titles": list((rows := score_rows(validation))[0]),
        "scores": [
            [mode.replace("_", "-"), _study_plots.METHODS[method], *numbers]
            for mode, method, *numbers in map(dict.values, rows)
        ],
    }, validation.importance


def _next(state: State) -> Section:
    section: Section = {
        name: [*map(state.notations.written, getattr(state.ledger, name))]
        for name in ("pending", "failed")
    }
    picks, schema = [], state.setup.domain.schema
    try:
        for pick in choose(state, _SUGGESTIONS):
            picks.append(pick)
    except ExhaustedError as error:
        if not picks:
            return section | {"reason": error}
    rows = [pick.config for pick in picks]
    told = schema.features(schema.table([task.config for task in state.ledger.tasks]))
    gaps = nearest_distance(schema.features(schema.table(rows)), told)
    if len(np.unique(picks[0].scored.scores)) > 1:
        section["utilities"] = _round_plots.utilities(state.setup.space, {0: picks[0].scored})
    if state.setup.goal and len(told) >= TASKS_FOR_A_MODEL:
        rows = state.predictions(rows)
    elif len(told):
        rows = [
            row | {"distance to the nearest task": f"{gap:.2f}"}
            for row, gap in zip(rows, gaps, strict=True)
        ]
    rows = [*map(state.notations.written, rows)]
    return section | {"reason": picks[0].reason, "parameters": [*schema.parameters], "rows": rows}


def _sweep(sweep: Any) -> Section:
    curves = sweep.curves()
    rows = sorted(sweep.table(), key=lambda row: (row["env"], row["nrmse"] or np.inf))
    return {
        "finished": len(sweep.results),
        "failures": {key: _bare(text) for key, text in sweep.failures.items()},
        "curves": curves and _plots.sweep_curves(curves),
        "columns": rows and list(rows[0]),
        "rows": [row.values() for row in rows],
        "notes": [
            [str(key), _bare(text)] for key, texts in sweep.warnings.items() for text in texts
        ],
    }


def _bare(message: str) -> str:
    """A page is passed on, and a folder's name may tell more than its sender means to."""
    return _FOLDERS.sub("", message)
