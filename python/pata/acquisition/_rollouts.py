"""Utilities summed over the points that a candidate task is predicted to visit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pata._checks import Array
from pata._sampling import spread_rows
from pata.acquisition._probe import Probe
from pata.acquisition._tactic import Tactic
from pata.gp._limits import require_factorisable
from pata.models._covariance import join
from pata.models._fitted import NEW_TASK, Fitted

DEFAULT_HORIZON = 5
_REFERENCE_POINTS = 360
_EMOC_POINTS = 240
_CHUNK_POINTS = 2**16


class Paths(NamedTuple):
    points: Array  # (candidates * steps, D): the GP's inputs, candidate by candidate
    labels: tuple[Array, Array] | None  # the matched mean and variance of f there


class RolloutScorer:
    """Scores embeddings under a model that also counts the pending tasks as seen."""

    def __init__(
        self, tactic: Tactic, fitted: Fitted, probe: Probe, population: Array, pending: Array
    ) -> None:
        self._tactic, self._coding, self._surface = tactic, fitted.coding, fitted.surface
        self._start = probe.start
        if probe.start is None:
            self._inputs = fitted.coding.inputs(probe.inputs)
        else:
            self._inputs = fitted.coding.controls(probe.inputs)
        self._next_number = NEW_TASK
        self._expect(pending)
        if probe.start is not None:
            self._inputs = self._inputs[: tactic.horizon or DEFAULT_HORIZON]
        if tactic.name == "emoc":
            points = self._paths(population, "mean").points
            self._reference = points[spread_rows(len(points), _EMOC_POINTS)]
        elif tactic.name == "imse":
            self._reference, self._weights = self._uncertain_sample(population)

    def scores(self, embeddings: Array) -> Array:
        steps = len(self._inputs)
        if self._tactic.name == "mi":
            return self._mutual_information(embeddings)
        scores = np.empty(len(embeddings))
        size = max(_CHUNK_POINTS // steps, 1)
        for start in range(0, len(embeddings), size):
            chunk = embeddings[start : start + size]
            utilities = self._utilities(self._paths(chunk, self._tactic.propagation), steps)
            scores[start : start + size] = utilities.reshape(len(chunk), -1).sum(axis=1)
        return scores

    def _utilities(self, paths: Paths, steps: int) -> Array:
        posterior, power = self._surface.posterior, self._tactic.p or 2.0
        utilities: Array
        match self._tactic.name:
            case "var":
                utilities = self._variances(paths.points)
            case "emc":
                utilities = posterior.emc(paths.points, power, paths.labels)
            case "emoc":
                utilities = posterior.emoc(paths.points, self._reference, power, paths.labels)
            case _:
                utilities = posterior.variance_reduction(
                    paths.points, self._reference, steps, self._weights
                )
        return utilities

    def _mutual_information(self, embeddings: Array) -> Array:
        posterior, rank = self._surface.posterior, self._tactic.rank
        if rank is None:
            advice = "Use tactic=pata.Tactic('mi', rank=256) for an approximation."
            require_factorisable("exact mutual information", len(embeddings), 1, advice)
        points = self._paths(embeddings, self._tactic.propagation).points
        steps = len(self._inputs)
        scores = np.zeros(len(embeddings))
        for step in range(steps):
            scores += posterior.mutual_information(points[step::steps], rank or 0).sum(axis=1)
        return scores

    def _paths(self, embeddings: Array, propagation: str | None) -> Paths:
        # Each candidate is a task of its own, which shares no deviation with any other.
        numbers = self._next_number - np.arange(len(embeddings), dtype=np.float64)
        self._next_number -= len(embeddings)
        contexts = self._surface.contexts(embeddings, numbers)
        if self._start is None:
            return Paths(join(self._inputs, contexts), None)
        posterior = self._surface.posterior
        arguments = (
            self._coding.dynamics(self._surface.gains),
            self._start,
            self._inputs,
            contexts,
        )
        if propagation != "moments":
            return Paths(posterior.mean_rollout(*arguments), None)
        certain = np.zeros((contexts.shape[1], contexts.shape[1]))
        points, labels, _ = posterior.moment_rollout(*arguments, certain)
        return Paths(points, labels)

    def _expect(self, pending: Array) -> None:
        """Observing the mean leaves the mean alone, and lowers the variances as any value would."""
        if len(pending):
            points, posterior = self._paths(pending, "mean").points, self._surface.posterior
            conditioned = posterior.condition(points, posterior.mean(points))
            self._surface = replace(self._surface, posterior=conditioned)

    def _uncertain_sample(self, population: Array) -> tuple[Array, Array]:
        """Reference points and their weights, drawn in proportion to their variance.

        A few extreme tasks hold most of the variance, and an even sample would miss them.
        """
        points = self._paths(population, "mean").points
        variances = self._variances(points)
        chances = variances.sum(axis=1) + 1e-12
        chances /= chances.sum()
        quantiles = (np.arange(_REFERENCE_POINTS) + 0.5) / _REFERENCE_POINTS
        rows, hits = np.unique(np.searchsorted(chances.cumsum(), quantiles), return_counts=True)
        weights = hits / chances[rows] * len(rows) / (_REFERENCE_POINTS * len(points))
        return points[rows], weights[:, None] * self._surface.gains.outputs(points[rows]) ** 2

    def _variances(self, points: Array) -> Array:
        """In the same units for every task."""
        return self._surface.posterior.predict(points)[1] * self._surface.gains.outputs(points) ** 2
