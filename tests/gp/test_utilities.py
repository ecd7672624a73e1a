"""What observing a point would change, against refits that do observe it."""

import numpy as np
import pytest

from gp.cases import KINDS, SIZES, assert_close, make, public, random_data, random_kernels
from gp.reference import Dense, abs_moments, precise

POWERS = [0.5, 1, 2, 3.7, 20]


def power_mean(values, p, axis):
    return np.mean(np.abs(values) ** p, axis=axis) ** (1 / p)


class Refits:
    """An exact posterior, refitted with each candidate in turn at one unit above its mean.

    Changes are linear in the surprise, so these give them per unit of it.
    """

    def __init__(self, rng, size=27, candidates=14, references=17):
        kernels, (x, y) = random_kernels(rng), random_data(rng, size)
        self.gp, self.dense = public(kernels, x, y), Dense.exact(kernels, x, y)
        self.x, self.reference = rng.normal(size=(candidates, 3)), rng.normal(size=(references, 3))
        self.after = [
            Dense.exact(kernels, np.vstack([x, point]), np.vstack([y, mean + 1]))
            for point, mean in zip(self.x, self.dense.mean(self.x), strict=True)
        ]

    def weight_change(self, p):
        before = np.pad(self.dense.weights, [(0, 0), (0, 1)])
        return np.linalg.norm([after.weights - before for after in self.after], ord=p, axis=2)

    def mean_change(self, p):
        means = np.array([after.mean(self.reference) for after in self.after])
        return power_mean(means - self.dense.mean(self.reference), p, axis=1)

    def variance_change(self):
        variances = np.array([after.variance(self.reference) for after in self.after])
        return np.mean(self.dense.variance(self.reference) - variances, axis=1)

    def assert_scores(self, p):
        surprise = abs_moments(0, self.dense.variance(self.x), p)
        assert_close(self.gp.emc(self.x, p), self.weight_change(p) * surprise, atol=0)
        assert_close(
            self.gp.emoc(self.x, self.reference, p), self.mean_change(p) * surprise, atol=0
        )
        assert_close(self.gp.variance_reduction(self.x, self.reference), self.variance_change())


@pytest.mark.parametrize("p", POWERS)
def test_any_power_matches_refits(p, rng):
    Refits(rng).assert_scores(p)


@pytest.mark.parametrize("size", SIZES)
def test_any_basis_size_matches_refits(size, rng):
    Refits(rng, size).assert_scores(2)


@pytest.mark.parametrize("count", SIZES[1:])
def test_any_number_of_candidates_and_references_matches_refits(count, rng):
    Refits(rng, 7, candidates=count, references=count).assert_scores(3)


def test_the_default_power_is_two(rng):
    gp, dense = make("exact", rng)
    x = dense.basis
    assert_close(gp.emc(x), gp.emc(x, p=2), rtol=0, atol=0)
    assert_close(gp.emoc(x, x), gp.emoc(x, x, p=2), rtol=0, atol=0)


@pytest.mark.parametrize("p", POWERS)
def test_label_moments_set_the_surprise(p, rng):
    case = Refits(rng, candidates=26)
    labels = rng.normal(size=(26, 2)), rng.uniform(0, 1, (26, 2)) ** 4
    labels[1][0] = 0.0
    surprise = abs_moments(labels[0] - case.dense.mean(case.x), labels[1], p)
    assert_close(case.gp._core.emc(case.x, p, labels), case.weight_change(p) * surprise, atol=0)
    emoc = case.gp._core.emoc(case.x, case.reference, p, labels)
    assert_close(emoc, case.mean_change(p) * surprise, atol=0)


@pytest.mark.parametrize("kind", ["summed", "sparse"])
@pytest.mark.parametrize("p", [1, 2, 3.7])
def test_sums_of_terms_and_sparse_posteriors_match_the_definitions(kind, p, rng):
    gp, dense = make(kind, rng)
    x, reference = rng.normal(size=(29, 3)), rng.normal(size=(17, 3))
    noisy = dense.variance(x) + dense.kernels.noise_variances
    factor = abs_moments(0, dense.variance(x), p) / noisy
    direction = np.concatenate([dense.b @ dense.columns(x), -np.ones((2, 1, 29))], axis=1)
    assert_close(gp.emc(x, p), np.linalg.norm(direction, ord=p, axis=1).T * factor)
    cross = dense.covariance(reference, x)
    assert_close(gp.emoc(x, reference, p), power_mean(cross, p, axis=1).T * factor)
    assert_close(gp.variance_reduction(x, reference), np.mean(cross**2, axis=1).T / noisy)


@pytest.mark.parametrize("p", [0.005, 100])
def test_emoc_stays_in_range_at_the_extreme_powers(p, rng):
    """A power mean lies between its extremes, whatever its sum of powers would come to."""
    gp, dense = make("exact", rng)
    x, reference = rng.normal(size=(2, 3)), rng.normal(size=(100, 3))
    size = power_mean(precise(dense.covariance(reference, x)), p, axis=1).T
    noisy = dense.variance(x) + dense.kernels.noise_variances
    expected = size / noisy * abs_moments(0, dense.variance(x), p)
    assert_close(gp.emoc(x, reference, p), expected, atol=0)


@pytest.mark.parametrize("group", [1, 2, 5, 12, 13, 25])
def test_a_group_reduces_the_variance_as_a_refit_with_all_of_it_does(group, rng):
    kernels, (x, y) = random_kernels(rng), random_data(rng, 27)
    groups, reference = rng.normal(size=(3, group, 3)), rng.normal(size=(29, 3))
    groups[0] = groups[0, 0]  # a trajectory that stands still
    before = Dense.exact(kernels, x, y).variance(reference)
    refits = [Dense.exact(kernels, np.vstack([x, g]), np.zeros((27 + group, 2))) for g in groups]
    expected = [np.mean(before - refit.variance(reference), axis=0) for refit in refits]
    core = public(kernels, x, y)._core
    assert_close(core.variance_reduction(np.concatenate(groups), reference, group), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [0, 27])
@pytest.mark.parametrize("group", [5, 26])
def test_a_group_reduces_the_variance_as_gaussian_conditioning_does(kind, size, group, rng):
    gp, dense = make(kind, rng, size)
    x, reference = rng.normal(size=(group, 3)), rng.normal(size=(17, 3))
    noise = dense.kernels.noise_variances[:, None, None] * np.eye(group)
    cross = dense.covariance(x, reference)
    falls = (cross * np.linalg.solve(dense.covariance(x, x) + noise, cross)).sum(axis=1)
    assert_close(gp._core.variance_reduction(x, reference, group), [falls.mean(axis=1)])


def test_no_candidates_give_no_scores(rng):
    gp, dense = make("exact", rng)
    x = np.empty((0, 3))
    assert gp.emc(x).shape == (0, 2)
    assert gp.emoc(x, dense.basis).shape == (0, 2)
    assert gp.variance_reduction(x, dense.basis).shape == (0, 2)
    assert gp._core.variance_reduction(x, dense.basis, 5).shape == (0, 2)
