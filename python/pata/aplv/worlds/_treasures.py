"""Hidden treasures."""

from typing import Any

import numpy as np
from gymnasium import spaces
from PIL import Image, ImageDraw

from pata.aplv.worlds._grid import GOOD_COLOUR, TILE, Cell, GridWorld, Pixels, box
from pata.aplv.worlds._images import Images
from pata.support import Array, InputError, as_option

_SIDE, _STEPS = 8, 30
OBJECTS = 20  # of each class


class Treasures(GridWorld):
    """Collect treasures on an 8 x 8 grid for 30 steps. Which of two classes they are is hidden.

    The agent sees `"position"`, and in `"cells"` the features of 20 images of each class, with
    zeros where a cell is empty. A treasure gives +1 and goes; another object gives -1 and stays.

    images: where the classes come from; by default `Images.digits()`.
    split: the `"test"` classes, or the `"train"` ones.
    """

    def __init__(
        self, images: Images | None = None, *, split: str = "test", render_mode: str | None = None
    ) -> None:
        super().__init__(_SIDE, _STEPS, render_mode)
        images = Images.digits() if images is None else images
        if not isinstance(images, Images):
            raise InputError(f"images is {images!r}; use pata.aplv.Images.from_folder(path)")
        self._classes = images._splits[as_option("split", split, images._splits)]
        shape = (*self._shape, self._classes[0].features.shape[1])
        self.observation_space = spaces.Dict(
            position=self.observation_space, cells=spaces.Box(-1, 1, shape)
        )
        self._cells = np.zeros(shape, dtype=np.float32)
        self._rewards = np.zeros(self._shape)
        self._pictures: dict[Cell, Pixels] = {}
        self._hits: list[Cell] = []  # on objects that are no treasure

    def _lay_out(self) -> None:
        random = self.np_random
        cells = [divmod(int(place), _SIDE) for place in random.permutation(_SIDE**2)]
        self._cell, self._hits, self._pictures = cells.pop(), [], {}
        self._cells[:], self._rewards[:] = 0, 0
        for reward, index in zip((1, -1), random.choice(len(self._classes), 2, False), strict=True):
            kind = self._classes[index]
            for image in np.resize(random.permutation(len(kind.features)), OBJECTS):
                cell = cells.pop()
                self._cells[cell], self._rewards[cell] = kind.features[image], reward
                self._pictures[cell] = kind.pictures[image]

    def _enter(self, cell: Cell) -> tuple[float, bool]:
        self._cell, reward = cell, float(self._rewards[cell])
        if reward > 0:
            self._cells[cell], self._rewards[cell] = 0, 0
            del self._pictures[cell]
        elif reward < 0:
            self._hits.append(cell)
        return reward, False

    def _observe(self) -> Any:
        return {"position": np.array(self._cell), "cells": self._cells.copy()}

    def _true_rewards(self) -> Array:
        return self._rewards.copy()

    def _draw(self, picture: Image.Image, pen: ImageDraw.ImageDraw) -> None:
        for cell, pixels in self._pictures.items():
            picture.paste(Image.fromarray(pixels).resize((TILE - 4,) * 2), box(cell, 2)[:2])
            if self._rewards[cell] > 0:
                pen.rectangle(box(cell), outline=GOOD_COLOUR, width=3)
