"""Units that a workbook's number formats show."""

import datetime

import openpyxl
import pytest

import pata
from pata.cli._main import main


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


def test_inches_in_a_format_are_converted_to_millimetres(tmp_path):
    book = openpyxl.load_workbook(
        workbook(tmp_path / "a.xlsx", [[(2, "mm"), 1], [(3, "mm"), 2], [0.1, 3]])
    )
    book.active["A4"].number_format = '0.000\\"'
    book.save(tmp_path / "a.xlsx")
    table = pata.Table(tmp_path / "a.xlsx", config="k", outputs="y")
    assert [task.config["k"] for task in table.tasks] == [2, 3, 2.54]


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
@pytest.mark.filterwarnings("ignore:.*only some rows state")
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


@pytest.mark.parametrize("unit", ["%", "‰", "°"])
def test_a_sign_in_a_format_is_a_unit_too(tmp_path, unit):
    first = workbook(tmp_path / "a.xlsx", [[(15, unit), 1], [(12, unit), 2]])
    second = workbook(tmp_path / "b.xlsx", [[(104, "g/kg"), 3]])
    assert pata.Table(first, config="k", outputs="y").tasks[0].config == {"k": 15}
    with pytest.raises(ValueError, match=f"is in g/kg, but the earlier measurements are in {unit}"):
        pata.Table([first, second], config="y", outputs="k")


def formatted(path, numbers, forms):
    book = openpyxl.Workbook()
    book.active.append(["k", "y"])
    for number, form in zip(numbers, forms, strict=True):
        book.active.append([number, 1])
        book.active.cell(book.active.max_row, 1).number_format = form
    book.save(path)
    return [task.config["k"] for task in pata.Table(path, config="k", outputs="y").tasks]


def test_a_text_before_the_digits_counts_where_it_changes_the_number(tmp_path):
    path = tmp_path / "a.xlsx"
    with pytest.raises(pata.PataError, match="'C/20' is not in C"):
        formatted(path, [20, 10, 1], ['"C/"0', '"C/"0', '0"C"'])
    assert formatted(path, [20, 10], ['"C/"0'] * 2) == ["C/20", "C/10"]
    assert formatted(path, [7, 2], ['"Day "0', '"Week "0']) == [7, 14]
    assert formatted(path, [7, 2], ['"Lot "0', '"Bin "0']) == ["Lot 7", "Bin 2"]
    assert formatted(path, [7, 2], ['"pH "0.0'] * 2) == [7, 2]


@pytest.mark.parametrize("form", ["[h]:mm:ss.000", "mm:ss.000", "hh:mm:ss.00"])
def test_times_keep_what_is_finer_than_a_millisecond(tmp_path, form):
    book = openpyxl.Workbook()
    book.active.append(["t", "y"])
    for row in range(9):
        book.active.append([row / 2000 / 86400, row % 3])
        book.active.cell(row + 2, 1).number_format = form
    book.save(tmp_path / "a.xlsx")
    [task] = pata.Table(tmp_path / "a.xlsx", time="t", readings="y").tasks
    assert task.data.times.tolist() == [row / 2000 for row in range(9)]


def test_a_minus_sign_in_a_format_counts(tmp_path):
    assert formatted(tmp_path / "a.xlsx", [25, 50], ['"-"0" V"', '\\-0" V"']) == [-25, -50]


def test_a_unit_in_only_some_formats_is_pointed_out(tmp_path):
    with pytest.warns(pata.DataWarning, match="only some rows state k"):
        formatted(tmp_path / "a.xlsx", [62, 95, 1.4], ["0", "0", '0.0"k"'])


@pytest.mark.parametrize("name", ["Ar:O2", "H2:CO2", "H/C"])
def test_times_under_the_name_of_a_ratio_are_pointed_out(name):
    with pytest.warns(pata.DataWarning, match="if they are ratios"):
        pata.Table({name: ["19:01:00", "18:02:00"], "y": [1, 2]}, config=name, outputs="y")


