"""One choice: the candidates, and their scores under a built-in tactic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata._checks import Array
from pata._errors import warn
from pata._sampling import spread_rows
from pata.acquisition._candidates import DEFAULT_COUNT, Candidates, Domain, is_new
from pata.acquisition._designs import design_point
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._model_scores import ModelScorer
from pata.acquisition._probe import Probe
from pata.acquisition._refinement import refine
from pata.acquisition._secs import SECS, LatentGrid
from pata.acquisition._tactic import DESIGNS, Tactic
from pata.models._fitted import Fitted
from pata.models._meta_gp import MetaGP
from pata.tasks._data import Data

# One task says nothing about how systems differ.
TASKS_FOR_A_MODEL = 2
_POPULATION = 64  # configurations that stand for the systems to be predicted


class Pick(NamedTuple):
    candidates: Candidates
    scores: Array

    @property
    def best(self) -> int:
        """Rounding must not break what is really a tie."""
        return int(np.argmax(self.scores >= self.scores.max() - 1e-12 * abs(self.scores.max())))


@dataclass
class Round:
    """A choice depends on these fields alone, so looking at one never changes the next."""

    domain: Domain
    source: int | SECS  # of the candidates: about how many configurations, or the latent grid
    seed: int
    index: int  # how many asks came before
    tasks: Sequence[Data]
    told: Array
    pending: Array
    failed: Array
    probe: Probe | None
    model: Callable[[], Any]  # fits on demand
    _scorers: dict[Tactic, ModelScorer] = field(default_factory=dict)

    @cached_property
    def taken(self) -> Array:
        return np.concatenate([self.told, self.pending, self.failed])

    @cached_property
    def _cover(self) -> tuple[Array, Array]:
        count = self.source if isinstance(self.source, int) else DEFAULT_COUNT
        return self.domain.candidates(count, self.taken, self._generator(4))

    def candidates(self, tactic: Tactic | None) -> Candidates:
        """`tactic` is None for a user's own."""
        tactic = tactic and self._resolve(tactic)
        if tactic and tactic.name in DESIGNS:
            table = self._design_point(tactic)[None]
            if (
                self.domain.pool is None
                and (is_new(table, self.taken) & self.domain.allowed(table))[0]
            ):
                return Candidates(table)
        elif isinstance(self.source, SECS) and len(self.tasks) >= TASKS_FOR_A_MODEL:
            grid = LatentGrid(
                self.source, self.model()._require_fitted(), self.domain, self._generator(7)
            )
            if len(latent := grid.candidates(self.taken)):
                return latent
            self.domain.require_some(self._cover[1])
            warn("the latent grid holds no feasible new point; choosing among configurations")
        self.domain.require_some(self._cover[1])
        return Candidates(self._cover[1])

    def scores(self, tactic: Tactic, candidates: Candidates) -> Array:
        tactic, features = self._resolve(tactic), self.domain.schema.features
        if tactic.name == "rdn" or (tactic.name == "uniform" and self.domain.pool is not None):
            return self._generator(5).random(len(candidates))
        if tactic.name in DESIGNS:
            target = features(self._design_point(tactic)[None])
            return -nearest_distance(features(candidates.table), target, tactic)
        if tactic.name == "gscs":
            return nearest_distance(features(candidates.table), features(self.taken), tactic)
        if tactic not in self._scorers:
            self._scorers[tactic] = ModelScorer(
                tactic=tactic,
                model=self.model(),
                domain=self.domain,
                tasks=self.tasks,
                probe=self.probe or Probe.typical(self.tasks),
                unmeasured=np.concatenate([self.pending, self.failed]),
                population=self._population,
            )
        return self._scorers[tactic].scores(candidates)

    def search(self, tactic: Tactic, candidates: Candidates) -> tuple[Candidates, Array]:
        """The scores; and for `auto`, further candidates off the grid, with theirs."""
        scores = self.scores(tactic, candidates)
        is_open = self.domain.pool is None and candidates.embeddings is None
        if (
            self._resolve(tactic).name != "auto"
            or not is_open
            or not isinstance(self.model(), MetaGP)
        ):
            return candidates, scores
        table, scores = refine(
            self.domain,
            candidates.table,
            scores,
            self.taken,
            lambda rows: self.scores(tactic, Candidates(rows)),
        )
        return Candidates(table), scores

    def _resolve(self, tactic: Tactic) -> Tactic:
        """A study begins with a Sobol point, and then the farthest ones, until it has a model."""
        if tactic.name in ("rdn", *DESIGNS):
            return tactic
        if len(self.taken) == 0:
            return Tactic("sobol")
        if tactic.name != "gscs" and len(self.tasks) < TASKS_FOR_A_MODEL:
            return Tactic("gscs")
        return tactic

    def _population(self, fitted: Fitted) -> Array:
        """Embeddings of the systems to be predicted, with what no configuration tells."""
        generator = self._generator(6)
        table = self.domain.population(_POPULATION, generator)
        table = table if len(table) else np.concatenate([self._cover[0], self.taken])
        centres = fitted.centres(table[spread_rows(len(table), 4 * _POPULATION)])
        if not (fitted.embedding.tied and fitted.surface.covariance.uses_free):
            return centres
        return centres + np.sqrt(fitted.residual_variances) * generator.normal(size=centres.shape)

    def _design_point(self, tactic: Tactic) -> Array:
        return design_point(tactic, self.domain, self.seed, self.index, self.taken)

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, self.index])
