"""Tells a study the rows of a sheet that it does not have yet. docs/tables.md has the rules."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from pata.study._comparison import Comparison
from pata.study._ledger import Entry, Event, Ledger, Source
from pata.study._rows import Piece, runs_in
from pata.support import DataWarning, InputError, warn
from pata.tasks import as_data, kind_of

# What to do where a sheet differs from what it held before. With "new", no row is an old one,
# and so it is with sheets that are given "together", unless one is wholly part of another.
Changes = Literal["refuse", "replace", "keep", "new", "together"]


class SheetTasks(NamedTuple):
    """Their configurations and columns are spelt as the study's are."""

    name: str  # for messages
    file: str | None
    tasks: list[Entry]


def events_of(ledger: Ledger, sheet: SheetTasks, changes: Changes) -> list[Event]:
    told = [*ledger.tasks, *ledger.removed]
    numbers = (source.number + 1 for task in told for source, _ in task.sources if source)
    source, systems = Source(max(numbers, default=0), sheet.file), {task.system for task in told}
    is_apart = changes == "together" and systems.isdisjoint(task.system for task in sheet.tasks)
    if told and changes != "new" and not is_apart:
        found = Comparison(ledger, sheet.tasks, source, keeps=changes != "replace")
        if changes != "together" or found.has_a_copy:
            _remark(sheet.name, found, changes)
            return _changes(ledger, found, drops_gone=changes != "refuse")
    return _events(ledger, {}, [(task, [(task.data, source)]) for task in sheet.tasks])


def _remark(name: str, found: Comparison, changes: Changes) -> None:
    """A row that is gone may have become one that is new, so the two together are a change."""
    if changes == "together":
        return warn(
            f"{name} and an earlier table hold the same rows, which count once", DataWarning
        )
    gone = [old.name([]) for old in found.gone] * (changes == "refuse")
    if changes == "refuse" and (found.changed or (gone and (found.fresh or found.revised))):
        what = [f"it has other values in {_some(found.changed)}"] * bool(found.changed)
        what += [f"it lacks rows that it had of {_some(gone)}"] * bool(gone)
        raise InputError(
            f"{name} differs from what the study was told: {', and '.join(what)}. Nothing was "
            "added. Pass --replace to correct the study, --keep to keep its rows beside these, or "
            "--new if every row of the sheet is a new measurement"
        )
    for names, text in (
        (gone, "rows that it had are gone, and stay in the study unless you pass --replace"),
        (found.removed, "what was removed from the study stays out"),
        (found.doubtful, "what the study has from elsewhere is left out, unless you pass --new"),
    ):
        if names:
            warn(f"{name}: {text}: {_some(names)}", DataWarning)


def _changes(ledger: Ledger, found: Comparison, *, drops_gone: bool) -> list[Event]:
    revised = found.revised | (found.gone if drops_gone else {})
    pieces = {
        number: [piece for run in runs for piece in revised.get(run, run.pieces(run.source))]
        for number, runs in found.known.items()
        if any(run in revised for run in runs)
    }
    by_task = (list(runs) for _, runs in groupby(found.fresh, key=lambda run: id(run.task)))
    fresh = [(runs[0].task, [p for run in runs for p in found.fresh[run]]) for runs in by_task]
    return _events(ledger, pieces, fresh)


def _events(
    ledger: Ledger, revised: dict[int, list[Piece]], fresh: Iterable[tuple[Entry, list[Piece]]]
) -> list[Event]:
    """A system's further runs join its task, unless a replicate of it was asked for."""
    systems = {(task.label, task.system): task for task in ledger.tasks if task.sources}
    pending, told = ledger.pending[:], []
    for task, pieces in fresh:
        kind, own = kind_of(task.data).layout.kind, systems.get((task.label, task.system))
        if own and (task.label or (kind.joins_by_config and task.config not in pending)):
            old = (piece for run in runs_in(own) for piece in run.pieces(run.source))
            revised[own.number] = [*revised.get(own.number, old), *pieces]
            continue
        runs = sum(len(data) for data, _ in pieces) if kind.rows_are_runs else 1
        places = [place for place, config in enumerate(pending) if config == task.config][:runs]
        told += [Event("retry", task.config, place) for place in places[:0:-1]]
        settles = min(places, default=None)
        told.append(Event("tell", task.config, settles, label=task.label, **_joined(pieces)))
        pending = [config for place, config in enumerate(pending) if place not in places]
    # From the end, as a task that has no rows left lets the later ones move up.
    tasks = [(p, task) for p, task in enumerate(ledger.tasks) if task.number in revised][::-1]
    return [
        Event("revise", t.config, task=p, **_joined(revised[t.number])) for p, t in tasks
    ] + told


def _joined(pieces: Sequence[Piece]) -> dict[str, Any]:
    runs, by_source = [run for run, _ in pieces], groupby(pieces, key=lambda piece: piece[1])
    sources = tuple((own, sum(len(run) for run, _ in group)) for own, group in by_source)
    return {"data": as_data("data", runs) if runs else None, "sources": sources}


def _some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct[:5]) + f"; and {len(distinct) - 5} more" * (len(distinct) > 5)
