"""A spreadsheet of measurements, as a study."""

import os
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

from pata.acquisition import CostColumn
from pata.models import Logarithms, Model, as_learner
from pata.study import (
    Event,
    Ledger,
    Options,
    RunCache,
    Setup,
    SheetTasks,
    Study,
    Validation,
    events_of,
    goals_on_scale,
    state_of,
    study_from,
    suggestions,
)
from pata.support import InputError, places_of, takes_options
from pata.tables._choices import Choices
from pata.tables._plausibility import warn_of_ties
from pata.tables._predictions import Predictor, frame_of
from pata.tables._reader import TableReader
from pata.tables._roles import Roles
from pata.tables._scales import warn_of_bounds, warn_of_delay, warn_of_output_bounds
from pata.tables._spaces import space_of, spanned_in
from pata.tables._study_tables import columns_record, with_costs
from pata.tables.files._sheets import sheets_of
from pata.tables.layout._search import find_columns
from pata.tables.units._record import Units
from pata.tasks import Config, Data, Layout, Pool, Schema, Space, pool_within, runs_of


class TableTask(NamedTuple):
    label: str | None
    config: Config
    data: Data


class Table:
    """One long table of measurements: a data frame, a text file such as CSV, or a workbook.

    Columns go by name or by number from one, as a list or as one text with commas.
    """

    @takes_options(Roles)
    def __init__(self, source: Any, *, model: Model | None = None, **roles: Any) -> None:
        """source: the file's path, a data frame, or a dict of columns. Or a list of paths or
            frames, such as one for each run.
        model: a `MetaGP` with settings of your own, or any model that a `Study` takes.
        """
        given, self._learner = Roles(**roles), as_learner(model)
        is_several = isinstance(source, list | tuple) and source and all(map(_is_table, source))
        self._sources = list(source) if is_several else [source]
        if not (self._sources[1:] or given.keys or given.readings):
            raise InputError("name config columns or a task column, to tell the tasks apart")
        sheets = sheets_of("source", self._sources[0], sheet=given.sheet, encoding=given.encoding)
        labels = dict.fromkeys(given.categorical + given.keys[len(given.config) :], ())
        first = find_columns(sheets, given.used, decimal=given.decimal, labels=labels, roles=given)
        titles = {name: first.title(name) if name.isdecimal() else name for name in first.places}
        if len(set(titles.values())) < len(titles):
            titles = {name: name for name in first.places}
        reader = self._reader = TableReader(
            given.titled(titles), Units(), takes_gaps=self._learner.takes_gaps
        )
        reader.first, reader.has_header = first.sheet.source, first.header is not None
        first = replace(first, places={titles[name]: place for name, place in first.places.items()})
        if (kind := reader.kind.kind).rows_are_runs and given.keys:  # Reading so many takes long.
            for systems in first.least_unique(reader.roles.keys):
                self._learner.require_capacity(Layout(kind, 0, len(given.outputs)), systems)
        self._sheets = reader.sheets_together(first, self._sources)
        if not given.keys:
            self._sheets = _named_by_file(self._sheets)
        self._events, self._ledger = _told(self._sheets, notes_rows=len(self._sheets) > 1)

    @property
    def tasks(self) -> list[TableTask]:
        """The named triples (label, config, data), in the table's order and units.

        Each trajectory has its own, even if several have one label.
        """
        is_split = self._reader.kind.kind.is_stepwise
        return [
            TableTask(task.label, dict(task.config), data)
            for task in self._ledger.tasks
            for data in (runs_of(task.data) if is_split else [task.data])
        ]

    @takes_options(Choices, Options, seed=0, goal=None)
    def study(self, *, path: str | os.PathLike[str] | None = None, **options: Any) -> Study:
        """A study that has been told these tasks. It takes and gives the table's units.

        path: as for `Study`.
        """
        choices, seen = Choices.taken_from(options), [task.config for task in self._ledger.tasks]
        if not self._reader.roles.config:
            raise InputError(
                "there is nothing to choose without config columns; use the table's own predict "
                "and validate"
            )
        if (
            choices.pool is None
            and not choices.bounds
            and seen
            and seen.count(seen[0]) == len(seen)
        ):
            raise InputError("the table has one configuration, so no ranges; give bounds or a pool")
        warn_of_bounds(self._reader, self._ledger.tasks, choices)
        space = space_of(self._reader, seen, choices)
        if choices.pool is None and not choices.constraints:
            warn_of_ties(seen)
        if isinstance(options.get("cost"), str):
            options["cost"] = self._cost(options["cost"], choices.pool)
        return self._study_in(space, path, options, spanned_in(self._reader, choices))

    @takes_options(Choices, Options, seed=0, goal=None)
    def suggest(self, n: int = 1, **options: Any) -> Any:
        """A data frame of the configurations to measure next.

        With a goal, it also has the mean and the sd of what each is predicted to give.

        n: how many.
        """
        return suggestions(self.study(**options), n, frame_of)

    def predict(self, at: Any, *, given: Any = None) -> Any:
        """A data frame with each output's mean, sd and 95% interval, for each row of `at`.

        `at` names systems by configuration or by task, with inputs (by default, an even grid) or
        with states and controls. `given` holds a few measurements of systems that are new. For
        recordings, `at` is a log whose readings are empty where they are to be forecast.
        """
        return Predictor(self._reader, state_of(self._study)).predict(at, given)

    def identify(self, given: Any) -> Any:
        """A data frame with the estimate and the sd of each parameter of the system in `given`.

        given: its measurements, with a column for any parameter that is known.
        """
        return Predictor(self._reader, state_of(self._study)).identify(given)

    def validate(self, *, folds: int | None = None) -> Validation:
        """As `Study.validate`. It needs no configurations."""
        return self._study.validate(folds=folds)

    def __repr__(self) -> str:
        return f"<Table: {len(self._ledger.tasks)} tasks>"

    @cached_property
    def _study(self) -> Study:
        """That of `study()`, which is never asked and so needs nothing to choose from."""
        if not (seen := [task.config for task in self._ledger.tasks]):
            raise InputError("the table has no rows of data")
        has_configs = bool(self._reader.roles.config)
        space = (
            space_of(self._reader, seen, Choices()) if has_configs else pool_within(Schema({}), [])
        )
        return self._study_in(space, None, {"seed": 0}, [])

    def _study_in(
        self, space: Space | Pool, path: Any, options: dict[str, Any], spanned: list[str]
    ) -> Study:
        reader, roles = self._reader, self._reader.roles
        logged = (
            tuple(p for p, n in enumerate(own) if n in roles.log)
            for own in (roles.inputs, roles.outputs)
        )
        if options.get("model") is None:
            options["model"] = self._learner.model
        columns = columns_record(reader) | {"has_header": reader.has_header, "is_of_table": True}
        columns["spanned"] = spanned
        is_noted = path is None or len(self._sheets) > 1
        events = self._events if is_noted else _told(self._sheets, notes_rows=True)[0]
        amendment = Event("amend", changes={"columns": columns})
        if options.get("goal"):
            options["goal"] = goals_on_scale(options["goal"], self._ledger.after([amendment]))
        setup = Setup(space, Logarithms(*logged), **options)
        warn_of_output_bounds(reader, self._ledger.tasks, setup.learner)
        warn_of_delay(reader, setup.learner)
        return study_from(setup, path, [*events, amendment])

    def _cost(self, text: str, pool: Any) -> CostColumn | str:
        """The text itself, if no table has a column of that name."""
        pools = [] if pool is None or isinstance(pool, Pool) else [pool]
        for sources in [] if places_of(text, self._reader.roles.config) else [pools, self._sources]:
            empty = CostColumn(text, [], [], is_of_results=sources is self._sources)
            if (cost := with_costs(empty, self._reader, sources)).costs:
                return cost
        return self._reader.configs.with_bare_numbers("the cost", text)


def study_of(table: Table) -> Study:
    return table._study


def has_choices(table: Table) -> bool:
    return bool(table._reader.roles.config)


def _is_table(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "columns")


def _named_by_file(sheets: list[SheetTasks]) -> list[SheetTasks]:
    """Where no column tells tasks apart, each file is one. Its folder is no one else's business."""
    counts, named = Counter[str](), []
    for sheet in sheets:
        counts[name := PurePath(sheet.name).name] += 1
        label = name + f" ({counts[name]})" * (counts[name] > 1)
        named.append(sheet._replace(tasks=[task._replace(label=label) for task in sheet.tasks]))
    return named


def _told(sheets: list[SheetTasks], *, notes_rows: bool) -> tuple[list[Event], Ledger]:
    """Noting its rows is wasted on one sheet whose study can be told no other."""
    if not notes_rows:
        events = [Event("tell", t.config, data=t.data, label=t.label) for t in sheets[0].tasks]
        return events, Ledger().after(events)
    events, ledger, runs = [], Ledger(), RunCache()
    for sheet in sheets:
        events += (own := events_of(ledger, sheet, "together", runs))
        ledger = ledger.after(own)
    return events, ledger
