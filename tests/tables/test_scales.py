"""Limits, units and percentages, where a goal or a bound meets them."""

import numpy as np
import openpyxl
import pandas
import pytest

import pata
from pata.cli._main import main


@pytest.mark.parametrize("limit", [70, 80, 85])
@pytest.mark.parametrize("log", [(), "y"])
def test_a_run_below_a_limit_is_not_the_best(limit, log):
    x = np.linspace(0, 1, 12)
    y = [f"{own:.1f}" for own in 92 - 25 * (x - x[6]) ** 2]
    y[6] = f"<{limit}"
    table = pata.Table({"x": x, "y": y}, config="x", outputs="y", log=log)
    assert limit - 3 < table.tasks[6].data.y.item() < limit
    assert table.study(goal=pata.Maximize("y")).best().x.item() != x[6]
    assert x[6] not in table.study(goal=pata.Within(88, None, "y")).best().x.tolist()


def test_a_unit_that_changes_between_rows_is_pointed_out():
    frame = pandas.DataFrame({"x": [1, 2, 3], "y": [1.06, 940, 980], "Unit": ["Ah", "mAh", "mAh"]})
    with pytest.warns(pata.DataWarning, match="several units"):
        pata.Table(frame, config="x", outputs="y")
    assert len(pata.Table(frame.assign(Unit="mAh"), config="x", outputs="y").tasks) == 3


def test_bounds_and_goals_that_lack_their_percent_sign_are_pointed_out():
    table = pata.Table(
        {"x": ["1%", "2%", "5%"], "y": ["83%", "88%", "91%"]}, config="x", outputs="y"
    )
    for options in ({"bounds": {"x": (0, 8)}}, {"goal": pata.Within(90, None, "y")}):
        with pytest.warns(pata.SettingWarning, match="is in percent"):
            table.study(**options)
    table.study(bounds={"x": (0, 0.08)}, goal=pata.Within(0.9, None, "y"))
    with pytest.raises(pata.PataError, match=r"0\.9 if"):
        pata.Within("8%")


def test_a_goal_at_hours_given_as_seconds_is_pointed_out():
    rows = [(x, f"{hours} h", x - hours) for x in (1, 2, 3) for hours in (0, 12, 96)]
    table = pata.Table(
        pandas.DataFrame(rows, columns=[*"xty"]), config="x", inputs="t", outputs="y"
    )
    with pytest.warns(pata.SettingWarning, match="96 seconds"):
        table.study(goal=pata.Maximize("y", at={"t": 96}))
    table.study(goal=pata.Maximize("y", at={"t": 96 * 3600}))


def test_a_workbooks_percentages_are_held_to_their_sign(tmp_path):
    def book(name, values, form):
        content = openpyxl.Workbook()
        for row in [("x", "y"), *enumerate(values)]:
            content.active.append(row)
            content.active.cell(content.active.max_row, 2).number_format = form
        content.save(tmp_path / name)
        return tmp_path / name

    roles, shares = {"config": "x", "outputs": "y"}, book("a.xlsx", [0.6, 0.95, 1], "0.0%")
    assert [task.data.y.item() for task in pata.Table(shares, **roles).tasks] == [0.6, 0.95, 1]
    with pytest.raises(pata.PataError, match="with the sign"):
        pata.Table([shares, book("b.xlsx", [67.6, 80, 93], '0.0"%"')], **roles)
    with pytest.raises(pata.PataError, match="with the sign"):
        pata.Table(book("c.xlsx", [0.6, 0.8, ">90"], "0%"), **roles)


