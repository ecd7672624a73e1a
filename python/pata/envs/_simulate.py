"""Steps a MuJoCo model, and notices when it blows up."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pata.envs._controls import Feedback
from pata.envs._mujoco import captured_warnings, mujoco
from pata.support import Array, DivergedError, InputError


def compiled(spec: Any, what: Any) -> Any:
    try:
        with captured_warnings(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*deprecated")  # as Gymnasium's own models are
            return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot build {what}: {error}") from None


def whole_state(data: Any) -> Array:
    """Positions, velocities, and the activations of actuators that have them."""
    return np.concatenate([data.qpos, data.qvel, data.act])


def initial_data(model: Any, start: Array | None) -> Any:
    """At `start`, a whole state; or else at the first keyframe, if there is one."""
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    if start is not None:
        data.qpos, data.qvel, data.act = np.split(start, [model.nq, model.nq + model.nv])
        mujoco.mj_normalizeQuat(model, data.qpos)
    return data


def simulate(
    model: Any,
    controller: Feedback,
    step: float,
    observe: Callable[[Any], Array] = whole_state,
    start: Array | None = None,
) -> tuple[Array, Array]:
    """The states (T + 1, D) and controls (T, K), each held for `step` seconds."""
    data = initial_data(model, start)
    substeps = round(step / model.opt.timestep)
    states, controls = [observe(data)], np.empty((controller.steps, model.nu))
    with captured_warnings() as messages:
        for index in range(controller.steps):
            data.ctrl[:] = controls[index] = controller.policy(states[-1])
            try:
                mujoco.mj_step(model, data, nstep=substeps)
            except mujoco.FatalError as error:
                raise DivergedError(f"the simulation failed in step {index}: {error}") from None
            mujoco.mj_checkPos(model, data)
            mujoco.mj_checkVel(model, data)
            # After a divergence MuJoCo resets to a finite state; only its counters tell.
            if data.warning.number.any():
                cause = f": {messages[0]}" if messages else ""
                raise DivergedError(f"the simulation diverged in step {index}{cause}")
            states.append(observe(data))
    return np.array(states), controls
