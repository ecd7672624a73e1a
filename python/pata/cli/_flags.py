"""The flags that `run` and `sweep` share, made from the settings' declaration."""

import argparse
import json
import re
from collections.abc import Collection
from typing import Any

from pata.experiments import FIELDS, checked, own_name

_WORD = re.compile(r"(-{0,2})([A-Za-z][\w-]*)(=.*)?", re.DOTALL)
_TAKE_ANY_TEXT = ("--out", "--settings", "--mjcf", "--vary", "--controls", "--periodic")


def add_settings(parser: argparse.ArgumentParser, *, skip: Collection[str] = ()) -> None:
    parser.add_argument("--out", metavar="DIR", help="the folder for the results")
    parser.add_argument("--settings", metavar="FILE", help="a TOML file of settings; flags win")
    group = parser.add_argument_group("settings", "Any letter case, with - or _.")
    for name, entry in FIELDS.items():
        if name in skip:
            continue
        is_switch = isinstance(entry.default, bool) or name == "latent_space_filtering"
        default = "" if entry.default is None else f" (default: {str(entry.default).lower()})"
        group.add_argument(
            *(f"--{spelling.replace('_', '-')}" for spelling in (name, *entry.metadata["aliases"])),
            dest=name,
            metavar="X",
            action="extend" if name == "vary" else "store",
            nargs="+" if name == "vary" else "?" if is_switch else None,
            const="true" if is_switch else None,
            help=entry.metadata["help"] + default,
        )


def normalise(words: list[str]) -> list[str]:
    """Takes the thesis's spellings too: `--BO_trials=5`, `-seed 4` and a bare `alpha=0.2`."""
    normal: list[str] = []
    for word in words:
        match = _WORD.fullmatch(word)
        dashes, name, value = match.groups("") if match else ("", "", "")
        is_setting = own_name(name) is not None
        takes_a_path = bool(normal) and normal[-1] in _TAKE_ANY_TEXT
        if dashes == "--" or (is_setting and (dashes or value) and not takes_a_path):
            word = f"--{name.lower().replace('_', '-')}{value}"
        elif re.match(r"-\.?\d", word) and normal and re.fullmatch(r"--[\w-]+", normal[-1]):
            word = f"{normal.pop()}={word}"  # argparse would take -1e-3 for a flag
        normal.append(word)
    return normal


def typed_settings(options: argparse.Namespace) -> dict[str, Any]:
    typed = {name: getattr(options, name, None) for name in FIELDS}
    return checked(
        {
            name: text if name in ("mjcf", "vary", "periodic") else _from_text(text)
            for name, text in typed.items()
            if text is not None
        }
    )


def _from_text(text: str) -> Any:
    """A value as typed on a command line."""
    if text.lower() in ("true", "false", "yes", "no"):
        return text.lower() in ("true", "yes")
    for parse in (int, float, json.loads):
        try:
            value = parse(text)
        except (ValueError, RecursionError):
            continue
        return text if value is None else value
    return text
