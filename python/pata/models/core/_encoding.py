"""Configurations as the inputs of a kernel that gives each parameter one lengthscale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.models.core._warps import bend, evening_bends, snap
from pata.support import Array, Indices, Mask
from pata.tasks import CanonicalOrder, Choice, Parameter, Schema

_CLEARLY_EVENER = 10  # times, in the mean square. Values drawn at random hardly ever are.


@dataclass(frozen=True)
class Encoding:
    """A number has one column, in which its range is [0, 1]. A choice has one for each option, and
    one for any other; its options lie a distance 1 apart. Without a schema there are no columns.
    """

    schema: Schema | None
    order: Indices  # of the columns, which keeps those of a parameter together

    @classmethod
    def of(cls, schema: Schema | None, canonical: CanonicalOrder | None = None) -> "Encoding":
        """In the canonical order, or else in the schema's."""
        owners = _owners(schema)
        if canonical is None:
            return cls(schema, np.arange(len(owners)))
        order: list[int] = []
        for parameter in canonical.parameters.tolist():
            columns = np.flatnonzero(owners == parameter)
            order += [*columns[canonical.options.get(parameter, [])], columns[-1]]
        return cls(schema, np.array(order, np.intp))

    @cached_property
    def owners(self) -> Indices:
        """The place among the `parameters` of each column."""
        return (np.diff(_owners(self.schema)[self.order], prepend=-1) != 0).cumsum() - 1

    @cached_property
    def is_number(self) -> Mask:
        """Of each column."""
        return np.bincount(self.owners)[self.owners] == 1

    @cached_property
    def parameters(self) -> list[Parameter]:
        declared = list(self.schema.parameters.values()) if self.schema else []
        return [declared[i] for i in dict.fromkeys(_owners(self.schema)[self.order].tolist())]

    def bends(self, known: Array) -> Array:
        """For each column, what spaces the `known` features evenly, as doublings need."""
        return evening_bends(known.clip(0, 1), _CLEARLY_EVENER) * self.is_number

    def features(self, table: Array) -> Array:
        features = np.zeros((len(table), len(self.order)))
        if self.schema is not None:
            owners = _owners(self.schema)
            options = np.bincount(owners)[owners] - 1
            is_spare = (options > 0) & (np.diff(owners, append=-1) != 0)
            features[:, ~is_spare] = self.schema.features(table)
            features[:, is_spare] = (table[:, owners[is_spare]] >= options[is_spare]) * 0.5**0.5
        return snap(features.take(self.order, axis=1))


def evened(features: Array, bends: Array) -> Array:
    inside = features.clip(0, 1)
    return features + bend(inside, bends) - inside


def _owners(schema: Schema | None) -> Indices:
    parameters = schema.parameters.values() if schema else ()
    widths = [len(p.options) + 1 if isinstance(p, Choice) else 1 for p in parameters]
    return np.repeat(np.arange(len(widths)), widths).astype(np.intp)
