"""Invisible traps."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import label

from pata.aplv.worlds._grid import BAD_COLOUR, GOOD_COLOUR, Cell, GridWorld, box, neighbours
from pata.support import Array

_SIDE, _TRAPS, _STEPS = 5, 5, 30
_START, _GOAL = (0, 0), (_SIDE - 1, _SIDE - 1)
_STEP_REWARD = -0.02
_ONE_HOT = np.eye(_SIDE**2).reshape(_SIDE, _SIDE, -1)


class Traps(GridWorld):
    """Cross a 5 x 5 grid from corner to corner in 30 steps, past five traps. A safe path exists.

    The agent sees its (row, column). A step gives -0.02, a trap -1 more, and the goal +1 more.
    """

    def __init__(self, *, render_mode: str | None = None) -> None:
        super().__init__(_SIDE, _STEPS, render_mode)
        self._traps = np.zeros(self._shape, dtype=bool)

    def action_inputs(self, observation: Any) -> Array:
        """For `QLearning`: the cell that each action leads to, one-hot."""
        return np.array([_ONE_HOT[cell] for cell in neighbours(observation, self._shape)])

    def _lay_out(self) -> None:
        self._cell = _START
        while True:
            self._traps[:] = False
            self._traps.flat[1 + self.np_random.permutation(_SIDE**2 - 2)[:_TRAPS]] = True
            regions = label(~self._traps)[0]
            if regions[_START] == regions[_GOAL]:
                return

    def _enter(self, cell: Cell) -> tuple[float, bool]:
        self._cell = cell
        return float(self._true_rewards()[cell]), cell == _GOAL

    def _true_rewards(self) -> Array:
        rewards: Array = _STEP_REWARD - self._traps
        rewards[_GOAL] += 1
        return rewards

    def _draw(self, picture: Image.Image, pen: ImageDraw.ImageDraw) -> None:
        for cell in np.argwhere(self._traps):
            pen.rectangle(box(cell, 2), fill=BAD_COLOUR)
        pen.rectangle(box(_GOAL, 2), fill=GOOD_COLOUR)
