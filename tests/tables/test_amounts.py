"""Parameters whose cells carry their unit."""

import json

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata
from pata.cli._main import main


def table(cells, name="k", **roles):
    frame = pandas.DataFrame({name: cells, "y": np.sqrt(np.arange(len(cells)))})
    return pata.Table(frame, config=[name], outputs="y", **roles)


def values(cells, name="k", **roles):
    return [task.config[name] for task in table(cells, name, **roles).tasks]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["150°C", "160 °C", "-20 ℃", "25 degC", "37C"], [150, 160, -20, 25, 37]),
        (["1.1 h", "5 min", "8 mins", "2 days"], [66, 5, 8, 2880]),
        (["5 kN", "8", "9 kN"], [5, 8, 9]),
        (["24h", "48h", "0"], [24, 48, 0]),
        (["1 g", "500 mg", "0.25 g"], [1000, 500, 250]),
        (["10 µM", "1 mM", "5 uM"], [10, 1000, 5]),
        (["1,5 mm", "2,25 mm", "3 cm"], [1.5, 2.25, 30]),
        (["2 mL/min", "1 l/min"], [2, 1000]),
        (["5 g/l", "2 mg/mL", "500 µg/ml"], [5000, 2000, 500]),
        (["1:30 h", "0:45 h", "2:30 min"], [5400, 2700, 150]),
        (["1h30", "45 min"], [90, 45]),
        (["0.5 Pa", "1.0E-02 mbar", "7600 mTorr"], pytest.approx([3.7503084, 7.5006168, 7600])),
        (["5A", "10 A", "20A"], [5, 10, 20]),
        (["30m", "45m", "1h"], [30, 45, 60]),
        (["1 Bar", "2 bar", "1 Mpa"], [1, 2, 10]),
        (["470 nH", "4.7 µH", "1 mH"], [470, 4700, 1e6]),
        (["5 mm²", "1 cm²"], [5, 100]),
        (["5 wt%", "7.5 wt %"], [5, 7.5]),
        (["0.5A", "1A", "2A"], [0.5, 1, 2]),
        (["2 MPa", "5 kPa"], [2000, 5]),
        (["0:05:00", "1:00:30", "26:00:00"], [300, 3630, 93600]),
        (["45 min", "1 h 30 min"], [45, 90]),
        (pandas.to_timedelta([1, 90, 4000], "s"), [1, 90, 4000]),
    ],
)
def test_amounts_are_numbers(cells, expected):
    assert values(cells) == expected
    assert all(isinstance(own, str) for own in values(cells, categorical="k"))


def test_the_name_says_what_a_short_time_means():
    assert values(["1:30", "2:00"], "hold (mm:ss)") == [90, 120]
    assert values(["1:30", "2:00"], "hold (h:mm)") == [5400, 7200]


@pytest.mark.parametrize(
    "cells",
    [
        ["304L", "316L", "904L"],
        ["3G", "4G", "5G"],
        ["304 L", "316 L"],
        ["70:20:10", "60:20:20", "50:30:20"],
        ["1a", "1b", "1d"],
    ],
)
def test_grades_and_blends_stay_labels(cells):
    assert values(cells) == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["1:10", "1:20", "1:50"],
        ["80 grit", "120 grit", "240 grit"],
        ["1A", "2A", "3A"],
        ["3K", "6K", "12K"],
        ["5:1", "10:1", "20:1"],
        ["pH 9", "pH 10.5", "pH 12"],
        ["2 1/2 in", "4 in", "1 3/4 in"],
        ['2-1/2"', '4"', '1-3/4"'],
        ["5 mGy", "9 mGy", "2 kGy", "4 kGy", "7 µGy"],
        ["1/2 h", "~4 h", "16-18 h"],
    ],
)
def test_what_may_be_amounts_or_labels_is_pointed_out(cells):
    with pytest.warns(pata.LabelWarning, match="in no order"):
        assert values(cells) == cells


def test_units_that_cannot_be_converted_are_refused():
    with pytest.raises(ValueError, match="'5 ML' is not in mL"):
        table(["2 mL", "3 mL", "5 ML"])
    with pytest.raises(ValueError, match="'4 vol%' is not in wt%"):
        table(["2 wt%", "5 wt%"]).predict({"k": "4 vol%"})
    with pytest.raises(ValueError, match=r"row 1, column 'k': '300 °F' is not in °C"):
        table(["150 °C", "300 °F"])
    with pytest.raises(ValueError, match="'400 K' is not in °C"):
        table(["150 °C", "160 °C"]).predict({"k": "400 K"})


@pytest.mark.parametrize("odd", ["RT", "170 °C (repeat)", "17O °C"])
def test_one_odd_cell_does_not_make_labels_of_the_others(odd):
    with pytest.raises(ValueError, match=r"row 2, column 'k': .* is not in °C.*--categorical"):
        table(["150 °C", "160 °C", odd])


def test_a_bare_number_needs_an_evident_unit():
    one, mixed = table(["10 min", "20 min", "60 min"]), table(["10 min", "20 min", "1 h"])
    assert one.predict({"k": 30}).y_mean[0] == mixed.predict({"k": "0.5 h"}).y_mean[0]
    for ask in (lambda: mixed.predict({"k": 1}), lambda: mixed.suggest(bounds={"k": (1, 2)})):
        with pytest.raises(ValueError, match="1 needs its unit"):
            ask()
    picks = mixed.suggest(2, bounds={"k": ("1.5 h", "2 h")}, step={"k": "0.5 h"})
    assert sorted(picks.k) == ["120 min", "90 min"]


