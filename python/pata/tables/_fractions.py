"""Fractions of a second that a logger writes apart from their time, or without their zeros."""

import re
from itertools import pairwise

import numpy as np

from pata.support import Array
from pata.tables._columns import Columns

_PER_SECOND = {"milli|m(?=s)": 1e3, "micro|[u\u03bc](?=s)": 1e6, "nano|n(?=s)": 1e9}
_TITLE = r"(.*[\W_])?({})(s|sec|second)?s?\W*$"
_WITH_FRACTION = re.compile(r"(.*:\d\d[.,])(\d{1,3})")


def fractions_beside(columns: Columns, name: str, seconds: Array) -> Array | float:
    """From a column such as `nanosec`, if it rises among the rows that share a whole second."""
    is_shared = np.diff(seconds) == 0
    if not is_shared.any() or (seconds % 1).any():
        return 0.0
    for prefix, per_second in _PER_SECOND.items():
        title = re.compile(_TITLE.format(prefix))
        for beside in columns.beside(name, title):
            cells = beside.cells(name) if title.match(beside.title(name).casefold()) else []
            if beside.header and cells and all(re.fullmatch(r"\d+(\.0)?", str(c)) for c in cells):
                parts = np.array(cells, dtype=float) / per_second
                signs = np.sign(np.diff(parts)[is_shared])
                if parts.max() < 1 and abs(signs.sum()) > 0.9 * np.count_nonzero(signs):
                    return parts
    return 0.0


def with_padded_milliseconds(texts: list[str]) -> list[str]:
    """Firmware prints 30 ms as .30. That shows where times only rise if it is read as .030."""
    if not all(map(_WITH_FRACTION.fullmatch, texts[:9])):
        return texts
    parts = [match.groups() for match in map(_WITH_FRACTION.fullmatch, texts) if match]
    if len(parts) < len(texts) or any(re.match(r"0\d", fraction) for _, fraction in parts):
        return texts
    steps = [(a[1], b[1]) for a, b in pairwise(parts) if a[0] == b[0]]
    rise_as_counts = all(int(a) <= int(b) for a, b in steps)
    if rise_as_counts and any(f"{a:0<3}" > f"{b:0<3}" for a, b in steps):
        return [f"{whole}{fraction:0>3}" for whole, fraction in parts]
    return texts
