"""What has happened to a study, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pata.support import Record
from pata.tasks import Config, Data, Layout, kind_of, layout_of


class Told(NamedTuple):
    """A task of a study.

    config: the configuration that was measured.
    data: its `Samples`, `Trajectory` or `Recording`. A plain result has its numbers in `y`.
    """

    config: Config
    data: Data


@dataclass(frozen=True)
class Event:
    """One call that changed a study. A retry is a failure that may be suggested again."""

    kind: Literal["ask", "tell", "fail", "retry", "remove", "space"]
    config: Config
    settles: int | None = None  # the place, among the pending, of the suggestion that it ends
    data: Data | None = None
    task: int | None = None  # the place of the one that is removed
    space: Record | None = None


@dataclass
class Ledger:
    """The tasks and suggestions of a study after its first `events` events."""

    events: int = 0
    asks: int = 0  # With the seed, this is all the random state that there is.
    tasks: list[Told] = field(default_factory=list)
    pending: list[Config] = field(default_factory=list)
    settled: list[Config] = field(default_factory=list)  # The rig may have met these only nearly.
    failed: list[Config] = field(default_factory=list)
    layout: Layout | None = None  # of the tasks
    revision: int = 0  # how often the tasks or the space have changed
    space: Record | None = None  # the latest, if it is no longer the first

    def after(self, events: Sequence[Event]) -> "Ledger":
        """A new ledger with these events applied."""
        if not events:
            return self
        lists = (self.tasks[:], self.pending[:], self.settled[:], self.failed[:])
        ledger = Ledger(self.events, self.asks, *lists, self.layout, self.revision, self.space)
        for event in events:
            ledger._apply(event)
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
            return
        self.revision += event.kind in ("tell", "remove", "space")
        if event.space is not None:
            self.space = event.space
            return
        if event.task is not None:
            removed = self.tasks.pop(event.task).config
            self.settled = [config for config in self.settled if config != removed]
            self.layout = layout_of([task.data for task in self.tasks]) if self.tasks else None
            return
        self.failed = [config for config in self.failed if config != event.config]
        if event.data is not None:
            self.tasks.append(Told(event.config, event.data))
            self.layout = kind_of(event.data).layout.following(self.layout)
            self.settled += ended
        elif event.kind == "fail":
            self.failed.append(event.config)
