"""Either prior with any inference, through MetaGP."""

import pickle
from functools import cache

import numpy as np
import pytest

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, curve, fit, rmse, started, swing, truth

SPARSE = {"inducing_points": 24}
INFERENCES = {
    "exact": {"train_steps": 25},
    "collapsed": SPARSE | {"train_steps": 10},
    "variational": SPARSE | {"train_steps": 150, "adapt_steps": 10, "learning_rate": 0.05},
}
STATES = swing(UNSEEN).states
EVERY_MODEL = pytest.mark.parametrize(
    ("prior", "inference"), [(p, i) for p in ("config", "standard") for i in INFERENCES]
)


@cache
def model(family, prior, inference):
    return fit(family, prior=prior, inference=inference, **INFERENCES[inference])


def tiny(**options):
    return fit(swing, CONFIGS[:3], **{"train_steps": 3} | options)


def prediction(fitted, **known):
    return np.array(fitted.task(**known or {"config": UNSEEN}).step(STATES[:-1], CONTROLS))


@EVERY_MODEL
def test_a_curve_is_predicted_better_once_its_task_is_known(prior, inference):
    fitted = model(curve, prior, inference)
    blind = fitted.task().predict(X)
    for known in ({"config": UNSEEN}, {"data": curve(UNSEEN, X[::3])}):
        mean, variance = fitted.task(**known).predict(X)
        assert rmse(mean, truth(UNSEEN)) < 0.5 * rmse(blind.mean, truth(UNSEEN))
        assert (np.abs(mean.ravel() - truth(UNSEEN)) < 4 * np.sqrt(variance.ravel())).all()
        assert variance.mean() < blind.variance.mean()


@EVERY_MODEL
def test_a_trajectory_is_predicted_better_once_its_task_is_known(prior, inference):
    fitted = model(swing, prior, inference)
    blind = rmse(fitted.task().step(STATES[:-1], CONTROLS).mean, STATES[1:])
    for known in ({"config": UNSEEN}, {"data": swing(UNSEEN)}):
        task = fitted.task(**known)
        assert rmse(task.step(STATES[:-1], CONTROLS).mean, STATES[1:]) < 0.75 * blind
        mean, variance = task.rollout(STATES[0], CONTROLS)
        assert (np.abs(mean - STATES[1:]) < 4 * np.sqrt(variance)).all()


@pytest.mark.parametrize("inference", INFERENCES)
def test_adapting_finds_a_known_task_and_leaves_the_model_alone(inference):
    fitted = model(swing, "standard", inference)
    before, means = prediction(fitted), fitted.embeddings.mean
    found = fitted.task(data=swing(CONFIGS[1])).embedding
    assert np.linalg.norm(means - found.mean, axis=1).argmin() == 1
    assert 0 < np.linalg.eigvalsh(found.covariance).min() <= found.covariance.max() < 0.5
    np.testing.assert_array_equal(prediction(fitted), before)


@pytest.mark.parametrize("inference", INFERENCES)
def test_an_unknown_free_embedding_is_standard_normal(inference):
    mean, covariance = model(curve, "standard", inference).task().embedding
    np.testing.assert_allclose(mean, 0)
    np.testing.assert_allclose(covariance, np.eye(2), atol=1e-9)


@pytest.mark.parametrize("inference", ["collapsed", "variational"])
def test_a_sparse_model_survives_pickling(inference):
    fitted = model(swing, "standard", inference)
    np.testing.assert_array_equal(
        prediction(pickle.loads(pickle.dumps(fitted))), prediction(fitted)
    )


@pytest.mark.parametrize("inference", INFERENCES)
def test_a_shared_kernel_is_the_same_for_every_output(inference):
    for is_shared in (True, False):
        fitted = tiny(inference=inference, shared_kernel=is_shared)
        kernels = fitted._require_fitted().fitted.gp.kernels
        for part in (kernels.variances, kernels.inverse_lengthscales):
            assert np.array_equal(*part) == is_shared
        assert np.isfinite(prediction(fitted, data=swing(UNSEEN))).all()


@pytest.mark.parametrize("inference", INFERENCES)
@pytest.mark.parametrize("lengths", [(1,), (1, 6, 3)], ids=str)
def test_very_little_data_without_configurations(inference, lengths):
    tasks = [swing(c, CONTROLS[:steps]) for c, steps in zip(CONFIGS, lengths, strict=False)]
    fitted = pata.MetaGP(prior="standard", inference=inference, train_steps=3, adapt_steps=2)
    assert (prediction(fitted.fit(tasks), data=swing(UNSEEN))[1] > 0).all()


def test_auto_leaves_exact_inference_when_the_data_outgrows_the_inducing_points():
    np.testing.assert_array_equal(
        prediction(tiny(inducing_points=30)), prediction(tiny(inference="exact", latent_dim=3))
    )
    np.testing.assert_array_equal(
        prediction(tiny(inducing_points=29)),
        prediction(tiny(inference="collapsed", inducing_points=29)),
    )


def test_auto_leaves_exact_inference_on_large_data():
    settings = pata.MetaGP()._settings
    assert [settings.inference_for(n) for n in (4000, 4001)] == ["exact", "collapsed"]


def test_every_variational_option_counts_and_the_seed_repeats():
    def adapted(**options):
        options = {"inference": "variational", "inducing_points": 6, "adapt_steps": 2} | options
        return prediction(tiny(**options), data=swing(UNSEEN))

    usual = adapted()
    np.testing.assert_array_equal(adapted(), usual)
    others = {"seed": 1, "batch_size": 4, "learning_rate": 0.1, "adapt_steps": 5, "train_steps": 5}
    for name, value in (others | {"inducing_points": 7}).items():
        assert not np.array_equal(adapted(**{name: value}), usual), name


@pytest.mark.parametrize("inference", ["collapsed", "variational"])
@pytest.mark.parametrize("family", [curve, swing])
def test_a_pending_task_lowers_its_own_variance_in_a_sparse_model(inference, family):
    sparse = pata.MetaGP(inference=inference, inducing_points=20, train_steps=5)
    study = started("var", family=family, model=sparse, candidates=9)
    picked = study.ask()
    while_pending = study.scores([picked])
    study.fail(picked, retry=True)
    assert while_pending < study.scores([picked])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"prior": "normal"}, "prior"),
        ({"inference": "sparse"}, "inference"),
        ({"inducing_points": 0}, "inducing_points"),
        ({"inducing_points": 9, "inference": "exact"}, "inducing_points"),
        ({"batch_size": 8}, "batch_size"),
        ({"inference": "variational", "learning_rate": 0}, "learning_rate"),
        ({"shared_kernel": "no"}, "shared_kernel"),
    ],
)
def test_a_bad_option_is_named(options, named):
    with pytest.raises(pata.PataError, match=named):
        pata.MetaGP(**options)
