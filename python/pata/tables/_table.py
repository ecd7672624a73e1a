"""A spreadsheet of measurements, as a family of tasks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas

from pata.models import Fit, Model, as_learner
from pata.study import Study, Subject, Validation, describe, validate
from pata.support import Z_95, Array, InputError, NumericalError, did_you_mean, listing, warn
from pata.tables._columns import Columns
from pata.tables._grouping import Group, TableTask, group_rows, label_key, matrix, tasks_of
from pata.tables._layout import find_columns
from pata.tables._numbers import is_missing, readings
from pata.tables._parameters import ConfigReader
from pata.tables._roles import Names, Roles
from pata.tables._sheets import sheets_of
from pata.tasks import Config, Family, Pool, Space


class Table:
    """One long table of measurements: a data frame, or a CSV, TSV, whitespace or xlsx file.

    Columns go by name or by number from one, as a list or as one text with commas.

    source: the file's path, a data frame, or a dict of columns.
    config: the parameters that describe a system.
    inputs, outputs: what varies within a task, and what was measured. Or, for runs over time:
    states, controls, time, angles: a run's columns, and which states are angles in radians.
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
        states: Names = (),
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
        sheets = sheets_of("source", source, sheet=sheet, encoding=encoding)
        columns = self._complete(find_columns(sheets, self._roles.used, decimal=decimal))
        self._titles = {
            name: columns.title(name) if name.isdecimal() else name for name in columns.places
        }
        if len(set(self._titles.values())) < len(self._titles):
            self._titles = {name: name for name in columns.places}
        if len(set(columns.places.values())) < len(columns.places):
            raise InputError(
                f"{columns.sheet.source}: two of {list(columns.places)} are the same column"
            )
        self._source, self._has_header = columns.sheet.source, columns.header is not None
        self._reader = ConfigReader(self._roles, self._titles)
        self._tasks = tasks_of(columns, self._roles, self._groups(columns))

    @property
    def tasks(self) -> list[TableTask]:
        """The named triples (label, config, data). Log-scaled inputs and outputs are logarithms."""
        return [task._replace(config=dict(task.config)) for task in self._tasks]

    def study(
        self,
        *,
        pool: Any = None,
        bounds: Mapping[str, Any] | None = None,
        tactic: Any = "auto",
        seed: int | None = 0,
        path: str | os.PathLike[str] | None = None,
    ) -> Study:
        """A study that has been told these tasks.

        It chooses from `pool`, a table of configurations, or within `bounds`, as a `Space` takes
        them. A parameter without bounds keeps to the range that the table shows.
        """
        space = self._space(pool, bounds)
        study = Study(space, tactic=tactic, model=self._learner.model, seed=seed, path=path)
        for task in self._tasks:
            study.tell(task.config, task.data)
        return study

    def suggest(
        self,
        n: int = 1,
        *,
        pool: Any = None,
        bounds: Mapping[str, Any] | None = None,
        tactic: Any = "auto",
        seed: int | None = 0,
    ) -> Any:
        """A data frame of the `n` configurations to measure next. See `study`."""
        return pandas.DataFrame(
            self.study(pool=pool, bounds=bounds, tactic=tactic, seed=seed).ask_batch(n)
        )

    def predict(self, at: Any, *, given: Any = None) -> Any:
        """A data frame with each output's mean, sd and 95% interval, for each row of `at`.

        `at` names systems by configuration or by task, with inputs (by default, typical ones) or
        with states and controls. `given` holds a few measurements of systems that are new.
        """
        roles = self._roles
        points = [*roles.inputs, *roles.states, *roles.controls]
        columns = self._other("at", at, [], [*self._keys, *points])
        if isinstance(at, dict):
            self._require_all_used(columns, [*self._keys, *points])
        lacking = [name for name in points if name not in columns.places]
        if lacking and (roles.states or len(lacking) < len(points)):
            raise InputError(f"{columns.sheet.source} has no column {self._titles[lacking[0]]!r}")
        if not columns.rows:
            raise InputError(f"{columns.sheet.source} has no rows to predict")
        known = [] if given is None else self._given(given)
        values = None if lacking else (matrix(columns, points), matrix(columns, points, roles.log))
        groups = self._groups(columns)
        if len(groups) > 1 and any((task.label, task.config) == (None, {}) for task in known):
            raise InputError(
                f"at has {len(groups)} systems, and given does not say which one was measured; "
                f"add the columns {listing(self._titles[name] for name in self._keys)}"
            )
        frames = [self._predict(values, group, known) for group in groups]
        return pandas.concat(frames).sort_index(kind="stable").reset_index(drop=True)

    def validate(self, *, folds: int | None = None) -> Validation:
        """As `Study.validate`. It needs no configurations."""
        return validate(self._learner, self._family(), lambda: self._fit, folds)

    def __repr__(self) -> str:
        return f"<Table: {len(self._tasks)} tasks>"

    @property
    def _keys(self) -> list[str]:
        return [*self._roles.config, *([] if self._roles.task is None else [self._roles.task])]

    @cached_property
    def _fit(self) -> Fit:
        return self._learner.fit(self._family())

    def _family(self) -> Family:
        if not self._tasks:
            raise InputError("the table has no rows of data")
        configs = [dict(task.config) for task in self._tasks] if self._roles.config else None
        space = self._reader.pool([], configs) if configs else None
        return Family([task.data for task in self._tasks], configs, space)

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
            return self._reader.space(seen, bounds or {})
        if bounds:
            raise InputError("give a pool or bounds, not both")
        columns = self._other(
            "pool", pool.configs if isinstance(pool, Pool) else pool, self._roles.config
        )
        if not columns.rows:
            raise InputError(f"{columns.sheet.source} has no rows; a pool needs at least one")
        return self._reader.pool(seen, self._reader.read(columns))

    def _complete(self, columns: Columns) -> Columns:
        if not self._roles.skip_incomplete:
            return columns
        # A run's last row needs no control, and None may well be a category.
        needed = {n: columns.cells(n) for n in columns.places if n not in self._roles.controls}
        has_text = [
            name in self._roles.categorical
            or (name in self._keys and not any(map(readings, cells)))
            for name, cells in needed.items()
        ]
        gaps = [
            any(
                c == "" or (is_missing(c) and not text)
                for c, text in zip(row, has_text, strict=True)
            )
            for row in zip(*needed.values(), strict=True)
        ]
        return columns.without(gaps, "rows with a missing value")

    def _other(
        self, name: str, source: Any, required: Sequence[str], optional: Sequence[str] = ()
    ) -> Columns:
        """A further table, whose columns have this one's titles."""
        sheets = sheets_of(name, source, sheet=None, encoding=self._roles.encoding)
        if not self._has_header and not sheets[0].is_headed and not required:
            required = [
                *self._keys,
                *self._roles.inputs,
                *self._roles.states,
                *self._roles.controls,
            ]
        wanted = [[self._titles[own] for own in names] for names in (required, optional)]
        columns = find_columns(
            sheets, wanted[0], optional=wanted[1], decimal=self._roles.decimal, taken=self._source
        )
        places = {
            own: columns.places[title]
            for own, title in self._titles.items()
            if title in columns.places
        }
        return replace(columns, places=places)

    def _require_all_used(self, columns: Columns, names: Sequence[str]) -> None:
        """A mistyped name would give the prediction for something else."""
        titles = [self._titles[name] for name in names]
        for place, cell in enumerate(columns.header or []):
            if place not in columns.places.values():
                raise InputError(
                    f"at names {cell!r}{did_you_mean(cell, titles)}; it takes {listing(titles)}"
                )

    def _groups(self, columns: Columns) -> list[Group]:
        lacking = [name for name in self._roles.config if name not in columns.places]
        if lacking and len(lacking) < len(self._roles.config):
            raise InputError(f"{columns.sheet.source} has no column {self._titles[lacking[0]]!r}")
        configs: list[Config] = (
            [{} for _ in columns.rows] if lacking else self._reader.read(columns)
        )
        return group_rows(
            columns, self._roles.task if self._roles.task in columns.places else None, configs
        )

    def _given(self, source: Any) -> list[TableTask]:
        measured = [name for name in self._roles.used if name not in self._keys]
        columns = self._complete(
            self._other(
                "given", source, measured if self._has_header else self._roles.used, self._keys
            )
        )
        return tasks_of(columns, self._roles, self._groups(columns))

    def _system(self, group: Group, given: Sequence[TableTask]) -> Any:
        def is_same(task: TableTask) -> bool:
            if group.label is not None and task.label is not None:
                return label_key(group.label) == label_key(task.label)
            return task.config == group.config and bool(group.config)

        config = group.config or None
        unnamed = [
            task
            for task in given
            if (task.label, task.config) == (None, {}) or (group.label, config) == (None, None)
        ]
        if own := [task for task in given if is_same(task)] or unnamed:
            if len(own) > 1:
                raise InputError(
                    "given holds several tasks that a row of at could mean; name the task in both"
                )
            listed = next((task.config for task in self._tasks if is_same(task)), None)
            config = config or own[0].config or listed or None
            return self._fit.model.task(config=config, data=own[0].data)
        # A configuration alone means a measured task only if tasks have no other name.
        if group.label is not None or self._roles.task is None:
            for index, task in enumerate(self._tasks):
                if is_same(task) and config in (None, task.config):
                    return self._fit.known_task(index)
        if given or (config is None and group.label is not None):
            subject = group.config if group.label is None else repr(group.label)
            cause = (
                "given has no rows of it"
                if given
                else "it is not in the table, and has no configuration"
            )
            warn(f"nothing measured is known of {subject}: {cause}")
        elif config is None and self._roles.config:
            titles = listing(self._titles[name] for name in self._keys)
            warn(f"at has none of the columns {titles}, so this predicts an unknown system")
        return self._fit.model.task(config=config)

    def _predict(
        self, points: tuple[Array, Array] | None, group: Group, given: Sequence[TableTask]
    ) -> Any:
        roles, system = self._roles, self._system(group, given)
        names, index = [*roles.inputs, *roles.states, *roles.controls], group.rows
        if points is not None:
            shown, x = (part[group.rows] for part in points)
        else:
            x = self._family().typical_probe().inputs
            shown = np.where([name in roles.log for name in names], np.exp(x.clip(max=700)), x)
            index = np.full(len(x), group.rows[0])
        if roles.states:
            mean, variance = system.step(x[:, : len(roles.states)], x[:, len(roles.states) :])
        else:
            mean, variance = system.predict(x)
        content: dict[str, Any] = (
            {} if group.label is None else {self._titles[roles.task or ""]: group.label}
        )
        content |= group.config | {self._titles[name]: shown[:, i] for i, name in enumerate(names)}
        for i, name in enumerate(roles.outputs or roles.states):
            title = self._titles[name] + ("_next" if roles.states else "")
            summary = _summary(title, mean[:, i], variance[:, i], is_log=name in roles.log)
            content |= {f"{title}_{part}": values for part, values in summary.items()}
        return pandas.DataFrame(content, index=index)


def table_subject(table: Table) -> Subject:
    roles, titles = table._roles, table._titles
    inputs, outputs = (
        [("log " if name in roles.log else "") + titles[name] for name in names]
        for names in (roles.inputs, roles.outputs or roles.states)
    )
    names = [task.label or describe(task.config) for task in table._tasks]
    family = table._family()
    return Subject(table._learner, family, lambda: table._fit, names, inputs, outputs, False)


def _summary(title: str, mean: Array, variance: Array, *, is_log: bool) -> dict[str, Array]:
    sd = np.sqrt(variance)
    low, high = mean - Z_95 * sd, mean + Z_95 * sd
    if is_log:
        if (mean + variance + Z_95 * sd).max() > 700:
            raise NumericalError(f"the prediction of {title!r} overflows on leaving the log scale")
        mean, low, high = np.exp(mean + variance / 2), np.exp(low), np.exp(high)
        sd = mean * np.sqrt(np.expm1(variance))
    return {"mean": mean, "sd": sd, "low": low, "high": high}
