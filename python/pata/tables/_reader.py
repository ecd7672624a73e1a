"""Reads the tasks of a table, and of further tables with the same columns."""

import os
from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from pata.study import Batch, Entry, SheetTasks
from pata.support import InputError, Mask, as_path, require_no_namesake
from pata.tables._batches import batch_of
from pata.tables._cells import text_of
from pata.tables._columns import Columns
from pata.tables._labels import Labels
from pata.tables._numbers import is_missing, readings
from pata.tables._parameters import ConfigReader
from pata.tables._plausibility import warn_of_far_settings, warn_of_lone_rows
from pata.tables._roles import Roles
from pata.tables.files._sheets import sheets_of
from pata.tables.kinds._kind import Group, Run
from pata.tables.kinds._registry import kind_for
from pata.tables.layout._search import find_columns
from pata.tables.times._column import TimeColumn
from pata.tables.times._disguises import require_no_point_for_colon
from pata.tables.times._headings import (
    require_known_clock,
    require_no_dotted_times,
    warn_of_own_clocks,
)
from pata.tables.units._amounts import is_amount, unit_of_amount
from pata.tables.units._record import Units
from pata.tables.units._unit_columns import (
    warn_of_column_of_signs,
    warn_of_partial_formats,
    with_columns_of_units,
)
from pata.tasks import as_data, unit_ratio


