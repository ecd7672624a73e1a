"""One system of a family of recordings."""

from typing import Any

import numpy as np

from pata.models.core._contradiction import warn_of_contradiction
from pata.models.core._task import Gaussian, Task
from pata.models.core._tracking import Tracker
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._member import Member
from pata.models.recordings._rival import Rival
from pata.models.recordings._tracker import EquationTracker
from pata.support import Array, InputError, Prediction, finite_prediction, one_blas_thread
from pata.tasks import Data, Recording, wraps

_TURN = 2 * np.pi


class RecordingTask(Task):
    def __init__(self, dynamics: Dynamics, member: Member, row: Array | None, rival: Rival) -> None:
        self._dynamics, self._member, self._row, self._rival = dynamics, member, row, rival
        self._layout = dynamics.layout

    def predict(self, x: Any = None) -> Prediction:
        if not isinstance(x, Recording):
            raise InputError(
                f"a model of recordings predicts a pata.Recording, not a {type(x).__name__}; give "
                "it NaN where the readings are to be predicted"
            )
        log, dynamics = self._layout.conform(x, "the log"), self._dynamics
        (run,), units = dynamics.runs(log), dynamics.equations.structure.units
        with one_blas_thread():
            mean, variance = dynamics.forecast(self._member, run, has_config=self._row is not None)
        features = dynamics.features(dynamics.table if self._row is None else self._row[None])
        mean, variance = self._rival.stacked(dynamics, features.mean(axis=0), run, mean, variance)
        mean = _in_turns_of(log, units.offsets + units.scales * mean)
        return finite_prediction(mean, variance * units.scales**2)

    def _updated(self, data: Data) -> Task:
        dynamics, has_config = self._dynamics, self._row is not None
        found = dynamics.explain(self._member, dynamics.runs(data), has_config=has_config)
        if found.is_contradicted:
            warn_of_contradiction()
            return RecordingTask(dynamics, found.member, None, self._rival.in_reserve())
        is_usual = found.prior is self._member
        rival = self._rival.for_measured_systems() if is_usual else self._rival.in_reserve()
        return RecordingTask(dynamics, found.member, self._row, rival)

    def _simulated(self, starts: Array, controls: Array) -> Array:
        dynamics, units = self._dynamics, self._member.equations.structure.units
        states = np.tile(dynamics.starts.mean(axis=0), (len(starts), 1))
        states[:, : starts.shape[1]] = (starts - units.offsets) / units.scales
        times = units.step * np.arange(controls.shape[1] + 1)
        return dynamics.integrated(self._member, states, times, controls)

    def _tracker(self) -> Tracker:
        return EquationTracker(self._dynamics, self._member, has_config=self._row is not None)

    def _embedded(self) -> Gaussian:
        return self._dynamics.embedding(self._member, self._row)


def _in_turns_of(log: Recording, mean: Array) -> Array:
    """Each angle in the turn of its latest reading, and wrapped as the log wraps it."""
    for angle in log.angles:
        values = log.readings[:, angle]
        if len(rows := np.flatnonzero(np.isfinite(values))) == 0:
            continue
        latest = rows[(np.searchsorted(rows, np.arange(len(log)), side="right") - 1).clip(0)]
        mean[:, angle] += _TURN * np.round((values - mean[:, angle])[latest] / _TURN)
        if wraps(log)[angle]:
            low, gaps = 0.0 if np.nanmin(values) > -0.5 else -np.pi, np.isnan(values)
            mean[gaps, angle] = (mean[gaps, angle] - low) % _TURN + low
    return mean
