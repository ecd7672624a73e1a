"""What `MetaGP` holds once it is fitted. Each kind of data has a class that learns it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from pata.models.core._mixture import Mixture
from pata.models.core._settings import ModelSettings
from pata.models.core._task import Gaussian, Task
from pata.support import Array, FitWarning, InputError, Prediction, Record, warn
from pata.tasks import Data, Layout, Probe, Schema

if TYPE_CHECKING:
    from pata.models.latent._gp import FittedGP

Stored = tuple[Record, dict[str, Any]]  # a file's header and arrays


class Outlook(ABC):
    """What running each configuration of a table with one probe would yield, and would teach.

    Variances are summed over the run and the outputs, each in units of its own spread.
    """

    @abstractmethod
    def predict(self, table: Array) -> Prediction:
        """In the user's units and with the noise: (n, points, E) each."""

    @abstractmethod
    def variance(self, table: Array) -> Array:
        """(n,)"""

    @abstractmethod
    def variance_reduction(self, table: Array, population: Array) -> Array:
        """By how much each run would lower the mean variance over the `population`, (n,)."""

    def mixture(self, table: Array, output: int, own_share: float) -> Mixture | None:
        """The whole distribution of a plain result, without its noise. None for other data.

        own_share: of the scatter, what is not noise but belongs to each configuration.
        """
        return None


class FamilyModel(ABC):
    """It never changes, so copies of a model share it."""

    has_embeddings = True  # that say something, and need no further fit
    has_outlook = True  # If not, tactics work on `latent`, which is then the whole model.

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
    @abstractmethod
    def restore(cls, settings: ModelSettings, stored: Stored) -> Self: ...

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
    def latent(self) -> "FittedGP":
        """The GP over the tasks' embeddings."""

    @abstractmethod
    def task(self, row: Array | None, data: Data | None) -> Task:
        """A new system, from its row of a table and some of its data. Both have been checked."""

    @abstractmethod
    def known_task(self, index: int) -> Task | None:
        """A fitted system; None if that takes its data again."""

    @abstractmethod
    def responses(self, table: Array, tasks: list[Data]) -> Array:
        """Standardised predictions at inputs like those of `tasks`, a row per configuration."""

    @abstractmethod
    def stored(self, *, is_cache: bool) -> Stored:
        """A cache may leave out what can be fitted again."""

    @abstractmethod
    def likelihood(self, data: Data) -> Callable[[Array], Array]:
        """The log likelihood of a system's data, for each configuration of a table."""

    @abstractmethod
    def task_among(self, table: Array, weights: Array, data: Data | None) -> Task:
        """A system whose configuration is one of these. The weights already allow for the data."""

    @property
    def embeddings(self) -> Gaussian:
        return self.latent.embeddings

    def findings(self) -> dict[str, Any]:
        """What the fit found that a user could also have set."""
        return {}

    @staticmethod
    def lacks_latent_gp(data: str) -> InputError:
        return InputError(
            f"that needs a GP over embeddings, which a model of {data} lacks; use the tactic "
            "auto, imse, var, gscs or a design, without SECS"
        )

    @staticmethod
    def warn_of_contradiction() -> None:
        warn(
            "the data contradicts the configuration, so the system is predicted from its data "
            "alone; check the configuration, or see what model.identify(data) makes of it",
            FitWarning,
        )

    def outlook(self, probe: Probe, pending: Array) -> Outlook:
        """With the `pending` configurations as if measured."""
        raise NotImplementedError

    def predict_new(self, table: Array, x: Array) -> Prediction | None:
        """New systems at the same inputs, (n, m, E) each; None if each takes a `task`."""
        return None

    def takes_new_options(self) -> bool:
        """Whether it can predict an option of a choice that its schema lacks."""
        return False

    def trusted(self, tasks: list[Data]) -> list[Data]:
        """The fitted tasks, without any values that the fit left out as wild."""
        return tasks
