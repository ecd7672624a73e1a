"""Spreadsheets as programs and people save them."""

import openpyxl
import pandas
import pytest
import xlwt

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
        with pytest.warns(pata.PataWarning, match="left out 1 lines of totals: row 6"):
            assert read(source) == EXPECTED


def test_total_may_be_a_category():
    frame = FRAME.assign(mass=["free", "free", "total", "total"])
    assert [task[0] for task in read(frame)] == ["free", "total"]


def test_ods_and_xls(tmp_path):
    FRAME.to_excel(tmp_path / "a.ods", index=False, startrow=2, startcol=1)
    old = xlwt.Workbook()
    page = old.add_sheet("runs")
    page.write_merge(1, 2, 0, 0, 1)
    for row, values in enumerate(ROWS):
        for column, value in list(enumerate(values))[row in (1, 2) :]:
            page.write(row, column, value)
    old.save(tmp_path / "a.xls")
    assert read(tmp_path / "a.ods") == read(tmp_path / "a.xls") == EXPECTED
    FRAME.assign(level=[1, "x", 2, 3]).to_excel(tmp_path / "a.ods", index=False, startrow=2)
    with pytest.raises(pata.PataError, match="row 5, column 'level'"):
        read(tmp_path / "a.ods")
    (tmp_path / "a.xls").write_bytes((tmp_path / "a.xls").read_bytes()[:700])
    with pytest.raises(pata.PataError, match="not a readable"):
        read(tmp_path / "a.xls")


def test_an_index_or_a_header_of_several_levels():
    assert read(FRAME.set_index(["mass", "freq"]).assign(mass=FRAME.mass.to_numpy())) == EXPECTED
    units = pandas.MultiIndex.from_arrays([list(FRAME), ["kg", "Hz", "dB"]])
    assert read(FRAME.set_axis(units, axis=1)) == EXPECTED
