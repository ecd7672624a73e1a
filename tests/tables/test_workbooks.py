"""Spreadsheets as programs and people save them."""

import struct
import zipfile

import openpyxl
import pandas
import pytest
import xlwt
from openpyxl.utils.datetime import MAC_EPOCH

import pata

ROLES = {"config": "mass", "inputs": "freq", "outputs": "level"}
FRAME = pandas.DataFrame(
    {"mass": [1, 1, 2, 2], "freq": [500, 1000] * 2, "level": [1.5, 2, 3, 4.25]}
)
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
EXPECTED = [[1, 500, 1000, 1.5, 2], [2, 500, 1000, 3, 4.25]]


def read(source):
    tasks = pata.Table(source, **ROLES).tasks
    return [[*config.values(), *data.x.ravel(), *data.y.ravel()] for _, config, data in tasks]


@pytest.fixture
def book(tmp_path):
    def save(change):
        content = openpyxl.Workbook()
        for row in ROWS:
            content.active.append(row)
        change(content, content.active)
        content.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("is_own_sheet", [True, False])
def test_a_formatted_cell_far_away_costs_nothing(book, is_own_sheet):
    def embolden(content, page):
        page = page if is_own_sheet else content.create_sheet("other")
        page["XFD1048576"].font = openpyxl.styles.Font(bold=True)

    assert read(book(embolden)) == EXPECTED


def test_a_sheet_of_too_many_cells_is_refused(book):
    def widen(_, page):
        for row in range(1, 400):
            page.cell(row, 16384, 1)

    with pytest.raises(pata.PataError, match="over 5,000,000 cells"):
        read(book(widen))


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated_are_named(tmp_path, engine):
    formulas = [f"=A{row}*B{row}" for row in range(2, 6)]
    FRAME.assign(level=formulas).to_excel(path := tmp_path / "a.xlsx", engine=engine, index=False)
    with pytest.raises(pata.PataError, match="row 2, column 'level': its formula was never calc"):
        read(path)
    FRAME.assign(unused=formulas).to_excel(path, engine=engine, index=False)
    assert read(path) == EXPECTED


def test_formulas_with_results_are_read_though_one_is_zero(tmp_path):
    with pandas.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as writer:
        FRAME.to_excel(writer, index=False)
        for row in range(4):
            writer.sheets["Sheet1"].write_formula(row + 1, 2, "=ROW()-2", None, row)
    assert read(tmp_path / "a.xlsx") == [[1, 500, 1000, 0, 1], [2, 500, 1000, 2, 3]]


def test_a_text_among_numbers_is_read_as_its_size_allows(book):
    assert read(book(lambda _, page: page.cell(3, 2, "1,000"))) == EXPECTED
    for row, column, text in ((3, 2, "1.000"), (3, 3, "2,000")):
        with pytest.raises(pata.PataError, match="could be"):
            read(book(lambda _, page, cell=(row, column, text): page.cell(*cell)))


@pytest.mark.parametrize(
    "last", [[None, None, 10.75, "Total"], ["Sum:", None, 10.75], [6, 3000, 10.75, "TOTAL"]]
)
def test_a_row_of_totals_is_left_out(book, tmp_path, last):
    def add(_, page):
        page["D1"] = "note"
        page.append(last)

    pandas.read_excel(path := book(add), engine="openpyxl").to_csv(tmp_path / "a.csv", index=False)
    for source in (path, tmp_path / "a.csv"):
        with pytest.warns(pata.PataWarning, match="left out 1 line of totals: row 6"):
            assert read(source) == EXPECTED


def test_total_may_be_a_category():
    frame = FRAME.assign(mass=["free", "free", "total", "total"])
    assert [task[0] for task in read(frame)] == ["free", "total"]


def test_ods_and_xls(tmp_path):
    FRAME.to_excel(tmp_path / "a.ods", engine="odf", index=False, startrow=2, startcol=1)
    old = xlwt.Workbook()
    page = old.add_sheet("runs")
    page.write_merge(1, 2, 0, 0, 1)
    for row, values in enumerate(ROWS):
        for column, value in list(enumerate(values))[row in (1, 2) :]:
            page.write(row, column, value)
    old.save(tmp_path / "a.xls")
    assert read(tmp_path / "a.ods") == read(tmp_path / "a.xls") == EXPECTED
    FRAME.assign(level=[1, "x", 2, 3]).to_excel(
        tmp_path / "a.ods", engine="odf", index=False, startrow=2
    )
    with pytest.raises(pata.PataError, match="row 5, column 'level'"):
        read(tmp_path / "a.ods")
    (tmp_path / "a.xls").write_bytes((tmp_path / "a.xls").read_bytes()[:700])
    with pytest.raises(pata.PataError, match="not a readable"):
        read(tmp_path / "a.xls")


