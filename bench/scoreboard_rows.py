"""The rows of the scoreboard. Each makes a trial from the data's folder and a seed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import measured_families as measured
import pata
import plain_results as plain
import rigs
from curves import CurveTrial
from dynamics import LogTrial, SpringChain, TrajectoryTrial
from measured_machines import Machine, cascaded_tanks, hair_dryer
from simulated_machines import SIMULATED
from synthetic_families import SHAPES, synthetic

CURVES, PLAIN, TRAJECTORIES, LOGS = "curves", "plain results", "trajectories", "logs"


class Trial(Protocol):
    def ours(self) -> dict[str, Any]:
        """The lists `rmse` and `coverage`, zero-shot first; and the fit's `seconds`."""

    def peers(self) -> dict[str, list[float]]:
        """Each peer's `rmse`."""


class Row(NamedTuple):
    kind: str
    trial: Callable[[Any, int], Trial]
    seeds: int
    is_measured: bool


def _family(kind: str, read: Callable[[Path], measured.Family], *, is_measured: bool) -> Row:
    once = cache(read)
    return Row(kind, lambda folder, seed: CurveTrial(once(folder), seed), 10, is_measured)


def _curves(read: Callable[[Path], measured.Family], **changes: Any) -> Row:
    return _family(CURVES, lambda folder: replace(read(folder), **changes), is_measured=True)


def _synthetic_curves(number: int) -> Row:
    return _family(CURVES, lambda _: synthetic(number)[1], is_measured=False)


def _results(read: Callable[[Path, int], measured.Family], training: int) -> Row:
    return _family(PLAIN, lambda folder: read(folder, training), is_measured=True)


def _simulated_results(name: str, training: int) -> Row:
    return _family(PLAIN, lambda _: plain.simulated(name, training), is_measured=False)


def _trajectories(make: Callable[[], Any]) -> Row:
    return Row(TRAJECTORIES, lambda _, seed: TrajectoryTrial(make(), seed), 4, False)


def _simulated_logs(make: Callable[[int], rigs.Problem], seeds: int = 4) -> Row:
    return Row(LOGS, lambda _, seed: LogTrial([make(seed)]), seeds, False)


def _measured_logs(read: Callable[[Path], list[rigs.Problem]]) -> Row:
    return Row(LOGS, lambda folder, _: LogTrial(read(folder)), 1, True)


def _measured_machine(read: Callable[[Path], Machine]) -> Row:
    return _measured_logs(lambda folder: [read(folder).problem])


_OTHER_CURVES = measured.buildings, measured.sleep, measured.warfarin, measured.remifentanil
_SIMULATORS = "cartpole", "cartpole-noisy", "pendubot"
_SIZES = {
    plain.arylation: (30, 300),
    plain.barrel: (9, 60),
    plain.buchwald: (100,),
    plain.suzuki: (30,),
    plain.catalysts: (40,),
    plain.frameworks: (40,),
}
ROWS: dict[str, Row] = {
    **{read.__name__: _curves(read) for read in (*measured.MEASURED.values(), *_OTHER_CURVES)},
    "airfoil, one point each": _curves(measured.airfoil, training=30, points=1),
    "soybean, one point each": _curves(measured.soybean, training=16, points=1),
    **{f"{shape} curves": _synthetic_curves(number) for number, shape in enumerate(SHAPES)},
    **{f"{r.__name__}, {n}": _results(r, n) for r, sizes in _SIZES.items() for n in sizes},
    **{
        f"{name}, {count}": _simulated_results(name, count)
        for name, count in (("noise", 9), ("Branin", 20), ("Friedman", 50), ("cliff", 60))
    },
    **{env: _trajectories(partial(pata.envs.make, env)) for env in _SIMULATORS},
    "spring chain": _trajectories(SpringChain),
    "pendulums": _simulated_logs(rigs.fleet),
    "late pendulums": _simulated_logs(partial(rigs.fleet, delay=2)),
    **{name: _simulated_logs(plant) for name, plant in rigs.PLANTS.items()},
    **{name: _simulated_logs(machine, seeds=2) for name, machine in SIMULATED.items()},
    "battery": _measured_logs(rigs.battery),
    "ball drops": _measured_logs(rigs.ball_drops),
    "cascaded tanks": _measured_machine(cascaded_tanks),
    "hair dryer": _measured_machine(hair_dryer),
}
