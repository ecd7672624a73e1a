"""The cart protocol for `auto`: python bench/carts.py OUT_FOLDER

With --timing it times one whole `pata run` instead, which needs a quiet machine.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pata
from measuring import print_row, size
from thesis_tables import ENVS, SETTINGS


def accuracy(out: Path) -> None:
    sweep = pata.experiments.sweep(ENVS, ["auto"], range(size(5, 1)), out=out, **SETTINGS)
    modes = ("few-shot", "zero-shot", "new controls")
    print_row("system", "adapted", "worst seed", "coverage", *modes, is_header=True)
    for env in ENVS:
        results = [result for key, result in sweep.results.items() if key.env == env]
        last = np.array([[r.rounds[-1].nrmse, r.rounds[-1].coverage] for r in results])
        others = np.mean([[mode["nrmse"] for mode in r.final.values()] for r in results], axis=0)
        adapted = (
            f"{last[:, 0].mean():.4f}",
            f"{last[:, 0].max():.4f}",
            f"{last[:, 1].mean():.3f}",
        )
        print_row(env, *adapted, *(f"{value:.4f}" for value in others))


def timing() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [sys.executable, "-m", "pata", "run", "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"pata run on cart-pole: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("out", type=Path, nargs="?")
    either.add_argument("--timing", action="store_true")
    options = parser.parse_args()
    timing() if options.timing else accuracy(options.out)
