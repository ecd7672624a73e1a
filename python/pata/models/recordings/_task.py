"""One system of a family of recordings."""

import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from pata.models.core._contradiction import warn_of_contradiction
from pata.models.core._task import Gaussian, Task
from pata.models.core._tracking import Tracker
from pata.models.recordings._ensemble import Ensemble, Moments
from pata.models.recordings._glitches import glitches_in, with_gaps
from pata.models.recordings._linearisation import UNEXCITED, OperatingPoint
from pata.models.recordings._member import Member
from pata.models.recordings._outages import between_outages
from pata.models.recordings._tracker import EquationTracker
from pata.support import (
    Array,
    InputError,
    NumericalError,
    Prediction,
    PredictionWarning,
    finite_prediction,
    one_blas_thread,
    warn,
)
from pata.tasks import Data, Recording, wraps


class RecordingTask(Task):
    def __init__(
        self, ensemble: Ensemble, members: Mapping[str, Member], row: Array | None
    ) -> None:
        """`members` has the system's weights in each of the ensemble's models."""
        self._ensemble, self._members, self._row = ensemble, members, row
        self._dynamics, self._member = ensemble.leader, next(iter(members.values()))
        self._layout = self._dynamics.layout

    def predict(self, x: Any = None) -> Prediction:
        if not isinstance(x, Recording):
            raise InputError(
                f"a model of recordings predicts a pata.Recording, not a {type(x).__name__}; give "
                "it NaN where the readings are to be predicted"
            )
        log, dynamics = self._layout.conform(x, "the log"), self._dynamics
        log, units = cast(Recording, _without_glitches(log, "the log")), dynamics.equations.units
        features = dynamics.features(dynamics.table if self._row is None else self._row[None])
        with one_blas_thread():
            parts = [
                self._ensemble.stacked(self._forecasts(part), features.mean(axis=0), part)
                for part in between_outages(log)
            ]
        mean, variance = map(np.concatenate, zip(*parts, strict=True))
        mean = _in_turns_of(log, units.offsets + units.scales * mean)
        return finite_prediction(mean, variance * units.scales**2)

    def _forecasts(self, log: Recording) -> dict[str, Moments]:
        """A model that diverges hands its weight to the others."""
        found, has_config = {}, self._row is not None
        for left, (name, member) in enumerate(self._members.items(), 1 - len(self._members)):
            try:
                found[name] = self._ensemble.models[name].forecast(
                    member, log, has_config=has_config
                )
            except NumericalError:
                if not (found or left):
                    raise
        return found

    def _updated(self, data: Data) -> Task:
        ensemble, data, found = self._ensemble, _without_glitches(data, "data"), {}
        for name, dynamics in ensemble.models.items():
            member = self._members[name]
            runs = dynamics.runs(data, member)
            found[name] = dynamics.explain(member, runs, has_config=self._row is not None)
        first, members = next(iter(found.values())), {n: own.member for n, own in found.items()}
        if first.is_contradicted:
            warn_of_contradiction()
            return RecordingTask(ensemble.with_arx_in_reserve(), members, None)
        is_usual = first.prior is self._member
        ensemble = ensemble.for_measured_systems() if is_usual else ensemble.with_arx_in_reserve()
        return RecordingTask(ensemble, members, self._row)

    def _simulated(self, starts: Array, controls: Array) -> Array:
        dynamics, member = self._dynamics, self._member
        self._warn_of_blind_controls()
        times = dynamics.equations.units.step * np.arange(controls.shape[1] + 1)
        return dynamics.integrated(member, dynamics.states_at(member, starts), times, controls)

    def _linearized(self, control: Array) -> Any:
        point = self._operating_point(control)
        self._warn_of_blind_controls()
        for index, cause in point.doubts(self._ensemble).items():
            if cause != UNEXCITED:
                name = self._layout.titles[0][index]
                warn(f"do not trust this linear model for {name}, as {cause}", PredictionWarning)
        return point.system(self._ensemble.span)

    def _warn_of_blind_controls(self) -> None:
        if excitation := self._ensemble.excitation:
            excitation.warn_of_blind_controls(self._layout)

    def _operating_point(self, control: Array) -> OperatingPoint:
        units, excitation = self._dynamics.equations.units, self._ensemble.excitation
        scaled = units.scaled_controls(control)
        if excitation and excitation.is_far(scaled):
            excitation.warn_of_range(self._layout, units, scaled[None])
        return OperatingPoint.under(self._dynamics, self._member, scaled)

    def _tracker(self) -> Tracker:
        name = self._ensemble.steering
        dynamics, member = self._ensemble.models[name], self._members[name]
        return EquationTracker(dynamics, member, has_config=self._row is not None)

    def _embedded(self) -> Gaussian:
        return self._dynamics.embedding(self._member, self._row)


def _without_glitches(data: Data, name: str) -> Data:
    return with_gaps([data], glitches_in([data], name))[0]


def _in_turns_of(log: Recording, mean: Array) -> Array:
    """Each angle in the turn of its latest reading, and wrapped as the log wraps it."""
    for angle in log.angles:
        values = log.readings[:, angle]
        if len(rows := np.flatnonzero(np.isfinite(values))) == 0:
            continue
        latest = rows[(np.searchsorted(rows, np.arange(len(log)), side="right") - 1).clip(0)]
        mean[:, angle] += math.tau * np.round((values - mean[:, angle])[latest] / math.tau)
        if wraps(log)[angle]:
            low, gaps = 0.0 if np.nanmin(values) > -0.5 else -np.pi, np.isnan(values)
            mean[gaps, angle] = (mean[gaps, angle] - low) % math.tau + low
    return mean
