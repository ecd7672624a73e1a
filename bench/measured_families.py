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
    points: int | None = None  # If set, it sees only so many of each, drawn at random.

    @property
    def has_inputs(self) -> bool:
        return bool(self.tasks[0].x.size)

    def training_set(self, seed: int) -> tuple[list[int], list[pata.Samples]]:
        known, generator = self.split(seed)[1][: self.training], np.random.default_rng(seed)
        tasks = [self.tasks[index] for index in known]
        if self.points is not None:
            picks = [generator.permutation(len(task))[: self.points] for task in tasks]
            tasks = [pata.Samples(t.x[p], t.y[p]) for t, p in zip(tasks, picks, strict=True)]
        return known, tasks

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


def buildings(folder: Path) -> Family:
    """Tsanas and Xifara: the heating load of twelve shapes, against three inputs."""
    frame = pandas.read_csv(folder / "ENB2012_data.csv", sep=";", decimal=",")
    frame = frame.dropna(how="all")
    return grouped(frame, ["X1", "X2", "X3", "X4", "X5"], ["X7", "X8", "X6"], "Y1", 8)


def sleep(folder: Path) -> Family:
    """Belenky and others: reaction times over days without sleep. There is no configuration."""
    frame = pandas.read_csv(folder / "sleepstudy.csv")
    return grouped(frame, [], "Days", "Reaction", 12, task=["Subject"])


def warfarin(folder: Path) -> Family:
    """O'Reilly: a drug's concentration after one dose."""
    frame = pandas.read_csv(folder / "equations/warfarin.csv").query("dvid == 'cp' and evid == 0")
    return grouped(frame, ["wt", "age", "sex"], "time", "dv", 20, task=["id"])


def remifentanil(folder: Path) -> Family:
    """Minto and others: a drug's concentration during and after an infusion."""
    frame = pandas.read_csv(folder / "equations/remifentanil.csv")
    infusion = frame[frame["Rate"] > 0].groupby("ID").agg(rate=("Rate", "max"), end=("Time", "max"))
    frame = frame.join(infusion, on="ID").dropna(subset="conc")
    return grouped(frame, ["rate", "end", "Age", "Sex", "LBM"], "Time", "conc", 16, task=["ID"])


MEASURED: dict[str, Callable[[Path], Family]] = {
    read.__name__: read for read in (airfoil, yacht, chicks, soybean, bacteria, perovskite)
}


def grouped(
    frame: Any,
    config: list[str],
    x: str | list[str],
    y: str,
    training: int,
    task: list[str] | None = None,
) -> Family:
    """Tasks in sorted order. Without `task`, each configuration is one."""
    groups = [rows.sort_values(x, kind="stable") for _, rows in frame.groupby(task or config)]
    return Family(
        [{name: rows[name].tolist()[0] for name in config} for rows in groups],
        [pata.Samples(rows[x].to_numpy(), rows[y].to_numpy()) for rows in groups],
        training,
    )
