"""How measured systems respond to their controls, and what their model leaves unexplained.

A response r(w) is that of the linear model about the steady state. With the weights w ~ N(m, R R^T)
its variance is |R^T dr/dw|^2, to first order. Residuals are tested as in Ljung, System
Identification (1999), section 16.6.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pata.models.recordings._dynamics import Dynamics, logs_of, stretches_of
from pata.models.recordings._ensemble import Ensemble
from pata.models.recordings._linearisation import OperatingPoint
from pata.models.recordings._member import Member
from pata.models.recordings._system import Detail
from pata.models.recordings._units import Delay, Run
from pata.support import Array, Indices, NumericalError, one_blas_thread, still_working
from pata.tasks import Data, Recording, part_of

_MOST_SYSTEMS, _MOST_COLUMNS = 4, 4  # the latter of controls, and of readings
_MOST_ROWS = 20_000  # of a system, whose residuals are tested
_DIRECTIONS = 48  # Random ones give a standard deviation to about a tenth of itself.
_NUDGE = 1e-4  # standard deviations. Many weights give one model, and a whole step leaves them.
_TIMES, _FREQUENCIES, _LAGS = 400, 160, 25
_SETTLED = 0.02  # of a step response's largest value
_MOST_GROWTH = 3.0  # e-foldings for which an unstable response is followed
_HIGHEST = 0.97 * np.pi  # radians a step; at pi itself, sampling may give a gain of zero
_Z_99 = 2.576


class Curves(NamedTuple):
    """From each control to each reading."""

    x: Array  # (N,)
    mean: Array  # (N, P, K)
    sd: Array


class Response(NamedTuple):
    """In the logs' units, per unit of the control."""

    step: Curves  # against time
    gain: Curves  # against cycles per unit of time
    phase: Curves  # in degrees, unwrapped; NaN where the gain is zero
    is_unstable: bool


class Correlations(NamedTuple):
    lags: Array  # (L,), in the logs' time: by how much the residual is the later of the two
    values: Array  # (L, P, columns)
    chance: Array  # White residuals stay within plus or minus this at 99% of the lags.


class Residuals(NamedTuple):
    own: Correlations  # of each reading's with themselves, in one column
    with_controls: Correlations


class SystemDiagnostics(NamedTuple):
    task: int
    response: Response | None  # None without controls, or without a steady state
    residuals: Residuals | None  # None if the filter diverges


@dataclass(frozen=True)
class Diagnostics:
    """Of a few of the measured systems, and of their first few controls and readings."""

    systems: list[SystemDiagnostics]
    control: Array  # the operating point, with every control
    controls: int  # how many are covered
    readings: int
    most_rows: int | None  # how many of a system's rows were tested, if any were left out
    blind_controls: list[int]  # whose response the logs leave open


def diagnose(ensemble: Ensemble, tasks: Sequence[Data]) -> Diagnostics:
    """Of the leading model, which was fitted to these tasks."""
    dynamics, logs = ensemble.leader, [log for task in tasks for log in logs_of(task)]
    control = np.median(np.concatenate([log.controls for log in logs]), axis=0)
    longest = max(float(np.ptp(log.times)) for log in logs)
    shown = np.linspace(0, len(tasks) - 1, min(len(tasks), _MOST_SYSTEMS)).round().astype(int)
    members = {index: dynamics.known_member(index) for index in shown.tolist()}
    factor = max(ensemble.for_measured_systems().stack.variance_factor, 1.0)
    with one_blas_thread():
        found = responses(dynamics, [*members.values()], control, longest, factor)
        found = [
            own and _with_rivals(own, ensemble, index, control, longest)
            for index, own in zip(members, found, strict=True)
        ]
        systems = [
            SystemDiagnostics(index, response, residuals(dynamics, member, tasks[index]))
            for (index, member), response in zip(members.items(), found, strict=True)
        ]
    is_cut = any(sum(map(len, logs_of(tasks[index]))) > _MOST_ROWS for index in members)
    counts = min(len(control), _MOST_COLUMNS), min(dynamics.layout.outputs, _MOST_COLUMNS)
    blind = ensemble.excitation.blind_controls if ensemble.excitation else []
    return Diagnostics(systems, control, *counts, _MOST_ROWS if is_cut else None, blind)


