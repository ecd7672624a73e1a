"""A spreadsheet of measurements, as a family of tasks."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas

from pata.goals import Goal
from pata.models import Fit, Logarithms, Model, as_learner
from pata.study import Study, Subject, Validation, describe, record_tasks, suggestions, validate
from pata.support import DataWarning, InputError, as_option, listing, warn
from pata.tables._choices import cost_from, narrowed
from pata.tables._grouping import TableTask, in_log_units, systems_of
from pata.tables._layout import find_columns
from pata.tables._parameters import ConfigReader
from pata.tables._plausibility import LabelCounts, warn_of_lone_rows, warn_of_ties
from pata.tables._predictions import Predictor
from pata.tables._reader import TableReader
from pata.tables._roles import Names, Roles
from pata.tables._sheets import sheets_of
from pata.tasks import Config, Family, Pool, Space, schema_of


class Table:
    """One long table of measurements: a data frame, a text file such as CSV, or a workbook.

    Columns go by name or by number from one, as a list or as one text with commas.

    source: the file's path, a data frame, or a dict of columns. Or a list of paths or frames, such
        as one for each run.
    config: the parameters that describe a system.
    inputs, outputs: what varies within a task, and what was measured. Outputs may have empty
        cells, and limits such as `<0.1`. Without inputs, each row is a run with plain results.
    sd: the outputs' error bars, as standard deviations, in the same order.
    states, controls, time, angles: the columns of runs over time. Angles are states in radians.
    readings: in place of `states`, for logs with noise, gaps, uneven steps or a hidden state.
    task: names each task. Without it, each distinct configuration is one.
    log: parameters, inputs or outputs to model on a log scale.
    integer, categorical: parameters of those kinds. A column of texts is categorical anyway.
    decimal, encoding, sheet: settle what a file leaves open.
    skip_incomplete: leave out rows with a missing value, with a warning, instead of stopping.
    model: a `MetaGP` with settings of your own, or any model that a `Study` takes.
    """

    def __init__(
        self,
        source: Any,
        *,
        config: Names = (),
        inputs: Names = (),
        outputs: Names = (),
        sd: Names = (),
        states: Names = (),
        readings: Names = (),
        controls: Names = (),
        time: str | int | None = None,
        angles: Names = (),
        task: str | int | None = None,
        log: Names = (),
        integer: Names = (),
        categorical: Names = (),
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        skip_incomplete: bool = False,
        model: Model | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in Roles.__annotations__}
        self._roles, self._learner = Roles(**given), as_learner(model)
        is_several = (
            isinstance(source, list | tuple)
            and bool(source)
            and all(isinstance(s, str | os.PathLike) or hasattr(s, "columns") for s in source)
        )
        source, *others = source if is_several else [source]
        if not (others or self._roles.config or task is not None):
            raise InputError("name config columns or a task column, to tell the tasks apart")
        sheets = sheets_of("source", source, sheet=sheet, encoding=encoding)
        columns = find_columns(sheets, self._roles.used, decimal=decimal)
        titles = {
            name: columns.title(name) if name.isdecimal() else name for name in columns.places
        }
        if len(set(titles.values())) < len(titles):
            titles = {name: name for name in columns.places}
        if len(set(columns.places.values())) < len(columns.places):
            raise InputError(
                f"{columns.sheet.source}: two of {list(columns.places)} are the same column"
            )
        self._configs, has_header = ConfigReader(self._roles, titles), columns.header is not None
        self._source = source
        source, takes_gaps = columns.sheet.source, self._learner.takes_gaps
        reader = TableReader(self._roles, titles, self._configs, source, has_header, takes_gaps)
        groups = reader.groups(columns := reader.complete_rows(columns))
        self._reader, (runs, self._step) = reader, reader.tasks(columns, groups)
        runs = reader.with_further(columns, runs, self._step, others)
        # Runs over time that no task column ties together count as tasks of their own.
        self._measured = systems_of(runs, by_config=not self._roles.states)
        logarithms = Logarithms(*self._roles.log_columns)
        self._logarithms = logarithms.with_floors([task.data for task in self._measured])
        self._tasks = in_log_units(self._measured, self._logarithms)
        self._listed = runs if self._roles.states else self._tasks
        self._labels = LabelCounts(columns, [n for n in reader.keys if reader.is_text(columns, n)])
        if not self._labels.warn_of_slips() and self._roles.inputs:
            warn_of_lone_rows(columns, groups)

    @property
    def tasks(self) -> list[TableTask]:
        """The named triples (label, config, data). Log-scaled inputs and outputs are logarithms."""
        return [task._replace(config=dict(task.config)) for task in self._listed]

    def study(
        self,
        *,
        pool: Any = None,
        bounds: Mapping[str, Any] | None = None,
        tactic: Any = "auto",
        seed: int | None = 0,
        path: str | os.PathLike[str] | None = None,
        units: str | None = None,
        replicates: bool = False,
        goal: Goal | Sequence[Goal] | None = None,
        cost: Callable[[Config], float] | str | None = None,
        constraints: Sequence[str] | str = (),
        step: Mapping[str, float] | None = None,
    ) -> Study:
        """A study that has been told these tasks.

        It chooses from `pool`, a table of configurations, or within `bounds`, as a `Space` takes
        them. A parameter without bounds keeps to the range that the table shows.

        units: of the inputs and outputs that are on a log scale. With `"table"`, the study takes
            and predicts them as the table has them, and so it does if it has a goal. With `"log"`
            it takes and predicts their logarithms, and so it does by default, with a warning.
        replicates: as for `Study`.
        goal: as for `Study`.
        cost: as for `Study`; or the name of a column of costs, in the pool or else in the table.
        constraints: as for `Space`. They also rule out rows of a pool.
        step: for some parameters, the steps in which they can be set. Steps count from the low
            end of the parameter's `bounds`, or else from zero.
        """
        model, tasks, logged = self._learner.model, self._tasks, self._roles.log_columns
        units = "table" if units is None and goal else units
        is_plain = units is not None and as_option("units", units, ("table", "log")) == "table"
        if is_plain and any(logged):
            model, tasks = self._learner.on_log_scales(*logged), self._measured
        space = narrowed(self._space(pool, bounds), step, constraints, list(bounds or ()))
        if pool is None and not constraints:
            warn_of_ties([task.config for task in tasks])
        if units is None and any(logged):
            names = (self._reader.titles[n] for n in self._roles.log if n not in self._roles.config)
            warn(
                f"this study holds the logarithms of {listing(names)}, and tell and predict go on "
                "in logarithms; pass units='table' to go on in the table's units, or units='log' "
                "if logarithms are meant",
                DataWarning,
            )
        cost = self._cost(cost, pool, space) if isinstance(cost, str) else cost
        options: dict[str, Any] = {"replicates": replicates, "goal": goal, "cost": cost}
        study = Study(space, tactic=tactic, model=model, seed=seed, path=path, **options)
        # They may well lie far outside the bounds.
        record_tasks(study, [(schema_of(space).row(task.config), task.data) for task in tasks])
        return study

    def suggest(
        self,
        n: int = 1,
        *,
        pool: Any = None,
        bounds: Mapping[str, Any] | None = None,
        tactic: Any = "auto",
        seed: int | None = 0,
        replicates: bool = False,
        goal: Goal | Sequence[Goal] | None = None,
        cost: Callable[[Config], float] | str | None = None,
        constraints: Sequence[str] | str = (),
        step: Mapping[str, float] | None = None,
    ) -> Any:
        """A data frame of the `n` configurations to measure next. See `study`.

        With a goal, it also has the mean and the sd of what each is predicted to give.
        """
        given = {name: value for name, value in locals().items() if name not in ("self", "n")}
        return pandas.DataFrame(suggestions(self.study(**given, units=None if goal else "log"), n))

    def predict(self, at: Any, *, given: Any = None) -> Any:
        """A data frame with each output's mean, sd and 95% interval, for each row of `at`.

        `at` names systems by configuration or by task, with inputs (by default, an even grid) or
        with states and controls. `given` holds a few measurements of systems that are new. For
        recordings, `at` is a log whose readings are empty where they are to be forecast.
        """
        return self._predictor.predict(at, given)

    def identify(self, given: Any) -> Any:
        """A data frame with the estimate and the sd of each parameter of the system in `given`.

        given: its measurements, with a column for any parameter that is known.
        """
        return self._predictor.identify(given)

    def validate(self, *, folds: int | None = None) -> Validation:
        """As `Study.validate`. It needs no configurations."""
        is_log = 0 in self._logarithms.inputs
        return validate(
            self._learner, self._family(), lambda: self._fit, folds, has_log_input=is_log
        )

    def __repr__(self) -> str:
        return f"<Table: {len(self._tasks)} tasks>"

    @property
    def _predictor(self) -> Predictor:
        return Predictor(self._reader, self._tasks, lambda: self._fit, self._step, self._logarithms)

    @cached_property
    def _fit(self) -> Fit:
        return self._learner.fit(self._family())

    def _family(self) -> Family:
        if not self._tasks:
            raise InputError("the table has no rows of data")
        configs = [dict(task.config) for task in self._tasks] if self._roles.config else None
        space = self._configs.pool([], configs) if configs else None
        return Family([task.data for task in self._tasks], configs, space)

    def _cost(self, text: str, pool: Any, space: Space | Pool) -> Callable[[Config], float] | str:
        """The text itself, if no table has a column of that name."""
        titles = self._reader.titles
        reader = replace(self._reader, titles={**titles, text: text}, source=None)
        sources = [] if text in schema_of(space).parameters else [pool, self._source]
        for source in (own for own in sources if own is not None and not isinstance(own, Pool)):
            columns = reader.other(
                "cost", source, self._roles.config, [text], is_first=source is self._source
            )
            if text in columns.places:
                columns = columns.only(np.flatnonzero(~columns.gaps(text, is_text=False)))
                return cost_from(columns, text, self._configs.read(columns), space)
        return text

    def _space(self, pool: Any, bounds: Any) -> Space | Pool:
        if not self._roles.config:
            raise InputError(
                "there is nothing to choose without config columns; predict and validate still work"
            )
        seen = [task.config for task in self._tasks]
        if pool is None:
            if not isinstance(bounds or {}, Mapping):
                raise InputError(
                    f"bounds is {bounds!r}; it must be a dict, such as {{'mass': (1, 2)}}"
                )
            return self._configs.space(seen, bounds or {})
        if bounds:
            raise InputError("give a pool or bounds, not both")
        rows = pool.configs if isinstance(pool, Pool) else pool
        if not len(columns := self._reader.other("pool", rows, self._roles.config)):
            raise InputError(f"{columns.sheet.source} has no rows; a pool needs at least one")
        options = self._configs.read(columns)
        self._labels.joined(columns).warn_of_slips()
        return self._configs.pool(seen, options)


def table_subject(table: Table) -> Subject:
    roles, titles = table._roles, table._reader.titles
    inputs, outputs = (
        [titles[name] for name in names]
        for names in (roles.inputs or roles.controls, roles.measured)
    )
    names = [task.label or describe(task.config) for task in table._tasks]
    family = table._family()
    return Subject(
        table._learner, family, lambda: table._fit, names, inputs, outputs, False, table._logarithms
    )
