"""Units that a sheet states in a column's name, in a line under it, or in a column of their own."""

import warnings
from datetime import time
from itertools import product

import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given, settings as settings_of, strategies as st

import pata

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


def file(folder, name, text):
    (path := folder / name).write_text(text)
    return path


def settings(source, name):
    return [task.config[name] for task in pata.Table(source, config=[name], outputs="y").tasks]


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["1 h", "1.5 h", "2 h", "45"], [60, 90, 120, 45]),
        (["30", "45", "50", "1.5 h"], [30, 45, 50, 90]),
        (["0:05:00", "0:07:30", "1:00:30", "9"], [5, 7.5, 60.5, 9]),
    ],
)
def test_a_column_counts_in_its_stated_unit(tmp_path, cells, minutes):
    frame = pandas.DataFrame({"k (min)": cells, "y": [1, 2, 3, 4]})
    assert settings(frame, "k (min)") == settings([frame[:2], frame[2:]], "k (min)") == minutes
    rows = frame.to_csv(index=False, header=False)
    assert settings(file(tmp_path, "a.csv", f"k,y\nmin,%\n{rows}"), "k") == minutes


@pytest.mark.parametrize(("name", "unit"), [("k_min", "h"), ("min", "h"), ("k (°F)", "°C")])
def test_a_name_that_may_state_another_unit_leaves_bare_numbers_open(name, unit):
    with pytest.raises(ValueError, match="4 needs its unit"):
        settings({name: [f"2 {unit}", f"3 {unit}", "4"], "y": [1, 2, 3]}, name)


def test_a_letter_in_brackets_need_not_be_a_unit():
    assert settings({"k (A)": ["2 h", "3 h", "4"], "y": [1, 2, 3]}, "k (A)") == [2, 3, 4]


def test_bounds_and_rules_may_carry_units_where_only_the_sheet_states_them():
    frame = {"a (min)": [30, 60, 90, 40], "b (h)": [1, 3, 2, 4], "y": [1, 2, 3, 4]}
    table = pata.Table(frame, config="1,2", outputs="y")
    picks = table.suggest(4, bounds={"a (min)": ("0.5 h", "1 h")}, step={"a (min)": "0.25 h"})
    assert {*picks["a (min)"]} <= {30, 45, 60}
    picks = table.suggest(4, constraints="a (min) + b (h) == 3 h")
    assert (picks["a (min)"] / 60 + picks["b (h)"]).tolist() == pytest.approx([3] * 4)
    picks = table.suggest(4, constraints="a (min) + 60 * b (h) == 180")
    assert (picks["a (min)"] / 60 + picks["b (h)"]).tolist() == pytest.approx([3] * 4)


def test_a_sum_of_an_amount_and_a_column_in_another_unit_needs_a_unit():
    frame = {"a": ["30 min", "90 min"], "b (h)": [1, 2], "y": [1, 2]}
    with pytest.raises(ValueError, match="depends on the unit"):
        pata.Table(frame, config="1,2", outputs="y").study(constraints="a + b (h) <= 99")


def test_a_line_of_tags_leaves_the_unit_to_the_name(tmp_path):
    path = file(tmp_path, "a.csv", "k (h),j,y\nset,set,mean\n2,1,1\n1.5,1,2\n30 min,1,3\n")
    assert settings(path, "k (h)") == [2, 1.5, 0.5]
    assert settings({"k / h": ["30 min", "0:45:00", "2"], "y": [1, 2, 3]}, "k / h") == [
        0.5,
        0.75,
        2,
    ]


@pytest.mark.parametrize("cells", [("2", "1.5", "30 min"), ("2", "45 min", "30 min")])
def test_a_name_and_a_line_that_differ_settle_nothing(tmp_path, cells):
    path = file(tmp_path, "a.csv", "k (h),y\nmin,%\n" + "".join(f"{own},1\n" for own in cells))
    with (
        pytest.warns(pata.DataWarning, match="unlike its name"),
        pytest.raises(ValueError, match=r"is not a number|needs its unit"),
    ):
        settings(path, "k (h)")


