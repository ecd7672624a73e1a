"""What tables and the commands ask of a study, beyond its public methods."""

import json
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from pata.acquisition import TASKS_FOR_A_MODEL
from pata.study._ledger import Entry, Event, Ledger
from pata.study._options import Options
from pata.study._rows import RunCache
from pata.study._setup import Setup
from pata.study._sheets import Changes, SheetTasks, events_of
from pata.study._study import Study
from pata.support import InputError, Record, to_json
from pata.tasks import Config, checked_task

Shown = TypeVar("Shown")


def study_from(setup: Setup, path: str | os.PathLike[str] | None, events: Sequence[Event]) -> Study:
    """A new study that begins with these events. If it cannot take them, no file is made."""
    for event in events:
        if event.data is not None:
            setup.checked(event.data, None)
    return object.__new__(Study)._create(setup, path, events)


def tell_sheets(
    study: Study, sheets: Sequence[SheetTasks], changes: Changes, amendments: Record
) -> list[Event]:
    """Records what is new in all of them, or nothing. Returns the events that this took."""
    events: list[Event] = []

    def decide(ledger: Ledger) -> list[Event]:
        setup, runs = study._setup_for(ledger), RunCache()
        # A spreadsheet may have rounded a configuration that the study has.
        configs = [task.config for task in (*ledger.tasks, *ledger.removed)] + ledger.pending
        find = setup.domain.finder(configs)

        def entry(task: Entry) -> Entry:
            if (place := find(row := setup.domain.schema.row(task.config))) is None:
                setup.domain.schema.warn_if_far(row)
            config = setup.domain.config(row) if place is None else configs[place]
            return Entry(config, checked_task("data", task.data, ledger.layout), task.label)

        ready = [sheet._replace(tasks=[*map(entry, sheet.tasks)]) for sheet in sheets]
        unseen = [sheet for sheet in ready if sheet.file not in ledger.sheets]
        for place, sheet in enumerate(ready):
            beside = runs.of(task for other in unseen if other is not sheet for task in other.tasks)
            own = events_of(ledger, sheet, changes, runs, beside if ready[1:] else None)
            _require_agreement(sheet, ready[:place], own)
            ledger = ledger.after(own)
            events.extend(own)
        for event in events:
            if event.data is not None:
                setup.checked(event.data, None)
        news = {
            n: v for n, v in json.loads(to_json(amendments)).items() if v != ledger.changes.get(n)
        }
        return events + [Event("amend", changes=news)] * bool(news)

    study._record(decide)
    return events


def _require_agreement(sheet: SheetTasks, earlier: list[SheetTasks], events: list[Event]) -> None:
    """Its events may not correct a file that was told in the same breath."""
    corrected = {event.file for event in events if event.rows} - {sheet.file}
    for other in (other for other in earlier if other.file in corrected):
        raise InputError(
            f"{other.name} and {sheet.name} have different values for the same row, so nothing was "
            "added. Correct both, or tell only the one that is right"
        )


def forget_sheet(study: Study, file: str) -> None:
    """It now holds suggestions, so the results that it will hold are new ones."""
    study._journal.record(
        lambda ledger: [Event("sheet", file=file, rows=())] * (file in ledger.sheets)
    )


def open_without_choosing(path: str | os.PathLike[str]) -> Study:
    """To tell or to predict, which needs none of the user's own code but a model."""
    stand_ins = {name: None for name in Options.options() if name != "model"} | {"feasible": bool}
    return object.__new__(Study)._open(path, {}, stand_ins=stand_ins)


def suggestions(study: Study, count: int, deliver: Callable[[list[Config]], Shown]) -> Shown:
    """`Study.ask_batch`, each with its predicted result if the study has a goal and a model.

    If they cannot be delivered, they do not stay pending.
    """
    configs = study.ask_batch(count)
    try:
        state = study._state()
        is_predicted = state.setup.goal and len(state.ledger.tasks) >= TASKS_FOR_A_MODEL
        rows = state.predictions(configs) if is_predicted else configs
        return deliver([*map(state.notations.written, rows)])
    except BaseException:
        for config in configs:
            study.fail(config, retry=True)
        raise
