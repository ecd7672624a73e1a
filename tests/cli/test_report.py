import re
import warnings
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure

import pata
from families import log_of, started
from pata.cli._main import main

HOSTILE = "<script>alert(1)</script> $\\frac$"
X = np.linspace(0, 3, 8)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def study_at(path, tasks=5):
    study = pata.Study(pata.Space({HOSTILE: (0.0, 2.0)}), seed=0, path=path)
    for gain in np.linspace(0.1, 1.7, tasks):
        study.tell({HOSTILE: gain}, pata.Samples(X, gain * np.sin(X)))
    return study


def test_a_studys_page_is_whole_and_keeps_text_as_text(tmp_path):
    study = study_at(tmp_path / "rig.pata")
    assert main(["report", str(tmp_path / "rig.pata")]) == 0
    page = Page(tmp_path / "rig.html")
    assert page.tags.count("script") == 2  # the explorer and its data
    assert (
        page.text.index("What to run next")
        < page.text.index("be trusted")
        < page.text.index("Try a")
    )
    assert len(page.sources) == 5
    assert all(source.startswith("data:image/svg+xml;base64,") for source in page.sources)
    for words in (HOSTILE, "What to run next", "average curve", "pooled GP", "Learning curve"):
        assert words in page.text
    assert study.pending == []
    assert f"{study.ask()[HOSTILE]:.8g}" in page.text


@pytest.mark.parametrize("tasks", [0, 1, 2])
def test_a_young_study_says_what_is_not_known_yet(tasks, tmp_path):
    pata.report.write(study_at(None, tasks), tmp_path / "page.html")
    text = Page(tmp_path / "page.html").text
    assert "What to run next" in text
    assert "validation needs at least 3" in text


def test_a_runs_page_holds_its_rounds(tmp_path):
    small = {"episode_length": 6, "evaluation_task_grid_size": 2, "draw_plots": False}
    result = pata.experiments.run(budget=1, out=tmp_path, **small)
    assert main(["report", str(tmp_path)]) == 0
    assert f"{result.rounds[-1].nrmse:.3g}" in Page(tmp_path / "report.html").text


def test_a_sweeps_page_holds_its_table(tmp_path):
    small = {"episode_length": 6, "evaluation_task_grid_size": 2, "draw_plots": False}
    sweep = pata.experiments.sweep(
        tactics="gscs", seeds=[0, 1], budget=1, workers=1, out=tmp_path, **small
    )
    assert main(["report", str(tmp_path)]) == 0
    page = Page(tmp_path / "report.html")
    assert f"{sweep.table()[0]['nrmse']:.3g}" in page.text
    assert len(page.sources) == 1


@pytest.mark.filterwarnings("ignore::pata.ValidationWarning")
def test_the_plots_are_figures_of_the_data():
    study = study_at(None)
    figure = pata.report.plot_predictions(study)
    assert isinstance(figure, Figure)
    measured = figure.axes[0].lines[1].get_ydata()
    assert any(np.allclose(measured, task.data.y[:, 0]) for task in study.tasks)
    points = pata.report.plot_latent_space(study).axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(points, study.model.embeddings.mean[:, :2])
    assert len(pata.report.plot_utility(study).axes[0].collections[0].get_offsets()) > 200


def test_a_report_never_replaces_its_source(tmp_path, capsys):
    path = tmp_path / "rig.pata"
    study_at(path, tasks=1)
    before = path.read_bytes()
    assert main(["report", str(path), "--out", str(path)]) == 2
    assert "overwrite" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_curves_are_dense_and_in_the_tables_units():
    x = np.array([10.0, 100, 1000])
    rows = {"a": np.repeat([1.0, 2, 3, 4], 3), "x": np.tile(x, 4)}
    table = pata.Table(
        rows | {"y": rows["a"] * rows["x"]}, config="a", inputs="x", outputs="y", log="x,y"
    )
    with warnings.catch_warnings(action="ignore", category=pata.PataWarning):
        predicted, measured = pata.report.plot_predictions(table).axes[0].lines
    np.testing.assert_allclose(measured.get_xdata(), x)
    np.testing.assert_allclose(predicted.get_xdata()[[0, -1]], [10, 1000])
    assert len(predicted.get_xdata()) > 40
    assert predicted.get_ydata()[-1] == pytest.approx(measured.get_ydata()[-1], rel=0.3)


