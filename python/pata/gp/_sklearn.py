"""Reads a scikit-learn regressor as a zero-mean GP in the user's units, plus a constant."""

from typing import Any

import numpy as np

from pata.gp._foreign import (
    MATERN_SHAPES,
    ForeignOutput,
    Term,
    is_kind_of,
    multiplied,
    refuse,
    require_own_method,
)
from pata.support import Array, InputError, as_matrix

_WANTED = (
    "sums and products of RBF, Matern (nu 0.5, 1.5 or 2.5), DotProduct, "
    "ConstantKernel and WhiteKernel"
)


def read_sklearn(model: Any) -> list[ForeignOutput]:
    if not is_kind_of(model, "GaussianProcessRegressor"):
        raise InputError(
            f"model is a {type(model).__name__}; it must be a scikit-learn GaussianProcessRegressor"
        )
    require_own_method(model, "predict", ("sklearn", "skopt"), "scikit-learn")
    if not hasattr(model, "X_train_"):
        raise InputError("the GaussianProcessRegressor is not fitted; call its fit first")
    x, y = as_matrix("the model's inputs", model.X_train_), as_matrix("its targets", model.y_train_)
    terms, white = _terms(model.kernel_, x.shape[1])
    noises = _noises(model, x, white)
    offsets, scales = (
        np.broadcast_to(v, y.shape[1]) for v in (model._y_train_mean, model._y_train_std)
    )
    return [
        ForeignOutput(
            multiplied(terms or [Term(0.0)], [Term(scale**2)]),
            x,
            scale * own,
            scale**2 * noises,
            offset,
            scale**2 * white,
        )
        for own, offset, scale in zip(y.T, offsets, scales, strict=True)
    ]


def predict_sklearn(model: Any, points: Array) -> tuple[Array, Array]:
    mean, sd = model.predict(points, return_std=True)
    return mean, sd**2


def _noises(model: Any, x: Array, white: float) -> Array:
    """Those of the fit, which its Cholesky factor keeps when the settings change afterwards.

    scikit-optimize, for one, sets its white kernel to zero after fitting.
    """
    if len(model.L_) != len(x):
        raise InputError("the model's data were changed after its fit; fit it again")
    totals = np.einsum("ij,ij->i", model.L_, model.L_)
    fitted, stated = totals - model.kernel_.diag(x) + white, model.alpha + white
    # The difference loses a tiny noise to rounding, and is none at all if the kernel has grown.
    return np.where((np.abs(fitted - stated) > 1e-13 * totals) & (fitted > 0), fitted, stated)


def _terms(kernel: Any, inputs: int) -> tuple[list[Term], float]:
    """With the variance of its white noise."""
    match name := type(kernel).__name__:
        case "Sum" | "Product":
            (left, ours), (right, theirs) = _terms(kernel.k1, inputs), _terms(kernel.k2, inputs)
            if name == "Sum":
                return left + right, ours + theirs
            if (ours or theirs) and not kernel.is_stationary():
                refuse("kernel", "WhiteKernel times DotProduct", _WANTED)
            sizes = [sum(term.variance for term in side) for side in (left, right)]
            return multiplied(left, right), ours * (sizes[1] + theirs) + theirs * sizes[0]
        case "ConstantKernel":
            return [Term(kernel.constant_value)], 0.0
        case "WhiteKernel":
            return [], kernel.noise_level
        case "DotProduct":
            return [Term(kernel.sigma_0**2), Term(1.0, (("linear", np.ones(inputs)),))], 0.0
        case "RBF" | "Matern" if shape := MATERN_SHAPES.get(getattr(kernel, "nu", np.inf)):
            return [Term(1.0, ((shape, np.ones(inputs) / kernel.length_scale),))], 0.0
        case _:
            refuse("kernel", repr(kernel), _WANTED)
