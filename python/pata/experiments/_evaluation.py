"""Scores a model on test tasks, which never touch the fit or the choices."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import qmc

from pata.acquisition import Domain, unit_grid
from pata.experiments._setup import Rig
from pata.models import by_embedding, fit_arx
from pata.study import Scores, Study, output_scale, score_forecasts, score_tasks, state_of
from pata.support import Array, DivergedError, InputError, PataError, StudyWarning, warn
from pata.tasks import Config, Data, kind_of, schema_of

_FIRST_NUMBER = 10**6  # What is random differs from that of any training task.


class EvaluationGrid:
    """An even grid over the first two parameters; any others follow a Latin hypercube."""

    def __init__(self, rig: Rig, side: int, *, seed_offset: int = 0) -> None:
        domain = Domain(rig.space)
        table = domain.schema.from_cube(_test_points(len(rig.space.parameters), side, rig))
        if not domain.allowed(table).any():  # The grid misses a thin feasible region.
            generator = np.random.default_rng(0)
            found = domain.candidate_set(len(table), table[:0], generator)
            table = generator.permutation(found)[: len(table)]
        self.configs: list[Config] = []
        self._tasks: list[Data] = []
        truths = []
        for number, config in enumerate(
            map(domain.config, table[domain.allowed(table)]), _FIRST_NUMBER
        ):
            try:
                self._tasks.append(rig.run(config, number, seed_offset=seed_offset))
                self.configs.append(config)
                if rig.is_noisy:
                    truths.append(rig.run_noiseless(config, number, seed_offset=seed_offset))
            except InputError:
                raise
            except PataError as error:
                warn(f"the test task {config} is left out: {error}", StudyWarning)
        if not self._tasks:
            raise DivergedError("no test task could be run; narrow the bounds")
        self._truths = truths or self._tasks
        self._scale = output_scale(self._truths)

    def adapted(self, model: Any) -> Scores:
        """The embedding comes from the whole trajectory, with the configuration hidden."""
        return self._score(
            [by_embedding(model.task(data=data)) for data in self._tasks], self._tasks, self._truths
        )

    def few_shot(self, model: Any) -> Scores | None:
        """It comes from the first few steps, and the rest are scored. None if there is no rest."""
        seen, true = (
            [kind_of(t).split_few() for t in part] for part in (self._tasks, self._truths)
        )
        splits = [
            (model.task(data=s[0]), s[1], t[1]) for s, t in zip(seen, true, strict=True) if s and t
        ]
        return self._score(*zip(*splits, strict=True)) if splits else None

    def zero_shot(self, model: Any) -> Scores:
        """It comes from the configuration alone."""
        tasks = [model.task(config=config) for config in self.configs]
        return self._score(tasks, self._tasks, self._truths)

    def forecasts(self, study: Study) -> dict[str, Scores]:
        """Many steps ahead from the configuration alone, by the study's model and by ARX."""
        family = state_of(study).family
        if not family.layout.kind.is_dynamical:
            return {}
        schema, model = schema_of(family.space), study.model
        known, tested = (
            schema.features(schema.table(c)) for c in (family.configs or [], self.configs)
        )
        arx = fit_arx(family.tasks, known)
        methods = {
            "forecast": [model.task(config=config) for config in self.configs],
            "forecast_arx": [arx(own, None) for own in tested],
        }
        return {
            name: score_forecasts(tasks, self._truths).averaged_over_tasks()
            for name, tasks in methods.items()
        }

    def _score(self, tasks: Any, observed: Any, truths: Any) -> Scores:
        """Errors are against the truth; the density and coverage are of the observations."""
        scores = score_tasks(tasks, observed, self._scale).averaged_over_tasks()
        if self._truths is self._tasks:
            return scores
        true = score_tasks(tasks, truths, self._scale).averaged_over_tasks()
        return replace(true, llh=scores.llh, coverage=scores.coverage)


def _test_points(size: int, side: int, rig: Rig) -> Array:
    if size == 1:  # Runs of one configuration may differ, and then it takes several.
        return np.repeat(unit_grid([side]), side if rig.is_random else 1, axis=0)
    others = (
        qmc.LatinHypercube(size - 2, rng=0).random(side**2) if size > 2 else np.empty((side**2, 0))
    )
    return np.hstack([unit_grid([side, side]), others])
