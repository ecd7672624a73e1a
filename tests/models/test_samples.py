"""MetaGP on families of curves."""

import numpy as np
import pytest

import pata
from families import CONFIGS, SPACE, UNSEEN, X, curve, fit, rmse, truth

FEW = curve(UNSEEN, X[[1, 4, 8]])


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.mark.parametrize(
    "known", [{"config": UNSEEN}, {"data": FEW}, {"config": UNSEEN, "data": FEW}], ids="+".join
)
def test_predicts_a_system_never_run(model, known):
    mean, variance = model.task(**known).predict(X)
    assert mean.shape == variance.shape == (len(X), 1)
    assert rmse(mean, truth(UNSEEN)) < 0.05
    assert (np.abs(mean[:, 0] - truth(UNSEEN)) < 4 * np.sqrt(variance[:, 0])).all()


def test_knowing_more_narrows_the_prediction(model):
    def spread(**known):
        return model.task(**known).predict(X).variance.mean()

    assert spread(config=UNSEEN, data=FEW) < spread(config=UNSEEN) < spread()
    assert spread(config=UNSEEN, data=FEW) < spread(data=FEW) < spread()


def test_knowing_nothing_covers_the_family(model):
    mean, variance = model.task().predict(X)
    curves = np.array([truth(config) for config in CONFIGS]).T
    assert (np.abs(curves - mean) < 3.5 * np.sqrt(variance)).all()


def test_uncertainty_grows_outside_the_space(model):
    tasks = [model.task(config={"gain": gain, "shift": 0}) for gain in (3, 5, 10, 1e6)]
    assert (np.diff([task.predict(X).variance.mean() for task in tasks]) > 0).all()


@pytest.mark.filterwarnings("ignore:.*check that its unit")
def test_adapting_leaves_the_model_alone(model):
    before = model.task(config=UNSEEN).predict(X)
    with pytest.warns(pata.PataWarning, match="contradicts"):
        model.task(config=UNSEEN, data=pata.Samples(X, -50 * X)).predict(X)
    model.embeddings.mean[:] = 0
    np.testing.assert_array_equal(model.task(config=UNSEEN).predict(X), before)
    assert model.embeddings.mean.any()


def test_a_task_is_a_snapshot():
    model = fit(configs=CONFIGS[:3])
    task = model.task(config=UNSEEN, data=FEW)
    before = task.predict(X)
    model.fit([pata.Samples(X, X)], [UNSEEN], space=SPACE)
    np.testing.assert_array_equal(task.predict(X), before)


def test_uneven_sizes_and_several_outputs():
    def outputs(config, x):
        return np.column_stack([truth(config, x), 1e4 * config["shift"] * np.cos(x)])

    inputs = [np.linspace(0, 2, size) for size in (9, 6, 12, 7, 1, 3, 2)]
    tasks = [pata.Samples(x, outputs(c, x)) for c, x in zip(CONFIGS, inputs, strict=True)]
    mean, _ = pata.MetaGP().fit(tasks, CONFIGS).task(config=UNSEEN).predict(X)
    assert (np.abs(mean - outputs(UNSEEN, X)) < [0.2, 500]).all()


def test_learns_without_configurations():
    model = pata.MetaGP().fit([curve(config) for config in CONFIGS])
    assert rmse(model.task(data=FEW).predict(X).mean, truth(UNSEEN)) < 0.1
    with pytest.raises(pata.PataError, match="config"):
        model.task(config=UNSEEN)


def test_a_hidden_factor_widens_zero_shot_and_is_learnt_from_data():
    draws = np.random.default_rng(0).uniform([1, -1], [3, 1], (14, 2))
    tasks = [curve({"gain": gain, "shift": shift}) for gain, shift in draws]
    model = pata.MetaGP().fit(tasks, [{"gain": gain} for gain, _ in draws])
    mean, variance = model.task(config={"gain": 2.4}).predict(X)
    assert (np.abs(mean[:, 0] - truth(UNSEEN)) < 3 * np.sqrt(variance[:, 0])).all()
    assert variance[-1, 0] > 0.5
    adapted = model.task(config={"gain": 2.4}, data=curve(UNSEEN, X[[3]]))
    assert rmse(adapted.predict(X).mean, truth(UNSEEN)) < 0.15


@pytest.mark.parametrize("size", [1, 5])
def test_latent_dim_is_the_size_of_the_embedding(size):
    model = fit(latent_dim=size)
    assert model.embeddings.mean.shape == (len(CONFIGS), size)
    assert (np.linalg.eigvalsh(model.embeddings.covariance) > 0).all()
    assert rmse(model.task(data=curve(UNSEEN)).predict(X).mean, truth(UNSEEN)) < 0.1


def test_replicates_reveal_the_noise_and_variances_include_it():
    generator = np.random.default_rng(0)
    model = fit(lambda c: pata.Samples(X, generator.normal(truth(c), 0.2)), CONFIGS[:4] * 3)
    deviation = np.sqrt(model.task(config=CONFIGS[0]).predict(X).variance)
    np.testing.assert_allclose(deviation, 0.22, atol=0.06)


def test_options_of_a_choice_are_told_apart():
    shifts = {"tin": -1, "lead": 1, "zinc": 0}
    configs = [{"gain": gain, "metal": metal} for gain in (1, 3) for metal in shifts]
    tasks = [curve(c | {"shift": shifts[c["metal"]]}) for c in configs]
    task = pata.MetaGP().fit(tasks, configs).task(config={"gain": 2, "metal": "lead"})
    assert rmse(task.predict(X).mean, truth({"gain": 2, "shift": 1})) < 0.4


def test_no_inputs_give_no_predictions(model):
    for task in (model.task(config=UNSEEN), model.task(data=FEW)):
        assert task.predict([]).mean.shape == (0, 1)


BAD = {
    "latent_dim": (lambda m: pata.MetaGP(latent_dim=0), "latent_dim"),
    "not fitted": (lambda m: pata.MetaGP().task(), "fit"),
    "no tasks": (lambda m: m.fit([]), "tasks"),
    "bare task": (lambda m: m.fit(FEW), "tasks"),
    "arrays": (lambda m: m.fit([FEW, (X, X)]), r"tasks\[1\]"),
    "empty task": (lambda m: m.fit([FEW, pata.Samples([], [])]), r"tasks\[1\]"),
    "columns": (lambda m: m.fit([FEW, pata.Samples([1], [[1, 2]])]), r"tasks\[1\]"),
    "unpaired": (lambda m: m.fit([FEW], CONFIGS), "configs has 7.*tasks has 1"),
    "space alone": (lambda m: m.fit([FEW], space=SPACE), "space"),
    "misspelt": (lambda m: m.task(config={"gian": 1, "shift": 0}), "'gian'.*'gain'"),
    "nan": (lambda m: m.task(config={"gain": np.nan, "shift": 0}), r"config\['gain'\]"),
    "data as config": (lambda m: m.task(FEW), "config"),
    "data's columns": (lambda m: m.task(data=pata.Samples([[1, 2]], [1])), "data"),
    "x's columns": (lambda m: m.task().predict(np.ones((3, 2))), r"x has shape \(3, 2\)"),
    "infinite x": (lambda m: m.task().predict([0, np.inf]), r"x\[1\]"),
    "step": (lambda m: m.task().step(X, X), "predict"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_named_and_changes_nothing(model, case):
    misuse, message = BAD[case]
    before = model.task(config=UNSEEN).predict(X)
    with pytest.raises(pata.PataError, match=message):
        misuse(model)
    np.testing.assert_array_equal(model.task(config=UNSEEN).predict(X), before)
