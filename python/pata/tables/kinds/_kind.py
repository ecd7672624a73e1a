"""The interface behind which the kinds of data differ in a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from pata.models import Fit
from pata.support import Array, Indices
from pata.tables._columns import Columns
from pata.tables._roles import Roles
from pata.tables.times._clock import Clock, Form, Times
from pata.tables.times._column import TimeColumn
from pata.tables.times._fractions import fractions_beside
from pata.tables.times._stopwatch import KNOWN_CLOCK
from pata.tables.units._amounts import holds_amounts, read_amounts
from pata.tasks import MOST_TASK_ROWS, Config, Data, Kind, Names, Notation, require_task_rows


class Group(NamedTuple):
    """The rows of one system."""

    label: str | None
    config: Config
    rows: Indices


class Run(NamedTuple):
    group: Group
    first_row: int
    data: Data


class System(NamedTuple):
    """One that is to be predicted, with what was measured of it."""

    group: Group
    config: Config | None
    data: Data | None = None
    place: int | None = None  # among the fitted tasks

    def task(self, fit: Fit) -> Any:
        if self.place is not None:
            return fit.known_task(self.place)
        return fit.model.task(config=self.config, data=self.data)


class Predicted(NamedTuple):
    rows: Indices  # of the table that asked
    points: Array
    mean: Array
    variance: Array


@dataclass
class TableKind(ABC):
    roles: Roles
    takes_gaps: bool  # whether the model does, and error bars too
    step: float | None = None  # in time, where the model needs one throughout
    clocks: dict[str, Clock] = field(default_factory=dict)  # of the time, or of each input
    last_form: Form | None = None  # of the times of the measurements that were read last
    last_period: float | None = None  # of their clock
    is_for_question: bool = False  # Its files are not told.
    # What `foresee` has parsed, until it is read: by the `id` of its table, and by its name.
    _parsed: dict[tuple[int, str], TimeColumn] = field(default_factory=dict, init=False)

    kind: ClassVar[type[Kind]]
    role_names: ClassVar[tuple[str, str]]  # of its inputs and of its outputs
    suffix: ClassVar[str] = ""  # of an output's name, where it is predicted

    @property
    def names(self) -> Names:
        return tuple(self.roles.points) or None, tuple(self.roles.measured)

    @property
    @abstractmethod
    def points(self) -> Sequence[str]:
        """The columns that say where a prediction is made."""

    @property
    def further(self) -> Sequence[str]:
        """Others that a table of those may have."""
        return ()

    def timed(self, columns: Columns) -> list[str]:
        """Those of the inputs and the time that hold stamps or durations."""
        names = filter(None, [*self.roles.inputs, self.roles.time])
        return [name for name in names if self._time_column(columns, name).holds_times]

    def foresee(self, columns: Columns) -> None:
        """Before the files of a table are read, so that their order changes no time."""
        for name in filter(None, [*self.roles.inputs, self.roles.time]):
            clock = self._clock_of(name)
            clock.unit = clock.unit or self._time_column(columns, name).unit_seconds
        for name in self.timed(columns):
            # Any doubt about a stopwatch waits until the files before it have been read.
            column = replace(self._time_column(columns, name), earlier=KNOWN_CLOCK)
            self._clock_of(name).foresee(column)
            if not column.dated:
                self._parsed[id(columns), name] = column

    def times(self, columns: Columns, name: str, *, are_asked: bool = False) -> Times:
        column = replace(self._time_column(columns, name), is_asked=are_asked)
        unit = columns.heading(name).unit
        if (
            unit
            and not (column.unit_seconds or column.holds_times)
            and holds_amounts(columns, name)
        ):
            stated = Notation(unit, " ", is_evident=True, is_stated=True)
            return Times(read_amounts(columns, name, stated)[0], "numbers")
        times = self._clock_of(name).read(self._parsed.pop((id(columns), name), column))
        if name != self.roles.time:
            return times
        times = times._replace(values=times.values + fractions_beside(columns, name, times.values))
        if self.is_for_question:
            self._clock_of(name).warn_of_other_step(times, columns.sheet.source)
        return times

    def measured_times(self, columns: Columns) -> Times:
        times = self.times(columns, self.roles.time or "")
        self.last_form, self.last_period = times.form, times.period
        if len(columns):
            self.clocks[""].note(times, columns.sheet.source)
        return times

    def require_room(self, columns: Columns, groups: Sequence[Group]) -> None:
        """Before any stamps are parsed, which takes long."""
        for rows in (group.rows for group in groups if len(group.rows) > MOST_TASK_ROWS):
            where = f"{columns.sheet.source}: the system in row {columns.row_name(rows[0])}"
            require_task_rows(where, self._least_length(columns, rows))

    def _least_length(self, columns: Columns, rows: Indices) -> int:
        """Of the data that these rows of one system make."""
        return len(rows)

    @abstractmethod
    def runs(self, columns: Columns, groups: Sequence[Group]) -> list[Run]: ...

    def written(self, columns: Columns, rows: Indices, points: Array) -> dict[str, Any]:
        """The columns that say where each prediction is, with times as the user writes them."""
        content: dict[str, Any] = dict(zip(self.points, points.T, strict=True))
        if (name := self.roles.time or "") not in columns.places:
            return content
        if (column := self._time_column(columns, name)).holds_times:
            return {name: None} | content | self._as_written(columns.only(rows), name)
        if name in content and (self.clocks[""].unit or column.unit_seconds):
            content[name] = columns.only(rows).numbers(name)
        return content

    @abstractmethod
    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        """One for each system."""

    def _as_written(self, columns: Columns, name: str) -> dict[str, Any]:
        content, column = {name: columns.cells(name)}, self._time_column(columns, name)
        if column.dated:
            dates = column.dated.beside
            content[dates.title(name) if dates.header else "date"] = dates.cells(name)
        if (beside := column.times_beside) is not None:
            content[beside.title(name) if beside.header else "time of day"] = beside.cells(name)
        return content

    def _time_column(self, columns: Columns, name: str) -> TimeColumn:
        """On a curve, a time of day may well be what its systems are compared at."""
        roles, clock = self.roles, self._clock_of(name)
        column = TimeColumn(columns, name, roles.dates, keys=roles.keys, earlier=clock.earlier)
        if name != roles.time:
            return column
        return replace(column, takes_dates=clock.may_have_dates, is_of_log=True)

    def _clock_of(self, name: str) -> Clock:
        # A study has one time, whatever a sheet calls it.
        return self.clocks.setdefault("" if name == self.roles.time else name, Clock())
