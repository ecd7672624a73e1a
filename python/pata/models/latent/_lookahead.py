"""A batched view of a fitted GP, at the points that candidate tasks are predicted to visit."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from pata.models.latent._covariance import join
from pata.models.latent._gp import NEW_TASK, FittedGP
from pata.support import Array, Prediction, finite_prediction, spread_rows
from pata.tasks import Probe

_PENDING_STEPS = _PENDING_POINTS = _SCORED_INPUTS = 300  # Conditioning is cubic in the points.


class Paths(NamedTuple):
    points: Array  # (candidates * steps, D): the GP's inputs, candidate by candidate
    labels: tuple[Array, Array] | None  # the matched mean and variance of f there


class LatentLookahead:
    """The model's view of new tasks that are run with `probe`. They are given as embeddings."""

    def __init__(self, fitted: FittedGP, probe: Probe) -> None:
        self._scaling, self._gp, self._start = fitted.scaling, fitted.gp, probe.start
        scale = self._scaling.inputs if probe.start is None else self._scaling.controls
        self._inputs, self._next_number = scale(probe.inputs), NEW_TASK

    @property
    def posterior(self) -> Any:
        return self._gp.posterior

    @property
    def steps(self) -> int:
        """How many points each candidate visits."""
        return len(self._inputs)

    def condition_on_pending(self, embeddings: Array) -> Self:
        """Observing the mean leaves the mean alone, and lowers the variances as any value would."""
        if len(embeddings):
            whole = self._inputs
            points = self.thinned(_PENDING_STEPS).paths(embeddings).points
            self._inputs = whole
            if len(points) > _PENDING_POINTS:  # A few points of each task then stand for it.
                points = points[
                    np.unique(spread_rows(len(points), max(_PENDING_POINTS, 2 * len(embeddings))))
                ]
            posterior = self.posterior.condition(points, self.posterior.mean(points))
            self._gp = replace(self._gp, posterior=posterior)
        return self

    def first_steps(self, horizon: int | None) -> Self:
        """Shortens a run in time. Inputs that have no order all stay."""
        self._inputs = self._inputs[: None if self._start is None else horizon]
        return self

    def thinned(self, horizon: int) -> Self:
        """As `first_steps`, and with a bounded sample of inputs that have no order."""
        if self._start is None:
            self._inputs = self._inputs[spread_rows(len(self._inputs), _SCORED_INPUTS)]
        return self.first_steps(horizon)

    def paths(self, embeddings: Array, propagation: str = "mean") -> Paths:
        contexts = self._contexts(embeddings)
        if self._start is None:
            return Paths(join(self._inputs, contexts), None)
        if propagation == "mean":
            return Paths(self.posterior.mean_rollout(*self._run(contexts)), None)
        certain = np.zeros((contexts.shape[1], contexts.shape[1]))
        return Paths(*self.posterior.moment_rollout(*self._run(contexts), certain)[:2])

    def predict(self, embeddings: Array) -> Prediction:
        """The outputs or states in the user's units, noise included: (n, steps, E) each."""
        contexts = self._contexts(embeddings)
        if self._start is None:
            run = tuple(self._scaling.outputs(*self._gp.predict(join(self._inputs, contexts))))
        else:
            certain = np.zeros((contexts.shape[1], contexts.shape[1]))
            run = self.posterior.moment_rollout(*self._run(contexts), certain)[2]
        return finite_prediction(*(part.reshape(len(contexts), self.steps, -1) for part in run))

    def output_weights(self, points: Array) -> Array:
        """The factors that put the GP's variances into the same units for every task, (n, E)."""
        return self._gp.gains.outputs(points) ** 2

    def variances(self, points: Array) -> Array:
        return self.posterior.predict(points)[1] * self.output_weights(points)

    def _contexts(self, embeddings: Array) -> Array:
        # Each candidate is a task of its own, which shares no deviation with any other.
        numbers = self._next_number - np.arange(len(embeddings), dtype=np.float64)
        self._next_number -= len(embeddings)
        return self._gp.contexts(embeddings, numbers)

    def _run(self, contexts: Array) -> tuple[Any, Array, Array, Array]:
        assert self._start is not None
        return self._scaling.dynamics(self._gp.gains.native()), self._start, self._inputs, contexts
