"""Candidates compete on held-out data, and the simple ones win where they should."""

import itertools

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import expm
from scipy.signal import lfilter
from scipy.stats import beta
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge

import pata
from families import CONFIGS, UNSEEN, curve, first_readings, fit, log_of, rmse, swing
from pata.models.core._competition import Entry, compete
from pata.models.core._plain_fit import PlainGP
from pata.models.core._trees import Trees
from pata.models.curves._random_effects import fitted_variances
from pata.models.latent._linear import weights_without_folds
from pata.tasks import as_data


def configs_of(rows):
    return [dict(zip("abcd", row, strict=False)) for row in rows]


def predicted(model, rows, x=None):
    return np.array([model.task(config).predict(x) for config in configs_of(rows)])[..., 0]


def weight(model, name):
    line = next(line for line in model.describe().splitlines() if line.strip().startswith(name))
    return float(line.split()[-2])


def test_the_weights_are_their_posterior_mean():
    errors, ones = np.random.default_rng(0).normal(0, [[1], [1.2]], (2, 12)), np.ones(12)
    stack = compete({"a": Entry(errors[0], ones, 2), "b": Entry(errors[1], ones, 3)}, 12)

    def density(w):
        return beta.pdf(w, 2, 3) * np.mean(([w, 1 - w] @ errors) ** 2) ** -6

    expected = quad(lambda w: w * density(w), 0, 1)[0] / quad(density, 0, 1)[0]
    assert stack.weights[0] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("best", range(4))
def test_a_far_better_candidate_is_selected_from_few_groups(best):
    errors = np.random.default_rng(1).normal(0, 1, (4, 4))
    errors[best] /= 1000
    entries = {str(i): Entry(e, np.ones(4), [2, 2, 0.5, 0.25][i]) for i, e in enumerate(errors)}
    assert compete(entries, 4).weights[best] == 1


def test_intervals_widen_to_the_held_out_errors():
    errors = np.random.default_rng(2).normal(0, 2, 400)
    stack = compete({"a": Entry(errors, np.ones(400), 1)}, 400)
    assert stack.variance_factor == pytest.approx(4, rel=0.15)


def test_the_trees_of_the_core_agree_with_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    x, new = rng.random((200, 3)), rng.random((300, 3))
    y = np.sin(5 * x[:, 0]) + (x[:, 1] > 0.5) + rng.normal(0, 0.1, 200)
    ours, theirs = Trees.grow(x, y, 600), ExtraTreesRegressor(600, random_state=0).fit(x, y)
    assert rmse(ours.predict(new), theirs.predict(new)) < 0.02
    np.testing.assert_allclose(ours.predict(x), y, atol=1e-6)


def cliff(rows):
    return 3.0 * (rows[:, 0] > 0.6) * (rows[:, 1] < 0.7)


def test_trees_win_on_a_cliff_of_plain_results():
    known, new = np.split(np.random.default_rng(0).random((400, 4)), [150])
    model = pata.MetaGP().fit(cliff(known).tolist(), configs_of(known))
    trees = ExtraTreesRegressor(random_state=0).fit(known, cliff(known))
    assert weight(model, "extra trees") > 0.7
    assert rmse(predicted(model, new)[:, 0], cliff(new)) < 1.1 * rmse(
        trees.predict(new), cliff(new)
    )


def test_trees_win_on_a_cliff_among_curves():
    known, x = np.random.default_rng(0).random((90, 4)), np.linspace(0.2, 1, 4)
    noise = np.random.default_rng(1).normal(0, 0.02, (90, 4))
    tasks = [pata.Samples(x, y) for y in cliff(known)[:, None] * x + noise]
    assert weight(pata.MetaGP().fit(tasks, configs_of(known)), "extra trees") > 0.5


@pytest.mark.parametrize("x", [None, np.linspace(1, 2, 5)], ids=["plain", "curves"])
def test_trees_that_are_exact_on_a_grid_put_no_steps_between_or_beyond_its_levels(x):
    grid, new = (
        np.array([*itertools.product([0, 1, 2, 3], repeat=2)]),
        np.array([[0.3, 1], [3.5, 1]]),
    )
    tasks = grid[:, 0].tolist() if x is None else [pata.Samples(x, a * x) for a in grid[:, 0]]
    mean = predicted(pata.MetaGP().fit(tasks, configs_of(grid)), new, x)[:, 0, 0]
    assert (np.abs(mean - new[:, 0]) < [0.02, 0.1]).all()


