"""Which cells are amounts, and how their units convert."""

import pandas
import pytest
from scipy import constants

import pata
from sheets import settings

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


@pytest.mark.parametrize(
    ("cells", "factor"),
    [
        (["1 mm", "1 inch"], constants.inch * 1e3),
        (["1 m", "10 ft"], constants.foot * 10),
        (["1 g", "1 oz"], constants.ounce * 1e3),
        (["1 g", "1 lb"], constants.pound * 1e3),
        (["1 dNm", "1 lbf.in"], 10 * constants.lbf * constants.inch),
        (["1 N·m", "1 ft-lb"], constants.lbf * constants.foot),
        (["1 N", "1 kgf"], constants.kgf),
        (["1 N", "1 lbf"], constants.lbf),
        (["1 Pa", "1 psi"], constants.psi),
        (["1 Pa", "1 atm"], constants.atm),
        (["1 mA/cm²", "1 A/dm²"], 10),
        (["1 km/h", "1 mph"], constants.mph * 3.6),
        (["1 km/h", "1 knot"], constants.knot * 3.6),
    ],
)
def test_customary_units_are_converted(cells, factor):
    first, second = pata.Table({"k": cells, "y": [1, 2]}, config="k", outputs="y").tasks
    assert second.config["k"] / first.config["k"] == pytest.approx(factor)


def test_hours_of_light_and_dark_stay_labels():
    assert settings({"k": ["14:10 h", "12:12 h"], "y": [1, 2]}, "k") == ["14:10 h", "12:12 h"]


@pytest.mark.parametrize(
    ("cells", "factor"),
    [(["1 µM", "1 mmol/L"], 1000), (["1 mg/dL", "1 g/L"], 100), (["1 fmol", "1 pmol"], 1000)],
)
def test_concentrations_are_converted(cells, factor):
    assert settings({"k": cells, "y": [1, 2]}, "k") == [1, factor]


def test_angstroms_are_a_length():
    assert settings({"k (Å)": ["50 nm", 600], "y": [1, 2]}, "k (Å)") == [500, 600]


def test_a_curves_input_takes_amounts_in_its_stated_unit():
    rows = {
        "k": [1, 1, 1, 2, 2, 2],
        "a (deg)": [0, "5°", "10 degrees"] * 2,
        "y": [0, 1, 2, 0, 2, 4],
    }
    table = pata.Table(rows, config="k", inputs="a (deg)", outputs="y")
    assert table.tasks[0].data.x.ravel().tolist() == [0, 5, 10]
    found = table.predict({"k": 2, "a (deg)": f"{constants.degree * 5} rad"})
    assert found.y_mean.item() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("gap", ["", " "])
def test_steels_of_the_h_band_are_no_inductances(gap):
    grades = [f"{own}{gap}H" for own in (4140, 4340, 8620)]
    assert settings({"k": grades, "y": [1, 2, 3]}, "k") == grades


@pytest.mark.parametrize("form", ["{}.5N", "{}.5 N", "{},5 R"])
def test_classes_of_cement_are_no_forces(form):
    classes = [form.format(own) for own in (32, 42, 52)]
    assert settings({"k": classes, "y": [1, 2, 3]}, "k") == classes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["100 mcg", "1 mg"], [100, 1000]),
        (["1 kp", "1 N"], [9.80665, 1]),
        (["2 AHr", "5 mAh"], [2000, 5]),
    ],
)
def test_other_spellings_of_units_convert(cells, expected):
    assert settings({"k": cells, "y": [1, 2]}, "k") == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["C/20", "C/5", "1C"],
        ["3Å", "4Å", "5Å"],
        ["Ø6 mm", "Ø8 mm", "Ø12 mm"],
        ["1 tsp", "2 cups", "5 mL"],
        pandas.date_range("2026-01-05", periods=3),
    ],
)
def test_amounts_that_stay_labels_are_pointed_out(cells):
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        settings({"k": cells, "y": [1, 2, 3]}, "k")


def test_m_under_a_unit_of_time_is_minutes():
    assert settings({"Wait (h)": ["15m", "30m"], "y": [1, 2]}, "Wait (h)") == [0.25, 0.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.2 kÅ", "500 Å"], [1200, 500]),
        (["1 kΩ/□", "62 ohm/sq"], [1000, 62]),
        (["1 Ω·m", "2 mohm-cm"], [100_000, 2]),
        (["1 ft³", "20 L"], [28.316846592, 20]),
        (["1 kWh", "2 MJ"], [3.6, 2]),
    ],
)
def test_products_and_areas_convert(cells, expected):
    assert settings({"k": cells, "y": [1, 2]}, "k") == expected


def test_a_unit_after_a_slash_or_before_a_word():
    cells = {"y": [1, 2, 3, 4]}
    times = ["30 s", "45 s", "90 s", 2]
    assert settings(cells | {"Time/min": times}, "Time/min") == [0.5, 0.75, 1.5, 2]
    with pytest.raises(pata.PataError, match="needs its unit"):
        settings(cells | {"Time (min) set": times}, "Time (min) set")


def test_cells_in_series_are_no_seconds():
    with pytest.warns(pata.LabelWarning, match="count as categories"):
        assert settings({"Battery": ["3s", "4s", "6s"], "y": [1, 2, 3]}, "Battery")[0] == "3s"


def test_a_curves_input_takes_metres():
    frame = {"k": 1, "L (m)": ["5 m", "20 m", "0.1 km"], "y": [1, 2, 3]}
    table = pata.Table(pandas.DataFrame(frame), config="k", inputs=["L (m)"], outputs="y")
    assert table.tasks[0].data.x.ravel().tolist() == [5, 20, 100]


def test_megahenries_are_rather_a_slip():
    with pytest.raises(pata.PataError, match="'1 MH' is not in mH"):
        settings({"k": ["0.3 mH", "0.8 mH", "1 MH"], "y": [1, 2, 3]}, "k")
