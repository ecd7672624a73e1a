"""Follows a system whose equations are known but for its own weights."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pata.models.core._tracking import Tracker, trajectory_of
from pata.models.recordings._disturbances import Disturbances
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._linearisation import OperatingPoint
from pata.models.recordings._member import Member
from pata.models.recordings._starts import with_likeliest_past
from pata.models.recordings._system import Start
from pata.models.recordings._units import Run
from pata.support import Array, DataWarning, InputError, NumericalError, as_number, warn
from pata.tasks import Data, Recording

_WINDOW = 60  # rows that are fitted anew at each step; past that, half are folded into the prior
_RETHINK = 4  # steps between searches for a wider explanation
_JUMP = 8  # times a reading's usual change in a step


class EquationTracker(Tracker):
    """A reading that jumps counts as missing until the next one bears it out."""

    takes_gaps = True

    def __init__(self, dynamics: Dynamics, member: Member, *, has_config: bool) -> None:
        super().__init__()
        self._undisturbed = dynamics, member
        dynamics = replace(dynamics, equations=dynamics.equations.with_disturbances())
        self._dynamics, self._has_config = dynamics, has_config
        self._prior = self._member = replace(member, equations=member.equations.with_disturbances())
        self._disturbances = Disturbances.of(self._member, dynamics.starts)
        self._units, self._angles = member.equations.units, dynamics.layout.angles
        self._stride = round(member.equations.step / self._units.step)
        self._first = 0  # the window's first row
        self._start: Start | None = None  # the state there
        self._before: Array = np.zeros(dynamics.layout.inputs)  # the scaled controls before the run
        self._state = Start(np.empty(0), np.empty((0, 0)))
        self._doubted = np.zeros((0, dynamics.layout.outputs), bool)  # for each observation
        self._calm_until, self._turns = 0, np.zeros(dynamics.layout.outputs)

    def reset(self) -> None:
        super().reset()
        self._prior, self._first, self._start, self._calm_until = self._member, 0, None, 0

    @property
    def dead_steps(self) -> int:
        return int(np.ceil(self._member.equations.delay.longest / self._period - 1e-6))

    @property
    def least_dead_steps(self) -> int:
        """A reading may follow its control at once, and so show it a step sooner."""
        return max(int(min(self._member.equations.delay.times) / self._period + 1e-6) - 1, 0)

    def misleading_steps(self) -> int:
        control = self._dynamics.starts.mean[: self._dynamics.layout.inputs]
        try:
            point = OperatingPoint.under(*self._undisturbed, control)
        except NumericalError:  # Without a steady state, no effect lasts.
            return 0
        return point.contrary_steps() * self._stride

    @property
    def _period(self) -> float:
        return float(np.median(np.diff(self.times[-8:]))) if self.times[1:] else self._units.step

    def paths(self, controls: Array) -> Array:
        past, times = self._pending()
        times = np.append(times, self._planned_times(controls.shape[1])) - self.times[-1]
        both = np.concatenate(
            [np.broadcast_to(past, (len(controls), *past.shape)), controls], axis=1
        )
        paths = self._dynamics.integrated(self._member, self._state.mean[None], times, both)
        return paths + self._turns

    def spreads(self, controls: Array) -> Array:
        past, times = self._pending()
        times = np.append(times, self._planned_times(len(controls)))
        log = Recording(
            times,
            np.zeros((len(times), len(self._turns))),
            np.vstack([past, controls, controls[-1]]),
        )
        run = self._member.equations.run(log).rows_from(len(past))
        run = replace(run, readings=np.full_like(run.readings, np.nan))
        return np.sqrt(self._member.smoothed(run, self._state)[1][1:]) * self._units.scales

    def data(self) -> Data:
        return self._log(0, self.observations)

    def _log(self, first: int, readings: ArrayLike) -> Recording:
        """The last row's control is not known yet, so the one before it stands in."""
        size = len(self._units.control_scales)
        controls = [
            *self.controls[first:],
            self.controls[-1] if self.controls else self._units.control_offsets,
        ]
        return Recording(
            self.times[first:],
            readings,
            np.reshape(controls, (len(controls), size)),
            angles=self._angles,
        )

    def _doubt_jumps(self) -> None:
        row, units = len(self.times) - 1, self._units
        doubted = np.vstack([self._doubted[:row], np.zeros(len(units.scales), bool)])
        if row >= 2 and self.takes_gaps:
            before, last, now = self.observations[-3:]
            elapsed = max(self.times[-1] - self.times[-2], units.step)
            noise = np.sqrt(2 * self._member.equations.row_noise)
            far = _JUMP * units.scales * np.maximum(elapsed / units.paces, noise)
            is_back = doubted[-2] & (np.abs(now - before) < np.abs(now - last))
            is_jump = np.abs(now - last) > np.fmax(far, _JUMP * np.abs(last - before))
            doubted[-1] = is_jump & ~doubted[-2] & ~units.is_angle
            doubted[-2] = is_back
            names = self._dynamics.layout.titles[1]
            for column in np.flatnonzero(is_back):
                warn(
                    f"the controller passed over a glitch: {names[column]} "
                    f"jumped to {last[column]:.4g} and straight back",
                    DataWarning,
                )
        self._doubted = doubted

    def _trusted(self, first: int) -> Array:
        return np.where(self._doubted[first:], np.nan, self.observations[first:])

    def _learn(self) -> None:
        self._doubt_jumps()
        run = self._window()
        start = self._start
        if start is None:
            equations, weights = self._member.equations, self._member.mean
            run, start, _ = self._dynamics.starts.beginnings(equations, weights, run)[0]
            self._before = (run := with_likeliest_past(equations, weights, run)).before
        else:
            run = run.with_before(self._before)
        if len(run.steps) > 1:
            self._disturbances = self._disturbances.adapted(
                self._prior, run, start, self._member.mean
            )
            self._prior = self._disturbances.acting_on(self._prior)
            self._member = self._prior.given([run], start, guess=self._member.mean)
        if self._member.is_surprised and len(self.times) >= self._calm_until:
            self._prior, self._member = self._dynamics.explain(
                self._prior, [run], has_config=self._has_config, start=start
            )[:2]
            self._calm_until = len(self.times) + _RETHINK
        self._state = Start(*self._member.equations.filter(self._member.mean, run, start).last[:2])
        now = self._dynamics.one_step(self._member, self._state.mean[None], run.controls[-1:])[1][0]
        seen = self.observations[-1] - self._units.offsets - self._units.scales * now
        turns = self._units.is_angle * math.tau * np.round(seen / math.tau)
        self._turns = np.where(np.isfinite(seen), turns, self._turns)
        if len(run.rows) >= _WINDOW * self._stride:
            old = run.rows_before(_WINDOW // 2 * self._stride)
            self._prior = self._prior.given([old], start, guess=self._member.mean).drifted(
                self._dynamics.sizes
            )
            self._start = Start(
                *self._member.equations.filter(self._member.mean, old, start).last[:2]
            )
            self._first += _WINDOW // 2 * self._stride

    def _window(self) -> Run:
        """Earlier rows come along for their delayed controls, and so that gaps are no error."""
        first = max(self._first - len(self._recent_controls()), 0)
        while first and np.isnan(self._trusted(first)).all():
            first -= 1
        first -= first % self._stride
        run = self._member.equations.run(self._log(first, self._trusted(first))).rows_from(
            self._first - first
        )
        return replace(run, periods=self._units.is_angle * math.tau / self._units.scales)

    def _pending(self) -> tuple[Array, Array]:
        """The controls that may still act and their times, with any from before the run."""
        past = self._recent_controls()
        times = np.array(self.times[len(self.times) - len(past) - 1 : -1])
        count = self.dead_steps - len(past)
        if count <= 0 or len(past) < len(self.controls):
            return past, times
        before = self._units.unscaled_controls(self._before)
        earlier = self.times[0] - self._period * np.arange(count, 0, -1)
        return np.vstack([np.tile(before, (count, 1)), past]), np.append(earlier, times)

    def _recent_controls(self) -> Array:
        """Those that may still act, through the delay."""
        delay = self._member.equations.delay.longest
        recent = self.times[-4 * int(delay / self._units.step + 2) :]
        count = int(np.sum(np.array(recent[1:]) > self.times[-1] - delay))
        return np.reshape(
            self.controls[len(self.controls) - count :], (count, len(self._units.control_scales))
        )

    def _planned_times(self, steps: int) -> Array:
        return self.times[-1] + self._period * np.arange(steps + 1)

    def _checked_time(self, time: float | None) -> float:
        if time is None:
            return self.times[-1] + self._units.step if self.times else 0.0
        if self.times and as_number("time", time) <= self.times[-1]:
            raise InputError(
                f"time is {time:g}, after {self.times[-1]:g}; for another run, call reset() first"
            )
        return as_number("time", time)


class FullStateTracker(EquationTracker):
    """For a model of trajectories: the whole state is seen, once in each unit of time."""

    takes_gaps = False

    def data(self) -> Data:
        return trajectory_of(self.observations, self.controls, self._angles)

    def _checked_time(self, time: float | None) -> float:
        return Tracker._checked_time(self, time)
