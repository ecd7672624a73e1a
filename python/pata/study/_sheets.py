"""Tells a study the rows of a sheet that it does not have yet. docs/tables.md has the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from pata.study._ledger import Entry, Event, Ledger, Source
from pata.study._rows import Difference, Run, runs_in
from pata.support import DataWarning, InputError, warn
from pata.tasks import Data, as_data, kind_of

# What to do where a sheet differs from what it held before. With "new", no row is an old one,
# and so it is with sheets that are given "together", unless one is wholly part of another.
Changes = Literal["refuse", "replace", "keep", "new", "together"]
Piece = tuple[Data, Source | None]


class SheetTasks(NamedTuple):
    """Their configurations and columns are spelt as the study's are."""

    name: str  # for messages
    file: str | None
    tasks: list[Entry]


def events_of(ledger: Ledger, sheet: SheetTasks, changes: Changes) -> list[Event]:
    known = [source for task in (*ledger.tasks, *ledger.removed) for source, _ in task.sources]
    source = Source(max((own.number + 1 for own in known if own), default=0), sheet.file)
    systems = {frozenset(task.config.items()) for task in (*ledger.tasks, *ledger.removed)}
    is_unlike = changes == "together" and systems.isdisjoint(
        frozenset(t.config.items()) for t in sheet.tasks
    )
    is_new = changes == "new" or not systems or is_unlike
    found = None if is_new else _Comparison(ledger, sheet, source, keeps=changes != "replace")
    if found is None or (changes == "together" and not found.has_a_copy):
        return _events(ledger, {}, [(task, [task.data]) for task in sheet.tasks], source)
    if changes == "together":
        warn(f"{sheet.name} and an earlier table hold the same rows, which count once", DataWarning)
    gone = [old.name([]) for old in found.gone]
    if changes == "refuse" and (found.changed or (gone and (found.fresh or found.has_grown))):
        what = [f"it has other values in {_some(found.changed)}"] * bool(found.changed)
        what += [f"it lacks rows that it had of {_some(gone)}"] * bool(gone)
        raise InputError(
            f"{sheet.name} differs from what the study was told: {', and '.join(what)}. Nothing "
            "was added. Pass --replace to correct the study, --keep to keep its rows beside "
            "these, or --new if every row of the sheet is a new measurement"
        )
    for names, text in (
        (
            gone * (changes == "refuse"),
            "rows that it had are gone, and stay in the study unless you pass --replace",
        ),
        (found.removed, "what was removed from the study stays out"),
        (
            found.doubtful * (changes != "together"),
            "what the study has from elsewhere is not added again, unless you pass --new",
        ),
    ):
        if names:
            warn(f"{sheet.name}: {text}: {_some(names)}", DataWarning)
    if changes != "refuse":
        found.revised |= found.gone
    pieces = {
        number: [p for run in runs for p in found.revised.get(run, _pieces(run.data(), run.source))]
        for number, runs in found.known.items()
        if any(run in found.revised for run in runs)
    }
    return _events(ledger, pieces, found.fresh.values(), found.source)


