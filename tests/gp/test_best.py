"""The best of many, against scoring all."""

import itertools
import logging

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

import pata
from pata.gp import Grid, Posterior, _best, _native
from pata.support import _progress


@pytest.fixture(autouse=True)
def always_sieve(monkeypatch):
    monkeypatch.setattr(_best, "_WORTHWHILE", 0)
    monkeypatch.setattr(_best, "_CHUNK", 1500)


def some_gp(seed, kernel="se"):
    rng = np.random.default_rng(seed)
    x = rng.normal(1e3 * (seed % 2), 1, (rng.choice([5, 70, 130]), rng.integers(1, 6)))
    y, noise = np.sin(x @ rng.normal(size=(x.shape[1], 2))), 10 ** rng.uniform(-8, -1)
    lengths = rng.uniform(0.3, 3, (2, x.shape[1]))
    gp = Posterior.exact(
        x, y, lengthscales=lengths, signal_variance=[1, 3], noise_variance=noise, kernel=kernel
    )
    return gp, x.mean(axis=0) + rng.normal(size=(6000, x.shape[1]))


@pytest.mark.parametrize("kernel", ["se", "matern32"])
@pytest.mark.parametrize("seed", range(8))
def test_the_best_are_those_of_scoring_all(seed, kernel):
    gp, points = some_gp(seed, kernel)
    mean, variance = gp.predict(points)
    sd = np.sqrt(variance)
    z = (mean - 0.5) / np.maximum(sd, 1e-30)
    for name, options, parts in (
        ("variance", {}, variance),
        ("ucb", {"beta": 1.5, "maximize": False}, 1.5 * sd - mean),
        ("ucb", {"beta": -1}, mean - sd),
        ("ei", {"best": 0.5}, (mean - 0.5) * norm.cdf(z) + sd * norm.pdf(z)),
    ):
        rows, scores = gp.best(points, name, k=7, **options)
        assert_array_equal(rows, np.argsort(-parts.sum(axis=1), kind="stable")[:7])
        assert_allclose(scores, parts.sum(axis=1)[rows], rtol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_rough_mean_lies_within_its_bound(seed):
    gp, points = some_gp(seed)
    points[::50] *= 30
    middle, error = gp._core.enclose_mean(points)
    assert (np.abs(middle - gp.predict(points).mean) <= error).all()
    assert np.median(error / np.abs(gp._core.weights()).sum(axis=1)) < 1e-2


def test_expected_improvement_keeps_its_digits_in_the_tail():
    z = np.linspace(-35, 6, 83)[:, None]
    with mpmath.workdps(60):
        expected = [float(mpmath.npdf(v) + v * mpmath.ncdf(v)) for v in map(mpmath.mpf, z[:, 0])]
    assert_allclose(_native.core.expected_improvement(z, 1 + 0 * z)[:, 0], expected, rtol=1e-11)


def test_ties_threads_and_the_other_utilities():
    gp, points = some_gp(2)
    first = gp.best(points, "ucb").rows[0]
    for threads in (1, 3):
        pata.set_num_threads(threads)
        assert gp.best(np.tile(points, (2, 1)), "ucb", k=2).rows.tolist() == [first, first + 6000]
    found = gp.best(points, "emoc", reference=points[:9], p=1, k=3).rows
    assert_array_equal(found, np.argsort(-gp.emoc(points, points[:9], 1).sum(axis=1))[:3])
    assert len(gp.best(points[:2], "emc", k=5).rows) == 2


def test_a_grid_is_its_points_and_reports_progress(caplog, monkeypatch):
    monkeypatch.setattr(_progress, "_PATIENCE", 0)
    gp, points = some_gp(0)
    axes = [np.linspace(-2, 2, 4 + index) for index in range(points.shape[1])]
    grid, whole = Grid(axes), np.array(list(itertools.product(*axes)))
    assert_array_equal(grid[:], whole)
    assert_array_equal(grid[[-1, 3]], whole[[-1, 3]])
    with caplog.at_level(logging.INFO, "pata"):
        assert_array_equal(gp.best(grid, "ei", best=1, k=4), gp.best(whole, "ei", best=1, k=4))
    assert "scoring" in caplog.text
    assert Grid([np.arange(1000)] * 5)[10**15 - 2].tolist() == [999, 999, 999, 999, 998]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ei", {}, "needs best="),
        ("variance", {"beta": 1}, "no effect"),
        ("ucb", {"k": 0}, "k is 0"),
    ],
)
def test_bad_options_are_named(name, options, message):
    gp, points = some_gp(0)
    with pytest.raises(pata.PataError, match=message):
        gp.best(points, name, **options)
