"""The scores of a validation are what their names say."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest

import pata


def test_each_output_has_its_own_root_mean_square(tmp_path):
    y = np.array([[5.0, 6, 5.5, 6.2, 5.8, 9], [300, 340, 310, 390, 355, 320]]).T
    frame = pandas.DataFrame(y, columns=["strain", "stress"]).assign(x=[1, 2, 4, 5, 6, 3])
    errors = np.array([y[i] - np.delete(y, i, axis=0).mean(axis=0) for i in range(6)])
    expected = np.sqrt((errors**2).mean(axis=0))
    with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
        one = pata.Table(frame, config="x", outputs="strain").validate()
        both = pata.Table(frame, config="x", outputs="strain,stress").validate()
    scores = one.scores["average"]["zero_shot"]
    assert (scores["rmse"], scores["nrmse"]) == pytest.approx(expected[0] / [1, y[:, 0].std()])
    by_output = both.to_dict()["scores"]["average"]["zero_shot"]["rmse_by_output"]
    assert by_output == pytest.approx(dict(zip(frame, expected, strict=False)))
    titles, _, average, *_ = str(both).splitlines()
    assert "rmse strain" in titles
    assert average.split()[3:5] == [f"{value:.4g}" for value in expected]


@pytest.mark.parametrize("log", [(), "y"])
def test_a_limit_is_not_scored_as_a_reading(log):
    x = np.arange(1.0, 11)
    y = [f"{own:.2f}" for own in 20.5 - x + np.random.default_rng(0).normal(0, 0.1, 10)]
    table = pata.Table({"x": x, "y": [*y[:7], "<100", *y[8:]]}, config="x", outputs="y", log=log)
    assert table.validate().scores["model"]["zero_shot"]["rmse"] < 0.5


def test_a_held_out_value_is_judged_by_its_own_error_bar():
    x, bars = np.linspace(0, 10, 40), np.where(np.arange(40) % 3 == 0, 5, 0.2)
    frame = {"x": x, "y": np.random.default_rng(0).normal(10 * x, bars), "bar": bars}
    found = pata.Table(frame, config="x", outputs="y", sd="bar").validate()
    assert found.scores["model"]["zero_shot"]["coverage"] >= 0.9


def test_actual_settings_that_scatter_about_one_set_point_leave_together():
    def error(jitter, folds):
        points = np.repeat([(a, b) for a in range(3) for b in range(3)], 3, axis=0)
        y, noise = np.sin(3 * points).sum(axis=1), np.random.default_rng(0).normal(size=(3, 27))
        a, b = points.T + jitter * noise[:2]
        table = pata.Table({"a": a, "b": b, "y": y + noise[2] / 100}, config="a,b", outputs="y")
        with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
            return table.validate(folds=folds).scores["model"]["zero_shot"]["rmse"]

    assert error(0.002, 9) == pytest.approx(error(0, 9), rel=0.5)
    with pytest.raises(pata.PataError, match="from 2 to 9"):
        error(0.06, 10)
    assert error(0.3, 27) > 0  # Settings that merely lie near each other leave one by one.


@pytest.mark.parametrize("effect", [0, 0.3])
def test_a_logged_condition_that_keeps_replicates_apart_is_overlooked(effect):
    generator = np.random.default_rng(0)
    a, noise = np.linspace(0, 3, 10).repeat(3), generator.normal(size=(2, 30))
    rows = {"a": a, "room": 20 + noise[0], "y": np.sin(2 * a) + [effect, 0.01] @ noise}
    with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
        assert pata.Table(rows, config="a,room", outputs="y").validate().scattered == ["room"]


@pytest.mark.parametrize("seed", range(3))
def test_the_error_on_a_machines_actual_values_is_that_at_new_set_points(seed):
    def shots(count):
        points = rng.uniform([200, 300, 8, 40, 5], [250, 750, 25, 40, 5], (count, 5)).repeat(5, 0)
        y = np.exp(-points[:, 2] / 10) + ((points[:, :2] - [235, 550]) ** 2) @ [2e-4, 2e-6]
        actual = rng.normal(points, [0.7, 3, 0, 0.5, 0.2]).round(1)
        return pandas.DataFrame(actual, columns=[*"abcde"]).assign(y=rng.normal(y, 0.002))

    rng = np.random.default_rng(seed)
    table, new = pata.Table(shots(12), config="a,b,c,d,e", outputs="y"), shots(60)
    with warnings.catch_warnings(action="ignore"):
        found, errors = table.validate(), table.predict(new).y_mean - new.y
    assert {*"abde"} <= {*found.scattered}
    assert found.scores["model"]["zero_shot"]["rmse"] > np.sqrt(np.mean(errors**2)) / 2


@pytest.mark.parametrize("seed", range(4))
def test_a_design_with_one_setting_in_steps_has_no_twins(seed):
    generator = np.random.default_rng(seed)
    (a, b), steps = generator.random((2, 20)), generator.integers(0, 7, 20) / 6
    rows = {"a": a, "b": b, "c": steps, "y": a + b + steps + generator.normal(0, 0.02, 20)}
    with warnings.catch_warnings(action="ignore", category=pata.ValidationWarning):
        found = pata.Table(rows, config="a,b,c", outputs="y").validate()
    assert found.scattered == []


def test_twins_that_differ_in_a_weighed_mass_leave_together():
    rng = np.random.default_rng(0)
    t, c = np.repeat([rng.integers(25, 56, 12), rng.integers(1, 9, 12)], 3, axis=1)
    mass = rng.normal(20, 0.4, 36).round(2)
    q = 0.18 * mass + rng.normal(0, 0.05, 12).repeat(3)
    table = pata.Table({"t": t, "c": c, "mass": mass, "q": q}, config="t,c,mass", outputs="q")
    with warnings.catch_warnings(action="ignore"):
        assert "hidden together. They differ in 'mass'" in str(table.validate())


def test_the_rmse_of_a_log_output_is_that_of_the_predicted_means():
    rng, roles = np.random.default_rng(0), {"config": "k", "outputs": "y", "log": "y"}
    frame = pandas.DataFrame({"k": range(7), "y": np.exp(np.arange(7) / 3 + rng.normal(0, 0.4, 7))})
    with warnings.catch_warnings(action="ignore"):
        own = pata.Table(frame, **roles).validate().scores["model"]["zero_shot"]["rmse"]
        each = pandas.concat(pata.Table(frame.drop(k), **roles).predict({"k": k}) for k in range(7))
    of_means, of_medians = (
        np.sqrt(np.mean((own.to_numpy() - frame.y) ** 2))
        for own in (each.y_mean, np.sqrt(each.y_low * each.y_high))
    )
    assert abs(own - of_means) < min(0.05 * own, abs(own - of_medians))


def test_twins_show_even_if_their_masses_were_rounded():
    rng = np.random.default_rng(0)
    t, c = np.repeat([rng.integers(60, 160, 21), rng.integers(5, 30, 21)], 3, axis=1)
    columns = {"t": t, "c": c, "mass": rng.normal(50, 0.4, 63).round(1), "y": np.sin(t / 9) + c / 9}
    with warnings.catch_warnings(action="ignore"):
        text = str(pata.Table(columns, config="t,c,mass", outputs="y").validate())
    assert "hidden together. They differ in 'mass'" in text


def test_neighbouring_values_of_a_series_are_no_replicates():
    c = np.array([3.3, 3.9, 4.7, 33, 39, 47, 150, 180, 220])
    table = pata.Table({"c": c, "y": 19894 / c}, config="c", outputs="y", log="c,y")
    with warnings.catch_warnings(action="ignore"):
        assert "new_subject" not in table.validate().scores["model"]


def test_a_validation_silences_no_warning_of_another_thread():
    class Meddling(pata.MetaGP):
        def fit(self, *args, **options):
            with ThreadPoolExecutor(1) as other:
                other.submit(pata.Study(space).tell, {"k": 900}, 1.0).result()
            return super().fit(*args, **options)

    study = pata.Study(space := pata.Space({"k": (0, 9)}), model=Meddling())
    for k in range(5):
        study.tell({"k": k}, float(k))
    with pytest.warns(pata.DataWarning, match="900, far outside") as caught:
        folds = study.validate().folds
    assert sum("far outside" in str(own.message) for own in caught) >= folds


@pytest.mark.parametrize("has_grades", [False, True])
@pytest.mark.parametrize("step", [5, 10, 20, 25])
def test_chosen_levels_in_windows_are_no_near_copies(step, has_grades):
    rows = [(str(low), low + step * k) for low in (400, 500, 600) for k in range(4)]
    frame = pandas.DataFrame(rows, columns=["grade", "t"]).assign(grade=lambda f: "G" + f.grade)
    config = ["t", "grade"][: 1 + has_grades]
    found = pata.Table(frame.assign(y=60 - frame.t / 16), config=config, outputs="y").validate()
    assert found.scattered == []
    assert found.scores["model"]["zero_shot"]["rmse"] < 0.5


@pytest.mark.parametrize(("mixes", "logged"), [(12, "degrees"), (5, "thickness"), (8, "labels")])
def test_specimens_of_one_mix_leave_together(mixes, logged):
    rng = np.random.default_rng(0)
    mix = np.arange(mixes).repeat(5)
    own = rng.integers(22, 25, len(mix)) if logged == "degrees" else rng.normal(2, 0.06, len(mix))
    columns = {"mix": [f"M{k}" for k in mix] if logged == "labels" else mix, "logged": own}
    y = rng.normal(rng.normal(20, 3, mixes)[mix], 0.1)
    with warnings.catch_warnings(action="ignore"):
        found = pata.Table(columns | {"y": y}, config="mix,logged", outputs="y").validate()
    assert found.scattered == ["logged"]
    assert found.scores["model"]["zero_shot"]["rmse"] > 1


def test_near_levels_that_were_set_stay_apart_beside_a_logged_one():
    rng = np.random.default_rng(0)
    s, t = np.repeat([(s, t) for s in (50, 100, 900, 1400, 2000) for t in (25, 31, 37)], 3, 0).T
    columns = {"s": s, "t": rng.normal(t, 0.15), "y": rng.normal(t * s / (200 + s), 0.1)}
    with warnings.catch_warnings(action="ignore"):
        assert pata.Table(columns, config="s,t", outputs="y").validate().scattered == ["t"]


def test_a_full_factorial_has_no_near_copies():
    rows = [
        (a, b, t, a + b + t / 999) for a in range(3) for b in range(3) for t in (20, 25, 40, 60)
    ]
    table = pata.Table(pandas.DataFrame(rows, columns=[*"abty"]), config="a,b,t", outputs="y")
    with warnings.catch_warnings(action="ignore"):
        assert table.validate().scattered == []
