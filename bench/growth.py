"""Time and memory as the work grows: python bench/growth.py [scoring] [fitting] [responding]"""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import spearmanr

import pata
from measuring import Work, best, once, size
from shapes import Shape

RANK = 256


def scoring() -> None:
    shape = Shape.random()
    gp, reference = shape.posterior(), shape.points(400, seed=3)
    calls: dict[str, Callable[..., object]] = {
        "`predict`": gp.predict,
        "`emc`": gp.emc,
        "`emoc`": partial(gp.emoc, reference=reference),
        "`variance_reduction`": partial(gp.variance_reduction, reference=reference),
        f"`mutual_information`, rank {RANK}": partial(gp.mutual_information, rank=RANK),
    }
    print("| call | 10,000 | 100,000 | 1,000,000 | MB beyond the results |\n" + "| --- " * 5 + "|")
    for name, call in calls.items():
        found = [
            once(partial(call, shape.points(count)))
            for count in size((10**4, 10**5, 10**6), (300,) * 3)
        ]
        extra = found[-1].megabytes - np.asarray(found[-1].result).nbytes / 2**20
        print(
            f"| {name} | {' | '.join(f'{f.seconds:.3g} s' for f in found)} | {extra:.0f} |",
            flush=True,
        )
    x = shape.points(size(3000, 300))
    exact = gp.mutual_information(x).sum(axis=1)
    for rank in (RANK, 4 * RANK):
        rough = gp.mutual_information(x, rank=rank).sum(axis=1)
        error, order = np.abs(rough - exact).mean() / 4, spearmanr(rough, exact).statistic
        place = 1 + (exact > exact[rough.argmax()]).sum()
        print(
            f"MI at rank {rank} on 3,000 points: mean error {error:.3f} nats an output, rank "
            f"correlation {order:.3f}; its best point is number {place} by the exact values"
        )


def fitting() -> None:
    rng, space = np.random.default_rng(0), pata.Space({"gain": (0.5, 2), "phase": (0, 2)})
    print("| tasks of 100 points | fit | peak MB added | zero-shot RMSE |\n" + "| --- " * 4 + "|")
    for count in size((10, 100, 1000), (3,)):
        configs = [{"gain": g, "phase": p} for g, p in rng.uniform([0.5, 0], [2, 2], (count, 2))]
        inputs = rng.uniform(-3, 3, (count, 100))
        tasks = [
            pata.Samples(x, c["gain"] * np.sin(x + c["phase"]) + 0.05 * rng.normal(size=100))
            for c, x in zip(configs, inputs, strict=True)
        ]
        found = once(partial(pata.MetaGP().fit, tasks, configs, space=space))
        mean, _ = found.result.task(config={"gain": 1.2, "phase": 0.7}).predict(inputs[0])
        error = np.sqrt(np.mean((mean[:, 0] - 1.2 * np.sin(inputs[0] + 0.7)) ** 2))
        print(
            f"| {count:,} | {found.seconds:.3g} s | {found.megabytes:.0f} | {error:.4f} |",
            flush=True,
        )


def interrupt_delay(work: Work) -> float:
    threading.Timer(1.0, signal.raise_signal, [signal.SIGINT]).start()
    start = time.perf_counter()
    try:
        work()
    except KeyboardInterrupt:
        return time.perf_counter() - start - 1.0
    raise AssertionError("the call ended before the interrupt")


def responding() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shape = Shape.random()
    gp, x = shape.posterior(), shape.points(10**6)
    for name, work in (
        ("predict", partial(gp.predict, x)),
        ("moment_match", partial(gp.moment_match, x[:20_000], shape.covariances(20_000))),
        ("mutual_information", partial(gp.mutual_information, x[:15_000])),
        ("exact", Shape.random(basis=15_000).posterior),
    ):
        print(f"Ctrl-C ends {name} after {interrupt_delay(work):.2f} s")
    for words in (
        ["-c", "import torch"],
        ["-c", "import pata"],
        ["-c", "import pata.gp"],
        ["-m", "pata", "--help"],
        ["-m", "pata", "run", "--help"],
    ):
        launch = partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
        print(f"python {' '.join(words)}: {best(launch).seconds:.3f} s")


if __name__ == "__main__":
    groups = {group.__name__: group for group in (scoring, fitting, responding)}
    for chosen in sys.argv[1:] or groups:
        groups[chosen]()
