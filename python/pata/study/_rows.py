"""The one way to identify a row: by its system, by its inputs or time, and by what it holds."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pata.study._ledger import Entry
from pata.support import Array, is_number, listing
from pata.tasks import Data, describe, kind_of, origin_of, runs_of

_LEAST_SHARED = 3  # rows, to tell that two logs are one
_BITS = 40  # A spreadsheet keeps 15 digits of a number, or about 50 bits.


class Run:
    """A curve, a log or the plain results of one task, with a digest of each row.

    keys: of the configuration and the inputs or time.
    contents: of what was measured.
    rows: of both.
    notes: of those and the task's label. Study files hold these, so their making must not change.
    """

    def __init__(self, task: Entry, data: Data, *, is_removed: bool = False) -> None:
        self.task, self.data, self.is_removed = task, data, is_removed
        self.kind = kind_of(data).layout.kind
        self._inputs, self._values = kind_of(data).keyed_rows()
        config = sorted((n, float(v) if is_number(v) else v) for n, v in task.config.items())
        own, contents = _digests(self._inputs, digest(config)), _digests(self._values, 0)
        self.keys, self.contents, self.rows = (
            own.tolist(),
            contents.tolist(),
            (own ^ contents).tolist(),
        )
        self.notes = self.notes_under(task.label)
        is_flag = np.isin(np.nan_to_num(self._values), (0, 1)).all(axis=1)
        self.flags = set(contents[is_flag].tolist())  # contents that say only yes or no

    @cached_property
    def outputs(self) -> Array:
        return kind_of(self.data).rows()[1]

    @property
    def columns(self) -> Array:
        """Those of the inputs, and then of the outputs."""
        return np.hstack([self._inputs, self.outputs]).T

    @cached_property
    def singular(self) -> dict[int, int]:
        """The rows whose contents occur only once in it, by those."""
        counts = Counter(self.contents)
        return {own: row for row, own in enumerate(self.contents) if counts[own] == 1}

    def begins_turns_before(self, other: "Run", period: float) -> bool:
        """Whether the other has this log's first readings some whole turns of a clock later."""
        if (first := self.contents[0]) not in self.singular or first not in other.singular:
            return False
        turns = (other._inputs[other.singular[first], 0] - self._inputs[0, 0]) / period
        return bool(turns >= 1 and np.isclose(turns, round(turns), rtol=1e-12))

    def spans(self, other: "Run", row: int) -> bool:
        """Whether that row's inputs or time lie within the range of this run's."""
        own, point = self._inputs, other._inputs[row]
        return bool(((own.min(axis=0) <= point) & (point <= own.max(axis=0))).all())

    def holds_logarithms_of(self, other: "Run") -> bool:
        """In any column of inputs or outputs."""
        for held, raw in zip(self.columns, other.columns, strict=True):
            values = np.round(held[np.nan_to_num(held) != 0], 9)
            if len(values) and np.isin(values, np.round(np.log(raw[raw > 0]), 9)).all():
                return True
        return False

    def notes_under(self, label: str | None) -> list[int]:
        return (np.array(self.rows, np.uint64) ^ np.uint64(digest(label))).tolist()

    def may_be(self, other: "Run") -> bool:
        """A run without a label may be of any system of its configuration."""
        return len({self.task.label, other.task.label} - {None}) < 2

    def grows_into(self, row: int, other: "Run", theirs: int) -> bool:
        """Whether that row is this one, to a spreadsheet's digits and with any gaps filled."""
        pairs = zip(self._values[row].tolist(), other._values[theirs].tolist(), strict=True)
        return all(
            math.isnan(a) or math.isclose(a, b, rel_tol=2.0 ** (2 - _BITS)) for a, b in pairs
        )

    def gaps(self, row: int) -> int:
        return int(np.isnan(self._values[row]).sum())

    def part(self, rows: Iterable[int]) -> list[Data]:
        if len(places := np.array(sorted(rows), np.intp)) == len(self.rows):
            return [self.data]
        return kind_of(self.data).part(places) if len(places) else []

    def name(self, rows: Iterable[int] = ()) -> str:
        """For a message: its system, and those of its rows."""
        system = describe(self.task.config) if self.task.label is None else repr(self.task.label)
        if (origin := origin_of(self.data)) is None or not (places := sorted(rows)[:21]):
            return system
        return f"row {listing(sorted(origin.rows[places].tolist()))} ({system})"


