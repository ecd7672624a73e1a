"""Reads a BoTorch model as a zero-mean GP in the user's units, plus a constant."""

import copy
from typing import Any, NamedTuple, NoReturn

import numpy as np

from pata.gp._kernel import Kernels
from pata.support import Array, InputError, as_array


class Converted(NamedTuple):
    kernels: Kernels
    x: Array
    y: Array  # less the offset
    offset: Array  # (E,)


def convert(model: Any) -> Converted:
    """Affine transforms fold into the lengthscales and variances. The model is left untouched."""
    if not any(kind.__name__ == "SingleTaskGP" for kind in type(model).__mro__):
        raise InputError(f"model is a {type(model).__name__}; it must be a BoTorch SingleTaskGP")
    for method in ("forward", "posterior"):
        if not getattr(type(model), method).__module__.startswith("botorch."):
            _refuse(f"{method} method of", model, "BoTorch's own")
    if len(model.batch_shape):
        raise InputError(f"model has the batch shape {tuple(model.batch_shape)}; convert one model")
    model = copy.deepcopy(model).double().eval()
    outputs, inputs = model.num_outputs, model.train_inputs[0].shape[-1]
    variances, inverse = _kernel(model.covar_module, outputs, inputs)
    x, slopes = _inputs(model, _array(model.train_inputs[0]).reshape(outputs, -1, inputs)[0])
    centre, scale = _outcomes(getattr(model, "outcome_transform", None), outputs)
    constant = _mean(model.mean_module, outputs)
    targets = _array(model.train_targets).reshape(outputs, -1).T
    kernels = Kernels(
        (variances * scale**2)[:, None],
        np.abs(inverse * slopes)[:, None],
        _noise(model.likelihood, outputs) * scale**2,
    )
    return Converted(kernels, x, (targets - constant) * scale, centre + constant * scale)


def _kernel(kernel: Any, outputs: int, inputs: int) -> tuple[Array, Array]:
    variances, active = np.ones(outputs), kernel.active_dims
    while _name(kernel) == "ScaleKernel":
        variances, kernel = variances * _array(kernel.outputscale).ravel(), kernel.base_kernel
    if _name(kernel) != "RBFKernel":
        _refuse("kernel", kernel, "RBFKernel, alone or in a ScaleKernel")
    lengthscales, inverse = _array(kernel.lengthscale), np.zeros((outputs, inputs))
    columns = slice(None) if active is None else active.tolist()
    inverse[:, columns] = 1 / lengthscales.reshape(-1, lengthscales.shape[-1])
    return variances, inverse


def _mean(mean: Any, outputs: int) -> Array:
    if _name(mean) not in ("ConstantMean", "ZeroMean"):
        _refuse("mean", mean, "ConstantMean or ZeroMean")
    return np.zeros(outputs) + (
        _array(mean.constant).ravel() if _name(mean) == "ConstantMean" else 0
    )


def _noise(likelihood: Any, outputs: int) -> Array:
    if _name(likelihood) not in ("GaussianLikelihood", "FixedNoiseGaussianLikelihood"):
        _refuse("likelihood", likelihood, "GaussianLikelihood")
    noise = _array(likelihood.noise)
    noise = noise.reshape(-1, noise.shape[-1])
    if not np.allclose(noise, noise[:, :1], rtol=1e-12, atol=0):
        _refuse("noise that differs between points of", likelihood, "one noise variance per output")
    return np.zeros(outputs) + noise[:, 0]


def _inputs(model: Any, transformed: Array) -> tuple[Array, Array]:
    """The training inputs in the units of queries, and the transform's slope for each column."""
    import torch

    slopes = np.ones(transformed.shape[1])
    points = torch.from_numpy(transformed)
    for step in reversed(_steps(getattr(model, "input_transform", None), "ChainedInputTransform")):
        if _name(step) not in ("Normalize", "InputStandardize", "AffineInputTransform"):
            _refuse("input transform", step, "Normalize, InputStandardize or AffineInputTransform")
        if step.transform_on_eval:
            coefficients = _array(step.coefficient).ravel()
            columns = step.indices.tolist() if hasattr(step, "indices") else slice(None)
            slopes[columns] *= coefficients if step.reverse else 1 / coefficients
            points = step.untransform(points)
    return _array(points).reshape(transformed.shape), slopes


def _outcomes(transform: Any, outputs: int) -> tuple[Array, Array]:
    centre, scale = np.zeros(outputs), np.ones(outputs)
    for step in _steps(transform, "ChainedOutcomeTransform"):
        if _name(step) != "Standardize":
            _refuse("outcome transform", step, "Standardize")
        centre, scale = (
            centre + scale * _array(step.means).ravel(),
            scale * _array(step.stdvs).ravel(),
        )
    return centre, scale


def _steps(transform: Any, chain: str) -> list[Any]:
    if _name(transform) == chain:
        return [step for part in transform.values() for step in _steps(part, chain)]
    return [] if transform is None else [transform]


def _name(value: Any) -> str:
    """The exact class: a subclass may compute anything."""
    return type(value).__name__


def _array(tensor: Any) -> Array:
    return as_array("the model's values", tensor)


def _refuse(part: str, value: Any, wanted: str) -> NoReturn:
    raise InputError(f"a Posterior cannot represent the {part} {_name(value)}; it takes {wanted}")
