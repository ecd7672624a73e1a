"""Means, variances and covariances, and conditioning on more points."""

import numpy as np
import pytest

from gp.cases import KINDS, SIZES, Inducing, assert_close, make, public, random_data, random_kernels
from gp.reference import Dense, mp
from pata import PataError
from pata.gp import Posterior


def assert_matches(core, dense, x):
    mean, variance = core.predict(x)
    assert_close(mean, dense.mean(x))
    assert_close(variance, dense.variance(x))
    assert_close(core.mean(x), dense.mean(x))
    assert_close(core.covariance(x), np.concatenate(dense.covariance(x, x)))
    assert_close(core.weights(), dense.weights)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", SIZES)
def test_any_basis_size_matches_dense_algebra(kind, size, rng):
    gp, dense = make(kind, rng, size)
    assert_matches(gp._core, dense, rng.normal(size=(29, 3)))


@pytest.mark.parametrize("kind", KINDS)
def test_any_number_of_queries_matches_dense_algebra(kind, rng):
    gp, dense = make(kind, rng)
    for count in SIZES:
        assert_matches(gp._core, dense, rng.normal(size=(count, 3)))


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (1, 4), (9, 1), (30, 3)])
def test_any_number_of_inputs_and_outputs(inputs, outputs, rng):
    gp, dense = make("exact", rng, 27, inputs, outputs)
    x = dense.basis + rng.normal(0, 0.1, dense.basis.shape)
    prediction = gp.predict(x)
    assert_close(prediction.mean, dense.mean(x))
    assert_close(prediction.variance, dense.variance(x))


def test_the_kernel_keeps_its_relative_accuracy_in_the_tail():
    gp = Posterior.exact([0], [4], lengthscales=1, signal_variance=3, noise_variance=1)
    x = np.linspace(0, 37, 300)
    expected = np.array([3 * mp.exp(-(mp.mpf(each) ** 2) / 2) for each in x], dtype=float)
    error = np.abs(gp.predict(x).mean[:, 0] / expected - 1)
    # Rounding the exponent alone costs a few x^2 / 2 units in the last place.
    assert np.all(error < 1e-15 * (1 + x**2 / 2))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("added", [0, 1, 14, 30])
def test_conditioning_matches_a_refit(size, added, rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, size + added)
    gp = public(kernels, x[:size], y[:size]).condition(x[size:], y[size:])
    assert_matches(gp._core, Dense.exact(kernels, x, y), rng.normal(size=(7, 3)))


def test_conditioning_a_point_at_a_time_matches_a_refit(rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 50)
    x[40:] = x[:10]  # replicates
    gp = public(kernels, x[:0], y[:0])
    for point, value in zip(x, y, strict=True):
        gp = gp.condition([point], [value])
    assert_matches(gp._core, Dense.exact(kernels, x, y), rng.normal(size=(7, 3)))


def test_branches_of_one_posterior_do_not_disturb_each_other(rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 40)
    trunk = public(kernels, x[:27], y[:27])
    left, right = trunk.condition(x[27:33], y[27:33]), trunk.condition(x[33:], y[33:])
    for gp, rows in [(trunk, np.r_[:27]), (left, np.r_[:33]), (right, np.r_[:27, 33:40])]:
        assert_matches(gp._core, Dense.exact(kernels, x[rows], y[rows]), x)


@pytest.mark.parametrize("size", [1, 5, 24, 31])
@pytest.mark.parametrize("added", [0, 1, 26])
def test_sparse_conditioning_is_a_kalman_update(size, added, rng):
    inducing, (x, y) = Inducing.random(rng, size), random_data(rng, added)
    before, queries = inducing.core(), rng.normal(size=(7, 3))
    assert_matches(before.condition(x, y), inducing.observe(x, y).dense(), queries)
    assert_matches(before, inducing.dense(), queries)


@pytest.mark.parametrize("size", [1, 5, 24, 31])
@pytest.mark.parametrize("kept", [0, 3, 29])
def test_withdrawing_leaves_the_posterior_of_the_other_points(size, kept, rng):
    inducing, (x, y) = Inducing.random(rng, size), random_data(rng, 30)
    gone = rng.permutation(np.arange(kept, 30))
    core = inducing.observe(x, y).core().withdraw(x[gone], y[gone])
    assert_matches(core, inducing.observe(x[:kept], y[:kept]).dense(), rng.normal(size=(7, 3)))


def test_withdrawing_more_than_was_seen_fails_and_changes_nothing(rng):
    inducing = Inducing.random(rng, 27)
    core = inducing.core()
    with pytest.raises(PataError, match="not positive definite"):
        core.withdraw(inducing.basis, np.zeros((27, 2)))
    assert_matches(core, inducing.dense(), inducing.basis)


def test_an_exact_posterior_cannot_withdraw(rng):
    gp, dense = make("exact", rng)
    with pytest.raises(PataError, match="only a sparse posterior"):
        gp._core.withdraw(dense.basis[:1], np.zeros((1, 2)))


def test_repr_gives_the_sizes(rng):
    assert repr(make("exact", rng)[0]) == "<Posterior: 27 points, 3 inputs, 2 outputs>"
