"""Curves as labs measure them: scattered, skewed, gappy, and sometimes mistyped."""

import pickle
import warnings

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata
from families import rmse
from gp.reference import central_differences
from pata.models.core._warps import bend, bend_slope, unbend

T = np.linspace(0.3, 4, 10)
GAINS = np.linspace(1, 2, 8)
CONFIGS = [{"g": g} for g in GAINS]


def rise(g, t=T):
    return g * (1 - np.exp(-t))


def rises(seed=0):
    return rise(GAINS[:, None]) + np.random.default_rng(seed).normal(0, 0.03, (8, 10))


def fit(rows, **options):
    return pata.MetaGP(**options).fit([pata.Samples(T, y) for y in rows], CONFIGS)


def groups(effects=(1, 1.2, 1.5, 1.35), sizes=(10, 10, 10, 10)):
    rng, t = np.random.default_rng(1), np.linspace(0, 3, 8)
    rows = []
    for name, effect, size in zip("abcd", effects, sizes, strict=False):
        for subject in range(size):
            y = 1 + 4 * rng.normal(effect, 0.3) * t**1.5 + rng.normal(0, 0.2, len(t))
            rows.append(pandas.DataFrame({"id": f"{name}{subject}", "diet": name, "t": t, "y": y}))
    frame = pandas.concat(rows, ignore_index=True)
    return frame, pata.Table(frame, task="id", config="diet", inputs="t", outputs="y")


def test_the_variation_of_subjects_does_not_erase_their_groups_effect():
    frame, table = groups()
    measured = frame[frame.t == 3].groupby("diet").y.mean()
    found = table.predict({"diet": list("abcd"), "t": [3] * 4}).y_mean
    assert (found.argmin(), found.argmax()) == (measured.argmin(), measured.argmax())
    assert np.ptp(found) > 0.6 * np.ptp(measured)


def test_a_category_never_measured_is_predicted_widely():
    table = groups((1, 2, 3), (4, 4, 4))[1]
    with pytest.warns(pata.PataWarning, match="'z'.*never measured"):
        found = table.predict({"diet": ["b", "z"], "t": [3, 3]})
    assert found.y_sd[1] > 1.5 * found.y_sd[0]
    assert found.y_low[1] < 1 + 4 * 3**1.5 < 1 + 12 * 3**1.5 < found.y_high[1]


def test_replicates_go_to_the_group_with_fewest_subjects(tmp_path):
    table = groups(sizes=(9, 9, 2, 9))[1]
    with pytest.raises(pata.PataError, match="replicates"):
        table.suggest()
    assert table.suggest(2, replicates=True).diet.tolist() == ["c", "c"]
    table.study(replicates=True, tactic="gscs", path=tmp_path / "s.pata")
    assert pata.Study.open(tmp_path / "s.pata").ask() == {"diet": "c"}


def test_validation_tests_new_subjects_of_known_groups():
    two = groups((1, 2), (6, 6))[1].validate()
    assert two.held_out == "subjects"
    assert (
        two.scores["model"]["zero_shot"]["nrmse"]
        < two.scores["average_curve"]["zero_shot"]["nrmse"]
    )
    assert sum(part["values"] for part in two.coverage_along) == 12 * 8


@pytest.mark.parametrize(
    ("task", "row", "factor"), [(3, 6, 10), (0, 9, 10), (7, 0, 10), (2, 5, 0.1), (4, 4, -1000)]
)
def test_a_wild_value_is_named_and_does_not_move_the_fit(task, row, factor):
    rows = rises()
    rows[task, row] *= factor
    with pytest.warns(pata.PataWarning, match=rf"tasks\[{task}\].y\[{row}\]") as caught:
        model = fit(rows)
    assert str(caught[0].message).count("tasks[") == 1
    assert rmse(model.task({"g": 1.45}).predict(T).mean, rise(1.45)) < 0.025


def test_wild_values_are_named_by_their_rows_in_the_file(tmp_path):
    frame = pandas.DataFrame({"g": GAINS.repeat(10), "t": np.tile(T, 8), "y": rises().ravel()})
    frame.loc[[25, 63], "y"] *= 10
    frame.to_csv(tmp_path / "runs.csv", index=False)
    table = pata.Table(tmp_path / "runs.csv", config="g", inputs="t", outputs="y")
    with pytest.warns(pata.PataWarning, match="row 27, column 'y'.*row 65, column 'y'"):
        table.suggest()


