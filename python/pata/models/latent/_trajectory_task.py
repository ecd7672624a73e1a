"""One system of a family of trajectories. It can be simulated quickly, and can go on learning."""

from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from pata.gp import Kernels, native
from pata.models.core._task import Gaussian, Task
from pata.models.core._tracking import StepTracker, Tracker
from pata.models.latent._covariance import join
from pata.models.latent._gp import NEW_TASK, FittedGP
from pata.models.latent._own_dynamics import WINDOW, OwnDynamics, bumps_of
from pata.models.latent._rival import LinearMember, Rival
from pata.models.latent._task import LatentTask
from pata.support import Array, Prediction, spread_rows
from pata.tasks import Data, as_data, latest_runs, runs_of

_ODD = 3.0  # the mean squared error, in variances, past which a system is unlike the rest
_LEAST_STEPS = 3  # to tell that
_STEP = 1e-5  # of the differences that give the slope of a step


class Known(NamedTuple):
    """What a task was made from."""

    row: Array | None
    runs: tuple[Data, ...] = ()  # the latest


Bumps = list[tuple[int, Array, Array, Array]]


class Adapter(Protocol):
    """What a task needs of its family, to go on learning."""

    @property
    def fitted(self) -> FittedGP: ...

    @property
    def rival(self) -> Rival | None: ...

    def task(self, row: Array | None, data: Data | None) -> Task: ...

    def explained(self, known: Known, x: Array, y: Array) -> tuple["TrajectoryTask", bool]: ...

    def tracked(self, embedding: Gaussian, x: Array, y: Array, *, searches: bool) -> Gaussian: ...

    def equation_tracker(self, known: Known) -> Tracker | None: ...


