"""What one sheet's corrections and deletions mean for the others that hold the same rows."""

from collections import Counter
from itertools import takewhile

from pata.study._comparison import Comparison
from pata.study._ledger import Ledger
from pata.study._rows import Run


def other_holders(
    ledger: Ledger, found: Comparison, file: str | None
) -> dict[str, tuple[int, ...]]:
    """The other sheets, but for those that were copied whole into this one."""
    before = {*takewhile(lambda name: name != file, ledger.sheets)}
    return {
        name: rows
        for name, rows in ledger.sheets.items()
        if name not in found.versions
        and not (name in before and found.earlier.keys() >= found.known.keys() & rows)
    }


def droppable(
    found: Comparison, olds: list[Run], holders: dict[str, tuple[int, ...]]
) -> dict[Run, list[int]]:
    """A row that a further sheet holds may be corrected by this one, but not just dropped."""
    spare = Counter(note for old in olds for note in old.notes if found.gone)
    needed = Counter[int]()
    for rows in holders.values():
        needed |= Counter(rows)
    gone: dict[Run, list[int]] = {old: [] for old in found.gone}
    for old, own in found.gone.items():
        is_spoilt = old.kind.is_stepwise and any(found.correction(old, row) for row in own)
        for row in own:
            if (
                spare[note := old.notes[row]] > needed[note]
                or is_spoilt
                or found.correction(old, row)
            ):
                spare[note] -= 1
                gone[old].append(row)
    return gone


def corrected_records(
    ledger: Ledger, found: Comparison, olds: list[Run], dropped: dict[Run, list[int]]
) -> dict[str | None, tuple[int, ...]]:
    """Other sheets are noted as holding the corrections, so that they cannot bring a slip back."""
    left = Counter(note for old in olds for note in old.notes if dropped)
    left.subtract(old.notes[row] for old, rows in dropped.items() for row in rows)
    corrected = {
        old.notes[row]: own[0].notes[own[1]]
        for old, rows in dropped.items()
        for row in rows
        if not left[old.notes[row]] and (own := found.correction(old, row))
    }
    return {
        name: tuple(corrected.get(note, note) for note in rows)
        for name, rows in ledger.sheets.items()
        if corrected and not corrected.keys().isdisjoint(rows)
    }