def test_a_wild_value_of_a_new_task_is_weighed_down_too():
    y = rise(1.45) * np.where(np.arange(10) == 4, 10, 1)
    with pytest.warns(pata.PataWarning, match=r"data.y\[4\]"):
        task = fit(rises()).task({"g": 1.45}, pata.Samples(T, y))
    assert rmse(task.predict(T).mean, rise(1.45)) < 0.025


def test_a_step_is_not_wild():
    rows = rises() + 3 * (GAINS[:, None] + 0.6 < T)
    assert fit(rows).task({"g": 1.45}).predict([4]).mean.item() == pytest.approx(4.42, abs=0.3)


def test_scatter_that_grows_is_covered_and_stays_within_stated_bounds():
    rng, t = np.random.default_rng(0), np.linspace(0, 10, 11)

    def plot(size):
        return size * 20 / (1 + np.exp(6 - t)) * rng.lognormal(0, 0.2, len(t))

    sizes = rng.uniform(1, 1.5, 14)
    frame = {"s": sizes.repeat(11), "t": np.tile(t, 14), "y": np.concatenate([*map(plot, sizes)])}
    model = pata.MetaGP(output_bounds={"y": (0, None)})
    table = pata.Table(frame, config="s", inputs="t", outputs="y", model=model)
    found = table.predict({"s": [1.2] * 11, "t": t})
    truth = np.array([plot(1.2) for _ in range(200)])
    inside = (found.y_low.to_numpy() <= truth) & (truth <= found.y_high.to_numpy())
    assert inside.mean(axis=0).min() > 0.8
    assert found.y_low.min() >= 0
    assert found.y_sd[0] < found.y_sd[10] / 10


@pytest.mark.parametrize("noise", [0, 0.03])
def test_trends_carry_on_through_gaps_and_past_the_data(noise):
    rng, t = np.random.default_rng(0), np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])

    def family(curve, x):
        tasks = [pata.Samples(x, curve(g, x) * rng.lognormal(0, noise, len(x))) for g in GAINS]
        return pata.MetaGP().fit(tasks, CONFIGS).task({"g": 1.5})

    decay = family(lambda g, x: 5 * g * (np.exp(-0.1 * x) - np.exp(-2 * x)), t)
    assert (np.diff(decay.predict(np.arange(10, 25, 2)).mean[:, 0]) < 0).all()
    growth = family(lambda g, x: g * x**0.8, np.arange(3.0, 26, 4))
    assert (np.diff(growth.predict([23, 26, 29, 32]).mean[:, 0]) > 0).all()


def test_missing_cells_cost_no_other_value(tmp_path):
    t = np.arange(13.0)
    frame = pandas.DataFrame({"g": np.repeat([1, 2, 3, 4], 13), "t": np.tile(t, 4)})
    frame["a"], frame["b"] = (
        frame.g * np.sin(frame.t / 4),
        (frame.g + frame.t).where(frame.t % 12 == 0),
    )
    table = pata.Table(frame, config="g", inputs="t", outputs="a,b")
    found = table.predict({"g": [2, 2], "t": [6, 12]})
    assert found.a_mean[0] == pytest.approx(2 * np.sin(1.5), abs=0.02)
    assert found.b_mean[1] == pytest.approx(14, abs=0.1)
    table.study(path=tmp_path / "s.pata")
    study = pata.Study.open(tmp_path / "s.pata")
    assert np.isnan(study.tasks[0].data.y).sum() == 11
    assert study.model.embeddings.mean.shape[0] == 4
    with pytest.raises(pata.PataError, match="missing"):
        pata.MetaGP(inference="collapsed").fit([task.data for task in study.tasks])


def test_a_row_without_any_output_is_left_out_and_named():
    frame = {"g": [1, 1, 2, 2], "t": [0, 1, 0, 1], "y": [1, None, 2, 3]}
    with pytest.warns(pata.PataWarning, match="left out 1 row .*row 1"):
        assert len(pata.Table(frame, config="g", inputs="t", outputs="y").tasks[0].data) == 1


