"""A run goes on from its folder."""

import json
import signal
import subprocess
import sys

import pytest

import pata
from families import SPACE

QUICK = {"tactic": "gscs", "budget": 2, "evaluation": False, "draw_plots": False}
# Kills itself in the second acquisition: when that is asked for, and not yet told.
DOOMED = """
import os, signal, sys, pata
from pata.cli._main import main
tell = pata.Study.tell
def doomed(study, *task):
    if len(study.tasks) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    tell(study, *task)
pata.Study.tell = doomed
main(sys.argv[1:])
"""


def run(out, env="cartpole", **settings):
    pata.experiments.run(env, out=out, **QUICK | settings)
    return (out / "results.json").read_text()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_resumes_to_the_same_results(tmp_path):
    from pata.cli._main import main

    words = ["run", "--budget", "2", "--train-steps", "3", "--draw-plots", "false"]
    words += ["--episode-length", "10", "--evaluation-task-grid-size", "2", "--out"]
    killed = subprocess.run([sys.executable, "-c", DOOMED, *words, tmp_path / "a"])
    assert killed.returncode == -signal.SIGKILL
    assert [main([*words, str(tmp_path / name)]) for name in "ab"] == [0, 0]
    assert contents(tmp_path / "a")["results.json"] == contents(tmp_path / "b")["results.json"]


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("task", range(4))
def test_a_run_resumes_from_either_side_of_any_tell(task, told, tmp_path, monkeypatch):
    tell = pata.Study.tell

    def interrupted(study, *arguments):
        last = len(study.tasks) == task
        if told or not last:
            tell(study, *arguments)
        if last:
            raise KeyboardInterrupt

    settings = {"tactic": "sobol", "control_signals": "random"}
    with monkeypatch.context() as patch:
        patch.setattr(pata.Study, "tell", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path / "a", **settings)
    assert run(tmp_path / "a", **settings) == run(tmp_path / "b", **settings)
    last = [pata.Study.open(tmp_path / name / "study.pata").tasks[-1].data for name in "ab"]
    assert (last[0].states == last[1].states).all()


def test_a_larger_budget_carries_on_and_drops_the_old_plots(tmp_path):
    settings = {"train_envs_rdn": False, "train_envs": ((1, 1), (2, 3))}
    run(tmp_path / "a", budget=1, **settings)
    (tmp_path / "a" / "configurations.png").touch()
    assert run(tmp_path / "a", **settings) == run(tmp_path / "b", **settings)
    assert set(contents(tmp_path / "a")) == {"results.json", "study.pata"}


@pytest.mark.parametrize("evaluation", [True, "final"])
def test_a_lengthened_run_is_scored_like_a_long_one(evaluation, tmp_path):
    settings = {"evaluation": evaluation, "train_steps": 2, "episode_length": 8}
    settings["evaluation_task_grid_size"] = 2
    run(tmp_path / "a", budget=0, **settings)
    assert run(tmp_path / "a", budget=1, **settings) == run(tmp_path / "b", budget=1, **settings)


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked")
def test_a_folder_in_use_is_refused(tmp_path):
    def intrude(_):
        with pytest.raises(pata.PataError, match="another run is using"):
            run(tmp_path)

    assert run(tmp_path, on_round=intrude) == run(tmp_path)


def swap_study(folder):
    (folder / "study.pata").unlink()
    pata.Study(pata.envs.make("cartpole").space, path=folder / "study.pata")


def swap_space(folder):
    (folder / "study.pata").unlink()
    pata.Study(SPACE, path=folder / "study.pata")


def drop_settings(folder):
    content = json.loads((folder / "results.json").read_text())
    (folder / "results.json").write_text(json.dumps(content | {"settings": {}}))


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (lambda _: None, {"seed": 1}, "seed = 0, not 1"),
        (lambda _: None, {"budget": 1}, "budget = 2, not 1"),
        (lambda folder: (folder / "study.pata").write_text("?" * 99), {"budget": 3}, "damaged"),
        (lambda folder: (folder / "results.json").write_text("{"), {}, "damaged"),
        (lambda folder: (folder / "results.json").unlink(), {}, "no results.json"),
        (drop_settings, {}, "damaged"),
        (swap_study, {"budget": 3}, "not of one run"),
        (swap_space, {"budget": 3}, "another space"),
    ],
)
def test_another_or_a_damaged_run_is_refused_and_left_alone(spoil, settings, message, tmp_path):
    run(tmp_path)
    spoil(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(pata.PataError, match=message):
        run(tmp_path, **settings)
    assert contents(tmp_path) == before
