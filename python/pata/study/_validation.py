"""Predicts each task from the others, beside two baselines."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pata.models import AverageCurve, Fit, Learner, PooledGP, Scaling
from pata.study._metrics import errors_of, output_scale, score_errors
from pata.support import Array, Indices, InputError, as_count, warn
from pata.tasks import Data, Family, kind_of, schema_of

Errors = tuple[Array, Array]  # and their variances
_BASELINES: dict[str, Any] = {"average_curve": AverageCurve, "pooled_gp": PooledGP}
_ONE_AT_A_TIME = 30, 800  # tasks and points
_FOLDS = 5
_LOSING_RATIO = 1.05
_LEAST_COVERAGE = 0.8


@dataclass(frozen=True)
class Validation:
    """How well each task is predicted from the others. Print it for a table.

    scores: `[method][mode]` gives nrmse, rmse, llh and coverage. The methods are `model`,
        `average_curve` and `pooled_gp`; the modes `zero_shot` and `few_shot`.
    importance: each parameter's share in how the predictions vary between the tasks.
    warnings: where the model loses or is overconfident, in words.
    folds: into how many groups the tasks were split.
    """

    scores: dict[str, dict[str, dict[str, float]]]
    importance: dict[str, float]
    warnings: list[str]
    folds: int
    _zero_shot: list[Errors] = field(repr=False, compare=False)  # the model's, per task

    def to_dict(self) -> dict[str, Any]:
        """A copy of the fields, ready for JSON."""
        return copy.deepcopy({name: part for name, part in vars(self).items() if name[0] != "_"})

    def __str__(self) -> str:
        lines = [f"{'':25}{'nrmse':>10}{'rmse':>11}{'llh':>11}{'coverage':>10}"]
        for mode in self.scores["model"]:
            for method, modes in self.scores.items():
                numbers = "{nrmse:10.3g}{rmse:11.4g}{llh:11.3g}{coverage:10.2f}".format(
                    **modes[mode]
                )
                lines.append(f"{mode:11}{method:14}{numbers}")
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.importance.items())
        lines += [f"Importance: {shares}"] * bool(shares)
        return "\n".join([*lines, *(f"Warning: {text}" for text in self.warnings)])


def validate(
    learner: Learner, family: Family, whole_fit: Callable[[], Fit], folds: int | None
) -> Validation:
    """Everything is fitted again without the tasks left out, hyper-parameters included."""
    tasks, schema = family.tasks, None if family.configs is None else schema_of(family.space)
    table = np.empty((len(tasks), 0)) if schema is None else schema.table(family.configs or [])
    features = table if schema is None else schema.features(table)
    groups = _groups(tasks, table, folds)
    errors: dict[str, dict[str, dict[int, Errors]]] = defaultdict(lambda: defaultdict(dict))
    for held_out in groups:
        kept = np.setdiff1d(np.arange(len(tasks)), held_out)
        model, known = learner.fit(family.subset(kept)).model, [tasks[i] for i in kept]
        scaling = Scaling.of(known)
        baselines = {
            name: make(list(map(scaling.pairs, known)), features[kept])
            for name, make in _BASELINES.items()
        }
        for index in held_out.tolist():
            cases: dict[str, Any] = {
                "zero_shot": (None, tasks[index]),
                "few_shot": kind_of(tasks[index]).split_few(),
            }
            for mode, (given, scored) in ((m, case) for m, case in cases.items() if case):
                task = model.task(config=family.config(index), data=given)
                errors["model"][mode][index] = errors_of(task, scored)
                x, y = scaling.pairs(scored)
                for name, baseline in baselines.items():
                    mean, variance = baseline.predict(
                        features[index], x, given and scaling.pairs(given)
                    )
                    errors[name][mode][index] = (
                        (mean - y) * scaling.y_scale,
                        variance * scaling.y_scale**2,
                    )
    scale = output_scale(tasks)
    scores = {
        method: {
            mode: score_errors(list(found.values()), scale).summary()
            for mode, found in modes.items()
        }
        for method, modes in errors.items()
    }
    importance = whole_fit().importance() if schema and learner.has_latent_space else {}
    warnings = _verdicts(scores, has_configs=schema is not None)
    for text in warnings:
        warn(text)
    zero_shot = [errors["model"]["zero_shot"][index] for index in range(len(tasks))]
    return Validation(scores, importance, warnings, len(groups), zero_shot)


def zero_shot_errors(validation: Validation) -> list[Errors]:
    return validation._zero_shot


def _groups(tasks: Sequence[Data], table: Array, folds: int | None) -> list[Indices]:
    """Replicates leave together, or the one that stayed would give the other away."""
    labels = np.arange(len(tasks))
    if table.size:
        labels = np.unique(table, axis=0, return_inverse=True)[1].ravel()
    distinct = len(set(labels.tolist()))
    if distinct < 3:
        which = "tasks of different configurations" if table.shape[1] else "tasks"
        raise InputError(f"validation needs at least 3 {which}, and there are {distinct}")
    if folds is None:
        small = distinct <= _ONE_AT_A_TIME[0] and sum(map(len, tasks)) <= _ONE_AT_A_TIME[1]
        folds = distinct if small else min(_FOLDS, distinct)
    folds = as_count("folds", folds, least=2, most=distinct)
    fold_of = np.random.default_rng(0).permutation(distinct) % folds
    return [np.flatnonzero(fold_of[labels] == fold) for fold in range(folds)]


def _verdicts(scores: dict[str, dict[str, dict[str, float]]], *, has_configs: bool) -> list[str]:
    verdicts = []
    for mode, ours in scores["model"].items():
        label = mode.replace("_", "-")
        # With no configuration, a zero-shot prediction is the average curve at best.
        for name in _BASELINES if has_configs or mode == "few_shot" else ():
            theirs = scores[name][mode]["nrmse"]
            if ours["nrmse"] > _LOSING_RATIO * theirs + 1e-6:
                rival = {"average_curve": "the average curve", "pooled_gp": "a pooled GP"}[name]
                verdicts.append(
                    f"the model loses to {rival} at {label} prediction: its nRMSE is "
                    f"{ours['nrmse']:.3g} against {theirs:.3g}"
                )
        if ours["coverage"] < _LEAST_COVERAGE:
            verdicts.append(
                f"the model is overconfident at {label} prediction: its 95% intervals hold "
                f"{ours['coverage']:.0%} of the data"
            )
    return verdicts
