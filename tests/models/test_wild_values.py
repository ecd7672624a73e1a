"""Slips are weighed down and listed. What is real stays, however odd."""

import warnings

import numpy as np
import pandas
import pytest

import pata


def results(seed=0, count=30):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(rng.random((count, 3)).round(2), columns=list("abc"))
    return frame.assign(y=rng.normal(5 + 8 * frame.a - 6 * (frame.b - 0.5) ** 2, 0.2))


def table_of(frame, **roles):
    return pata.Table(frame, config="a,b,c", outputs="y", **roles)


@pytest.mark.parametrize("factor", [10, 0.1, -1, 1e10])
def test_a_slip_among_plain_results_is_named_and_harms_no_other(factor, tmp_path):
    frame = results()
    row, true = 4, frame.y[4]
    expected = table_of(frame).predict(frame[list("abc")]).y_mean
    frame.loc[row, "y"] *= factor
    study = table_of(frame).study(goal=pata.Maximize(), path=tmp_path / "s.pata")
    with pytest.warns(pata.FitWarning, match=r"weighed down as wild.*(row|tasks\[)"):
        best = study.best()
    assert best.y_mean[0] == pytest.approx(expected.max(), abs=0.15)
    study = pata.Study.open(tmp_path / "s.pata")
    (cell,) = study.model.findings["weighed_down"]
    assert (cell["value"], cell["expected"]) == pytest.approx((true * factor, true), rel=0.1)
    assert study.tasks[cell["task"]].data.y.item() == cell["value"]
    assert "Weighed down" in str(study.validate())


@pytest.mark.parametrize("factors", [(10, 100), (10, 0.1), (1000, 10), (10, 10)])
def test_one_slip_does_not_hide_another(factors):
    frame = results()
    frame.loc[[4, 17], "y"] *= np.array(factors)
    with pytest.warns(pata.FitWarning, match="wild"):
        cells = table_of(frame).study().model.findings["weighed_down"]
    assert [cell["task"] for cell in cells] == [4, 17]


@pytest.mark.parametrize("spoil", [lambda y: 10 * y, lambda y: 9999])
@pytest.mark.parametrize("row", [5, 9])
def test_slips_at_one_input_of_two_curves_do_not_confirm_each_other(spoil, row):
    gains, x = np.linspace(1, 2, 8), np.linspace(0.3, 4, 10)
    curves = np.random.default_rng(0).normal(gains[:, None] * np.tanh(x), 0.02)
    curves[[3, 5], row] = spoil(curves[[3, 5], row])
    with pytest.warns(pata.FitWarning, match="wild"):
        model = pata.MetaGP().fit([pata.Samples(x, y) for y in curves], [{"g": g} for g in gains])
    assert len(model.findings["weighed_down"]) == 2


