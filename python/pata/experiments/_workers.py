"""Runs jobs on local processes or on Dask."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

import loky

from pata.envs import ModelFiles
from pata.support import InputError, PataError, PataWarning, missing_extra

Job = dict[str, Any]  # the settings of one run, and any "files" of its model
Outcome = dict[str, Any]  # "result" or "error", and "warnings"
_ATTEMPTS = 2  # A lost worker may be the job's fault, or the machine's.
_THREAD_VARIABLES = (
    "PATA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


def execute(job: Job) -> Outcome:
    """Never raises: one failed run must not end a sweep."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PataWarning)
        try:
            outcome: Outcome = {"result": _result_of(job)}
        except Exception as error:
            outcome = {"error": f"{type(error).__name__}: {error}"}
    messages = [str(entry.message) for entry in caught if issubclass(entry.category, PataWarning)]
    return outcome | {"warnings": messages}


def _result_of(job: Job) -> dict[str, Any]:
    from pata.experiments._run import Experiment
    from pata.experiments._settings import Settings

    settings = {name: value for name, value in job.items() if name != "files"}
    if (files := job.get("files")) is None:
        return Experiment(Settings(**settings)).run().to_dict()
    with tempfile.TemporaryDirectory() as folder:
        # What the model names by an absolute path is still read from this machine.
        if ModelFiles.read(copy := files.write(Path(folder))).identity("") != files.identity(""):
            raise InputError(
                f"{job['mjcf']} names a file by an absolute path, and this worker's copy differs"
            )
        settings["mjcf"] = str(copy)
        result = Experiment(Settings(**settings)).run().to_dict()
    result["settings"]["mjcf"] = job["mjcf"]
    return result


def run_locally(jobs: Sequence[Job], workers: int, threads: int) -> Iterator[tuple[int, Outcome]]:
    """Yields (index, outcome) as the jobs finish.

    Each process has a pool of its own: a lost one breaks its pool, and so says which job it held.
    """

    def new_pool() -> Any:
        environment = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        return loky.ProcessPoolExecutor(
            1, env=environment, initializer=_prepare, initargs=(os.getpid(),)
        )

    pools = [new_pool() for _ in range(min(workers, len(jobs)))]
    waiting, idle = deque((index, 1) for index in range(len(jobs))), list(range(len(pools)))
    running: dict[Future[Outcome], tuple[int, int, int]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                slot, (index, attempt) = idle.pop(), waiting.popleft()
                try:
                    future = pools[slot].submit(execute, jobs[index])
                except loky.BrokenProcessPool:
                    pools[slot] = new_pool()
                    future = pools[slot].submit(execute, jobs[index])
                running[future] = slot, index, attempt
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, index, attempt = running.pop(future)
                idle.append(slot)
                if future.exception() is None:
                    yield index, future.result()
                elif attempt < _ATTEMPTS:
                    waiting.appendleft((index, attempt + 1))
                else:
                    yield index, _failure(f"its worker process was lost {_ATTEMPTS} times")
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def run_on_dask(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, Outcome]]:
    """The scheduler hands a lost worker's jobs to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise missing_extra("a Dask scheduler", "dask") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PataError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(_execute_alone, job, pure=False): i for i, job in enumerate(jobs)}
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = _failure(f"{type(error).__name__}: {error}")
            yield futures[future], outcome


def _execute_alone(job: Job) -> Outcome:
    """A Dask worker has a thread per core, and recording warnings is not safe across threads."""
    multiprocessing.current_process().daemon = False  # or it could not start a process
    [(_, outcome)] = run_locally([job], workers=1, threads=1)
    return outcome


def _failure(cause: str) -> Outcome:
    return {"error": cause, "warnings": []}


def _prepare(parent: int) -> None:
    """A worker leaves Ctrl-C and standard output to its parent, and ends if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
