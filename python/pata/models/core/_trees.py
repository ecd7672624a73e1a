"""Extra trees as a candidate: Geurts, Ernst and Wehenkel, *Extremely Randomized Trees*."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pata.gp import native
from pata.support import Array, Fields, Indices

_TREES, _TREES_OF_A_FOLD = 100, 32
_MOST_FOLDS = 10
_MOST_LEAVES = 512  # of one tree, about; it bounds a saved model's size


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, as `cpp/forest.hpp` lays them out."""

    inputs: Any
    values: Any

    @classmethod
    def grow(cls, x: Array, y: Array, count: int = _TREES) -> "Trees":
        return cls(*native.core.Forest.grow(x, y, count, -(-len(y) // _MOST_LEAVES)).nodes())

    def predict(self, x: Array) -> Array:
        return self._forest.predict(x)[:, 0]

    @cached_property
    def _forest(self) -> Any:
        return native.core.Forest(self.inputs, self.values)

    def __getstate__(self) -> dict[str, Any]:
        return {"inputs": self.inputs, "values": self.values}


TREE_FIELDS = Fields(Trees, "inputs values")


def cross_validated(x: Array, y: Array, rows: Indices, groups: Indices) -> Array:
    """What trees predict for the `rows`, when grown without the fold of each one's group."""
    found, folds = np.empty(len(rows)), groups % _MOST_FOLDS
    for fold in np.unique(folds):
        kept = np.delete(np.arange(len(y)), held := rows[folds == fold])
        found[folds == fold] = Trees.grow(x[kept], y[kept], _TREES_OF_A_FOLD).predict(x[held])
    return found
