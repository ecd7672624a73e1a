"""One system, as a latent GP sees it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from pata.models.core._task import Gaussian, Task
from pata.models.latent._covariance import join
from pata.models.latent._gp import NEW_TASK, FittedGP
from pata.models.latent._persistent_errors import with_persistent_errors
from pata.support import (
    Array,
    InputError,
    Prediction,
    as_array,
    as_named_matrix,
    finite_prediction,
    in_order,
    require_same_rows,
)
from pata.tasks import Data

_CHUNK = 2048
_SHARP = 2e-3  # squared lengthscales


class LatentTask(Task):
    """Its predictions integrate over the embedding."""

    def __init__(
        self,
        fitted: FittedGP,
        embedding: Gaussian,
        own: tuple[Array, Array] | None,
        number: float = NEW_TASK,
        learn: Callable[[Data], Task] | None = None,
    ) -> None:
        self._scaling, self._gp = fitted.scaling, fitted.gp
        self._embedding, self._layout = embedding, fitted.scaling.layout
        self._own, self._number, self._learn = own, number, learn

    def _updated(self, data: Data) -> Task:
        assert self._learn is not None
        return self._learn(data)

    def _embedded(self) -> Gaussian:
        return self._embedding

    def predict(self, x: Any = None) -> Prediction:
        self._require_kind("predict")
        return self._outputs(self._scaling.inputs(self._scaling.layout.as_inputs("x", x)))

    def step(self, states: ArrayLike, controls: ArrayLike) -> Prediction:
        self._require_kind("step")
        layout, order = self._scaling.layout, self._order_of(states)
        states = as_named_matrix("states", states, layout.outputs, layout.names[1])
        controls = layout.as_inputs("controls", controls)
        require_same_rows("states", states, "controls", controls)
        if len(states) == 0:
            return Prediction(states[:, order], states[:, order].copy())
        change, variance = self._outputs(self._scaling.step_inputs(states, controls))
        return Prediction(self._scaling.normalised(states + change)[:, order], variance[:, order])

    def rollout(self, state: ArrayLike, controls: ArrayLike) -> Prediction:
        self._require_kind("rollout")
        layout = self._scaling.layout
        start = as_state("state", in_order("state", state, layout.names[1]), layout.outputs)
        mean, variance = self._rolled_out(start, layout.as_inputs("controls", controls))
        order = self._order_of(state)
        return finite_prediction(mean[:, order], variance[:, order])

    def _rolled_out(self, start: Array, controls: Array) -> tuple[Array, Array]:
        scaled = self._scaling.controls(controls)
        context = self._gp.contexts(self._embedding.mean[None], self._number)
        inputs, _, (mean, variance) = self._gp.posterior.moment_rollout(
            self._scaling.dynamics(self._gp.gains.native()),
            start,
            scaled,
            context,
            self._embedding.covariance,
        )
        if len(mean):
            before = np.vstack([start, mean[:-1]])
            variance = with_persistent_errors(self._gp, self._scaling, inputs, before, variance)
        return mean, variance

    def _outputs(self, x: Array) -> Prediction:
        mean, variance = self._matched(x) if self._own is None else self._conditioned(x, *self._own)
        return self._scaling.outputs(mean, variance)

    @cached_property
    def _is_sharp(self) -> bool:
        """Whether the embedding is so certain that the first order in its errors is enough."""
        gp, spreads = self._gp, self._embedding.covariance.diagonal()
        inverse = gp.kernels.inverse_lengthscales[:, :, gp.covariance.inputs :][
            :, :, : len(spreads)
        ]
        return bool((inverse**2 @ spreads).max() < _SHARP)

    def _matched(self, x: Array) -> tuple[Array, Array]:
        points = join(x, self._gp.contexts(self._embedding.mean[None], self._number))
        if self._is_sharp:
            mean, variance = self._gp.predict(points)
            slopes = self._gp.linearise(points)[1]
            return mean, variance + (slopes @ self._embedding.covariance * slopes).sum(axis=2).T
        latent = slice(x.shape[1], x.shape[1] + len(self._embedding.mean))
        covariance = np.zeros((points.shape[1], points.shape[1]))
        covariance[latent, latent] = self._embedding.covariance
        gains, noise = self._gp.gains, self._gp.kernels.noise_variances
        mean, variance = self._gp.posterior.predict_uncertain(points, covariance, gains.native())
        return mean, variance + gains.outputs(points) ** 2 * noise

    def _conditioned(self, x: Array, own_x: Array, own_y: Array) -> tuple[Array, Array]:
        """The task's own points move with h, so moment matching cannot serve: use cubature."""
        centre, covariance = self._embedding
        reach = np.sqrt(len(centre)) * np.linalg.cholesky(covariance).T
        contexts = self._gp.contexts(np.concatenate([centre + reach, centre - reach]))
        shape = (len(x), own_y.shape[1])
        mean, total = np.zeros(shape), np.zeros(shape)
        for count, context in enumerate(contexts[:, None], start=1):
            node_mean, node_variance = self._given(join(x, context), join(own_x, context), own_y)
            gap = node_mean - mean
            mean += gap / count
            total += node_variance + gap * (node_mean - mean)
        return mean, total / len(contexts) + self._gp.kernels.noise_variances

    def _given(self, points: Array, own: Array, targets: Array) -> tuple[Array, Array]:
        """By the joint covariance, as inducing points cannot hold a task's own deviation."""
        posterior = self._gp.posterior
        mean, variance = posterior.predict(points)
        chols = np.linalg.cholesky(self._gp.noisy_covariance(own))
        surprises = (targets - posterior.mean(own)).T
        for start in range(0, len(points), _CHUNK):
            rows = slice(start, start + _CHUNK)
            crosses = posterior.cross_covariance(own, points[rows]).reshape(
                len(chols), -1, len(own)
            )
            for output, (chol, cross) in enumerate(zip(chols, crosses, strict=True)):
                white = solve_triangular(chol, np.vstack([surprises[output], cross]).T, lower=True)
                mean[rows, output] += white[:, 0] @ white[:, 1:]
                variance[rows, output] -= (white[:, 1:] ** 2).sum(axis=0)
        return mean, np.maximum(variance, 0)

    def _require_kind(self, method: str) -> None:
        if method not in self._layout.kind.methods:
            raise self._unsuited(method)


def as_state(name: str, value: ArrayLike, size: int) -> Array:
    state = as_array(name, value)
    if state.size != size or state.ndim > 2 or size not in (*state.shape, 1):
        raise InputError(f"{name} has shape {state.shape}; it must be ({size},)")
    return state.ravel()
