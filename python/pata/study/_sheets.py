"""Tells a study the rows of a sheet that it does not have yet. docs/tables.md has the rules."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pata.study._batches import Batch, is_further_batch, warn_of_same_samples
from pata.study._comparison import UNNOTED, Comparison
from pata.study._ledger import Entry, Event, Ledger
from pata.study._rows import Run, RunCache, holds_logarithms, on_known_clocks
from pata.study._sheet_messages import (
    difference,
    file_names,
    first_few,
    remark,
    remark_on_idle_replace,
    remark_on_lookalikes,
)
from pata.study._sheet_records import corrected_records, droppable, other_holders
from pata.study._shifts import warn_of_mirrored_inputs, warn_of_shift, warn_of_shifted_settings
from pata.study._update import Update
from pata.support import DataWarning, InputError, stretches, warn

# What to do where a sheet differs from what it held before. With "new", no row is an old one. So it
# is for a file that is given "together" with others, unless it plainly overlaps them.
Changes = Literal["refuse", "replace", "keep", "new", "together"]


class SheetTasks(NamedTuple):
    """Their configurations and columns are spelt as the study's are."""

    name: str  # for messages
    file: str | None
    tasks: list[Entry]
    is_dated: bool = False  # Its logs count from the study's own origin.
    period: float | None = None  # after which their clock shows zero again
    batch: Batch = Batch()


def events_of(
    ledger: Ledger,
    sheet: SheetTasks,
    changes: Changes,
    runs: RunCache,
    beside: Sequence[Run] | None = None,
) -> list[Event]:
    """`beside` is None for a file that is told alone, and else the runs of the other new files."""
    news, systems = runs.of(sheet.tasks), {task.system for task in sheet.tasks}
    file, told = _noted_as(ledger, sheet.file), (ledger.tasks, ledger.removed)
    # Other systems matter only to a sheet that may be a version of one that had them.
    is_met = any(task.system in systems for tasks in told for task in tasks)
    is_wide = changes != "together" and (is_met or file in ledger.sheets)
    live, removed = (
        [t for t in tasks if is_wide or (is_met and t.system in systems)] for tasks in told
    )
    olds = runs.of(live) + runs.of(removed, is_removed=True)
    if changes == "new" and beside is not None and _is_unchanged(ledger, file, news):
        changes = "refuse"  # The flag was meant for another file.
    is_open = changes in ("refuse", "together") and file not in ledger.sheets
    if is_open and sheet.batch.cells and is_further_batch(ledger, sheet.batch, news, olds):
        changes = "new"
    if changes != "new" and not sheet.is_dated:
        news = on_known_clocks(news, olds, sheet.period)
    found = Comparison(
        ledger,
        [] if changes == "new" else olds,
        news,
        file,
        changes,
        beside or (),
        is_own_version=changes == "replace" and beside is None and file == sheet.file,
    )
    _require_same_scales(sheet.name, found)
    if (
        not ledger.sheets
        and ledger.tasks
        and news
        and holds_logarithms(runs.of(ledger.tasks), news)
    ):
        warn(
            f"{sheet.name} has values far beyond the study's, which look like their logarithms. If "
            "they are, make the study again from all your sheets, with "
            "Table(..., log=...).study(path=...)",
            DataWarning,
        )
    if changes in ("together", "refuse"):
        # Where several systems are told again, the remarks say so.
        others = [
            own for own, count in found.repeated.items() if changes == "together" or count == 1
        ]
        warn_of_same_samples(sheet.name, ledger, sheet.batch, others)
    has_fresh = any(map(found.fresh, news))
    are_replicates = changes == "together" and has_fresh and _are_replicates(sheet.name, found)
    if are_replicates:
        found = Comparison(ledger, [], news, file, "new")
    elif changes == "refuse" and has_fresh and (found.gone or found.is_unsure):
        raise difference(sheet.name, found, is_alone=beside is None)
    holders = other_holders(ledger, found, file) if found.gone else {}
    gone = droppable(found, olds, holders)
    if changes == "replace":
        _require_replaceable(sheet.name, ledger, found)
    dropped = gone if changes == "replace" else {}
    update = Update(ledger, found, olds, dropped, changes)
    events = update.events()
    if changes not in ("new", "keep") and not are_replicates:
        remark_on_lookalikes(sheet.name, ledger, found, runs, may_refuse=changes == "refuse")
    if changes != "replace":
        fresh = {id(new.task): new.task for new in news if found.fresh(new)}
        warn_of_shift(sheet.name, ledger.tasks, [*fresh.values()])
        warn_of_mirrored_inputs(sheet.name, ledger.tasks, [*fresh.values()])
        if not found.is_awaited:
            configs = ([task.config for task in own] for own in (ledger.tasks, fresh.values()))
            warn_of_shifted_settings(sheet.name, *configs)
    if changes == "replace" and beside is None and not events:
        remark_on_idle_replace(sheet.name, found)
    _require_one_config_each(sheet.name, ledger.after(events))
    kept = {old: [r for r in rows if r not in gone[old]] for old, rows in found.gone.items()}
    remark(sheet.name, found, update, changes, kept, holders)
    # What is gone stays noted until the user has said what it means.
    rows = update.noted + [
        old.notes[row] for old in gone for row in gone[old] if changes == "refuse"
    ]
    records = corrected_records(ledger, found, olds, dropped)
    if found.gone and not (found.is_unsure and changes == "refuse"):
        records |= dict.fromkeys(sorted(found.versions.keys() - {UNNOTED}), ())
    if file != sheet.file:  # It has moved.
        records |= {name: () for name in found.versions if name == file}
    records.pop(sheet.file, None)
    events += [Event("sheet", file=name, rows=own) for name, own in records.items()]
    if sorted(rows) != sorted(ledger.sheets.get(sheet.file or "", ())):
        events.append(Event("sheet", file=sheet.file, rows=tuple(rows), batch=sheet.batch.record))
    return events


