"""The interface behind which the kinds of data, such as `Samples` and `Trajectory`, differ."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from numpy.typing import ArrayLike

from pata.support import Array, InputError
from pata.tasks._task import Task


class Probe(NamedTuple):
    """What a task is run with: a start state and controls, or no start and the inputs x."""

    start: Array | None
    inputs: Array


class Data(ABC):
    """What running one system yields."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _kind(self) -> "Kind": ...


@dataclass(frozen=True)
class Layout:
    """The kind and the columns of data, which all tasks of one family share."""

    kind: type["Kind"]
    inputs: int  # controls, or columns of x
    outputs: int  # states, or columns of y
    angles: tuple[int, ...] = ()

    def require(self, data: object, name: str = "data") -> None:
        if (found := kind_of(data, name).layout) != self:
            raise InputError(f"{name} is {found}, but the other tasks are {self}")

    def require_probe(self, probe: Probe) -> None:
        states = None if probe.start is None else len(probe.start)
        wanted = self.outputs if self.kind.is_dynamical else None
        if (states, probe.inputs.shape[1]) != (wanted, self.inputs):
            form = self.kind.probe_form.format(self)
            raise InputError(f"probe does not suit data that is {self}; it must be {form}")

    def __str__(self) -> str:
        return self.kind.description.format(self, angles=list(self.angles))


class Kind(ABC):
    """One task's data, as the rest of pata uses it. Get it from `kind_of`."""

    is_dynamical: ClassVar[bool]  # whether a run has a state that evolves
    methods: ClassVar[tuple[str, ...]]  # those of a `Task` that predict this kind
    stored: ClassVar[tuple[str, ...]]  # the names of its arrays, in the class and in files
    # For messages and plots. The first two are formatted with the layout.
    description: ClassVar[str]
    probe_form: ClassVar[str]
    target_label: ClassVar[str]  # formatted with the name of an output
    output_symbol: ClassVar[str]

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def rows(self) -> tuple[Array, Array]:
        """The inputs and targets of a regression, a row for each point or step."""

    @abstractmethod
    def axis(self, input_names: Sequence[str]) -> tuple[Array, str] | None:
        """Where each row lies in a plot, and the axis's label; None if rows have no order."""

    @abstractmethod
    def split_few(self) -> tuple[Data, Data] | None:
        """What a few-shot prediction is given, and the rest; None if nothing would be left."""

    @abstractmethod
    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        """The mean and variance that `task` predicts for each row, and what was measured."""

    @abstractmethod
    def probe(self) -> Probe:
        """What this task was run with."""

    @staticmethod
    @abstractmethod
    def typical_probe(probes: Sequence[Probe]) -> Probe:
        """One probe that stands for those of the tasks so far."""

    @staticmethod
    @abstractmethod
    def predict_run(task: Task, probe: Probe, horizon: int | None) -> tuple[ArrayLike, ArrayLike]:
        """The mean and variance of a run with `probe`, over at most `horizon` steps in time."""

    @staticmethod
    @abstractmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int]) -> Data:
        """The data from its `stored` arrays. It gave any warning when it was first made."""


def kind_of(data: object, name: str = "data") -> Kind:
    if not isinstance(data, Data):
        raise InputError(
            f"{name} must be a pata.Trajectory or pata.Samples, not {type(data).__name__}"
        )
    return data._kind()


def require_task(name: str, data: Data, layout: Layout | None) -> None:
    """Check data that a model is to learn from, against the other tasks' layout if there is one."""
    kind = kind_of(data, name)
    (layout or kind.layout).require(data, name)
    if len(data) == 0:
        raise InputError(f"{name} has no rows; a task needs at least one point")
    for array in kind.stored:
        if abs(getattr(data, array)).max(initial=0) > 1e150:
            raise InputError(f"{name}.{array} exceeds 1e150, so its variance overflows; rescale it")
