"""An order of a family's tasks, parameters and options that only its data decides.

Whatever samples, draws or breaks ties goes by it. So the order in which a user lists things, their
names, and their units and offsets change no answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pata.support import Array, Indices, offset_and_scale
from pata.tasks._kind import Data, kind_of
from pata.tasks._parameters import Choice
from pata.tasks._schema import Schema


class CanonicalOrder(NamedTuple):
    tasks: Indices
    parameters: Indices  # by how closely the outputs follow them
    options: dict[int, Indices]  # for the column of each choice: by their outputs, unseen ones last

    @classmethod
    def of(cls, tasks: Sequence[Data], schema: Schema | None, table: Array) -> "CanonicalOrder":
        """It compares ranks, which units and offsets do not move."""
        summaries = np.array([_summary(kind_of(task).rows()[1]) for task in tasks])
        # Plain ranks would cancel between outputs that add up to a constant.
        ranks = np.array([*map(_ranks, summaries.T)])
        levels = _ranks(((ranks + len(tasks)) ** 2).sum(axis=0))
        keys, options = np.empty(table.shape), {}
        for column, parameter in enumerate(schema.parameters.values() if schema else ()):
            values = table[:, column]
            if isinstance(parameter, Choice):
                codes, size = values.astype(np.intp), len(parameter.options)
                counts = np.bincount(codes, minlength=size)
                sums = [np.bincount(codes, levels**power, size) for power in (2, 1)]
                options[column] = np.lexsort([counts, *sums / np.maximum(counts, 1), counts == 0])
                values = options[column].argsort()[codes].astype(float)
            keys[:, column] = _ranks(values)
        parameters = np.lexsort(
            [levels**2 @ keys**2, levels**2 @ keys, levels @ keys, -np.abs(levels @ keys)]
        )
        return cls(np.lexsort([levels, *keys.T[parameters[::-1]]]), parameters, options)


def _summary(y: Array) -> Array:
    """Of each output. The mean alone is equal in curves that were centred."""
    mean = offset_and_scale(y)[0]
    return mean + np.nan_to_num(np.fmax.reduce(y) - np.fmin.reduce(y)) / np.pi


def _ranks(values: Array) -> Array:
    """Centred, and equal for equal values."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (2.0 * counts.cumsum() - counts - len(values))[places]
