"""The log marginal likelihood and its gradients."""

import numpy as np
import pytest

from gp.cases import SIZES, assert_close, random_data, random_kernels
from gp.reference import central_differences, noisy_gram
from pata import PataError
from pata.gp import _native
from pata.gp._kernel import Kernels


def log_likelihood(x, y, **hyperparameters):
    total = 0.0
    for output, values in enumerate(y.T):
        matrix = noisy_gram(Kernels(**hyperparameters), output, x)
        _, log_determinant = np.linalg.slogdet(2 * np.pi * matrix)
        total -= (values @ np.linalg.solve(matrix, values) + log_determinant) / 2
    return total


@pytest.mark.parametrize("terms", [1, 3])
@pytest.mark.parametrize("size", [*SIZES, 131])
def test_the_value_matches_dense_algebra(size, terms, rng):
    kernels, (x, y) = random_kernels(rng, terms=terms), random_data(rng, size)
    value = _native.core.marginal_likelihood(kernels.native(), x, y)[0]
    assert_close(value, log_likelihood(x, y, **vars(kernels)), rtol=1e-12)


@pytest.mark.parametrize("terms", [1, 3])
@pytest.mark.parametrize("size", [0, 1, 5, 12, 27])
def test_every_gradient_matches_finite_differences(size, terms, rng):
    kernels, (x, y) = random_kernels(rng, terms=terms), random_data(rng, size)
    x[-1:] = x[:1]  # a replicate
    arguments = {"x": x, "y": y, **vars(kernels)}
    _, *gradients = _native.core.marginal_likelihood(kernels.native(), x, y)
    for (name, at), gradient in zip(arguments.items(), gradients, strict=True):
        expected = central_differences(
            lambda value, name=name: log_likelihood(**{**arguments, name: value}), at, step=1e-6
        )
        assert_close(gradient.reshape(at.shape), expected, rtol=1e-7, atol=1e-7)


def test_the_gradients_keep_their_digits_for_inputs_near_1e9(rng):
    kernels, (x, y) = random_kernels(rng, terms=3).native(), random_data(rng, 27)
    far = x + 1e9
    both = [_native.core.marginal_likelihood(kernels, each, y) for each in (far, far - 1e9)]
    for shifted, centred in zip(*both, strict=True):
        assert_close(shifted, centred)


def test_a_singular_matrix_is_an_error():
    kernels = Kernels(np.ones((1, 1)), np.ones((1, 1, 1)), np.zeros(1))
    with pytest.raises(PataError, match="not positive definite at row 1"):
        _native.core.marginal_likelihood(kernels.native(), np.zeros((2, 1)), np.ones((2, 1)))
