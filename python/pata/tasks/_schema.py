"""Checks configurations, and moves them between dicts and numbers.

Inside pata a set of configurations is a *table*: an (n, parameters) array of their values, with
a choice as the index of its option.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pata.support import (
    Array,
    DataWarning,
    InputError,
    LabelWarning,
    PredictionWarning,
    as_number,
    by_name,
    did_you_mean,
    is_number,
    listing,
    warn,
)
from pata.tasks._parameters import (
    Choice,
    Integer,
    Parameter,
    Real,
    as_label,
    as_whole,
    from_unit,
    has_even_levels,
    level_count,
    log_offset,
    settable,
    step_size,
    to_unit,
)
from pata.tasks._slips import slips

Config = dict[str, Any]


@dataclass(frozen=True)
class Schema:
    parameters: dict[str, Parameter]

    def __post_init__(self) -> None:
        for name in self.parameters:
            if not isinstance(name, str):
                raise InputError(f"the parameter name {name!r} must be a text")

    @classmethod
    def infer(cls, configs: Sequence[Any]) -> "Schema":
        """Ranges and options, as far as `configs` shows them."""
        names = list(_as_mapping("configs[0]", configs[0]))
        if not names:
            raise InputError("configs[0] is empty; a configuration needs at least one parameter")
        rows = [_with_names(f"configs[{i}]", row, names) for i, row in enumerate(configs)]
        return cls({name: _infer_parameter(name, [row[name] for row in rows]) for name in names})

    def named(self, config: Any, name: str = "config") -> Mapping[str, Any]:
        """Under the parameters' own names, and in their order."""
        return _with_names(name, config, list(self.parameters))

    def holds(self, config: Config | None) -> bool:
        """Whether it is whole, and has none but known options."""
        return config is not None and all(
            name in config and (not isinstance(p, Choice) or config[name] in p.options)
            for name, p in self.parameters.items()
        )

    def row(self, config: Any, name: str = "config") -> Array:
        """One row of a table. Numbers may lie outside their range."""
        config = self.named(config, name)
        return np.array(
            [_value(f"{name}[{key!r}]", config[key], p) for key, p in self.parameters.items()]
        )

    def partial_row(self, config: Any, *, takes_new_options: bool) -> Array:
        """As `row`, with NaN for a parameter that is left out.

        An option that a choice lacks may come after its last, with a warning.
        """
        config = by_name("config", _as_mapping("config", config), [*self.parameters], may_lack=True)
        row = np.full(len(self.parameters), np.nan)
        for column, (key, p) in enumerate(self.parameters.items()):
            if key not in config:
                continue
            name, value = f"config[{key!r}]", config[key]
            if (
                takes_new_options
                and isinstance(p, Choice)
                and as_label(name, value) not in p.options
            ):
                warn(
                    f"{name} is {value!r}{did_you_mean(value, p.options)}, which was never "
                    f"measured, so its prediction is wide; the options are {listing(p.options)}",
                    PredictionWarning,
                )
                p = Choice([*p.options, value])
            row[column] = _value(name, value, p)
        return row

    def warn_if_far(self, row: Array, name: str = "config") -> None:
        """A number several ranges away, or ten times too small, is likely a slip."""
        for (key, parameter), value in zip(self.parameters.items(), row, strict=True):
            if isinstance(parameter, Choice):
                continue
            place = Schema({key: parameter}).features(np.array([[value]])).item()
            if abs(place - 0.5) > 3.5 or 0 < 10 * value < parameter.low:
                warn(
                    f"{name}[{key!r}] is {value:g}, far outside its range of {parameter.low:g} to "
                    f"{parameter.high:g}; check the value and its units",
                    DataWarning,
                )

    def table(self, configs: Sequence[Any], name: str = "configs") -> Array:
        table = np.empty((len(configs), len(self.parameters)))
        for index, config in enumerate(configs):
            table[index] = self.row(config, f"{name}[{index}]")
        return table

    def config(self, row: Array) -> Config:
        config: Config = {}
        for (name, parameter), value in zip(self.parameters.items(), row.tolist(), strict=True):
            if isinstance(parameter, Choice):
                config[name] = parameter.options[int(value)]
            else:
                config[name] = int(value) if isinstance(parameter, Integer) else value
        return config

    @property
    def is_ordered(self) -> Array:
        """Per column of `features`: one for a number, zero for an option of a choice."""
        return np.concatenate(
            [
                np.zeros(len(p.options)) if isinstance(p, Choice) else np.ones(1)
                for p in self.parameters.values()
            ]
        )

    @property
    def margins(self) -> Array:
        """Per column of `features`: how far outside [0, 1] a value still rounds into range."""
        margins: list[float] = []
        for p in self.parameters.values():
            if isinstance(p, Choice):
                margins += [0.5] * len(p.options)
            else:
                margins.append(0.5 * (step_size(p) or 0.0) / (p.high - p.low))
        return np.array(margins)

    def features(self, table: Array) -> Array:
        """Numbers scaled so that their range is [0, 1]; options as points a distance 1 apart."""
        columns = []
        for parameter, values in zip(self.parameters.values(), table.T, strict=True):
            if isinstance(parameter, Choice):
                columns.append((values[:, None] == np.arange(len(parameter.options))) * 0.5**0.5)
            else:
                columns.append(to_unit(parameter, values)[:, None])
        return np.concatenate(columns, axis=1)

    def from_features(self, features: Array) -> Array:
        """The table of the nearest configurations inside the ranges."""
        return self.from_cube(self._cube(features))

    def to_cube(self, table: Array) -> Array:
        """The inverse of `from_cube`, for configurations inside the ranges."""
        return self._cube(self.features(table))

    def _cube(self, features: Array) -> Array:
        cube, first = [], 0
        for parameter in self.parameters.values():
            width = len(parameter.options) if isinstance(parameter, Choice) else 1
            block, first = features[:, first : first + width], first + width
            if isinstance(parameter, Choice):
                cube.append((block.argmax(axis=1) + 0.5) / width)
            elif has_even_levels(parameter):
                steps = (parameter.high - parameter.low) / (step_size(parameter) or 1.0)
                cube.append((np.round(block[:, 0] * steps) + 0.5) / level_count(parameter))
            else:
                cube.append(block[:, 0])
        return np.column_stack(cube).clip(0, 1)

    def middle(self) -> Config:
        return self.config(self.from_cube(np.full((1, len(self.parameters)), 0.5))[0])

    def spread(self, count: int) -> Array:
        """A fixed, even sample of the ranges."""
        from scipy.stats import qmc  # Slow to import, and declaring a space does not need it.

        return self.from_cube(qmc.Sobol(len(self.parameters), rng=0).random(count))

    def from_cube(self, cube: Array) -> Array:
        """A table from points of the unit cube. Uniform points give uniform configurations."""
        table = np.empty_like(cube)
        for column, parameter in enumerate(self.parameters.values()):
            unit = cube[:, column]
            if not isinstance(parameter, Choice) and not has_even_levels(parameter):
                table[:, column] = settable(parameter, from_unit(parameter, unit))
                continue
            count = level_count(parameter)
            table[:, column] = levels = np.clip(np.floor(unit * count), 0, count - 1)
            if not isinstance(parameter, Choice):
                values = parameter.low + levels * (step_size(parameter) or 1.0)
                table[:, column] = settable(parameter, values)
        return table


