"""What pata writes never takes the place of a user's work."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest

import pata
from families import CONFIGS, curve, fit
from pata.cli._main import main

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")
QUICK = {"episode_length": 6, "evaluation_task_grid_size": 2, "budget": 1, "train_steps": 2}
WRITERS = [
    "suggest s.pata",
    "suggest runs.csv --config a --outputs y",
    "predict s.pata --at a=0.3",
    "identify s.pata --given given.csv",
    "report young.pata",
]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs.csv").write_text("a,y\n0.1,1\n0.5,5\n0.9,9\n")
    Path("given.csv").write_text("y\n4\n")
    pata.Study(pata.Space({"a": (0, 1)}), path="young.pata")
    return pata.Table("runs.csv", config="a", outputs="y").study(path="s.pata")


def run(line):
    return main(line.split())


def mode(name):
    return stat.S_IMODE(Path(name).stat().st_mode)


@pytest.mark.parametrize("line", WRITERS)
def test_only_an_unchanged_file_of_ours_is_replaced_unasked(line, study, capsys):
    assert [run(f"{line} --out out.txt") for _ in range(2)] == [0, 0]
    Path("copy.txt").write_bytes(Path("out.txt").read_bytes())
    Path("out.txt").write_bytes(Path("out.txt").read_bytes() + b"typed in")
    Path("lab.txt").write_text("a,y\n0.2,2\n")
    for name in ("out.txt", "copy.txt", "lab.txt"):
        before = Path(name).read_bytes(), study.pending
        assert run(f"{line} --out {name}") == 2
        assert "--overwrite" in capsys.readouterr().err
        assert (Path(name).read_bytes(), study.pending) == before
    assert run(f"{line} --out lab.txt --overwrite") == 0
    assert Path("lab.txt").read_text() != "a,y\n0.2,2\n"


def test_a_study_is_never_replaced(study):
    Path("other.db").write_bytes(content := Path("s.pata").read_bytes())
    for name in ("s.pata", "other.db"):
        with pytest.raises(pata.PataError, match="never overwritten"):
            pata.report.write(study, name, overwrite=True)
        assert run(f"suggest runs.csv --config a --outputs y --out {name} --overwrite") == 2
        assert Path(name).read_bytes() == content


@posix
def test_a_file_keeps_its_mode_and_a_link_its_file():
    model = fit(curve, CONFIGS[:3], train_steps=2)
    for name, write in (("m", model.save), ("o", lambda to: run(f"suggest s.pata --out {to}"))):
        write(name)
        Path(name).chmod(0o600)
        Path(f"{name}.link").symlink_to(name)
        number = Path(name).stat().st_ino
        write(f"{name}.link")
        assert Path(name).stat().st_ino != number
        assert (mode(name), Path(f"{name}.link").is_symlink()) == (0o600, True)
    Path("m").chmod(0o400)
    with pytest.raises(pata.PataError, match="read-only"):
        model.save("m")


@posix
@pytest.mark.parametrize("name", ["pipe", ".", "runs.csv/next.csv", "n" * 300, "/proc/next.csv"])
def test_nothing_is_asked_for_a_file_that_cannot_be_written(name, study):
    os.mkfifo("pipe")
    assert run(f"suggest s.pata --overwrite --out {name}") == 2
    assert study.pending == []


@pytest.mark.parametrize("name", ["table.csv", "curves.png"])
def test_a_sweep_keeps_what_its_user_changed(name):
    def sweep(*seeds):
        return pata.experiments.sweep(tactics="rdn", seeds=seeds, workers=1, out="s", **QUICK)

    sweep(0)
    (path := Path("s", name)).write_bytes(content := path.read_bytes() + b"my notes")
    with pytest.warns(pata.StorageWarning, match=name):
        assert len(sweep(0).results) == 1
    assert path.read_bytes() == content


def test_a_longer_run_keeps_a_picture_of_its_users():
    pata.experiments.run(out="r", draw_plots=False, **QUICK)
    Path("r/utility.png").write_text("mine")
    with pytest.warns(pata.StorageWarning, match="utility.png"):
        pata.experiments.run(out="r", **QUICK | {"budget": 2})
    assert Path("r/utility.png").read_text() == "mine"


def test_aplv_keeps_the_results_of_another_command():
    Path("results.json").write_text(content := json.dumps({"format": 1}))
    assert run("aplv sinusoid --steps 1 --model gp --out .") == 2
    assert Path("results.json").read_text() == content
