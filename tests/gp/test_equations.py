"""The core's integration and filtering, against SciPy's solver and dense Gaussian algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.stats import multivariate_normal

from pata.gp import _native

LINE, SINE, TANH = 0, 2, 3
SCALED, GAIN, PLAIN = 0, 1, 2
COST, PATH, SMOOTHED = 0, 1, 2


def oscillator(curve):
    """q' = v, and v' = exp(w3) (w0 curve(q) + w1 v + w2 u). The reading is q."""
    ridges = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    terms = [[2, SCALED, 2, 0, 0], [2, SCALED, 3, 0, 0], [2, SCALED, 1, 0, 0]]
    terms += [[2, GAIN, 0, 0, 0], [1, PLAIN, 3, 0, 0]]
    curves = [LINE, LINE, curve, LINE]
    return _native.core.Equations(1, 1, curves, ridges, np.array([1.0, 0, 0, 0]), terms)


WEIGHTS = np.array([-2.0, -0.3, 0.8, 0.2, 1.0])


@pytest.mark.parametrize(("curve", "function"), [(SINE, np.sin), (TANH, np.tanh)])
def test_paths_are_those_of_an_adaptive_solver(rng, curve, function):
    starts, controls = rng.normal(size=(37, 2)), rng.normal(size=(37, 4))
    schedule = [0.05] * 20, np.arange(4).repeat(5).tolist(), [5, 10, 15, 20]
    found = oscillator(curve).integrate(WEIGHTS, starts, controls, *schedule)
    for state, own, path in zip(starts, controls, found, strict=True):
        for u, reading in zip(own, path, strict=True):

            def rates(_, s, u=u):
                return s[1], np.exp(0.2) * (-2 * function(s[0]) - 0.3 * s[1] + 0.8 * u)

            state = solve_ivp(rates, (0, 0.25), state, rtol=1e-10, atol=1e-10).y[:, -1]
            assert reading == pytest.approx(state[0], abs=1e-4)


@pytest.fixture
def linear_log(rng):
    """A log with gaps and uneven steps, and the Gaussian that its noiseless readings have."""
    steps, controls = rng.uniform(0.02, 0.06, 40), rng.normal(size=(40, 1))
    rates = np.array([[0, 1, 0], np.exp(0.2) * WEIGHTS[:3], [0, 0, 0]])
    mean, root, means, roots = np.array([0.3, -0.2]), np.eye(2), [], []
    for step, control in zip(steps, controls, strict=True):
        means.append(mean[0])
        roots.append(root[0])
        move = expm(step * rates)[:2]
        mean, root = move @ np.append(mean, control), move[:, :2] @ root
    readings = rng.normal(means + np.array(roots) @ [0.5, -1], 0.1)[:, None]
    readings[[3, 4, 20, 38, 39]] = np.nan
    log = _native.core.Log(steps, readings, controls, np.zeros(1))
    return log, readings[:, 0], np.array(means), np.array(roots) @ np.array(roots).T


def filtered(log, weights=WEIGHTS):
    start = np.array([0.3, -0.2]), np.eye(2), np.zeros((2, 3))
    return oscillator(LINE).filter(weights, log, np.array([0.01]), np.zeros(2), *start, SMOOTHED)


def test_the_smoother_is_gaussian_conditioning(linear_log):
    log, y, mean, covariance = linear_log
    seen, found = np.isfinite(y), filtered(log)
    noisy = covariance[seen][:, seen] + 0.01 * np.eye(seen.sum())
    gain = np.linalg.solve(noisy, covariance[seen]).T
    assert_allclose(found.mean[:, 0], mean + gain @ (y - mean)[seen], atol=1e-3)
    assert_allclose(found.variance[:, 0], np.diag(covariance - gain @ covariance[seen]), rtol=0.01)
    density = multivariate_normal.logpdf(y[seen], mean[seen], noisy)
    assert found.cost == pytest.approx(-density - seen.sum() * np.log(2 * np.pi) / 2, abs=0.02)


def test_the_score_is_the_slope_of_the_cost_in_a_weight_that_leaves_the_gain_alone(linear_log):
    nudge = 1e-5 * np.eye(5)[2]
    slope = filtered(linear_log[0], WEIGHTS + nudge).cost - filtered(linear_log[0]).cost
    assert filtered(linear_log[0]).score[2] == pytest.approx(-slope / 1e-5, rel=0.05, abs=0.01)
