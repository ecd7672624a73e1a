"""`pata control`"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pata.cli._main import main
from pata.envs import CONTROL_TASKS

EXAMPLES = Path(__file__).parents[2] / "examples"
OWN = ["--mjcf", str(EXAMPLES / "robot.xml"), "--vary", "body.forearm.mass=0.4:0.8"]


def test_a_run_resumes_to_the_same_result_and_draws_it(tmp_path, capsys):
    def run(trials, *words):
        own = [*OWN, "--cost", str(EXAMPLES / "reach.py"), "--episode-length", "35"]
        status = main(["control", *own, "--trials", trials, "--json", *words])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    run("2", "--out", str(tmp_path))
    assert (result := run("3", "--out", str(tmp_path))) == run("3")
    assert result["rounds"][-1]["success"] == 1
    assert Image.open(tmp_path / "trials.gif").n_frames > 5
    assert np.asarray(Image.open(tmp_path / "success.png")).std() > 5
    assert "horizon = 12, not 5" in run("3", "--out", str(tmp_path), "--horizon", "5")


@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivisionError"), ("", "defines no function cost")]
)
def test_a_faulty_cost_file_is_named(tmp_path, capsys, code, message):
    (tmp_path / "cost.py").write_text(code)
    assert main(["control", *OWN, "--cost", str(tmp_path / "cost.py")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["pendubot", "arm"])
def test_two_links_keep_their_energy_without_damping(name):
    task = CONTROL_TASKS[name]()
    task.damping, config = 0.0, task.tests[-1]
    path = task.simulate(
        config, np.array([1.0, 0.5, 0, 0]), np.zeros((1, 20, len(task.bounds[0])))
    )[0]
    rods = task.rods(config, path)
    speeds = (task.rods(config, path + 1e-7 * np.roll(path, 2, axis=1)) - rods) / 1e-7
    turning = (np.diff(speeds, axis=2) ** 2).sum(axis=(1, 2, 3)) / 24
    energy = 0.5 * (turning + (speeds.mean(axis=2) ** 2).sum(axis=(1, 2)) / 2)
    energy += 0.5 * 9.82 * rods[..., 1].mean(axis=2).sum(axis=1)
    energy += config.get("load", 0) * (
        (speeds[:, 1, 1] ** 2).sum(axis=1) / 2 + 9.82 * rods[:, 1, 1, 1]
    )
    assert np.ptp(energy) < 1e-3
