"""A hanging double pendulum with a motor at the shoulder."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pata.envs._controls import Bounded
from pata.envs._mujoco import mujoco
from pata.envs._simulate import compiled, simulate
from pata.support import as_number
from pata.tasks import Space, Trajectory, schema_of, unwrapped_trajectory

_STEP = 0.15
_ARM = """
<mujoco>
  <option timestep="0.005" integrator="RK4"><flag contact="disable"/></option>
  <default>
    <joint type="hinge" axis="0 1 0" damping="0.05"/>
    <geom type="capsule" size="0.045" mass="1"/>
  </default>
  <worldbody>
    <body>
      <joint name="shoulder"/><geom fromto="0 0 0 0 0 -{upper!r}"/>
      <body pos="0 0 -{upper!r}"><joint/><geom fromto="0 0 0 0 0 -{lower!r}"/></body>
    </body>
  </worldbody>
  <actuator><motor joint="shoulder"/></actuator>
</mujoco>
"""


class Pendubot(Bounded):
    """The state is both angles, then their velocities."""

    space = Space({"upper_length": (0.6, 3.0), "lower_length": (0.6, 3.0)})
    _limits = np.array([[-5.0, 5.0]])

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        row = schema_of(self.space).row(config).tolist()
        upper, lower = (
            as_number(f"config[{name!r}]", value, above=0)
            for name, value in zip(self.space.parameters, row, strict=True)
        )
        model = compiled(mujoco.MjSpec.from_string(_ARM.format(upper=upper, lower=lower)), config)
        return unwrapped_trajectory(*simulate(model, self._controller(controls), _STEP), [0, 1])
