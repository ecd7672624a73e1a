"""python bench/reading.py: the time to read tables of 10 and 100 MB, beside pandas.read_csv."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

import pata
from measuring import size

ROLES: dict[str, Any] = {"config": "mass,material", "inputs": "freq", "outputs": "level"}
FORMS: dict[str, dict[str, Any]] = {
    "commas, 6 digits": {"float_format": "%.6g"},
    "commas, 17 digits": {},
    "semicolons, decimal commas": {"float_format": "%.6g", "sep": ";", "decimal": ","},
    "texts in quotes": {"quoting": 2},
    "spaces": {"float_format": "%.6g", "sep": " "},
}


def write(path: Path, megabytes: int, form: dict[str, Any]) -> None:
    def text(points: int) -> str:
        generator = np.random.default_rng(0)
        columns = {
            "mass": generator.uniform(1, 3, 300).repeat(points),
            "material": generator.choice(["oak", "steel"], 300).repeat(points),
            "freq": np.tile(np.linspace(20, 2000, points), 300),
            "level": generator.normal(60, 10, 300 * points),
        }
        return str(pandas.DataFrame(columns).to_csv(index=False, **form))

    path.write_text(text(round(megabytes * 1e7 / len(text(10)))))


def seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def main() -> None:
    print("| file | MB | pata, s | pandas, s | ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, megabytes in [
            *((name, size(10, 1)) for name in FORMS),
            ("commas, 6 digits", size(100, 1)),
        ]:
            write(path, megabytes, FORMS[name])
            marks = {key: FORMS[name][key] for key in ("sep", "decimal") if key in FORMS[name]}
            calls = partial(pata.Table, path, **ROLES), partial(pandas.read_csv, path, **marks)
            ours, theirs = np.median(
                [[seconds(call) for call in calls] for _ in range(size(5, 1))], axis=0
            )
            print(f"| {name} | {megabytes} | {ours:.2f} | {theirs:.3f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
