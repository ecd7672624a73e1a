"""A two-link arm in a plane, whose tasks differ in the target and so in the reward alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pata.envs._controls import Bounded
from pata.envs._mujoco import mujoco
from pata.envs._simulate import compiled, simulate, whole_state
from pata.support import Array, InputError
from pata.tasks import Space, Trajectory, schema_of, unwrapped_trajectory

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


class Reacher(Bounded):
    """The state is both angles, their velocities, and the reward: the fingertip's distance from
    the target at radius * (sin(angle), cos(angle)).
    """

    space = Space({"radius": (0.05, 0.2), "angle": (-3.0, 3.0)})
    _limits = np.array([[-1.0, 1.0]] * 2)

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        radius, angle = schema_of(self.space).row(config).tolist()
        if radius < 0:
            raise InputError(f"config['radius'] is {radius}; it cannot be negative")

        def observe(data: Any) -> Array:
            headings = np.cumsum(data.qpos)
            reward = np.hypot(
                _LINK * np.cos(headings).sum() - radius * np.sin(angle),
                _LINK * np.sin(headings).sum() - radius * np.cos(angle),
            )
            return np.append(whole_state(data), reward)

        model = compiled(mujoco.MjSpec.from_string(_ARM), config)
        path = simulate(model, self._controller(controls), _STEP, observe)
        return unwrapped_trajectory(*path, [0, 1])