@pytest.mark.parametrize("role", ["inputs outputs", "time readings"])
@pytest.mark.parametrize("form", ["{}", "{} min", "0:{:02}:00"])
def test_times_count_in_their_stated_unit_in_any_form(role, form):
    minutes = np.arange(0, 50, 2)
    frames = [
        pandas.DataFrame(
            {"k": k, "t (min)": [*map(form.format, minutes)], "y": np.exp(-k * minutes / 40)}
        )
        for k in (1, 2, 3)
    ]
    frames[2]["t (min)"] = minutes
    roles = dict(zip(role.split(), ["t (min)", "y"], strict=True))
    table = pata.Table(frames, config="k", **roles)
    data = table.tasks[0].data
    assert (data.times if "time" in roles else data.x.ravel()).tolist() == minutes.tolist()
    for times in ([0, 30], ["0 min", "0.5 h"], ["0:00:00", "0:30:00"]):
        at = {"k": [3, 3], "t (min)": times} | ({"y": [1, None]} if "time" in roles else {})
        found = table.predict(at)
        assert found.y_mean[1] == pytest.approx(np.exp(-90 / 40), abs=0.01)
        assert found["t (min)"].tolist() == times


def test_a_curves_goal_counts_in_the_stated_unit_too():
    frame = {"k": [1, 1, 2, 2], "t (min)": ["0:00:00", "0:30:00"] * 2, "y": [0, 1, 0, 2]}
    table = pata.Table(frame, config="k", inputs="t (min)", outputs="y")
    assert table.tasks[0].data.x.ravel().tolist() == [0, 30]
    best = table.study(goal=pata.Maximize(at={"t (min)": 30})).best()
    assert best.k[0] == 2


@pytest.mark.parametrize(
    ("columns", "days"),
    [
        ({"t (d)": ["12h", "1", "7", "4 weeks"]}, [0.5, 1, 7, 28]),
        ({"t (d)": ["1", "36 h", "7", "28"]}, [1, 1.5, 7, 28]),
        ({"t": [1, 2, 7, 28], "t unit": ["d"] * 4}, [1, 2, 7, 28]),
    ],
)
def test_an_input_may_mix_numbers_and_durations_under_its_unit(columns, days):
    name = next(iter(columns))
    table = pata.Table({"k": [1] * 4, **columns, "y": days}, config="k", inputs=name, outputs="y")
    assert table.tasks[0].data.x.ravel().tolist() == days
    assert table.predict({"k": 1, name: "168 h"}).y_mean[0] == pytest.approx(7, abs=0.1)


def test_a_short_time_begins_with_its_stated_unit():
    assert settings({"k (h)": ["4:00", "8:30"], "y": [1, 2]}, "k (h)") == [4, 8.5]
    assert settings({"k (min)": ["4:00", "8:30"], "y": [1, 2]}, "k (min)") == [4, 8.5]


@pytest.mark.parametrize("form", ["dd:hh:mm", "d:hh:mm:ss", "mm:ss:cc", "min:sec:ms"])
@pytest.mark.parametrize("role", ["config", "inputs"])
def test_a_clock_of_another_form_is_refused(form, role):
    frame = {"k": [1, 1], f"t ({form})": ["01:00:00", "02:00:50"], "y": [1, 2]}
    with pytest.raises(ValueError, match=f"does not read times as {form}"):
        pata.Table(frame, **{"config": "k", role: "2"}, outputs="y")


def test_a_rule_between_two_stated_units_is_converted_only_if_it_has_a_unit():
    frame = {"a (h)": [12, 2, 1], "b (min)": [90, 180, 240], "y": [9, 5, 1]}

    def best(rule):
        study = pata.Table(frame, config="1,2", outputs="y").study(
            constraints=rule, goal=pata.Maximize()
        )
        with warnings.catch_warnings(action="ignore", category=pata.DataWarning):
            return study.best()["a (h)"][0]

    assert best("a (h) <= b (min) + 0 min") == best("60 * a (h) <= b (min)") == 2
    assert best("a (h) / 1 h <= 0.2 * b (min) / 1 min") == 12
    for rule in ("a (h) <= b (min)", "a (h) <= 0.2 * b (min)", "a (h) + b (min) <= 200"):
        with pytest.warns(pata.SettingWarning, match="takes the numbers as they stand"):
            assert best(rule) == 12


