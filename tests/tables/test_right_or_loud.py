"""Tables that read well, but would be learned or answered wrongly."""

import json
from types import SimpleNamespace

import numpy as np
import pandas
import pytest

import pata
from pata.cli._main import main

FREQUENCIES = [1, 3, 10, 30, 100, 300]
POWER = pandas.DataFrame(
    [{"a": a, "f": f, "y": a * f**0.5} for a in (1, 1.5, 2.5, 3) for f in FREQUENCIES]
)
LOGGED = {"config": "a", "inputs": "f", "outputs": "y", "log": "f,y"}
RUN = {"config": "mass", "states": "q", "controls": "u", "time": "t"}


def test_a_study_goes_on_in_the_tables_units_and_keeps_them_in_its_files(tmp_path, capsys):
    pata.Table(POWER, **LOGGED).study(path=tmp_path / "s.pata")
    study = pata.Study.open(tmp_path / "s.pata")
    study.tell({"a": 1.2}, pata.Samples(FREQUENCIES, 1.2 * np.sqrt(FREQUENCIES)))
    assert study.tasks[0].data.x.ravel().tolist() == FREQUENCIES
    study.model.save(tmp_path / "model")
    for model in (study.model, pata.MetaGP.load(tmp_path / "model")):
        assert model.task({"a": 2}).predict([100]).mean.item() == pytest.approx(20, rel=0.02)
    with pytest.raises(pata.PataError, match="log scale"):
        study.tell({"a": 2}, pata.Samples([-1], [1]))
    assert len(study.tasks) == 5
    assert 1 <= study.ask()["a"] <= 3
    assert main(["predict", str(tmp_path / "s.pata"), "--at", "a=2,f=100", "--json"]) == 0
    [row] = json.loads(capsys.readouterr().out)["predictions"]
    assert row["y_low"] < row["y_mean"] == pytest.approx(20, rel=0.02)


class Line:
    """A model of one's own, which must be shown the logarithms."""

    def fit(self, tasks, configs, *, space):
        x = [(1, np.log(c["a"]), x) for c, t in zip(configs, tasks, strict=True) for x in t.x[:, 0]]
        self.weights = np.linalg.lstsq(x, np.concatenate([t.y for t in tasks]), rcond=None)[0]

    def task(self, config=None, data=None):
        (first, by_a, by_x), a = self.weights, np.log(config["a"])
        return SimpleNamespace(predict=lambda x: (first + by_a * a + by_x * x, 0 * x + 1e-8))


@pytest.mark.parametrize("model", [None, pata.MetaGP(shared_kernel=True), Line()])
def test_any_model_works_on_a_log_scale_in_the_tables_units(model, tmp_path):
    table = pata.Table(POWER, **LOGGED, model=model)
    table.study(path=tmp_path / "s")
    for study in (table.study(), pata.Study.open(tmp_path / "s", model=model)):
        assert study.tasks[0].data.y[-1, 0] == pytest.approx(300**0.5)
        assert study.model.task({"a": 2}).predict([100]).mean.item() == pytest.approx(20, rel=0.03)
    assert table.predict({"a": 2, "f": 100}).y_mean[0] == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("model", [None, pata.MetaGP(shared_kernel=True)])
def test_a_zero_on_a_log_scale_is_kept_in_a_saved_model(model, tmp_path):
    frame = POWER.assign(f=POWER.f.replace(1, 0))
    table = pata.Table(frame, **LOGGED, model=model)
    table.study().model.save(tmp_path / "m")
    found, grid = pata.MetaGP.load(tmp_path / "m").task({"a": 2}), table.predict({"a": 2})
    assert grid.f.iloc[[0, 1, -1]].tolist() == pytest.approx([0, 3, 300])
    np.testing.assert_allclose(found.predict(grid.f.to_numpy()).mean[:, 0], grid.y_mean, rtol=1e-3)


@pytest.mark.filterwarnings("ignore::pata.ValidationWarning")
def test_a_validations_rmse_is_in_the_tables_units():
    small, large = (
        pata.Table(POWER.assign(y=unit * POWER.y), **LOGGED).validate().scores for unit in (1, 1000)
    )
    for method in ("model", "average_curve"):
        ours, theirs = small[method]["zero_shot"], large[method]["zero_shot"]
        assert theirs["rmse"] == pytest.approx(1000 * ours["rmse"], rel=0.05)
        assert theirs["nrmse"] == pytest.approx(ours["nrmse"], rel=0.05)


def steels(odd):
    kinds = ["steel"] * 8 + [odd] + ["steel"] * 9 + ["oak"] * 6
    return pandas.DataFrame({"kind": kinds, "x": range(24), "y": 1.0})


@pytest.mark.parametrize("odd", ["steel.", "stel", "steeel", "stele", "st eel", "steel,"])
def test_a_misspelt_category_is_named_by_row(odd):
    for roles in ({"config": "kind"}, {"task": "kind"}):
        with pytest.warns(pata.PataWarning, match=f"row 8, column 'kind': '{odd}'.*beside 'steel'"):
            pata.Table(steels(odd), inputs="x", outputs="y", **roles)


@pytest.mark.parametrize("odd", ["steel.", "\uff53\uff54\uff45\uff45\uff4c", "Steel", " steel"])
def test_a_misspelt_category_in_a_pool_is_named(odd):
    with pytest.warns(pata.PataWarning, match=r"configs\[8\]\['kind'\].*beside 'steel'"):
        pata.Pool(steels(odd))


