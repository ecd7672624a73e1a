"""What a user is told of how a sheet compares with the study."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pata.study._comparison import Comparison
from pata.study._ledger import Ledger
from pata.study._rows import Run, RunCache
from pata.study._update import Update
from pata.support import DataWarning, InputError, is_number, warn
from pata.tasks import Config

_UNLIKELY = 3  # results that are all equal to earlier ones by chance


def remark(
    name: str,
    found: Comparison,
    update: Update,
    changes: str,
    kept: dict[Run, list[int]],
    holders: dict[str, tuple[int, ...]],
) -> None:
    """`kept` are the rows that are gone from this sheet, but that the `holders` have."""
    paired = {new: list(pairs) for new, pairs in found.pairs.items()}
    # The same results may have come of the same runs again.
    is_doubtful = changes == "refuse" and (found.is_unsure or found.is_awaited)
    doubtful = paired if is_doubtful or changes == "together" else found.doubtful
    advice = "; if some are replicates, tell just those with --new" * (changes != "together")
    remarks = {
        "what was removed from the study stays out": [
            n.name(r) for n, r in update.left_out.items()
        ],
        "new rows of a removed task stay out too, unless you pass --keep": [
            n.name(r) for n, r in update.overgrown.items()
        ],
        "what was dropped through another sheet stays out, unless you pass --keep": [
            n.name(r) for n in found.stale if (r := found.dropped(n))
        ],
        f"rows that the study has already count once{advice}": [
            n.name(r) for n, r in doubtful.items() if r
        ],
    }
    if changes == "refuse":
        remedy = "which stays in the study unless you pass --replace"
        text = f"it lacks some of {_earlier(found)}, {remedy}"
        remarks[text] = [old.name() for old in found.gone]
        remedy = "if it corrects that file, make the corrections there and tell it with --replace"
        text = f"it counts as replicates of all that another sheet holds ({remedy})"
        remarks[text] = [Path(own).name for own, count in found.repeated.items() if count > 1]
    elif changes == "replace":
        notes = {old.notes[row] for old, rows in kept.items() for row in rows}
        others = file_names(own for own, rows in holders.items() if not notes.isdisjoint(rows))
        remarks[f"what another sheet holds too stays, until you drop it from {others}"] = [
            old.name() for old, rows in kept.items() if rows
        ]
    for text, names in remarks.items():
        if names:
            warn(f"{name}: {text}: {first_few(names)}", DataWarning)


def remark_on_lookalikes(
    name: str, ledger: Ledger, found: Comparison, runs: RunCache, *, may_refuse: bool
) -> None:
    """Rounding a copy's settings or inputs, or renaming its tasks, makes its rows look new."""
    fresh = {new: rows for new in found.news if (rows := found.fresh(new))}
    wanted = {_roughly(new.task.config) for new in fresh if new.task.config not in ledger.pending}
    known = Counter[tuple[object, int]]()
    for old in runs.of(
        t for t in (*ledger.tasks, *ledger.removed) if wanted and _roughly(t.config) in wanted
    ):
        gone, place = set(found.gone.get(old, ())), _roughly(old.task.config)
        known.update(
            (place, c)
            for row, c in enumerate(old.contents)
            if row not in gone and c not in old.flags
        )
    exact = {note for new in fresh for old in found.rivals[new] for note in old.rows}
    alike = {
        new: [r for r in rows if known[place, new.contents[r]] == 1 and new.rows[r] not in exact]
        for new, rows in fresh.items()
        if (place := _roughly(new.task.config)) in wanted
    }
    if 2 * (count := sum(map(len, alike.values()))) <= sum(map(len, fresh.values())):
        return
    text = (
        f"{name} has results that the study has under another name or at nearly the same "
        f"settings: {first_few(new.name(rows) for new, rows in alike.items() if rows)}"
    )
    if may_refuse and count >= _UNLIKELY:
        raise InputError(f"{text}. Nothing was added. Leave copies out, or pass --keep to add them")
    warn(f"{text}. They count as new", DataWarning)


def _roughly(config: Config) -> frozenset[tuple[str, object]]:
    return frozenset((name, f"{v:.2g}" if is_number(v) else v) for name, v in config.items())


def remark_on_idle_replace(name: str, found: Comparison) -> None:
    """For a sheet that changed nothing, though it may be meant to replace some rows."""
    paired = {pair for pairs in found.pairs.values() for pair in pairs.values()}
    keys = {key for new in found.news for key in new.keys}
    others = [
        old.name()
        for new in found.news
        for old in found.rivals[new]
        for row, key in enumerate(old.keys)
        if key in keys
        and not (old.is_removed or (old, row) in paired or old.notes[row] in found.noted)
    ]
    if others or not found.news:
        cause = f"the study has further results of {first_few(others)}" if others else "it is empty"
        warn(f"{name} replaces nothing: {cause}. Take results out with study.remove", DataWarning)


def file_names(files: Iterable[str]) -> str:
    return " and ".join(Path(name).name for name in files if name)


def _earlier(found: Comparison) -> str:
    if (files := [*found.versions, *found.sources]) == [found.file]:
        return "what it held before"
    names = file_names(files)
    return f"what the study was told{f' from {names}' * bool(names)}"


def difference(name: str, found: Comparison, *, is_alone: bool) -> InputError:
    """A row that is gone may have become a fresh one, so the two together are a change."""
    keys = {old.keys[row] for old, rows in found.gone.items() for row in rows}
    clashes = {new: [r for r in found.fresh(new) if new.keys[r] in keys] for new in found.news}
    met = {new.keys[row] for new, rows in clashes.items() for row in rows}
    values = {old.rows[row] for old, rows in found.gone.items() for row in rows}
    is_renamed = all(new.rows[row] in values for new, rows in clashes.items() for row in rows)
    what = {
        f"it has other {'names' if is_renamed else 'values'} in": [
            new.name(rows) for new, rows in clashes.items() if rows
        ],
        "it lacks rows of": [
            o.name()
            for o, rows in found.gone.items()
            if (lost := {o.keys[r] for r in rows}) - met and not (o.kind.is_stepwise and lost & met)
        ],
    }
    causes = [f"{text} {first_few(names)}" for text, names in what.items() if names]
    causes = causes or ["it has further rows, and the others may be equal by chance"]
    return InputError(
        f"{name} differs from {_earlier(found)}: "
        f"{', and '.join(causes)}. Nothing was added. "
        f"{'Pass' if is_alone else 'Tell this file alone, and pass'} --replace to correct the "
        "study, --keep to add only the rows that differ, or --new if every row of the sheet "
        "is a new measurement"
    )


def first_few(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return "; ".join(distinct[:5]) + f"; and {len(distinct) - 5} more" * (len(distinct) > 5)
