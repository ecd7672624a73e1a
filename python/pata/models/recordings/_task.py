"""One system of a family of recordings."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pata.models.core._task import Gaussian, Task
from pata.models.core._tracking import Tracker
from pata.models.recordings._member import Member
from pata.models.recordings._tracker import EquationTracker
from pata.models.recordings._units import Run
from pata.support import Array, InputError, Prediction, finite_prediction, one_blas_thread
from pata.tasks import Data, Recording, wraps

if TYPE_CHECKING:
    from pata.models.recordings._family import RecordingFamily

_TURN = 2 * np.pi


class RecordingTask(Task):
    def __init__(self, family: "RecordingFamily", member: Member, row: Array | None) -> None:
        self._family, self._member, self._row, self._layout = family, member, row, family.layout

    def predict(self, x: Any = None) -> Prediction:
        if not isinstance(x, Recording):
            raise InputError(
                f"a model of recordings predicts a pata.Recording, not a {type(x).__name__}; give "
                "it NaN where the readings are to be predicted"
            )
        log, family = self._layout.conform(x, "the log"), self._family
        (run,), units = family.runs(log), self._member.equations.structure.units
        known, member = _up_to_last_reading(run), self._member
        with one_blas_thread():
            start, has_config = family.likelier_start(member, known), self._row is not None
            member = family.explain(member, [known], has_config=has_config, start=start).member
            mean, variance = member.smoothed(run, start)
        mean = _in_turns_of(log, units.offsets + units.scales * mean)
        return finite_prediction(mean, variance * units.scales**2)

    def _updated(self, data: Data) -> Task:
        runs, has_config = self._family.runs(data), self._row is not None
        _, member, is_contradicted = self._family.explain(self._member, runs, has_config=has_config)
        if is_contradicted:
            self._family.warn_of_contradiction()
        return RecordingTask(self._family, member, None if is_contradicted else self._row)

    def _simulated(self, starts: Array, controls: Array) -> Array:
        family, units = self._family, self._member.equations.structure.units
        states = np.tile(family.fitted.starts.mean(axis=0), (len(starts), 1))
        states[:, : starts.shape[1]] = (starts - units.offsets) / units.scales
        times = units.step * np.arange(controls.shape[1] + 1)
        return family.integrated(self._member, states, times, controls)

    def _tracker(self) -> Tracker:
        return EquationTracker(self._family, self._member, has_config=self._row is not None)

    def _embedded(self) -> Gaussian:
        return self._family.embedding(self._member, self._row)


def _up_to_last_reading(run: Run) -> Run:
    return run.nodes(slice(np.flatnonzero(np.isfinite(run.readings).any(axis=1))[-1] + 1))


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