def test_a_pool_that_spells_a_category_differently_is_named():
    table = pata.Table(steels("steel"), config="kind", inputs="x", outputs="y")
    with pytest.warns(pata.PataWarning, match="pool, row 1, column 'kind': 'oak.'"):
        table.study(pool={"kind": ["ash", "oak."]})


@pytest.mark.parametrize(
    "pair", [("steel A", "steel B"), ("alloy1", "alloy2"), ("A+", "A-"), ("1.5x", "15x")]
)
def test_categories_that_are_meant_to_differ_give_no_warning(pair):
    assert len(pata.Pool([{"kind": pair[0]}] * 20 + [{"kind": pair[1]}])) == 21
    assert len(pata.Pool([{"kind": kind} for kind in ("Co", "CO", "ethane", "ethene")])) == 4


def test_a_mistyped_number_that_makes_a_task_of_one_row_is_named():
    with pytest.warns(pata.PataWarning, match="row 7 makes a task of one point"):
        pata.Table(POWER.assign(a=POWER.a.mask(POWER.index == 7, 15)), **LOGGED)


@pytest.mark.parametrize(
    ("third", "count", "relation"),
    [
        (lambda a, b: 100 - a - b, 3, r"a \+ b \+ c = 100"),
        (lambda a, b: (100 - a - b) - 0.1 * (a > 20), 8, r"a \+ b \+ c = 100"),
        (lambda a, b: 2 * a + 5, 8, r"a - 0.5 c = -2.5"),
    ],
)
def test_suggestions_that_would_break_a_relation_come_with_a_warning(third, count, relation):
    a, b = np.random.default_rng(0).integers(5, 45, (2, count)).repeat(2, axis=1)
    frame = pandas.DataFrame({"a": a, "b": b, "c": third(a, b), "x": [0, 1] * count, "y": a})
    table = pata.Table(frame, config="a,b,c", inputs="x", outputs="y")
    with pytest.warns(pata.PataWarning, match=relation):
        table.suggest(tactic="gscs")
    assert len(table.suggest(pool={"a": 1, "b": 2, "c": 97}, tactic="gscs")) == 1


def runs(times, angle=np.sin):
    parts = [
        {"mass": mass, "t": t, "q": angle(t), "u": np.cos(t)}
        for mass, t in enumerate(times, start=1)
    ]
    return pandas.concat(map(pandas.DataFrame, parts), ignore_index=True)


STEPS = np.arange(30.0)
JITTERED = 0.05 * np.random.default_rng(0).uniform(0.92, 1.08, 30).cumsum()


@pytest.mark.parametrize("step", [0.046, 0.0492])
def test_runs_with_different_time_steps_are_refused(step):
    with pytest.raises(pata.PataError, match=f"steps of 0.05, .*row 30 of {step}.*--readings"):
        pata.Table(runs([0.05 * STEPS, step * STEPS]), **RUN)


@pytest.mark.parametrize("times", [[JITTERED], [JITTERED.round(3)], [JITTERED, JITTERED[:9]]])
def test_uneven_time_steps_are_stated(times):
    with pytest.warns(
        pata.PataWarning, match=r"steps vary from 0.04\d* to 0.05\d*, but .* 0.0[45]"
    ):
        pata.Table(runs(times), **RUN)


@pytest.mark.parametrize(
    "times", [(STEPS / 30).round(3), (STEPS / 60).round(3), 1.7e9 + STEPS / 100]
)
def test_times_that_are_merely_rounded_give_no_warning(times):
    assert len(pata.Table(runs([times, times]), **RUN).tasks) == 2


def test_rows_at_another_time_step_are_not_predicted():
    table = pata.Table(frame := runs([0.05 * STEPS] * 2), **RUN, model=pata.MetaGP(train_steps=3))
    for step in (0.01, 0.1, 0.046):
        with pytest.raises(pata.PataError, match=f"{step} apart in time.*steps of 0.05"):
            table.predict(runs([step * STEPS]))
        with pytest.raises(pata.PataError, match=f"{step} apart in time"):
            table.predict(frame[:5], given=runs([step * STEPS]))
    assert [
        len(table.predict(at))
        for at in (frame, frame.iloc[[0, 3, 20]], frame[:4].drop(columns="t"))
    ] == [60, 3, 4]


@pytest.mark.parametrize("lows", [[-np.pi], [0], [-np.pi, 0]])
def test_wrapped_angles_are_unwrapped(lows):
    parts = [runs([STEPS], lambda t, a=a: (0.3 + 0.5 * t - a) % (2 * np.pi) + a) for a in lows]
    for task in pata.Table(pandas.concat(parts), **RUN, angles="q").tasks:
        np.testing.assert_allclose(task.data.states[:, 0], 0.3 + 0.5 * STEPS)


def test_angles_in_degrees_are_named():
    with pytest.warns(pata.PataWarning, match="degrees"):
        pata.Table(runs([STEPS], lambda t: 90 * np.sin(t / 3)), **RUN, angles="q")


def test_a_machine_may_have_several_runs():
    frame = pandas.concat([runs([STEPS, STEPS]), runs([STEPS[:20], STEPS[1:]])])
    tasks = pata.Table(frame.assign(machine=frame.mass), **RUN, task="machine").tasks
    assert [(task.label, len(task.data)) for task in tasks] == [
        ("1", 29),
        ("1", 19),
        ("2", 29),
        ("2", 28),
    ]
