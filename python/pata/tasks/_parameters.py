"""The kinds of parameter that a configuration can have."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from pata.support import Array, InputError, as_count, as_flag, as_list, as_number, is_number

_LARGEST_INTEGER = 2**53
_SLACK = 1e-9  # of a step, for rounding


def _require_ordered(low: float, high: float) -> None:
    if not low < high:
        raise InputError(f"low is {low} and high is {high}; low must be below high")


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`. With `log`, equal ratios count as equal distances.

    With `step`, suggestions are `low` plus a whole number of steps.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "log", as_flag("log", self.log))
        object.__setattr__(self, "low", as_number("low", self.low))
        object.__setattr__(self, "high", as_number("high", self.high))
        _require_ordered(self.low, self.high)
        as_number("high - low", self.high - self.low)
        if self.log and self.low <= 0:
            raise InputError(f"low is {self.low}; with log=True it must be positive")
        if self.step is not None:
            span = self.high - self.low
            step = as_number("step", self.step, above=1e-12 * span, most=span * (1 + _SLACK))
            object.__setattr__(self, "step", step)


@dataclass(frozen=True)
class Dose(Real):
    """A number on a log scale that may be zero: the scale is that of its sum with `offset`."""

    offset: float = 1.0


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included. `log` is as for `Real`."""

    low: int
    high: int
    _: KW_ONLY
    log: bool = False

    def __post_init__(self) -> None:
        for name in ("low", "high"):
            object.__setattr__(self, name, as_whole(name, getattr(self, name)))
        _require_ordered(self.low, self.high)
        object.__setattr__(self, "log", as_flag("log", self.log))
        if self.log and self.low <= 0:
            raise InputError(f"low is {self.low}; with log=True it must be positive")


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


def is_fixed_number(parameter: Parameter) -> bool:
    return isinstance(parameter, Choice) and [*map(is_number, parameter.options)] == [True]


def to_unit(parameter: Real | Integer, values: Array) -> Array:
    """On the parameter's scale, with its range as [0, 1]."""
    low, high = parameter.low, parameter.high
    if (offset := log_offset(parameter)) is not None:
        values, low, high = np.log(values + offset), np.log(low + offset), np.log(high + offset)
    return (values - low) / (high - low)


def from_unit(parameter: Real | Integer, unit: Array) -> Array:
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
    return 0.0 if parameter.log else None


def step_size(parameter: Real | Integer) -> float | None:
    return 1.0 if isinstance(parameter, Integer) else parameter.step


def level_count(parameter: Parameter) -> float:
    """How many values it can take."""
    if isinstance(parameter, Choice):
        return len(parameter.options)
    step = step_size(parameter)
    return math.floor((parameter.high - parameter.low) / step + _SLACK) + 1 if step else math.inf


def has_even_levels(parameter: Parameter) -> bool:
    """Whether it has only some values, of which a uniform draw makes each as likely."""
    is_linear = isinstance(parameter, Choice) or log_offset(parameter) is None
    return is_linear and level_count(parameter) < math.inf


def settable(parameter: Real | Integer, values: Array) -> Array:
    """The nearest values on its steps and in its range, without noise in the last digits."""
    if (step := step_size(parameter)) is None:
        return values.clip(parameter.low, parameter.high)
    steps = np.round((values - parameter.low) / step).clip(0, level_count(parameter) - 1)
    digits = max(-int(Decimal(f"{v:.15g}").as_tuple().exponent) for v in (parameter.low, step))
    return (
        np.round(parameter.low + step * steps, max(digits, 0)).clip(parameter.low, parameter.high)
        + 0.0
    )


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
