"""Pairs the rows of a sheet with those of a study.

The study notes which rows each file held. Those of the sheet that pair with none of the study's
are *fresh*. Those of its earlier version that pair with none of the sheet's are *gone*.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pata.study._ledger import Ledger
from pata.study._rows import Run
from pata.support import stretches

Row = tuple[Run, int]


class Comparison:
    """corrects: whether the user has said that the sheet corrects an earlier one."""

    def __init__(
        self,
        ledger: Ledger,
        olds: Sequence[Run],
        news: Sequence[Run],
        file: str | None,
        *,
        corrects: bool,
    ) -> None:
        self.olds, self.news = olds, news
        self.noted = set[int]().union(*ledger.sheets.values())
        self.pairs: dict[Run, dict[int, Row]] = {new: {} for new in news}
        self._free = {old: dict.fromkeys(range(len(old.rows))) for old in olds}
        systems = defaultdict(list)
        for old in olds:
            systems[old.task.system].append(old)
        self.rivals = {new: list(filter(new.may_be, systems[new.task.system])) for new in news}
        digests = {run: set(run.rows) for run in (*olds, *news)}
        shared = {(o, n): digests[o] & digests[n] for n in news for o in self.rivals[n]}
        common = set[int]().union(*shared.values())
        self.earlier = self._earlier_version(ledger, file, common, corrects=corrects)
        for old, new in sorted(shared, key=lambda pair: (-len(shared[pair]), pair[0].is_removed)):
            self._pair(old, new)
        paired = {row for pairs in self.pairs.values() for row in pairs.values()}
        # Rows that no file is known to have held, such as a script's, count as one sheet.
        unnoted = {(o, r) for o in olds for r, own in enumerate(o.rows) if own not in self.noted}
        self._unnoted = unnoted if 2 * len(unnoted & paired) >= max(len(unnoted), 3) else set()
        self.gone = self._missed(paired) if self.earlier else self._contradicted()
        self._replaced = self.earlier & Counter(ledger.sheets.get(file or "", ()))
        self._replaced -= Counter(row for old in olds for row in old.rows)

    def fresh(self, new: Run) -> list[int]:
        return [row for row in range(len(new.rows)) if row not in self.pairs[new]]

    def doubtful(self, new: Run) -> list[int]:
        """Plain results that equal another sheet's, as a replicate may."""
        pairs = self.pairs[new].items() if new.kind.rows_are_runs else ()
        others = ((row, pair) for row, pair in pairs if pair not in self._unnoted)
        return [r for r, (o, own) in others if o.rows[own] not in self.earlier and not o.is_removed]

    def takes_back(self, digest: int) -> bool:
        """Whether the file held this row before, and a later sheet has replaced it."""
        return digest in self._replaced

    def _earlier_version(
        self, ledger: Ledger, file: str | None, common: set[int], *, corrects: bool
    ) -> Counter[int]:
        """Its rows. The sheet holds half of them; or it is in the same file, and looks corrected.

        A file whose rows are all unlike its earlier ones was used again, as for each week's runs.
        """
        known = {
            row: pair
            for old in self.olds
            for row, *pair in zip(old.rows, old.keys, old.contents, strict=True)
        }
        unasked = [new for new in self.news if new.task.config not in ledger.pending]
        others = [
            own
            for n in unasked
            for own in zip(n.rows, n.keys, n.contents, strict=True)
            if own[0] not in common
        ]
        keys, contents = ({own[part] for own in others} for part in (1, 2))
        found, size = Counter[int](), sum(len(new.rows) for new in self.news)
        for name, rows in ledger.sheets.items():
            rest = [known[row] for row in rows if row not in common and row in known]
            is_moved = all(content in contents for _, content in rest)
            alike = (held := sum(row in common for row in rows)) + sum(
                is_moved or key in keys for key, _ in rest
            )
            is_alike = 2 * alike >= min(len(rows), size)
            if name == file and (is_alike or (corrects and unasked)):
                return Counter(rows)
            if 2 * held >= len(rows) > 1 or (corrects and 2 * alike >= len(rows)):
                found |= Counter(rows)
        return found

    def _pair(self, old: Run, new: Run) -> None:
        free, exact, by_key, found = self._free[old], defaultdict(list), defaultdict(list), {}
        for row in reversed(free):
            exact[old.rows[row]].append(row)
        for row in (left := self.fresh(new) if free else []):
            if exact[new.rows[row]]:
                found[row] = exact[new.rows[row]].pop()
        for row in sorted(free.keys() - set(found.values())):
            by_key[old.keys[row]].append(row)
        for row in (row for row in left if row not in found):
            for own in (own for own in by_key[new.keys[row]] if old.grows_into(own, new, row)):
                by_key[new.keys[row]].remove(found.setdefault(row, own))
                break
        rest = [row for row in left if row not in found]
        # Replicates may well share a few points, such as the zero that they start from.
        overlaps = len(stretches(rest)) < 2 and not any(by_key[new.keys[row]] for row in rest)
        is_known = any(old.rows[row] in self.earlier for row in found.values())
        if old.kind.rows_are_runs or is_known or overlaps or _is_most(len(found), old, new):
            for row, own in found.items():
                self.pairs[new][row] = old, own
                del free[own]

    def _missed(self, paired: set[Row]) -> dict[Run, list[int]]:
        missed = self.earlier - Counter(old.rows[row] for old, row in paired)
        gone = defaultdict(list)
        for old, row in ((own, row) for own, rows in self._free.items() for row in rows):
            if missed[old.rows[row]] and not old.is_removed:
                missed[old.rows[row]] -= 1
                gone[old].append(row)
        return dict(gone)

    def _contradicted(self) -> dict[Run, list[int]]:
        """Without an earlier version, what is gone is what a near copy has other values for."""
        gone: dict[Run, list[int]] = {}
        for new, pairs in self.pairs.items():
            keys, counts = (
                {new.keys[r] for r in self.fresh(new)},
                Counter(o for o, _ in pairs.values()),
            )
            for old in (old for old in self.rivals[new] if not old.is_removed):
                is_copy = not old.kind.rows_are_runs and _is_most(counts[old], old, new)
                clashes = (row for row in self._free[old] if old.keys[row] in keys)
                if rows := [row for row in clashes if is_copy or (old, row) in self._unnoted]:
                    # A wrong state spoils the step from it too, which is known by that state.
                    gone[old] = list(self._free[old]) if old.kind.is_stepwise else rows
        return gone


def _is_most(count: int, *runs: Run) -> bool:
    return 2 * count > min(len(run.rows) for run in runs)
