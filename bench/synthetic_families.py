"""Varied families of curves, with the awkward traits of measured ones. A seed gives one family.

A curve has a height, a rate and a position. Each depends on a few of the parameters, and on luck.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

import pata
from measured_families import Family

Array = NDArray[np.float64]
Shape = Callable[[Array, float, float], Array]  # of x in [0, 1], a rate and a position, both near 1
SHAPES: dict[str, Shape] = {
    "saturating": lambda x, rate, place: 0.1 * place + x / (x + 0.2 / rate),
    "growth": lambda x, rate, place: 0.03 + expit(9 * rate * (x - 0.5 * place)),
    "skewed": lambda x, rate, place: -np.expm1(-25 * x / place) * np.exp(-3 * rate * x),
    "power": lambda x, rate, place: 0.02 * place + (0.1 + x) ** (3 * rate),
    "peak": lambda x, rate, place: 8 - np.hypot(0.5, 4 * rate * (x - 0.4 * place)),
    "stepped": lambda x, rate, place: 0.5 * rate * x + expit(80 * (x - 0.45 * place)),
    "wave": lambda x, rate, place: np.exp(-place * x) * np.cos(8 * rate * x),
    "rough": lambda x, rate, place: (
        place * x + sum(np.sin(3.1**k * (x + 0.02 * rate) + k) / 2.2**k for k in range(1, 5))
    ),
}
_TASKS = 70


def synthetic(seed: int) -> tuple[str, Family]:
    """A family and its name."""
    rng = np.random.default_rng([seed, 15])
    name = list(SHAPES)[seed % len(SHAPES)]
    columns, drivers = _parameters(rng)
    effects = np.column_stack([_effect(drivers, rng) for _ in range(3)]) * [0.35, 0.22, 0.22]
    traits = np.exp(effects + rng.choice([0.02, 0.05, 0.12]) * rng.normal(size=effects.shape))
    grid = np.linspace(0, 1, rng.integers(7, 19)) ** rng.choice([1, 1, 2])
    is_ragged, noise = rng.random() < 0.3, rng.choice([0.01, 0.025, 0.06])
    is_proportional, is_positive = rng.random() < 0.5, name not in ("wave", "rough")
    tasks = []
    for height, rate, place in traits:
        x = np.sort(rng.random(len(grid))) if is_ragged else grid
        y = SHAPES[name](x, rate, place)
        y = y + 2 * np.log(height) if name == "peak" else height * y
        errors = rng.standard_t(8, len(x))
        if is_proportional and name != "peak":
            y = y * np.exp(2 * noise * errors) + 0.1 * noise * rng.normal(size=len(x))
        else:
            y = y + noise * errors
        tasks.append(pata.Samples(x, np.maximum(y, 0) if is_positive else y))
    configs = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return f"{name} {seed}", Family(configs, tasks, int(rng.integers(8, 21)))


def _parameters(rng: np.random.Generator) -> tuple[dict[str, list[Any]], Array]:
    """The values that a user sees, and the standardised quantities that really act."""
    columns: dict[str, list[Any]] = {}
    drivers: list[Array] = []
    for index in range(rng.choice([1, 2, 2, 3, 3, 4, 5, 7])):
        kinds = ["even", "even", "levels", "dose", "category", "correlated", "idle"]
        kind = rng.choice(kinds[: 7 if index else 4])
        acting = shown = rng.random(_TASKS)
        if kind == "levels":
            acting = shown = rng.integers(5, size=_TASKS).astype(float)
        elif kind == "dose":
            acting = rng.integers(10, size=_TASKS).astype(float)
            shown = np.where(acting > 0, 2**acting, 0)
        elif kind == "category":
            shown = rng.choice(list("abc"), _TASKS)
            acting = rng.normal(size=3)[np.unique(shown, return_inverse=True)[1]]
        elif kind == "correlated":
            acting = shown = drivers[0] + 0.3 * rng.normal(size=_TASKS)
        columns[f"{kind}_{index}"] = shown.tolist()
        if kind != "idle":
            drivers.append((acting - acting.mean()) / acting.std())
    return columns, np.column_stack(drivers)


def _effect(drivers: Array, rng: np.random.Generator) -> Array:
    """A sum of straight, saturating, bent and stepped responses, and one interaction."""
    responses: list[Callable[[Array], Array]] = [
        lambda d: d,
        lambda d: d,
        lambda d: np.tanh(2 * (d - rng.uniform(-1, 1))),
        lambda d: 0.6 * (d - rng.uniform(-1, 1)) ** 2,
        lambda d: 1.5 * (d > rng.uniform(-0.7, 0.7)),
    ]
    total = sum(rng.normal() * responses[rng.integers(5)](d) for d in drivers.T)
    total = total + 0.4 * rng.normal() * drivers[:, 0] * drivers[:, -1]
    return np.asarray((total - total.mean()) / total.std())
