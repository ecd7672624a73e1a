"""What follows the runs of a sheet: statistics, other blocks, or more runs."""

import io
import warnings

import numpy as np
import openpyxl
import pandas
import pytest

import pata

NUMBERS = [(0.55, 40, 24.1), (0.5, 60, 29.8), (0.45, 30, 29.0), (0.52, 50, 27.2), (0.47, 45, 30.3)]
NUMBERS += [(0.42, 35, 32.6), (0.38, 60, 39.9), (0.35, 70, 38.5), (0.36, 65, 40.2)]
NAMES = {
    "numbered": [f"M{number:02}" for number in range(9)],
    "words": ["Plain", "Lean", "Cold", "Warm", "Triple", "Thin", "Rich", "Fast", "Rapid"],
}


@pytest.fixture(params=NAMES)
def lines(request):
    pairs = zip(NAMES[request.param], NUMBERS, strict=True)
    return ["Mix,a,b,y", *(",".join(map(str, (name, *own))) for name, own in pairs)]


@pytest.fixture
def results(tmp_path):
    def read(lines):
        (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
        table = pata.Table(tmp_path / "a.csv", config="a,b", outputs="y")
        return [task.data.y.item() for task in table.tasks]

    return read


@pytest.mark.parametrize(
    "totals", [["Mean,,,28.83"], ["", "Mean,0.485,43.3,28.83", "SD,0.047,10.8,2.9"]]
)
def test_runs_under_the_totals_stay(lines, results, totals):
    with pytest.warns(pata.DataWarning) as given:
        assert results(lines[:7] + totals + lines[7:]) == [own[2] for own in NUMBERS]
    said = " ".join(str(own.message) for own in given)
    assert f"left out {len([*filter(None, totals)])} line" in said
    # Nothing but their numbers shows that they are runs.
    assert ("follow a total" in said) == ("M0" not in lines[1])


def test_bands_under_the_mean_are_no_runs(lines, results):
    with pytest.warns(pata.DataWarning, match="left out 3 lines of totals"):
        found = results([*lines, "", "Mean,0.44,50.6,32.4", "+2s,0.58,78,43", "-2s,0.3,23,21"])
    assert len(found) == 9


def test_a_run_under_a_total_may_lack_an_output(lines, tmp_path):
    rows = [f"{line},{'' if row == 8 else row or 'z'}" for row, line in enumerate(lines)]
    (path := tmp_path / "a.csv").write_text("\n".join([*rows[:7], "Mean,,,28.83,3.5", *rows[7:]]))
    with pytest.warns(pata.DataWarning):
        assert len(pata.Table(path, config="a,b", outputs="y,z").tasks) == 9


def test_a_reference_under_numbered_runs_is_pointed_out(results):
    lines = ["Mix,a,b,y", *(f"R{row},{a},{b},{y}" for row, (a, b, y) in enumerate(NUMBERS))]
    with pytest.warns(pata.DataWarning, match="'Datasheet T6' stands apart"):
        results([*lines, "", "Datasheet T6,0.4,50,41"])
    assert len(results([*lines, "", "S1,0.4,50,41"])) == 10


@pytest.mark.parametrize(
    "block",
    [
        ["Date:,12.03.2024,By:,JK"],
        ["Materials", "Ash,EFA", "Sand,0/2", ""],
        ["Material,Price,Density,Stock", "Ash,40,2.3,25"],
    ],
)
def test_runs_under_another_block_are_not_dropped(lines, results, block):
    with pytest.raises(ValueError, match=r"seems to go on|between two parts"):
        results([*lines[:7], "", *block, *lines[7:]])


def test_quartiles_go_with_the_other_statistics(lines, results):
    frame = pandas.read_csv(io.StringIO("\n".join(lines)))[["a", "b", "y"]]
    five = frame.quantile(np.linspace(0, 1, 5)).set_axis(["Min", "Q1", "Median", "Q3", "Max"])
    for block in (frame.describe().round(2), five):
        with pytest.warns(pata.DataWarning, match=f"left out {len(block)} lines"):
            found = results([*lines, "", *block.to_csv(header=False).splitlines()])
        assert found == frame.y.tolist()


def test_a_block_that_looks_like_runs_is_pointed_out(lines, results):
    with pytest.warns(pata.DataWarning, match="'Sieve mm' stands apart"):
        results([*lines, "", "Sieve mm,1,4,16", "Passing %,1.8,47,99"])
    assert len(results([*lines[:8], "", *lines[8:]])) == 9


@pytest.mark.parametrize("place", [4, 7, 10])
@pytest.mark.parametrize(
    "block", [["Target,0.4,50,45"], ["Cal 1,100,200,500", "Cal 2,100.2,200.1,500.9"]]
)
def test_other_lines_among_the_runs_are_left_out_or_pointed_out(lines, results, place, block):
    with pytest.warns(pata.DataWarning, match=rf"row {place + 2}\b"):
        found = results([*lines[:place], "", *block, "", *lines[place:]])
    assert {*found} >= {own[2] for own in NUMBERS}


@pytest.mark.parametrize("last", ["M08b,0.4,50,41", "Control,0.9,0,3", ",0.4,50,41", "SD,0.1,14,6"])
def test_an_odd_last_row_does_not_take_the_runs_above_it(lines, results, last):
    with pytest.warns(pata.DataWarning):
        found = results([*lines[:7], "Average,,,28.83", *lines[7:], last])
    assert found[:9] == [own[2] for own in NUMBERS]
    assert len(found) == 9 + (not last.startswith("SD"))


def test_a_footer_does_not_hide_runs_under_a_block(lines, results):
    block = ["", "Material,Price,Density,Stock", "Ash,40,2.3,25"]
    with pytest.raises(ValueError, match="row 11: the table seems to go on"):
        results([*lines[:7], *block, *lines[7:], "", "Approved by:"])


def test_statistics_with_names_like_codes_are_pointed_out(lines, results):
    with pytest.warns(pata.DataWarning) as given:
        results([*lines, "", "Average,0.44,50.6,32.4", "D10,0.36,34,26", "D90,0.53,66,40"])
    assert any("from 13 on follow a total" in str(own.message) for own in given)


@pytest.mark.parametrize("slip", [[25000], [2.5], [250000, 250000]])
def test_a_setting_far_from_all_others_is_pointed_out(slip):
    def table(more):
        settings = [1500, 2000, 2500, 3000] * 2 + more
        return pata.Table(
            {"k": settings, "z": range(len(settings)), "y": settings}, config="k,z", outputs="y"
        )

    with pytest.warns(pata.DataWarning, match="row 8, column 'k': .* is far from"):
        table(slip)
    assert len(table([0, 6000]).tasks) == 10


def test_means_of_spans_and_a_reference_under_the_mean(results):
    lines = ["Mix,a,b,y", *(f"C{row},{a},{b},{y}" for row, (a, b, y) in enumerate(NUMBERS))]
    spans = ["C0-C4,0.498,45,28.08", "C5-C8,0.378,57.5,37.8"]
    with pytest.warns(pata.DataWarning, match="left out 3 lines"):
        assert len(results([*lines, "", "Mean,,,32.4", *spans])) == 9
    with pytest.warns(pata.DataWarning, match="'C0-C4' stands apart"):
        results([*lines, "", *spans])
    with pytest.warns(pata.DataWarning):
        assert results([*lines, "Mean,,,32.4", "Ref,0.4,50,41", "C9,0.4,55,42"])[9:] == [41, 42]


def test_a_column_that_names_the_tasks_does_not_protect_a_statistic(lines, tmp_path):
    (path := tmp_path / "a.csv").write_text("\n".join([*lines, "", "Max,0.55,70,40.2"]))
    with pytest.warns(pata.DataWarning, match="left out 1 line"):
        assert len(pata.Table(path, config="a,b", outputs="y", task="Mix").tasks) == 9


@pytest.mark.parametrize("first", ["", "Repeat"])
def test_runs_whose_results_are_partly_to_come_are_no_block(tmp_path, first):
    rows = [
        f"2024-03-0{row + 1},{a},{b},{y},{row if row < 6 else ''}"
        for row, (a, b, y) in enumerate(NUMBERS)
    ]
    later = [
        f"{first * (row == 0)}{line[10:]}" if first else line for row, line in enumerate(rows[6:])
    ]
    total = ["Average,,,28.83,2.5"] * (not first)
    (path := tmp_path / "a.csv").write_text(
        "\n".join(["Date,a,b,y,z", *rows[:6], "", *total, *later])
    )
    with warnings.catch_warnings(action="ignore", category=pata.DataWarning):
        assert len(pata.Table(path, config="a,b", outputs="y,z").tasks) == 9


@pytest.mark.parametrize("name", ["Optimum", "Lowest", "Prediction 1"])
@pytest.mark.parametrize("are_labels", [False, True])
def test_a_row_that_was_never_run_is_pointed_out(tmp_path, name, are_labels):
    names = ["oak", "ash", "elm"] * 3 if are_labels else range(9)
    rows = [",".join(map(str, (own, *row))) for own, row in zip(names, NUMBERS, strict=True)]
    (path := tmp_path / "a.csv").write_text("\n".join(["k,a,b,y", *rows, f"{name},0.4,50,41"]))
    with pytest.warns(pata.DataWarning, match=f"{name!r} stands apart"):
        pata.Table(path, config="k,a,b" if are_labels else "a,b", outputs="y")


@pytest.mark.parametrize(
    "rows",
    [
        ["Predicted,0.4,50,41,", "Predicted,0.5,50,42,"],
        [f"N{n},0.4,5{n},41,predicted only" for n in range(8)],
    ],
)
def test_a_prediction_among_the_results_is_pointed_out(lines, results, rows):
    notes = [f"{lines[0]},Note", *(f"{line},prediction confirmed" for line in lines[1:])]
    assert len(results(notes)) == 9
    with pytest.warns(pata.DataWarning) as given:
        results([*notes, "", *rows])
    assert any("row 12" in (text := str(w.message)) and "a cell says" in text for w in given)


@pytest.mark.parametrize(
    "block",
    [["Search range,,,", "low,0.3,30,20", "high,0.6,70,45"], ["Next week,,,", "10,0.4,50,"]],
)
def test_a_titled_block_in_the_shape_of_the_table_is_left_out(results, block):
    lines = ["Mix,a,b,y", *(f"{row},{a},{b},{y}" for row, (a, b, y) in enumerate(NUMBERS))]
    with pytest.warns(pata.DataWarning, match="lines under the table"):
        assert len(results([*lines, "", *block])) == 9


@pytest.mark.parametrize(
    "note",
    [
        "predicted by pata",
        "Predicted optimum",
        "predicted, not yet verified",
        "predicted, unconfirmed",
        "predicted 2025-03-20",
    ],
)
def test_a_prediction_is_pointed_out_beside_numbered_categories(note):
    frame = {"grade": [4315, 4325, 4335], "a": [1, 2, 3], "y": [5, 6, 7], "note": ["", "", note]}
    with pytest.warns(pata.DataWarning, match="row 2: a cell says"):
        pata.Table(frame, config="grade,a", outputs="y", categorical="grade")


def test_cells_that_are_struck_through_are_pointed_out(tmp_path):
    book = openpyxl.Workbook()
    for row in [("a", "b", "y", "note"), *((*own, "done") for own in NUMBERS)]:
        book.active.append(row)
    book.active["C4"].font = book.active["D6"].font = openpyxl.styles.Font(strike=True)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(pata.DataWarning, match="row 4: cells are struck through"):
        assert len(pata.Table(tmp_path / "a.xlsx", config="a,b", outputs="y").tasks) == 9
