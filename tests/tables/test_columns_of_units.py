"""Columns that state the unit of another column."""

import warnings
from contextlib import nullcontext

import pandas
import pytest

import pata
from sheets import settings

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


@pytest.mark.parametrize(
    "order", ["k,y,Flag,Unit", "k,y,LOQ,Unit", "k,Flag,Unit,y", "Unit,k,y", "k,y,Flag,y unit"]
)
def test_a_column_of_units_counts_wherever_it_stands(order):
    def sheet(unit):
        columns = {"k": [1, 2], "y": [3, 4], "Flag": "ok", "LOQ": 0.1, "Unit": unit, "y unit": unit}
        return pandas.DataFrame(columns)[order.split(",")]

    with pytest.raises(ValueError, match=r"'y' is in mg/L, but the earlier .* are in g/L"):
        pata.Table([sheet("g/L"), sheet("mg/L")], config="k", outputs="y")
    with pytest.warns(pata.DataWarning, match="'y' has several units"):
        pata.Table(sheet(["g/L", "mg/L"]), config="k", outputs="y")


def test_a_unit_may_be_a_piece_of_equipment():
    frame = {"k": [1, 2, 3], "y": [3, 4, 5], "Flag": ["ok"] * 3, "Unit": ["A", "B", "C"]}
    with warnings.catch_warnings(action="error"):
        assert settings(frame, "k") == [1, 2, 3]


def test_a_column_of_units_may_belong_to_an_unused_column():
    frame = {"k": [1, 2], "y": [3, 4], "batch": [5, 6], "Unit": ["L", "kg"]}
    with warnings.catch_warnings(action="error"):
        assert settings(frame, "k") == [1, 2]


def test_unknown_words_in_a_column_of_units_refuse_nothing():
    def sheet(words, y=3):
        return pandas.DataFrame({"k": [1, 2], "Unit": words, "y": [y, y + 1]})

    assert settings(sheet(["North", "South"]), "k") == [1, 2]
    with pytest.warns(pata.DataWarning, match="several units"):
        settings(sheet(["Gy", "kGy"]), "k")
    for first, second in (("Gy", "kGy"), ("N", "gw"), ("gw", "N")):
        with pytest.warns(pata.DataWarning, match=f"headed '{second}', and the earlier"):
            settings([sheet(first), sheet(second, 7)], "k")


@pytest.mark.parametrize("title", ["Unit.1", "Unit of measure", "Unit (k)", "Maßeinheit", "Unité"])
def test_a_column_of_units_goes_by_many_names(title):
    with pytest.warns(pata.DataWarning, match="'k' has several units"):
        settings({"k": [30, 6], title: ["min", "h"], "y": [1, 2]}, "k")


@pytest.mark.parametrize("units", [("ASD", "ASF"), ("microns", "mils"), ("HV", "HRC")])
def test_a_column_of_several_unknown_units_is_pointed_out(units):
    rows = {"k": [1, 2, 3, 4], "y": [5, 6, 7, 8], "unit": [*units, *units]}
    with pytest.warns(pata.DataWarning, match="has several units"):
        pata.Table(rows, config="k", outputs="y")


def test_a_letter_under_a_name_with_unit_is_no_equipment():
    rows = pandas.DataFrame({"k": [1, 2, 3, 4], "y": [5, 6, 7, 8], "y_unit": [*"PPGG"]})
    for source in (rows, [rows[:2], rows[2:]]):
        with pytest.warns(pata.DataWarning, match="several units|is headed 'G'"):
            pata.Table(source, config="k", outputs="y")


def test_a_column_of_units_may_be_named_without_a_gap():
    with pytest.warns(pata.DataWarning, match="'k' has several units"):
        settings({"k": [250, 1], "ConcUnits": ["µM", "mM"], "y": [1, 2]}, "k")
    settings({"k": [250, 1], "Subunit": ["alpha", "beta"], "y": [1, 2]}, "k")


@pytest.mark.parametrize("title", ["Units", "U/M", "Unidades", "MeasureUnitCode"])
def test_a_column_of_units_shows_by_its_cells(title):
    def sheet(k, unit):
        return pandas.DataFrame({"k": [k, k + 1], "y": [3 * k, 4], "Dilution": 1, title: unit})

    settings([sheet(1, "µg/L"), sheet(3, "µg/L")], "k")
    for source in ([sheet(1, "µg/L"), sheet(3, "mg/L")], sheet(1, ["µg/L", "mg/L"])):
        with pytest.warns(pata.DataWarning, match="several units|is headed"):
            settings(source, "k")


@pytest.mark.parametrize("units", [["h", "d", "d"], ["min", "min", "h"]])
def test_a_column_of_letters_may_hold_units_of_time(units):
    with pytest.warns(pata.DataWarning, match="'basis' has several units"):
        settings({"k": [18, 3, 7], "basis": units, "y": [1, 2, 3]}, "k")


@pytest.mark.parametrize("units", [["E6", "E5"], ["1e6", "1e5"], [1e6, 1e5]])
def test_a_column_of_units_may_hold_powers_of_ten(units):
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [17, 133], "Unit": units}, "k")


@pytest.mark.parametrize("unit", ["Ω/□", "Ω·cm", "Å", "Gy"])
@pytest.mark.parametrize("title", ["Range", "Units", ""])
def test_units_that_differ_in_a_prefix_are_pointed_out(unit, title):
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [62, 5.2], "e": [1, 0.1], title: [unit, f"k{unit}"]}, "k")


@pytest.mark.parametrize(("rows", "is_doubtful"), [("0011", True), ("1100", True), ("1000", False)])
def test_a_unit_that_only_some_rows_state_is_pointed_out(rows, is_doubtful):
    frame = {"k": [1, 2, 3, 4], "y": [62, 95, 1.4, 5.2], "Unit": ["kΩ" * int(own) for own in rows]}
    with pytest.warns(pata.DataWarning, match="only some rows") if is_doubtful else nullcontext():
        settings(frame, "k")


@pytest.mark.parametrize("title", ["Units", "System"])
def test_a_column_of_systems_of_units_is_pointed_out(title):
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [48, 1.2], title: ["Imperial", "Metric"]}, "k")


def test_mixed_units_are_pointed_out_under_the_name_of_a_used_column():
    columns = {"k": [1, 2, 3], "Hardness": [55, 30, 95], "Hardness scale": ["HRC", "HRC", "HRB"]}
    with pytest.warns(pata.DataWarning, match="several units"):
        pata.Table(columns, config="k", outputs="Hardness")
