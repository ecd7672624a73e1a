"""E|z|^p of a Gaussian."""

import numpy as np
import pytest

from gp.cases import SIZES, assert_close
from gp.reference import abs_moments, mp
from pata import PataError
from pata.gp import abs_moment

# The core changes series where m / t is the root of 72.
RATIOS = np.concatenate(
    [
        np.geomspace(1e-12, 1e12, 25),
        np.linspace(0, 14, 29),
        np.sqrt(72) * (1 + np.array([-1e-3, -1e-15, 0, 1e-15, 1e-3])),
    ]
)


def assert_accurate(mean, variance, p):
    assert_close(abs_moment(mean, variance, p), abs_moments(mean, variance, p), rtol=1e-12, atol=0)


@pytest.mark.parametrize("p", [1e-9, 0.01, 0.5, 1, 1.5, 2 - 1e-9, 2, 3, 4, 7.3, 13, 19.99, 20])
def test_twelve_digits_at_any_ratio_of_mean_to_deviation(p):
    assert_accurate(-0.7 * RATIOS, 0.49, p)


def test_twelve_digits_with_a_power_for_each_element(rng):
    deviation = 10 ** rng.uniform(-6, 6, 300)
    assert_accurate(deviation * rng.normal(0, 8, 300), deviation**2, rng.uniform(0, 20, 300))


@pytest.mark.parametrize("p", [33.3, 99, 100])
def test_the_largest_powers(p):
    assert_accurate(RATIOS[RATIOS < 200], 1.0, p)


@pytest.mark.parametrize(
    ("mean", "variance", "p"),
    [(1e100, 1e-120, 1.5), (1e-200, 1e300, 1.5), (1e-150, 1e-300, 1.5), (1e15, 1e-40, 20)],
)
def test_extreme_scales(mean, variance, p):
    assert_accurate(mean, variance, p)


@pytest.mark.parametrize(("mean", "variance", "p"), [(2e-15, 1e-31, 20), (0.0, 1e-7, 100)])
def test_a_result_in_range_survives_an_underflow_of_the_deviations_power(mean, variance, p):
    assert abs_moments(mean, variance, p) > 1e-300
    assert_accurate(mean, variance, p)


@pytest.mark.parametrize(("mean", "variance", "p"), [(0.4, 2.5, 0.5), (-3, 0.25, 1), (2, 9, 7.3)])
def test_against_the_defining_integral(mean, variance, p):
    with mp.workdps(18):
        integral = mp.quad(
            lambda z: abs(z) ** p * mp.npdf(z, mean, variance**0.5), [-60, -8, -3, 0, 8, 60]
        )
    assert_close(abs_moment(mean, variance, p), float(integral), rtol=1e-12, atol=0)


@pytest.mark.parametrize("p", [0.3, 1, 2, 5])
def test_no_variance_leaves_the_power_of_the_mean(p):
    mean = np.array([-2.5, 0.0, 1e-8, 3.0])
    assert_close(abs_moment(mean, 0, p), np.abs(mean) ** p, rtol=1e-15, atol=0)


@pytest.mark.parametrize("size", SIZES)
def test_any_length_and_runs_of_equal_powers(size, rng):
    assert_accurate(rng.normal(size=size), rng.uniform(size=size), 1 + np.arange(size) // 7)


def test_broadcasts_like_a_ufunc():
    assert_accurate([[[-1]], [[2]]], [[0.0], [0.5], [4.0]], [0.5, 1, 2, 3])
    assert_accurate([1, 2], 1, [[3]])
    assert isinstance(abs_moment(1, 1, 3), float)


def test_overflow_is_an_error_that_gives_the_place():
    with pytest.raises(PataError, match=r"result\[1\] overflows"):
        abs_moment([1, 1e200], 1, 3)
