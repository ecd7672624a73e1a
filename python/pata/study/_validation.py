"""Predicts each task from the others, beside simple baselines."""

import copy
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from pata.models import OWN, Fit, Learner, Logarithms, Model, baselines_for
from pata.study._folds import group_folds, has_enough_groups, numbered_along, subject_folds, too_few
from pata.study._metrics import forecast_scale, output_scale, root_mean_square, score_errors
from pata.study._near_copies import near_copies
from pata.study._notebook import html_table
from pata.study._trials import MODES, Errors, Mode, Trials
from pata.support import LEARNED_RATIO, Z_95, Array, ValidationWarning, listing, warn
from pata.tasks import CanonicalOrder, Data, Family, kind_of, schema_of

Scores = dict[str, dict[str, dict[str, Any]]]
_LOSING_RATIO = 1.05
_LEAST_COVERAGE, _LEAST_LOCAL_COVERAGE = 0.8, 0.7
_LEAST_LOCAL_VALUES = 15
_STYLES = {"nrmse": ".3g", "llh": ".3g", "coverage": ".2f"}
_PARTS = 5  # of the input's range


class HeldOut(NamedTuple):
    """One task, as predicted from its configuration by a model that never saw it."""

    model: Model
    errors: Array  # over many steps, for a dynamical system
    variances: Array


@dataclass(frozen=True)
class Validation:
    """How well each task is predicted from the others. Print it for a table.

    scores: `[method][mode]` gives nrmse, rmse, llh, coverage and the dict `rmse_by_output`.
        The methods are `model`,
        `average_curve`, `pooled_gp` and `extra_trees`; for plain results, `model`, `average` and
        `extra_trees`. The modes are `zero_shot` and `few_shot`,
        and with replicates `new_subject`: a task whose configuration others have shown.
        Trajectories also have the method `arx`, and the mode `forecast` over up to 30 steps,
        which a large family scores on only some tasks, as it does `few_shot`.
        Recordings have the methods `model`, `last_reading` and `arx`, and every mode is a forecast.
        The rmse is in your units, so for outputs in different units read `rmse_by_output`.
        The others take any output on its log scale.
    importance: each parameter's share in how the predictions vary between the tasks. It is empty
        unless the model beats the average curve.
    warnings: where the model loses or is overconfident, in words.
    folds: into how many groups the tasks were split.
    coverage_along: the zero-shot `coverage` in each fifth of the range of the first input, with
        that part's `low` and `high` ends and its number of `values`.
    held_out: `"configurations"`, or `"subjects"` where there are too few of those to leave out.
        For the recordings of one or two systems it is `"ends"`, and the only mode is `log_end`.
    findings: those of `MetaGP.findings`.
    scattered: the parameters in which near copies differ, as in a weighed mass or a machine's
        actual settings. Such tasks were left out together.
    """

    scores: Scores
    importance: dict[str, float]
    warnings: list[str]
    folds: int
    coverage_along: list[dict[str, float]]
    held_out: str
    findings: dict[str, Any]
    scattered: list[str]
    _held_out: dict[int, "HeldOut"] = field(repr=False, compare=False)  # by task

    def to_dict(self) -> dict[str, Any]:
        """A copy of the fields, ready for JSON."""
        return copy.deepcopy({name: part for name, part in vars(self).items() if name[0] != "_"})

    def _rows(self) -> list[dict[str, Any]]:
        """Several outputs each have an rmse of their own."""
        each = [own["rmse_by_output"] for own in self.scores["model"].values()]
        outputs, rows = list(dict.fromkeys(name for own in each for name in own)), []
        for mode, method in itertools.product(self.scores["model"], self.scores):
            own = self.scores[method][mode]
            errors = {f"rmse {name}": own["rmse_by_output"].get(name, math.nan) for name in outputs}
            rows.append(
                {"prediction": mode, "method": method, "nrmse": own["nrmse"]}
                | (errors if outputs[1:] else {"rmse": own["rmse"]})
                | {"llh": own["llh"], "coverage": own["coverage"]}
            )
        return rows

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._remarks())

    def __str__(self) -> str:
        rows = self._rows()
        widths = {title: max(len(title) + 2, 11) for title in list(rows[0])[2:]}
        lines = [" " * 27 + "".join(title.rjust(width) for title, width in widths.items())]
        for row in rows:
            cells = (format(row[t], f"{w}{_STYLES.get(t, '.4g')}") for t, w in widths.items())
            lines.append(f"{row['prediction']:13}{row['method']:14}{''.join(cells)}")
        return "\n".join([*lines, *self._remarks()])

    def _remarks(self) -> list[str]:
        lines = []
        if cells := self.findings.get("weighed_down"):
            places = "; ".join(cell["where"] for cell in cells)
            lines.append(f"Weighed down as wild, and not scored: {places}.")
        if "noise" in self.findings:
            noise = ", ".join(f"{sd:.3g}" for sd in self.findings["noise"])
            delay = ", ".join(f"{time:.3g}" for time in np.ravel(self.findings["delay"]))
            lines.append(
                f"Hidden states: {self.findings['hidden_states']}. Delay: {delay}. Noise: {noise}."
            )
        if self.scattered:
            lines.append(
                f"Near copies were hidden together. They differ in {listing(self.scattered)}, but "
                "only a little or to little effect."
            )
        if self.held_out == "subjects":
            lines.append("Each task was predicted as a new subject of a known group.")
        if self.held_out == "ends":
            lines.append(
                "The last quarter of each log was forecast in one go. No new system was tested."
            )
        parts = (
            "{coverage:.2f} ({low:.3g} to {high:.3g})".format(**p) for p in self.coverage_along
        )
        lines += [f"Coverage along the input: {', '.join(parts)}"] * bool(self.coverage_along)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.importance.items())
        lines += [f"Importance: {shares}"] * bool(shares)
        return [*lines, *(f"Warning: {text}" for text in self.warnings)]


