"""What the files of one table state of their units, and how that is compared."""

import io
import warnings
from contextlib import nullcontext

import openpyxl
import pandas
import pytest

import pata
from pata.cli._main import main
from sheets import file, settings, titled, two_files

pytestmark = pytest.mark.filterwarnings("ignore:.*left out . lines? of units")


@pytest.mark.parametrize(
    "lines", ["FV,Clock,{tag}\nL,h,{unit}", "L,h,{unit}\nFV,Clock,{tag}", "L,h,{unit}\nSmp,Min,Avg"]
)
def test_the_line_of_units_is_compared_wherever_it_stands(tmp_path, lines):
    def part(tag, unit):
        return f"k,t,y\n{lines.format(tag=tag, unit=unit)}\n1,0,1.5\n1,1,1.7\n1,2,1.8\n"

    roles = {"config": "k", "inputs": "t", "outputs": "y"}
    first = file(tmp_path, "a.csv", part("PT1", "bar"))
    alike = part("PT2", "bar").replace("\n1,", "\n2,")
    with warnings.catch_warnings(action="ignore", category=pata.DataWarning):
        assert len(pata.Table([first, file(tmp_path, "b.csv", alike)], **roles).tasks) == 2
    with pytest.raises(ValueError, match="is in psi, but the earlier measurements are in bar"):
        pata.Table([first, file(tmp_path, "b.csv", part("PT1", "psi"))], **roles)
    with pytest.raises(ValueError, match="goes on in other units"):
        pata.Table(file(tmp_path, "c.csv", part("PT1", "bar") + part("PT1", "psi")), **roles)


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


def test_each_column_takes_its_unit_from_any_line(tmp_path):
    def sheet(unit, age):
        return file(
            tmp_path,
            f"{unit}{age}.csv",
            f"k,j,y\nh,%,\n,,{unit}\n,,{age} d\n1,{age},5\n2,{age},6\n",
        )

    with pytest.raises(ValueError, match="is in psi, but the earlier measurements are in MPa"):
        pata.Table([sheet("MPa", 28), sheet("psi", 28)], config="k,j", outputs="y")
    with pytest.warns(pata.DataWarning, match="headed '7 d', and the earlier measurements '28 d'"):
        pata.Table([sheet("MPa", 28), sheet("MPa", 7)], config="k,j", outputs="y")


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


@pytest.mark.parametrize("index", [None, 0])
def test_a_frames_second_level_of_names_states_units(index):
    def frame(unit):
        text = f"name,k,y\n,{unit},\nA,1,5\nB,{len(unit) + 1},6\n"
        return pandas.read_csv(io.StringIO(text), header=[0, 1], index_col=index)

    with pytest.raises(ValueError, match="'k' is in min, but the earlier measurements are in h"):
        pata.Table([frame("h"), frame("min")], config="k", outputs="y")


def test_units_above_the_names_are_compared(tmp_path):
    def files(top):
        return [
            file(tmp_path, f"{u}.csv", f"{top.format(u)}\nk,y\n1,{len(u)}\n2,7{len(u)}\n")
            for u in ("h", "min")
        ]

    with pytest.raises(ValueError, match="'k' is in min, but the earlier measurements are in h"):
        pata.Table(files("{},%"), config="k", outputs="y")
    with pytest.warns(pata.DataWarning, match="headed 'min', and the earlier measurements 'h'"):
        pata.Table(files("Time unit: {}"), config="k", outputs="y")


def test_equipment_is_no_unit(tmp_path):
    files = [
        file(
            tmp_path,
            f"{u}.csv",
            f"Reactor unit {u}\nk,Unit,y\n{ord(u)},PBR-{u},1\n1,PBR-{u},{ord(u)}\n",
        )
        for u in "AC"
    ]
    assert settings(files, "k") == [65, 1, 67, 1]


