"""One choice: the candidates, and their scores under a built-in tactic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata._checks import Array, as_matrix
from pata._errors import warn
from pata._sampling import spread_rows
from pata.acquisition._candidates import DEFAULT_COUNT, Candidates, Domain, is_new
from pata.acquisition._designs import design_point
from pata.acquisition._geometry import mixture_surprise, nearest_distance
from pata.acquisition._probe import Probe
from pata.acquisition._refinement import refine
from pata.acquisition._rollouts import DEFAULT_HORIZON, RolloutScorer
from pata.acquisition._secs import SECS, LatentGrid
from pata.acquisition._tactic import DESIGNS, ROLLOUT_TACTICS, Tactic
from pata.models._coding import Coding
from pata.models._fitted import Fitted, Gaussian
from pata.models._meta_gp import MetaGP
from pata.tasks._data import Data

# One task says nothing about how systems differ.
TASKS_FOR_A_MODEL = 2
_POPULATION = 64  # configurations that stand for the systems to be predicted
_NEIGHBOURHOOD = 0.5  # in ranges of a parameter
_AUTO_HORIZON = 30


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
    _scorers: dict[Tactic, RolloutScorer] = field(default_factory=dict)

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
        model = self.model()
        if not isinstance(model, MetaGP):
            return self._predictive_variances(tactic, model, candidates.table)
        return self._model_scores(tactic, model._require_fitted(), candidates)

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

    def _model_scores(self, tactic: Tactic, fitted: Fitted, candidates: Candidates) -> Array:
        if tactic.name == "auto":
            tactic = replace(tactic, name="imse", horizon=tactic.horizon or _AUTO_HORIZON)
        embeddings = candidates.embeddings
        if embeddings is None:
            embeddings = fitted.centres(candidates.table)
        # A failure teaches nothing, but counting it as seen keeps its neighbours from being next.
        pending = fitted.centres(np.concatenate([self.pending, self.failed]))
        if tactic.name in ROLLOUT_TACTICS:
            # With little noise the weights move most right beside a point, so conditioning on
            # the pending tasks would draw `emc` towards them.
            is_emc = tactic.name == "emc"
            if tactic not in self._scorers:
                population, seen = self._population(fitted), pending[:0] if is_emc else pending
                self._scorers[tactic] = RolloutScorer(
                    tactic, fitted, self._probe(), population, seen
                )
            scores = self._scorers[tactic].scores(embeddings)
            return scores * self._room(candidates.table) if is_emc else scores
        means = np.concatenate([fitted.embeddings.mean, pending])
        if tactic.name == "gsls":
            return nearest_distance(embeddings, means, tactic)
        known = fitted.embeddings.covariance
        expected = np.repeat(known.mean(axis=0)[None], len(pending), axis=0)
        return mixture_surprise(embeddings, Gaussian(means, np.concatenate([known, expected])))

    def _predictive_variances(self, tactic: Tactic, model: Any, table: Array) -> Array:
        """`var` for any model: through its public predictions alone."""
        probe, horizon = self._probe(), tactic.horizon or DEFAULT_HORIZON
        totals = []
        for row in table:
            task = model.task(config=self.domain.config(row))
            if probe.start is None:
                variance = task.predict(probe.inputs)[1]
            else:
                variance = task.rollout(probe.start, probe.inputs[:horizon])[1]
            totals.append(as_matrix("the model's variance", variance).sum(axis=0))
        scores: Array = (np.array(totals) / Coding.of(self.tasks).y_scale ** 2).sum(axis=1)
        return scores * self._room(table)  # Such a model cannot be told of pending tasks.

    def _room(self, table: Array) -> Array:
        """A factor that falls to zero near the pending and failed configurations."""
        unseen, features = np.concatenate([self.pending, self.failed]), self.domain.schema.features
        if len(unseen) == 0:
            return np.ones(len(table))
        gaps = nearest_distance(features(table), features(unseen))
        return -np.expm1(-((gaps / _NEIGHBOURHOOD) ** 2))

    def _population(self, fitted: Fitted) -> Array:
        """Embeddings of the systems to be predicted, with what no configuration tells."""
        generator = self._generator(6)
        table = self.domain.population(_POPULATION, generator)
        table = table if len(table) else np.concatenate([self._cover[0], self.taken])
        centres = fitted.centres(table[spread_rows(len(table), 4 * _POPULATION)])
        if not (fitted.embedding.tied and fitted.surface.covariance.uses_free):
            return centres
        return centres + np.sqrt(fitted.residual_variances) * generator.normal(size=centres.shape)

    def _probe(self) -> Probe:
        return self.probe or Probe.typical(self.tasks)

    def _design_point(self, tactic: Tactic) -> Array:
        return design_point(tactic, self.domain, self.seed, self.index, self.taken)

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, self.index])