def test_error_bars_discount_the_values_that_have_wide_ones(tmp_path):
    rng = np.random.default_rng(0)
    sd = np.where(rng.random((8, 10)) < 0.5, 0.5, 0.01)
    y = rise(GAINS[:, None]) + sd * rng.normal(size=sd.shape)
    frame = {"g": GAINS.repeat(10), "t": np.tile(T, 8), "y": y.ravel(), "sd": sd.ravel()}
    pata.Table(frame, config="g", inputs="t", outputs="y", sd="sd").study(path=tmp_path / "s.pata")
    model = pata.Study.open(tmp_path / "s.pata").model
    assert rmse(model.task({"g": 1.45}).predict(T).mean, rise(1.45)) < 0.01


@pytest.mark.parametrize("small", ["0", "<0.1", "< 0,1", "≤0.1", "<LOD"])
def test_zeros_and_limits_on_log_scales(small):
    doses, t = np.array([0, 1, 2, 4, 8, 16]), np.array([0, 1, 2, 4, 8, 16])
    y = (2 + np.log1p(doses.repeat(6))) * np.exp(-np.tile(t, 6) / 3)
    cells = [small if value < 0.1 else f"{value:.4f}" for value in y]
    frame = {"dose": doses.repeat(6), "t": np.tile(t, 6), "y": cells}
    table = pata.Table(frame, config="dose", inputs="t", outputs="y", log="dose,t,y")
    found = table.predict({"dose": [3, 3, 0], "t": [2, 16, 0]})
    np.testing.assert_allclose(
        found.y_mean[[0, 2]], [(2 + np.log(4)) * np.exp(-2 / 3), 2], rtol=0.1
    )
    assert 0 < found.y_low[1] < found.y_mean[1] < 0.15
    assert 0 <= table.suggest().dose[0] <= 16


def test_tasks_of_one_point_have_honest_intervals():
    coverages = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        a, b, x = rng.random((3, 52))
        y = np.sin(3 * x) * (1 + a) + b**2 + rng.normal(0, 0.1, 52)
        configs = [{"a": p, "b": q} for p, q in zip(a, b, strict=True)]
        model = pata.MetaGP().fit(map(pata.Samples, x[:12, None], y[:12, None]), configs[:12])
        mean, variance = np.array(
            [model.task(configs[i]).predict([x[i]]) for i in range(12, 52)]
        ).T[0, 0]
        coverages.append(np.mean((mean - y[12:]) ** 2 < 3.84 * variance))
    assert sorted(coverages)[1] > 0.85  # Twelve points can look like less noise than there is.
    assert min(coverages) > 0.6
    assert np.mean(coverages) > 0.9


def test_a_model_that_has_learned_nothing_names_no_important_parameter():
    rng = np.random.default_rng(0)
    study = pata.Study(pata.Space({"a": (0, 1), "b": (0, 1)}))
    for a in rng.random(8):
        study.tell({"a": a, "b": 1 - a}, pata.Samples(T, rise(rng.normal(1, 0.2))))
    with warnings.catch_warnings(action="ignore", category=pata.PataWarning):
        assert study.validate(folds=4).importance == {}


def test_long_curves_are_averaged_and_not_sampled():
    rng, t = np.random.default_rng(0), np.linspace(0.3, 4, 2500)
    tasks = [pata.Samples(t, rng.normal(rise(g, t), 0.3)) for g in GAINS[::2]]
    mean, variance = pata.MetaGP().fit(tasks, CONFIGS[::2]).task({"g": 1.45}).predict(T)
    assert rmse(mean, rise(1.45)) < 0.03
    np.testing.assert_allclose(np.sqrt(variance), 0.3, rtol=0.25)


def test_the_gradients_through_the_warps_match_finite_differences():
    rng = np.random.default_rng(0)
    configs = [{"g": g, "kind": "ab"[i % 2]} for i, g in enumerate(GAINS)]
    tasks = [pata.Samples(np.c_[T, rng.random(10)], y, sd=0.02) for y in rises()]
    gp = pata.MetaGP(train_steps=3).fit(tasks, configs)._fitted.outputs[0].modes.gp
    gp.values.update({n: v + rng.normal(0, 0.1, v.shape) for n, v in gp.values.items()})

    def likelihood(values):
        sample, rows = type(gp)(gp.encoding, gp.features, gp.points, values)._sample()
        return sample._log_likelihood(rows)

    for name, found in likelihood(gp.values)[1].items():
        expected = central_differences(
            lambda value, name=name: likelihood(gp.values | {name: value})[0], gp.values[name]
        )
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3, err_msg=name)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(unit=st.floats(-2, 3), amount=st.floats(-3, 7))
def test_a_bend_has_its_inverse_and_its_slope(unit, amount):
    at = np.array([unit])
    np.testing.assert_allclose(unbend(bend(at, amount), amount), at, atol=1e-9)
    slope = central_differences(lambda value: bend(value, amount), at, step=1e-8)[0]
    np.testing.assert_allclose(bend_slope(at, amount), slope, rtol=1e-4)


