"""Knows a sheet of further runs by its years, dates or numbers of samples.

Replicates that are measured coarsely look much like a corrected copy of the earlier ones.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import eq
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from pata.study._comparison import Row
from pata.study._ledger import Ledger
from pata.study._rows import Run, digest
from pata.support import DataWarning, warn

_COPIED, _VARIED = 0.8, 4  # of the rows that can be compared, and different ones among those


class Batch(NamedTuple):
    """What a sheet's unused columns say of its runs."""

    cells: Mapping[str, Sequence[str]] = {}  # the different ones of each that names or dates them
    names_samples: bool = False  # by more than numbers, which may start again in each sheet

    @property
    def record(self) -> list[list[int]]:
        """For each column, the digests of its title and of its first and last cell."""
        return [[*map(digest, (title, own[0], own[-1]))] for title, own in self.cells.items()]


def is_further_batch(
    ledger: Ledger, batch: Batch, news: Sequence[Run], olds: Sequence[Run]
) -> bool:
    """Whether it names its runs otherwise than each sheet that has some of their settings."""
    own = {digest(title): {*map(digest, cells)} for title, cells in batch.cells.items()}
    keys = Counter(key for new in news for key in new.keys)
    met = {
        old.notes[row]: (old, row)
        for old in olds
        for row, key in enumerate(old.keys)
        if key in keys
    }
    if not met or not met.keys() <= set[int]().union(*ledger.sheets.values()):
        return False
    for name, notes in ledger.sheets.items():
        if not (theirs := [met[note] for note in notes if note in met]):
            continue
        columns = (column for column in ledger.batches.get(name, ()) if column[0] in own)
        if not any(own[title].isdisjoint(ends) for title, *ends in columns):
            return False
        if _is_copy(theirs, [(new, row) for new in news for row in range(len(new.rows))]):
            return False  # It has been dated or numbered anew.
    return True


def warn_of_same_samples(name: str, ledger: Ledger, batch: Batch, sheets: Sequence[str]) -> None:
    """sheets: those whose settings it measures all again."""
    for other in sheets if batch.names_samples else ():
        if ledger.batches.get(other) == batch.record:
            warn(
                f"{name} has the samples of {Path(other).name} with other results, and both count; "
                "if it corrects that file, give only this one, or "
                "correct that one and tell it with --replace",
                DataWarning,
            )


def _is_copy(olds: Sequence[Row], news: Sequence[Row]) -> bool:
    """Chance makes more results differ by one last digit than it makes equal."""
    keys = [Counter(run.keys[row] for run, row in own) for own in (olds, news)]
    rows = [Counter(run.rows[row] for run, row in own) for own in (olds, news)]
    if len(equal := rows[0] & rows[1]) < _VARIED:
        return False
    distinct = [{run.rows[row]: (run, row) for run, row in own}.values() for own in (olds, news)]
    every = [*distinct[0], *distinct[1]]
    values = np.nan_to_num([run.outputs[row] for run, row in every])
    digits = [np.diff(np.unique(own)).min(initial=np.inf) for own in values.T]
    places = np.unique(np.array([run.keys[r] for run, r in every], np.uint64), return_inverse=True)
    old, new = np.split(np.column_stack([2 * places[1], values / digits]), [len(distinct[0])])
    close = scipy.spatial.KDTree(old).query_ball_point(new, 1.5, p=np.inf, return_length=True)
    near = close.sum() - len(equal)
    return (
        len(equal) > 2 * near or _equal_in_turn(olds, news) > _COPIED * (keys[0] & keys[1]).total()
    )


def _equal_in_turn(olds: Sequence[Row], news: Sequence[Row]) -> int:
    """Many replicates take the same few values by chance, but not in the same order."""
    turns = [defaultdict[int, list[int]](list) for _ in range(2)]
    for by_key, rows in zip(turns, (olds, news), strict=True):
        for run, row in rows:
            by_key[run.keys[row]].append(run.rows[row])
    return sum(sum(map(eq, own, turns[1][key])) for key, own in turns[0].items())
