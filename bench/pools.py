"""How well each tactic chooses from a pool of measured or synthetic tasks.

python bench/pools.py DATA_FOLDER
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import pata
from curves import score
from measured_families import MEASURED, Family
from measuring import paired_ratio, print_row, size, stored
from synthetic_families import synthetic

RIVALS = ("gscs", "var", "sobol", "rdn")
_START = 3
_LEAST_CONFIGURATIONS = 20


def run(family: Family, tactic: str, seed: int) -> float:
    """The zero-shot RMSE, once the study has as many tasks as the family's training set."""
    test, known = family.split(seed)
    configs = [family.configs[index] for index in known]
    study = pata.Study(pata.Pool(configs), tactic=tactic, seed=seed)
    for index in known[:_START]:
        study.tell(family.configs[index], family.tasks[index])
    for _ in range(size(family.training - _START, 1)):
        config = study.ask()
        study.tell(config, family.tasks[known[configs.index(config)]])
    return float(score(study.model, family, test)["rmse"][0])


def table(families: dict[str, Family], seeds: int, store: Path | None) -> None:
    tactics, ratios = ("auto", *RIVALS), []
    print_row("family", *(f"`{t}`" for t in tactics), "`auto` / the best (95%)", is_header=True)
    for name, family in families.items():
        if len({tuple(config.values()) for config in family.configs}) < _LEAST_CONFIGURATIONS:
            continue
        errors = np.array(
            [
                [stored(store, f"{name}_{t}_{s}", partial(run, family, t, s)) for s in range(seeds)]
                for t in tactics
            ]
        )
        means = errors.mean(axis=1)
        best = 1 + means[1:].argmin()
        print_row(name, *(f"{mean:.3g}" for mean in means), paired_ratio(errors[0], errors[best]))
        ratios.append(means[0] / means[[*range(len(means)), best]])
    overall = np.exp(np.log(ratios).mean(axis=0))
    print_row("`auto` / this, geometric mean", *(f"{ratio:.2f}" for ratio in overall))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured families")
    parser.add_argument("--synthetic", type=int, default=12, help="how many synthetic families")
    parser.add_argument("--first-family", type=int, default=0, help="the first one's seed")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()
    if options.folder:
        families = {name: read(options.folder) for name, read in MEASURED.items()}
        table(families, options.seeds, options.store)
    if seeds := range(options.first_family, options.first_family + options.synthetic):
        table(dict(map(synthetic, seeds)), options.seeds, options.store)


if __name__ == "__main__":
    main()
