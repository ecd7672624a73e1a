from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pata.gp import _native
from pata.gp._abs_moment import LARGEST_POWER
from pata.gp._botorch import convert
from pata.gp._kernel import Kernels
from pata.gp._limits import require_factorisable
from pata.support import (
    Array,
    ColumnNames,
    InputError,
    NumericalError,
    Prediction,
    as_array,
    as_count,
    as_matrix,
    as_named_matrix,
    as_number,
    column_names,
    place,
    require,
    require_same_rows,
)

_LARGEST_RANK = 4096
_CHECK_CHUNK = 4096


class Moments(NamedTuple):
    """The moments of the outputs at Gaussian inputs.

    mean: (n, E).
    cov: between the outputs, (n, E, E).
    cross: between the inputs and the outputs, (n, D, E).
    """

    mean: Array
    cov: Array
    cross: Array


class Posterior:
    """A Gaussian-process posterior with D inputs and E independent outputs.

    Make one with `exact` or `from_botorch`. It never changes, so threads may share it.
    Inputs are (n, D) and results (n, E); variances exclude the noise. If it was made from data
    frames, the columns of later frames go by name.
    """

    _core: Any
    _offset: Array | float  # the prior mean
    _names: tuple[ColumnNames, ColumnNames]  # of the inputs and the outputs, if frames gave any

    def __init__(self) -> None:
        raise InputError("make a Posterior with Posterior.exact(x, y, ...)")

    @classmethod
    def _wrap(
        cls,
        core: Any,
        offset: Array | float = 0.0,
        names: tuple[ColumnNames, ColumnNames] = (None, None),
    ) -> "Posterior":
        posterior = object.__new__(cls)
        posterior._core, posterior._offset, posterior._names = core, offset, names
        return posterior

    @classmethod
    def exact(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        lengthscales: ArrayLike,
        signal_variance: ArrayLike,
        noise_variance: ArrayLike,
    ) -> "Posterior":
        """The posterior of a zero-mean GP with a squared-exponential kernel. Nothing is scaled.

        The last three arguments broadcast, so outputs and inputs can share a value.

        x: the inputs, (n, D).
        y: the outputs, (n, E).
        lengthscales: (E, D).
        signal_variance: (E,).
        noise_variance: (E,).
        """
        names = column_names(x), column_names(y)
        x, y = as_matrix("x", x), as_matrix("y", y)
        require_same_rows("x", x, "y", y)
        inputs, outputs = x.shape[1], y.shape[1]
        if inputs == 0 or outputs == 0:
            raise InputError(f"x has shape {x.shape} and y {y.shape}; each needs a column")
        kernels = Kernels(
            _positive("signal_variance", signal_variance, (outputs,))[:, None],
            1.0 / _positive("lengthscales", lengthscales, (outputs, inputs))[:, None],
            _positive("noise_variance", noise_variance, (outputs,)),
        )
        _require_room(len(x), outputs)
        return cls._wrap(_native.core.Posterior.exact(kernels.native(), x, y), names=names)

    @classmethod
    def from_botorch(cls, model: Any) -> "Posterior":
        """The posterior of a BoTorch `SingleTaskGP` with an RBF kernel, in the user's units.

        Affine input transforms and `Standardize` are included. Anything else is refused by name.
        """
        kernels, x, y, offset = convert(model)
        _require_room(len(x), y.shape[1])
        return cls._wrap(_native.core.Posterior.exact(kernels.native(), x, y), offset)

    def condition(self, x: ArrayLike, y: ArrayLike) -> "Posterior":
        """A new posterior that has also seen `y` at `x`, by extending the Cholesky factors."""
        x, y = self._points("x", x), as_named_matrix("y", y, self._core.outputs, self._names[1])
        require_same_rows("x", x, "y", y)
        _require_room(self._core.size + len(x), y.shape[1])
        return self._wrap(self._core.condition(x, y - self._offset), self._offset, self._names)

    def predict(self, x: ArrayLike) -> Prediction:
        """The mean and variance at each row of `x`."""
        mean, variance = map(_finite, self._core.predict(self._points("x", x)))
        mean += self._offset
        return Prediction(mean, variance)

    def moment_match(self, means: ArrayLike, covs: ArrayLike) -> Moments:
        """Exact output moments for Gaussian inputs: `means` (n, D) and `covs` (n, D, D).

        Returns the mean (n, E), the covariance (n, E, E) and the input-output covariance
        (n, D, E). An input covariance may be singular or zero.
        """
        means = self._points("means", means)
        count, inputs, outputs = len(means), self._core.inputs, self._core.outputs
        flat = _covariances(covs, count, inputs).reshape(count, inputs * inputs)
        mean, cov, cross = map(_finite, self._core.moment_match(means, flat))
        mean += self._offset
        return Moments(
            mean, cov.reshape(count, outputs, outputs), cross.reshape(count, inputs, outputs)
        )

    def emc(self, x: ArrayLike, p: float = 2) -> Array:
        """Expected model change: how far observing each row would move the weights.

        x: the candidates, (n, D).
        p: the norm of the change, above 0 and at most 100.
        """
        return _finite(self._core.emc(self._points("x", x), _power(p), None))

    def emoc(self, x: ArrayLike, reference: ArrayLike, p: float = 2) -> Array:
        """Expected model output change: how far it would move the mean at `reference`.

        x: the candidates, (n, D).
        reference: where the change is measured, (m, D).
        p: the norm of the change, above 0 and at most 100.
        """
        x, reference = self._points("x", x), self._reference(reference)
        return _finite(self._core.emoc(x, reference, _power(p), None))

    def variance_reduction(self, x: ArrayLike, reference: ArrayLike) -> Array:
        """By how much observing each row would lower the mean variance over `reference`."""
        x, reference = self._points("x", x), self._reference(reference)
        return _finite(self._core.variance_reduction(x, reference, 1))

    def mutual_information(self, x: ArrayLike, *, rank: int | None = None) -> Array:
        """What each row tells about the other rows of `x`, so it depends on the whole set.

        Exact by default, at a cost cubic in the rows. With `rank` it is an approximation
        through at most that many landmark rows, at a cost linear in the rows.
        """
        x = self._points("x", x)
        if rank is None:
            at_once = min(self._core.outputs, _native.core.num_threads())
            advice = "Pass rank=, such as rank=256, for an approximation."
            require_factorisable("exact mutual information", len(x), at_once, advice)
        rank = 0 if rank is None else as_count("rank", rank, most=_LARGEST_RANK)
        return _finite(self._core.mutual_information(x, rank))

    def __repr__(self) -> str:
        core = self._core
        return f"<Posterior: {core.size} points, {core.inputs} inputs, {core.outputs} outputs>"

    def _points(self, name: str, value: ArrayLike) -> Array:
        return as_named_matrix(name, value, self._core.inputs, self._names[0])

    def _reference(self, value: ArrayLike) -> Array:
        reference = self._points("reference", value)
        if len(reference) == 0:
            raise InputError("reference is empty; it needs at least one row")
        return reference


