"""Finding the best of a pool, beside BoTorch and random picks; and mapping a spec, beside Sobol.

python bench/goals.py DATA_FOLDER
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

import pata
from goal_problems import MEASURED, SIMULATED, Problem
from measuring import paired_ratio, print_row, size, stored
from rigs import Array

Ask = Callable[[list[int]], int]  # from the rows tried so far to the next
_EXPERIMENTS = size(30, 7)


def at_random(problem: Problem, seed: int) -> Ask:
    return lambda tried: int(
        np.random.default_rng(seed).permutation(len(problem.values))[len(tried)]
    )


def botorch(problem: Problem, seed: int) -> Ask:
    """`SingleTaskGP` with its defaults and expected improvement, on the reduced number."""
    import torch
    from botorch import fit_gpytorch_mll, models
    from botorch.acquisition import analytic
    from gpytorch.mlls import ExactMarginalLogLikelihood

    table = pandas.get_dummies(problem.settings).to_numpy(dtype=float)
    x, y = (
        torch.tensor((table - table.min(0)) / np.ptp(table, axis=0)),
        torch.tensor(problem.values),
    )
    torch.manual_seed(seed)

    def ask(tried: list[int]) -> int:
        model = models.SingleTaskGP(x[tried], y[tried, None])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        with torch.no_grad():
            posterior = model.posterior(x)  # The same scores as its class gives, but sooner.
            mean, sd = posterior.mean[:, 0], posterior.variance[:, 0].clamp_min(1e-12).sqrt()
            scores = analytic._log_ei_helper((mean - y[tried].max()) / sd) + sd.log()
        scores[tried] = -torch.inf
        return int(scores.argmax())

    return ask


def ours(problem: Problem, seed: int) -> Ask:
    configs = problem.settings.to_dict("records")
    study = pata.Study(pata.Pool(configs), goal=pata.Maximize(problem.reduce or 0), seed=seed)

    def ask(tried: list[int]) -> int:
        for row in tried[len(study.tasks) :]:
            data: Any = problem.values[row]
            if problem.x is not None and problem.curves is not None:
                data = pata.Samples(problem.x, problem.curves[row])
            study.tell(configs[row], data)
        return int(configs.index(study.ask()))

    return ask


METHODS = {"pata": ours, "BoTorch": botorch, "random": at_random}


def search(problem: Problem, method: str, seed: int) -> list[float]:
    """The mean regret over experiments 6 to 30, the best value found, and the seconds per ask."""
    ask, tried, start = METHODS[method](problem, seed), problem.start(seed), time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        while len(tried) < _EXPERIMENTS:
            tried.append(ask(tried))
    best = np.maximum.accumulate(problem.values[tried])[5:]
    return [problem.values.max() - best.mean(), best[-1], (time.perf_counter() - start) / len(best)]


SPECS: dict[str, tuple[int, Callable[..., Any], float, float | None]] = {
    "a curved edge": (2, lambda a, b: np.sin(5 * a) * b + 2 * (a - 0.4) ** 2 + b, 1.0, None),
    "a band": (3, lambda a, b, c: np.exp(a * b) + np.sin(4 * c) * (1 - a), 1.3, 1.8),
    "an island": (
        4,
        lambda a, b, c, d: -((a - 0.6) ** 2) - 2 * (b - c) ** 2 + 0.2 * d,
        -0.05,
        None,
    ),
}


def mapping(name: str, tactic: str, runs: int, seed: int) -> float:
    """The share of the space that the model puts on the wrong side of the spec."""
    (count, function, low, high), rng = SPECS[name], np.random.default_rng(seed)
    space = pata.Space({f"p{index}": (0, 1) for index in range(count)})
    study = pata.Study(space, goal=pata.Within(low, high), tactic=tactic, seed=seed)
    study.run(lambda config: function(*config.values()) + rng.normal(0, 0.003), stop=runs)
    points, model = np.random.default_rng(0).random((500, count)), study.model
    tasks = (model.task(dict(zip(space.parameters, row, strict=True))) for row in points)

    def inside(values: Array) -> Any:
        return (low <= values) & (values <= (high or np.inf))

    return float(
        np.mean(inside(np.ravel([t.predict().mean for t in tasks])) != inside(function(*points.T)))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured pools")
    parser.add_argument("--only", nargs="+", help="names of pools, or `specs`")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()

    def each_seed(name: str, run: Callable[[int], Any]) -> Array:
        return np.array(
            [stored(options.store, f"{name}_{s}", partial(run, s)) for s in range(options.seeds)]
        )

    print_row(
        "pool: regret / best found / seconds",
        *options.methods,
        "first / second (95%)",
        is_header=True,
    )
    for read in (*(MEASURED if options.folder else ()), *SIMULATED):
        if (name := read.__name__) in (options.only or [name]):
            problem = read(options.folder)
            runs = [each_seed(f"{name}_{m}", partial(search, problem, m)) for m in options.methods]
            cells = ("{:.3g} / {:.3g} / {:.2g}".format(*own.mean(axis=0)) for own in runs)
            print_row(name, *cells, paired_ratio(runs[0][:, 0], runs[1][:, 0]) if runs[1:] else "")
    if "specs" in (options.only or ["specs"]):
        print_row("spec", "runs", "pata", "Sobol, twice the runs", "ratio (95%)", is_header=True)
        for name, (count, *_) in SPECS.items():
            errors = [
                each_seed(f"{name}_{tactic}", partial(mapping, name, tactic, times * 8 * count))
                for tactic, times in (("auto", 1), ("sobol", 2))
            ]
            print_row(
                name,
                str(8 * count),
                *(f"{own.mean():.2%}" for own in errors),
                paired_ratio(*errors),
            )


if __name__ == "__main__":
    main()