def test_a_line_of_tags_states_no_units(tmp_path):
    files = [
        file(tmp_path, f"{n}.csv", f"k,y\nFV-{n}01,TT-{n}01\n{n},1\n{n + 2},2\n") for n in (1, 2)
    ]
    with pytest.warns(pata.DataWarning, match="is headed '.*-201', and the earlier"):
        assert settings(files, "k") == [1, 3, 2, 4]


@pytest.mark.parametrize("lines", ["{} nm\n,24 h", "%\n,D{}", "wet\n,{} washes"])
def test_every_line_under_a_name_is_compared(tmp_path, lines):
    files = [
        file(tmp_path, f"{n}.csv", f"k,y\nh,{lines.format(n)}\n{n},1\n2,{n}\n") for n in (5, 9)
    ]
    with pytest.warns(pata.DataWarning, match="'y' is headed '.*9"):
        settings(files, "k")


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


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_without_a_unit_may_show_another_by_its_numbers(tmp_path, order):
    stated = file(tmp_path, "a.csv", "k,y\ns,%\n360,1\n1200,2\n")
    settings([stated, file(tmp_path, "b.csv", "k,y\n400,3\n900,4\n")][::order], "k")
    with pytest.warns(pata.DataWarning, match="'k' reaches .* only one of them states a unit"):
        settings([stated, file(tmp_path, "b.csv", "k,y\n6,3\n20,4\n")][::order], "k")


@pytest.mark.parametrize("title", ["Unit.1", "Unit of measure", "Unit (k)", "Maßeinheit", "Unité"])
def test_a_column_of_units_goes_by_many_names(title):
    with pytest.warns(pata.DataWarning, match="'k' has several units"):
        settings({"k": [30, 6], title: ["min", "h"], "y": [1, 2]}, "k")


@pytest.mark.parametrize(
    ("top", "is_doubtful"),
    [
        ("Burn-in time [h]\nk,y", True),
        ("Times in h\nk,y", True),
        ("k,y\nmin,%\n,x0.001", True),
        ("Sample interval (ms),1000\nk,y", False),
        ("Operator(s): AB\nk,y", False),
    ],
)
def test_what_a_later_file_says_of_its_scale(tmp_path, top, is_doubtful):
    files = [
        file(tmp_path, "a.csv", "k,y\nmin,%\n1,1\n2,2\n"),
        file(tmp_path, "b.csv", f"{top}\n3,3\n4,4\n"),
    ]
    with pytest.warns(pata.DataWarning, match="convert them") if is_doubtful else nullcontext():
        assert settings(files, "k") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "titles",
    [("Thrust unit: g", "Thrust unit: N"), ("Thrust (gf)", "Thrust (kgf)"), ("U (V)", "U (mV)")],
)
def test_any_known_unit_in_a_title_is_compared(tmp_path, titles):
    for k, title in enumerate(titles):
        (tmp_path / f"{k}.csv").write_text(f"{title}\nk,y\n{k},1\n{k + 2},2\n")
    with pytest.warns(pata.DataWarning, match="is headed"):
        pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y")


def test_unknown_units_in_formats_are_compared(tmp_path):
    for k, unit in enumerate(["dyn", "kdyn"]):
        book = openpyxl.Workbook()
        for row in [("k", "y"), (k, 1.5), (k + 2, 2.5)]:
            book.active.append(row)
            book.active.cell(book.active.max_row, 2).number_format = f'0.0" {unit}"'
        book.save(tmp_path / f"{k}.xlsx")
    with pytest.warns(pata.DataWarning, match="is headed 'kdyn'"):
        pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y")


@pytest.mark.parametrize("units", [("ASD", "ASF"), ("microns", "mils"), ("HV", "HRC")])
def test_a_column_of_several_unknown_units_is_pointed_out(units):
    rows = {"k": [1, 2, 3, 4], "y": [5, 6, 7, 8], "unit": [*units, *units]}
    with pytest.warns(pata.DataWarning, match="has several units"):
        pata.Table(rows, config="k", outputs="y")


