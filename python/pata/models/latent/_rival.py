"""ARX as a candidate beside the latent GP. A trajectory shows its whole state, so the order is one:

    change of state = W ([1, u, u²] ⊗ [x, 1]) + error

u is the embedding without its warp, and so the configuration where that is known. W is found by
ridge regression. The two compete on the steps of held-out tasks.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pata.models.core._competition import (
    SIMPLE_PRIOR,
    STACK,
    Entry,
    Stack,
    compete,
    independent_errors,
    mixed,
)
from pata.models.core._protocol import Stored
from pata.models.core._scaling import Scaling
from pata.models.core._task import Gaussian
from pata.models.latent._gp import FittedGP
from pata.support import Array, Fields, Indices, Prediction, finite_prediction, spread_rows
from pata.tasks import Data, Trajectory, runs_of

GP, LINEAR = "the GP", "ARX"
_DEGREES, _RIDGES = (1, 2), (1e-9, 1e-6, 1e-4, 1e-3)  # of the factors; and for each row of the data
_MOST_FOLDS, _MOST_UNKNOWNS = 10, 600
_FAR_BEHIND = 2  # times the GP's error: the system is not linear, and rollouts are spared the time
_ADAPTATION_STEPS, _STEP = 4, 1e-4  # the latter of the differences that give slopes
_FARTHEST = 1000  # standard deviations of a change, at which an unstable rollout is held


@dataclass(frozen=True)
class LinearRival:
    fitted: FittedGP
    stack: Stack
    weights: Array  # W: (factors, inputs + 1, D)
    variances: Array  # (steps, D): the mean squared errors of held-out rollouts, step by step
    step_variance: Array  # (D,)

    @classmethod
    def read(cls, fitted: FittedGP, stored: Stored) -> "LinearRival | None":
        stack = stored[0].get("stack")
        return stack and _FIELDS.read(stored[1], fitted=fitted, stack=STACK.read(stack))

    @property
    def scaling(self) -> Scaling:
        return self.fitted.scaling

    def stored(self) -> Stored:
        return {"stack": STACK.write(self.stack)}, _FIELDS.write(self)

    @property
    def takes_part(self) -> bool:
        return self.stack.weight(LINEAR) > 0

    def given(self, prior: Gaussian, x: Array, y: Array) -> "LinearMember":
        """By Gauss-Newton steps. The GP's own estimate of h also makes up for the GP's errors."""
        usual, size = self.step_variance / self.scaling.y_scale**2, len(prior.mean)
        h, noise, prior_precision = prior.mean, usual, np.linalg.inv(prior.covariance)
        for _ in range(_ADAPTATION_STEPS):
            nudged = h + _STEP * np.vstack([np.zeros(size), np.eye(size)])
            mean, *others = self.changes(nudged, x)
            slopes, errors = (others - mean) / _STEP, y - mean
            noise = np.maximum(usual, (errors**2).mean(axis=0))
            precision = prior_precision + np.tensordot(slopes / noise, slopes, ([1, 2], [1, 2]))
            gradient = np.tensordot(slopes, errors / noise) + prior_precision @ (prior.mean - h)
            h = h + np.linalg.solve(precision, gradient)
        return LinearMember(self, Gaussian(h, np.linalg.inv(precision)), (noise / usual).mean())

    def changes(self, embeddings: Array, x: Array) -> Array:
        """Standardised: for (n, Q) and (m, inputs) or (n, m, inputs), they are (n, m, D)."""
        factors = _factors(self.fitted, embeddings)[:, : len(self.weights)]
        matrices = np.tensordot(factors, self.weights, 1)
        return (x @ matrices[:, :-1] + matrices[:, -1:]).clip(-_FARTHEST, _FARTHEST)

    def paths(self, embeddings: Array, starts: Array, controls: Array) -> Array:
        """For (n, Q), (N, D) and (N, H, K), the states (n, N, H, D)."""
        scaling, count = self.scaling, len(embeddings)
        states, path = np.tile(starts, (count, 1)), []
        for control in np.tile(controls, (count, 1, 1)).swapaxes(0, 1):
            x = scaling.step_inputs(states, control).reshape(count, len(starts), -1)
            changes = self.changes(embeddings, x).reshape(states.shape)
            states = scaling.normalised(states + scaling.y_offset + scaling.y_scale * changes)
            path.append(states.reshape(count, *starts.shape))
        return np.stack(path, axis=2)


@dataclass(frozen=True)
class LinearMember:
    """ARX's view of one system. Each method stacks it with what the GP gives."""

    rival: LinearRival
    embedding: Gaussian
    misfit: float = 1  # its squared errors on the system's own steps, over the held-out ones

    def steps(self, gp: Prediction, x: Array) -> Prediction:
        """The changes of state, at the standardised inputs x."""
        rival, scaling = self.rival, self.rival.scaling
        changes = scaling.y_offset + scaling.y_scale * rival.changes(self._cubature, x)
        return self._stacked(gp, changes, rival.step_variance * _amplitudes(x)[:, None])

    def rollout(self, gp: Prediction, start: Array, controls: Array) -> Prediction:
        rival, steps = self.rival, np.arange(len(controls))
        paths = rival.paths(self._cubature, start[None], controls[None])[:, 0]
        before = np.vstack([start, paths.mean(axis=0)[:-1]])
        size = _amplitudes(rival.scaling.step_inputs(before, controls)).cumsum() / (steps + 1)
        # Past the length of the fitted runs, errors add up as a random walk's do.
        growth = size * np.maximum((steps + 1) / len(rival.variances), 1)
        usual = rival.variances.take(steps, axis=0, mode="clip")
        return self._stacked(gp, paths, growth[:, None] * usual)

    def paths(self, gp: Array, starts: Array, controls: Array) -> Array:
        own = self.rival.paths(self.embedding.mean[None], starts, controls)[0]
        weights = np.array(self.rival.stack.weights) / [1, self.misfit]
        return np.average([gp, own], axis=0, weights=weights)

    def _stacked(self, gp: Prediction, means: Array, variance: Array) -> Prediction:
        stack, scale = self.rival.stack, self.rival.scaling.y_scale
        own = means.mean(axis=0), means.var(axis=0) + stack.variance_factor * self.misfit * variance
        means, variances = np.stack([gp, own], axis=1)
        # Each counts for less, the more doubtful it is here than it was on held-out steps.
        doubts = (variances / scale**2).mean(axis=2, keepdims=True)
        shares = np.array(stack.weights) * np.square(stack.errors[:2])
        return finite_prediction(*mixed(shares[:, None, None] / doubts, means, variances))

    @property
    def _cubature(self) -> Array:
        values, axes = np.linalg.eigh(self.embedding.covariance)
        reach = (axes * np.sqrt(len(values) * values.clip(0))).T
        return self.embedding.mean + np.concatenate([reach, -reach])


