"""pata's error over that of the best peer, on every kind of data.

python bench/scoreboard.py DATA_FOLDER --store FOLDER [--quick] [--label NEW --against OLD]

Without the data's folder, only the simulated rows run. To judge a change, run it under one label
before and under another after. The peers' results are shared.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import pata
from measuring import paired_ratio, print_row, stored
from rigs import Array
from scoreboard_rows import CURVES, LOGS, PLAIN, ROWS, TRAJECTORIES

_QUICK_SHARE = 0.3  # of the seeds
_GROUPS = {
    "curves and plain results": (CURVES, PLAIN),
    **{kind: (kind,) for kind in (CURVES, PLAIN, TRAJECTORIES, LOGS)},
}


class Result(NamedTuple):
    """The arrays have a column for zero-shot, and for curves another for three points."""

    errors: Array  # a row for each seed
    coverage: Array
    seconds: float  # of one fit
    peer: str  # the best zero-shot
    ratios: Array  # to the best peer
    simple_ratios: Array  # to the best but for BoTorch
    warnings: list[str]  # that pata gave; each should be true


def _ours(trial: Any) -> dict[str, Any]:
    with warnings.catch_warnings(record=True, action="always", category=pata.PataWarning) as given:
        result = trial.ours()
    own = (str(w.message) for w in given or () if issubclass(w.category, pata.PataWarning))
    return {**result, "warnings": [*dict.fromkeys(own)]}


def result_of(
    name: str, label: str, options: argparse.Namespace, *, may_run: bool = True
) -> Result:
    row, ours, theirs = ROWS[name], [], []
    for seed in range(options.seeds or _seeds(row.seeds, is_quick=options.quick)):

        def trial(seed: int = seed) -> Any:
            if not may_run:
                raise SystemExit(f"the run {label} lacks seed {seed} of the row {name}")
            return row.trial(options.folder, seed)

        key = f"{name} {seed}"
        ours.append(stored(options.store and options.store / label, key, lambda: _ours(trial())))
        theirs.append(
            stored(options.store and options.store / "peers", key, lambda: trial().peers())
        )
    peers = {peer: np.mean([run[peer] for run in theirs], axis=0) for peer in theirs[0]}
    errors = np.array([run["rmse"] for run in ours])
    return Result(
        errors,
        np.mean([run["coverage"] for run in ours], axis=0),
        float(np.mean([run["seconds"] for run in ours])),
        min(peers, key=lambda peer: peers[peer][0]),
        errors.mean(axis=0) / np.min([*peers.values()], axis=0),
        errors.mean(axis=0) / np.min([peers[peer] for peer in peers if peer != "BoTorch"], axis=0),
        [text for run in ours for text in run.get("warnings", ())],
    )


def _seeds(usual: int, *, is_quick: bool) -> int:
    return max(round(_QUICK_SHARE * usual), 1) if is_quick else usual


def _joined(values: Sequence[float] | Array, style: str = ".2f") -> str:
    return " / ".join(format(value, style) for value in values)


def _mean_and_worst(ratios: dict[str, Array]) -> tuple[str, str]:
    columns = [[own[i] for own in ratios.values() if len(own) > i] for i in (0, 1)]
    worst = max(ratios, key=lambda name: ratios[name].max())
    means = [np.exp(np.log(column).mean()) for column in columns if column]
    return _joined(means, ".3f"), f"{ratios[worst].max():.2f} ({worst})"


def summarise(results: dict[str, Result]) -> None:
    titles = "rows", "over the best simple peer", "worst row", "with BoTorch", "worst row"
    print_row(*titles, "coverage", "seconds", is_header=True)
    for title, kinds in _GROUPS.items():
        if not (own := {name: r for name, r in results.items() if ROWS[name].kind in kinds}):
            continue
        covered = np.concatenate([result.coverage for result in own.values()])
        print_row(
            title,
            *_mean_and_worst({name: result.simple_ratios for name, result in own.items()}),
            *_mean_and_worst({name: result.ratios for name, result in own.items()}),
            f"{covered.min():.2f} to {covered.max():.2f}",
            f"{sum(result.seconds for result in own.values()):.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured data")
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    parser.add_argument("--label", default="pata", help="names this version in the store")
    parser.add_argument("--against", help="the label of a finished run, to compare with")
    parser.add_argument("--only", nargs="+", help="kinds of data, or names of rows")
    parser.add_argument("--quick", action="store_true", help="fewer seeds: about five minutes")
    parser.add_argument("--seeds", type=int, help="so many for every row")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pata.PataWarning)
    titles = ["row", "pata's RMSE", "best peer", "ratio", "coverage", "fit, s"]
    print_row(*titles, *[f"over {options.against}"] * bool(options.against), is_header=True)
    results = {}
    for name, row in ROWS.items():
        is_wanted = not options.only or {name, row.kind} & set(options.only)
        if not is_wanted or (row.is_measured and not options.folder):
            continue
        results[name] = new = result_of(name, options.label, options)
        cells = [_joined(new.errors.mean(axis=0), ".3g"), new.peer, _joined(new.ratios)]
        cells += [_joined(new.coverage), f"{new.seconds:.2f}"]
        if options.against:
            old = result_of(name, options.against, options, may_run=False)
            cells.append(" / ".join(map(paired_ratio, new.errors.T, old.errors.T)))
        print_row(name, *cells)
    print()
    summarise(results)
    for name, result in results.items():
        if result.warnings:
            print(f"\n{name} gave {len(result.warnings)} warnings, such as: {result.warnings[0]}")


if __name__ == "__main__":
    pata.set_num_threads(1)
    with threadpool_limits(1):
        main()
