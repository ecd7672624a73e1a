"""The constant disturbances that a controller estimates along with the state.

That is what removes a lasting offset (Pannocchia and Rawlings, *Disturbance Models for Offset-Free
Model-Predictive Control*). Each is a random walk. How fast they walk is chosen anew at each step,
by the evidence of the latest rows, so a sudden load is followed quickly, and noise is not.
"""

from dataclasses import dataclass, replace

import numpy as np

from pata.models.recordings._member import Member
from pata.models.recordings._starts import Starts
from pata.models.recordings._system import Detail, Start
from pata.models.recordings._units import Run
from pata.support import Array

_LEVELS = (1e-6, 1e-4, 1e-2, 1.0, 1e2)
_STEPS = 4  # in which a disturbance shows
_CLEAR = 2  # nats, for a quicker walk


@dataclass(frozen=True)
class Disturbances:
    noises: Array  # with which each would soon matter as much as all the other noise
    level: int = 0

    @classmethod
    def of(cls, member: Member, starts: Starts) -> "Disturbances":
        equations, count = member.equations, len(starts.mean) - starts.first.shape[1]
        control = starts.mean[:count]
        state = starts.running(control).padded(equations.states).mean
        run, start = equations.idle_run(control, _STEPS), Start(state, np.diag(0 * state))

        def variances(noise: Array) -> Array:
            own = equations.with_noise(equations.reading_noise, noise)
            return own.filter(member.mean, run, start, detail=Detail.PATH).variance[-1]

        usual = variances(equations.state_noise) + equations.reading_noise
        each = np.eye(equations.states)[equations.states - equations.disturbances :]
        effects = np.array([(variances(noise) / usual).max() for noise in each])
        return cls(np.divide(1, effects, out=0 * effects, where=effects > 0))

    def acting_on(self, member: Member) -> Member:
        equations = member.equations
        noise = equations.state_noise.copy()
        noise[len(noise) - len(self.noises) :] = _LEVELS[self.level] * self.noises
        return member.with_equations(equations.with_noise(equations.reading_noise, noise))

    def adapted(self, prior: Member, run: Run, start: Start | None, guess: Array) -> "Disturbances":
        """The evidence allows for what new weights could explain. It is dear, so the level that
        suits the present weights best is only set against the calmest and the present one.
        """

        def cost(level: int) -> float:
            equations = replace(self, level=level).acting_on(prior).equations
            return float(equations.filter(guess, run, start).cost + _CLEAR * level)

        def evidence(level: int) -> float:
            own = replace(self, level=level).acting_on(prior)
            return own.evidence_bound([run], start, guess) - _CLEAR * level

        levels = sorted({0, self.level, min(range(len(_LEVELS)), key=cost)})
        return replace(self, level=max(levels, key=evidence) if levels[1:] else 0)