def responses(
    dynamics: Dynamics, members: Sequence[Member], control: Array, longest: float, factor: float
) -> list[Response | None]:
    """All over one span of time. `longest` is a log's duration, and `factor` is on variances."""
    if not len(control):
        return [None] * len(members)
    step, scaled = dynamics.equations.step, dynamics.equations.units.scaled_controls(control)
    delays = np.round(dynamics.equations.delay.each(len(control))[:_MOST_COLUMNS] / step, 6)
    found = [_linear_models(dynamics, member, scaled) for member in members]
    most = max(round(longest / step), 4)
    steps = max((own[0].settling_steps(most) for own in found if own), default=0)
    return [_response(own, delays, step, steps, most, factor) if own else None for own in found]


def _with_rivals(
    response: Response, ensemble: Ensemble, system: int, control: Array, longest: float
) -> Response:
    """With bands that also cover how far the stack's other models are from the leader."""
    rivals = zip(ensemble.models.values(), ensemble.shares([*ensemble.models]), strict=True)
    for dynamics, share in [*rivals][1:]:
        own, member = dynamics.equations, dynamics.known_member(system)
        member = member.with_equations(replace(member.equations, delay=Delay()))
        try:
            point = OperatingPoint.under(dynamics, member, own.units.scaled_controls(control))
        except NumericalError:
            continue
        delays = np.round(own.delay.each(len(control))[:_MOST_COLUMNS] / own.step, 6)
        steps, most = (max(round(time / own.step), 4) for time in (response.step.x[-1], longest))
        other = _response([_Linear.about(point)], delays, own.step, steps, most, 1.0)
        response = response._replace(
            step=_widened(response.step, other.step, share),
            gain=_widened(response.gain, other.gain, share),
            phase=_widened(response.phase, other.phase, share, period=360),
        )
    return response


def _widened(curves: Curves, other: Curves, share: float, period: float | None = None) -> Curves:
    """Beyond the other's own range, it adds nothing."""
    theirs = np.apply_along_axis(
        lambda own: np.interp(curves.x, other.x, own, np.nan, np.nan), 0, other.mean
    )
    gaps = np.nan_to_num(theirs - curves.mean)
    gaps -= period * np.round(gaps / period) if period else 0
    return curves._replace(sd=np.sqrt(curves.sd**2 + share * gaps**2))


