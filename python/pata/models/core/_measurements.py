"""All the rows of a family of curves or of plain results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from pata.models.core._encoding import Encoding
from pata.models.core._logarithms import Logarithms
from pata.models.core._warps import Range
from pata.support import Array, DataWarning, Fields, Indices, InputError, Record, warn
from pata.tasks import (
    CanonicalOrder,
    Data,
    Layout,
    Samples,
    Schema,
    cell_name,
    kind_of,
    layout_of,
    layout_record,
    named_samples,
    read_layout,
    read_schema,
    schema_record,
    with_y,
)

_NAMED = 5  # cells in one warning


class Points(NamedTuple):
    """The measurements of one output, task by task. The range of x is [0, 1]."""

    x: Array  # (N, d)
    y: Array  # (N,)
    known: Array  # (N,): the squared error bars, or zero
    counts: Array  # (N,): how many measurements each is the mean of
    tasks: Indices  # (N,)

    def take(self, rows: Any) -> "Points":
        return Points(*(part[rows] for part in self))

    def within(self, extent: Range) -> "Points":
        """With y scaled to that range."""
        return self._replace(y=extent.unit(self.y), known=self.known / extent.span / extent.span)


@dataclass(frozen=True)
class Measurements:
    """As they were given, but for any logarithms."""

    layout: Layout
    encoding: Encoding
    logarithms: Logarithms
    table: Array  # of the configurations
    x: Array
    y: Array
    sd: Array  # zero where there is no error bar
    owners: Indices  # the task of each row
    ranks: Indices  # of each task, in the canonical order

    @classmethod
    def of(
        cls, tasks: Sequence[Data], schema: Schema | None, table: Array, logarithms: Logarithms
    ) -> "Measurements":
        logarithms, layout = logarithms.with_floors(tasks), layout_of(tasks)
        logged = [*map(logarithms.of_data, _with_unknown_bars(cast(Sequence[Samples], tasks)))]
        x, y, sd = map(np.concatenate, zip(*map(arrays_of, logged), strict=True))
        for column in np.flatnonzero(np.isnan(y).all(axis=0)):
            name = (layout.names[1] or range(layout.outputs))[column]
            raise InputError(f"the output {name!r} is missing in every row of every task")
        order = CanonicalOrder.of(logged, schema, table)
        owners = np.arange(len(tasks)).repeat([*map(len, tasks)])
        encoding = Encoding.of(schema, order)
        return cls(layout, encoding, logarithms, table, x, y, sd, owners, order.tasks.argsort())

    @classmethod
    def read(cls, header: Record, arrays: dict[str, Any], logarithms: Logarithms) -> "Measurements":
        schema = None if header["parameters"] is None else read_schema(header["parameters"])
        return _FIELDS.read(
            arrays,
            layout=read_layout(header["layout"]),
            encoding=Encoding(schema, arrays["data.order"]),
            logarithms=logarithms._replace(floors=tuple(header["floors"])),
        )

    def stored(self) -> tuple[Record, dict[str, Any]]:
        schema = self.encoding.schema
        header = {
            "layout": layout_record(self.layout),
            "parameters": None if schema is None else schema_record(schema),
            "floors": self.logarithms.floors,
        }
        return header, _FIELDS.write(self) | {"data.order": self.encoding.order}

    @cached_property
    def extent(self) -> Range:
        """Of the inputs."""
        return Range.of(self.x)

    @cached_property
    def features(self) -> Array:
        """Of the tasks, in the canonical order."""
        return self.encoding.features(self.table[self.ranks.argsort()])

    def points(self, output: int) -> tuple[Points, Indices]:
        """In the canonical order, which numbers the tasks too; and their rows."""
        x, tasks = self.extent.unit(self.x), self.ranks[self.owners]
        rows = np.lexsort([self.sd[:, output], self.y[:, output], *x.T[::-1], tasks])
        rows = rows[~np.isnan(self.y[rows, output])]
        known, counts = self.sd[rows, output] ** 2, np.ones(len(rows))
        return Points(x[rows], self.y[rows, output], known, counts, tasks[rows]), rows

    def data(self, task: int) -> Data:
        rows = self.owners == task
        x, y = self.logarithms.exponentials(self.x[rows], self.y[rows])
        sd = self.logarithms.undone_bars(y, self.sd[rows])
        return named_samples(x, y, self.layout.names, sd if sd.any() else None)


_FIELDS = Fields(Measurements, "table x y sd owners ranks", prefix="data.")


def arrays_of(data: Data) -> tuple[Array, Array, Array]:
    """x, y and the error bars, which are zero where none is known."""
    assert isinstance(data, Samples)
    return data.x, data.y, np.zeros(data.y.shape) if data.sd is None else np.nan_to_num(data.sd)


def named_cells(places: Sequence[str]) -> str:
    more = f"; and {len(places) - _NAMED} more" * (len(places) > _NAMED)
    return "; ".join(places[:_NAMED]) + more


def _with_unknown_bars(tasks: Sequence[Samples]) -> Sequence[Samples]:
    """Where most values have an error bar, one that has none gets the usual one.

    So does one whose bar is zero, as the spread of a single run comes out. But a value that
    recurs without spread, such as a yield of 0, is as exact as it says.
    """
    if all(task.sd is None for task in tasks):
        return tasks
    y = np.concatenate([task.y for task in tasks])
    sd = np.concatenate([np.nan * task.y if task.sd is None else task.sd for task in tasks])
    # Without those that stand for limits such as <0.1.
    stated = np.concatenate([kind_of(task).keyed_rows()[1] for task in tasks])[:, y.shape[1] :]
    starts, places = np.cumsum([0, *map(len, tasks)]), []
    for column, (values, bars) in enumerate(zip(y.T, sd.T, strict=True)):
        if not (is_given := stated[:, column] > 0).sum() > np.isfinite(values).sum() / 2:
            continue
        levels, counts = np.unique(values[bars == 0], return_counts=True)
        is_exact = (bars == 0) & np.isin(values, [0, *levels[counts > 1]])
        for row in np.flatnonzero((bars == 0) & ~is_exact & np.isfinite(values)).tolist():
            index = int(np.searchsorted(starts, row, side="right")) - 1
            places.append(cell_name(f"tasks[{index}]", tasks[index], row - starts[index], column))
        bars[~(bars > 0) & ~is_exact] = np.median(bars[is_given])
    if places:
        warn(
            f"an error bar of 0 stands beside others that are not, so it counts as the median of "
            f"those: {named_cells(places)}. Leave an unknown bar empty, and give an exact value a "
            "small one",
            DataWarning,
        )
    parts = np.split(sd, starts[1:-1])
    return [with_y(task, task.y, sd=own) for task, own in zip(tasks, parts, strict=True)]