def test_an_index_or_a_header_of_several_levels():
    assert read(FRAME.set_index(["mass", "freq"]).assign(mass=FRAME.mass.to_numpy())) == EXPECTED
    units = pandas.MultiIndex.from_arrays([list(FRAME), ["kg", "Hz", "dB"]])
    assert read(FRAME.set_axis(units, axis=1)) == EXPECTED


def edited(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            for old, new in changes:
                part = part.replace(old.encode(), new.encode())
            archive.writestr(name, part)
    return path


def xls_of(path, rows, formats=()):
    old = xlwt.Workbook()
    page = old.add_sheet("runs")
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if str(value).startswith("#"):
                page.row(row).set_cell_error(column, value)
            else:
                page.write(row, column, value, xlwt.easyxf("", dict(formats).get(column)))
    old.save(path)
    return path


def xlsb_of(path, rows):
    """The few records of [MS-XLSB] that make a workbook."""

    def record(kind, data=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(data)])
            + data
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, len(rows) - 1, 0, 2)) + record(145)
    for row, values in enumerate(rows):
        sheet += record(0, struct.pack("<I", row) + bytes(13))
        for column, value in enumerate(values):
            cell = struct.pack("<II", column, 0)
            if value == "#DIV/0!":
                sheet += record(3, cell + b"\x07")
            elif isinstance(value, str):
                sheet += record(6, cell + text(value))
            else:
                sheet += record(5, cell + struct.pack("<d", value))
    with zipfile.ZipFile(path, "w") as archive:
        listed = record(156, bytes(8) + text("rId1") + text("runs"))
        archive.writestr("xl/workbook.bin", record(131) + listed + record(144) + record(132))
        link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>'
        archive.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))
    return path


def ods_of(path, rows):
    """With an error as LibreOffice saves it."""
    pandas.DataFrame(rows).to_excel(path, engine="odf", header=False, index=False)
    with zipfile.ZipFile(path) as archive:
        xml = archive.read("content.xml").decode()
    if (end := xml.find("<text:p>#DIV/0!")) < 0:
        return path
    cell = xml[xml.rindex("<table:table-cell", 0, end) : end]
    error = '<table:table-cell xmlns:calcext="urn:calcext" office:value-type="string" '
    return edited(path, (cell, error + 'office:string-value="" calcext:value-type="error">'))


@pytest.mark.parametrize(
    ("write", "name"), [(xls_of, "a.xls"), (ods_of, "a.ods"), (xlsb_of, "a.xlsb")]
)
def test_an_error_is_no_gap_in_any_format(tmp_path, write, name):
    assert read(write(tmp_path / name, ROWS)) == EXPECTED
    with pytest.raises(pata.PataError, match="row 5, column 'level': '#DIV/0!' is not"):
        read(write(tmp_path / name, [*ROWS[:4], [2, 1000, "#DIV/0!"]]))


def test_strict_open_xml(tmp_path):
    FRAME.to_excel(path := tmp_path / "a.xlsx", index=False, engine="xlsxwriter")
    usual, strict = "http://schemas.openxmlformats.org/{}/2006/", "http://purl.oclc.org/ooxml/{}/"
    kinds = ("spreadsheetml", "officeDocument", "drawingml")
    assert read(edited(path, *((usual.format(k), strict.format(k)) for k in kinds))) == EXPECTED


@pytest.mark.parametrize("form", ["[h]:mm:ss", "h:mm:ss"])
@pytest.mark.parametrize("name", ["a.xlsx", "mac.xlsx", "a.xls"])
def test_times_go_on_past_24_hours(tmp_path, form, name):
    rows = [["mass", "t", "level"], *([1, hours / 24, 2] for hours in range(0, 60, 6))]
    if name == "a.xls":
        xls_of(tmp_path / name, rows, {1: form})
    else:
        content = openpyxl.Workbook()
        content.epoch = MAC_EPOCH if name == "mac.xlsx" else content.epoch
        for number, row in enumerate(rows, start=1):
            content.active.append(row)
            content.active.cell(number, 2).number_format = form
        content.save(tmp_path / name)
    [task] = pata.Table(tmp_path / name, config="mass", time="t", readings="level").tasks
    assert task.data.times.tolist() == [3600 * hours for hours in range(0, 60, 6)]


