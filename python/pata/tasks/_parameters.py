"""The kinds of parameter that a configuration can have."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pata.support import InputError, as_count, as_flag, as_list, as_number, is_number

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