def test_default_rows_are_an_even_grid():
    x = np.array([0, 0.1, 0.3, 2, 6])
    rows = {"a": np.repeat([1.0, 2, 3], 5), "x": np.tile(x, 3)}
    table = pata.Table(rows | {"y": rows["a"] * rows["x"]}, config="a", inputs="x", outputs="y")
    np.testing.assert_allclose(table.predict({"a": 1.5})["x"], np.linspace(0, 6, 25))


@pytest.mark.filterwarnings("ignore::pata.ValidationWarning")
def test_a_notebook_shows_tables_in_which_text_stays_text():
    study = study_at(None)
    study.ask()
    for html in (study._repr_html_(), study.validate()._repr_html_()):
        assert "<table" in html
        assert "&lt;script&gt;" in html
        assert "<script" not in html


@pytest.mark.parametrize("config", [["--config", "a"], []])
def test_a_page_says_what_it_holds_and_names_no_folder(config, tmp_path):
    (folder := tmp_path / "client acme").mkdir()
    values = (
        np.sin(3 * X + np.arange(5)[:, None] / 4) + np.random.default_rng(0).normal(5, 0.01, (5, 8))
    ).round(5)
    for a, y in enumerate(values):
        pandas.DataFrame({"a": a, "x": X, "y": y}).to_csv(folder / f"run{a}.csv", index=False)
    words = ["report", *map(str, sorted(folder.iterdir())), *config, "--inputs=x", "--outputs=y"]
    for more, note in (([], "holds the measurements"), (["--no-data"], "holds no measurements")):
        assert main([*words, *more]) == 0
        page = (folder / "run0.html").read_text(encoding="utf-8")
        numbers = set(re.findall(r"\d+\.\d+", page)) & set(map(str, values.ravel()))
        assert (note in page, "acme" in page) == (True, False)
        assert (
            len(numbers) == 40 if config and not more else len(numbers) <= 2
        )  # A few may coincide.
        assert ("Predictions against measurements" in page) != bool(more)
        assert config or "run3.csv" in page


def test_a_sweeps_page_names_no_folder(tmp_path):
    texts = ["cannot read /home/acme ltd/arm.xml: no", "'C:\\acme\\arm.xml' is 3/4 of m/s"]
    sweep = SimpleNamespace(curves=dict, table=list, results={}, failures={}, warnings={"a": texts})
    pata.report.write(sweep, tmp_path / "page.html")
    text = Page(tmp_path / "page.html").text
    assert "cannot read arm.xml: no" in text
    assert "'arm.xml' is 3/4 of m/s" in text


def test_a_sheets_history_is_in_its_own_order():
    rows = {"temp": [120, 110, 100, 90, 80, 70], "y": [1, 2, 3.1, 4, 5.2, 6]}
    study = pata.Table(rows, config="temp", outputs="y").study()
    assert [task.data.y.item() for task in study.tasks] == rows["y"]


def test_a_page_without_data_holds_no_first_reading(tmp_path):
    study = started(family=log_of, model=pata.MetaGP(hidden_states=1, delay=0))
    pata.report.write(study, tmp_path / "page.html", data=False)
    numbers = np.array(
        re.findall(r"-?\d+\.\d+", (tmp_path / "page.html").read_text("utf-8")), float
    )
    firsts = np.array([task.data.readings[0] for task in study.tasks])
    assert np.abs(numbers - firsts).min() > 1e-9
