"""Sinusoid regression: y = amplitude sin(x - phase) + noise."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pata.aplv._names import make
from pata.aplv._training import Progress
from pata.report import GREY, ORANGE, draw_band
from pata.support import Z_95, Array
from pata.tasks import Samples

NOISE = 0.3
_POOL = 20
_SHOTS = (5, 10)
_GRID = np.linspace(-5, 5, 100)


def draw(rng: np.random.Generator, points: int = _POOL) -> tuple[Samples, Array]:
    """A task, and its noiseless curve on the grid."""
    amplitude, phase, x = rng.uniform(0.1, 5), rng.uniform(0, np.pi), rng.uniform(-5, 5, points)
    y = amplitude * np.sin(x - phase) + NOISE * rng.normal(size=points)
    return Samples(x, y), amplitude * np.sin(_GRID - phase)


def train(name: str, seed: int, steps: int | None, on_step: Progress | None = None) -> Any:
    model = make(name, seed=seed, steps=steps, context_points=12)
    return model.fit(lambda rng: draw(rng, 28)[0], on_step=on_step)


def most_uncertain_first(model: Any, pool: Samples, count: int) -> list[int]:
    chosen: list[int] = []
    while len(chosen) < count:
        variance = model.task(data=_rows(pool, chosen)).predict(pool.x).variance[:, 0]
        variance[chosen] = -np.inf
        chosen.append(int(variance.argmax()))
    return chosen


def evaluate(model: Any, seed: int, tasks: int) -> dict[str, float]:
    """Errors against the noiseless curve; coverage of noisy observations, over both sizes."""
    rng, found = np.random.default_rng([seed, 1]), []
    for _ in range(tasks):
        (pool, curve), row, inside = draw(rng), {}, []
        noisy, active = (
            curve + NOISE * rng.normal(size=len(curve)),
            most_uncertain_first(model, pool, max(_SHOTS)),
        )
        for shots in _SHOTS:
            mean, variance = model.task(data=_rows(pool, list(range(shots)))).predict(_GRID)
            row[f"mse_{shots}"] = np.mean((mean[:, 0] - curve) ** 2)
            inside.append((mean[:, 0] - noisy) ** 2 <= Z_95**2 * variance[:, 0])
        for shots in _SHOTS:
            mean, _ = model.task(data=_rows(pool, active[:shots])).predict(_GRID)
            row[f"active_mse_{shots}"] = np.mean((mean[:, 0] - curve) ** 2)
        found.append(row | {"coverage": np.mean(inside)})
    return {name: float(np.mean([row[name] for row in found])) for name in found[0]}


def figure(models: Mapping[str, Any], seed: int) -> Figure:
    """Each model's prior, and its belief after choosing a few points of one task."""
    rng, counts = np.random.default_rng([seed, 2]), (0, 1, 3, 9)
    pool, curve = max((draw(rng) for _ in range(3)), key=lambda task: task[1].max())
    picture = Figure(figsize=(11, 1.7 * len(models) + 0.8), layout="constrained")
    grid = picture.subplots(len(models), len(counts), sharex=True, sharey=True, squeeze=False)
    for row, (name, model) in zip(grid, models.items(), strict=True):
        chosen = most_uncertain_first(model, pool, max(counts))
        for axes, count in zip(row, counts, strict=True):
            seen = _rows(pool, chosen[:count])
            mean, variance = (part[:, 0] for part in model.task(data=seen).predict(_GRID))
            draw_band(axes, _GRID, mean, variance)
            axes.plot(_GRID, curve, "--", color=GREY, linewidth=1, label="truth")
            axes.plot(seen.x, seen.y, "o", color=ORANGE, markersize=4, label="observed")
        row[0].set(ylabel=name, ylim=(-7, 7))
    for axes, count in zip(grid[0], counts, strict=True):
        axes.set_title(f"{count} observed" if count else "prior")
    picture.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return picture


def _rows(pool: Samples, rows: list[int]) -> Samples:
    return Samples(pool.x[rows], pool.y[rows])
