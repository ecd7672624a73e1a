"""Small operations on arrays that several packages need."""

import numpy as np

from pata.support._checks import Array, Indices


def spread_rows(total: int, count: int) -> Indices:
    """Up to `count` rows by golden-ratio steps, which do not alias with a grid as a stride does."""
    if total <= count:
        return np.arange(total)
    return (np.arange(1, count + 1) * 0.6180339887498949 % 1 * total).astype(np.intp)


def stretches(rows: Indices | list[int]) -> list[slice]:
    """Of rising rows, those that follow each other."""
    parts = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return [slice(part[0], part[-1] + 1) for part in parts if len(part)]


def offset_and_scale(values: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each column, apart from any NaN."""
    if (gaps := np.isnan(values)).any():
        columns = (
            c[~gap] if (~gap).any() else [0.0] for c, gap in zip(values.T, gaps.T, strict=True)
        )
        offset, scale = np.hstack([offset_and_scale(np.c_[column]) for column in columns])
        return offset, scale
    offset = values.mean(axis=0)
    largest = np.abs(values).max(axis=0)
    largest[largest == 0] = 1.0
    spread = ((values - offset) / largest).std(axis=0)
    # What varies by rounding alone is constant, and is scaled by its size.
    return offset, largest * np.where(spread > 1e-14, spread, 1.0)
