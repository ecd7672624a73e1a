"""One simulated experiment: choose, measure, learn and evaluate."""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pata import envs
from pata._errors import DivergedError, InputError, warn
from pata._files import as_path, make_folder, replacing, write_json
from pata.acquisition._tactic import Tactic
from pata.experiments._evaluation import TestSet
from pata.experiments._result import Result, Round
from pata.experiments._settings import Settings
from pata.study._study import Study
from pata.tasks._schema import Config
from pata.tasks._space import schema_of

_INITIAL_TASKS = 2
_MOST_FAILURES = 20  # in a row


def run(
    env: str | envs.System | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    on_round: Callable[[Round], object] | None = None,
    **settings: Any,
) -> Result:
    """Run an experiment on a built-in system, or on an object that meets `envs.System`.

    `settings` are the flags of `pata run`: `tactic`, `budget`, `seed` and so on. With `out`, that
    folder gets results.json after every round, and the plots. `on_round` sees each round.
    """
    named = isinstance(env, str)
    chosen = Settings.of(settings | ({"env": env} if named else {}))
    if not (env is None or named or isinstance(env, envs.System)):
        raise InputError(f"env is {env!r}; it must be a name, or have space, controls and run")
    own = env if isinstance(env, envs.System) else None
    return Experiment(chosen, own).run(None if out is None else as_path("out", out), on_round)


class Experiment:
    def __init__(self, settings: Settings, system: envs.System | None = None) -> None:
        self._settings = settings
        self._system = system or envs.make(settings.env)
        self._recorded = asdict(settings) | ({"env": type(system).__name__} if system else {})
        self._controls = self._system.controls(settings.seed)
        size = max(settings.budget, 1) if settings.tactic == "lhs" else None
        self._study = Study(
            self._system.space, tactic=Tactic(settings.tactic, size=size), seed=settings.seed
        )

    def run(self, out: Path | None, on_round: Callable[[Round], object] | None) -> Result:
        if out is not None:
            make_folder(out)
        tests = TestSet(self._system, self._controls) if self._settings.evaluation else None
        result = Result(self._recorded, [])
        for index in range(self._settings.budget + 1):
            configs, failed = self._acquire(1, self._study.ask) if index else self._start()
            metrics = tests.adapted(self._study.model).summary() if tests else {}
            result.rounds.append(Round(configs, failed, **metrics))
            if out is not None:
                write_json(out / "results.json", result.to_dict())
            if on_round is not None:
                on_round(result.rounds[-1])
        if tests:
            result.final.update(self._final_scores(tests))
        if out is not None:
            write_json(out / "results.json", result.to_dict())
            if self._settings.draw_plots:
                self._draw(result, out)
        return result

    def _start(self) -> tuple[list[Config], list[Config]]:
        schema = schema_of(self._system.space)
        generator = np.random.default_rng(self._settings.seed)

        def draw() -> Config:
            return schema.config(schema.from_cube(generator.random((1, len(schema.parameters))))[0])

        return self._acquire(_INITIAL_TASKS, draw)

    def _acquire(
        self, count: int, choose: Callable[[], Config]
    ) -> tuple[list[Config], list[Config]]:
        """A diverged simulation is a failed task, and another is chosen in its place."""
        configs: list[Config] = []
        failed: list[Config] = []
        while len(configs) < count:
            config = choose()
            try:
                self._study.tell(config, self._system.run(config, self._controls))
                configs.append(config)
            except DivergedError as error:
                self._study.fail(config)
                failed.append(config)
                if len(failed) >= _MOST_FAILURES:
                    raise DivergedError(
                        f"{len(failed)} tasks failed in one round; last, {error}"
                    ) from None
                warn(f"the task {config} failed: {error}")
        return configs, failed

    def _final_scores(self, tests: TestSet) -> dict[str, dict[str, float]]:
        model = self._study.model
        other = TestSet(self._system, self._system.controls(self._settings.seed + 1000))
        return {
            "few_shot": tests.few_shot(model).summary(),
            "zero_shot": tests.zero_shot(model).summary(),
            "new_controls": other.zero_shot(model).summary(),
        }

    def _draw(self, result: Result, out: Path) -> None:
        from pata.report import _plots  # Matplotlib is slow to import.

        initial = len(result.rounds[0].configs)
        configs = [task.config for task in self._study.tasks]
        figures = {
            "configurations": _plots.configurations(self._system.space, configs, initial),
            "latent_space": _plots.latent_space(self._study.model, initial),
        }
        if self._settings.evaluation:
            figures["learning_curve"] = _plots.learning_curve(result.to_dict()["rounds"])
        for name, figure in figures.items():
            with replacing(out / f"{name}.png") as scratch:
                figure.savefig(scratch, dpi=130)