@pytest.mark.parametrize("form", ["Thickness in {}", "Thickness ({})"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_unknown_unit_in_a_title_is_compared_with_a_known_one(tmp_path, form, order):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, ["µm", "pts"][::order]))


def test_other_words_in_titles_are_no_units(tmp_path):
    titled(tmp_path, "Measured in Leeds (Ann)", "Measured in York (Bob)")
    titled(tmp_path, "Specimen: A", "Specimen: B")
    titled(tmp_path, "Collimator (mm): 0.3", "Anode distance [cm] 10")


def test_a_letter_under_a_name_with_unit_is_no_equipment():
    rows = pandas.DataFrame({"k": [1, 2, 3, 4], "y": [5, 6, 7, 8], "y_unit": [*"PPGG"]})
    for source in (rows, [rows[:2], rows[2:]]):
        with pytest.warns(pata.DataWarning, match="several units|is headed 'G'"):
            pata.Table(source, config="k", outputs="y")


@pytest.mark.parametrize("order", [1, -1])
def test_a_point_beside_a_file_of_decimal_commas_may_group_thousands(tmp_path, order):
    texts = "k\ty\n3\t310\n3,5\t550\n4,5\t1.520\n", "k\ty\n5\t2.400\n6\t4.900\n"
    with pytest.raises(pata.PataError, match="in another may be thousands"):
        two_files(tmp_path, order, *texts)
    tasks = two_files(tmp_path, order, *texts, decimal=",").tasks
    assert max(task.data.y.item() for task in tasks) == 4900


@pytest.mark.parametrize("order", [1, -1])
def test_small_percentages_without_their_sign_are_refused(tmp_path, order):
    signed = "k,y\n1,1.9%\n2,1.2%\n"
    with pytest.raises(pata.PataError, match="with the sign"):
        two_files(tmp_path, order, signed, "k,y\n3,1.0\n4,0.7\n")
    two_files(tmp_path, order, signed, "k,y\n3,0.01\n4,0.007\n")


def test_other_units_halfway_down_are_refused(tmp_path):
    parts = ["k,x,y\nmm,Hz,-\n25,1,0.1\n25,2,0.2\n", "k,x,y\ncm,Hz,-\n7.5,1,0.3\n7.5,2,0.4\n"]
    (path := tmp_path / "a.csv").write_text(parts[0] + parts[1].removeprefix("k,x,y\n"))
    frames = [pandas.read_csv(io.StringIO(part)) for part in parts]
    for source in (path, pandas.concat(frames)):
        with pytest.raises(pata.PataError, match="goes on in other units"):
            pata.Table(source, config="k", inputs="x", outputs="y")


def test_a_comment_that_may_head_other_data_is_pointed_out(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,y\n1,5\n2,6\n\n# Spread\nk,y\n1,0.1\n2,0.2\n")
    with pytest.warns(pata.DataWarning) as caught:
        pata.Table(path, config="k", outputs="y")
    assert any("under '# Spread' count as more" in str(own.message) for own in caught)


@pytest.mark.parametrize("order", [1, -1])
def test_shares_beside_a_file_in_percent_are_pointed_out(tmp_path, order):
    values = [0.1, 12, 25, 40, 55, 70, 85, 100.2]
    texts = (
        head + "".join(f"{k},{value / scale:.4g}\n" for k, value in enumerate(values, 1))
        for head, scale in (("k,y\nmg,%\n", 1), ("k,y\n", 100))
    )
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, order, *texts)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("unit", "values", "is_doubtful"),
    [
        ("°C", (77, 95), True),
        ("°C", (298, 308), True),
        ("°C", (45, 60), False),
        ("kg", (77, 95), 0),
    ],
)
def test_a_file_without_a_unit_may_be_in_other_degrees(tmp_path, order, unit, values, is_doubtful):
    texts = f"k,y\n{unit},%\n20,1\n40,2\n", "k,y\n{},1.5\n{},1.7\n".format(*values)
    with pytest.warns(pata.DataWarning, match="only one") if is_doubtful else nullcontext():
        two_files(tmp_path, order, *texts)


