"""What every model of a family is once it is fitted, whatever its kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from pata.models.core._identification import Draws, draw_configurations
from pata.models.core._lookahead import Lookahead
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.models.core._wild_values import WeighedDown, replaced
from pata.support import Array, InputError, Prediction, Record
from pata.tasks import Data, Layout, Probe, Schema

if TYPE_CHECKING:
    from pata.models.recordings._diagnostics import Diagnostics

Stored = tuple[Record, dict[str, Any]]  # a file's header and arrays
Likelihood = Callable[[Array], Array]  # its logarithm, for each configuration of a table
_MIXED_CONFIGURATIONS = 16


class FamilyPosterior(ABC):
    """It never changes, so copies of a model share it."""

    title: ClassVar[str]  # completes "a model of ..."
    settings_used: ClassVar[tuple[str, ...]]  # of those that only some models heed
    most_tasks: ClassVar[int | None] = None
    weighed_down: tuple[WeighedDown, ...] = ()

    @classmethod
    @abstractmethod
    def fit(
        cls, settings: ModelSettings, tasks: Sequence[Data], schema: Schema | None, table: Array
    ) -> Self:
        """From checked tasks, and the table of their configurations."""

    @staticmethod
    @abstractmethod
    def require_learnable(settings: ModelSettings, name: str, data: Data) -> None:
        """Refuses data on which every later fit would fail."""

    @classmethod
    def require_capacity(cls, tasks: int) -> None:
        if cls.most_tasks is not None and tasks > cls.most_tasks:
            raise InputError(
                f"a model of {cls.title} takes at most {cls.most_tasks:,} tasks, and there are "
                f"{tasks:,} or more; give it a sample, or each configuration's replicates as one"
            )

    @classmethod
    @abstractmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> Self: ...

    @abstractmethod
    def stored(self) -> Stored: ...

    @abstractmethod
    def __len__(self) -> int:
        """How many tasks it was fitted to."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @property
    @abstractmethod
    def schema(self) -> Schema | None: ...

    @property
    @abstractmethod
    def embeddings(self) -> Gaussian: ...

    def condition(self, row: Array | None, data: Data | None) -> Task:
        """A new system, from any of its row of a table, where NaN is unknown, and its data."""
        if row is None or not np.isnan(row).any():
            return self.task(row, data)
        return self.task_among(self.likely_configurations(row, data), data)

    @abstractmethod
    def task(self, row: Array | None, data: Data | None) -> Task:
        """As `condition`, for a whole row or none."""

    @abstractmethod
    def task_among(self, draws: Draws, data: Data | None) -> Task:
        """A system whose configuration is one of these. The weights already allow for the data."""

    @abstractmethod
    def known_task(self, index: int) -> Task | None:
        """A fitted system; None if that takes its data again."""

    @abstractmethod
    def log_likelihood(self, data: Data) -> Likelihood:
        """Of one system's data."""

    @abstractmethod
    def lookahead(self, probe: Probe, pending: Array) -> Lookahead:
        """Runs of new systems, with the `pending` configurations as if measured."""

    @abstractmethod
    def responses(self, table: Array, tasks: list[Data]) -> Array:
        """Standardised predictions at inputs like those of `tasks`, a row per configuration."""

    @abstractmethod
    def describe(self) -> list[str]:
        """What was learned, in lines of text."""

    def predict(self, table: Array, x: Array) -> Prediction:
        """What each configuration's task predicts at the inputs `x`, (n, m, E) each."""
        found = [self.task(row, None).predict(x) for row in table]
        return Prediction(*map(np.array, zip(*found, strict=True)))

    def likely_configurations(self, row: Array, data: Data | None) -> Draws:
        assert self.schema is not None
        likelihood = None if data is None else self.log_likelihood(data)
        return draw_configurations(self.schema, row, likelihood).resampled(_MIXED_CONFIGURATIONS)

    def row_of(self, schema: Schema, config: Any) -> Array:
        """With NaN for what is left out. An option that was never measured is one more."""
        return schema.partial_row(config, takes_new_options=True)

    def trusted(self, tasks: Sequence[Data]) -> list[Data]:
        """The fitted tasks, without the values that were weighed down."""
        return replaced(tasks, self.weighed_down, by_gaps=True)

    def diagnostics(self, tasks: Sequence[Data]) -> "Diagnostics | None":
        """From the fitted tasks: responses to the controls, and tests of the residuals."""
        return None

    def findings(self) -> dict[str, Any]:
        cells = [cell._asdict() for cell in self.weighed_down]
        return {"weighed_down": cells} if cells else {}
