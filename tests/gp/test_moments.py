"""Output moments under a Gaussian input."""

from functools import cache

import numpy as np
import pytest

from gp.cases import (
    KINDS,
    SIZES,
    assert_close,
    make,
    public,
    random_cov,
    random_data,
    random_kernels,
)
from gp.reference import Dense, precise, precise_kernels, quadrature_moments, textbook_moments


def assert_moments(gp, mean, cov, expected, **tolerances):
    for part, wanted in zip(gp.moment_match([mean], [cov]), expected, strict=True):
        assert_close(part[0], wanted, **tolerances)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", SIZES)
def test_any_basis_size_matches_quadrature(kind, size, rng):
    gp, dense = make(kind, rng, size, inputs=2, outputs=3)
    mean, cov = rng.normal(size=2), 0.2 * random_cov(rng, 2)
    assert_moments(gp, mean, cov, quadrature_moments(dense, mean, cov))


@pytest.mark.parametrize("kind", KINDS)
def test_the_textbook_reference_agrees_with_quadrature(kind, rng):
    _, dense = make(kind, rng, inputs=2)
    mean, cov = rng.normal(size=2), 0.2 * random_cov(rng, 2)
    both = textbook_moments(dense, mean, cov), quadrature_moments(dense, mean, cov)
    for textbook, quadrature in zip(*both, strict=True):
        assert_close(textbook, quadrature)


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_uses_its_own_covariance(kind, rng):
    """The scales step through every length of series that stands in for the exponential."""
    gp, dense = make(kind, rng, inputs=4)
    covs = np.array([scale * random_cov(rng, 4) for scale in np.geomspace(1e-7, 10, 29)])
    means = rng.normal(size=(29, 4))
    rows = [textbook_moments(dense, mean, cov) for mean, cov in zip(means, covs, strict=True)]
    for part, expected in zip(gp.moment_match(means, covs), zip(*rows, strict=True), strict=True):
        assert_close(part, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_certain_input_gives_the_plain_prediction(kind, rng):
    gp, dense = make(kind, rng)
    x = rng.normal(size=(29, 3))
    mean, cov, cross = gp.moment_match(x, np.zeros((29, 3, 3)))
    assert_close(mean, dense.mean(x))
    assert_close(cov, dense.variance(x)[:, :, None] * np.eye(2))
    assert not cross.any()


SINGULAR = {
    "first input only": np.diag([0.2, 0, 0]),
    "last input only": np.diag([0, 0, 0.2]),
    "middle input certain": np.array([[0.1, 0, -0.05], [0, 0, 0], [-0.05, 0, 0.1]]),
    "inputs in lockstep": np.full((3, 3), 0.05),
    "a line": 0.2 * random_cov(np.random.default_rng(1), 3, rank=1),
    "a plane": 0.2 * random_cov(np.random.default_rng(2), 3, rank=2),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", SINGULAR)
def test_singular_covariances_match_quadrature(kind, name, rng):
    gp, dense = make(kind, rng)
    mean, cov = rng.normal(size=3), SINGULAR[name]
    assert_moments(gp, mean, cov, quadrature_moments(dense, mean, cov))


@pytest.mark.parametrize("certain", [0, 2])
@pytest.mark.parametrize("residue", [-1e-17, 0.0, 1e-34, 1e-17])
def test_rounding_noise_in_a_certain_input_is_harmless(certain, residue, rng):
    gp, dense = make("exact", rng)
    mean, cov = rng.normal(size=3), 0.1 * np.eye(3)
    cov[certain, certain] = 0.0
    expected = quadrature_moments(dense, mean, cov)
    cov[certain, :] = cov[:, certain] = 1e-17
    cov[certain, certain] = residue
    assert_moments(gp, mean, cov, expected)


def test_singular_covariances_survive_rounding_to_float32(rng):
    gp, dense = make("exact", rng, inputs=5)
    means = rng.normal(size=(100, 5))
    covs = np.array([0.2 * random_cov(rng, 5, rank=2) for _ in means])
    expected = [textbook_moments(dense, *row)[1] for row in zip(means, covs, strict=True)]
    assert_close(gp.moment_match(means, covs.astype(np.float32)).cov, expected, atol=1e-5)


@cache
def extreme_case(exponent, rank):
    """Whole numbers times a power of two, so that rounding cannot change the rank."""
    rng = np.random.default_rng(3)
    kernels, (x, y) = random_kernels(rng), random_data(rng, 7)
    dense = Dense.exact(precise_kernels(kernels), precise(x), precise(y))
    mean, root = rng.normal(size=3), np.array([[2, 0, 1], [-1, 1, 0], [3, 1, -2]])[:, :rank]
    cov = root @ root.T * 2.0**exponent
    return (kernels, x, y), mean, cov, textbook_moments(dense, precise(mean), precise(cov))


@pytest.mark.parametrize("rank", [1, 3])
@pytest.mark.parametrize("exponent", [-100, -45, -15])
def test_tiny_covariances_keep_their_relative_accuracy(exponent, rank):
    problem, mean, cov, expected = extreme_case(exponent, rank)
    assert_moments(public(*problem), mean, cov, expected, atol=0)


@pytest.mark.parametrize("rank", [1, 3])
@pytest.mark.parametrize("exponent", [6, 20, 40, 66])
def test_huge_covariances(exponent, rank):
    problem, mean, cov, expected = extreme_case(exponent, rank)
    result = public(*problem).moment_match([mean], [cov])
    assert_close(result.mean[0], expected[0], atol=0)
    assert_close(result.cov[0], expected[1], atol=0)
    # Input and output are all but uncorrelated, so this is held to rounding as a correlation.
    spreads = np.sqrt(np.outer(np.diag(cov), np.diag(expected[1])))
    assert_close(result.cross[0] / spreads, expected[2] / spreads, atol=1e-14)


def test_inputs_in_very_different_units(rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 27)
    mean, cov = rng.normal(size=3), 0.3 * random_cov(rng, 3)
    expected = textbook_moments(Dense.exact(kernels, x, y), mean, cov)
    units = np.array([1e-9, 1.0, 1e9])
    kernels.inverse_lengthscales[:] /= units
    result = public(kernels, x * units, y).moment_match(
        [mean * units], [cov * np.outer(units, units)]
    )
    assert_close(result.mean[0], expected[0])
    assert_close(result.cov[0], expected[1])
    assert_close(result.cross[0] / units[:, None], expected[2])


def test_conditioning_does_not_reuse_what_earlier_matching_cached(rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 30)
    mean, cov = rng.normal(size=3), random_cov(rng, 3)
    gp = public(kernels, x[:20], y[:20])
    assert_moments(gp, mean, cov, textbook_moments(Dense.exact(kernels, x[:20], y[:20]), mean, cov))
    gp = gp.condition(x[20:], y[20:])
    assert_moments(gp, mean, cov, textbook_moments(Dense.exact(kernels, x, y), mean, cov))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["last input only", "a plane"])
def test_predict_uncertain_matches_quadrature(kind, name, rng):
    gp, dense = make(kind, rng, size=13)
    means = rng.normal(size=(25, 3))
    rows = [quadrature_moments(dense, mean, SINGULAR[name], order=22) for mean in means]
    mean, variance = gp._core.predict_uncertain(means, SINGULAR[name])
    assert_close(mean, [row[0] for row in rows])
    assert_close(variance, [np.diag(row[1]) for row in rows])


def test_no_rows_give_empty_moments(rng):
    gp, _ = make("exact", rng)
    moments = gp.moment_match(np.empty((0, 3)), np.empty((0, 3, 3)))
    assert [part.shape for part in moments] == [(0, 2), (0, 2, 2), (0, 3, 2)]
