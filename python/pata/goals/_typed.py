"""Goals from the texts of flags, or the values of a settings file."""

from collections import Counter
from typing import Any

from pata.goals._goals import Goal, Maximize, Minimize, Target, Within
from pata.support import InputError, as_number, assignments, flattened, typed_number

Typed = list[Any] | None


def typed_goals(
    highest: Typed, lowest: Typed, targets: Typed, specs: Typed, at: Typed
) -> list[Goal]:
    if not (highest or lowest or targets or specs):
        raise InputError("--goal-at has no effect without a goal, such as --maximize")
    place = {n: typed_number(v) for n, v in assignments("--goal-at", at or ()).items()} or None
    goals: list[Goal] = [
        kind(name.strip(), at=place)
        for kind, texts in ((Maximize, highest), (Minimize, lowest))
        for text in flattened(texts or ())
        for name in str(text).split(",")
    ]
    goals += [Target(v, name, at=place) for name, v in _numbers("--target", targets).items()]
    for name, count in Counter(goal.of for goal in goals).items():
        if count > 1:
            raise InputError(f"{name!r} has two goals, counting any in --settings; give it one")
    for name, (low, high) in typed_ranges("--within", specs).items():
        goals.append(Within(low, high, name, at=place))
    return goals


def _numbers(flag: str, given: Typed) -> dict[str, float]:
    pairs = assignments(flag, given or ()).items()
    return {name: as_number(f"{name} of {flag}", typed_number(value)) for name, value in pairs}


def typed_ranges(flag: str, given: Typed) -> dict[str, tuple[Any, Any]]:
    """From texts such as y=0:100, of which either end may be empty."""
    found = {}
    for name, spec in assignments(flag, given or ()).items():
        if len(ends := spec if isinstance(spec, list) else str(spec).split(":")) != 2:
            raise InputError(f"{flag} has {name}={spec}; it takes LOW:HIGH, LOW: or :HIGH")
        low, high = (typed_number(end) if str(end).strip() else None for end in ends)
        for end in (end for end in ends if str(end).endswith("%")):
            as_number(f"{name} of {flag}", end)  # It says how to write a percentage.
        if isinstance(low, str) or isinstance(high, str):
            raise InputError(
                f"{flag} has {name}={spec}; it takes bare numbers, in the column's unit"
            )
        found[name] = low, high
    return found
