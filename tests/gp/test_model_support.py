"""The parts of the core that only the meta-model calls."""

import numpy as np
import pytest

from gp.cases import KINDS, assert_close, make


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_of_the_mean(kind, rng):
    gp, dense = make(kind, rng)
    x = rng.normal(size=(14, 3))
    mean, gradient = gp._core.linearise(x)
    slopes = [(dense.mean(x + step) - dense.mean(x - step)) / 2e-5 for step in 1e-5 * np.eye(3)]
    assert_close(mean, dense.mean(x))
    assert_close(gradient.reshape(14, 2, 3), np.stack(slopes, axis=-1), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(("first", "count"), [(0, 27), (5, 9), (12, 12), (26, 1)])
def test_a_block_of_the_precision(first, count, rng):
    gp, dense = make("summed", rng)
    block = slice(first, first + count)
    found = gp._core.precision_block(first, count).reshape(2, count, count)
    assert_close(found, dense.b[:, block, block])


@pytest.mark.parametrize("kind", KINDS)
def test_the_cross_covariance(kind, rng):
    gp, dense = make(kind, rng)
    x, reference = rng.normal(size=(14, 3)), rng.normal(size=(5, 3))
    found = gp._core.cross_covariance(reference, x).reshape(2, 14, 5)
    assert_close(found, dense.covariance(x, reference))


@pytest.mark.parametrize("group", [1, 13])
def test_a_whole_weight_counts_as_repeating_the_reference(group, rng):
    gp, _ = make("exact", rng)
    x, reference = rng.normal(size=(26, 3)), rng.normal(size=(15, 3))
    counts = rng.integers(0, 4, 15)
    weights = np.tile(counts[:, None] / counts.mean(), 2)
    repeated = gp._core.variance_reduction(x, reference.repeat(counts, axis=0), group)
    assert_close(gp._core.variance_reduction(x, reference, group, weights), repeated)


@pytest.mark.parametrize("kind", ["exact", "sparse"])
def test_a_large_basis_is_solved_in_batches_to_the_same_result(kind, rng):
    gp, dense = make(kind, rng, size=413)
    x, reference = rng.normal(size=(200, 3)), rng.normal(size=(9, 3))
    variance = dense.variance(x)
    noisy = variance + dense.kernels.noise_variances
    gains = np.sqrt(((dense.b @ dense.columns(x)) ** 2).sum(axis=1) + 1).T
    assert_close(gp.predict(x).variance, variance, rtol=1e-7)
    assert_close(gp.emc(x), gains * variance / noisy, rtol=1e-7)
    reduction = (dense.covariance(reference, x) ** 2).mean(axis=1).T / noisy
    assert_close(gp.variance_reduction(x, reference), reduction, rtol=1e-6)
    np.testing.assert_array_equal(gp.emc(x)[:3], gp.emc(x[:3]))
