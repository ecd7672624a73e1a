"""Equations whose form is a choice of terms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pata.models.core._protocol import Stored
from pata.models.recordings._system import FARTHEST, Detail, Equations, Start
from pata.models.recordings._units import Run, Units
from pata.models.recordings.terms._description import terms_in_words
from pata.models.recordings.terms._library import Atom, Structure, Term, compiled
from pata.support import Array
from pata.tasks import Layout, Recording

_UNKNOWN_READING, _UNKNOWN_STATE = 4.0, 2.0  # variances, at the start of a log
_MOST_NEW_TERMS = 40
_LARGEST_TURN, _MOST_PIECES = 1.0, 12  # of the fastest mode in a step; and steps in one row


@dataclass(frozen=True, kw_only=True, eq=False)
class TermEquations(Equations):
    form = "terms"

    structure: Structure
    terms: tuple[Term, ...]  # those whose weights are learned

    @property
    def units(self) -> Units:
        return self.structure.units

    @cached_property
    def native(self) -> Any:
        own = self.structure
        terms = *self.terms, *own.fixed[0], *own.disturbances()[: self.disturbances]
        return compiled(own.readings, own.controls, own.states + self.disturbances, terms)

    @property
    def hidden_states(self) -> int:
        return int(self.structure.states - self.structure.readings)

    @property
    def read_states(self) -> int:
        return self.structure.readings

    def all_weights(self, weights: Array) -> Array:
        return np.concatenate([weights, self.structure.fixed[1], np.ones(self.disturbances)])

    def run(self, log: Recording) -> Run:
        return self.units.run(log, self.delay)

    def unknown_start(self, run: Run) -> Start:
        readings, hidden = run.first_readings, self.hidden_states
        variances = np.repeat([_UNKNOWN_READING, _UNKNOWN_STATE], [len(readings), hidden])
        start = Start(np.append(readings, np.zeros(hidden)), np.diag(variances))
        return start.padded(self.states) if self.disturbances else start

    def sizes(self, weights: Array) -> Array:
        is_gain = [term.is_gain for term in self.terms]
        return np.where(is_gain, 1.0, np.sqrt((weights**2).mean(axis=0)) + 0.01)

    def changes(
        self, weights: Array, root: Array, run: Run, start: Start | None, mean: Array
    ) -> Iterator[Array]:
        """By whole steps. One in which the run diverges adds the spread of all the data."""
        changes = np.ones((root.shape[1], *mean.shape))
        for change, direction in zip(changes, root.T, strict=True):
            moved = self.filter(weights + direction, run, start, detail=Detail.SMOOTHED)
            if np.isfinite(moved.cost):
                change[:] = (moved.mean - mean).clip(-FARTHEST, FARTHEST)
        yield changes

    def paths(
        self, weights: Array, starts: Array, times: Array, controls: Array, rate: float
    ) -> Array:
        ends, slack = times[times > 0], 1e-6 * self.units.step
        changes = np.unique(np.add.outer(times[:-1], self.delay.times))
        nodes = np.union1d(np.append(0, ends), changes[(changes > slack) & (changes < ends[-1])])
        nodes = nodes[np.diff(nodes, append=np.inf) > slack]
        spans = np.diff(nodes) / self.units.time
        pieces = np.ceil(spans * rate / _LARGEST_TURN).clip(1, _MOST_PIECES).astype(int)
        sources = self.delay.sources(times[:-1], nodes[:-1] + slack, controls.shape[2])
        held = controls[:, sources.clip(0), range(controls.shape[2])]
        held = np.where(sources < 0, self.units.controls_before(controls[:, :1], self.delay), held)
        readings = self.native.integrate(
            self.all_weights(weights),
            np.ascontiguousarray(np.broadcast_to(starts, (len(held), starts.shape[1]))),
            held.reshape(len(held), -1),
            (spans / pieces).repeat(pieces).tolist(),
            np.arange(len(pieces)).repeat(pieces).tolist(),
            pieces.cumsum()[np.searchsorted(nodes, ends - slack) - 1].tolist(),
        )
        return readings.reshape(len(held), len(ends), -1)

    def with_disturbances(self) -> Self:
        count = len(self.structure.disturbances())
        return replace(self, disturbances=count, state_noise=np.pad(self.state_noise, (0, count)))

    def with_further_terms(self, fitted: int) -> tuple[Self, int]:
        library = self.structure.library()
        others = sorted(
            (term for term in library if term not in self.terms and not term.is_gain),
            key=lambda term: (library[term], len(term.atoms)),
        )
        added = others[: max(fitted + _MOST_NEW_TERMS - len(self.terms), 0)]
        return replace(self, terms=(*self.terms, *added)), len(added)

    def in_words(self, layout: Layout) -> list[str]:
        return terms_in_words(self.structure, self.terms, layout)

    def stored(self) -> Stored:
        terms = [
            [term.row, [[atom.curve, atom.ridge, atom.offset] for atom in term.atoms], term.role]
            for term in self.terms
        ]
        own = self.structure
        return {"has_rate": own.has_rate, "lag_rates": own.lag_rates, "equations": terms}, {}

    @classmethod
    def restore(cls, stored: Stored, units: Units, **common: Any) -> Self:
        record = stored[0]
        terms = tuple(
            Term(row, tuple(Atom(c, tuple(map(tuple, ridge)), o) for c, ridge, o in atoms), role)
            for row, atoms, role in record["equations"]
        )
        structure = Structure(units, tuple(record["has_rate"]), tuple(record["lag_rates"]))
        return cls(structure=structure, terms=terms, **common)
