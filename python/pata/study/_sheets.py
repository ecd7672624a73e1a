"""Tells a study the rows of a sheet that it does not have yet. docs/tables.md has the rules."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pata.study._comparison import UNNOTED, Comparison
from pata.study._ledger import Entry, Event, Ledger
from pata.study._rows import Run, RunCache
from pata.study._update import Update
from pata.support import DataWarning, InputError, warn

# What to do where a sheet differs from what it held before. With "new", no row is an old one. So it
# is for a file that is given "together" with others, unless it plainly overlaps them.
Changes = Literal["refuse", "replace", "keep", "new", "together"]


class SheetTasks(NamedTuple):
    """Their configurations and columns are spelt as the study's are."""

    name: str  # for messages
    file: str | None
    tasks: list[Entry]


def events_of(ledger: Ledger, sheet: SheetTasks, changes: Changes, runs: RunCache) -> list[Event]:
    news, systems = runs.of(sheet.tasks), {task.system for task in sheet.tasks}
    file, told = _noted_as(ledger, sheet.file), (ledger.tasks, ledger.removed)
    # Other systems matter only to a sheet that may be a version of one that had them.
    is_met = any(task.system in systems for tasks in told for task in tasks)
    is_wide = changes != "together" and (is_met or file in ledger.sheets)
    live, removed = (
        [t for t in tasks if is_wide or (is_met and t.system in systems)] for tasks in told
    )
    olds = runs.of(live) + runs.of(removed, is_removed=True)
    found = Comparison(ledger, [] if changes == "new" else olds, news, file, changes)
    has_fresh = any(map(found.fresh, news))
    is_unclear = has_fresh and bool(found.gone or found.is_unsure)
    if changes == "together" and (is_unclear or (has_fresh and any(found.doubtful.values()))):
        found = Comparison(ledger, [], news, file, "new")
    elif changes == "refuse" and is_unclear:
        raise _difference(sheet.name, found)
    gone = _droppable(ledger, found, olds)
    if changes == "replace":
        _require_replaceable(sheet.name, ledger, found)
    update = Update(ledger, found, olds, gone if changes == "replace" else {})
    events = update.events()
    _require_one_config_each(sheet.name, ledger.after(events))
    _remark(
        sheet.name, found, update, changes, [old for old in gone if gone[old] != found.gone[old]]
    )
    # What is gone stays noted until the user has said what it means.
    rows = update.noted + [
        old.notes[row] for old in gone for row in gone[old] if changes == "refuse"
    ]
    if sorted(rows) != sorted(ledger.sheets.get(sheet.file or "", ())):
        events.append(Event("sheet", file=sheet.file, rows=tuple(rows)))
    superseded = (
        found.versions.keys() - {sheet.file, UNNOTED}
        if not found.is_unsure or changes != "refuse"
        else ()
    )
    return events + [Event("sheet", file=name, rows=()) for name in sorted(superseded)]


def _droppable(ledger: Ledger, found: Comparison, olds: list[Run]) -> dict[Run, list[int]]:
    """A row that a further sheet holds is not this one's to drop."""
    spare = Counter(note for old in olds for note in old.notes if found.gone)
    needed = Counter[int]()
    for name in ledger.sheets.keys() - found.versions.keys() if found.gone else ():
        needed |= Counter(ledger.sheets[name])
    gone: dict[Run, list[int]] = {old: [] for old in found.gone}
    for old, row in ((own, row) for own, rows in found.gone.items() for row in rows):
        if spare[note := old.notes[row]] > needed[note]:
            spare[note] -= 1
            gone[old].append(row)
    return gone


def _noted_as(ledger: Ledger, file: str | None) -> str | None:
    """A file that has moved apart from its study is known by its bare name."""
    if file is None or file in ledger.sheets:
        return file
    namesakes = (own for own in ledger.sheets if Path(own).name == Path(file).name)
    lost = (own for own in namesakes if not any(map(os.path.exists, (own, own.rpartition("#")[0]))))
    return next(lost, file)


