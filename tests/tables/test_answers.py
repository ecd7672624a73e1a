"""Suggestions and predictions from a table."""

import numpy as np
import pandas
import pytest

import pata
from families import CONFIGS, CONTROLS, UNSEEN, X, rmse, swing, truth

CURVES = {"inputs": "x", "outputs": "y"}
FEW = X[[0, 4, 8]]


def measure(config, x=X, **more):
    return pandas.DataFrame({**config, **more, "x": x, "y": truth(config, x)})


DATA = pandas.concat(measure(config, run=f"r{i}") for i, config in enumerate(CONFIGS))
MIXED = pandas.concat(
    pandas.DataFrame({"rate": rate, "fins": fins, "coat": coat, "size": 4, "x": X, "y": fins * X})
    for rate, fins, coat in [(0.01, 1, "wax"), (1, 3, "oil"), (100, 2, "wax")]
)


@pytest.fixture(scope="module")
def table():
    return pata.Table(DATA, config="gain,shift", task="run", **CURVES)


def mixed(data=MIXED):
    return pata.Table(data, config="rate,fins,coat,size", log="rate", integer="fins", **CURVES)


def test_suggestions_keep_to_the_kinds_and_ranges_seen():
    picks = mixed().suggest(3)
    assert len(picks.drop_duplicates()) == 3
    assert picks.rate.between(0.01, 100).all()
    assert picks.fins.dtype.kind == "i"
    assert set(picks.fins) <= {1, 2, 3}
    assert set(picks.coat) <= {"wax", "oil"}
    assert set(picks["size"]) == {4}


@pytest.mark.parametrize("data", [MIXED, MIXED[:0]], ids=["measured", "empty"])
def test_bounds_may_lie_beyond_what_was_measured(data):
    bounds = {"RATE": (200, 900), "fins": (5, 8), "coat": ["tar"], "size": (1, 2)}
    picks = mixed(data).suggest(2, bounds=bounds)
    assert picks.rate.between(200, 900).all()
    assert set(picks.fins) <= {5, 6, 7, 8}
    assert set(picks.coat) == {"tar"}


def test_a_pool_offers_only_what_was_not_measured():
    pool = [
        {"rate": 1, "fins": 3, "coat": " oil", "size": 4},
        {"rate": 5, "fins": 9, "coat": "tar", "size": 4},
    ]
    study = mixed().study(pool=pool)
    assert study.ask() == pool[1]
    with pytest.raises(pata.PataError):
        study.ask()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"rat": (1, 2)}}, "did you mean 'rate'"),
        ({"bounds": {"rate": (-1, 2)}}, "the bounds of 'rate'"),
        ({"bounds": {"rate": (1, 2)}, "pool": MIXED}, "not both"),
        ({"pool": MIXED.drop(columns="fins")}, "no column 'fins'"),
        ({"pool": MIXED[:0]}, "no rows"),
    ],
)
def test_bad_choices_are_refused(options, message):
    with pytest.raises(pata.PataError, match=message):
        mixed().suggest(**options)


def test_prediction_by_configuration_keeps_the_order_of_rows(table):
    at = pandas.concat([measure(UNSEEN), measure(CONFIGS[0])]).sample(frac=1, random_state=0)
    found = table.predict(at.drop(columns="y"))
    np.testing.assert_array_equal(found[["gain", "x"]], at[["gain", "x"]])
    assert rmse(found.y_mean, at.y) < 0.1
    np.testing.assert_allclose(found.y_high - found.y_mean, 1.96 * found.y_sd, rtol=1e-4)


def test_prediction_by_task_at_typical_inputs(table):
    found = table.predict({"RUN": "r1 "})
    assert rmse(found.y_mean, truth(CONFIGS[1], found.x.to_numpy())) < 0.02


@pytest.mark.parametrize("config", ["gain,shift", ()])
def test_a_few_points_tell_a_new_system(config):
    table = pata.Table(DATA, config=config, task="run", **CURVES)
    at, few = {"run": "new", "x": X}, measure(UNSEEN, FEW, run="new")[["run", "x", "y"]]
    with pytest.warns(pata.PataWarning, match="nothing measured is known of 'new'"):
        blind = rmse(table.predict(at).y_mean, truth(UNSEEN))
    assert rmse(table.predict(at, given=few).y_mean, truth(UNSEEN)) < blind / 3


