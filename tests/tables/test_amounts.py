"""Parameters whose cells carry their unit."""

import json

import numpy as np
import openpyxl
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
    with pytest.raises(ValueError, match="'4%' is not in wt%"):
        table(["2 wt%", "5 wt%"]).predict({"k": "4%"})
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


def timed(first="1 h"):
    frame = {"grow": [30, 60, 90, 120], "hold": [first, "3 h", "5 h", "8 h"], "y": [1, 4, 3, 2]}
    frame["grow"] = [f"{own} min" for own in frame["grow"]]
    return pata.Table(frame, config="grow,hold", outputs="y")


@pytest.mark.parametrize(("first", "per_hour"), [("1 h", 1), ("60 min", 60), ("1:00:00", 3600)])
@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("hold >= 6 h", lambda grow, hold: hold >= 6),
        ("90min<=hold<=2:00:00", lambda grow, hold: 1.5 <= hold <= 2),
        ("grow + hold <= 150 min", lambda grow, hold: grow + hold <= 2.5),
        ("hold <= 1 h 15 min", lambda grow, hold: hold <= 1.25),
        ("60 * hold / 1 h <= 150", lambda grow, hold: hold <= 2.5),
        ("hold <= 2 * grow", lambda grow, hold: hold <= 2 * grow),
    ],
)
def test_a_rule_means_the_same_in_any_unit_of_its_columns(first, per_hour, rule, holds):
    picks = timed(first).study(constraints=rule, tactic="sobol").ask_batch(8)
    assert all(holds(pick["grow"] / 60, pick["hold"] / per_hour) for pick in picks)


@pytest.mark.parametrize(
    ("first", "options"),
    [
        ("60 min", {"constraints": "hold >= 6"}),
        ("60 min", {"constraints": "2 h <= hold <= 400"}),
        ("1 h", {"constraints": "grow + hold <= 240"}),
        ("1 h", {"constraints": "1 h <= grow <= 2"}),
        ("60 min", {"cost": "5 + 2 * hold"}),
    ],
)
def test_a_rule_whose_meaning_depends_on_the_unit_is_refused(first, options):
    with pytest.raises(ValueError, match="depends on the unit"):
        timed(first).study(**options)


@pytest.mark.parametrize(
    "rule", ["grow/60 + hold <= 2 h", "grow + 60*hold <= 99", "grow/60 <= 1 h"]
)
def test_a_rule_is_not_converted_twice(rule):
    with pytest.raises(ValueError, match="leave out the factor 60"):
        timed().study(constraints=rule)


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


def test_names_that_differ_only_in_case_keep_their_own_units():
    frame = {"T": ["20 °C", "60 °C"], "t": [5, 9], "p": ["1 bar", "2 bar"], "P": ["5 W", "9 W"]}
    both = pata.Table(frame | {"y": [1, 2]}, config="T,t,p,P", outputs="y")
    pick = both.suggest(constraints=["T == 30 °C", "t == 6", "p == 1500 mbar", "P == 7 W"])
    assert pick.iloc[0].tolist() == ["30 °C", 6, "1.5 bar", "7 W"]


def test_labels_have_no_range(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("k,y\n150W,1\n200W,2\n")
    assert main(["suggest", str(path), "--config=k", "--outputs=y", "--bounds=k=100W:300W"]) == 2
    assert "has no range" in capsys.readouterr().err


def test_a_range_of_bare_numbers_needs_an_evident_unit_too():
    with pytest.raises(ValueError, match="2 needs its unit"):
        timed("60 min").study(bounds={"hold": pata.Real(1, 2)})


def workbook(path, rows):
    """A pair is a number with its format."""
    book = openpyxl.Workbook()
    for row in [["k", "y"], *rows]:
        book.active.append([cell[0] if isinstance(cell, tuple) else cell for cell in row])
        if isinstance(row[0], tuple):
            book.active.cell(book.active.max_row, 1).number_format = f'0.0 "{row[0][1]}"'
    book.save(path)
    return str(path)


def test_the_decimal_mark_of_amounts_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["500 W", 1, "1,5 h"], ["1.000 W", 2, "2 h"]])
    assert pata.Table(path, config="k", outputs="y").tasks[1].config == {"k": 1000}
    path = workbook(tmp_path / "a.xlsx", [["500 W", 1], ["1.000 W", 2]])
    with pytest.raises(ValueError, match="could be 1 or 1000"):
        pata.Table(path, config="k", outputs="y")