def _require_replaceable(name: str, ledger: Ledger, found: Comparison) -> None:
    unasked = (new for new in found.news if new.task.config not in ledger.pending)
    fresh = Counter(new.keys[row] for new in unasked for row in found.fresh(new))
    if UNNOTED in found.versions:  # It must be plain which of a script's replicates is meant.
        unnoted = (
            o.keys[r]
            for o, rows in found.gone.items()
            for r in rows
            if o.notes[r] not in found.noted
        )
        is_clear = found.news[0].kind.is_stepwise or Counter(unnoted) <= fresh
    else:
        rivals = (old for new in found.news for old in found.rivals[new])
        is_clear = bool(found.versions or found.gone) or all(
            fresh.keys().isdisjoint(o.keys) for o in rivals
        )
    if not is_clear:
        raise InputError(
            f"it is unclear which of the study's rows {name} replaces. Make the correction in the "
            "file that was told, or take the task out with study.remove; a sheet of new runs needs "
            "no --replace"
        )


def _require_one_config_each(name: str, ledger: Ledger) -> None:
    configs: dict[str | None, object] = {}
    for task in ledger.tasks:
        if task.label and (first := configs.setdefault(task.label, task.config)) != task.config:
            raise InputError(f"{name}: the task {task.label!r} has {task.config}, but had {first}")


def _remark(
    name: str, found: Comparison, update: Update, changes: Changes, shared: list[Run]
) -> None:
    paired = {new: list(pairs) for new, pairs in found.pairs.items()}
    # The same results may have come of the same runs again.
    is_doubtful = changes == "refuse" and (found.is_unsure or found.is_awaited)
    doubtful = paired if is_doubtful or changes == "together" else found.doubtful
    advice = "; if some are replicates, tell just those with --new" * (changes != "together")
    remarks = {
        "what was removed from the study stays out": [
            n.name(r) for n, r in update.left_out.items()
        ],
        f"rows that the study has already count once{advice}": [
            n.name(r) for n, r in doubtful.items() if r
        ],
    }
    if changes == "refuse":
        remedy = "which stays in the study unless you pass --replace"
        text = f"it lacks some of {_earlier(found)}, {remedy}"
        remarks[text] = [old.name() for old in found.gone]
    elif changes == "replace":
        remarks["what another sheet holds too is not replaced"] = [old.name() for old in shared]
    for text, names in remarks.items():
        if names:
            warn(f"{name}: {text}: {_some(names)}", DataWarning)


def _earlier(found: Comparison) -> str:
    names = " and ".join(Path(name).name for name in found.versions if name)
    return f"what the study was told{f' from {names}' * bool(names)}"


def _difference(name: str, found: Comparison) -> InputError:
    """A row that is gone may have become a fresh one, so the two together are a change."""
    keys = {old.keys[row] for old, rows in found.gone.items() for row in rows}
    clashes = {new: [r for r in found.fresh(new) if new.keys[r] in keys] for new in found.news}
    met = {new.keys[row] for new, rows in clashes.items() for row in rows}
    what = {
        "it has other values in": [new.name(rows) for new, rows in clashes.items() if rows],
        "it lacks rows of": [
            o.name() for o, rows in found.gone.items() if {o.keys[r] for r in rows} - met
        ],
    }
    causes = [f"{text} {_some(names)}" for text, names in what.items() if names]
    causes = causes or ["it has further rows, and the others may be equal by chance"]
    return InputError(
        f"{name} differs from {_earlier(found)}: "
        f"{', and '.join(causes)}. Nothing was added. "
        "Pass --replace to correct the study, --keep to add only the rows that differ, or --new "
        "if every row of the sheet is a new measurement"
    )


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct[:5]) + f"; and {len(distinct) - 5} more" * (len(distinct) > 5)
