"""`pata control`"""

import argparse
import hashlib
import runpy
from collections.abc import Callable
from typing import Any

from pata import envs, experiments
from pata.cli._output import cell, print_json, print_table
from pata.support import InputError, as_count, as_option, as_path, progress, read_bytes
from pata.tasks import Real

_OWN_FLAGS = ("vary", "cost", "control_step", "periodic")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--env", help="a built-in task: cartpole (the default), pendubot or arm")
    add("--trials", type=int, default=8, help="how many systems to train on (default: 8)")
    add("--episode-length", type=int, metavar="N", help="the steps of each trial")
    add("--horizon", type=int, metavar="N", help="the steps that each plan looks ahead")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--out", metavar="DIR", help="the folder for the results, from which a run resumes")
    add = parser.add_argument_group("a MuJoCo model of your own").add_argument
    add("--mjcf", metavar="FILE", help="the model")
    add("--vary", nargs="+", action="extend", metavar="NAME=LOW:HIGH", help="as for `pata run`")
    add(
        "--cost",
        metavar="FILE",
        help="a Python file, which is run. It defines cost(states, controls), and may define "
        "success(states)",
    )
    add("--control-step", type=float, metavar="X", help="the seconds for which a control is held")
    add("--periodic", metavar="A,B", help="the hinges whose angles repeat after a turn")


def execute(options: argparse.Namespace) -> None:
    task, settings = _built_in(options) if options.mjcf is None else _own(options)
    if options.episode_length is not None:
        task.steps = as_count("--episode-length", options.episode_length, least=5, most=100_000)
    if options.horizon is not None:
        task.horizon = as_count("--horizon", options.horizon, most=1000)
    settings |= {"episode_length": task.steps, "horizon": task.horizon}
    settings["seed"], trials = (
        as_count("--seed", options.seed, least=0),
        as_count("--trials", options.trials, least=2),
    )
    out = None if options.out is None else as_path("--out", options.out)
    with progress("trial", trials, is_eager=True) as advance:
        result = experiments.ControlStudy(task, settings, out).run(
            trials, lambda entry: advance(cell({k: v for k, v in entry.items() if v is not None}))
        )
    if options.json:
        print_json(result)
        return
    print_table(
        ["trial", "system", "seconds of training", "first trials that succeed", "their cost"],
        ([index, *entry.values()] for index, entry in enumerate(result["rounds"], start=1)),
    )
    print("Nothing was saved; --out DIR keeps results." if out is None else f"Results are in {out}")


def _built_in(options: argparse.Namespace) -> tuple[envs.ControlTask, dict[str, Any]]:
    for flag in (flag for flag in _OWN_FLAGS if getattr(options, flag) is not None):
        raise InputError(f"--{flag.replace('_', '-')} has no effect without --mjcf")
    name = as_option("--env", options.env or "cartpole", envs.CONTROL_TASKS)
    return envs.CONTROL_TASKS[name](), {"env": name}


def _own(options: argparse.Namespace) -> tuple[envs.ControlTask, dict[str, Any]]:
    if options.env or not (options.vary and options.cost):
        raise InputError("--mjcf needs --vary and --cost, and takes the place of --env")
    ranges, path = experiments.as_ranges("--vary", options.vary), as_path("--cost", options.cost)
    digest = hashlib.sha256(read_bytes(path)).hexdigest()
    try:
        defined: dict[str, Callable[..., Any]] = runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} fails when it is run: {error!r}") from error
    if "cost" not in defined:
        raise InputError(f"{path} defines no function cost(states, controls)")
    system = envs.from_mjcf(
        options.mjcf,
        {name: Real(low, high, log=bool(log)) for name, (low, high, *log) in ranges.items()},
        step=options.control_step,
        periodic=options.periodic and options.periodic.split(","),
    )
    settings = {"env": "mjcf", "vary": ranges, "cost_sha256": digest, **envs.identity(system)}
    return envs.ModelFileTask(system, defined["cost"], defined.get("success")), settings
