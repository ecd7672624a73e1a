"""One simulated experiment: choose, measure, learn and evaluate."""

import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pata import envs, report
from pata.acquisition import Domain, Scored
from pata.envs import Policy
from pata.experiments._evaluation import EvaluationGrid
from pata.experiments._folder import RESULTS, claimed, open_run
from pata.experiments._presets import resolve
from pata.experiments._result import Result, Round
from pata.experiments._settings import Settings
from pata.experiments._setup import Rig, make_system, study_arguments
from pata.study import MOST_FAILURES, Scores, Stop, Study, ask_picks, attempt, check_stop, state_of
from pata.support import (
    DivergedError,
    ExhaustedError,
    InputError,
    ValidationWarning,
    as_path,
    require_function,
    warn,
    write_json,
)
from pata.tasks import Config

_NEW_CONTROLS_OFFSET = 1000
_FLATTERY, _LARGE_ERROR = 10, 0.2
_SPARE_CONFIGS = 256
_FEASIBLE_DRAWS = 100_000


def run(
    env: str | envs.System | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    on_round: Callable[[Round], object] | None = None,
    **settings: Any,
) -> Result:
    """Run one simulated experiment, as `pata run` does, and return its `Result`.

    env: the name of a built-in system (cart-pole by default), or an `envs.System`.
    out: a folder for the study, results.json and the plots. A stopped run resumes from it.
    on_round: a function that is called with each `Round` as it ends.
    settings: the flags of `pata run`, such as `tactic`, `budget` and `seed`. Here `controls` may
        also be a policy: a function from a state to a control.
    """
    if not (env is None or isinstance(env, str | envs.System)):
        raise InputError(
            f"env is {env!r}; it must be a name, or have space, controls and run, "
            "like what pata.envs.from_mjcf, from_gymnasium and from_function return"
        )
    if on_round is not None:
        require_function("on_round", on_round, "round")
    own = env if isinstance(env, envs.System) else None
    if own is not None and settings.get("mjcf") is not None:
        raise InputError("mjcf and env both name a system; give one of them")
    policy = settings.pop("controls") if callable(settings.get("controls")) else None
    chosen = resolve(settings | ({"env": env} if isinstance(env, str) else {}))
    folder = None if out is None else as_path("out", out)
    return Experiment(chosen, own, folder, policy).run(on_round)