def test_a_line_of_detection_limits_is_no_run(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,x,y\nLOR,1,0.01\na,10,0.2\nb,20,0.1\n")
    with pytest.warns(pata.DataWarning, match="detection limits"):
        assert len(pata.Table(path, config="x", outputs="y").tasks) == 2


@pytest.mark.parametrize("limit", ["<100", ">1"])
def test_a_limit_that_all_values_keep_says_little(limit):
    table = pata.Table({"x": range(4), "y": ["13", "15", "17", limit]}, config="x", outputs="y")
    data = table.tasks[3].data
    np.testing.assert_allclose([data.y.item(), data.sd.item()], [15, np.std([13, 15, 17])])


def test_files_with_other_units_in_their_column_of_units_are_refused():
    files = [
        pandas.DataFrame({"x": [1, 2], "y": y, "Unit": u}) for y, u in ((144, "N"), (15, "kN"))
    ]
    with pytest.raises(pata.PataError, match="is in kN"):
        pata.Table(files, config="x", outputs="y")


def test_a_small_percentage_without_its_sign_is_pointed_out():
    table = pata.Table({"x": [1, 2, 3], "y": ["0.2%", "0.5%", "0.8%"]}, config="x", outputs="y")
    with pytest.warns(pata.SettingWarning, match="means 50%"):
        table.study(goal=pata.Within(None, 0.5, "y"))


def test_the_likeliest_run_far_from_a_spec_is_the_nearest():
    x = np.arange(10.0)
    y = 90 + 8 * x + np.random.default_rng(0).normal(0, 0.1, 10)
    study = pata.Table({"x": x, "y": y}, config="x", outputs="y").study(goal=pata.Within(900))
    with pytest.warns(pata.PredictionWarning, match="likeliest"):
        assert study.best().x.item() == 9


def test_a_setting_far_from_its_range_is_not_predicted_silently():
    table = pata.Table({"k": ["0.5%", "1%", "1.5%"], "y": [1, 2, 3]}, config="k", outputs="y")
    with pytest.raises(pata.PataError, match="with the sign"):
        table.predict({"k": [0.01, 1.5]})
    with (
        pytest.warns(pata.DataWarning, match="with the sign"),
        pytest.warns(pata.DataWarning, match=r"at\['k'\] is 0.14, far outside"),
    ):
        table.predict({"k": [0.01, 0.14]})
    with pytest.warns(pata.SettingWarning, match="1.2 means 120%"):
        table.study(constraints="k - 1.2 <= 0")
    assert table.study(constraints="100 * k <= 1.2").ask()["k"] < 0.0121


def test_two_numbers_are_no_options_among_words():
    table = pata.Table({"k": ["20C", "60C"], "y": [1, 2]}, config="k", outputs="y")
    with pytest.raises(ValueError, match="has no range"):
        table.study(bounds={"k": [20, 80]})


def test_units_are_compared_whatever_the_case_of_a_name(tmp_path, capsys):
    (first := tmp_path / "a.csv").write_text("k,fc\n-,(MPa)\n1 h,30\n2 h,35\n")
    (second := tmp_path / "b.csv").write_text("k,FC\n-,(ksi)\n3 h,5.1\n4 h,5.5\n")
    with pytest.warns(pata.DataWarning, match="units"):
        study = pata.Table(first, config="k", outputs="fc").study(path=tmp_path / "s.pata")
    assert main(["tell", str(tmp_path / "s.pata"), str(second), "--outputs", "FC"]) == 2
    assert "is in (ksi)" in capsys.readouterr().err
    study.tell({"K": "90 min"}, 33)
    assert study.tasks[-1].config == {"k": 1.5}


def test_the_log_of_one_machine_needs_no_configuration():
    frame = pandas.DataFrame({"t": ["1 hrs", "90 mins", "2 hrs"], "y": [3, 2, 1]})
    [task] = pata.Table(frame, time="t", readings="y").tasks
    assert task.data.times.tolist() == [3600, 5400, 7200]


def test_a_plan_follows_the_log_of_the_only_machine():
    times = np.arange(60.0)
    table = pata.Table({"t": times[:50], "y": np.exp(-times[:50] / 30)}, time="t", readings="y")
    found = table.predict({"t": times[50:]})
    np.testing.assert_allclose(found.y_mean, np.exp(-times[50:] / 30), atol=0.01)


def test_a_prediction_between_zero_and_the_least_input_is_pointed_out():
    rows = [(k, x, k * x**2) for k in (1, 2, 3) for x in (0, 2, 4, 6, 8)]
    frame = dict(zip("kxy", np.transpose(rows), strict=True))
    table = pata.Table(frame, config="k", inputs="x", outputs="y", log="x,y")
    table.predict({"k": [2, 2], "x": [0, 3]})
    with pytest.warns(pata.PredictionWarning, match="count as made at 1,"):
        table.predict({"k": 2, "x": 1.5})


@pytest.mark.parametrize(
    ("goal", "words"),
    [(pata.Target(78), "78 means 7800%"), (pata.Maximize("y", at={"t": 72}), "72 seconds")],
)
def test_a_stored_study_checks_the_scale_of_a_new_goal(tmp_path, goal, words):
    rows = [(k, f"{t} h", f"{k * t / 3}%") for k in (1, 2, 3) for t in (24, 48, 72)]
    table = pata.Table(
        dict(zip("kty", zip(*rows, strict=True), strict=True)), config="k", inputs="t", outputs="y"
    )
    table.study(path=tmp_path / "a.pata")
    with pytest.warns(pata.SettingWarning, match=words):
        pata.Study.open(tmp_path / "a.pata", goal=goal)
    with pytest.warns(pata.SettingWarning, match=words):
        table.study(goal=goal)


def test_a_limit_that_fits_the_data_only_as_a_percentage_is_pointed_out():
    rows = {"k": ["0.2%", "4%", "12%"], "y": ["0.5%", "1.2%", "2.25%"]}
    table = pata.Table(rows, config="k", outputs="y")
    for options in ({"goal": pata.Within(high=1)}, {"bounds": {"k": (0, 0.5)}}):
        with pytest.warns(pata.SettingWarning, match="is in percent"):
            table.study(**options)
    table.study(bounds={"k": (0, 0.2)}, goal=pata.Within(high=0.01))


def test_relative_error_bars_are_refused():
    with pytest.raises(pata.PataError, match="is relative to"):
        pata.Table({"k": [1, 2], "y": [20, 90], "%RSD": [4, 1]}, config="k", outputs="y", sd="%RSD")
    with pytest.raises(pata.PataError, match="is relative to"):
        pata.Table({"k": [1, 2], "y": [0.2, 0.9], "e": ["2%"] * 2}, config="k", outputs="y", sd="e")


def crossing_curves(name, cell):
    """The highest k is best early on, and the lowest at the end."""
    rows = [(k, cell(h), k * (48 - h)) for k in (1, 2, 3) for h in (0, 24, 48, 72, 96)]
    frame = pandas.DataFrame(rows, columns=["k", name, "y"])
    return pata.Table(frame, config="k", inputs=[name], outputs="y")


@pytest.mark.parametrize(
    "at", ["96 h", "4 d", "96:00:00", pandas.Timedelta("4D"), ["72 h", "96 h"]]
)
@pytest.mark.parametrize(("name", "cell"), [("t", "{} h".format), ("t (d)", lambda h: h / 24)])
def test_a_goal_takes_its_input_with_a_unit(name, cell, at):
    table, mean = crossing_curves(name, cell), -36 if isinstance(at, list) else -48
    for place in (at, {name.upper(): at}):
        best = table.study(goal=pata.Maximize("y", at=place)).best()
        assert (best.k.item(), best.y_mean.item()) == (1, pytest.approx(mean, abs=1))


def test_a_stored_study_takes_a_goal_with_a_unit(tmp_path, capsys):
    path = tmp_path / "a.pata"
    crossing_curves("t", "{} h".format).study(path=path, goal=pata.Maximize("y", at="24 h"))
    assert pata.Study.open(path).best().k.item() == 3
    assert pata.Study.open(path, goal=pata.Maximize("y", at="4 d")).best().k.item() == 1
    assert main(["suggest", str(path), "--maximize", "y", "--goal-at", "t=5mm"]) == 2
    assert "'5mm' is not in s" in capsys.readouterr().err


def test_a_goal_with_a_unit_needs_one_in_the_sheet():
    with pytest.raises(pata.PataError, match="state no unit for 't'"):
        crossing_curves("t", float).study(goal=pata.Maximize("y", at={"t": "96 h"}))


def test_a_goal_far_below_an_inputs_first_value_is_pointed_out():
    table = crossing_curves("d (µm)", lambda h: 20 * h)
    table.study(goal=pata.Maximize(at="0.8 mm"))
    with pytest.warns(pata.SettingWarning, match="0.8 µm, far below the measurement at 480"):
        table.study(goal=pata.Maximize(at=0.8))
