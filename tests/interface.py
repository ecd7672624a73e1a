"""Lists what the manual shows, one name, argument or flag to a line."""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pata
from pata.cli._main import COMMANDS, command_parser

REFERENCE = Path(__file__).parents[1] / "docs" / "api.md"


def documented():
    return re.findall(r"^::: (\S+)", REFERENCE.read_text(encoding="utf-8"), re.MULTILINE)


def arguments(name, function):
    """Each with its default, and with its place if it may be given by that."""
    found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(found):
        default = "" if p.default is p.empty else re.sub(r" at 0x\w+", "", f"={p.default!r}")
        if p.kind is not p.VAR_KEYWORD:
            yield f"{name}({'*' if p.kind is p.KEYWORD_ONLY else place}, {p.name}{default})"


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("pata.")]
    names = {member for base in own for member in vars(base) if not member.startswith("_")}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind) if field.name[0] != "_"}
    if hasattr(kind, "_fields"):
        yield f"{name} unpacks to {', '.join(kind._fields)}"
    for member in sorted(names):
        yield f"{name}.{member}"
        if inspect.isroutine(value := getattr(kind, member, None)):
            yield from arguments(f"{name}.{member}", value)


def constructors(name, kind):
    """With those of its bases, which `**shared` reaches."""
    for base in kind.__mro__:
        if base.__module__.startswith("pata.") and "__init__" in vars(base):
            yield from arguments(name, base.__init__)
            if "shared" not in inspect.signature(base.__init__).parameters:
                return


def lines():
    for path in documented():
        value = resolve_name(path)
        is_returned = "._" in path  # Users get it from a call, and never import it.
        yield (name := f"returned {value.__name__}" if is_returned else path)
        if not inspect.isclass(value):
            yield from arguments(name, value)
            continue
        if not is_returned and value.__name__ not in ("System", "Images"):
            yield from constructors(name, value)
        yield from members(name, value)
    yield from (f"system {name}" for name in pata.envs.names())
    yield from (f"tactic {name}" for name in import_module("pata.acquisition").UTILITIES)
    for command in COMMANDS:
        for action in command_parser(command)._actions:
            yield from (f"pata {command} {flag}" for flag in action.option_strings)


if __name__ == "__main__":
    print("\n".join(dict.fromkeys(lines())))