def test_the_report_lists_what_was_weighed_down(tmp_path):
    frame = results(count=16)
    frame.loc[[2, 5, 9], "y"] = 1e10
    frame.to_csv(tmp_path / "runs.csv", index=False)
    with pytest.warns(pata.FitWarning, match="wild"):
        pata.report.write(table_of(tmp_path / "runs.csv").study(), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("measured 1e+10") == 3
    assert tmp_path.name not in page


def test_a_result_that_a_replicate_confirms_is_real():
    frame = results()
    frame.loc[4, "y"] = 40
    frame = pandas.concat([frame, frame.loc[[4]].assign(y=40.3)], ignore_index=True)
    assert table_of(frame).study().model.findings == {}


@pytest.mark.parametrize(
    "outputs",
    [
        lambda f: np.where(f.index == 3, 80, 0),
        lambda f: np.where(f.index == 3, 80, f.y % 1),
        lambda f: 10 ** (12 * f.a),
        lambda f: 1 / (1.02 - f.a),
        lambda f: np.where(f.a == f.a.max(), 0.02, f.y),
        lambda f: f.y + 15 * (f.index == 3),
    ],
    ids=[
        "a hit among zeros",
        "a hit among traces",
        "many decades",
        "a pole",
        "a cliff",
        "a narrow peak",
    ],
)
def test_real_extremes_of_plain_results_are_kept(outputs):
    for seed in range(3):
        assert table_of(results(seed).assign(y=outputs)).study().model.findings == {}


def test_a_peak_that_replicates_agree_on_decides_the_goal():
    rng, x = np.random.default_rng(0), np.arange(12)
    rows = [
        {
            "run": f"{a}-{k}",
            "a": a,
            "x": t,
            "y": rng.normal(1 - a / 9 + 4 * (a == 4) * (t == 7), 0.03),
        }
        for a in range(6)
        for k in range(3)
        for t in x
    ]
    table = pata.Table(pandas.DataFrame(rows), config="a", task="run", inputs="x", outputs="y")
    best = table.study(goal=pata.Maximize("y", at=[7])).best()
    assert (best.a[0], best.y_mean[0]) == pytest.approx((4, 4.56), abs=0.3)
    assert 4 not in table.study(goal=pata.Within(high=3, of=lambda y: y.max())).best().a.tolist()


def test_resonances_are_kept_and_a_slip_among_them_is_not():
    rng, f = np.random.default_rng(0), np.arange(10, 150, 5.0)
    dampings = rng.permutation(np.linspace(0.01, 0.06, 8))
    systems = [{"k": k, "d": d} for k, d in zip(range(50, 130, 10), dampings, strict=True)]
    gains = np.array(
        [1 / np.hypot(1 - (f / s["k"]) ** 2, 2 * s["d"] * f / s["k"]) for s in systems]
    )
    gains *= rng.normal(1, 0.01, gains.shape)
    assert pata.MetaGP().fit([pata.Samples(f, y) for y in gains], systems).findings == {}
    gains[2, 3] = 2000
    with pytest.warns(pata.FitWarning, match=r"tasks\[2\].y\[3\]"):
        model = pata.MetaGP().fit([pata.Samples(f, y) for y in gains], systems)
    assert len(model.findings["weighed_down"]) == 1


def test_an_error_bar_of_zero_beside_others_counts_as_unknown():
    frame = results(count=16).assign(sem=0.5)
    expected = table_of(frame, sd="sem").predict(frame[list("abc")])
    frame.loc[[1, 5], "sem"] = 0
    with pytest.warns(pata.DataWarning, match="error bar of 0.*row 1,.*row 5,"):
        found = table_of(frame, sd="sem").predict(frame[list("abc")])
    pandas.testing.assert_frame_equal(found, expected)
    frame.loc[[1, 5], "sem"] = np.nan
    pandas.testing.assert_frame_equal(
        table_of(frame, sd="sem").predict(frame[list("abc")]), expected
    )


def test_a_crashed_run_does_not_make_its_region_look_known():
    a = np.linspace(0, 0.5, 13)
    configs, y = [{"a": own} for own in a], np.sin(9 * a).tolist()
    expected = pata.MetaGP().fit(y, configs, space=pata.Space({"a": (0, 1)})).task({"a": 1})
    with pytest.warns(pata.FitWarning, match="wild"):
        found = pata.MetaGP().fit([*y, 1e9], [*configs, {"a": 1}]).task({"a": 1})
    assert found.predict().variance > expected.predict().variance / 4


def test_the_configuration_of_a_wild_result_is_not_recommended():
    frame = results()
    frame.loc[row := frame.y.idxmax(), "y"] = -1e9
    with pytest.warns(pata.FitWarning, match="wild"):
        best = table_of(frame).study(goal=pata.Maximize()).best()
    assert best.loc[0, list("abc")].tolist() != frame.loc[row, list("abc")].tolist()


@pytest.mark.parametrize(
    "shape",
    [
        lambda a, x: (1 + a) * np.exp(-4 * x),
        lambda a, x: a * x / 20 + 3 * (a > 0.8) * (x == 5),
        lambda a, x: x + (a == 1) * np.exp(1.8 * (x - 7)),
        lambda a, x: (5 + a + x / 9) * (1 - (a == 1) * (x > 8)),
    ],
    ids=["fast decays", "a peak in two curves", "a runaway", "a collapse"],
)
def test_abrupt_curves_are_real(shape):
    x, configs = np.arange(12.0), [{"a": a} for a in np.linspace(0, 1, 7)]
    for rng in map(np.random.default_rng, range(3)):
        tasks = [pata.Samples(x, rng.normal(shape(c["a"], x), 0.01)) for c in configs]
        assert pata.MetaGP().fit(tasks, configs).findings == {}


def test_the_latent_gp_weighs_a_slip_down_too():
    study, x = pata.Study(pata.Space({"a": (1, 2)}), tactic="emoc"), np.linspace(0, 3, 10)
    for index, a in enumerate(np.linspace(1, 2, 8)):
        y = np.random.default_rng(index).normal(a * np.tanh(x), 0.02)
        study.tell({"a": a}, pata.Samples(x, y * np.where((index == 3) & (x == 2), 100, 1)))
    with pytest.warns(pata.FitWarning, match="wild"):
        mean = study.model.task({"a": 1.4}).predict([2]).mean
    assert mean.item() == pytest.approx(1.4 * np.tanh(2), abs=0.05)
    with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
        assert "Weighed down" in str(study.validate(folds=2))


@pytest.mark.parametrize(("count", "row"), [(1, 0), (2, 1), (3, 2), (7, 3), (7, 6), (20, 10)])
@pytest.mark.parametrize("config", [{"g": 1.9}, None], ids=str)
def test_a_slip_among_the_first_points_of_a_new_task_is_named(count, row, config):
    rng, x, gains = np.random.default_rng(0), np.linspace(0.5, 5, 20), np.linspace(1, 2, 10)
    tasks = [pata.Samples(x, rng.normal(gain * np.tanh(x / 2), 0.03)) for gain in gains]
    model, truth = pata.MetaGP().fit(tasks, [{"g": g} for g in gains]), 1.9 * np.tanh(x / 2)
    y = rng.normal(truth, 0.03)[:count] * np.where(np.arange(count) == row, 10, 1)
    with pytest.warns(pata.FitWarning, match=rf"wild.*data.y\[{row}\]"):
        task = model.task(config, pata.Samples(x[:count], y))
    np.testing.assert_allclose(task.predict(x).mean[:, 0], truth, atol=0.06 if config else 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_hit_is_the_best_and_replicates_settle_its_value(seed):
    rng, study = (
        np.random.default_rng(seed),
        pata.Study(pata.Space({"a": (0, 1), "b": (0, 1)}), goal=pata.Maximize()),
    )
    configs = [{"a": a, "b": b} for a, b in rng.random((30, 2))]
    for config in configs:
        study.tell(config, rng.normal(11 if config is configs[0] else 1, 0.1))
    assert study.best().a[0] == configs[0]["a"]
    study.tell(configs[0], rng.normal(11, 0.1))
    assert study.best().iloc[0].filter(like="mean").item() == pytest.approx(11, abs=0.7)


def test_a_slip_among_results_that_hardly_vary_is_named():
    frame = results().assign(y=np.random.default_rng(0).normal(10, 0.2, 30))
    frame.loc[4, "y"] *= 10
    with pytest.warns(pata.FitWarning, match="wild"):
        assert table_of(frame).predict(frame[list("abc")]).y_mean.max() < 10.5
