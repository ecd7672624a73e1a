"""Pairs each run of a sheet with the study's version of it, if that has one.

A sheet is a *version* of an earlier one if it holds at least half of that one's rows, whatever it
is called. A *namesake* only has its file's name, which counts where a row's inputs agree as well.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from pata.study._ledger import Entry, Ledger, Source
from pata.study._rows import Difference, Piece, Run, runs_in


class Comparison:
    """`source` is the sheet's if it is no version. With `keeps`, no row of the study is lost."""

    def __init__(
        self, ledger: Ledger, tasks: Sequence[Entry], source: Source, *, keeps: bool
    ) -> None:
        self._ledger, self._keeps, self.source = ledger, keeps, source
        self._removed = {task.number for task in ledger.removed}
        self.fresh: dict[Run, list[Piece]] = {}  # of the sheet, with what the study lacks of each
        self.revised: dict[Run, list[Piece]] = {}  # of the study, with what takes each one's place
        self.gone: dict[Run, list[Piece]] = {}  # the same, for those of which the sheet lacks rows
        # For messages: corrections, what was removed, and what may be a replicate and no copy.
        self.changed, self.removed, self.doubtful = list[str](), list[str](), list[str]()
        news = [run for task in tasks for run in runs_in(task)]
        self.known = self._related_runs(news)
        self._left = dict.fromkeys(run for runs in self.known.values() for run in runs)
        others = self._without_repeats(news)
        self._by_system = _grouped((old.system, old) for old in self._left)
        self._by_rows = _grouped((frozenset(old.rows), old) for old in self._left)
        for new in others:
            self._place(new)
        for old in self._left:
            if old.source and old.source in self._versions and not self._is_removed(old):
                self.gone[old] = old.pieces(None) * keeps

    def _related_runs(self, news: Sequence[Run]) -> dict[int, list[Run]]:
        """By their task's number: those of the sheet's systems, versions and namesake."""
        tasks, systems = [*self._ledger.tasks, *self._ledger.removed], {new.system for new in news}
        known = {task.number: [*runs_in(task)] for task in tasks if task.system in systems}
        holders = _grouped(((new.system, row), new) for new in news for row in new.rows)
        self._sizes = sizes = Counter[Source | None]()
        for task in tasks:
            for source, count in task.sources or [(None, len(task.data))]:
                sizes[source] += count
        shared = Counter(
            old.source
            for runs in known.values()
            for old in runs
            for row in old.rows
            if any(map(old.may_be, holders.get((old.system, row), ())))
        )
        rows = sum(len(new.rows) for new in news)
        self.has_a_copy = any(count >= min(sizes[own], rows) for own, count in shared.items())
        self._versions = {own for own, count in shared.items() if 2 * count >= sizes[own]}
        self._namesake = sorted(s for s in sizes if s and s.file and s.file == self.source.file)[
            -1:
        ]
        self._lineage = {*self._versions, *self._namesake}
        self.source = min(filter(None, self._versions), default=self.source)
        related = (t for t in tasks if any(source in self._lineage for source, _ in t.sources))
        return known | {t.number: [*runs_in(t)] for t in related if t.number not in known}

    def _without_repeats(self, news: Sequence[Run]) -> list[Run]:
        """Two equal rows of a sheet are two measurements, so each old run is met once."""
        olds = sorted(
            self._left, key=lambda o: (o.source not in self._lineage, self._is_removed(o))
        )
        equal, others = _grouped(((old.system, *sorted(old.rows)), old) for old in olds), []
        for new in news:
            rivals = equal.get((new.system, *sorted(new.rows)), [])
            if old := next(filter(new.may_be, rivals), None):
                rivals.remove(old)
                self._meet(old, new)
            else:
                others.append(new)
        return others

    def _place(self, new: Run) -> None:
        # A namesake with none of the old rows brings the runs that were asked for.
        is_awaited = new.task.config in self._ledger.pending
        lineage, pairs = self._versions if is_awaited else self._lineage, []
        for old in self._by_system.get(new.system, ()):
            if old in self._left and new.may_be(old) and (old.source in lineage or old.rows[1:]):
                found = Difference.of(old, new)
                # Replicates may well share a few points, such as the zero that they start from.
                is_alike = 2 * found.shared > len(old.rows) or (found.shared and not found.clashes)
                if is_alike or (old.source in lineage and (found.shared or found.clashes)):
                    pairs.append((old, found))
        if pairs:
            return self._revise(
                new, sorted(pairs, key=lambda p: (-p[1].shared, self._is_removed(p[0])))
            )
        self.fresh[new] = new.pieces(self.source)
        for old in () if is_awaited else self._by_rows.get(frozenset(new.rows), ()):
            if old in self._left and old.source in self._namesake and not self._is_removed(old):
                del self._left[old]  # Its configuration or its label was corrected.
                self.revised[old] = old.pieces(None) * self._keeps
                return self.changed.append(new.name())

    def _revise(self, new: Run, pairs: Sequence[tuple[Run, Difference]]) -> None:
        """The first pair is the closest."""
        (old, found), every = pairs[0], set(range(len(new.rows)))
        rows, fresh = every, set(found.fresh)
        for other, own in pairs[1:]:  # The study may have got the run in several pieces.
            if not own.gone and (held := every - set(own.fresh)) <= fresh:
                rows, fresh = rows - held, fresh - held
                self._meet(other, new)
        is_related, pieces = old.source in self._lineage, new.pieces(self.source, rows)
        is_changed = bool(found.gone and fresh and (found.clashes or is_related))
        # Rows that are kept belong to no sheet any more, so that they are missed only once.
        kept = old.pieces(None, found.gone) * self._keeps
        if self._is_removed(old) and is_changed:  # It was removed to be corrected.
            self.fresh[new] = pieces
        elif self._is_removed(old) or not (fresh or found.is_filled):
            if found.gone and old.source and is_related and not self._is_removed(old):
                self.gone[old] = kept + pieces
            return self._meet(old, new)
        else:
            self.changed += [new.name(found.clashes or sorted(fresh))] * is_changed
            self.revised[old] = (
                kept if is_changed else old.pieces(old.source, found.gone)
            ) + pieces
        del self._left[old]

    def _meet(self, old: Run, new: Run) -> None:
        del self._left[old]
        is_version = old.source in self._versions and self._sizes[old.source] > 1
        if self._is_removed(old):
            self.removed.append(new.name())
        elif not is_version and old.source not in self._namesake:
            self.doubtful.append(new.name())

    def _is_removed(self, old: Run) -> bool:
        return old.task.number in self._removed


def _grouped(pairs: Iterable[tuple[Any, Run]]) -> dict[Any, list[Run]]:
    groups = defaultdict(list)
    for key, run in pairs:
        groups[key].append(run)
    return groups
