"""Studies that were silently wrong, stuck or refused."""

import multiprocessing
import os
import threading
import time
from pathlib import PureWindowsPath

import numpy as np
import pandas
import pytest
from scipy.spatial.distance import pdist

import pata
from families import CONFIGS, CONTROLS, SPACE, UNSEEN, X, curve, pool, started, swing
from pata.cli._main import main
from pata.study._file import sqlite_uri

GRID = pandas.DataFrame(
    [(t, s) for t in (0, 1, 2) for s in (0, 0.3, 0.9)], columns=["temp", "time"]
)
SWAPPED = GRID[["time", "temp"]]


def surface(config, x=GRID):
    return pata.Samples(x, config["gain"] * x.temp + config["shift"] * x.time)


def test_the_columns_of_frames_go_by_name(tmp_path):
    plain = started(family=surface, told=4)
    mixed = pata.Study(SPACE, seed=0, path=tmp_path / "s", probe=SWAPPED)
    for config, x in zip(CONFIGS, (GRID, SWAPPED, SWAPPED, GRID), strict=False):
        mixed.tell(config, surface(config, x))
    (mixed := pata.Study.open(tmp_path / "s")).model.save(tmp_path / "model")
    expected = plain.model.task(data=surface(UNSEEN)).predict(GRID.to_numpy())
    for model in (mixed.model, pata.MetaGP.load(tmp_path / "model")):
        task = model.task(data=surface(UNSEEN, SWAPPED))
        np.testing.assert_allclose(task.predict(SWAPPED.assign(note="a")), expected, rtol=1e-6)
    np.testing.assert_allclose(mixed.scores(CONFIGS), plain.scores(CONFIGS), rtol=1e-6)
    with pytest.raises(pata.PataError, match="lacks 'time'"):
        task.predict(SWAPPED.rename(columns={"time": "t"}))


def test_other_models_take_columns_by_name_too():
    tasks = [surface(config) for config in CONFIGS]
    gp = pata.gp.Posterior.exact(
        GRID, tasks[0].y, lengthscales=1, signal_variance=1, noise_variance=0.1
    )
    for predict in (gp.predict, pata.aplv.GP(steps=2).fit(tasks).task(data=tasks[0]).predict):
        np.testing.assert_array_equal(predict(SWAPPED), predict(GRID.to_numpy()))


def test_named_states_come_back_in_the_order_given():
    def named(config, order):
        states = pandas.DataFrame(swing(config).states, columns=["q", "v"])[order]
        return pata.Trajectory(states, CONTROLS, angles=[order.index("q")])

    runs = [named(config, ["q", "v"][:: (-1) ** i]) for i, config in enumerate(CONFIGS[:3])]
    task = pata.MetaGP(train_steps=5).fit(runs, CONFIGS[:3]).task(UNSEEN)
    states = pandas.DataFrame(swing(UNSEEN).states[:-1], columns=["q", "v"])
    for method, given in ((task.step, states), (task.rollout, states.iloc[1])):
        expected = np.array(method(given.to_numpy(), CONTROLS))
        np.testing.assert_array_equal(method(given[["v", "q"]], CONTROLS), expected[..., ::-1])


@pytest.mark.parametrize("gain", [25, 0.002, -20])
def test_a_told_value_far_outside_the_space_is_named_and_kept(gain):
    study = pata.Study(SPACE)
    with pytest.warns(pata.PataWarning, match=rf"config\['gain'\] is {gain}, far outside"):
        study.tell({"gain": gain, "shift": 0}, curve(UNSEEN))
    assert len(study.tasks) == 1


def test_failing_a_told_configuration_says_that_its_data_stays():
    with pytest.warns(pata.PataWarning, match="told as task 1, and its data stays"):
        started().fail(CONFIGS[1])


@pytest.mark.parametrize("tactic", ["auto", "var", "imse", "emoc"])
def test_a_batch_is_spread_out_where_many_tasks_share_two_configurations(tactic):
    study, generator = (
        pata.Study(pata.Space({"gain": (1, 3)}), tactic=tactic),
        np.random.default_rng(0),
    )
    for gain in [1, 3] * 8:
        study.tell({"gain": gain}, pata.Samples(X, (gain + generator.normal(0, 0.4)) * X))
    assert pdist([[config["gain"] / 2] for config in study.ask_batch(3)]).min() >= 0.1


FRACTIONS = {f"f{i}": (0.0, 1.0) for i in range(10)}


@pytest.mark.parametrize("tactic", ["gscs", "sobol"])
@pytest.mark.parametrize(
    "feasible",
    [
        lambda c: sum(c.values()) <= 1,
        lambda c: sum(c.values()) >= 9.2,
        lambda c: abs(sum(c.values()) - 1) < 1e-9,
        lambda c: list(c.values()) == sorted(c.values()),
    ],
    ids=["at most", "at least", "exactly", "ordered"],
)
def test_a_thin_feasible_region_is_found(feasible, tactic):
    picks = pata.Study(pata.Space(FRACTIONS, feasible=feasible), tactic=tactic, seed=0).ask_batch(3)
    assert all(map(feasible, picks))
    assert pdist([list(pick.values()) for pick in picks]).min() > 0.05


