"""Gymnasium's HalfCheetah, with another torso and on other ground."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.envs._mjcf import ModelFile
from pata.envs._model_files import ModelFiles
from pata.support import Array, as_array
from pata.tasks import Space


class HalfCheetah(ModelFile):
    """As in Gymnasium, the 17 observations leave out how far it has run."""

    def __init__(self) -> None:
        path = Path(str(files("gymnasium") / "envs/mujoco/assets/half_cheetah.xml"))
        space = Space({"body.torso.mass": (2.0, 14.0), "geom.floor.friction": (0.1, 1.0)})
        super().__init__(path, space, step=0.05, periodic=["rooty"])
        self._identity = ModelFiles.read(path).identity("")
        self._angles = [column - 1 for column in self._angles]

    def _checked_start(self, value: ArrayLike) -> Array:
        return super()._checked_start(np.append(0.0, as_array("start", value)))

    def _observe(self, data: Any) -> Array:
        return super()._observe(data)[1:]
