"""Notes which columns count otherwise than they show, and warns of bounds that overlook it."""

from collections.abc import Sequence

import numpy as np

from pata.study import Entry, Scales, warn_of_percent
from pata.support import fold
from pata.tables._choices import Choices
from pata.tables._reader import TableReader
from pata.tasks import Expression


def scales_of(reader: TableReader) -> Scales:
    timed = {fold(n): own for n, own in reader.kind.clocks.items() if n and own.form != "numbers"}
    stated = {fold(n): own.unit for n in reader.roles.inputs if (own := reader.units.as_stated(n))}
    return Scales(
        in_percent=[
            fold(name) for name in reader.roles.outputs if reader.units.is_in_percent(name)
        ],
        in_seconds=[*timed],
        spelt_out=[name for name, clock in timed.items() if clock.example[-1:].isalpha()],
        units=stated | {name: "s" for name, clock in timed.items() if clock.form},
    )


def warn_of_bounds(reader: TableReader, tasks: Sequence[Entry], choices: Choices) -> None:
    names = {fold(name): name for name in reader.roles.config if reader.units.is_in_percent(name)}
    bounds = [
        *(
            (n, ends)
            for n, ends in (choices.bounds or {}).items()
            if isinstance(ends, tuple | list)
        ),
        *(
            (n, [end])
            for text in choices.constraints
            if names
            for n, end in _implied_bounds(reader, text)
        ),
    ]
    for name, ends in bounds:
        if own := names.get(fold(name)):
            warn_of_percent(name, ends, [task.config[own] for task in tasks])


def _implied_bounds(reader: TableReader, text: str) -> list[tuple[str, float]]:
    """Those of a constraint's comparisons that have one parameter, if any is in percent."""
    names = reader.roles.config
    rule = Expression(
        "the constraint", reader.configs.with_bare_numbers("the constraint", text), names
    )
    if not any(reader.units.is_in_percent(name) for name in rule.used):
        return []
    forms = [form for form in rule.differences() if np.count_nonzero(form[:-1]) == 1]
    return [(names[np.abs(form[:-1]).argmax()], -form[-1] / form[:-1].sum()) for form in forms]
