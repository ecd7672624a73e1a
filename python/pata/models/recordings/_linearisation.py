"""One system's linear model about a steady state."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, signal

from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._ensemble import Ensemble
from pata.models.recordings._member import Member
from pata.models.recordings._system import Detail, Start
from pata.support import Array, NumericalError

_SETTLING_STEPS, _NEWTON_STEPS = 2000, 30
_NUDGE, _STEADY = 1e-5, 1e-8
INTEGRATES, _ALL_BUT_INTEGRATES = 1e-6, 1e-2
_DRIFT_SHARE = 0.2  # of a reading's largest gain
_JITTER = 0.05  # of a control's size
CONTRARY = (
    "small steps act against large ones here, as dry friction or a peak can cause; choose a "
    "control at which the system responds steadily"
)
UNEXCITED = "the logs cannot show it"
_RESPONSE_STEPS = 50
_FAR = 30  # standard deviations


@dataclass(frozen=True)
class OperatingPoint:
    """In the filter's units."""

    dynamics: Dynamics
    member: Member
    control: Array
    state: Array
    slowest: float = INTEGRATES  # A mode that changes by less in a step has no steady state.

    @classmethod
    def under(cls, dynamics: Dynamics, member: Member, control: Array) -> "OperatingPoint":
        """Where the system settles; or else the steady state nearest to those of the logs."""
        equations, usual = member.equations, dynamics.starts.running(control).mean
        start = Start(usual, np.zeros((len(usual), len(usual))))
        run = equations.idle_run(control, _SETTLING_STEPS)
        settled = equations.filter(member.mean, run, start).last[0]
        states = (settled, usual) if np.abs(settled).max() < _FAR else (usual,)
        for slowest, state in itertools.product((INTEGRATES, _ALL_BUT_INTEGRATES), states):
            if point := cls(dynamics, member, control, state, slowest).steadied():
                return point
        raise NumericalError(
            "the model has no steady state under this control; choose one at which the system "
            "comes to rest"
        )

    def steadied(self) -> "OperatingPoint | None":
        """By Newton's method. An integrator may go on moving, as a motor's angle does."""
        point, size = self, len(self.state)
        for _ in range(_NEWTON_STEPS):
            following, slopes = point._slopes()
            if not np.isfinite(slopes).all():
                return None
            axes, sizes, turns = np.linalg.svd(slopes[:size, :size] - np.eye(size))
            kept = sizes > self.slowest
            step = (point.state - following) @ axes[:, kept] / sizes[kept] @ turns[kept]
            point = replace(self, state=point.state + step)
            if np.abs(step).max() < _STEADY * (1 + np.abs(point.state).max()) / _NUDGE**0.5:
                return point
        return None

    def contrary_controls(self) -> list[int]:
        """Those whose small steps act against their large ones, as dry friction can cause."""
        moves, response = enumerate(np.eye(len(self.control))), self._response
        return [k for k, move in moves if (response(_NUDGE * move) * response(move)).sum() < 0]

    def _is_idle(self, move: Array, span: float) -> bool:
        """Whether that move of the controls leaves every reading within its noise, for so long."""
        equations = self.member.equations
        steps = min(round(span / equations.step), _SETTLING_STEPS)
        return bool((self._response(move, steps) ** 2 < equations.row_noise).all())

    def contrary_steps(self) -> int:
        """For how long a control's effect so far is against its lasting one, in the reading that
        it moves most. Dead time that a model only mimics shows so too.
        """
        found = 0
        for move in np.eye(len(self.control)):
            response = self._response(move / 10)
            own = response[:, np.abs(response[-1]).argmax()]
            is_lasting = 0.9 * np.abs(own).max() < abs(own[-1]) < 3 * abs(own[len(own) // 2])
            if is_lasting:
                found = max(found, np.flatnonzero(own.cumsum() * own[-1] < 0).max(initial=0))
        return int(found)

    def _response(self, move: Array, steps: int = _RESPONSE_STEPS) -> Array:
        """Between a step of the controls one way, and one the other way."""
        equations, start = self.member.equations, Start(self.state, np.diag(0 * self.state))
        runs = (equations.idle_run(self.control + own, steps) for own in (move, -move))
        up, down = (
            equations.filter(self.member.mean, run, start, detail=Detail.PATH).mean for run in runs
        )
        return up - down

    def doubts(self, ensemble: Ensemble) -> dict[int, str]:
        """Why the response to a control is not known, for each one whose response is not."""
        found = dict.fromkeys(self.contrary_controls(), CONTRARY)
        if (excitation := ensemble.excitation) is None:
            return found
        ranges = self.member.equations.units.unscaled_controls(excitation.control_range).T
        moves = np.diag(np.ptp(excitation.control_range, axis=0) / 2)
        for k, (low, high) in enumerate(ranges):
            is_jitter = high - low < _JITTER * abs(high + low) / 2
            if is_jitter and self._is_idle(moves[k], ensemble.span or 0):
                found[k] = f"it only went from {low:.4g} to {high:.4g}, which showed no effect"
        return found | dict.fromkeys(excitation.blind_controls, UNEXCITED)

    def system(self, span: float | None = None) -> signal.StateSpace:
        """From changes of the controls to changes of the readings, in the user's units. Its last
        states hold the controls that are on their way through the delay.

        span: for how long the logs ran. With it, a state that only stands for drift is left out.
        """
        equations, size = self.member.equations, len(self.state)
        units, own = equations.units, equations.machine_states
        slopes = self._slopes()[1]
        slopes[size:] *= units.scales[:, None]
        slopes[:, size:] /= units.control_scales
        delays = np.round(equations.delay.each(len(self.control)) / equations.step, 6)
        shift, entry, exit_, direct = _delay_lines(delays)
        a, b, c = slopes[:own, :own], slopes[:own, size:], slopes[size:, :own]
        if span and len(self.control):
            a, b, c = _without_drift(a, b, c, span / equations.step)
        feedthrough = slopes[size:, size:]
        return signal.StateSpace(
            np.block([[a, b @ exit_], [np.zeros((len(shift), len(a))), shift]]),
            np.vstack([b @ direct, entry]),
            np.hstack([c, feedthrough @ exit_]),
            feedthrough @ direct,
            dt=equations.step,
        )

    def _slopes(self) -> tuple[Array, Array]:
        """The next state; and the derivatives of it and the readings, in the state and control."""
        centre, size = np.append(self.state, self.control), len(self.state)
        nudges = _NUDGE * np.eye(len(centre))
        points = np.vstack([centre, centre + nudges, centre - nudges])
        found = np.hstack(self.dynamics.one_step(self.member, points[:, :size], points[:, size:]))
        ahead, behind = np.split(found[1:], 2)
        return found[0, :size], (ahead - behind).T / (2 * _NUDGE)


def _without_drift(a: Array, b: Array, c: Array, steps: float) -> tuple[Array, Array, Array]:
    """Without a mode that outlasts so many steps, if the controls hardly move it in that time."""
    poles, left, right = linalg.eig(a, left=True)
    is_slow = np.abs(poles - 1) < 1 / steps
    if is_slow.sum() != 1 or len(a) == 1 or (np.abs(poles[~is_slow]) >= 1).any():
        return a, b, c
    w, v = left[:, is_slow].real, right[:, is_slow].real
    slow, basis = v @ w.T @ b / (w.T @ v), linalg.null_space(w.T)
    rest = basis.T @ a @ basis, basis.T @ (b - slow), c @ basis
    gains = rest[2] @ np.linalg.solve(np.eye(len(a) - 1) - rest[0], rest[1])
    is_drift = steps * np.abs(c @ slow) < _DRIFT_SHARE * np.abs(gains).max(axis=1, keepdims=True)
    return rest if is_drift.all() else (a, b, c)


def _delay_lines(delays: Array) -> tuple[Array, Array, Array, Array]:
    """The four matrices that delay each control by so many steps. Part of one mixes two taps."""
    lengths = np.ceil(delays).astype(int)
    total, count = int(lengths.sum()), len(delays)
    shift, entry = np.eye(total, k=-1), np.zeros((total, count))
    taps = np.zeros((count, count + total))
    for k, (first, length) in enumerate(zip(lengths.cumsum() - lengths, lengths, strict=True)):
        if length:
            shift[first], entry[first, k] = 0.0, 1.0
        columns = [k, *range(count + first, count + first + length)]
        taps[k, columns] = (1 - np.abs(np.arange(length + 1) - delays[k])).clip(0)
    return shift, entry, taps[:, count:], taps[:, :count]
