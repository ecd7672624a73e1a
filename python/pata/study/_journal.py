"""Keeps a study's ledger and its fitted model in step with its file, if it has one."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pata._errors import InputError, StorageError, warn
from pata._forking import ForkSafeLock
from pata.models._meta_gp import MetaGP
from pata.models._model_file import from_bytes, settings_record, to_bytes
from pata.study._file import StudyFile
from pata.study._ledger import Event, Ledger
from pata.study._setup import Setup

_IN_MEMORY = ForkSafeLock()  # Not one per study, which could then not be copied.


class Journal:
    """The ledger is replaced whole, so neither a thread nor Ctrl-C can leave it half changed."""

    def __init__(self, setup: Setup, file: StudyFile | None) -> None:
        self._setup, self._file = setup, file
        self._ledger = Ledger()
        self._model: tuple[int, Any] = (0, None)  # after so many tasks

    def current(self) -> Ledger:
        """With whatever other processes have added."""
        ledger = self._ledger
        if self._file is not None:
            self._ledger = ledger = ledger.after(self._file.events_after(ledger.events))
        return ledger

    def record(self, decide: Callable[[Ledger], Sequence[Event]]) -> bool:
        """Adds the events that `decide` makes of the latest ledger: all of them, or none."""
        if self._file is None:
            with _IN_MEMORY:
                events = decide(self._ledger)
                self._ledger = self._ledger.after(events)
            return bool(events)
        ledger = self._ledger

        def catch_up(others: Sequence[Event]) -> Sequence[Event]:
            nonlocal ledger
            ledger = ledger.after(others)
            return decide(ledger)

        events = self._file.append(ledger.events, catch_up)
        self._ledger = ledger.after(events)
        return bool(events)

    def draft(self) -> "Journal":
        """A copy in memory, in which to try things out. Fits are shared, as they can be reused."""
        draft = _Draft(self._setup, None)
        draft._ledger, draft.origin = self.current(), self
        return draft

    def assume(self, event: Event) -> None:
        """On a draft."""
        self._ledger = self._ledger.after([event])

    def model(self, ledger: Ledger) -> Any:
        count = len(ledger.tasks)
        if count == 0:
            raise InputError("the study has no tasks, so it has no model yet; tell it one first")
        fitted_to, model = self._model
        if fitted_to != count:
            model = self._stored_model(count) or self._fit(ledger)
            self._model = (count, model)
        return model

    def _fit(self, ledger: Ledger) -> Any:
        model = copy.deepcopy(self._setup.model)
        tasks, configs = [t.data for t in ledger.tasks], [dict(t.config) for t in ledger.tasks]
        model.fit(tasks, configs, space=self._setup.space)
        if self._file is not None and self._file.is_for(_settings_of(model)):
            try:
                self._file.write_model(
                    len(tasks), to_bytes(model._settings, model._require_fitted())
                )
            except StorageError as error:
                warn(
                    f"the fitted model is not stored, and will be fitted again on opening: {error}"
                )
        return model

    def _stored_model(self, count: int) -> MetaGP | None:
        template = self._setup.model
        if self._file is None or type(template) is not MetaGP:
            return None
        if (archive := self._file.read_model(count)) is None:
            return None
        try:
            settings, fitted = from_bytes(archive, self._file.path)
        except StorageError as error:
            warn(f"the stored model cannot be read, so it is fitted again from the tasks: {error}")
            return None
        same = replace(settings, device=template._settings.device) == template._settings
        return MetaGP._restore(template._settings, fitted) if same else None


def _settings_of(model: Any) -> dict[str, Any] | None:
    return settings_record(model._settings) if type(model) is MetaGP else None


class _Draft(Journal):
    origin: Journal

    def model(self, ledger: Ledger) -> Any:
        return self.origin.model(ledger)