def test_a_listed_task_keeps_its_configuration_beside_given_points(table):
    one = {"run": "r1", "x": 0, "y": 0}
    assert rmse(table.predict({"run": "r1", "x": X}, given=one).y_mean, truth(CONFIGS[1])) < 0.1


def test_an_unclear_system_is_never_predicted_silently(table):
    with pytest.raises(pata.PataError, match="did you mean 'run'"):
        table.predict({"runn": "r1", "x": 1})
    with pytest.raises(pata.PataError, match="no column 'shift'"):
        table.predict({"gain": 1, "x": 1})
    with pytest.raises(pata.PataError, match="does not say which"):
        table.predict({"run": ["a", "b"], "x": 1}, given={"x": 1, "y": 1})
    with pytest.warns(pata.PataWarning, match="unknown system"):
        table.predict({"x": 1})


def test_log_scales_are_undone():
    data = DATA.assign(x=np.exp(DATA.x), y=np.exp(DATA.y))
    found = pata.Table(data, config="gain,shift", log="x,y", **CURVES).predict(UNSEEN)
    assert rmse(np.log(found.y_mean), truth(UNSEEN, np.log(found.x.to_numpy()))) < 0.1
    assert ((found.y_low > 0) & (found.y_low < found.y_mean) & (found.y_mean < found.y_high)).all()


def test_the_next_state_is_predicted():
    def log(config):
        angle, speed = swing(config).states.T
        force = [*CONTROLS[:, 0], None]
        return pandas.DataFrame(config | {"t": range(11), "a": angle, "v": speed, "f": force})

    data = pandas.concat(map(log, CONFIGS))
    table = pata.Table(data, config="gain,shift", states="a,v", controls="f", time="t", angles="a")
    found = table.predict(log(UNSEEN)[:-1])
    assert rmse(found[["a_next_mean", "v_next_mean"]], swing(UNSEEN).states[1:]) < 0.05


def test_one_configuration_gives_no_ranges():
    with pytest.raises(pata.PataError, match="give bounds or a pool"):
        mixed(MIXED[: len(X)]).suggest()


@pytest.mark.parametrize("roles", [CURVES, {"outputs": "y"}])
def test_many_rows_at_once_give_what_each_does_alone(roles):
    table, noise = pata.Table(DATA, config="gain,shift", **roles), np.random.default_rng(0)
    at = pandas.DataFrame(
        noise.uniform([1, -1, 0], [3, 1, 2], (90, 3)), columns=["gain", "shift", "x"]
    )
    at = pandas.concat([at, at[:30].assign(x=1.0)], ignore_index=True)
    model, found = table.study().model, table.predict(at)
    for row in (0, 41, 89, 100):
        x = [at.x[row]] if "inputs" in roles else None
        alone = model.task(at.iloc[row, :2]).predict(x)
        np.testing.assert_allclose(
            [found.y_mean[row], found.y_sd[row] ** 2], np.ravel(alone), rtol=1e-6
        )


def test_a_question_long_before_the_first_sample_gets_a_warning():
    rows = [(k, t, 1 - np.exp(-k * t / 500)) for k in (1, 2, 3, 4) for t in (60, 120, 360, 720)]
    table = pata.Table(
        pandas.DataFrame(rows, columns=[*"kty"]), config="k", inputs="t", outputs="y"
    )
    table.predict({"k": 2, "t": 45})
    with pytest.warns(pata.PredictionWarning, match="t = 15 is less than half"):
        table.predict({"k": 2, "t": 15})
    with pytest.warns(pata.PredictionWarning, match="t = 8 is less than half"):
        table.suggest(goal=pata.Target(0.8, at=8))


LINE = {"k": [1.999, 3, 4, 5, 6], "y": [2, 3, 4, 5, 6]}


def test_a_better_run_that_just_misses_a_limit_is_named():
    table = pata.Table(LINE, config="k", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="k=1.999 .* lies just outside"):
        assert table.study(goal=pata.Minimize(), constraints="k >= 2").best().k.item() == 3
    assert table.study(goal=pata.Minimize(), constraints="k >= 2.5").best().k.item() == 3
    assert table.study(goal=pata.Maximize(), constraints="k >= 2").best().k.item() == 6


