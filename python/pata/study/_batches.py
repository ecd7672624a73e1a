"""Knows a sheet of further runs by its years, dates or numbers of samples.

Replicates that are measured coarsely look much like a corrected copy of the earlier ones.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from pata.study._ledger import Ledger
from pata.study._rows import Run, digest

Batch = Mapping[str, Sequence[str]]  # the different cells of each column that names or dates runs
_COPIED, _VARIED = 0.8, 4  # of the rows that can be compared, and different ones among those


def batch_record(batch: Batch) -> list[list[int]]:
    """For each column, the digests of its title and of its first and last cell."""
    return [[*map(digest, (title, cells[0], cells[-1]))] for title, cells in batch.items()]


def is_further_batch(
    ledger: Ledger, batch: Batch, news: Sequence[Run], olds: Sequence[Run]
) -> bool:
    """Whether it names its runs otherwise than each sheet that has some of their settings."""
    own = {digest(title): {*map(digest, cells)} for title, cells in batch.items()}
    keys = Counter(key for new in news for key in new.keys)
    rows = Counter(row for new in news for row in new.rows)
    met = {
        note: (key, row)
        for old in olds
        for note, key, row in zip(old.notes, old.keys, old.rows, strict=True)
        if key in keys
    }
    if not met or not met.keys() <= set[int]().union(*ledger.sheets.values()):
        return False
    for name, notes in ledger.sheets.items():
        if not (theirs := [met[note] for note in notes if note in met]):
            continue
        comparable = (keys & Counter(key for key, _ in theirs)).total()
        equal = rows & Counter(row for _, row in theirs)
        # A copy may have been dated or numbered anew.
        is_copy = len(equal) >= _VARIED and equal.total() > _COPIED * comparable
        columns = (column for column in ledger.batches.get(name, ()) if column[0] in own)
        if is_copy or not any(own[title].isdisjoint(ends) for title, *ends in columns):
            return False
    return True
