"""Forecasts from logs, beside ARX and PySINDy; identification; choosing; and cost.

python bench/recordings.py DATA_FOLDER
"""

import argparse
import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

import pata
from measuring import once, paired_ratio, print_row, rms, size, stored
from peers_dynamics import Forecaster, arx, sindy
from rigs import (
    FLEETS,
    PLANTS,
    TRAINING,
    Array,
    Config,
    Forecast,
    Problem,
    ball_drops,
    battery,
    fleet,
    pendulum,
)

DESIGNS = ("gscs", "lhs", "sobol")


def ours(problems: Sequence[Problem]) -> list[float]:
    """The RMSE and the coverage."""
    errors, inside = [], []
    for problem in problems:
        model = pata.MetaGP().fit(problem.runs, problem.configs)
        for case in problem.forecasts:
            mean, variance = model.task(case.config).predict(case.hidden)
            errors.append((mean - case.truth)[case.given :])
            inside.append(((mean - case.log.readings) ** 2 <= 3.8415 * variance)[case.given :])
    return [rms(errors), float(np.concatenate(inside).mean())]


def theirs(peer: Callable[[Problem], Forecaster], problems: Sequence[Problem]) -> float:
    fitted = [(peer(problem), problem) for problem in problems]
    return rms([(f(c) - c.truth)[c.given :] for f, problem in fitted for c in problem.forecasts])


def drag_formula(problem: Problem) -> Forecaster:
    """Quadratic drag, with one coefficient for all balls. Each drop's start is fitted."""

    def fall(drag: float, config: dict[str, float], log: pata.Recording, given: int) -> Array:
        k, t = drag * np.exp(2 * config["circumference"] - config["ounces"]), log.times

        def heights(start: Array) -> Array:
            since = np.maximum(t - t[0] + start[1], 0)
            phase = np.sqrt(9.81 * k) * since
            return start[0] - (np.logaddexp(phase, -phase) - np.log(2)) / k

        y = log.readings[:, 0]
        return heights(least_squares(lambda s: (heights(s) - y)[:given], [y[0], 0.01]).x)[:, None]

    drops = [(c, log) for c, own in zip(problem.configs, problem.runs, strict=True) for log in own]
    drag = min(
        np.geomspace(1e-5, 1e-1, 41),
        key=lambda d: rms([fall(d, c, log, len(log)) - log.readings for c, log in drops]),
    )
    return lambda case: fall(drag, case.config, case.log, case.given)


def forecasts(folder: Path | None, store: Path | None) -> None:
    cases: dict[str, list[list[Problem]]] = {
        f"pendulums, {name}": [[fleet(seed, **options)] for seed in range(size(5, 1))]
        for name, options in FLEETS.items()
    }
    cases |= {name: [[plant(seed)] for seed in range(size(5, 1))] for name, plant in PLANTS.items()}
    if folder:
        cases |= {"ball drops": [ball_drops(folder)], "battery": [battery(folder)]}
    print_row("logs", "ARX", "PySINDy", "pata", "pata / ARX", "coverage", is_header=True)
    for name, seeds in cases.items():
        orders = (16,) if name == "battery" else (2, 3, 4, 6, 8)
        calls: dict[str, Any] = {
            "arx": partial(theirs, partial(arx, orders=orders)),
            "sindy": partial(theirs, sindy),
            "pata": ours,
        }
        linear, sparse, (error, coverage) = (
            np.median(
                [stored(store, f"{name}_{k}_{s}", partial(f, p)) for s, p in enumerate(seeds)],
                axis=0,
            )
            for k, f in calls.items()
        )
        errors = (f"{value:.3g}" for value in (linear, sparse, error))
        print_row(name, *errors, f"{error / linear:.2f}", f"{coverage:.2f}")
    if folder:
        print(f"The drag formula has {theirs(drag_formula, ball_drops(folder)):.3g} on the balls.")


def identification() -> None:
    errors, scores = [], []
    for problem in map(fleet, range(size(5, 1))):
        model = pata.MetaGP().fit(problem.runs, problem.configs)
        for case in problem.forecasts:
            config, sd = model.identify(case.log)
            errors.append(abs(config["m"] / case.config["m"] - 1))
            scores.append(abs(config["m"] - case.config["m"]) / sd["m"])
    print(
        f"identify: the mass is off by {np.mean(errors):.1%} on average, within 5% in "
        f"{np.mean(np.less(errors, 0.05)):.0%} of {len(errors)} runs, and inside its 95% interval "
        f"in {np.mean(np.less(scores, 1.96)):.0%}."
    )


def recorded_study(tactic: str, seed: int) -> float:
    """The nRMSE of forecasts over the 7 x 7 grid, under new controls, after 2 + 8 systems."""
    system, rng = pata.envs.make("cartpole"), np.random.default_rng(seed)

    def positions(values: Sequence[float], offset: int = 0) -> tuple[Config, Array, Array]:
        config = dict(zip(("mass", "length"), values, strict=True))
        controls = system.controls(seed + offset)
        run: Any = system.run(config, controls)
        return config, run.states[:, :2], np.vstack([controls, controls[-1]])

    def recorded(values: Sequence[float], offset: int = 0) -> Forecast:
        config, truth, controls = positions(values, offset)
        log = pata.Recording(0.2 * np.arange(31), rng.normal(truth, noise), controls, angles=[1])
        return Forecast(config, log, 10, truth)

    noise = 0.01 * positions([1.9, 1.9])[1].std(axis=0)
    study = pata.Study(system.space, tactic=tactic, seed=seed)
    for case in map(recorded, rng.uniform(0.3, 3.5, (2, 2)).tolist()):
        study.tell(case.config, case.log)
    study.run(lambda config: recorded(list(config.values())).log, stop=size(8, 1))
    model, side = study.model, np.linspace(0.3, 3.5, size(7, 2)).tolist()
    tests = [recorded(values, 1000) for values in itertools.product(side, side)]
    scale = np.concatenate([case.truth for case in tests]).std(axis=0)
    errors = (model.task(c.config).predict(c.hidden).mean - c.truth for c in tests)
    return float(np.mean([rms([error[10:] / scale]) for error in errors]))


def choosing(store: Path | None, seeds: int) -> None:
    errors = {
        t: [stored(store, f"choosing_{t}_{s}", partial(recorded_study, t, s)) for s in range(seeds)]
        for t in ("auto", *DESIGNS)
    }
    print("Recorded cart-pole:", {name: round(float(np.mean(e)), 3) for name, e in errors.items()})
    print(
        "auto / the best:", paired_ratio(errors["auto"], min((errors[d] for d in DESIGNS), key=sum))
    )


def cost() -> None:
    def fit_seconds(steps: int) -> float:
        runs: list[Forecast] = [pendulum(*own, rng, steps=steps) for own in TRAINING]
        logs, configs = [run.log for run in runs], [run.config for run in runs]
        return once(lambda: pata.MetaGP().fit(logs, configs)).seconds

    rng = np.random.default_rng(0)
    print(
        "Seconds to fit six logs:",
        {n: round(fit_seconds(n), 2) for n in size((200, 2000, 20_000), (50,))},
    )


def main() -> None:
    parts = ("forecasts", "identify", "cost", "choosing")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds the measured logs")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=10, help="for choosing")
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()
    calls = (
        partial(forecasts, options.folder, options.store),
        identification,
        cost,
        partial(choosing, options.store, options.seeds),
    )
    for name in options.parts:
        calls[parts.index(name)]()


if __name__ == "__main__":
    main()