class _Comparison:
    """Pairs each run of a sheet with the study's version of it, if that has one.

    A sheet is a version of an earlier one if it holds at least half of that one's rows, whatever
    it is called. The name alone counts only where the inputs of a row are the same as well.
    """

    def __init__(self, ledger: Ledger, sheet: SheetTasks, source: Source, *, keeps: bool) -> None:
        self._ledger, self._file, self._keeps = ledger, sheet.file, keeps
        self.fresh: dict[int, tuple[Entry, list[Data]]] = {}  # by the sheet's task
        self.revised: dict[Run, list[Piece]] = {}  # what takes the place of each
        self.gone: dict[Run, list[Piece]] = {}  # the same, for those of which the sheet lacks rows
        self.changed: list[str] = []
        self.removed: list[str] = []
        self.doubtful: list[str] = []
        self.has_grown = False
        news = [run for task in sheet.tasks for run in runs_in(task)]
        self._find_sources(news)
        self.source = min(filter(None, self._versions), default=source)
        self._left = {run: None for runs in self.known.values() for run in runs}
        others = self._without_repeats(news)
        self._by_system = _grouped((old.system, old) for old in self._left)
        self._by_rows = _grouped((frozenset(old.rows), old) for old in self._left)
        for new in others:
            self._place(new)
        for old in self._left:
            if old.source and old.source in self._versions and not self._is_removed(old):
                self.gone[old] = self._kept(old, None)

    def _find_sources(self, news: Sequence[Run]) -> None:
        tasks, systems = (
            [*self._ledger.tasks, *self._ledger.removed],
            _grouped((n.system, n) for n in news),
        )
        self._removed = {task.number for task in self._ledger.removed}
        self.known = {
            t.number: [*runs_in(t)] for t in tasks if frozenset(t.config.items()) in systems
        }
        labels = _grouped(((n.system, row), n.task.label) for n in news for row in n.rows)
        sizes, shared = Counter[Source | None](), Counter[Source | None]()
        for task in tasks:
            for source, count in task.sources or [(None, len(task.data))]:
                sizes[source] += count
        for old in (run for runs in self.known.values() for run in runs):
            found = (labels.get((old.system, row), ()) for row in old.rows)
            label = old.task.label
            shared[old.source] += sum(
                bool(own) and (label is None or label in own or None in own) for own in found
            )
        self._sizes, rows = sizes, sum(len(new.rows) for new in news)
        self.has_a_copy = any(0 < shared[own] >= min(size, rows) for own, size in sizes.items())
        self._versions = {source for source, size in sizes.items() if 2 * shared[source] >= size}
        self._namesake = sorted(s for s in sizes if s and s.file and s.file == self._file)[-1:]
        self._lineage = {*self._versions, *self._namesake}
        for task in tasks:
            if task.number not in self.known and any(s in self._lineage for s, _ in task.sources):
                self.known[task.number] = [*runs_in(task)]

    def _without_repeats(self, news: Sequence[Run]) -> list[Run]:
        """Two equal rows of a sheet are two measurements, so each old run is met once."""
        olds = sorted(
            self._left, key=lambda old: (old.source not in self._lineage, self._is_removed(old))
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
        # A sheet of the same name, with none of the old rows, brings the runs that were asked for.
        is_awaited = new.task.config in self._ledger.pending
        lineage = self._versions if is_awaited else self._lineage
        rivals = [old for old in self._by_system.get(new.system, ()) if old in self._left]
        rivals = [o for o in rivals if new.may_be(o) and (o.source in lineage or len(o.rows) > 1)]
        pairs = [(old, Difference.of(old, new)) for old in rivals]
        pairs = [(o, d) for o, d in pairs if _are_versions(o, d, is_related=o.source in lineage)]
        if not pairs:
            twins = self._by_rows.get(frozenset(new.rows), ())
            twin = next((o for o in twins if o in self._left and o.source in self._namesake), None)
            if twin and not is_awaited and not self._is_removed(twin):  # Its system was corrected.
                del self._left[twin]
                self.changed.append(new.name())
                self.revised[twin] = self._kept(twin, None)
            return self._add(new, new.data())
        (old, found), *further = sorted(pairs, key=lambda p: (-p[1].shared, self._is_removed(p[0])))
        rows = set(range(len(new.rows)))
        for other, own in further:  # The study may have got the run in several pieces.
            if not own.gone and (held := set(range(len(new.rows))) - set(own.fresh)) <= rows & {
                *found.fresh
            }:
                rows -= held
                self._meet(other, new)
        self._revise(old, new, found._replace(fresh=[r for r in found.fresh if r in rows]), [*rows])

    def _revise(self, old: Run, new: Run, found: Difference, rows: list[int]) -> None:
        is_changed = found.gone and found.fresh and (found.clashes or old.source in self._lineage)
        if self._is_removed(old) and is_changed:  # It was removed to be corrected.
            del self._left[old]
            return self._add(new, new.data(rows))
        if self._is_removed(old) or not (found.fresh or found.is_filled):
            self._meet(old, new)
            if (
                found.gone
                and old.source
                and old.source in self._lineage
                and not self._is_removed(old)
            ):
                self.gone[old] = self._kept(old, found.gone) + _pieces(new.data(rows), old.source)
            return None
        del self._left[old]
        self.has_grown = True
        self.changed += [new.name(found.clashes or found.fresh)] * bool(is_changed)
        kept = (
            self._kept(old, found.gone) if is_changed else _pieces(old.data(found.gone), old.source)
        )
        self.revised[old] = kept + _pieces(new.data(rows), self.source)

    def _meet(self, old: Run, new: Run) -> None:
        del self._left[old]
        is_same_sheet = old.source in self._namesake or (
            old.source in self._versions and self._sizes[old.source] > 1
        )
        if self._is_removed(old):
            self.removed.append(new.name())
        elif not is_same_sheet:
            self.doubtful.append(new.name())

    def _add(self, new: Run, data: list[Data]) -> None:
        self.fresh.setdefault(id(new.task), (new.task, []))[1].extend(data)

    def _kept(self, old: Run, rows: list[int] | None) -> list[Piece]:
        """Rows that are kept belong to no sheet any more, so that they are missed only once."""
        return _pieces(old.data(rows), None) * self._keeps

    def _is_removed(self, old: Run) -> bool:
        return old.task.number in self._removed


def _are_versions(old: Run, found: Difference, *, is_related: bool) -> bool:
    """Replicates may well share a few points, such as the zero that they start from."""
    if is_related:
        return bool(found.shared or found.clashes)
    return 2 * found.shared > len(old.rows) or (found.shared > 0 and not found.clashes)


def _events(
    ledger: Ledger,
    revised: dict[int, list[Piece]],
    fresh: Iterable[tuple[Entry, list[Data]]],
    source: Source,
) -> list[Event]:
    """A system's further runs join its task, unless a replicate of it was asked for."""
    systems = {(t.label, frozenset(t.config.items())): t for t in ledger.tasks if t.sources}
    pending, told = ledger.pending[:], []
    for task, runs in fresh:
        kind, own = (
            kind_of(runs[0]).layout.kind,
            systems.get((task.label, frozenset(task.config.items()))),
        )
        if own and (
            task.label is not None or (kind.joins_by_config and task.config not in pending)
        ):
            if own.number not in revised:
                revised[own.number] = [p for r in runs_in(own) for p in _pieces(r.data(), r.source)]
            revised[own.number] += _pieces(runs, source)
            continue
        for run in range(sum(map(len, runs)) if kind.rows_are_runs and pending else 1):
            place = pending.index(task.config) if task.config in pending else None
            if run == 0:
                told.append(
                    Event(
                        "tell",
                        task.config,
                        place,
                        label=task.label,
                        **_joined(_pieces(runs, source)),
                    )
                )
            elif place is not None:
                told.append(Event("retry", task.config, place))
            if place is not None:
                del pending[place]
    places = [(place, task) for place, task in enumerate(ledger.tasks) if task.number in revised]
    # From the end, as a task that has no rows left lets the later ones move up.
    return [
        Event("revise", t.config, task=p, **_joined(revised[t.number])) for p, t in places[::-1]
    ] + told


def _pieces(runs: Sequence[Data], source: Source | None) -> list[Piece]:
    return [(run, source) for run in runs]


def _joined(pieces: Sequence[Piece]) -> dict[str, Any]:
    if not pieces:
        return {}
    by_source = groupby(pieces, key=lambda piece: piece[1])
    sources = tuple((own, sum(len(run) for run, _ in group)) for own, group in by_source)
    return {"data": as_data("data", [run for run, _ in pieces]), "sources": sources}


def _grouped(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct[:5]) + f"; and {len(distinct) - 5} more" * (len(distinct) > 5)
