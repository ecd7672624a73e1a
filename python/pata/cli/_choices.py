"""The flags that say what to choose among and what to seek, for `suggest` and `report`."""

import argparse
from typing import Any

from pata.support import InputError

_PLAIN = ("pool", "tactic", "seed", "replicates", "cost", "constraints")
_GOALS = ("maximize", "minimize", "target", "within")


def add_choices(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to choose among").add_argument
    add("--pool", metavar="FILE", help="a table of the configurations to choose from")
    add(
        "--bounds",
        action="append",
        metavar="NAME=LOW:HIGH",
        help="or ranges, with commas between, and NAME=A|B|C for categories "
        "(default: as in the table)",
    )
    add(
        "--step", action="append", metavar="NAME=SIZE", help="the steps in which a parameter is set"
    )
    add(
        "--constraint",
        action="append",
        dest="constraints",
        metavar="TEXT",
        help='a linear rule, such as "a + b + c == 100"; it may be repeated',
    )
    add(
        "--replicates",
        action="store_true",
        default=None,
        help="allow a configuration that was run before, where systems that share it differ",
    )
    add = parser.add_argument_group("what to seek", "By default, a good model of all.").add_argument
    add("--maximize", action="append", metavar="OUTPUT", help="its highest value")
    add("--minimize", action="append", metavar="OUTPUT", help="its lowest value")
    add("--target", action="append", metavar="OUTPUT=VALUE", help="that value")
    add(
        "--within",
        action="append",
        metavar="OUTPUT=LOW:HIGH",
        help="a spec, of which one end may be empty; beside other goals, it constrains them",
    )
    add("--goal-at", metavar="INPUT=VALUE", help="where on a curve (default: its average)")
    add("--cost", metavar="TEXT", help='a column of costs, or a sum such as "2 + 0.5 * hours"')
    add("--tactic", help="how to choose (default: auto)")
    add("--seed", type=int, help="(default: 0)")


def choices(options: argparse.Namespace) -> dict[str, Any]:
    """As the arguments of `Table.study`."""
    values = {name: getattr(options, name, None) for name in _PLAIN} | {
        "goal": _goals(options) or None
    }
    for name, read in (
        ("bounds", _bound),
        ("step", lambda name, text: _number("--step", name, text)),
    ):
        if texts := getattr(options, name, None):
            values[name] = {
                key: read(key, text) for key, text in assignments(f"--{name}", texts).items()
            }
    return {name: value for name, value in values.items() if value is not None}


def assignments(flag: str, texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for part in ",".join(texts).split(","):
        name, equals, value = (piece.strip() for piece in part.partition("="))
        if not (name and equals and value) or name in pairs:
            raise InputError(
                f"{flag} has {part!r}; it takes NAME=VALUE, once for each name, "
                "with a decimal point"
            )
        pairs[name] = value
    return pairs


def _goals(options: argparse.Namespace) -> list[Any]:
    highest, lowest, targets, specs = (getattr(options, name, None) or [] for name in _GOALS)
    place = getattr(options, "goal_at", None)
    if not (highest or lowest or targets or specs):
        if place:
            raise InputError("--goal-at has no effect without a goal, such as --maximize")
        return []
    from pata.goals import Maximize, Minimize, Target, Within

    at = place and {
        n: _number("--goal-at", n, v) for n, v in assignments("--goal-at", [place]).items()
    }
    goals: list[Any] = [
        kind(name.strip(), at=at)
        for kind, texts in ((Maximize, highest), (Minimize, lowest))
        for text in texts
        for name in text.split(",")
    ]
    for name, text in assignments("--target", targets).items() if targets else ():
        goals.append(Target(_number("--target", name, text), name, at=at))
    for name, text in assignments("--within", specs).items() if specs else ():
        if len(ends := text.split(":")) != 2:
            raise InputError(f"--within has {name}={text}; it takes LOW:HIGH, LOW: or :HIGH")
        low, high = (_number("--within", name, end) if end.strip() else None for end in ends)
        goals.append(Within(low, high, name, at=at))
    return goals


def _number(flag: str, name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} has {text!r} for {name}, which is not a number") from None


def _bound(name: str, text: str) -> Any:
    from pata.tasks import Choice

    if "|" in text or ":" not in text:
        return Choice([option.strip() for option in text.split("|")])
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--bounds has {name}={text}; a range is two numbers, LOW:HIGH") from None
    return low, high