def test_a_bare_number_beside_another_unit_is_refused():
    first = pandas.DataFrame({"k": ["30 min", "60 min"], "y": [1, 2]})
    with pytest.raises(ValueError, match="4 needs its unit"):
        pata.Table([first, first.assign(k=["2 h", "4"])], config="k", outputs="y")
    with pytest.raises(ValueError, match="2 needs its unit"):
        pata.Table([first, first.assign(k=["2 h", "3 h"])], config="k", outputs="y").predict(
            {"k": 2}
        )
    alone = pata.Table(first, config="k", outputs="y")
    with pytest.raises(ValueError, match="2 needs its unit"):
        alone.study(bounds={"k": (2, "4 h")})
    assert alone.predict({"k": "0.75 h"}).y_mean[0] == alone.predict({"k": 45}).y_mean[0]


@pytest.mark.parametrize("unit", ["", " bar"])
def test_a_slip_of_the_decimal_mark_makes_no_thousands(unit):
    with pytest.raises(ValueError, match=r"could be 1\.875 or 1875"):
        table([own + unit for own in ("0,5", "2,5", "1.875")])
    assert values([own + unit for own in ("0,5", "250", "1.875")]) == [0.5, 250, 1875]


def test_a_sign_may_stand_apart_from_its_digits():
    assert values(["+ 24.9", "-  3.5"]) == [24.9, -3.5]


def test_minutes_that_a_spreadsheet_took_for_hours_are_pointed_out():
    with pytest.warns(pata.DataWarning, match="takes a typed 1:30 for 1:30:00"):
        table(["0:04:30", "08:00:00", "13:30:00"], "k (mm:ss)")


@pytest.mark.parametrize("form", ["mm.ss", "mm:ss", "h.mm", "hh.mm"])
def test_times_with_a_dot_do_not_pass_for_decimals(form):
    with pytest.raises(ValueError, match="would pass for a plain number"):
        table([0.45, 1.15], name := f"k ({form})")
    assert values(["0.45", "1.15"], name, categorical=[name]) == ["0.45", "1.15"]
    for length in ("k (mm.sec-1)", "h.mm"):
        assert values([0.45, 1.15], length) == [0.45, 1.15]


@pytest.mark.parametrize("name", ["t (h.mm)", "Time_h.mm"])
def test_an_input_in_hours_and_minutes_with_a_dot(name):
    frame = {"k": [1, 1], name: [0.45, 1.3], "y": [1, 2]}
    [task] = pata.Table(frame, config="k", inputs=name, outputs="y").tasks
    assert task.data.x.ravel().tolist() == [2700, 5400]


def test_an_input_with_a_unit_is_not_taken_for_a_time():
    with pytest.raises(ValueError, match="'400 nm' is not a finite number; write bare numbers"):
        pata.Table({"k": [1], "x": ["400 nm"], "y": [1]}, config="k", inputs="x", outputs="y")


def test_a_gap_among_amounts_can_be_left_out():
    with pytest.warns(pata.DataWarning, match="left out 1 row"):
        assert values(["5 kN", "NA", "8 kN"], skip_incomplete=True) == [5, 8]


@pytest.mark.filterwarnings("ignore:.*far (from|outside)")
@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 999), min_size=4, max_size=8, unique=True), st.booleans())
def test_a_unit_changes_no_prediction(numbers, is_log):
    roles, at = {"log": "k" * is_log}, [numbers[0] + 0.5, numbers[1]]
    bare = table(numbers, **roles).predict({"k": at})
    typed = [f"{own / 1000} m" for own in at]
    found = table([f"{own} mm" for own in numbers], **roles).predict({"k": typed})
    assert found.k.tolist() == typed
    np.testing.assert_allclose(found.y_mean, bare.y_mean)


def test_a_study_file_suggests_and_takes_what_its_sheet_had(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cold, holds = ["-40 °C", "-30 °C", "-10 °C"], ["0:05:00", "0:30:00", "0:10:00"]
    frame = pandas.DataFrame({"T": cold, "hold": holds, "y": [1, 2, 4]})
    study = pata.Table(frame, config="T,hold", outputs="y").study(
        path="s.pata", step={"T": 5, "hold": "1 min"}
    )
    assert main(["suggest", "s.pata", "-n", "2", "--out", "next.csv", "--json"]) == 0
    shown, asked = json.loads(capsys.readouterr().out)["suggestions"], study.pending
    assert shown == [{"T": f"{c['T']:g} °C", "hold": f"0:{c['hold'] / 60:02.0f}:00"} for c in asked]
    pandas.read_csv("next.csv").assign(y=[5, 6]).to_csv("done.csv", index=False)
    assert main(["tell", "s.pata", "done.csv"]) == 0
    assert ([task.config for task in study.tasks[3:]], study.pending) == (asked, [])


@pytest.mark.parametrize(
    ("unit", "cells", "values"),
    [
        ("min", ["0:05:30", "90 s", "<0.5", "0:01:15", ""], [5.5, 1.5, 1.25]),
        ("g", ["1 oz", "500 mg", "<0.5", "7", "n/a"], [28.349523125, 0.5, 7]),
        ("s", pandas.to_timedelta([3.26, 70, 1, 5, None], "s"), [3.26, 70, 5]),
    ],
)
def test_an_outputs_amounts_count_in_its_stated_unit(unit, cells, values):
    with pytest.warns(pata.DataWarning, match="left out 1 row"):
        table = pata.Table({"k": range(5), f"y ({unit})": cells}, config="k", outputs=f"y ({unit})")
    assert [table.tasks[k].data.y.item() for k in (0, 1, 3)] == pytest.approx(values)
