"""Fractions of a second that a logger writes apart from their time, or without their zeros."""

import re

import numpy as np

from pata.support import Array
from pata.tables._columns import Columns

_PER_SECOND = {"milli|m(?=s)": 1e3, "micro|[u\u03bc](?=s)": 1e6, "nano|n(?=s)": 1e9}
_TITLE = r"(.*[\W_])?({})(s|sec|second)?s?\W*$"
_MORE_EVEN = 3 / 4  # of the steps' variance; rows at random times, two in a second, reach this
_WITH_FRACTION = re.compile(r"(.*:\d\d[.,])(\d{1,3})")


def fractions_beside(columns: Columns, name: str, seconds: Array) -> Array | float:
    """From a column such as `nanosec`, if the steps are clearly more even with it, or if it
    has that very name and rises wherever rows share a second.
    """
    steps = np.abs(np.diff(seconds))
    if len(steps) < 2 or (seconds % 1).any():
        return 0.0
    is_usual = steps <= np.median(steps) + 1  # Pauses and new runs say nothing.
    for prefix, per_second in _PER_SECOND.items():
        title = re.compile(_TITLE.format(prefix))
        for beside in columns.beside(name, title):
            cells = beside.cells(name) if title.match(beside.title(name).casefold()) else []
            if beside.header and cells and all(re.fullmatch(r"\d+(\.0)?", str(c)) for c in cells):
                parts = np.array(cells, dtype=float) / per_second
                whole, joined = (np.diff(own)[is_usual].var() for own in (seconds, seconds + parts))
                within = np.sign(np.diff(parts)[steps == 0])
                is_named = "nano" in beside.title(name).casefold()  # A pulse may be in ms or ns.
                orders_rows = is_named and len(within) > len(steps) / 2 and abs(within.mean()) == 1
                if parts.max() < 1 and (joined < _MORE_EVEN * whole or orders_rows):
                    return parts
    return 0.0


def with_padded_milliseconds(texts: list[str]) -> list[str]:
    """Firmware prints 30 ms as .30. That shows where the steps are only even if it is .030."""
    if not all(map(_WITH_FRACTION.fullmatch, texts[:9])):
        return texts
    parts = [match.groups() for match in map(_WITH_FRACTION.fullmatch, texts) if match]
    if len(parts) < len(texts) or any(re.match(r"0\d", fraction) for _, fraction in parts):
        return texts
    seconds = np.array([int(whole[-3:-1]) for whole, _ in parts])

    def unevenness(padding: str) -> float:
        times = seconds + np.array([int(format(own, padding)) for _, own in parts]) / 1000
        steps = (np.diff(times) + 30) % 60 - 30
        return float(np.minimum(np.abs(steps - np.median(steps)), 1).sum())

    if len(parts) > 3 and 2 * unevenness("0>3") + 1 / 2 < unevenness("0<3"):
        return [f"{whole}{fraction:0>3}" for whole, fraction in parts]
    return texts