def test_nine_results_of_pure_noise_get_honest_intervals():
    covered = []
    for rng in map(np.random.default_rng, range(120)):
        model = pata.MetaGP().fit(rng.normal(size=9).tolist(), configs_of(rng.random((9, 2))))
        mean, variance = predicted(model, rng.random((20, 2))).T[0]
        covered.append((rng.normal(size=20) - mean) ** 2 < 3.84 * variance)
    assert 0.9 < np.mean(covered) < 0.98


def test_a_linear_model_takes_over_a_resonant_structure_that_the_equations_cannot_express(tmp_path):
    poles = 0.96 * np.exp(1j * np.array([0.3, 0.9, 1.6, -0.3, -0.9, -1.6]))
    u = np.random.default_rng(0).normal(size=900)
    y = lfilter([0, 1, 0.5], np.poly(poles).real, u)
    pata.MetaGP().fit([pata.Recording(np.arange(700), y[:700], u[:700])]).save(tmp_path / "m")
    model, hidden = pata.MetaGP.load(tmp_path / "m"), np.where(np.arange(200) < 30, y[700:], np.nan)
    assert "the equations did best" not in model.describe()
    mean = model.task().predict(pata.Recording(np.arange(200), hidden, u[700:])).mean[30:, 0]
    assert rmse(mean, y[730:]) < 0.02 * y.std()


@pytest.mark.parametrize(
    ("family", "words"),
    [
        (curve, "the average curve"),
        (lambda config: config["gain"], "the GP did best"),
        (log_of, "the equations did best"),
        (swing, "each change of state"),
    ],
    ids=["curves", "plain", "logs", "trajectories"],
)
def test_every_model_describes_itself_the_same_after_saving(family, words, tmp_path):
    (model := fit(family)).save(tmp_path / "m")
    assert words in model.describe()
    assert pata.MetaGP.load(tmp_path / "m").describe() == model.describe()


@pytest.mark.parametrize(
    ("family", "setting"),
    [(curve, "adapt_steps"), (lambda c: c["gain"], "train_steps"), (log_of, "adapt_steps")],
)
def test_a_setting_without_effect_is_named(family, setting):
    with pytest.warns(pata.SettingWarning, match=f"{setting} has no effect"):
        fit(family, CONFIGS[:3], **{setting: 5})


@pytest.mark.parametrize("config", [None, UNSEEN, {"shift": 0.5}])
def test_updating_is_conditioning(config):
    model, data = fit(lambda c: [10 * c["gain"], 5 * c["gain"]]), [24, None]
    found = model.task(config).update(data).predict()
    np.testing.assert_array_equal(found, model.task(config, data).predict())
    assert found.mean[0, 1] == pytest.approx(12, abs=0.1)
    model = fit()
    np.testing.assert_array_equal(
        model.task(config).update(curve(UNSEEN)).predict([1.1]),
        model.task(config, curve(UNSEEN)).predict([1.1]),
    )


def test_a_plain_result_can_contradict_its_configuration():
    model = fit(lambda c: [10 * c["gain"], 5 * c["gain"]])
    with pytest.warns(pata.FitWarning, match="contradicts"):
        task = model.task(UNSEEN, [12, None])
    assert task.predict().mean[0] == pytest.approx([12, 6], abs=0.1)
    assert model.task(data=[90, None]).predict().mean[0, 0] == pytest.approx(90, abs=0.1)


def test_many_replicates_keep_their_scatter_when_they_are_averaged():
    rng, configs = np.random.default_rng(0), configs_of(np.linspace(0, 1, 10)[:, None])
    for count in (20, 21, 200):
        tasks = [[as_data("y", y) for y in rng.normal(5 * c["a"], 1, count)] for c in configs]
        variance = pata.MetaGP().fit(tasks, configs).task({"a": 0.5}).predict().variance
        assert 0.9 < variance.item() ** 0.5 < 1.3


def test_one_wide_error_bar_does_not_spoil_precise_results():
    a, sd = np.linspace(0, 1, 20), np.where(np.arange(20) == 9, 0.5, 0.002)
    frame = {"a": a, "y": np.random.default_rng(1).normal(np.sin(3 * a), sd), "sd": sd}
    found = pata.Table(frame, config="a", outputs="y", sd="sd").predict({"a": a[9]})
    assert found.y_mean[0] == pytest.approx(np.sin(3 * a[9]), abs=0.004)
    assert 0.002 < found.y_sd[0] < 0.006


