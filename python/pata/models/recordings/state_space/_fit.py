"""Fits a state-space model's weights to its simulation error, by Levenberg-Marquardt steps.

The filter has no state noise, so all it does is to find each run's first state. What a simulation
leaves is correlated in time, so the likelihood is divided by the residuals' correlation time before
the prior is added. The prior's variances are MacKay's (*A Practical Bayesian Framework for
Backpropagation Networks*).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pata.models.recordings._system import Detail, Equations, Start
from pata.models.recordings._units import Run
from pata.models.recordings._weights import WeightPrior
from pata.models.recordings.state_space._equations import StateSpace
from pata.models.recordings.state_space._residuals import correlation_time, offset_and_noise
from pata.support import Array, NumericalError, still_working

_FIRST_DAMPING, _TRIES = 1e-3, 10
_SETTLED, _PATIENCE = 1e-3, 3  # nats for each value, in so many steps running
_PINNING = 100  # over the residuals' size, for a precision of all weights
_OUTER_VARIANCE = 0.1  # at first: the tanh units are a correction to the linear map
_ROW_WORK = 3000  # multiplications that take as long as a row's other work
POLES, GAINS, READOUT, OUTER, INNER = range(5)  # the blocks of the weights
_LEAST_VARIANCE = 1e-10  # of the residuals, beside the readings'
_ADAPTING = 4  # steps between changes of the prior


class Simulation(NamedTuple):
    cost: float
    residuals: list[list[Array]]  # of each system's runs, less what their first states explain


class FinishedFit(NamedTuple):
    """A `WeightFit`, with noise that describes the residuals."""

    equations: Equations
    runs: Sequence[Sequence[Run]]
    prior: WeightPrior
    weights: Array
    noise_scales: Array
    likelihood: tuple[float, Array, Array]


@dataclass(frozen=True)
class SimulationFit:
    equations: StateSpace  # With offsets, the errors of their prediction are what is minimised.
    runs: Sequence[Sequence[Run]]  # of each system
    prior: WeightPrior
    weights: Array  # (n, M)
    levels: Array  # (n,): each system's factor on the noise
    damping: float = _FIRST_DAMPING
    steps: int = 0
    stalls: int = 0

    @property
    def is_settled(self) -> bool:
        return self.stalls >= _PATIENCE

    @cached_property
    def count(self) -> int:
        return sum(run.count for runs in self.runs for run in runs)

    @property
    def work(self) -> float:
        """Roughly how many multiplications a step takes."""
        nodes = sum(len(run.steps) for runs in self.runs for run in runs)
        return step_work(self.equations, nodes, len(self.runs))

    @cached_property
    def each(self) -> list[StateSpace]:
        return [self.equations.with_noise_scales(np.full(2, own)) for own in self.levels]

    @cached_property
    def starts(self) -> list[list[Start | None]]:
        return [
            [own.learning_start(weights, run) for run in runs]
            for own, weights, runs in zip(self.each, self.weights, self.runs, strict=True)
        ]

    @cached_property
    def simulation(self) -> Simulation:
        return self._simulated(self.weights)

    @cached_property
    def mean_squares(self) -> Array:
        """Of the residuals, (n, P). A reading that a system lacks has that of the others."""
        none = np.empty((0, self.equations.readings))
        squares = [np.vstack([none, *own]) ** 2 for own in self.simulation.residuals]
        sums, counts = (
            np.array([f(own).sum(0) for own in squares]) for f in (np.nan_to_num, np.isfinite)
        )
        usual = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        return np.maximum((sums + usual) / (counts + 1), _LEAST_VARIANCE)

    @cached_property
    def correlation_time(self) -> float:
        return correlation_time([own for runs in self.simulation.residuals for own in runs])

    def on(self, runs: Sequence[Sequence[Run]]) -> "SimulationFit":
        return replace(self, runs=runs, stalls=0, damping=max(self.damping, _FIRST_DAMPING**2))

    def improved(self, steps: int) -> "SimulationFit":
        here = self
        for _ in range(steps):
            if here.is_settled:
                break
            still_working()
            here = here._step()
        return here

    def with_offsets(self) -> "SimulationFit":
        """With the residuals' variance split between white noise and an offset that wanders."""
        own, (noise, levels) = self.equations, self._noise_and_levels()
        pairs = zip(self.simulation.residuals, levels, strict=True)
        scaled = [each / np.sqrt(level) for runs, level in pairs for each in runs]
        decays, white = np.transpose(
            [offset_and_noise([each[:, p] for each in scaled]) for p in range(own.readings)]
        )
        # The filter lets noise act half way through a step.
        wander = (1 - white) * noise * decays / (1 - decays / 2) * 2
        equations = replace(
            own,
            decays=decays,
            reading_noise=np.maximum(white * noise, _LEAST_VARIANCE),
            state_noise=np.append(np.zeros(own.order), wander),
        )
        return replace(self, equations=equations, levels=levels, stalls=0)

    def without_offsets(self) -> "SimulationFit":
        own = self.equations
        plain = replace(own, decays=np.empty(0), state_noise=np.zeros(own.order))
        return replace(self, equations=plain)._with_fitted_noise()

    def finished(self, known_noise: Array | None) -> FinishedFit:
        """The weights stay, and how sure they are follows from the noise with its offsets."""
        plain = self.without_offsets()
        fit = plain.with_offsets()
        if known_noise is not None:
            own = replace(fit.equations, reading_noise=known_noise, roughness=0 * known_noise)
            fit = replace(fit, equations=own, levels=np.ones(len(self.runs)))
        # Many weights give the same model, along curved valleys that a Gaussian cannot follow. They
        # are held so near that the curvature stays well under the residuals.
        errors = np.sqrt(plain.mean_squares.min(axis=1))
        pinning = _PINNING / errors[:, None, None] * np.eye(self.weights.shape[1])
        information = (
            fit._evidence()[1] + pinning * np.array([*map(bool, self.runs)])[:, None, None]
        )
        inverse = self.prior.inverse_roots
        pulls = (inverse.transpose(0, 2, 1) @ inverse @ self.weights.T[:, :, None])[:, :, 0].T
        vectors = (information @ self.weights[:, :, None])[:, :, 0] + pulls
        scales = np.column_stack([fit.levels] * 2)
        parts = fit.equations, self.runs, self.prior, self.weights, scales
        return FinishedFit(*parts, (0.0, information, vectors))

    def _simulated(self, weights: Array) -> Simulation:
        cost, residuals = 0.0, []
        for equations, own, runs, starts in zip(
            self.each, weights, self.runs, self.starts, strict=True
        ):
            pairs = zip(runs, starts, strict=True)
            found = [equations.filter(own, *pair, detail=Detail.PATH) for pair in pairs]
            cost += sum(each.cost for each in found)
            if not np.isfinite(cost):
                return Simulation(np.inf, [])
            noise = equations.reading_noise
            residuals.append(
                [
                    (run.readings - each.mean) * np.sqrt(noise / (noise + each.variance))
                    for run, each in zip(runs, found, strict=True)
                ]
            )
        return Simulation(cost, residuals)

    def _noise_and_levels(self) -> tuple[Array, Array]:
        if not np.isfinite(self.simulation.cost):
            raise NumericalError("the state-space model diverges")
        noise = np.exp(np.log(self.mean_squares).mean(axis=0))
        return noise, (self.mean_squares / noise).mean(axis=1)

    def _with_fitted_noise(self) -> "SimulationFit":
        noise, levels = self._noise_and_levels()
        return replace(
            self,
            equations=self.equations.with_noise(noise, self.equations.state_noise),
            levels=levels,
        )

    def _evidence(self) -> tuple[float, Array, Array]:
        costs, vectors = np.zeros(len(self.runs)), np.zeros(self.weights.shape)
        information = np.zeros((len(self.runs), self.equations.size, self.equations.size))
        for i, (own, runs, starts) in enumerate(
            zip(self.each, self.runs, self.starts, strict=True)
        ):
            for run, start in zip(runs, starts, strict=True):
                found = own.evidence(self.weights[i], [run], start)
                costs[i] += found.cost
                information[i] += found.information
                vectors[i] += found.information_vector
        if not np.isfinite(costs).all():
            raise NumericalError("the state-space model diverges")
        return float(costs.sum()), information, vectors

    def _step(self) -> "SimulationFit":
        here = self if len(self.equations.decays) else self._with_fitted_noise()
        time, (cost, information, vectors) = self.correlation_time, here._evidence()
        information, vectors, prior = information / time, vectors / time, self.prior
        if self.steps % _ADAPTING == _ADAPTING - 1:
            prior = here._adapted(information)
        # Between Levenberg's damping and Marquardt's: weights that do nothing yet must not jump.
        curvatures = information.diagonal(axis1=1, axis2=2)
        metric = np.sqrt(curvatures * np.median(curvatures, axis=1, keepdims=True)) + 1e-9
        before, damping = cost / time + prior.cost(self.weights), self.damping
        for _ in range(_TRIES):
            pull = damping * metric
            damped = information + pull[:, :, None] * np.eye(pull.shape[1])
            try:
                weights = prior.given(damped, vectors + pull * self.weights).weights
            except np.linalg.LinAlgError:  # Rounding has spoilt it, which more damping mends.
                damping *= 4
                continue
            found = here._simulated(weights)
            if (gain := before - found.cost / time - prior.cost(weights)) > 0:
                # A step may be small only because it is damped, while the damping still falls.
                is_small = gain * time < _SETTLED * self.count
                is_free = (
                    damping > self.damping
                    or damping < _FIRST_DAMPING**2
                    or not self.equations.tanh_units
                )
                stalls = int(is_small) * (self.stalls + int(is_free))
                following = replace(here, prior=prior, weights=weights, damping=damping / 3)
                following = replace(following, steps=self.steps + 1, stalls=stalls)
                vars(following)["simulation"] = found  # It is the dearest part of a small step.
                return following
            damping *= 4
        return replace(here, stalls=_PATIENCE)

    def _adapted(self, information: Array) -> WeightPrior:
        """Weights of one block share their variances. Only the tanh units' effect has a level
        that is fitted, as the others' is one by their scaling.
        """
        posterior = self.prior.given(information, 0 * self.weights)
        whitened = (self.prior.inverse_roots @ self.weights.T[:, :, None])[:, :, 0]
        squares, freedoms = replace(posterior, mean=whitened).balance()
        blocks, variances = blocks_of(self.equations), self.prior.variances.copy()
        usual = first_variances(self.equations, self.prior)
        for block in np.unique(blocks[blocks != INNER]):
            own = blocks == block
            found = (squares[own].clip(0).sum(0) + usual[own][0]) / (freedoms[own].sum(0) + 1)
            parts = slice(int(block != OUTER), None if len(self.runs) > 1 else 1)
            variances[own, parts] = found.clip(1e-10, 1)[parts]
        return self.prior.having(variances)


