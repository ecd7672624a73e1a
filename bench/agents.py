"""The navigation tasks: python bench/agents.py TASK [--models NAMES] [--store FOLDER]

Each training uses one thread. With --store, finished ones are kept and not run again.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from measuring import print_row, size, stored
from pata.aplv import Images, Predator, Traps, Treasures, _navigation
from pata.aplv._names import MODELS

WORLDS, STEPS = size(500, 3), size(None, 2)
TASKS: dict[str, Callable[..., _navigation.Outcome]] = {
    "traps": _navigation.traps,
    "treasures": lambda name, budget, show: _navigation.treasures(
        name, budget, show, Images.digits()
    ),
    "predator": _navigation.predator,
    "duel": partial(_navigation.predator, learned_prey=True),
}


def trial(task: str, name: str, seed: int) -> dict[str, float]:
    start = time.process_time()
    trained = [start]
    outcome = TASKS[task](
        name,
        _navigation.Budget(seed, STEPS, WORLDS),
        lambda *_: trained.append(time.process_time()),
    )
    return outcome.metrics | {"training_seconds": trained[-1] - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--store", type=Path)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for index, name in enumerate(options.models.split(",")):
        trials = [
            stored(
                options.store,
                f"{options.task}_{name}_{seed}",
                partial(trial, options.task, name, seed),
            )
            for seed in range(size(3, 1) if name == "aplv" else 1)
        ]
        if index == 0:
            print_row("model", *trials[0], is_header=True)
        columns = np.array([list(metrics.values()) for metrics in trials]).T
        spread = (f" ± {c.std(ddof=1):.2g}" if len(c) > 1 else "" for c in columns)
        print_row(
            f"`{name}`", *(f"{c.mean():.3g}{s}" for c, s in zip(columns, spread, strict=True))
        )
    if env := {"traps": Traps, "treasures": Treasures, "predator": Predator}.get(options.task):
        budget = _navigation.Budget(0, None, WORLDS)
        for name, metrics in _navigation.references(options.task, env, budget).items():
            print_row(name, *(f"{value:.3g}" for value in metrics.values()))


if __name__ == "__main__":
    main()
