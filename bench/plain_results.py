"""Pools of plain results, measured and simulated."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from measured_families import Family
from pata.tasks import as_data
from rigs import Array


def _pool(frame: Any, result: str, training: int) -> Family:
    tasks: list[Any] = [as_data("result", value) for value in frame[result].tolist()]
    return Family(frame.drop(columns=result).to_dict("records"), tasks, training)


def arylation(folder: Path, training: int) -> Family:
    """Shields and others."""
    return _pool(pandas.read_csv(folder / "arylation.csv").drop(columns="entry"), "yield", training)


def barrel(folder: Path, training: int) -> Family:
    """Gongora and others. Each shape's replicates are averaged."""
    frame = pandas.read_csv(folder / "crossed_barrel.csv")
    means = frame.groupby(["n", "theta", "r", "t"], as_index=False).mean()
    return _pool(means, "toughness", training)


def buchwald(folder: Path, training: int) -> Family:
    """Ahneman and others."""
    frame = pandas.read_csv(folder / "campaigns/buchwald.csv")
    return _pool(frame[["aryl_halide", "base", "ligand", "additive", "yield"]], "yield", training)


def suzuki(folder: Path, training: int) -> Family:
    """Reizman and others: their first case."""
    frame = pandas.read_csv(folder / "campaigns/suzuki_reizman.csv").query("case == 1")
    return _pool(frame.drop(columns=["case", "ton"]), "yld", training)


def catalysts(folder: Path, training: int) -> Family:
    """Rohr, Stein and others: one plate of mixtures."""
    frame = pandas.read_csv(folder / "campaigns/oer_plates.csv").query("plate == 3496")
    return _pool(frame.drop(columns="plate"), "overpotential", training)


def frameworks(folder: Path, training: int) -> Family:
    """Gantzler and others: a selectivity, from 14 features."""
    frame = pandas.read_csv(folder / "campaigns/cofs.csv")
    return _pool(frame.loc[:, "pore_diameter":"high"], "high", training)


def _friedman(u: Array) -> Array:
    a, b, c, d, e = u.T[:5]
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def _branin(u: Array) -> Array:
    a, b = 15 * u[:, 0] - 5, 15 * u[:, 1]
    return np.asarray((b - 0.1292 * a**2 + 1.5915 * a - 6) ** 2 + 9.602 * np.cos(a) + 10)


# Each has its number of parameters, and the standard deviation of its noise.
_FUNCTIONS: dict[str, tuple[Callable[[Array], Array], int, float]] = {
    "noise": (lambda u: 0 * u[:, 0], 2, 1.0),
    "Branin": (_branin, 2, 0.0),
    "Friedman": (_friedman, 8, 1.0),
    "cliff": (lambda u: 3 * (u[:, 0] > 0.6) * (u[:, 1] < 0.7) + u[:, 2], 4, 0.2),
}


def simulated(name: str, training: int) -> Family:
    (function, size, noise), generator = _FUNCTIONS[name], np.random.default_rng(0)
    frame = pandas.DataFrame(generator.random((700, size))).add_prefix("p")
    return _pool(frame.assign(y=generator.normal(function(frame.to_numpy()), noise)), "y", training)