def test_units_in_formats_hold_across_files_and_beside_texts(tmp_path):
    minutes, hours = [[(15, "min"), 1], [(90, "min"), 2]], [[(1.25, "h"), 3]]
    first, second = workbook(tmp_path / "a.xlsx", minutes), workbook(tmp_path / "b.xlsx", hours)
    table = pata.Table([first, second], config="k", outputs="y")
    assert table.suggest(constraints="k <= 0.5 h", step={"k": "0.5 h"}).k[0] == "30 min"
    assert [task.config["k"] for task in table.tasks] == [15, 90, 75]
    with pytest.raises(ValueError, match="is in h, but the earlier measurements are in min"):
        pata.Table([first, second], config="y", outputs="k")
    study = pata.Table(first, config="k", outputs="y").study(path=tmp_path / "s.pata")
    assert main(["tell", str(tmp_path / "s.pata"), workbook(first, minutes + hours)]) == 0
    assert [task.config["k"] for task in study.tasks] == [15, 90, 75]
    path = workbook(second, [["15 min", 1], ["20 min", 2], *hours])
    assert pata.Table(path, config="k", outputs="y").tasks[2].config == {"k": 75}


def test_formats_with_several_unknown_units_are_not_dropped(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [[(500, "Gy"), 1], [(1.5, "kGy"), 2], [(3, "kGy"), 3]])
    with pytest.warns(pata.LabelWarning, match="'500 Gy', '1.5 kGy'"):
        pata.Table(path, config="k", outputs="y")
    path = workbook(path, [[(1.5, "kGy"), 2], [(3, "kGy"), 3]])
    assert pata.Table(path, config="k", outputs="y").tasks[0].config == {"k": 1.5}


def test_a_sign_may_stand_apart_from_its_digits():
    assert values(["+ 24.9", "-  3.5"]) == [24.9, -3.5]


def test_a_bare_column_is_not_added_to_an_amount():
    frame = {"mill": ["30 min", "90 min"], "rest": [1, 2], "y": [1, 2]}
    with pytest.raises(ValueError, match="depends on the unit"):
        pata.Table(frame, config="mill,rest", outputs="y").study(
            constraints="mill + rest <= 99 min"
        )


@pytest.mark.parametrize(
    "options", [{"constraints": "k >= 1.500 rpm"}, {"bounds": {"k": ("1.200 rpm", "1.800 rpm")}}]
)
def test_a_typed_amount_has_no_groups_of_thousands(options):
    with pytest.raises(ValueError, match="is ambiguous"):
        table(["600 rpm", "1800 rpm"]).study(**options)


def test_the_bounds_give_an_empty_sheet_its_units(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,y\n")
    choices = {"bounds": {"k": ("10 min", "2 h")}, "constraints": "k <= 1 h"}
    study = pata.Table(path, config="k", outputs="y").study(path=tmp_path / "s.pata", **choices)
    assert all(10 <= pick["k"] < 60.001 for pick in study.ask_batch(8))
    path.write_text("k,y\n0.5 h,3\n")
    assert main(["tell", str(tmp_path / "s.pata"), str(path), "--outputs=y"]) == 0
    assert study.tasks[0].config == {"k": 30}


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": "k <= 03:00"},
        {"bounds": {"k": ("02:00", "08:00")}},
        {"pool": {"k": ["06:00"]}},
    ],
)
def test_a_short_time_beside_full_ones_is_ambiguous(options):
    with pytest.raises(ValueError, match="may be hours or minutes"):
        table(["0:02:00", "0:04:30"]).study(**options)
    named = table(["0:02:00", "0:04:30"], "k (mm:ss)")
    assert named.study(constraints="`k (mm:ss)` <= 03:00").ask()["k (mm:ss)"] < 180.001


def test_minutes_that_a_spreadsheet_took_for_hours_are_pointed_out():
    with pytest.warns(pata.DataWarning, match="takes a typed 1:30 for 1:30:00"):
        table(["0:04:30", "08:00:00", "13:30:00"], "k (mm:ss)")


