"""Keeps a study's ledger in step with its file, if it has one."""

from collections.abc import Callable, Sequence

from pata.study._file import StudyFile
from pata.study._ledger import Event, Ledger
from pata.support import ForkSafeLock

_IN_MEMORY = ForkSafeLock()  # Not one per study, which could then not be copied.


class Journal:
    """The ledger is replaced whole, so neither a thread nor Ctrl-C can leave it half changed."""

    def __init__(self, file: StudyFile | None) -> None:
        self.file, self._ledger = file, Ledger()

    def current(self) -> Ledger:
        """With whatever other processes have added."""
        ledger = self._ledger
        if self.file is not None:
            self._ledger = ledger = ledger.after(self.file.events_after(ledger.events))
        return ledger

    def record(self, decide: Callable[[Ledger], Sequence[Event]]) -> int:
        """Adds the events that `decide` makes of the latest ledger: all of them, or none.

        Returns the number of the last, or zero if there was none.
        """
        if self.file is None:
            with _IN_MEMORY:
                events = decide(self._ledger)
                self._ledger = self._ledger.after(events)
                return self._ledger.events * bool(events)
        ledger = self._ledger

        def catch_up(others: Sequence[Event]) -> Sequence[Event]:
            nonlocal ledger
            ledger = ledger.after(others)
            return decide(ledger)

        events = self.file.append(ledger.events, catch_up)
        self._ledger = ledger = ledger.after(events)
        return ledger.events * bool(events)
