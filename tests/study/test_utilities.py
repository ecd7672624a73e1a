"""Scores against their formulas, as far as public predictions and embeddings reach."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import pata
from families import CONFIGS, CONTROLS, X, pool, started, swing, truth, unit
from gp.reference import gram, noisy_gram

ROWS = pool().configs
POINT = [1.3]
LATENT = pata.MetaGP(latent_dim=3)  # It predicts with the GP that the latent tactics score.


def noisy(config):
    """Noise keeps the embedding's own uncertainty a small part of a prediction's."""
    noise = np.random.default_rng(int(10 * config["gain"] + config["shift"])).normal(0, 0.1, 9)
    return pata.Samples(X, truth(config) + noise)


def embeddings(model):
    return np.array([model.task(config=row).embedding.mean for row in ROWS])


def noisy_variances(study, x):
    """Per row of the pool, standardised and summed over x."""
    model, scale = study.model, np.var([task.data.y for task in study.tasks])
    return np.array([model.task(config=row).predict(x).variance.sum() for row in ROWS]) / scale


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({}, 2),
        ({"metric": "manhattan"}, 1),
        ({"metric": "chebyshev"}, np.inf),
        ({"metric": "minkowski", "p": 3}, 3),
    ],
)
@pytest.mark.parametrize("name", ["gscs", "gsls"])
def test_greedy_tactics_score_the_nearest_distance(name, options, order):
    study = started(pata.Tactic(name, **options))
    if name == "gscs":
        points, known = unit(ROWS), unit(CONFIGS[:3])
    else:
        points, known = embeddings(study.model), study.model.embeddings.mean
    expected = np.linalg.norm(points[:, None] - known, order, axis=2).min(axis=1)
    np.testing.assert_allclose(study.scores(ROWS), expected, atol=1e-9)


def test_gmm_is_minus_the_log_density_of_the_mixture():
    study = started("gmm")
    points = embeddings(study.model)
    logs = [
        multivariate_normal(*q).logpdf(points) for q in zip(*study.model.embeddings, strict=True)
    ]
    np.testing.assert_allclose(study.scores(ROWS), np.log(3) - logsumexp(logs, axis=0), rtol=1e-7)


def test_var_is_the_predicted_variance_less_the_noise():
    study = started("var", family=noisy, told=4, probe=X[2:5])
    scores = study.scores(ROWS)
    noise = noisy_variances(study, X[2:5]) - scores
    assert noise.min() > 0
    assert np.ptp(noise) < 0.15 * np.ptp(scores)


def test_var_sums_over_the_inputs_seen_by_default():
    parts = sum(started("var", probe=x).scores(ROWS) for x in (X[:4], X[4:]))
    np.testing.assert_allclose(started("var").scores(ROWS), parts, rtol=1e-6)


def test_var_sums_over_the_predicted_steps():
    start, tactic = np.array([0.5, 0.0]), pata.Tactic("var", horizon=2)
    study = started(tactic, family=swing)
    second = study.model.task(config=ROWS[6]).step([start], CONTROLS[:1]).mean[0]
    probes = (start, CONTROLS[:1]), (second, CONTROLS[1:2])
    parts = sum(started(tactic, family=swing, probe=p).scores(ROWS[6:7]) for p in probes)
    np.testing.assert_allclose(study.scores(ROWS[6:7]), parts, rtol=0.02)


def test_imse_is_the_mean_fall_in_variance():
    study = started("var", space=pool(), family=noisy, probe=X[2:5], model=LATENT)
    before, pick = study.scores(ROWS), study.ask()
    fall = (before - study.scores(ROWS)).mean() / 3
    score = started("imse", space=pool(), family=noisy, probe=X[2:5], model=LATENT).scores([pick])
    np.testing.assert_allclose(score, fall, rtol=0.1)


def test_emoc_is_its_formula_on_dense_matrices():
    study = started("emoc", space=pool(), family=swing, probe=([0.5, 0.0], CONTROLS[:1]))
    fitted = study.model._fitted.fitted
    gp, x = fitted.gp, fitted.scaling.step_inputs(np.array([[0.5, 0.0]]), CONTROLS[:1])
    assert not gp.covariance.uses_free  # So the reference points are the pool's own.
    points = gp.gains.inputs(np.hstack([x.repeat(len(ROWS), axis=0), embeddings(study.model)]))
    expected = 0
    for output, noise in enumerate(gp.kernels.noise_variances):
        cross = gram(gp.kernels, output, gp.basis.points, points)
        solved = np.linalg.solve(noisy_gram(gp.kernels, output, gp.basis.points), cross)
        covariance = gram(gp.kernels, output, points, points) - cross.T @ solved
        variance = covariance.diagonal()
        expected += np.sqrt((covariance**2).mean(axis=0)) / (variance + noise) * variance
    np.testing.assert_allclose(study.scores(ROWS), expected, rtol=1e-5)


def test_mi_of_a_lone_candidate_is_half_its_log_variance():
    study = started("mi", space=pool(), family=swing, probe=([0.5, 0.0], CONTROLS[:1]))
    scores, fitted = (
        np.concatenate([study.scores([row]) for row in ROWS]),
        study.model._fitted.fitted,
    )
    gp, x = fitted.gp, fitted.scaling.step_inputs(np.array([[0.5, 0.0]]), CONTROLS[:1])
    points = gp.gains.inputs(np.hstack([x.repeat(len(ROWS), axis=0), embeddings(study.model)]))
    expected = 0
    for output, noise in enumerate(gp.kernels.noise_variances):
        cross = gram(gp.kernels, output, gp.basis.points, points)
        solved = np.linalg.solve(noisy_gram(gp.kernels, output, gp.basis.points), cross)
        prior = gram(gp.kernels, output, points, points).diagonal() + noise
        expected += 0.5 * np.log(1 - (cross * solved).sum(axis=0) / prior)
    np.testing.assert_allclose(scores, expected, rtol=1e-4)