@pytest.mark.parametrize(
    "term", ["b (min) / 60.0", "0.0167 * b (min)", "1.67e-2*b (min)", "1/60*b (min)"]
)
def test_a_factor_that_converts_is_noticed_however_it_is_written(term):
    table = pata.Table(
        {"a (h)": [1, 2], "b (min)": [90, 30], "y": [1, 2]}, config="1,2", outputs="y"
    )
    with pytest.raises(ValueError, match="leave out the factor"):
        table.study(constraints=f"a (h) + {term} <= 3 h")
    with pytest.warns(pata.SettingWarning, match="15 is a pure number"):
        table.study(constraints="b (min) <= 15 * a (h) + 2 min")


def test_a_unit_before_a_column_of_values_is_theirs():
    frame = {"k": [1, 1], "t": [1, 10], "Unit": ["min"] * 2, "Value": [3, 4]}
    with pytest.raises(ValueError, match="cannot be compared"):
        pata.Table(frame, config="k", inputs="t", outputs="Value").predict({"k": 1, "t": "10 h"})


FORMS = ["{}", "{} min", "{}:00", "0:{}:00"]


@pytest.mark.parametrize("source", ["name", "line", "column", "line, by number"])
@pytest.mark.parametrize("role", ["config", "inputs"])
@pytest.mark.parametrize(("first", "second"), [*product(FORMS, FORMS)])
def test_any_source_of_a_unit_serves_any_form_of_cells(tmp_path, source, role, first, second):
    name = "t (min)" if source == "name" else "t"
    top = f"k,{name}," + {"name": "x,y", "column": "Unit,y"}.get(source, "x,y\nbar,min,,%")
    files = [
        file(tmp_path, f"{k}.csv", top + "".join(f"\n{k},{form.format(t)},min,{t}" for t in times))
        for k, form, times in ((1, first, (10, 45, 20)), (2, second, (15, 50, 30)))
    ]
    column = "2" if "number" in source else name
    table = pata.Table(
        files, **{"config": "k" if column == name else "1", role: column}, outputs="4"
    )
    for task in table.tasks:
        found = [task.config[name]] if role == "config" else task.data.x.ravel().tolist()
        assert found == task.data.y.ravel().tolist()


def test_min_in_a_name_may_be_a_minimum(tmp_path):
    assert settings(file(tmp_path, "a.csv", "k (min),y\nV,%\n3,1\n4,2\n"), "k (min)") == [3, 4]


def test_later_durations_may_begin_with_a_bare_zero():
    first = pandas.DataFrame({"k": 1, "t (h)": [0, 1, 48], "y": [0, 1, 48]})
    second = first.assign(**{"k": 2, "t (h)": ["0", "60 min", "Day 2"]})
    table = pata.Table([first, second], config="k", inputs="t (h)", outputs="y")
    assert table.tasks[1].data.x.ravel().tolist() == [0, 1, 48]


def test_hours_of_light_and_dark_stay_labels():
    cycles = ["10:14", "12:12", "14:10"]
    assert settings({"k (h)": cycles, "y": [1, 2, 3]}, "k (h)") == cycles


@pytest.mark.parametrize("role", ["config", "inputs"])
def test_a_spreadsheet_takes_typed_minutes_for_hours(tmp_path, role):
    book = openpyxl.Workbook()
    for row in [["k", "t (min)", "y"], [1, time(1, 30), 1], [1, time(2, 0), 2]]:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    saved = file(tmp_path, "a.csv", "k,t (min),y\n1,12:00,1\n1,20:00,2\n1,25:30:00,3\n")
    for source in (path, pandas.read_excel(path, engine="openpyxl"), saved):
        with pytest.warns(pata.DataWarning, match="takes a typed 1:30 for 1:30:00"):
            pata.Table(source, **{"config": "k", role: "t (min)"}, outputs="y")


def test_fractions_of_an_inch_are_pointed_out():
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        settings({"k": ["1/4 in", "3/8 in", "1/2 in"], "y": [1, 2, 3]}, "k")


