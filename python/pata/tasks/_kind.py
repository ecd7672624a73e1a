"""The interface behind which the kinds of data, such as `Samples` and `Trajectory`, differ."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from pata.support import (
    Array,
    ColumnNames,
    Indices,
    InputError,
    as_count,
    as_list,
    as_named_matrix,
    column_order,
    require,
)
from pata.tasks._task import Task

MOST_TASK_ROWS = 500_000
Names = tuple[ColumnNames, ColumnNames]  # of the inputs or controls, and of the outputs or states


class Probe(NamedTuple):
    """What a task is run with: a start state and controls, or no start and the inputs x."""

    start: Array | None
    inputs: Array
    names: Names = (None, None)


class Origin(NamedTuple):
    """Where a task's rows are in a table."""

    source: str
    rows: Any  # the name of each


class Data(ABC):
    """What running one system yields."""

    _names: Names
    _origin: "Origin | None" = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _kind(self) -> "Kind": ...

    def _parts(self) -> Sequence["Data"]:
        return [self]


D = TypeVar("D", bound=Data)
Order = list[int] | slice


@dataclass(frozen=True)
class Layout:
    """The kind and the columns of data, which all tasks of one family share."""

    kind: type["Kind"]
    inputs: int  # controls, or columns of x
    outputs: int  # states, or columns of y
    angles: tuple[int, ...] = ()
    names: Names = field(default=(None, None), compare=False)

    @property
    def titles(self) -> tuple[list[str], list[str]]:
        """Of the inputs and the outputs: their names, or else such as x[0] and x[1]."""
        inputs, outputs = (
            list(own or ([symbol] if count == 1 else (f"{symbol}[{i}]" for i in range(count))))
            for own, symbol, count in zip(
                self.names, self.kind.symbols, (self.inputs, self.outputs), strict=True
            )
        )
        return inputs, outputs

    def following(self, earlier: "Layout | None") -> "Layout":
        """The earlier tasks' layout, with this one's names where it has none."""
        if earlier is None:
            return self
        inputs, outputs = (old or new for old, new in zip(earlier.names, self.names, strict=True))
        return replace(earlier, names=(inputs, outputs))

    def conform(self, data: D, name: str = "data") -> D:
        """The data with its columns in this layout's order. Data of another layout is refused."""
        found = kind_of(data, name).layout
        if found.kind is self.kind and found.names != self.names:
            inputs, outputs = map(column_order, [name] * 2, found.names, self.names)
            names = found.following(self).names
            data = cast(D, kind_of(data).with_columns(inputs, outputs, names))
        if (found := kind_of(data).layout) != self:
            raise InputError(f"{name} is {found}, but the other tasks are {self}")
        return data

    def adopt(self, data: Data) -> tuple[Data, bool]:
        """By name where its names fit, and otherwise by place; and whether any column moved."""
        unmoved = kind_of(data).with_columns(slice(None), slice(None), self.names)
        try:
            named = self.conform(data)
        except InputError:
            return unmoved, False
        before, after = (np.hstack(kind_of(own).rows()) for own in (unmoved, named))
        return named, not np.array_equal(before, after, equal_nan=True)

    def conform_probe(self, probe: Probe) -> Probe:
        inputs, states = (
            column_order("probe", *pair, may_exceed=True)
            for pair in zip(probe.names, self.names, strict=True)
        )
        extras, own = np.split(probe.inputs, [self.kind.probe_extras], axis=1)
        start = None if probe.start is None else probe.start[states]
        probe = Probe(start, np.hstack([extras, own[:, inputs]]))
        size = None if probe.start is None else len(probe.start)
        wanted = self.outputs if self.kind.is_dynamical else None
        if (size, probe.inputs.shape[1]) != (wanted, self.inputs + self.kind.probe_extras):
            form = self.kind.probe_form.format(self)
            raise InputError(f"probe does not suit data that is {self}; it must be {form}")
        return probe

    def as_inputs(self, name: str, value: ArrayLike) -> Array:
        return as_named_matrix(name, value, self.inputs, self.names[0])

    def __str__(self) -> str:
        return self.kind.description.format(self, angles=list(self.angles))