class _Linear(NamedTuple):
    """In discrete time. Its delays are applied afterwards, as their states may be hundreds."""

    a: Array
    b: Array
    c: Array
    d: Array

    @classmethod
    def about(cls, point: OperatingPoint) -> "_Linear":
        system, kept = point.system(), slice(_MOST_COLUMNS)
        return cls(system.A, system.B[:, kept], system.C[kept], system.D[kept, kept])

    @property
    def poles(self) -> NDArray[np.inexact]:
        return np.linalg.eigvals(self.a)

    @property
    def growth(self) -> float:
        """Of the least stable mode, in e-foldings a step."""
        return float(np.log(np.abs(self.poles).max(initial=1e-300)))

    def bearable_steps(self, steps: int) -> int:
        """Fewer, if it is unstable."""
        return steps if self.growth * steps < _MOST_GROWTH else int(_MOST_GROWTH / self.growth) + 1

    def step_response(self, stride: int, count: int) -> Array:
        """At 0, stride, 2 stride and so on, (count, P, K). Each pass doubles what is known."""
        size, controls = self.b.shape
        held = np.eye(controls, size + controls, size)
        power = np.linalg.matrix_power(np.vstack([np.hstack([self.a, self.b]), held]), stride)
        states = held.T[None]
        while len(states) < count:
            states = np.concatenate([states, power @ states[: count - len(states)]])
            power = power @ power
        return np.hstack([self.c, self.d]) @ states

    def frequency_response(self, angles: Array) -> NDArray[np.inexact]:
        """C (z I - A)^-1 B + D, at these radians a step."""
        shifted = np.exp(1j * angles)[:, None, None] * np.eye(len(self.a)) - self.a
        return self.c @ np.linalg.solve(shifted, self.b[None]) + self.d

    def settling_steps(self, most: int) -> int:
        """Half as many again as the step response takes to come to rest."""
        most = self.bearable_steps(most)
        stride = -(-most // _MOST_ROWS)
        values = self.step_response(stride, most // stride + 1)
        is_moving = np.abs(values - values[-1]) > _SETTLED * np.abs(values).max(axis=0)
        last = np.flatnonzero(is_moving.any(axis=(1, 2))).max(initial=0)
        return min(int(1.5 * stride * last) + 10, most)

    def stride_for(self, steps: int) -> int:
        """To cover those steps in `_TIMES` points, unless that would alias a mode that rings."""
        stride, poles = -(-steps // _TIMES), self.poles
        ringing = np.abs(np.angle(poles[np.abs(poles) > 0.5 ** (0.25 / stride)]))
        return max(min(stride, int(np.pi / 4 / ringing.max(initial=1e-9))), 1)


def _linear_models(dynamics: Dynamics, member: Member, control: Array) -> list[_Linear]:
    """At the mean, and then nudged in each direction of doubt. Empty without a steady state."""
    member, root = member.with_equations(replace(member.equations, delay=Delay())), member.root
    if (count := root.shape[1]) > _DIRECTIONS:
        mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(count, _DIRECTIONS)))[0]
        root = root @ mixing * np.sqrt(count / _DIRECTIONS)
    try:
        centre = OperatingPoint.under(dynamics, member, control)
    except NumericalError:
        return []
    found = [_Linear.about(centre)]
    for direction in root.T:
        still_working()
        nudged = replace(member, mean=member.mean + _NUDGE * direction)
        if (point := replace(centre, member=nudged).steadied()) is None:
            return []
        found.append(_Linear.about(point))
    return found


def _response(
    models: Sequence[_Linear], delays: Array, step: float, steps: int, most: int, factor: float
) -> Response:
    """`delays`, the `steps` to show and the `most` in any log all count steps of length `step`."""

    def sd(changes: Array) -> Array:
        return np.sqrt(factor * (changes**2).sum(axis=0)) / _NUDGE

    centre = models[0]
    stride = centre.stride_for(steps := centre.bearable_steps(steps))
    count = min((steps + int(np.ceil(delays.max()))) // stride, 2 * _TIMES) + 1
    paths = np.array([_delayed(own.step_response(stride, count), stride, delays) for own in models])

    lowest, peaks = 2 * np.pi / most, np.angle(centre.poles[np.abs(centre.poles) < 1 - 1e-9])
    angles = np.union1d(np.geomspace(lowest, _HIGHEST, _FREQUENCIES), peaks.clip(lowest, _HIGHEST))
    values = np.array([own.frequency_response(angles) for own in models])
    # As in `OperatingPoint.system`, part of a step mixes two taps.
    whole, part = np.divmod(delays, 1)
    taps = 1 - part + part * np.exp(-1j * angles)[:, None, None]
    gain, is_felt = np.abs(values[0] * taps), values[0] != 0
    # The real part is the change of the gain's logarithm, and the imaginary part the phase's.
    shares = (values[1:] - values[0]) / np.where(is_felt, values[0], 1)
    phase = np.unwrap(np.angle(values[0]), axis=0)
    phase -= 2 * np.pi * (phase[0] > 0.75 * np.pi)  # A negative gain always starts near -180.
    phase += np.angle(taps) - whole * angles[:, None, None]
    cycles = angles / (2 * np.pi * step)
    return Response(
        Curves(step * stride * np.arange(count), paths[0], sd(paths[1:] - paths[0])),
        Curves(cycles, gain, gain * sd(shares.real)),
        Curves(cycles, np.where(is_felt, np.degrees(phase), np.nan), np.degrees(sd(shares.imag))),
        is_unstable=centre.growth * most > 1,
    )


def _delayed(values: Array, stride: int, delays: Array) -> Array:
    """A step response, (N, P, K), with each control that many steps late."""
    places, found = stride * np.arange(len(values)), np.empty_like(values)
    for p, k in np.ndindex(values.shape[1:]):
        known = np.append(-1, places), np.append(0, values[:, p, k])
        found[:, p, k] = np.interp(places - delays[k], *known)
    return found


def residuals(dynamics: Dynamics, member: Member, data: Data) -> Residuals | None:
    """The correlations of the standardised one-step errors, never across an outage or two logs."""
    tables, left = [], _MOST_ROWS
    for whole in logs_of(data):
        if left > 0 and (log := part_of(whole, slice(left))) is not None:
            for part, run in zip(stretches_of(log), dynamics.runs(log, member), strict=True):
                tables.append(_errors_and_controls(member, part, run))
            left -= len(log)
    if not tables or any(table is None for table in tables):
        return None
    kept = [table for table in tables if table is not None]
    count = min(dynamics.layout.outputs, _MOST_COLUMNS)
    errors, controls = np.hsplit(np.concatenate(kept), [count])
    # Taking off the first makes a constant control exactly zero.
    controls = controls - controls[0]
    controls -= np.nanmean(controls, axis=0)
    most = min(_LAGS, max((max(map(len, kept)) - _LAGS) // 4, 1))
    step, lags = member.equations.step, np.arange(-most, most + 1)
    return Residuals(
        _correlations(errors, errors[:, :, None], lags[lags > 0], step),
        _correlations(errors, controls[:, None], lags, step),
    )


def _errors_and_controls(member: Member, log: Recording, run: Run) -> Array | None:
    """Side by side, a row for each of the model's steps. What is missing is NaN, and so are `_LAGS`
    last rows, which keep one log from the next.
    """
    equations = member.equations
    found = equations.filter(member.mean, run, detail=Detail.PATH)
    if not np.isfinite(found.cost):
        return None
    nodes, rows = np.unique(run.rows, return_index=True)
    errors, periods = (run.readings - found.mean)[nodes], run.periods
    errors -= periods * np.round(errors / np.where(periods > 0, periods, 1))
    errors /= np.sqrt(found.variance[nodes].clip(0) + equations.reading_noise)
    gaps = np.diff(log.times[rows] / equations.step - run.offsets[rows])
    places = np.append(0, gaps.round().clip(1, _LAGS + 1).cumsum()).astype(int)
    values = np.hstack([errors[:, :_MOST_COLUMNS], log.controls[rows, :_MOST_COLUMNS]])
    table = np.full((places[-1] + 1 + _LAGS, values.shape[1]), np.nan)
    table[places] = values
    return table


def _correlations(errors: Array, others: Array, lags: Indices, step: float) -> Correlations:
    """Of errors (T, P) with others (T, P or 1, columns), over the pairs in which neither is NaN.

    If the errors are white, a mean over n pairs has the variance 1 / n, whatever the others are.
    """
    (first, has_first), (second, has_second) = map(_unit_power, (errors[:, :, None], others))
    sums, pairs = (
        np.array([(one * np.roll(other, lag, axis=0)).sum(axis=0) for lag in lags])
        for one, other in ((first, second), (has_first, has_second))
    )
    pairs = np.where(pairs > 0, pairs, np.nan)
    return Correlations(step * lags, sums / pairs, _Z_99 / np.sqrt(pairs))


def _unit_power(values: Array) -> tuple[Array, Array]:
    """With a mean square of one and zeros for NaN; and ones where there was a value."""
    is_known, values = np.isfinite(values), np.nan_to_num(values)
    power = (values**2).sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
    return values / np.sqrt(np.where(power > 0, power, 1)), is_known * 1.0
