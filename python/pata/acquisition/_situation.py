"""All that one choice depends on, and the candidates that it is made among."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pata.acquisition._domain import Domain, is_new
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._secs import SECS
from pata.support import Array, Mask, spread_rows
from pata.tasks import CanonicalOrder, Family, Probe

if TYPE_CHECKING:
    from pata.models import Fit

_CANDIDATES = 289  # 17 x 17
_POPULATION = 64  # configurations that stand for the systems to be predicted
_NEIGHBOURHOOD = 0.5  # in ranges of a parameter


class Stream(IntEnum):
    """Each use of chance has its own random numbers, so that none shifts another's."""

    SOBOL = 1
    HYPERCUBE = 2
    UNIFORM = 3
    CANDIDATES = 4
    RANDOM_SCORES = 5
    POPULATION = 6
    LATENT_GRID = 7


class Region(NamedTuple):
    """A latent grid, as SECS judged it."""

    points: Array
    feasible: Mask
    slack: Array  # (dimensions, 2)
    means: Array  # of the embeddings that it was built around


class Candidates(NamedTuple):
    table: Array  # a row for each configuration
    embeddings: Array | None = None  # These two are set where they come from the latent space.
    region: Region | None = None


@dataclass(frozen=True)
class Situation:
    """A choice depends on these fields alone, so looking at one never changes the next."""

    domain: Domain
    source: int | SECS | None  # of the candidates: about how many, or the latent grid
    seed: int
    index: int  # how many asks came before
    family: Family
    told: Array
    # Pending, then failed. A failure teaches nothing, but counting it as seen keeps its
    # neighbours from being next.
    unmeasured: Array
    pending: Array
    barred: Array  # what may not be suggested: all that is taken, or with replicates the failed
    given_probe: Probe | None
    whole_domain: Domain  # The `domain` may be only what can still be afforded.
    fitted: "Fit | None" = None  # only where the choice needs it

    @property
    def fit(self) -> "Fit":
        assert self.fitted is not None
        return self.fitted

    @cached_property
    def taken(self) -> Array:
        return np.concatenate([self.told, self.unmeasured])

    @cached_property
    def probe(self) -> Probe:
        return self.given_probe or self.family.typical_probe()

    @cached_property
    def candidate_set(self) -> Array:
        count = self.source if isinstance(self.source, int) else _CANDIDATES
        return self._ordered_domain.candidate_set(
            count, self.barred, self.generator(Stream.CANDIDATES)
        )

    @cached_property
    def _ordered_domain(self) -> Domain:
        """Once there is a model, the order in which parameters were listed moves no candidate."""
        if self.fitted is None or self.domain.pool is not None:
            return self.domain
        schema, tasks = self.domain.schema, self.family.tasks
        return self.domain.ordered(CanonicalOrder.of(tasks, schema, self.told[: len(tasks)]))

    def free_candidates(self) -> Candidates:
        """Those of the candidate set that are not barred."""
        if not (free := is_new(self.candidate_set, self.barred)).any():
            raise self.domain.exhausted()
        return Candidates(self.candidate_set[free])

    def generator(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, self.index])

    def embeddings(self, candidates: Candidates) -> Array:
        if candidates.embeddings is None:
            return self.fit.latent.centres(candidates.table)
        return candidates.embeddings

    def population_table(self, generator: np.random.Generator | None = None) -> Array:
        """Configurations that stand for the systems to be predicted."""
        table = self._ordered_domain.population(
            _POPULATION, generator or self.generator(Stream.POPULATION)
        )
        table = table if len(table) else np.concatenate([self.candidate_set, self.taken])
        return table[spread_rows(len(table), 4 * _POPULATION)]

    def population(self) -> Array:
        """Embeddings of the systems to be predicted, with what no configuration tells."""
        generator, fitted = self.generator(Stream.POPULATION), self.fit.latent
        centres = fitted.centres(self.population_table(generator))
        if not (fitted.embedding.tied and fitted.gp.covariance.uses_free):
            return centres
        return centres + np.sqrt(fitted.residual_variances) * generator.normal(size=centres.shape)

    def local_penalty(self, table: Array) -> Array:
        """A factor on scores that falls to zero near the pending and failed configurations."""
        if len(self.unmeasured) == 0:
            return np.ones(len(table))
        features = self.domain.schema.features
        gaps = nearest_distance(features(table), features(self.unmeasured))
        return -np.expm1(-((gaps / _NEIGHBOURHOOD) ** 2))
