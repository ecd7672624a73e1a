"""A user's MuJoCo model as a system."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pata.envs._controls import Bounded
from pata.envs._model_files import ModelFiles
from pata.envs._mujoco import mujoco
from pata.envs._quantities import Blueprint
from pata.envs._simulate import simulate, whole_state
from pata.envs._start import fitted_start
from pata.envs._system import System
from pata.envs._trials import differ, ends, warn_of_idle_parameters
from pata.envs._xml import read_spec
from pata.support import (
    Array,
    DivergedError,
    InputError,
    SettingWarning,
    as_array,
    as_list,
    as_number,
    as_path,
    did_you_mean,
    listing,
    warn,
)
from pata.tasks import Choice, Space, Trajectory, as_space, schema_of, unwrapped_trajectory

_USUAL_STEP = 0.05  # seconds
_MOST_OF_A_TURN = 1.75 * np.pi


def from_mjcf(
    path: str | os.PathLike[str],
    vary: Space | Mapping[str, Any],
    *,
    step: float | None = None,
    periodic: Iterable[str] | None = None,
    start: ArrayLike | None = None,
) -> System:
    """The family of a MuJoCo model whose named quantities vary.

    The state is MuJoCo's positions, velocities and activations. Free and ball joints keep their
    quaternions. The system's `run` also takes a `start` for that run alone.

    path: the MJCF file.
    vary: the range of each, as in `{"body.arm.mass": (0.5, 3)}`. A wrong name lists the right ones.
    step: the seconds for which a control is held: a multiple of the timestep, near 0.05 by default.
    periodic: the names of the hinges that the model sees as sine and cosine. By default those that
        can turn by over half a circle, but for any that winds up a spring or a servo as it turns.
    start: the state that runs start from. By default the first keyframe, if there is one. Where
        sizes vary, it is adjusted so that loops close and nothing begins inside the floor.
    """
    system = ModelFile(
        as_path("path", path).absolute(), as_space(vary, "vary"), step, periodic, start
    )
    with suppress(DivergedError):  # That is for the real runs to report.
        system._try_out()
    return system


class ModelFile(Bounded):
    def __init__(
        self,
        path: Path,
        space: Space,
        step: float | None,
        periodic: Iterable[str] | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        self.space = space
        try:
            self._blueprint = Blueprint(read_spec(path), path)
        except UnicodeError:
            raise InputError(f"{path} includes a file that must be saved as UTF-8") from None
        self._quantities = {name: self._blueprint.find(name) for name in space.parameters}
        for (first, one), (second, other) in combinations(self._quantities.items(), 2):
            if self._blueprint.overlap(one, other):
                raise InputError(f"{first} and {second} would set one thing twice; vary only one")
            if self._blueprint.share_contacts(one, other):
                raise InputError(
                    f"{first} and {second} would set one thing twice, since a contact has a single "
                    "friction; vary only one, or the friction of a <pair>"
                )
        for name, range_ in space.parameters.items():
            given = range_.options if isinstance(range_, Choice) else [range_.low, range_.high]
            values = [as_number(name, value) for value in given]
            self._blueprint.require_range(name, self._quantities[name], min(values), max(values))
        self._shapes = [name for name, quantity in self._quantities.items() if quantity.is_shape]
        model = self._blueprint.model
        if model.nv == 0:
            raise InputError(f"{path} has no joint, so nothing in it moves")
        self._step = _whole_steps(step, model.opt.timestep)
        is_usual = np.isclose(self._step, _whole_steps(None, model.opt.timestep))
        self._start = None if start is None else self._checked_start(start)
        extra = "" if is_usual else f"{self._step:g}"
        extra += "" if self._start is None else str(self._start.tolist())
        if self._shapes or any(quantity.is_geom_friction for quantity in self._quantities.values()):
            extra += "fitted"  # Runs stored by releases that varied these otherwise do not resume.
        for name, others in product(self._shapes, (0.5, 0.0, 1.0)):
            for config in ends(space, name, others):  # to refuse now, and not amid an experiment
                self._start_of(self._model(config), config)
        self._is_limited = model.actuator_ctrllimited.astype(bool)
        self._limits = np.where(self._is_limited[:, None], model.actuator_ctrlrange, [-1.0, 1.0])
        self._wound: list[int] = []  # angles whose motion does not repeat after a turn
        if periodic is None:
            self._angles = self._periodic_hinges()
        else:
            self._angles = _named_hinges(model, periodic)
            extra += f"periodic{self._angles}"
        self._identity = ModelFiles.read(path).identity(extra)

    def run(
        self, config: Mapping[str, Any], controls: Any, *, start: ArrayLike | None = None
    ) -> Trajectory:
        model, controller = self._model(config), self._controller(controls)
        first = self._start_of(model, config) if start is None else self._checked_start(start)
        states, applied = simulate(model, controller, self._step, self._observe, first)
        for column in (c for c in self._wound if np.ptp(states[:, c]) > _MOST_OF_A_TURN):
            warn(
                f"the hinge in state column {column} is taken to be periodic, but it winds up a "
                "spring or a servo by most of a turn; name the truly periodic hinges in `periodic`",
                SettingWarning,
            )
        return unwrapped_trajectory(states, applied, self._angles)

    def _model(self, config: Mapping[str, Any]) -> Any:
        schema, values = schema_of(self.space), {}
        for name, value in schema.config(schema.row(config)).items():
            self._quantities[name].require_possible(name, value)
            values[self._quantities[name]] = value
        return self._blueprint.build(values)

    def _start_of(self, model: Any, config: Mapping[str, Any]) -> Array | None:
        if not self._shapes:
            return self._start
        try:
            return fitted_start(self._blueprint.model, model, self._start)
        except InputError as error:
            sizes = ", ".join(
                f"{name} = {config[name]:g}" for name in self._shapes if name in config
            )
            raise InputError(
                f"with {sizes}, {error}; narrow the range, or give another start"
            ) from None

    def _checked_start(self, value: ArrayLike) -> Array:
        model, start = self._blueprint.model, as_array("start", value)
        if start.shape != (model.nq + model.nv + model.na,):
            raise InputError(
                f"start has shape {start.shape}; it needs {model.nq} positions, {model.nv} "
                f"velocities and {model.na} activations, in one row"
            )
        return start.copy()

    def _trial(self, model: Any, controls: Array, start: Array | None) -> Array:
        return simulate(model, self._controller(controls), self._step, whole_state, start)[0]

    def _trial_of(self, config: Mapping[str, Any], seed: int) -> Array:
        model = self._model(config)
        return self._trial(model, self.controls(seed), self._start_of(model, config))

    def _periodic_hinges(self) -> list[int]:
        """Sine and cosine also tell the angle of a hinge that winds up, until it turns too far."""
        model = self._blueprint.model
        turns = ~model.jnt_limited.astype(bool) | (np.ptp(model.jnt_range, axis=1) > np.pi)
        is_hinge = model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
        hinges: list[int] = model.jnt_qposadr[is_hinge & turns].tolist()
        wound = set(hinges) & set(model.jnt_qposadr[model.jnt_limited > 0].tolist())
        runs, control = [], self.controls(0, 1)
        for config in (
            c for name in self.space.parameters for c in ends(self.space, name) if hinges
        ):
            with suppress(DivergedError):
                model = self._model(config)
                start = self._start_of(model, config)
                runs += [self._trial(model, self.controls(seed), start) for seed in (0, 1)]
                for column in set(hinges) - wound:
                    turn = 2 * np.pi * (np.arange(len(state := runs[-1][-1])) == column)
                    wound.add(column)  # also if the turn makes it blow up
                    turned = self._trial(model, control, state + turn) - turn
                    if not differ(self._trial(model, control, state), turned, 1e-6):
                        wound.remove(column)
        spans = np.ptp(np.concatenate(runs), axis=0) if runs else np.zeros(model.nq)
        self._wound = [column for column in wound if spans[column] <= _MOST_OF_A_TURN]
        return [column for column in hinges if column not in wound or column in self._wound]

    def _try_out(self) -> None:
        """Refuses, or warns of, what would make the runs mean something else."""
        controls, plain = self.controls(0), self._blueprint.build({})
        warn_of_idle_parameters(self.space, self._trial_of, self._hint)
        # Contacts amplify rounding, so each comparison is over one step, and most must differ.
        states = self._trial(self._blueprint.model, controls, self._start)
        rows = range(1, len(controls), 4)
        own, ours = (
            [self._trial(model, controls[row : row + 1], states[row])[1] for row in rows]
            for model in (self._blueprint.model, plain)
        )
        if np.mean([differ(a, b, 1e-5) for a, b in zip(own, ours, strict=True)]) > 0.5:
            raise InputError(
                "pata rebuilds the model for each configuration, and the rebuilt one moves "
                "differently from the file's; write out in the file what MuJoCo derives"
            )
        if np.mean([differ(a, states[r + 1], 1e-4) for a, r in zip(own, rows, strict=True)]) > 0.5:
            warn(
                "the model has a hidden state, such as a delayed actuator or a plugin: one state "
                "and control can give different next states, so its steps cannot be predicted well",
                SettingWarning,
            )

    def _hint(self, name: str) -> str:
        if self._quantities[name].is_geom_friction:
            return (
                "; its geom makes no contact with friction, or a <pair> or another geom sets that"
            )
        return "; see that the part moves, and that MuJoCo does not derive or ignore the value"

    def _check_controls(self, rows: Array) -> None:
        super()._check_controls(rows)
        beyond = self._is_limited & (np.clip(rows, *self._limits.T) != rows)
        for row, column in np.argwhere(beyond)[:1]:
            warn(
                f"controls[{row}, {column}] is {rows[row, column]:g}, outside its actuator's "
                f"ctrlrange {self._limits[column].tolist()}, to which MuJoCo clips it",
                SettingWarning,
            )

    def _observe(self, data: Any) -> Array:
        return whole_state(data)


def _named_hinges(model: Any, names: Iterable[str]) -> list[int]:
    hinges = np.flatnonzero(model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE))
    columns = {model.joint(joint).name: int(model.jnt_qposadr[joint]) for joint in hinges}
    columns.pop("", None)
    for name in (
        given := [names] if isinstance(names, str) else as_list("periodic", names, "names")
    ):
        if not isinstance(name, str) or name not in columns:
            raise InputError(
                f"periodic names {name!r}{did_you_mean(name, columns)}; the hinges that have names "
                f"are {listing(columns) or 'none'}"
            )
    return sorted({columns[name] for name in given})


def _whole_steps(step: float | None, timestep: float) -> float:
    if step is None:
        return max(round(_USUAL_STEP / timestep), 1) * timestep
    count = as_number("step", step, above=0, most=1e6 * timestep) / timestep
    if abs(count - round(count)) > 1e-6 * count:
        raise InputError(f"step is {step:g}; it must be a multiple of the timestep, {timestep:g}")
    return step