def test_letters_in_titles_are_units_only_if_they_are_of_one_kind(tmp_path):
    titled(tmp_path, "Series (A)", "Series (C)")
    with pytest.warns(pata.DataWarning, match="is headed 'F'"):
        titled(tmp_path, "Bath (C)", "Bath (F)")


@pytest.mark.parametrize(
    ("own", "other"), [("t", "t (h)"), ("t (h)", "t"), ("t [h]", "T_min"), ("t", "t / Gy")]
)
def test_a_column_is_not_passed_over_for_the_unit_in_its_name(own, other):
    rows = {"k": [1, 1, 2, 2], own: [0, 1, 0, 1], "y": [1, 2, 2, 4]}
    table = pata.Table(rows, config="k", inputs=[own], outputs="y")
    with pytest.raises(pata.PataError, match="but one named"):
        table.predict(pandas.DataFrame({"k": [1.5], other: [0.5]}))


def test_a_stamped_log_counts_in_the_unit_of_an_earlier_one(tmp_path):
    first = file(tmp_path, "a.csv", "t,y\nmin,K\n0,1\n1,2\n2,3\n")
    stamps = "".join(
        f"2024-03-01 10:00:{second:02},{1.5 + second / 20}\n" for second in (0, 15, 30)
    )
    tasks = pata.Table([first, file(tmp_path, "b.csv", "t,y\n" + stamps)], time="t", readings="y")
    assert tasks.tasks[1].data.times.tolist() == [0, 0.25, 0.5]


def test_a_stopwatch_is_read_on_in_a_stated_unit():
    rows = {"t (min)": ["59:00", "59:30", "00:00", "00:30"], "y": [1, 2, 3, 4]}
    [task] = pata.Table(rows, time="t (min)", readings="y").tasks
    assert task.data.times.tolist() == [59, 59.5, 60, 60.5]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("first", "second"),
    [("k,y\n%,°C", "k,y"), ("Unit: °C\nk,y", "k,y"), ("k,y", "Unit: °F\nk,y")]
    + [(f"{own}C\nk,y", f"{own}F\nk,y") for own in ("Temperature: ", "Mode,")],
)
def test_degrees_on_two_scales_are_pointed_out_where_they_overlap(tmp_path, order, first, second):
    def rows(factor, offset):
        return "".join(f"\n{k},{(90 + 20 * k) * factor + offset:g}" for k in range(9)) + "\n"

    with pytest.warns(pata.DataWarning, match="only one of them|is headed"):
        two_files(tmp_path, order, first + rows(1, 0), second + rows(1.8, 32))
    if "F" not in second:
        two_files(tmp_path, order, first + rows(1, 0), second + rows(1.1, 5))


def test_a_pool_of_one_column_may_have_a_line_of_units(tmp_path):
    table = pata.Table(file(tmp_path, "a.csv", "k,y\ng/L,%\n1,1\n2,4\n"), config="k", outputs="y")
    assert table.suggest(pool=file(tmp_path, "b.csv", "k\ng/L\n3\n")).k.item() == 3
    with pytest.raises(pata.PataError, match="is in mg/L"):
        table.suggest(pool=file(tmp_path, "b.csv", "k\nmg/L\n3\n"))


def test_a_comment_after_an_empty_line_may_head_other_data(tmp_path):
    with pytest.warns(pata.DataWarning) as caught:
        settings(file(tmp_path, "a.csv", "k,y\n1,5\n2,6\n\n# Reference\n1,0.1\n2,0.2\n"), "k")
    assert any("under '# Reference' count as more" in str(own.message) for own in caught)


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


def test_a_column_of_units_may_be_named_without_a_gap():
    with pytest.warns(pata.DataWarning, match="'k' has several units"):
        settings({"k": [250, 1], "ConcUnits": ["µM", "mM"], "y": [1, 2]}, "k")
    settings({"k": [250, 1], "Subunit": ["alpha", "beta"], "y": [1, 2]}, "k")


