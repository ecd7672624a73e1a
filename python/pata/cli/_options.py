"""Flags, and the keys of a settings file, from declared options."""

import argparse
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pata import aplv, goals, models
from pata.cli._settings_file import read_toml
from pata.study import Options
from pata.support import (
    Declared,
    InputError,
    SettingWarning,
    as_path,
    did_you_mean,
    flattened,
    is_sqlite,
    option,
    typed_number,
    warn,
)
from pata.tables import Choices, Roles


def _typed_numbers(texts: Any) -> list[Any]:
    return [*map(typed_number, flattened(texts))]


@dataclass(frozen=True)
class ModelChoice(Declared):
    model: str | None = option(
        None, f"metagp (the default), {', '.join(aplv.MODELS)}", metavar="NAME"
    )
    output_bounds: dict[str, Any] | None = option(
        None,
        "what outputs cannot exceed, such as yield=0:100 or mass=0:",
        metavar="NAME=LOW:HIGH",
        repeats=True,
        parse=lambda texts: goals.typed_ranges("--output-bounds", texts),
    )
    hidden_states: int | None = option(
        None, "for recordings, the states that no reading shows", metavar="N", parse=typed_number
    )
    delay: list[float] | None = option(
        None,
        "how late all their controls act, or each",
        metavar="TIME ...",
        repeats=True,
        parse=_typed_numbers,
    )
    noise: list[float] | None = option(
        None,
        "the noise of all their readings, or of each",
        metavar="SD ...",
        repeats=True,
        parse=_typed_numbers,
    )

    def made(self) -> Any:
        settings = {n: v for n, v in vars(self).items() if v is not None and n != "model"}
        if str(self.model or "metagp").lower() == "metagp":
            return models.MetaGP(**settings)
        if settings:
            raise InputError(f"--model {self.model} does not take {spelt(next(iter(settings)))}")
        return aplv.make(str(self.model))


# With a study file, these say how to read the further tables.
OF_FILES = ("time", "dates", "task", "sd", "merge_labels", "decimal", "encoding", "skip_incomplete")
_TITLES: dict[type[Declared], tuple[str, str]] = {
    Roles: ("the table", "Columns go by name or by number from one, with commas between."),
    ModelChoice: ("its model", "By default all is found from the data."),
    Choices: ("what to choose among", "By default, the ranges and options that the table shows."),
    Options: ("how to choose", "Without a goal, pata seeks a good model of the whole family."),
}


def add_options(
    parser: argparse.ArgumentParser, *kinds: type[Declared], skip: Collection[str] = ()
) -> None:
    parser.add_argument(
        "--settings", metavar="FILE", help="a TOML file of the options in the groups below"
    )
    parser.set_defaults(prepare=_read_settings)
    for kind in kinds:
        group = parser.add_argument_group(*_TITLES[kind])
        for flag in (f for own in kind.options().values() for f in own.flags if f.name not in skip):
            form: dict[str, Any] = {"action": "store_true", "default": None}
            if flag.metavar:
                form = {
                    "metavar": flag.metavar.removesuffix(" ..."),
                    "action": "append" if flag.repeats else "store",
                }
                form |= {"nargs": "+"} if flag.metavar.endswith("...") else {}
            group.add_argument(spelt(flag.name), help=flag.help.replace("%", "%%"), **form)


def given(options: argparse.Namespace, kind: type[Declared]) -> dict[str, Any]:
    """As keyword arguments."""
    found = {}
    for name, own in kind.options().items():
        values = [getattr(options, flag.name, None) for flag in own.flags]
        if any(value is not None for value in values):
            found[name] = own.parse(*values)
    return found


def refuse_options(
    options: argparse.Namespace, *kinds: type[Declared], but: Collection[str] = ()
) -> None:
    if options.more:
        raise InputError(f"{options.source} is not a table, so no further file can go with it")
    for flag in (f for kind in kinds for own in kind.options().values() for f in own.flags):
        if flag.name not in but and getattr(options, flag.name, None) is not None:
            raise InputError(f"{spelt(flag.name)} is for tables, and {options.source} is not one")


def is_study_file(name: str) -> bool:
    return name.endswith(".pata") or is_sqlite(as_path("FILE", name))


def spelt(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"


def _read_settings(options: argparse.Namespace) -> None:
    """One file serves all commands, so each passes over the keys that it has no use for."""
    every = [pair for kind in _TITLES for pair in kind.options().items()]
    flags = {name: own.flags[0] for name, own in every if len(own.flags) == 1}
    flags |= {flag.name: flag for _, own in every for flag in own.flags}
    files = [name for name, flag in flags.items() if flag.metavar == "FILE"]
    chosen = {flag.name for own in Choices.options().values() for flag in own.flags}
    # A study has its own columns, model and space.
    idle = {*Roles.options(), *ModelChoice.options(), *chosen} - set(
        OF_FILES * hasattr(options, "given")
    )
    if hasattr(options, "results") or not (options.settings and is_study_file(options.source)):
        idle = set()
    for key, value in read_toml(options.settings, files.__contains__).items():
        if (flag := flags.get(key.lower().replace("-", "_"))) is None:
            raise InputError(
                f"{options.settings}: {key!r} is not an option{did_you_mean(key, flags)}"
            )
        if flag.name in idle & chosen and hasattr(options, flag.name):
            warn(
                f"{options.settings}: {key} has no effect on a study, which has its space",
                SettingWarning,
            )
        if getattr(options, flag.name, "absent") is None and flag.name not in idle:
            setattr(options, flag.name, [value] if flag.repeats else value)
