"""A cart on a rail, with a chain of equal poles that hangs from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pata.envs._controls import Bounded
from pata.envs._mujoco import mujoco
from pata.envs._simulate import compiled, simulate
from pata.support import as_number
from pata.tasks import Space, Trajectory, schema_of, unwrapped_trajectory

_CART = """
<mujoco>
  <option timestep="0.005" integrator="RK4"><flag contact="disable"/></option>
  <worldbody>
    <body name="cart">
      <joint name="rail" type="slide" axis="1 0 0" damping="0.1"/>
      <geom type="box" size="0.2 0.15 0.1" mass="1"/>
      {poles}
    </body>
  </worldbody>
  <actuator><motor joint="rail"/></actuator>
</mujoco>
"""
_POLE = """
<body pos="0 0 {offset!r}">
  <joint type="hinge" axis="0 1 0" damping="0.01"/>
  <geom type="capsule" fromto="0 0 0 0 0 {end!r}" size="0.045" mass="{mass!r}"/>
  {child}
</body>
"""


class CartPoles(Bounded):
    """The state is the cart's position and the hinge angles, then their velocities."""

    space = Space({"mass": (0.3, 3.5), "length": (0.3, 3.5)})
    _limits = np.array([[-5.0, 5.0]])

    def __init__(self, poles: int, step: float) -> None:
        self._poles = poles
        self._step = step

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        model = self._model(*schema_of(self.space).row(config).tolist())
        path = simulate(model, self._controller(controls), self._step)
        return unwrapped_trajectory(*path, range(1, self._poles + 1))

    def _model(self, mass: float, length: float) -> Any:
        """Compiled anew each time: editing a compiled model would leave its inertias stale."""
        as_number("config['mass']", mass, above=0)
        as_number("config['length']", length, above=0)
        chain = ""
        for pole in reversed(range(self._poles)):
            offset = -length if pole else 0.0
            chain = _POLE.format(offset=offset, end=-length, mass=mass, child=chain)
        spec = mujoco.MjSpec.from_string(_CART.format(poles=chain))
        return compiled(spec, f"mass {mass}, length {length}")
