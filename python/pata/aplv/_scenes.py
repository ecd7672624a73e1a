"""Scenes of a circle, a triangle and a square on a 3 x 3 grid, and concepts about them."""

import itertools
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from pata.aplv._network import FEATURES, HIDDEN, mlp
from pata.support import Array, Indices, Mask

Concept = tuple[int, int]  # two constraints, by number
_BANK = 20_000
_CELL = 6  # pixels
_COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]], dtype=np.float32)


def _stamps() -> Array:
    """(shape, size, 6, 6): how much of each pixel the object covers."""
    fine = (np.arange(8 * _CELL) + 0.5) / (4 * _CELL) - 1
    down, across, radius = fine[:, None], fine, np.array([0.6, 1.0])[:, None, None]
    shapes = [
        np.hypot(down, across) <= radius,
        (np.abs(down) <= radius) & (2 * np.abs(across) <= down + radius),
        np.maximum(np.abs(down), np.abs(across)) <= 0.9 * radius,
    ]
    return np.array(shapes).reshape(3, 2, _CELL, 8, _CELL, 8).mean(axis=(3, 5), dtype=np.float32)


class Scenes:
    """A bank of random scenes, as symbols or as 18 x 18 colour pictures."""

    def __init__(self, rng: np.random.Generator, *, rendered: bool = False) -> None:
        cells = rng.random((_BANK, 9)).argsort(axis=1)[:, :3]
        rows, columns = np.divmod(cells, 3)
        colours, sizes = rng.integers(4, size=(_BANK, 3)), rng.integers(2, size=(_BANK, 3))
        colour, size = (
            values[:, :, None] == np.arange(n) for values, n in ((colours, 4), (sizes, 2))
        )
        first, second = np.array(list(itertools.permutations(range(3), 2))).T
        before = [place[:, first] < place[:, second] for place in (rows, columns)]
        self.holds: Mask = np.hstack([colour.reshape(_BANK, -1), size.reshape(_BANK, -1), *before])
        if rendered:
            pixels = np.zeros((_BANK, 3, 3, _CELL, 3, _CELL), dtype=np.float32)
            for shape, stamps in enumerate(_stamps()):
                drawn = _COLOURS[colours[:, shape], :, None, None] * stamps[sizes[:, shape], None]
                pixels[np.arange(_BANK), :, rows[:, shape], :, columns[:, shape]] = drawn
            self.x = pixels.reshape(_BANK, -1)
        else:
            places = [place[:, :, None] == np.arange(3) for place in (rows, columns)]
            self.x = (
                np.concatenate([*places, colour, size], axis=2)
                .reshape(_BANK, -1)
                .astype(np.float32)
            )
        self._members: dict[tuple[Concept, bool, bool], Indices] = {}

    def draw(
        self, rng: np.random.Generator, concept: Concept, first: bool, second: bool, count: int
    ) -> Array:
        """Scenes in which each of the concept's constraints holds, or does not."""
        key = (concept, first, second)
        if key not in self._members:
            self._members[key] = np.flatnonzero(
                (self.holds[:, concept] == [first, second]).all(axis=1)
            )
        return self.x[self._members[key][rng.integers(len(self._members[key]), size=count)]]


@cache
def concepts() -> tuple[list[Concept], list[Concept]]:
    """The 408 pairs that can hold together: 308 to train on, and 100 held out."""
    rng = np.random.default_rng(0)
    holds = Scenes(rng).holds
    pairs = [
        pair
        for pair in itertools.combinations(range(holds.shape[1]), 2)
        if holds[:, pair].all(axis=1).any()
    ]
    shuffled = [pairs[index] for index in rng.permutation(len(pairs))]
    return shuffled[100:], shuffled[:100]


class PictureNetwork(nn.Module):
    """One small network looks at each cell, and its outputs are summed along rows and columns.

    Sharing it between the cells spares learning each object at each place.
    """

    def __init__(self) -> None:
        super().__init__()
        self.cell = mlp(3 * _CELL**2, HIDDEN, FEATURES)
        self.scene = mlp(7 * FEATURES, HIDDEN, FEATURES)

    def forward(self, pictures: Tensor) -> Tensor:
        cells = pictures.unflatten(1, (3, 3, _CELL, 3, _CELL)).permute(0, 2, 4, 1, 3, 5).flatten(3)
        seen = self.cell(2 * cells) - self.cell(cells.new_zeros(cells.shape[-1]))
        rows, columns = seen.sum(dim=2), seen.sum(dim=1)
        return self.scene(
            torch.cat([rows, columns, rows.sum(dim=1, keepdim=True)], dim=1).flatten(1)
        )
