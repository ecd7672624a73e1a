"""Makes the models that a search tries: linear ones to start from, and more units for any."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pata.models.recordings._system import Detail
from pata.models.recordings._units import Run
from pata.models.recordings._weights import WeightPrior
from pata.models.recordings.state_space._equations import StateSpace
from pata.models.recordings.state_space._fit import GAINS, SimulationFit, blocks_of, first_variances
from pata.models.recordings.state_space._subspace import Subspace
from pata.support import Array, Mask

MOST_DENSE = 8  # states; more are held in modes, which takes far fewer weights
_SHARPNESS = 10  # of a unit for dry friction, in standard deviations of a reading's rate
_SAMPLED_NODES = 4000


def linear_fit(
    blank: StateSpace,
    subspace: Subspace,
    order: int,
    runs: Sequence[Sequence[Run]],
    prior: WeightPrior,
) -> SimulationFit:
    """With the subspace's A and C. The readings are linear in the rest, so one step finds that."""
    transition, readout = subspace.model(order, is_modal=order > MOST_DENSE)
    count, states = blank.readings, slice(blank.controls, -1)
    centre = np.zeros((count + order, blank.controls + order + 1))
    centre[:, states] = np.vstack([readout, transition - np.eye(order)])
    scales = np.ones(centre.shape)
    if order > MOST_DENSE:
        scales[count:, states] = (transition != 0) | np.eye(order, dtype=bool)
    equations = replace(
        blank, order=order, centre=centre, scales=scales, state_noise=np.zeros(order)
    )
    weights, is_gain = np.zeros(equations.size), blocks_of(equations) == GAINS
    _, information, vector = equations.evidence(weights, [run for own in runs for run in own])
    precision = information[is_gain][:, is_gain] + np.eye(is_gain.sum())
    weights[is_gain] = np.linalg.solve(precision, vector[is_gain])
    return normalised(
        SimulationFit(equations, runs, prior, np.tile(weights, (len(runs), 1)), np.ones(len(runs)))
    )


def laguerre_fit(
    blank: StateSpace,
    lags: int,
    time_constant: float,
    runs: Sequence[Sequence[Run]],
    prior: WeightPrior,
) -> SimulationFit:
    """Each control passes through Laguerre filters, as in Wiener's model of a nonlinear system.

    No reading follows them yet.
    """
    pole = np.exp(-1 / time_constant)
    below = np.subtract.outer(np.arange(lags), np.arange(lags)) - 1
    transition = np.tril((1 - pole**2) * (-pole) ** below.clip(0), -1) + pole * np.eye(lags)
    gains = np.sqrt(1 - pole**2) * (-pole) ** np.arange(lags)[:, None]
    order, each = lags * blank.controls, np.eye(blank.controls)
    centre = np.zeros((blank.readings + order, blank.controls + order + 1))
    centre[blank.readings :, :-1] = np.hstack(
        [np.kron(each, gains), np.kron(each, transition) - np.eye(order)]
    )
    equations = replace(
        blank, order=order, centre=centre, scales=np.ones(centre.shape), state_noise=np.zeros(order)
    )
    weights = np.zeros((len(runs), equations.size))
    return normalised(SimulationFit(equations, runs, prior, weights, np.ones(len(runs))))


def normalised(fit: SimulationFit) -> SimulationFit:
    """A linear model with states of unit size, and weights in units of those states' changes."""
    own, states = fit.equations, slice(fit.equations.controls, -1)
    visited, changes = _states_and_changes(fit)
    squares = visited.T @ visited / len(visited) + 1e-12 * np.eye(own.order)
    if own.order > MOST_DENSE:
        basis = np.diag(np.sqrt(squares.diagonal()))
    else:
        sizes, axes = np.linalg.eigh(squares)
        basis = axes * np.sqrt(sizes.clip(1e-10 * sizes.max()))
    matrices = np.array([own.matrix(weights) for weights in fit.weights])
    matrices[:, :, states] = matrices[:, :, states] @ basis
    matrices[:, own.readings :] = np.linalg.solve(basis, matrices[:, own.readings :])
    paces = np.sqrt((np.linalg.solve(basis, changes.T) ** 2).mean(axis=1)).clip(1e-6, 1)
    return _centred(fit, matrices, own.scales != 0, np.append(np.ones(own.readings), paces))


def with_units(fit: SimulationFit, count: int, seed: int, *, has_friction: bool) -> SimulationFit:
    """The new units have no effect yet. With friction, the first ones switch where a reading turns
    round.
    """
    own, rows = fit.equations, fit.equations.readings + fit.equations.order
    matrices = np.array([np.pad(own.matrix(weights), (0, count)) for weights in fit.weights])
    inner = np.random.default_rng(seed).normal(size=(count, own.inputs)) / np.sqrt(own.inputs)
    if has_friction:
        linear, states = matrices.mean(axis=0)[:rows, : own.inputs], slice(own.controls, -1)
        readout, changes = linear[: own.readings, states], _states_and_changes(fit)[1]
        rates = (
            readout @ linear[own.readings :] / ((changes @ readout.T).std(axis=0)[:, None] + 1e-9)
        )
        inner[: min(len(rates), count - 1)] = _SHARPNESS * rates[: count - 1]
    matrices[:, -count:, : own.inputs] = inner
    is_free = np.pad(own.scales != 0, (0, count))
    is_free[:rows, -count:] = is_free[-count:, : own.inputs] = True
    return _centred(fit, matrices, is_free, np.append(own.scales.max(axis=1), np.ones(count)))


def _centred(fit: SimulationFit, matrices: Array, is_free: Mask, paces: Array) -> SimulationFit:
    """With the prior about the systems' mean matrix. For the units' effect, it stays about zero."""
    centre, scales = matrices.mean(axis=0), is_free * paces[:, None]
    centre[:, fit.equations.inputs :] = 0.0
    equations = replace(fit.equations, centre=centre, scales=scales)
    prior = fit.prior.having(first_variances(equations, fit.prior))
    weights = (matrices - centre)[:, is_free] / scales[is_free]
    return SimulationFit(equations, fit.runs, prior, weights, fit.levels)


def _states_and_changes(fit: SimulationFit) -> tuple[Array, Array]:
    paths = [
        equations.filter(weights, run.nodes(slice(_SAMPLED_NODES)), detail=Detail.SMOOTHED).states
        for equations, weights, runs in zip(fit.each, fit.weights, fit.runs, strict=True)
        for run in runs
    ]
    paths = [path[:, : fit.equations.order] for path in paths]
    return np.concatenate(paths), np.concatenate([np.diff(path, axis=0) for path in paths])
