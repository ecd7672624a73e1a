"""The configurations that a study may choose from."""

import math
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

from pata.support import InputError, as_list, is_number
from pata.tasks._parameters import Choice, Integer, Parameter, Real
from pata.tasks._rules import Rules
from pata.tasks._schema import Config, Schema


class Space:
    """Named parameters with their ranges.

    parameters: each value is `(low, high)`, a `Real`, an `Integer` or a `Choice`; or one
        number or text, which stays fixed.
    constraints: texts that compare sums of parameters, such as `"p + q + r == 100"` or
        `"p + 2 * q <= 60"`, or that rule out options, such as `"solvent != 'water'"` or
        `"base in ['KOH', 'NaOH']"`. Every suggestion meets them.
    feasible: a function from a configuration to True or False. Only those for which it is true
        are suggested.
    """

    def __init__(
        self,
        parameters: Mapping[str, Parameter | tuple[float, float] | float | str],
        *,
        constraints: Iterable[str] | str = (),
        feasible: Callable[[Config], bool] | None = None,
    ) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("parameters must be a non-empty dict, such as {'mass': (0.3, 3.5)}")
        if feasible is not None and not callable(feasible):
            raise InputError(f"feasible is {feasible!r}; it must be a function of a configuration")
        self._schema = Schema({name: _parameter(name, v) for name, v in parameters.items()})
        self._feasible = feasible
        texts = (
            [constraints]
            if isinstance(constraints, str)
            else as_list("constraints", constraints, "texts")
        )
        self._rules = Rules.of(texts, self._schema)
        if self._rules.linear is not None:
            self._rules.linear.require_possible()

    @property
    def constraints(self) -> tuple[str, ...]:
        """The texts of the constraints."""
        return self._rules.texts

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """Each name's `Real`, `Integer` or `Choice`, read-only."""
        return MappingProxyType(self._schema.parameters)

    @property
    def feasible(self) -> Callable[[Config], bool] | None:
        """The function that accepts or rejects a configuration, or None."""
        return self._feasible

    def __repr__(self) -> str:
        constraints = f", constraints={list(self.constraints)}" * bool(self.constraints)
        return f"Space({self._schema.parameters}{constraints})"


class Pool:
    """A finite list of allowed configurations. It stands wherever a `Space` does.

    configs: dicts with the same names, or a data frame. A column of numbers is scaled by its
        range; any other column is categorical.
    """

    def __init__(self, configs: Iterable[Mapping[str, Any]] | Any) -> None:
        rows = as_rows("configs", configs)
        if not rows:
            raise InputError("configs is empty; a Pool needs at least one configuration")
        self._schema = Schema.infer(rows)
        self._rows = [dict(self._schema.named(row)) for row in rows]

    @property
    def configs(self) -> list[Config]:
        """Copies of the configurations, in the order given."""
        return [dict(row) for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Pool of {len(self)} configurations of {', '.join(self._schema.parameters)}>"


def pool_within(schema: Schema, rows: list[Config]) -> Pool:
    """A pool whose ranges and options are known, and not inferred from its rows."""
    pool = object.__new__(Pool)
    pool._schema, pool._rows = schema, rows
    return pool


def schema_of(space: Any) -> Schema:
    if not isinstance(space, Space | Pool):
        raise InputError(f"space must be a pata.Space or a pata.Pool, not {type(space).__name__}")
    return space._schema


def is_feasible(function: Callable[[Config], Any], config: Config) -> bool:
    """A margin such as 0.25 - a**2 would count as true on both sides of its edge."""
    if (answer := function(config)) is None or isinstance(answer, bool):
        return bool(answer)
    plain = answer.item() if math.prod(getattr(answer, "shape", [0])) == 1 else answer
    if not (isinstance(plain, int) and plain in (0, 1)):
        raise InputError(
            f"feasible returns {answer!r} for {config}; it must return True or False, so compare "
            "any margin with zero"
        )
    return bool(plain)


def rules_of(space: Space | Pool) -> Rules:
    return space._rules if isinstance(space, Space) else Rules.of((), space._schema)


def as_rows(name: str, configs: Any) -> list[Any]:
    """A list or a data frame, as a list. The schema checks each row."""
    if hasattr(configs, "columns") and hasattr(configs, "to_dict"):
        columns = list(configs.columns)
        if len(set(columns)) < len(columns):
            repeated = next(column for column in columns if columns.count(column) > 1)
            raise InputError(f"{name} has two columns named {repeated!r}")
        configs = configs.to_dicts() if hasattr(configs, "to_dicts") else configs.to_dict("records")
    return as_list(name, configs, "configurations (dicts) or a data frame")


def _parameter(name: str, value: Any) -> Parameter:
    if isinstance(value, Real | Integer | Choice):
        return value
    try:
        if is_number(value) or isinstance(value, str):
            return Choice([value])
        bounds = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(bounds, tuple | list) or len(bounds) != 2:
            raise InputError(f"{value!r} is not (low, high), Real, Integer or Choice")
        return Real(*bounds)
    except InputError as error:
        raise InputError(f"parameter {name!r}: {error}") from None


def as_space(value: Any, name: str = "space") -> Space:
    """A `Space`, or the dict that makes one."""
    if not isinstance(value, Space | Mapping):
        raise InputError(f"{name} is {value!r}; it must be a pata.Space or a dict of ranges")
    return value if isinstance(value, Space) else Space(value)
