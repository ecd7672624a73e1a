"""Steps a MuJoCo model, and notices when it blows up."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from pata._checks import Array, as_count
from pata._errors import DivergedError, InputError

_HANDLER_LOCK = threading.Lock()


@contextmanager
def _captured_warnings() -> Iterator[list[str]]:
    """By default MuJoCo prints warnings, and writes a log file into the working directory."""
    messages: list[str] = []
    with _HANDLER_LOCK:
        previous = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(messages.append)
        try:
            yield messages
        finally:
            mujoco.set_mju_user_warning(previous)


def random_controls(seed: int, steps: int, *, motors: int, limit: float) -> Array:
    generator = np.random.default_rng(1000 + as_count("seed", seed, least=0))
    return generator.uniform(-limit, limit, (as_count("steps", steps), motors))


def simulate(model: Any, controls: Array, step: float) -> Array:
    """Positions, then velocities, (T + 1, D), with each control held for `step` seconds."""
    if len(controls) == 0:
        raise InputError("controls is empty; it needs at least one row")
    data = mujoco.MjData(model)
    substeps = round(step / model.opt.timestep)
    states = [np.concatenate([data.qpos, data.qvel])]
    with _captured_warnings() as messages:
        for index, control in enumerate(controls):
            data.ctrl[:] = control
            mujoco.mj_step(model, data, nstep=substeps)
            mujoco.mj_checkPos(model, data)
            mujoco.mj_checkVel(model, data)
            # After a divergence MuJoCo resets to a finite state; only its counters tell.
            if data.warning.number.any():
                cause = f": {messages[0]}" if messages else ""
                raise DivergedError(f"the simulation diverged in step {index}{cause}")
            states.append(np.concatenate([data.qpos, data.qvel]))
    return np.array(states)
