"""Scores pata and its simple peers on trajectories and on logs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import expm

import pata
from measuring import coverage, rms
from peers_dynamics import arx
from rigs import Array, Problem

_TRAINING, _TESTS = 10, 12  # trajectories


@dataclass(frozen=True)
class LogTrial:
    """Forecasts of new systems under new controls, given their first readings."""

    problems: Sequence[Problem]
    orders: Sequence[int] = (2, 3, 4, 6, 8, 16)  # that ARX chooses among

    def ours(self) -> dict[str, Any]:
        errors, misses, variances, seconds = [], [], [], 0.0
        for problem in self.problems:
            start = time.process_time()
            model = pata.MetaGP().fit(problem.runs, problem.configs if problem.configs[0] else None)
            seconds += time.process_time() - start
            for case in problem.forecasts:
                mean, variance = model.task(case.config or None).predict(case.hidden)
                errors.append((mean - case.truth)[case.given :])
                misses.append((mean - case.log.readings)[case.given :])
                variances.append(variance[case.given :])
        covered = coverage(misses, variances)
        return {"rmse": [rms(errors)], "coverage": [covered], "seconds": seconds}

    def peers(self) -> dict[str, list[float]]:
        fitted = [(arx(p, self.orders), case) for p in self.problems for case in p.forecasts]
        linear = [(forecast(case) - case.truth)[case.given :] for forecast, case in fitted]
        held = [c.log.readings[c.given - 1] - c.truth[c.given :] for _, c in fitted]
        return {"ARX": [rms(linear)], "last reading": [rms(held)]}


class SpringChain:
    """Three masses between two walls, of which the first is pushed. It is linear."""

    space = pata.Space({"stiffness": (1, 3), "damping": (0.1, 0.5)})

    def controls(self, seed: int) -> Array:
        return np.random.default_rng(seed).uniform(-1, 1, (30, 1))

    def run(self, config: dict[str, float], controls: Array) -> pata.Trajectory:
        rates = np.eye(7, k=3) * (np.arange(7) < 4)[:, None]  # The control is the last state.
        rates[3:6, :3] = config["stiffness"] * (np.eye(3, k=1) + np.eye(3, k=-1) - 2 * np.eye(3))
        rates[3:6, 3:6] = -config["damping"] * np.eye(3)
        step, states = expm(0.2 * rates)[:6], [np.zeros(6)]
        for control in controls:
            states.append(step @ np.append(states[-1], control))
        generator = np.random.default_rng(np.frombuffer(controls.tobytes(), np.uint32))
        return pata.Trajectory(generator.normal(states, 0.002), controls)


@dataclass(frozen=True)
class TrajectoryTrial:
    """Single steps of new systems under new controls, in units of each state's usual change."""

    system: Any  # with a space, and the methods controls and run
    seed: int

    @cached_property
    def _runs(self) -> tuple[Any, list[dict[str, float]], list[Any]]:
        system, generator = self.system, np.random.default_rng(self.seed)
        ranges: Any = system.space.parameters.items()
        configs = [
            {name: generator.uniform(own.low, own.high) for name, own in ranges}
            for _ in range(_TRAINING + _TESTS)
        ]
        runs = [system.run(c, system.controls(100 * self.seed + i)) for i, c in enumerate(configs)]
        return system.space, configs, runs

    def _scaled(self, errors: Sequence[Array]) -> list[Array]:
        changes = np.concatenate([np.diff(run.states, axis=0) for run in self._runs[2]])
        return [error / changes.std(axis=0) for error in errors]

    def ours(self) -> dict[str, Any]:
        (space, configs, runs), start = self._runs, time.process_time()
        model = pata.MetaGP().fit(runs[:_TRAINING], configs[:_TRAINING], space=space)
        seconds, errors, variances = time.process_time() - start, [], []
        for config, run in zip(configs[_TRAINING:], runs[_TRAINING:], strict=True):
            mean, variance = model.task(config).step(run.states[:-1], run.controls)
            errors.append(mean - run.states[1:])
            variances.append(variance)
        covered = coverage(errors, variances)
        return {"rmse": [rms(self._scaled(errors))], "coverage": [covered], "seconds": seconds}

    def peers(self) -> dict[str, list[float]]:
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import RidgeCV

        _, configs, runs = self._runs
        x, products, y = [], [], self._scaled([np.diff(run.states, axis=0) for run in runs])
        for config, run in zip(configs, runs, strict=True):
            angles, own = run.states[:-1, list(run.angles)], [*config.values()]
            state = np.hstack([run.states[:-1], np.sin(angles), np.cos(angles), run.controls])
            x.append(np.hstack([state, [own] * len(run)]))
            products.append(np.hstack([x[-1], np.kron(own, state)]))
        found = {}
        for name, peer, inputs in (
            ("extra trees", ExtraTreesRegressor(random_state=0), x),
            ("pooled ARX", RidgeCV(), x),
            ("ARX", RidgeCV(np.logspace(-8, 1, 10)), products),
        ):
            peer.fit(np.concatenate(inputs[:_TRAINING]), np.concatenate(y[:_TRAINING]))
            tests = zip(inputs[_TRAINING:], y[_TRAINING:], strict=True)
            found[name] = [rms([peer.predict(points) - truth for points, truth in tests])]
        return found
