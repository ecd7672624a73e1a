"""Rows of means and totals, and real rows that are named like them."""

import numpy as np
import pandas
import pytest

import pata
from exports import saved


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("words", [("Mean", "95% CI"), ("Mittelwert", "Stabw")])
def test_unknown_statistics_under_a_total_are_no_systems(gap, words):
    text = f"kind,y\nA,1\nB,2\nC,6\n{gap}{words[0]},3\n{words[1]},2.65\n"
    with pytest.warns(pata.DataWarning, match="2 lines of totals"):
        tasks = pata.Table(saved(text), config="kind", outputs="y").tasks
    assert [task.config["kind"] for task in tasks] == ["A", "B", "C"]


@pytest.mark.parametrize(
    "lines",
    [
        ("Mean,1,12\nSD,1,2\n", "Mean,2,23\nSD,2,3.61\n"),
        ("Min,1,10\nMax,1,14\n", "Min,2,20\nMax,2,27\n"),
    ],
)
def test_statistics_under_each_group_are_left_out(lines):
    text = "name,k,y\na,1,10\nb,1,12\nc,1,14\n{}d,2,20\ne,2,22\nf,2,27\n{}".format(*lines)
    with pytest.warns(pata.DataWarning, match="lines of totals"):
        tasks = pata.Table(saved(text), config="k", outputs="y").tasks
    assert [task.data.y.ravel().tolist() for task in tasks] == [[10, 12, 14], [20, 22, 27]]


@pytest.mark.parametrize(
    "text",
    [
        "a,1,10\nb,1,14\nc,2,20\nd,2,26\nMean,1,12\nMean,2,23\nSTDEV.S,1,2.83\nSTDEV.S,2,4.24\n",
        "Mean,1,12\na,1,10\nb,1,14\nMean,2,23\nc,2,20\nd,2,26\n",
        "a,1,10\na,1,14\na Total,2,24\nb,2,20\nb,2,26\nb Total,4,46\nGrand Total,6,70\n",
        "a,1,10\na,1,14\nb,2,20\nb,2,26\nMean (a),1,12\nSD (a),1,2.8\nMean (b),2,23\n",
        "a,1,10\na,1,14\n,1 Average,12\nb,2,20\nb,2,26\nMean ± SD,,17.5 ± 7\n",
    ],
    ids=["at the end", "above", "subtotals", "named after labels", "of a number"],
)
def test_statistics_are_known_by_their_values_wherever_they_stand(text):
    with pytest.warns(pata.DataWarning, match="left out"):
        tasks = pata.Table(saved("name,k,y\n" + text), config="k", outputs="y").tasks
    assert [task.data.y.ravel().tolist() for task in tasks] == [[10, 14], [20, 26]]


def test_a_label_that_only_sounds_like_a_subtotal_stays():
    text = "kind,y\niron,1\niron,2\niron total,7\nzinc,3\nzinc max,9\n"
    assert len(pata.Table(saved(text), config="kind", outputs="y").tasks) == 4


@pytest.mark.parametrize("groups", [3, 400])
@pytest.mark.parametrize(
    "names", [("Mean", "SD"), ("n", "Mean"), ("Mean (n=3)", "SD (n=3)"), ("Mean", "spread")]
)
def test_statistics_need_not_be_exact_in_every_group(names, groups):
    results = [[4.1, 4.0, 4.3], [3.5, 3.5, 3.5], [3.0, 2.8, 1.1], *[[5.1, 5.0, 5.3]] * groups]
    text = "k,cube,y\n"
    for k, own in enumerate(results):
        mean = f"{np.mean([y for y in own if y > 2]):.1f}"
        text += "".join(f"{k},{cube},{y}\n" for cube, y in enumerate(own))
        text += "".join(f"{k},{name},{mean if 'Mean' in name else 0.2}\n" for name in names)
    with pytest.warns(pata.DataWarning, match=f"{2 * len(results)} lines of totals"):
        tasks = pata.Table(saved(text), config="k", outputs="y").tasks
    assert [task.data.y.ravel().tolist() for task in tasks] == results


def test_a_mean_that_the_values_do_not_bear_out_is_pointed_out():
    text = "k,cube,y\n" + "".join(f"{k},1,1.0\n{k},2,2.0\n{k},Mean,7.0\n" for k in range(3))
    with pytest.warns(pata.DataWarning, match="named like statistics"):
        pata.Table(saved(text), config="k", outputs="y")


@pytest.mark.parametrize(
    "text",
    [
        "Flow,28,48\nFlow,7,37\nFlow,3,28\nFlow Max,28,55\nFlow Max,7,43\nFlow Max,3,34\n",
        "low,1,1\naverage,1,2\nhigh,1,3\nlow,2,2\naverage,2,3\nhigh,2,4\n",
    ],
)
def test_products_and_levels_are_no_statistics(text):
    assert len(pata.Table(saved("kind,x,y\n" + text), config="kind,x", outputs="y").tasks) == 6


