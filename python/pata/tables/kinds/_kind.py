"""The interface behind which the kinds of data differ in a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from pata.models import Fit
from pata.support import Array, Indices
from pata.tables._columns import Columns
from pata.tables._roles import Roles
from pata.tasks import Config, Data, Kind, Names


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
    # The first timestamp of each system's logs, so that a moment has one time in all its files.
    origins: dict[str, int] = field(default_factory=dict)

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

    @abstractmethod
    def runs(self, columns: Columns, groups: Sequence[Group]) -> list[Run]: ...

    @abstractmethod
    def predict(self, fit: Fit, columns: Columns, systems: Sequence[System]) -> list[Predicted]:
        """One for each system."""
