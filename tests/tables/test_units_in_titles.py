"""Units that only the lines above a table state."""

import warnings

import pandas
import pytest

import pata
from sheets import file, settings, titled, two_files

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("own", "titled"), [("min", "h"), ("°C", "°F")])
def test_a_unit_in_a_title_is_compared_with_a_line_of_units(tmp_path, order, own, titled):
    lined = file(tmp_path, "a.csv", f"k,y\n{own},%\n1,1\n2,2\n")
    assert settings([lined, file(tmp_path, "b.csv", f"Unit: {own}\nk,y\n3,3\n")], "k") == [1, 2, 3]
    files = [lined, file(tmp_path, "b.csv", f"Unit: {titled}\nk,y\n3,3\n")]
    with pytest.warns(pata.DataWarning, match=f"a title states {titled}, but .* count in {own}"):
        settings(files[::order], "k")


@pytest.mark.parametrize(
    ("title", "units"),
    [
        ("Stress in {}", ("MPa", "psi")),
        ("Stress [{}]", ("MPa", "psi")),
        ("Units: {}", ("Metric", "English")),
        ("Scale,{}", ("°C", "°F")),
        ("All in {}", ("°C", "°F")),
    ],
)
def test_titles_that_state_other_units_are_pointed_out(tmp_path, title, units):
    files = [
        file(tmp_path, f"{k}.csv", f"{title.format(u)}\nk,y\n{k},1\n") for k, u in enumerate(units)
    ]
    with pytest.warns(pata.DataWarning, match=f"is headed '{units[1]}'"):
        settings(files, "k")


@pytest.mark.parametrize(
    "titles",
    [("Thrust unit: g", "Thrust unit: N"), ("Thrust (gf)", "Thrust (kgf)"), ("U (V)", "U (mV)")],
)
def test_any_known_unit_in_a_title_is_compared(tmp_path, titles):
    for k, title in enumerate(titles):
        (tmp_path / f"{k}.csv").write_text(f"{title}\nk,y\n{k},1\n{k + 2},2\n")
    with pytest.warns(pata.DataWarning, match="is headed"):
        pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y")


@pytest.mark.parametrize("form", ["Thickness in {}", "Thickness ({})"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_unknown_unit_in_a_title_is_compared_with_a_known_one(tmp_path, form, order):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, ["µm", "pts"][::order]))


def test_other_words_in_titles_are_no_units(tmp_path):
    titled(tmp_path, "Measured in Leeds (Ann)", "Measured in York (Bob)")
    titled(tmp_path, "Specimen: A", "Specimen: B")
    titled(tmp_path, "Collimator (mm): 0.3", "Anode distance [cm] 10")


def test_letters_in_titles_are_units_only_if_they_are_of_one_kind(tmp_path):
    titled(tmp_path, "Series (A)", "Series (C)")
    with pytest.warns(pata.DataWarning, match="is headed 'F'"):
        titled(tmp_path, "Bath (C)", "Bath (F)")


@pytest.mark.parametrize(
    "units",
    [
        "µmol/min/mg nmol/min/mg",
        "OD/min mOD/min",
        "µkat nkat",
        "s-1 min-1",
        "AU mAU",
        "t/ha bu/ac",
        "dNm lb-in",
    ],
)
def test_rates_and_prefixes_in_titles_are_compared(tmp_path, units):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map("Rates in {}".format, units.split()))


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("{} units", "SI English"),
        ("Force Units {}", "N lbf"),
        ("Y_Unit_Label,{}\nX0,0\nEnd", "N lbf"),
    ],
)
def test_any_title_that_speaks_of_units_is_compared(tmp_path, form, words):
    own, other = map(form.format, words.split())
    titled(tmp_path, own, own)
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, own, other)


