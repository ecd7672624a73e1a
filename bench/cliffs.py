"""Sizes at which a study could become slow: python bench/cliffs.py [ROW ...]

It uses only the interface of the first release, so it can also time a build of that. Times are the
CPU's, on one thread.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pata
from measuring import once, print_row
from shapes import cartpole_study

ENV = pata.envs.make("cartpole")
Work = Callable[[], Any]


def configs(count: int, seed: int = 0) -> list[dict[str, float]]:
    rows = np.random.default_rng(seed).uniform(0.3, 3.5, (count, 2)).tolist()
    return [{"mass": mass, "length": length} for mass, length in rows]


def told(count: int, steps: int = 30, space: Any = ENV.space, **options: Any) -> pata.Study:
    study = pata.Study(space, seed=0, **options)
    for config in configs(count):
        study.tell(config, ENV.run(config, ENV.controls(0, steps)))
    return study


def error(study: pata.Study, seed: int = 0) -> float:
    """The zero-shot nRMSE of single steps, on 25 systems."""
    side, model = np.linspace(0.3, 3.5, 5).tolist(), study.model
    tests = [{"mass": mass, "length": length} for mass in side for length in side]
    runs: list[Any] = [ENV.run(config, ENV.controls(seed)) for config in tests]
    scale = np.concatenate([np.diff(run.states, axis=0) for run in runs]).std(axis=0)
    gaps = (
        model.task(config).step(run.states[:-1], run.controls).mean - run.states[1:]
        for config, run in zip(tests, runs, strict=True)
    )
    return float(np.mean([np.sqrt(np.mean((gap / scale) ** 2)) for gap in gaps]))


def fitted(study: pata.Study) -> pata.Study:
    _ = study.model
    return study


def after_failures() -> Work:
    study = told(10)
    for config in configs(100, seed=1):
        study.fail(config)
    return study.ask


def curves(count: int, points: int = 12) -> pata.Study:
    study, x, rng = (
        pata.Study(ENV.space, seed=0),
        np.linspace(0, 3, points),
        np.random.default_rng(0),
    )
    for c in configs(count):
        study.tell(c, pata.Samples(x, rng.normal(c["mass"] * np.sin(x / c["length"] ** 0.5), 0.05)))
    return study


def report(study: pata.Study) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pata.report.write(study, Path(folder) / "page.html")


def steps() -> Work:
    task, rows = (
        told(10).model.task(configs(1, 2)[0]),
        np.random.default_rng(0).normal(size=(500, 5)),
    )
    task.step(rows[:1, :4], rows[:1, 4:])
    return lambda: [task.step(rows[:, :4], rows[:, 4:]) for _ in range(10)]


def recordings(count: int, rows: int) -> Work:
    from rigs import pendulum

    study, rng = pata.Study(pata.Space({"m": (0.5, 2), "b": (0.1, 0.6)})), np.random.default_rng(0)
    for m, b in rng.uniform([0.5, 0.1], [2, 0.6], (count, 2)).tolist():
        study.tell({"m": m, "b": b}, pendulum(m, b, rng, steps=rows).log)
    return study.ask


def goals(count: int) -> Work:
    study = pata.Study(ENV.space, goal=pata.Maximize(), seed=0)
    for config in configs(count):
        study.tell(config, np.sin(config["mass"]) * np.cos(config["length"]))
    return study.ask


def asking(*arguments: Any, **options: Any) -> Work:
    study = told(*arguments, **options)
    return lambda: study.ask() and study


ROWS: dict[str, Callable[[], Work]] = {
    "study": lambda: cartpole_study,
    **{f"ask-{count}-tasks": partial(asking, count) for count in (10, 20, 40, 80, 130, 140)},
    "batch-of-96": lambda: partial(told(10).ask_batch, 96),
    "100-failures": after_failures,
    "probe-of-3000": lambda: partial(
        told(10, probe=(np.zeros(4), ENV.controls(0, 3000))).ask_batch, 4
    ),
    "pool-of-100000": lambda: told(10, space=pata.Pool(configs(100_000, 1))).ask,
    "300-steps": partial(asking, 10, 300),
    "fit-100-tasks": lambda: partial(fitted, told(100)),
    "report-100-tasks": lambda: partial(report, told(100)),
    "fit-100-curves": lambda: partial(fitted, curves(100)),
    "validate-100-curves": lambda: curves(100).validate,
    "report-100-curves": lambda: partial(report, curves(100)),
    "step-5000-rows": steps,
    **{
        f"curves-{n}x{p}": lambda n=n, p=p: curves(n, p).ask
        for n, p in ((15, 12), (150, 12), (15, 120))
    },
    **{f"recordings-{n}x{r}": partial(recordings, n, r) for n, r in ((6, 60), (60, 60), (6, 600))},
    **{f"goal-{count}": partial(goals, count) for count in (30, 300)},
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pata.set_num_threads(1)
    told(2).ask()  # Imports are not timed.
    print_row("work", "seconds", "MB", "nRMSE", is_header=True)
    for name in sys.argv[1:] or ROWS:
        work, start = ROWS[name](), time.process_time()
        found, seconds = once(work), time.process_time() - start
        is_scored = isinstance(found.result, pata.Study) and "curves" not in name
        print_row(
            name,
            f"{seconds:.3g}",
            f"{found.megabytes:.0f}",
            f"{error(found.result):.4f}" if is_scored else "",
        )
