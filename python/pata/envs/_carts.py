"""A cart on a rail, with a chain of equal poles that hangs from it."""

from collections.abc import Mapping
from typing import Any

import mujoco
from numpy.typing import ArrayLike

from pata._checks import Array, as_matrix, as_number
from pata._errors import InputError
from pata.envs._simulate import random_controls, simulate
from pata.tasks._data import Trajectory
from pata.tasks._space import Space, schema_of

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


class CartPoles:
    """The state is the cart's position and the hinge angles, then their velocities."""

    def __init__(self, poles: int, step: float) -> None:
        self._poles = poles
        self._step = step

    @property
    def space(self) -> Space:
        return Space({"mass": (0.3, 3.5), "length": (0.3, 3.5)})

    def controls(self, seed: int, steps: int = 30) -> Array:
        return random_controls(seed, steps, motors=1, limit=5.0)

    def run(self, config: Mapping[str, Any], controls: ArrayLike) -> Trajectory:
        mass, length = schema_of(self.space).row(config).tolist()
        controls = as_matrix("controls", controls, 1)
        states = simulate(self._model(mass, length), controls, self._step)
        return Trajectory(states, controls, angles=range(1, self._poles + 1))

    def _model(self, mass: float, length: float) -> Any:
        """Compiled anew each time: editing a compiled model would leave its inertias stale."""
        as_number("config['mass']", mass, above=0)
        as_number("config['length']", length, above=0)
        chain = ""
        for pole in reversed(range(self._poles)):
            offset = -length if pole else 0.0
            chain = _POLE.format(offset=offset, end=-length, mass=mass, child=chain)
        try:
            return mujoco.MjSpec.from_string(_CART.format(poles=chain)).compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build mass {mass}, length {length}: {error}") from None
