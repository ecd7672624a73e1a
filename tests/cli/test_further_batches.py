"""A further sheet of runs, beside the earlier ones: are they copies, and are they on one scale?"""

from contextlib import nullcontext

import numpy as np
import pandas
import pytest

import pata
from pata.cli._main import main

pytestmark = pytest.mark.usefixtures("own_folder")
ROLES = {"config": "water", "outputs": "y"}


def season(rng, year, levels=(150, 300, 450, 600), noise=0.3):
    water = np.tile(levels, 3)
    y = (11 - 11 * np.exp(-water / 220) + rng.normal(0, noise, len(water))).round(1)
    return pandas.DataFrame({"Year": year, "water": water, "y": y})


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name


def count(tasks):
    return sum(task.data.y.size for task in tasks)


@pytest.mark.parametrize("levels", [(150, 300, 450, 600), (200, 300, 400, 500)])
def test_coarse_results_of_another_year_all_count(levels):
    for rng in map(np.random.default_rng, range(20)):
        seasons = [season(rng, 2024, noise=0.15), season(rng, 2025, levels, noise=0.15)]
        assert count(pata.Table(seasons, **ROLES).tasks) == 24


def test_a_study_remembers_the_years_of_its_sheets(capsys):
    first = season(np.random.default_rng(0), 2024)
    study = pata.Table(saved(first, "a.csv"), **ROLES).study(path="s.pata")
    second = first.assign(Year=2025, y=first.y + 0.01 * (first.index > 5))
    assert main(["tell", "s.pata", saved(second.assign(Year=2024), "b.csv")]) == 2
    capsys.readouterr()
    for name in [saved(second, "b.csv"), "b.csv", "a.csv"]:
        assert main(["tell", "s.pata", name]) == 0
        assert count(study.tasks) == 24
    assert capsys.readouterr().err == ""


def test_a_copy_under_another_year_counts_once():
    first = season(np.random.default_rng(0), 2024)
    with pytest.warns(pata.DataWarning, match="count once"):
        assert count(pata.Table([first, first.assign(Year=2025)], **ROLES).tasks) == 12


