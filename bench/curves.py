"""Predictions on measured and synthetic families, beside BoTorch and extra trees.

python bench/curves.py DATA_FOLDER
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pata
from measured_families import MEASURED, Family
from measuring import print_row, stored
from peers_curves import BoTorch, ExtraTrees, Rows, rows_of
from synthetic_families import synthetic

_MOST_TESTS = 30


def few_of(task: pata.Samples) -> NDArray[np.bool_]:
    """The first, middle and last point."""
    return np.isin(np.arange(len(task)), [0, len(task) // 2, len(task) - 1])


def rms(errors: list[NDArray[Any]]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def score(model: Any, family: Family, test: list[int]) -> dict[str, Any]:
    """RMSE and coverage, zero-shot and 3-shot; and the counts for each fifth of the input."""
    errors: tuple[list[Any], list[Any]] = [], []
    inside: tuple[list[Any], list[Any]] = [], []
    for index in test:
        config, data, few = family.configs[index], family.tasks[index], few_of(family.tasks[index])
        given = pata.Samples(data.x[few], data.y[few])
        for shots, (own, rows) in enumerate([(None, few | True), (given, ~few)]):
            mean, variance = model.task(config=config, data=own).predict(data.x[rows])
            errors[shots].append(mean - data.y[rows])
            inside[shots].append(np.abs(errors[shots][-1]) <= 1.959964 * np.sqrt(variance))
    edges = np.histogram_bin_edges(np.concatenate([task.x for task in family.tasks]), 5)
    x = np.concatenate([family.tasks[index].x for index in test])
    return {
        "rmse": [rms(part) for part in errors],
        "coverage": [float(np.concatenate(part).mean()) for part in inside],
        "fifths": [
            np.histogram(part, edges)[0].tolist() for part in (x[np.concatenate(inside[0])], x)
        ],
    }


def run_pata(family: Family, seed: int) -> dict[str, Any]:
    test, others = family.split(seed)
    known = others[: family.training]
    start = time.perf_counter()
    model = pata.MetaGP().fit(
        [family.tasks[i] for i in known],
        [family.configs[i] for i in known],
        space=pata.Pool(family.configs),
    )
    return {"seconds": time.perf_counter() - start} | score(model, family, test[:_MOST_TESTS])


def run_peer(peer: Any, family: Family, seed: int) -> list[float]:
    (test, others), rows = family.split(seed), rows_of(family)
    known = zip(*(rows[i] for i in others[: family.training]), strict=True)
    zero_shot, three_shot = [], []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = peer(Rows(*map(np.concatenate, known)))
        for index in test[:_MOST_TESTS]:
            (points, y), few = rows[index], few_of(family.tasks[index])
            zero_shot.append(model.predict(points) - y)
            three_shot.append(model.predict(points[~few], Rows(points[few], y[few])) - y[~few])
    return [rms(zero_shot), rms(three_shot)]


def table(families: dict[str, Family], seeds: int, store: Path | None) -> None:
    titles = "BoTorch", "extra trees", "pata", "ratio", "coverage", "worst fifth", "fit, s"
    print_row("family", *titles, is_header=True)
    ratios = []
    for name, family in families.items():
        calls: dict[str, Any] = {
            "botorch": partial(run_peer, BoTorch),
            "trees": partial(run_peer, ExtraTrees),
            "pata": run_pata,
        }
        *peers, ours = (
            [stored(store, f"{name}_{key}_{s}", partial(call, family, s)) for s in range(seeds)]
            for key, call in calls.items()
        )
        mean = {key: np.mean([run[key] for run in ours], axis=0) for key in ours[0]}
        ratios.append(mean["rmse"] / np.mean(peers, axis=1).min(axis=0))
        print_row(
            name,
            *("{:.3g} / {:.3g}".format(*pair) for pair in (*np.mean(peers, axis=1), mean["rmse"])),
            *("{:.2f} / {:.2f}".format(*pair) for pair in (ratios[-1], mean["coverage"])),
            f"{min(held / total for held, total in mean['fifths'].T if total):.2f}",
            f"{mean['seconds']:.2f}",
        )
    overall = "{:.2f} / {:.2f}".format(*np.exp(np.log(ratios).mean(axis=0)))
    print_row("geometric mean", "", "", "", overall, "", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured families")
    parser.add_argument("--synthetic", type=int, default=24, help="how many synthetic families")
    parser.add_argument("--first-family", type=int, default=0, help="the first one's seed")
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()
    if options.folder:
        table({name: read(options.folder) for name, read in MEASURED.items()}, 6, options.store)
    if seeds := range(options.first_family, options.first_family + options.synthetic):
        table(dict(map(synthetic, seeds)), 6, options.store)


if __name__ == "__main__":
    main()