class TrajectoryTask(LatentTask):
    def __init__(
        self,
        family: Adapter,
        embedding: Gaussian,
        known: Known,
        own: OwnDynamics | None = None,
        number: float = NEW_TASK,
        bumps: Bumps | None = None,
    ) -> None:
        super().__init__(family.fitted, embedding, None, number)
        self._family, self._known, self._own_dynamics = family, known, own
        self._bumps = bumps  # of the family's mean, once they are needed

    def _surprise(self, x: Array, y: Array) -> float:
        """The worst output's mean squared error, in units of its predicted variance."""
        rows = np.unique(spread_rows(len(x), 200))
        mean, variance = self._matched(x[rows])
        return float(((mean - y[rows]) ** 2 / variance).mean(axis=0).max())

    def _is_odd(self, x: Array, y: Array) -> bool:
        return len(x) >= _LEAST_STEPS and self._surprise(x, y) > _ODD and not self._suits_arx

    @property
    def _suits_arx(self) -> bool:
        """Whether ARX explains its steps as well as it did those that were held out."""
        return self._linear is not None and self._linear.misfit < _ODD

    def _with_own_dynamics(self, x: Array, y: Array) -> "TrajectoryTask":
        elsewhere = self._gp.basis.points[:, : x.shape[1]]
        own = OwnDynamics.fit(x, y - self._family_mean(x), elsewhere)
        return TrajectoryTask(self._family, self._embedding, self._known, own)

    def _updated(self, data: Data) -> Task:
        x, y = self._scaling.pairs(data)
        known = self._known._replace(runs=latest_runs([*self._known.runs, *runs_of(data)], WINDOW))
        if len(x) >= WINDOW // 8 and not self._known.runs and self._known.row is not None:
            return self._family.task(self._known.row, data)  # So much may contradict the row.
        own, seen = self._own_dynamics, sum(map(len, self._known.runs))
        # Once the system has errors of its own, they would drag the embedding along.
        embedding = (
            self._embedding
            if own
            else self._family.tracked(self._embedding, x, y, searches=seen == 0)
        )
        if own is not None and len(x) < len(own.x):
            own = own.extended(x, y - self._family_mean(x))
            if not own.is_stale:
                return TrajectoryTask(self._family, embedding, known, own, bumps=self._bumps)
        task = TrajectoryTask(self._family, embedding, known)
        if own is None and not task._is_odd(
            *self._scaling.pairs(_joined(latest_runs(known.runs, max(len(x), 10))))
        ):
            return task
        x, y = self._scaling.pairs(_joined(known.runs))
        return self._family.explained(known, x, y)[0]._with_own_dynamics(x, y)

    def _by_embedding(self) -> Task:
        return TrajectoryTask(self._family, self._embedding, self._known, None, self._number)

    def _tracker(self) -> Tracker:
        return self._family.equation_tracker(self._known) or StepTracker(self, self._layout.angles)

    def _simulated(self, starts: Array, controls: Array) -> Array:
        count, steps, _ = controls.shape
        scaled = self._scaling.controls(controls).reshape(count, -1)
        paths = self._mean_dynamics.simulate(starts, scaled, steps).reshape(count, steps, -1)
        return self._linear.paths(paths, starts, controls) if self._linear else paths

    @cached_property
    def _linear(self) -> LinearMember | None:
        rival, (row, runs), fitted = self._family.rival, self._known, self._family.fitted
        if self._own_dynamics or rival is None or not rival.candidates:
            return None
        if not runs or self._number != NEW_TASK:
            return rival.member(self._embedding, is_measured=self._number != NEW_TASK)
        prior = fitted.population if row is None else fitted.prior_of(row)
        prior = prior._replace(mean=self._embedding.mean) if row is None else prior
        return rival.given(prior, *self._scaling.pairs(_joined(runs)))

    def _outputs(self, x: Array) -> Prediction:
        found = super()._outputs(x)
        return self._linear.steps(found, x) if self._linear else found

    def _matched(self, x: Array) -> tuple[Array, Array]:
        mean, variance = super()._matched(x)
        if self._own_dynamics is None:
            return mean, variance
        own_mean, own_variance = self._own_dynamics.predict(x)
        return self._family_mean(x) + own_mean, variance + own_variance

    def _rolled_out(self, start: Array, controls: Array) -> tuple[Array, Array]:
        """With dynamics of its own, errors are carried along the mean path to first order."""
        if self._own_dynamics is None or len(controls) == 0:
            found = Prediction(*super()._rolled_out(start, controls))
            linear = self._linear if len(controls) else None
            return linear.rollout(found, start, controls) if linear else found
        path, size = self._simulated(start[None], controls[None])[0], len(start)
        before, nudges = np.vstack([start, path[:-1]]), _STEP * self._scaling.y_scale
        moved = (before[:, None] + np.diag(nudges)).reshape(-1, size)
        after = self._simulated(moved, controls.repeat(size, axis=0)[:, None]).reshape(
            -1, size, size
        )
        slopes = ((after - path[:, None]) / nudges[:, None]).transpose(0, 2, 1)
        fresh = self._outputs(self._scaling.step_inputs(before, controls)).variance
        # Half of each step's error is taken to persist, and half to be new.
        covariance, drift, variances = np.zeros((size, size)), np.zeros((size, size)), []
        for slope, own in zip(slopes, fresh, strict=True):
            covariance = slope @ covariance @ slope.T + np.diag(own / 2)
            drift = slope @ drift + np.diag(np.sqrt(own / 2))
            variances.append(covariance.diagonal() + (drift**2).sum(axis=1))
        return path, np.array(variances)

    def _family_mean(self, x: Array) -> Array:
        return self._gp.mean(join(x, self._gp.contexts(self._embedding.mean[None])))

    def _family_bumps(self) -> Bumps:
        """The family's mean, with the embedding and the gains folded into weights and scales."""
        gp, inputs = self._gp, self._gp.covariance.inputs
        point = join(np.ones((1, inputs)), gp.contexts(self._embedding.mean[None], self._number))
        gains, factors = gp.gains.inputs(point)[0], gp.gains.outputs(point)[0]
        scales, basis = gp.kernels.inverse_lengthscales, gp.basis.points
        own = Kernels(gp.kernels.variances, scales[:, :, :inputs], gp.kernels.noise_variances)
        gaps = (basis[:, inputs:] - point[0, inputs:]) ** 2
        nearness = np.exp(-0.5 * scales.reshape(-1, scales.shape[2])[:, inputs:] ** 2 @ gaps.T)
        found = bumps_of(own, basis[:, :inputs], factors[:, None] * gp.posterior.weights())
        kept = []
        for (output, own_scales, centres, weights), near in zip(found, nearness, strict=True):
            rows = np.abs(weights * near) > 1e-10  # Far tasks add nothing through a rough term.
            kept.append(
                (output, own_scales * gains[:inputs], centres[rows], (weights * near)[rows])
            )
        return kept

    @cached_property
    def _mean_dynamics(self) -> Any:
        self._bumps = self._bumps or self._family_bumps()
        bumps = self._bumps + (self._own_dynamics.bumps() if self._own_dynamics else [])
        return native.core.MeanDynamics(self._scaling.dynamics(self._gp.gains.native()), bumps)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mean_dynamics"}


def _joined(runs: tuple[Data, ...]) -> Data:
    return as_data("runs", runs)