class Kind(ABC):
    """One task's data, as the rest of pata uses it. Get it from `kind_of`."""

    data: Any
    is_dynamical: ClassVar[bool]  # whether a run has a state that evolves
    methods: ClassVar[tuple[str, ...]]  # those of a `Task` that predict this kind
    stored: ClassVar[tuple[str, ...]]  # the names of its arrays, in the class and in files
    # For messages and plots. The first two are formatted with the layout.
    description: ClassVar[str]
    probe_form: ClassVar[str]
    target_label: ClassVar[str]  # formatted with the name of an output
    symbols: ClassVar[tuple[str, str]]  # for inputs and outputs that have no names
    baselines: ClassVar[tuple[str, ...]]  # what a validation sets beside it, the plainest first
    # Whether `predicted` goes one step at a time, so that `forecast` tells more.
    is_stepwise: ClassVar[bool] = False
    # Whether runs that have no label are of one system if they share their configuration.
    joins_by_config: ClassVar[bool] = True
    rows_are_runs: ClassVar[bool] = False
    probe_extras: ClassVar[int] = 0  # the columns of a probe's inputs before the layout's own

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def rows(self) -> tuple[Array, Array]:
        """The inputs and targets of a regression, a row for each point or step."""

    def keyed_rows(self) -> tuple[Array, Array]:
        """What tells each row from the others of its run, and what was recorded there."""
        raise NotImplementedError

    def part(self, rows: Indices) -> list[Data]:
        """These rows of one run, as the runs that they make."""
        raise NotImplementedError

    @abstractmethod
    def with_columns(self, inputs: Order, outputs: Order, names: Names) -> Data:
        """The data with these columns, in this order and under these names."""

    @abstractmethod
    def axis(self, input_names: Sequence[str]) -> tuple[Array, str] | None:
        """Where each row lies in a plot, and the axis's label; None if rows have no order."""

    def positions(self) -> Array:
        """Of each row, along the first input or along time."""
        return (self.axis([""]) or (self.rows()[0][:, 0],))[0]

    @abstractmethod
    def split_few(self) -> tuple[Data, Data] | None:
        """What a few-shot prediction is given, and the rest; None if nothing would be left."""

    def without_end(self) -> Data | None:
        """The start of a log, if its end is long enough to validate a single system on."""
        return None

    def forecast_of_end(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        """As `predicted`, with nothing measured in the rows of `without_end`."""
        raise NotImplementedError

    def squared_bars(self) -> Array:
        """Those of the outputs' error bars, or zero, for each row."""
        return np.zeros_like(self.rows()[1])

    def lies_outside(self, output: int, low: float, high: float) -> bool:
        """Whether all its readings of that output are limits that put it outside this range."""
        return False

    def limits(self) -> tuple[Array, Array]:
        """For each of `rows`: any stated limit, and -1 or 1 for a value below or above it."""
        none = np.zeros_like(self.rows()[1])
        return none, none

    def without_limits(self, stated: Data) -> Data:
        """With gaps where `stated`, which has the same rows, has a limit such as <0.1."""
        return self.data

    @abstractmethod
    def predicted(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        """The mean and variance that `task` predicts for each row, and what was measured."""

    def forecast(self, task: Task) -> tuple[ArrayLike, ArrayLike, Array]:
        """As `predicted`, but many steps ahead where that is only one."""
        return self.predicted(task)

    def log(self) -> tuple[Array, Array]:
        """What one run of a dynamical system showed and was given, with a row for each time."""
        raise NotImplementedError

    def latest(self, rows: int) -> Data:
        """The end of one run of a dynamical system."""
        raise NotImplementedError

    def continued(self, later: Data) -> Data | None:
        """One run of both, if `later` goes on where this ends."""
        return None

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

    def aligned(self, other: Data, rows: Indices, theirs: Indices) -> Data | None:
        """This run on the clock of `other`, if its `rows` are `theirs` from another origin."""
        return None

    @classmethod
    def merged(cls, parts: Sequence[Data]) -> list[Data]:
        """Parts of one run, in as few pieces as they fit into."""
        pieces: list[Data] = []
        for part in parts:
            for piece in pieces[:]:
                if whole := kind_of(piece).continued(part) or kind_of(part).continued(piece):
                    pieces.remove(piece)
                    part = whole
            pieces.append(part)
        return pieces

    @staticmethod
    def joined(runs: Sequence[Data]) -> Data | None:
        """Several runs of one system as one, if nothing is lost by that."""
        return None

    @staticmethod
    @abstractmethod
    def restore(arrays: Mapping[str, Array], angles: Sequence[int], names: Names) -> Data:
        """The data from its `stored` arrays. It gave any warning when it was first made."""


def kind_of(data: object, name: str = "data") -> Kind:
    if not isinstance(data, Data):
        raise InputError(
            f"{name} must be a pata.Samples, pata.Trajectory or pata.Recording, or plain "
            f"numbers, not {type(data).__name__}"
        )
    return data._kind()


def placed(data: D, origin: Origin | None) -> D:
    """Notes where new data was read, for messages."""
    data._origin = origin
    return data


def origin_of(data: Data) -> Origin | None:
    return data._origin


def runs_of(data: Data) -> Sequence[Data]:
    """Each run of a task, of which there is usually one."""
    return data._parts()


def latest_runs(runs: Sequence[Data], rows: int) -> tuple[Data, ...]:
    """Their last rows. Runs that go on from each other become one."""
    kept: list[Data] = []
    for run in reversed(runs):
        if rows <= 0:
            break
        run, rows = kind_of(run).latest(rows), rows - len(run)
        whole = kind_of(run).continued(kept[0]) if kept else None
        kept = [run, *kept] if whole is None else [whole, *kept[1:]]
    return tuple(kept)


def as_angles(value: Iterable[int], columns: int) -> tuple[int, ...]:
    given = as_list("angles", value, "columns")
    indices = [as_count(f"angles[{i}]", a, least=0, most=columns - 1) for i, a in enumerate(given)]
    if len(set(indices)) < len(indices):
        raise InputError(f"angles is {indices}; it names a column twice")
    return tuple(sorted(indices))


def layout_of(tasks: Sequence[Data]) -> Layout:
    """That of the first task, with the first names that any of them has."""
    layout = kind_of(tasks[0], "tasks[0]").layout
    for index, task in enumerate(tasks):
        layout = kind_of(task, f"tasks[{index}]").layout.following(layout)
    return layout


def require_task_rows(name: str, rows: int) -> None:
    if rows > MOST_TASK_ROWS:
        raise InputError(
            f"{name} has {rows:,} rows, and the limit for one task is {MOST_TASK_ROWS:,}; "
            "average neighbouring rows, or keep a part of them"
        )


def checked_task(name: str, data: D, layout: Layout | None) -> D:
    """Data that a model can learn from, in the other tasks' layout if there is one."""
    data = (layout or kind_of(data, name).layout).conform(data, name)
    require_task_rows(name, len(data))
    if len(data) == 0:
        raise InputError(f"{name} has no rows; a task needs at least one point")
    for part, array in arrays_of(data).items():
        if (abs(array) > 1e150).any():
            raise InputError(f"{name}.{part} exceeds 1e150, so its variance overflows; rescale it")
    if np.isnan(kind_of(data).rows()[1]).all():
        raise InputError(f"{name} has only NaN where values were to be measured; it needs one")
    return data


def arrays_of(data: Data) -> dict[str, Array]:
    """By the names that they have in a file. Those of a second run end in .1, and so on."""
    arrays = {
        name.lstrip("_") + f".{index}" * bool(index): getattr(run, name)
        for index, run in enumerate(runs_of(data))
        for name in kind_of(run).stored
    }
    return {name: array for name, array in arrays.items() if array is not None}


def require_complete(name: str, data: Data, reason: str) -> None:
    """For models that take neither gaps nor error bars."""
    for part, array in arrays_of(data).items():
        if part == "sd":
            raise InputError(f"{name} has error bars, and {reason}")
        require(f"{name}.{part}", array, ~np.isnan(array), f"it is missing, and {reason}")
