"""Pairs the rows of a sheet with those of a study.

The study notes which rows each file held. A sheet's rows pair first with those of its *earlier
version*. They pair with other sheets' only if their values are *distinctive*, as those of a test
that passes or fails are not. What is left of the sheet is *fresh*, and of the earlier one *gone*.
So is a row that it contradicts in another sheet, its *source*, of which it has copied a part.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from pata.study._ledger import Ledger
from pata.study._rows import Run, rivals_of
from pata.support import stretches

Row = tuple[Run, int]
_VARIED = 4  # different values; a score from one to three may well come out the same again
UNNOTED = ""  # stands for a file, for rows that none is known to have held, such as a script's


class Comparison:
    def __init__(
        self,
        ledger: Ledger,
        olds: Sequence[Run],
        news: Sequence[Run],
        file: str | None,
        changes: str,
        beside: Sequence[Run] = (),
        *,
        is_own_version: bool = False,
    ) -> None:
        """`beside` are the runs of the new files that are told along with it. With
        `is_own_version`, it follows on from what its file held, however little they share.
        """
        self._ledger, self._beside, self._is_own_version = ledger, beside, is_own_version
        self.news, self.file, self._changes = news, file, changes
        self.noted = set[int]().union(*ledger.sheets.values())
        self.rivals = rivals_of(news, olds)
        self.known = {note: (old, row) for old in olds for row, note in enumerate(old.notes)}
        self._counts = Counter(content for old in olds for content in old.contents)
        self._held, self._unlike, overlaps = set[int](), list[Row](), {}
        for new in news:
            own, met = set(new.rows), set[int]()
            for old in self.rivals[new]:
                notes = [note for row, note in zip(old.rows, old.notes, strict=True) if row in own]
                overlaps[old, new] = len(notes), not old.is_removed
                self._held.update(notes)
                met.update(old.rows)
            self._unlike += [(new, place) for place, row in enumerate(new.rows) if row not in met]
        lacked = {
            key
            for old, _ in overlaps
            for key, note in zip(old.keys, old.notes, strict=True)
            if note not in self._held
        }
        self._clashes = sum(new.keys[row] in lacked for new, row in self._unlike)
        self._is_named = all(new.task.label for new in news)
        self._counts.update(new.contents[row] for new, row in self._unlike)
        runs = (
            new.task.system for new in news for _ in (new.rows if new.kind.rows_are_runs else [0])
        )
        self.is_awaited = Counter(runs) <= Counter(frozenset(c.items()) for c in ledger.pending)

        unnoted = [note for old in olds for note in old.notes if note not in self.noted]
        self.versions = self._versions(ledger, {**ledger.sheets, UNNOTED: unnoted})
        self.earlier = Counter[int]()
        for rows in self.versions.values():
            self.earlier |= Counter(rows)
        self.is_unsure = file not in self.versions and not self._are_distinctive(
            self._held & {*self.earlier}
        )
        # A slip that the sheet no longer has must not make its correction look commonplace.
        lost = (self.known[n] for n in self.earlier.keys() - self._held if n in self.known)
        self._counts.subtract(old.contents[row] for old, row in lost)
        is_extract = not (self._unlike or self.is_awaited or file in self.versions)
        whole = [rows for rows in ledger.sheets.values() if rows[1:] and self._held >= {*rows}]
        has_pasted = file in self.versions and whole[1:] != [] and not self.is_awaited
        self._trusts_others = (
            is_extract
            or has_pasted
            or (
                self._are_distinctive(self._held - {*self.earlier})
                and not (self.is_awaited and self._unlike)
            )
        )
        self._pasted = set[int]().union(*filter(self._are_distinctive, whole))

        self.pairs: dict[Run, dict[int, Row]] = {new: {} for new in news}
        self.stale: dict[Run, set[int]] = {}  # rows that were changed through another sheet
        self.doubtful = defaultdict[Run, list[int]](list)  # They may be replicates, and no copies.
        self.gone = defaultdict[Run, list[int]](list)
        self._free = {old: dict.fromkeys(range(len(old.rows))) for old, _ in overlaps}
        self._missed = self.earlier.copy()
        for old, new in sorted(overlaps, key=overlaps.__getitem__, reverse=True):
            self._pair(old, new)
        stale = {*self.versions.get(file or "", ())} - self.known.keys() if file else set()
        for new in news if stale and changes != "keep" else ():
            self.stale[new] = {row for row in self.fresh(new) if new.notes[row] in stale}
        self._fresh = defaultdict[int, list[Row]](list)  # by key
        for new in news:
            for row in self.fresh(new):
                self._fresh[new.keys[row]].append((new, row))
        self._find_gone(olds)
        self.sources: list[str] = []
        self.repeated: dict[str, int] = {}  # the systems of each sheet that it measures all again
        self._find_contradicted()

    @property
    def has_coarse_copies(self) -> bool:
        """Whether the rows that may be replicates might well be equal by chance."""
        pairs = (self.pairs[new][row] for new, rows in self.doubtful.items() for row in rows)
        return not self._are_distinctive([old.notes[row] for old, row in pairs])

    def correction(self, old: Run, row: int) -> Row | None:
        """The fresh row that stands where that one did."""
        return next((own for own in self._fresh.get(old.keys[row], ()) if old.may_be(own[0])), None)

    def fresh(self, new: Run) -> list[int]:
        pairs, stale = self.pairs[new], self.stale.get(new, ())
        return [row for row in range(len(new.rows)) if row not in pairs and row not in stale]

    def dropped(self, new: Run) -> list[int]:
        """Its stale rows, but for those whose gaps were only filled in."""
        rivals = self.rivals[new]
        return [
            row
            for row in self.stale.get(new, ())
            if not any(
                key == new.keys[row] and new.grows_into(row, old, own)
                for old in rivals
                for own, key in enumerate(old.keys)
            )
        ]

    def _are_distinctive(self, notes: Collection[int]) -> bool:
        """Whether replicates would hardly repeat them: a third hold values that were measured only
        there, or they are varied or named, and next to nothing else in the sheet differs.
        """
        rows = [self.known[note] for note in notes]
        values = {old.contents[row] for old, row in rows if old.contents[row] not in old.flags}
        is_named = self._is_named and all(old.task.label for old, _ in rows)
        if (is_named or len(values) >= _VARIED) and 10 * self._clashes < len(rows):
            return True
        own = (
            self._counts[c := old.contents[row]] <= 1 and c not in old.flags for old, row in rows
        )
        return 3 * sum(own) >= len(notes)

    def _versions(
        self, ledger: Ledger, sheets: dict[str, Sequence[int]]
    ) -> dict[str, Sequence[int]]:
        """Its own file's, unless that was used again for other runs; or those it holds half of."""
        size = sum(len(new.rows) for new in self.news)
        held = {
            name: [note for note in rows if note in self._held] for name, rows in sheets.items()
        }
        if self.file and (own := sheets.get(self.file)):
            is_whole, shared = len(held[self.file]) == len(own), held[self.file]
            before = {old.contents[row] for old, row in filter(None, map(self.known.get, own))}
            has_moved = self._is_own_version and any(
                n.contents[r] in before for n, r in self._unlike
            )
            is_new = self.is_awaited and not (
                has_moved or (shared and self._are_distinctive(shared))
            )
            if is_whole or not is_new:
                alike = len(shared) + self._corrected(
                    ledger, [n for n in own if n not in self._held]
                )
                if 2 * alike >= min(len(own), size) or self._is_own_version:
                    return {self.file: own}
        sizes = {name: len(rows) for name, rows in sheets.items()} | {
            UNNOTED: min(len(sheets[UNNOTED]), size)
        }
        found = [name for name in sheets if held[name] and 2 * len(held[name]) >= sizes[name] > 1]
        if sure := [name for name in found if self._are_distinctive(held[name])]:
            return {name: sheets[name] for name in sure}
        best = sorted(found, key=lambda name: len(held[name]))[-1:]
        return {} if self.is_awaited else {name: sheets[name] for name in best}

    def _corrected(self, ledger: Ledger, notes: Sequence[int]) -> int:
        """How many of these rows the sheet seems to have with other values, or in other places."""
        olds = [self.known[note] for note in notes if note in self.known]
        news = [(new, row) for new, row in self._unlike if new.task.config not in ledger.pending]
        keys = {(new.task.label, new.keys[row]) for new, row in news}
        contents = Counter(new.contents[row] for new, row in news)
        moved = Counter(old.contents[row] for old, row in olds) & contents
        if moved.total() == len(olds):
            return len(olds)
        rare = sum(self._counts[content] <= 2 for content in moved)  # in its old and its new place
        return max(
            rare * (rare > 1), sum((old.task.label, old.keys[row]) in keys for old, row in olds)
        )

    def _pair(self, old: Run, new: Run) -> None:
        equal, clashes = _equal_rows(old, self._free[old], new, self.fresh(new))
        others = {}
        for row, own in equal.items():
            if self._missed[old.notes[own]] > 0:
                self._missed[old.notes[own]] -= 1
                self.pairs[new][row] = old, own
            else:
                others[row] = own
        is_plain = old.kind.rows_are_runs
        rest = [row for row in self.fresh(new) if row not in others]
        # Replicates may well share a few points, such as the zero that they start from.
        is_copy = not is_plain and 2 * len(others) > min(len(old.rows), len(new.rows))
        is_version = len(others) < len(equal)
        is_kept = self._changes == "keep" and not (is_version and self.file in self.versions)
        is_foreign = self._changes == "replace" and not is_version and old.notes[0] in self.noted
        is_foreign &= not (is_copy and self._trusts_others)
        if clashes and not is_plain and (is_kept or is_foreign):  # It is another run, and whole.
            self.pairs[new] = {r: pair for r, pair in self.pairs[new].items() if pair[0] is not old}
            return
        if self._trusts_others and (is_plain or is_copy or not (clashes or stretches(rest)[1:])):
            self.pairs[new] |= {row: (old, own) for row, own in others.items()}
            if is_plain or not self._are_distinctive([old.notes[own] for own in others.values()]):
                loose = (row for row, own in others.items() if old.notes[own] not in self._pasted)
                self.doubtful[new] += loose if not old.is_removed else ()
            if is_copy and clashes and others and not old.is_removed:
                # A wrong state also spoils the step from it, which is known by that state.
                self.gone[old] += (
                    self._free[old].keys() - {*equal.values()} if old.kind.is_stepwise else clashes
                )
        for row in equal:
            if self.pairs[new].get(row, [None])[0] is old:
                del self._free[old][equal[row]]

    def _find_gone(self, olds: Sequence[Run]) -> None:
        """A script's tasks need not all be in a sheet, so only those that it contradicts are."""
        keys = self._fresh.keys()
        live = [old for old in olds if not old.is_removed] if +self._missed else []
        # Another sheet's log may have some rows that are equal to these.
        for old in sorted(live, key=lambda old: -fmean(n in self.earlier for n in old.notes)):
            is_spoilt = old.kind.is_stepwise and not keys.isdisjoint(old.keys)
            for row in self._free.get(old, range(len(old.rows))):
                is_meant = old.notes[row] in self.noted or old.keys[row] in keys
                if self._missed[old.notes[row]] > 0 and (is_meant or is_spoilt):
                    self._missed[old.notes[row]] -= 1
                    if old.keys[row] in keys or not self._has_moved(old, row):
                        self.gone[old].append(row)

    @cached_property
    def _elsewhere(self) -> tuple[set[int], set[int]]:
        return (
            {row for run in self._beside for row in run.rows},
            {key for run in self._beside for key in run.keys},
        )

    def _has_moved(self, old: Run, row: int) -> bool:
        """Into another part of a sheet that was split, which then answers for any change to it."""
        rows, keys = self._elsewhere
        return old.rows[row] in rows or (self.file not in self.versions and old.keys[row] in keys)

    def _find_contradicted(self) -> None:
        clashes = {
            old.notes[row]: (old, row, *own)
            for old, rows in (self._free.items() if self._fresh else ())
            for row in rows
            if (own := self.correction(old, row))
            and not (old.is_removed or old.notes[row] in self.earlier)
            and own[0].task.config not in self._ledger.pending
            and own[0].rows[own[1]] != old.rows[row]
            and old.rows[row] not in self._elsewhere[0]
        }
        copied = {old.notes[row] for pairs in self.pairs.values() for old, row in pairs.values()}
        copied -= self.earlier.keys()
        for name, notes in self._ledger.sheets.items() if clashes else ():
            if name in self.versions or not (met := [clashes[n] for n in notes if n in clashes]):
                continue
            known = {note: self.known[note] for note in notes if note in self.known}
            moved = [n for n, (old, row) in known.items() if old.rows[row] in self._elsewhere[0]]
            is_split = 2 * len(moved) >= len(notes) and self._are_distinctive(moved)
            if is_split or not copied.isdisjoint(notes) or _share_an_output(met):
                self.sources.append(name)
                for old, row, *_ in met:
                    self.gone[old] += [row] * (row not in self.gone[old])
            # A few points may be equal, such as the zeros that curves start from.
            elif all(note in clashes or note in self._held for note in notes):
                self.repeated[name] = len({old.task.system for old, *_ in met})


