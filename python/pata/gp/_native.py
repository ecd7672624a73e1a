"""Loads the compiled core for this CPU, and sets its thread count."""

import math
import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pata.support import PataError, as_count, as_option, listing

__all__ = ["LEVELS", "available_levels", "core", "level", "load", "set_num_threads", "usable_cores"]

LEVELS = {"baseline": "portable", "v3": "AVX2", "v4": "AVX-512"}
_MOST_THREADS = 4096


def available_levels() -> list[str]:
    """The levels that were built and that this CPU can run, best last."""
    try:
        supported = import_module("pata.gp._cpu").supported_levels()
    except ImportError as error:
        raise PataError(
            f"pata's compiled core is missing ({error}); install with `pip install .`"
        ) from error
    return [level for level in supported if find_spec(f"pata.gp._core_{level}")]


def load(level: str) -> Any:
    if level not in available_levels():
        raise PataError(
            f"PATA_CPU asks for {level!r} ({LEVELS[level]}), but this CPU and build can only run "
            f"{listing(available_levels())}"
        )
    return import_module(f"pata.gp._core_{level}")


def _quota() -> float:
    """The container's CPU limit, in cores."""
    root = Path("/sys/fs/cgroup")
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((root / n).read_text() for n in names).split())
        except (OSError, ValueError):  # No such controller, or no limit.
            continue
        if quota > 0:
            return quota / period
    return math.inf


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _quota()))


def set_num_threads(n: int) -> None:
    """Set how many threads the compiled core uses. Results do not depend on it."""
    core.set_num_threads(as_count("n", n, most=_MOST_THREADS))


def _default_threads() -> int:
    text = os.environ.get("PATA_NUM_THREADS", "").strip()
    if not text:
        return usable_cores()
    return as_count("PATA_NUM_THREADS", int(text) if text.isdecimal() else text, most=_MOST_THREADS)


level = as_option("PATA_CPU", os.environ.get("PATA_CPU") or available_levels()[-1], LEVELS)
if TYPE_CHECKING:
    from pata.gp import _core_baseline as core
else:
    core = load(level)
set_num_threads(_default_threads())
