"""Files and frames as people save them."""

import io
import warnings

import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata

ROLES = {"config": "mass,material", "inputs": "freq", "outputs": "level"}
PLACES = {"config": "1-2", "inputs": 3, "outputs": 4}
HEADER = "mass,material,freq,level\n"
BODY = "0.5,oak,200,61.25\n0.5,oak,1500,-3.5\n1.25,béton,200,1250.5\n1.25,béton,400,58.125\n"
CLEAN = HEADER + BODY
EXPECTED = [
    ([0.5, "oak"], [200, 1500], [61.25, -3.5]),
    ([1.25, "béton"], [200, 400], [1250.5, 58.125]),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "runs.csv"

    def read(content, roles=ROLES, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return plain(pata.Table(path, **roles, **options))

    return read


def plain(table):
    return [
        (list(config.values()), data.x.ravel().tolist(), data.y.ravel().tolist())
        for _, config, data in table.tasks
    ]


def frame():
    return pandas.read_csv(io.StringIO(CLEAN))


def workbook(merge=None, **pages):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    if merge:
        page.merge_cells(merge)
    book.save(content)
    return content.getvalue()


ROWS = [list(frame().columns), *frame().to_numpy().tolist()]
MESSY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "decimal-commas": GERMAN,
    "thousands": GERMAN.replace("1250,5", "1.250,5").replace("1500", "1.500"),
    "declared-separator": "sep=;\n" + GERMAN,
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-unmarked": CLEAN.encode("utf-16-be"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "titles": "Rig 2, March\n\n" + CLEAN,
    "empty-rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "case": HEADER.upper() + BODY,
    "spaces": CLEAN.replace(",", " ,  "),
    "trailing-separator": CLEAN.replace("\n", ",\n"),
    "interleaved": HEADER + "".join(BODY.splitlines(keepends=True)[i] for i in (1, 3, 0, 2)),
    "other-digits": CLEAN.replace("-", "\u2212").replace("400", "\uff14\uff10\uff10"),
    "rounding": CLEAN.replace("0.5,oak,1500", "0.5000000000000001,oak,1500"),
    "xlsx": workbook(notes=[["see the rig"]], runs=[["Rig 2"], [], *ROWS]),
    "xlsx-merged": workbook("A2:A3", runs=ROWS),
}


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_file_reads_as_the_clean_one(read, form):
    assert read(MESSY[form]) == EXPECTED


@pytest.mark.parametrize("top", ["", HEADER, "Rig\n\n", "# a b\n"])
@pytest.mark.parametrize("separator", [",", " "])
def test_columns_by_number(read, top, separator):
    assert read((top + BODY).replace(",", separator), PLACES) == EXPECTED


@pytest.mark.parametrize(
    ("content", "roles", "row"),
    [
        (CLEAN + "Measured by Kim\n", ROLES, 6),
        (CLEAN + HEADER, ROLES, 6),
        (HEADER + "kg,,Hz,dB\n" + BODY, ROLES, 2),
        ("0,1,2,3\n" + BODY, PLACES, 1),
        (CLEAN + "2,oak,200,NA\n", ROLES | {"skip_incomplete": True}, 6),
    ],
    ids=["footer", "repeated-header", "units", "numbered", "incomplete"],
)
def test_a_row_that_is_left_out_is_named(read, content, roles, row):
    with pytest.warns(pata.PataWarning, match=f"left out 1 .*: row {row}$"):
        assert read(content, roles) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-3.5", "#DIV/0!"), "row 3, column 'level': '#DIV/0!' is not"),
        (CLEAN.replace("-3.5", "10²"), "row 3, column 'level'"),
        (CLEAN.replace("-3.5", "1e999"), "row 3, column 'level'"),
        (CLEAN.replace("0.5,oak,200", "~1,oak,200"), "row 2, column 'mass'.*--categorical"),
        (CLEAN.replace("-3.5", "-3,5"), "row 3 has 5 cells"),
        (CLEAN.replace("oak,1500", '"oak,1500'), "row 3: a quote is not closed"),
        (CLEAN.replace("level", "levl"), "no column 'level' .did you mean 'levl'"),
        (CLEAN.replace("level", "level,level"), "columns 4 and 5 are both named"),
        ("3,oak,100,1\n" + CLEAN, "row 1 looks like data"),
        (BODY, "no header, so give columns by number"),
        ("", "is empty"),
        (workbook(a=ROWS, b=ROWS), "several sheets.*--sheet"),
        (workbook(a=ROWS)[:900], "not a readable xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_located(read, content, message):
    with pytest.raises(pata.PataError, match=message):
        read(content)


@pytest.mark.parametrize("first", ["NA,oak,NA,7", "x,oak,NA,7", "2,,,7", "2"])
def test_a_first_row_with_gaps_does_not_pass_for_a_header_or_title(read, first):
    with pytest.raises(pata.PataError, match="row 1"):
        read(f"{first}\n{BODY}", PLACES)


def test_an_ambiguous_number_needs_the_decimal_mark(read):
    content = "mass;material;freq;level\n1;oak;1;7\n1;oak;2;1,234\n"
    with pytest.raises(pata.PataError, match=r"row 3, column 'level'.*1234 or 1\.234"):
        read(content)
    assert read(content, decimal=",")[0][2] == [7, 1.234]
    assert read(content, decimal=".")[0][2] == [7, 1234]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("label", ["µm", "±", "°C", "Größe", "€", "Ø5", "m²", "½"])
def test_a_short_table_keeps_its_letters(read, encoding, label):
    for padding in ("", "\n"):  # An even number of bytes could also be UTF-16.
        content = f"{HEADER}1,{label},2,3\n{padding}".encode(encoding)
        assert read(content) == [([1, label], [2], [3])]


def test_a_sheet_and_an_encoding_can_be_named(read):
    assert read(workbook(a=ROWS[:2], b=ROWS), sheet="B") == EXPECTED
    assert read(CLEAN.replace("béton", "дуб").encode("cp1251"), encoding="cp1251")[1][0][1] == "дуб"


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        lambda f: f.set_index(["mass", "material"]),
        lambda f: f.convert_dtypes().astype({"material": "category"}),
        lambda f: f.astype(str),
        lambda f: f.to_dict("records"),
        lambda f: f.to_dict("list"),
    ],
)
def test_a_frame_reads_as_the_file(change):
    assert plain(pata.Table(change(frame()), **ROLES)) == EXPECTED


