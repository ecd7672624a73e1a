"""The pool protocol on real measurements: python bench/pools.py DATA_FOLDER"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import pata
from measuring import paired_ratio, print_row, stored
from pata.tasks import kind_of
from pool_data import Family, airfoil, yacht

FAMILIES = {"airfoil": airfoil, "yacht": yacht}
TACTICS = ("auto", "gscs", "lhs", "sobol", "rdn")


def run(family: Family, tactic: str, seed: int) -> tuple[float, float, float, float]:
    """Zero-shot RMSE, 3-shot RMSE, zero-shot coverage, and the average curve's RMSE."""
    order = np.random.default_rng(seed).permutation(len(family.tasks))
    held_out = round(0.3 * len(order))
    test, known = order[:held_out], order[held_out:]
    chooser = pata.Tactic(tactic, size=family.budget if tactic == "lhs" else None)
    study = pata.Study(pata.Pool([family.configs[i] for i in known]), tactic=chooser, seed=seed)
    for index in known[:3]:
        study.tell(family.configs[index], family.tasks[index])
    for _ in range(family.budget):
        config = study.ask()
        study.tell(config, family.tasks[family.configs.index(config)])

    curve = average_curve([task.data for task in study.tasks])
    average = [np.interp(family.tasks[i].x, *curve) - family.tasks[i].y for i in test]
    return *score(study.model, family, test), rms(average)


def score(model: Any, family: Family, test: NDArray[Any]) -> tuple[float, float, float]:
    zero_shot, three_shot, inside = [], [], []
    for index in test:
        config, data = family.configs[index], family.tasks[index]
        mean, variance = model.task(config=config).predict(data.x)
        zero_shot.append(mean - data.y)
        inside.append(np.abs(mean - data.y) <= 1.959964 * np.sqrt(variance))
        few, rest = cast(tuple[Any, Any], kind_of(data).split_few())
        three_shot.append(model.task(config=config, data=few).predict(rest.x).mean - rest.y)
    return rms(zero_shot), rms(three_shot), float(np.concatenate(inside).mean())


def average_curve(tasks: list[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    x, rows = np.unique(np.concatenate([task.x[:, 0] for task in tasks]), return_inverse=True)
    y = np.concatenate([task.y[:, 0] for task in tasks])
    return x, np.bincount(rows, y) / np.bincount(rows)


def rms(errors: list[NDArray[Any]]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the two data files")
    parser.add_argument("--families", default=",".join(FAMILIES))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + 10)
    titles = ("zero-shot", "3-shot", "coverage", "average curve", "`auto` / this, zero-shot (95%)")
    print_row("data", "tactic", *titles, is_header=True)
    for name in options.families.split(","):
        family, results = FAMILIES[name](options.folder), {}
        for tactic in TACTICS:
            results[tactic] = found = np.array(
                [
                    stored(
                        options.store, f"{name}_{tactic}_{seed}", partial(run, family, tactic, seed)
                    )
                    for seed in seeds
                ]
            )
            errors = found.std(axis=0, ddof=1) / np.sqrt(len(found))
            cells = [f"{m:.2f} ± {e:.2f}" for m, e in zip(found.mean(0), errors, strict=True)]
            ratio = "" if tactic == "auto" else paired_ratio(results["auto"][:, 0], found[:, 0])
            print_row(name, f"`{tactic}`", *cells, ratio)


if __name__ == "__main__":
    main()
