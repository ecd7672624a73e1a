"""Matérn, linear and same-task kernels, in sums and products, against dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from gp.cases import assert_close, random_cov
from gp.reference import Dense, central_differences, gram, noisy_gram, quadrature_moments
from pata import PataError
from pata.gp import Posterior, ProductKernels, _native

SHAPES = ["se", "matern12", "matern32", "matern52", "linear", "same"]
ALL = "all"


def problem(name, rng, size=29):
    """Inputs are two numbers, a task's number, and a factor on the noise."""
    shapes = SHAPES if name == ALL else [name]
    products = [set(), {0, 4}, {1, 5}, {2, 3, 4}, {3}] if name == ALL else [{0}]
    scales = rng.uniform(0.6, 1.3, (2, len(shapes), 4)) * [1, 1, 0, 0]
    scales[:, np.array(shapes) == "same"] = [0, 0, 1, 0]
    variances = rng.uniform(0.5, 2, (2, len(products)))
    kernels = ProductKernels(variances, scales, np.array([0.1, 0.2]), shapes, products, 3)
    return kernels, points(rng, size), rng.normal(size=(size, 2))


def points(rng, size):
    x = np.column_stack(
        [rng.normal(size=(size, 2)), rng.integers(3, size=size), rng.uniform(0.5, 2, size)]
    )
    x[1::4, :2] = x[:1, :2]  # The core evaluates equal points once.
    return x


def log_likelihood(kernels, x, y):
    return sum(multivariate_normal(cov=noisy_gram(kernels, e, x)).logpdf(y[:, e]) for e in (0, 1))


@pytest.mark.parametrize("name", [*SHAPES, ALL])
@pytest.mark.parametrize("size", [1, 12, 29])
def test_predictions_and_conditioning(name, size, rng):
    kernels, x, y = problem(name, rng, size)
    dense, queries, half = Dense.exact(kernels, x, y), points(rng, 27), size // 2
    core = _native.core.Posterior.exact(kernels.native(), x[:half], y[:half])
    core = core.condition(x[half:], y[half:])
    assert_close(core.predict(queries), [dense.mean(queries), dense.variance(queries)])
    assert_close(core.covariance(queries), np.concatenate(dense.covariance(queries, queries)))
    assert_close(core.cross_covariance(x, queries), np.concatenate(dense.covariance(queries, x)))


@pytest.mark.parametrize("name", [*SHAPES, ALL])
def test_the_likelihood_and_its_gradients(name, rng):
    kernels, x, y = problem(name, rng, 14)
    x[:, :2] += rng.normal(0, 0.1, (14, 2))  # Matérn 1/2 has no derivative between equal points.
    value, by_x, _, *by_kernel = _native.core.marginal_likelihood(kernels.native(), x, y)
    assert_close(value, log_likelihood(kernels, x, y))
    smooth = [0, 1, 3]

    def moved(columns):
        return log_likelihood(kernels, np.insert(columns, 2, x[:, 2], axis=1), y)

    assert_close(by_x[:, smooth], central_differences(moved, x[:, smooth]), rtol=1e-6, atol=1e-6)
    fields = "variances", "inverse_lengthscales", "noise_variances"
    for field, found in zip(fields, by_kernel, strict=True):
        at = getattr(kernels, field)

        def changed(value, field=field, at=at):
            return log_likelihood(replace(kernels, **{field: value * (at != 0)}), x, y)

        expected = central_differences(changed, at, step=1e-6)
        assert_close(found.reshape(at.shape), expected, rtol=1e-6, atol=1e-6)


def test_evidence_terms(rng):
    kernels, x, y = problem(ALL, rng)
    grams = np.array([noisy_gram(kernels, e, x) for e in (0, 1)])
    volumes, squares = _native.core.evidence_terms(kernels.native(), x, y)
    assert_close(volumes, np.linalg.slogdet(grams)[1])
    assert_close(squares, (y * np.linalg.solve(grams, y[None])).sum(axis=1))


@pytest.mark.parametrize("name", [*SHAPES, ALL])
def test_the_utilities(name, rng):
    kernels, x, y = problem(name, rng)
    dense, queries, reference = Dense.exact(kernels, x, y), points(rng, 9), points(rng, 26)
    gp = Posterior._wrap(_native.core.Posterior.exact(kernels.native(), x, y))
    variance = dense.variance(queries)
    noisy = variance + queries[:, 3:] * kernels.noise_variances
    squares = (dense.covariance(queries, reference) ** 2).mean(axis=2).T
    assert_close(gp.variance_reduction(queries, reference), squares / noisy)
    assert_close(gp.emoc(queries, reference), np.sqrt(squares) / noisy * variance)
    norms = np.sqrt(1 + ((dense.b @ dense.columns(queries)) ** 2).sum(axis=1)).T
    assert_close(gp.emc(queries), norms / noisy * variance)
    precisions = [np.linalg.inv(noisy_gram(kernels, e, queries)).diagonal() for e in (0, 1)]
    assert_close(gp.mutual_information(queries), np.log(noisy * np.transpose(precisions)) / 2)


@pytest.mark.parametrize("name", [*SHAPES[:5], ALL])
def test_uncertain_inputs_match_quadrature(name, rng):
    kernels, x, y = problem(name, rng)
    gp = Posterior._wrap(_native.core.Posterior.exact(kernels.native(), x, y))
    mean, cov = points(rng, 1), np.pad(0.2 * random_cov(rng, 2), (0, 2))
    expected = quadrature_moments(Dense.exact(kernels, x, y), mean[0], cov)
    for found, wanted in zip(gp.moment_match(mean, cov[None]), expected, strict=True):
        assert_close(found[0], wanted, rtol=0, atol=1e-9 if name == "linear" else 0.01)


def test_the_gradient_of_the_mean(rng):
    kernels, x, y = problem(ALL, rng)
    point = np.array([[0.3, -0.2, 1, 1]])
    found = _native.core.Posterior.exact(kernels.native(), x, y).linearise(point)[1]
    weights = Dense.exact(kernels, x, y).weights

    def mean(moved):
        at = np.append(moved, [1, 1])[None]
        return np.array([weights[e] @ gram(kernels, e, x, at)[:, 0] for e in (0, 1)])

    assert_close(found.reshape(2, 4)[:, :2], central_differences(mean, point[0, :2]).T, rtol=1e-6)


def test_an_unknown_shape_is_named(rng):
    with pytest.raises(PataError, match="no kernel is called wavy"):
        problem("wavy", rng)[0].native()
