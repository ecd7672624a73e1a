"""The forecasts on which the candidates compete: the terms, state-space models and ARX.

With four configurations or more, whole systems are held out. With fewer, the ends of the logs are.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pata.models.core._competition import SIMPLE_PRIOR, Entry, Stack, compete, independent_errors
from pata.models.recordings._candidates import Candidate
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import LINEAR, TERMS, Ensemble
from pata.models.recordings._fitting import Problem
from pata.models.recordings._held_out import DIVERGED, Case
from pata.models.recordings._linear_rival import LinearSearch, Variant
from pata.models.recordings._units import Delay
from pata.support import Array, NumericalError, still_working
from pata.tasks import wraps

_FAR_BEHIND = 2  # times the least error: such a candidate would only dilute the stack
_BEHIND = 1.25  # the same, for a fit to all the logs to be worth its time
_NEAR_TIE = 1.1  # The terms lead within this, as they hold better away from the logs.


@dataclass(frozen=True)
class Contest:
    problem: Problem
    candidates: Mapping[str, Candidate]

    def ensemble(self) -> Ensemble:
        if not self._cases:
            name, first = next(iter(self.candidates.items()))
            return Ensemble({name: first.whole(1.0)}, Stack.uncontested([name]))
        every, late = self._entries()
        errors = {name: float(np.sqrt(np.mean(own.errors**2))) for name, own in every.items()}
        best = min(errors, key=errors.__getitem__)
        entries = {n: own for n, own in every.items() if errors[n] <= _FAR_BEHIND * errors[best]}
        tried, rival = self._linear_forecasts(self.candidates[best].delay), None
        if tried:
            search, variant, forecasts = min(
                tried, key=lambda own: np.nansum((self._truth - own[2]) ** 2)
            )
            entries[LINEAR], variance = self._linear_entry(forecasts)
            rival = search.rival(self.problem.logs, variant, variance)
        stack = compete(entries, independent_errors(entries, np.isfinite(self._truth)))
        names = [name for name in entries if name != LINEAR and stack.weight(name)] or [best]
        names.sort(key=lambda name: errors[name] / (_NEAR_TIE if name == TERMS else 1))
        total = sum(map(stack.weight, names))
        models = {
            n: self.candidates[n].whole(stack.weight(n) / total if total else 1) for n in names
        }
        usual = float(entries[names[0]].variances.mean()) if self.problem.has_systems else None
        if terms_steer := names[0] != TERMS and self._terms_steer_as_well(names[0]):
            models[TERMS] = self.candidates[TERMS].whole(0.0)
        stack = _with_losers(stack, errors | late)
        return Ensemble(models, stack, rival, usual, terms_steer=terms_steer)

    @cached_property
    def _cases(self) -> list[Case]:
        return [case for fold in self.problem.folds for case in fold.cases]

    @cached_property
    def _truth(self) -> Array:
        scaled = self.problem.units.scaled_readings
        return np.concatenate([scaled(case.log)[case.given :] for case in self._cases])

    def _entries(self) -> tuple[dict[str, Entry], dict[str, float]]:
        """And the errors of those that were too far behind to be fitted to all the logs.

        Systems leave a whole fit in closed form, which flatters a model with many weights. So each
        candidate's errors are raised by how much that flatters it on the search's own split.
        """
        problem, candidates = self.problem, self.candidates
        if not problem.has_systems:
            return {n: self._entry(own, [own.held_out]) for n, own in candidates.items()}, {}
        honest = {
            name: self._split_error(own.held_out, problem.split.cases)
            if len(candidates) > 1
            else 0.0
            for name, own in candidates.items()
        }
        least = min(honest.values())
        kept = [name for name in honest if name == TERMS or honest[name] <= _BEHIND * least]
        entries = {}
        for name in kept:
            whole = candidates[name].whole(1 / len(kept))
            entry = self._entry(candidates[name], [whole.without(f.is_out) for f in problem.folds])
            flattered = honest[name] and self._split_error(
                whole.without(problem.split.is_out), problem.split.cases
            )
            entries[name] = entry._replace(
                errors=entry.errors * max(honest[name] / (flattered or 1), 1)
            )
        return entries, {name: error for name, error in honest.items() if name not in kept}

    def _terms_steer_as_well(self, rival: str) -> bool:
        """Under feedback, a fit to the simulation error mistakes the controls' effect, however well
        it repeats the logs, and a fit to the prediction error does not (Forssell and Ljung,
        *Closed-loop Identification Revisited*). So the terms only have to keep up for a few steps.
        """
        cases = [own for case in self.problem.split.cases for own in case.short_ones()]
        if TERMS not in self.candidates or not (cases and self.problem.layout.inputs):
            return False
        terms, other = (
            self._split_error(self.candidates[name].held_out, cases) for name in (TERMS, rival)
        )
        return terms < _FAR_BEHIND * other

    def _split_error(self, dynamics: Dynamics, cases: Sequence[Case]) -> float:
        errors = [self._errors(dynamics, case)[0] for case in cases]
        return float(np.sqrt(np.nanmean(np.concatenate(errors) ** 2)))

    def _entry(self, candidate: Candidate, fits: Sequence[Dynamics]) -> Entry:
        """From a fit for each fold."""
        pairs = zip(fits, self.problem.folds, strict=True)
        parts = [self._errors(dynamics, case) for dynamics, fold in pairs for case in fold.cases]
        errors, variances = np.concatenate(parts, axis=1)[:, np.isfinite(self._truth)]
        return Entry(errors, variances, candidate.prior)

    def _errors(self, dynamics: Dynamics, case: Case) -> Array:
        """With the variances, of a forecast as a user would get it."""
        still_working()
        units, has_config = self.problem.units, dynamics.schema is not None
        if self.problem.has_systems:
            member = (
                dynamics.member(dynamics.table[case.system]) if has_config else dynamics.population
            )
        else:
            member = dynamics.known_member(case.system)
        truth = units.scaled_readings(case.log)
        try:
            mean, variance = dynamics.forecast(member, case.hidden, has_config=has_config)
        except NumericalError:  # That is a result, and it counts against the candidate.
            mean, variance = truth + DIVERGED, np.full(truth.shape, float(DIVERGED**2))
        errors, turns = truth - mean, math.tau / units.scales
        errors -= units.is_angle * turns * np.round(errors / turns) * wraps(case.log)
        return np.array([errors, variance])[:, case.given :]

    def _linear_forecasts(self, delay: Delay) -> list[tuple[LinearSearch, Variant, Array]]:
        """With that delay, and without. An angle that jumps by a turn is no linear system."""
        problem = self.problem
        if any(wraps(log).any() for own in problem.logs for log in own):
            return []
        is_open = delay.longest and not problem.settings.delays
        searches = (
            LinearSearch(problem.units, own, problem.parts.anchors)
            for own in ((delay, Delay()) if is_open else (delay,))
        )
        return [(own, *pair) for own in searches for pair in own.forecasts(problem.folds).items()]

    def _linear_entry(self, forecasts: Array) -> tuple[Entry, Array]:
        """With each reading's variance. One that was never held out has the spread of its data."""
        errors, is_known = self._truth - forecasts, np.isfinite(self._truth)
        squares = np.nansum(errors**2, axis=0) / np.maximum(is_known.sum(axis=0), 1)
        variance = np.where(is_known.any(axis=0), squares, 1)
        spreads = np.broadcast_to(variance, errors.shape)[is_known]
        return Entry(errors[is_known], spreads, SIMPLE_PRIOR), variance


def _with_losers(stack: Stack, errors: Mapping[str, float]) -> Stack:
    """Those that were far behind are listed too."""
    losers: Sequence[str] = [name for name in errors if name not in stack.names]
    none = [0.0] * len(losers)
    return replace(
        stack,
        names=[*stack.names, *losers],
        weights=[*stack.weights, *none],
        errors=[*stack.errors[:-1], *map(errors.__getitem__, losers), stack.errors[-1]],
        reaches=[*stack.reaches, *none],
    )
