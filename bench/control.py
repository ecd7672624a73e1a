"""First trials on new systems, beside a model of each system alone and the true equations.

python bench/control.py
"""

import argparse
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np

import pata
from measuring import best, once, print_row, size, stored
from pata.envs import CONTROL_TASKS, Trial
from pata.experiments import trial_on
from rigs import Array, Config

TRAINING = [{"mass": mass, "length": pole} for mass in (0.4, 0.6, 0.8) for pole in (0.6, 0.8)]


def trained(task: Any, seed: int, trials: int, configs: Sequence[Config] = ()) -> pata.Study:
    """The first two runs have random controls. Without `configs`, pata chooses the systems."""
    study = pata.Study(task.space, seed=seed)
    for index in range(size(trials, 2)):
        config = configs[index % len(configs)] if configs else study.ask()
        system = study.model.task(config) if index >= 2 else None
        study.tell(config, trial_on(task, system, config, [seed, 0, index]).data)
    return study


def first_trials(task: Any, seed: int, system_of: Any) -> list[Trial]:
    return [
        trial_on(task, system_of(c), c, [seed, 1, i])
        for i, c in enumerate(task.tests[: size(None, 1)])
    ]


def truth(task: Any, config: Config) -> Any:
    def simulate(start: Array, controls: Array) -> Array:
        with np.errstate(all="ignore"):  # The wildest plans blow up, and must merely lose.
            paths = task.simulate(config, start, controls, substep=0.025)
        return np.nan_to_num(paths, nan=1e3).clip(-1e3, 1e3)

    return SimpleNamespace(simulate=simulate)


def swing_up(name: str, seed: int) -> dict[str, float]:
    task = CONTROL_TASKS[name]()

    def alone(config: Config) -> Any:
        """It has seen one random run of that system, which the others have not."""
        return pata.MetaGP().fit([trial_on(task, None, config, [seed, 2]).data]).task()

    chosen = trained(task, seed, 8).model
    systems = {"8 chosen, hidden": lambda _: chosen.task(), "8 chosen, given": chosen.task}
    if name == "cartpole":
        fixed = trained(task, seed, 12, TRAINING).model
        systems |= {"12 fixed, hidden": lambda _: fixed.task(), "12 fixed, given": fixed.task}
    systems |= {"each alone": alone, "true equations": partial(truth, task)}
    return {
        key: float(fmean(map(bool, map(task.succeeded, task.tests, first_trials(task, seed, own)))))
        for key, own in systems.items()
    }


def filtered_trial(task: Any, config: Config, seed: Sequence[int]) -> Trial:
    """The true equations, with an extended Kalman filter on the same encoders."""
    low, high = (
        np.append(own, [side] * 2) for own, side in zip(task.limits, (-np.inf, np.inf), strict=True)
    )
    margin = 3 * task.encoder_noise  # as pata's own prediction has at the least
    limits, system = (low + margin, high - margin), truth(task, config)
    controller = pata.Controller(system, task.cost(config), task.bounds, task.horizon, limits)
    mean, covariance = np.zeros(4), np.diag(np.square(task.start_range) / 3)

    def act(readings: Array) -> Array:
        nonlocal mean, covariance
        gain = covariance[:, :2] @ np.linalg.inv(
            covariance[:2, :2] + task.encoder_noise**2 * np.eye(2)
        )
        mean, covariance = mean + gain @ (readings - mean[:2]), covariance - gain @ covariance[:2]
        control = controller.act(mean)
        ends = system.simulate(mean + 1e-6 * np.eye(5, 4), np.tile(control, (5, 1, 1)))[:, 0]
        slopes = (ends[:4] - ends[4]).T / 1e-6
        mean, covariance = ends[4], slopes @ covariance @ slopes.T + 1e-8 * np.eye(4)
        return control

    generator = np.random.default_rng(seed)
    generator.integers(2**32)  # so that the start and the noise are those of `trial_on`
    trial: Trial = task.run(config, act, generator)
    return trial


def arm(seed: int) -> dict[str, float]:
    task: Any = CONTROL_TASKS["arm"]()
    model = trained(task, seed, 8).model
    ours = first_trials(task, seed, lambda _: model.task())
    theirs = [
        filtered_trial(task, c, [seed, 1, i]) for i, c in enumerate(task.tests[: size(None, 1)])
    ]
    return {
        f"{name}, {key}": float(np.mean([*map(judge, trials)]))
        for name, trials in (("pata", ours), ("true equations", theirs))
        for key, judge in (("error", task.error), ("limits kept", task.keeps_limits))
    }


def speed() -> None:
    from peers_control import mppi_act

    task, config = CONTROL_TASKS["cartpole"](), {"mass": 0.7, "length": 0.7}
    study = trained(task, 0, 12, TRAINING)
    system, plans = study.model.task(config), np.random.default_rng(0).uniform(-5, 5, (500, 15, 1))

    def loop() -> None:
        states = np.zeros((500, 4))
        for controls in plans.transpose(1, 0, 2):
            states = system.step(states, controls).mean

    slow, fast = best(loop).seconds, best(lambda: system.simulate(np.zeros(4), plans)).seconds
    print(
        f"500 plans of 15 steps: step {slow:.3f} s, simulate {fast:.4f} s, {slow / fast:.0f} times"
    )
    ours = pata.Controller(system, task.cost(config), task.bounds, task.horizon).act
    for name, act in (("pata", ours), ("pytorch-mppi", mppi_act(study, task, config))):
        times: list[float] = []

        def timed(state: Array, act: Any = act, times: list[float] = times) -> Array:
            times.append((found := once(partial(act, state))).seconds)
            return found.result

        task.run(config, timed, np.random.default_rng(0))
        print(
            f"act, {name}: {1e3 * np.mean(times):.1f} ms on average, {1e3 * max(times):.0f} at most"
        )


def main() -> None:
    parts = {name: partial(swing_up, name) for name in ("cartpole", "pendubot")} | {
        "arm": partial(arm)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=[*parts, "speed"], default=[*parts, "speed"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--store", type=Path, help="keeps finished runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pata.PredictionWarning)
    for name in options.parts:
        if name == "speed":
            speed()
            continue
        runs = [
            stored(options.store, f"{name}_{s}", partial(parts[name], s))
            for s in range(options.seeds)
        ]
        print_row("task", *runs[0], is_header=True)
        print_row(name, *(f"{np.mean([run[key] for run in runs]):.3g}" for key in runs[0]))


if __name__ == "__main__":
    main()
