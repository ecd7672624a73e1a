"""Reads the settings that describe a user's own system: what varies, and the controls."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pata.support import InputError, as_list, as_matrix, as_path, did_you_mean, read_bytes
from pata.tasks import Real, Space

KINDS = ("random", "alternating")
_FORM = "NAME=LOW:HIGH, with :log after it for a logarithmic scale"


def as_ranges(name: str, value: Any) -> dict[str, list[Any]]:
    """From texts, or a dict of pairs or `Real`s, to [low, high] or [low, high, "log"]."""
    if isinstance(value, Space):
        if value.feasible is not None:
            raise InputError(f"{name} has a feasible function, which only envs.from_mjcf can take")
        value = value.parameters
    if isinstance(value, Mapping):
        items = _flattened(value)
    else:
        texts = [value] if isinstance(value, str) else as_list(name, value, _FORM)
        # A comma that no further name follows is a decimal comma, and a mistake.
        parts = (part for text in texts for part in re.split(r",(?=[^,]*=)", str(text)))
        items = [part.rpartition("=")[::2] for part in parts]
    ranges: dict[str, list[Any]] = {}
    for quantity, given in items:
        if (quantity := quantity.strip()) in ranges:
            raise InputError(f"{name} has {quantity} twice")
        try:
            real = _as_real(given if quantity else None)
        except InputError as error:
            raise InputError(f"{name} {quantity or given}: {error}") from None
        ranges[quantity] = [real.low, real.high, *["log"] * real.log]
    if not ranges:
        raise InputError(f"{name} is empty; it needs at least one {_FORM}")
    return ranges


def as_controls(name: str, value: Any) -> str | list[list[float]]:
    """A kind, or rows. A file's rows are read now, so that the results hold them."""
    if callable(value):
        raise InputError(f"{name} is a policy, which only pata.experiments.run can take")
    if isinstance(value, str) and value.lower() in KINDS:
        return value.lower()
    if isinstance(value, str) and not os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111
        raise InputError(
            f"{name} is {value!r}{did_you_mean(value, KINDS)}; it must be random, alternating, "
            "a list of rows or a file that exists"
        )
    is_file = isinstance(value, str | os.PathLike)
    rows = as_matrix(name, _read(as_path(name, value)) if is_file else value)
    if len(rows) == 0:
        raise InputError(f"{name} is empty; it needs a row for each step")
    return rows.tolist()


def _flattened(table: Mapping[Any, Any], prefix: str = "") -> list[tuple[str, Any]]:
    """TOML reads an unquoted dotted key as tables within tables."""
    items = []
    for key, value in table.items():
        is_table = isinstance(value, Mapping)
        items += _flattened(value, f"{prefix}{key}.") if is_table else [(f"{prefix}{key}", value)]
    return items


def _as_real(given: Any) -> Real:
    if isinstance(given, Real):
        return given
    try:
        low, high, *flags = given.split(":") if isinstance(given, str) else given
        if (words := [flag.strip().lower() for flag in flags]) not in ([], ["log"]):
            raise ValueError
        low, high = (float(bound) if isinstance(bound, str) else bound for bound in (low, high))
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"it must be {_FORM}, and numbers take a decimal point") from None
    return Real(low, high, log=bool(words))


def _read(path: Path) -> Any:
    if path.suffix.lower() != ".npy":
        from pata.tables import read_matrix  # pandas is slow to import.

        return read_matrix(path)
    try:
        return np.lib.format.read_array(io.BytesIO(read_bytes(path)), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{path} is not a NumPy array of numbers: {error}") from None
