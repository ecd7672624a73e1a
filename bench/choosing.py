"""`auto` against the model-free designs: python bench/choosing.py STORE_FOLDER [--envs NAMES]

Finished runs are kept in the folder. It prints the paired comparison, and draws the curves.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

import pata
from measuring import paired_ratio, print_row, size, stored
from pata.experiments._evaluation import EvaluationGrid
from pata.experiments._presets import resolve
from pata.experiments._setup import Rig

ENVS = (
    "cartpole",
    "pendubot",
    "cartpole-idle-1",
    "cartpole-idle-4",
    "cartpole-hidden-mass",
    "cartpole-noisy",
    "half-cheetah",
)
DESIGNS = ("gscs", "lhs", "sobol")
INITIAL, BUDGET, LONG_BUDGET = 2, size(8, 1), size(20, 1)
Run = dict[str, Any]


def measure(env: str, tactic: str, seed: int) -> Run:
    """A model depends on its tasks alone, so those of some rounds can be fitted again to score."""
    torch.set_num_threads(1)
    pata.set_num_threads(1)
    budget, start = LONG_BUDGET if tactic == "uniform" else BUDGET, time.process_time()
    result = pata.experiments.run(env, tactic=tactic, seed=seed, budget=budget, evaluation=False)
    found: Run = {"choosing_seconds": time.process_time() - start, "curve": {}}
    configs = [config for entry in result.rounds for config in entry.configs]
    rig = Rig(pata.envs.make(env), resolve({"env": env, "seed": seed}))
    tasks, tests = (
        [rig.run(config, n) for n, config in enumerate(configs)],
        EvaluationGrid(rig, size(7, 2)),
    )
    rounds = (2, 4, 6, BUDGET) if env == "cartpole" else (2, 5, BUDGET)
    for acquired in (budget,) if tactic == "uniform" else rounds[size(0, -1) :]:
        count = INITIAL + acquired
        model = pata.MetaGP().fit(tasks[:count], configs[:count], space=rig.space)
        scores = tests.adapted(model)
        found["curve"][str(acquired)] = scores.nrmse
    found |= {"nrmse": scores.nrmse, "coverage": scores.coverage}
    if tactic == "auto":
        found["zero_shot"] = tests.zero_shot(model).nrmse
        found["new_controls"] = (
            EvaluationGrid(rig, size(7, 2), seed_offset=1000).zero_shot(model).nrmse
        )
    return found


def kept(folder: Path, key: tuple[str, str, int]) -> Run:
    return stored(folder, "_".join(map(str, key)), partial(measure, *key))


def compare(runs: dict[str, dict[str, list[Run]]]) -> None:
    titles = ("ratio to the best (95%)", "coverage", "zero-shot", "new controls", "seconds")
    print_row("setting", "`auto`", *(f"`{name}`" for name in DESIGNS), *titles, is_header=True)
    for env, by_tactic in runs.items():
        errors = {name: [run["nrmse"] for run in by_tactic[name]] for name in ("auto", *DESIGNS)}
        best = min((errors[name] for name in DESIGNS), key=sum)
        formats = {
            "coverage": ".3f",
            "zero_shot": ".4f",
            "new_controls": ".4f",
            "choosing_seconds": ".0f",
        }
        print_row(
            f"`{env}`",
            *(f"{np.mean(values):.4f}" for values in errors.values()),
            paired_ratio(errors["auto"], best),
            *(
                f"{np.mean([run[key] for run in by_tactic['auto']]):{formats[key]}}"
                for key in formats
            ),
        )
    if "cartpole" in runs:
        uniform, auto = (runs["cartpole"][name] for name in ("uniform", "auto"))
        curve = {
            n: round(float(np.mean([r["curve"][n] for r in auto])), 4) for n in auto[0]["curve"]
        }
        reached = np.mean([run["nrmse"] for run in uniform])
        print(f"cartpole: uniform after 20 has {reached:.4f}; auto {curve}")


def draw(runs: dict[str, dict[str, list[Run]]], path: Path) -> None:
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    *panels, last = figure.subplots(2, 4).flat
    for axes, (env, by_tactic) in zip(panels, runs.items(), strict=False):
        for name in ("auto", *DESIGNS):
            curves = np.array([list(run["curve"].values()) for run in by_tactic[name]])
            acquired = [int(count) for count in by_tactic[name][0]["curve"]]
            (line,) = axes.semilogy(acquired, curves.mean(axis=0), "o-", label=name)
            quartiles = np.percentile(curves, [25, 75], axis=0)
            axes.fill_between(acquired, *quartiles, color=line.get_color(), alpha=0.12, linewidth=0)
        axes.set(title=env, xlabel="tasks acquired", xticks=acquired)
    figure.supylabel("adapted nRMSE")
    last.axis("off")
    last.legend(*panels[0].get_legend_handles_labels(), loc="center", title="mean and quartiles")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--envs", default=",".join(ENVS))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    keys = [
        (env, tactic, seed)
        for env in options.envs.split(",")
        for tactic in ("auto", *DESIGNS, *["uniform"] * (env == "cartpole"))
        for seed in range(size(3 if env == "half-cheetah" else 10, 1))
    ]
    runs: dict[str, dict[str, list[Run]]] = {}
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        for (env, tactic, _), run in zip(
            keys, pool.map(partial(kept, options.store), keys), strict=True
        ):
            runs.setdefault(env, {}).setdefault(tactic, []).append(run)
    compare(runs)
    draw(runs, options.store / "choosing.png")


if __name__ == "__main__":
    main()
