"""The output folder of a run, from which it resumes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock

from pata.experiments._result import FORMAT, Result, Round, result_from
from pata.experiments._settings import Settings
from pata.experiments._setup import study_arguments
from pata.study import Study, StudyFile, state_of
from pata.support import (
    InputError,
    StorageError,
    decoding,
    make_folder,
    read_json,
    remove_summary,
    to_json,
    write_json,
)
from pata.tasks import Space, schema_of

RESULTS = "results.json"
STUDY = "study.pata"
_PLOTS = (
    "configurations",
    "latent_space",
    "learning_curve",
    "task_errors",
    "utility",
    "secs_regions",
)


def read_result(folder: Path) -> Result:
    with decoding(folder / RESULTS, "results"):
        return result_from(read_json(folder / RESULTS, "results", FORMAT))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps a second run out. A kill releases the lock."""
    make_folder(folder)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise StorageError(
            f"another run is using {folder}; wait for it, or use another folder"
        ) from None
    except OSError as error:
        raise StorageError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # On Windows the lock removes its file itself.
            Path(lock.lock_file).unlink()
        lock.release()


def open_run(folder: Path, fresh: Result, space: Space, settings: Settings) -> tuple[Result, Study]:
    """What the folder holds, if that is the same run; a larger budget carries it on."""
    path = folder / STUDY
    stored = read_result(folder) if (folder / RESULTS).exists() else None
    longer = stored is not None and _is_longer(folder, stored, fresh)
    if StudyFile(path).is_vacant():
        if longer:
            _drop_plots(folder)
        write_json(folder / RESULTS, fresh.to_dict())
        return fresh, Study(space, **study_arguments(settings, space), path=path)
    if stored is None:
        raise InputError(
            f"{path} has no {RESULTS} beside it, so it is not a run's; use another folder"
        )
    study = Study.open(path, feasible=space.feasible)
    if schema_of(state_of(study).setup.space) != schema_of(space):
        raise InputError(f"{folder} holds a run in another space; use another folder")
    configs = [config for entry in stored.rounds for config in entry.configs]
    if [task.config for task in study.tasks[: len(configs)]] != configs:
        raise StorageError(
            f"{path} lacks tasks that {RESULTS} lists, so they are not of one run; "
            "use another folder"
        )
    result = replace(stored, settings=fresh.settings)
    if longer and stored.stopped == "budget":
        rounds = stored.rounds[:]
        if rounds and settings.evaluation is not True:  # It is no longer the final round.
            rounds[-1] = Round(rounds[-1].configs, rounds[-1].failed)
        result = replace(result, rounds=rounds, final={}, stopped=None)
        _drop_plots(folder)
    write_json(folder / RESULTS, result.to_dict())
    return result, study


def _drop_plots(folder: Path) -> None:
    """They show the shorter run."""
    for name in _PLOTS:
        remove_summary(folder / f"{name}.png")
        remove_summary(folder / f"{name}.svg")


def _is_longer(folder: Path, stored: Result, fresh: Result) -> bool:
    """Whether the budget grew. Other changes, but for the plots, are refused."""
    wanted = json.loads(to_json(fresh.settings))  # Tuples come back as lists.
    with decoding(folder / RESULTS, "results"):
        longer = wanted["budget"] > stored.settings["budget"] and wanted["tactic"] != "lhs"
    require_same(folder, stored.settings | ({"budget": wanted["budget"]} if longer else {}), wanted)
    return longer


def require_same(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Runs of different settings can be neither joined nor compared."""
    for name, value in wanted.items():
        # A setting that a run lacks has its default, and a digest that it lacks cannot tell.
        held = stored.get(name, getattr(Settings, name, value if "assets" in name else None))
        # The order of the varied quantities decides what is drawn.
        is_same = held == value and (not isinstance(value, dict) or list(held) == list(value))
        if not is_same and name != "draw_plots":
            cause = "of a model that has changed since: " * name.endswith("_sha256") or "with "
            raise InputError(
                f"{folder} holds a run {cause}{name} = {held!r}, not {value!r}; "
                "use another folder, or delete that one"
            )
