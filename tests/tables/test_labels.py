"""Labels stay as they were typed, unless their user asks for a merger."""

import warnings

import pandas
import pytest

import pata


def sheet(*labels):
    return pandas.DataFrame(
        [{"kind": k, "t": t, "y": 10 * i + t} for i, k in enumerate(labels) for t in range(4)]
    )


def kinds(table):
    return list(dict.fromkeys(task.config["kind"] for task in table.tasks))


@pytest.mark.parametrize(
    "labels",
    [["AA", "Aa", "aa"], ["C1CCCCC1", "c1ccccc1", "CCO"], ["Co", "CO", "x"], ["=a", "'=a", "b"]],
)
@pytest.mark.parametrize("is_file", [False, True])
def test_categories_stay_apart(labels, is_file, tmp_path):
    sheet(*labels).to_csv(tmp_path / "t.csv", index=False)
    source = tmp_path / "t.csv" if is_file else sheet(*labels)
    table = pata.Table(source, config="kind,t", outputs="y", categorical="kind")
    found = table.predict({"kind": labels, "t": 0})
    assert (found.kind.tolist(), found.y_mean.round().tolist()) == (labels, [0, 10, 20])
    assert table.study(goal=pata.Maximize()).best().kind[0] == labels[-1]


@pytest.mark.parametrize(
    "pair", [("steel", "Steel"), ("1.1", "1.10"), ("7", "7.0"), ("oak 2", "oak  2"), ("no", "No")]
)
@pytest.mark.parametrize("role", ["config", "task"])
def test_labels_that_look_alike_are_named_and_merged_only_on_request(pair, role):
    roles = {role: "kind", "inputs": "t", "outputs": "y"}
    roles |= {"categorical": "kind"} if role == "config" and pair[0] != "no" else {}
    with pytest.warns(pata.LabelWarning, match="row 4.*look alike.*--merge-labels kind") as caught:
        assert len(pata.Table(sheet(*pair), **roles).tasks) == 2
    assert all(repr(label) in str(caught[0].message) for label in pair)
    (task,) = pata.Table(sheet(*pair), **roles, merge_labels="kind").tasks
    assert (task.label or task.config["kind"], len(task.data)) == (pair[0], 8)


def test_spaces_and_the_way_of_writing_an_accent_do_not_count():
    table = pata.Table(sheet("béton", " be\u0301ton "), config="kind,t", outputs="y")
    assert kinds(table) == ["béton"]


def test_a_pool_in_another_case_is_named_or_merged():
    roles, pool = {"config": "kind,t", "outputs": "y"}, {"kind": ["OAK"], "t": [9]}
    with pytest.warns(pata.LabelWarning, match="pool, row 0.*'oak', 'OAK' look alike"):
        assert pata.Table(sheet("oak"), **roles).suggest(pool=pool).kind[0] == "OAK"
    assert (
        pata.Table(sheet("oak"), **roles, merge_labels="kind").suggest(pool=pool).kind[0] == "oak"
    )


def test_a_true_number_means_the_one_label_that_spells_it():
    table = pata.Table(sheet("0.50", "x"), config="kind,t", outputs="y", categorical="kind")
    assert table.predict({"kind": 0.5, "t": 1}).kind[0] == "0.50"


def test_warnings_can_be_filtered_by_class():
    frame = sheet("steel", "Steel").assign(y=lambda f: f.y.mask(f.index == 2))
    with warnings.catch_warnings(record=True, action="always") as caught:
        pata.Table(frame, config="kind,t", outputs="y")
    assert [entry.category for entry in caught] == [pata.DataWarning, pata.LabelWarning]


@pytest.mark.parametrize("mark", ['"', "Ditto.", "same as above", "-//-", "\u201c"])
def test_a_ditto_mark_is_no_label(mark):
    with pytest.raises(ValueError, match="row 1, column 'k': write out what"):
        pata.Table({"k": ["oak", mark, "ash", mark], "y": [1, 2, 3, 4]}, config="k", outputs="y")
    frame = {"k": ["oak", mark], "y": [1, 2]}
    assert pata.Table(frame, config="k", outputs="y", categorical="k").tasks[1].config == {
        "k": mark
    }
