"""Finds a family's equations: their hidden states, their delay and their terms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pata.models.core._settings import ModelSettings
from pata.models.recordings._dead_time import DeadTimes
from pata.models.recordings._held_out import Logs
from pata.models.recordings._sampling import sampled
from pata.models.recordings._starts import with_likeliest_past
from pata.models.recordings._units import DELAY_STEPS, Delay, Run, Units
from pata.models.recordings._weights import Parts, WeightPrior
from pata.models.recordings.terms._equations import TermEquations
from pata.models.recordings.terms._fit import EquationFit
from pata.models.recordings.terms._library import Structure
from pata.support import Array, Indices, NumericalError, spread_rows
from pata.tasks import part_of

_SEARCH_SYSTEMS, _SEARCH_ROWS = 12, 3000
_MOST_LAGS = 3
_LAG_COST, _DELAY_COST = 8, 4  # nats
_COLD = (0.0,)  # the controls before a log
_SELECTIONS = 6
_BETTER_FORECAST = 0.8  # of the mean squared error


def find_equations(
    logs: Logs,
    units: Units,
    order: Indices,
    parts: Parts,
    settings: ModelSettings,
    dead: DeadTimes,
    nodes: int,
) -> EquationFit:
    """A structure is chosen on a small part of the data, and fitted to up to `nodes` of it."""
    systems = np.unique(order[spread_rows(len(logs), _SEARCH_SYSTEMS)])
    features, is_whole = parts.anchors, len(systems) == len(logs)
    search = _Search(
        units, _shortened([logs[i] for i in systems]), parts, features[systems], settings, dead
    )
    best = search.with_finer_delay(search.best())
    whole = replace(
        best,
        runs=sampled(_runs(units, logs, best.equations.delay), nodes),
        prior=WeightPrior.of(parts, features, best.prior.variances),
        weights=best.weights if is_whole else best.posterior.at(features)[0],
        noise_scales=best.noise_scales if is_whole else np.ones((len(logs), 2)),
    )
    pairs = zip(whole.each, whole.weights, whole.runs, strict=True)
    runs = [[with_likeliest_past(own, w, run) for run in runs] for own, w, runs in pairs]
    return replace(whole, runs=runs).improved(
        settings.train_steps or (20 if search.logs == list(logs) else 8), 0.05
    )


def most_states(readings: int) -> int:
    return 2 * readings + _MOST_LAGS


@dataclass(frozen=True)
class _Search:
    units: Units
    logs: Logs
    parts: Parts
    features: Array
    settings: ModelSettings
    dead: DeadTimes

    def best(self) -> EquationFit:
        """Lags are added for as long as they earn their cost."""
        best, wanted = self._of_best_order(), self.settings.hidden_states
        while _hidden(best) != wanted and (
            wanted is not None or len(best.equations.structure.lag_rates) < _MOST_LAGS
        ):
            rival = self._grown(
                best, -np.inf if wanted is not None else _score(best) + _LAG_COST * best.strictness
            )
            if rival is None and wanted is not None:
                raise NumericalError(f"the fit diverges with {wanted} hidden states; try fewer")
            if rival is None:
                break
            best = rival
        return best

    def _grown(self, estimate: EquationFit, least: float = -np.inf) -> EquationFit | None:
        """With one more lag, unless that scores under `least`."""
        rates = self._lag_rates(estimate.equations.structure)
        rival = _best_of([partial(self._with_lag, estimate, rate) for rate in rates])
        if rival is None:
            return None
        # A slow lag hardly shows in the errors of one step, but it does in forecasts.
        if rival.forecast_error < _BETTER_FORECAST * estimate.forecast_error:
            least -= 3 * _LAG_COST * estimate.strictness
        if _score(rival) < least - _LAG_COST * estimate.strictness:
            return None
        rival = self._selected(rival, 3)
        return rival if _score(rival) > least else None

    def _of_best_order(self) -> EquationFit:
        """With the best choice of hidden rates of change, and its terms."""
        rate_of, wanted = self.units.rate_of, self.settings.hidden_states
        may = (rate_of < 0) & ~np.isin(np.arange(len(rate_of)), rate_of)
        may &= may.cumsum() <= (np.inf if wanted is None else wanted)
        tried = {
            own: _attempt(partial(self._linear, own))
            for own in {tuple(may.tolist()), (False,) * len(may)}
        }

        def leader() -> tuple[bool, ...]:
            return max(sorted(tried), key=lambda own: _score(tried[own]))

        for p in np.flatnonzero(may) if 1 < may.sum() <= 4 else ():
            flipped = tuple(has != (index == p) for index, has in enumerate(leader()))
            if flipped not in tried:
                tried[flipped] = _attempt(partial(self._linear, flipped))
        if (best := tried[leader()]) is None:
            raise NumericalError(
                "the fit diverges: no equations could follow these logs; check their times and "
                "units, and that each reading changes little from one row to the next"
            )
        # A fit with fewer states may only be slower to settle, and then it forecasts about as well.
        simpler = [
            own
            for own in tried.values()
            if own
            and wanted is None
            and _hidden(own) < _hidden(best)
            and _BETTER_FORECAST * own.forecast_error < best.forecast_error
        ]
        return max(
            (self._selected(own, _SELECTIONS) for own in (*simpler, best)),
            key=lambda own: _score(own) - _LAG_COST * own.strictness * _hidden(own),
        )

    def _linear(self, has_rate: tuple[bool, ...]) -> EquationFit:
        structure, units, given = Structure(self.units, has_rate), self.units, self.settings
        terms, gains = tuple(structure.linear()), structure.gains() * (len(self.logs) > 1)
        state_noise = np.isin(np.arange(structure.states), structure.driven) * 1.0
        known = units.noise_variances(given.noise)
        reading_noise = np.full(structure.readings, 1e-3) if known is None else known
        delay = Delay(given.delays or (0.0,))
        equations = TermEquations(
            structure=structure,
            delay=delay,
            terms=(),
            reading_noise=reading_noise,
            state_noise=state_noise,
        )
        prior = WeightPrior.of(self.parts, self.features, np.empty((0, len(self.parts.shares))))
        blank = EquationFit(
            equations,
            _runs(units, self.logs, delay),
            prior,
            np.empty((len(self.logs), 0)),
            np.ones((len(self.logs), 2)),
            given.noise is not None,
        )
        first = blank.with_terms(terms, np.ones(len(terms)), np.zeros(len(terms))).improved(4)
        first = self._with_best_delay(first, self._delays()).improved(3)
        first = self._with_own_delays(first)
        return first.with_terms(gains, np.ones(len(gains)), np.zeros(len(gains))).improved(3)

    def _selected(self, estimate: EquationFit, times: int) -> EquationFit:
        best = estimate
        for _ in range(times):
            if (rival := _attempt(partial(_reselected, best))) is None:
                break
            gain = _score(rival) - _score(best)
            is_same = set(rival.equations.terms) == set(best.equations.terms)
            best = rival if gain > 0 else best
            if gain < 3 or is_same:
                break
        return best

    def _lag_rates(self, structure: Structure) -> list[float]:
        """A quick one and a slow one, apart from those there are."""
        longest = max(float(np.ptp(log.times)) for own in self.logs for log in own)
        rates = self.units.time / np.geomspace(
            2 * self.units.step, max(longest / 6, 3 * self.units.step), 4
        )
        gaps = np.abs(np.log(rates[:, None] / np.array(structure.lag_rates))).min(axis=1, initial=9)
        return rates[
            np.argsort(-gaps, kind="stable")[:2] if structure.lag_rates else [0, 2]
        ].tolist()

    def _with_lag(self, estimate: EquationFit, rate: float) -> EquationFit:
        old = estimate.equations
        structure = replace(old.structure, lag_rates=(*old.structure.lag_rates, rate))
        noise = np.append(old.state_noise, 0.01 * rate)
        grown = replace(estimate, equations=replace(old, structure=structure, state_noise=noise))
        acts = structure.lag_terms(structure.states - 1)[1]
        terms = [*acts, structure.gains()[-1]]
        grown = grown.with_terms(terms, np.ones(len(terms)), np.zeros(len(terms))).improved(3)
        return grown.improved(12) if grown.evidence > estimate.evidence - _LAG_COST else grown

    def _delays(self) -> Iterator[Delay]:
        if self.settings.delays:
            yield Delay(self.settings.delays, self._held)
        elif self.units.control_scales.size:
            for held in dict.fromkeys([self._held, Delay().held]):
                yield from (Delay((time,), held) for time in self._times())
            yield from filter(None, [self.dead.delay])

    @property
    def _held(self) -> tuple[float, ...]:
        return Delay().held if self.dead.lead else _COLD

    def _times(self) -> list[float]:
        rows = np.median([len(log) for own in self.logs for log in own])
        return [steps * self.units.step for steps in DELAY_STEPS if steps < rows / 4]

    def _with_own_delays(self, estimate: EquationFit) -> EquationFit:
        """Of each control in turn, and what each was before the logs."""
        count = len(self.units.control_scales)
        for control in range(count) if count > 1 and not self.settings.delays else ():
            delay = estimate.equations.delay
            delay = delay if delay.longest else delay._replace(held=self._held)
            others = [delay.with_time(control, time, count) for time in (0, *self._times())]
            if (best := self._with_best_delay(estimate, others)) is not estimate:
                estimate = best.improved(3)
        best = self._with_best_past(estimate, (0, 1))
        return best if best is estimate else best.improved(3)

    def _with_best_past(self, estimate: EquationFit, shares: Sequence[float]) -> EquationFit:
        count = len(self.units.control_scales)
        for control in np.flatnonzero(estimate.equations.delay.each(count)).tolist():
            delay = estimate.equations.delay
            others = [delay.with_held(control, share, count) for share in shares]
            estimate = self._with_best_delay(estimate, others, cost=1)
        return estimate

    def with_finer_delay(self, estimate: EquationFit) -> EquationFit:
        best, step, count = estimate, self.units.step, len(self.units.control_scales)
        if self.dead.delay and not self.settings.delays:
            best = self._with_best_delay(best, [self.dead.delay])
        for share in (1, 0.5, 0.25) if count and not self.settings.delays else ():
            for group in [range(count), *([k] for k in range(count) if count > 1)]:
                delay, moved = best.equations.delay, np.isin(np.arange(count), group)
                times, held = delay.each(count), delay.held if delay.longest else self._held
                move = share * step * max(1, round(times[moved].min() / step / 6)) * moved
                near = [own for own in (times - move, times + move) if own.min() > -1e-9 * step]
                best = self._with_best_delay(
                    best, [Delay(tuple(own.clip(0).tolist()), held) for own in near]
                )
        best = self._with_best_past(best, np.linspace(0, 1, 6).tolist())
        return best if best is estimate else self._selected(best.improved(5), 2)

    def _with_best_delay(
        self,
        estimate: EquationFit,
        delays: Iterator[Delay] | list[Delay],
        *,
        cost: float = _DELAY_COST,
    ) -> EquationFit:
        best, record = estimate, estimate.evidence_bound + cost
        for delay in delays:
            equations = replace(estimate.equations, delay=delay)
            rival = _attempt(
                partial(
                    replace, estimate, equations=equations, runs=_runs(self.units, self.logs, delay)
                )
            )
            if rival is not None and rival.evidence_bound > record:
                best, record = rival, rival.evidence_bound
        return best


def _reselected(estimate: EquationFit) -> EquationFit:
    return estimate.reselected(estimate.equations.structure.library()).improved(5)


def _attempt(make: Callable[[], EquationFit]) -> EquationFit | None:
    """None if those equations diverge. Others may not."""
    try:
        estimate = make()
        return estimate if np.isfinite(estimate.evidence) else None
    except (NumericalError, np.linalg.LinAlgError):
        return None


def _best_of(makers: Sequence[Callable[[], EquationFit]]) -> EquationFit | None:
    return max(map(_attempt, makers), key=_score)


def _score(estimate: EquationFit | None) -> float:
    if estimate is None:
        return -np.inf
    return estimate.evidence - estimate.penalty(estimate.equations.structure.library())


def _hidden(estimate: EquationFit) -> int:
    return estimate.equations.hidden_states


def _runs(units: Units, logs: Logs, delay: Delay) -> list[list[Run]]:
    return [[units.run(log, delay).from_first_reading() for log in own] for own in logs]


def _shortened(logs: Logs) -> Logs:
    """Each system's first rows, up to a share of what the search can afford."""
    if sum(len(log) for own in logs for log in own) <= _SEARCH_ROWS:
        return list(logs)
    shortened = []
    for own in logs:
        rows = max(_SEARCH_ROWS // len(logs) // len(own), 100)
        kept = own[: max(_SEARCH_ROWS // len(logs) // rows, 1)]
        shortened.append([part_of(log, slice(rows)) or log for log in kept])
    return shortened
