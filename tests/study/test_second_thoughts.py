"""Removing a task, and changing the space of a stored study."""

import sqlite3
from contextlib import closing

import pytest
from numpy.testing import assert_array_equal

import pata
from families import CONFIGS, UNSEEN, X, curve, started


def test_a_removed_task_leaves_the_model_and_stays_in_the_file(tmp_path):
    study = started(path=(path := tmp_path / "s"))
    study.tell(CONFIGS[3], pata.Samples(X, 5 - X))
    study.scores(CONFIGS)
    study.remove(-1)
    study.tell(CONFIGS[3], curve(CONFIGS[3]))
    for own in (study, pata.Study.open(path)):
        assert_array_equal(own.scores([UNSEEN]), started(told=4).scores([UNSEEN]))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(data), count(*) FROM events").fetchone() == (5, 6)
    with pytest.raises(pata.PataError, match="from -4 to 3"):
        study.remove(4)


def test_a_wider_space_is_kept_and_reaches_other_processes(tmp_path):
    def space(high, kinds, **options):
        return pata.Space(
            {"a": pata.Real(0, high, step=0.5), "kind": pata.Choice(kinds)}, **options
        )

    first = pata.Study(space(1, ["x", "y"]), goal=pata.Maximize(), path=(path := tmp_path / "s"))
    first.run(lambda config: config["a"], stop=5)
    wider = space(4, ["z", "y", "x"], constraints=["a <= 3"])
    pata.Study.open(path, space=wider).tell({"a": 2, "kind": "z"}, 2.0)
    assert first.ask()["a"] == 3
    assert pata.Study.open(path).best().iloc[0]["kind"] == "z"
    with pytest.raises(pata.PataError, match="no room"):
        pata.Study.open(path, space=space(4, ["x", "y"]))
    with pytest.raises(pata.PataError, match="the study's are"):
        pata.Study.open(path, space=pata.Space({"b": (0, 1)}))
    assert len(pata.Study.open(path).tasks) == 6


def shared(path):
    mine = pata.Study(pata.Space({"a": (0, 1)}), path=path)
    for value in (1.0, 999.0):
        mine.tell({"a": 0.1}, value)
    return mine, pata.Study.open(path)


def results(study):
    return [task.data.y.item() for task in study.tasks]


def test_the_last_task_is_ones_own(tmp_path):
    mine, other = shared(tmp_path / "s")
    other.tell({"a": 0.2}, 2.0)
    assert (mine.pending, repr(mine)) == ([], "<Study: 3 tasks, 0 pending>")
    mine.remove(-1)
    assert results(mine) == [1, 2]
    with pytest.raises(pata.PataError, match="another process"):
        mine.remove(-1)
    mine.remove(1)
    assert results(mine) == [1]


@pytest.mark.parametrize(("taken", "index"), [(0, 0), (0, 1), (1, 1), (1, -1)])
def test_a_place_that_has_changed_unseen_is_refused(tmp_path, taken, index):
    mine, other = shared(tmp_path / "s")
    other.remove(taken)
    other.tell({"a": 0.2}, 2.0)
    with pytest.raises(pata.PataError, match="another process"):
        mine.remove(index)
    assert len(mine.tasks) == 2
