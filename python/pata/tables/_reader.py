"""Reads the tasks of a table, and further tables with the same columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pata.support import InputError, Mask
from pata.tables._columns import Columns
from pata.tables._grouping import ConfigSource, Group, TableTask, group_rows, samples_of
from pata.tables._layout import find_columns
from pata.tables._logs import recordings_of
from pata.tables._numbers import readings
from pata.tables._roles import Roles
from pata.tables._runs import require_same_step, trajectories_of
from pata.tables._sheets import sheets_of


@dataclass(frozen=True)
class TableReader:
    roles: Roles
    titles: Mapping[str, str]  # of the columns in `roles`, as results and further tables have them
    configs: ConfigSource
    source: str | None = None  # of the first table
    has_header: bool = True
    takes_gaps: bool = True  # whether the model does, and error bars too

    @property
    def keys(self) -> list[str]:
        """The columns that say which system a row is of."""
        return [*self.roles.config, *([] if self.roles.task is None else [self.roles.task])]

    def other(
        self,
        name: str,
        source: Any,
        required: Sequence[str],
        optional: Sequence[str] = (),
        *,
        is_first: bool = False,
    ) -> Columns:
        """A further table, whose columns have the first one's titles."""
        roles = self.roles
        sheets = sheets_of(
            name, source, sheet=roles.sheet if is_first else None, encoding=roles.encoding
        )
        if not self.has_header and not sheets[0].is_headed and not required:
            required = [*self.keys, *roles.inputs, *roles.states, *roles.controls]
        wanted = [[self.titles[own] for own in names] for names in (required, optional)]
        columns = find_columns(
            sheets, wanted[0], optional=wanted[1], decimal=roles.decimal, taken=self.source
        )
        places = {own: columns.places[t] for own, t in self.titles.items() if t in columns.places}
        return replace(columns, places=places)

    def with_further(
        self, first: Columns, tasks: list[TableTask], step: float | None, sources: Sequence[Any]
    ) -> list[TableTask]:
        """The tasks of further files too. Where no column tells tasks apart, each file is one."""
        files = [(first.sheet.source, tasks)]
        for index, source in enumerate(sources, start=1):
            columns = self.complete_rows(self.other(f"source[{index}]", source, self.roles.used))
            own, own_step = self.tasks(columns, self.groups(columns))
            if step is not None and own_step is not None:
                require_same_step(columns.sheet.source, own_step, step)
            files.append((columns.sheet.source, own))
        return [t if self.keys else t._replace(label=name) for name, own in files for t in own]

    def groups(self, columns: Columns, *, partial: bool = False) -> list[Group]:
        """With `partial`, some of the configuration's columns may be absent."""
        lacking = [name for name in self.roles.config if name not in columns.places]
        if not partial and lacking and len(lacking) < len(self.roles.config):
            raise InputError(f"{columns.sheet.source} has no column {self.titles[lacking[0]]!r}")
        task = self.roles.task if self.roles.task in columns.places else None
        return group_rows(
            columns, task, None if len(lacking) == len(self.roles.config) else self.configs
        )

    def tasks(
        self, columns: Columns, groups: Sequence[Group]
    ) -> tuple[list[TableTask], float | None]:
        """In the table's own units; and the time step, for runs over time."""
        roles = self.roles
        inputs, outputs = (
            tuple(self.titles[name] for name in names) or None
            for names in (roles.inputs or roles.controls, roles.measured)
        )
        if roles.readings:
            return recordings_of(columns, roles, groups, (inputs, outputs)), None
        if roles.states:
            return trajectories_of(columns, roles, groups, (inputs, outputs))
        return samples_of(
            columns, roles, groups, (inputs, outputs), takes_gaps=self.takes_gaps
        ), None

    def complete_rows(self, columns: Columns) -> Columns:
        roles = self.roles
        sparse = roles.outputs if self.takes_gaps else ()
        if sparse and not roles.skip_incomplete:
            return columns.without(
                _all_missing(columns, sparse), "rows with a missing value in every output"
            )
        if not roles.skip_incomplete:
            return columns
        gaps = _all_missing(columns, sparse) if sparse else np.zeros(len(columns), dtype=bool)
        # A run's last row needs no controls.
        for name in set(columns.places) - {*roles.controls, *roles.sd, *roles.readings, *sparse}:
            gaps |= columns.gaps(name, is_text=self.is_text(columns, name))
        return columns.without(gaps, "rows with a missing value")

    def is_text(self, columns: Columns, name: str) -> bool:
        if name not in self.keys or name in self.roles.categorical:
            return name in self.roles.categorical
        return not any(map(readings, columns.unique([name])[0].cells(name)))


def _all_missing(columns: Columns, names: Sequence[str]) -> Mask:
    return np.asarray(np.all([columns.gaps(name, is_text=False) for name in names], axis=0))