def validate(
    learner: Learner, whole_fit: Callable[[], Fit], family: Family, folds: int | None
) -> Validation:
    """Everything is fitted again without the tasks left out, hyper-parameters included.

    The model and the baselines alike are tested on any log scale.
    """
    schema = None if family.configs is None else schema_of(family.space)
    table = (
        np.empty((len(family.tasks), 0)) if schema is None else schema.table(family.configs or [])
    )
    if not family.tasks:
        raise too_few(np.empty(0, np.intp), has_configs=True)
    features, order = (
        table if schema is None else schema.features(table),
        CanonicalOrder.of(family.tasks, schema, table).tasks,
    )
    is_ours = learner.chosen_model(family.layout) != OWN  # A user's model needs no whole fit.
    importance = whole_fit().importance() if is_ours and len(table) > 2 else {}
    labels, scattered = np.arange(len(table)), list[str]()
    if schema and schema.parameters:
        labels, scattered = near_copies(schema, table, importance)
    by_group = has_enough_groups(labels := numbered_along(labels, order))
    groups = group_folds(family.tasks, labels, folds) if by_group else subject_folds(labels, folds)
    if not (groups or any(kind_of(task).without_end() for task in family.tasks)):
        raise too_few(labels, has_configs=schema is not None)
    logarithms = learner.logarithms.with_floors(family.tasks)
    stated = family.tasks
    fitted = logarithms.of_family(whole_fit().trusted() if is_ours else family)
    # The model learns from a limit, but nobody knows the value that it should predict there.
    pairs = zip(fitted.tasks, stated, strict=True)
    family = replace(fitted, tasks=[kind_of(task).without_limits(own) for task, own in pairs])
    trials = Trials(learner.of_logged_data(family.layout), fitted, family.tasks, features)
    if groups:
        trials.leave_out(groups, order, labels if by_group else None)
    else:
        trials.leave_out_ends()
    found = trials.errors
    scale = output_scale(family.tasks)
    scales = {"forecast": forecast_scale(family.tasks)} if "forecast" in found["model"] else {}
    scores = {
        method: {
            mode: score_errors(list(errors.values()), scales.get(mode, scale)).summary()
            | _rmse_in_units(logarithms, family, errors, MODES[mode])
            for mode, errors in sorted(own.items(), key=lambda pair: [*MODES].index(pair[0]))
        }
        for method, own in found.items()
    }
    zero_shot = dict(sorted(found["model"].get("zero_shot", {}).items()))
    along = _coverage_along(family.tasks, zero_shot) if groups else []
    if 0 in logarithms.inputs:
        along = [part | {end: math.exp(part[end]) for end in ("low", "high")} for part in along]
    findings = whole_fit().findings() if is_ours else {}
    verdicts = _verdicts(scores, along, family)
    if names := findings.get("unexcited_controls"):
        verdicts.append(
            f"the logs cannot show the response to {listing(names)}, so these scores hold only "
            "for runs under the same kind of controls"
        )
    has_learned = any(
        ours["nrmse"]
        < LEARNED_RATIO * scores[next(iter(baselines_for(family.layout)))][mode]["nrmse"]
        for mode, ours in scores["model"].items()
        if mode in ("zero_shot", "new_subject")
    )
    importance = importance if has_learned else {}
    for text in verdicts:
        warn(text, ValidationWarning)
    ahead = found["model"].get("forecast") or zero_shot or found["model"]["log_end"]
    shown = {index: HeldOut(trials.models[index], *ahead[index]) for index in sorted(ahead)}
    held = "configurations" if by_group else "subjects" if groups else "ends"
    return Validation(
        scores, importance, verdicts, len(groups) or 1, along, held, findings, scattered, shown
    )


