"""Fits the weights, their prior and the noise of given equations, and chooses their terms.

The filter's one-step errors are what is minimised. At first the states' noise is large, and they
are like the errors of a regression, which has one minimum. As the fit explains more, that noise
falls, and they become the errors of a simulation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pata.models.recordings._system import Detail
from pata.models.recordings._units import LEAST_NOISE, Run
from pata.models.recordings._weights import WeightPosterior, WeightPrior
from pata.models.recordings.terms._equations import TermEquations
from pata.models.recordings.terms._library import Term
from pata.support import Array, Indices, NumericalError, still_working
from pata.tasks import forecast_windows

_LEAST_STATE_NOISE = 1e-10
_HALVINGS = 5
_ROUNDS = 8  # of adding and dropping terms, on one pass of the filter
_LARGEST_GAIN_STEP = 0.7
_MOST_TERMS_PER_ROW = 22
_LIKE_OTHERS = np.array([60.0, 4.0])  # how many values that belief is worth, for each factor
_STRICT_VALUES = 500  # Each so many add a term's cost again.
_USUAL_COST = 1.0


@dataclass(frozen=True)
class EquationFit:
    equations: TermEquations
    runs: Sequence[Sequence[Run]]  # of each system
    prior: WeightPrior
    weights: Array  # (n, M)
    noise_scales: Array  # (n, 2): each system's factors on the readings' noise and on the states'
    is_noise_known: bool = False

    @cached_property
    def each(self) -> list[TermEquations]:
        """With each system's own noise."""
        return [self.equations.with_noise_scales(own) for own in self.noise_scales]

    @cached_property
    def count(self) -> int:
        return sum(run.count for runs in self.runs for run in runs)

    @property
    def strictness(self) -> float:
        """No equations are quite right, so in a long log almost any term has evidence for it."""
        return 1 + self.count / _STRICT_VALUES

    @cached_property
    def likelihood(self) -> tuple[float, Array, Array]:
        """The cost, and each system's information and information_vector."""
        found = [
            own.evidence(w, runs)
            for own, w, runs in zip(self.each, self.weights, self.runs, strict=True)
        ]
        costs, information, information_vector = map(np.array, zip(*found, strict=True))
        if not np.isfinite(costs).all():
            raise NumericalError("the equations diverge")
        return float(costs.sum()), information, information_vector

    @cached_property
    def posterior(self) -> WeightPosterior:
        return self.prior.given(*self.likelihood[1:])

    @property
    def evidence(self) -> float:
        """Its logarithm, by Laplace's method."""
        return -self.likelihood[0] - self.prior.cost(self.weights) - self.posterior.volume

    @property
    def evidence_bound(self) -> float:
        """The same after one more step, if the likelihood were quadratic."""
        (cost, information, information_vector), best = self.likelihood, self.posterior.weights
        now = np.einsum("im,imk,ik", self.weights, information, self.weights) / 2
        gain = (
            (information_vector * best).sum() / 2 - (information_vector * self.weights).sum() + now
        )
        return float(gain - cost - self.posterior.volume)

    def improved(self, steps: int, tolerance: float = 0.5) -> "EquationFit":
        """After up to that many Gauss-Newton steps, each with an update of the variances."""
        here = self
        for _ in range(steps):
            still_working()
            following, gain = here._step()
            try:
                following.posterior  # noqa: B018
            except (NumericalError, np.linalg.LinAlgError):
                break
            here = following
            if gain < tolerance:
                break
        return here

    def with_terms(self, terms: Sequence[Term], variances: Array, weights: Array) -> "EquationFit":
        """With further terms, given a variance and a first weight for each."""
        added = self._first_variances(terms, variances)
        return replace(
            self,
            equations=replace(self.equations, terms=(*self.equations.terms, *terms)),
            prior=self.prior.having(np.vstack([self.prior.variances, added])),
            weights=np.hstack([self.weights, np.tile(weights, (len(self.weights), 1))]),
        )

    def reselected(self, library: Mapping[Term, float]) -> "EquationFit":
        """With the terms that the evidence favours, judged on one pass of the filter."""
        terms = [*self.equations.terms, *(t for t in library if t not in self.equations.terms)]
        present, added = len(self.equations.terms), len(terms) - len(self.equations.terms)
        wide = self.with_terms(terms[present:], np.ones(added), np.zeros(added))
        _, information, information_vector = wide.likelihood
        costs = self.strictness * np.array([library.get(term, -np.inf) for term in terms])
        rows, variances = np.array([term.row for term in terms]), wide.prior.variances.copy()
        active = np.arange(present)
        is_open = np.arange(len(terms)) >= present

        def solve() -> WeightPosterior:
            prior = self.prior.having(variances[active])
            return prior.given(information[:, active][:, :, active], information_vector[:, active])

        for _ in range(_ROUNDS):
            posterior = solve()
            variances[active] = self._adapted(posterior, [terms[t] for t in active]).variances
            others = np.flatnonzero(
                is_open
                & (np.bincount(rows[active], minlength=rows.max() + 1)[rows] < _MOST_TERMS_PER_ROW)
            )
            changes = _best_of_each_row(costs[active] - posterior.worth(), rows[active])
            chosen = others[:0]
            if len(others):
                own = information[:, others, others]
                gains, sizes = posterior.evidence_gains(
                    information[:, active][:, :, others], own, information_vector[:, others]
                )
                best = _best_of_each_row(gains - costs[others], rows[others], 1.0)
                chosen = others[best]
                variances[chosen], is_open[chosen] = (
                    self._first_variances([terms[t] for t in chosen], sizes[best]),
                    False,
                )
            if len(changes) == len(active) and not len(chosen):  # Equations need a term.
                break
            active = np.append(np.delete(active, changes), chosen)
            if len(changes) + len(chosen) == 0:
                break
        equations = replace(self.equations, terms=tuple(terms[t] for t in active))
        start = replace(self, equations=equations, prior=self.prior.having(variances[active]))
        tries = solve().weights, wide.weights[:, active]
        return replace(start, weights=min(tries, key=lambda weights: start._cost(weights)[0]))

    @cached_property
    def forecast_error(self) -> float:
        """The mean square, over stretches of the fitted logs, given the first third of each."""
        total, count = 0.0, 0
        for equations, weights, runs in zip(self.each, self.weights, self.runs, strict=True):
            for run in runs:
                for rows, given in forecast_windows(len(run.steps)):
                    part = replace(run.nodes(rows), readings=run.readings[rows].copy())
                    part.readings[given:] = np.nan
                    found = equations.filter(weights, part, detail=Detail.SMOOTHED)
                    errors = np.abs(found.mean - run.readings[rows])[given:]
                    errors = np.where(
                        run.periods > 0,
                        np.abs(
                            (errors + run.periods / 2) % np.maximum(run.periods, 1e-9)
                            - run.periods / 2
                        ),
                        errors,
                    )
                    total += (
                        np.nansum(np.minimum(errors, 2) ** 2)
                        if np.isfinite(found.cost)
                        else 4 * errors.size
                    )
                    count += errors.size
        return total / max(count, 1)

    def penalty(self, library: Mapping[Term, float]) -> float:
        return self.strictness * sum(
            library.get(term, _USUAL_COST) for term in self.equations.terms
        )

    def _cost(self, weights: Array, *, smooths: bool = False) -> tuple[float, Array]:
        """Minus the log likelihood; and with smoothing, the balance of the noises."""
        cost, balances = 0.0, np.zeros((len(weights), 2, self.equations.noises.size))
        detail = Detail.SMOOTHED if smooths else Detail.COST
        for equations, own, runs, balance in zip(
            self.each, weights, self.runs, balances, strict=True
        ):
            for found in (equations.filter(own, run, detail=detail) for run in runs):
                cost += found.cost
                balance += found.balance if smooths and np.isfinite(found.cost) else 0.0
        return cost, balances

    def _step(self) -> tuple["EquationFit", float]:
        """The next estimate, and roughly what it has gained."""
        posterior, equations = self.posterior, self.equations
        step, before = (
            posterior.weights - self.weights,
            self.likelihood[0] + self.prior.cost(self.weights),
        )
        gains = np.abs(step[:, [term.is_gain for term in equations.terms]]).max(initial=0)
        first = _LARGEST_GAIN_STEP / max(gains, _LARGEST_GAIN_STEP)
        for length in (*(first * 0.4**halving for halving in range(_HALVINGS - 1)), 0.0):
            weights = self.weights + length * step
            cost, balances = self._cost(weights, smooths=True)
            if (after := cost + self.prior.cost(weights)) < before + 0.5:
                break
        # The weights have taken up some of the errors.
        balances[:, 1] *= max(1 - posterior.freedom / self.count, 0.3)
        noisy, noise_scales = self._rebalanced(balances)
        shown, expected = balances.sum(axis=0)
        changes = np.log((noisy.noises + 1e-300) / (equations.noises + 1e-300))
        prior = self._adapted(posterior, equations.terms)
        gain = before - after + (changes * (shown - expected)).sum() / 4
        gain += np.abs(np.log(prior.variances / self.prior.variances)).mean()
        return replace(
            self, equations=noisy, prior=prior, weights=weights, noise_scales=noise_scales
        ), float(gain)

    def _rebalanced(self, balances: Array) -> tuple[TermEquations, Array]:
        """A fixed-point step for the noise of all systems, and one for each system's factors."""
        old, (shown, expected) = self.equations, balances.sum(axis=0)
        first, factors = (
            len(old.reading_noise),
            ((shown + 1e-12) / (expected + 1e-12)).clip(0.01, 30),
        )
        sums = np.add.reduceat(balances * np.stack([1 / factors, factors**0]), [0, first], axis=2)
        noise_scales = (self.noise_scales * sums[:, 0] + _LIKE_OTHERS) / (sums[:, 1] + _LIKE_OTHERS)
        if self.is_noise_known:
            factors[:first] = noise_scales[:, 0] = 1.0
        level = np.exp(np.log(noise_scales).mean(axis=0))
        reading_noise = np.maximum(old.reading_noise * factors[:first] * level[0], LEAST_NOISE)
        state_noise = (old.state_noise * factors[first:] ** 1.3 * level[1]).clip(
            _LEAST_STATE_NOISE, 1e3
        )
        return old.with_noise(
            reading_noise, state_noise * (old.state_noise > 0)
        ), noise_scales / level

    def _adapted(self, posterior: WeightPosterior, terms: Sequence[Term]) -> WeightPrior:
        is_gain = np.array([term.is_gain for term in terms])
        prior = posterior.adapted_prior(is_gain)
        return prior.having(self._without_levels(terms, prior.variances))

    def _first_variances(self, terms: Sequence[Term], sizes: Array) -> Array:
        return self._without_levels(
            terms, sizes[:, None] * np.maximum(self.prior.parts.shares, 0.01)
        )

    def _without_levels(self, terms: Sequence[Term], variances: Array) -> Array:
        """The level of a row's gain would only repeat its other weights, but for a lag's rate."""
        structure = self.equations.structure
        lag_rows = [structure.readings + lag for lag in structure.lags]
        repeats = [t.is_gain and not t.atoms and t.row not in lag_rows for t in terms]
        variances[np.flatnonzero(repeats)[:, None], [0, -1]] = 1e-6
        return variances


def _best_of_each_row(scores: Array, rows: Indices, least: float = 0.0) -> Indices:
    """Terms of different rows hardly compete, so each row may change at once."""
    order = np.argsort(-scores, kind="stable")
    best = order[np.unique(rows[order], return_index=True)[1]]
    return best[scores[best] > least]
