"""What a user is told of how a sheet compares with the study."""

from collections.abc import Iterable
from pathlib import Path

from pata.study._comparison import Comparison
from pata.study._rows import Run
from pata.study._update import Update
from pata.support import DataWarning, InputError, warn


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
        remarks[text] = [Path(own).name for own in found.repeated]
    elif changes == "replace":
        notes = {old.notes[row] for old, rows in kept.items() for row in rows}
        others = file_names(own for own, rows in holders.items() if not notes.isdisjoint(rows))
        remarks[f"what another sheet holds too stays, until you drop it from {others}"] = [
            old.name() for old, rows in kept.items() if rows
        ]
    for text, names in remarks.items():
        if names:
            warn(f"{name}: {text}: {first_few(names)}", DataWarning)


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
    what = {
        "it has other values in": [new.name(rows) for new, rows in clashes.items() if rows],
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
