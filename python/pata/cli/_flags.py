"""The flags that `run` and `sweep` share, made from the settings' declaration."""

import argparse
import re
import tomllib
from collections.abc import Collection
from typing import Any

from pata._errors import InputError
from pata._files import as_path, read_bytes
from pata.experiments._settings import FIELDS, SPELLINGS, checked, from_text

_WORD = re.compile(r"(-{0,2})([A-Za-z][\w-]*)(=.*)?", re.DOTALL)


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
            action="append" if name == "vary" else "store",
            nargs="?" if is_switch else None,
            const="true" if is_switch else None,
            help=entry.metadata["help"] + default,
        )


def normalise(words: list[str]) -> list[str]:
    """Takes the thesis's spellings too: `--BO_trials=5`, `-seed 4` and a bare `alpha=0.2`."""
    normal: list[str] = []
    for word in words:
        match = _WORD.fullmatch(word)
        dashes, name, value = match.groups("") if match else ("", "", "")
        is_setting = name.lower().replace("-", "_") in SPELLINGS
        takes_a_path = normal[-1:] in (
            ["--out"],
            ["--settings"],
            ["--mjcf"],
            ["--vary"],
            ["--controls"],
        )
        if dashes == "--" or (is_setting and (dashes or value) and not takes_a_path):
            word = f"--{name.lower().replace('_', '-')}{value}"
        elif re.match(r"-\.?\d", word) and normal and re.fullmatch(r"--[\w-]+", normal[-1]):
            word = f"{normal.pop()}={word}"  # argparse would take -1e-3 for a flag
        normal.append(word)
    return normal


def read_file(options: argparse.Namespace) -> dict[str, Any]:
    if options.settings is None:
        return {}
    path = as_path("--settings", options.settings)
    content = read_bytes(path)
    try:
        is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")  # as Windows tools save "Unicode"
        text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
        return tomllib.loads("\n".join(text.splitlines()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def given_settings(options: argparse.Namespace, from_file: dict[str, Any]) -> dict[str, Any]:
    try:
        stored = checked(from_file)
    except InputError as error:
        raise InputError(f"{options.settings}: {error}") from None
    typed = {name: getattr(options, name, None) for name in FIELDS}
    return stored | checked(
        {
            name: text if name in ("mjcf", "vary") else from_text(text)
            for name, text in typed.items()
            if text is not None
        }
    )
