"""ARX as a candidate beside the latent GP. The two compete on the steps of held-out tasks."""

from dataclasses import dataclass, replace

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
from pata.models.core._task import Gaussian
from pata.models.latent._gp import FittedGP
from pata.models.latent._linear import LINEAR_FIELDS, CrossValidation, LinearDynamics, amplitudes
from pata.support import Array, Prediction, finite_prediction
from pata.tasks import Data

_GP, _LINEAR = "the GP", "ARX"
_FAR_BEHIND = 2  # times the GP's error: the system is not linear, and rollouts are spared the time
# The GP's held-out errors are at fitted embeddings. Without one, only the variances weigh the two.
_EVEN = Stack([_GP, _LINEAR], [1 / 2, 1 / 2], errors=[1, 1])


@dataclass(frozen=True)
class Rival:
    stack: Stack
    # Empty if ARX lost. A second, by the configuration alone, where embeddings tell more than that.
    candidates: tuple[LinearDynamics, ...] = ()

    @classmethod
    def of(cls, fitted: FittedGP, tasks: list[Data], gp: Entry) -> "Rival":
        """`gp` has the GP's errors on each task from the others."""
        found = CrossValidation.best(fitted, tasks, fitted.embedding.size)
        variances = np.tile(found.step_variance, len(found.errors))
        entries = {
            _GP: gp._replace(errors=gp.errors.ravel(), variances=gp.variances.ravel()),
            _LINEAR: Entry(found.errors.ravel(), variances, SIMPLE_PRIOR),
        }
        stack = compete(entries, independent_errors(entries, np.isfinite(found.errors)))
        ours, theirs, _ = stack.errors
        if theirs > _FAR_BEHIND * ours:
            return cls(replace(stack, weights=[1, 0], errors=[ours, theirs, ours]))
        if not fitted.gp.covariance.uses_free:
            return cls(stack, (found.dynamics(),) * (stack.weight(_LINEAR) > 0))
        blind = CrossValidation.best(fitted, tasks, fitted.embedding.tied)
        return cls(stack, (found.dynamics(), blind.dynamics()))

    @classmethod
    def read(cls, fitted: FittedGP, stored: Stored) -> "Rival | None":
        header, arrays = stored
        if "stack" not in header:
            return None
        fields = [LINEAR_FIELDS.under(f"arx.{index}.") for index in range(header["arx_count"])]
        found = tuple(own.read(arrays, fitted=fitted) for own in fields)
        return cls(STACK.read(header["stack"]), found)

    def stored(self) -> Stored:
        arrays: dict[str, Array] = {}
        for index, own in enumerate(self.candidates):
            arrays |= LINEAR_FIELDS.under(f"arx.{index}.").write(own)
        return {"stack": STACK.write(self.stack), "arx_count": len(self.candidates)}, arrays

    def member(self, embedding: Gaussian, *, is_measured: bool) -> "LinearMember":
        if is_measured or len(self.candidates) == 1:
            return LinearMember(self.stack, self.candidates[0], embedding)
        return LinearMember(_EVEN, self.candidates[1], embedding)

    def given(self, prior: Gaussian, x: Array, y: Array) -> "LinearMember":
        """ARX finds its own embedding, as the GP's also makes up for the GP's errors."""
        return LinearMember(self.stack, self.candidates[0], *self.candidates[0].given(prior, x, y))


@dataclass(frozen=True)
class LinearMember:
    """ARX's view of one system. Each method stacks it with what the GP gives."""

    stack: Stack
    dynamics: LinearDynamics
    embedding: Gaussian
    misfit: float = 1  # its squared errors on the system's own steps, over the held-out ones

    def steps(self, gp: Prediction, x: Array) -> Prediction:
        """The changes of state, at the standardised inputs x."""
        own, scaling = self.dynamics, self.dynamics.fitted.scaling
        changes = scaling.y_offset + scaling.y_scale * own.changes(self._cubature, x)
        return self._stacked(gp, changes, own.variances[0] * amplitudes(x)[:, None])

    def rollout(self, gp: Prediction, start: Array, controls: Array) -> Prediction:
        own, steps = self.dynamics, np.arange(1, len(controls) + 1)
        paths = own.paths(self._cubature, start[None], controls[None])[:, 0]
        x = own.fitted.scaling.step_inputs(np.vstack([start, paths.mean(axis=0)[:-1]]), controls)
        # Past the length of the fitted runs, errors add up as a random walk's do.
        growth = amplitudes(x).cumsum() / np.minimum(steps, len(own.variances))
        usual = own.variances.take(steps - 1, axis=0, mode="clip")
        return self._stacked(gp, paths, growth[:, None] * usual)

    def paths(self, gp: Array, starts: Array, controls: Array) -> Array:
        """Without variances, a path that strays further from the data counts as more doubtful."""
        paths = np.array([gp, self.dynamics.paths(self.embedding.mean[None], starts, controls)[0]])
        states, count = paths.reshape(-1, paths.shape[3]), controls.shape[2]
        x = self.dynamics.fitted.scaling.step_inputs(states, np.zeros((len(states), count)))
        sizes = amplitudes(x[:, : x.shape[1] - count]).reshape(*paths.shape[:3], 1)
        weights = np.divide(self.stack.weights, [1, self.misfit])[:, None, None, None] / sizes
        return (weights * paths).sum(axis=0) / weights.sum(axis=0)

    def _stacked(self, gp: Prediction, means: Array, variance: Array) -> Prediction:
        stack, scale = self.stack, self.dynamics.fitted.scaling.y_scale
        own = means.mean(axis=0), means.var(axis=0) + stack.variance_factor * self.misfit * variance
        means, variances = np.stack([gp, own], axis=1)
        # Each counts for less, the more doubtful it is here than it was on held-out steps.
        doubts = (variances / scale**2).mean(axis=2, keepdims=True)
        shares = np.array(stack.weights) * (np.square(stack.errors[:2]) + 1e-30)
        return finite_prediction(*mixed(shares[:, None, None] / doubts, means, variances))

    @property
    def _cubature(self) -> Array:
        values, axes = np.linalg.eigh(self.embedding.covariance)
        reach = (axes * np.sqrt(len(values) * values.clip(0))).T
        return self.embedding.mean + np.concatenate([reach, -reach])
