"""The `pata` command."""

import json
import subprocess
import sys
from importlib.metadata import entry_points

import pytest
from matplotlib.image import imread

import pata

(SCRIPT,) = entry_points(group="console_scripts", name="pata")
main = SCRIPT.load()
BLIND = ["--tactic", "gscs", "--budget", "1", "--evaluation", "false"]


def test_run_writes_results_a_table_and_plots(tmp_path, capsys):
    out = tmp_path / "new" / "folder"
    assert main(["run", "--budget", "1", "--out", str(out)]) == 0
    results = json.loads((out / "results.json").read_text())
    assert results["format"] == 1
    assert {"env": "cartpole", "tactic": "auto", "seed": 0}.items() <= results["settings"].items()
    assert [len(entry["configs"]) for entry in results["rounds"]] == [2, 1]
    assert results["rounds"][1]["nrmse"] < results["rounds"][0]["nrmse"]
    table, progress = capsys.readouterr()
    assert "2/2" in progress
    for entry in results["rounds"]:
        assert all(f"{entry[name]:.4g}" in table for name in ("nrmse", "rmse", "llh", "coverage"))
    for name in ("learning_curve", "configurations", "latent_space"):
        assert imread(out / f"{name}.png")[..., :3].std() > 0.02


@pytest.mark.parametrize("env", ["cartpole", "cart-double-pole", "cart-triple-pole"])
def test_json_output_is_the_results_file(env, tmp_path, capsys):
    words = ["--env", env, "--draw-plots", "false", "--json", "--out", str(tmp_path)]
    assert main(["run", *BLIND, *words]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "results.json").read_text())
    assert printed["settings"]["env"] == env
    assert "nrmse" not in printed["rounds"][0]


def test_a_folder_that_holds_another_run_is_refused(tmp_path, capsys):
    words = ["run", *BLIND, "--draw-plots", "false", "--out", str(tmp_path)]
    assert [main(words), main(words), main([*words, "--seed", "1"])] == [0, 0, 2]
    assert "seed = 0, not 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", "COMMAND"),
        ("rnu", "rnu"),
        ("run --out o --env moon", "moon"),
        ("run --out o --tactic emco", "emco"),
        ("run --out o --budget -1", "budget"),
        ("run --out o --budget many", "budget"),
        ("run --out o --seed -1", "seed"),
        ("run --out o --evaluation maybe", "evaluation"),
        ("run --out o --bugdet 1", "--bugdet"),
        ("run --out file", "file"),
        ("run --out file/inside", "file"),
        ("info extra", "extra"),
    ],
)
def test_a_mistake_gets_status_2_and_one_message(line, named, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    (message,) = err.splitlines()
    assert named in message
    assert out == ""
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_exit_status_reaches_the_shell():
    done = subprocess.run([sys.executable, "-m", "pata", "rnu"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_info_shows_the_cpu_level(capsys):
    assert main(["info", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["version"] == pata.__version__
    assert facts["cpu_level"] in facts["available_levels"]
    assert main(["info"]) == 0
    assert f"CPU level: {facts['cpu_level']}" in capsys.readouterr().out
