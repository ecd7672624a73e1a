"""What a table's study chooses among: a pool or ranges, with steps, constraints and costs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from pata.models import MetaGP
from pata.support import InputError, as_number, did_you_mean, listing
from pata.tables._columns import Columns, fold
from pata.tasks import (
    Choice,
    Config,
    Integer,
    Parameter,
    Pool,
    Real,
    Rules,
    Space,
    pool_within,
    schema_of,
)


def narrowed(
    space: Space | Pool,
    step: Mapping[str, float] | None,
    constraints: Sequence[str] | str,
    bounded: Sequence[str],
) -> Space | Pool:
    """Steps count from the low end of a range that is `bounded`, and otherwise from zero."""
    schema, texts = (
        schema_of(space),
        [constraints] if isinstance(constraints, str) else list(constraints),
    )
    if isinstance(space, Pool):
        if step:
            raise InputError("step has no effect on a pool, whose rows are the candidates")
        if not texts:
            return space
        holds = Rules.of(texts, schema).hold(schema.table(space.configs))
        if not holds.any():
            raise InputError(f"no row of the pool meets the constraints {listing(texts)}")
        return pool_within(schema, list(compress(space.configs, holds)))
    parameters = dict(space.parameters)
    if not isinstance(step or {}, Mapping):
        raise InputError(f"step is {step!r}; it must be a dict, such as {{'celsius': 5}}")
    for given, size in (step or {}).items():
        names = [name for name in parameters if name == given] or [
            n for n in parameters if fold(n) == fold(str(given))
        ]
        if not names:
            raise InputError(
                f"step names {given!r}{did_you_mean(given, parameters)}; the parameters are "
                f"{listing(parameters)}"
            )
        try:
            size, is_bounded = (
                as_number("step", size, above=0),
                fold(names[0]) in map(fold, map(str, bounded)),
            )
            parameters[names[0]] = _stepped(parameters[names[0]], size, from_zero=not is_bounded)
        except InputError as error:
            raise InputError(f"the step of {names[0]!r}: {error}") from None
    return Space(parameters, constraints=texts, feasible=space.feasible)


def _stepped(parameter: Parameter, step: float, *, from_zero: bool) -> Parameter:
    if isinstance(parameter, Choice):
        raise InputError("it has no range, so it can have no step")
    if isinstance(parameter, Integer):
        if step % 1:
            raise InputError(f"{step:g} is not a whole number, as its values are")
        parameter = Real(parameter.low, parameter.high, log=parameter.log)
    low = (
        float(math.ceil(parameter.low / step - 1e-9) * Decimal(repr(step)))
        if from_zero
        else parameter.low
    )
    return replace(parameter, low=low, step=step)


def cost_from(
    columns: Columns, name: str, configs: Sequence[Config], space: Space | Pool
) -> Callable[[Config], float]:
    """A column's cost of each row. That of any other configuration is predicted from those."""
    costs = columns.numbers(name)
    for row in np.flatnonzero(costs <= 0)[:1]:
        raise InputError(f"{columns.where(row, name)}: a cost must be positive, not {costs[row]:g}")
    listed: dict[tuple[Any, ...], list[float]] = {}
    for config, cost in zip(configs, costs.tolist(), strict=True):
        listed.setdefault(tuple(config.items()), []).append(cost)

    @lru_cache
    def model() -> MetaGP:
        logs: list[Any] = [np.log(np.mean(own)) for own in listed.values()]
        return MetaGP().fit(logs, [*map(dict, listed)], space=space)

    def cost_of(config: Config) -> float:
        own = listed.get(tuple(config.items()))
        return float(np.mean(own) if own else np.exp(model().task(config).predict().mean.item()))

    return cost_of