def test_times_that_were_typed_under_seconds_are_pointed_out(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["k", "t (s)", "y"])
    for row in range(4):
        book.active.append([1, datetime.time(*divmod(30 * row, 60)), row])
        book.active.cell(row + 2, 2).number_format = "h:mm"
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(pata.DataWarning, match="takes a typed 1:30 for 1:30:00"):
        pata.Table(tmp_path / "a.xlsx", config="k", inputs=["t (s)"], outputs="y")
    book.active["B1"] = "t"
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "b.csv").write_text("k,t,y\n-,mm:ss,g\n2,0:00,0\n2,1:30,3\n")
    with pytest.warns(pata.DataWarning) as given:
        pata.Table([tmp_path / "b.csv", tmp_path / "a.xlsx"], config="k", inputs="t", outputs="y")
    assert "takes a typed 1:30 for 1:30:00" in str(given[-1].message)


def test_texts_before_the_digits_are_compared_between_workbooks(tmp_path):
    formatted(tmp_path / "a.xlsx", [7, 14], ['0" d"'] * 2)
    formatted(tmp_path / "b.xlsx", [3, 4], ['"Week "0'] * 2)
    tasks = pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y").tasks
    assert [task.config["k"] for task in tasks] == [7, 14, 21, 28]
    with pytest.raises(pata.PataError, match="is in week"):
        pata.Table(sorted(tmp_path.iterdir()), config="y", outputs="k")


def test_a_basis_after_the_percent_sign_is_compared(tmp_path):
    wet, dry = '0.0%" w.b."', '0.0%" d.b."'
    with pytest.warns(pata.DataWarning, match="has several units"):
        formatted(tmp_path / "a.xlsx", [0.05, 0.06], [wet, dry])
    formatted(tmp_path / "a.xlsx", [0.05, 0.06], [wet] * 2)
    formatted(tmp_path / "b.xlsx", [0.04, 0.07], [dry] * 2)
    with pytest.warns(pata.DataWarning, match="is headed 'd.b.'"):
        pata.Table(sorted(tmp_path.iterdir()), config="k", outputs="y")


@pytest.mark.parametrize("cells", [["16:08:00", "12:12:00"], ["80:20:00", "55:45:00"]])
def test_times_whose_parts_make_a_whole_are_pointed_out(cells):
    with pytest.warns(pata.DataWarning, match="if they are ratios"):
        pata.Table({"k": cells, "y": [1, 2]}, config="k", outputs="y")


def test_the_unit_of_a_format_goes_by_its_condition_and_its_scale(tmp_path):
    path, forms = tmp_path / "a.xlsx", ['[<20]0.0" kHz";0" Hz"'] * 3
    assert formatted(path, [500, 1.2, 3], forms) == [500, 1200, 3000]
    assert formatted(path, [800, 2], ['0.0," kHz"', '0" kHz"']) == [800, 2000]


@pytest.mark.parametrize("form", ["00\\:00", '0":"00', "0\\:00\\:00"])
def test_digits_that_a_format_shows_as_a_time_are_one(tmp_path, form):
    book = openpyxl.Workbook()
    for row in [["k (mm:ss)", "y"], [45, 1], [115, 2], [230, 3]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = form
    book.save(path := tmp_path / "a.xlsx")
    tasks = pata.Table(path, config="k (mm:ss)", outputs="y").tasks
    assert [task.config["k (mm:ss)"] for task in tasks] == [45, 75, 150]


@pytest.mark.parametrize("form", ["hh:mm:ss.000", "mm:ss.0"])
def test_stamps_that_show_only_their_fine_times_are_stamps(tmp_path, form):
    book, start = openpyxl.Workbook(), datetime.datetime(2024, 3, 4, 23, 59, 59)
    book.active.append(["t", "y"])
    for k in range(6):
        book.active.append([start + datetime.timedelta(seconds=k / 2), k])
        book.active.cell(k + 2, 1).number_format = form
    book.save(path := tmp_path / "a.xlsx")
    times = pata.Table(path, time="t", readings="y").tasks[0].data.times
    assert [*times] == pytest.approx([0, 0.5, 1, 1.5, 2, 2.5])


def test_a_format_in_thousands_under_a_unit_is_pointed_out(tmp_path):
    book = openpyxl.Workbook()
    for row in [["k (kW)", "y"], [1500, 1], [2500, 2]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0.00,"
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(pata.DataWarning, match="in thousands"):
        assert pata.Table(path, config="k (kW)", outputs="y").tasks[0].config == {"k (kW)": 1500}