def test_letter_case_counts_in_a_names_unit():
    files = [pandas.DataFrame({f"k ({unit})": [1, 2], "y": [3, 4]}) for unit in ("mPa", "MPa")]
    with pytest.raises(pata.PataError, match="is in another unit"):
        settings(files, "k (mPa)")


def test_a_goal_needs_its_unit_once_the_sheets_have_two(tmp_path):
    first = file(tmp_path, "a.csv", "k,t,y\n1,0:00:00,0\n1,1:00:00,1\n2,0:00:00,0\n2,1:00:00,2\n")
    pata.Table(first, config="k", inputs="t", outputs="y").study(
        path=(path := tmp_path / "s.pata"), bounds={"k": (1, 3)}
    )
    assert main(["tell", str(path), str(file(tmp_path, "b.csv", "k,t,y\n-,min,-\n3,60,3\n"))]) == 0
    with pytest.raises(pata.PataError, match="in several units"):
        pata.Study.open(path, goal=pata.Maximize(at={"t": 60}))
    best = pata.Study.open(path, goal=pata.Maximize(at={"t": "60 min"})).best()
    assert best.y_mean.item() > 1.5


@pytest.mark.parametrize("unit", ["mA cm-2", "mA·cm⁻²", "mA.cm^-2"])
def test_a_negative_power_is_a_division(tmp_path, unit):
    first = f"k,y\nV,{unit}\n1,20\n2,22\n"
    two_files(tmp_path, 1, first, "k,y\nV,mA/cm2\n3,21\n")
    for other in ("A m-2", "mA"):
        with pytest.warns(pata.DataWarning, match=f"a title states {other}"):
            two_files(tmp_path, 1, first, f"Units: {other}\nk,y\n3,21\n")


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


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_in_centimetres_beside_one_in_millimetres_is_pointed_out(tmp_path, order):
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, order, "k,y\nmm,N\n100,1\n200,2\n", "k,y\n13,1.3\n20,2\n")


def test_a_delay_beside_logs_in_two_units_is_pointed_out(tmp_path):
    minutes = file(tmp_path, "a.csv", "k,t,u,y\nkg,min,V,K\n1,0,0,1\n1,1,1,2\n1,2,0,3\n")
    stamps = "".join(f"2,2024-03-01 10:0{own}:00,{own % 2},{own}\n" for own in range(3))
    files = [minutes, file(tmp_path, "b.csv", "k,t,u,y\n" + stamps)]
    roles = {"config": "k", "time": "t", "controls": "u", "readings": "y"}
    pata.Table(files, **roles, model=pata.MetaGP(delay=4)).study()
    with pytest.warns(pata.SettingWarning, match="counts in seconds"):
        pata.Table(files[::-1], **roles, model=pata.MetaGP(delay=4)).study()


def test_a_block_of_numbers_without_a_title_is_pointed_out(tmp_path):
    rows = "k,y\n" + "".join(f"{100 + 10 * k},{20 + k}\n" for k in range(8))
    settings(file(tmp_path, "a.csv", f"{rows}\n190,29\n200,30\n"), "k")
    with pytest.warns(pata.DataWarning, match="row 11, 12: .* stands apart"):
        settings(file(tmp_path, "a.csv", f"{rows}\n0.99,0.001\n0.002,1.01\n"), "k")


@pytest.mark.parametrize("title", ["Units", "U/M", "Unidades", "MeasureUnitCode"])
def test_a_column_of_units_shows_by_its_cells(title):
    def sheet(k, unit):
        return pandas.DataFrame({"k": [k, k + 1], "y": [3 * k, 4], "Dilution": 1, title: unit})

    settings([sheet(1, "µg/L"), sheet(3, "µg/L")], "k")
    for source in ([sheet(1, "µg/L"), sheet(3, "mg/L")], sheet(1, ["µg/L", "mg/L"])):
        with pytest.warns(pata.DataWarning, match="several units|is headed"):
            settings(source, "k")


