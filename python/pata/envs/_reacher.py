"""A two-link arm in a plane, whose tasks differ in the target and so in the reward alone."""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pata._checks import Array, as_matrix
from pata._errors import InputError
from pata.envs._simulate import random_controls, simulate
from pata.tasks._data import Trajectory
from pata.tasks._space import Space, schema_of

_LINK = 0.12
_STEP = 0.2
_ARM = f"""
<mujoco>
  <option timestep="0.005" integrator="RK4" gravity="0 0 0"><flag contact="disable"/></option>
  <default>
    <joint type="hinge" axis="0 0 1" damping="0.01"/>
    <geom type="capsule" fromto="0 0 0 {_LINK} 0 0" size="0.01" mass="0.2"/>
    <motor gear="0.03"/>
  </default>
  <worldbody>
    <body>
      <joint name="shoulder"/><geom/>
      <body pos="{_LINK} 0 0"><joint name="elbow"/><geom/></body>
    </body>
  </worldbody>
  <actuator><motor joint="shoulder"/><motor joint="elbow"/></actuator>
</mujoco>
"""


class Reacher:
    """The state is both angles, their velocities, and the reward: the fingertip's distance from
    the target at radius * (sin(angle), cos(angle)).
    """

    @property
    def space(self) -> Space:
        return Space({"radius": (0.05, 0.2), "angle": (-3.0, 3.0)})

    def controls(self, seed: int, steps: int = 30) -> Array:
        return random_controls(seed, steps, motors=2, limit=1.0)

    def run(self, config: Mapping[str, Any], controls: ArrayLike) -> Trajectory:
        radius, angle = schema_of(self.space).row(config).tolist()
        if radius < 0:
            raise InputError(f"config['radius'] is {radius}; it cannot be negative")
        controls = as_matrix("controls", controls, 2)
        states = simulate(mujoco.MjSpec.from_string(_ARM).compile(), controls, _STEP)
        headings = np.cumsum(states[:, :2], axis=1)
        reward = np.hypot(
            _LINK * np.cos(headings).sum(axis=1) - radius * np.sin(angle),
            _LINK * np.sin(headings).sum(axis=1) - radius * np.cos(angle),
        )
        return Trajectory(np.column_stack([states, reward]), controls, angles=[0, 1])
