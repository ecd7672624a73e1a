"""Systems x tactics x seeds, resumably."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pata._checks import as_count, as_list
from pata._errors import InputError, StorageError, warn
from pata._files import as_path, make_folder, read_json, write_json, write_text
from pata.experiments._comparison import Key, Sweep
from pata.experiments._presets import idle_settings, resolve
from pata.experiments._result import Result
from pata.experiments._settings import Settings, checked
from pata.experiments._workers import Job, Outcome, run_locally, run_on_dask
from pata.gp import _native

FORMAT = 1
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
    """Run every system with every tactic and seed. `settings` are those of `run`.

    The default system is cart-pole, or the model in `mjcf`.

    With `out`, each run is stored as it finishes, and a later call runs only what is missing or
    failed. The runs go to `workers` local processes (by default one per core), or to the Dask
    `scheduler` at that address. `on_run(done, total, label)` reports progress.
    """
    if scheduler is not None and workers is not None:
        raise InputError("workers has no effect with a scheduler, which brings its own")
    workers = _native.usable_cores() if workers is None else as_count("workers", workers)
    common = checked(settings)
    if envs is None:
        envs = "mjcf" if "mjcf" in common else "cartpole"
    jobs = _plan(common, {"env": envs, "tactic": tactics, "seed": seeds})
    folder = None if out is None else _Folder(as_path("out", out), common)
    outcomes = {} if folder is None else folder.finished(jobs)
    missing = [key for key in jobs if key not in outcomes]
    todo = [jobs[key] for key in missing]
    if scheduler is not None and todo:
        finishing = run_on_dask(todo, scheduler)
    else:
        finishing = run_locally(todo, workers, max(_native.core.num_threads() // workers, 1))
    for index, outcome in finishing:
        key = missing[index]
        outcomes[key] = outcome
        if folder is not None:
            folder.store(key, outcome)
        if "error" in outcome:
            warn(f"the run {key} failed: {outcome['error']}")
        if on_run is not None:
            on_run(len(outcomes), len(jobs), str(key))
    result = collect({key: outcomes[key] for key in jobs})
    if folder is not None:
        folder.summarise(result, draw=next(iter(jobs.values()))["draw_plots"])
    return result


def collect(outcomes: Mapping[Key, Outcome]) -> Sweep:
    return Sweep(
        results={k: Result.from_dict(o["result"]) for k, o in outcomes.items() if "result" in o},
        failures={k: o["error"] for k, o in outcomes.items() if "error" in o},
        warnings={k: o["warnings"] for k, o in outcomes.items() if o["warnings"]},
    )


def _plan(common: dict[str, Any], axes: Mapping[str, Any]) -> dict[Key, Job]:
    """Checks every run's settings before any starts."""
    from pata.experiments._setup import check_settings

    values = []
    for name, given in axes.items():
        if name in common:
            raise InputError(f"a sweep takes {_AXES[name]}, not {name}")
        listed = [given] if isinstance(given, str) else as_list(_AXES[name], given, f"{name}s")
        if not listed or None in listed:
            raise InputError(f"{_AXES[name]} is {listed}; it needs at least one {name}")
        values.append(list(dict.fromkeys(checked({name: value})[name] for value in listed)))
    plan = {
        Key(*key): resolve(common | Key(*key)._asdict(), quiet=True)
        for key in itertools.product(*values)
    }
    kinds = [settings for key, settings in plan.items() if key.seed == values[2][0]]
    for settings in kinds:
        check_settings(settings)
    for name, reason in idle_settings(kinds[0]).items():
        if name in common and all(name in idle_settings(settings) for settings in kinds):
            warn(f"{name} has no effect {reason}")
    return {key: asdict(settings) for key, settings in plan.items()}


class _Folder:
    """sweep.json holds the shared settings, and runs/ one file for each run."""

    def __init__(self, path: Path, common: dict[str, Any]) -> None:
        self._path, manifest = path, path / "sweep.json"
        make_folder(path / "runs")
        if manifest.exists():
            read_json(manifest, "sweep", FORMAT)
        for file in sorted((path / "runs").glob("[!.]*.json")):
            if "result" in (outcome := read_outcome(file)):
                own = {name: outcome[name] for name in Key._fields}
                stored = asdict(Settings()) | outcome["result"]["settings"]
                self._require_same(stored, asdict(resolve(common | own, quiet=True)))
        write_json(manifest, {"format": FORMAT, "settings": common})

    def finished(self, jobs: Mapping[Key, Job]) -> dict[Key, Outcome]:
        outcomes = {}
        for key in jobs:
            if self._file(key).exists() and "result" in (outcome := read_outcome(self._file(key))):
                outcomes[key] = outcome
        return outcomes

    def store(self, key: Key, outcome: Outcome) -> None:
        write_json(self._file(key), {"format": FORMAT, **key._asdict(), **outcome})

    def summarise(self, result: Sweep, *, draw: bool) -> None:
        write_text(self._path / "table.csv", result.to_csv())
        if draw and (curves := result.curves()):
            from pata.report import _plots  # Matplotlib is slow to import.

            _plots.save(_plots.sweep_curves(curves), self._path / "curves.png")

    def _file(self, key: Key) -> Path:
        return self._path / "runs" / f"{key.env}_{key.tactic}_{key.seed}.json"

    def _require_same(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        for name, value in wanted.items():
            if name != "draw_plots" and stored[name] != value:
                raise InputError(
                    f"{self._path} holds runs with {name} = {stored[name]!r}, not {value!r}; "
                    "runs of different settings cannot be compared, so use another folder"
                )


def read_sweep(folder: Path) -> Sweep:
    read_json(folder / "sweep.json", "sweep", FORMAT)
    outcomes = map(read_outcome, sorted((folder / "runs").glob("[!.]*.json")))
    return collect({Key(*(outcome[name] for name in Key._fields)): outcome for outcome in outcomes})


def read_outcome(path: Path) -> Outcome:
    outcome = read_json(path, "sweep run", FORMAT)
    try:
        collect({Key(*(outcome[name] for name in Key._fields)): outcome})
    except (KeyError, TypeError) as error:
        raise StorageError(f"{path} is damaged ({error!r}); delete it to run it again") from None
    return outcome