@pytest.mark.parametrize("form", ["Hardness in {}", "Hardness ({})", "Test method: {}"])
@pytest.mark.parametrize("scales", [("HRC", "HRA"), ("HV10", "HRC")])
def test_scales_of_hardness_are_units(tmp_path, form, scales):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, scales))
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [45, 65], "Scale": scales}, "k")


@pytest.mark.parametrize("units", [["h", "d", "d"], ["min", "min", "h"]])
def test_a_column_of_letters_may_hold_units_of_time(units):
    with pytest.warns(pata.DataWarning, match="'basis' has several units"):
        settings({"k": [18, 3, 7], "basis": units, "y": [1, 2, 3]}, "k")


def test_curves_in_hours_beside_curves_in_days_are_pointed_out():
    days = pandas.DataFrame({"k": 1, "age": [1, 3, 7, 28], "y": [9, 20, 30, 40]})
    with pytest.warns(pata.DataWarning, match="'age' goes from 24 to 672"):
        pata.Table(
            [days, days.assign(k=2, age=24 * days.age)], config="k", inputs="age", outputs="y"
        )


@pytest.mark.parametrize(
    "form", ["{} Dissolved", "Result type,{} Dissolved", "Report: net {} found"]
)
@pytest.mark.parametrize("units", [("%", "mg"), ("Percent", "Milligrams")])
def test_a_unit_among_the_words_of_a_title_is_compared(tmp_path, form, units):
    with pytest.warns(pata.DataWarning, match="is headed"):
        titled(tmp_path, *map(form.format, units))
    titled(tmp_path, "Second run in Bar 2, 150 mg tablets", "Day shift, 95 % RH, cycles as usual")


@pytest.mark.parametrize("units", [("M", "m"), ("mM", "mm"), ("mS", "ms"), ("pA", "Pa")])
def test_letter_case_tells_known_units_apart(tmp_path, units):
    with pytest.raises(pata.PataError, match="but the earlier measurements are in"):
        two_files(tmp_path, 1, *(f"k,y\n{own},g\n1,3\n2,4\n" for own in units))


def test_sizes_go_by_the_files_decimal_mark(tmp_path):
    texts = "k,y\nmm,g\n1,3\n2,4\n", "k;y\n2,455;3,5\n1,755;4,5\n"
    assert two_files(tmp_path, 1, *texts).tasks[2].config == {"k": 2.455}


def test_the_word_of_is_no_scale_of_temperature(tmp_path):
    two_files(tmp_path, 1, "Effect of a flow meter\nk,y\n°C,mm\n1,3\n2,4\n")
    with pytest.warns(pata.DataWarning, match="is headed '°F'"):
        two_files(tmp_path, 1, *(f"Effect of pH (in °{own})\nk,y\n{ord(own)},3\n" for own in "CF"))


@pytest.mark.parametrize("form", ["10^{}", "x10^{}", "1e{}", "1E+0{}"])
def test_a_power_of_ten_is_part_of_a_unit(tmp_path, form):
    def headed(*powers):
        texts = (f"k,y\nh,{own} cells/mL\n{k},3\n{k + 2},4\n" for k, own in enumerate(powers))
        return two_files(tmp_path, 1, *texts)

    assert len(headed("10⁶", form.format(6)).tasks) == 4
    with pytest.raises(pata.PataError, match="but the earlier measurements are in"):
        headed("10⁶", form.format(5))
    with pytest.warns(pata.DataWarning, match="is headed"):
        two_files(tmp_path, 1, *(f"VCD in {form.format(n)} cells/mL\nk,y\n{n},3\n" for n in (6, 5)))


@pytest.mark.parametrize("units", [["E6", "E5"], ["1e6", "1e5"], [1e6, 1e5]])
def test_a_column_of_units_may_hold_powers_of_ten(units):
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [17, 133], "Unit": units}, "k")


