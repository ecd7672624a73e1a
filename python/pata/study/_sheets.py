"""Tells a study the rows of a sheet that it does not have yet. docs/tables.md has the rules."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pata.study._comparison import Comparison
from pata.study._ledger import Entry, Event, Ledger
from pata.study._rows import Run, runs_in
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


def events_of(ledger: Ledger, sheet: SheetTasks, changes: Changes) -> list[Event]:
    news, systems = runs_in(sheet.tasks), {task.system for task in sheet.tasks}
    known = [task for task in ledger.tasks if changes != "together" or task.system in systems]
    olds = runs_in(known) + runs_in(ledger.removed, is_removed=True)
    found = Comparison(
        ledger, olds * (changes != "new"), news, sheet.file, corrects=changes == "replace"
    )
    is_changed = bool(found.gone) and any(map(found.fresh, news))
    if changes == "together":
        is_plain = any(new.kind.rows_are_runs and found.fresh(new) for new in news)
        if is_changed or (is_plain and not found.earlier):
            found = Comparison(ledger, [], news, sheet.file, corrects=False)
    elif changes == "refuse" and is_changed:
        raise _difference(sheet.name, found)
    elif changes == "replace" and not (found.earlier or found.gone):
        keys = {key for old in olds for key in old.keys}
        unasked = (new for new in news if new.task.config not in ledger.pending)
        if any(new.keys[row] in keys for new in unasked for row in found.fresh(new)):
            raise InputError(
                f"{sheet.name} is like no sheet that the study was told, so it is unclear what it "
                "replaces; correct the row in its own sheet, and tell that"
            )
    update = Update(ledger, found, olds, replaces=changes == "replace")
    events, gone = update.events(), found.gone if changes == "refuse" else {}
    _require_one_config_each(sheet.name, ledger.after(events))
    _remark(sheet.name, found, update, gone, is_together=changes == "together")
    # What is gone stays noted until the user has said what it means.
    rows = update.noted + [old.rows[row] for old in gone for row in gone[old]]
    if sorted(rows) != sorted(ledger.sheets.get(sheet.file or "", ())):
        events.append(Event("sheet", file=sheet.file, rows=tuple(rows)))
    return events


def _require_one_config_each(name: str, ledger: Ledger) -> None:
    configs: dict[str | None, object] = {}
    for task in ledger.tasks:
        if task.label and (first := configs.setdefault(task.label, task.config)) != task.config:
            raise InputError(f"{name}: the task {task.label!r} has {task.config}, but had {first}")


def _remark(
    name: str, found: Comparison, update: Update, gone: Iterable[Run], *, is_together: bool
) -> None:
    remarks = {
        "rows that it had are gone, and stay in the study unless you pass --replace": [
            old.name() for old in gone
        ],
        "what was removed from the study stays out": [
            new.name(rows) for new, rows in update.left_out.items()
        ],
    }
    if is_together:
        repeats = [new.name(pairs) for new, pairs in found.pairs.items() if pairs]
        remarks["what an earlier table holds as well counts once"] = repeats
    else:
        advice = "tell any that are replicates in a sheet of their own, with --new"
        doubtful = [new.name(rows) for new in found.news if (rows := found.doubtful(new))]
        remarks[f"rows that the study has from elsewhere count once; {advice}"] = doubtful
    for text, names in remarks.items():
        if names:
            warn(f"{name}: {text}: {_some(names)}", DataWarning)


def _difference(name: str, found: Comparison) -> InputError:
    """A row that is gone may have become a fresh one, so the two together are a change."""
    keys = {old.keys[row] for old, rows in found.gone.items() for row in rows}
    clashes = {new: [r for r in found.fresh(new) if new.keys[r] in keys] for new in found.news}
    met = {new.keys[row] for new, rows in clashes.items() for row in rows}
    what = {
        "it has other values in": [new.name(rows) for new, rows in clashes.items() if rows],
        "it lacks rows that it had of": [
            o.name() for o, rows in found.gone.items() if {o.keys[r] for r in rows} - met
        ],
    }
    return InputError(
        f"{name} differs from what the study was told: "
        f"{', and '.join(f'{text} {_some(names)}' for text, names in what.items() if names)}. "
        "Nothing was added. Pass --replace to correct the study, --keep to keep its rows beside "
        "these, or --new if every row of the sheet is a new measurement"
    )


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct[:5]) + f"; and {len(distinct) - 5} more" * (len(distinct) > 5)