def test_a_fitted_model_travels_to_another_process():
    model = fit(rises())
    expected = model.task({"g": 1.45}).predict(T)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).task({"g": 1.45}).predict(T), expected
    )


def test_repeated_runs_that_drift_apart_are_not_wild():
    rng, t = np.random.default_rng(0), np.arange(20.0)
    configs = [{"dose": dose} for dose in range(12)]
    tasks = []
    for config in configs:
        y = np.tile(1 / (1 + np.exp(0.5 * (6 + 0.3 * config["dose"] - t))), 2)
        y[:3] += 0.4 * (config["dose"] == 5)
        tasks.append(pata.Samples(np.tile(t, 2), rng.normal(y, 0.01)))
    model = pata.MetaGP().fit(tasks, configs)  # A warning would be an error here.
    assert model.task({"dose": 5}).predict([19.0]).mean.item() == pytest.approx(1, abs=0.05)


def test_coverage_along_a_log_input_is_in_the_tables_units():
    rows = [(a, x, a + np.log(x)) for a in range(1, 6) for x in np.geomspace(10, 1000, 10)]
    frame = pandas.DataFrame(rows, columns=["a", "x", "y"])
    parts = (
        pata.Table(frame, config="a", inputs="x", outputs="y", log="x").validate().coverage_along
    )
    assert (parts[0]["low"], parts[-1]["high"]) == pytest.approx((10, 1000))


def test_a_smooth_plain_result_is_learned_closely():
    def truth(a, b, c):
        return -((a - 0.3) ** 2) - 2 * (b - c) ** 2

    known, new = np.split(np.random.default_rng(0).random((60, 3)), 2)
    configs = [[dict(zip("abc", row, strict=True)) for row in rows] for rows in (known, new)]
    model = pata.MetaGP().fit(truth(*known.T).tolist(), configs[0])
    errors = [model.task(c).predict().mean.item() for c in configs[1]] - truth(*new.T)
    assert np.sqrt(np.mean(errors**2)) < 0.03 * truth(*new.T).std()


def test_exact_curves_are_unsure_between_their_shared_inputs():
    x, shape = [0, 31, 61, 123, 152, 183], np.array([200, 350, 480, 450, 360, 220])
    sizes = np.arange(150, 400, 50)
    tasks = [pata.Samples(x, (size * shape * 0.024).round()) for size in sizes]
    model = pata.MetaGP().fit(tasks, [{"u": size} for size in sizes])
    mean, variance = np.squeeze(model.task({"u": 210}).predict([31, 92]))
    assert (np.abs(mean - 210 * 0.024 * np.array([350, 520])) < 2 * np.sqrt(variance)).all()
    assert variance[0] < 5**2


def test_peaks_that_pass_for_noise_are_pointed_out():
    rng, x = np.random.default_rng(0), np.arange(0, 10, 0.02)
    peaks = [80 * np.exp(-(((x - top) / 0.08) ** 2) / 2) for top in np.arange(2.5, 6.5, 0.5)]
    tasks = [pata.Samples(x, rng.normal(own, 0.05)) for own in peaks]
    with pytest.warns(pata.FitWarning, match="flattens narrow peaks"):
        pata.MetaGP().fit(tasks, [{"b": b} for b in range(8)])


@pytest.mark.parametrize(
    "shape", [lambda x: 1 / (1 + np.exp(6 - 0.3 * x)), lambda x: np.exp(x / 12)]
)
def test_exact_curves_are_unsure_just_beyond_their_last_input(shape):
    x, later, sizes = np.arange(7, 29, 7), np.array([30, 32, 35]), np.linspace(1, 1.5, 8)
    tasks = [pata.Samples(x, (size * shape(x)).round(4)) for size in sizes]
    task = pata.MetaGP().fit(tasks, [{"u": size} for size in sizes]).task({"u": 1.45})
    mean, variance = np.squeeze(task.predict(later))
    assert (np.abs(mean - 1.45 * shape(later)) < 2 * np.sqrt(variance)).all()
    assert np.sqrt(task.predict([28]).variance.item()) < 0.02 * shape(28)