@pytest.mark.parametrize("form", ["mm.ss", "mm:ss", "h.mm", "hh.mm"])
def test_times_with_a_dot_do_not_pass_for_decimals(form):
    with pytest.raises(ValueError, match="would pass for a decimal"):
        table([0.45, 1.15], name := f"k ({form})")
    assert values(["0.45", "1.15"], name, categorical=[name]) == ["0.45", "1.15"]
    for length in ("k (mm.sec-1)", "h.mm"):
        assert values([0.45, 1.15], length) == [0.45, 1.15]


@pytest.mark.parametrize("name", ["t (h.mm)", "Time_h.mm"])
def test_an_input_in_hours_and_minutes_with_a_dot(name):
    frame = {"k": [1, 1], name: [0.45, 1.3], "y": [1, 2]}
    [task] = pata.Table(frame, config="k", inputs=name, outputs="y").tasks
    assert task.data.x.ravel().tolist() == [2700, 5400]


def test_bounds_far_from_all_values_are_pointed_out():
    with pytest.warns(pata.SettingWarning, match="far from them, at 600 to 1800"):
        table([600, 1200, 1800]).study(bounds={"k": (1.2, 1.8)})


def test_inches_in_a_format_are_not_pooled_with_millimetres(tmp_path):
    book = openpyxl.load_workbook(
        workbook(tmp_path / "a.xlsx", [[(2, "mm"), 1], [(3, "mm"), 2], [0.1, 3]])
    )
    book.active["A4"].number_format = '0.000\\"'
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"'0\.1 in' is not in mm"):
        pata.Table(tmp_path / "a.xlsx", config="k", outputs="y")


def test_an_input_with_a_unit_is_not_taken_for_a_time():
    with pytest.raises(ValueError, match="'400 nm' is not a finite number; write bare numbers"):
        pata.Table({"k": [1], "x": ["400 nm"], "y": [1]}, config="k", inputs="x", outputs="y")


def test_a_cost_has_units_when_a_study_is_made_and_when_it_is_opened(tmp_path):
    path, options = tmp_path / "s.pata", {"cost": "5 + 2 * hold / 1 h"}
    expected = timed().study(cost="5 + 2 * hold").ask()
    timed("60 min").study(path=path)
    for study in (timed("60 min").study(**options), pata.Study.open(path, **options)):
        assert study.ask()["hold"] == pytest.approx(60 * expected["hold"], rel=1e-3)


def test_a_table_and_its_study_take_what_the_other_gives(tmp_path):
    study = (table := timed("60 min")).study(goal=pata.Maximize())
    assert table.predict(study.best()[["grow", "hold"]]).hold[0] == study.best().hold[0]
    study.tell(table.suggest(step={"hold": "20 min"}).iloc[0].to_dict() | {"hold": "2.5 h"}, 9)
    assert study.tasks[-1].config["hold"] == 150
    pata.report.write(study, tmp_path / "r.html")
    assert "hold=150 min" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("forms", "expected"),
    [
        (['0" µM"', '0.0\\ "mM"', '0 "µM"'], [250, 1000, 3]),
        (['0" µM"'] * 3, [250, 1, 3]),
        (['[$-409]0" µM"', "0\\ [$mM]", '"c = "# ?/?" µM"'], [250, 1000, 3]),
        (['[>=10]0" µM";0.0" µM"', '_-* #,##0" mM"_-;_-* "-"_-', '0" µM"'], [250, 1000, 3]),
        (['0" µM";[Red]-0', '#,##0" mM"', '0" µM"'], [250, 1000, 3]),
        (['0.0," mM"', "0", '0" µM"'], [250, 1, 3]),
        (['General" µM"', 'General\\ "mM"', 'General" µM"'], [250, 1000, 3]),
        (['0.0" µM"_)', '0.0" mM";\\-0.0" mM"', '0.0E+00" µM"'], [250, 1000, 3]),
    ],
)
def test_units_in_the_formats_of_a_workbook(tmp_path, forms, expected):
    book = openpyxl.Workbook()
    book.active.append(["k", "y"])
    for number, form in zip([250, 1, 3], forms, strict=True):
        book.active.append([number, 1])
        book.active.cell(book.active.max_row, 1).number_format = form
    book.save(tmp_path / "a.xlsx")
    table = pata.Table(tmp_path / "a.xlsx", config="1", outputs="2", log="k")
    assert [task.config["k"] for task in table.tasks] == expected
    with pytest.raises(ValueError, match="log names 'j', which is not among"):
        pata.Table(tmp_path / "a.xlsx", config="1", outputs="2", log="j")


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
