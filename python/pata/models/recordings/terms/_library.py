"""The terms from which a family's equations are put together. cpp/equations.hpp has their form."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pata.gp import native
from pata.models.recordings._units import Units
from pata.support import Array

_MOST_PER_ROW = 220
# What a term costs, in nats of evidence. The more there are of a sort, the more chance will favour.
_PLAIN, _USUAL, _RARE = 1.0, 3.0, 5.0


class Curve(IntEnum):
    LINE = 0
    BOUNDED = 1
    SINE = 2
    TANH = 3
    SIGNED_SQUARE = 4
    BUMP = 5


class Role(IntEnum):
    SCALED = 0  # by its row's gain, as a force is by the inertia
    GAIN = 1  # It adds to the logarithm of that gain.
    PLAIN = 2  # as gravity is, whatever the inertia


class Atom(NamedTuple):
    """A curve of a weighted sum of the variables, which are the controls and then the states."""

    curve: int
    ridge: tuple[tuple[int, float], ...]  # each variable with its factor
    offset: float = 0.0


class Term(NamedTuple):
    row: int  # a reading's, or else the number of readings plus a state's
    atoms: tuple[Atom, ...]  # at most three, which are multiplied
    role: int = Role.SCALED

    @property
    def is_gain(self) -> bool:
        return self.role == Role.GAIN


@lru_cache(maxsize=64)
def compiled(readings: int, controls: int, states: int, terms: tuple[Term, ...]) -> Any:
    one = Atom(Curve.LINE, (), 1.0)
    atoms = {a: i for i, a in enumerate(dict.fromkeys([one, *(a for t in terms for a in t.atoms)]))}
    ridges = np.zeros((len(atoms), controls + states))
    for atom, index in atoms.items():
        for variable, factor in atom.ridge:
            ridges[index, variable] = factor
    rows = [[t.row, t.role, *[*map(atoms.__getitem__, t.atoms), 0, 0, 0][:3]] for t in terms]
    curves, offsets = [atom.curve for atom in atoms], np.array([atom.offset for atom in atoms])
    return native.core.Equations(readings, controls, curves, ridges, offsets, rows)


@dataclass(frozen=True)
class Structure:
    """The states: one for each reading; the rates of change of some; and lags.

    A lag is a hidden state that follows the controls and the readings at a pace of its own.
    """

    units: Units
    has_rate: tuple[bool, ...]  # for each reading
    lag_rates: tuple[float, ...] = ()  # about which each lag's own is fitted

    @property
    def readings(self) -> int:
        return len(self.has_rate)

    @property
    def controls(self) -> int:
        return len(self.units.control_scales)

    @property
    def states(self) -> int:
        return self.readings + sum(self.has_rate) + len(self.lag_rates)

    @cached_property
    def driven(self) -> list[int]:
        """For each reading, the state whose rate of change has to be learned."""
        rates = itertools.count(self.readings)
        return [next(rates) if has else p for p, has in enumerate(self.has_rate)]

    @property
    def lags(self) -> range:
        return range(self.states - len(self.lag_rates), self.states)

    @cached_property
    def fixed(self) -> tuple[list[Term], Array]:
        """The terms whose weights are known, and those weights."""
        units, known = self.units, {}
        for p, state in enumerate(self.driven):
            if state != p:
                known[Term(self.readings + p, (self._line(state),))] = units.time / units.paces[p]
        for state, rate in zip(self.lags, self.lag_rates, strict=True):
            known[Term(self.readings + state, (self._line(state),))] = -1.0
            known[Term(self.readings + state, (self._sources()[0],))] = 1.0  # It sets the scale.
            known[Term(self.readings + state, (Atom(Curve.LINE, (), 1.0),), Role.GAIN)] = np.log(
                rate
            )
        return list(known), np.array(list(known.values()))

    def gains(self) -> list[Term]:
        """Factors on whole rows. They follow the configuration as inertias and resistances do.

        A reading whose rate of change is another reading has none, as that is alike in all systems.
        """
        states = [state for state in self.driven if state not in self.units.rate_of.tolist()]
        return [Term(self.readings + state, (), Role.GAIN) for state in (*states, *self.lags)]

    def disturbances(self) -> list[Term]:
        """A further state, added to each rate of change that had to be learned."""
        states = [state for state in self.driven if state not in self.units.rate_of.tolist()]
        atoms = (
            Atom(Curve.LINE, ((self.controls + self.states + n, 1.0),)) for n in range(len(states))
        )
        return [
            Term(self.readings + s, (a,), Role.PLAIN) for s, a in zip(states, atoms, strict=True)
        ]

    def lag_terms(self, lag: int) -> tuple[list[Term], list[Term]]:
        """Those that drive a lag, and those through which it acts."""
        rows = [self.readings + state for state in self.driven]
        rows += [p for p, has in enumerate(self.has_rate) if not has]
        drives = [Term(self.readings + lag, (atom,)) for atom in self._sources()[1:]]
        return drives, [Term(row, (self._line(lag),)) for row in rows]

    def linear(self) -> dict[Term, float]:
        """Each term with its cost. An angle counts through its sine and cosine."""
        states = [*self._levels(), *(s for s in self.driven if s >= self.readings)]
        bounded = [p for p in states if p >= self.readings or not self.units.is_angle[p]]
        atoms = [*self._inputs(Curve.LINE), *map(self._line, bounded)]
        atoms += [wave for p in self._angles for wave in self._waves({p: 1})]
        factors = [(), *((atom,) for atom in atoms)]
        found = {Term(self.readings + s, own): _PLAIN for s in self.driven for own in factors}
        found |= {Term(self.readings + s, (), Role.PLAIN): _PLAIN for s in self.driven}
        return found | {
            Term(p, (u,)): _USUAL for p in range(self.readings) for u in self._inputs(Curve.LINE)
        }

    def library(self) -> dict[Term, float]:
        """Every term that may be chosen, with its cost."""
        found = self.linear() | {Term(p, (), Role.GAIN): _PLAIN for p in range(self.readings)}
        for lag in self.lags:
            drives, acts = self.lag_terms(lag)
            drives += [Term(self.readings + lag, atoms) for atoms in self._bent_inputs()]
            found |= dict.fromkeys(drives, _RARE) | dict.fromkeys(acts, _PLAIN)
        for p, state in enumerate(self.driven):
            row = self.readings + state
            if p in self.units.rate_of:  # Its rate is another reading, and there is no more to it.
                continue
            own: dict[Term, float] = {}
            for atoms, cost in itertools.chain(
                self._own(p, state), self._mixed(), self._mechanical()
            ):
                if len(own) < _MOST_PER_ROW:
                    own.setdefault(Term(row, atoms), cost)
            found = own | found
            # The determinant of a mechanism's inertia varies with twice its angles.
            for angles, order in itertools.product(self._joints, (2, 4)):
                for wave in self._waves({a: order * n for a, n in angles.items()}):
                    found[Term(row, (wave,), Role.GAIN)] = _USUAL
            if state == p:
                found |= {Term(p, atoms): _USUAL for atoms in self._bent_inputs()}
        return found

    def _own(self, p: int, state: int) -> Iterator[tuple[tuple[Atom, ...], float]]:
        """Drag, dry friction, stiffening, and any other curve of one variable."""
        levels = [p, self.units.rate_of[p]] if self.units.rate_of[p] >= 0 else [p]
        if state in self._rates:
            ridge, zero = ((self.controls + state, 1.0),), self._zero(state)
            yield (Atom(Curve.SIGNED_SQUARE, ridge, zero),), _USUAL
            for sharpness in (2.0, 8.0):
                yield (Atom(Curve.TANH, ((ridge[0][0], sharpness),), sharpness * zero),), _USUAL
        for level in (int(level) for level in levels if level in self._levels()):
            yield (self._line(level),), _USUAL
            if not self.units.is_angle[level]:
                yield (self._bounded(level),) * 3, _USUAL
                for centre in (-2.0, -1.0, 0.0, 1.0, 2.0):
                    yield (Atom(Curve.BUMP, ((self.controls + level, 1.4),), -1.4 * centre),), _RARE
        yield from ((atoms, _USUAL) for atoms in self._bent_inputs())

    def _mixed(self) -> Iterator[tuple[tuple[Atom, ...], float]]:
        """Products of two variables, and the flows that the difference of two levels drives."""
        levels = [p for p in self._levels() if not self.units.is_angle[p]]
        states = dict.fromkeys([*levels, *self._rates, *self.lags])
        atoms = [*self._inputs(Curve.BOUNDED), *map(self._bounded, states)]
        pairs = list(itertools.combinations_with_replacement(atoms, 2))
        yield from ((pair, _USUAL if len(pairs) < 12 else _RARE) for pair in pairs[:100])
        for level, rate in itertools.product(levels, self._rates) if len(atoms) <= 4 else ():
            yield (self._bounded(level), self._bounded(level), self._bounded(rate)), _RARE

    def _mechanical(self) -> Iterator[tuple[tuple[Atom, ...], float]]:
        """Gravity, the pull of turning parts, and forces that act through a joint."""
        rates = [*map(self._bounded, self._rates)]
        forces = [*((atom,) for atom in self._inputs(Curve.LINE)), *((v, v) for v in rates)]
        others = [*itertools.combinations(rates, 2), *((v,) for v in rates)]
        for a, b in itertools.permutations(self._angles, 2):
            for factor in (1, 2, -1, -2):
                if abs(factor) == 2 or a < b:
                    yield from (((wave,), _USUAL) for wave in self._waves({a: 1, b: factor}))
        for factors, cost in (([(), *forces], _USUAL), (others, _RARE)):
            for order, angles in itertools.product((1, 2), self._joints):
                waves = self._waves({a: order * n for a, n in angles.items()})
                yield from (((wave, *rest), cost) for wave in waves for rest in factors)

    @cached_property
    def _angles(self) -> list[int]:
        return np.flatnonzero(self.units.is_angle).tolist()

    @cached_property
    def _joints(self) -> list[dict[int, int]]:
        """Each angle, and the differences of neighbours, as links may be measured either way."""
        pairs = itertools.pairwise(self._angles)
        return [*({a: 1} for a in self._angles), *({a: 1, b: -1} for a, b in pairs)]

    @cached_property
    def _rates(self) -> list[int]:
        measured = np.flatnonzero(self.units.rate_of >= 0).tolist()
        return [*measured, *(state for state in self.driven if state >= self.readings)]

    def _sources(self) -> list[Atom]:
        waves = [self._waves({p: 1})[0] for p in np.flatnonzero(self.units.turns).tolist()]
        return [*self._inputs(Curve.LINE), *map(self._line, self._levels()), *waves]

    def _levels(self) -> list[int]:
        return np.flatnonzero(~self.units.turns).tolist()

    def _zero(self, state: int) -> float:
        """What moves a rate's origin to where the system is at rest."""
        is_measured_rate = state < self.readings and self.units.rate_of[state] >= 0
        return (
            float(self.units.offsets[state] / self.units.scales[state]) if is_measured_rate else 0.0
        )

    def _line(self, state: int) -> Atom:
        return Atom(Curve.LINE, ((self.controls + state, 1.0),), self._zero(state))

    def _bounded(self, state: int) -> Atom:
        return self._line(state)._replace(curve=Curve.BOUNDED)

    def _inputs(self, curve: Curve) -> list[Atom]:
        return [Atom(curve, ((k, 1.0),)) for k in range(self.controls)]

    def _bent_inputs(self) -> list[tuple[Atom, ...]]:
        """Saturation, dead zones, and power that goes with the square."""
        bent: list[tuple[Atom, ...]] = [(u, u) for u in self._inputs(Curve.BOUNDED)]
        return bent + [
            (Atom(Curve.TANH, ((k, s),)),) for k in range(self.controls) for s in (0.7, 2.5)
        ]

    def _waves(self, multiples: dict[int, int]) -> list[Atom]:
        """The sine and the cosine of a sum of multiples of angles."""
        scales, offsets = self.units.scales, self.units.offsets
        ridge = tuple(
            (self.controls + p, float(n * scales[p])) for p, n in sorted(multiples.items())
        )
        phase = float(sum(n * offsets[p] for p, n in multiples.items()))
        return [Atom(Curve.SINE, ridge, phase + shift) for shift in (0.0, np.pi / 2)]
