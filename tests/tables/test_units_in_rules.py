"""Constraints and costs between columns that have different units."""

import pytest

import pata

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


def test_a_rule_between_inches_and_millimetres_is_pointed_out():
    rows = {"d (in)": [5, 7, 9, 6], "duct (mm)": [200, 190, 260, 240], "y": [1, 2, 3, 4]}
    table = pata.Table(rows, config=["d (in)", "duct (mm)"], outputs="y")
    with pytest.warns(pata.SettingWarning, match="takes the numbers as they stand"):
        table.study(constraints="`d (in)` <= `duct (mm)`")
    picks = table.suggest(3, constraints="`d (in)` + 2 mm <= `duct (mm)`")
    assert (25.4 * picks["d (in)"] + 2 <= picks["duct (mm)"] + 1e-6).all()


@pytest.mark.parametrize("names", [("a (mM)", "b (µmol/L)"), ("a_mM", "b_uM")])
def test_a_rule_between_concentrations_is_pointed_out(names):
    rows = {names[0]: [1, 2, 3, 5], names[1]: [900, 400, 4000, 2000], "y": [1, 2, 3, 4]}
    with pytest.warns(pata.SettingWarning, match="takes the numbers as they stand"):
        pata.Table(rows, config=names, outputs="y").study(constraints="`{}` <= `{}`".format(*names))


def test_a_cost_that_adds_minutes_to_hours_is_pointed_out():
    rows = {"a (min)": [10, 20, 60, 40], "b (h)": [1, 3, 2, 0.5], "y": [1, 2, 3, 4]}
    table = pata.Table(rows, config=["a (min)", "b (h)"], outputs="y")
    table.study(cost="2 * `a (min)` + 30 * `b (h)`")
    with pytest.warns(pata.SettingWarning, match="takes the numbers as they stand"):
        table.study(cost="`a (min)` + `b (h)`")


@pytest.mark.parametrize(
    "units", ["m3/h|L/s", "gal|L", "ppm|ppb", "mg/L|ppb", "MGD|gpm", "mg/L as N|µg/L as N"]
)
def test_a_rule_between_units_of_one_kind_is_pointed_out(units):
    a, b = (f"{name} ({unit})" for name, unit in zip("ab", units.split("|"), strict=True))
    table = pata.Table({a: [1, 2, 3, 5], b: [9, 4, 40, 20], "y": range(4)}, config="1-2", outputs=3)
    with pytest.warns(pata.SettingWarning, match="takes the numbers as they stand"):
        table.study(constraints=f"`{a}` <= 0.5 * `{b}`")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": ["5%", "20%"], "b (%)": [10, 20]}, "20% is 0.2 in 'a'"),
        ({"a": ["200 °C", "220 °C"], "b (°F)": [222, 258]}, "'a' is in °C"),
        ({"a (°C)": [200, 420], "b (K)": [573, 723]}, "is in K"),
    ],
)
def test_a_rule_between_scales_that_do_not_convert_is_pointed_out(columns, cause):
    table = pata.Table(columns | {"y": [1, 2]}, config=[*columns], outputs="y")
    with pytest.warns(pata.SettingWarning, match=cause):
        table.study(constraints="`{}` <= `{}`".format(*columns))


def test_a_zero_that_asks_for_conversion_gets_no_warning():
    columns = {"layer (µm)": [100, 500], "nozzle (mm)": [0.4, 0.6]}
    table = pata.Table(columns | {"y": [1, 2]}, config=[*columns], outputs="y")
    picks = table.suggest(3, constraints="`layer (µm)` <= 0.5 * `nozzle (mm)` + 0 mm")
    assert (picks["layer (µm)"] <= 500 * picks["nozzle (mm)"] + 1e-6).all()


@pytest.mark.filterwarnings("ignore:.*left out 2 lines of units")
def test_a_column_with_a_factor_takes_no_amounts(tmp_path):
    (path := tmp_path / "a.csv").write_text("t,y\nms,mm\nx10,x1\n10,4\n25,5\n40,6\n")
    table = pata.Table(path, config="t", outputs="y")
    assert table.suggest(constraints="t <= 20").t.item() <= 20
    with pytest.raises(pata.PataError):
        table.suggest(constraints="t <= 250 ms")


@pytest.mark.parametrize(
    "units", ["barg mbarg", "psig kPa", "barg bar", "bara mbar", "kPag psia", "sccm slpm"]
)
def test_a_rule_between_two_kinds_of_pressure_or_flow_is_pointed_out(units):
    a, b = (f"{name} ({unit})" for name, unit in zip("ab", units.split(), strict=True))
    table = pata.Table({a: [1, 2, 3], b: [3, 9, 4], "y": [1, 2, 3]}, config=[a, b], outputs="y")
    with pytest.warns(pata.SettingWarning):
        table.study(constraints=f"`{a}` <= `{b}`")


@pytest.mark.parametrize("name", ["d \u00d710³ [m]", "d x1000 (m)"])
def test_a_factor_in_a_name_is_not_dropped(name):
    table = pata.Table({name: [1, 5, 10], "y": [3, 2, 1]}, config=[name], outputs="y")
    with pytest.raises(pata.PataError):
        table.study(constraints=f"`{name}` <= 5 km")
