"""Tasks as the networks take them: coded, split into context and queries, and padded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pata.support import Array, InputError, listing
from pata.tasks import Layout, Samples, Schema, require_complete

_QUERIES = 16
# Hiding the configuration now and then teaches the network to do without one.
_HIDDEN_SHARE = 0.2
_ZERO_SHOT_SHARE = 0.5


class Example(NamedTuple):
    x: Array
    y: Array  # targets: the outputs, or a column of -1 and +1 per class
    setting: Array  # what stands for the configuration


class Batch(NamedTuple):
    """In the order of `Network.loss`."""

    x_context: Tensor
    y_context: Tensor
    x_query: Tensor
    y_query: Tensor
    mask: Tensor
    query_mask: Tensor


@dataclass(frozen=True)
class Codec:
    layout: Layout
    schema: Schema | None
    classes: Array | None

    def setting(self, config: Any) -> Array:
        """The configuration's features and a one, or all zeros if it is unknown."""
        if self.schema is None:
            if config is not None:
                raise InputError("config cannot be used: the model was fitted without configs")
            return np.empty(0)
        if config is None:
            return np.zeros(len(self.schema.is_ordered) + 1)
        return np.append(2 * self.schema.features(self.schema.row(config)[None])[0] - 1, 1.0)

    def example(self, data: Samples, setting: Array, name: str = "data") -> Example:
        require_complete(name, data, "only a MetaGP takes those")
        if self.classes is None:
            return Example(data.x, data.y, setting)
        matches = data.y == self.classes
        if not matches.any(axis=1).all():
            row = int(matches.any(axis=1).argmin())
            raise InputError(
                f"{name}.y[{row}] is {data.y[row, 0]:g}; "
                f"the classes are {listing(self.classes.tolist())}"
            )
        return Example(
            data.x, 2.0 * (matches[:, 1:] if len(self.classes) == 2 else matches) - 1, setting
        )


def with_setting(x: Array, setting: Array) -> Array:
    return np.hstack([x, np.broadcast_to(setting, (len(x), len(setting)))]) if len(setting) else x


def make_batch(
    examples: Sequence[Example], context_points: int, generator: np.random.Generator
) -> Batch:
    """Each task gives a context of random size, which may be empty, and at least one query."""
    lengths = np.array([len(example.x) for example in examples])
    contexts = generator.integers(np.minimum(lengths - 1, context_points) + 1)
    if len(examples[0].setting):  # Or the GP would do all the work, and the configuration none.
        contexts *= generator.random(len(examples)) > _ZERO_SHOT_SHARE
    queries = np.minimum(lengths - contexts, _QUERIES)
    first, split = examples[0], max(int(contexts.max()), 1)
    columns = first.x.shape[1]
    x = np.empty((len(examples), split + queries.max(), columns + len(first.setting)))
    y = np.empty((*x.shape[:2], first.y.shape[1]))
    shown = generator.random(len(examples)) > _HIDDEN_SHARE
    places = np.arange(x.shape[1])
    for index, example in enumerate(examples):
        # Padding repeats real rows, so that it is never out of range for the network.
        slots = np.where(places < split, places, places - split + contexts[index])
        rows = generator.permutation(lengths[index])[slots % lengths[index]]
        x[index, :, :columns], y[index] = example.x[rows], example.y[rows]
        x[index, :, columns:] = example.setting * shown[index]
    masks = places[:split] < contexts[:, None], places[: queries.max()] < queries[:, None]
    parts = (x[:, :split], y[:, :split], x[:, split:], y[:, split:], *masks)
    return Batch(*map(torch.from_numpy, parts))
