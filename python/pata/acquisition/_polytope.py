"""Makes configurations that meet linear constraints, equalities and steps included."""

from functools import cached_property

import numpy as np

from pata.support import Array
from pata.tasks import Constraints

_MOST_CORNERS = 48
_SWEEPS, _WALK, _REPAIRS = 40, 30, 12


class Polytope:
    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints

    def drawn(self, table: Array, generator: np.random.Generator, *, edges: bool) -> Array:
        """Rows that break a constraint are drawn anew, uniformly; or, for half of them, moved to
        the nearest edge, since extreme systems tend to teach most.
        """
        own, table = self._constraints, table.copy()
        broken = np.flatnonzero(~own.hold(table))
        z = self._walked(len(broken), generator)
        if edges:
            z[::2] = self._projected(own.unit(table[broken[::2]]))
        table[broken] = self._settled(table[broken], z)
        left = np.flatnonzero(~own.hold(table))  # Steps can make the allowed points very few.
        table[left] = own.with_unit(table[left], generator.choice(self._corners, len(left)))
        return table

    def nearest(self, table: Array) -> Array:
        """A row may still break a constraint, if its steps allow nothing near it."""
        own = self._constraints
        moved = self._settled(table, self._projected(own.unit(table)))
        return np.where(own.hold(table)[:, None], table, moved)

    @cached_property
    def _corners(self) -> Array:
        size = len(self._constraints.columns)
        random = np.random.default_rng(0).normal(size=(max(_MOST_CORNERS // 2 - 2 * size, 4), size))
        found = map(self._constraints.extreme, np.vstack([np.eye(size), -np.eye(size), random]))
        return np.unique([z for z in found if z is not None], axis=0)

    def _walked(self, count: int, generator: np.random.Generator) -> Array:
        """By hit-and-run along chords between walkers, which suits any shape, however thin."""
        own, corners, size = self._constraints, self._corners, len(self._constraints.columns)
        walls = np.vstack([own.matrix[~own.is_equality], np.eye(size), -np.eye(size)])
        limits = np.concatenate([own.bounds[~own.is_equality], own.tops, np.zeros(size)])
        z = generator.dirichlet(np.full(len(corners), 0.3), max(count, 4 * size)) @ corners
        equal = own.matrix[own.is_equality]
        flat = np.eye(size) - np.linalg.pinv(equal) @ equal  # Else rounding errors would grow.
        for _ in range(_WALK + 4 * size if len(corners) > 1 else 0):
            ends = np.vstack([z, corners])
            chords = (generator.choice(ends, len(z)) - generator.choice(ends, len(z))) @ flat
            chords *= (
                np.linalg.norm(chords, axis=1, keepdims=True) > 1e-4 * np.ptp(corners, axis=0).max()
            )
            rates, room = chords @ walls.T, np.maximum(limits - z @ walls.T, 0)
            reach = room / np.maximum(np.abs(rates), 1e-300)
            ahead, behind = (
                np.where(side * rates > 1e-12, reach, 1e6).min(axis=1) for side in (1, -1)
            )
            z += generator.uniform(-behind, ahead)[:, None] * chords
        return z[:count]

    def _projected(self, z: Array, is_free: Array | float = 1.0) -> Array:
        """By Dykstra's method, and then an exact step onto the walls that it ends on."""
        own, z = self._constraints, z.copy()
        rows = own.matrix * is_free
        rows /= np.maximum((rows**2).sum(axis=1, keepdims=True), 1e-300)
        pushes, clipped = np.zeros((len(rows), len(z))), np.zeros(z.shape)
        for _ in range(_SWEEPS):
            for index, row in enumerate(rows):
                push = z @ own.matrix[index] - own.bounds[index] + pushes[index]
                push = push if own.is_equality[index] else np.maximum(push, 0)
                z, pushes[index] = z - (push - pushes[index])[:, None] * row, push
            inside = (z + clipped).clip(0, own.tops)
            z, clipped = inside, z + clipped - inside
        is_active = own.is_equality | (pushes.T > 0)
        walls = is_active[:, :, None] * own.matrix * (is_free * (clipped == 0))[:, None]
        gaps = is_active * (z @ own.matrix.T - own.bounds)
        return (z - (np.linalg.pinv(walls) @ gaps[:, :, None])[:, :, 0]).clip(0, own.tops)

    def _settled(self, table: Array, z: Array) -> Array:
        """On the steps. What rounding breaks, other parameters mend, or else single steps do."""
        own, steps = self._constraints, self._constraints.steps
        wanted, z = z, own.unit(own.with_unit(table, z))
        moves = np.vstack([np.diag(steps)[steps > 0], -np.diag(steps)[steps > 0]])
        for _ in range(_REPAIRS if steps.any() else 0):
            if not steps.all():
                z = self._projected(z, (steps == 0) * 1.0)
            if len(broken := np.flatnonzero(own.excess(z).any(axis=1))) == 0:
                break
            tried = (z[broken, None] + moves).clip(0, own.tops)
            distances = ((tried - wanted[broken, None]) ** 2).sum(axis=2)
            best = (own.excess(tried).sum(axis=2) + 1e-6 * distances).argmin(axis=1)
            z[broken] = tried[range(len(broken)), best]
        return own.with_unit(table, z)
