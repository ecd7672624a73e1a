"""Steps a MuJoCo model, and notices when it blows up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from pata.envs._controls import Feedback
from pata.support import Array, DivergedError, ForkSafeLock, InputError

_HANDLER_LOCK = ForkSafeLock()


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """By default MuJoCo prints warnings, and writes a log file into the working directory."""
    messages: list[str] = []
    with _HANDLER_LOCK:
        previous = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(messages.append)
        try:
            yield messages
        finally:
            mujoco.set_mju_user_warning(previous)


def compiled(spec: Any, what: Any) -> Any:
    try:
        with captured_warnings():
            return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot build {what}: {error}") from None


def whole_state(data: Any) -> Array:
    """Positions, velocities, and the activations of actuators that have them."""
    return np.concatenate([data.qpos, data.qvel, data.act])


def simulate(
    model: Any, controller: Feedback, step: float, observe: Callable[[Any], Array] = whole_state
) -> tuple[Array, Array]:
    """The states (T + 1, D) and controls (T, K), each held for `step` seconds.

    It starts from the first keyframe, if there is one.
    """
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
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
