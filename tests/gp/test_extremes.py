"""Where floating point is strained: at the noise floor, far from the data, at large offsets."""

from functools import cache

import numpy as np
import pytest

from gp.cases import (
    KINDS,
    assert_close,
    everything,
    make,
    public,
    random_cov,
    random_data,
    random_kernels,
)
from gp.reference import Dense, gauss_hermite, precise, precise_kernels, textbook_moments
from pata import PataError
from pata.gp import Posterior
from pata.gp._kernel import Kernels

# A well-fitted model: its variances are a ten-millionth of the prior's.
FITTED = Kernels(np.full((2, 1), 34.0), np.array([[[0.25, 0.2]], [[0.2, 0.3]]]), np.full(2, 4e-6))


@cache
def noise_floor():
    """Data, a 60-digit posterior of them, and queries: some among the data and some on them."""
    rng = np.random.default_rng(4)
    x = rng.uniform(-1, 1, (26, 2))
    y = 3 * np.sin(x @ [[0.6, 0.3], [-0.4, 0.7]]) + rng.normal(0, 2e-3, (26, 2))
    dense = Dense.exact(precise_kernels(FITTED), precise(x), precise(y))
    return x, y, dense, np.vstack([rng.uniform(-0.7, 0.7, (3, 2)), x[:2]])


@cache
def noise_floor_moments(scale):
    _, _, dense, queries = noise_floor()
    cov = scale * np.array([[1, 0.4], [0.4, 0.7]])
    return cov, textbook_moments(dense, precise(queries[0]), precise(cov))


@pytest.mark.parametrize("first", [26, 9])
def test_predictions_at_the_noise_floor(first):
    x, y, dense, queries = noise_floor()
    gp = public(FITTED, x[:first], y[:first]).condition(x[first:], y[first:])
    mean, variance = gp.predict(queries)
    assert variance.max() < 1e-5
    assert_close(mean, dense.mean(precise(queries)), atol=1e-10)
    assert_close(variance, dense.variance(precise(queries)), rtol=1e-7, atol=0)


def test_utilities_at_the_noise_floor():
    x, y, dense, queries = noise_floor()
    gp, at = public(FITTED, x, y), precise(queries)
    variance = dense.variance(at).astype(float)
    noisy = variance + 4e-6
    squares = np.mean(dense.covariance(at, at).astype(float) ** 2, axis=1).T
    lengths = np.sqrt(1 + ((dense.b @ dense.columns(at)).astype(float) ** 2).sum(axis=1).T)
    tolerances = {"rtol": 1e-7, "atol": 0}
    assert_close(gp.emc(queries), lengths * variance / noisy, **tolerances)
    assert_close(gp.emoc(queries, queries), np.sqrt(squares) * variance / noisy, **tolerances)
    assert_close(gp.variance_reduction(queries, queries), squares / noisy, **tolerances)


@pytest.mark.parametrize(("rank", "atol"), [(None, 1e-7), (26, 1e-4)])
def test_mutual_information_at_the_noise_floor(rank, atol):
    x, y, dense, _ = noise_floor()
    # At the data, v + n^2 = n^2 (2 - n^2 B_ii), and 1 / B_ii is the variance given the others.
    share = 4e-6 * np.diagonal(dense.b, axis1=1, axis2=2).astype(float).T
    expected = np.log((2 - share) * share) / 2
    assert_close(public(FITTED, x, y).mutual_information(x, rank=rank), expected, atol=atol)