def test_single_precision_keeps_the_value_that_was_typed():
    table = pata.Table(frame().assign(mass=np.float32(0.1)), **ROLES)
    assert table.tasks[0].config["mass"] == 0.1


@pytest.mark.parametrize("value", ["text", np.inf, 10**400], ids=["text", "inf", "huge"])
def test_a_fault_in_a_frame_is_named_by_its_index(value):
    bad = frame().astype(object).set_axis(list("abcd"))
    bad.loc["c", "level"] = value
    with pytest.raises(pata.PataError, match="row c, column 'level'"):
        pata.Table(bad, **ROLES)


def test_a_pool_can_be_another_sheet_of_the_workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(workbook(runs=ROWS, options=[["mass", "material"], [3, "oak"]]))
    picks = pata.Table(path, **ROLES, sheet="runs").suggest(pool=path)
    assert picks.to_dict("records") == [{"mass": 3, "material": "oak"}]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    start=st.sampled_from([b"", b"sep=", CLEAN.encode(), BODY.encode(), MESSY["xlsx"]]),
    noise=st.binary(max_size=30) | st.text('01.,;"e-# \t\r\nNA', max_size=30).map(str.encode),
    place=st.floats(0, 1),
    roles=st.sampled_from([ROLES, PLACES]),
)
def test_any_bytes_give_a_table_or_our_error(read, start, noise, place, roles):
    cut = round(place * len(start))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pata.PataWarning)
        try:
            tasks = read(start[:cut] + noise + start[cut + len(noise) :], roles)
        except pata.PataError:
            return
    assert all(np.isfinite([x, y]).all() for _, x, y in tasks)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    levels=st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=6),
    form=st.sampled_from([",.", "\t.", " .", ";.", ";,", "\t,"]),
)
def test_numbers_are_read_exactly(read, levels, form):
    content = HEADER + "".join(f"0.5,oak,{i},{level!r}\n" for i, level in enumerate(levels))
    assert read(content.translate(str.maketrans(",.", form)))[0][2] == levels


@pytest.mark.parametrize(
    ("name", "line", "value"), [("mass", "2,5", 2.5), ("material", "No 2, oak", "No 2, oak")]
)
def test_a_pool_of_one_column_has_no_separator(tmp_path, name, line, value):
    path = tmp_path / "pool.csv"
    path.write_text(f"{name}\n{line}\n")
    table = pata.Table(frame(), **ROLES | {"config": name})
    assert table.suggest(pool=path)[name].tolist() == [value]
