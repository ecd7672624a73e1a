"""ARX as a candidate beside the equations, and the forecasts on which the two compete.

With four configurations or more, whole systems are held out. With fewer, the ends of the logs are.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pata.models.baselines._arx import ARX, ORDERS, RIDGES, Log, curved_features
from pata.models.core._competition import (
    LEAST_GROUPS,
    SIMPLE_PRIOR,
    Entry,
    Stack,
    compete,
    independent_errors,
    mixed,
)
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._fitting import Found
from pata.models.recordings._units import Run
from pata.support import Array, Indices, NumericalError, spread_rows, still_working

EQUATIONS, LINEAR = "the equations", "ARX"
# Each has its ridge, and whether its weights are the same for all systems.
_VARIANTS = (*((ridge, False) for ridge in RIDGES), (RIDGES[0], True))
_FOLDS = 6
_FORECAST_ROWS, _MOST_GIVEN = 400, 50
_LEAST_ROWS = 20  # of a log whose end is held out
_REFITTING_STEPS = 5
_MOST_UNKNOWNS = 600
_SLACK = 0.01  # of a step, by which a time may be rounded
_DIVERGED = 3  # standard deviations of the data, as which a forecast that diverges errs


@dataclass(frozen=True)
class Rival:
    stack: Stack
    arx: ARX | None = None  # It works in the filter's units.
    arx_variance: Sequence[float] = ()  # of each reading: its held-out mean squared error
    # What the equations gave the held-out systems as their variance; None if ends were held out.
    held_out_variance: float | None = None

    def for_measured_systems(self) -> "Rival":
        """The equations learn from a system's own logs, which a contest on new ones left out."""
        return self if self.held_out_variance is None else self.in_reserve()

    def in_reserve(self) -> "Rival":
        """For a system unlike those of the contest. ARX only steps in if the equations diverge."""
        return replace(self, stack=Stack.uncontested([EQUATIONS]))

    def stacked(
        self, dynamics: Dynamics, features: Array, run: Run, mean: Array, variance: Array
    ) -> tuple[Array, Array]:
        """From the equations' moments. Up to the last reading, ARX is only in reserve."""
        given = int(np.flatnonzero(np.isfinite(run.readings[run.rows]).any(axis=1))[-1]) + 1
        stack, grid, is_ahead = self.stack, _Grid.of(dynamics, run), np.arange(len(mean)) >= given
        # A system between the fitted ones is less new to the equations than a held-out one was.
        novelty, factor = 1.0, stack.variance_factor
        if self.held_out_variance and is_ahead.any():
            novelty = min(variance[given:].mean() / self.held_out_variance, 1)
        if self.arx and grid.rows_up_to(given) >= self.arx.order and not run.periods.any():
            linear = grid.forecast(self.arx, features, given)
            # No log vouches for a linear model beyond this one's readings, or the others' spread.
            seen = np.nanmax(np.abs(grid.readings), axis=0, initial=_DIVERGED)
            variances = np.array(
                [variance, np.maximum(np.abs(linear) - seen, 0) ** 2 + self.arx_variance]
            )
            shares = [[stack.weight(EQUATIONS)], [stack.weight(LINEAR) * novelty]]
            weights = np.where(is_ahead, shares, [[1], [0]])
            # A variance above one, the data's own, hands that much weight to the other candidate.
            weights += np.maximum.accumulate(variances[::-1].max(axis=2) - 1, axis=1).clip(0)
            mean, variance = mixed(weights[:, :, None], np.array([mean, linear]), variances)
        elif stack.weight(LINEAR):  # The equations err more without their partner.
            factor *= max(stack.errors[0] / stack.errors[-1], 1) ** (2 * novelty)
        return mean, np.where(is_ahead, factor, 1)[:, None] * variance