class Experiment:
    def __init__(
        self,
        settings: Settings,
        own: envs.System | None = None,
        out: Path | None = None,
        policy: Policy | None = None,
    ) -> None:
        self._settings, self._out = settings, out
        system = make_system(settings) if own is None else own
        self._is_built_in = own is None and settings.vary is None
        envs.try_out(system)
        self._rig = Rig(system, settings, policy)
        self._given = None if settings.train_envs_rdn else self._rig.given_tasks()
        self._stop = Stop(
            budget=settings.budget, variance=settings.stop_variance, reduce=settings.stop_reduce
        )
        self._study = Study(self._rig.space, **study_arguments(settings, self._rig.space))
        side = settings.evaluation_task_grid_size
        self._tests = EvaluationGrid(self._rig, side) if settings.evaluation else None
        record = asdict(settings) | ({} if own is None else {"env": type(own).__name__})
        record |= {} if policy is None else {"controls": "policy"}
        self._result = Result(record | envs.identity(system), [])
        self._picks: dict[int, Scored] = {}  # by round; a resumed run lacks the earlier ones
        self._scores: Scores | None = None

    def run(self, on_round: Callable[[Round], object] | None = None) -> Result:
        show = on_round or (lambda _: None)
        if self._out is None:
            return self._carry_on(show)
        with claimed(self._out):
            self._result, self._study = open_run(
                self._out, self._result, self._rig.space, self._settings
            )
            return self._carry_on(show)

    def _carry_on(self, show: Callable[[Round], object]) -> Result:
        for entry in self._result.rounds:
            show(entry)
        while self._result.stopped is None:
            try:
                entry, reason = self._judge(
                    self._acquire() if self._result.rounds else self._start()
                )
            except ExhaustedError:
                self._update(stopped="exhausted")
                break
            self._update(rounds=[*self._result.rounds, entry], stopped=reason)
            show(entry)
        if self._tests and self._settings.evaluation is True and not self._result.final:
            self._update(final=self._final_scores(self._tests))
            self._warn_if_flattered()
        if self._out is not None and self._settings.draw_plots:
            self._draw(self._result, self._out)
        return self._result

    def _update(self, **changes: Any) -> None:
        self._result = replace(self._result, **changes)
        if self._out is not None:
            write_json(self._out / RESULTS, self._result.to_dict())

    def _judge(self, entry: Round) -> tuple[Round, str | None]:
        """The round with its metrics, and the criterion that ends the run here, if any."""
        stopped = check_stop(self._stop, state_of(self._study), len(self._result.rounds))
        reason = None if stopped is None else stopped.reason
        if self._tests and (self._settings.evaluation is True or reason):
            self._scores = self._tests.adapted(self._study.model)
            entry = Round(entry.configs, entry.failed, **self._scores.summary())
            if self._scores.nrmse <= (self._settings.stop_error or -1):
                reason = "error"
        return entry, reason

    def _start(self) -> Round:
        source = self._random_configs() if self._given is None else iter(self._given)
        count = self._settings.n_train_envs if self._given is None else len(self._given)
        done = len(self._study.tasks) + len(self._study.failed)
        return self._measure(count, itertools.islice(source, done, None))

    def _acquire(self) -> Round:
        def ask() -> Config:
            [pick] = ask_picks(self._study, 1)
            self._picks[len(self._result.rounds)] = pick.scored
            return pick.config

        return self._measure(1, itertools.chain(self._study.pending, iter(ask, None)))

    def _random_configs(self) -> Iterator[Config]:
        domain, generator = Domain(self._rig.space), np.random.default_rng(self._settings.seed)
        for _ in range(_FEASIBLE_DRAWS):
            table = domain.schema.from_cube(generator.random((1, len(domain.schema.parameters))))
            if domain.allowed(table)[0]:
                yield domain.config(table[0])
        # The feasible region is too thin for random draws.
        found = domain.candidate_set(_SPARE_CONFIGS, table[:0], generator)
        yield from map(domain.config, generator.permutation(found))

    def _measure(self, count: int, source: Iterator[Config]) -> Round:
        """A diverged simulation is a failed task, and the next from `source` takes its place."""
        rounds = self._result.rounds
        entry = Round(  # After a kill, the study may hold a part of this round already.
            [task.config for task in self._study.tasks[sum(len(r.configs) for r in rounds) :]],
            self._study.failed[sum(len(r.failed) for r in rounds) :],
        )
        tries = itertools.islice(source, count + MOST_FAILURES)
        while len(entry.configs) < count and (config := next(tries, None)) is not None:
            system = partial(self._rig.run, task=len(self._study.tasks))
            (entry.configs if attempt(self._study, system, config) else entry.failed).append(config)
        if not entry.configs:
            raise DivergedError(f"no task could be run in this round; {len(entry.failed)} failed")
        return entry

    def _final_scores(self, tests: EvaluationGrid) -> dict[str, dict[str, float]]:
        model, side = self._study.model, self._settings.evaluation_task_grid_size
        scores: dict[str, Scores | None] = {}
        if self._rig.has_new_controls:  # It comes first, as the others flatter the model.
            other = EvaluationGrid(self._rig, side, seed_offset=_NEW_CONTROLS_OFFSET)
            scores |= other.forecasts(self._study)
            scores["new_controls"] = other.zero_shot(model)
        scores |= {"zero_shot": tests.zero_shot(model), "few_shot": tests.few_shot(model)}
        return {name: score.summary() for name, score in scores.items() if score is not None}

    def _warn_if_flattered(self) -> None:
        new, seen = (
            self._result.final.get(n, {}).get("nrmse", 0) for n in ("new_controls", "zero_shot")
        )
        if not self._is_built_in and new > max(_FLATTERY * seen, _LARGE_ERROR):
            warn(
                f"the nRMSE is {new:.2g} under new controls, against {seen:.2g} under those that "
                "all tasks were run with: the model knows little beyond that one signal; set "
                "control_signals to random",
                ValidationWarning,
            )

    def _draw(self, result: Result, out: Path) -> None:
        initial, space = len(result.rounds[0].configs), self._rig.space
        configs = [task.config for task in self._study.tasks]
        figures = {
            "configurations": report.configurations(space, configs, initial),
            "latent_space": report.latent_space(self._study.model, initial),
        }
        if self._tests:
            scores = self._scores or self._tests.adapted(self._study.model)
            figures["learning_curve"] = report.learning_curve(result.to_dict()["rounds"])
            figures["task_errors"] = report.task_errors(
                space, self._tests.configs, scores.by_task[:, 0], configs, initial
            )
        if self._picks:
            figures["utility"] = report.utilities(space, self._picks)
        if any(pick.candidates.region for pick in self._picks.values()):
            figures["secs_regions"] = report.regions(self._picks)
        for name, figure in figures.items():
            report.save(figure, out / f"{name}.png")