class TableReader:
    """Its `roles` have the titles that results and further tables have."""

    def __init__(
        self, roles: Roles, units: Units, *, takes_gaps: bool, labels: Sequence[str] = ()
    ) -> None:
        self.roles, self.units, self.configs = roles, units, ConfigReader(roles, units)
        self.kind = kind_for(roles)(roles, takes_gaps)
        self.first: str | None = None  # the table's own sheet, which is no further one
        self.has_header = True
        self._task_labels = Labels(labels, merges=roles.task in roles.merge_labels)

    def for_one_question(self) -> "TableReader":
        """What its files settle about the clocks and the units does not outlast it."""
        reader = copy(self)
        reader.kind = replace(self.kind, clocks=deepcopy(self.kind.clocks), is_for_question=True)
        reader.units = deepcopy(self.units)
        reader.configs = self.configs.with_units(reader.units)
        if clock := reader.kind.clocks.get(""):
            clock.span = []  # A new log is not compared with the others at equal times.
        return reader

    def find(
        self,
        name: str,
        source: Any,
        required: Sequence[str],
        optional: Sequence[str] = (),
        *,
        is_results: bool = False,
        is_whole: bool = True,
    ) -> Columns:
        """is_whole: false if the source may hold just the start of a run."""
        roles = self.roles
        sheets = sheets_of(
            name, source, sheet=roles.sheet if is_results else None, encoding=roles.encoding
        )
        if not self.has_header and not sheets[0].is_headed and not required:
            required, optional = [*roles.keys, *self.kind.points], ()
        taken, labels = None if is_results else self.first, self.configs.labels
        columns = find_columns(
            sheets,
            required,
            optional=optional,
            decimal=roles.decimal,
            taken=taken,
            labels=labels,
            roles=roles,
        )
        for own in columns.places:
            require_no_namesake(
                columns.sheet.source, columns.title(own), [own], self.configs.titles
            )
        return self._with_known_units(columns, is_whole=is_whole)

    def _with_known_units(self, columns: Columns, *, is_whole: bool) -> Columns:
        """Refuses numbers on another scale than the earlier files', or on none that is known."""
        roles = self.roles
        labels = [*self.configs.labels, *roles.keys[len(roles.config) :]]
        for name in (name for name in columns.places if name not in labels):
            require_no_dotted_times(columns, name, is_time=name in (*roles.inputs, roles.time))
            require_known_clock(columns, name)
            warn_of_partial_formats(columns, name)
            if name in roles.config and _counts_minutes_or_hours(columns, name):
                require_no_point_for_colon(TimeColumn(columns, name, None))
        if roles.time in columns.places:
            warn_of_own_clocks(columns, roles.time, roles.controls + roles.measured)
        columns = with_columns_of_units(columns, labels=labels, outputs=roles.measured)
        warn_of_column_of_signs(columns)
        axes = (*roles.inputs, roles.time or "") if is_whole else ()
        columns = self.units.admit(columns, labels=labels, axes=axes, settings=roles.config)
        for name in (name for name in roles.angles if name in columns.places):
            if unit_ratio(unit := columns.heading(name).said, "°") == 1:
                raise InputError(
                    f"{columns.sheet.source}, column {columns.title(name)!r} is in {unit}, but "
                    "--angles takes radians; convert it or, if it never wraps, leave that flag out"
                )
        return columns

    def measurements(
        self,
        name: str,
        source: Any,
        optional: Sequence[str],
        *,
        is_results: bool = False,
        is_whole: bool = True,
    ) -> Columns:
        optional = optional if self.has_header else ()
        required = [own for own in self.roles.used if own not in optional]
        return self.complete_rows(
            self.find(name, source, required, optional, is_results=is_results, is_whole=is_whole)
        )

    def sheets_together(self, first: Columns, sources: Sequence[Any]) -> list[SheetTasks]:
        """The files of one table, of which the first has been found."""
        self.configs.titles |= {*map(text_of, first.header or ())} - {
            *map(first.title, first.places)
        }
        first = self.complete_rows(self._with_known_units(first, is_whole=True))
        self.configs.settle_units(first)  # The later files may be compared before it is read.
        later: Iterable[Columns] = (
            self.measurements(f"source[{index}]", sources[index], ())
            for index in range(1, len(sources))
        )
        if sources[1:] and self.kind.timed(first):
            for columns in [first, *(later := list(later))]:
                self.kind.foresee(columns)
        return [*map(self.sheet_tasks, chain([first], later), sources)]

    def sheet_tasks(self, columns: Columns, source: Any) -> SheetTasks:
        sheet = columns.sheet
        file = None if sheet.is_frame else os.path.realpath(as_path("source", source))
        tasks, clock = self.tasks(columns), self.kind.clocks.get("")
        return SheetTasks(
            sheet.source,
            f"{file}#{sheet.title}" if sheet.title else file,
            tasks,
            is_dated=clock is not None and clock.form == "stamps",
            period=self.kind.last_period,
            batch=Batch() if self.kind.kind.is_dynamical else batch_of(columns),
        )

    def tasks(self, columns: Columns, *, partial: bool = False) -> list[Entry]:
        """In the order of their first rows, and in the table's own units."""
        groups = self.groups(columns, partial=partial)
        self.kind.require_room(columns, groups)
        if not self.warn_of_slips(columns) and self.roles.inputs:
            warn_of_lone_rows(columns, groups)
        warn_of_far_settings(columns, groups, self.roles.log)
        systems: dict[int, list[Run]] = {}
        for run in sorted(self.kind.runs(columns, groups), key=lambda run: run.first_row):
            is_joined = run.group.label is not None or self.kind.kind.joins_by_config
            systems.setdefault(run.group.rows[0] if is_joined else run.first_row, []).append(run)
        return [
            Entry(
                runs[0].group.config,
                as_data("runs", [run.data for run in runs]),
                runs[0].group.label,
            )
            for runs in systems.values()
        ]

    def groups(self, columns: Columns, *, partial: bool = False) -> list[Group]:
        """With `partial`, some of the configuration's columns may be absent."""
        roles = self.roles
        lacking = [name for name in roles.config if name not in columns.places]
        if not partial and 0 < len(lacking) < len(roles.config):
            raise InputError(f"{columns.sheet.source} has no column {lacking[0]!r}")
        keys, codes = columns.unique([name for name in roles.keys if name in columns.places])
        configs, task = self.configs.read(keys), roles.task or ""
        labels: Sequence[str | None] = [None] * len(keys)
        if task in columns.places:
            is_parameter = task in roles.config
            labels = (
                [text_of(c[task]) for c in configs] if is_parameter else self._labels(keys, task)
            )
        firsts: dict[object, int] = {}
        owners = []
        for row, (label, config) in enumerate(zip(labels, configs, strict=True)):
            owners.append(first := firsts.setdefault(label or tuple(config.values()), row))
            for name in (name for name in config if config[name] != configs[first][name]):
                raise InputError(
                    f"{keys.where(row, task)}: the task {label!r} has {name} = {config[name]!r} "
                    f"here, but {configs[first][name]!r} in row {keys.row_name(first)}"
                )
        groups = np.unique(np.array(owners, np.intp), return_inverse=True)[1][codes]
        parts = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
        return [
            Group(labels[r], configs[r], p) for r, p in zip(firsts.values(), parts, strict=False)
        ]

    def warn_of_slips(self, columns: Columns) -> bool:
        """Whether there was any."""
        roles = self.roles
        every = self.configs.labels | dict.fromkeys(
            roles.keys[len(roles.config) :], self._task_labels
        )
        found = [
            labels.warn_of_slips(columns, name)
            for name, labels in every.items()
            if name in columns.places
        ]
        return any(found)

    def complete_rows(self, columns: Columns) -> Columns:
        roles, sparse = self.roles, self.roles.outputs if self.kind.takes_gaps else ()
        gaps: Mask = np.full(len(columns), bool(sparse))
        for name in sparse:
            gaps &= columns.gaps(name, is_text=False)
        if not roles.skip_incomplete:
            return columns.without(gaps, "rows with a missing value in every output")
        # A run's last row needs no controls.
        for name in set(columns.places) - {*roles.controls, *roles.sd, *roles.readings, *sparse}:
            has_numbers = (
                any(readings(c) or is_amount(c) for c in columns.unique([name])[0].cells(name))
                if name in roles.keys
                else True
            )
            gaps |= columns.gaps(name, is_text=name in self.configs.labels or not has_numbers)
        return columns.without(gaps, "rows with a missing value")

    def _labels(self, columns: Columns, name: str) -> list[str]:
        """Among numbered tasks, NA is a gap and not one more task."""
        labels = self._task_labels.read(columns, name)
        gaps = [row for row, label in enumerate(labels) if is_missing(label)]
        if 0 < len(gaps) < len(labels) and all(readings(v) or is_missing(v) for v in labels):
            raise columns.missing(gaps[0], name)
        return labels


def _counts_minutes_or_hours(columns: Columns, name: str) -> bool:
    units = (columns.heading(name).unit, *map(unit_of_amount, columns.sample(name)[:2]))
    return any(unit_ratio(unit, "min") in (1, 60) for unit in units)
