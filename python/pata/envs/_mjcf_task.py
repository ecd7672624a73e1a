"""A user's MuJoCo model and cost function, as a control task."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pata.envs._control_task import Act, ControlTask, Trial
from pata.envs._controls import Feedback
from pata.envs._mjcf import ModelFile
from pata.envs._mujoco import mujoco
from pata.envs._system import System
from pata.support import Array, InputError, require_function, takes
from pata.tasks import Config, schema_of

_TESTS = 4


class ModelFileTask(ControlTask):
    """Each of the user's functions is told the system's `config` if it has that parameter."""

    def __init__(
        self, system: System, cost: Callable[..., Array], success: Callable[..., Any] | None
    ) -> None:
        assert isinstance(system, ModelFile)
        require_function("the cost", cost, "states", "controls", optional=("step", "config"))
        if success is not None:
            require_function("the test of success", success, "states", optional=("config",))
        if not len(system._limits):
            raise InputError("the model has no actuator, so there is nothing to control")
        self._system, self._cost, self._success, schema = (
            system,
            cost,
            success,
            schema_of(system.space),
        )
        self.space, self.tests = system.space, [schema.config(row) for row in schema.spread(_TESTS)]
        self.bounds = system._limits[:, 0], system._limits[:, 1]
        self.step, self.steps, self.horizon = system._step, 50, 12

    def cost(self, config: Config) -> Callable[..., Array]:
        return _given(self._cost, config)

    def run(self, config: Config, act: Act, generator: np.random.Generator) -> Trial:
        data = self._system.run(config, Feedback(act, self.steps))
        return Trial(data.states, data.controls, data)

    def succeeded(self, config: Config, trial: Trial) -> bool | None:
        return (
            None
            if self._success is None
            else bool(np.all(_given(self._success, config)(trial.states)))
        )

    def rods(self, config: Config, states: Array) -> Array:
        """Each geom along its longest axis, seen from the side that shows most."""
        model = self._system._model(config)
        data, frames = mujoco.MjData(model), []
        kept = np.flatnonzero(model.geom_type != int(mujoco.mjtGeom.mjGEOM_PLANE))
        halves = model.geom_aabb[kept, 3:]
        halves = halves * (halves.argmax(axis=1)[:, None] == np.arange(3))
        for state in states:
            data.qpos = state[: model.nq]
            mujoco.mj_kinematics(model, data)
            reach = np.einsum("gij,gj->gi", data.geom_xmat[kept].reshape(-1, 3, 3), halves)
            frames.append(data.geom_xpos[kept, None] + reach[:, None] * [[-1], [1]])
        ends = np.array(frames)
        return np.delete(ends, np.ptp(ends.reshape(-1, 3), axis=0).argmin(), axis=3)


def _given(function: Callable[..., Any], config: Config) -> Callable[..., Any]:
    return partial(function, config=dict(config)) if takes(function, "config") else function
