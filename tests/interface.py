"""Lists the public names, signatures and flags, one to a line."""

import dataclasses
import inspect
import re
from importlib import import_module

import pata
from pata.cli._main import COMMANDS, command_parser

PACKAGES = ["pata", *(f"pata.{name}" for name in ("gp", "envs", "experiments", "report", "aplv"))]
# Users get these from public calls, and never import them.
RETURNED = [
    "gp._best.Best",
    "gp._posterior.Moments",
    "models._task.Task",
    "models._task.Gaussian",
    "models._identification.Estimate",
    "study._ledger.Told",
    "study._stopping.Stopped",
    "study._view.StudyView",
    "study._validation.Validation",
    "experiments._result.Result",
    "experiments._result.Round",
    "experiments._comparison.Sweep",
    "experiments._comparison.Key",
    "aplv._task.AmortizedTask",
    "aplv._network.Network",
]


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(bare)))


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("pata.")]
    names = {member for base in own for member in vars(base) if not member.startswith("_")}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind) if field.name[0] != "_"}
    if hasattr(kind, "_fields"):
        yield f"{name} unpacks to {', '.join(kind._fields)}"
    for member in sorted(names):
        value = getattr(kind, member, None)
        yield f"{name}.{member}{signature(value) if inspect.isroutine(value) else ''}"


def constructors(name, kind):
    """With those of its bases, which `**shared` reaches."""
    for base in kind.__mro__:
        if base.__module__.startswith("pata.") and "__init__" in vars(base):
            yield name + (found := signature(base.__init__))
            if "**shared" not in found:
                return
    yield name


def lines():
    for package in map(import_module, PACKAGES):
        for short in package.__all__:
            name, value = f"{package.__name__}.{short}", getattr(package, short)
            if inspect.isclass(value):
                yield from [name] if short in ("System", "Images") else constructors(name, value)
                yield from members(name, value)
            else:
                yield name + (signature(value) if callable(value) else "")
    for path in RETURNED:
        module, _, name = path.rpartition(".")
        yield from members(f"returned {name}", getattr(import_module(f"pata.{module}"), name))
    yield from (f"system {name}" for name in pata.envs.names())
    yield from (f"tactic {name}" for name in import_module("pata.acquisition").UTILITIES)
    for command in COMMANDS:
        for action in command_parser(command)._actions:
            yield from (f"pata {command} {flag}" for flag in action.option_strings or [action.dest])


if __name__ == "__main__":
    print("\n".join(lines()))