def test_the_modes_have_not_seen_the_curve_that_they_are_tested_on():
    x, ratios = np.linspace(0, 1, 12), []
    for rng in map(np.random.default_rng, range(4)):
        curves = rng.normal(size=(6, 12)).cumsum(axis=1)
        model = pata.MetaGP().fit(
            [pata.Samples(x, y) for y in curves], configs_of(rng.random((6, 1)))
        )
        output = model._fitted.outputs[0]
        errors = dict(zip(output.few_shot.names, output.few_shot.errors, strict=False))
        ratios.append(errors["the modes"] / errors["the GP with moved inputs"])
    assert np.mean(ratios) > 0.95  # Random walks have nothing that modes could know.


def springs(config, seed, size=1.0):
    """Two masses, which are linear in their states, with a little noise on those."""
    rng, k, d = np.random.default_rng(seed), 1 + 2 * config["a"], 0.1 + 0.4 * config["b"]
    rates = np.block([[0 * (eye := np.eye(2)), eye], [k * (1 - 3 * eye), -d * eye]])
    step, controls = expm(0.2 * rates), rng.uniform(-size, size, (30, 1))
    states = [rng.normal(0, 0.3 * size, 4)]
    for push in controls:
        states.append(step @ states[-1] + [0, 0, 0.2, 0] * push)
    return pata.Trajectory(rng.normal(states, 0.002), controls)


@pytest.mark.parametrize("is_told", [True, False], ids=["by configuration", "by data"])
def test_arx_carries_linear_trajectories_beyond_the_states_that_were_seen(is_told, tmp_path):
    configs, new = configs_of(np.random.default_rng(0).random((8, 2))), {"a": 0.5, "b": 0.5}
    runs, errors = [springs(config, seed) for seed, config in enumerate(configs)], []
    test = springs(new, 20, size=4)
    for model in (pata.MetaGP(), pata.MetaGP(latent_dim=3)):
        model.fit(runs, configs).save(tmp_path / "m")
        task = pata.MetaGP.load(tmp_path / "m").task(*[new] * is_told or (None, springs(new, 21)))
        mean, variance = task.rollout(test.states[0], test.controls)
        errors.append(rmse(mean, test.states[1:]))
        assert len(errors) > 1 or np.mean((mean - test.states[1:]) ** 2 < 3.84 * variance) > 0.85
    assert errors[0] < min(errors[1] / 3, 0.1 * test.states.std())


@pytest.mark.parametrize("seed", range(6))
def test_a_rollout_stays_sane_if_a_parameter_was_not_recorded(seed):
    configs = configs_of(np.random.default_rng(seed).random((9, 2)))
    *runs, test = (springs(config, 10 * seed + i) for i, config in enumerate(configs))
    model = pata.MetaGP().fit(runs, [{"b": config["b"]} for config in configs[:-1]])
    mean = model.task({"b": 0.5}).rollout(test.states[0], test.controls).mean
    assert rmse(mean, test.states[1:]) < 1.5 * test.states.std()


def test_arx_on_trajectories_is_ridge_regression_without_each_fold():
    rng = np.random.default_rng(0)
    factors, x, y = rng.normal(size=(5, 3)), rng.normal(size=(5, 9, 4)), rng.normal(size=(5, 9, 2))
    found = weights_without_folds(factors, list(x), list(y), folds := np.arange(5) % 3, 0.1)
    for fold, weights in enumerate(found):
        kept = np.flatnonzero(folds != fold)
        ridge = Ridge(0.1 * 45, fit_intercept=False)
        ridge.fit(np.vstack([np.kron(factors[i], x[i]) for i in kept]), np.vstack(y[kept]))
        np.testing.assert_allclose(weights.reshape(12, 2), ridge.coef_.T, atol=1e-10)


def test_arx_steps_in_where_the_equations_diverge():
    model = fit(log_of, CONFIGS[:4])
    log, ensemble = log_of(UNSEEN), model._fitted.ensemble.with_arx_in_reserve()
    wild, features = np.full(log.readings.shape, 1e5), np.full(2, 0.5)
    forecasts = {"the equations": (wild, wild**2)}
    mean, variance = ensemble.stacked(forecasts, features, first_readings(log))
    assert np.abs(mean).max() < 4
    assert (variance > 1).all()
    assert (variance < 10).all()


