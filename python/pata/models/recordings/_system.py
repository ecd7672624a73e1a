"""A family's equations and noise: all that filtering a log takes, but for one system's weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pata.models.recordings._terms import Structure, Term, compiled
from pata.models.recordings._units import Delay, Run
from pata.support import Array

_UNKNOWN_READING, _UNKNOWN_STATE = 4.0, 2.0  # variances, at the start of a log


class Start(NamedTuple):
    """A Gaussian state, and how its mean depends on the weights."""

    mean: Array
    covariance: Array
    sensitivity: Array | None = None


class Evidence(NamedTuple):
    """The likelihood of some runs, as a quadratic around the weights that they were filtered by."""

    cost: float
    information: Array
    information_vector: Array  # the gradient at zero


@dataclass(frozen=True)
class Equations:
    structure: Structure
    delay: Delay
    terms: tuple[Term, ...]  # those whose weights are learned
    reading_noise: Array  # (P,) variances
    state_noise: Array  # (S,) variances per unit of time

    @cached_property
    def native(self) -> Any:
        own = self.structure
        return compiled(own.readings, own.controls, own.states, (*self.terms, *own.fixed[0]))

    def __getstate__(self) -> dict[str, Any]:
        """Another process compiles it again."""
        return {name: value for name, value in vars(self).items() if name != "native"}

    @property
    def noises(self) -> Array:
        return np.append(self.reading_noise, self.state_noise)

    def with_noise(self, reading_noise: Array, state_noise: Array) -> "Equations":
        return replace(self, reading_noise=reading_noise, state_noise=state_noise)

    def with_noise_scales(self, factors: Array) -> "Equations":
        return self.with_noise(factors[0] * self.reading_noise, factors[1] * self.state_noise)

    def all_weights(self, weights: Array) -> Array:
        return np.concatenate([weights, self.structure.fixed[1]])

    def unknown_start(self, run: Run) -> Start:
        readings, hidden = run.first_readings, self.structure.states - self.structure.readings
        variances = np.repeat([_UNKNOWN_READING, _UNKNOWN_STATE], [len(readings), hidden])
        return Start(np.append(readings, np.zeros(hidden)), np.diag(variances))

    def filter(
        self,
        weights: Array,
        run: Run,
        start: Start | None = None,
        *,
        learns: bool = False,
        smooths: bool = False,
    ) -> Any:
        """The core's `Filtered`. It has sensitivities to the weights if it `learns`."""
        mean, covariance, sensitivity = start or self.unknown_start(run)
        if sensitivity is None or not learns:
            sensitivity = np.zeros((len(mean), len(weights) * learns))
        noises = self.reading_noise, self.state_noise
        return self.native.filter(
            self.all_weights(weights), run.native, *noises, mean, covariance, sensitivity, smooths
        )

    def evidence(self, weights: Array, runs: Sequence[Run], start: Start | None = None) -> Evidence:
        found = [self.filter(weights, run, start, learns=True) for run in runs]
        if not all(
            np.isfinite(each.cost) and abs(each.information).max(initial=0) < 1e150
            for each in found
        ):
            return Evidence(np.inf, np.zeros((len(weights), len(weights))), 0 * weights)
        information = np.sum([each.information for each in found], axis=0)
        score = np.sum([each.score for each in found], axis=0)
        return Evidence(
            sum(each.cost for each in found), information, score + information @ weights
        )
