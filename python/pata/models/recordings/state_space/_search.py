"""Chooses a state-space model's step, delays, order and units, by forecasts of held-out logs.

Linear models of neighbouring orders often tie, where their nonlinear ones are far apart. So every
small order gets its tanh units, and the models then race by successive halving (Jamieson and
Talwalkar, *Non-stochastic Best Arm Identification and Hyperparameter Optimization*). Budgets count
multiplications and not seconds, so a fit is the same on every machine.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pata.models.recordings._fitting import Problem
from pata.models.recordings._grid import roughness
from pata.models.recordings._held_out import Logs, simulation_error
from pata.models.recordings._sampling import SEARCH_NODES, sampled
from pata.models.recordings._starts import with_likeliest_past
from pata.models.recordings._units import LEAST_NOISE, Delay, Run
from pata.models.recordings._weights import WeightPrior
from pata.models.recordings.state_space._equations import StateSpace
from pata.models.recordings.state_space._fit import SimulationFit, step_work
from pata.models.recordings.state_space._growth import (
    MOST_DENSE,
    laguerre_fit,
    linear_fit,
    normalised,
    with_units,
)
from pata.models.recordings.state_space._subspace import Subspace, likely_delays, thinned
from pata.support import NumericalError

ORDERS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 22, 30, 40)
_SEARCH_WORK, _FINAL_WORK = 1.2e11, 1.2e11  # multiplications
_MOST_UNKNOWNS = 2000  # the weights of all systems
_VALUES_PER_WEIGHT = 4
_VALUES_PER_TIE = 300  # for each state, to go on past orders that tie
_UNITS = 6  # are added at a time
_FIRST_STEPS, _LINEAR_STEPS, _FINAL_STEPS = 12, 20, 60
_BANK_LAGS, _BANK_PACES = (
    (2, 3, 4),
    (0.5, 1.25),
)  # Their time constants are about the readings' pace.
_BETTER = 0.97  # of the held-out error, for a larger model to be preferred
_SLOW_ERRORS = 10  # rows that are worth one independent value
_SMALL_CHANGE = 0.1  # of a reading's spread, in one step of a log that can be thinned


class Field(NamedTuple):
    starts: int  # of the units' weights, for each order
    finalists: int


# The ends of one machine's short logs cannot tell models apart, so more of those are averaged.
_USUAL_FIELD, _WIDE_FIELD = Field(2, 3), Field(3, 6)


class Entrant(NamedTuple):
    fit: SimulationFit
    error: float  # on the held-out cases


@dataclass(frozen=True)
class Search:
    problem: Problem
    known_delay: Delay | None  # that other equations found

    @cached_property
    def finalists(self) -> list[Entrant]:
        """The best linear model, and the best few with tanh units. They have not seen the cases."""
        if not (linear := self._linear_models):
            return []
        best = _first_of_best(linear)
        if best.error**2 < LEAST_NOISE:
            return [best]
        ranked = _beyond_drift(best.fit, self._raced([*self._nonlinear_starts(linear, best)]))
        ranked = [self._enlarged(ranked[0]), *ranked[1:]] if ranked else []
        # Fitting on to long logs takes most of the time, so only the first is worth it.
        ranked = ranked[: 1 if self._is_long else None]
        found = [best, *(own for own in ranked if own.error < _BETTER * best.error)]
        leader = min(found, key=lambda own: own.error)
        drifting = self._tried(partial(_with_drift, leader.fit))
        found += [own for own in drifting if own.error < _BETTER * leader.error]
        return found

    def outdoes_linear(self, states: int) -> bool:
        """Whether it has under half the error of all linear models with at most so many states."""
        small = [own.error for own in self._linear_models if own.fit.equations.order <= states]
        return bool(small) and min(own.error for own in self.finalists) < min(small) / 2

    def whole_fit(self, fit: SimulationFit, share: float) -> SimulationFit:
        """Fitted on to all the logs, with that share of the budget."""
        own, budget = fit.equations, share * _FINAL_WORK
        each = step_work(own, 1, 0)
        runs = sampled(
            _runs(own, self.problem.logs), max(int(budget / each / _FIRST_STEPS), SEARCH_NODES)
        )
        pairs = zip(fit.each, fit.weights, runs, strict=True)
        fit = fit.on([[with_likeliest_past(e, w, run) for run in part] for e, w, part in pairs])
        steps = self.problem.settings.train_steps or min(
            max(int(budget / fit.work), 3), _FINAL_STEPS
        )
        return fit.improved(steps)

    @property
    def _is_long(self) -> bool:
        return sum(len(log) for own in self.problem.logs for log in own) > SEARCH_NODES

    @property
    def _field(self) -> Field:
        return _USUAL_FIELD if self._is_long or self.problem.logs[1:] else _WIDE_FIELD

    @cached_property
    def _slowness(self) -> int:
        """In how many rows the quickest reading changes a little."""
        return max(int(_SMALL_CHANGE * self.problem.units.time / self.problem.units.step), 1)

    @cached_property
    def _blank(self) -> StateSpace:
        """A long log of slow readings is averaged over several rows."""
        logs = [log for own in self.problem.split.kept for log in own]
        rows, count = sum(map(len, logs)), len(self.problem.units.scales)
        stride = min(self._slowness, 2 * rows // SEARCH_NODES, min(map(len, logs)) // 100)
        blank = StateSpace(
            scaling=self.problem.units,
            stride=max(stride, 1),
            order=0,
            centre=np.empty((0, 0)),
            scales=np.empty((0, 0)),
            decays=np.empty(0),
            roughness=np.zeros(count),
            delay=Delay(),
            reading_noise=np.full(count, 0.01),
            state_noise=np.empty(0),
        )
        found = [roughness(blank.run(log), self.problem.units.scaled_readings(log)) for log in logs]
        return replace(blank, roughness=np.mean(found, axis=0))

    @cached_property
    def _prior(self) -> WeightPrior:
        return WeightPrior.of(
            self.problem.parts,
            self.problem.parts.anchors,
            np.empty((0, len(self.problem.parts.shares))),
        )

    @cached_property
    def _strides(self) -> list[int]:
        """At which starts are sought. Noise hides slow modes from a few neighbouring rows."""
        return sorted({1, max(2 * self._slowness // self._blank.stride, 1)})

    @cached_property
    def _delays(self) -> list[Delay]:
        held = self.known_delay.held if self.known_delay else Delay().held
        if self.problem.settings.delays:
            return [Delay(self.problem.settings.delays, held)]
        blank, found = self._blank, [Delay()]
        runs = [run for own in self._search_runs(blank) for run in own]
        for stride in self._strides if blank.controls else ():
            steps = stride * likely_delays(thinned(runs, stride))
            found.append(Delay(tuple((blank.step * steps).tolist())))
        for known in (
            filter(None, (self.problem.dead_times.delay, self.known_delay))
            if blank.controls
            else ()
        ):
            steps = np.floor(known.each(blank.controls) / blank.step + 1e-6)
            found.append(Delay(tuple((blank.step * steps).tolist()), held))
        return [*{tuple(own.each(blank.controls)): own for own in reversed(found)}.values()][::-1]

    @property
    def _given_delay(self) -> Delay:
        return Delay(self.problem.settings.delays or (0.0,))

    @property
    def _trial_order(self) -> int:
        """A small one, at which delays are compared."""
        orders = self._orders()
        return max((own for own in orders if own <= self._blank.readings + 2), default=orders[0])

    def _orders(self) -> Sequence[int]:
        wanted = self.problem.settings.hidden_states
        return ORDERS if wanted is None else [self._blank.readings + wanted]

    @cached_property
    def _linear_models(self) -> list[Entrant]:
        """One for each order. A small model takes lag for delay, so the best one judges it anew."""
        tried = [own for delay in self._delays for own in self._linear(self._trial_order, delay)]
        if not tried:
            return self._linear(self._orders()[0], self._given_delay)
        found = self._ladder(self._with_finer_delay(_first_of_best(tried)).fit)
        if found and (other := self._with_shorter_delay(best := _first_of_best(found))) is not best:
            return [*self._ladder(other.fit), other]
        return found

    def _ladder(self, example: SimulationFit) -> list[Entrant]:
        """With its delay, until two orders in turn bring nothing. Long logs try all small ones."""
        found: list[Entrant] = []
        for order in self._orders():
            errors = [own.error for own in found]
            has_stalled = errors[2:] and min(errors[-2:]) > _BETTER * min(errors[:-2])
            if has_stalled and (order > MOST_DENSE or example.count < _VALUES_PER_TIE * order):
                break
            found += self._linear(order, example.equations.delay)
        return found

    def _with_shorter_delay(self, best: Entrant) -> Entrant:
        """No order can make up for a delay that is too long."""
        count, step, order = self._blank.controls, self._blank.step, best.fit.equations.order
        for control in range(count) if not self.problem.settings.delays else ():
            while (time := (delay := best.fit.equations.delay).each(count)[control]) > step / 2:
                shorter = time - step * max(1, round(time / step / 4))
                rivals = self._linear(order, delay.with_time(control, shorter, count))
                if not rivals or rivals[0].error >= _BETTER * best.error:
                    break
                best = rivals[0]
        return best

    def _linear(self, order: int, delay: Delay) -> list[Entrant]:
        """From the better of its starts. Empty if the logs cannot bear that order."""
        blank = replace(self._blank, delay=delay)
        runs, fits = self._search_runs(blank), []
        size = (blank.readings + order) * (blank.controls + 1) + order * blank.readings
        if not self._can_bear(size + order * (order if order <= MOST_DENSE else 2), runs):
            return []
        least = -(-order // blank.readings) + 1
        for stride in self._strides:
            every = [run for own in runs for run in own]
            spaces = (Subspace.of(every, own, stride) for own in (max(2 * least, 10), least))
            if subspace := next(filter(None, spaces), None):
                fits += _attempt(
                    lambda: linear_fit(blank, subspace, order, runs, self._prior).improved(3)
                )
        best = sorted(fits, key=lambda fit: np.log(fit.mean_squares).sum())[:1]
        return [own for fit in best for own in self._tried(partial(_refined, fit))]

    def _with_finer_delay(self, best: Entrant) -> Entrant:
        """Each moves a step at a time, for as long as the fit gains."""
        blank = self._blank
        controls = range(blank.controls) if not self.problem.settings.delays else ()
        for control, sign in itertools.product(controls, (-1, 1)):
            for _ in range(4):
                delay = best.fit.equations.delay
                time = delay.each(blank.controls)[control]
                move = sign * blank.step * max(1, round(time / blank.step / 10))
                if time + move < -1e-9 * blank.step or not time:
                    break
                other = delay.with_time(control, time + move, blank.controls)
                moved = replace(best.fit.equations, delay=other)
                fit = replace(best.fit, equations=moved).on(self._search_runs(moved))
                rival = self._tried(partial(fit.improved, _FIRST_STEPS // 2))
                if not rival or rival[0].fit.mean_squares.mean() > best.fit.mean_squares.mean():
                    break
                best = rival[0]
        return best

    def _nonlinear_starts(self, linear: list[Entrant], best: Entrant) -> Iterator[SimulationFit]:
        """Every small order that is not far behind, or else the best. Cheap ones start again."""
        fits = [own.fit for own in linear if own.error < 2 * best.error]
        fits = [fit for fit in fits if fit.equations.order <= MOST_DENSE or fit is best.fit]
        if not self._is_long:
            fits += [*self._with_other_delays(best), *self._filter_banks()]
        left = _SEARCH_WORK / 3
        for seed, fit in itertools.product(range(self._field.starts), fits):
            for count in (_UNITS, _UNITS // 2):
                grown = with_units(fit, count, seed, has_friction=seed == 1)
                if self._can_bear(grown.equations.size, fit.runs):
                    if (left := left - _FIRST_STEPS * grown.work) > 0:
                        yield grown
                    break

    def _with_other_delays(self, best: Entrant) -> list[SimulationFit]:
        """One step shorter, and the other guesses. A linear model that fits badly may miss it."""
        own, count = best.fit.equations, self._blank.controls
        if self.problem.settings.delays:
            return []
        times = own.delay.each(count)
        shorter = own.delay._replace(times=tuple((times - own.step).clip(0).tolist()))
        delays = {tuple(other.each(count)): other for other in (shorter, *self._delays[1:])}
        delays.pop(tuple(times), None)
        order = min(own.order, self._trial_order)
        return [rival.fit for delay in delays.values() for rival in self._linear(order, delay)]

    def _filter_banks(self) -> list[SimulationFit]:
        """Starts that owe nothing to a linear model, which sees nothing of an even response."""
        blank = replace(self._blank, delay=self._given_delay)
        runs, pace = self._search_runs(blank), max(self.problem.units.time / blank.step, 1)
        starts = (
            partial(laguerre_fit, blank, lags, share * pace, runs, self._prior)
            for lags, share in itertools.product(_BANK_LAGS, _BANK_PACES)
            if (order := lags * blank.controls) in self._orders() and order <= MOST_DENSE
        )
        return [fit for start in starts for fit in _attempt(start)]

    def _raced(self, fits: list[SimulationFit]) -> list[Entrant]:
        steps, ranked = _FIRST_STEPS, []
        while fits:
            affordable = int(_SEARCH_WORK / 4 / sum(fit.work for fit in fits))
            count = max(min(steps, affordable), _FIRST_STEPS)
            ranked = [own for fit in fits for own in self._tried(partial(fit.improved, count))]
            ranked.sort(key=lambda own: own.error)
            if len(fits) <= self._field.finalists and steps > _FIRST_STEPS:
                break
            fits = [own.fit for own in ranked[: max(len(ranked) // 2, self._field.finalists)]]
            steps *= 2
        return ranked

    def _enlarged(self, best: Entrant) -> Entrant:
        """With twice the units, if that forecasts better."""
        grown = with_units(best.fit, _UNITS, self._field.starts, has_friction=False)
        steps = min(int(_SEARCH_WORK / 4 / grown.work), _FINAL_STEPS)
        if steps < _FIRST_STEPS or not self._can_bear(grown.equations.size, grown.runs, 4):
            return best
        return _first_of_best([best, *self._tried(partial(grown.improved, steps))])

    def _can_bear(self, size: int, runs: Sequence[Sequence[Run]], spare: int = 1) -> bool:
        """Whether the logs have `spare` times the values that so many weights need."""
        values, unknowns = sum(run.count for own in runs for run in own), size * len(runs)
        needed = max(size * _VALUES_PER_WEIGHT, unknowns * _VALUES_PER_WEIGHT // 2)
        return spare * needed <= values and unknowns <= _MOST_UNKNOWNS

    def _search_runs(self, equations: StateSpace) -> Sequence[Sequence[Run]]:
        return sampled(_runs(equations, self.problem.split.kept), SEARCH_NODES)

    def _tried(self, make: Callable[[], SimulationFit]) -> list[Entrant]:
        return [
            Entrant(fit, simulation_error(fit.each, fit.weights, self.problem.split.cases))
            for fit in _attempt(make)
        ]


def _refined(fit: SimulationFit) -> SimulationFit:
    return normalised(fit.improved(_LINEAR_STEPS))


def _with_drift(fit: SimulationFit) -> SimulationFit:
    """The Box-Jenkins form: an offset that wanders is no longer the machine's to explain."""
    for _ in range(2):
        fit = fit.without_offsets().with_offsets().improved(_FIRST_STEPS // 2)
    return fit


def _beyond_drift(linear: SimulationFit, entrants: list[Entrant]) -> list[Entrant]:
    """Units can mimic a slow drift, and one of many will do so on the held-out ends too. So where
    the linear model's errors are slow, they must beat it with drift, by Schwarz's criterion.
    """
    if not entrants or linear.correlation_time < _SLOW_ERRORS:
        return entrants

    def criterion(fit: SimulationFit) -> float:
        return fit.simulation.cost + fit.equations.size * np.log(fit.count) / 2

    least = min(map(criterion, _attempt(partial(_with_drift, linear))), default=np.inf)
    return [
        own
        for own in entrants
        if any(criterion(fit) < least for fit in _attempt(own.fit.without_offsets().with_offsets))
    ]


def _attempt(make: Callable[[], SimulationFit]) -> list[SimulationFit]:
    """Nothing if that model diverges. Others may not."""
    try:
        fit = make()
    except (NumericalError, np.linalg.LinAlgError):
        return []
    return [fit] if np.isfinite(fit.simulation.cost) else []


def _first_of_best(entrants: Sequence[Entrant]) -> Entrant:
    least = min(own.error for own in entrants)
    return next(own for own in entrants if _BETTER * own.error <= least)


def _runs(equations: StateSpace, logs: Logs) -> list[list[Run]]:
    return [[equations.run(log).from_first_reading() for log in own] for own in logs]
