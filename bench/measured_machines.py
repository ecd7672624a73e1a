"""Measured machines of nonlinearbenchmark.org and DaISy, with their official splits."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas

import pata
from measuring import size
from rigs import Forecast, Problem, one_machine

_GIVEN = 50  # readings of each test run, unless a machine has its own rule


class Machine(NamedTuple):
    problem: Problem
    order: int  # which jax-sysid is told
    unit: str = ""
    factor: float = 1.0  # from the log's unit to that one
    tests: tuple[str, ...] = ("test",)  # names each forecast; those of one name share a figure
    is_linear: bool = False  # whether jax-sysid goes without a network


def _recording(rows: Any, time: str = "seconds") -> pata.Recording:
    rows = rows.iloc[: size(None, 440)]
    readings, controls = (rows.filter(regex=rf"^{name}\d*$").to_numpy() for name in "yu")
    return pata.Recording(rows[time], readings, controls)


def _split(file: Path, tests: tuple[str, ...] = ("test",), given: int = _GIVEN) -> Problem:
    runs = {split: _recording(rows) for split, rows in pandas.read_csv(file).groupby("split")}
    return one_machine(
        runs["train"], [Forecast({}, runs[t], given, runs[t].readings) for t in tests]
    )


def silverbox(folder: Path) -> Machine:
    """Wigren and Schoukens. The arrow goes beyond the amplitudes of the training run."""
    problem = _split(folder / "logs/silverbox.csv.gz", ("test_multisine", "test_arrow"))
    return Machine(problem, 2, "mV", 1e3, ("multisine", "arrow"))


def wiener_hammerstein(folder: Path) -> Machine:
    """Schoukens, Suykens and Ljung."""
    return Machine(_split(folder / "logs/wiener_hammerstein.csv.gz"), 6, "mV", 1e3)


def emps(folder: Path) -> Machine:
    """Janot, Gautier and Brunot. The set point of its closed loop is left out."""
    return Machine(_split(folder / "logs/emps.csv.gz", given=20), 2, "mm", 1e3)


def cascaded_tanks(folder: Path) -> Machine:
    """Schoukens and others."""
    return Machine(_split(folder / "logs/cascaded_tanks.csv"), 2, "V")


def hair_dryer(folder: Path) -> Machine:
    """De Moor's DaISy. It is learned from the first half."""
    frame = pandas.read_csv(folder / "logs/daisy_dryer.csv")
    halves = frame.iloc[: len(frame) // 2], frame.iloc[len(frame) // 2 :]
    training, test = (_recording(half, "step") for half in halves)
    return Machine(one_machine(training, [Forecast({}, test, _GIVEN, test.readings)]), 4)


def steering_mirror(folder: Path) -> Machine:
    """Floren and others. Each amplitude is one system of a family."""
    problem = Problem([], [], [])
    for millivolts, rows in pandas.read_csv(folder / "logs/steering_mirror.csv.gz").groupby(
        "millivolts"
    ):
        config = {"millivolts": float(millivolts)}
        training, tests = (
            [_recording(run) for _, run in rows[rows.split == split].groupby("run")]
            for split in ("train", "test")
        )
        problem.configs.append(config)
        problem.runs.append(training)
        problem.forecasts.extend(Forecast(config, log, 100, log.readings) for log in tests)
    names = tuple(f"{case.config['millivolts']:.0f} mV" for case in problem.forecasts)
    return Machine(problem, 28, "µm", tests=names, is_linear=True)


MEASURED: dict[str, Callable[[Path], Machine]] = {
    "silverbox": silverbox,
    "wiener-hammerstein": wiener_hammerstein,
    "emps": emps,
    "tanks": cascaded_tanks,
    "dryer": hair_dryer,
    "mirror": steering_mirror,
}