def test_a_task_or_a_probe_past_its_limit_is_refused():
    study, x = started(), np.zeros(10**6)
    with pytest.raises(pata.PataError, match="limit for one task is 500,000"):
        study.tell(UNSEEN, pata.Samples(x, x))
    with pytest.raises(pata.PataError, match="limit is 100,000"):
        pata.Study(SPACE, probe=x)
    assert len(study.tasks) == 3


def test_a_long_probe_scores_as_a_short_one_over_the_same_range():
    long, short = (started("var", probe=np.linspace(0, 2, count)) for count in (100_000, 200))
    np.testing.assert_allclose(long.scores(CONFIGS) / 500, short.scores(CONFIGS), rtol=0.02)


class Interrupted:
    """Each time that it is consulted, another user takes the configuration that it would pick."""

    def __init__(self, other):
        self.other, self.calls = other, 0

    def scores(self, configs, study):
        self.calls += 1
        assert len(study.model.embeddings.mean) == 3  # It is not fitted again.
        scores = [config["gain"] + 0.1 * config["shift"] for config in configs]
        best = configs[int(np.argmax(scores))]
        self.thread = threading.Thread(target=self.other.tell, args=(best, curve(best)))
        self.thread.start()
        self.thread.join(1)  # It has to wait once the asker holds the lock.
        return scores


def test_an_ask_ends_while_others_tell_and_avoids_what_they_took(tmp_path):
    other = started(space=pool(5), path=tmp_path / "s", model=pata.MetaGP(train_steps=3))
    pick = pata.Study.open(tmp_path / "s", tactic=(tactic := Interrupted(other))).ask()
    tactic.thread.join()
    assert tactic.calls == 3
    assert pick not in [task.config for task in other.tasks[:5]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_a_write_can_tell(tmp_path, monkeypatch):
    study, writing = started(path=tmp_path / "s"), threading.Event()
    record = pata.study._file.event_record

    def slowly(*event):
        writing.set()
        time.sleep(0.3)
        return record(*event)

    monkeypatch.setattr("pata.study._file.event_record", slowly)
    thread = threading.Thread(target=study.tell, args=(CONFIGS[3], curve(CONFIGS[3])))
    thread.start()
    writing.wait()
    child = multiprocessing.get_context("fork").Process(
        target=study.tell, args=(UNSEEN, curve(UNSEEN))
    )
    child.start()
    child.join(30)
    child.kill()
    thread.join()
    assert [task.config for task in study.tasks[3:]] == [CONFIGS[3], UNSEEN]


def test_a_windows_share_is_no_host_to_sqlite():
    assert sqlite_uri(PureWindowsPath(r"\\lab\rig 2\a.pata")) == "file:////lab/rig%202/a.pata"
    assert sqlite_uri(PureWindowsPath(r"C:\a.pata")) == "file:///C:/a.pata"


@pytest.mark.parametrize("family", [curve, swing])
def test_the_command_predicts_from_a_study_file(tmp_path, family, capsys):
    space = pata.Space({**SPACE.parameters, "kind": pata.Choice([None, 2, "Oak"])})
    study = pata.Study(space, path=tmp_path / "s.pata", model=pata.MetaGP(train_steps=5))
    for config, kind in zip(CONFIGS, (None, 2, "Oak"), strict=False):
        study.tell(config | {"kind": kind}, family(config))
    task = study.model.task(UNSEEN | {"kind": 2})
    point, column, expected = (
        ("x=0.5", "y_mean", task.predict([0.5]))
        if family is curve
        else ("state[0]=0.5,state[1]=0,control=1", "state[0]_next_mean", task.step([[0.5, 0]], [1]))
    )
    words = ["predict", str(tmp_path / "s.pata"), "--out", str(tmp_path / "out.csv"), "--at"]
    assert main([*words, f"gain=2.4,shift=0.5,kind=2.0,{point}"]) == 0
    assert pandas.read_csv(tmp_path / "out.csv")[column].item() == pytest.approx(
        expected.mean[0, 0]
    )
    assert main([*words, f"gain=2.4,shift=0.5,kind=ash,{point}"]) == 2
    assert "not one of the study's options" in capsys.readouterr().err
    assert study.pending == []


def test_a_new_space_does_not_drop_the_constraints_silently(tmp_path):
    pata.Study(pata.Space({"a": (0, 2)}, constraints="a <= 1"), path=tmp_path / "s.pata")
    with pytest.warns(pata.SettingWarning, match="drops the constraints 'a <= 1'"):
        pata.Study.open(tmp_path / "s.pata", space=pata.Space({"a": (0, 3)}))


def test_a_small_setting_is_not_rounded_to_half_its_size():
    rows = {"a": [0, 0.02, 0.05, 0.1, 0.25, 1, 3, 6], "y": [3, 4, 5, 6, 6.5, 6.9, 8, 9]}
    table = pata.Table(rows, config="a", outputs="y")
    with pytest.warns(pata.PredictionWarning, match="just outside"):
        assert table.study(goal=pata.Maximize(), constraints="a <= 0.05").best().a.item() == 0.05