def test_a_few_points_find_the_size_and_the_timing_of_a_pulse():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 21)
    places = rng.uniform(0.3, 0.7, 36)
    luck = rng.normal([[1], [0]], [[0.15], [0.02]], (2, 36))
    y = luck[0, :, None] * np.exp(-(((x - (places + luck[1])[:, None]) / 0.15) ** 2))
    tasks = [pata.Samples(x, own) for own in rng.normal(y, 0.01)]
    model = pata.MetaGP().fit(tasks[:16], configs_of(places[:16, None]))
    assert model._fitted.outputs[0].effects
    configs, errors = configs_of(places[16:, None]), []
    for config, task, truth in zip(configs, tasks[16:], y[16:], strict=True):
        given = pata.Samples(x[2::4], task.y[2::4])
        errors.append(
            [rmse(model.task(config, own).predict(x).mean, truth) for own in (None, given)]
        )
    without, given = np.mean(errors, axis=0)
    assert given < without / 3


def test_the_variances_of_random_effects_are_found():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 8)
    shapes = [np.eye(8), *(np.outer(own, own) for own in np.cos(np.pi * np.arange(5)[:, None] * x))]
    true = [1, 2, 0.01, 0.5, 0.01, 0.01]
    errors = rng.multivariate_normal(0 * x, np.tensordot(true, shapes, 1), 600)
    found = fitted_variances(list(errors), [np.array(shapes)] * 600)
    np.testing.assert_allclose(found, true, atol=0.08, rtol=0.2)


def test_the_flat_start_of_a_curve_does_not_contradict_where_its_peak_is():
    rng, x = np.random.default_rng(4), np.linspace(0, 10, 60)
    rows = rng.random((32, 2))
    peaks = 100 * np.exp(-(((x - 3 - 3 * rows[:, :1]) / 0.17) ** 2))
    y = rng.normal(peaks + 40 * rows[:, 1:] * np.exp(-(((x - 8) / 0.2) ** 2)), 0.5)
    model, errors = (
        pata.MetaGP().fit([pata.Samples(x, own) for own in y[:12]], configs_of(rows[:12])),
        [],
    )
    for config, own in zip(configs_of(rows[12:]), y[12:], strict=True):
        tasks = model.task(config), model.task(config, pata.Samples(x[:20], own[:20]))
        errors.append([rmse(task.predict(x[20:]).mean, own[20:]) for task in tasks])
    without, given = np.linalg.norm(errors, axis=0)
    assert given < 1.3 * without


@pytest.mark.parametrize("family", [swing, curve], ids=["trajectories", "curves"])
def test_the_latent_gp_does_not_follow_the_order_of_its_tasks(family):
    order = [3, 0, 6, 1, 5, 2, 4]
    first, second = (
        fit(family, own, latent_dim=3) for own in (CONFIGS, [CONFIGS[i] for i in order])
    )
    np.testing.assert_array_equal(first.embeddings.mean[order], second.embeddings.mean)
    tasks = first._fitted.known_task(3), second._fitted.known_task(0)
    found = [t.predict([0.7]) if family is curve else t.step([[0.5, 0]], [[1]]) for t in tasks]
    np.testing.assert_allclose(*found, rtol=1e-6)


def test_the_pooled_gp_holds_rows_out_as_a_fit_without_them_does():
    x = np.random.default_rng(0).uniform(0, 3, (40, 2))
    gp = PlainGP.fit(x, y := np.sin(x @ [1, 2]) + np.random.default_rng(1).normal(0, 0.1, 40))
    kernel = gp.variances.item() * RBF(1 / gp.inverse_lengthscales.ravel())
    other = GaussianProcessRegressor(kernel, alpha=gp.noise_variances.item(), optimizer=None)
    expected = other.fit(x[5:], y[5:]).predict(x[:5])
    assert gp.held_out(np.arange(5)) == pytest.approx(expected, abs=1e-6)


def test_a_smooth_family_is_predicted_as_well_as_by_the_pooled_gp(tmp_path):
    def curves(rows):
        a, b, c = rows.T[:, :, None]
        return (1 + a) * np.exp(-x * (1 + 3 * b)) + c / 5

    x, (rows, unseen) = np.linspace(0, 1, 10), np.random.default_rng(0).random((2, 20, 3))
    model = pata.MetaGP().fit([pata.Samples(x, y) for y in curves(rows)], configs_of(rows))
    model.save(tmp_path / "model.npz")
    found = predicted(pata.MetaGP.load(tmp_path / "model.npz"), unseen, x)[:, 0]
    points = [np.array([[*row, at] for row in own for at in x]) for own in (rows, unseen)]
    kernel = 1 * RBF(np.ones(4), (0.2, 1e3))
    other = GaussianProcessRegressor(kernel, alpha=1e-5, normalize_y=True)
    theirs = other.fit(points[0], curves(rows).ravel()).predict(points[1]).reshape(20, 10)
    assert rmse(found, curves(unseen)) < 1.25 * rmse(theirs, curves(unseen)) < 0.01
