"""Monotone maps of the unit interval, which even out what is spaced in doublings."""

from typing import NamedTuple

import numpy as np

from pata.support import Array

MOST_BEND = 7.0
_BENDS = np.linspace(-2, MOST_BEND, 37)


def bend(unit: Array, amount: Array | float) -> Array:
    """log(u + c), scaled to fix 0 and 1: concave for amount > 0, convex below, straight at zero.

    Outside [0, 1] it goes on along its tangent.
    """
    amount, inside = _nonzero(amount), np.minimum(np.maximum(unit, 0), 1)
    growth = np.expm1(amount)
    return (np.log1p(inside * growth) + (unit - inside) * growth / (1 + inside * growth)) / amount


def bend_slope(unit: Array, amount: Array | float) -> Array:
    growth = np.expm1(amount := _nonzero(amount))
    return growth / (amount * (1 + np.minimum(np.maximum(unit, 0), 1) * growth))


def unbend(bent: Array, amount: Array | float) -> Array:
    amount, inside = _nonzero(amount), bent.clip(0, 1)
    return (np.expm1(inside * amount) + (bent - inside) * amount * np.exp(inside * amount)) / (
        np.expm1(amount)
    )


def evening_bends(unit: Array, least_gain: float = 1) -> Array:
    """For each column, the bend that spaces its distinct values most evenly, if clearly so."""
    bends = np.zeros(unit.shape[1])
    for index, column in enumerate(unit.T):
        if (count := len(levels := np.unique(column))) > 3:
            even = np.linspace(0, 1, count)
            misfits = ((bend(levels, _BENDS[:, None]) - even) ** 2).mean(axis=1)
            # Random values are uneven too, by about 1 / (6 count) in the mean square.
            best = np.argmin(misfits + 0.02 * np.abs(_BENDS) / count)
            if least_gain * misfits[best] < ((levels - even) ** 2).mean():
                bends[index] = _BENDS[best]
    return bends


def _nonzero(amount: Array | float) -> Array:
    return np.asarray(amount + 1e-14 * (np.abs(amount) < 5e-15))


def snap(values: Array) -> Array:
    """Round to 1e-9, so that the last bits left by a change of units cannot steer a fit."""
    return np.round(values * 2.0**30) / 2.0**30


class Range(NamedTuple):
    """What scales each column of some values to [0, 1]."""

    low: Array
    span: Array

    @classmethod
    def of(cls, values: Array) -> "Range":
        low, size = values.min(axis=0), np.abs(values).max(axis=0)
        span = values.max(axis=0) - low
        # What varies by rounding alone is constant, and is scaled by its size.
        return cls(low, np.where(span > 1e-13 * size, span, np.where(size > 0, size, 1.0)))

    def unit(self, values: Array) -> Array:
        return snap((values - self.low) / self.span)
