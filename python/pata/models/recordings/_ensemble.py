"""The candidates that earned a weight, and how their forecasts are stacked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pata.models.core._competition import Stack, mixed
from pata.models.recordings._dynamics import Dynamics
from pata.models.recordings._excitation import Excitation
from pata.models.recordings._linear_rival import LinearRival, within
from pata.support import Array
from pata.tasks import Recording

TERMS, LINEAR = "the equations", "ARX"
Moments = tuple[Array, Array]


@dataclass(frozen=True)
class Ensemble:
    # By their names in the stack. The first is the leader, which also serves for all but forecasts.
    models: Mapping[str, Dynamics]
    stack: Stack
    rival: LinearRival | None = None
    # What the leader gave the held-out systems as their variance; None if ends were held out.
    held_out_variance: float | None = None
    excitation: Excitation | None = None  # Files of format 2 lack it.
    terms_steer: bool = False  # whether a controller takes them, though another model leads

    @property
    def leader(self) -> Dynamics:
        return next(iter(self.models.values()))

    @property
    def steering(self) -> str:
        """The name of the model that a controller plans with."""
        return TERMS if self.terms_steer else next(iter(self.models))

    @property
    def span(self) -> float | None:
        """For how long the longest log ran."""
        step = self.leader.equations.units.step
        return self.excitation.steps * step if self.excitation else None

    def for_measured_systems(self) -> "Ensemble":
        """Equations learn from a system's own logs, which a contest on new ones left out."""
        return self if self.held_out_variance is None else self.with_arx_in_reserve()

    def with_arx_in_reserve(self) -> "Ensemble":
        """For a system unlike those of the contest. ARX only steps in if the others diverge."""
        return replace(self, stack=Stack([*self.models], self.shares([*self.models]).tolist()))

    def stacked(self, forecasts: Mapping[str, Moments], features: Array, log: Recording) -> Moments:
        """From those of the models. Up to the last reading, ARX is only in reserve."""
        given = int(np.flatnonzero(np.isfinite(log.readings).any(axis=1))[-1]) + 1
        means, variances = map(np.array, zip(*forecasts.values(), strict=True))
        trust = self.shares([*forecasts])[:, None] / (1 + _excess(variances, given))
        mean, variance = mixed(trust[:, :, None], means, variances)
        factor, novelty = self.stack.variance_factor, self._novelty(variances[0, given:])
        units, features = self.leader.equations.units, within(features, self.leader.parts.anchors)
        if linear := self.rival and self.rival.forecast(units, features, log, given):
            mean, variance = self._with_arx((mean, variance), linear, given, novelty)
        elif self.stack.weight(LINEAR):  # The others err more without their partner.
            own = self.stack.errors[self.stack.names.index(next(iter(forecasts)))]
            factor *= max(own / self.stack.errors[-1], 1) ** (2 * novelty)
        variance[given:] *= factor
        if self.excitation and given < len(log):
            variance[given:] += self.excitation.variance(self.leader, log, given, mean)
        return mean, variance

    def _novelty(self, variances: Array) -> float:
        """A system between the fitted ones is less new to the equations than a held-out one was."""
        if not (self.held_out_variance and len(variances)):
            return 1.0
        return min(float(variances.mean()) / self.held_out_variance, 1)

    def _with_arx(self, ours: Moments, linear: Moments, given: int, novelty: float) -> Moments:
        means, variances = map(np.array, zip(ours, linear, strict=True))
        share, is_ahead = self.stack.weight(LINEAR), np.arange(means.shape[1]) >= given
        weights = np.where(is_ahead, [[1 - share], [share * novelty]], [[1], [0]])
        weights = weights + _excess(variances[::-1], given) + [[1e-300], [0]]
        return mixed(weights[:, :, None], means, variances)

    def shares(self, names: list[str]) -> Array:
        weights = np.array([*map(self.stack.weight, names)]) + 1e-12
        return weights / weights.sum()


def _excess(variances: Array, given: int) -> Array:
    """Over one, the data's own, so far along each forecast. That much weight goes to the others."""
    excess = (variances.max(axis=2) - 1).clip(0)
    excess[:, given:] = np.maximum.accumulate(excess[:, given:], axis=1)
    return excess