def _share_an_output(clashes: Sequence[tuple[Run, int, Run, int]]) -> bool:
    """Replicates do not agree throughout in an output that takes more than two values."""
    old = np.array([run.outputs[row] for run, row, _, _ in clashes])
    new = np.array([run.outputs[row] for _, _, run, row in clashes])
    is_equal = np.isclose(old, new, rtol=1e-12, atol=0, equal_nan=True).all(axis=0)
    return any(len(np.unique(column[~np.isnan(column)])) > 2 for column in old.T[is_equal])


def _equal_rows(
    old: Run, free: Collection[int], new: Run, left: list[int]
) -> tuple[dict[int, int], list[int]]:
    """The old row of each new one that has one; and old rows that the others contradict."""
    exact, by_key, equal = defaultdict(list), defaultdict(list), {}
    for row in free if left else ():
        exact[old.rows[row]].append(row)
    for row in left if free else ():
        if exact[new.rows[row]]:
            equal[row] = exact[new.rows[row]].pop(0)
    for row in sorted(row for rows in exact.values() for row in rows):
        by_key[old.keys[row]].append(row)
    for row in (row for row in left if row not in equal and by_key):
        for own in (own for own in by_key[new.keys[row]] if old.grows_into(own, new, row)):
            by_key[new.keys[row]].remove(equal.setdefault(row, own))
            break
    keys = {new.keys[row] for row in left if row not in equal}
    return equal, [row for key in keys for row in by_key[key]]