def test_a_block_of_numbers_without_a_title_is_pointed_out(tmp_path):
    rows = "k,y\n" + "".join(f"{100 + 10 * k},{20 + k}\n" for k in range(8))
    settings(file(tmp_path, "a.csv", f"{rows}\n190,29\n200,30\n"), "k")
    with pytest.warns(pata.DataWarning, match="row 11, 12: .* stands apart"):
        settings(file(tmp_path, "a.csv", f"{rows}\n0.99,0.001\n0.002,1.01\n"), "k")


@pytest.mark.parametrize("form", ["Hardness in {}", "Hardness ({})", "Test method: {}"])
@pytest.mark.parametrize("scales", [("HRC", "HRA"), ("HV10", "HRC")])
def test_scales_of_hardness_are_units(tmp_path, form, scales):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, scales))
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [45, 65], "Scale": scales}, "k")


@pytest.mark.parametrize(
    "form", ["{} Dissolved", "Result type,{} Dissolved", "Report: net {} found"]
)
@pytest.mark.parametrize("units", [("%", "mg"), ("Percent", "Milligrams")])
def test_a_unit_among_the_words_of_a_title_is_compared(tmp_path, form, units):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, units))
    titled(tmp_path, "Second run in Bar 2, 150 mg tablets", "Day shift, 95 % RH, cycles as usual")


def test_the_word_of_is_no_scale_of_temperature(tmp_path):
    two_files(tmp_path, 1, "Effect of a flow meter\nk,y\n°C,mm\n1,3\n2,4\n")
    with pytest.warns(pata.DataWarning, match="is headed '°F'"):
        two_files(tmp_path, 1, *(f"Effect of pH (in °{own})\nk,y\n{ord(own)},3\n" for own in "CF"))


def test_the_titles_of_tables_without_a_header_are_compared(tmp_path):
    texts = (f"Sig2\tHeat Flow ({own})\nStart\n{k}\t3\t1\n" for k, own in enumerate(["mW", "W/g"]))
    paths = [file(tmp_path, f"{k}.txt", text) for k, text in enumerate(texts)]
    with pytest.warns(pata.DataWarning, match="is headed 'W/g'"):
        pata.Table(paths, config="1", outputs="2")


@pytest.mark.parametrize(
    "units", [("dBV", "dBu"), ("dB(A)", "dB(C)"), ("Vrms", "Vpk"), ("mm peak", "mm p-p")]
)
def test_levels_and_amplitudes_in_titles_are_compared(tmp_path, units):
    with pytest.warns(pata.DataWarning, match="is headed"):
        two_files(tmp_path, 1, *(f"Level in {own}\nk,y\n{k},3\n" for k, own in enumerate(units)))


def fluxes(folder, titles, header="k,Flux", lines=("", "", "")):
    for k, (title, line) in enumerate(zip(titles, lines, strict=False)):
        (folder / f"{k}.csv").write_text(f"{title}\n{header}\n{line}{k},{30 + k}\n{k}.5,{32 + k}\n")
    with warnings.catch_warnings(record=True, action="always") as caught:
        pata.Table(sorted(folder.iterdir()), config="k", outputs=2)
    return [text for own in caught if "left out" not in (text := str(own.message))]


@pytest.mark.parametrize(
    "form", ["Flux in {}", "flux ({})", "Flux: {}", "Flux,{}", "k in bar; Flux in {}"]
)
def test_a_title_gives_an_unknown_unit_to_the_column_that_it_names(tmp_path, form):
    assert not fluxes(tmp_path, [form.format("LMH")] * 2)
    (text,) = fluxes(tmp_path, [form.format("LMH"), form.format("GFD")])
    assert "column 'Flux' is headed 'GFD', and the earlier measurements 'LMH'" in text