@pytest.mark.parametrize("scale", [1e-10, 1e-6, 1e-3, 0.1])
def test_moment_matching_at_the_noise_floor(scale):
    x, y, _, queries = noise_floor()
    cov, expected = noise_floor_moments(scale)
    result = public(FITTED, x, y).moment_match(queries[:1], [cov])
    for part, wanted in zip(result, expected, strict=True):
        assert_close(part[0], wanted, rtol=1e-6, atol=0)


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 0.05])
def test_moment_matching_on_many_points_at_the_noise_floor(scale, rng):
    """Too many points for 60 digits, so this integrates the plain predictions."""
    x = rng.uniform(-3, 3, (300, 2))
    gp = public(FITTED, x, 3 * np.sin(x @ [[0.6, 0.3], [-0.4, 0.7]]))
    mean, cov = np.array([0.3, -0.5]), scale * random_cov(rng, 2)
    nodes, weights = gauss_hermite(mean, cov, 20)
    values, variances = gp.predict(nodes)
    expected = np.cov(values.T, aweights=weights, ddof=0) + np.diag(weights @ variances)
    assert_close(gp.moment_match([mean], [cov]).cov[0], expected, rtol=1e-6, atol=0)


def test_variances_below_rounding_are_never_negative():
    x = np.arange(60.0)
    gp = Posterior.exact(x, np.sin(x), lengthscales=0.7, signal_variance=34, noise_variance=1e-20)
    matched = gp.moment_match(x, np.full((60, 1, 1), 1e-30)).cov
    for variance in (gp.predict(x).variance, matched):
        assert 0 <= variance.min() <= variance.max() < 1e-13


@pytest.mark.parametrize("kind", ["exact", "sparse"])
@pytest.mark.parametrize("distance", [70, 1e4, 1e100, 1e300])
@pytest.mark.parametrize("spread", [0, 1e-6, 1])
def test_the_prior_comes_back_far_from_the_data(kind, distance, spread, rng):
    gp, dense = make(kind, rng)
    prior, noise = dense.kernels.variances.sum(axis=1), dense.kernels.noise_variances
    x, zeros = np.full((1, 3), distance), np.zeros((1, 2))
    expected = {
        "mean": zeros,
        "variance": [prior],
        "matched mean": zeros,
        "matched cov": [np.diag(prior)],
        "matched cross": np.zeros((1, 3, 2)),
        "emc": [prior / (prior + noise)],
        "emoc": zeros,
        "variance_reduction": zeros,
        "mutual_information": zeros,
    }
    for name, result in everything(gp, x, dense.basis, [spread * random_cov(rng, 3)]).items():
        assert_close(result, expected[name], rtol=1e-14, atol=1e-15)


@pytest.mark.parametrize("kind", KINDS)
def test_moments_stay_right_on_the_way_out_of_the_data(kind, rng):
    gp, dense = make(kind, rng, size=7)
    means, cov = np.outer(np.geomspace(1, 300, 25), [1, -0.5, 0.3]), 30 * random_cov(rng, 3)
    expected = [textbook_moments(dense, mean, cov)[1] for mean in means]
    assert_close(gp.moment_match(means, [cov] * 25).cov, expected)


def test_inputs_near_1e9_lose_no_digits(rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 27)
    offset = np.array([1e9, -1.7e9, 0.0])
    x, queries = x + offset, rng.normal(size=(14, 3)) + offset
    covs = [0.1 * random_cov(rng, 3)] * 14
    far = everything(public(kernels, x, y), queries, x, covs)
    near = everything(public(kernels, x - offset, y), queries - offset, x - offset, covs)
    for name, result in far.items():
        assert_close(result, near[name], rtol=1e-11, atol=1e-13)
    assert_close(far["mean"], Dense.exact(kernels, x, y).mean(queries))


def test_coinciding_points_without_noise_are_an_error_that_suggests_the_cure():
    with pytest.raises(PataError, match=r"at row 1;.*larger noise_variance"):
        Posterior.exact([0, 0], [1, 2], lengthscales=1, signal_variance=1, noise_variance=1e-30)


def test_weights_that_overflow_are_an_error():
    with pytest.raises(PataError, match="overflow; rescale y"):
        Posterior.exact([0], [1e300], lengthscales=1, signal_variance=1e-20, noise_variance=1e-20)


def test_a_result_that_overflows_is_an_error_that_gives_the_place():
    gp = Posterior.exact([0], [1], lengthscales=1, signal_variance=1e100, noise_variance=1e99)
    with pytest.raises(PataError, match=r"result\[0, 0\] overflows"):
        gp.emc([5], p=20)
