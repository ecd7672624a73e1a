"""System identification on measured machines, beside ARX and jax-sysid.

python bench/machines.py DATA_FOLDER [--store FOLDER] [--only NAMES] [--jax-python PATH]

Each model learns from the training runs alone. It is given the first readings of a test run and
all its controls, and forecasts the rest. A figure is the RMSE of each output over the runs of one
test, averaged over the outputs. The peers fit each system of a family on its own. Seconds are CPU
seconds on one core, for all of a machine. Without the data's folder, simulated machines run.

jax-sysid needs an environment of its own: see requirements/bench.txt.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import pata
from measured_machines import MEASURED, Machine
from measuring import coverage, print_row, size, stored
from pata.models import ARX
from rigs import Array, Forecast
from simulated_machines import SIMULATED

_ARX_ORDERS, _SIMULATED_ORDER = (2, 4, 8, 16), 6
_LONG_ROWS, _LONG_SECONDS, _SHORT_SECONDS = 10_000, 300, 90  # jax-sysid's budgets
_TITLES = {
    "pata": ("pata", "coverage", "pata, s"),
    "arx": ("ARX",),
    "jax-sysid": ("jax-sysid", "jax-sysid, s"),
}


def _by_test(machine: Machine, values: Sequence[Array]) -> dict[str, list[Array]]:
    """The rows that are scored, of an array for each forecast."""
    found: dict[str, list[Array]] = {}
    for test, case, own in zip(machine.tests, machine.problem.forecasts, values, strict=True):
        found.setdefault(test, []).append(own[case.given :])
    return found


def rmse(machine: Machine, means: Sequence[Array]) -> dict[str, float]:
    errors = [
        mean - case.truth for mean, case in zip(means, machine.problem.forecasts, strict=True)
    ]
    return {
        test: machine.factor * float(np.sqrt(np.mean(np.concatenate(own) ** 2, axis=0)).mean())
        for test, own in _by_test(machine, errors).items()
    }


def ours(machine: Machine) -> dict[str, Any]:
    (configs, runs, cases), start = machine.problem, time.process_time()
    model = pata.MetaGP().fit(runs, configs if configs[0] else None)
    seconds = time.process_time() - start
    means, variances = zip(
        *(model.task(c.config or None).predict(c.hidden) for c in cases), strict=True
    )
    misses = _by_test(machine, [m - c.log.readings for m, c in zip(means, cases, strict=True)])
    covered = {t: coverage(misses[t], own) for t, own in _by_test(machine, variances).items()}
    return {"rmse": rmse(machine, means), "coverage": covered, "seconds": seconds}


def _best_arx(runs: Sequence[pata.Recording]) -> Callable[[Forecast], Array]:
    """With the order that best simulates the whole of the training runs."""
    logs, features = [(run.readings, run.controls) for run in runs], np.empty((len(runs), 0))
    given = max(_ARX_ORDERS)

    def error(model: ARX) -> float:
        gaps = [(model.forecast(features[0], y[:given], u) - y) / model.scale for y, u in logs]
        return float(np.mean(np.concatenate(gaps) ** 2))

    best = min((ARX.fit(logs, features, order, ridge=0) for order in _ARX_ORDERS), key=error)
    return lambda c: best.forecast(features[0], c.log.readings[: c.given], c.log.controls)


def arx(machine: Machine) -> dict[str, Any]:
    configs, runs, cases = machine.problem
    models = [_best_arx(own) for own in runs]
    return {"rmse": rmse(machine, [models[configs.index(case.config)](case) for case in cases])}


def _pin_to_one_core() -> None:
    """Else XLA's threads would spend CPU seconds on waiting for each other."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _run_jax_sysid(python: str, task: dict[str, Any]) -> dict[str, Array]:
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "task.npz"), Path(folder, "result.npz")
        np.savez(asked, **task)
        command = [
            python,
            str(Path(__file__).with_name("peers_sysid.py")),
            str(asked),
            str(answered),
        ]
        pin = None if sys.platform == "win32" else _pin_to_one_core
        if subprocess.run(command, stdout=subprocess.DEVNULL, preexec_fn=pin).returncode:
            raise SystemExit(
                f"jax-sysid failed under {python}; name an interpreter that has it with "
                "--jax-python, or leave it out with --parts pata arx"
            )
        with np.load(answered) as result:
            return dict(result)


