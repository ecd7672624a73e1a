"""Any file gives a table or an error of ours, and what is written comes back the same."""

import csv
import io
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pata
from pata.tables._csv import to_csv
from pata.tables._matrix import read_matrix

pytestmark = pytest.mark.filterwarnings("ignore::pata.PataWarning")
fuzz = settings(
    derandomize=True, deadline=None, max_examples=int(os.environ.get("PATA_EXAMPLES", "50"))
)

ODD = ["", "NA", "-", "#", "#REF!", "1,5", "1.234", "1 000", "1e308", "-1e308", "1e999", "5e-324"]
ODD += ['"', '""', "'", "a", "b", "c", "d", "0:01", "2024-03-01", "0001-01-01T00:00+05:00", "²"]
ODD += ["sep=;", "\x1a", "\x1f", "\ufeff", "\n", "9" * 30]
cells = st.one_of(
    st.sampled_from(["0", "1", "2", "3", "0.5"]), st.sampled_from(ODD), st.text(max_size=3)
)
numbers = st.floats(allow_nan=False, allow_infinity=False)
ROLES = [
    {"config": "a", "inputs": "b", "outputs": "c"},
    {"config": "1", "inputs": "2", "outputs": "3", "skip_incomplete": True},
    {"config": "a", "inputs": "b", "outputs": "c", "log": "a,c", "decimal": ","},
    {"config": "a", "inputs": "b", "outputs": "c", "integer": "a", "task": "d"},
    {"task": "a", "time": "b", "states": "c", "controls": "d"},
    {"config": "a", "time": "b", "states": "c", "angles": "c", "skip_incomplete": True},
]


@st.composite
def files(draw):
    """Mostly a good table with a few cells or rows spoilt, since that gets furthest."""
    rows = [list("abcd"), *([str(1 + i // 3), str(i % 3), f"{i}.5", "1"] for i in range(6))]
    rows = [row[: draw(st.shared(st.sampled_from([4, 4, 3, 1]), key="width"))] for row in rows]
    rows = rows[draw(st.integers(0, 1)) : draw(st.sampled_from([7, 7, 3, 2, 1]))]
    for row, column, cell in draw(
        st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4), cells), max_size=4)
    ):
        if rows:
            rows[row % len(rows)][column : column + 1] = [cell]
    for row, line in draw(
        st.lists(st.tuples(st.integers(0, 7), st.lists(cells, max_size=5)), max_size=2)
    ):
        rows.insert(row, line)
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join(
        map(draw(st.sampled_from(",;\t |")).join, rows)
    )
    return text.encode(draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table.csv"


def test_any_file_gives_a_result_or_an_error_of_ours(path):
    read = []

    @fuzz
    @given(files() | files() | st.binary(max_size=40))
    def check(content):
        path.write_bytes(content)
        for roles in ROLES:
            with suppress(pata.PataError):
                read.append(len(pata.Table(path, **roles).tasks))
        with suppress(pata.PataError):
            assert np.isfinite(read_matrix(path)).all()

    check()
    assert read.count(2) >= 10, "the files that are hardly spoilt must give their two tasks"


@fuzz
@given(st.integers(1, 6), cells.filter(lambda cell: "\0" not in cell), st.sampled_from(",;\t|"))
def test_whatever_an_unused_cell_holds_the_rest_is_read(path, row, cell, delimiter):
    rows = [list("abcd"), *([str(1 + i // 3), str(i % 3), f"{i}.5", "1"] for i in range(6))]
    rows[row][3] = cell
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
    tasks = pata.Table(path, **ROLES[0]).tasks
    assert [task.data.y.ravel().tolist() for task in tasks] == [[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]]


@fuzz
@given(
    st.lists(st.tuples(numbers, numbers), min_size=1, max_size=5),
    st.text("aZé =+-@,;\"'#", max_size=5).map(lambda text: f"{text}x".strip()),
)
def test_our_own_csv_reads_back(path, rows, label):
    path.write_text(to_csv("abc", [(label, *row) for row in rows]), encoding="utf-8")
    (task,) = pata.Table(path, task="a", inputs="b", outputs="c").tasks
    assert np.hstack([task.data.x, task.data.y]).tolist() == sorted(map(list, rows))
    assert task.label == label


@fuzz
@given(
    st.integers(1, 3).flatmap(
        lambda n: st.lists(st.tuples(*[numbers] * n), min_size=1, max_size=5)
    ),
    st.sampled_from([",.", ";.", "\t.", " .", ";,", "\t,"]),
    st.booleans(),
)
def test_controls_read_back_or_are_called_ambiguous(path, rows, marks, is_headed):
    (delimiter, decimal), text = marks, io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    if is_headed or (decimal == "," and len(rows[0]) == 1):  # A bare 1,5 is two columns.
        writer.writerow("uvw"[: len(rows[0])])
    writer.writerows([repr(value).replace(".", decimal) for value in row] for row in rows)
    path.write_text(text.getvalue(), newline="")
    try:
        assert read_matrix(path).tolist() == list(map(list, rows))
    except pata.PataError as error:
        assert "could be" in str(error)  # noqa: PT017