def test_a_datum_with_a_unit_is_no_date():
    frame = {"k": [1, 1], "above datum (m)": [0.5, 1.5], "y": [1, 2]}
    [task] = pata.Table(frame, config="k", inputs="2", outputs="y").tasks
    assert task.data.x.ravel().tolist() == [0.5, 1.5]


TITLES = [
    "Quench from 850 °C",
    "Repeat with 50% load",
    "Operator: AB/CD",
    "mg/L",
    "Unit 3",
    "25 °C",
]


@settings_of(max_examples=30, deadline=None, derandomize=True)
@given(st.permutations(TITLES), st.integers(2, 7), st.booleans(), st.sampled_from(FORMS))
def test_titles_notes_and_a_split_change_no_value(tmp_path_factory, titles, cut, is_padded, form):
    rows = [f"{form.format(t)},{k},{k * t},ok" for k in (1, 2, 3) for t in (10, 20, 45)]
    folder, top = tmp_path_factory.mktemp("split"), ",,," * is_padded + "\nt (min),k,y,note\n"
    files = [
        file(folder, f"{index}.csv", titles[index] + top + "\n".join(part) + "\n")
        for index, part in enumerate((rows[:cut], rows[cut:]))
    ]
    tasks = pata.Table(files, config="k", inputs="t (min)", outputs="y").tasks
    found = [(own.config["k"], *pair) for own in tasks for pair in np.c_[own.data.x, own.data.y]]
    assert sorted(found) == [(k, t, k * t) for k in (1, 2, 3) for t in (10, 20, 45)]


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_a_later_logs_unit_holds_for_all(tmp_path, order):
    forms = [("", "0:{:02}:00", 1), ("-,min,°C\n", "{}", 1), ("", "{}", 1)]
    files = [
        file(
            tmp_path,
            f"{k}.csv",
            f"k,t,y\n{line}"
            + "".join(f"{k},{form.format(t * factor)},{t}\n" for t in range(0, 30, 5)),
        )
        for k, (line, form, factor) in enumerate(forms)
    ]
    table = pata.Table([files[k] for k in order], config="k", time="t", readings="y")
    assert [task.data.times[1] for task in table.tasks] == [5] * 3


def test_a_short_time_beside_bare_minutes_is_not_taken_for_seconds():
    frame = {"k": [1] * 4, "t (min)": ["30", "45", "1:00", "1:30"], "y": [1, 2, 3, 4]}
    with pytest.raises(ValueError, match="'1:00'"):
        settings(frame, "t (min)")
    [task] = pata.Table(frame, config="k", inputs="t (min)", outputs="y").tasks
    assert task.data.x.ravel().tolist() == [30, 45, 60, 90]


def test_a_frames_own_durations_were_not_typed():
    frame = {"k (min)": pandas.to_timedelta([60, 120], unit="min"), "y": [1, 2]}
    assert settings(frame, "k (min)") == [60, 120]


def test_a_goals_bare_time_beside_cells_in_minutes_is_pointed_out():
    frame = {"k": np.repeat([1, 2], 4), "t": ["0 min", "5 min", "15 min", "480 min"] * 2}
    table = pata.Table(frame | {"y": np.arange(8.0)}, config="k", inputs="t", outputs="y")
    table.study(goal=pata.Maximize(at={"t": 28_800}))
    with pytest.warns(pata.SettingWarning, match="t = 480 seconds"):
        table.study(goal=pata.Maximize(at={"t": 480}))


@pytest.mark.parametrize(
    ("name", "value"), [("soak hour(s)", 24), ("Day(s)", 1), ("Time(s)", 86400)]
)
def test_a_plural_in_brackets_is_no_seconds(name, value):
    assert settings({name: ["24 h", "2 d"], "y": [1, 2]}, name) == [value, 2 * value]


def test_whole_days_in_hours_are_no_blends():
    assert settings({"k (h)": ["24:00:00", "100:00:00"], "y": [1, 2]}, "k (h)") == [24, 100]


def test_newtons_on_an_area_are_pascals():
    assert settings({"k": ["2 N/mm²", "3 MPa"], "y": [1, 2]}, "k") == [2, 3]


def test_durations_in_iso_form_are_pointed_out():
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        settings({"k": ["PT30M", "PT1H30M", "PT2H"], "y": [1, 2, 3]}, "k")