def jax_sysid(python: str, machine: Machine) -> dict[str, Any]:
    """Its `progress` has the seconds and the figures of each model that took the lead."""
    configs, runs, cases = machine.problem
    is_long = sum(len(log) for own in runs for log in own) > _LONG_ROWS
    budget = size(_LONG_SECONDS if is_long else _SHORT_SECONDS, 0) / len(runs)
    results, histories = [], {}
    for config, logs in zip(configs, runs, strict=True):
        task: dict[str, Any] = {
            "order": machine.order,
            "is_linear": machine.is_linear,
            "seconds": budget,
        }
        task["readings"] = [log.readings for log in logs]
        task["controls"] = [log.controls for log in logs]
        own = {index: case for index, case in enumerate(cases) if case.config == config}
        for i, case in enumerate(own.values()):
            task[f"given_{i}"] = case.log.readings[: case.given]
            task[f"controls_{i}"] = case.log.controls
        results.append(result := _run_jax_sysid(python, task))
        for i, index in enumerate(own):
            histories[index] = result["seconds"], result[f"forecasts_{i}"]

    def figures(seconds: float) -> dict[str, float]:
        """When each system has had so many seconds."""
        known = (forecasts[times <= seconds] for _, (times, forecasts) in sorted(histories.items()))
        return rmse(machine, [forecasts[-1] for forecasts in known])

    times = np.unique(np.concatenate([result["seconds"] for result in results]))
    times = times[times >= max(result["seconds"][0] for result in results)]
    return {
        "rmse": figures(np.inf),
        "seconds": float(sum(result["total_seconds"] for result in results)),
        "progress": [(len(runs) * seconds, figures(seconds)) for seconds in times.tolist()],
    }


def _cells(results: dict[str, Any], test: str) -> list[str]:
    cells = []
    for result in results.values():
        cells.append(f"{result['rmse'][test]:.3g}")
        cells += [f"{result['coverage'][test]:.2f}"] if "coverage" in result else []
        cells += [f"{result['seconds']:.1f}"] if "seconds" in result else []
    if {"pata", "jax-sysid"} <= results.keys():
        goal, progress = results["pata"]["rmse"][test], results["jax-sysid"]["progress"]
        cells.append(next((f"{s:.1f}" for s, own in progress if own[test] <= goal), "never"))
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured logs")
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    parser.add_argument("--label", default="pata", help="names this version in the store")
    parser.add_argument("--only", nargs="+", choices=[*MEASURED, *SIMULATED], help="machines")
    parser.add_argument("--parts", nargs="+", choices=list(_TITLES), default=list(_TITLES))
    parser.add_argument("--jax-python", default=sys.executable, help="has jax-sysid")
    options = parser.parse_args()
    names = options.only or list(MEASURED if options.folder else SIMULATED)
    if not options.folder and (measured := [name for name in names if name in MEASURED]):
        parser.error(f"{measured[0]} is a measured machine; give the data's folder")
    calls: dict[str, Callable[[Machine], Any]] = {
        "pata": ours,
        "arx": arx,
        "jax-sysid": partial(jax_sysid, options.jax_python),
    }
    parts = [part for part in _TITLES if part in options.parts]
    titles = [title for part in parts for title in _TITLES[part]]
    titles += ["jax-sysid reaches pata after, s"] * ({"pata", "jax-sysid"} <= {*parts})
    print_row("machine", *titles, is_header=True)
    for name in names:
        if name in MEASURED:
            machine = MEASURED[name](options.folder)
        else:
            machine = Machine(SIMULATED[name](0), _SIMULATED_ORDER)
        results = {}
        for part in parts:
            store = options.store and options.store / (options.label if part == "pata" else "peers")
            results[part] = stored(store, f"{name} {part}", partial(calls[part], machine))
        for test in (tests := dict.fromkeys(machine.tests)):
            words = name, test * (len(tests) > 1), machine.unit
            print_row(", ".join(filter(None, words)), *_cells(results, test))


if __name__ == "__main__":
    pata.set_num_threads(1)
    with threadpool_limits(1):
        main()
