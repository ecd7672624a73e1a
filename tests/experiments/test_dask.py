"""Sweeps on a real Dask scheduler with two worker processes, all on loopback."""

import json
import multiprocessing
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import asdict

import psutil
import pytest

import pata
from pata.cli._main import main
from pata.experiments._presets import resolve
from pata.experiments._workers import _execute_alone

BLIND = {"budget": 1, "episode_length": 3, "evaluation": False}
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def wait_for(condition):
    """The limit only keeps a broken test from hanging."""
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def dask(role, folder, *words):
    folder.mkdir()
    command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *words]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def address_in(path):
    try:
        return json.loads(path.read_text())["address"]
    except (OSError, ValueError):
        return None


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and the workers' processes."""
    with ExitStack() as stack:
        home = tmp_path / "scheduler"
        stack.enter_context(dask("scheduler", home, "--port=0", "--scheduler-file=address.json"))
        address = wait_for(lambda: address_in(home / "address.json"))
        words = (address, "--no-nanny", "--nthreads=1", "--local-directory=.")
        yield address, [stack.enter_context(dask("worker", tmp_path / n, *words)) for n in "ab"]


def test_a_sweep_survives_a_worker_lost_in_mid_run(cluster, tmp_path):
    address, workers = cluster
    words = ["sweep", "--tactics=rdn", "--seeds=0-1", f"--scheduler={address}", "--out=out"]
    words += [f"--{name}={value}" for name, value in BLIND.items()]
    with subprocess.Popen([sys.executable, "-m", "pata", *words], cwd=tmp_path) as client:
        try:
            wait_for(lambda: client.poll() is not None or any(map(is_in_a_run, workers)))
            next(filter(is_in_a_run, workers)).kill()
            assert client.wait(timeout=300) == 0
        finally:
            client.kill()
    for seed in (0, 1):
        outcome = json.loads((tmp_path / "out" / "runs" / f"cartpole_rdn_{seed}.json").read_text())
        alone = pata.experiments.run(tactic="rdn", seed=seed, **BLIND)
        assert outcome["result"] == alone.to_dict()
    # The results came back over the wire: no worker wrote to the relative path.
    assert list(tmp_path.rglob("out")) == [tmp_path / "out"]


def test_a_daemonic_worker_can_run_a_job():
    """Dask's usual workers are daemons, which multiprocessing forbids to have children."""
    with multiprocessing.get_context("spawn").Pool(1) as daemons:
        outcome = daemons.apply(_execute_alone, [asdict(resolve(BLIND | {"tactic": "rdn"}))])
    assert outcome["result"] == pata.experiments.run(tactic="rdn", **BLIND).to_dict()


def is_in_a_run(worker):
    try:
        return any("--process-name" in child.cmdline() for child in worker.children())
    except psutil.NoSuchProcess:
        return False


def test_a_malformed_address_gets_one_message(tmp_path, capsys):
    assert main(["sweep", "--scheduler=nonsense://", f"--out={tmp_path}"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "nonsense" in message


def test_without_dask_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pata.PataError, match=r"\[dask\]"):
        pata.experiments.sweep(scheduler="nonsense://", **BLIND)


def test_local_workers_and_a_scheduler_exclude_each_other():
    with pytest.raises(pata.PataError, match="workers"):
        pata.experiments.sweep(scheduler="nonsense://", workers=2, **BLIND)
