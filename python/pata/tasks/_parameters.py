"""The kinds of parameter that a configuration can have."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pata.support import Array, InputError, as_count, as_flag, as_list, as_number, is_number

_LARGEST_INTEGER = 2**53


def _require_ordered(low: float, high: float) -> None:
    if not low < high:
        raise InputError(f"low is {low} and high is {high}; low must be below high")


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`. With `log`, equal ratios count as equal distances."""

    low: float
    high: float
    _: KW_ONLY
    log: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "log", as_flag("log", self.log))
        object.__setattr__(self, "low", as_number("low", self.low))
        object.__setattr__(self, "high", as_number("high", self.high))
        _require_ordered(self.low, self.high)
        as_number("high - low", self.high - self.low)
        if self.log and self.low <= 0:
            raise InputError(f"low is {self.low}; with log=True it must be positive")


@dataclass(frozen=True)
class Dose(Real):
    """A number on a log scale that may be zero: the scale is that of its sum with `offset`."""

    offset: float = 1.0


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            object.__setattr__(self, name, as_whole(name, getattr(self, name)))
        _require_ordered(self.low, self.high)


@dataclass(frozen=True)
class Choice:
    """One of several options that have no order: texts, numbers, booleans or None."""

    options: Sequence[Any]

    def __post_init__(self) -> None:
        if isinstance(self.options, set | frozenset):
            raise InputError("options is a set, whose order changes between runs; give a list")
        given = as_list("options", self.options, "values")
        options = tuple(as_label(f"options[{i}]", option) for i, option in enumerate(given))
        if not options:
            raise InputError("options is empty; a Choice needs at least one")
        if len(set(options)) < len(options):
            repeated = next(option for option in options if options.count(option) > 1)
            raise InputError(f"options holds {repeated!r} twice")
        object.__setattr__(self, "options", options)


Parameter = Real | Integer | Choice


def to_unit(parameter: Real | Integer, values: Array) -> Array:
    """On the parameter's scale, with its range as [0, 1]."""
    low, high = parameter.low, parameter.high
    if (offset := log_offset(parameter)) is not None:
        values, low, high = np.log(values + offset), np.log(low + offset), np.log(high + offset)
    return (values - low) / (high - low)


def from_unit(parameter: Real, unit: Array) -> Array:
    """The inverse of `to_unit`, inside the range. Its ends are exact, whatever the rounding."""
    low, high = parameter.low, parameter.high
    if (offset := log_offset(parameter)) is None:
        values = low + unit * (high - low)
    else:
        start, end = np.log(low + offset), np.log(high + offset)
        values = np.exp(start + unit * (end - start)) - offset
    return np.select([unit <= 0, unit >= 1], [low, high], np.clip(values, low, high))


def log_offset(parameter: Real | Integer) -> float | None:
    """What is added before the logarithm is taken; None on a linear scale."""
    if isinstance(parameter, Dose):
        return parameter.offset
    return 0.0 if isinstance(parameter, Real) and parameter.log else None


def as_whole(name: str, value: Any) -> int:
    if is_number(value) and math.isfinite(as_number(name, value)) and value == int(value):
        value = int(value)
    return as_count(name, value, least=-_LARGEST_INTEGER, most=_LARGEST_INTEGER)


def as_label(name: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if is_number(value):
        as_number(name, value)
    elif not (value is None or isinstance(value, str | bool)):
        raise InputError(f"{name} is {value!r}; it must be a text, a number, a boolean or None")
    return value
