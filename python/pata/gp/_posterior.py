from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pata.gp import _native
from pata.gp._abs_moment import LARGEST_POWER
from pata.gp._agreement import Predictor, require_agreement
from pata.gp._best import Best, Utility, find_best
from pata.gp._botorch import read_botorch
from pata.gp._foreign import MATERN_SHAPES, ForeignOutput, joined
from pata.gp._grid import Grid
from pata.gp._kernel import Kernels, ProductKernels
from pata.gp._limits import require_factorisable
from pata.gp._sklearn import predict_sklearn, read_sklearn
from pata.support import (
    Array,
    ColumnNames,
    InputError,
    NumericalError,
    Prediction,
    as_array,
    as_count,
    as_flag,
    as_matrix,
    as_named_matrix,
    as_number,
    as_option,
    column_names,
    in_order,
    place,
    require,
    require_same_rows,
)

_LARGEST_RANK = 4096
_CHECK_CHUNK = 4096
_OPTIONS = {
    "variance": (),
    "ucb": ("beta", "maximize"),
    "ei": ("best", "maximize"),
    "emc": ("p",),
    "emoc": ("reference", "p"),
    "variance_reduction": ("reference",),
}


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

    Make one with `exact`, `from_botorch` or `from_sklearn`. It never changes, so threads may share
    it. Inputs are (n, D) and results (n, E); variances exclude the noise. If it was made from data
    frames, the columns of later frames go by name.
    """

    _core: Any
    _offset: Array | float  # the prior mean
    _white: Array | float  # what is added to each variance
    _names: tuple[ColumnNames, ColumnNames]  # of the inputs and the outputs, if frames gave any

    def __init__(self) -> None:
        raise InputError("make a Posterior with Posterior.exact(x, y, ...)")

    @classmethod
    def _wrap(
        cls,
        core: Any,
        offset: Array | float = 0.0,
        names: tuple[ColumnNames, ColumnNames] = (None, None),
        white: Array | float = 0.0,
    ) -> "Posterior":
        posterior = object.__new__(cls)
        posterior._core, posterior._offset, posterior._names = core, offset, names
        posterior._white = white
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
        kernel: str = "se",
    ) -> "Posterior":
        """The posterior of a zero-mean GP with the given kernel. Nothing is scaled.

        The lengthscales and variances broadcast, so outputs and inputs can share a value.

        x: the inputs, (n, D).
        y: the outputs, (n, E).
        lengthscales: (E, D).
        signal_variance: (E,).
        noise_variance: (E,).
        kernel: `se`, the squared exponential; or `matern12`, `matern32` or `matern52`.
        """
        names = column_names(x), column_names(y)
        x, y = as_matrix("x", x), as_matrix("y", y)
        require_same_rows("x", x, "y", y)
        inputs, outputs = x.shape[1], y.shape[1]
        if inputs == 0 or outputs == 0:
            raise InputError(f"x has shape {x.shape} and y {y.shape}; each needs a column")
        lengthscales = in_order("lengthscales", lengthscales, names[0])
        if outputs > 1:
            signal_variance = in_order("signal_variance", signal_variance, names[1])
            noise_variance = in_order("noise_variance", noise_variance, names[1])
        values = (
            _positive("signal_variance", signal_variance, (outputs,))[:, None],
            1.0 / _positive("lengthscales", lengthscales, (outputs, inputs))[:, None],
            _positive("noise_variance", noise_variance, (outputs,)),
        )
        shape = as_option("kernel", kernel, list(MATERN_SHAPES.values()))
        kernels = Kernels(*values) if shape == "se" else ProductKernels(*values, [shape], [{0}])
        _require_room(len(x), outputs)
        return cls._wrap(_native.core.Posterior.exact(kernels.native(), x, y), names=names)

    @classmethod
    def from_botorch(cls, model: Any) -> "Posterior":
        """The posterior of a BoTorch `SingleTaskGP`, or of a `ModelListGP` of them.

        It takes RBF and Matérn kernels with their sums and products, known noise, affine input
        transforms and `Standardize`. Anything else is refused by name, and so is a model whose own
        predictions differ from the result's.
        """
        return cls._of(*read_botorch(model), "call its train() and then its eval()")

    @classmethod
    def from_sklearn(cls, model: Any) -> "Posterior":
        """The posterior of a fitted scikit-learn `GaussianProcessRegressor`.

        It takes sums and products of RBF, Matérn, dot-product, constant and white kernels. Anything
        else is refused by name, and so is a model whose own predictions differ from the result's.
        As in scikit-learn, a white kernel adds to the predicted variances.
        """
        inputs = getattr(model, "feature_names_in_", None)
        names = None if inputs is None else tuple(inputs)
        return cls._of(read_sklearn(model), partial(predict_sklearn, model), "fit it again", names)

    @classmethod
    def _of(
        cls,
        outputs: list[ForeignOutput],
        original: Predictor,
        remedy: str,
        inputs: ColumnNames = None,
    ) -> "Posterior":
        offset, white = np.transpose([(own.offset, own.white) for own in outputs])
        posterior = cls._wrap(joined(outputs), offset, (inputs, None), white)
        require_agreement(posterior.predict, original, outputs, remedy)
        return posterior

    def best(
        self,
        candidates: ArrayLike | Grid,
        utility: str,
        *,
        k: int = 1,
        maximize: bool = True,
        beta: float | None = None,
        best: ArrayLike | None = None,
        reference: ArrayLike | None = None,
        p: float | None = None,
    ) -> Best:
        """The `k` candidates of highest utility, as the named pair (rows, scores), best first.

        The answer is that of scoring them all, and ties go to the first row. For `variance`, `ucb`
        and `ei`, bounds rule out most candidates at a fraction of the cost.

        candidates: (n, D), or a `Grid`. If there are fewer than `k`, all are returned.
        utility: `variance`, `ucb`, `ei`, `emc`, `emoc` or `variance_reduction`. It is summed over
            the outputs.
        maximize: for `ucb` and `ei`, whether a high mean is good. If not, the mean is turned round.
        beta: `ucb` is the mean plus so many standard deviations (default 2).
        best: the value, or one for each output, that `ei` is the expected improvement on.
        reference: as for `emoc` and `variance_reduction`.
        p: as for `emc` and `emoc`.
        """
        name, sign = (
            as_option("utility", utility, _OPTIONS),
            1 if as_flag("maximize", maximize) else -1,
        )
        given = {
            "beta": beta,
            "best": best,
            "reference": reference,
            "p": p,
            "maximize": None if maximize else 0,
        }
        for option, value in given.items():
            if value is not None and option not in _OPTIONS[name]:
                raise InputError(f"{option} has no effect on the utility {name!r}")
            if value is None and option in {"best", "reference"} & set(_OPTIONS[name]):
                raise InputError(f"the utility {name!r} needs {option}=")
        if isinstance(candidates, Grid):
            self._points("the grid", candidates[:1])
        points = (
            candidates if isinstance(candidates, Grid) else self._points("candidates", candidates)
        )
        if name in ("variance", "ucb", "ei"):
            scored = self._of_moments(
                name, sign, 2.0 if beta is None else as_number("beta", beta), best
            )
        else:
            method = partial(
                getattr(self, name), **{n: v for n, v in given.items() if v is not None}
            )
            scored = Utility(lambda x: method(x).sum(axis=1))
        return find_best(self._core, points, scored, as_count("k", k))

    def _of_moments(self, name: str, sign: int, beta: float, best: ArrayLike | None) -> Utility:
        level = as_array("best", 0.0 if best is None else best).ravel()
        if len(level) not in (1, self._core.outputs):
            raise InputError(f"best has {len(level)} values, for {self._core.outputs} outputs")
        shift = sign * (self._offset - level)

        def scores(means: Array, variances: Array) -> Array:
            parts = variances + self._white
            if name == "ucb":
                parts = means + shift + beta * np.sqrt(parts)
            elif name == "ei":
                parts = _native.core.expected_improvement(means + shift, parts)
            return reduce(np.add, parts.T)  # `sum` is slow along short rows.

        def exact(points: Array) -> Array:
            means, variances = self._core.predict(points)
            return scores(sign * means, variances)

        def bound(means: Array, variances: Array) -> Array:
            return scores(means, variances if beta >= 0 else 0 * variances)

        return Utility(exact, bound, sign * (name != "variance"))

    def condition(self, x: ArrayLike, y: ArrayLike) -> "Posterior":
        """A new posterior that has also seen `y` at `x`, by extending the Cholesky factors."""
        x, y = self._points("x", x), as_named_matrix("y", y, self._core.outputs, self._names[1])
        require_same_rows("x", x, "y", y)
        _require_room(self._core.size + len(x), y.shape[1])
        return self._wrap(
            self._core.condition(x, y - self._offset), self._offset, self._names, self._white
        )

    def predict(self, x: ArrayLike) -> Prediction:
        """The mean and variance at each row of `x`."""
        mean, variance = map(_finite, self._core.predict(self._points("x", x)))
        mean += self._offset
        variance += self._white
        return Prediction(mean, variance)

    def moment_match(self, means: ArrayLike, covs: ArrayLike) -> Moments:
        """Output moments for Gaussian inputs: `means` (n, D) and `covs` (n, D, D).

        Returns the mean (n, E), the covariance (n, E, E) and the input-output covariance
        (n, D, E). An input covariance may be singular or zero. The moments are exact for
        squared-exponential kernels, and for others they are approximated by cubature.
        """
        means = self._points("means", means)
        count, inputs, outputs = len(means), self._core.inputs, self._core.outputs
        flat = _covariances(covs, count, inputs).reshape(count, inputs * inputs)
        mean, cov, cross = map(_finite, self._core.moment_match(means, flat))
        mean += self._offset
        cov[:, :: outputs + 1] += self._white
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
