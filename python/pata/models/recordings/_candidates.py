"""The equations that compete for a family, of each form."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pata.models.core._competition import SIMPLE_PRIOR
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import TERMS
from pata.models.recordings._fitting import Problem
from pata.models.recordings._held_out import Logs, simulation_errors
from pata.models.recordings._sampling import MOST_NODES, SEARCH_NODES, sampled
from pata.models.recordings._starts import with_likeliest_past
from pata.models.recordings._units import Delay
from pata.models.recordings.state_space._fit import SimulationFit
from pata.models.recordings.state_space._search import Search
from pata.models.recordings.terms._fit import EquationFit
from pata.models.recordings.terms._search import most_states
from pata.support import NumericalError

_REFITTING_STEPS = 5
_COARSE = (
    2  # steps in which a reading changes by its spread: the terms are slow to fit to such logs
)
_LEAST_ROWS = 100  # in all, for a state-space model
# Terms whose forecasts err by less than these shares of the noise and of the readings' variance
# leave nothing for another model to find.
_OF_NOISE, _OF_VARIANCE = 1.5, 1e-5
_SMALL_STEPS = 10  # What a reading does in so many stands for its spread, if that is less.


class Candidate(ABC):
    prior: float  # its parameter of the stack's Dirichlet distribution

    @property
    @abstractmethod
    def delay(self) -> Delay: ...

    @property
    @abstractmethod
    def held_out(self) -> Dynamics:
        """With weights that have not seen the cases of the problem's split."""

    @abstractmethod
    def whole(self, share: float) -> Dynamics:
        """Fitted to all the logs. The first call may spend that share of the fit's budget."""


@dataclass
class _Terms(Candidate):
    problem: Problem
    fit: EquationFit
    _whole: Dynamics | None = field(default=None, init=False)

    prior = 1.0

    @property
    def delay(self) -> Delay:
        return self.fit.equations.delay

    @cached_property
    def held_out(self) -> Dynamics:
        if self.problem.has_systems:
            return self.problem.dynamics(self.fit).without(self.problem.split.is_out)
        return self.problem.dynamics(self._refitted(self.problem.split.kept, SEARCH_NODES))

    def whole(self, share: float) -> Dynamics:
        if self._whole is None:
            logs, nodes = self.problem.logs, int(share * MOST_NODES)
            rows = sum(len(log) for own in logs for log in own)
            has_more = min(rows, nodes) > SEARCH_NODES
            self._whole = self.problem.dynamics(
                self._refitted(logs, nodes) if has_more else self.fit
            )
        return self._whole

    def _refitted(self, logs: Logs, nodes: int) -> EquationFit:
        each = zip(self.fit.each, self.fit.weights, logs, strict=True)
        runs = [
            [with_likeliest_past(own, w, own.run(log).from_first_reading()) for log in part]
            for own, w, part in each
        ]
        try:
            return replace(self.fit, runs=sampled(runs, nodes)).improved(_REFITTING_STEPS)
        except NumericalError:  # They diverge on other stretches, as the contest will show.
            return self.fit


@dataclass
class _StateSpace(Candidate):
    problem: Problem
    search: Search
    fit: SimulationFit
    _whole: Dynamics | None = field(default=None, init=False)

    prior = SIMPLE_PRIOR

    @property
    def delay(self) -> Delay:
        return self.fit.equations.delay

    @cached_property
    def held_out(self) -> Dynamics:
        return self.problem.dynamics(self.fit.finished(self.problem.known_noise))

    def whole(self, share: float) -> Dynamics:
        if self._whole is None:
            fit = self.search.whole_fit(self.fit, share)
            self._whole = self.problem.dynamics(fit.finished(self.problem.known_noise))
        return self._whole


def candidates_for(problem: Problem) -> dict[str, Candidate]:
    """By their names. One form is passed over where the other leaves it no chance."""
    rows, units = sum(len(log) for own in problem.logs for log in own), problem.units
    # An angle that goes right round needs the sines that only the terms have.
    is_open = rows >= _LEAST_ROWS and not units.turns.any() and bool(problem.split.cases)
    is_open = is_open and problem.horizon is None  # An unstable system cannot be simulated.
    found = None
    if is_open and rows > SEARCH_NODES and units.time < _COARSE * units.step:
        found = _state_spaces(search := Search(problem, None))
        if search.outdoes_linear(most_states(len(units.scales))):
            return found
    try:
        terms = problem.terms(SEARCH_NODES)
    except NumericalError:
        if found := found or (_state_spaces(Search(problem, None)) if is_open else {}):
            return found
        raise
    if found is None and is_open and not _explains_all(terms, problem):
        found = _state_spaces(Search(problem, terms.equations.delay))
    return {TERMS: _Terms(problem, terms), **(found or {})}


def _explains_all(terms: EquationFit, problem: Problem) -> bool:
    noise = float(np.mean(terms.noise_scales[:, 0]) * terms.equations.reading_noise.mean())
    errors = simulation_errors(terms.each, terms.weights, problem.split.cases)
    # The terms may have taken a small resonance for noise, which is not white then.
    steps = np.concatenate([np.diff(own, axis=0) for own in errors])
    noise = min(noise, float(np.nanmean(steps**2)) / 2) if np.isfinite(steps).any() else noise
    # A reading that integrates has a spread far beyond the details of its steps.
    change = min(_SMALL_STEPS * problem.units.step / problem.units.time, 1)
    return (
        float(np.nanmean(np.concatenate(errors) ** 2))
        <= _OF_NOISE * noise + _OF_VARIANCE * change**2
    )


def _state_spaces(search: Search) -> dict[str, Candidate]:
    found: dict[str, Candidate] = {}
    for fit, _ in search.finalists:
        own = fit.equations
        name = f"{'tanh' if own.tanh_units else 'linear'} state space, order {own.order}"
        name += " with drift" * bool(len(own.decays))
        if count := sum(other.partition(" (")[0] == name for other in found):
            name += f" ({count + 1})"
        found[name] = _StateSpace(search.problem, search, fit)
    return found
