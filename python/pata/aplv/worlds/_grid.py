"""What the three tasks share: a square grid, four moves and a picture."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pata.support import Array, InputError, as_option

Cell = tuple[int, int]
Pixels = NDArray[np.uint8]
MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # up, down, left, right
TILE = 40  # pixels
AGENT_COLOUR, GOOD_COLOUR, BAD_COLOUR = "#1f6fb4", "#f2c230", "#c0392b"


def neighbours(cell: Any, shape: tuple[int, ...]) -> list[Cell]:
    """Where each action leads. A move into a wall stays put."""
    row, column = int(cell[0]), int(cell[1])
    return [
        (min(max(row + down, 0), shape[0] - 1), min(max(column + right, 0), shape[1] - 1))
        for down, right in MOVES
    ]


def box(cell: Any, margin: int = 0) -> tuple[int, int, int, int]:
    left, top = int(cell[1]) * TILE, int(cell[0]) * TILE
    return left + margin, top + margin, left + TILE - 1 - margin, top + TILE - 1 - margin


class GridWorld(gymnasium.Env[Any, Any]):
    """The picture shows what is hidden too, so it is for people and never for the agent."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, side: int, steps: int, render_mode: str | None) -> None:
        if render_mode is not None:
            render_mode = as_option("render_mode", render_mode, ["rgb_array"])
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(len(MOVES))
        self.observation_space = spaces.MultiDiscrete([side, side])
        self._shape, self._most_steps = (side, side), steps
        self._cell: Cell = (0, 0)
        self._steps_left = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A new world. The same seed gives the same one."""
        super().reset(seed=seed)
        self._steps_left = self._most_steps
        self._lay_out()
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Actions 0 to 3 are up, down, left and right."""
        if not self.action_space.contains(action):
            raise InputError(f"action is {action!r}; it must be 0, 1, 2 or 3")
        if self._steps_left == 0:
            raise InputError("no episode is running; call reset() first")
        reward, is_over = self._enter(neighbours(self._cell, self._shape)[int(action)])
        self._steps_left = 0 if is_over else self._steps_left - 1
        return self._observe(), reward, is_over, not is_over and self._steps_left == 0, {}

    def render(self) -> Any:
        """An RGB array, with `render_mode="rgb_array"`."""
        return None if self.render_mode is None else np.array(self._picture())

    def _picture(self) -> Image.Image:
        picture = Image.new("RGB", (self._shape[1] * TILE, self._shape[0] * TILE), "white")
        pen = ImageDraw.Draw(picture)
        for cell in np.ndindex(self._shape):
            pen.rectangle(box(cell), outline="#d1d5db")
        self._draw(picture, pen)
        pen.ellipse(box(self._cell, 11), fill=AGENT_COLOUR, outline="white")
        return picture

    def _observe(self) -> Any:
        return np.array(self._cell)

    def _lay_out(self) -> None:
        raise NotImplementedError

    def _enter(self, cell: Cell) -> tuple[float, bool]:
        """Moves there. Returns the reward, and whether the episode is over."""
        raise NotImplementedError

    def _true_rewards(self) -> Array:
        """Of entering each cell: what only an oracle knows."""
        raise NotImplementedError

    def _draw(self, picture: Image.Image, pen: ImageDraw.ImageDraw) -> None:
        raise NotImplementedError
