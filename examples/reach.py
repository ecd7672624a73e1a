"""For `pata control --mjcf examples/robot.xml`: raise the shoulder by 0.3 radians, and hold it."""

import numpy as np
from numpy.typing import NDArray


def cost(states: NDArray[np.float64], controls: NDArray[np.float64]) -> NDArray[np.float64]:
    speeds = (states[..., 2:] ** 2).sum(axis=2)
    return ((states[..., 0] - 0.3) ** 2 + 0.005 * speeds).sum(axis=1)


def success(states: NDArray[np.float64]) -> bool:
    return bool(np.abs(states[-10:, 0] - 0.3).max() < 0.05)
