"""APLV-GP and its baselines: python bench/amortized.py PART [--data FOLDER] [--store FOLDER]

Each training uses one thread. With --store, finished ones are kept and not run again.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import pata
from curves import score
from measured_families import airfoil
from measuring import best, print_row, size, stored
from pata.aplv import _concepts, _sinusoid
from pata.aplv._names import MODELS, make

COLUMNS = {
    "sinusoid": ["mse_5", "mse_10", "active_mse_5", "active_mse_10", "coverage"],
    "concepts": ["accuracy_2", "accuracy_4", "accuracy_10"],
    "rendered": ["accuracy_2", "accuracy_4", "accuracy_10"],
}


def trial(part: str, name: str, seed: int) -> dict[str, float]:
    task: Any = _sinusoid if part == "sinusoid" else _concepts
    extra = {"rendered": True} if part == "rendered" else {}
    start = time.process_time()
    model = task.train(name, seed, size(None, 2), **extra)
    metrics = {"training_seconds": time.process_time() - start}
    return metrics | task.evaluate(
        model, seed, size(1000 if part == "sinusoid" else 500, 3), **extra
    )


def compare(part: str, names: list[str], store: Path | None) -> None:
    """Three seeds for APLV-GP, and one for each baseline."""
    columns = [*COLUMNS[part], "training_seconds"]
    print_row("model", *columns, is_header=True)
    for name in names:
        trials = [
            stored(store, f"{part}_{name}_{seed}", partial(trial, part, name, seed))
            for seed in range(size(3, 1) if "aplv" in name else 1)
        ]
        means = (np.mean([metrics[column] for metrics in trials]) for column in columns)
        print_row(f"`{name}`", *(f"{mean:.3g}" for mean in means))


def adapting() -> None:
    """From ten points of a new sinusoid to predictions at twenty. Needs a quiet machine."""
    rng = np.random.default_rng(0)
    known, new = (
        [_sinusoid.draw(rng)[0] for _ in range(30)],
        [_sinusoid.draw(rng, 10)[0] for _ in range(50)],
    )
    models = {
        "MetaGP": pata.MetaGP(),
        "aplv": make("aplv", steps=300),
        "emaml": make("emaml", steps=300),
    }

    def adapt(model: Any, predicts: bool) -> list[Any]:
        tasks = [model.task(data=data) for data in new]
        return [task.predict(known[0].x) for task in tasks] if predicts else tasks

    for name, model in models.items():
        model.fit(known)
        alone, both = (
            1e3 * best(partial(adapt, model, flag)).seconds / len(new) for flag in (False, True)
        )
        print(f"{name}: adapting {alone:.2f} ms, and with predicting {both:.2f} ms")


def on_airfoil(folder: Path) -> None:
    """The pool protocol's test tasks, after fitting random ones of the rest."""
    family = airfoil(folder)
    print_row("tasks", "model", "zero-shot", "3-shot", "coverage", is_header=True)
    for count in (15, 74):
        for name, build in (("MetaGP", pata.MetaGP), ("aplv", partial(make, "aplv"))):
            results = []
            for seed in range(3):
                order = np.random.default_rng(seed).permutation(len(family.tasks))
                known = order[32 : 32 + count]
                tasks, configs = (
                    [family.tasks[i] for i in known],
                    [family.configs[i] for i in known],
                )
                model = build().fit(
                    tasks, configs, space=pata.Pool([family.configs[i] for i in order[32:]])
                )
                found = score(model, family, order[:32].tolist())
                results.append((*found["rmse"], found["coverage"][0]))
            print_row(str(count), name, *(f"{mean:.2f}" for mean in np.mean(results, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*COLUMNS, "adapting", "airfoil"])
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--data", type=Path, help="the folder of the airfoil file")
    parser.add_argument("--store", type=Path)
    options = parser.parse_args()
    torch.set_num_threads(1)
    pata.set_num_threads(1)
    if options.part == "adapting":
        adapting()
    elif options.part == "airfoil":
        on_airfoil(options.data or parser.error("airfoil needs --data"))
    else:
        compare(options.part, options.models.split(","), options.store)


if __name__ == "__main__":
    main()