def test_thousands_in_texts_follow_the_decimal_commas_of_other_texts(book):
    def retype(_, page):
        page["B3"], page["B5"], page["C2"] = "1.000", "1.000", "1,5"

    assert read(book(retype)) == EXPECTED


def test_too_many_cells_are_refused_unparsed_and_only_in_a_sheet_that_is_read(book):
    path = book(lambda content, _: content.create_sheet("raw").append([12345]))
    row = '<row><c r="XFD1"><v>1</v></c></row>'
    edited(path, ("<v>12345</v></c></row>", "<v>not a number</v></c></row>" + row * 400))
    with pytest.raises(pata.PataError, match="over 5,000,000 cells"):
        read(path)
    assert len(pata.Table(path, **ROLES, sheet="Sheet").tasks) == 2


def test_an_ods_text_may_have_the_attribute_of_a_number(tmp_path):
    """As pandas 2.1 writes it."""
    text = 'office:value-type="string"'
    path = edited(ods_of(tmp_path / "a.ods", ROWS), (text, text + ' office:value="mass"'))
    assert read(path) == EXPECTED


def test_an_ods_error_that_holds_a_zero_is_no_zero(tmp_path):
    path = ods_of(tmp_path / "a.ods", [*ROWS[:4], [2, 1000, "#DIV/0!"]])
    text = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
    with pytest.raises(pata.PataError, match="'#DIV/0!' is not"):
        read(edited(path, (text, 'office:value-type="float" office:value="0"')))


def test_merged_cells_in_ods(tmp_path):
    frame = FRAME.set_index(list(FRAME.columns[:2]))
    frame.to_excel(path := tmp_path / "a.ods", engine="odf", merge_cells=True)
    with zipfile.ZipFile(path) as archive:
        assert b"rows-spanned" in archive.read("content.xml")
    assert read(path) == EXPECTED


def test_the_formats_and_strikes_of_xls_count(tmp_path):
    page = (old := xlwt.Workbook()).add_sheet("runs")
    for row, (age, form) in enumerate([("age", None), (18, '0" h"'), (3, '0" d"'), (7, '0" d"')]):
        page.write(row + 1, 1, age, xlwt.easyxf("", form))
        page.write(row + 1, 2, row or "y", xlwt.easyxf("font: struck_out on" * (row == 2)))
    old.save(tmp_path / "a.xls")
    with pytest.warns(pata.DataWarning, match="row 4: cells are struck"):
        tasks = pata.Table(tmp_path / "a.xls", config="age", outputs="y").tasks
    assert [task.config["age"] for task in tasks] == [18, 72, 168]


def test_the_formats_of_ods_count(tmp_path):
    path = ods_of(tmp_path / "a.ods", [["age", "y"], [18, 11], [3.25, 12], [7, 13]])
    for number, shown in [("18", "18 h"), ("3.25", "3,3 d"), ("7", "7 d"), ("11", "&lt;11")]:
        path = edited(path, (f"<text:p>{number}<", f"<text:p>{shown}<"))
    tasks = pata.Table(path, config="age", outputs="y").tasks
    assert [task.config["age"] for task in tasks] == [18, 78, 168]
    assert tasks[0].data.y.item() < 11


def test_a_second_table_that_pandas_has_renamed_is_refused():
    with pytest.raises(pata.PataError, match="look like a second table"):
        read(pandas.concat([FRAME, FRAME.add_suffix(".1")], axis=1))
    assert read(FRAME.assign(**{"level.1": 0})) == EXPECTED


def test_a_tab_with_one_column_under_another_name_is_pointed_out(book):
    def with_tab(names):
        return book(lambda content, _: content.create_sheet("Cycle 2").append(names))

    with pytest.warns(pata.DataWarning, match="'Cycle 2' is not read"):
        assert read(with_tab(["mass", "freq", "level (dB)"])) == EXPECTED
    assert read(with_tab(["mass", "freq"])) == EXPECTED
