"""How rows become tasks."""

import numpy as np
import pandas
import pytest

import pata

CURVES = {"inputs": "x", "outputs": "y"}
RUNS = {"config": "mass", "states": "pos", "controls": "force", "time": "t"}


def samples(**columns):
    count = len(next(iter(columns.values())))
    return pandas.DataFrame({"x": range(1, count + 1), "y": range(1, count + 1), **columns})


def runs(t, **columns):
    return pandas.DataFrame({"mass": 1, "t": t, "pos": range(len(t)), "force": 0.5, **columns})


def rows_of(table):
    return [task.data.y.ravel().tolist() for task in table.tasks]


def paths(table):
    return [task.data.states.ravel().tolist() for task in table.tasks]


def test_a_task_column_keeps_replicates_apart():
    data = samples(mass=[1, 1, 1, 2], run=["a", "b", "a ", "c"])
    assert rows_of(pata.Table(data, config="mass", **CURVES)) == [[1, 2, 3], [4]]
    assert rows_of(pata.Table(data, config="mass", task="run", **CURVES)) == [[1, 3], [2], [4]]


def test_a_task_has_one_configuration():
    with pytest.raises(pata.PataError, match=r"row 1, column 'run'.*mass = 2.*row 0"):
        pata.Table(samples(mass=[1, 2], run=["a", "a"]), config="mass", task="run", **CURVES)


def test_na_is_not_a_numbered_task():
    with pytest.raises(pata.PataError, match="row 1, column 'id': the value is missing"):
        pata.Table(samples(id=["1", "NA", "2"]), task="id", **CURVES)


def test_none_can_be_a_category():
    data = samples(fins=["none", "2"])
    table = pata.Table(data, config="fins", categorical="fins", skip_incomplete=True, **CURVES)
    assert [task.config["fins"] for task in table.tasks] == ["none", "2"]


def test_log_columns_keep_their_units():
    (task,) = pata.Table(samples(mass=[3, 3]), config="mass", log="mass,y", **CURVES).tasks
    assert task.config == {"mass": 3}
    np.testing.assert_allclose(np.c_[task.data.x, task.data.y], [[1, 1], [2, 2]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log": "mass"}, "row 0, column 'mass': -1 has no logarithm"),
        ({"integer": "mass"}, "row 1, column 'mass': 1.5 is not a whole number"),
        ({"integer": "x"}, "not among the config"),
        ({"task": "x"}, "two roles"),
        ({"task": "MASS"}, "the same column"),
        ({"time": "t"}, "either outputs .* or states"),
    ],
)
def test_roles_that_do_not_fit_are_refused(options, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Table(samples(mass=[-1, 1.5]), config="mass", **CURVES, **options)


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (runs([0, 1] * 3, mass=[2, 2, 1, 1, 2, 2]), {}, [[0, 1], [2, 3], [4, 5]]),
        (runs([0, 1, 2, 0, 1]), {}, [[0, 1, 2], [3, 4]]),
        (runs([0, 1, 2, 3], mass=[1, 1, 2, 2]), {}, [[0, 1], [2, 3]]),
        (runs([0, 1, 2, 3], run=list("aabb")), {"task": "run"}, [[0, 1], [2, 3]]),
        (runs([1, 0, 0, 1], run=list("abab")), {"task": "run"}, [[2, 0], [1, 3]]),
        (runs([0, 1, 2], force=[1, 1, None]), {}, [[0, 1, 2]]),
        (runs(pandas.date_range("2024-03-01", periods=3, freq="s")), {}, [[0, 1, 2]]),
        (runs(pandas.to_timedelta([0, 0.5, 1], unit="s")), {}, [[0, 1, 2]]),
        (runs(["9:59:59", "10:00:00", "10:00:01"]), {}, [[0, 1, 2]]),
    ],
)
def test_steps_stay_within_a_run(data, options, expected):
    assert paths(pata.Table(data, **RUNS, **options)) == expected


def test_a_control_acts_from_its_own_row():
    (task,) = pata.Table(runs([0, 1, 2], force=[5, 6, 7]), **RUNS).tasks
    assert task.data.controls.tolist() == [[5], [6]]


def test_a_gap_in_time_splits_a_run():
    with pytest.warns(pata.PataWarning, match="time skips.*row 3"):
        assert paths(pata.Table(runs([0, 1, 2, 4, 5]), **RUNS)) == [[0, 1, 2], [3, 4]]


def test_a_lone_row_is_named():
    with pytest.warns(pata.PataWarning, match="left out.*row 2"):
        assert paths(pata.Table(runs([0, 1, 0], mass=[1, 1, 2]), **RUNS)) == [[0, 1]]


def test_a_missing_control_stops_or_splits_a_run():
    data = runs([0, 1, 2, 3], force=[1, None, 1, 1])
    with pytest.raises(pata.PataError, match="row 1, column 'force'"):
        pata.Table(data, **RUNS)
    with pytest.warns(pata.PataWarning, match="control is missing.*row 1"):
        assert paths(pata.Table(data, **RUNS, skip_incomplete=True)) == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("t", "message"),
    [([0, 0, 1, 1], "row 1.*--task"), ([0, 1, 2, 2.3, 3.3], "row 3.*one time step")],
)
def test_unclear_times_are_refused(t, message):
    with pytest.raises(pata.PataError, match=message):
        pata.Table(runs(t), **RUNS)