class _Grid(NamedTuple):
    """A run at even steps, as ARX counts rows and knows no time."""

    times: Array  # of the run's own rows, in steps
    readings: Array  # at those
    controls: Array  # at each step

    @classmethod
    def of(cls, dynamics: Dynamics, run: Run) -> "_Grid":
        units = dynamics.equations.structure.units
        nodes = np.append(0, run.steps[:-1].cumsum()) * units.time / units.step
        steps = np.arange(np.ceil(nodes[-1] - _SLACK) + 1)
        held = np.searchsorted(nodes, steps + _SLACK) - 1
        return cls(nodes[run.rows], run.readings[run.rows], run.controls[held])

    def rows_up_to(self, given: int) -> int:
        return int(self.times[given - 1] + _SLACK) + 1

    def log(self, given: int | None = None) -> Log:
        """From so many of its rows, with any gaps bridged."""
        times, rows = self.times[:given], self.rows_up_to(given or len(self.times))
        readings = np.zeros((rows, self.readings.shape[1]))
        for column, values in enumerate(self.readings[:given].T):
            if (known := np.isfinite(values)).any():
                readings[:, column] = np.interp(np.arange(rows), times[known], values[known])
        return readings, self.controls[:rows]

    def forecast(self, arx: ARX, features: Array, given: int) -> Array:
        """At the run's own rows."""
        path = arx.forecast(features, self.log(given)[0], self.controls)
        return np.column_stack([np.interp(self.times, np.arange(len(path)), y) for y in path.T])


class _Case(NamedTuple):
    """A stretch that is forecast from its first rows."""

    system: int
    run: Run
    given: int

    @property
    def readings(self) -> Array:
        return self.run.readings[self.run.rows]


class _Fold(NamedTuple):
    dynamics: Dynamics
    known: list[tuple[int, Run]]  # what that was fitted to, with the system of each
    cases: list[_Case]


def contest(found: Found) -> Rival:
    dynamics, features = found.dynamics, found.dynamics.parts.anchors
    labels = np.unique(features, axis=0, return_inverse=True)[1].ravel()
    labels = labels if dynamics.schema else np.arange(len(features))
    has_systems = labels.max() + 1 >= LEAST_GROUPS
    folds = list(_without_systems(found, labels) if has_systems else _without_ends(found))
    cases = [(fold, case) for fold in folds for case in fold.cases]
    if not cases:
        return Rival(Stack.uncontested([EQUATIONS]))
    truth = np.concatenate([case.readings[case.given :] for _, case in cases])
    mean, variance = np.concatenate([_forecast(*pair) for pair in cases], axis=1)
    periods = np.concatenate(
        [np.tile(c.run.periods, (len(c.run.rows) - c.given, 1)) for _, c in cases]
    )
    gaps, is_known = truth - mean, np.isfinite(truth)
    gaps -= periods * np.round(gaps / np.where(periods > 0, periods, np.inf))
    entries, arx = {EQUATIONS: Entry(gaps[is_known], variance[is_known], 1)}, None
    own = np.empty(0)
    every = [(index, run) for index, runs in enumerate(found.fit.runs) for run in runs]
    # An angle that jumps by a turn is no linear system.
    if not any(run.periods.any() for _, run in every) and (tried := _linear_forecasts(folds)):
        best = min(tried, key=lambda key: np.nansum((truth - tried[key]) ** 2))
        squares = np.nansum((misses := truth - tried[best]) ** 2, axis=0)
        # A reading that was never held out has the spread of its data.
        own = np.where(is_known.any(axis=0), squares / np.maximum(is_known.sum(axis=0), 1), 1)
        spreads = np.broadcast_to(own, truth.shape)
        entries[LINEAR] = Entry(misses[is_known], spreads[is_known], SIMPLE_PRIOR)
        arx = _fitted_arx(dynamics, _logs(dynamics, every), *best)
    stack = compete(entries, independent_errors(entries, is_known))
    usual = float(variance[is_known].mean()) if has_systems else None
    return Rival(stack, arx, own.tolist(), usual)


