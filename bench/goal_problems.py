"""Pools in which to find the best member. docs/benchmarks.md says where they come from."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas
from scipy.stats import qmc

from rigs import Array


class Problem(NamedTuple):
    settings: Any  # a frame with a row for each configuration
    values: Array  # higher is better
    x: Array | None = None  # These three are set where a run gives a curve.
    curves: Array | None = None
    reduce: Callable[[Array], float] | None = None

    def start(self, seed: int) -> list[int]:
        return np.random.default_rng(seed).permutation(len(self.values))[:5].tolist()


def _averaged(frame: Any, result: str) -> Problem:
    means = frame.groupby([name for name in frame if name != result], as_index=False).mean()
    return Problem(means.drop(columns=result), means[result].to_numpy())


def arylation(folder: Path) -> Problem:
    """Shields and others: the yield of a reaction."""
    return _averaged(pandas.read_csv(folder / "arylation.csv").drop(columns="entry"), "yield")


def crossed_barrel(folder: Path) -> Problem:
    """Gongora and others: the toughness of printed shapes."""
    return _averaged(pandas.read_csv(folder / "crossed_barrel.csv"), "toughness")


def _of_curves(settings: Any, x: Array, curves: Array, reduce: Callable[[Array], float]) -> Problem:
    return Problem(settings, np.array([*map(reduce, curves)]), x, curves, reduce)


def perovskite(folder: Path) -> Problem:
    """Sun, Tiihonen and others: the least change of colour as a film ages."""
    frame, names = pandas.read_csv(folder / "perovskite.csv"), ["CsPbI", "FAPbI", "MAPbI"]
    frame["moment"] = frame.groupby("film").cumcount()
    means = frame.groupby([*names, "moment"])[["red", "green", "blue"]].mean()
    x = frame.groupby("moment")["minutes"].mean().to_numpy()
    settings = means.index.to_frame(index=False)[names].drop_duplicates(ignore_index=True)
    curves = means.to_numpy().reshape(len(settings), len(x), 3)
    return _of_curves(settings, x, curves, lambda y: -np.abs(y - y[0]).sum(axis=1).mean())


def _simulated(
    size: int, curve: Callable[..., Array], reduce: Callable[[Array], float], noise: float
) -> Problem:
    cube, x = qmc.Sobol(size, rng=0).random(1024), np.linspace(0, 1, 16)
    curves = np.array([curve(x, *row) for row in cube])[:, :, None]
    noisy = np.random.default_rng(0).normal(curves, noise * curves.std())
    return _of_curves(pandas.DataFrame(cube).add_prefix("p"), x, noisy, reduce)


def step_response(_: Path | None) -> Problem:
    """The least squared error of a servo that is sent to one."""

    def curve(t: Array, gain: float, pace: float, damping: float, lag: float) -> Array:
        ring = np.exp(-(1 + 4 * damping - 1.5 * pace + 1.5) * t) * np.cos((3 + 6 * pace) * t)
        return (
            (0.6 + 0.6 * gain + 0.3 * lag * damping)
            * (1 - ring)
            * (1 - np.exp(-t / (0.03 + 0.2 * lag)))
        )

    return _simulated(4, curve, lambda y: -np.sqrt(np.mean((y[3:] - 1) ** 2)), 0.01)


def release_profile(_: Path | None) -> Problem:
    """The tablet whose release strays least from a wanted profile."""

    def curve(t: Array, a: float, b: float, c: float, d: float, idle: float) -> Array:
        return (0.6 + 0.4 * d) * -np.expm1(-((t * np.exp(2 * a - b * c)) ** (0.6 + 1.4 * b)))

    wanted = curve(np.linspace(0, 1, 16), 0.6, 0.7, 0.3, 0.8, 0)[:, None]
    return _simulated(5, curve, lambda y: -np.abs(y - wanted).max(), 0.01)


MEASURED = (arylation, crossed_barrel, perovskite)
SIMULATED = (step_response, release_profile)
