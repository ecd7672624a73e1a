"""Reads public measurements as families of curves. docs/benchmarks.md says where they come from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas

import pata


@dataclass(frozen=True)
class Family:
    configs: list[dict[str, Any]]
    tasks: list[pata.Samples]
    training: int  # how many tasks a model is fitted to

    def split(self, seed: int) -> tuple[list[int], list[int]]:
        """The test tasks, and the others."""
        order = np.random.default_rng(seed).permutation(len(self.tasks)).tolist()
        held_out = round(0.3 * len(order))
        return order[:held_out], order[held_out:]


def airfoil(folder: Path) -> Family:
    """Brooks, Pope and Marcolini (NASA): sound level against the log of frequency."""
    frame = pandas.read_csv(folder / "airfoil_self_noise.dat", sep=r"\s+")
    frame = frame.rename(columns={"X1": "angle", "X2": "chord", "X3": "speed"})
    frame["X0"] = np.log(frame["X0"])
    return grouped(frame, ["angle", "chord", "speed"], "X0", "TARGET", 15)


def yacht(folder: Path) -> Family:
    """Gerritsma, Onnink and Versluis (TU Delft): resistance against the Froude number."""
    hull = ["buoyancy", "prismatic", "length_displacement", "beam_draught", "length_beam"]
    path = folder / "yacht_hydrodynamics.data"
    return grouped(pandas.read_csv(path, sep=r"\s+", names=[*hull, "x", "y"]), hull, "x", "y", 8)


def chicks(folder: Path) -> Family:
    """Crowder and Hand: weight against age, on four diets."""
    frame = pandas.read_csv(folder / "chicks.csv", dtype={"Diet": str})
    frame = frame.groupby("Chick").filter(lambda rows: len(rows) >= 6)
    return grouped(frame, ["Diet"], "Time", "weight", 16, task=["Chick"])


def soybean(folder: Path) -> Family:
    """Davidian and Giltinan: leaf weight through the season."""
    frame = pandas.read_csv(folder / "soybean.csv", dtype={"Year": str})
    return grouped(frame, ["Variety", "Year"], "Time", "weight", 14, task=["Plot"])


def bacteria(folder: Path) -> Family:
    """Seiler (TU Dresden): growth under doses of an antibiotic, at every second time."""
    frame = pandas.read_csv(folder / "bacteria.tsv", sep="\t")
    frame = frame[frame["time"].isin(np.unique(frame["time"])[::2])]
    culture = ["strain", "conc", "replicate"]
    return grouped(frame, culture[:2], "time", "value", 15, task=culture)


def perovskite(folder: Path) -> Family:
    """Sun, Tiihonen and others: the colour of ageing films."""
    frame = pandas.read_csv(folder / "perovskite.csv")
    return grouped(frame, ["CsPbI", "FAPbI", "MAPbI"], "minutes", "red", 15, task=["film"])


MEASURED: dict[str, Callable[[Path], Family]] = {
    read.__name__: read for read in (airfoil, yacht, chicks, soybean, bacteria, perovskite)
}


def grouped(
    frame: Any, config: list[str], x: str, y: str, training: int, task: list[str] | None = None
) -> Family:
    """Tasks in sorted order. Without `task`, each configuration is one."""
    groups = [rows.sort_values(x, kind="stable") for _, rows in frame.groupby(task or config)]
    return Family(
        [rows[config].head(1).to_dict("records")[0] for rows in groups],
        [pata.Samples(rows[x].to_numpy(), rows[y].to_numpy()) for rows in groups],
        training,
    )