class RunCache:
    """Several sheets that are told in turn meet mostly the same tasks."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, bool], tuple[Entry, list[Run]]] = {}

    def of(self, tasks: Iterable[Entry], *, is_removed: bool = False) -> list[Run]:
        runs = []
        for task in tasks:
            if (key := (id(task), is_removed)) not in self._known:
                own = [Run(task, data, is_removed=is_removed) for data in runs_of(task.data)]
                self._known[key] = task, own
            runs += self._known[key][1]
        return runs


def rivals_of(news: Sequence[Run], olds: Sequence[Run]) -> dict[Run, list[Run]]:
    """For each new run, the old ones of its configuration that it may be, in their order."""
    systems, labelled = defaultdict(list), defaultdict(list)
    for old in olds:
        systems[system := old.task.system].append(old)
        labelled[system, old.task.label].append(old)
    places = {old: place for place, old in enumerate(olds)}

    def rivals(system: frozenset[Any], label: str | None) -> list[Run]:
        if label is None:
            return systems[system]
        return sorted(labelled[system, label] + labelled[system, None], key=places.__getitem__)

    return {new: rivals(new.task.system, new.task.label) for new in news}


def holds_logarithms(olds: Sequence[Run], news: Sequence[Run]) -> bool:
    """Whether most new values of a column lie far above the old, and their logarithms do not."""
    if news[0].kind.is_dynamical:
        return False
    held, raw = (np.hstack([run.columns for run in runs]) for runs in (olds, news))
    for old, new in zip(held, raw, strict=True):
        old, new = old[np.isfinite(old)], new[new > 0]
        if len(old) and len(new):
            low, high = old.min() - np.ptp(old), old.max() + np.ptp(old)
            if np.median(new) > high and low <= np.log(new.min()) and np.log(new.max()) <= high:
                return True
    return False


def on_known_clocks(news: Sequence[Run], olds: Sequence[Run], period: float | None) -> list[Run]:
    """A log is the same whatever its times count from.

    period: of its clock. A first row that comes just so much later in the study is that row.
    """
    rivals = rivals_of(news, olds)

    def aligned(new: Run) -> Run:
        moved = new
        for old in rivals[new] if len(new.rows) >= _LEAST_SHARED or period else ():
            shared = new.singular.keys() & old.singular.keys()
            least = max(_LEAST_SHARED, min(len(new.singular), len(old.singular)) / 2)
            if len(shared) < least and not (period and new.begins_turns_before(old, period)):
                continue
            rows, theirs = (np.array([run.singular[c] for c in shared]) for run in (new, old))
            if new.keys[rows[0]] == old.keys[theirs[0]]:
                return new
            if (data := kind_of(new.data).aligned(old.data, rows, theirs)) is not None:
                moved = Run(new.task, data)
        return moved

    return [*map(aligned, news)]


def digest(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:8])


def _digests(table: Array, seed: int) -> Any:
    """Each column is stirred in by the finaliser of Steele, Lea and Flood's SplitMix64."""
    fraction, power = np.frexp(table)
    rounded = np.ldexp(np.round(fraction * 2.0**_BITS), power - _BITS) + 0.0
    digests = np.full(len(table), seed, np.uint64)
    for column in np.where(np.isnan(table), np.inf, rounded).view(np.uint64).T:
        digests = (digests ^ column) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            digests = (digests ^ (digests >> np.uint64(shift))) * np.uint64(factor)
    return digests
