"""What is known of one system's weights, and how its logs add to that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pata.models.recordings._system import FARTHEST, Detail, Equations, Evidence, Start
from pata.models.recordings._units import Run
from pata.support import Array, NumericalError

_STEPS = 12
_OWN_SHARE = 0.3  # of a weight's size, by which a system unlike the rest may differ
_DRIFT = 0.002
_SURPRISING = 1.8  # times the expected squared errors


@dataclass(frozen=True)
class Member:
    """A Gaussian over the weights of some equations."""

    equations: Equations
    mean: Array
    covariance: Array
    log_evidence: float = 0.0  # of the runs that it last learned from
    is_surprised: bool = False  # by them

    @cached_property
    def root(self) -> Array:
        """R of the covariance R R^T, with the directions that count."""
        scales = np.sqrt(self.covariance.diagonal()) + 1e-150
        values, axes = np.linalg.eigh(self.covariance / scales / scales[:, None])
        kept = values > 1e-14 * values.max(initial=0)
        return scales[:, None] * axes[:, kept] * np.sqrt(values[kept])

    @cached_property
    def _inverse_root(self) -> Array:
        return np.linalg.pinv(self.root)

    def with_equations(self, equations: Equations) -> "Member":
        """It keeps its factors, as a controller changes the noise at every step."""
        changed = replace(self, equations=equations)
        vars(changed).update(root=self.root, _inverse_root=self._inverse_root)
        return changed

    def drifted(self, sizes: Array) -> "Member":
        """With room for slow change, so that a long run never stops learning."""
        sizes = np.pad(sizes, (0, len(self.mean) - len(sizes)), constant_values=0.1)
        return replace(self, covariance=self.covariance + np.diag((_DRIFT * sizes) ** 2))

    def given(
        self, runs: Sequence[Run], start: Start | None = None, guess: Array | None = None
    ) -> "Member":
        """By Gauss-Newton steps. A filter that trusts the equations less leads the way, since a
        simulation's errors have many minima.
        """
        point: Array = np.zeros(self.root.shape[1])
        if guess is not None and len(guess) == len(self.mean):
            point = self._inverse_root @ (guess - self.mean)
        found = self.equations.evidence(self.mean + self.root @ point, runs, start)
        if self._newton_step(point, found)[1] > 50:
            loose = np.maximum(self.equations.state_noise, 0.01 * (self.equations.state_noise > 0))
            guide = replace(self, equations=replace(self.equations, state_noise=loose))
            led = guide._descended(
                0 * point, guide.equations.evidence(self.mean, runs, start), runs, start
            )[0]
            there = self.equations.evidence(self.mean + self.root @ led, runs, start)
            if there.cost + led @ led / 2 < found.cost + point @ point / 2:
                point, found = led, there
        point, found = self._descended(point, found, runs, start)
        if not np.isfinite(found.cost):
            raise NumericalError(
                "the equations diverge on this log; are its units those of the others?"
            )
        mean, chol = self.mean + self.root @ point, _root_of(self._precision(found))
        spread = np.linalg.solve(chol, self.root.T)
        shown, expected = self._balance(mean, runs, start).sum(axis=1)
        is_far = point @ point > 2 * len(point) + 15
        is_surprised = is_far or shown > _SURPRISING * expected + 10
        evidence = -found.cost - point @ point / 2 - np.log(chol.diagonal()).sum()
        return Member(self.equations, mean, spread.T @ spread, float(evidence), bool(is_surprised))

    def widened(self, sizes: Array) -> "Member":
        """For a system unlike the rest: any weight may be well off, and other terms may count."""
        equations, added = self.equations.with_further_terms(len(sizes))
        sizes = np.pad(sizes, (0, len(self.mean) + added - len(sizes)), constant_values=0.3)
        covariance = np.pad(self.covariance, (0, added)) + np.diag((_OWN_SHARE * sizes) ** 2)
        return Member(equations, np.pad(self.mean, (0, added)), covariance)

    def noisier(self, runs: Sequence[Run], weights: Array) -> "Member":
        """With as much more noise as these runs show under those weights."""
        equations = self.equations
        for _ in range(6):
            shown, expected = replace(self, equations=equations)._balance(weights, runs, None)
            factors = ((shown + 1e-12) / (expected + 1e-12)).clip(0.01, 100)
            readings = len(equations.reading_noise)
            equations = replace(
                equations,
                reading_noise=np.maximum(
                    equations.reading_noise * factors[:readings], self.equations.reading_noise
                ),
                state_noise=np.maximum(
                    equations.state_noise * factors[readings:] ** 1.3, self.equations.state_noise
                ),
            )
        return replace(self, equations=equations)

    def smoothed(self, run: Run, start: Start | None) -> tuple[Array, Array]:
        """The readings' mean and variance at each row, with the noise and in the filter's units."""
        mean, variance, changes = self._at_nodes(run, start)
        variance = variance + np.concatenate([(own**2).sum(axis=0) for own in changes])
        return run.at_rows(mean), run.at_rows(variance) + self.equations.row_noise

    def linearised(self, run: Run, start: Start | None) -> tuple[Array, Array, Array]:
        """The mean; the variance that is due to the states; and how each direction of the weights'
        doubt changes the mean.
        """
        mean, variance, changes = self._at_nodes(run, start)
        every = np.concatenate([*changes], axis=1)
        return run.at_rows(mean), run.at_rows(variance), run.at_rows(every)

    def _at_nodes(self, run: Run, start: Start | None) -> tuple[Array, Array, Iterator[Array]]:
        centre = self.equations.filter(self.mean, run, start, detail=Detail.SMOOTHED)
        if not np.isfinite(centre.cost):
            raise NumericalError("the forecast diverges; are the log's units those of the others?")
        mean = centre.mean.clip(-FARTHEST, FARTHEST)
        # Smoothing carries a run that diverges back to its earlier rows, so none can be trusted.
        lost = (np.abs(mean) >= FARTHEST).any() * FARTHEST**2
        changes = self.equations.changes(self.mean, self.root, run, start, centre.mean)
        return mean, centre.variance + lost, changes

    def _balance(self, weights: Array, runs: Sequence[Run], start: Start | None) -> Array:
        own = self.equations
        found = [
            own.filter(
                weights, run, start or own.learning_start(weights, run), detail=Detail.SMOOTHED
            )
            for run in runs
        ]
        none = np.zeros((2, len(self.equations.reading_noise) + len(self.equations.state_noise)))
        return sum((each.balance for each in found if np.isfinite(each.cost)), none)

    def evidence_bound(self, runs: Sequence[Run], start: Start | None, guess: Array) -> float:
        """The log evidence of the runs, if their likelihood were quadratic about the guess."""
        point = self._inverse_root @ (guess - self.mean)
        found = self.equations.evidence(self.mean + self.root @ point, runs, start)
        if not np.isfinite(found.cost):
            return -np.inf
        volume = np.linalg.slogdet(self._precision(found))[1] / 2
        return float(self._newton_step(point, found)[1] - found.cost - point @ point / 2 - volume)

    def _precision(self, found: Evidence) -> Array:
        precision = self.root.T @ found.information @ self.root
        return precision + np.diag(1 + 1e-12 * precision.diagonal())

    def _newton_step(self, point: Array, found: Evidence) -> tuple[Array, float]:
        """The Gauss-Newton step, and what it would gain."""
        if not np.isfinite(found.cost):
            return 0 * point, np.inf
        slope = (
            self.root.T
            @ (found.information_vector - found.information @ (self.mean + self.root @ point))
            - point
        )
        step = np.linalg.solve(self._precision(found), slope)
        return step, float(slope @ step / 2)

    def _descended(
        self, point: Array, found: Evidence, runs: Sequence[Run], start: Start | None
    ) -> tuple[Array, Evidence]:
        length = 1.0
        for _ in range(_STEPS):
            step, gain = self._newton_step(point, found)
            if gain * length < 0.01:
                break
            trial = point + length * step
            there = self.equations.evidence(self.mean + self.root @ trial, runs, start)
            if there.cost + trial @ trial / 2 < found.cost + point @ point / 2 + 0.1:
                point, found, length = trial, there, min(2 * length, 1.0)
            else:
                length /= 4
        return point, found


def _root_of(precision: Array) -> Array:
    try:
        return np.linalg.cholesky(precision)
    except np.linalg.LinAlgError:  # The sensitivities have grown beyond all precision.
        raise NumericalError("the equations are unstable on this log") from None