@pytest.mark.parametrize(
    "titles",
    [
        ("Flux (Shore A)", "Flux (Shore D)"),
        ("MDR torque, dNm", "MDR torque, lb-in"),
        ("Currents in ASD", "Currents in ASF"),
        ("Flux in nit", "Flux in footlamberts"),
        ("Flux in lm", "Flux in mW"),
    ],
)
def test_units_of_two_words_in_titles_are_compared(tmp_path, titles):
    try:
        (text,) = fluxes(tmp_path, titles)
    except pata.PataError as error:
        text = str(error)
    assert titles[1].split()[-1].strip(")") in text.partition("1.csv")[2]


def test_the_first_files_title_hides_no_difference_between_later_ones(tmp_path):
    titles = [f"Pressure in bar\n{own}" for own in ("", "Flows in L/min", "Flows in L/h")]
    assert "2.csv is headed 'L/h'" in fluxes(tmp_path, titles)[0]


@pytest.mark.parametrize(
    ("name", "line", "differs"),
    [("LMH", "bar,GFD", 1), ("L/m2h", "bar,GFD", 1), ("LMH", "bar,LMH", 0), ("L/h", "SP,PV", 0)],
)
def test_an_unknown_unit_in_a_line_is_compared_with_the_name(tmp_path, name, line, differs):
    assert len(fluxes(tmp_path, [""], f"k,Flux ({name})", [f"{line}\n"])) == differs


@pytest.mark.parametrize("units", [("dB", "-"), ("-", "dB"), ("Shore A", "Asker C")])
def test_no_word_among_units_is_passed_over(tmp_path, units):
    lines = [f"kg,{own}\n" for own in units]
    try:
        (text,) = fluxes(tmp_path, ["", ""], lines=lines)
    except pata.PataError as error:
        text = str(error)
    assert units[1] in text.partition("column")[2]
    assert not fluxes(tmp_path, ["", ""], lines=lines[1:] * 2)


def test_a_name_without_its_unit_is_answered_with_the_whole_name(tmp_path):
    (path := tmp_path / "a.csv").write_text("I (mA),Flux (lm)\n1,2\n3,4\n")
    with pytest.raises(pata.PataError, match=r"columns are 'I \(mA\)', 'Flux \(lm\)'"):
        pata.Table(path, config="I", outputs="Flux")


@pytest.mark.parametrize(
    "form", ["Rate (x10^{} mm3 N-1 m-1)", "Rate in 10^{} mm3", "Rate x 1E{}", "Rate (10{} mm3/Nm)"]
)
def test_powers_of_ten_in_titles_are_compared(tmp_path, form):
    assert not fluxes(tmp_path, [form.format(-6)] * 2)
    assert "10^-7" in fluxes(tmp_path, [form.format(-6), form.format(-7)])[0]
    assert "10^-7" in fluxes(tmp_path, ["Rate (mm3/Nm)", form.format(-7)])[0]


def test_marks_for_a_pure_number_are_one(tmp_path):
    assert not fluxes(tmp_path, [""] * 3, lines=[f"kg,{own}\n" for own in ("-", "[1]", "[]")])


@pytest.mark.parametrize("other", ["lb-ft", "oz-in", "kg.cm"])
@pytest.mark.parametrize("form", ["TorqueUnit={}", "Torque / {}", "Dyno 2 - {}", "CH1,M,10V,{}"])
def test_known_units_in_titles_are_compared_in_any_phrase(tmp_path, form, other):
    assert not fluxes(tmp_path, [form.format("Nm")] * 2)
    assert other in fluxes(tmp_path, [form.format("Nm"), form.format(other)])[0]


def test_a_month_in_a_title_is_no_unit(tmp_path):
    assert not fluxes(tmp_path, ["Run in Jan", "Run in Feb"])


def test_a_pool_leaves_the_tables_units_as_they_were():
    table = pata.Table({"k": [1, 2, 3], "y": [1, 2, 4]}, config="k", outputs="y")
    for unit in ("cm", "mm"):
        assert table.suggest(pool=pandas.DataFrame({"k": [2.5], "k unit": unit})).k.item() == 2.5
