"""Predator against prey."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from pata.aplv.worlds._grid import BAD_COLOUR, Cell, GridWorld, box, neighbours
from pata.support import Array

_SIDE, _STEPS = 7, 100
_CELLS_PER_POINT = 4


def _distance(first: Cell, second: Cell) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


class Predator(GridWorld):
    """Chase an invisible prey on a 7 x 7 grid for 100 steps.

    The agent sees its (row, column). A step that ends d moves from the prey gives -(d - 1) / 4.
    At d = 1 the prey then steps away, in a random direction that gains distance.
    """

    def __init__(self, *, render_mode: str | None = None) -> None:
        super().__init__(_SIDE, _STEPS, render_mode)
        self._prey: Cell = (_SIDE - 1, _SIDE - 1)
        self._prey_moves = self._escapes = 0

    def action_inputs(self, observation: Any) -> Array:
        """For `QLearning`: the (row, column) that each action leads to."""
        return np.array(neighbours(observation, self._shape), dtype=np.float64)

    @property
    def _is_close(self) -> bool:
        return _distance(self._cell, self._prey) == 1

    def _lay_out(self) -> None:
        self._prey_moves = self._escapes = 0
        while True:
            first, second, third, fourth = self.np_random.integers(_SIDE, size=4).tolist()
            self._cell, self._prey = (first, second), (third, fourth)
            if _distance(self._cell, self._prey) > 1:
                return

    def _enter(self, cell: Cell) -> tuple[float, bool]:
        self._cell = self._cell if cell == self._prey else cell
        reward = -self._lead()
        if self._is_close:
            self._flee()
        return reward, False

    def _lead(self) -> float:
        return (_distance(self._cell, self._prey) - 1) / _CELLS_PER_POINT

    def _flee(self) -> None:
        cells = neighbours(self._prey, self._shape)
        away = [move for move, cell in enumerate(cells) if _distance(cell, self._cell) > 1]
        self._move_prey(away[self.np_random.integers(len(away))])

    def _move_prey(self, action: int) -> float:
        """Returns the prey's reward."""
        cell = neighbours(self._prey, self._shape)[action]
        self._prey = self._prey if cell == self._cell else cell
        self._prey_moves += 1
        self._escapes += not self._is_close
        return self._lead()

    def _true_rewards(self) -> Array:
        rows, columns = np.indices(self._shape)
        distances = np.abs(rows - self._prey[0]) + np.abs(columns - self._prey[1])
        return -np.maximum(distances - 1, 0) / _CELLS_PER_POINT

    def _draw(self, picture: Image.Image, pen: ImageDraw.ImageDraw) -> None:
        pen.ellipse(box(self._prey, 9), fill=BAD_COLOUR)
