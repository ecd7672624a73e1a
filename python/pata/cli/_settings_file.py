"""The TOML file of `--settings`."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pata import experiments
from pata.support import (
    ASSUMED_CODE_PAGE,
    DataWarning,
    InputError,
    as_path,
    decode_as,
    may_be_garbled,
    read_bytes,
    warn,
)


def _is_a_runs_file(key: str) -> bool:
    return experiments.own_name(key) in ("mjcf", "controls")


def read_toml(name: str | None, is_file: Callable[[str], bool] = _is_a_runs_file) -> dict[str, Any]:
    """Files that it names are looked for beside it, and then in the working folder."""
    if name is None:
        return {}
    path = as_path("--settings", name)
    text, is_assumed = decode_as(path, read_bytes(path), None, save_as="TOML in UTF-8")
    try:
        content = tomllib.loads("\n".join(text.splitlines()))
    except (ValueError, RecursionError) as error:
        hint = "; write a Windows path in 'single quotes'" * ("\\" in text)
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None
    for key, value in content.items():
        if is_assumed and may_be_garbled(str(value)):
            warn(
                f"{path} is not in Unicode, so {key} was read as {value!r}, by "
                f"{ASSUMED_CODE_PAGE}; save the file in UTF-8",
                DataWarning,
            )
        if isinstance(value, str) and is_file(key):
            content[key] = _beside(path, value)
    return content


def stored_settings(name: str | None, content: dict[str, Any]) -> dict[str, Any]:
    try:
        return experiments.checked(content)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _beside(path: Path, name: str) -> str:
    if any(letter in name for letter in "\0\b\t\n\f\r"):  # as in "models\robot.xml"
        raise InputError(
            f"{path}: {name!r} is no file name; write a Windows path in 'single quotes'"
        )
    is_there = name.lower() not in experiments.KINDS and os.path.lexists(path.parent / name)
    return str(path.parent / name) if name and is_there else name
