"""Systems x tactics x seeds, resumably."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pata.envs import ModelFiles, System, identity
from pata.experiments._comparison import Key, Sweep
from pata.experiments._presets import idle_settings, resolve
from pata.experiments._settings import checked
from pata.experiments._setup import check_settings, make_system
from pata.experiments._sweep_folder import SweepFolder, collect
from pata.experiments._workers import Job, run_locally, run_on_dask
from pata.gp import native
from pata.support import (
    InputError,
    SettingWarning,
    StudyWarning,
    as_count,
    as_list,
    as_path,
    require_function,
    warn,
)

_AXES = {"env": "envs", "tactic": "tactics", "seed": "seeds"}


def sweep(
    envs: Iterable[str] | str | None = None,
    tactics: Iterable[str] | str = ("auto", "gscs", "lhs"),
    seeds: Iterable[int] = range(5),
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    on_run: Callable[[int, int, str], object] | None = None,
    **settings: Any,
) -> Sweep:
    """Run every system with every tactic and seed, as `pata sweep` does, and return the `Sweep`.

    envs: names of built-in systems. The default is cart-pole, or the model in `mjcf`.
    tactics: names of tactics.
    seeds: whole numbers.
    out: a folder that gets each run as it ends. A later call runs only what is missing or failed.
    workers: how many local processes to use; by default one per core.
    scheduler: the address of a Dask scheduler to use in their place.
    on_run: a function of (done, total, label) that is called as each run ends.
    settings: those of `run`.
    """
    if on_run is not None:
        require_function("on_run", on_run, "done", "total", "label")
    if scheduler is not None and workers is not None:
        raise InputError("workers has no effect with a scheduler, which brings its own")
    workers = native.usable_cores() if workers is None else as_count("workers", workers)
    common = checked(settings)
    if envs is None:
        envs = "mjcf" if "mjcf" in common else "cartpole"
    jobs, model = _plan(common, {"env": envs, "tactic": tactics, "seed": seeds})
    folder = None if out is None else SweepFolder(as_path("out", out), common, model)
    outcomes = {} if folder is None else folder.finished(jobs)
    missing = [key for key in jobs if key not in outcomes]
    todo = [jobs[key] for key in missing]
    if scheduler is not None and todo:
        finishing = run_on_dask(todo, scheduler)
    else:
        finishing = run_locally(todo, workers, max(native.core.num_threads() // workers, 1))
    for index, outcome in finishing:
        key = missing[index]
        outcomes[key] = outcome
        if folder is not None:
            folder.store(key, outcome)
        if "error" in outcome:
            warn(f"the run {key} failed: {outcome['error']}", StudyWarning)
        if on_run is not None:
            on_run(len(outcomes), len(jobs), str(key))
    result = collect({key: outcomes[key] for key in jobs})
    if folder is not None:
        folder.summarise(result, draw=next(iter(jobs.values()))["draw_plots"])
    return result


def _plan(common: dict[str, Any], axes: Mapping[str, Any]) -> tuple[dict[Key, Job], dict[str, str]]:
    """The jobs, and the `identity` of any own model. All are checked before any run starts."""
    values = []
    for name, given in axes.items():
        if name in common:
            raise InputError(f"a sweep takes {_AXES[name]}, not {name}")
        is_one = isinstance(given, str | System)
        listed = [given] if is_one else as_list(_AXES[name], given, f"{name}s")
        if any(isinstance(value, System) for value in listed):
            raise InputError(
                "a sweep runs in other processes, so it takes systems by name, or mjcf and vary; "
                "for a system object, call pata.experiments.run in a loop"
            )
        if not listed or None in listed:
            raise InputError(f"{_AXES[name]} is {listed}; it needs at least one {name}")
        values.append(list(dict.fromkeys(checked({name: value})[name] for value in listed)))
    plan = {
        Key(*key): resolve(common | Key(*key)._asdict(), quiet=True)
        for key in itertools.product(*values)
    }
    kinds = [settings for key, settings in plan.items() if key.seed == values[2][0]]
    for settings in kinds:
        check_settings(settings, system := make_system(settings))
    for name, reason in idle_settings(kinds[0]).items():
        if name in common and all(name in idle_settings(settings) for settings in kinds):
            warn(f"{name} has no effect {reason}", SettingWarning)
    # Each job brings the model's files, so no worker can run a stale or edited copy.
    files = {"files": ModelFiles.read(as_path("mjcf", common["mjcf"]))} if "mjcf" in common else {}
    jobs = {key: asdict(settings) | files for key, settings in plan.items()}
    return jobs, identity(system) if "mjcf" in common else {}
