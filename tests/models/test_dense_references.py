"""Each fast path of the models, against the same formula on dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

import pata
from families import CONFIGS, UNSEEN, X, fit, log_of, truth
from pata.models.core._lookahead import DRAWS
from pata.tasks import Probe


def matern(r):
    return (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r)


def dense_kernel(h, a, b):
    """The docstring's formula, for categories, which have no spacing."""
    gaps = np.linalg.norm(a[:, None] - b, axis=3)
    r = np.linalg.norm(gaps * h.relevances, axis=2) / h.lengthscale
    linear = np.einsum("ipk,jpk,p->ij", a - 0.5, b - 0.5, h.relevances**2)
    additive = matern(gaps / h.additive_lengthscale) @ h.additive_variances
    additive += h.own_variance * (r == 0)
    return 1 + h.joint_variance * matern(r) + 4 * h.linear_variance * linear + additive


def test_the_gp_over_configurations_and_its_held_out_groups():
    rng = np.random.default_rng(0)
    configs = [{"a": a, "b": b} for a in "xyz" for b in "uvw"][:8] * 2
    gp = pata.MetaGP().fit(rng.normal(size=16).tolist(), configs)._fitted.outputs[0].gp
    x, y, rows = gp.features.reshape(16, 2, 4), gp.scores[:, 0], np.arange(16)
    means, variances, errors = [], [], []
    for index in range(gp.weights.size):
        h = gp.hyperparameters.take(index)
        gram = dense_kernel(h, x, x)
        noisy = gram + h.noise * np.eye(16)
        means.append(gram @ np.linalg.solve(noisy, y))
        variances.append((gram - gram @ np.linalg.solve(noisy, gram)).diagonal())
        rests = [rows // 2 != row // 2 for row in rows]
        errors.append(
            y - [gram[i, r] @ np.linalg.solve(noisy[r][:, r], y[r]) for i, r in enumerate(rests)]
        )
    found = gp.components(gp.features)
    np.testing.assert_allclose(found[0][:, 0].T, means, atol=1e-8)
    np.testing.assert_allclose(found[1][:, 0].T, gp.scales.T * variances, atol=1e-8)
    np.testing.assert_allclose(gp.held_out.errors, gp.weights @ errors, atol=1e-8)


@pytest.fixture(scope="module")
def curves():
    rng = np.random.default_rng(0)
    return fit(lambda c: pata.Samples(X, rng.normal(truth(c) * rng.normal(1, 0.1), 0.05)))


def test_a_held_out_curve_is_what_the_gp_of_the_others_predicts(curves):
    gp = curves._fitted.outputs[0].moved
    is_own = gp.points.tasks == 2
    rest, x = replace(gp, points=gp.points.take(~is_own)), gp.points.x[is_own]
    vars(rest)["scale"] = gp.scale
    (mean,), (joint,) = rest.joints(gp.features[[2]], x)
    found = gp.held_out(np.flatnonzero(is_own))
    np.testing.assert_allclose(found[0], mean, atol=1e-6)
    np.testing.assert_allclose(found[1], joint + np.diag(gp.noise(x)), atol=1e-6)


@pytest.mark.parametrize("points", [6, 200])
def test_drawn_curves_have_the_stacks_mean_and_covariance(curves, points):
    family, x = curves._fitted, np.linspace(0, 2, points)[:, None]
    table, output = family.schema.table([UNSEEN]), family.outputs[0]
    draws = family.lookahead(Probe(None, x), table[:0]).sample(table, DRAWS)[0, :, :, 0]
    mean, variance = curves.task(UNSEEN).predict(x)
    joint = output.joints(family.features(table), x / 2)[1][0] * output.extent.span**2
    assert (joint.diagonal() < variance[:, 0]).all()
    np.testing.assert_allclose(draws.mean(axis=0), mean[:, 0], atol=0.2 * variance.min() ** 0.5)
    np.testing.assert_allclose(np.cov(draws.T, ddof=0), joint, atol=0.02 * joint.max())


def test_the_weights_of_equations_have_the_dense_posterior():
    dynamics = fit(log_of, CONFIGS[:4])._fitted.dynamics
    prior, (count, size) = dynamics.prior, dynamics.information_vector.shape
    order = np.arange(count * size).reshape(size, count).T.ravel()  # system by system
    covariance = block_diag(*prior.roots @ prior.roots.transpose(0, 2, 1))[order][:, order]
    information = block_diag(*dynamics.information)
    expected = np.linalg.solve(np.eye(len(order)) + covariance @ information, covariance)
    mean, spread = dynamics.posterior.of_system(0)
    np.testing.assert_allclose(spread, expected[:size, :size], atol=1e-4 * spread.max())
    wanted = (expected @ dynamics.information_vector.ravel())[:size]
    np.testing.assert_allclose(mean, wanted, atol=1e-3 * np.abs(mean).max())
