"""What has happened to a study, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pata.support import Record
from pata.tasks import Config, Data, Layout, kind_of, layout_of, with_limits_valued

FRAME = "<data frame "  # begins the name of a sheet that has no file


class Told(NamedTuple):
    """A task of a study.

    config: the configuration that was measured.
    data: its `Samples`, `Trajectory` or `Recording`. A plain result has its numbers in `y`.
    """

    config: Config
    data: Data


class Entry(NamedTuple):
    """A task, with the name that a sheet gave it."""

    config: Config
    data: Data
    label: str | None = None
    number: int = -1  # of the event that told or last revised it

    @property
    def system(self) -> frozenset[Any]:
        """Its configuration, as a key."""
        return frozenset(self.config.items())


@dataclass(frozen=True)
class Event:
    """One change to a study. A retry is a failure that may be suggested again.

    A revision gives a task other data, or with none drops it. An amendment changes the setup.
    A sheet notes the rows that a file held.
    """

    kind: Literal["ask", "tell", "fail", "retry", "remove", "revise", "amend", "sheet"]
    config: Config = field(default_factory=dict)
    settles: int | None = None  # the place, among the pending, of the suggestion that it ends
    data: Data | None = None
    task: int | None = None  # the place of the one that is removed or revised
    label: str | None = None
    changes: Record | None = None
    file: str | None = None  # of a sheet; a data frame has none
    rows: tuple[int, ...] | None = None  # their digests
    batch: list[list[int]] | None = None  # those of what dates or names them


@dataclass
class Ledger:
    """The tasks and suggestions of a study after its first `events` events."""

    events: int = 0
    asks: int = 0  # With the seed, this is all the random state that there is.
    tasks: list[Entry] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    pending: list[Config] = field(default_factory=list)
    settled: list[Config] = field(default_factory=list)  # The rig may have met these only nearly.
    failed: list[Config] = field(default_factory=list)
    layout: Layout | None = None  # of the tasks
    revision: int = 0  # how often the tasks or the space have changed
    changes: Record = field(default_factory=dict)  # to the setup's record
    sheets: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by file, the latest last
    batches: dict[str, list[list[int]]] = field(default_factory=dict)  # of those sheets

    @property
    def unbounded(self) -> list[str]:
        """The parameters whose ranges are only those of a table's rows. Nobody set them."""
        return [] if "space" in self.changes else self.changes.get("columns", {}).get("spanned", [])

    def after(self, events: Sequence[Event]) -> "Ledger":
        """A new ledger with these events applied."""
        if not events:
            return self
        copies: dict[str, Any] = {n: v[:] for n, v in vars(self).items() if isinstance(v, list)}
        ledger = replace(self, **copies)
        for event in events:
            ledger._apply(event)
        if ledger.revision != self.revision:
            valued = with_limits_valued([task.data for task in ledger.tasks])
            ledger.tasks = [
                t if d is t.data else t._replace(data=d)
                for t, d in zip(ledger.tasks, valued, strict=True)
            ]
        return ledger

    def as_learned_by(self, earlier: "Ledger") -> "Ledger":
        """With the tasks that were told since then as pending, if nothing else has changed."""
        later = [task.config for task in self.tasks[len(earlier.tasks) :]]
        if self.revision != earlier.revision + len(later):
            return self
        return replace(
            self, tasks=earlier.tasks, pending=self.pending + later, revision=earlier.revision
        )

    def _apply(self, event: Event) -> None:
        ended = [] if event.settles is None else [self.pending.pop(event.settles)]
        self.events += 1
        if event.kind == "ask":
            self.asks += 1
            self.pending.append(event.config)
        elif event.rows is not None:
            others = {file: rows for file, rows in self.sheets.items() if file != event.file}
            own = {event.file or f"{FRAME}{self.events}>": event.rows} if event.rows else {}
            self.sheets = others | own
            if event.batch is not None:
                self.batches = self.batches | dict.fromkeys(own, event.batch)
        elif event.changes is not None:
            self.revision += "space" in event.changes
            self.changes = self.changes | event.changes
        elif event.task is not None:
            self._revise(event.task, event)
        else:
            self.failed = [config for config in self.failed if config != event.config]
            self.failed += [event.config] * (event.kind == "fail")
            if event.data is not None:
                self._add(event, event.data)
                self.settled += ended

    def _add(self, event: Event, data: Data) -> None:
        self.revision += 1
        self.layout = (own := kind_of(data).layout).following(self.layout)
        if any(own.names) and own.names != self.layout.names:
            # Up to format 2, data with other names went by place. A fit to it may be wrong.
            data, is_moved = self.layout.adopt(data)
            self.revision += is_moved
        self.tasks.append(Entry(event.config, data, event.label, self.events))

    def _revise(self, place: int, event: Event) -> None:
        self.revision += 1
        if event.data is not None:
            self.tasks[place] = Entry(event.config, event.data, event.label, self.events)
            return
        entry = self.tasks.pop(place)
        self.removed += [entry] * (event.kind == "remove")
        self.settled = [config for config in self.settled if config != entry.config]
        self.layout = layout_of([task.data for task in self.tasks]) if self.tasks else None
