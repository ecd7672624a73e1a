"""The short-term memory: inputs and the rewards that they gave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pata.support import Array

MOST_REMEMBERED = 64


class Context(NamedTuple):
    """In the order of `Network.adapt`."""

    x: Tensor
    y: Tensor
    mask: Tensor


class Memory:
    """With a `window`, the last so many steps. Without, the world is taken to stay as it is,
    and the latest reward of each distinct input is kept.
    """

    def __init__(self, window: int | None) -> None:
        self.window = window
        self.inputs: list[Array] = []
        self.rewards: list[float] = []
        self._latest: dict[bytes, int] = {}
        self._recalled: list[list[int]] = [[]]

    def add(self, inputs: Array, reward: float) -> None:
        step = len(self.inputs)
        self.inputs.append(inputs)
        self.rewards.append(reward)
        if self.window is not None:
            self._recalled.append([step, *self._recalled[-1]][: self.window])
            return
        self._latest.pop(inputs.tobytes(), None)
        self._latest[inputs.tobytes()] = step
        self._recalled.append(list(self._latest.values())[: -MOST_REMEMBERED - 1 : -1])

    def recall(self, time: int = -1) -> list[int]:
        """The steps that were in memory after `time` steps, the newest first."""
        return self._recalled[time]


def stack(memories: Sequence[tuple[Memory, int]], columns: int) -> Context:
    """The contents of memories at given times, padded with zeros."""
    recalled = [memory.recall(time) for memory, time in memories]
    counts = np.array([len(steps) for steps in recalled])
    mask = np.arange(max(counts.max(), 1)) < counts[:, None]
    x, y = np.zeros((*mask.shape, columns)), np.zeros((*mask.shape, 1))
    pairs = [(m, step) for (m, _), steps in zip(memories, recalled, strict=True) for step in steps]
    if pairs:
        x[mask] = [memory.inputs[step] for memory, step in pairs]
        y[mask, 0] = [memory.rewards[step] for memory, step in pairs]
    return Context(*map(torch.from_numpy, (x, y, mask)))
