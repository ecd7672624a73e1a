"""Wherever two files state a column's unit, pata reads the true amounts or says that it may not."""

import functools
import itertools
import warnings

import numpy as np
import openpyxl
import pytest

import pata
from pata.tasks import runs_of

WAYS = "name", "line", "line above", "column", "cells", "format", "title", "name and cells"
WAYS += ("name and format",)
UNITS = {"g": 1, "oz": 28.349523125, "min": 1, "h": 60}
UNCONVERTED = {"C": 1, "F": 0.5, "Gy": 1, "kGy": 1000, "kg": 10, "N": 1}
PAIRS = "g oz", "oz g", "min h", "h min", "C F", "Gy kGy", "kg N"
ROLES = {
    "config": lambda name: {"config": ["k", name], "outputs": "y"},
    "inputs": lambda name: {"config": "k", "inputs": [name], "outputs": "y"},
    "outputs": lambda name: {"config": "k,y", "outputs": [name]},
    "time": lambda name: {"config": "k", "time": name, "readings": "y"},
}


@functools.cache
def sheet(folder, k, name, way, unit):
    """The numbers alone do not show their unit."""
    numbers = [11 + k, 23 + k, 37 + k]
    rows = [[k, f"{v} {unit}" if "cells" in way else v, 10 * k + v / 7] for v in numbers]
    header = ["k", name, "y"]
    if way == "column":
        rows, header = [[*row[:2], unit, row[2]] for row in rows], ["k", name, "Unit", "y"]
    above = {"title": [[f"Unit: {unit}"]], "line above": [["V", unit, "W"]]}.get(way, [])
    book = openpyxl.Workbook()
    for row in [*above, header, *[["V", unit, "W"]] * (way == "line"), *rows]:
        book.active.append(row)
        if "format" in way and row in rows:
            book.active.cell(book.active.max_row, 2).number_format = f'0.0" {unit}"'
    book.save(path := folder / f"{k}-{len([*folder.iterdir()])}.xlsx")
    return path, [v * (UNITS | UNCONVERTED)[unit] for v in numbers]


def values_read(table, role, name):
    if role == "config":
        return [task.config[name] for task in table.tasks]
    take = {"inputs": "x", "outputs": "y", "time": "times"}[role]
    runs = (run for task in table.tasks for run in runs_of(task.data))
    return np.concatenate([getattr(run, take).ravel() for run in runs])


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("units", [*map(str.split, PAIRS)], ids=PAIRS)
def test_two_units_are_converted_or_pointed_out(tmp_path, role, units):
    silent, converted = [], 0
    for ways in itertools.product(WAYS, repeat=2):
        named = [unit for way, unit in zip(ways, units, strict=True) if way == "name"]
        if named[1:]:  # Those are two columns.
            continue
        has_name = any("name" in way for way in ways)
        name = f"a ({(named or units)[0]})" if has_name else "a"
        parts = zip((1, 2), ways, units, strict=True)
        paths, truths = zip(*(sheet(tmp_path, k, name, *own) for k, *own in parts), strict=True)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                values = values_read(pata.Table(paths, **ROLES[role](name)), role, name)
            except pata.PataError:
                continue
        if isinstance(values[0], str):  # Labels keep their units.
            continue
        ratios = values / np.concatenate(truths)
        converted += (is_right := np.allclose(ratios, ratios[0]))
        if not is_right and all("left out" in str(own.message) for own in caught):
            silent.append(ways)
    assert not silent, str(silent)
    assert converted or units[0] in UNCONVERTED or role not in ("config", "inputs")
