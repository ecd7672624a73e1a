"""Bemporad's jax-sysid on one system. It imports no pata, whose SciPy is too new for it.

python bench/peers_sysid.py TASK.npz RESULT.npz

It is told the order: Silverbox 2, Wiener-Hammerstein 6, EMPS 2, tanks 2, dryer 4, and for the
mirror 28 and that it is linear. It fits linear state-space models from several starts. Then it
adds tanh networks to the best one, again from several starts, and trains the best of these on.
Models are compared by forecasts of the last quarter of each training run, which they have not
seen. The way to estimate the first state is chosen there too. If the log is short, the winner is
at last trained on all of it.

The task has `readings` and `controls` for training, (runs, rows, columns); `given_0`, `controls_0`
and so on for each test; `order`, `is_linear`, and a budget of CPU `seconds`. The result has a
checkpoint for each model that took the lead: its `seconds`, and `forecasts_0` and so on. It also
has the `total_seconds`. Seconds include compiling and choosing, but not the tests' forecasts.
"""

import copy
import itertools
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import jax
import numpy as np
from jax_sysid.models import LinearModel, Model
from numpy.typing import NDArray

Array = NDArray[np.float64]

_MOST_ROWS, _NEURONS, _LINEAR_STARTS = 15_000, 16, 6
_ADAM_STEPS, _LBFGS_STEPS = 500, 1500  # of one round
_LINEAR_SHARE, _STARTS_SHARE = 0.15, 0.5  # of the budget, at which these stages end
# Starts take turns with these. Its README's penalty, 1e-4, would swamp a quiet machine's loss.
_POLES, _PENALTIES = (0.5, 0.9, 0.99), (1e-8, 1e-6, 1e-4)
# For `learn_x0`. A few readings may say too little of a slow state for plain least squares.
_ESTIMATORS = {"rho_x0": 1e-4, "LBFGS_refinement": True}, {"rho_x0": 1e-2}
_ERROR = attrgetter("error")


class Scored(NamedTuple):
    error: float  # on the last quarter
    model: Any
    estimator: Mapping[str, Any]


def _next_state(x: Any, u: Any, params: Any) -> Any:
    a, b, _, _, inner, bias, outer, offset = params[:8]
    return a @ x + b @ u + outer @ jax.numpy.tanh(inner @ jax.numpy.append(x, u) + bias) + offset


def _output(x: Any, u: Any, params: Any) -> Any:
    c, d = params[2:4]
    inner, bias, outer, offset = params[8:]
    return c @ x + d @ u + outer @ jax.numpy.tanh(inner @ x + bias) + offset


def _forecast(model: Any, estimator: Mapping[str, Any], given: Array, controls: Array) -> Array:
    start = model.learn_x0(controls[: len(given)], given, verbosity=False, **estimator)
    return np.asarray(model.predict(start, controls)[0])


def _trained(model: Any, readings: Array, controls: Array, adam_steps: int = 0) -> Any:
    model = copy.copy(model)
    model.params = list(model.params)  # Fitting appends to the list.
    model.optimization(adam_epochs=adam_steps, lbfgs_epochs=_LBFGS_STEPS, iprint=-1, memory=50)
    model.fit(list(readings), list(controls))
    return model


