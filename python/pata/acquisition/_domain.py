"""A Space or a Pool as tables of numbers, and the candidates that stand for it."""

import copy
import itertools
import math
from collections.abc import Callable, Collection, Iterator

import numpy as np
import scipy  # Its parts load on first use, so that a command's help need not wait for them.

from pata.acquisition._polytope import Polytope
from pata.acquisition._thin_regions import likely_points, walk
from pata.support import Array, ExhaustedError, Mask
from pata.tasks import (
    WEIGHING_ERROR,
    CanonicalOrder,
    Choice,
    Config,
    Parameter,
    Pool,
    Real,
    Schema,
    Space,
    decimal_rounding_errors,
    has_even_levels,
    is_feasible,
    level_count,
    rules_of,
    schema_of,
)

MOST_CANDIDATES = 10_000_000
_BATCHES_BEFORE_WALKING = 8
_OVERHANG = 1.4  # So that many draws land on the edges, as those of a grid do.
_SEARCH_DRAWS = 2**17  # How far to look for feasible configurations before giving up.


class Domain:
    """The configurations that a study may choose from. A table has a row for each."""

    def __init__(self, space: Space | Pool) -> None:
        self.schema: Schema = schema_of(space)
        self._feasible = space.feasible if isinstance(space, Space) else None
        self._rules = rules_of(space)
        self._polytope = self._rules.linear and Polytope(self._rules.linear)
        self._rows: dict[tuple[float, ...], Config] = {}
        self._unbounded: Collection[str] = ()
        self.pool: Array | None = None
        self._axes = np.arange(len(self.schema.parameters))
        self._options = {column: np.flatnonzero(own) for column, own in self._rules.options.items()}
        if isinstance(space, Pool):
            configs = space.configs
            for row, config in zip(self.schema.table(configs).tolist(), configs, strict=True):
                self._rows.setdefault(tuple(row), config)
            self.pool = np.reshape(list(self._rows), (-1, len(self.schema.parameters)))

    def ordered(self, order: CanonicalOrder) -> "Domain":
        """The same, with the axes of its cubes and the options along them in that order."""
        domain = copy.copy(self)
        domain._axes = order.parameters
        domain._options = {
            column: own[np.isin(own, self._options.get(column, own))]
            for column, own in order.options.items()
        }
        return domain

    def without_bounds(self, names: Collection[str]) -> "Domain":
        """The same, but the ranges of those parameters rule out no run that was made."""
        domain = copy.copy(self)
        domain._unbounded = names
        return domain

    def config(self, row: Array) -> Config:
        """A pool's row comes back exactly as it was given."""
        return dict(self._rows.get(tuple(row.tolist())) or self.schema.config(row))

    def allowed(self, table: Array) -> Mask:
        return self._accepted(table, self._rules.hold(table))

    def repeatable(self, table: Array) -> Mask:
        """Whether runs that were made, perhaps under other bounds, could be made again.

        A pool may list only what is new, so it is its options and ranges that count. Steps don't.
        """
        inside, nearest = self._rules.hold_for_runs(table), table.copy()
        for column, own in self._bounded():
            values, listed = table[:, column], None if self.pool is None else self.pool[:, column]
            if isinstance(own, Choice):
                inside &= listed is None or np.isin(values, listed)
                continue
            low, high = (own.low, own.high) if listed is None else (listed.min(), listed.max())
            nearest[:, column] = values.clip(low, high)
            errors = decimal_rounding_errors(values[:, None])[:, 0] + 1e-7 * np.abs(values)
            inside &= np.abs(nearest[:, column] - values) <= errors
        gaps = np.abs(self.schema.features(nearest) - self.schema.features(table))
        return self._accepted(table, inside & (gaps <= WEIGHING_ERROR).all(axis=1))

    def pass_limits(self, table: Array) -> Mask:
        """Whether rows miss a bound or a constraint, however slightly, or a total by over 1%."""
        found = np.zeros(len(table), bool)
        if linear := self._rules.linear:
            is_total = linear.is_equality & (np.count_nonzero(linear.matrix, axis=1) > 1)
            excess = linear.excess(linear.unit(table))
            slack = np.where(is_total, WEIGHING_ERROR * (linear.totals(table) + excess), 0)
            found |= (excess > slack).any(axis=1)
        for column, own in self._bounded():
            if not isinstance(own, Choice):
                values = table[:, column]
                found |= np.abs(values.clip(own.low, own.high) - values) > 1e-7 * np.abs(values)
        return found

    def _bounded(self) -> Iterator[tuple[int, Parameter]]:
        numbered = enumerate(self.schema.parameters.items())
        return ((column, own) for column, (name, own) in numbered if name not in self._unbounded)

    def break_sums(self, table: Array) -> Mask:
        return self._rules.sums_broken_by_runs(table)

    def _accepted(self, table: Array, allowed: Mask) -> Mask:
        if self._feasible is not None:
            allowed[allowed] = [is_feasible(self._feasible, self.config(r)) for r in table[allowed]]
        return allowed

    def from_cube(
        self, cube: Array, generator: np.random.Generator, *, edges: bool = True
    ) -> Array:
        """As the schema's, but every row meets the constraints."""
        table = self.schema.from_cube(cube := cube[:, self._axes.argsort()])
        for column, options in self._options.items():
            table[:, column] = options.take(
                (cube[:, column] * len(options)).astype(int), mode="clip"
            )
        return self._polytope.drawn(table, generator, edges=edges) if self._polytope else table

    def find(self, row: Array, configs: list[Config]) -> int | None:
        """The nearest of `configs` that equals `row`, to float32's rounding."""
        return self.finder(configs)(row)

    def finder(self, configs: list[Config]) -> Callable[[Array], int | None]:
        """`find`, for many rows."""
        table = self.schema.table(configs)
        exact = {tuple(row): place for place, row in reversed([*enumerate(table.tolist())])}
        slack = [1e-7 * isinstance(p, Real) for p in self.schema.parameters.values()]

        def find(row: Array) -> int | None:
            # A pool's row is no other, however close.
            if (key := tuple(row.tolist())) in exact or key in self._rows:
                return exact.get(key)
            near = np.flatnonzero((np.abs(table - row) <= np.abs(row) * slack).all(axis=1))
            if len(near) == 0:
                return None
            gaps = np.abs(self.schema.features(table[near]) - self.schema.features(row[None]))
            best = gaps.max(axis=1).argmin()
            return int(near[best]) if gaps[best].max() < 1e-4 else None

        return find

    def nearest(self, features: Array) -> Array:
        """The table of the domain's configurations that lie closest."""
        if self.pool is None:
            table = self.schema.from_features(features)
            return self._polytope.nearest(table) if self._polytope else table
        tree = scipy.spatial.KDTree(self.schema.features(self.pool))
        rows: Array = self.pool[tree.query(features)[1]]
        return rows

    def candidate_set(self, count: int, taken: Array, generator: np.random.Generator) -> Array:
        """The pool; or feasible configurations all over the space, enough of them not `taken`."""
        if self.pool is not None:
            return self.pool
        table = np.empty((0, len(self.schema.parameters)))
        for number, batch in enumerate(self._batches(count, generator)):
            if number == _BATCHES_BEFORE_WALKING and self._feasible and len(table) < count / 16:
                batch = np.concatenate([batch, self._walk([table, taken], count, generator)])
            batch = distinct(batch)
            batch = batch[is_new(batch, table)]
            table = np.concatenate([table, batch[self.allowed(batch)]])
            if is_new(table, taken).sum() >= count / 2:
                break
        return table

    def population(self, count: int, generator: np.random.Generator) -> Array:
        """About `count` feasible configurations, spread evenly up to and on the edges."""
        size = len(self.schema.parameters)
        if self.pool is None and 6**size > count:
            cube = scipy.stats.qmc.Sobol(size, rng=generator).random_base2(
                math.ceil(math.log2(2 * count))
            )
            table = self.from_cube((_OVERHANG * (cube - 0.5) + 0.5).clip(0, 1), generator)
            if (allowed := self.allowed(table)).sum() >= count:
                return table[allowed]
        return self.candidate_set(count, np.empty((0, size)), generator)

    def exhausted(self) -> ExhaustedError:
        again = "; replicates=True or --replicates allows another run of one"
        if self.pool is not None:
            return ExhaustedError(
                f"the pool is exhausted: all {len(self.pool)} of its configurations are told, "
                f"pending or failed{again}"
            )
        which = "that `feasible` accepts and " if self._feasible else ""
        hint = "; if it accepts only a sliver of the space, narrow the ranges or use a Pool"
        return ExhaustedError(
            f"the space is exhausted: no configuration was found {which}that is not told, "
            f"pending or failed{hint if which else again}"
        )

    def _walk(self, known: list[Array], count: int, generator: np.random.Generator) -> Array:
        def allowed(cube: Array) -> Mask:
            return self.allowed(self.schema.from_cube(cube))

        tried = likely_points(len(self.schema.parameters), generator)
        tried = np.concatenate([tried, self.schema.to_cube(np.concatenate(known))])
        starts = tried[allowed(tried)]
        found = walk(starts, allowed, min(count, 4096), generator) if len(starts) else starts
        return self.schema.from_cube(found)

    def _batches(self, count: int, generator: np.random.Generator) -> Iterator[Array]:
        parameters = self.schema.parameters.values()
        levels = [float(level_count(p)) if has_even_levels(p) else math.inf for p in parameters]
        along_axes = [levels[axis] for axis in self._axes]
        yield self.from_cube(_first_batch(along_axes, count, generator), generator)
        if math.prod(levels) <= count:
            return
        sobol = scipy.stats.qmc.Sobol(len(levels), rng=generator)
        size = 2 ** math.ceil(math.log2(count))
        # Draws under constraints all meet them, so a few batches find what there is to find.
        draws = 8 * size if self._polytope and not self._feasible else _SEARCH_DRAWS
        for _ in range(max(draws // size, 1)):
            yield self.from_cube(sobol.random(size), generator)
        if math.prod(levels) <= _SEARCH_DRAWS:
            yield self.schema.from_cube(unit_grid([int(level) for level in levels]))


def is_new(table: Array, taken: Array) -> Mask:
    seen, new = set(map(tuple, taken.tolist())), np.ones(len(table), dtype=bool)
    suspects = np.flatnonzero(
        np.isin(table[:, 0], taken[:, 0]) & np.isin(table[:, -1], taken[:, -1])
    )
    new[suspects] = [tuple(row) not in seen for row in table[suspects].tolist()]
    return new


def distinct(table: Array) -> Array:
    return table[np.sort(np.unique(table, axis=0, return_index=True)[1])]


def unit_grid(sides: list[int]) -> Array:
    axes = [np.linspace(0, 1, side) if side > 1 else [0.5] for side in sides]
    total, columns = math.prod(sides), []
    run = total  # Not `meshgrid`, which has a limit on the number of axes.
    for axis in axes:
        run //= len(axis)
        columns.append(np.take(axis, np.arange(total) // run % len(axis)))
    return np.column_stack(columns)


def _first_batch(levels: list[float], count: int, generator: np.random.Generator) -> Array:
    """A grid where a fine one fits. Otherwise corners, points on edges and faces, and the inside.

    The most informative systems tend to be extreme ones, which random points all but never hit.
    """
    if math.prod(levels) <= count:
        return unit_grid([int(level) for level in levels])
    side = 1
    while math.prod(min(level, side + 1) for level in levels) <= count:
        side += 1
    if side >= 6 or (side > 1 and side ** len(levels) == count):
        return unit_grid([int(min(level, side)) for level in levels])
    size = len(levels)
    if 2**size <= count:
        corners = np.array(list(itertools.product([0.0, 1.0], repeat=size)))
    else:
        corners = generator.integers(2, size=(max(count // 2, 1), size)).astype(np.float64)
    inside = scipy.stats.qmc.Sobol(size, rng=generator).random_base2(math.ceil(math.log2(count)))[
        :count
    ]
    free = generator.integers(size + 1, size=(count, 1)) + (np.arange(count) % 2)[:, None]
    free[::3] = 1  # an edge
    pinned = generator.random((count, size)).argsort(axis=1) >= np.maximum(free, 1)
    return np.concatenate([corners, np.where(pinned, inside.round(), inside)])
