"""Configurations as the inputs of a kernel that gives each parameter one lengthscale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pata.models.core._scaling import snap
from pata.support import Array, Indices, Mask
from pata.tasks import Choice, Schema


@dataclass(frozen=True)
class Encoding:
    """A number has one column, in which its range is [0, 1]. A choice has one for each option, and
    one for any other; its options lie a distance 1 apart. Without a schema there are no columns.
    """

    schema: Schema | None

    @cached_property
    def owners(self) -> Indices:
        """The parameter of each column."""
        parameters = self.schema.parameters.values() if self.schema else ()
        widths = [len(p.options) + 1 if isinstance(p, Choice) else 1 for p in parameters]
        return np.repeat(np.arange(len(widths)), widths).astype(np.intp)

    @cached_property
    def is_number(self) -> Mask:
        """Of each column."""
        return np.bincount(self.owners)[self.owners] == 1

    @property
    def parameters(self) -> int:
        return len(self.schema.parameters) if self.schema else 0

    def features(self, table: Array) -> Array:
        features = np.zeros((len(table), len(self.owners)))
        if self.schema is not None:
            is_spare = ~self.is_number & (np.diff(self.owners, append=-1) != 0)
            features[:, ~is_spare] = self.schema.features(table)
            options = np.bincount(self.owners)[self.owners[is_spare]] - 1
            features[:, is_spare] = (table[:, self.owners[is_spare]] >= options) * 0.5**0.5
        return snap(features)
