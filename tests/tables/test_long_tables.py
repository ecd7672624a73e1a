"""A long table is read by whole columns, and must give what reading row by row gives."""

import os
import warnings

import numpy as np
import pandas
import pytest
from hypothesis import given, settings, strategies as st

import pata

ROLES = {"config": "mass,material", "inputs": "freq", "outputs": "level"}
COUNT = 1500
ODD_CELLS = [
    "",
    "NA",
    "n/a",
    "abc",
    "1,5",
    "1.500",
    "1e999",
    "#REF!",
    '5"',
    '"a\nb"',
    "\u22123",
    "True",
]
ODD_LINES = [
    "",
    "# note 1",
    "Rig 2",
    "{0}{0}{0}{0}",
    "mass{0}material{0}freq{0}level{0}note",
    "1{0}oak",
]


def rows():
    levels = np.random.default_rng(0).normal(size=COUNT).tolist()
    return [
        [str(1 + row // 300 / 4), ["oak", "béton"][row // 150 % 2], str(row), repr(level), "x"]
        for row, level in enumerate(levels)
    ]


def outcome(source, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            tasks = pata.Table(source, **ROLES, **options).tasks
        except pata.PataError as error:
            return str(error)
    found = [(config, data.x.tolist(), data.y.tolist()) for _, config, data in tasks]
    return found, [str(entry.message) for entry in caught]


def row_by_row(source, **options):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("_delimited", "_frames"):
            patch.setattr(f"pata.tables.files.{module}.LONG_TABLE", 10**6)
        return outcome(source, **options)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("long") / "table.csv"


def test_long_columns_are_read_exactly(path):
    path.write_text(
        "\n".join(map(",".join, [["mass", "material", "freq", "level"], *(r[:4] for r in rows())])),
        "utf-8",
    )
    tasks, messages = outcome(path)
    found = dict(
        zip(*(np.concatenate([task[i] for task in tasks]).ravel() for i in (1, 2)), strict=True)
    )
    assert (found, messages, len(tasks)) == (
        {row: float(r[3]) for row, r in enumerate(rows())},
        [],
        10,
    )


@settings(derandomize=True, deadline=None, max_examples=int(os.environ.get("PATA_EXAMPLES", "40")))
@given(
    form=st.sampled_from([",.", ";,", "\t.", " .", "|,"]),
    cells=st.lists(
        st.tuples(st.integers(0, COUNT - 1), st.integers(0, 4), st.sampled_from(ODD_CELLS)),
        max_size=2,
    ),
    lines=st.lists(st.tuples(st.integers(0, COUNT), st.sampled_from(ODD_LINES)), max_size=3),
    quotes=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "{0}\n"]),
    skips=st.booleans(),
)
def test_a_spoilt_long_file_reads_as_it_does_row_by_row(
    path, form, cells, lines, quotes, ending, skips
):
    table = [[cell.replace(".", form[1]) for cell in row] for row in rows()]
    for row in table if quotes else ():
        row[1], row[4] = f'"{row[1]}"', f'"a{form[0]}b"'
    for row, column, cell in cells:
        table[row][column] = cell
    text = [form[0].join(row) for row in table]
    for row, line in lines:
        text.insert(row, line.format(form[0]))
    header = form[0].join(["mass", "material", "freq", "level", "note"])
    path.write_text(f"Title\n{header}\n" + ending.format(form[0]).join(text), "utf-8", newline="")
    assert outcome(path, skip_incomplete=skips) == row_by_row(path, skip_incomplete=skips)


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        lambda f: f.convert_dtypes().astype({"material": "category"}),
        lambda f: f.astype({"mass": "float32", "level": "float32"}).set_axis(f.index[::-1] * 2),
        lambda f: f.astype(str),
        lambda f: f.assign(level=f.level.mask(f.index == 777)),
        lambda f: f.assign(level=f.level.astype(object).mask(f.index == 777, "abc")),
        lambda f: f.mask(np.tile(f.index == 777, (5, 1)).T),
    ],
)
def test_a_long_frame_reads_as_it_does_row_by_row(change, skips):
    frame = pandas.DataFrame(rows(), columns=["mass", "material", "freq", "level", "note"])
    frame = change(frame.astype({"mass": float, "freq": int, "level": float}))
    assert outcome(frame, skip_incomplete=skips) == row_by_row(frame, skip_incomplete=skips)


def test_labels_that_look_like_numbers_keep_their_spelling(path):
    lines = (f"1,{['007', '1E2', '100'][row // 500]},{row},0.5\n" for row in range(COUNT))
    path.write_text("mass,material,freq,level\n" + "".join(lines))
    tasks, _ = outcome(path, categorical="material")
    assert [(config["material"], len(x)) for config, x, _ in tasks] == [
        ("007", 500),
        ("1E2", 500),
        ("100", 500),
    ]


def test_a_file_past_the_limit_is_refused_unread(path):
    with path.open("wb") as file:
        file.truncate(10**9)
    assert "larger than 200 MB" in outcome(path)


@pytest.mark.parametrize(
    "roles",
    [{"inputs": "t", "outputs": "y"}, {"time": "t", "states": "y"}, {"time": "t", "readings": "y"}],
)
def test_too_many_rows_are_refused_before_their_times_are_read(roles):
    frame = pandas.DataFrame({"k": 1, "t": "25:61:00", "y": np.ones(500_001)})
    with pytest.raises(pata.PataError, match="limit for one task is 500,000"):
        pata.Table(frame, config="k", **roles)