class Search:
    def __init__(self, task: Mapping[str, Any]) -> None:
        y, u = task["readings"], task["controls"]
        self._offset, self._scale = y.mean(axis=(0, 1)), y.std(axis=(0, 1))

        def inputs(controls: Array) -> Array:
            """With a constant, since an integrator need not be at rest under the mean control."""
            scaled = (controls - u.mean(axis=(0, 1))) / u.std(axis=(0, 1))
            return np.insert(scaled, 0, 1, axis=-1)

        self._y, self._u = (y - self._offset) / self._scale, inputs(u)
        self._tests = [
            ((task[f"given_{i}"] - self._offset) / self._scale, inputs(task[f"controls_{i}"]))
            for i in range(sum(name.startswith("given_") for name in task))
        ]
        self._shape = int(task["order"]), y.shape[2], self._u.shape[2]
        self._is_linear, self._budget = bool(task["is_linear"]), float(task["seconds"])
        self._held = 3 * y.shape[1] // 4
        rows = min(self._held, _MOST_ROWS // len(y))
        self._training = self._y[:, :rows], self._u[:, :rows]
        self._start, self._best = time.process_time(), Scored(np.inf, None, {})
        self._checkpoints: list[tuple[float, list[Array]]] = []

    def run(self) -> dict[str, Any]:
        leader = min(self._starts(self._linear, _LINEAR_SHARE, _LINEAR_STARTS), key=_ERROR)
        if not self._is_linear:
            linear = leader.model
            starts = self._starts(lambda seed: self._with_networks(linear, seed), _STARTS_SHARE)
            leader = min(starts, key=_ERROR)
        model, loss = leader.model, np.inf
        while self._seconds < self._budget and model.Jopt < (1 - 1e-6) * loss:
            loss, model = model.Jopt, self._scored(_trained(model, *self._training)).model
        if self._y[..., 0].size <= _MOST_ROWS:
            self._record(_trained(self._best.model, self._y, self._u))
        seconds, forecasts = zip(*self._checkpoints, strict=True)
        tests = {f"forecasts_{i}": own for i, own in enumerate(zip(*forecasts, strict=True))}
        return {"seconds": seconds, "total_seconds": self._seconds, **tests}

    @property
    def _seconds(self) -> float:
        return time.process_time() - self._start

    def _starts(
        self, make: Callable[[int], Any], share: float, most: int | None = None
    ) -> Iterator[Scored]:
        for seed in itertools.islice(itertools.count(), most):
            yield self._scored(_trained(make(seed), *self._training, _ADAM_STEPS))
            if self._seconds > share * self._budget:
                return

    def _linear(self, seed: int) -> Any:
        model = LinearModel(*self._shape, feedthrough=True, sigma=_POLES[seed % 3], seed=seed)
        model.loss(rho_x0=_PENALTIES[0], rho_th=_PENALTIES[0])
        return model

    def _with_networks(self, linear: Any, seed: int) -> Any:
        """It starts as the linear model, with the states scaled to unit size."""
        (order, readings, controls), rng = self._shape, np.random.default_rng(seed)
        starts, (a, b, c, d) = np.atleast_2d(linear.x0), linear.ssdata()
        scale = np.asarray(linear.predict(starts[0], self._training[1][0])[1]).std(axis=0)
        params = [a * scale / scale[:, None], b / scale[:, None], c * scale, d]
        for inputs, outputs in ((order + controls, order), (order, readings)):
            params += [
                rng.normal(0, inputs**-0.5, (_NEURONS, inputs)),
                rng.normal(0, 0.5, _NEURONS),
            ]
            params += [np.zeros((outputs, _NEURONS)), np.zeros(outputs)]
        model = Model(*self._shape, state_fcn=_next_state, output_fcn=_output)
        model.init(params=params, x0=list(starts / scale))
        model.loss(rho_x0=_PENALTIES[seed % 3], rho_th=_PENALTIES[seed % 3])
        return model

    def _scored(self, model: Any) -> Scored:
        given, held = len(self._tests[0][0]), slice(self._held, None)
        runs = list(zip(self._y[:, held], self._u[:, held], strict=True))

        def under(estimator: Mapping[str, Any]) -> Scored:
            gaps = [(_forecast(model, estimator, y[:given], u) - y)[given:] for y, u in runs]
            error = np.nan_to_num(np.mean(np.square(gaps)), nan=np.inf)
            return Scored(float(error), model, estimator)

        scored = min(map(under, _ESTIMATORS), key=_ERROR)
        if scored.error < self._best.error or not self._checkpoints:
            self._best = scored
            self._record(model)
        return scored

    def _record(self, model: Any) -> None:
        seconds, estimator = self._seconds, self._best.estimator
        forecasts = [
            self._offset + self._scale * _forecast(model, estimator, *test) for test in self._tests
        ]
        self._checkpoints.append((seconds, forecasts))
        self._start += self._seconds - seconds


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    np.savez(sys.argv[2], **Search(np.load(sys.argv[1])).run())