def blocks_of(equations: StateSpace) -> Array:
    """Which part of the model each weight belongs to."""
    rows, columns = np.nonzero(equations.scales)
    is_state = (columns >= equations.controls) & (columns < equations.inputs - 1)
    return np.select(
        [
            rows >= equations.readings + equations.order,
            columns >= equations.inputs,
            is_state & (rows < equations.readings),
            is_state,
        ],
        [INNER, OUTER, READOUT, POLES],
        GAINS,
    )


def first_variances(equations: StateSpace, prior: WeightPrior) -> Array:
    """(M, J). The tanh units look at the same things in every system."""
    shares, blocks = prior.parts.shares.copy(), blocks_of(equations)
    if len(prior.features) == 1 and not prior.parts.encoding.parameters:
        shares[1:] = 1e-12  # There is one machine, and no other is asked about.
    variances = np.tile(shares, (len(blocks), 1))
    variances[blocks == OUTER] *= _OUTER_VARIANCE
    variances[blocks == INNER, 1:] = 1e-10
    return variances


def step_work(equations: StateSpace, nodes: int, systems: int) -> float:
    size, order = equations.size, equations.order
    is_dense = equations.tanh_units or equations.scales[equations.readings :][:order].all()
    each = equations.readings * size * (size / 2 + order) + order * size * (
        order if is_dense else 2
    )
    return nodes * (each + _ROW_WORK) + (size * systems) ** 3 / 2
