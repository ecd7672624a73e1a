"""Learning for control: a study whose runs are driven by the controller."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from pata import report
from pata.acquisition import TASKS_FOR_A_MODEL
from pata.control import Controller
from pata.envs import ControlTask, Trial
from pata.experiments._folder import STUDY, claimed, require_same
from pata.models import tracker_for
from pata.study import MOST_FAILURES, Study, StudyFile, attempt
from pata.support import Array, DivergedError, InputError, Record, decoding, read_json, write_json
from pata.tasks import Config, Data

FORMAT = 1
_RESULTS = "control.json"
_TRAINING, _TEST = 0, 1  # streams of random numbers


def trial_on(task: ControlTask, system: Any, config: Config, seed: Sequence[int]) -> Trial:
    """Under a controller that plans with `system`, or without one under random controls."""
    generator, (low, high) = np.random.default_rng(seed), task.bounds

    def at_random(_: Array) -> Array:
        return (low + high) / 2 + task.excitation * (high - low) * (
            generator.random(len(low)) - 0.5
        )

    if system is None:
        return task.run(config, at_random, generator)
    own_seed = int(generator.integers(2**32))
    horizon = max(task.horizon, tracker_for(system)[0].dead_steps + 1)
    controller = Controller(system, task.cost(config), task.bounds, horizon, task.limits, own_seed)
    return task.run(config, controller.act, generator)


class ControlStudy:
    """Each round runs one system that the study picks, and then tries the model on new systems.

    Those first trials teach the model nothing, and the controller is not told their configurations.
    """

    def __init__(self, task: ControlTask, settings: Mapping[str, Any], out: Path | None) -> None:
        self._task, self._settings, self._out, self._seed = (
            task,
            dict(settings),
            out,
            settings["seed"],
        )

    def run(self, trials: int, show: Callable[[Record], None]) -> Record:
        """It carries on from what the folder holds."""
        with nullcontext() if self._out is None else claimed(self._out):
            study, result = self._open()
            rounds = result["rounds"]
            for entry in rounds[:trials]:
                show(entry)
            if len(rounds) > trials:
                raise InputError(f"{self._out} holds {len(rounds)} trials, more than {trials}")
            while len(rounds) < trials:
                if len(study.tasks) == len(rounds):  # A kill may have come after the tell.
                    self._acquire(study)
                seconds = (len(rounds) + 1) * self._task.steps * self._task.step
                entry = {"config": study.tasks[-1].config, "seconds": round(seconds, 9)}
                rounds.append(entry | self._judged(self._first_trials(study)))
                self._store(result)
                show(rounds[-1])
            if self._out is not None and (last := self._first_trials(study)):
                report.save(report.success_curve(rounds), self._out / "success.png")
                rods = [self._task.rods(config, trial.states) for config, trial in last]
                report.save_animation(
                    rods, [c for c, _ in last], self._task.step, self._out / "trials.gif"
                )
        return result

    def _acquire(self, study: Study) -> None:
        def measure(config: Config) -> Data:
            has_model = len(study.tasks) >= TASKS_FOR_A_MODEL
            system = study.model.task(config) if has_model else None
            return trial_on(
                self._task, system, config, [self._seed, _TRAINING, len(study.tasks)]
            ).data

        for _ in range(MOST_FAILURES):
            if attempt(study, measure, study.pending[0] if study.pending else study.ask()):
                return
        raise DivergedError(f"{MOST_FAILURES} systems in a row could not be run")

    def _first_trials(self, study: Study) -> list[tuple[Config, Trial]]:
        if len(study.tasks) < TASKS_FOR_A_MODEL:
            return []
        system = study.model.task()
        return [
            (config, trial_on(self._task, system, config, [self._seed, _TEST, index]))
            for index, config in enumerate(self._task.tests)
        ]

    def _judged(self, trials: list[tuple[Config, Trial]]) -> Record:
        verdicts = [self._task.succeeded(*pair) for pair in trials]
        has_verdicts = bool(verdicts) and None not in verdicts
        return {
            "success": sum(map(bool, verdicts)) / len(verdicts) if has_verdicts else None,
            "cost": float(np.mean([self._task.cost_of(*pair) for pair in trials]))
            if trials
            else None,
        }

    def _open(self) -> tuple[Study, Record]:
        result: Record = {"format": FORMAT, "settings": self._settings, "rounds": []}
        if self._out is None:
            return Study(self._task.space, seed=self._seed), result
        path, study_path = self._out / _RESULTS, self._out / STUDY
        if path.exists():
            with decoding(path, "control results"):
                result = read_json(path, "control results", FORMAT)
                stored, done = result["settings"], len(result["rounds"])
            require_same(self._out, stored, self._settings)
        elif not StudyFile(study_path).is_vacant():
            raise InputError(f"{self._out} holds another kind of run; use another folder")
        else:
            done = 0
            self._store(result)
        if StudyFile(study_path).is_vacant() and not done:
            return Study(self._task.space, seed=self._seed, path=study_path), result
        if len((study := Study.open(study_path)).tasks) not in (done, done + 1):
            raise InputError(f"{study_path} and {path} are not of one run; use another folder")
        return study, result

    def _store(self, result: Record) -> None:
        if self._out is not None:
            write_json(self._out / _RESULTS, result)
