"""What has happened to a study, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pata.tasks import Config, Data, Layout, kind_of


class Told(NamedTuple):
    """A task of a study.

    config: the configuration that was measured.
    data: its `Trajectory` or `Samples`.
    """

    config: Config
    data: Data


@dataclass(frozen=True)
class Event:
    """One call that changed a study: an ask, a tell, or a failure for good or for now."""

    kind: Literal["ask", "tell", "fail", "retry"]
    config: Config
    settles: int | None = None  # the place, among the pending, of the suggestion that it ends
    data: Data | None = None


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

    def after(self, events: Sequence[Event]) -> "Ledger":
        """A new ledger with these events applied."""
        if not events:
            return self
        lists = (self.tasks[:], self.pending[:], self.settled[:], self.failed[:])
        ledger = Ledger(self.events, self.asks, *lists, self.layout)
        for event in events:
            ledger._apply(event)
        return ledger

    def learned_up_to(self, count: int) -> "Ledger":
        """The ledger in which all tasks after the first `count` are still pending."""
        later = [task.config for task in self.tasks[count:]]
        return replace(self, tasks=self.tasks[:count], pending=self.pending + later)

    def _apply(self, event: Event) -> None:
        ended = [] if event.settles is None else [self.pending.pop(event.settles)]
        self.events += 1
        if event.kind == "ask":
            self.asks += 1
            self.pending.append(event.config)
            return
        self.failed = [config for config in self.failed if config != event.config]
        if event.data is not None:
            self.tasks.append(Told(event.config, event.data))
            self.layout = kind_of(event.data).layout.following(self.layout)
            self.settled += ended
        elif event.kind == "fail":
            self.failed.append(event.config)
