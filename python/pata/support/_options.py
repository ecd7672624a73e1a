"""Options that are declared once, as the fields of a frozen dataclass.

The keyword arguments, their docs, the flags, the keys of a settings file and the stored record all
follow from the field.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self, TypeVar, cast

from pata.support._archive import Record
from pata.support._checks import did_you_mean
from pata.support._errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


class Flag(NamedTuple):
    name: str
    help: str
    metavar: str | None = "X"  # None for a switch
    repeats: bool = False


def as_typed(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Option:
    """Its functions never see None, which leaves the choice to pata."""

    help: str
    check: Callable[[str, Any], Any]  # from its name and any value, also one that it returned
    flags: tuple[Flag, ...]
    parse: Callable[..., Any]  # from each flag's text, or its value in a settings file
    write: Callable[[Any], Any]  # for JSON; None for the user's own code, which is never stored
    read: Callable[[Any], Any]


def option(
    default: Any,
    help: str,
    check: Callable[[str, Any], Any] = lambda _, value: value,
    *,
    metavar: str = "X",
    repeats: bool = False,
    flags: Iterable[Flag] | None = None,
    parse: Callable[..., Any] = as_typed,
    write: Callable[[Any], Any] = as_typed,
    read: Callable[[Any], Any] = as_typed,
) -> Any:
    """A field of `Declared`. By default it has a flag of its name, a switch if it is False."""

    def named(name: str) -> Option:
        own = Flag(name, help, None if default is False else metavar, repeats)
        return Option(help, check, (own,) if flags is None else (*flags,), parse, write, read)

    return field(default=default, metadata={"option": named})


@dataclass(frozen=True)
class Declared:
    def __post_init__(self) -> None:
        for name, own in self.options().items():
            if (value := getattr(self, name)) is None:
                value = getattr(type(self), name)
            object.__setattr__(self, name, None if value is None else own.check(name, value))

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {f.name: f.metadata["option"](f.name) for f in fields(cls) if f.metadata}

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Its own options are taken out of `given`."""
        return cls(**{name: given.pop(name) for name in cls.options() if name in given})

    def record(self) -> Record:
        """`needs` lists those that are the user's own code."""
        values = {name: getattr(self, name) for name in self.options()}
        found = {
            n: own.write(values[n]) for n, own in self.options().items() if values[n] is not None
        }
        return values | found | {"needs": [name for name in found if found[name] is None]}

    @classmethod
    def values_in(cls, record: Record) -> dict[str, Any]:
        """An option that an older record lacks keeps its default."""
        stored = (pair for pair in cls.options().items() if record.get(pair[0]) is not None)
        return {name: own.read(record[name]) for name, own in stored}


def takes_options(*kinds: type[Declared], **defaults: Any) -> Callable[[Function], Function]:
    """Spells out a function's `**options` in its signature and docstring, and refuses others."""

    def decorate(function: Function) -> Function:
        signature, lines = inspect.signature(function), []
        *parameters, _ = signature.parameters.values()
        for kind in kinds:
            for name, own in kind.options().items():
                if name not in signature.parameters:
                    default = defaults.get(name, getattr(kind, name))
                    keyword = inspect.Parameter.KEYWORD_ONLY
                    parameters.append(inspect.Parameter(name, keyword, default=default))
                    lines.append(f"{name}: {own.help}.")
        known = [parameter.name for parameter in parameters]

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - known:
                raise TypeError(
                    f"{function.__qualname__}() got an unexpected keyword argument {name!r}"
                    f"{did_you_mean(name, known)}"
                )
            return function(*arguments, **defaults | keywords)

        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", *lines])
        vars(checked)["__signature__"] = signature.replace(parameters=parameters)
        return cast(Function, checked)

    return decorate


def typed_number(value: Any) -> Any:
    """A text that spells a number, as that. The option's check refuses any other."""
    for kind in (int, float) if isinstance(value, str) else ():
        with suppress(ValueError):
            return kind(value)
    return value


def flattened(given: Iterable[Any]) -> list[Any]:
    """The values of a flag that repeats. A settings file gives one, or a list of them."""
    return [value for own in given for value in (own if isinstance(own, list) else [own])]


def assignments(flag: str, given: Iterable[str | Mapping[str, Any]]) -> dict[str, Any]:
    """From texts such as `a=1,b=2`, or from the tables of a settings file."""
    pairs: dict[str, Any] = {}
    for entry in flattened(given):
        if isinstance(entry, Mapping):
            pairs |= entry
            continue
        for part in str(entry).split(","):
            name, equals, value = (piece.strip() for piece in part.partition("="))
            if not (name and equals and value) or name in pairs:
                raise InputError(
                    f"{flag} has {part!r}; it takes NAME=VALUE, once for each name, "
                    "with a decimal point"
                )
            pairs[name] = value
    return pairs
