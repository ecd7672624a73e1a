"""A user's MuJoCo model as a system."""

import hashlib
import os
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from pata._checks import Array, as_number
from pata._errors import InputError
from pata._files import as_path, read_bytes
from pata.envs._controls import Bounded
from pata.envs._quantities import Blueprint
from pata.envs._simulate import captured_warnings, simulate, whole_state
from pata.envs._system import System
from pata.tasks._data import Trajectory
from pata.tasks._parameters import Choice
from pata.tasks._space import Space, as_space, schema_of

_USUAL_STEP = 0.05  # seconds


def from_mjcf(
    path: str | os.PathLike[str], vary: Space | Mapping[str, Any], *, step: float | None = None
) -> System:
    """The family of a MuJoCo model whose named quantities vary.

    The state is MuJoCo's positions, velocities and activations. Hinges that can turn all the way
    round are angles, and free and ball joints keep their quaternions.

    vary: the range of each, as in `{"body.arm.mass": (0.5, 3)}`. A wrong name lists the right ones.
    step: the seconds for which a control is held: a multiple of the timestep, near 0.05 by default.
    """
    return ModelFile(as_path("path", path), as_space(vary, "vary"), step)


class ModelFile(Bounded):
    def __init__(self, path: Any, space: Space, step: float | None) -> None:
        self.space, content = space, read_bytes(path)
        self._fingerprint = hashlib.sha256(content).hexdigest()[:16]
        try:
            with captured_warnings():
                spec = mujoco.MjSpec.from_file(str(path))
        except ValueError as error:
            raise InputError(f"MuJoCo cannot read {path}: {error}") from None
        self._blueprint = Blueprint(spec, path)
        self._quantities = {name: self._blueprint.find(name) for name in space.parameters}
        if len(set(self._quantities.values())) < len(self._quantities):
            raise InputError(f"{list(self._quantities)} name one quantity twice")
        for name, range_ in space.parameters.items():
            for value in range_.options if isinstance(range_, Choice) else [range_.low]:
                self._quantities[name].require_possible(name, as_number(name, value))
        model = self._blueprint.model
        if model.nv == 0:
            raise InputError(f"{path} has no joint, so nothing in it moves")
        self._step = _whole_steps(step, model.opt.timestep)
        is_limited = model.actuator_ctrllimited[:, None].astype(bool)
        self._limits = np.where(is_limited, model.actuator_ctrlrange, [-1.0, 1.0])
        turns = ~model.jnt_limited.astype(bool) | (np.ptp(model.jnt_range, axis=1) > np.pi)
        is_hinge = model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
        self._angles: list[int] = model.jnt_qposadr[is_hinge & turns].tolist()

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        schema, values = schema_of(self.space), {}
        for name, value in schema.config(schema.row(config)).items():
            self._quantities[name].require_possible(name, value)
            values[self._quantities[name]] = value
        model, controller = self._blueprint.build(values), self._controller(controls)
        return Trajectory._unwrapped(
            *simulate(model, controller, self._step, self._observe), self._angles
        )

    def _observe(self, data: Any) -> Array:
        return whole_state(data)


def _whole_steps(step: float | None, timestep: float) -> float:
    if step is None:
        return max(round(_USUAL_STEP / timestep), 1) * timestep
    count = as_number("step", step, above=0, most=1e6 * timestep) / timestep
    if abs(count - round(count)) > 1e-6 * count:
        raise InputError(f"step is {step:g}; it must be a multiple of the timestep, {timestep:g}")
    return step
