"""Runs jobs on local processes or on Dask. A job and its outcome are plain JSON values."""

import json
import os
import queue
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pata._errors import PataError, PataWarning, missing_extra

Job = dict[str, Any]  # the settings of one run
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
            from pata.experiments._run import Experiment
            from pata.experiments._settings import Settings

            outcome: Outcome = {"result": Experiment(Settings(**job)).run().to_dict()}
        except Exception as error:
            outcome = {"error": f"{type(error).__name__}: {error}"}
    messages = [str(entry.message) for entry in caught if issubclass(entry.category, PataWarning)]
    return outcome | {"warnings": messages}


class _Worker:
    """A fresh interpreter that answers a line with a line.

    Unlike multiprocessing's, it does not import the user's script again, and its loss says which
    job it held.
    """

    def __init__(self, threads: int) -> None:
        self._environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: Job) -> Outcome:
        for _ in range(_ATTEMPTS):
            if (process := self._started()) is None:
                break
            assert process.stdout is not None
            with suppress(OSError, ValueError):
                print(json.dumps(job), file=process.stdin, flush=True)
                outcome: Outcome = json.loads(process.stdout.readline())
                return outcome
            self._end()
        return {"error": f"its worker process was lost {_ATTEMPTS} times", "warnings": []}

    def close(self) -> None:
        self._closed = True
        self._end()

    def _started(self) -> "subprocess.Popen[str] | None":
        with self._lock:
            if self._process is None and not self._closed:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=self._environment,
                )
            return self._process

    def _end(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()


def run_locally(jobs: Sequence[Job], workers: int, threads: int) -> Iterator[tuple[int, Outcome]]:
    """Yields (index, outcome) as the jobs finish."""
    waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[int, Outcome]] = queue.SimpleQueue()
    for index in range(len(jobs)):
        waiting.put(index)

    def serve(worker: _Worker) -> None:
        with suppress(queue.Empty):
            while True:
                index = waiting.get_nowait()
                try:
                    outcome = worker.run(jobs[index])
                except OSError as error:
                    outcome = {"error": f"no worker could start: {error}", "warnings": []}
                finished.put((index, outcome))

    pool = [_Worker(threads) for _ in range(min(workers, len(jobs)))]
    try:
        for worker in pool:
            threading.Thread(target=serve, args=(worker,), daemon=True).start()
        for _ in jobs:
            yield finished.get()
    finally:
        for worker in pool:
            worker.close()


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
                outcome = {"error": f"{type(error).__name__}: {error}", "warnings": []}
            yield futures[future], outcome


def _execute_alone(job: Job) -> Outcome:
    """A Dask worker has a thread per core, and recording warnings is not safe across threads."""
    worker = _Worker(threads=1)
    try:
        return worker.run(job)
    finally:
        worker.close()


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the answers.
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            lines.put(line)
        os._exit(0)  # The parent is gone, perhaps killed: do not go on as an orphan.

    threading.Thread(target=listen, daemon=True).start()
    while True:
        print(json.dumps(execute(json.loads(lines.get()))), file=answers, flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve()
    os._exit(130)
