"""The one way to identify a row: by its system, by its inputs or time, and by what it holds."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.study._ledger import Entry, Source
from pata.study._subject import describe
from pata.support import Array, Indices, listing
from pata.tasks import Data, kind_of, origin_of, runs_of

_BITS = 40  # A spreadsheet keeps 15 digits of a number, or about 50 bits.
_RIVALS = 50  # of a row; without keys, every row would be compared with every other
_TOLERANCE = 2.0 ** (2 - _BITS)
Piece = tuple[Data, Source | None]


@dataclass(frozen=True, eq=False)
class Run:
    """What one sheet holds of one run: a plain result, a curve or a log."""

    task: Entry
    source: Source | None
    whole: Data
    places: Indices  # of its rows in the `whole`
    keys: list[bytes]
    rows: list[bytes]
    values: Array

    @cached_property
    def system(self) -> frozenset[Any]:
        return self.task.system

    def may_be(self, other: "Run") -> bool:
        """A run without a label may be of any system of its configuration."""
        labels = {self.task.label, other.task.label} - {None}
        return self.system == other.system and len(labels) < 2

    def pieces(self, source: Source | None, rows: Iterable[int] | None = None) -> list[Piece]:
        """All its rows or some, as that sheet's."""
        places = self.places if rows is None else self.places[sorted(rows)]
        if len(places) in (0, len(self.whole)):
            return [(self.whole, source)] * bool(len(places))
        return [(part, source) for part in kind_of(self.whole).part(places)]

    def name(self, rows: list[int] | None = None) -> str:
        """For a message: its system, and those of its rows."""
        system = describe(self.task.config) if self.task.label is None else repr(self.task.label)
        if (origin := origin_of(self.whole)) is None or rows == []:
            return system
        places = self.places[:1] if rows is None else self.places[rows]
        return f"row {listing(origin.rows[places[:21]].tolist())} ({system})"


def runs_in(task: Entry) -> Iterator[Run]:
    sources = [own for own, count in task.sources for _ in range(count)] or [None] * len(task.data)
    for whole in runs_of(task.data):
        own, sources = sources[: len(whole)], sources[len(whole) :]
        places, values = (kind := kind_of(whole)).keyed_rows()
        keys, rows = _as_bytes(places), _as_bytes(np.hstack([places, values]))
        starts = [r for r in range(len(own)) if not r or kind.rows_are_runs or own[r] != own[r - 1]]
        for a, b in zip(starts, [*starts[1:], len(own)], strict=True):
            yield Run(task, own[a], whole, np.arange(a, b), keys[a:b], rows[a:b], values[a:b])


def _as_bytes(table: Array) -> list[bytes]:
    fraction, power = np.frexp(table)
    rounded = np.ldexp(np.round(fraction * 2.0**_BITS), power - _BITS) + 0.0
    return [row.tobytes() for row in np.where(np.isnan(table), np.inf, rounded)]


class Difference(NamedTuple):
    """Between two versions of a run. A row whose gaps were filled is the same row."""

    shared: int
    gone: list[int]  # rows of the old
    fresh: list[int]  # rows of the new
    clashes: list[int]  # those of them that have the inputs or the time of a row that is gone
    is_filled: bool

    @classmethod
    def of(cls, old: Run, new: Run) -> "Difference":
        unmatched, by_key, fresh, is_filled = defaultdict(list), defaultdict(list), [], False
        for place, row in enumerate(old.rows):
            unmatched[row].append(place)
        others = []
        for place, row in enumerate(new.rows):
            if unmatched[row]:
                unmatched[row].pop()
            else:
                others.append(place)
        for place in sorted(place for places in unmatched.values() for place in places):
            by_key[old.keys[place]].append(place)
        for place in others:
            rivals, values = by_key[new.keys[place]], new.values[place].tolist()
            same = (
                r for r in rivals[:_RIVALS] if all(map(_agrees, old.values[r].tolist(), values))
            )
            if (match := next(same, None)) is None:
                fresh.append(place)
            else:
                rivals.remove(match)
                is_filled |= bool((np.isnan(old.values[match]) & ~np.isnan(values)).any())
        gone = sorted(place for places in by_key.values() for place in places)
        clashes = [place for place in fresh if by_key[new.keys[place]]]
        return cls(len(old.rows) - len(gone), gone, fresh, clashes, is_filled)


def _agrees(old: float, new: float) -> bool:
    return math.isnan(old) or math.isclose(old, new, rel_tol=_TOLERANCE)