def describe(config: Config) -> str:
    return ", ".join(
        f"{n}={v:.4g}" if isinstance(v, float) else f"{n}={v}" for n, v in config.items()
    )


def _as_mapping(name: str, config: Any) -> Mapping[str, Any]:
    if not isinstance(config, Mapping) and hasattr(config, "to_dict"):
        config = config.to_dict()  # a row of a data frame
    if not isinstance(config, Mapping):
        raise InputError(f"{name} must be a dict of names and values, not {type(config).__name__}")
    return config


def _with_names(name: str, config: Any, names: list[str]) -> Mapping[str, Any]:
    mapping = _as_mapping(name, config)
    return mapping if list(mapping) == names else by_name(name, mapping, names)


def _value(name: str, value: Any, parameter: Parameter) -> float:
    if isinstance(parameter, Choice):
        label = as_label(name, value)
        if label not in parameter.options:
            raise InputError(f"{name} is {value!r}; it must be one of {listing(parameter.options)}")
        return float(parameter.options.index(label))
    if isinstance(parameter, Integer):
        return float(as_whole(name, value))
    offset = log_offset(parameter)
    return as_number(name, value, above=-np.inf if offset is None else 0 - offset)


def _infer_parameter(name: str, column: list[Any]) -> Parameter:
    values = [as_label(f"configs[{i}][{name!r}]", value) for i, value in enumerate(column)]
    numeric = [is_number(value) for value in values]
    if not any(numeric):
        labels = Counter(value for value in values if isinstance(value, str))
        for label, text in slips(labels):
            warn(f"configs[{values.index(label)}][{name!r}]: {text}", LabelWarning)
        return Choice(list(dict.fromkeys(values)))
    if not all(numeric):
        odd, number = numeric.index(False), numeric.index(True)
        raise InputError(
            f"configs[{odd}][{name!r}] is {values[odd]!r} but configs[{number}][{name!r}] is "
            f"{values[number]!r}; a column must be all numbers, or all categories"
        )
    low, high = min(values), max(values)
    margin = 0.0 if low < high else abs(low) / 2 or 0.5  # A constant column still needs a scale.
    return Real(low - margin, high + margin)