@pytest.mark.parametrize(
    "names",
    [("Mean (MPa)", "SD (MPa)"), ("mix{}-avg", "mix{}-sd"), ("Ave", "S.E.M."), ("Subtotal",)],
)
def test_statistics_may_have_longer_names(names):
    results, text = [[4.1, 4.5, 4.3], [3.0, 3.6, 3.9], [5.0, 5.2, 6.0]], "k,cube,y\n"
    for k, own in enumerate(results):
        values = [np.mean(own), np.std(own, ddof=1)] if names[1:] else [sum(own)]
        text += "".join(f"{k},{cube},{y}\n" for cube, y in enumerate(own))
        text += "".join(f"{k},{n.format(k)},{v:.2f}\n" for n, v in zip(names, values, strict=True))
    with pytest.warns(pata.DataWarning, match="lines of totals"):
        tasks = pata.Table(saved(text), config="k", outputs="y").tasks
    assert [task.data.y.ravel().tolist() for task in tasks] == results


def test_the_statistics_of_duplicates_are_no_labels():
    text = "kind,y\nA,10\nA,14\nMean,12\nSD,2.83\nB,20\nB,26\nMean,23\nSD,4.24\n"
    with pytest.warns(pata.DataWarning, match="4 lines of totals"):
        assert len(pata.Table(saved(text), config="kind", outputs="y").tasks) == 2


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("words", [["good", "average", "poor"], ["SD", "AB", "KL"]])
def test_ratings_and_initials_are_no_statistics(seed, words):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame({"k": np.arange(27) // 3, "note": rng.choice(words, 27)})
    frame = frame.assign(y=rng.normal(40, 3, 27).round(1), z=rng.normal(2400, 6, 27).round())
    tasks = pata.Table(saved(frame.to_csv(index=False)), config="k", outputs="y,z").tasks
    assert sum(len(task.data) for task in tasks) == 27


def test_a_treatment_or_a_level_does_not_go_with_the_statistics():
    text = "kind,y\nC,10\nC,14\nC Average,12\nC-N,20\nC-N,26\nC-N Average,23\n"
    with pytest.warns(pata.DataWarning, match="2 lines of totals"):
        assert len(pata.Table(saved(text), config="kind", outputs="y").tasks) == 2
    text = "k,dose,y,z\n1,Low,1,2\n1,Average,3,\n1,High,4,6\n2,Low,2,3\n2,Average,5,4\n2,High,6,9\n"
    assert len(pata.Table(saved(text), config="k,dose", outputs="y,z").tasks) == 6


def test_an_unknown_name_may_stand_among_the_statistics():
    block = "{0},1,{0}0\n{0},2,{0}4\n{0},Mean,{0}2\n{0},scatter,9\n{0},n,2\n"
    with pytest.warns(pata.DataWarning, match="9 lines of totals"):
        pata.Table(saved("k,rep,y\n" + "".join(map(block.format, "123"))), config="k", outputs="y")


def test_one_note_that_is_right_by_chance_drops_nothing():
    text = "k,y,note\n1,5.1,\n1,5.3,\n1,5.2,avg of 2\n2,6.0,\n2,6.4,\n2,6.1,\n"
    assert [len(t.data) for t in pata.Table(saved(text), config="k", outputs="y").tasks] == [3, 3]


def test_a_rating_of_average_is_no_statistic():
    body = ["thin", "average", "heavy", "good", "average", "thin", "heavy"]
    rows = {"k": range(7), "y": [3, 1, 4, 1.5, 9, 2, 6], "body": body}
    assert len(pata.Table(rows, config="k", outputs="y").tasks) == 7


@pytest.mark.parametrize("shot", ["{}", "S{}"])
@pytest.mark.parametrize("word", ["Range", "Spannweite", "Cpk", "R", "Ø"])
def test_any_word_that_ends_each_group_of_numbered_runs_is_pointed_out(word, shot):
    rows = []
    for k in (1, 2, 3):
        rows += [(shot.format(n), k, 20 + k + n / 10) for n in (1, 2, 3)] + [(word, k, 0.2)]
    is_known = word in ("Range", "Spannweite")
    with pytest.warns(pata.DataWarning, match="left out 3" if is_known else "like statistics"):
        table = pata.Table(pandas.DataFrame(rows, columns=[*"nky"]), config="k", outputs="y")
    assert sum(len(task.data) for task in table.tasks) == (9 if is_known else 12)


@pytest.mark.parametrize("name", ["%RSD", "RSD %", "CV"])
def test_a_relative_sd_under_each_group_is_left_out(name):
    rows = []
    for k, values in enumerate(np.random.default_rng(0).normal(3, 0.03, (4, 4)).round(2)):
        rows += [(f"SST_{letter}", k, y) for letter, y in zip("abcd", values, strict=True)]
        rows.append((name, k, round(100 * values.std(ddof=1) / values.mean(), 2)))
    with pytest.warns(pata.DataWarning, match="left out 4 lines"):
        table = pata.Table(pandas.DataFrame(rows, columns=[*"nky"]), config="k", outputs="y")
    assert min(task.data.y.min() for task in table.tasks) > 2.8