def cubes(rng, mixes):
    rows = [(*mix, age) for mix in rng.uniform(1, 2, (mixes, 3)) for age in (1, 3, 7, 28)]
    frame = pandas.DataFrame(rows, columns=[*"abc", "age"])
    strength = 20 * np.sqrt(frame.a / frame.b) * np.log(1 + frame.age)
    return frame.assign(y=strength * rng.normal(1, 0.03, len(frame)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("factor", [0.145, 3.28, 10, 145])
def test_results_on_another_scale_are_pointed_out(seed, factor):
    rng, roles = np.random.default_rng(seed), {"config": "a,b,c", "inputs": "age", "outputs": "y"}
    first, second = cubes(rng, 10), cubes(rng, 5)
    assert len(pata.Table([first, second], **roles).tasks) == 15
    with pytest.warns(pata.DataWarning, match=r"source\[1\]: 'y' is about") as given:
        pata.Table([first, second.assign(y=factor * second.y)], **roles)
    assert float(str(given[0].message).split()[4]) == pytest.approx(factor, rel=0.25)


@pytest.mark.parametrize(
    ("change", "factor", "is_doubtful"),
    [
        ({"a": 9}, 2.5, False),
        ({"a": 9}, 1 / 9.81, True),
        ({"kind": "new"}, 10, False),
        ({"kind": "new"}, 1000, True),
        ({"age": 0.2}, 0.1, False),
        ({"age": 15}, 0.2, False),
        ({}, -1, True),
    ],
)
def test_results_at_other_settings_may_differ_more(change, factor, is_doubtful):
    rng = np.random.default_rng(0)
    first, second = (cubes(rng, count).assign(kind="old") for count in (10, 5))
    second = second.assign(y=factor * second.y, **change)
    for sign in (1, -1):
        with pytest.warns(pata.DataWarning, match="is about") if is_doubtful else nullcontext():
            sheets = [own.assign(y=sign * own.y) for own in (first, second)]
            pata.Table(sheets, config="a,b,c,kind", inputs="age", outputs="y")


@pytest.mark.parametrize("factor", [0.1, 10, 1000])
@pytest.mark.filterwarnings("ignore:.*(contradicts|weighed down)")
def test_given_points_on_another_scale_are_pointed_out(factor):
    rng = np.random.default_rng(0)
    table = pata.Table(cubes(rng, 10), config="a,b,c", inputs="age", outputs="y")
    new = cubes(rng, 1)
    table.predict(new[3:].drop(columns="y"), given=new[:3])
    with pytest.warns(pata.FitWarning, match="check that its unit is theirs"):
        table.predict(new[3:].drop(columns="y"), given=new[:3].assign(y=factor * new.y))


@pytest.mark.parametrize(
    ("names", "corrected"), [("Sample ID", 12), ("Injection ID", 12), ("Sample ID", 4), ("Note", 4)]
)
def test_a_corrected_export_with_a_new_date_is_no_further_batch(names, corrected, capsys):
    first = season(np.random.default_rng(0), 2024, np.arange(4) * 90 + 100, noise=1)
    first = first.rename(columns={"Year": "Test date"}).assign(
        **{names: range(12)}, y=7.31 * first.y
    )
    second = first.assign(
        **{"Test date": 2025}, y=first.y * np.where(first.index < corrected, 1.12, 1)
    )
    pata.Table(saved(first, "a.csv"), **ROLES).study(path="s.pata")
    main(["tell", "s.pata", saved(second, "b.csv")])
    assert "--replace" in capsys.readouterr().err


def test_two_exports_of_the_same_samples_in_one_table_are_pointed_out():
    first = season(np.random.default_rng(0), 2024).assign(Sample=[f"S{n}" for n in range(12)])
    with pytest.warns(pata.DataWarning, match="has the samples of a.csv"):
        pata.Table([saved(first, "a.csv"), saved(first.assign(y=first.y + 0.55), "b.csv")], **ROLES)


@pytest.mark.parametrize(
    ("factors", "column"), [((1, 0.00981), "y"), ((0.05, 1), "u"), ((0.1, 0.1), ""), ((2, 3), "")]
)
def test_a_log_on_another_scale_is_pointed_out(factors, column):
    def log(size, of_u=1, of_y=1):
        u = 1000 + 200 * (np.arange(40) // 10)
        return pandas.DataFrame({"a": size, "t": range(40), "u": of_u * u, "y": of_y * size * u})

    with pytest.warns(pata.DataWarning, match=f"'{column}' is about") if column else nullcontext():
        logs = [log(8), log(9), log(11), log(10, *factors)]
        pata.Table(logs, config="a", time="t", controls="u", readings="y")


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize("factor", [0.001, 39.37])
def test_a_large_factor_shows_in_any_number_of_rows(rows, factor):
    rng = np.random.default_rng(0)
    first, second = (cubes(rng, count).query("age == 28") for count in (12, rows))
    with pytest.warns(pata.DataWarning, match="is about"):
        pata.Table([first, second.assign(y=factor * second.y)], config="a,b,c", outputs="y")


def test_a_result_that_a_script_tells_a_tables_study_is_compared_too():
    columns = {"k": [150, 160, 170, 180], "y": ["68%", "75%", "79%", "77%"]}
    study = pata.Table(columns, config="k", outputs="y").study()
    study.tell({"k": 175}, {"y": 0.78})
    with pytest.warns(pata.DataWarning, match="'y' is about 9"):
        study.tell({"k": 165}, {"y": 73})


@pytest.mark.parametrize("title", ["Shot", "Logged"])
@pytest.mark.parametrize("counts", [(10, 5), (20, 20), (5, 20)])
def test_later_shots_of_one_setting_all_count(title, counts):
    marks = {"Shot": range(99), "Logged": pandas.date_range("2025-03-01", periods=99, freq="37s")}
    for rng in map(np.random.default_rng, range(20)):
        y = rng.normal(24, 0.015, total := sum(counts)).round(2)
        frame = pandas.DataFrame({title: marks[title][:total], "water": 1, "y": y})
        files = [saved(frame[: counts[0]], "a.csv"), saved(frame[counts[0] :], "b.csv")]
        assert count(pata.Table(files, **ROLES).tasks) == total


@pytest.mark.parametrize(
    ("later", "is_far"), [([45, 65], True), ([5500], True), ([1800, 2300], True), ([90], False)]
)
def test_a_setting_far_from_the_earlier_sheets_is_pointed_out(later, is_far):
    frames = [pandas.DataFrame({"water": own, "y": 5.0}) for own in ([400, 500, 700], later)]
    with pytest.warns(pata.DataWarning, match="far from the earlier") if is_far else nullcontext():
        assert count(pata.Table(frames, **ROLES).tasks) == 3 + len(later)


@pytest.mark.parametrize(("end", "step"), [(120, 10), (7200, 10), (2400, 600)])
def test_a_told_curve_in_another_unit_of_time_is_pointed_out(end, step):
    rows = [(k, f"{t} min", 9 + np.cos(t / 83)) for k in (0, 4, 9) for t in range(0, 121, 10)]
    frame = pandas.DataFrame(rows, columns=[*"kty"])
    study = pata.Table(frame, config="k", inputs="t", outputs="y").study()
    x = np.arange(0, end + 1, step)
    with pytest.warns(pata.DataWarning, match="spans 120") if end == 120 else nullcontext():
        study.tell({"k": 3}, pata.Samples(x, 9 + np.cos(x / 5000)))


@pytest.mark.parametrize(("later", "is_doubtful"), [(3, True), (2, False)])
def test_an_input_of_the_opposite_sign_is_pointed_out(later, is_doubtful):
    x = np.arange(6.0)
    frames = [
        pandas.DataFrame({"k": k, "j": sign * x, "y": 9 - x / (1 + k) - sign / 99})
        for k, sign in ((2, 1), (later, -1))
    ]
    with pytest.warns(pata.DataWarning, match="opposite sign") if is_doubtful else nullcontext():
        pata.Table(frames, config="k", inputs="j", outputs="y")


@pytest.mark.parametrize("systems", [1, 3])
def test_another_export_of_the_same_specimens_is_pointed_out(capsys, systems):
    def export(name, gain):
        rows = [
            (f"BH-{k}", k, t, gain * k * t / (2 + t))
            for k in range(1, systems + 1)
            for t in range(8)
        ]
        return saved(pandas.DataFrame(rows, columns=["Specimen ID", *"kty"]), name)

    files, roles = (
        [export("a.csv", 1.25), export("b.csv", 1)],
        {"config": "k", "inputs": "t", "outputs": "y"},
    )
    with pytest.warns(pata.DataWarning, match="has the samples of a.csv"):
        pata.Table(files, **roles)
    pata.Table(files[0], **roles).study(path="s.pata", bounds={"k": (0, 4)})
    assert main(["tell", "s.pata", files[1]]) == 0
    assert "if it corrects that file" in capsys.readouterr().err


@pytest.mark.parametrize("factor", [1, 1 / 4.448, 1000])
def test_another_unit_shows_in_an_output_that_crosses_zero(factor):
    def polars(cambers, gain):
        rows = [(m, a, gain * 4 * (a + m)) for m in cambers for a in range(-6, 13, 2)]
        return pandas.DataFrame(rows, columns=[*"may"])

    frames = [polars(np.arange(0, 4.1, 0.5), 1), polars([1.2, 2.2, 3.7], factor)]
    with nullcontext() if factor == 1 else pytest.warns(pata.DataWarning, match="is about"):
        pata.Table(frames, config="m", inputs="a", outputs="y")