def _without_systems(found: Found, labels: Indices) -> Iterator[_Fold]:
    systems = found.order.tasks
    systems = systems[np.sort(np.unique(labels[systems], return_index=True)[1])]
    for index in systems[np.unique(spread_rows(len(systems), _FOLDS))].tolist():
        is_out, run = labels == labels[index], found.fit.runs[index][0]
        run = run.rows_before(_FORECAST_ROWS) if len(run.rows) > _FORECAST_ROWS else run
        known = [(i, own) for i in np.flatnonzero(~is_out).tolist() for own in found.fit.runs[i]]
        case = _Case(index, run, min(len(run.rows) // 5 + 1, _MOST_GIVEN))
        yield _Fold(found.dynamics.without(is_out), known, [case] * _is_scorable(case))


def _without_ends(found: Found) -> Iterator[_Fold]:
    """The last quarter of each. The terms stay, and their weights are fitted again."""
    kept, cases = [list(runs) for runs in found.fit.runs], []
    for index in found.order.tasks.tolist():
        for place, run in enumerate(kept[index]):
            if (rows := len(run.rows)) >= _LEAST_ROWS:
                kept[index][place] = run.rows_before(cut := rows - rows // 4)
                for first in range(cut, rows, _FORECAST_ROWS):
                    part = run.rows_from(first - (given := min(cut, _MOST_GIVEN)))
                    end = given + _FORECAST_ROWS
                    cases.append(
                        _Case(index, part.rows_before(end) if end < len(part.rows) else part, given)
                    )
    if cases := [case for case in cases if _is_scorable(case)]:
        fit = replace(found.fit, runs=kept).improved(_REFITTING_STEPS)
        known = [(index, run) for index, runs in enumerate(kept) for run in runs]
        cases = [cases[place] for place in np.unique(spread_rows(len(cases), _FOLDS))]
        yield _Fold(Dynamics.of(fit, found.dynamics.layout, found.dynamics.table), known, cases)


def _is_scorable(case: _Case) -> bool:
    parts = np.split(case.readings, [case.given])
    return all(np.isfinite(part).any() for part in parts)


def _forecast(fold: _Fold, case: _Case) -> Array:
    """The equations' mean and variance, as a user would get them."""
    still_working()
    dynamics, has_config = fold.dynamics, fold.dynamics.schema is not None
    member = dynamics.member(dynamics.table[case.system]) if has_config else dynamics.population
    is_given = np.arange(len(case.run.readings))[:, None] < case.run.rows[case.given]
    hidden = replace(case.run, readings=np.where(is_given, case.run.readings, np.nan))
    try:
        found = dynamics.forecast(member, hidden, has_config=has_config)
    except NumericalError:  # That is a result, and it counts against the equations.
        truth = np.nan_to_num(case.readings)
        found = truth + _DIVERGED, np.full(truth.shape, float(_DIVERGED**2))
    return np.array(found)[:, case.given :]


def _linear_forecasts(folds: Sequence[_Fold]) -> dict[tuple[int, float, bool], Array]:
    """For each order and variant that the data can bear."""
    dynamics, found = folds[0].dynamics, {}
    features, logs = dynamics.parts.anchors, [_logs(dynamics, fold.known) for fold in folds]
    cases = [[(case, _Grid.of(dynamics, case.run)) for case in fold.cases] for fold in folds]
    given = min(grid.rows_up_to(case.given) for own in cases for case, grid in own)
    rows = min(sum(len(y) for _, (y, _) in own) for own in logs)
    columns = dynamics.layout.inputs + dynamics.layout.outputs
    for order, (ridge, is_pooled) in itertools.product(ORDERS, _VARIANTS):
        factors = 1 + (features.shape[1] + len(curved_features(features))) * (not is_pooled)
        is_repeat = not is_pooled and not np.ptp(features, axis=0).any()
        if is_repeat or order > given or order * factors * columns > min(rows / 2, _MOST_UNKNOWNS):
            continue
        parts = []
        for known, own in zip(logs, cases, strict=True):
            arx = _fitted_arx(dynamics, known, order, ridge, is_pooled)
            parts += [grid.forecast(arx, features[c.system], c.given)[c.given :] for c, grid in own]
        found[order, ridge, is_pooled] = np.concatenate(parts)
    return found


def _logs(dynamics: Dynamics, runs: list[tuple[int, Run]]) -> list[tuple[int, Log]]:
    return [(system, _Grid.of(dynamics, run).log()) for system, run in runs]


def _fitted_arx(
    dynamics: Dynamics, known: list[tuple[int, Log]], order: int, ridge: float, is_pooled: bool
) -> ARX:
    features = dynamics.parts.anchors[:, : 0 if is_pooled else None]
    own = features[[system for system, _ in known]]
    return ARX.fit([log for _, log in known], own, order, curved_features(features), ridge)
