"""Time and peak memory of a call."""

import json
import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Work = Callable[[], Any]
Size = TypeVar("Size")


def size(full: Size, toy: Size) -> Size:
    """With PATA_BENCH_TOY set, a benchmark only shows that it still runs."""
    return toy if os.environ.get("PATA_BENCH_TOY") else full


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float  # the rise of the peak resident memory; NaN off Linux
    result: Any


def _status(field: str) -> float:
    line = next(
        x for x in Path("/proc/self/status").read_text().splitlines() if x.startswith(field)
    )
    return float(line.split()[1]) / 1024


def once(work: Work) -> Measurement:
    on_linux = platform.system() == "Linux"
    if on_linux:
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)  # Else memory freed earlier would hide the rise.
        Path("/proc/self/clear_refs").write_text("5")  # Resets this process's own peak.
    before = _status("VmRSS") if on_linux else np.nan
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return Measurement(seconds, (_status("VmHWM") if on_linux else np.nan) - before, result)


def best(work: Work, budget: float = 1.0) -> Measurement:
    """The shortest of as many calls as fit the budget, and at least two."""
    first = once(work)
    times = [first.seconds]
    while len(times) < 2 or sum(times) < size(budget, 0):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Measurement(min(times), first.megabytes, first.result)


def best_of(variants: Iterable[Work], budget: float = 0.3) -> Measurement:
    """A peer gets its best setting."""
    return min((best(work, budget) for work in variants), key=lambda found: found.seconds)


def require_equal(ours: Any, theirs: Any, tolerance: float) -> None:
    """Each array, relative to its largest value."""
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for mine, other in pairs:
        gap = np.abs(np.asarray(mine) - np.asarray(other)).max() / np.abs(np.asarray(other)).max()
        if not gap <= tolerance:
            raise AssertionError(f"the results differ by {gap:.1e}, more than {tolerance:g}")


def product_rate() -> float:
    """NumPy's matrix product, in GFLOP/s."""
    matrix = np.random.default_rng(0).normal(size=(1500, 1500))
    return 2 * 1500**3 / best(lambda: matrix @ matrix).seconds / 1e9


def stored(folder: Path | None, name: str, measure: Callable[[], Any]) -> Any:
    """With a folder, a result is kept there as JSON, so that a long benchmark can resume."""
    if folder is None:
        return measure()
    if not (file := folder / f"{name}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(measure()))
    return json.loads(file.read_text())


def print_row(*cells: str, is_header: bool = False) -> None:
    """Of a Markdown table."""
    print(f"| {' | '.join(cells)} |" + ("\n" + "| --- " * len(cells) + "|") * is_header, flush=True)


def paired_ratio(ours: ArrayLike, theirs: ArrayLike) -> str:
    """The ratio of two means over the same seeds, with a 95% interval from resampling the seeds."""
    pairs = np.column_stack([ours, theirs])
    means = np.random.default_rng(0).choice(pairs, (10_000, len(pairs))).mean(axis=1)
    low, high = np.percentile(means[:, 0] / means[:, 1], [2.5, 97.5])
    return f"{pairs[:, 0].mean() / pairs[:, 1].mean():.2f} ({low:.2f} to {high:.2f})"


def rms(parts: Sequence[ArrayLike]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(parts) ** 2)))


def coverage(errors: Sequence[ArrayLike], variances: Sequence[ArrayLike]) -> float:
    """The share of the errors that lie inside the 95% interval."""
    return float(np.mean(np.concatenate(errors) ** 2 <= 3.841459 * np.concatenate(variances)))
