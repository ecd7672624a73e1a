"""`uniform`, `lhs` and `sobol`: space-filling designs, which look at neither data nor model."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pata.acquisition._domain import is_new
from pata.acquisition._geometry import nearest_distance
from pata.acquisition._situation import Candidates, Stream
from pata.acquisition._utility import Needs, Utility
from pata.acquisition.utilities._random import Random
from pata.support import Array

_TRIES = 256


class Design(Utility):
    """It wants one point for each ask. Where that cannot be had, the nearest candidate is best."""

    reason = "come next in a design that ignores the data"
    needs = Needs.NOTHING
    is_design = True

    @abstractmethod
    def planned(self, columns: int, seed: int, index: int) -> Array:
        """The point of the ask numbered `index`, if the design has one: (1 or 0, columns)."""

    def candidates(self) -> Candidates:
        if self.situation.domain.pool is None and self._is_usable(self._target):
            return Candidates(self._target)
        return super().candidates()

    def scores(self, candidates: Candidates) -> Array:
        features = self.situation.domain.schema.features
        return -nearest_distance(features(candidates.table), features(self._target))

    @cached_property
    def _target(self) -> Array:
        """A uniform draw replaces a point that is infeasible or taken, so the rest stay put."""
        situation, domain = self.situation, self.situation.domain
        size = len(domain.schema.parameters)
        spare = (generator := situation.generator(Stream.UNIFORM)).random((_TRIES, size))
        cube = np.concatenate([self.planned(size, situation.seed, situation.index), spare])
        tries = domain.from_cube(cube, generator, edges=False)[:, None]
        return (
            tries[0] if domain.pool is not None else next(filter(self._is_usable, tries), tries[0])
        )

    def _is_usable(self, table: Array) -> bool:
        return is_new(table, self.situation.barred)[0] and self.situation.domain.allowed(table)[0]


class Uniform(Design):
    def planned(self, columns: int, seed: int, index: int) -> Array:
        return np.empty((0, columns))

    def scores(self, candidates: Candidates) -> Array:
        if self.situation.domain.pool is None:
            return super().scores(candidates)
        return Random(self.situation).scores(candidates)


class Sobol(Design):
    def planned(self, columns: int, seed: int, index: int) -> Array:
        sobol = scipy.stats.qmc.Sobol(columns, rng=np.random.default_rng([seed, Stream.SOBOL]))
        return sobol.random_base2(math.ceil(math.log2(index + 1)))[[index]]


@dataclass
class LatinHypercube(Design):
    size: int = 8

    def planned(self, columns: int, seed: int, index: int) -> Array:
        block, row = divmod(index, self.size)
        generator = np.random.default_rng([seed, Stream.HYPERCUBE, block])
        return scipy.stats.qmc.LatinHypercube(columns, rng=generator).random(self.size)[[row]]