_FIELDS = Fields(LinearRival, "weights variances step_variance", prefix="arx.")


def contest(fitted: FittedGP, tasks: list[Data], gp: Entry) -> LinearRival | None:
    """`gp` has the GP's errors on each task from the others."""
    scaling, embeddings = fitted.scaling, fitted.embeddings.mean
    pairs = [*map(scaling.pairs, tasks)]
    rows = [np.column_stack([x, np.ones(len(x))]) for x, _ in pairs]
    folds, tried = np.arange(len(tasks)) % _MOST_FOLDS, []
    for degree, ridge in product(_DEGREES, _RIDGES):
        factors = _factors(fitted, embeddings)[:, : 1 + degree * embeddings.shape[1]]
        if len(tasks) > 1 and factors.shape[1] * rows[0].shape[1] <= _MOST_UNKNOWNS:
            weights = _weights_without_folds(factors, rows, [y for _, y in pairs], folds, ridge)
            parts = [
                y - x @ np.tensordot(own, weights[fold], 1)
                for own, x, (_, y), fold in zip(factors, rows, pairs, folds, strict=True)
            ]
            tried.append((np.concatenate(parts), weights))
    if not tried:
        return None
    errors, weights = min(tried, key=lambda found: (found[0] ** 2).sum())
    squares = (errors**2).mean(axis=0) + _RIDGES[0] ** 2
    entries = {
        GP: gp._replace(errors=gp.errors.ravel(), variances=gp.variances.ravel()),
        LINEAR: Entry(errors.ravel(), np.tile(squares, len(errors)), SIMPLE_PRIOR),
    }
    stack = compete(entries, independent_errors(entries, np.ones(errors.shape, bool)))
    if stack.errors[1] > _FAR_BEHIND * stack.errors[0]:
        stack = replace(stack, weights=[1, 0], errors=[*stack.errors[:2], stack.errors[0]])
    rival = LinearRival(fitted, stack, weights[-1], np.empty(0), squares * scaling.y_scale**2)
    if not rival.takes_part:
        return replace(rival, weights=weights[-1, :0])
    misses = [
        _rollout_errors(replace(rival, weights=weights[folds[i]]), embeddings[i], tasks[i])
        for i in np.unique(spread_rows(len(tasks), _MOST_FOLDS))
    ]
    padded = np.full((len(misses), max(map(len, misses)), len(squares)), np.nan)
    for own, miss in zip(padded, misses, strict=True):
        own[: len(miss)] = miss
    # A few runs give a noisy figure for each step, so it is the mean of the later half so far.
    each = np.nanmean(padded**2, axis=0)
    variances = [each[step // 2 : step + 1].mean(axis=0) for step in range(len(each))]
    return replace(rival, variances=np.maximum([0 * squares, *variances[1:]], rival.step_variance))


def _weights_without_folds(
    factors: Array, rows: list[Array], targets: list[Array], folds: Indices, ridge: float
) -> Array:
    """W without each fold in turn, and then with them all."""
    members = np.vstack([folds != np.unique(folds)[:, None], np.ones(len(folds))])
    size, outputs = factors.shape[1] * rows[0].shape[1], targets[0].shape[1]
    grams, moments = zip(
        *((x.T @ x, x.T @ y) for x, y in zip(rows, targets, strict=True)), strict=True
    )
    shares = members[:, :, None] * factors
    gram = np.einsum("kta,tb,tij->kaibj", shares, factors, grams, optimize=True)
    moment = np.einsum("kta,tie->kaie", shares, moments).reshape(-1, size, outputs)
    gram = gram.reshape(-1, size, size) + ridge * sum(map(len, rows)) * np.eye(size)
    return np.linalg.solve(gram, moment).reshape(len(members), factors.shape[1], -1, outputs)


def _rollout_errors(rival: LinearRival, embedding: Array, task: Data) -> Array:
    run = max(runs_of(task), key=len)
    assert isinstance(run, Trajectory)
    path = rival.paths(embedding[None], run.states[:1], run.controls[None])[0, 0]
    return path - run.states[1:]


def _factors(fitted: FittedGP, embeddings: Array) -> Array:
    places = fitted.embedding.unwarped(fitted.values, embeddings) / 2
    return np.column_stack([np.ones(len(places)), places, places**2])


def _amplitudes(x: Array) -> Array:
    """The errors of a linear model grow with its inputs, whose usual mean square is one."""
    return np.maximum((x**2).mean(axis=1), 1)
