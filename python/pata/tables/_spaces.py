"""The space or the pool of a table's study."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress

from pata.support import (
    InputError,
    SettingWarning,
    as_number,
    by_name,
    listing,
    require_no_namesake,
    warn,
)
from pata.tables._choices import Choices
from pata.tables._reader import TableReader
from pata.tasks import (
    Choice,
    Config,
    Integer,
    Parameter,
    Pool,
    Real,
    Rules,
    Schema,
    Space,
    pool_within,
)

_FAR = 10  # a factor


def space_of(reader: TableReader, seen: Sequence[Config], choices: Choices) -> Space | Pool:
    """`seen` are the table's configurations, for which it has room."""
    if choices.pool is not None:
        return _pool(reader, seen, choices)
    names, rules, parameters = reader.roles.config, list[str](), {}
    for what, given in (("a bound", choices.bounds), ("a step", choices.step)):
        for name in given or ():
            require_no_namesake(what, name, names, reader.configs.titles)
    bounds = by_name("bounds", choices.bounds or {}, names, may_lack=True)
    steps = by_name("step", choices.step or {}, names, may_lack=True)
    for name in names:
        values, what = [config[name] for config in seen], "bounds"
        try:
            if name in bounds:
                parameters[name], barred = reader.configs.bounded(name, bounds[name], values)
                _warn_of_far_bounds(name, parameters[name], values)
                rules += [f"{name} != {option!r}" for option in barred]
            else:
                parameters[name] = reader.configs.spanning(name, values)
            if name in steps:
                what = "step"
                size = as_number("step", reader.configs.amounts(name, [steps[name]])[0], above=0)
                parameters[name] = _stepped(parameters[name], size, from_zero=name not in bounds)
        except InputError as error:
            raise InputError(f"the {what} of {name!r}: {error}") from None
    # The rules come last, since on an empty sheet it is the bounds that give the units.
    return Space(parameters, constraints=_rules(reader, choices) + rules)


def spanned_in(reader: TableReader, choices: Choices) -> list[str]:
    """The parameters that take their ranges from the rows."""
    names = reader.roles.config
    bounds = by_name("bounds", choices.bounds or {}, names, may_lack=True)
    return [name for name in names if name not in bounds and choices.pool is None]


def _warn_of_far_bounds(name: str, bounds: Parameter, seen: Sequence[float]) -> None:
    seen = [value for value in seen if value]  # Zero is the same in any unit.
    if isinstance(bounds, Choice) or not seen or min(*seen, bounds.low) < 0:
        return
    if _FAR * max(seen) <= bounds.low or min(seen) >= _FAR * bounds.high:
        warn(
            f"the bounds of {name!r} are {bounds.low:g} to {bounds.high:g}, and all its values are "
            f"far from them, at {min(seen):g} to {max(seen):g}; check the units of both",
            SettingWarning,
        )


def _rules(reader: TableReader, choices: Choices) -> list[str]:
    return [reader.configs.with_bare_numbers("the constraint", own) for own in choices.constraints]


def _pool(reader: TableReader, seen: Sequence[Config], choices: Choices) -> Pool:
    if choices.bounds:
        raise InputError("give a pool or bounds, not both")
    if choices.step:
        raise InputError("step has no effect on a pool, whose rows are the candidates")
    reader = reader.for_one_question() if seen else reader  # Only measurements settle the units.
    source = choices.pool.configs if isinstance(choices.pool, Pool) else choices.pool
    if not len(columns := reader.find("pool", source, reader.roles.config)):
        raise InputError(f"{columns.sheet.source} has no rows; a pool needs at least one")
    rows, names = reader.configs.read(columns), reader.roles.config
    reader.warn_of_slips(columns)
    schema = Schema({n: reader.configs.spanning(n, [c[n] for c in (*seen, *rows)]) for n in names})
    if texts := _rules(reader, choices):
        rows = list(compress(rows, Rules.of(texts, schema).hold(schema.table(rows))))
    if not rows:
        raise InputError(f"no row of the pool meets the constraints {listing(texts)}")
    return pool_within(schema, rows)


def _stepped(parameter: Parameter, step: float, *, from_zero: bool) -> Parameter:
    if isinstance(parameter, Choice):
        raise InputError("it has no range, so it can have no step")
    if isinstance(parameter, Integer):
        if step % 1:
            raise InputError(f"{step:g} is not a whole number, as its values are")
        parameter = Real(parameter.low, parameter.high, log=parameter.log)
    if step > (span := parameter.high - parameter.low) and not math.isclose(step, span):
        raise InputError(
            f"{step:g} is over its whole range, {parameter.low:g} to {parameter.high:g}"
        )
    first = float(math.ceil(parameter.low / step - 1e-9) * Decimal(repr(step)))
    return replace(parameter, low=first if from_zero else parameter.low, step=step)
