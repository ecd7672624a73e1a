"""What the files of one table state of their units, and how that is compared."""

import io
import warnings
from contextlib import nullcontext

import openpyxl
import pandas
import pytest

import pata
from pata.cli._main import main
from sheets import file, settings, two_files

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
def test_a_file_without_a_unit_may_show_another_by_its_numbers(tmp_path, order):
    stated = file(tmp_path, "a.csv", "k,y\ns,%\n360,1\n1200,2\n")
    settings([stated, file(tmp_path, "b.csv", "k,y\n400,3\n900,4\n")][::order], "k")
    with pytest.warns(pata.DataWarning, match="'k' reaches .* only one of them states a unit"):
        settings([stated, file(tmp_path, "b.csv", "k,y\n6,3\n20,4\n")][::order], "k")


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


def test_unknown_units_in_formats_are_compared(tmp_path):
    for k, unit in enumerate(["dyn", "kdyn"]):
        book = openpyxl.Workbook()
        for row in [("k", "y"), (k, 1.5), (k + 2, 2.5)]:
            book.active.append(row)
            book.active.cell(book.active.max_row, 2).number_format = f'0.0" {unit}"'
        book.save(tmp_path / f"{k}.xlsx")
    with pytest.warns(pata.DataWarning, match="is headed 'kdyn'"):
        pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y")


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


def test_curves_in_hours_beside_curves_in_days_are_pointed_out():
    days = pandas.DataFrame({"k": 1, "age": [1, 3, 7, 28], "y": [9, 20, 30, 40]})
    with pytest.warns(pata.DataWarning, match="'age' goes from 24 to 672"):
        pata.Table(
            [days, days.assign(k=2, age=24 * days.age)], config="k", inputs="age", outputs="y"
        )


@pytest.mark.parametrize("units", [("M", "m"), ("mM", "mm"), ("mS", "ms"), ("pA", "Pa")])
def test_letter_case_tells_known_units_apart(tmp_path, units):
    with pytest.raises(pata.PataError, match="but the earlier measurements are in"):
        two_files(tmp_path, 1, *(f"k,y\n{own},g\n1,3\n2,4\n" for own in units))


def test_sizes_go_by_the_files_decimal_mark(tmp_path):
    texts = "k,y\nmm,g\n1,3\n2,4\n", "k;y\n2,455;3,5\n1,755;4,5\n"
    assert two_files(tmp_path, 1, *texts).tasks[2].config == {"k": 2.455}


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


def test_a_line_of_units_outranks_a_symbol_in_the_name(tmp_path):
    path = file(tmp_path, "a.csv", "Draught (T),y\nmm,N\n280,3\n320,4\n")
    table, bounds = pata.Table(path, config="1", outputs="y"), {"Draught (T)": ("0.3 m", "0.31 m")}
    assert 300 <= table.suggest(bounds=bounds).iloc[0, 0] <= 310


def test_a_multiple_of_a_unit_is_compared_with_that_unit(tmp_path):
    with pytest.raises(pata.PataError, match="is in 100 W"):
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


@pytest.mark.parametrize("units", [("(MPa)", "[N/mm^2]"), ("rpm", "1/min"), ("rev/min", "min-1")])
def test_other_spellings_of_one_unit_agree(tmp_path, units):
    texts = (f"k,y\nmm,{own}\n{k},3\n{k + 2},4\n" for k, own in enumerate(units))
    assert len(two_files(tmp_path, 1, *texts).tasks) == 4


def test_a_later_file_that_first_states_a_unit_must_overlap_the_others(tmp_path):
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, 1, "k,y\n5,3\n30,4\n", "k,y\nMPa,%\n3,3\n2,4\n")


def test_the_sizes_of_amounts_count_in_the_stated_unit(tmp_path):
    first = "k,y\nL/h,g\n5 mL/min,3\n15 mL/min,4\n"
    two_files(tmp_path, 1, first, "k,y\n0.36,3\n0.84,4\n")
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, 1, first, "k,y\n6,3\n14,4\n")


@pytest.mark.parametrize("factor", [4.403, 1 / 3.6])
def test_an_axis_without_its_unit_must_lie_near_the_others(tmp_path, factor):
    def curve(k, size):
        return "".join(f"{k},{size * x:.1f},{40 - x / 5}\n" for x in range(0, 61, 10))

    texts = f"k,x,y\nmm,m3/h,m\n{curve(1, 1)}", f"k,x,y\n{curve(2, factor)}"
    with pytest.warns(pata.DataWarning, match="only one of them states a unit"):
        two_files(tmp_path, 1, *texts, inputs="x")


@pytest.mark.parametrize("name", ["Q/gpm", "Q/(l/s)", "Q in l/s"])
def test_an_input_is_not_passed_over_for_a_unit_after_its_name(name):
    frame = {"k": [1, 1, 2, 2], "Q": [0, 9, 0, 9], "y": [1, 2, 3, 4]}
    with pytest.raises(pata.PataError, match="but one named"):
        pata.Table(frame, config="k", inputs="Q", outputs="y").predict(
            pandas.DataFrame({"k": [1], name: 5})
        )


def test_runs_under_a_later_line_of_units_are_not_dropped(tmp_path):
    with pytest.raises(pata.PataError, match="seems to go on"):
        two_files(tmp_path, 1, "k,x,y\n101,102,103\nmm,m3/h,m\n1,0,40\n1,10,38\n2,0,45\n")
