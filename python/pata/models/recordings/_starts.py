"""How a log may have begun: as the fitted runs did, or in the middle of a run.

Its first state is unknown, and so are the controls before its first row, which act through the
delay. A few hypotheses stand for both, and the first readings weigh them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pata.models.recordings._system import Detail, Equations, Start
from pata.models.recordings._units import Run
from pata.support import Array, spread_rows

_START_VARIANCE = 0.003  # Runs that are meant to start alike do so to a twentieth of the spread.
_OUTSIDE = 2  # on the covariance of the states that the fitted runs went through
_FIRST_NODES, _SAMPLED_NODES = 200, 3000
_OTHER_LEVEL = 1.5  # standard deviations, by which an earlier control may have differed
_NUDGE, _REACH = 0.5, 4.0
_UNLIKELY = 0.01
_CLEAR = 3  # nats


class Beginning(NamedTuple):
    run: Run  # with the controls from before its first row
    start: Start | None
    chance: float


@dataclass(frozen=True)
class Starts:
    first: Array  # the first state of each fitted run
    mean: Array  # of the controls and then the states, along those runs
    covariance: Array
    visits: int  # how many states those two are from

    @classmethod
    def of(cls, passes: Sequence[tuple[Equations, Array, Run]]) -> tuple["Starts", float]:
        """From each run with its equations and weights. Also the states' usual fastest rate."""
        first, points, rates = [], [], []
        for equations, weights, whole in passes:
            run = whole.nodes(slice(_SAMPLED_NODES))
            found = equations.filter(weights, run, detail=Detail.SMOOTHED)
            first.append(found.states[0])
            points.append(np.hstack([run.controls, found.states])[spread_rows(len(run.steps), 300)])
            rates.append(found.rate)
        every = np.concatenate(points)
        moments = every.mean(axis=0), np.atleast_2d(np.cov(every.T))
        return cls(np.array(first), *moments, len(every)), float(np.median(rates))

    def alike(self) -> Start:
        return Start(self.first.mean(axis=0), np.diag(self.first.var(axis=0) + _START_VARIANCE))

    def usual(self, equations: Equations, run: Run) -> Start:
        """At any readings, with the hidden states as the fitted runs began."""
        start, alike = equations.unknown_start(run), self.alike().padded(equations.states)
        hidden = slice(equations.read_states, None)
        start.mean[hidden] = alike.mean[hidden]
        start.covariance[hidden, hidden] = alike.covariance[hidden, hidden]
        return start

    def running(self, control: Array) -> Start:
        """As the states were along the fitted runs, under such a control."""
        count, whole = len(control), self.covariance + _START_VARIANCE * np.eye(len(self.mean))
        gains = np.linalg.solve(whole[:count, :count], whole[:count, count:])
        mean = self.mean[count:] + (control - self.mean[:count]) @ gains
        return Start(mean, _OUTSIDE * (whole[count:, count:] - whole[count:, :count] @ gains))

    def beginnings(self, equations: Equations, weights: Array, run: Run) -> list[Beginning]:
        """Those that the readings leave open, the likeliest first."""
        options = [*self._hypotheses(equations, run)]
        head = slice(_FIRST_NODES + np.count_nonzero(run.early.any(axis=1)))
        costs = [
            equations.filter(weights, own.nodes(head), start).cost for own, start, _ in options
        ]
        if not np.isfinite(costs).any():
            return [Beginning(run, None, 1.0)]
        chances = softmax(np.log([own.chance for own in options]) - costs)
        order = [i for i in np.argsort(-chances, kind="stable") if chances[i] > _UNLIKELY]
        order = order if self.visits else order[:1]
        return [options[i]._replace(chance=chances[i] / chances[order].sum()) for i in order]

    def _hypotheses(self, equations: Equations, run: Run) -> Iterator[Beginning]:
        """By the rule of succession, each fitted run counts once, and so does each other way."""
        if not self.visits:
            yield Beginning(run, self.usual(equations, run), np.e)
            yield Beginning(run, None, 1.0)
            return
        yield Beginning(run, self.alike().padded(equations.states), len(self.first))
        if equations.read_states:
            yield Beginning(run, self.usual(equations, run), 1.0)
        held, *others = _with_earlier_controls(run)
        running = self.running(held.controls[0]).padded(equations.states)
        yield Beginning(held, running, 1 / 2 if others else 1.0)
        yield from (Beginning(own, running, 1 / 2 / len(others)) for own in others)
        yield Beginning(held, None, _UNLIKELY)


def with_likeliest_past(equations: Equations, weights: Array, run: Run) -> Run:
    """With other controls before its first row, if the readings clearly call for them.

    Each has a standard normal prior about its usual level, and one Newton step finds it.
    """
    head = slice(_FIRST_NODES + np.count_nonzero(run.early.any(axis=1)))
    for move in np.eye(len(run.before))[run.early.any(axis=0)]:
        part = run.nodes(head)
        low, here, high = (
            equations.filter(weights, part.with_before(run.before + size * move)).cost + size**2 / 2
            for size in (-_NUDGE, 0, _NUDGE)
        )
        if np.isfinite([low, here, high]).all() and (curvature := low - 2 * here + high) > 0:
            size = float(np.clip(_NUDGE * (low - high) / (2 * curvature), -_REACH, _REACH))
            there = equations.filter(weights, part.with_before(run.before + size * move)).cost
            if there + size**2 / 2 < here - _CLEAR:
                run = run.with_before(run.before + size * move)
    return run


def _with_earlier_controls(run: Run) -> list[Run]:
    """As in its first row; and then with each that is delayed higher, and lower."""
    moves = _OTHER_LEVEL * np.eye(len(run.first_controls))[run.early.any(axis=0)]
    return [run.with_before(run.first_controls + move) for move in (0.0, *moves, *-moves)]
