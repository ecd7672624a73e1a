"""The thesis's tables 7.6, 7.10 and 7.14, twice: python bench/thesis_tables.py OUT_FOLDER

It resumes if stopped. Only the last round is evaluated.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import pata
from measuring import print_row, size

ENVS = ["cartpole", "cart-double-pole", "cart-triple-pole"][: size(3, 1)]
SETTINGS: dict[str, Any] = size({}, {"budget": 1, "evaluation_task_grid_size": 2})
ACTIVE = ["emc", "emoc", "gmm", "gscs", "gsls", "mi", "var"]
BASELINES = ["rdn", "uniform", "lhs"]
MODELS: dict[str, dict[str, Any]] = {
    "default": {},
    "free": {"prior": "standard", "latent_space_filtering": "opt"},
}


def print_table(rows: list[dict[str, Any]]) -> None:
    by_key = {(row["env"], row["tactic"]): row for row in rows}
    envs = list(dict.fromkeys(row["env"] for row in rows))
    titles = (title for env in envs for title in (f"{env} nRMSE", "RMSE", "LLH"))
    print_row("tactic", *titles, is_header=True)
    for tactic in ACTIVE + BASELINES:
        cells = [
            "{nrmse:.4f} ± {nrmse_sd:.4f} | {rmse:.4f} | {llh:.2f}".format(**by_key[env, tactic])
            for env in envs
        ]
        print_row(f"`{tactic}`", *cells)
    for env in envs:
        ratios = [by_key[env, tactic]["nrmse"] / by_key[env, "rdn"]["nrmse"] for tactic in ACTIVE]
        print(f"{env}: against rdn, median {np.median(ratios):.2f}, worst {max(ratios):.2f}")
    print(f"failed runs: {sum(row['failed'] for row in rows)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--envs", default=",".join(ENVS))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.models.split(","):
        print(f"\n{name} model")
        result = pata.experiments.sweep(
            options.envs.split(","),
            ACTIVE + BASELINES,
            range(size(5, 2)),
            out=options.out / name,
            workers=options.workers,
            evaluation="final",
            **MODELS[name] | SETTINGS,
        )
        print_table(result.table())
        print(f"runs with warnings: {len(result.warnings)}")


if __name__ == "__main__":
    main()
