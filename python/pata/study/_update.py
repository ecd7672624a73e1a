"""The events that add a sheet's fresh rows to a study, and that drop those which it replaces."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pata.study._comparison import Comparison, Row
from pata.study._ledger import Entry, Event, Ledger
from pata.study._rows import Run
from pata.support import InputError, is_number
from pata.tasks import THREE_DIGITS, Config, Data, as_data, kind_of


class Update:
    def __init__(
        self,
        ledger: Ledger,
        found: Comparison,
        olds: Sequence[Run],
        gone: dict[Run, list[int]],
        changes: str,
    ) -> None:
        """`gone` are the rows to drop."""
        self._changes = changes
        self._ledger, self._found = ledger, found
        self._live = [old for old in olds if not old.is_removed]
        self._dropped = defaultdict(set, {old: set(rows) for old, rows in gone.items()})
        self._added = defaultdict[Run, list[Data]](list)  # to a run of the study
        self._further = defaultdict[int, list[Data]](list)  # runs, by their task's number
        self._labels: dict[int, str] = {}
        self._tasks: dict[int, tuple[Entry, list[Data]]] = {}  # new ones
        tabled = (old.task for old in self._live if not found.noted.isdisjoint(old.notes))
        self._systems = {(task.label, task.system): task for task in tabled}
        self.left_out: dict[Run, list[int]] = {}  # as they were removed
        self.overgrown: dict[Run, list[int]] = {}  # new rows that only lengthen a removed run
        self.noted: list[int] = []  # the sheet's rows, by the digests that the study has
        # A run of the study goes on as one run of the sheet, and a task under one label.
        self._heirs: dict[Run, Run] = {}
        self._claims: dict[int, str | None] = {}
        shares = Counter((old, new) for new in found.news for old, _ in found.pairs[new].values())
        for (old, new), _ in shares.most_common():
            self._inherits(new, old)
        for new in found.news:
            self._take(new)

    def events(self) -> list[Event]:
        return [*self._revisions(), *self._tells()]

    def _inherits(self, new: Run, old: Run) -> bool:
        """Whether that run goes on as this one, which it does if no other has claimed it."""
        if old.is_removed:
            return True
        if self._claims.setdefault(old.task.number, new.task.label) != new.task.label:
            return False
        return self._heirs.setdefault(old, new) is new

    def _take(self, new: Run) -> None:
        task, notes, pairs, parted = new.task, new.notes[:], {}, []
        for row, (old, own) in self._found.pairs[new].items():
            if self._inherits(new, old):
                pairs[row] = old, own
            else:  # The sheet now shows it to be of another run.
                self._dropped[old].add(own)
                parted.append(row)
        counts = Counter(old for old, _ in pairs.values() if not old.is_removed)
        hosts = [old for old, _ in counts.most_common()]
        if task.label and len({old.task.number for old in hosts}) == 1:
            self._labels[hosts[0].task.number] = task.label
        named = {
            o: o.notes_under(self._labels.get(o.task.number, o.task.label))
            for o in dict(pairs.values())
        }
        for row, (old, own) in pairs.items():
            if old.rows[own] != new.rows[row] and old in counts and new.gaps(row) < old.gaps(own):
                self._dropped[old].add(own)
                self._added[old] += new.part([row])
            else:
                notes[row] = named[old][own]
        self.noted += notes
        if not (fresh := sorted(self._wanted(new) + parted)):
            return
        corrected = (
            o for o in self._found.rivals[new] if self._dropped[o] and o in self._found.gone
        )
        system = self._systems.get((task.label, task.system))
        if new.kind.rows_are_runs:  # A further result is a later run, unless it is named.
            hosts = hosts if task.label else []
        elif len({old.task.number for old in hosts}) > 1 and set(hosts[0].keys) & set(
            hosts[1].keys
        ):
            raise InputError(
                f"the study has several tasks that {new.name(fresh)} could lengthen; name the "
                "column that tells them apart, with --task"
            )
        if not hosts and (host := next((o for o in corrected if self._inherits(new, o)), None)):
            hosts = [host]
            if task.label:
                self._labels[host.task.number] = task.label
        if hosts:
            self._lengthen(hosts, new, pairs, fresh)
        elif system and (
            task.label or (new.kind.joins_by_config and task.config not in self._ledger.pending)
        ):
            self._further[system.number] += new.part(fresh)
        else:
            self._tasks.setdefault(id(task), (task, []))[1].extend(new.part(fresh))

    def _lengthen(
        self, hosts: list[Run], new: Run, pairs: dict[int, Row], fresh: list[int]
    ) -> None:
        """Each row joins the run whose row it corrects, or else that of the row before it."""
        covered = self._dropped[host := hosts[0]] | {
            own for old, own in pairs.values() if old is host
        }
        is_whole = sum(old is host for old, _ in pairs.values()) + len(fresh) == len(new.rows)
        if is_whole and len(covered) == len(host.rows):
            self._dropped[host], self._added[host] = set(range(len(host.rows))), [new.data]
            return
        vacant = {old.keys[row]: old for old in hosts for row in self._dropped[old]}
        live = {row: old for row, (old, _) in pairs.items() if old in hosts}
        shares, wanted = defaultdict[Run, list[int]](list), set(fresh)
        host = live[min(live)] if live else host
        for row, key in enumerate(new.keys):
            host = live.get(row) or vacant.get(key, host)
            shares[host] += [row] * (row in wanted)
        for old, rows in shares.items():
            self._added[old] += new.part(rows)

    def _wanted(self, new: Run) -> list[int]:
        """Its fresh rows, but for those that the user has taken out."""
        pairs, fresh = self._found.pairs[new], self._found.fresh(new)
        out = [row for row, (old, _) in pairs.items() if old.is_removed]
        removed = {pairs[row][0] for row in out}
        if not out and new.task.label and (new.task.label, new.task.system) not in self._systems:
            removed = {o for o in self._found.rivals[new] if o.is_removed and o.task.label}
        if (fresh or self._changes == "replace") and removed and not new.kind.rows_are_runs:
            if 0 < len(out) < sum(len(old.rows) for old in removed):  # It has been corrected.
                return fresh + out
            is_anew = any(old.spans(new, row) for old in removed for row in fresh)
            if (
                self._changes != "keep"
                and (not is_anew or (out and new.kind.is_stepwise))
                and fresh
            ):
                self.overgrown[new], fresh = fresh, []
        if out:
            self.left_out[new] = sorted(out)[: None if new.kind.rows_are_runs else 1]
        return fresh

    def _revisions(self) -> Iterator[Event]:
        """From the end, as a task that has no rows left lets the later ones move up."""
        runs = defaultdict(list)
        for old in self._live:
            runs[old.task.number].append(old)
        for place, task in reversed([*enumerate(self._ledger.tasks)]):
            own, label = runs[task.number], self._labels.get(task.number, task.label)
            is_changed = any(self._dropped[old] or self._added[old] for old in own)
            if is_changed or label != task.label or self._further[task.number]:
                parts = [part for old in own for part in self._revised(old)] + self._further[
                    task.number
                ]
                data = as_data("data", parts) if parts else None
                yield Event("revise", task.config, data=data, task=place, label=label)

    def _revised(self, old: Run) -> list[Data]:
        kept = old.part(set(range(len(old.rows))) - self._dropped[old])
        return old.kind.merged(kept + self._added[old])

    def _tells(self) -> Iterator[Event]:
        """Each run settles a suggestion of its configuration, which a sheet may have rounded."""
        pending = self._ledger.pending
        for task, parts in self._tasks.values():
            data = as_data("data", parts)
            runs = len(data) if kind_of(data).layout.kind.rows_are_runs else 1
            places = [place for place, config in enumerate(pending) if config == task.config]
            rounded = (place for place, own in enumerate(pending) if _rounds_to(own, task.config))
            places = sorted([*places, *(place for place in rounded if place not in places)][:runs])
            yield from (Event("retry", task.config, place) for place in places[:0:-1])
            yield Event("tell", task.config, min(places, default=None), data, label=task.label)
            pending = [config for place, config in enumerate(pending) if place not in places]


def _rounds_to(suggested: Config, written: Config) -> bool:
    """To three digits or more, or to fewer if those cut off were all but zero."""

    def is_same(exact: Any, short: Any) -> bool:
        if not (isinstance(exact, float) and is_number(short)):
            return bool(exact == short)
        is_near = abs(exact - short) <= THREE_DIGITS * abs(exact)
        return is_near and any(round(exact, digits) == short for digits in range(-6, 16))

    return all(is_same(value, written[name]) for name, value in suggested.items())
