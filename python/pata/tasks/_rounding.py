"""How far a value that was measured and written down may be from the one that was meant."""

import numpy as np

from pata.support import Array

WEIGHING_ERROR = 0.01  # of a total that is to be met exactly, or of a parameter's range
COARSEST_ROUNDING = 0.05  # of a total. Round shares that miss it by more were not rounded.
THREE_DIGITS = 0.005  # of a value: the most that rounding to three digits changes it
_MOST_DECIMALS = 12


def rounding_errors(table: Array) -> Array:
    """Half a unit of the last decimal that each row uses, (rows, 1)."""
    is_whole = [
        np.isclose(table.round(count), table, rtol=1e-13, atol=0).all(axis=1, keepdims=True)
        for count in range(_MOST_DECIMALS)
    ]
    return np.any(is_whole, axis=0) / 2 / 10.0 ** np.argmax(is_whole, axis=0)


def decimal_rounding_errors(table: Array) -> Array:
    """For each value at a limit. It has three digits, and 100 is no rounded 99.9."""
    errors = rounding_errors(table)
    return np.minimum(errors * (errors < 1 / 2), THREE_DIGITS * np.abs(table))
