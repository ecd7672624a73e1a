"""Reads the public airfoil and yacht measurements as families of tasks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pata


@dataclass(frozen=True)
class Family:
    configs: list[dict[str, float]]
    tasks: list[pata.Samples]
    budget: int


def airfoil(folder: Path) -> Family:
    """Brooks, Pope and Marcolini (NASA): sound level against the log of frequency."""
    rows = np.loadtxt(folder / "airfoil_self_noise.dat", skiprows=1)
    return _group(["angle", "chord", "speed"], rows[:, 1:4], np.log(rows[:, 0]), rows[:, 5], 12)


def yacht(folder: Path) -> Family:
    """Gerritsma, Onnink and Versluis (TU Delft): resistance against the Froude number."""
    rows = np.loadtxt(folder / "yacht_hydrodynamics.data")
    names = ["buoyancy", "prismatic", "length_displacement", "beam_draught", "length_beam"]
    return _group(names, rows[:, :5], rows[:, 5], rows[:, 6], 5)


def _group(
    names: list[str],
    configs: NDArray[np.float64],
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    budget: int,
) -> Family:
    distinct, owners = np.unique(configs, axis=0, return_inverse=True)
    tasks = []
    for task in range(len(distinct)):
        rows = np.flatnonzero(owners.ravel() == task)
        rows = rows[np.argsort(x[rows], kind="stable")]
        tasks.append(pata.Samples(x[rows], y[rows]))
    return Family([dict(zip(names, row, strict=True)) for row in distinct.tolist()], tasks, budget)