def _is_unchanged(ledger: Ledger, file: str | None, news: list[Run]) -> bool:
    notes = (note for new in news for note in new.notes)
    return sorted(notes) == sorted(ledger.sheets.get(file or "", ()))


def _are_replicates(name: str, found: Comparison) -> bool:
    """Whether a file's rows are all its own, though an earlier one of its table has some alike."""
    if found.is_unsure or found.has_coarse_copies:
        shared = {new: list(pairs) for new, pairs in found.pairs.items() if pairs}
        if found.is_unsure or 2 * sum(map(len, shared.values())) > sum(
            len(n.rows) for n in found.news
        ):
            warn(
                f"{name} has rows of an earlier file, which may be equal by chance, so they count "
                f"as replicates: {first_few(new.name(rows) for new, rows in shared.items())}. If "
                "they are copies, leave them out or name the runs in a --task column",
                DataWarning,
            )
        return True
    clashes = [found.correction(old, row) for old, rows in found.gone.items() for row in rows]
    rows = first_few(new.name([row]) for new, row in filter(None, clashes))
    earlier = file_names([*found.versions, *found.sources])
    is_copy = 2 * sum(map(len, found.pairs.values())) > sum(len(new.rows) for new in found.news)
    # A coarse sensor repeats most of a run, and differs here and there all along it.
    is_scattered = any(
        stretches(sorted(own))[2:] for old, own in found.gone.items() if not old.kind.rows_are_runs
    )
    if rows and (is_copy or not found.sources) and not is_scattered:
        raise InputError(
            f"{name} repeats {earlier}, but has other values in {rows}. Give "
            "only the file that is right or, if all are measurements, name the runs in a --task "
            "column"
        )
    if rows:
        warn(
            f"{name} has rows of {earlier}, but other values in {rows}; all its "
            "rows count as replicates",
            DataWarning,
        )
    return bool(rows)


def _require_same_scales(name: str, found: Comparison) -> None:
    for new, rivals in found.rivals.items():
        for old in (old for old in rivals if old.notes[0] not in found.noted):
            if not found.pairs[new] and old.holds_logarithms_of(new):
                raise InputError(
                    f"for {new.name()}, the study holds the logarithms of what {name} has. Make "
                    "the study again from your sheet, with Table(..., log=...).study(path=...)"
                )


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
