"""Differential equations for a family of trajectories, which a controller plans with if it can.

A plan visits states that no run did. Equations of the right form hold there, where a GP cannot.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pata.models.core._settings import ModelSettings
from pata.models.latent._gp import FittedGP
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._fitting import Problem
from pata.models.recordings._sampling import MOST_NODES
from pata.support import Array, InputError, NumericalError, one_blas_thread, spread_rows
from pata.tasks import Data, Recording, Trajectory, as_data, runs_of

_MOST_STATES, _TESTED_TASKS = 12, 8


class FittedEquations(NamedTuple):
    dynamics: Dynamics | None = None
    error: float = np.inf  # their usual one-step error on held-out tasks, as a share of the GP's
    failure: str = ""  # why a fit that was tried gave none


def as_recording(data: Data) -> Data:
    logs = []
    for run in runs_of(data):
        assert isinstance(run, Trajectory)
        controls = np.vstack([run.controls, run.controls[-1]])
        logs.append(Recording(np.arange(len(run) + 1), run.states, controls, angles=run.angles))
    return as_data("runs", logs)


def fit_equations(fitted: FittedGP, tasks: Sequence[Data], table: Array) -> FittedEquations:
    if not tasks or fitted.scaling.layout.outputs > _MOST_STATES or fitted.scaling.unit_vectors:
        return FittedEquations()
    settings, logs = ModelSettings(delay=0, hidden_states=0), list(map(as_recording, tasks))
    try:
        with one_blas_thread():
            problem = Problem.of(settings, logs, fitted.schema, table)
            dynamics = problem.dynamics(problem.terms(MOST_NODES))
    except (InputError, NumericalError) as error:
        return FittedEquations(failure=str(error))
    errors, tested = [], np.unique(spread_rows(len(tasks), _TESTED_TASKS))
    for index in tested.tolist():
        # As the GP's errors are: from the other tasks, unless its embeddings are fitted freely.
        member, squares = dynamics.known_member(index), []
        if len(tasks) > 1 and not fitted.gp.covariance.uses_free:
            member = dynamics.without(np.arange(len(tasks)) == index).member(table[index])
        for run in runs_of(tasks[index]):
            assert isinstance(run, Trajectory)
            units = member.equations.units
            starts = (run.states[:-1] - units.offsets) / units.scales
            found = dynamics.integrated(member, starts, np.arange(2.0), run.controls[:, None])
            squares.append(((found[:, 0] - run.states[1:]) / fitted.scaling.y_scale) ** 2)
        errors.append(np.sqrt(np.concatenate(squares).mean()))
    return FittedEquations(
        dynamics, float(np.median(errors / (fitted.task_errors[tested] + 1e-300)))
    )