def _require_room(points: int, outputs: int) -> None:
    require_factorisable("exact inference", points, outputs, "Use a subset of the rows.")


def _power(p: float) -> float:
    return as_number("p", p, above=0, most=LARGEST_POWER)


def _positive(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = as_array(name, value)
    require(name, array, array > 0, "it must be positive")
    require(name, array, (array >= 1e-150) & (array <= 1e150), "rescale it into [1e-150, 1e150]")
    if shape[1:] == (1,) and array.shape == shape[:1]:
        array = array[:, None]
    try:
        return np.broadcast_to(array, shape).copy()
    except ValueError:
        raise InputError(f"{name} has shape {array.shape}; it must be {shape}") from None


def _covariances(value: ArrayLike, count: int, inputs: int) -> Array:
    covs = as_array("covs", value)
    if covs.shape != (count, inputs, inputs):
        raise InputError(f"covs has shape {covs.shape}; it must be {(count, inputs, inputs)}")
    for start in range(0, count, _CHECK_CHUNK):
        chunk = covs[start : start + _CHECK_CHUNK]
        # Judged as correlations, so that units do not matter, and to float32's rounding. The
        # floor forgives rounding noise in the row of an input that is certain.
        diagonal = np.abs(np.diagonal(chunk, axis1=1, axis2=2))
        floor = 1e-10 * diagonal.max(axis=1, keepdims=True) + 1e-300
        spread = np.sqrt(np.maximum(diagonal, floor))
        with np.errstate(over="ignore"):
            scaled = np.clip(chunk / spread[:, :, None] / spread[:, None, :], -1e9, 1e9)
        lopsided = np.abs(scaled - scaled.transpose(0, 2, 1)).max(axis=(1, 2)) > 1e-5
        try:
            np.linalg.cholesky(scaled + 1e-5 * np.eye(inputs))
            indefinite = np.zeros(len(chunk), dtype=bool)
        except np.linalg.LinAlgError:  # Only now is it worth finding which.
            indefinite = np.linalg.eigvalsh(scaled)[:, 0] < -1e-5
        for bad, fault in ((lopsided, "symmetric"), (indefinite, "positive semi-definite")):
            if bad.any():
                raise InputError(f"covs[{start + int(np.argmax(bad))}] is not {fault}")
    return covs


def _finite(result: Array) -> Array:
    if result.size and not (np.isfinite(result.min()) and np.isfinite(result.max())):
        label, _ = place("result", ~np.isfinite(result))
        raise NumericalError(f"{label} overflows; rescale the data or the variances")
    return result