def test_a_function_needs_the_points_that_it_reads():
    rows = [(k, t, k * t) for k in range(1, 7) for t in range(8) if k < 6 or t < 5]
    table = pata.Table(
        pandas.DataFrame(rows, columns=[*"kty"]), config="k", inputs="t", outputs="y"
    )
    assert table.study(goal=pata.Maximize(lambda y: y[2, 0])).best().k.item() == 6
    with pytest.warns(pata.PredictionWarning, match="lacks readings"):
        assert table.study(goal=pata.Maximize(lambda y: y[-1, 0])).best().k.item() == 5


def test_a_share_as_the_goal_of_percentages_is_pointed_out():
    table = pata.Table({"k": [1, 2, 3], "y": [77, 85, 93]}, config="k", outputs="y")
    with pytest.warns(pata.SettingWarning, match="if you meant 86%, give 86"):
        table.study(goal=pata.Within(low=0.86))


def test_the_peak_of_a_run_that_stopped_early_is_no_record():
    rows = [(k, t, k * t**2) for k in range(1, 7) for t in range(3, 11) if k < 6 or t < 9]
    table = pata.Table(
        pandas.DataFrame(rows, columns=[*"kty"]), config="k", inputs="t", outputs="y"
    )
    with pytest.warns(pata.PredictionWarning, match="lacks readings"):
        assert table.study(goal=pata.Maximize(lambda y: y.max())).best().k.item() == 5


@pytest.mark.parametrize("outputs", ["Fz,Q", "Q"])
def test_a_name_does_not_pass_for_another_column_in_other_letters(outputs):
    frame = {"fz": [0.05, 0.1, 0.15], "Fz": [380, 640, 870], "Q": [1, 2, 3]}
    table = pata.Table(frame, config="fz", outputs=outputs)
    for choice in ({"constraints": "Fz <= 400"}, {"bounds": {"Fz": (0, 400)}}, {"cost": "2 * Fz"}):
        with pytest.raises(pata.PataError, match="'Fz', which is another column than 'fz'"):
            table.suggest(**choice)
    with pytest.raises(pata.PataError, match="'Fz', which is another column than 'fz'"):
        table.predict({"Fz": 0.1})
    with pytest.raises(pata.PataError, match=r"the goal .* 'fz'"):
        table.study(goal=pata.Maximize("fz")).best()
    assert table.suggest(constraints="FZ <= 0.08").fz.item() <= 0.08


def test_a_spec_far_beyond_all_results_is_pointed_out():
    table = pata.Table({"k": [1, 2, 3], "y": [17, 25, 33]}, config="k", outputs="y")
    table.study(goal=pata.Within(high=3000))
    with pytest.warns(pata.SettingWarning, match="reach only 33"):
        table.study(goal=pata.Within(low=3000))


def test_a_dense_curve_that_broke_before_the_goal_is_no_record():
    ends = {0: 20, 3: 14, 6: 9, 9: 6.5, 12: 5.5, 15: 3.6}
    rows = [
        (k, x, (40 + k) * np.tanh(x)) for k, end in ends.items() for x in np.arange(0, end, 0.25)
    ]
    table = pata.Table(
        pandas.DataFrame(rows, columns=[*"kxy"]), config="k", inputs="x", outputs="y"
    )
    with pytest.warns(pata.PredictionWarning, match="k=15 .* lacks readings"):
        assert table.study(goal=pata.Maximize(at=5)).best().k.item() == 12


@pytest.mark.parametrize("levels", [[-40, -50, -70, -65], [14, 6, -3, -9]])
def test_a_limit_that_is_not_stated_lies_below_all_levels_in_decibels(levels):
    study = pata.Table({"k": range(5), "y": [*levels, "<LOD"]}, config="k", outputs="y").study()
    assert study.tasks[4].data.y.item() < min(levels)


def test_a_step_may_be_the_whole_range_but_no_more():
    table = pata.Table({"k": [0.2, 0.3], "y": [1, 2]}, config="k", outputs="y")
    assert table.suggest(step={"k": 0.1}, replicates=True).k.item() in (0.2, 0.3)
    with pytest.raises(pata.PataError, match="over its whole range"):
        table.suggest(step={"k": 0.5})
