"""Reads a BoTorch model as a zero-mean GP in the user's units, plus a constant."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, NoReturn

import numpy as np

from pata.gp._agreement import Predictor
from pata.gp._foreign import (
    MATERN_SHAPES,
    ForeignOutput,
    Term,
    is_kind_of,
    multiplied,
    refuse,
    require_own_method,
)
from pata.support import Array, InputError, as_array

_WANTED = "sums, products and multiples of RBFKernel, MaternKernel and ConstantKernel"


def read_botorch(model: Any) -> tuple[list[ForeignOutput], Predictor]:
    """Its outputs, and its own prediction. The model is left untouched."""
    parts = _parts(model)
    with _reading():
        twin = _detached_copy(model).cpu().double().eval()
        outputs = [output for part in _parts(twin) for output in _outputs(part)]
    # A model that has predicted goes on with what it cached then, which a copy does not inherit.
    has_caches = all(part.prediction_strategy is not None for part in parts)
    is_precise = all(part.train_targets.element_size() == 8 for part in parts)
    return outputs, partial(_predict, model if has_caches and is_precise else twin)


def _parts(model: Any) -> list[Any]:
    if _name(model) == "ModelListGP":
        require_own_method(model, "posterior", ("botorch",), "BoTorch")
        return [part for member in model.models for part in _parts(member)]
    if not is_kind_of(model, "SingleTaskGP"):
        raise InputError(
            f"model is a {_name(model)}; it must be a BoTorch SingleTaskGP, or a ModelListGP"
        )
    for method in ("forward", "posterior"):
        require_own_method(model, method, ("botorch",), "BoTorch")
    if len(model.batch_shape):
        raise InputError(f"model has the batch shape {tuple(model.batch_shape)}; convert one model")
    return [model]


@contextmanager
def _reading(device: Any = "cpu") -> Iterator[None]:
    """The same, whatever the caller's mode and default device."""
    import torch

    with torch.inference_mode(False), torch.no_grad(), torch.device(device):
        yield


def _detached_copy(model: Any) -> Any:
    """PyTorch refuses to copy a tensor that is part of a graph, as a model's data may be."""
    import torch

    class Detaching(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if func is torch.Tensor.__deepcopy__:
                return args[0].detach().clone()
            return func(*args, **(kwargs or {}))

    with Detaching():
        return copy.deepcopy(model)


def _predict(model: Any, points: Array) -> tuple[Array, Array]:
    from gpytorch.settings import min_variance

    like = _parts(model)[0].train_targets
    # GPyTorch's floor under variances is absolute, so it would hide those of small outputs.
    with _reading(like.device), min_variance(double_value=0.0):
        posterior = model.posterior(like.new_tensor(points))
        return posterior.mean.cpu().numpy(), posterior.variance.cpu().numpy()


def _outputs(model: Any) -> list[ForeignOutput]:
    """Affine transforms fold into the lengthscales and variances."""
    outputs, inputs = model.num_outputs, model.train_inputs[0].shape[-1]
    x, slopes = _inputs(model, _array(model.train_inputs[0]).reshape(outputs, -1, inputs)[0])
    centre, scale = _outcomes(getattr(model, "outcome_transform", None), outputs)
    constant, targets = (
        _mean(model.mean_module, outputs),
        _array(model.train_targets).reshape(outputs, -1),
    )
    noises = np.broadcast_to(_noise(model.likelihood), targets.shape)
    return [
        ForeignOutput(
            multiplied(
                _terms(model.covar_module, e, np.diag(np.abs(slopes))), [Term(scale[e] ** 2)]
            ),
            x,
            (targets[e] - constant[e]) * scale[e],
            noises[e] * scale[e] ** 2,
            centre[e] + constant[e] * scale[e],
        )
        for e in range(outputs)
    ]


def _terms(kernel: Any, output: int, seen: Array, *, is_sliced: bool = False) -> list[Term]:
    """Each row of `seen` is a column that the kernel is given, in terms of the model's inputs."""

    def own(tensor: Any, width: int = 1) -> Array:
        rows = _array(tensor).reshape(-1, width)
        return rows[output % len(rows)]

    if kernel.active_dims is not None and not is_sliced:
        seen = seen[kernel.active_dims.tolist()]
    match _name(kernel):
        case "ScaleKernel":  # It takes over the columns of the kernel inside it.
            inner = _terms(kernel.base_kernel, output, seen, is_sliced=True)
            return multiplied(inner, [Term(own(kernel.outputscale).item())])
        case "AdditiveKernel":
            return [term for part in kernel.kernels for term in _terms(part, output, seen)]
        case "ProductKernel":
            return reduce(multiplied, [_terms(part, output, seen) for part in kernel.kernels])
        case "ConstantKernel":
            return [Term(own(kernel.constant).item())]
        case "RBFKernel" | "MaternKernel":
            lengths = own(kernel.lengthscale, kernel.lengthscale.shape[-1])
            inverse = np.linalg.norm(seen / lengths[:, None], axis=0)
            return [Term(1.0, ((MATERN_SHAPES[getattr(kernel, "nu", np.inf)], inverse),))]
        case _:
            _refuse("kernel", kernel, _WANTED)


def _mean(mean: Any, outputs: int) -> Array:
    if _name(mean) not in ("ConstantMean", "ZeroMean"):
        _refuse("mean", mean, "ConstantMean or ZeroMean")
    return np.zeros(outputs) + (
        _array(mean.constant).ravel() if _name(mean) == "ConstantMean" else 0
    )


def _noise(likelihood: Any) -> Array:
    if _name(likelihood) not in ("GaussianLikelihood", "FixedNoiseGaussianLikelihood"):
        _refuse("likelihood", likelihood, "GaussianLikelihood or FixedNoiseGaussianLikelihood")
    return _array(likelihood.noise).reshape(-1, likelihood.noise.shape[-1])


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
    refuse(part, _name(value), wanted)
