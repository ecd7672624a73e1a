"""A user's MuJoCo model as a system."""

import os
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pata.envs._controls import Bounded
from pata.envs._quantities import Blueprint
from pata.envs._simulate import simulate, whole_state
from pata.envs._system import System
from pata.envs._xml import fingerprint, read_spec
from pata.support import Array, InputError, as_number, as_path, warn
from pata.tasks import Choice, Space, Trajectory, as_space, schema_of, unwrapped_trajectory

_USUAL_STEP = 0.05  # seconds


def from_mjcf(
    path: str | os.PathLike[str], vary: Space | Mapping[str, Any], *, step: float | None = None
) -> System:
    """The family of a MuJoCo model whose named quantities vary.

    The state is MuJoCo's positions, velocities and activations. Hinges that can turn all the way
    round are angles, and free and ball joints keep their quaternions. A run starts from the
    first keyframe, if there is one.

    path: the MJCF file.
    vary: the range of each, as in `{"body.arm.mass": (0.5, 3)}`. A wrong name lists the right ones.
    step: the seconds for which a control is held: a multiple of the timestep, near 0.05 by default.
    """
    return ModelFile(as_path("path", path), as_space(vary, "vary"), step)


class ModelFile(Bounded):
    def __init__(self, path: Path, space: Space, step: float | None) -> None:
        self.space = space
        try:
            self._blueprint = Blueprint(read_spec(path), path)
        except UnicodeError:
            raise InputError(f"{path} includes a file that must be saved as UTF-8") from None
        self._quantities = {name: self._blueprint.find(name) for name in space.parameters}
        for (first, one), (second, other) in combinations(self._quantities.items(), 2):
            if self._blueprint.overlap(one, other):
                raise InputError(f"{first} and {second} would set one thing twice; vary only one")
        for name, range_ in space.parameters.items():
            for value in range_.options if isinstance(range_, Choice) else [range_.low]:
                self._quantities[name].require_possible(name, as_number(name, value))
        model = self._blueprint.model
        if model.nv == 0:
            raise InputError(f"{path} has no joint, so nothing in it moves")
        self._step = _whole_steps(step, model.opt.timestep)
        is_usual = np.isclose(self._step, _whole_steps(None, model.opt.timestep))
        self._fingerprint = fingerprint(path, "" if is_usual else f"{self._step:g}")
        self._is_limited = model.actuator_ctrllimited.astype(bool)
        self._limits = np.where(self._is_limited[:, None], model.actuator_ctrlrange, [-1.0, 1.0])
        turns = ~model.jnt_limited.astype(bool) | (np.ptp(model.jnt_range, axis=1) > np.pi)
        is_hinge = model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
        self._angles: list[int] = model.jnt_qposadr[is_hinge & turns].tolist()

    def run(self, config: Mapping[str, Any], controls: Any) -> Trajectory:
        schema, values = schema_of(self.space), {}
        for name, value in schema.config(schema.row(config)).items():
            self._quantities[name].require_possible(name, value)
            values[self._quantities[name]] = value
        model, controller = self._blueprint.build(values), self._controller(controls)
        return unwrapped_trajectory(
            *simulate(model, controller, self._step, self._observe), self._angles
        )

    def _check_controls(self, rows: Array) -> None:
        super()._check_controls(rows)
        beyond = self._is_limited & (np.clip(rows, *self._limits.T) != rows)
        for row, column in np.argwhere(beyond)[:1]:
            warn(
                f"controls[{row}, {column}] is {rows[row, column]:g}, outside its actuator's "
                f"ctrlrange {self._limits[column].tolist()}, to which MuJoCo clips it"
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
