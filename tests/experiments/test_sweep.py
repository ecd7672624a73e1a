"""Sweeps on local processes."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from matplotlib.image import imread

import pata
from pata.cli._main import main

BLIND = {"budget": 1, "episode_length": 3, "evaluation": False, "draw_plots": False}
TESTED = BLIND | {"evaluation": True, "evaluation_task_grid_size": 2, "train_steps": 3}
AXES = ("cartpole", ["rdn", "gscs"], [0, 1])


def flags(settings):
    return [f"--{name}={value}" for name, value in settings.items()]


def stored(folder):
    return {path.name: path.stat().st_mtime_ns for path in (folder / "runs").glob("[!.]*.json")}


def workers_of(parent):
    children = psutil.Process(parent).children()
    return [child for child in children if "--process-name" in child.cmdline()]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    return pata.experiments.sweep(*AXES, out=out, workers=2, **TESTED | {"draw_plots": True}), out


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished[1], tmp_path / "copy")


def test_each_run_is_what_it_would_be_alone(finished):
    alone = pata.experiments.run("cartpole", tactic="rdn", seed=1, **TESTED)
    swept = finished[0].results["cartpole", "rdn", 1]
    assert [entry.configs for entry in swept.rounds] == [entry.configs for entry in alone.rounds]
    assert swept.rounds[-1].nrmse == pytest.approx(alone.rounds[-1].nrmse, rel=1e-4)


def test_the_table_and_curves_hold_the_spread_over_seeds(finished):
    result, out = finished
    rows = list(csv.DictReader((out / "table.csv").read_text().splitlines()))
    assert [row["tactic"] for row in rows] == AXES[1]
    for row in rows:
        runs = [result.results["cartpole", row["tactic"], seed] for seed in AXES[2]]
        errors = np.array([[entry.nrmse for entry in run.rounds] for run in runs])
        assert float(row["nrmse"]) == pytest.approx(errors[:, -1].mean())
        assert float(row["nrmse_sd"]) == pytest.approx(errors[:, -1].std(ddof=1))
        np.testing.assert_array_equal(result.curves()["cartpole"][row["tactic"]]["nrmse"], errors)
    assert imread(out / "curves.png")[..., :3].std() > 0.02


def test_the_command_reuses_finished_runs_under_any_spelling(finished, folder, tmp_path, capsys):
    before, path = stored(folder), tmp_path / "sweep.toml"
    path.write_text('envs = ["CartPoleDMEnv"]\ntactics = ["RDN", "gscs"]\nseeds = "0-1"\n')
    words = ["--settings", str(path), "--out", str(folder), "--json", "--alpha=0.5"]
    assert main(["sweep", *words, *flags(TESTED)]) == 0
    assert json.loads(capsys.readouterr().out) == {"table": finished[0].table(), "failures": []}
    assert stored(folder) == before


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("seeds", [[0], [7]], ids=["same seed", "new seed"])
def test_other_settings_are_refused_and_leave_the_folder_usable(folder, seeds, has_manifest):
    before = stored(folder)
    if not has_manifest:  # as when only the runs were copied
        (folder / "sweep.json").unlink()
    with pytest.raises(pata.PataError, match="budget = 1, not 0"):
        pata.experiments.sweep("cartpole", "rdn", seeds, out=folder, **TESTED | {"budget": 0})
    assert len(pata.experiments.sweep(*AXES, out=folder, **TESTED).results) == 4
    assert stored(folder) == before


@pytest.mark.parametrize("content", ["", '{"format": 1}', '{"format": 9}'])
def test_a_damaged_run_is_named(folder, content):
    (folder / "runs" / "cartpole_rdn_1.json").write_text(content)
    with pytest.raises(pata.PataError, match="cartpole_rdn_1"):
        pata.experiments.sweep(*AXES, out=folder, **TESTED)


def test_a_killed_sweep_leaves_no_worker_and_resumes(tmp_path):
    words = ["sweep", "--tactics=rdn", "--seeds=0-199", "--workers=1", f"--out={tmp_path}"]
    words += flags(BLIND)
    command = [sys.executable, "-m", "pata", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "1/200" in process.stderr.readline()
            assert len(workers_of(process.pid)) == 1
        finally:
            process.kill()
        process.communicate(timeout=120)  # The worker shares the pipe, so it must end too.
    before = stored(tmp_path)
    assert 0 < len(before) < 200
    assert main([*words, f"--seeds=0-{len(before) + 1}"]) == 0
    assert before.items() < stored(tmp_path).items()
    assert len(stored(tmp_path)) == len(before) + 2


def test_a_lost_worker_is_replaced():
    killed = []

    def kill_once(*_):
        if not killed:
            killed.extend(workers_of(None))
            killed[0].kill()

    result = pata.experiments.sweep(
        "cartpole", "rdn", range(20), workers=1, on_run=kill_once, **BLIND
    )
    assert (len(killed), len(result.results), result.failures) == (1, 20, {})
    assert workers_of(None) == []


def test_a_failed_run_is_reported_and_the_others_go_on(tmp_path, capsys):
    """A pole this small makes the simulation blow up; as a target it is harmless."""
    words = ["--envs=cartpole,reacher", "--tactics=rdn", "--seeds=0", "--train_envs=[[1e-4,1e-3]]"]
    assert main(["sweep", *words, *flags(BLIND), "--workers=1", "--json", f"--out={tmp_path}"]) == 1
    out, err = capsys.readouterr()
    printed = json.loads(out)
    counts = {row["env"]: (row["runs"], row["failed"]) for row in printed["table"]}
    assert counts == {"cartpole": (0, 1), "reacher": (1, 0)}
    assert "Diverged" in printed["failures"][0]["error"]
    assert "cartpole rdn seed 0 failed" in err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--seeds 3-1", "seeds"),
        ("--seeds one", "seeds"),
        ("--tactics rdn,emco", "emco"),
        ("--envs cartpole moon", "moon"),
        ("--workers 0", "workers"),
        ("--envs reacher cartpole --eval_lower_bound_dim_2 -1", "impossible"),
    ],
)
def test_a_mistake_is_caught_before_any_run(line, named, tmp_path, capsys):
    assert main(["sweep", *line.split(), "--out", str(tmp_path)]) == 2
    assert named in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