def _rmse_in_units(
    logarithms: Logarithms, family: Family, found: dict[int, Errors], mode: Mode
) -> dict[str, Any]:
    """For an output on a log scale, it is that of the means, which `predict` gives too."""
    errors, variances = map(np.concatenate, zip(*found.values(), strict=True))
    if columns := list(logarithms.outputs):
        scored = (cast(Any, mode.split(family.tasks[index]))[1] for index in found)
        truth = np.concatenate([kind_of(own).rows()[1] for own in scored])
        gaps = (errors + variances / 2)[:, columns].clip(max=100)
        errors[:, columns] = np.exp(truth[:, columns]) * np.expm1(gaps)
    named = zip(family.layout.titles[1], errors.T, strict=True)
    by_output = {name: root_mean_square(own) for name, own in named if np.isfinite(own).any()}
    return {"rmse": root_mean_square(errors), "rmse_by_output": by_output}


def score_rows(validation: Validation) -> list[dict[str, Any]]:
    return validation._rows()


def held_out_predictions(validation: Validation) -> dict[int, HeldOut]:
    return validation._held_out


def _coverage_along(tasks: Sequence[Data], found: dict[int, Errors]) -> list[dict[str, float]]:
    errors, variances = map(np.concatenate, zip(*found.values(), strict=True))
    x = np.concatenate([kind_of(tasks[index]).positions() for index in found])
    if np.ptp(x) == 0:
        return []
    edges = np.linspace(x.min(), x.max(), _PARTS + 1)
    parts = np.searchsorted(edges[1:-1], x, side="right")
    inside, counts = (
        np.bincount(parts, flags.sum(axis=1), _PARTS).tolist()
        for flags in (errors**2 <= Z_95**2 * variances, ~np.isnan(errors))
    )
    return [
        {"low": low, "high": high, "coverage": held / count, "values": int(count)}
        for low, high, held, count in zip(
            edges.tolist(), edges[1:].tolist(), inside, counts, strict=False
        )
        if count
    ]


def _verdicts(scores: Scores, along: list[dict[str, float]], family: Family) -> list[str]:
    verdicts = []
    for mode, ours in scores["model"].items():
        label = mode.replace("_", "-")
        # With no configuration, a zero-shot prediction is the average curve at best.
        is_contest = family.configs is not None or mode in ("few_shot", "log_end")
        for name, method in baselines_for(family.layout).items() if is_contest else ():
            theirs = scores[name][mode]["nrmse"]
            if ours["nrmse"] > _LOSING_RATIO * theirs + 1e-4:
                verdicts.append(
                    f"the model loses to {method.title} at {label} prediction: its nRMSE is "
                    f"{ours['nrmse']:.3g} against {theirs:.3g}"
                )
        if ours["coverage"] < _LEAST_COVERAGE:
            verdicts.append(
                f"the model is overconfident at {label} prediction: its 95% intervals hold "
                f"{ours['coverage']:.0%} of the data"
            )
    return verdicts + [
        "the model is overconfident for inputs from {low:.3g} to {high:.3g}: its 95% intervals "
        "hold {coverage:.0%} of the data there".format(**part)
        for part in along
        if part["coverage"] < _LEAST_LOCAL_COVERAGE and part["values"] >= _LEAST_LOCAL_VALUES
    ]