def test_a_line_of_units_outranks_a_symbol_in_the_name(tmp_path):
    path = file(tmp_path, "a.csv", "Draught (T),y\nmm,N\n280,3\n320,4\n")
    table, bounds = pata.Table(path, config="1", outputs="y"), {"Draught (T)": ("0.3 m", "0.31 m")}
    assert 300 <= table.suggest(bounds=bounds).iloc[0, 0] <= 310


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


def test_a_multiple_of_a_unit_is_compared_with_that_unit(tmp_path):
    with pytest.warns(pata.DataWarning, match="is headed '100 W'"):
        two_files(tmp_path, 1, "k,y\nmm,kW\n1,3\n2,4\n", "k,y\nmm,100 W\n3,5\n4,9\n")


def test_results_without_the_percent_sign_of_the_others_are_pointed_out(tmp_path):
    with pytest.warns(pata.DataWarning, match="write all of them with the sign"):
        two_files(tmp_path, 1, "k,y\n30,0.1%\n65,14%\n", "k,y\n31,0.12\n33,0.21\n")


def test_points_beside_hundreds_may_group_thousands_between_tabs_too(tmp_path):
    with pytest.raises(pata.PataError, match=r"could be 1\.333 or 1333"):
        two_files(tmp_path, 1, "k\ty\n1\t1.333\n2\t582\n")


@pytest.mark.parametrize("form", ["{:>12}", "{:<12}", "{:^12}"])
def test_units_between_spaces_go_to_the_names_above_them(tmp_path, form):
    rows = [("No", "k", "t", "y"), ("", "[min]", "[h]", "[MPa]"), (1, 5, 1, 20), (2, 40, 2, 18)]
    text = "".join("".join(map(form.format, row)) + "\n" for row in rows)
    table = pata.Table(file(tmp_path, "a.txt", text), config="k", outputs="y")
    assert 30 <= table.suggest(constraints="k >= 0.5 h").k.item() <= 40
    path = file(tmp_path, "a.txt", "No k t y\nmin h MPa\n1 5 1 20\n2 40 2 18\n")
    with pytest.warns(pata.DataWarning, match="do not stand under them"):
        settings(path, "k")


def test_the_titles_of_tables_without_a_header_are_compared(tmp_path):
    texts = (f"Sig2\tHeat Flow ({own})\nStart\n{k}\t3\t1\n" for k, own in enumerate(["mW", "W/g"]))
    paths = [file(tmp_path, f"{k}.txt", text) for k, text in enumerate(texts)]
    with pytest.warns(pata.DataWarning, match="is headed 'W/g'"):
        pata.Table(paths, config="1", outputs="2")


@pytest.mark.parametrize("title", ["Units", "System"])
def test_a_column_of_systems_of_units_is_pointed_out(title):
    with pytest.warns(pata.DataWarning, match="has several units"):
        settings({"k": [1, 2], "y": [48, 1.2], title: ["Imperial", "Metric"]}, "k")


@pytest.mark.parametrize("units", [("(MPa)", "[N/mm^2]"), ("rpm", "1/min"), ("rev/min", "min-1")])
def test_other_spellings_of_one_unit_agree(tmp_path, units):
    texts = (f"k,y\nmm,{own}\n{k},3\n{k + 2},4\n" for k, own in enumerate(units))
    assert len(two_files(tmp_path, 1, *texts).tasks) == 4


@pytest.mark.parametrize(
    "units", [("dBV", "dBu"), ("dB(A)", "dB(C)"), ("Vrms", "Vpk"), ("mm peak", "mm p-p")]
)
def test_levels_and_amplitudes_in_titles_are_compared(tmp_path, units):
    with pytest.warns(pata.DataWarning, match="is headed"):
        two_files(tmp_path, 1, *(f"Level in {own}\nk,y\n{k},3\n" for k, own in enumerate(units)))


def test_a_later_file_that_first_states_a_unit_must_overlap_the_others(tmp_path):
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, 1, "k,y\n5,3\n30,4\n", "k,y\nMPa,%\n3,3\n2,4\n")
