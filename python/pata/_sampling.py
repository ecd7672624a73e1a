import numpy as np

from pata._checks import Indices


def spread_rows(total: int, count: int) -> Indices:
    """Up to `count` rows by golden-ratio steps, which do not alias with a grid as a stride does."""
    if total <= count:
        return np.arange(total)
    return (np.arange(1, count + 1) * 0.6180339887498949 % 1 * total).astype(np.intp)
