"""ARX as a candidate beside the equations."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pata.models.baselines._arx import ARX, ORDERS, RIDGES, Log, curved_features, filled
from pata.models.recordings._grid import even_run
from pata.models.recordings._held_out import Logs, Split
from pata.models.recordings._sampling import SEARCH_NODES
from pata.models.recordings._units import Delay, Run, Units
from pata.support import Array, still_working
from pata.tasks import Recording

_MOST_UNKNOWNS = 600
_TESTED_ORDERS, _TESTED_LOGS = (8, 12), 12
_UNSTABLE = 1.02  # in one step; noise can put an integrator's pole a little above one
_HORIZONS = 5  # in a log, which only feedback can have kept steady for so long
_USUAL_REACH = 3  # standard deviations of the data


class Variant(NamedTuple):
    order: int
    ridge: float
    is_pooled: bool  # whether its weights are the same for all systems


@dataclass(frozen=True)
class LinearRival:
    arx: ARX  # It works in the filter's units, on delayed controls.
    delay: Delay
    variance: Sequence[float]  # of each reading: its held-out mean squared error

    def forecast(
        self, units: Units, features: Array, log: Recording, given: int
    ) -> tuple[Array, Array] | None:
        """From the first rows. None if they are too few, or if an angle jumps by a turn."""
        run = even_run(log, units, self.delay)
        if run.rows[given - 1] + 1 < self.arx.order or run.periods.any():
            return None
        mean = _forecast(self.arx, features, run, given)
        # No log vouches for a linear model beyond this one's readings, or the others' spread.
        seen = np.nanmax(np.abs(run.readings), axis=0, initial=_USUAL_REACH)
        return mean, np.maximum(np.abs(mean) - seen, 0) ** 2 + self.variance


@dataclass(frozen=True)
class LinearSearch:
    units: Units
    delay: Delay
    features: Array  # of each system

    def forecasts(self, folds: Sequence[Split]) -> dict[Variant, Array]:
        """Of the folds' cases, for each variant that the data can bear."""
        logs, found = [self._logs(fold.kept) for fold in folds], {}
        cases = [[(case, self._run(case.hidden)) for case in fold.cases] for fold in folds]
        given = min(run.rows[case.given - 1] + 1 for own in cases for case, run in own)
        rows = min(sum(len(y) for _, (y, _) in own) for own in logs)
        columns = len(self.units.scales) + len(self.units.control_scales)
        factors = 1 + self.features.shape[1] + len(curved_features(self.features))
        kinds = [(ridge, False) for ridge in RIDGES if np.ptp(self.features, axis=0).any()]
        for order, (ridge, is_pooled) in itertools.product(ORDERS, [*kinds, (RIDGES[0], True)]):
            unknowns = order * columns * (1 if is_pooled else factors)
            if order > given or unknowns > min(rows / 2, _MOST_UNKNOWNS):
                continue
            still_working()
            variant, parts = Variant(order, ridge, is_pooled), []
            for known, own in zip(logs, cases, strict=True):
                arx = self._fitted(known, variant)
                inside = within(self.features, self.features[[system for system, _ in known]])
                parts += [
                    _forecast(arx, inside[case.system], run, case.given)[case.given :]
                    for case, run in own
                ]
            found[variant] = np.concatenate(parts)
        return found

    def rival(self, logs: Logs, variant: Variant, variance: Array) -> LinearRival:
        return LinearRival(self._fitted(self._logs(logs), variant), self.delay, variance.tolist())

    def _run(self, log: Recording) -> Run:
        return even_run(log, self.units, self.delay)

    def _logs(self, logs: Logs) -> list[tuple[int, Log]]:
        runs = (
            (system, self._run(log).from_first_reading())
            for system, own in enumerate(logs)
            for log in own
        )
        return [(system, (filled(run.readings), run.controls)) for system, run in runs]

    def _fitted(self, known: list[tuple[int, Log]], variant: Variant) -> ARX:
        features = self.features[:, : 0 if variant.is_pooled else None]
        logs, own = [log for _, log in known], features[[system for system, _ in known]]
        return ARX.fit(logs, own, variant.order, curved_features(features), variant.ridge)


def within(features: Array, fitted: Array) -> Array:
    """Past the fitted systems, polynomials in the weights soon make ARX unstable."""
    return features.clip(fitted.min(axis=0), fitted.max(axis=0))


def unstable_horizon(logs: Sequence[Recording], units: Units) -> int | None:
    """The rows in which an error grows tenfold, if one step ahead the system is clearly unstable
    and its logs are far longer than that.
    """
    if not units.control_scales.size or units.turns.any():
        return None
    runs = [even_run(log, units, Delay()).nodes(slice(SEARCH_NODES)) for log in logs[:_TESTED_LOGS]]
    known, count = [(filled(run.readings), run.controls) for run in runs], len(units.scales)
    growths, rows = [], float(np.median([len(y) for y, _ in known]))
    for order in _TESTED_ORDERS if rows > _HORIZONS * max(_TESTED_ORDERS) else ():
        weights = ARX.fit(known, np.empty((len(known), 0)), order).weights[0, : count * order]
        companion = np.kron(np.eye(count), np.eye(order, k=1))
        companion[order - 1 :: order] = weights.T
        growths.append(np.abs(np.linalg.eigvals(companion)).max())
    if not growths or min(growths) < _UNSTABLE:
        return None
    horizon = max(int(np.log(10) / np.log(min(growths))), 2)
    return horizon if _HORIZONS * horizon < rows else None


def _forecast(arx: ARX, features: Array, run: Run, given: int) -> Array:
    known = filled(run.readings[: run.rows[given - 1] + 1])
    return run.at_rows(arx.forecast(features, known, run.controls))
