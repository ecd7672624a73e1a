"""ARX for trajectories. They show the whole state, so its order is one:

    change of state = W ([1, u, u²] ⊗ [x, 1]) + error

u is the embedding without its warp, and so the configuration where that is known. W is found by
ridge regression, with the degree in u and the ridge that best predict held-out tasks.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pata.models.core._task import Gaussian
from pata.models.latent._gp import FittedGP
from pata.support import Array, Fields, Indices, spread_rows
from pata.tasks import Data, Trajectory, runs_of

_RIDGES = (1e-9, 1e-6, 1e-4, 1e-3)  # for each row of the data
_MOST_FOLDS, _MOST_UNKNOWNS = 10, 600
_ADAPTATION_STEPS, _STEP = 4, 1e-4  # the latter of the differences that give slopes
_LARGEST_CHANGE = 1000  # standard deviations, at which an unstable rollout is held


@dataclass(frozen=True)
class LinearDynamics:
    fitted: FittedGP
    coordinates: int  # how many of the embedding's first ones it sees
    weights: Array  # W: (factors, inputs + 1, D)
    variances: Array  # (steps, D): the mean squared errors of rollouts without their own task

    def given(self, prior: Gaussian, x: Array, y: Array) -> tuple[Gaussian, float]:
        """The embedding, by Gauss-Newton steps; and its squared errors over the held-out ones."""
        usual, size = self.variances[0] / self.fitted.scaling.y_scale**2, len(prior.mean)
        h, noise, prior_precision = prior.mean, usual, np.linalg.inv(prior.covariance)
        for _ in range(_ADAPTATION_STEPS):
            mean, *others = self.changes(h + _STEP * np.eye(size + 1, size, -1), x)
            slopes, errors = (others - mean) / _STEP, y - mean
            noise = np.maximum(usual, (errors**2 / amplitudes(x)[:, None]).mean(axis=0))
            precision = prior_precision + np.tensordot(slopes / noise, slopes, ([1, 2], [1, 2]))
            gradient = np.tensordot(slopes, errors / noise) + prior_precision @ (prior.mean - h)
            h = h + np.linalg.solve(precision, gradient)
        return Gaussian(h, np.linalg.inv(precision)), float((noise / usual).mean())

    def changes(self, embeddings: Array, x: Array) -> Array:
        """Standardised: for (n, Q) and (m, inputs) or (n, m, inputs), they are (n, m, D)."""
        factors = _factors(self.fitted, embeddings, self.coordinates)[:, : len(self.weights)]
        matrices = np.tensordot(factors, self.weights, 1)
        return (x @ matrices[:, :-1] + matrices[:, -1:]).clip(-_LARGEST_CHANGE, _LARGEST_CHANGE)

    def paths(self, embeddings: Array, starts: Array, controls: Array) -> Array:
        """For (n, Q), (N, D) and (N, H, K), the states (n, N, H, D)."""
        scaling, count = self.fitted.scaling, len(embeddings)
        states, path = np.tile(starts, (count, 1)), []
        for control in np.tile(controls, (count, 1, 1)).swapaxes(0, 1):
            x = scaling.step_inputs(states, control).reshape(count, len(starts), -1)
            changes = self.changes(embeddings, x).reshape(states.shape)
            states = scaling.normalised(states + scaling.y_offset + scaling.y_scale * changes)
            path.append(states.reshape(count, *starts.shape))
        return np.stack(path, axis=2)


LINEAR_FIELDS = Fields(LinearDynamics, "coordinates weights variances")


@dataclass(frozen=True)
class CrossValidation:
    fitted: FittedGP
    tasks: list[Data]
    coordinates: int
    weights: Array  # without each fold in turn, and then with them all
    errors: Array  # (rows, D), standardised

    @classmethod
    def best(cls, fitted: FittedGP, tasks: list[Data], coordinates: int) -> "CrossValidation":
        x, y = zip(*map(fitted.scaling.pairs, tasks), strict=True)
        rows, tried = [np.column_stack([own, np.ones(len(own))]) for own in x], []
        folds = np.arange(len(tasks)) % _MOST_FOLDS
        every = _factors(fitted, fitted.embeddings.mean, coordinates)
        for degree, ridge in product(range(3), _RIDGES):
            factors = every[:, : 1 + degree * coordinates]
            if degree == 0 or factors.shape[1] * rows[0].shape[1] <= _MOST_UNKNOWNS:
                weights = weights_without_folds(factors, rows, list(y), folds, ridge)
                each = zip(factors, rows, weights[folds], strict=True)
                means = np.concatenate([own @ np.tensordot(u, w, 1) for u, own, w in each])
                tried.append(cls(fitted, tasks, coordinates, weights, np.concatenate(y) - means))
        return min(tried, key=lambda found: (found.errors**2).sum())

    @property
    def step_variance(self) -> Array:
        """Standardised. The ridge leaves a bias even where the errors happen to vanish."""
        return (self.errors**2).mean(axis=0) + _RIDGES[0] ** 2

    def dynamics(self) -> LinearDynamics:
        fitted, step = self.fitted, self.step_variance * self.fitted.scaling.y_scale**2
        whole = LinearDynamics(fitted, self.coordinates, self.weights[-1], step[None])
        squares = np.full((len(self.tasks), max(map(len, self.tasks)), len(step)), np.nan)
        for index in np.unique(spread_rows(len(self.tasks), _MOST_FOLDS)).tolist():
            run = max(runs_of(self.tasks[index]), key=len)
            assert isinstance(run, Trajectory)
            rest = replace(whole, weights=self.weights[index % _MOST_FOLDS])
            path = rest.paths(fitted.embeddings.mean[[index]], run.states[:1], run.controls[None])
            squares[index, : len(run)] = (path[0, 0] - run.states[1:]) ** 2
        each = np.nanmean(squares[:, np.isfinite(squares).any(axis=(0, 2))], axis=0)
        # A few runs give a noisy figure for each step, so it is the mean of the later half so far.
        later = [each[row // 2 : row + 1].mean(axis=0) for row in range(1, len(each))]
        return replace(whole, variances=np.maximum([step, *later], step))


def weights_without_folds(
    factors: Array, rows: list[Array], targets: list[Array], folds: Indices, ridge: float
) -> Array:
    """W without each fold in turn, and then with them all."""
    members = np.vstack([folds != np.unique(folds)[:, None], np.ones(len(folds))])
    size, outputs = factors.shape[1] * rows[0].shape[1], targets[0].shape[1]
    grams, moments = [x.T @ x for x in rows], [x.T @ y for x, y in zip(rows, targets, strict=True)]
    shares = members[:, :, None] * factors
    gram = np.einsum("kta,tb,tij->kaibj", shares, factors, grams, optimize=True)
    moment = np.einsum("kta,tie->kaie", shares, moments).reshape(-1, size, outputs)
    gram = gram.reshape(-1, size, size) + ridge * sum(map(len, rows)) * np.eye(size)
    return np.linalg.solve(gram, moment).reshape(len(members), factors.shape[1], -1, outputs)


def amplitudes(x: Array) -> Array:
    """The errors of a linear model grow with its inputs, whose usual mean square is one."""
    return np.maximum((x**2).mean(axis=1), 1)


def _factors(fitted: FittedGP, embeddings: Array, coordinates: int) -> Array:
    places = fitted.embedding.unwarped(fitted.values, embeddings)[:, :coordinates] / 2
    return np.column_stack([np.ones(len(places)), places, places**2])
