"""What a table's study chooses among. Arguments and flags follow from this declaration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pata import tasks
from pata.support import (
    Declared,
    Flag,
    InputError,
    as_list,
    assignments,
    flattened,
    option,
    typed_number,
)


class Range(tuple[Any, ...]):
    """LOW:HIGH, which is no list of two options."""


def _mapping(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        example = "{'mass': (1, 2)}" if name == "bounds" else "{'celsius': 5}"
        raise InputError(f"{name} is {value!r}; it must be a dict, such as {example}")
    return value


def _bound(name: str, text: Any) -> Any:
    if not isinstance(text, str):
        return text
    if "|" in text or ":" not in text:
        return tasks.Choice([option.strip() for option in text.split("|")])
    ends = [end.strip() for end in text.split(":")]
    if len(ends) != 2 or not all(re.match(r"[+-]?\.?\d", end) for end in ends):
        raise InputError(
            f"--bounds has {name}={text}; a range is two numbers, LOW:HIGH, such as 1:5 or 90s:5min"
        )
    return Range(map(typed_number, ends))


@dataclass(frozen=True)
class Choices(Declared):
    pool: Any = option(None, "a table of the configurations to choose from", metavar="FILE")
    bounds: Mapping[str, Any] | None = option(
        None,
        "or each parameter's range or options. One without bounds keeps to what the table shows",
        _mapping,
        metavar="NAME=LOW:HIGH,NAME=A|B",
        repeats=True,
        parse=lambda texts: {n: _bound(n, v) for n, v in assignments("--bounds", texts).items()},
    )
    step: Mapping[str, float] | None = option(
        None,
        "the steps in which a parameter is set, from the low end of its bounds or else from zero",
        _mapping,
        metavar="NAME=SIZE",
        repeats=True,
        parse=lambda texts: {n: typed_number(v) for n, v in assignments("--step", texts).items()},
    )
    constraints: tuple[str, ...] = option(
        (),
        "as for `Space`. They also rule out rows of a pool",
        lambda name, value: (
            (value,) if isinstance(value, str) else (*as_list(name, value, "texts"),)
        ),
        flags=[Flag("constraint", 'a rule, such as "a + b + c == 100"', "TEXT", repeats=True)],
        parse=flattened,
    )
